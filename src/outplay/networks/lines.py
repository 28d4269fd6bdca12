"""Tables with a row for every pattern that a short straight line of cells can show, as in n-tuple networks (Lucas, 2008).

A convolution needs many examples to find that three stones and a gap are special, and a table has a row for it from the
start. A cell's state is 0, or the number from 1 of the first plane in which it is above zero. Each line adds a row to
each of its cells' sums. The row depends on the direction, the cell's place in the line and the pattern, but not on
where the line is.
"""

import numpy as np

from outplay.native.primitives import WIDTH, Floats, Ints, load_vector, select, store_vector

DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
# Places in the array that describes the lines. From FIRST_LINE on, each has its direction and then its cells.
LENGTH, PLANES, CELLS, CHANNELS, PATTERNS, SEEN, SUMS, FIRST_LINE = range(8)


def lines_on(height: int, width: int, length: int) -> Ints:
    """A row for each line that fits on the board: its direction, and then its cells."""
    found = [
        [direction, *((y + i * down) * width + x + i * across for i in range(length))]
        for direction, (down, across) in enumerate(DIRECTIONS)
        for y, x in np.ndindex(height, width)
        if length and y + (length - 1) * down < height and 0 <= x + (length - 1) * across < width
    ]
    return np.array(found, np.int64).reshape(-1, 1 + length)


def look_up(
    table: Floats, start: int, units: Floats, sums: Floats, lines: Ints, tables: Ints, cases: int, room: int, back: bool
) -> None:
    """Add rows of `table[start:]` to `sums`; or going `back`, add `sums` to those rows. `units[room:]` is scratch.

    SEEN and SUMS say where `tables` has the offsets of each case's cells, in `units` and in `sums`.
    """
    length, planes, cells, channels = lines[LENGTH], lines[PLANES], lines[CELLS], lines[CHANNELS]
    for case in range(cases):
        for cell in range(cells):
            state, seen = 0, tables[lines[SEEN] + case * cells + cell]
            for plane in range(planes, 0, -1):
                state = select(units[seen + plane - 1] > 0, plane, state)
            units[room + cell] = state
        for line in range(FIRST_LINE, len(lines), 1 + length):
            pattern = 0
            for place in range(length):
                pattern = pattern * (planes + 1) + int(units[room + lines[line + 1 + place]])
            rows = start + (lines[line] * lines[PATTERNS] + pattern) * length * channels
            for place in range(length):
                row, at = rows + place * channels, tables[lines[SUMS] + case * cells + lines[line + 1 + place]]
                for j in range(0, channels, WIDTH):
                    total = load_vector(table, row + j) + load_vector(sums, at + j)
                    if back:
                        store_vector(table, row + j, total)
                    else:
                        store_vector(sums, at + j, total)
