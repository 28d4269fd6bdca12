"""The kernels of a `Sprites` network, from a picture to the inputs of its dense layers and back.

`cells` holds the retina's small picture: (frame, row, column). `room` is scratch, in which every place has CHANNELS
numbers. It has the MAPS, then HALF of the way to their waves, and then the WAVES. Filters are (frame, tap, channel).
"""

from typing import Any

from outplay.bits import trailing_zeros
from outplay.native.linker import constant
from outplay.native.primitives import (
    WIDTH,
    Floats,
    Vector,
    load_vector,
    multiply_add,
    nonzero_lanes,
    splat,
    store_vector,
    unsigned_divide,
    vector_max,
    vector_sqrt,
    where_positive,
)
from outplay.networks.layout import INPUTS

CHANNELS, TAPS = 16, 9
FAINTEST = 0.01  # Added to a variance, so that a blank map stays blank.
BACKGROUND: Any = constant("the retina's background, flat")
GAINS: Any = constant("its gains, flat")
ROW_PLACES: Any = constant("where each row of pixels lies among the cells")
COLUMN_PLACES: Any = constant("and each column")
DOWN: Any = constant("cosines: (wave, row)")
ACROSS: Any = constant("cosines: (wave, column)")
UP: Any = constant("DOWN, transposed")
BACK: Any = constant("ACROSS, transposed")
FRAMES: int = constant("channels in the picture")
HALF: int = constant("where in the room the half-made waves begin")
WAVES: int = constant("where the waves do")
FEATURES: int = constant("how many numbers they are")


def shrink(pixels: Floats, cells: Floats, start: int) -> None:
    """Only the pixels that differ from the background take any time."""
    columns = len(BACK)
    for i in range(FRAMES * len(GAINS)):
        cells[start + i] = 0
    for first in range(0, INPUTS, WIDTH):
        at = min(first, INPUTS - WIDTH)  # Nothing is read past the end.
        differing = nonzero_lanes(load_vector(pixels, at) - load_vector(BACKGROUND, at)) >> (first - at)
        while differing:
            pixel = first + trailing_zeros(differing)
            differing &= differing - 1
            line = unsigned_divide(pixel, len(COLUMN_PLACES))
            frame = unsigned_divide(line, len(ROW_PLACES))
            y, x = ROW_PLACES[line - frame * len(ROW_PLACES)], COLUMN_PLACES[pixel - line * len(COLUMN_PLACES)]
            for row in range(int(y), int(y) + 2):
                for column in range(int(x), int(x) + 2):
                    cell, share = row * columns + column, (1 - abs(y - row)) * (1 - abs(x - column))
                    cells[start + frame * len(GAINS) + cell] += (
                        (pixels[pixel] - BACKGROUND[pixel]) * share * GAINS[cell]
                    )


def digest(cells: Floats, start: int, filters: Floats, first: int, room: Floats, maps: int) -> None:
    """Convolve, rectify and find the waves. The room begins at `room[maps]`."""
    for at in range(maps, maps + HALF, WIDTH):
        store_vector(room, at, splat(0.0))
    for frame in range(FRAMES):
        for cell in range(len(GAINS)):
            seen = cells[start + frame * len(GAINS) + cell]
            if seen != 0:
                for tap in range(TAPS):
                    for j in range(0, CHANNELS, WIDTH):
                        at, weight = maps + _reached(cell, tap) + j, first + (frame * TAPS + tap) * CHANNELS + j
                        total = multiply_add(splat(seen), load_vector(filters, weight), load_vector(room, at))
                        store_vector(room, at, total)
    for at in range(maps, maps + HALF, WIDTH):
        store_vector(room, at, vector_max(load_vector(room, at), splat(0.0)))
    _turn(room, maps, maps + HALF, len(UP), ACROSS)
    _turn(room, maps + HALF, maps + WAVES, len(ACROSS), DOWN)


def normalise(room: Floats, maps: int, features: Floats, start: int) -> None:
    """Each channel apart, so that a faint thing counts as much as a bright one."""
    for j in range(0, CHANNELS, WIDTH):
        mean, spread = _moments(room, maps + WAVES + j)
        for at in range(j, FEATURES, CHANNELS):
            store_vector(features, start + at, (load_vector(room, maps + WAVES + at) - mean) / spread)


def carry_back(slopes: Floats, features: Floats, cells: Floats, room: Floats, gradient: Floats) -> None:
    """From the slopes at the features to those at the filters. `room` is as `digest` left it, and as much again."""
    share, maps = splat(CHANNELS / FEATURES), WAVES + FEATURES
    for j in range(0, CHANNELS, WIDTH):
        spread, mean, along = _moments(room, WAVES + j)[1], splat(0.0), splat(0.0)
        for at in range(j, FEATURES, CHANNELS):
            mean = mean + load_vector(slopes, at) * share
            along = along + load_vector(slopes, at) * load_vector(features, at) * share
        for at in range(j, FEATURES, CHANNELS):
            slope = load_vector(slopes, at) - mean - load_vector(features, at) * along
            store_vector(room, WAVES + at, slope / spread)
    _turn(room, WAVES, maps + HALF, len(DOWN), BACK)
    _turn(room, maps + HALF, maps, len(BACK), UP)
    for at in range(0, len(gradient), WIDTH):
        store_vector(gradient, at, splat(0.0))
    for frame in range(FRAMES):
        for cell in range(len(GAINS)):
            seen = cells[frame * len(GAINS) + cell]
            if seen != 0:
                for tap in range(TAPS):
                    for j in range(0, CHANNELS, WIDTH):
                        at, weight = _reached(cell, tap) + j, (frame * TAPS + tap) * CHANNELS + j
                        slope = where_positive(load_vector(room, at), load_vector(room, maps + at))
                        store_vector(gradient, weight, multiply_add(splat(seen), slope, load_vector(gradient, weight)))


def _reached(cell: int, tap: int) -> int:
    """The place in the maps that sees a cell through this tap."""
    return (cell + (1 - tap // 3) * len(BACK) + 1 - tap % 3) * CHANNELS


def _turn(room: Floats, source: int, target: int, lines: int, basis: Any) -> None:
    """Multiply each line by `basis`, and write the lines as columns. Doing so twice transforms both ways."""
    count, length = basis.shape
    for line in range(lines):
        for k in range(count):
            for j in range(0, CHANNELS, WIDTH):
                total = splat(0.0)
                for i in range(length):
                    given = load_vector(room, source + (line * length + i) * CHANNELS + j)
                    total = multiply_add(splat(basis[k, i]), given, total)
                store_vector(room, target + (k * lines + line) * CHANNELS + j, total)


def _moments(room: Floats, first: int) -> tuple[Vector, Vector]:
    share, mean, variance = splat(CHANNELS / FEATURES), splat(0.0), splat(FAINTEST)
    for at in range(first, first + FEATURES, CHANNELS):
        mean = mean + load_vector(room, at) * share
    for at in range(first, first + FEATURES, CHANNELS):
        variance = variance + (load_vector(room, at) - mean) * (load_vector(room, at) - mean) * share
    return mean, vector_sqrt(variance)
