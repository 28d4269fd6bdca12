"""One trial: train, and then score some of the champions. It writes nothing, so it can run on any machine."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from outplay.engine.machine import Machine
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake, Stopped
from outplay.errors import GameError, OutplayError
from outplay.game import Game
from outplay.native.primitives import Floats
from outplay.runs.agent import Agent
from outplay.runs.budget import Budget
from outplay.runs.comparing.design import Allowance, Design
from outplay.runs.evaluation import score_player
from outplay.runs.folder import Champion, Checkpoint, Row, no_champion
from outplay.runs.game_task import GameTask, agent_of
from outplay.runs.loop import Loop
from outplay.runs.plan import Choices, Plan
from outplay.runs.players import PlayerSource, seat_players

MARKS = 12  # Points on a curve, after the first.
_SHARE_FOR_CURVES, _LEAST_FOR_CURVES = 5, 10  # All but the last are scored on a fraction of the games.
_START = Row(0, 0.0, 0, math.nan, math.nan, math.nan)
_warmed_up: set[str] = set()  # A method may compile on first use, so an iteration is thrown away before any is timed.


class SharedGame:
    """The game of every trial. Tracing it takes longer than a short trial, so each process does that once."""

    def __init__(self, game: Game, compiled: bool) -> None:
        self.game, self._compiled = game, compiled
        self._runner: Runner | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedGame, (self.game, self._compiled)

    def runner(self) -> Runner:
        """One that has had to change its machine is not used again, since defaults follow the machine."""
        if self._runner is None or self._runner.machine is not self._machine:
            self._runner = Runner(self.game, self._compiled)
            self._machine: Machine = self._runner.machine
        return self._runner


@dataclass(frozen=True)
class Job:
    """`number` counts from 1. The `choices` include the seed, and the opponent in training."""

    method: str
    number: int
    design: Design
    shared: SharedGame
    choices: Choices
    judge: PlayerSource
    search: Mapping[str, str]


class Point(NamedTuple):
    """What had been spent on a champion, and its score on fresh games. Before the first, it is random play's."""

    seconds: float
    steps: int
    iterations: int
    score: float


@dataclass(frozen=True)
class Trial:
    """The last of the `points` is the `agent`'s. There is no agent if no iteration ended within the budget.

    It is `outdated` if the game has been edited since it was saved.
    """

    method: str
    number: int
    seed: int
    points: list[Point]
    history: list[Row]
    agent: Agent | None
    outdated: bool = False


class Failure(NamedTuple):
    """A method gave up, as `q` does when its table grows too large."""

    method: str
    reason: str


def run_trial(job: Job) -> Trial | Failure:
    """A fault in the game is raised, since it would spoil every method's trials."""
    try:
        return _run(job)
    except GameError:
        raise
    except OutplayError as error:
        return Failure(job.method, str(error))


def _run(job: Job) -> Trial:
    design, game = job.design, job.shared.game
    task = GameTask(job.shared.runner(), None, job.choices, None, design.threads, design.compiled)
    plan = task.new_plan()
    if (kernels := repr((design.game, plan.method, plan.layout, design.compiled))) not in _warmed_up:
        _train(task, plan, Allowance("iterations", 1))
        _warmed_up.add(kernels)
    kept, history = _train(task, plan, design.budget)
    agents = {each.iteration: agent_for(plan, each.weights, job.search) for row, each in kept if row.iteration}
    (last_row, last), seats = kept[-1], task.runner.spec.players
    fewer = seats * math.ceil(max(design.games / _SHARE_FOR_CURVES, min(design.games, _LEAST_FOR_CURVES)) / seats)

    @functools.cache
    def score(iteration: int) -> float:
        _, (player, judge) = seat_players(game, None, agents.get(iteration, "random"), job.judge)
        # Each point has games of its own, or one lucky set would lift the whole curve.
        games, seed = (design.games, plan.seed) if iteration == last.iteration else (fewer, plan.seed + 1 + iteration)
        return score_player(task.runner, player, judge, games, None, None, seed, design.threads, False).mean

    points = [Point(row.seconds, row.steps, row.iteration, score(champion.iteration)) for row, champion in kept]
    return Trial(job.method, job.number, plan.seed, points, history[: last_row.iteration], agents.get(last.iteration))


def agent_for(plan: Plan, weights: Floats, search: Mapping[str, str]) -> Agent:
    return agent_of(plan, weights).searching(**search) if search else agent_of(plan, weights)


def _train(task: GameTask, plan: Plan, budget: Allowance) -> tuple[list[tuple[Row, Champion]], list[Row]]:
    """For each mark, the last iteration that ended by then, so that one which overruns the budget earns nothing.

    The marks are closer at the start, where scores change fastest.
    """
    marks = [budget.amount * (mark / MARKS) ** 2 for mark in range(MARKS + 1)]
    kept, brake = [(_START, no_champion())] * len(marks), Brake()
    start = Checkpoint(plan, Budget(budget.amount if budget.unit == "seconds" else None), no_champion())
    loop = Loop(*task.prepare(plan, brake), brake, start, [])

    def keep(row: Row) -> None:
        spent = {"seconds": row.seconds, "steps": row.steps, "iterations": row.iteration}[budget.unit]
        passed = sum(mark < spent for mark in marks)
        kept[passed:] = [(row, loop.checkpoint.champion)] * (len(marks) - passed)
        if spent >= budget.amount:
            raise Stopped

    if loop.run(keep, save=lambda: None) == "interrupted":
        raise KeyboardInterrupt
    return kept, loop.history
