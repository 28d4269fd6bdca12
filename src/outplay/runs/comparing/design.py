"""What a comparison is to do. A resume may add methods and trials, and keeps the rest."""

import dataclasses
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from outplay.errors import OutplayError
from outplay.runs.budget import Budget
from outplay.runs.identity import GameIdentity
from outplay.runs.layouts import hidden_sizes
from outplay.runs.plan import Choices, require_unchanged
from outplay.runs.typed import typed
from outplay.settings import parse_pairs, whole_number

Unit = Literal["seconds", "steps", "iterations"]
MOST_METHODS, MOST_TRIALS = 40, 1000
_BEFORE_A_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)")  # Any other comma is part of a value, as in hidden=64,64.


class Allowance(NamedTuple):
    """What each trial may spend."""

    unit: Unit
    amount: float

    def __str__(self) -> str:
        return f"{self.amount:g} s" if self.unit == "seconds" else f"{self.amount:,} {self.unit}"

    @classmethod
    def of(cls, seconds: float | None, steps: int | None, iterations: int | None) -> Allowance | None:
        Budget(seconds, iterations)  # This checks them.
        if sum(amount is not None for amount in (seconds, steps, iterations)) > 1:
            raise OutplayError("Budgets can be equal in only one measure. Give one of seconds, steps and iterations.")
        if steps is not None:
            return cls("steps", whole_number("steps", steps, 1, 10**15))
        return cls("seconds", float(seconds)) if seconds else cls("iterations", int(iterations)) if iterations else None


@dataclass(frozen=True)
class Design:
    """`options` are for every method. `opponents` has, by role, what was typed and a mark to know it by.

    `searching` has the methods whose agents search as they are scored.
    """

    game: GameIdentity
    methods: list[str]
    options: dict[str, str]
    trials: int
    budget: Allowance
    games: int
    seed: int
    threads: int
    compiled: bool
    opponents: dict[str, list[str | None]]
    searching: list[str]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Design:
        parts: dict[str, Any] = {"game": GameIdentity(**data["game"]), "budget": Allowance(*data["budget"])}
        return typed(cls(**data | parts))

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def seed_of(self, method: str, number: int) -> int:
        """No two trials share their chance, so that their scores are independent."""
        entropy = [number, zlib.crc32(method.encode()), self.seed]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def require_same(self, other: Design) -> None:
        def terms(design: Design) -> dict[str, Any]:
            marks = {role: design.opponents.get(role, [None, None])[1] for role in ("vs", "judge")}
            kept = {name: getattr(design, name) for name in ("options", "budget", "games", "seed", "threads")}
            return kept | marks | {"compiled": design.compiled}

        for old, new in (terms(self), terms(other)), (self.game.rules, other.game.rules):
            require_unchanged(old, new, "This comparison began with", "Leave that out, or start a new comparison.")


def method_names(methods: str | Iterable[str]) -> list[str]:
    """Each as it was typed, except that `ga,es` is two."""
    names = []
    for text in [methods] if isinstance(methods, str) else methods:
        if not isinstance(text, str) or not text.isprintable():
            raise OutplayError(f"Each method is a line of text, such as 'ga' or 'ga:population=50', not {text!r}.")
        names += [part.strip() for part in ([text] if ":" in text else text.split(","))]
    if len(names) > MOST_METHODS:
        raise OutplayError(f"A comparison takes at most {MOST_METHODS} methods, not {len(names):,}.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise OutplayError(f"{repeated[0]} is given twice. Leave one out, or change a setting, as in ga:population=50.")
    return names


def as_text(options: Mapping[str, Any]) -> dict[str, str]:
    """As they would be typed, which a file can hold."""
    typed = {name: str(value) for name, value in options.items()}
    return typed | ({"hidden": ",".join(map(str, hidden_sizes(options["hidden"])))} if "hidden" in options else {})


def choices_for(method: str, shared: Mapping[str, str]) -> tuple[Choices, dict[str, str]]:
    """From text such as `ga:population=50,hidden=8,8`, whose own options outrank the shared ones.

    Also gives the settings for its agent's search, of which `search=N` is the simulations.
    """
    name, _, typed = method.partition(":")
    settings = {**shared, **parse_pairs(filter(str.strip, _BEFORE_A_SETTING.split(typed)), f"{name}:")}
    if not name.strip():
        raise OutplayError("A method needs a name. See `outplay list`.")
    hidden, activation, network = (settings.pop(option, None) for option in ("hidden", "activation", "network"))
    search = {"simulations": settings.pop("search")} if "search" in settings else {}
    return Choices(name.strip(), settings, hidden, activation, network), search
