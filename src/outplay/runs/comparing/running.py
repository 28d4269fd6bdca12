"""`compare`: running the trials that are yet to be done, and keeping their results."""

import contextlib
import dataclasses
import functools
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from outplay.engine.hardware import using
from outplay.engine.runner import log
from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.pictures import notebook
from outplay.runs.catalog import GameSource
from outplay.runs.comparing.design import Allowance, Design
from outplay.runs.comparing.farmed import map_on
from outplay.runs.comparing.folder import ComparisonFolder, read_design, require_new
from outplay.runs.comparing.planning import Request, plan_jobs
from outplay.runs.comparing.results import Comparison, notes_on_edits
from outplay.runs.comparing.trial import Failure, Trial, run_trial
from outplay.runs.edition import edition_of
from outplay.runs.folder import locked, new_run_path
from outplay.runs.layouts import Hidden
from outplay.runs.players import PlayerSource
from outplay.runs.sitting import NEW_FOLDER


def compare(
    game: GameSource,
    methods: str | Iterable[str] = (),
    *,
    trials: int | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    iterations: int | None = None,
    games: int | None = None,
    hidden: Hidden | None = None,
    activation: str | None = None,
    network: str | None = None,
    vs: PlayerSource | None = None,
    judge: PlayerSource | None = None,
    rules: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool | None = None,
    compiled: bool = True,
    ray: str | None = None,
    **settings: Any,
) -> Comparison:
    """Train by each method several times, and score each agent on fresh games. Ctrl-C keeps the finished trials.

    Args:
        methods: Names, each with any settings of its own, as in `["ppo", "ga:population=50,hidden=8"]`.
        trials: For each method. The default is 5.
        seconds: Each trial's training time. The default budget is that of `train`.
        steps: A budget of moves played, in place of seconds.
        iterations: A budget of iterations, which is fair only between methods whose iterations are alike.
        games: That score each trial. By default 1,000, or 100 where they are slow.
        vs: Who fills the other seats in training. The default is self-play.
        judge: Who fills them in scoring. The default is `vs`, or else random play.
        out: A folder for the agents, tables and charts. Without it nothing is written.
        resume: Go on with the comparison in `out`, perhaps with more methods or trials.
        progress: Report each trial as it ends. By default, only in a notebook.
        ray: `local` or a cluster's address. Trials then run side by side, on one core each.
        **settings: For every method, like `hidden`, `activation` and `network`.
    """
    layers = {"hidden": hidden, "activation": activation, "network": network}
    options = settings | {name: value for name, value in layers.items() if value is not None}
    budget, opponents = Allowance.of(seconds, steps, iterations), {"vs": vs, "judge": judge}
    request = Request(game, rules, methods, options, trials, budget, games, seed, threads, compiled, opponents)
    return compare_with(request, out, resume, progress, ray)


def compare_with(
    request: Request, out: str | os.PathLike[str] | None, resume: bool, progress: bool | None, ray: str | None = None
) -> Comparison:
    """Without Ray it runs one trial at a time, so that each has the same cores to itself. Only this process writes."""
    path = None if out is None or out is NEW_FOLDER else user_path(out)
    if resume and path is None:
        raise OutplayError("Resuming needs the comparison's folder. Give it as --out.")
    with contextlib.ExitStack() as stack:
        stack.enter_context(_no_repeated_warnings())
        if path and not resume:
            require_new(path)
        each: Callable[..., Iterable[Trial | Failure]] = map
        if ray is not None and (farm := stack.enter_context(using(None, ray, request.threads)).farm):
            request, each = dataclasses.replace(request, threads=1), functools.partial(map_on, farm)
        design, jobs = plan_jobs(request, read_design(path) if path and resume else None)
        home, done, failures = None, list[Trial](), dict[str, str]()
        if out is not None:
            stack.enter_context(locked(path := path or new_run_path(f"{design.game.name}-compare")))
            if not resume:  # Another process may have taken it since.
                require_new(path)
            home = ComparisonFolder(path, design, edition_of(jobs[0].shared.game))
            done = home.finished_trials()
            for note in notes_on_edits(design, done):
                log.warning("%s", note)
            home.save_design()
        finished = {(trial.method, trial.number) for trial in done}
        jobs = [job for job in jobs if (job.method, job.number) not in finished]
        with _show_progress(design, done, len(jobs), progress) as show, contextlib.suppress(KeyboardInterrupt):
            for trial in each(run_trial, (job for job in jobs if job.method not in failures)):
                if isinstance(trial, Failure):
                    failures[trial.method] = trial.reason
                    log.warning("%s failed, and its other trials are skipped.", trial.method)
                    continue
                if home:
                    home.save_trial(trial)
                done.append(trial)
                show(trial)
        if len(failures) == len(design.methods):
            raise OutplayError(failures[design.methods[0]])
        comparison = Comparison.of(design, done, failures, str(home.path) if home else None)
        if home:
            home.save_results(comparison, done)
        return comparison


@contextlib.contextmanager
def _show_progress(
    design: Design, done: list[Trial], left: int, wanted: bool | None
) -> Iterator[Callable[[Trial], None]]:
    """Gives the function to call after each trial. Nothing is drawn while one is being timed."""
    total, opening = len(done) + left, f"{left:,} trials to run on {design.game.name}, of {design.budget} each."

    def status(trial: Trial) -> str:
        return f"{len(done)} of {total}: trial {trial.number} of {trial.method} scores {trial.points[-1].score:.4g}."

    if wanted is not False and notebook.is_open():
        update = notebook.show(notebook.card(opening))

        def draw(trial: Trial) -> None:
            so_far = Comparison.of(design, done, {}, None)
            update(notebook.card(opening, [status(trial)], [so_far.chart()] if so_far.results else []))

        yield draw
        update(notebook.card(f"{len(done)} of {total} trials are done."))
    elif wanted:
        print(opening, file=sys.stderr)
        yield lambda trial: print(status(trial), file=sys.stderr)
    else:
        yield lambda trial: None


@contextlib.contextmanager
def _no_repeated_warnings() -> Iterator[None]:
    """Each trial would say again that the game runs uncompiled."""
    seen = set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        is_repeat = record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_repeat

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
