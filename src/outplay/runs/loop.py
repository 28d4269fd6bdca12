"""The one training loop. A budget decides only when to stop, so it never changes what an iteration does."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable
from typing import Literal, Protocol

import numpy as np

from outplay.engine.rollouts import Rollouts, Stopped
from outplay.native.primitives import Floats
from outplay.runs.archive import Arrays
from outplay.runs.champion import challenge
from outplay.runs.folder import Checkpoint, Row
from outplay.seeds import Purpose, game_seeds

Ending = Literal["seconds", "iterations", "target", "interrupted"]
SECONDS_BETWEEN_SAVES = 2.0
_TARGET_GAMES, _TARGET_GAMES_UNCOMPILED = 1000, 100


class Trainer(Protocol):
    """A method at work on a game."""

    games_per_iteration: int

    def iterate(self, iteration: int) -> tuple[float, int]:
        """Learn for one iteration. Gives the mean score in its games, and the moves played."""

    def challengers(self) -> Floats:
        """Networks that may be better than the champion, a row each."""

    def state(self) -> Arrays: ...

    def restore(self, state: Arrays) -> None: ...


class Loop:
    """`checkpoint` and `history` are always those of the last whole iteration, however the loop is left."""

    def __init__(self, trainer: Trainer, rollouts: Rollouts, checkpoint: Checkpoint, history: list[Row]) -> None:
        self._trainer, self._rollouts = trainer, rollouts
        self.checkpoint, self.history = checkpoint, history

    def run(self, on_row: Callable[[Row], None], save: Callable[[], None]) -> Ending:
        budget, began = self.checkpoint.budget, time.perf_counter()
        origin = began - self.checkpoint.seconds
        deadline, next_save = began + (budget.seconds or math.inf), began + SECONDS_BETWEEN_SAVES
        alarm = threading.Timer(budget.seconds or 0, lambda: self._rollouts.stop(self.checkpoint.iteration > 0))
        try:
            if budget.seconds:
                alarm.start()
            reached = self._reaches_target()
            while not reached:
                if self.checkpoint.iteration >= (budget.iterations or math.inf):
                    return "iterations"
                if time.perf_counter() >= deadline and self.checkpoint.iteration:
                    return "seconds"
                on_row(self._iterate(origin))
                reached = self.checkpoint.champion.iteration == self.checkpoint.iteration and self._reaches_target()
                if (now := time.perf_counter()) >= next_save:
                    save()
                    next_save = now + max(SECONDS_BETWEEN_SAVES, 20 * (time.perf_counter() - now))
            return "target"
        except Stopped:
            return "seconds"
        except KeyboardInterrupt:
            return "interrupted"
        finally:
            if alarm.is_alive():
                alarm.cancel()
                alarm.join()
            self._rollouts.stop(False)
            while self.history and self.history[-1].iteration > self.checkpoint.iteration:
                self.history.pop()
            save()

    def _iterate(self, origin: float) -> Row:
        last, trainer = self.checkpoint, self._trainer
        iteration = last.iteration + 1
        training, steps = trainer.iterate(iteration)
        effort, seed = trainer.games_per_iteration, last.plan.seed
        champion, screened, judging = challenge(
            last.champion, trainer.challengers(), self._rollouts, effort, seed, iteration
        )
        row = Row(
            iteration, time.perf_counter() - origin, last.steps + steps + judging, training, screened, champion.score
        )
        self.history.append(row)
        self.checkpoint = dataclasses.replace(
            last, trainer=trainer.state(), champion=champion, iteration=iteration, seconds=row.seconds, steps=row.steps
        )
        return row

    def _reaches_target(self) -> bool:
        """Whether the champion passes on new games, by enough that it is likely to pass on others."""
        target, champion = self.checkpoint.budget.target, self.checkpoint.champion
        if target is None or champion.score < target:
            return False
        games = _TARGET_GAMES if self._rollouts.runner.machine.compiled else _TARGET_GAMES_UNCOMPILED
        seeds = game_seeds(games, self.checkpoint.plan.seed, Purpose.TARGET, champion.iteration)
        margins, _ = self._rollouts.against_random(champion.weights[None], seeds)
        return bool(margins.mean() - 2 * np.std(margins) / math.sqrt(games) >= target)
