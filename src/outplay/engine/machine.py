"""The two ways of running a kernel on a game: as machine code on records, or in Python on objects."""

import abc
from collections.abc import Callable
from typing import Any

from outplay.engine import slots
from outplay.game import Game, spec_of
from outplay.native.linker import Bindings


class Machine(abc.ABC):
    """Holds positions and runs kernels on them. Faults come out as `GameError`, with the game's own line."""

    compiled: bool
    start: Any  # An array of one: the state that every game starts from.

    def __init__(self, game: Game) -> None:
        self.game, self.spec = game, spec_of(game)
        spec = self.spec
        self.sizes: Bindings = {
            slots.ACTIONS: spec.actions,
            slots.PLAYERS: spec.players,
            slots.INPUTS: spec.inputs,
            slots.MAX_STEPS: spec.max_steps,
        }

    @abc.abstractmethod
    def games(self, count: int) -> Any:
        """Room for this many positions."""

    @abc.abstractmethod
    def streams(self, count: int) -> Any:
        """Room for this many random streams."""

    @abc.abstractmethod
    def scratch(self) -> Any:
        """Working memory for one thread."""

    @abc.abstractmethod
    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> "Binder":
        """`function` with the game's slots filled. Give the result arguments to get a call that is ready to run."""

    @abc.abstractmethod
    def as_object(self, games: Any, index: int) -> Game:
        """A position as an instance of the game's class, to draw or to inspect."""


Binder = Callable[..., Callable[[], int]]
