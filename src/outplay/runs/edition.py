"""Telling whether a game has been edited, by a checksum of what decides its play."""

import dis
import functools
import zlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from outplay.engine.blame import is_users
from outplay.game import Game, spec_of

_NO_PART_IN_PLAY = ("draw", "controls")


def edition_of(game: Game) -> int:
    """Covers its starting state, and the user's code and constants that it reaches. Comments do not count."""
    total = zlib.crc32(repr(spec_of(game)).encode())
    for part in _parts(game, set(), {}):
        total = zlib.crc32(part, total)
    return total


def _parts(thing: Any, names: set[str], seen: dict[int, Any]) -> Iterator[bytes]:
    """`names` are those in the code that led here. Of a module, only they count."""
    if isinstance(thing, int | float | str | bytes | np.generic | None):
        yield (hex(thing) if type(thing) is int else repr(thing)).encode()
    elif isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        yield thing.tobytes()
    elif isinstance(thing, CodeType):
        yield from _parts(tuple((step.opname, step.argval) for step in dis.get_instructions(thing)), names, seen)
    elif isinstance(thing, set | frozenset):
        yield from sorted(b"".join(_parts(item, names, {})) for item in thing)
    elif isinstance(thing, ModuleType):
        if is_users(vars(thing).get("__file__") or "<frozen"):
            yield from _parts([vars(thing).get(name) for name in sorted(names)], set(), seen)
    elif isinstance(thing, tuple):
        for item in thing:
            yield from _parts(item, names, seen)
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        names = _names_in(thing.__code__) if isinstance(thing, FunctionType) else names
        yield from _parts(_contents(thing, names), names, seen)


def _contents(thing: Any, names: set[str]) -> tuple[Any, ...]:
    if isinstance(thing, list | dict):
        return tuple(thing.items() if isinstance(thing, dict) else thing)
    if isinstance(thing, FunctionType) and is_users(thing.__code__.co_filename):
        return thing.__code__, thing.__defaults__, *(thing.__globals__.get(name) for name in sorted(names))
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, staticmethod | classmethod | functools._lru_cache_wrapper):
        return (thing.__wrapped__,)
    if isinstance(thing, Game) or (isinstance(thing, type) and issubclass(thing, Game)):
        own = [value for name, value in sorted(vars(thing).items()) if _has_a_part(name)]
        return *own, *(thing.__bases__ if isinstance(thing, type) else [type(thing)])
    return ()


def _has_a_part(name: str) -> bool:
    return not name.startswith(("__", "_outplay")) and name not in _NO_PART_IN_PLAY


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))
