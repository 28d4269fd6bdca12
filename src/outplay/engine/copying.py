"""Copying a game that runs uncompiled."""

import copy
import enum
import types
from typing import Any

import numpy as np

from outplay.game import Game

_SHARED = (int, float, str, bytes, frozenset, range, type(None), np.generic, enum.Enum, type, types.ModuleType)


def copy_game[AnyGame: Game](game: AnyGame) -> AnyGame:
    """A game that shares nothing changeable with `game`. Attributes that are one array, or views of it, still are."""
    twin = object.__new__(type(game))
    copies: dict[int, Any] = {id(game): twin}
    for name, value in vars(game).items():
        vars(twin)[name] = value if name.startswith("_outplay_") else _copy(value, copies)
    return twin


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    if isinstance(value, _SHARED):
        return value
    if id(value) not in copies:
        copies[id(value)] = _duplicate(value, copies)
    return copies[id(value)]


def _duplicate(value: Any, copies: dict[int, Any]) -> Any:
    if type(value) is np.ndarray and not value.dtype.hasobject:
        base = value.base
        if type(base) is not np.ndarray or not base.flags.c_contiguous or not value.size:
            return value.copy("K")
        offset = value.ctypes.data - base.ctypes.data
        return np.ndarray(value.shape, value.dtype, _copy(base, copies), offset, value.strides)
    if type(value) in (list, tuple):
        return type(value)([_copy(item, copies) for item in value])
    try:
        return copy.deepcopy(value, copies)
    except TypeError:  # A window, a font or an open file, which all games then share.
        return value
