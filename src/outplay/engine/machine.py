"""The two ways of running a kernel on a game: as machine code on records, or in Python on objects."""

import abc
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from outplay.engine import slots
from outplay.engine.operations import Operations
from outplay.errors import Place, Uncompilable
from outplay.game import Game, spec_of
from outplay.native.linker import Bindings
from outplay.rng import Rng


class Outgrown(Uncompilable):
    """A list, a set or a dict in the state needs more room than was compiled for it."""

    def __init__(self, place: Place, home: str) -> None:
        super().__init__(place, f"There is no room for more in {home}. Keep it in a NumPy array of its largest size.")
        self.home, self.args = home, (place, home)


class Toolkit(NamedTuple):
    """The operations that a machine offers, the modules that declare their slots, and its kind of random stream."""

    operations: Operations
    modules: tuple[ModuleType, ...] = (slots,)
    rng: type[Rng] = Rng

    def slot(self, name: str) -> Any:
        return next(vars(module)[name] for module in self.modules if name in vars(module))


class Machine(abc.ABC):
    """Holds positions and runs kernels on them. Faults come out as `GameError`, with the game's own line."""

    compiled: bool
    start: Any  # An array of one: the state that every game starts from.

    def __init__(self, game: Game, toolkit: Toolkit) -> None:
        self.game, self.spec, self.toolkit = game, spec_of(game), toolkit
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
    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> Binder:
        """`function` with the game's slots filled. Give the result arguments to get a call that is ready to run."""

    @abc.abstractmethod
    def put(self, games: Any, index: int, game: Game) -> None:
        """Store a position that play could reach."""

    @abc.abstractmethod
    def as_object(self, games: Any, index: int) -> Game:
        """A position as an instance of the game's class, to draw or to inspect."""


Binder = Callable[..., Callable[[], int]]
