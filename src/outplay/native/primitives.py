"""Operations that kernels use and that Numba lacks. These are their meanings; `lowering` has their machine code."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.native.linker import Vectors

WIDTH = Vectors(1)  # The floats in a vector.
NO_GPU = -1

Vector = Any  # WIDTH float32 values, with +, -, * and /.
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Fault(Exception):
    """A `require` failed. Its code says which."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


def require(condition: bool, code: int) -> None:
    """Leave the kernel with a positive `code`, unless `condition` holds."""
    if not condition:
        raise Fault(code)


def select(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice with no branch to mispredict."""
    return chosen if condition else otherwise


def unsigned_divide(a: int, b: int) -> int:
    """For numbers that are not negative. It is quicker than `//`."""
    return a // b


def unsigned_remainder(a: int, b: int) -> int:
    return a % b


def claim(counter: Ints, index: int) -> int:
    """Add one to `counter[index]` and return its old value. In machine code, threads may share the counter."""
    counter[index] += 1
    return int(counter[index]) - 1


def peek(flags: Ints, index: int) -> int:
    """Read a value that another thread may change."""
    return int(flags[index])


def gpu_thread() -> int:
    """The number of this thread among those that a GPU runs the kernel on, or NO_GPU."""
    return NO_GPU


def prefetch(array: Ints, index: int) -> None:
    """Start fetching an element that will soon be read."""


def float_bits(x: float) -> int:
    return struct.unpack("q", struct.pack("d", x))[0]


def bits_float(word: int) -> float:
    return struct.unpack("d", struct.pack("q", word))[0]


def load_vector(array: Floats, start: int) -> Vector:
    return array[start : start + WIDTH].copy()


def store_vector(array: Floats, start: int, vector: Vector) -> None:
    array[start : start + WIDTH] = vector


def store_first(array: Floats, start: int, vector: Vector, count: int) -> None:
    """Store the first `count` elements, which may be none or all."""
    count = min(max(count, 0), WIDTH)
    array[start : start + count] = vector[:count]


def multiply_add(a: Vector, b: Vector, c: Vector) -> Vector:
    """`a * b + c`, rounded once where the processor can."""
    return a * b + c


def vector_sqrt(a: Vector) -> Vector:
    return np.sqrt(a)


def where_positive(condition: Vector, a: Vector) -> Vector:
    """`a` where `condition` is above zero, and zero elsewhere."""
    return np.where(condition > 0, a, np.float32(0))


def splat(value: float) -> Vector:
    return np.full(WIDTH, value, np.float32)


def vector_max(a: Vector, b: Vector) -> Vector:
    return np.where(a > b, a, b)


def vector_min(a: Vector, b: Vector) -> Vector:
    return np.where(a < b, a, b)


def nonzero_lanes(vector: Vector) -> int:
    """A bit for each element that is not zero."""
    return int((vector != 0) @ (1 << np.arange(WIDTH)))


def clear(array: Floats, count: int) -> None:
    """Zero the first `count` elements."""
    np.asarray(array)[:count] = 0
