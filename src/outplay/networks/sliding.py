"""A `Board` network's forward and backward passes over a batch, as kernels. One build serves every size of network.

Every layer is a matrix product whose operands are found through `tables` of offsets, so that a convolution copies no
patches. A row of the product is one cell of one case. A dense layer is a convolution that has a single cell. `units`
has each layer's maps, channels last and bordered with zeros, and `slopes` is laid out alike.
"""

from typing import Any

from outplay.native.linker import Vectors
from outplay.native.primitives import WIDTH, Floats, Ints, load_vector, splat, vector_max, where_positive
from outplay.networks.lines import look_up
from outplay.networks.product import (
    PANEL,
    TILE,
    add_multiple,
    add_term,
    load_pair,
    load_tile,
    store_pair,
    store_tile,
    store_up_to,
    tile_rows,
)

# Places in a layer's row of `plan`. The last five are where its tables start: for each row of the product, the offsets
# of its result and of the corner of its patch; for each input, its offset from that corner and that of its weights; and
# the whole numbers.
CELLS, FAN_IN, FAN_OUT, BIASES, RESULTS, CORNERS, TAPS, MATRIX, COUNTING = range(9)
DEPTH = 160  # Terms that are summed in one pass, so that their weights stay in the nearest cache.
_PAIR = Vectors(2)


def forward(
    weights: Floats, start: int, units: Floats, plan: Ints, lines: Ints, tables: Ints, cases: int, panel: int
) -> None:
    """The weights begin at `weights[start]`. `units[panel:]` is scratch for PANEL * DEPTH numbers."""
    for layer in range(len(plan)):
        own = plan[layer]
        cells, width, results = own[CELLS], own[FAN_OUT], own[RESULTS]
        for case in range(cases):
            for cell in range(cells):
                at, bias = tables[results + case * cells + cell], start + own[BIASES] + cell * width
                for j in range(0, width, WIDTH):
                    store_up_to(units, at + j, load_vector(weights, bias + j), width - j)
        if layer == 0:
            look_up(weights, start, units, units, lines, tables, cases, panel, False)
        into, patches, matrix = (results, own[COUNTING]), (own[CORNERS], own[TAPS]), (own[MATRIX], own[COUNTING], start)
        shape = cases * cells, own[FAN_IN], width
        if cases * cells == 1:
            _add_to_one_row(weights, start, units, own, tables)
        else:
            _add_up(units, into, units, patches, weights, matrix, shape, tables, units, panel)
        for row in range(cases * cells * (layer + 1 < len(plan))):
            for j in range(0, width, WIDTH):
                at = tables[results + row] + j
                store_up_to(units, at, vector_max(load_vector(units, at), splat(0.0)), width - j)


def backward(
    weights: Floats,
    units: Floats,
    slopes: Floats,
    gradient: Floats,
    plan: Ints,
    lines: Ints,
    tables: Ints,
    cases: int,
    panel: int,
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
                    store_up_to(slopes, at + j, slope, width - j)
                    store_up_to(gradient, bias + j, load_vector(gradient, bias + j) + slope, width - j)
        into, patches, onward = (own[MATRIX], own[COUNTING]), (own[TAPS], own[CORNERS]), (results, own[COUNTING], 0)
        shape = own[FAN_IN], cases * cells, width
        _add_up(gradient, into, units, patches, slopes, onward, shape, tables, units, panel)
        if layer > 0:
            into, given, matrix = (own[CORNERS], own[TAPS]), (results, own[COUNTING]), (own[COUNTING], own[MATRIX], 0)
            shape = cases * cells, width, own[FAN_IN]
            _add_up(slopes, into, slopes, given, weights, matrix, shape, tables, units, panel)
    look_up(gradient, 0, units, slopes, lines, tables, cases, panel, True)


def _add_up(
    out: Floats,
    into: Any,
    a: Floats,
    left: Any,
    b: Floats,
    right: Any,
    shape: Any,
    tables: Ints,
    room: Floats,
    panel: int,
) -> None:
    """Add a product to `out`. Each matrix comes with the starts of its tables for rows and for columns.

    `right` also has an offset. The columns of `out` must lie together in runs of PANEL.
    """
    rows, depth, columns = shape
    for first in range(0, depth, DEPTH):
        terms = min(depth - first, DEPTH)
        for j in range(0, columns, PANEL):
            count, column = min(columns - j, PANEL), tables[into[1] + j]
            _pack(room, panel, b, right[2], tables, right[0] + first, right[1] + j, terms, count)
            for i in range(0, rows, TILE):
                tile = tile_rows(i, rows)
                starts, places = _looked_up(tile, tables, left[0], 0), _looked_up(tile, tables, into[0], column)
                sums = load_tile(out, places)
                for k in range(terms):
                    sums = add_term(sums, a, starts, tables[left[1] + first + k], load_pair(room, panel + k * PANEL))
                store_tile(out, places, sums, count)


def _add_to_one_row(weights: Floats, start: int, units: Floats, layer: Ints, tables: Ints) -> None:
    """The sums that `_add_up` would give, without a tile of which most is wasted."""
    at, corner = tables[layer[RESULTS]], tables[layer[CORNERS]]
    for j in range(0, layer[FAN_OUT], _PAIR):
        sums = load_pair(units, at + j)
        for k in range(layer[FAN_IN]):
            pair = load_pair(weights, start + tables[layer[MATRIX] + k] + j)
            sums = add_multiple(sums, units[corner + tables[layer[TAPS] + k]], pair)
        store_pair(units, at + j, sums, layer[FAN_OUT] - j)


def _looked_up(tile: Any, tables: Ints, start: int, plus: int) -> Any:
    return (
        tables[start + tile[0]] + plus,
        tables[start + tile[1]] + plus,
        tables[start + tile[2]] + plus,
        tables[start + tile[3]] + plus,
        tables[start + tile[4]] + plus,
        tables[start + tile[5]] + plus,
    )


def _pack(
    room: Floats, panel: int, b: Floats, start: int, tables: Ints, down: int, across: int, terms: int, count: int
) -> None:
    """Columns past `count` get whatever lies beside them, and their sums are never stored."""
    if tables[across + count - 1] - tables[across] == count - 1:
        for k in range(terms):
            store_pair(room, panel + k * PANEL, load_pair(b, start + tables[down + k] + tables[across]), PANEL)
    else:
        for column in range(count):
            for k in range(terms):
                room[panel + k * PANEL + column] = b[start + tables[down + k] + tables[across + column]]
