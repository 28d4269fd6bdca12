"""An environment's action space as a numbered list of actions."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from outplay.bridges.observations import MASK
from outplay.errors import OutplayError
from outplay.game import MOST_ACTIONS
from outplay.settings import whole_number

DEFAULT_LEVELS = 3
MOST_JOINT_ACTIONS = 4096


class Actions:
    """Where the space has several dimensions, each combination is an action, and the last dimension changes fastest."""

    def __init__(self, space: spaces.Space[Any], levels: int) -> None:
        levels = whole_number("levels", levels, 2, MOST_JOINT_ACTIONS)
        self._space = space
        self.values: list[Any]
        if isinstance(space, spaces.Discrete):
            count = whole_number("The number of actions", space.n, 1, MOST_ACTIONS)
            self.values = list(space.start + np.arange(count, dtype=space.dtype))  # As `space.sample` gives them.
            self.names = tuple(map(str, self.values))
            return
        dimensions = _dimensions(space, levels)
        self._counts = [len(dimension) for dimension in dimensions]
        if math.prod(self._counts) > MOST_JOINT_ACTIONS:
            raise _too_many(space, levels)
        joint = np.array(list(itertools.product(*dimensions)), space.dtype)
        self.values = [row.reshape(space.shape) for row in joint]
        self.names = tuple(" ".join(str(part).removesuffix(".0") for part in row) for row in joint)

    def value(self, action: int) -> Any:
        """What the environment's `step` takes. An array is a copy, since some environments change it."""
        value = self.values[action]
        return value.copy() if type(value) is np.ndarray else value

    def legal(self, seen: Any, info: Any) -> list[Any] | None:
        """Whether each action may be played, by a mask in the observation or the info. None where there is no mask."""
        mask = seen.get(MASK) if isinstance(seen, dict) else None
        if mask is None and (not info or not isinstance(info, Mapping) or (mask := info.get(MASK)) is None):
            return None
        try:
            flags = np.reshape(self._joint_mask(mask), len(self.values)).tolist()
        except TypeError, ValueError:
            raise OutplayError(f"The environment's {MASK}, {mask!r}, does not fit {self._space}.") from None
        if not any(flags):
            raise OutplayError(f"The environment's {MASK} allows no action, but the episode has not ended.")
        return flags

    def _joint_mask(self, mask: Any) -> Any:
        """A mask takes the form that the space's `sample` does. That of a MultiDiscrete may also be laid end to end."""
        if isinstance(self._space, spaces.MultiBinary):
            parts = [(bit != 1, bit != 0) for bit in np.ravel(mask)]
        elif isinstance(self._space, spaces.MultiDiscrete):
            parts = np.split(_end_to_end(mask).reshape(sum(self._counts)), np.cumsum(self._counts)[:-1])
        else:
            return mask
        return np.all(np.meshgrid(*parts, indexing="ij"), axis=0)


def _end_to_end(mask: Any) -> Any:
    return np.concatenate([_end_to_end(part) for part in mask]) if isinstance(mask, tuple | list) else np.ravel(mask)


def _dimensions(space: spaces.Space[Any], levels: int) -> list[Any]:
    """The values that each dimension may take."""
    if isinstance(space, spaces.MultiDiscrete):
        return [range(int(s), int(s) + int(n)) for s, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if not isinstance(space, spaces.Box):
        raise OutplayError(
            f"The action space {space} cannot be listed. Wrap the environment so that it takes Discrete,"
            " MultiDiscrete, MultiBinary or Box actions."
        )
    if not space.is_bounded():
        raise OutplayError(f"The action space {space} has no bounds to space levels between. Give it finite ones.")
    spaced = np.linspace(space.low.ravel(), space.high.ravel(), levels, axis=1, dtype=np.float64)
    return [np.unique((row if space.low.dtype.kind == "f" else row.round()).astype(space.dtype)) for row in spaced]


def _too_many(space: spaces.Space[Any], levels: int) -> OutplayError:
    problem = f"{space} has more than {MOST_JOINT_ACTIONS:,} joint actions, which is the most that a game may take."
    advice = "Wrap the environment so that it offers fewer."
    if not isinstance(space, spaces.Box):
        return OutplayError(f"{problem} {advice}")
    fitting = [count for count in range(2, levels) if count**space.low.size <= MOST_JOINT_ACTIONS]
    return OutplayError(f"With levels={levels}, {problem} {f'Use --rule levels={fitting[-1]}.' if fitting else advice}")
