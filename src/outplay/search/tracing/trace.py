"""A search as a story: the nodes that it met, and the steps that changed them."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

from outplay.errors import OutplayError
from outplay.game import Game

MOST_NODES, MOST_SECONDS = 6_000, 20
ROOT = 0


@dataclass
class Node:
    """`action` leads here from `parent`. An outcome of chance has none. `role` says how its value is found."""

    parent: int | None
    action: int | None
    role: Literal["max", "min", "chance", "own", ""] = ""
    position: Game | None = None
    children: list[int] = field(default_factory=list)


@dataclass
class Step:
    """`changes` has, for some nodes, any of a `state`, a `value`, a `note`, a `weight` and the `best` child.

    A node first shows when it is given a state: waiting, open, done or cut.
    """

    node: int
    text: str
    changes: dict[int, dict[str, Any]]


class Trace:
    def __init__(self, names: tuple[str, ...]) -> None:
        self.names, self._deadline = names, time.monotonic() + MOST_SECONDS
        self.nodes: list[Node] = []
        self.steps: list[Step] = []
        self._changes: dict[int, dict[str, Any]] = {}

    def begin(self, position: Game) -> None:
        """Forget any earlier pass."""
        self.nodes, self.steps, self._changes = [Node(None, None, position=position)], [], {}

    def add(self, parent: int, action: int | None) -> int:
        if len(self.nodes) == MOST_NODES:
            raise OutplayError(f"This search meets over {MOST_NODES:,} positions, too many to show. Make it smaller.")
        self.nodes[parent].children.append(index := len(self.nodes))
        self.nodes.append(Node(parent, action))
        self.change(index, state="waiting")
        return index

    def child(self, parent: int, action: int) -> int:
        """The node that `action` leads to, which is added if it is new."""
        known = (index for index in self.nodes[parent].children if self.nodes[index].action == action)
        return next(known, None) or self.add(parent, action)

    def change(self, node: int, **changes: Any) -> None:
        self._changes.setdefault(node, {}).update(changes)

    def tell(self, node: int, text: str) -> None:
        """End a step, which takes the changes since the last."""
        if time.monotonic() > self._deadline:
            raise OutplayError(f"Recording this search takes over {MOST_SECONDS} seconds. Make it smaller.")
        self.steps.append(Step(node, text, self._changes))
        self._changes = {}

    def final_states(self) -> dict[int, dict[str, Any]]:
        states: dict[int, dict[str, Any]] = {}
        for step in self.steps:
            for node, changes in step.changes.items():
                states.setdefault(node, {}).update(changes)
        return states

    def name(self, node: int) -> str:
        action = self.nodes[node].action
        return "this outcome" if action is None else f"“{self.names[action]}”"

    def below(self, node: int) -> list[int]:
        return [lower for child in self.nodes[node].children for lower in (child, *self.below(child))]


def number(value: float) -> str:
    return f"{value + 0.0:,.0f}" if abs(value) >= 1000 else f"{value + 0.0:.3g}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
