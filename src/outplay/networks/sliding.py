"""A `Board` network's forward and backward passes over a batch, as kernels. One build serves every size of network.

Every layer is a matrix product whose operands are found through `tables` of offsets, so that a convolution copies no
patches. A row of the product is one cell of one case. A dense layer is a convolution that has a single cell. `units`
has each layer's maps, channels last and bordered with zeros, and `slopes` is laid out alike.
"""

from typing import Any

from outplay.native.primitives import (
    WIDTH,
    Floats,
    Ints,
    load_vector,
    splat,
    store_first,
    store_vector,
    vector_max,
    where_positive,
)
from outplay.networks.product import PANEL, add_product, store_pair

# Places in a layer's row of `plan`. The last five are where its tables start: for each row of the product, the offsets
# of its result and of the corner of its patch; for each input, its offset from that corner and that of its weights; and
# the whole numbers.
CELLS, FAN_IN, FAN_OUT, BIASES, RESULTS, CORNERS, TAPS, MATRIX, COUNTING = range(9)
DEPTH = 160  # Terms that are summed in one pass, so that their weights stay in the nearest cache.
_TILE = 4


def forward(weights: Floats, start: int, units: Floats, plan: Ints, tables: Ints, cases: int, panel: int) -> None:
    """The weights begin at `weights[start]`. `units[panel:]` is scratch for PANEL * DEPTH numbers."""
    for layer in range(len(plan)):
        own = plan[layer]
        cells, width, results = own[CELLS], own[FAN_OUT], own[RESULTS]
        for case in range(cases):
            for cell in range(cells):
                at, bias = tables[results + case * cells + cell], start + own[BIASES] + cell * width
                for j in range(0, width, WIDTH):
                    store_first(units, at + j, load_vector(weights, bias + j), width - j)
        into, patches, matrix = (results, own[COUNTING]), (own[CORNERS], own[TAPS]), (own[MATRIX], own[COUNTING], start)
        shape = cases * cells, own[FAN_IN], width
        _add_up(units, into, units, patches, weights, matrix, shape, tables, units, panel)
        for row in range(cases * cells * (layer + 1 < len(plan))):
            for j in range(0, width, WIDTH):
                at = tables[results + row] + j
                store_first(units, at, vector_max(load_vector(units, at), splat(0.0)), width - j)


def backward(
    weights: Floats, units: Floats, slopes: Floats, gradient: Floats, plan: Ints, tables: Ints, cases: int, panel: int
) -> None:
    """`slopes` has those at the outputs, and zeros elsewhere. This adds to `gradient`."""
    for layer in range(len(plan) - 1, -1, -1):
        own = plan[layer]
        cells, width, results = own[CELLS], own[FAN_OUT], own[RESULTS]
        for case in range(cases):
            for cell in range(cells):
                at, bias = tables[results + case * cells + cell], own[BIASES] + cell * width
                for j in range(0, width, WIDTH):
                    slope = load_vector(slopes, at + j)
                    if layer + 1 < len(plan):
                        slope = where_positive(load_vector(units, at + j), slope)
                    store_first(slopes, at + j, slope, width - j)
                    store_first(gradient, bias + j, load_vector(gradient, bias + j) + slope, width - j)
        into, patches, onward = (own[MATRIX], own[COUNTING]), (own[TAPS], own[CORNERS]), (results, own[COUNTING], 0)
        shape = own[FAN_IN], cases * cells, width
        _add_up(gradient, into, units, patches, slopes, onward, shape, tables, units, panel)
        if layer > 0:
            into, given, matrix = (own[CORNERS], own[TAPS]), (results, own[COUNTING]), (own[COUNTING], own[MATRIX], 0)
            shape = cases * cells, width, own[FAN_IN]
            _add_up(slopes, into, slopes, given, weights, matrix, shape, tables, units, panel)


def _add_up(
    out: Floats, into: Any, a: Floats, left: Any, b: Floats, right: Any, shape: Any, tables: Ints, room: Floats, panel: int
) -> None:
    """Add a product to `out`. Each matrix comes with the starts of its tables for rows and for columns.

    `right` also has an offset. The columns of `out` must lie together in runs of PANEL.
    """
    rows, depth, columns = shape
    for first in range(0, depth, DEPTH):
        terms = min(depth - first, DEPTH)
        for j in range(0, columns, PANEL):
            _pack(room, panel, b, right[2], tables, right[0] + first, right[1] + j, terms, min(columns - j, PANEL))
            column = tables[into[1] + j]
            for i in range(0, rows, _TILE):
                i1, i2, i3 = min(i + 1, rows - 1), min(i + 2, rows - 1), min(i + 3, rows - 1)  # The last may repeat.
                a0, a1, a2, a3 = _four(tables, left[0], i, i1, i2, i3, 0)
                o0, o1, o2, o3 = _four(tables, into[0], i, i1, i2, i3, column)
                (p0, q0), (p1, q1), (p2, q2), (p3, q3) = _pair(out, o0), _pair(out, o1), _pair(out, o2), _pair(out, o3)
                for k in range(terms):
                    (p, q), tap = _pair(room, panel + k * PANEL), tables[left[1] + first + k]
                    p0, q0 = add_product(p0, q0, splat(a[a0 + tap]), p, q)
                    p1, q1 = add_product(p1, q1, splat(a[a1 + tap]), p, q)
                    p2, q2 = add_product(p2, q2, splat(a[a2 + tap]), p, q)
                    p3, q3 = add_product(p3, q3, splat(a[a3 + tap]), p, q)
                store_pair(out, o0, p0, q0, columns - j)
                store_pair(out, o1, p1, q1, columns - j)
                store_pair(out, o2, p2, q2, columns - j)
                store_pair(out, o3, p3, q3, columns - j)


def _four(tables: Ints, start: int, a: int, b: int, c: int, d: int, plus: int) -> Any:
    return tables[start + a] + plus, tables[start + b] + plus, tables[start + c] + plus, tables[start + d] + plus


def _pair(array: Floats, at: int) -> Any:
    return load_vector(array, at), load_vector(array, at + WIDTH)


def _pack(room: Floats, panel: int, b: Floats, start: int, tables: Ints, down: int, across: int, terms: int, count: int) -> None:
    """Columns past `count` get whatever lies beside them, and their sums are never stored."""
    if tables[across + count - 1] - tables[across] == count - 1:
        for k in range(terms):
            p, q = _pair(b, start + tables[down + k] + tables[across])
            store_vector(room, panel + k * PANEL, p)
            store_vector(room, panel + k * PANEL + WIDTH, q)
    else:
        for column in range(count):
            for k in range(terms):
                room[panel + k * PANEL + column] = b[start + tables[down + k] + tables[across + column]]
