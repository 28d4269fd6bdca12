"""`train`: setting up a run on a game, and reporting on it."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outplay.engine.hardware import THIS_CPU, Hardware, using
from outplay.engine.runner import log
from outplay.runs.agent import Agent
from outplay.runs.budget import Budget
from outplay.runs.catalog import GameSource
from outplay.runs.diagnosis import diagnose
from outplay.runs.folder import Row
from outplay.runs.game_task import GameTask, agent_of
from outplay.runs.layouts import Hidden
from outplay.runs.loop import Ending
from outplay.runs.plan import Choices
from outplay.runs.players import PlayerSource
from outplay.runs.scores import Evaluation
from outplay.runs.sitting import Sitting


@dataclass(frozen=True)
class Report:
    """`score` is the agent's on fresh games, and None after Ctrl-C. The totals include earlier sittings of the run.

    If nothing was learned, `advice` says so and gives the likely cause. `measures` are a method's own figures.
    """

    score: Evaluation | None
    seconds: float
    steps: int
    iterations: int
    stopped_by: Ending
    compiled: bool
    folder: Path | None
    history: list[Row] = dataclasses.field(repr=False)
    advice: str | None = None
    measures: dict[str, float] = dataclasses.field(default_factory=dict)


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
    progress: bool | None = None,
    compiled: bool = True,
    device: str | None = None,
    ray: str | None = None,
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
        network: dense, recurrent, per-action, conv, board or residual; or a layout, or a `torch.nn.Module`.
        vs: Who fills the other seats. The default is self-play.
        start: An agent whose weights a new run starts from.
        rules: For a game that is given by its name or its class.
        out: A folder for the agent, checkpoints and history. Without it nothing is written.
        resume: Go on with the run in `out`.
        progress: Show the learning curve as it grows. By default, only in a notebook.
        compiled: False runs the game as plain Python, where a debugger can follow it.
        device: `cuda` trains on a GPU.
        ray: `local` or a cluster's address, to play on Ray's workers.
        **settings: The method's own settings.
    """
    choices = Choices(method, settings, hidden, activation, network, vs, start, seed)
    sitting = Sitting(Budget(seconds, iterations, target), out, resume, progress)
    with using(device, ray, threads) as hardware:
        return train_with(game, choices, sitting, rules, threads, compiled, hardware)


def train_with(
    game: GameSource,
    choices: Choices,
    sitting: Sitting,
    rules: Mapping[str, Any] | None,
    threads: int | None,
    compiled: bool,
    hardware: Hardware = THIS_CPU,
) -> Agent:
    """`train`, with settings kept apart from the other arguments, whose names a user may type as one."""
    task = GameTask(game, rules, choices, sitting.out, threads, compiled, hardware)
    plan, (done, history, ending, home) = sitting.run(task)
    agent, score, advice = agent_of(plan, done.champion.weights), None, None
    with contextlib.suppress(KeyboardInterrupt):
        if home:
            task.illustrate(plan, agent, home)
        if ending != "interrupted":
            score = task.score(plan, agent, done.steps)
            if advice := diagnose(task.opposition, score, done.steps, plan.seed):
                log.warning("%s", advice)
    totals = done.seconds, done.steps, done.iteration, ending if score else "interrupted"
    agent.report = Report(score, *totals, task.runner.machine.compiled, home, history, advice, task.measures())
    return agent
