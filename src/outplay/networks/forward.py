"""A dense network's forward pass for play, where each game may have a network of its own.

There are two arrangements, which add in the same order and so give the same outputs:

- by lane, for small networks: a vector holds one unit of WIDTH different networks.
- by row, for large ones: a vector holds WIDTH units of one network, and inputs that are zero are skipped.

A layer is a (fan in, fan out) matrix followed by its biases.
"""

from typing import Any

from outplay.bits import trailing_zeros
from outplay.native.linker import constant, unrolled
from outplay.native.primitives import WIDTH, Floats, Vector, load_vector, nonzero_lanes, select, splat, store_vector
from outplay.networks.activations import activate, tanh
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, MEMORY

WIDTHS: tuple[int, ...] = constant("units in each layer, inputs and memory first")
ROWS: int = constant("rows of the input, which the same weights score")
FIRST_INPUT: int = constant("the unit that holds the first input")
NO_NOISE = -1


@unrolled
def forward_by_lane(weights: Floats, units: Floats) -> None:
    """`weights` is (weight, lane) and `units` is (unit, lane)."""
    for row in range(ROWS):
        matrix, first = 0, row * WIDTHS[0]
        for layer in range(len(WIDTHS) - 1):
            fan_in, fan_out, target = WIDTHS[layer], WIDTHS[layer + 1], _place_after(layer, first, row)
            for j in range(fan_out):
                total = load_vector(weights, (matrix + fan_in * fan_out + j) * WIDTH)
                for i in range(fan_in):
                    weight = load_vector(weights, (matrix + i * fan_out + j) * WIDTH)
                    total = total + load_vector(units, (first + i) * WIDTH) * weight
                store_vector(units, (target + j) * WIDTH, _finish(layer, total))
            matrix, first = matrix + (fan_in + 1) * fan_out, target


def forward_by_row(weights: Floats, start: int, units: Floats, active: Any) -> None:
    forward_with_noise(weights, start, NO_NOISE, units, active)


def forward_with_noise(weights: Floats, start: int, noise: int, units: Floats, active: Any) -> None:
    """Each layer has the outer product of two vectors added to it. They begin at `weights[noise]`: see `low_rank`."""
    for row in range(ROWS):
        matrix, first, left = start, FIRST_INPUT + row * WIDTHS[0], noise
        for layer in range(len(WIDTHS) - 1):
            fan_in, fan_out, target = WIDTHS[layer], WIDTHS[layer + 1], _place_after(layer, first, row)
            count = list_nonzero(units, first, fan_in, active)
            push = splat(0.0 if noise == NO_NOISE else _along(weights, left, fan_in, units, first, active, count))
            for j in range(0, fan_out, BLOCK):
                a, b, c, d = _load_block(weights, matrix + fan_in * fan_out + j)
                if noise != NO_NOISE:
                    a, b, c, d = _add_block(a, b, c, d, push, weights, left + fan_in + 1 + j, fan_out)
                for k in range(count):
                    x = splat(units[first + active[k]])
                    a, b, c, d = _add_block(a, b, c, d, x, weights, matrix + active[k] * fan_out + j, fan_out)
                store_vector(units, target + j, _finish(layer, a))
                if fan_out > WIDTH:
                    store_vector(units, target + j + WIDTH, _finish(layer, b))
                if fan_out > 2 * WIDTH:
                    store_vector(units, target + j + 2 * WIDTH, _finish(layer, c))
                    store_vector(units, target + j + 3 * WIDTH, _finish(layer, d))
            matrix, first, left = matrix + (fan_in + 1) * fan_out, target, left + fan_in + 1 + fan_out


def _place_after(layer: int, first: int, row: int) -> int:
    """Where a layer's results go, given that it reads from `first`."""
    if layer == len(WIDTHS) - 2:
        return FIRST_OUTPUT + row * WIDTHS[layer + 1]
    return FIRST_INPUT + ROWS * WIDTHS[0] if layer == 0 else first + WIDTHS[layer]


def _finish(layer: int, total: Vector) -> Vector:
    if layer == len(WIDTHS) - 2:
        return total
    return tanh(total) if MEMORY > 0 and layer == 0 else activate(total)


def _load_block(weights: Floats, at: int) -> Any:
    a, b = load_vector(weights, at), load_vector(weights, at + WIDTH)
    return a, b, load_vector(weights, at + 2 * WIDTH), load_vector(weights, at + 3 * WIDTH)


def _add_block(a: Vector, b: Vector, c: Vector, d: Vector, x: Vector, weights: Floats, at: int, width: int) -> Any:
    a = a + x * load_vector(weights, at)
    if width > WIDTH:
        b = b + x * load_vector(weights, at + WIDTH)
    if width > 2 * WIDTH:
        c = c + x * load_vector(weights, at + 2 * WIDTH)
        d = d + x * load_vector(weights, at + 3 * WIDTH)
    return a, b, c, d


def _along(weights: Floats, left: int, fan_in: int, units: Floats, first: int, active: Any, count: int) -> float:
    total = weights[left + fan_in]
    for k in range(count):
        total += units[first + active[k]] * weights[left + active[k]]
    return total


def list_nonzero(units: Floats, first: int, length: int, active: Any) -> int:
    count = 0
    for start in range(0, length, WIDTH):
        lanes = nonzero_lanes(load_vector(units, first + start))
        lanes &= (1 << select(length - start < WIDTH, length - start, WIDTH)) - 1
        while lanes:
            active[count] = start + trailing_zeros(lanes)
            count += 1
            lanes &= lanes - 1
    return count
