"""Two things about a board that convolutions are slow to learn, and that are therefore looked up in tables.

A cell's state is 0, or the number from 1 of the first plane in which it is above zero.

Lines: as in n-tuple networks (Lucas, 2008), every short straight line of cells adds a row to each of its cells' sums.
The row depends on the direction, the pattern of states and the cell's place in the line, but not on where the line is.

Parities: where an odd number of cells are filled, each cell gets another bias. There is one for each count of the first
few planes. This tells who would get the last move, or a given cell, as the board fills.
"""

from typing import Any

import numpy as np

from outplay.native.primitives import WIDTH, Floats, Ints, load_vector, multiply_add, select, splat, store_vector

GAIN = 8.0  # A row is seldom used, so it is scaled up, which makes Adam's steps on it larger.
DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
# Places in the array that describes the lines. From FIRST_LINE on, each has its direction and then its cells.
LENGTH, PLANES, CELLS, CHANNELS, PATTERNS, PARITIES, SEEN, SUMS, FIRST_LINE = range(9)


def lines_on(height: int, width: int, length: int) -> Ints:
    """A row for each line that fits on the board: its direction, and then its cells."""
    found = [
        [direction, *((y + i * down) * width + x + i * across for i in range(length))]
        for direction, (down, across) in enumerate(DIRECTIONS)
        for y, x in np.ndindex(height, width)
        if length and y + (length - 1) * down < height and 0 <= x + (length - 1) * across < width
    ]
    return np.array(found, np.int64).reshape(-1, 1 + length)


def crossings(lines: Ints, cells: int) -> Ints:
    """For each cell, its places among the cells of all the lines, laid end to end. One past the end fills the gaps."""
    places = [np.flatnonzero(lines[:, 1:] == cell) for cell in range(cells)]
    most = max(map(len, places))
    return np.array([np.pad(own, (0, most - len(own)), constant_values=lines[:, 1:].size) for own in places])


def look_up(
    table: Floats, start: int, units: Floats, sums: Floats, lines: Ints, tables: Ints, cases: int, room: int, back: bool
) -> None:
    """Add rows of `table[start:]` to `sums`; or going `back`, add `sums` to those rows. `units[room:]` is scratch.

    SEEN and SUMS say where `tables` has the offsets of each case's cells, in `units` and in `sums`.
    """
    length, planes, cells, channels = lines[LENGTH], lines[PLANES], lines[CELLS], lines[CHANNELS]
    for case in range(cases):
        own, odd = lines[SUMS] + case * cells, 0
        for cell in range(cells):
            state, seen = 0, tables[lines[SEEN] + case * cells + cell]
            for plane in range(planes, 0, -1):
                state = select(units[seen + plane - 1] > 0, plane, state)
            units[room + cell] = state
            odd ^= select(state > 0, -1 << state, 0)
        for plane in range(planes):
            for cell in range(cells * (odd >> (plane + 1) & 1)):
                row = start + lines[PARITIES] + (plane * cells + cell) * channels
                _add(table, row, sums, tables[own + cell], channels, back)
        for line in range(FIRST_LINE, len(lines), 1 + length):
            pattern = 0
            for place in range(length):
                pattern = pattern * (planes + 1) + int(units[room + lines[line + 1 + place]])
            rows = start + (lines[line] * lines[PATTERNS] + pattern) * length * channels
            for place in range(length):
                _add(table, rows + place * channels, sums, tables[own + lines[line + 1 + place]], channels, back)


def _add(table: Floats, row: int, sums: Floats, at: int, channels: int, back: Any) -> None:
    for j in range(0, channels, WIDTH):
        entry, total = load_vector(table, row + j), load_vector(sums, at + j)
        if back:
            store_vector(table, row + j, multiply_add(splat(GAIN), total, entry))
        else:
            store_vector(sums, at + j, multiply_add(splat(GAIN), entry, total))
