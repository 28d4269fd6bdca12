"""The solver's memory of what it has proved: bounds on positions' values, which threads share without locks.

Waiting for main memory would take most of a search's time. So cheap results go in `near`, a table for each thread that
fits its cache. Costly ones go in `far`, which is large and shared, and is read only if the key's bit in `seen` is set.

An entry is its key's words, each XORed with its data so that a torn write matches nothing, and then the data: a float64
bound whose low byte holds its kind and the logarithm of the work that it saves. A bucket has two entries.
"""

import numpy as np

from outplay.bits import leading_zeros, shift_left, shift_right
from outplay.native.linker import constant
from outplay.native.primitives import Ints, bits_float, float_bits, peek, prefetch, select
from outplay.search.slots import KEY_WORDS

FAR_BITS: int = constant("the logarithm of the number of buckets in the large table")
NEAR_BITS, SEEN_WORDS = 14, 1 << 15
UNKNOWN = np.inf
_COSTLY = 96  # Nodes.
_BOUND, _AT_LEAST, _AT_MOST, _WORK_SHIFT = ~0xFF, 1, 2, 2


def rounded(value: float) -> float:
    """To 13 digits, which leaves the low byte free."""
    return bits_float((float_bits(value) + 0x80) & _BOUND)


def expect(near: Ints, far: Ints, seen: Ints, key: int) -> None:
    """Start fetching what `look_up` will read."""
    prefetch(near, _bucket(key, NEAR_BITS))
    prefetch(far, select(_was_seen(seen, key), _bucket(key, FAR_BITS), 0))


def look_up(near: Ints, far: Ints, seen: Ints, key: int, check: int, bar: float) -> float:
    """A bound that settles which side of `bar` the position is on, or UNKNOWN."""
    bound = _bound_in(near, _bucket(key, NEAR_BITS), key, check, bar)
    if bound == UNKNOWN and _was_seen(seen, key):
        return _bound_in(far, _bucket(key, FAR_BITS), key, check, bar)
    return bound


def store(near: Ints, far: Ints, seen: Ints, key: int, check: int, bound: float, is_lower: bool, nodes: int) -> None:
    data = float_bits(bound) | (64 - leading_zeros(nodes)) << _WORK_SHIFT | select(is_lower, _AT_LEAST, _AT_MOST)
    if nodes < _COSTLY:
        _write(near, _bucket(key, NEAR_BITS), key, check, data)
    else:
        seen[(key >> 6) & (SEEN_WORDS - 1)] |= shift_left(1, key)
        _write(far, _bucket(key, FAR_BITS), key, check, data)


def _was_seen(seen: Ints, key: int) -> bool:
    return shift_right(seen[(key >> 6) & (SEEN_WORDS - 1)], key) & 1 == 1


def _bucket(key: int, bits: int) -> int:
    return shift_right(key, 64 - bits) * 2 * (KEY_WORDS + 1)


def _data_at(table: Ints, at: int, key: int, check: int) -> int:
    """An entry's data if it is this position's, and otherwise 0."""
    data = peek(table, at + KEY_WORDS)
    matches = (peek(table, at) ^ data == key) & (KEY_WORDS == 1 or peek(table, at + 1) ^ data == check)
    return select(matches, data, 0)


def _bound_in(table: Ints, at: int, key: int, check: int, bar: float) -> float:
    first, second = _data_at(table, at, key, check), _data_at(table, at + KEY_WORDS + 1, key, check)
    data = select(first != 0, first, second)
    bound = bits_float(data & _BOUND)
    return select(data & select(bound > bar, _AT_LEAST, _AT_MOST) != 0, bound, UNKNOWN)


def _write(table: Ints, at: int, key: int, check: int, data: int) -> None:
    """A bucket's first entry keeps the costlier result, and its second the latest."""
    old_key, old = table[at] ^ table[at + KEY_WORDS], table[at + KEY_WORDS]
    takes_first = (data & 0xFC >= old & 0xFC) | (old_key == key)
    at += select(takes_first, 0, KEY_WORDS + 1)
    table[at + KEY_WORDS - 1] = check ^ data
    table[at], table[at + KEY_WORDS] = key ^ data, data
