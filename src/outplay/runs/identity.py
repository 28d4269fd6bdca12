"""Which game an agent or a run belongs to."""

import ast
import enum
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from outplay.errors import OutplayError
from outplay.game import Game, rules_of, spec_of


@dataclass(frozen=True)
class GameIdentity:
    """`unsaved` names the rules whose values a file cannot hold, such as functions."""

    name: str
    rules: dict[str, Any]
    unsaved: list[str]
    actions: list[str]
    observation: list[int]
    players: int

    @classmethod
    def of(cls, game: Game) -> GameIdentity:
        spec, rules, unsaved = spec_of(game), {}, []
        for name, value in rules_of(game).items():
            try:
                rules[name] = _saved(value)
            except ValueError, SyntaxError:
                unsaved.append(name)
        return cls(type(game).__name__, rules, unsaved, list(spec.names), list(spec.observation), spec.players)

    def require_fit(self, game: Game, what: str) -> None:
        """Other rules are welcome, as long as the game looks the same to a network."""
        spec, name = spec_of(game), type(game).__name__
        if self.name not in (kind.__name__ for kind in type(game).__mro__):
            raise OutplayError(
                f"{what} was trained on {self.name}, not {name}. Name that game, or train one for {name}."
            )
        if (tuple(self.observation), len(self.actions)) != (spec.observation, spec.actions):
            rules = ", ".join(f"{key}={value}" for key, value in self.rules.items())
            raise OutplayError(
                f"{what} takes observations of shape {tuple(self.observation)} and has {len(self.actions)} actions, but"
                f" this {name} has {spec.observation} and {spec.actions}. Keep its rules ({rules}), or train a new one."
            )


def _saved(value: Any) -> Any:
    """A rule's value as a JSON number, or as the text that `--rule` would take."""
    if isinstance(value, enum.Enum | Path):
        return value.name if isinstance(value, enum.Enum) else str(value)
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    ast.literal_eval(repr(value))  # Raises unless it can be read back.
    return repr(value)
