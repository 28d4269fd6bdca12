"""Comparing two instances of a game."""

import inspect
import random
import types
from typing import Any

import numpy as np

from outplay.game import Game

_MOST_DEPTH = 8


def first_difference(first: Game, second: Game, tolerance: float = 0.0) -> str | None:
    """The name of an attribute in which they differ. One that is not set counts as None."""
    for name in dict.fromkeys([*vars(first), *vars(second)]):
        if name != "_outplay_arguments" and not _agree(vars(first).get(name), vars(second).get(name), tolerance, 0):
            return name
    return None


def outside_chance() -> Any:
    """Something that changes whenever Python's or NumPy's shared generator is drawn from."""
    _, words, position, *_ = np.random.get_state(legacy=True)
    return hash(random.getstate()), words[:2].tobytes(), position


def _agree(a: Any, b: Any, tolerance: float, depth: int) -> bool:
    if a is b or depth > _MOST_DEPTH:
        return True
    if isinstance(a, float | np.floating) or isinstance(b, float | np.floating) or isinstance(a, np.ndarray):
        if a is None or b is None or np.shape(a) != np.shape(b):
            return False
        if np.result_type(np.asarray(a), np.asarray(b)).kind != "f":
            return bool(np.array_equal(a, b))
        return np.array_equal(a, b) or np.allclose(a, b, tolerance, tolerance, equal_nan=True)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_agree(a[key], b[key], tolerance, depth + 1) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(_agree(x, y, tolerance, depth + 1) for x, y in zip(a, b, strict=True))
    if type(a) is type(b) and inspect.getattr_static(a, "__eq__") is vars(object)["__eq__"]:
        is_plain = hasattr(a, "__dict__") and not isinstance(a, Game | types.FunctionType)
        return not is_plain or _agree(vars(a), vars(b), tolerance, depth + 1)
    return bool(a == b)
