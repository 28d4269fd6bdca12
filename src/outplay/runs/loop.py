"""The one training loop. A budget decides only when to stop, so it never changes what an iteration does."""

import math
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from outplay.engine.threads import Brake, Stopped
from outplay.native.primitives import Floats
from outplay.runs.archive import Arrays
from outplay.runs.folder import Champion, Checkpoint, Row

Ending = Literal["seconds", "iterations", "target", "interrupted"]
SECONDS_BETWEEN_SAVES = 2.0


class Verdict(NamedTuple):
    champion: Champion
    challenger_score: float
    steps: int


class Resumable(Protocol):
    def state(self) -> Arrays:
        """All that `restore` needs. Later iterations leave these arrays alone."""

    def restore(self, state: Arrays) -> None: ...


class Trainer(Resumable, Protocol):
    """A method at work. It may raise `Stopped` once the brake is pulled."""

    def iterate(self, iteration: int) -> tuple[float, int]:
        """Learn for one iteration. Gives the mean score on what it learned from, and the steps that it took."""

    def challengers(self) -> Floats:
        """Networks that may be better than the champion, a row each."""


class Judge(Resumable, Protocol):
    """Chooses the champion, on games or examples that were not trained on."""

    def challenge(self, champion: Champion, challengers: Floats, iteration: int) -> Verdict: ...

    def confirms(self, champion: Champion, target: float) -> bool:
        """Whether a champion whose score has reached the target is likely to reach it again."""


class Loop:
    """`checkpoint` and `history` are always those of the last whole iteration, however the loop is left."""

    def __init__(
        self, trainer: Trainer, judge: Judge, brake: Brake, checkpoint: Checkpoint, history: list[Row]
    ) -> None:
        self._trainer, self._judge, self._brake = trainer, judge, brake
        self.checkpoint, self.history = checkpoint, history

    def run(self, on_row: Callable[[Row], None], save: Callable[[], None]) -> Ending:
        budget, began = self.checkpoint.budget, time.perf_counter()
        origin = began - self.checkpoint.seconds
        deadline, next_save = began + (budget.seconds or math.inf), began + SECONDS_BETWEEN_SAVES
        alarm = threading.Timer(budget.seconds or 0, lambda: self._brake.pull(self.checkpoint.iteration > 0))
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
            self._brake.pull(False)
            while self.history and self.history[-1].iteration > self.checkpoint.iteration:
                self.history.pop()
            save()

    def _iterate(self, origin: float) -> Row:
        last, trainer = self.checkpoint, self._trainer
        iteration = last.iteration + 1
        training, steps = trainer.iterate(iteration)
        champion, screened, judging = self._judge.challenge(last.champion, trainer.challengers(), iteration)
        steps += last.steps + judging
        row = Row(iteration, time.perf_counter() - origin, steps, training, screened, champion.score)
        self.history.append(row)
        self.checkpoint = Checkpoint(
            last.plan,
            last.budget,
            champion,
            trainer.state(),
            self._judge.state(),
            iteration,
            row.seconds,
            steps,
            last.edition,
        )
        return row

    def _reaches_target(self) -> bool:
        target, champion = self.checkpoint.budget.target, self.checkpoint.champion
        return target is not None and champion.score >= target and self._judge.confirms(champion, target)
