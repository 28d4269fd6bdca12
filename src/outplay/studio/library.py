"""The saved runs in the folders that the studio was started with. The page can open no others."""

import contextlib
import functools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.runs import archive
from outplay.runs.agent import AGENT_FILE, Agent, load
from outplay.runs.folder import CHECKPOINT, HISTORY, Row, read_history
from outplay.runs.generations import GENERATIONS, generation_path, generations_of

_DEEPEST, _MOST_FOLDERS, _MOST_POINTS = 3, 5_000, 300


@dataclass(frozen=True)
class Saved:
    """A run's folder, or an agent's file that lies alone. `name` is its path, starting with the folder as given."""

    name: str
    path: Path
    root: Path

    @property
    def agent_file(self) -> Path:
        return self.inside(self.path / AGENT_FILE if self.path.is_dir() else self.path)

    def inside(self, path: Path) -> Path:
        if not _is_within(path, self.root):
            raise OutplayError(f"{path} is a link to a place outside {self.root}, so the studio does not open it.")
        return path

    def description(self) -> dict[str, Any]:
        return _description(self.agent_file, self.agent_file.stat().st_mtime_ns)

    def agent(self, generation: int | None = None) -> Agent:
        early = generation and self.inside(generation_path(self.path, generation) / AGENT_FILE)
        return load(early or self.agent_file)

    def curve(self) -> list[Row]:
        file = self.inside(self.path / HISTORY)
        return _curve(self.path, file.stat().st_mtime_ns) if file.is_file() else []

    def plan(self) -> dict[str, Any]:
        """What a resume would follow. That reads and writes all of the folder, so none of it may lead elsewhere."""
        for path in self.path.rglob("*"):
            self.inside(path)
        with archive.reading(self.path / CHECKPOINT, "checkpoint") as (saved, _):
            return saved["plan"]

    def summary(self) -> dict[str, Any]:
        saved, curve = self.description(), self.curve()
        return {
            "name": self.name,
            "subject": saved["game"] and saved["game"]["name"],
            "rules": saved["game"]["rules"] if saved["game"] else {},
            "method": saved["method"],
            "last": curve[-1]._asdict() if curve else None,
            "changed": self.agent_file.stat().st_mtime,
            "generations": generations_of(self.path),
            "guides": "search" in saved,
            "resumable": (self.path / CHECKPOINT).is_file(),
        }


class Library:
    def __init__(self, folders: Sequence[str]) -> None:
        """New runs go in the first folder."""
        self.folders = [user_path(folder) for folder in folders]
        for folder in self.folders:
            if not folder.is_dir() and (folder.exists() or folder != self.folders[0]):
                raise OutplayError(f"{folder} is not a folder. --runs takes one that holds runs.")

    def __getitem__(self, name: str) -> Saved:
        for saved in self._everything():
            if saved.name == name:
                return saved
        raise OutplayError(f"There is no run {name!r} in {', '.join(map(str, self.folders))}.")

    def summaries(self) -> list[dict[str, Any]]:
        """Newest first. Whatever is not a readable agent is passed over."""
        found = []
        for saved in self._everything():
            with contextlib.suppress(OutplayError, OSError, LookupError, TypeError):
                found.append(saved.summary())
        return sorted(found, key=lambda summary: -summary["changed"])

    def _everything(self) -> Iterator[Saved]:
        for root in self.folders:
            for _, (place, folders, files) in zip(range(_MOST_FOLDERS), os.walk(root), strict=False):
                is_deepest = len(Path(place).relative_to(root).parts) == _DEEPEST
                folders[:] = [name for name in folders if name != GENERATIONS and name[0] != "." and not is_deepest]
                alone = [Path(place, name) for name in files if name.endswith(".safetensors")]
                for path in [Path(place)] if AGENT_FILE in files else [] if CHECKPOINT in files else alone:
                    yield Saved(path.as_posix(), path, root)


def thinned(history: Sequence[Row]) -> list[Row]:
    """Evenly spaced rows, with the first and the last."""
    count = min(len(history), _MOST_POINTS)
    return [history[(len(history) - 1) * point // max(count - 1, 1)] for point in range(count)]


def _is_within(path: Path, root: Path) -> bool:
    return path.resolve().is_relative_to(root.resolve())


@functools.lru_cache(1024)
def _description(file: Path, version: int) -> dict[str, Any]:
    with archive.reading(file, "agent") as (saved, _):
        return saved


@functools.lru_cache(1024)
def _curve(run: Path, version: int) -> list[Row]:
    return thinned(read_history(run))
