"""How a person plays a position: the keys and regions that its drawing ties to actions, or else the obvious keys."""

from collections.abc import Sequence
from typing import NamedTuple

from outplay.canvas import Action, Box, Canvas

_DIRECTIONS = {
    "up": ("up", "ahead", "north"),
    "right": ("right", "east"),
    "down": ("down", "south"),
    "left": ("left", "west"),
}
_LETTERS = {"up": "w", "right": "d", "down": "s", "left": "a"}


class Controls(NamedTuple):
    """Actions are numbers here, and may not be legal. `beat` is the action that time plays, and its rate a second."""

    keys: dict[str, int]
    regions: list[tuple[int, Box, Box | None]]
    beat: tuple[int, float] | None

    @classmethod
    def of(cls, canvas: Canvas | None, names: Sequence[str]) -> Controls:
        def number(action: Action) -> int:
            if isinstance(action, str) and action in names:
                return names.index(action)
            if isinstance(action, str) or action not in range(len(names)):
                raise ValueError(f"{action!r} is not the name or the number of an action")
            return int(action)

        canvas = canvas or Canvas()
        keys = {key: number(action) for key, action in canvas.keys.items()} or _obvious_keys(names)
        keys = {letter: keys[arrow] for arrow, letter in _LETTERS.items() if arrow in keys} | keys
        regions = [(number(action), box, source) for action, box, source in canvas.regions]
        return cls(keys, regions, canvas.beat and (number(canvas.beat[0]), canvas.beat[1]))

    @property
    def steered(self) -> set[int]:
        """The actions that have an arrow key."""
        return {self.keys[arrow] for arrow in _DIRECTIONS if arrow in self.keys}


def _obvious_keys(names: Sequence[str]) -> dict[str, int]:
    """An arrow for an action that is named after a direction, and its name for one whose name is a character."""
    actions = {name.lower(): action for action, name in enumerate(names)}
    arrows = {arrow: actions[way] for arrow, ways in _DIRECTIONS.items() for way in ways if way in actions}
    return {name: action for name, action in actions.items() if len(name) == 1} | arrows
