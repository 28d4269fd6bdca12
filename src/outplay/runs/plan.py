"""What a run is to do: its method and settings, which a resume keeps, and its budget, which a resume may change."""

import dataclasses
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.evolution.methods import FRUGAL, optimiser_named
from outplay.networks.dense import Dense
from outplay.runs.identity import GameIdentity
from outplay.seeds import checked_seed
from outplay.settings import convert, make_settings, whole_number

DEFAULT_SECONDS, DEFAULT_SECONDS_UNCOMPILED = 10.0, 30.0
SECONDS_FOR_TARGET = 600.0  # A target may never be reached, so alone it still has a limit.


@dataclass(frozen=True)
class Budget:
    """Training stops at whichever comes first. `iterations` is the run's total; `seconds` is for this sitting."""

    seconds: float | None = None
    iterations: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        if self.iterations is not None:
            whole_number("iterations", self.iterations, 1, 10**15)
        if self.seconds is not None and not (isinstance(self.seconds, numbers.Real) and 0 < self.seconds < 1e9):
            raise OutplayError(f"seconds must be a number above 0, not {self.seconds!r}.")
        if self.target is not None and not (isinstance(self.target, numbers.Real) and math.isfinite(self.target)):
            raise OutplayError(f"target must be a finite number, not {self.target!r}.")

    def or_default(self, compiled: bool) -> "Budget":
        if self.seconds is not None or self.iterations is not None:
            return self
        usual = DEFAULT_SECONDS if compiled else DEFAULT_SECONDS_UNCOMPILED
        return dataclasses.replace(self, seconds=usual if self.target is None else SECONDS_FOR_TARGET)


@dataclass(frozen=True)
class Plan:
    game: GameIdentity
    method: str
    settings: Any
    layout: Dense
    seed: int

    @classmethod
    def new(cls, runner: Runner, choices: Mapping[str, Any], settings: Mapping[str, Any]) -> "Plan":
        """`choices` has any of `method`, `hidden`, `activation` and `seed`."""
        method, spec = choices.get("method", "ga"), runner.spec
        hidden = hidden_sizes(choices["hidden"]) if "hidden" in choices else (16,)
        # Near zero, a tanh network is almost linear, so a simple policy is found in the fewest games.
        suited, activation = ({}, "relu") if runner.expects_speed else (FRUGAL, "tanh")
        layout = Dense((spec.inputs, *hidden, spec.actions), choices.get("activation", activation))
        made = make_settings(optimiser_named(method).Settings, {**suited, **settings})
        return cls(GameIdentity.of(runner.game), method, made, layout, checked_seed(choices.get("seed", 0)))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Plan":
        settings = make_settings(optimiser_named(data["method"]).Settings, data["settings"])
        return cls(GameIdentity(**data["game"]), data["method"], settings, Dense(**data["layout"]), data["seed"])

    def require_same(self, runner: Runner, choices: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        """A resumed run goes on as it began."""
        self.game.require_fit(runner.game, "This run")
        own = dataclasses.asdict(self.settings)
        asked = dataclasses.asdict(make_settings(type(self.settings), {**own, **settings}))
        began = {"method": self.method, "hidden": self.layout.sizes[1:-1], "activation": self.layout.activation}
        now = {name: hidden_sizes(value) if name == "hidden" else value for name, value in choices.items()}
        pairs = (began | {"seed": self.seed}, now), (own, asked), (self.game.rules, GameIdentity.of(runner.game).rules)
        for old, new in pairs:
            for name in sorted(old.keys() & new.keys()):
                if old[name] != new[name]:
                    raise OutplayError(
                        f"This run began with {name}={old[name]}, and cannot go on with {new[name]}."
                        " Leave that out, or start a new run in another folder."
                    )


def hidden_sizes(hidden: int | str | Iterable[int]) -> tuple[int, ...]:
    """`64,64`, or none of `""`, `"none"` and `0` for a network with no hidden layer."""
    parts = (
        hidden.replace(",", " ").split()
        if isinstance(hidden, str)
        else hidden
        if isinstance(hidden, Iterable)
        else [hidden]
    )
    sizes = tuple(convert("Each size in hidden", part, int | None) for part in parts)
    return () if sizes in ((0,), (None,)) else sizes
