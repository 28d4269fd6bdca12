"""`train`: setting a run up, and reporting on it."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.evolution.methods import optimiser_named
from outplay.evolution.trainer import Evolution
from outplay.runs import archive, folder
from outplay.runs.agent import AGENT_FILE, Agent
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.folder import Checkpoint, Row, RunFolder
from outplay.runs.loop import Ending, Loop
from outplay.runs.plan import Budget, Plan
from outplay.runs.progress import show_progress
from outplay.runs.scores import Evaluation
from outplay.seeds import Purpose, game_seeds

NEW_FOLDER: Any = object()  # For `out`: the next free folder under runs/.
_REPORT_GAMES, _REPORT_GAMES_UNCOMPILED = 1000, 100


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
    hidden: int | str | Iterable[int] | None = None,
    activation: str | None = None,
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
        seconds: Stop after this much training.
        iterations: Stop when the run has done this many, those before a resume included.
        target: Stop when the champion averages this on fresh games.
        hidden: The sizes of the network's hidden layers.
        activation: relu, tanh or sigmoid.
        rules: For a game that is given by its name or its class.
        out: A folder for the agent, checkpoints and history. Without it nothing is written.
        resume: Go on with the run in `out`.
        progress: Show the learning curve on standard error.
        compiled: False runs the game as plain Python, where a debugger can follow it.
        **settings: The method's own settings.
    """
    choices = {"method": method, "hidden": hidden, "activation": activation, "seed": seed}
    budget = Budget(seconds, iterations, target)
    return train_with(game, settings, budget, choices, rules, threads, out, resume, progress, compiled)


def train_with(
    game: GameSource,
    settings: Mapping[str, Any],
    budget: Budget,
    choices: Mapping[str, Any],
    rules: Mapping[str, Any] | None,
    threads: int | None,
    out: str | os.PathLike[str] | None,
    resume: bool,
    progress: bool,
    compiled: bool,
) -> Agent:
    """`train`, with settings kept apart from the other arguments, whose names a user may type as one."""
    choices = {name: value for name, value in choices.items() if value is not None}
    path = None if out is None or out is NEW_FOLDER else Path(out).expanduser()
    with contextlib.ExitStack() as stack:
        if resume:
            if path is None:
                raise OutplayError("Resuming needs the run's folder. Give it as --out.")
            folder.read_checkpoint(path)  # A wrong path is refused before anything is made there.
            home: RunFolder | None = stack.enter_context(folder.locked(path))
            start = folder.read_checkpoint(path)
            runner = Runner(resolve_game(game, rules, start.plan.game), compiled)
            start.plan.require_same(runner, choices, settings)
            start = dataclasses.replace(start, budget=start.budget if budget == Budget() else budget)
        else:
            if path:
                folder.require_unused(path)
            runner, home = Runner(resolve_game(game, rules), compiled), None
            start = Checkpoint(Plan.new(runner, choices, settings), budget, {}, folder.no_champion())
        start = dataclasses.replace(start, budget=start.budget.or_default(runner.machine.compiled))
        rollouts = Rollouts(runner, start.plan.layout, threads)
        trainer = _trainer(start, rollouts)
        if out is not None and not resume:
            home = stack.enter_context(folder.locked(path or folder.new_run_path(start.plan.game.name)))
            folder.require_unused(home.path)
        return _run(
            Loop(trainer, rollouts, start, home.start_history(start.iteration) if home else []),
            rollouts,
            home,
            progress,
        )


def _trainer(start: Checkpoint, rollouts: Rollouts) -> Evolution:
    plan = start.plan
    optimiser = optimiser_named(plan.method)(plan.layout.is_bias(), plan.settings, plan.seed)
    trainer = Evolution(optimiser, plan.settings, rollouts, plan.seed)
    if start.iteration:
        trainer.restore(start.trainer)
    rollouts.prepare()
    return trainer


def _run(loop: Loop, rollouts: Rollouts, home: RunFolder | None, progress: bool) -> Agent:
    plan = loop.checkpoint.plan

    def champion() -> Agent:
        return Agent(plan.layout, loop.checkpoint.champion.weights, plan.game, plan.method)

    def save() -> None:
        if home:
            home.save(loop.checkpoint, loop.history)
            if loop.checkpoint.iteration:
                champion().save(home.path / AGENT_FILE)

    save()
    with show_progress(loop.checkpoint, loop.history, progress) as on_row:
        ending = loop.run(on_row, save)
    done = loop.checkpoint
    if not done.iteration:
        raise KeyboardInterrupt
    agent, score = champion(), None
    with contextlib.suppress(KeyboardInterrupt):
        if home:
            _draw_curve(home.path / folder.CURVE, loop.history, plan)
        if ending != "interrupted":
            score = _fresh_score(agent, rollouts, plan.seed)
    totals = done.seconds, done.steps, done.iteration, ending if score else "interrupted"
    agent.report = Report(score, *totals, rollouts.runner.machine.compiled, home.path if home else None, loop.history)
    return agent


def _fresh_score(agent: Agent, rollouts: Rollouts, seed: int) -> Evaluation:
    games = _REPORT_GAMES if rollouts.runner.machine.compiled else _REPORT_GAMES_UNCOMPILED
    seats = np.arange(games) % rollouts.runner.spec.players
    return Evaluation.of(
        rollouts.play_alone(agent.weights[None], seats, game_seeds(games, seed, Purpose.REPORT)), seats
    )


def _draw_curve(path: Path, history: list[Row], plan: Plan) -> None:
    from outplay.pictures.chart import line_chart

    lines = {name: [getattr(row, name) for row in history] for name in ("challenger", "training", "champion")}
    with archive.writing(path):
        line_chart(
            path, f"{plan.game.name}, by {plan.method}: score", "iteration", [row.iteration for row in history], lines
        )
