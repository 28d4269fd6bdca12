"""Bit counts, bit scans and wrapping arithmetic on 64-bit words, the same compiled and uncompiled.

A word is a signed integer in two's complement, so one with its top bit set is negative.
"""

_MASK = (1 << 64) - 1
_SIGN = 1 << 63


def wrap(x: int) -> int:
    """The low 64 bits of `x`, as a word. Use it to write a mask: `wrap(0xFF00FF00FF00FF00)`."""
    return ((int(x) + _SIGN) & _MASK) - _SIGN


def count(x: int) -> int:
    """The number of set bits."""
    return (int(x) & _MASK).bit_count()


def trailing_zeros(x: int) -> int:
    """The position of the lowest set bit, or 64 if there is none."""
    word = int(x) & _MASK
    return (word & -word).bit_length() - 1 if word else 64


def leading_zeros(x: int) -> int:
    """The number of clear bits above the highest set bit, or 64 if there is none."""
    return 64 - (int(x) & _MASK).bit_length()


def add(a: int, b: int) -> int:
    """`a + b`, wrapped."""
    return ((int(a) + int(b) + _SIGN) & _MASK) - _SIGN


def subtract(a: int, b: int) -> int:
    """`a - b`, wrapped."""
    return ((int(a) - int(b) + _SIGN) & _MASK) - _SIGN


def multiply(a: int, b: int) -> int:
    """`a * b`, wrapped."""
    return ((int(a) * int(b) + _SIGN) & _MASK) - _SIGN


def shift_left(x: int, places: int) -> int:
    """`x << places`, dropping the bits that leave the word. `places` is taken modulo 64."""
    return wrap(int(x) << (int(places) & 63))


def shift_right(x: int, places: int) -> int:
    """`x >> places`, filling with zeros. `places` is taken modulo 64."""
    return wrap((int(x) & _MASK) >> (int(places) & 63))
