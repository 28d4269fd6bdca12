"""What some trials add up to."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outplay.pictures import notebook
from outplay.pictures.chart import Line, error_picture
from outplay.runs.agent import Agent
from outplay.runs.comparing.design import Allowance, Design, Unit
from outplay.runs.comparing.statistics import Difference, differences, interval
from outplay.runs.comparing.trial import Point, Trial

AXES = "seconds", "steps"
_WELL_SPENT = 0.8  # Of the budget.


@dataclass(frozen=True)
class Average:
    """Over trials: what they had spent, and their score with its 95% interval."""

    seconds: float
    steps: float
    iterations: float
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, points: Sequence[Point]) -> Average:
        seconds, steps, iterations, _ = np.mean(points, 0).tolist()
        return cls(seconds, steps, iterations, *interval([point.score for point in points]))


@dataclass(frozen=True)
class Result(Average):
    """How one method ended. `scores` has one for each trial."""

    method: str
    scores: list[float]
    curve: list[Average] = field(repr=False)


@dataclass(frozen=True)
class Comparison:
    """`results` are best first, and cover each method with two trials done. It is not `finished` after Ctrl-C.

    `agents` has, for each method, the agent from each trial.
    """

    game: str
    unit: Unit
    budget: float
    games: int
    results: list[Result]
    differences: list[Difference]
    notes: list[str]
    finished: bool
    folder: str | None
    agents: dict[str, list[Agent | None]] = field(repr=False)

    @classmethod
    def of(cls, design: Design, trials: Sequence[Trial], failures: Mapping[str, str], folder: str | None) -> Comparison:
        """A method that failed is left out, since the trials that it did finish are no fair sample."""
        methods = [method for method in design.methods if method not in failures]
        ordered = sorted(trials, key=lambda trial: trial.number)
        by_method = {method: [trial for trial in ordered if trial.method == method] for method in methods}
        results = [_result(method, own) for method, own in by_method.items() if len(own) > 1]
        results.sort(key=lambda result: -result.mean)
        found = differences({result.method: result.scores for result in results})
        agents = {method: [trial.agent for trial in own] for method, own in by_method.items()}
        notes = [f"{method} failed, and is left out. {reason}" for method, reason in failures.items()]
        notes += [
            f"{method} searches as it is scored, which the budget does not count. For its network alone, set search=0."
            for method in design.searching
            if method in methods
        ]
        notes += notes_on_edits(design, trials) + _notes(design.budget, results, agents)
        finished = all(len(own) == design.trials for own in by_method.values())
        return cls(design.game.name, *design.budget, design.games, results, found, notes, finished, folder, agents)

    def to_json(self) -> dict[str, Any]:
        data = dataclasses.asdict(dataclasses.replace(self, agents={}))
        del data["agents"]
        return data

    @property
    def title(self) -> str:
        return f"{self.game}, at {Allowance(self.unit, self.budget)} a trial"

    def chart(self, axis: str = "seconds") -> bytes:
        """A PNG of the mean curves, against `seconds` or `steps`."""
        lines = [
            Line(result.method, *np.array([(getattr(at, axis), at.mean, at.low, at.high) for at in result.curve]).T)
            for method in self.agents  # In the order given, so that each keeps its colour.
            for result in self.results
            if result.method == method
        ]
        return error_picture(f"{self.title}: mean score on fresh games, with 95% intervals", axis, lines)

    def table(self) -> list[list[str]]:
        """Rows of text, after a heading."""
        return [["method", "score", "95% interval", "trials", "seconds", "steps", "iterations"]] + [
            [row.method, f"{row.mean:.4g}", f"{row.low:.4g} to {row.high:.4g}", str(len(row.scores))]
            + [f"{row.seconds:.2f}", f"{row.steps:,.0f}", f"{row.iterations:,.0f}"]
            for row in self.results
        ]

    def verdicts(self) -> list[str]:
        """Among many methods, only the best against each other."""
        shown = self.differences if len(self.results) <= 4 else self.differences[: len(self.results) - 1]
        return [*map(str, shown), *self.notes]

    def __str__(self) -> str:
        table = self.table()
        first, *rest = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, rest, strict=True)]) for name, *cells in table]
        heading = f"{self.title}, each scored on {self.games:,} fresh games."
        return "\n".join([heading, "", *lines, "", *self.verdicts()])

    def _repr_html_(self) -> str:
        pictures = [self.chart(axis) for axis in AXES if self.results]
        return notebook.card(self.title, self.verdicts(), pictures, self.table())


def notes_on_edits(design: Design, trials: Sequence[Trial]) -> list[str]:
    if not (outdated := sum(trial.outdated for trial in trials)):
        return []
    return [
        f"{design.game.name} has changed since {outdated} of the trials ran, so they may not be comparable with later"
        " ones. If the change matters to the score, start a new comparison."
    ]


def _result(method: str, trials: list[Trial]) -> Result:
    curve = [Average.of(points) for points in zip(*(trial.points for trial in trials), strict=True)]
    return Result(**vars(curve[-1]), method=method, scores=[trial.points[-1].score for trial in trials], curve=curve)


def _notes(budget: Allowance, results: list[Result], agents: dict[str, list[Agent | None]]) -> list[str]:
    notes = []
    for result in results:
        if untrained := agents[result.method].count(None):
            notes.append(
                f"In {untrained} of its trials, {result.method} finished no iteration within the budget, and is scored"
                " as random play. Raise the budget."
            )
        elif (share := getattr(result, budget.unit) / budget.amount) < _WELL_SPENT:
            notes.append(
                f"The iterations of {result.method} are long, so only {share:.0%} of its budget counted. Raise the"
                " budget."
            )
    steps = [result.steps for result in results]
    if budget.unit == "iterations" and results and min(steps) < max(steps) / 2:
        notes.append("These iterations are far from equal work. For a fair race, give seconds or steps.")
    return notes
