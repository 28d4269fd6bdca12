"""A run's folder: its agent, its checkpoint, its history and its learning curve."""

import contextlib
import csv
import dataclasses
import io
import itertools
import math
import os
import re
import shutil
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import filelock
import numpy as np

from outplay.engine.blame import summary
from outplay.errors import OutplayError
from outplay.files import remove_drafts, write_atomically
from outplay.native.primitives import Floats
from outplay.runs import archive
from outplay.runs.budget import Budget
from outplay.runs.typed import typed

CHECKPOINT, HISTORY, CURVE, LOCK = "checkpoint.safetensors", "history.csv", "curve.png", ".lock"
_DOORSTEP = ".doorstep"


class Row(NamedTuple):
    """One iteration. `training` is the mean over its own games; the other scores are from separate games."""

    iteration: int
    seconds: float
    steps: int
    training: float
    challenger: float
    champion: float


class Champion(NamedTuple):
    """A snapshot. Its `score` is the mean over the `games` that it has played since it was put forward."""

    weights: Floats
    score: float = -math.inf
    games: int = 0
    iteration: int = 0


class Plan(Protocol):
    """What a run is to do, which a resume keeps."""

    @property
    def subject(self) -> str:
        """The name of the game or of the data."""

    @property
    def method(self) -> str: ...

    def announcement(self) -> str:
        """Such as `a 14-6-3 network on Snake by ga`."""

    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Checkpoint:
    """All that a run needs to go on. The arrays in it are never changed.

    `edition` marks the version of the game in which the champion earned its score.
    """

    plan: Plan
    budget: Budget
    champion: Champion
    trainer: archive.Arrays = dataclasses.field(default_factory=dict)
    judge: archive.Arrays = dataclasses.field(default_factory=dict)
    iteration: int = 0
    seconds: float = 0.0
    steps: int = 0
    edition: int | None = None


def require_run(path: Path) -> None:
    if not os.path.isfile(path / CHECKPOINT):
        raise OutplayError(f"There is no run to resume in {path}. Check the folder, or leave out resume to start one.")


def read_checkpoint(path: Path, read_plan: Callable[[dict[str, Any]], Plan]) -> Checkpoint:
    with archive.reading(path / CHECKPOINT, "checkpoint") as (saved, arrays):
        champion = Champion(arrays["champion/weights"], *saved["champion"]) if saved["iteration"] else no_champion()
        totals = saved["iteration"], saved["seconds"], saved["steps"]
        if math.isnan(champion.score) or not all(0 <= n < 2**62 for n in (*totals, champion.games, champion.iteration)):
            raise ValueError("its totals are not numbers that a run could reach")
        with resuming(path):  # Reading the plan also loads and compiles the game.
            plan = read_plan(saved["plan"])
        budget = Budget(**saved["budget"])
        states = archive.section(arrays, "trainer"), archive.section(arrays, "judge")
        return typed(Checkpoint(plan, budget, champion, *states, *totals, saved.get("edition")))


@contextlib.contextmanager
def resuming(path: Path) -> Iterator[None]:
    """For the first use of a checkpoint whose checksums are right. A failure is then no proof that it is damaged."""
    try:
        yield
    except archive.SIGNS_OF_DAMAGE as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        raise OutplayError(
            f"Resuming {path} failed in {Path(last.filename).name}, line {last.lineno}: {summary(error)}\n"
            "Its checkpoint is as it was saved, so this is probably a fault in Outplay. Keep the folder: what it has"
            " learned is still there, and the version that saved it may be able to resume it."
        ) from error


def read_history(path: Path) -> list[Row]:
    """The rows of a run's history that are whole and in order, also after a spreadsheet has saved the file."""
    rows = list[Row]()
    with contextlib.suppress(OSError), open(path / HISTORY, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            with contextlib.suppress(ValueError, OverflowError, csv.Error):
                iteration, seconds, steps, training, challenger, champion = _figures(line)
                if 0 <= steps < 2**62 and math.isfinite(seconds) and 0 < iteration < 2**62:
                    rows.append(Row(int(iteration), seconds, int(steps), training, challenger, champion))
    return sorted({row.iteration: row for row in rows}.values())


def _figures(line: str) -> list[float]:
    """Each line is parsed alone, so that a stray quote costs one row. Its first cell is a whole number."""
    delimiter = next((character for character in line if character in ",;\t"), ",")
    return [float(cell.replace(",", ".")) for cell in next(csv.reader([line], delimiter=delimiter))[: len(Row._fields)]]


def no_champion() -> Champion:
    return Champion(np.zeros(0, np.float32))


def require_unused(path: Path) -> None:
    with archive.writing(path):
        is_used = path.exists() and (not path.is_dir() or any(name[0] != "." for name in os.listdir(path)))
    if is_used:
        fix = "Add --resume to go on with it, or choose" if (path / CHECKPOINT).exists() else "Choose"
        raise OutplayError(f"{path} already exists, and nothing in it is overwritten. {fix} another --out.")


def new_run_path(subject: str, parent: Path = Path("runs")) -> Path:
    """The next unused `runs/NAME-N`, which this creates so that no other run takes it."""
    stem = re.sub(r"[^a-z0-9]+", "-", subject.lower()).strip("-") or "game"
    paths = (parent / f"{stem}-{number}" for number in itertools.count(1))
    with archive.writing(parent):
        parent.mkdir(parents=True, exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                (path := next(paths)).mkdir()
                return path


@contextlib.contextmanager
def locked(path: Path) -> Iterator[RunFolder]:
    """The folder, for this process alone. The system releases the lock if the process is killed."""
    lock = filelock.FileLock(path / LOCK, blocking=False)
    with archive.writing(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise OutplayError(f"Another run is using {path}. Wait for it, or choose another --out.") from None
    try:
        with archive.writing(path):
            remove_drafts(path)
        yield RunFolder(path)
    finally:
        lock.release()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._written = 0, 0  # The history's rows, and its bytes.

    def found(self, start: Checkpoint, move_in: Callable[[Path], None]) -> None:
        """Begin a run. Until its checkpoint is there all is hidden, so a kill leaves an unused folder or a run."""
        shutil.rmtree(self.path / _DOORSTEP, ignore_errors=True)
        move_in(self.path / _DOORSTEP)
        self._save_checkpoint(start)
        self.finish_founding()

    def finish_founding(self) -> None:
        if (doorstep := self.path / _DOORSTEP).is_dir():
            with archive.writing(self.path):
                for file in list(doorstep.iterdir()):
                    file.replace(self.path / file.name)
                doorstep.rmdir()

    def start_history(self, iterations: int) -> list[Row]:
        """The rows up to the checkpoint. A run that was killed may have written more."""
        rows = [row for row in read_history(self.path) if row.iteration <= iterations]
        with archive.writing(self.path / HISTORY):
            write_atomically(self.path / HISTORY, text := _as_csv([Row._fields, *rows]), durable=False)
        self._written = len(rows), len(text)
        return rows

    def save(self, checkpoint: Checkpoint, history: list[Row]) -> None:
        rows, size = self._written
        with archive.writing(self.path / HISTORY), open(self.path / HISTORY, "ab") as file:
            file.truncate(size := min(size, file.tell()))  # A save that failed may have left part of a row.
            size += file.write(_as_csv(history[rows:]))
        self._written = len(history), size
        self._save_checkpoint(checkpoint)

    def _save_checkpoint(self, checkpoint: Checkpoint) -> None:
        champion = checkpoint.champion
        description = {
            "plan": checkpoint.plan.to_json(),
            "budget": dataclasses.asdict(checkpoint.budget),
            "champion": list(champion[1:]) if champion.games else None,
            **{name: getattr(checkpoint, name) for name in ("iteration", "seconds", "steps", "edition")},
        }
        arrays = archive.sections(
            trainer=checkpoint.trainer, judge=checkpoint.judge, champion={"weights": champion.weights}
        )
        archive.write(self.path / CHECKPOINT, "checkpoint", description, arrays)


def _as_csv(rows: Sequence[tuple[object, ...]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"{x:.6g}" if type(x) is float else x for x in row] for row in rows
    )
    return text.getvalue().encode()
