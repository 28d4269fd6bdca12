"""A run's folder: its agent, its checkpoint, its history and its learning curve."""

import contextlib
import csv
import dataclasses
import io
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import filelock
import numpy as np

from outplay.errors import OutplayError
from outplay.files import write_atomically
from outplay.native.primitives import Floats
from outplay.runs import archive
from outplay.runs.budget import Budget

CHECKPOINT, HISTORY, CURVE, LOCK = "checkpoint.safetensors", "history.csv", "curve.png", ".lock"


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
    """All that a run needs to go on. The arrays in it are never changed."""

    plan: Plan
    budget: Budget
    champion: Champion
    trainer: archive.Arrays = dataclasses.field(default_factory=dict)
    judge: archive.Arrays = dataclasses.field(default_factory=dict)
    iteration: int = 0
    seconds: float = 0.0
    steps: int = 0


def require_run(path: Path) -> None:
    if not (path / CHECKPOINT).is_file():
        raise OutplayError(f"There is no run to resume in {path}. Check the folder, or leave out resume to start one.")


def read_checkpoint(path: Path, read_plan: Callable[[dict[str, Any]], Plan]) -> Checkpoint:
    with archive.reading(path / CHECKPOINT, "checkpoint") as (saved, arrays):
        champion = Champion(arrays["champion/weights"], *saved["champion"]) if saved["iteration"] else no_champion()
        totals = saved["iteration"], saved["seconds"], saved["steps"]
        plan, budget = read_plan(saved["plan"]), Budget(**saved["budget"])
        return Checkpoint(
            plan, budget, champion, archive.section(arrays, "trainer"), archive.section(arrays, "judge"), *totals
        )


def read_history(path: Path) -> list[Row]:
    """The rows of a run's history, as far as they are whole."""
    rows = []
    with contextlib.suppress(OSError, ValueError, TypeError, csv.Error), open(path / HISTORY, newline="") as file:
        for cells in itertools.islice(csv.reader(file), 1, None):
            rows.append(Row(*(kind(cell) for kind, cell in zip(Row.__annotations__.values(), cells, strict=True))))
    return rows


def no_champion() -> Champion:
    return Champion(np.zeros(0, np.float32))


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(not entry.name.startswith(".") for entry in path.iterdir())):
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
        yield RunFolder(path)
    finally:
        lock.release()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows_written = 0

    def start_history(self, iterations: int) -> list[Row]:
        """The rows up to the checkpoint. A run that was killed may have written more."""
        rows = read_history(self.path)[:iterations]
        with archive.writing(self.path / HISTORY):
            write_atomically(self.path / HISTORY, _as_csv([Row._fields, *rows]), durable=False)
        self._rows_written = len(rows)
        return rows

    def save(self, checkpoint: Checkpoint, history: list[Row]) -> None:
        with archive.writing(self.path / HISTORY), open(self.path / HISTORY, "ab") as file:
            file.write(_as_csv(history[self._rows_written :]))
        self._rows_written = len(history)
        champion = checkpoint.champion
        description = {
            "plan": checkpoint.plan.to_json(),
            "budget": dataclasses.asdict(checkpoint.budget),
            "champion": list(champion[1:]) if champion.games else None,
            **{name: getattr(checkpoint, name) for name in ("iteration", "seconds", "steps")},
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
