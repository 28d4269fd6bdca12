"""A matrix product for kernels. Unlike BLAS, it adds in one order whatever the threads and the size of the batch."""

from typing import Any

from outplay.native.primitives import WIDTH, Floats, Vector, load_vector, multiply_add, splat, store_first, store_vector

PANEL = 2 * WIDTH  # Columns that are worked on at once.
_TILE = 4  # Rows likewise. Eight sums in flight keep the processor's multipliers busy.


def multiply(out: Floats, into: Any, a: Floats, left: Any, b: Floats, right: Any, shape: Any, panel: Floats) -> None:
    """Set a matrix in `out` to the product of one in `a` and one in `b`. `shape` is (rows, depth, columns).

    `left` and `right` are (start, step between rows, step between columns), so a transpose costs nothing. `into` is
    (start, step between rows). `panel` is scratch for PANEL * depth numbers.
    """
    rows, depth, columns = shape
    start, down, across = left
    for j in range(0, columns, PANEL):
        _pack(panel, b, right[0] + j * right[2], right[1], right[2], depth, min(columns - j, PANEL))
        for i in range(0, rows, _TILE):
            i1, i2, i3 = min(i + 1, rows - 1), min(i + 2, rows - 1), min(i + 3, rows - 1)  # The last may repeat.
            p0 = q0 = p1 = q1 = p2 = q2 = p3 = q3 = splat(0.0)
            for k in range(depth):
                p, q, at = load_vector(panel, k * PANEL), load_vector(panel, k * PANEL + WIDTH), start + k * across
                p0, q0 = add_product(p0, q0, splat(a[at + i * down]), p, q)
                p1, q1 = add_product(p1, q1, splat(a[at + i1 * down]), p, q)
                p2, q2 = add_product(p2, q2, splat(a[at + i2 * down]), p, q)
                p3, q3 = add_product(p3, q3, splat(a[at + i3 * down]), p, q)
            store_pair(out, into[0] + i * into[1] + j, p0, q0, columns - j)
            store_pair(out, into[0] + i1 * into[1] + j, p1, q1, columns - j)
            store_pair(out, into[0] + i2 * into[1] + j, p2, q2, columns - j)
            store_pair(out, into[0] + i3 * into[1] + j, p3, q3, columns - j)


def add_product(first: Vector, second: Vector, x: Vector, p: Vector, q: Vector) -> Any:
    return multiply_add(x, p, first), multiply_add(x, q, second)


def store_pair(out: Floats, at: int, first: Vector, second: Vector, count: int) -> None:
    if count >= PANEL:
        store_vector(out, at, first)
        store_vector(out, at + WIDTH, second)
    else:
        store_first(out, at, first, count)
        store_first(out, at + WIDTH, second, count - WIDTH)


def _pack(panel: Floats, b: Floats, start: int, down: int, across: int, depth: int, count: int) -> None:
    """Columns past `count` get whatever lies beside them, and their sums are never stored."""
    for k in range(depth):
        if across == 1:
            store_vector(panel, k * PANEL, load_vector(b, start + k * down))
            store_vector(panel, k * PANEL + WIDTH, load_vector(b, start + k * down + WIDTH))
        else:
            for column in range(count):
                panel[k * PANEL + column] = b[start + k * down + column * across]
