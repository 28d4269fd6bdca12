"""`train`: setting up a run on a game, and reporting on it."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.graph import Graph
from outplay.networks.modules import TorchLayout
from outplay.runs.agent import AGENT_FILE, Agent
from outplay.runs.budget import Budget
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.champion import Referee
from outplay.runs.drawing import NETWORK_PICTURE, draw_network
from outplay.runs.folder import Row
from outplay.runs.layouts import Hidden
from outplay.runs.loop import Ending, Judge, Trainer
from outplay.runs.methods import trainer_for
from outplay.runs.plan import Choices, Plan
from outplay.runs.players import PlayerSource, make_player
from outplay.runs.scores import Evaluation
from outplay.runs.sitting import Sitting, Task
from outplay.seeds import Purpose, game_seeds

DEFAULT_SECONDS, DEFAULT_SECONDS_WHEN_SLOW = 10.0, 30.0
_SCORING_GAMES, _SCORING_GAMES_WHEN_SLOW = 1000, 100


@dataclass(frozen=True)
class Report:
    """`score` is the agent's on fresh games, and None after Ctrl-C. The totals include earlier sittings of the run."""

    score: Evaluation | None
    seconds: float
    steps: int
    iterations: int
    stopped_by: Ending
    compiled: bool
    folder: Path | None
    history: list[Row] = dataclasses.field(repr=False)


def train(
    game: GameSource,
    method: str | None = None,
    *,
    seconds: float | None = None,
    iterations: int | None = None,
    target: float | None = None,
    hidden: Hidden | None = None,
    activation: str | None = None,
    network: Any = None,
    vs: PlayerSource | None = None,
    start: Agent | str | os.PathLike[str] | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = False,
    compiled: bool = True,
    **settings: Any,
) -> Agent:
    """Train an agent. Its `report` has its score and the run's history. Ctrl-C ends training and keeps the agent.

    Args:
        game: A game, its class, or a name that `make_game` takes.
        method: By default, one that suits the game.
        seconds: Stop after this much training.
        iterations: Stop when the run has done this many, those before a resume included.
        target: Stop when the champion averages this on fresh games.
        hidden: The sizes of the network's hidden layers.
        activation: relu, tanh or sigmoid.
        network: dense, recurrent, per-action or conv; or a layout, or a `torch.nn.Module` with an output an action.
        vs: Who fills the other seats. The default is self-play.
        start: An agent whose weights a new run starts from.
        rules: For a game that is given by its name or its class.
        out: A folder for the agent, checkpoints and history. Without it nothing is written.
        resume: Go on with the run in `out`.
        progress: Show the learning curve on standard error.
        compiled: False runs the game as plain Python, where a debugger can follow it.
        **settings: The method's own settings.
    """
    choices = Choices(method, settings, hidden, activation, network, vs, start, seed)
    sitting = Sitting(Budget(seconds, iterations, target), out, resume, progress)
    return train_with(game, choices, sitting, rules, threads, compiled)


def train_with(
    game: GameSource,
    choices: Choices,
    sitting: Sitting,
    rules: Mapping[str, Any] | None,
    threads: int | None,
    compiled: bool,
) -> Agent:
    """`train`, with settings kept apart from the other arguments, whose names a user may type as one."""
    task = _GameTask(game, rules, choices, threads, compiled)
    plan, (done, history, ending, home) = sitting.run(task)
    agent, score = _agent(plan, done.champion.weights), None
    with contextlib.suppress(KeyboardInterrupt):
        if home and isinstance(plan.layout, Graph):
            draw_network(agent, home / NETWORK_PICTURE)
        if ending != "interrupted":
            seeds = game_seeds(task.scoring_games(plan), plan.seed, Purpose.REPORT)
            score = Evaluation.of(*task.opposition.outcomes(agent.weights[None], seeds))
    totals = done.seconds, done.steps, done.iteration, ending if score else "interrupted"
    agent.report = Report(score, *totals, task.runner.machine.compiled, home, history)
    return agent


def _agent(plan: Plan, weights: Floats) -> Agent:
    return Agent(plan.layout, weights, plan.game, plan.method, plan.mixed)


class _GameTask(Task[Plan]):
    runner: Runner
    opposition: Opposition

    def __init__(
        self, game: GameSource, rules: Mapping[str, Any] | None, choices: Choices, threads: int | None, compiled: bool
    ) -> None:
        self._game, self._rules, self._choices, self._threads, self._compiled = game, rules, choices, threads, compiled

    def new_plan(self) -> Plan:
        self.runner = Runner(resolve_game(self._game, self._rules), self._compiled)
        return Plan.new(self.runner, self._choices)

    def resumed_plan(self, saved: dict[str, Any]) -> Plan:
        if "game" not in saved:
            raise OutplayError("This run learns from examples, not a game. Resume it with `outplay classify`.")
        plan = Plan.from_json(saved, self._choices.network)
        self.runner = Runner(resolve_game(self._game, self._rules, plan.game), self._compiled)
        plan.require_same(self.runner, self._choices)
        return plan

    def usual_seconds(self, plan: Plan) -> float:
        return DEFAULT_SECONDS_WHEN_SLOW if self._is_slow(plan) else DEFAULT_SECONDS

    def scoring_games(self, plan: Plan) -> int:
        slow = self._is_slow(plan) or self.opposition.built_in is None
        return _SCORING_GAMES_WHEN_SLOW if slow else _SCORING_GAMES

    def prepare(self, plan: Plan, brake: Brake) -> tuple[Trainer, Judge]:
        vs = make_player(plan.vs) if plan.vs else None
        self.opposition = Opposition(self.runner, plan.layout, vs, self._threads, brake, plan.mixed)
        self.opposition.rollouts()
        trainer = trainer_for(plan.method, self.opposition, plan.settings, plan.seed, None)
        referee = Referee(self.opposition, lambda: trainer.games_per_iteration, self.scoring_games(plan), plan.seed)
        return trainer, referee

    def save_champion(self, plan: Plan, weights: Floats, home: Path) -> None:
        _agent(plan, weights).save(home / AGENT_FILE)

    def _is_slow(self, plan: Plan) -> bool:
        return not self.runner.machine.compiled or isinstance(plan.layout, TorchLayout)
