"""One sitting of a run, whatever is being learned: starting or resuming it, its folder, and its progress."""

import abc
import contextlib
import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from outplay.engine.blame import user_line
from outplay.engine.runner import log
from outplay.engine.threads import Brake
from outplay.errors import OutplayError
from outplay.files import user_path, write_atomically
from outplay.native.primitives import Floats
from outplay.runs import archive, folder
from outplay.runs.budget import Budget
from outplay.runs.folder import Checkpoint, Row, RunFolder
from outplay.runs.generations import Generations
from outplay.runs.loop import Ending, Judge, Loop, Trainer
from outplay.runs.progress import learning_curve, show_progress

NEW_FOLDER: Any = object()  # For `out`: the next free folder under runs/.


class Task[Plan: folder.Plan](abc.ABC):
    """A game to learn, or a set of examples, with what the user asked for."""

    measure = "score"
    keeps_generations = False

    @abc.abstractmethod
    def new_plan(self) -> Plan: ...

    @abc.abstractmethod
    def resumed_plan(self, saved: dict[str, Any]) -> Plan:
        """The plan that `to_json` gave. This refuses if the user now asks for another."""

    @abc.abstractmethod
    def usual_seconds(self, plan: Plan) -> float: ...

    @abc.abstractmethod
    def prepare(self, plan: Plan, brake: Brake) -> tuple[Trainer, Judge]:
        """Do here whatever should not count as training, such as compiling."""

    def measures(self) -> dict[str, float]:
        """Any figures besides the score that show how it is getting on."""
        return {}

    def edition(self) -> int | None:
        """A mark that changes when what is being learned is edited."""
        return None

    def move_in(self, home: Path) -> None:
        """Put in a new run's folder whatever else a resume will need."""
        return

    @abc.abstractmethod
    def save_champion(self, plan: Plan, weights: Floats, home: Path) -> None: ...


class Finish(NamedTuple):
    checkpoint: Checkpoint
    history: list[Row]
    ending: Ending
    folder: Path | None


@dataclass(frozen=True)
class Sitting:
    budget: Budget
    out: str | os.PathLike[str] | None = None
    resume: bool = False
    progress: bool | None = False
    observer: Callable[[Checkpoint, list[Row]], None] | None = None  # Called after each iteration, with the history.

    def run[Plan: folder.Plan](self, task: Task[Plan]) -> tuple[Plan, Finish]:
        """Ctrl-C ends it with the last whole iteration, and is raised only if there is none."""
        path = None if self.out is None or self.out is NEW_FOLDER else user_path(self.out)
        home: RunFolder | None = None
        with contextlib.ExitStack() as stack:
            if self.resume:
                if path is None:
                    raise OutplayError("Resuming needs the run's folder. Give it as --out.")
                folder.require_run(path)  # A wrong path is refused before anything is made there.
                home = stack.enter_context(folder.locked(path))
                home.finish_founding()
                start = folder.read_checkpoint(path, task.resumed_plan)
            else:
                if path:
                    folder.require_unused(path)
                start = Checkpoint(task.new_plan(), self.budget, folder.no_champion())
            plan, brake = cast(Plan, start.plan), Brake()
            budget = start.budget if self.budget == Budget() else self.budget
            start = dataclasses.replace(start, budget=budget.or_default(task.usual_seconds(plan)))
            edition = task.edition()
            trainer, judge = task.prepare(plan, brake)
            if home and start.iteration:
                with folder.resuming(home.path):
                    trainer.restore(start.trainer)
                    judge.restore(start.judge)
                if start.edition not in (None, edition):
                    start = _scored_again(start, judge)
            start = dataclasses.replace(start, edition=edition)
            if self.out is not None and not self.resume:
                home = stack.enter_context(folder.locked(path or folder.new_run_path(plan.subject)))
                folder.require_unused(home.path)
                home.found(start, task.move_in)
            loop = Loop(trainer, judge, brake, start, home.start_history(start.iteration) if home else [])
            try:
                return plan, self._run(loop, task, plan, home)
            except Exception as error:
                if home and start.iteration and loop.checkpoint is start and not user_line(error):
                    with folder.resuming(home.path):
                        raise  # Some faults in what was restored show only when it is first used.
                raise

    def _run[Plan: folder.Plan](self, loop: Loop, task: Task[Plan], plan: Plan, home: RunFolder | None) -> Finish:
        generations = Generations()

        def after_iteration(row: Row) -> None:
            if home and task.keeps_generations:
                generations.note(loop.checkpoint)
            if self.observer:
                self.observer(loop.checkpoint, loop.history)
            on_row(row)

        def save() -> None:
            if home:
                for place, weights in generations.take(home.path):  # First, since a resume would not go back for them.
                    task.save_champion(plan, weights, place)
                home.save(loop.checkpoint, loop.history)
                if loop.checkpoint.iteration:
                    task.save_champion(plan, loop.checkpoint.champion.weights, home.path)

        save()
        with show_progress(loop.checkpoint, loop.history, self.progress, task.measures) as on_row:
            ending = loop.run(after_iteration, save)
        if not loop.checkpoint.iteration:
            raise KeyboardInterrupt
        if home:
            with contextlib.suppress(KeyboardInterrupt):
                _draw_curve(home.path / folder.CURVE, loop.history, f"{plan.subject}, by {plan.method}: {task.measure}")
        return Finish(loop.checkpoint, loop.history, ending, home.path if home else None)


def _scored_again(start: Checkpoint, judge: Judge) -> Checkpoint:
    """A score from before an edit may be out of reach now, and no challenger would ever take over."""
    champion = judge.challenge(folder.no_champion(), start.champion.weights[None], start.iteration).champion
    judge.restore(start.judge)
    log.warning(
        "%s has changed since this run was saved. Its champion scored %.4g, and now scores %.4g.",
        *(start.plan.subject, start.champion.score, champion.score),
    )
    return dataclasses.replace(start, champion=champion)


def _draw_curve(path: Path, history: list[Row], title: str) -> None:
    with archive.writing(path):
        write_atomically(path, learning_curve(history, title), durable=False)
