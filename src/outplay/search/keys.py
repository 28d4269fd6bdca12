"""Telling positions apart. A game's own key is kept whole; any other position is known by a 128-bit hash."""

import enum
import hashlib
import numbers
from typing import Any

import numpy as np

from outplay.bits import add, multiply, shift_right, wrap
from outplay.engine.machine import Machine
from outplay.native.linker import Bindings, python
from outplay.rng import mix
from outplay.search import slots
from outplay.search.slots import own_key
from outplay.search.toolkit import has_hook

_ODD = wrap(0x9E3779B97F4A7C15)  # Multiplying by an odd number loses nothing.
_OTHER_ODD = wrap(0xD6E8FEB86659FD93)


def key_bindings(machine: Machine, whole_state: bool = False) -> Bindings:
    """The game's own key may be shared by symmetric positions. `whole_state` is for where they must be told apart."""
    functions: Any = (_scrambled_own_key, _nothing)
    if whole_state or not has_hook(machine.game, "search_key"):
        functions = (_first_hash, _second_hash) if machine.compiled else (_digest_part(0), _digest_part(1))
    return {slots.first_key: functions[0], slots.second_key: functions[1], slots.KEY_WORDS: key_words(machine)}


def key_words(machine: Machine) -> int:
    return 1 if has_hook(machine.game, "search_key") else 2


def _scrambled_own_key(game: Any, scratch: Any) -> int:
    key = multiply(own_key(game, scratch), _ODD)
    return key ^ shift_right(key, 32)


def _nothing(game: Any, scratch: Any) -> int:
    return 0


def _first_hash(game: Any, scratch: Any) -> int:
    total = 0
    for index in range(len(game.words)):  # Each word is mixed on its own, so the processor does several at once.
        total = add(total, mix(game.words[index] ^ multiply(index + 1, _ODD)))
    return total


def _second_hash(game: Any, scratch: Any) -> int:
    total = 0
    for index in range(len(game.words)):
        total ^= mix(add(game.words[index], multiply(index + 1, _OTHER_ODD)))
    return total


def _digest_part(part: int) -> Any:
    @python
    def key(game: Any, scratch: None) -> int:
        return int.from_bytes(digest(game)[8 * part : 8 * part + 8], signed=True)

    return key


def digest(game: Any, *left_out: str) -> bytes:
    """A hash of a position that is an object, less any attributes named."""
    left_out += "_outplay_arguments", "_outplay_spec"
    state = {name: value for name, value in vars(game).items() if name not in left_out}
    return hashlib.blake2b(repr(_plain(state, {id(game)})).encode(), digest_size=16).digest()


def _plain(value: Any, enclosing: set[int]) -> Any:
    """Something whose `repr` shows all of `value`, and nothing of where it lies in memory."""
    if isinstance(value, str | type(None) | enum.Enum):
        return value
    if isinstance(value, numbers.Real | np.bool_):
        return int(value) if value % 1 == 0 else float(value)  # type: ignore[arg-type]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, hashlib.blake2b(value.tobytes(), digest_size=16).digest()
    if id(value) in enclosing:
        return ...
    inside = enclosing | {id(value)}
    if isinstance(value, dict):
        return [(_plain(key, inside), _plain(item, inside)) for key, item in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(repr(_plain(item, inside)) for item in value)
    if hasattr(value, "__iter__") and hasattr(value, "__len__"):
        return [_plain(item, inside) for item in value]
    return _plain(vars(value), inside) if hasattr(value, "__dict__") and not callable(value) else value
