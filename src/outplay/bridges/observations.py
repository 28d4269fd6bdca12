"""An environment's observations as arrays of numbers, in the order of `gymnasium.spaces.flatten`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from outplay.errors import OutplayError
from outplay.game import Observation

MASK = "action_mask"


class Encoding(NamedTuple):
    """`write(out, seen)` fills zeros of this shape."""

    shape: tuple[int, ...]
    write: Callable[[Observation, Any], None]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def encoding_of(space: spaces.Space[Any]) -> Encoding:
    """Where the space is just an `observation` and its mask, the mask is left out: it is given as `legal`."""
    if isinstance(space, spaces.Dict) and set(space.keys()) == {"observation", MASK}:
        shape, write = _encoding(space["observation"])
        return Encoding(shape, lambda out, seen: write(out, seen["observation"]))
    return _encoding(space)


def padded(encoding: Encoding, size: int) -> Encoding:
    """Flat, and followed by zeros."""
    (shape, write), end = encoding, encoding.size
    return Encoding((size,), lambda out, seen: write(out[:end].reshape(shape), seen))


def marked(encoding: Encoding, seat: int, seats: int) -> Encoding:
    """Flat, and followed by a one-hot for the seat."""
    shape, write_seen = padded(encoding, encoding.size + seats)

    def write(out: Observation, seen: Any) -> None:
        write_seen(out, seen)
        out[encoding.size + seat] = 1

    return Encoding(shape, write)


def _encoding(space: spaces.Space[Any]) -> Encoding:
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return Encoding(space.shape or (1,), _write_numbers)
    if isinstance(space, spaces.Discrete):
        return _one_hot(int(space.n), int(space.start))
    if isinstance(space, spaces.MultiDiscrete):
        return _one_hot_each(space.nvec.astype(np.int64).ravel(), space.start.astype(np.int64).ravel())
    if isinstance(space, spaces.Tuple):
        return _joined(dict(enumerate(space.spaces)))
    if isinstance(space, spaces.Dict):
        return _joined(space.spaces)
    raise OutplayError(
        f"A network needs a fixed number of inputs, which the observation space {space} does not give. Wrap the"
        " environment so that it uses Box, Discrete, MultiDiscrete or MultiBinary, or a Tuple or Dict of those."
    )


def _write_numbers(out: Observation, seen: Any) -> None:
    out[...] = seen


def _one_hot(count: int, start: int) -> Encoding:
    def write(out: Observation, seen: Any) -> None:
        out[int(seen) - start] = 1

    return Encoding((count,), write)


def _one_hot_each(counts: Any, starts: Any) -> Encoding:
    offsets = np.cumsum(counts) - counts - starts

    def write(out: Observation, seen: Any) -> None:
        out[offsets + np.ravel(seen)] = 1

    return Encoding((int(counts.sum()),), write)


def _joined(parts: dict[Any, spaces.Space[Any]]) -> Encoding:
    places, size = [], 0
    for key, space in parts.items():
        part = _encoding(space)
        places.append((key, slice(size, size + part.size), part))
        size += part.size

    def write(out: Observation, seen: Any) -> None:
        for key, place, part in places:
            part.write(out[place].reshape(part.shape), seen[key])

    return Encoding((size,), write)
