"""A comparison's folder: its design, a folder for each finished trial, and the tables and charts."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from outplay.errors import OutplayError
from outplay.files import write_atomically
from outplay.runs import archive
from outplay.runs.agent import AGENT_FILE, load
from outplay.runs.classifying.spreadsheets import as_csv
from outplay.runs.comparing.design import Design
from outplay.runs.comparing.results import AXES, Average, Comparison
from outplay.runs.comparing.statistics import Difference
from outplay.runs.comparing.trial import MARKS, Point, Trial
from outplay.runs.folder import HISTORY, Row, require_unused
from outplay.runs.typed import typed

DESIGN, SCORES = "comparison.safetensors", "scores.safetensors"


def require_new(path: Path) -> None:
    if (path / DESIGN).exists():
        raise OutplayError(f"{path} holds a comparison. Add --resume to go on with it, or choose another --out.")
    require_unused(path)


def read_design(path: Path) -> Design:
    if not (path / DESIGN).is_file():
        raise OutplayError(f"There is no comparison to resume in {path}. Check the folder, or leave out resume.")
    with archive.reading(path / DESIGN, "comparison") as (saved, _):
        return Design.from_json(saved)


class ComparisonFolder:
    def __init__(self, path: Path, design: Design, edition: int) -> None:
        self.path, self._design, self._edition = path, design, edition

    def save_design(self) -> None:
        archive.write(self.path / DESIGN, "comparison", self._design.to_json(), {})

    def save_trial(self, trial: Trial) -> None:
        """Its scores go last, and mark it as finished."""
        home = self._home(trial.method, trial.number)
        if trial.agent:
            trial.agent.save(home / AGENT_FILE)
        self._write_table(home / HISTORY, Row._fields, trial.history)
        archive.write(
            home / SCORES, "trial", {"seed": trial.seed, "points": trial.points, "edition": self._edition}, {}
        )

    def finished_trials(self) -> list[Trial]:
        """Their histories stay on the disk."""
        trials = []
        for number in range(1, self._design.trials + 1):
            for method in self._design.methods:
                if ((home := self._home(method, number)) / SCORES).exists():
                    with archive.reading(home / SCORES, "trial") as (saved, _):
                        seed, points = saved["seed"], [typed(Point(*point)) for point in saved["points"]]
                        has_agent = points[MARKS].iterations > 0
                        outdated = saved.get("edition", self._edition) != self._edition
                    trials.append(Trial(method, number, seed, points, [], load(home) if has_agent else None, outdated))
        return trials

    def save_results(self, comparison: Comparison, trials: Sequence[Trial]) -> None:
        results, spent = comparison.results, [field.name for field in dataclasses.fields(Average)]
        summary = [(row.method, len(row.scores), *dataclasses.astuple(row.curve[-1])) for row in results]
        curves = [(row.method, *dataclasses.astuple(at)) for row in results for at in dict.fromkeys(row.curve)]
        ends = [(trial.method, trial.number, trial.seed, *trial.points[-1]) for trial in trials]
        pairs = map(dataclasses.astuple, comparison.differences)
        self._write_table(self.path / "summary.csv", ["method", "trials", *spent], summary)
        self._write_table(self.path / "curves.csv", ["method", *spent], curves)
        self._write_table(self.path / "trials.csv", ["method", "trial", "seed", *Point._fields], ends)
        self._write_table(
            self.path / "differences.csv", [field.name for field in dataclasses.fields(Difference)], pairs
        )
        for axis in AXES if results else ():
            self._write(self.path / f"by-{axis}.png", comparison.chart(axis))

    def _home(self, method: str, number: int) -> Path:
        """The method's place in the list tells apart those that differ only in their settings."""
        name = re.sub(r"\W", "", method.partition(":")[0])
        return self.path / "trials" / f"{self._design.methods.index(method) + 1}-{name}" / str(number)

    def _write_table(self, path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self._write(path, as_csv([heading, *rows]).encode())

    def _write(self, path: Path, data: bytes) -> None:
        with archive.writing(path):
            write_atomically(path, data, durable=False)
