"""What a run on examples is to do. A resume keeps all of it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from outplay.errors import OutplayError
from outplay.networks.dense import Dense
from outplay.networks.layout import Layout, layout_from_json
from outplay.runs.classifying.dataset import MOST_VALIDATION, Dataset
from outplay.runs.classifying.examples import Data
from outplay.runs.layouts import Hidden, hidden_sizes
from outplay.runs.plan import require_unchanged
from outplay.seeds import checked_seed
from outplay.settings import make_settings, whole_number
from outplay.supervised import presets
from outplay.supervised.features.front_end import front_end_named
from outplay.supervised.method import Problem
from outplay.supervised.methods import method_named


@dataclass(frozen=True)
class Choices:
    """What the user asked for. None leaves it open."""

    method: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    hidden: Hidden | None = None
    features: str | None = None
    components: int | None = None
    preset: str | None = None
    label: str | int | None = None
    ignore: Sequence[str] = ()
    seed: int | None = None

    def dataset(self, data: Data) -> Dataset:
        most = presets.MOST_VALIDATION if self.preset else MOST_VALIDATION
        return Dataset.of(data, self.label, self.ignore, checked_seed(self.seed or 0), most)


@dataclass(frozen=True)
class Plan:
    """`components` is the number of features, and `fingerprint` tells whether the data has changed."""

    subject: str
    method: str
    settings: Any
    layout: Layout | None
    features: str
    components: int | None
    preset: str | None
    label: str | None
    ignore: list[str]
    seed: int
    fingerprint: int

    @classmethod
    def new(cls, dataset: Dataset, choices: Choices) -> Plan:
        method = choices.method or ("ga" if choices.preset else "backprop")
        kind = method_named(method)
        features, components = _features(dataset, kind, choices)
        problem, hidden = problem_for(dataset, features, components), choices.hidden
        layout: Layout | None = None
        if choices.preset:
            if method != "ga" or hidden is not None:
                raise OutplayError("A preset is a network and settings for ga. Leave out the method and hidden.")
            layout, usual = presets.preset_named(choices.preset, problem)
        else:
            if (sizes := kind.usual_hidden(problem)) is not None:
                layout = Dense((problem.inputs, *(sizes if hidden is None else hidden_sizes(hidden)), problem.classes))
            elif hidden is not None:
                raise OutplayError(f"{method} has no network, so leave out hidden.")
            usual = kind.defaults(problem, layout)
        settings = make_settings(kind.Settings, {**usual, **choices.settings})
        reading = dataset.schema.label, list(map(str, choices.ignore)), int(choices.seed or 0), dataset.fingerprint()
        return cls(dataset.name, method, settings, layout, features, components, choices.preset, *reading)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Plan:
        settings = make_settings(method_named(data["method"]).Settings, data["settings"])
        parts: dict[str, Any] = {"settings": settings, "layout": data["layout"] and layout_from_json(data["layout"])}
        return cls(**data | parts)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "settings": dataclasses.asdict(self.settings),
            "layout": self.layout and self.layout.to_json(),
        }

    def announcement(self) -> str:
        what = f"a {self.layout} network" if self.layout else "a classifier"
        through = f", with {self.components} {self.features} features," if self.components else ""
        return f"{what} on {self.subject}{through} by {self.method}"

    def dataset_for_resume(self, data: Data, choices: Choices) -> Dataset:
        """This refuses other data, and choices that differ from those that the run began with."""
        began = vars(self) | {"hidden": getattr(self.layout, "hidden", None)}
        now = {name: getattr(choices, name) for name in ("method", "features", "components", "preset", "seed")}
        now["hidden"] = None if choices.hidden is None else hidden_sizes(choices.hidden)
        require_unchanged(began, {name: value for name, value in now.items() if value is not None})
        own = dataclasses.asdict(self.settings)
        require_unchanged(own, dataclasses.asdict(make_settings(type(self.settings), {**own, **choices.settings})))
        label, ignore = self.label if choices.label is None else choices.label, choices.ignore or self.ignore
        dataset = Choices(preset=self.preset, label=label, ignore=ignore, seed=self.seed).dataset(data)
        if dataset.fingerprint() != self.fingerprint:
            raise OutplayError(
                f"This run began on {self.subject}, and these examples, or the columns chosen, are not the same. Give"
                " those, or start a new run in another folder."
            )
        return dataset


def problem_for(dataset: Dataset, features: str = "none", components: int | None = None) -> Problem:
    picture = None if components else dataset.picture
    return Problem(len(dataset.training), components or dataset.schema.width, len(dataset.classes), picture, features)


def _features(dataset: Dataset, kind: Any, choices: Choices) -> tuple[str, int | None]:
    raw = problem_for(dataset)
    name, size = ("none", None) if choices.preset else kind.usual_features(raw)
    if choices.features not in (None, name):
        name, size = choices.features, None
    if name == "none":
        if choices.components is not None:
            raise OutplayError("components is the number of features. Choose some with --features, or leave it out.")
        return name, None
    usual, most = front_end_named(name).sizes(raw)
    if choices.components is None:
        return name, min(size or usual, usual)
    return name, whole_number("components", choices.components, 1, most)
