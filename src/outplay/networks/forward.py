"""A dense network's forward pass, as kernels.

There are two layouts, which add in the same order and so give the same outputs:

- by lane, for small networks: a vector holds one unit of WIDTH different networks.
- by row, for large ones: a vector holds WIDTH units of one network, and inputs that are zero are skipped.

A layer is a (fan in, fan out) matrix followed by its biases. The last layer is linear.
"""

from typing import Any

from outplay.bits import trailing_zeros
from outplay.native.linker import constant, slot
from outplay.native.primitives import (
    WIDTH,
    Floats,
    Vector,
    load_vector,
    nonzero_lanes,
    select,
    splat,
    store_vector,
    vector_max,
    vector_min,
)

SIZES: tuple[int, ...] = constant("units in each layer, inputs first")
BLOCK = 4 * WIDTH  # The row layout reads and writes this many units at once, so its arrays have this much slack.


@slot
def activate(x: Vector) -> Vector: ...


def relu(x: Vector) -> Vector:
    return vector_max(x, splat(0.0))


def tanh(x: Vector) -> Vector:
    """Lambert's continued fraction, to twelve terms. It is within 1e-6, and is the same on every processor."""
    x = vector_min(vector_max(x, splat(-8.0)), splat(8.0))
    square = x * x
    top, bottom = splat(25.0), splat(1.0)
    for odd in range(23, 0, -2):
        top, bottom = splat(odd) * top + square * bottom, top
    return x * bottom / top


def sigmoid(x: Vector) -> Vector:
    return splat(0.5) + splat(0.5) * tanh(splat(0.5) * x)


def forward_by_lane(weights: Floats, units: Floats) -> None:
    """`weights` is (weight, lane) and `units` is (unit, lane), with the layers one after another."""
    matrix = first = 0
    for layer in range(len(SIZES) - 1):
        fan_in, fan_out = SIZES[layer], SIZES[layer + 1]
        for j in range(fan_out):
            total = load_vector(weights, (matrix + fan_in * fan_out + j) * WIDTH)
            for i in range(fan_in):
                weight = load_vector(weights, (matrix + i * fan_out + j) * WIDTH)
                total = total + load_vector(units, (first + i) * WIDTH) * weight
            if layer < len(SIZES) - 2:
                total = activate(total)
            store_vector(units, (first + fan_in + j) * WIDTH, total)
        matrix += (fan_in + 1) * fan_out
        first += fan_in


def forward_by_row(weights: Floats, start: int, units: Floats, active: Any) -> None:
    """The network begins at `weights[start]`. `units` has the layers one after another; `active` is scratch."""
    matrix, first = start, 0
    for layer in range(len(SIZES) - 1):
        fan_in, fan_out = SIZES[layer], SIZES[layer + 1]
        count = _list_nonzero(units, first, fan_in, active)
        for j in range(0, fan_out, BLOCK):
            row = matrix + fan_in * fan_out + j
            a, b = load_vector(weights, row), load_vector(weights, row + WIDTH)
            c, d = load_vector(weights, row + 2 * WIDTH), load_vector(weights, row + 3 * WIDTH)
            for k in range(count):
                x, row = splat(units[first + active[k]]), matrix + active[k] * fan_out + j
                a = a + x * load_vector(weights, row)
                if fan_out > WIDTH:
                    b = b + x * load_vector(weights, row + WIDTH)
                if fan_out > 2 * WIDTH:
                    c = c + x * load_vector(weights, row + 2 * WIDTH)
                    d = d + x * load_vector(weights, row + 3 * WIDTH)
            if layer < len(SIZES) - 2:
                a, b, c, d = activate(a), activate(b), activate(c), activate(d)
            at = first + fan_in + j
            store_vector(units, at, a)
            store_vector(units, at + WIDTH, b)
            store_vector(units, at + 2 * WIDTH, c)
            store_vector(units, at + 3 * WIDTH, d)
        matrix += (fan_in + 1) * fan_out
        first += fan_in


def _list_nonzero(units: Floats, first: int, length: int, active: Any) -> int:
    count = 0
    for start in range(0, length, WIDTH):
        lanes = nonzero_lanes(load_vector(units, first + start))
        lanes &= (1 << select(length - start < WIDTH, length - start, WIDTH)) - 1
        while lanes:
            active[count] = start + trailing_zeros(lanes)
            count += 1
            lanes &= lanes - 1
    return count
