"""A run's folder: its agent, its checkpoint, its history and its learning curve."""

import contextlib
import csv
import dataclasses
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np

from outplay.errors import OutplayError
from outplay.files import write_atomically
from outplay.runs import archive
from outplay.runs.champion import Champion
from outplay.runs.plan import Budget, Plan

CHECKPOINT, HISTORY, CURVE, LOCK = "checkpoint.safetensors", "history.csv", "curve.png", ".lock"


class Row(NamedTuple):
    """One iteration. `training` is the mean over its own games; the other scores are from separate games."""

    iteration: int
    seconds: float
    steps: int
    training: float
    challenger: float
    champion: float


@dataclass(frozen=True)
class Checkpoint:
    """All that a run needs to go on. The arrays in it are never changed."""

    plan: Plan
    budget: Budget
    trainer: archive.Arrays
    champion: Champion
    iteration: int = 0
    seconds: float = 0.0
    steps: int = 0


def read_checkpoint(path: Path) -> Checkpoint:
    if not (path / CHECKPOINT).is_file():
        raise OutplayError(f"There is no run to resume in {path}. Check the folder, or leave out resume to start one.")
    with archive.reading(path / CHECKPOINT, "checkpoint") as (saved, arrays):
        champion = Champion(arrays["champion/weights"], *saved["champion"]) if saved["iteration"] else no_champion()
        totals = saved["iteration"], saved["seconds"], saved["steps"]
        plan, budget = Plan.from_json(saved["plan"]), Budget(**saved["budget"])
        return Checkpoint(plan, budget, archive.section(arrays, "trainer"), champion, *totals)


def no_champion() -> Champion:
    return Champion(np.zeros(0, np.float32))


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(not entry.name.startswith(".") for entry in path.iterdir())):
        fix = "Add --resume to go on with it, or choose" if (path / CHECKPOINT).exists() else "Choose"
        raise OutplayError(f"{path} already exists, and nothing in it is overwritten. {fix} another --out.")


def new_run_path(game_name: str) -> Path:
    """The next unused `runs/NAME-N`, which this creates so that no other run takes it."""
    stem = re.sub(r"[^a-z0-9]+", "-", game_name.lower()).strip("-") or "game"
    paths = (Path("runs") / f"{stem}-{number}" for number in itertools.count(1))
    with archive.writing(Path("runs")):
        Path("runs").mkdir(exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                (path := next(paths)).mkdir()
                return path


@contextlib.contextmanager
def locked(path: Path) -> Iterator["RunFolder"]:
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
        rows = []
        with contextlib.suppress(OSError, ValueError, TypeError), open(self.path / HISTORY, newline="") as file:
            for cells in itertools.islice(csv.reader(file), 1, iterations + 1):
                rows.append(Row(*(kind(cell) for kind, cell in zip(Row.__annotations__.values(), cells, strict=True))))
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
            "plan": dataclasses.asdict(checkpoint.plan),
            "budget": dataclasses.asdict(checkpoint.budget),
            "champion": list(champion[1:]) if champion.games else None,
            **{name: getattr(checkpoint, name) for name in ("iteration", "seconds", "steps")},
        }
        arrays = archive.sections(trainer=checkpoint.trainer, champion={"weights": champion.weights})
        archive.write(self.path / CHECKPOINT, "checkpoint", description, arrays)


def _as_csv(rows: Sequence[tuple[object, ...]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"{x:.6g}" if type(x) is float else x for x in row] for row in rows
    )
    return text.getvalue().encode()
