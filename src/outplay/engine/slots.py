"""What a kernel may know of a game, and do to it. A `Machine` fills these in, for records or for Python objects.

`game` and `rng` are items of the arrays that the machine makes, and `scratch` is one thread's working memory.
"""

# mypy: disable-error-code="empty-body"

from typing import Any

from outplay.native.linker import constant, slot
from outplay.native.primitives import Floats

ACTIONS: int = constant("actions")
PLAYERS: int = constant("players")
INPUTS: int = constant("size of an observation")
MAX_STEPS: int = constant("max_steps")


@slot
def copy(targets: Any, to: int, sources: Any, source: int) -> None:
    """Make `targets[to]` the same position as `sources[source]`."""


@slot
def reset(game: Any, rng: Any, scratch: Any) -> None: ...


@slot
def step(game: Any, action: int, rng: Any, scratch: Any) -> None: ...


@slot
def legal(game: Any, action: int, scratch: Any) -> bool: ...


@slot
def observe(game: Any, out: Floats, start: int, stride: int, scratch: Any) -> None:
    """Write the observation to `out[start::stride]`, which holds zeros."""


@slot
def mover(game: Any, scratch: Any) -> int:
    """The player to move, or -1 once the game is over."""


@slot
def score(game: Any, seat: int, scratch: Any) -> float: ...


@slot
def winner(game: Any, scratch: Any) -> int:
    """The player that `win` was called with, or -1."""


@slot
def restart(rng: Any, seed: int, scratch: Any) -> None: ...


@slot
def below(rng: Any, count: int, scratch: Any) -> int:
    """A random number from 0 to `count - 1`."""
