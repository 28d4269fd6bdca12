"""A matrix product for kernels. Unlike BLAS, it adds in one order whatever the threads and the size of the batch.

It works on a tile of TILE rows by PANEL columns, whose sums stay in registers. A row of a tile is a pair of vectors,
of which the compiler drops the second where a PANEL is only one.
"""

from typing import Any

from outplay.native.linker import Vectors
from outplay.native.loading import processor
from outplay.native.primitives import WIDTH, Floats, Vector, load_vector, multiply_add, splat, store_first, store_vector

PANEL = Vectors(2 if "+avx512f" in processor()[2] else 1)  # On other processors, two would not fit in the registers.
TILE = 6


def multiply(out: Floats, into: Any, a: Floats, left: Any, b: Floats, right: Any, shape: Any, panel: Floats) -> None:
    """Set a matrix in `out` to the product of one in `a` and one in `b`. `shape` is (rows, depth, columns).

    `left` and `right` are (start, step between rows, step between columns), so a transpose costs nothing. `into` is
    (start, step between rows). `panel` is scratch for PANEL * depth numbers.
    """
    rows, depth, columns = shape
    zeros = splat(0.0), splat(0.0)
    for j in range(0, columns, PANEL):
        count = min(columns - j, PANEL)
        _pack(panel, b, right[0] + j * right[2], right[1], right[2], depth, count)
        for i in range(0, rows, TILE):
            tile, sums = tile_rows(i, rows), (zeros, zeros, zeros, zeros, zeros, zeros)
            starts = _spaced(tile, left[0], left[1])
            for k in range(depth):
                sums = add_term(sums, a, starts, k * left[2], load_pair(panel, k * PANEL))
            store_tile(out, _spaced(tile, into[0] + j, into[1]), sums, count)


def tile_rows(first: int, rows: int) -> Any:
    """Where the matrix runs out, its last row is repeated."""
    last = rows - 1
    return (
        first,
        min(first + 1, last),
        min(first + 2, last),
        min(first + 3, last),
        min(first + 4, last),
        min(first + 5, last),
    )


def add_term(sums: Any, a: Floats, starts: Any, offset: int, pair: Any) -> Any:
    """To each row's sums, add `pair` times that row's number in `a`."""
    return (
        add_multiple(sums[0], a[starts[0] + offset], pair),
        add_multiple(sums[1], a[starts[1] + offset], pair),
        add_multiple(sums[2], a[starts[2] + offset], pair),
        add_multiple(sums[3], a[starts[3] + offset], pair),
        add_multiple(sums[4], a[starts[4] + offset], pair),
        add_multiple(sums[5], a[starts[5] + offset], pair),
    )


def add_multiple(sums: Any, factor: float, pair: Any) -> Any:
    spread = splat(factor)
    return multiply_add(spread, pair[0], sums[0]), multiply_add(spread, pair[1], sums[1])


def load_tile(array: Floats, places: Any) -> Any:
    a, b, c, d, e, f = places
    return (
        load_pair(array, a),
        load_pair(array, b),
        load_pair(array, c),
        load_pair(array, d),
        load_pair(array, e),
        load_pair(array, f),
    )


def store_tile(array: Floats, places: Any, sums: Any, count: int) -> None:
    store_pair(array, places[0], sums[0], count)
    store_pair(array, places[1], sums[1], count)
    store_pair(array, places[2], sums[2], count)
    store_pair(array, places[3], sums[3], count)
    store_pair(array, places[4], sums[4], count)
    store_pair(array, places[5], sums[5], count)


def load_pair(array: Floats, at: int) -> Any:
    return load_vector(array, at), load_vector(array, at + WIDTH)


def store_pair(array: Floats, at: int, pair: Any, count: int) -> None:
    store_up_to(array, at, pair[0], count)
    if count > WIDTH:
        store_up_to(array, at + WIDTH, pair[1], count - WIDTH)


def store_up_to(array: Floats, at: int, vector: Vector, count: int) -> None:
    """`store_first`, which some processors are slow at, only where it is needed."""
    if count >= WIDTH:
        store_vector(array, at, vector)
    else:
        store_first(array, at, vector, count)


def _spaced(tile: Any, start: int, step: int) -> Any:
    a, b, c, d, e, f = tile
    return start + a * step, start + b * step, start + c * step, start + d * step, start + e * step, start + f * step


def _pack(panel: Floats, b: Floats, start: int, down: int, across: int, depth: int, count: int) -> None:
    """Columns past `count` get whatever lies beside them, and their sums are never stored."""
    for k in range(depth):
        if across == 1:
            store_pair(panel, k * PANEL, load_pair(b, start + k * down), PANEL)
        else:
            for column in range(count):
                panel[k * PANEL + column] = b[start + k * down + column * across]
