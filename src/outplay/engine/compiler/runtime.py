"""The few functions that generated code calls, besides primitives. Numba compiles these as they stand."""

from typing import Any

import numpy as np

from outplay.bits import multiply
from outplay.native.linker import Primitive
from outplay.native.primitives import require

SCRATCH_BYTES = 256 << 20  # For each thread. The system provides only the pages that are touched.
SCRATCH_START = 64  # Before it come two words: the offset of the first free byte, and the size.
SCRATCH_SIZE = 8
LENGTH, CAPACITY, DATA, HEADER_BYTES = 0, 8, 16, 24  # A list's header.

advance: Any = Primitive("advance")
checked_multiply: Any = Primitive("checked_multiply")
load_int64: Any = Primitive("load_int64")
load_pointer: Any = Primitive("load_pointer")
move_bytes: Any = Primitive("move_bytes")
store_int64: Any = Primitive("store_int64")
store_pointer: Any = Primitive("store_pointer")
unsigned_less: Any = Primitive("unsigned_less")


def scratch_header(size: int) -> Any:
    header = np.zeros(SCRATCH_START // 8, np.int64)
    header[SCRATCH_SIZE // 8] = size
    return header.view(np.uint8)


def allocate(scratch: Any, size: int, fault: int) -> Any:
    start = load_int64(scratch, 0)
    require(unsigned_less(size, load_int64(scratch, SCRATCH_SIZE) - 8 - start), fault)
    store_int64(scratch, 0, start + ((size + 7) & -8))
    return advance(scratch, start)


def lengthen(scratch: Any, header: Any, item_bytes: int, fault: int) -> Any:
    """Add a place to the end of a list, and give its address."""
    length, data = load_int64(header, LENGTH), load_pointer(header, DATA)
    if length == load_int64(header, CAPACITY):
        larger = allocate(scratch, (2 * length + 8) * item_bytes, fault)
        move_bytes(larger, data, length * item_bytes)
        store_int64(header, CAPACITY, 2 * length + 8)
        store_pointer(header, DATA, larger)
        data = larger
    store_int64(header, LENGTH, length + 1)
    return advance(data, length * item_bytes)


def wrapping_power(base: int, exponent: int) -> int:
    result = 1
    while exponent > 0:
        if exponent & 1:
            result = multiply(result, base)
        base, exponent = multiply(base, base), exponent >> 1
    return result


def checked_power(base: int, exponent: int, fault: int) -> int:
    if -1 <= base <= 1:
        return wrapping_power(base, exponent)
    result = 1
    for _ in range(exponent):  # It overflows within 64 turns.
        result = checked_multiply(result, base, fault)
    return result
