"""A convolutional network for boards. Our own kernels run it, so it needs no PyTorch."""

import functools
import itertools
import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.linker import Bindings, constant
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.networks import sliding
from outplay.networks.dense import MOST_LAYERS, MOST_WEIGHTS
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, INPUTS, OUTPUTS, ShapedLayout, compute
from outplay.networks.lines import DIRECTIONS, lines_on
from outplay.networks.sliding import forward

CHANNELS = 32  # The widest panel of any processor.
_LONGEST_LINE = 8
PLAN: Any = constant("the plan of a board network, for one case")
LINES: Any = constant("its lines")
TABLES: Any = constant("its tables")
ENTRIES: Any = constant("where each of its inputs goes")
RESULT: int = constant("where its outputs appear")
SCRATCH: int = constant("where its scratch begins")


class Wiring(NamedTuple):
    """Where things lie in `sliding`'s units. `entries` has the place of each input of each case."""

    plan: Ints
    lines: Ints
    tables: Ints
    entries: Ints
    result: int
    scratch: int
    size: int


@dataclass(frozen=True)
class Board(ShapedLayout):
    """Convolutions that keep the board's size, then dense layers, with relu between them.

    A convolution has a bias for each cell, from which it can tell an edge from an empty cell, or one row from the next.
    The first also takes what `lines` looks up.

    Args:
        shape: The input's planes, height and width. With two lengths there is one plane.
        last: The number of outputs.
        convolutions: For each, its channels, which are a multiple of 32, and its kernel's side, which is odd.
        hidden: The sizes of the dense hidden layers.
        line: The cells in each of the straight lines whose patterns add to the first convolution, or 0 for none.
    """

    shape: tuple[int, ...]
    last: int
    convolutions: tuple[tuple[int, ...], ...] = ((32, 1),)
    hidden: tuple[int, ...] = (64, 64)
    line: int = 4
    kind, activation = "board", "relu"

    def __post_init__(self) -> None:
        if len(self.shape) not in (2, 3):
            raise OutplayError(f"A board network needs an input of shape (planes, height, width), not {self.shape}.")
        stages = tuple(map(tuple, self.convolutions))
        vars(self).update(shape=(1, *self.shape)[-3:], convolutions=stages, hidden=tuple(self.hidden))
        if not all(isinstance(n, int) and n >= 1 for n in (*self.shape, self.last, *self.hidden, *sum(stages, ()))):
            raise OutplayError("Every size in a board network is a whole number, and at least 1.")
        if not stages or any(len(stage) != 2 or stage[0] % CHANNELS or stage[1] % 2 == 0 for stage in stages):
            raise OutplayError(f"Each convolution is (channels, side): a multiple of {CHANNELS}, and an odd number.")
        if self.line not in range(_LONGEST_LINE + 1):
            raise OutplayError(f"A board network's line is from 0 to {_LONGEST_LINE} cells, not {self.line}.")
        if len(self._layers) > MOST_LAYERS or self.weights > MOST_WEIGHTS:
            raise OutplayError(f"The network {self} is too large. Use fewer or smaller layers.")

    def __str__(self) -> str:
        stages = [f"{channels}c{side}" for channels, side in self.convolutions]
        return "-".join(["x".join(map(str, self.shape)), *stages, *map(str, (*self.hidden, self.last))])

    @property
    def weights(self) -> int:
        return self._in_tables + sum((fan_in + cells) * fan_out for cells, fan_in, fan_out in self._layers)

    @property
    def units(self) -> int:
        return self._wiring_of_one.size + self.last

    @property
    def cells(self) -> int:
        return math.prod(self.shape[1:])

    @functools.cached_property
    def lines(self) -> Ints:
        return lines_on(self.shape[1], self.shape[2], self.line)

    def unflatten(self, vector: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Each layer's (fan in, fan out) matrix and (cells, fan out) biases, as views. Inputs go channels last."""
        layers, start = [], self._in_tables
        for cells, fan_in, fan_out in self._layers:
            block = vector[start : (start := start + (fan_in + cells) * fan_out)].reshape(-1, fan_out)
            layers.append((block[:fan_in], block[fan_in:]))
        return layers

    def tables(self, vector: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """These come first. As views: (direction, pattern, place in the line, channel), and (plane, cell, channel)."""
        patterns, parities = vector[: (end := math.prod(self._patterns))], vector[end : self._in_tables]
        return patterns.reshape(self._patterns), parities.reshape(-1, self.cells, self._patterns[-1])

    def initial(self, rng: np.random.Generator) -> Floats:
        vector = super().initial(rng)
        for matrix, _ in self.unflatten(vector):
            matrix[...] = rng.standard_normal(matrix.shape, np.float32) * math.sqrt(2 / len(matrix))
        return vector

    def scale_outputs(self, vector: Floats, factor: float) -> None:
        for part in self.unflatten(vector)[-1]:
            part *= factor

    def with_outputs(self, count: int) -> Board:
        return replace(self, last=count)

    def some_outputs(self, vector: Floats, wanted: slice) -> Floats:
        """The weights of the same network with only these outputs."""
        last = np.vstack(self.unflatten(vector)[-1])
        return np.concatenate([vector[: len(vector) - last.size], last[:, wanted].ravel()])

    def bindings(self) -> Bindings:
        plan, lines, tables, entries, result, scratch, _ = self._wiring_of_one
        own = {PLAN: plan, LINES: lines, TABLES: tables, ENTRIES: entries[0], RESULT: result, SCRATCH: scratch}
        return {**super().bindings(), **own, compute: _compute}

    def wiring(self, cases: int, start: int = 0) -> Wiring:
        """For a batch whose maps begin at `units[start]`."""
        planes, height, width = self.shape
        borders = [side // 2 for _, side in self.convolutions] + [0] * (len(self.hidden) + 2)
        channels = [planes, *(fan_out for _, _, fan_out in self._layers)]
        maps, across = [], []  # For each layer of units, the offset of each cell of each case, and a row's length.
        for index, (border, depth) in enumerate(zip(borders, channels, strict=True)):
            down, along = (height, width) if index <= len(self.convolutions) else (1, 1)
            grid = np.arange((cases * (down + border) + border + 1) * (along + border)).reshape(-1, along + border)
            rows = grid[border : border + cases * (down + border)].reshape(cases, down + border, -1)
            maps.append(start + depth * rows[:, :down, border:].reshape(cases, -1))
            across.append(along + border)
            start += -(-(depth * grid.size + BLOCK) // WIDTH) * WIDTH
        tables, plan, first_weight = [np.arange(max(channels)), maps[0].ravel()], [], self._in_tables
        for index, (cells, fan_in, fan_out) in enumerate(self._layers):
            side, depth = 2 * borders[index] + 1, channels[index]
            corners = maps[index][:, :cells] - borders[index] * (across[index] + 1) * depth
            taps = (np.arange(side)[:, None] * across[index] * depth + np.arange(fan_in // side)).ravel()
            own = [maps[index + 1].ravel(), corners.ravel(), taps, first_weight + fan_out * np.arange(fan_in)]
            starts = list(itertools.accumulate(map(len, own[:-1]), initial=sum(map(len, tables))))
            plan.append([cells, fan_in, fan_out, first_weight + fan_in * fan_out, *starts, 0])
            tables, first_weight = tables + own, first_weight + (fan_in + cells) * fan_out
        entries = (maps[0][:, None, :] + np.arange(planes)[:, None]).reshape(cases, -1)
        about = self.line, planes, height * width, channels[1], self._patterns[1], math.prod(self._patterns)
        lines = np.concatenate([about, [max(channels), plan[0][sliding.RESULTS]], self.lines.ravel()])
        ends = int(maps[-1][0, 0]), start, start + max(CHANNELS * sliding.DEPTH, height * width) + BLOCK
        return Wiring(np.array(plan), lines, np.concatenate(tables), entries, *ends)

    @property
    def _in_tables(self) -> int:
        return math.prod(self._patterns) + self.inputs * self._patterns[-1]

    @property
    def _patterns(self) -> tuple[int, int, int, int]:
        return len(DIRECTIONS), (self.shape[0] + 1) ** self.line, self.line, self.convolutions[0][0]

    @functools.cached_property
    def _wiring_of_one(self) -> Wiring:
        return self.wiring(1, -(-self.inputs // WIDTH) * WIDTH)

    @functools.cached_property
    def _layers(self) -> list[tuple[int, int, int]]:
        """Each layer's cells, fan in and fan out."""
        channels, cells, layers = self.shape[0], self.cells, []
        for wider, side in self.convolutions:
            layers.append((cells, channels * side**2, wider))
            channels = wider
        return layers + [(1, *pair) for pair in itertools.pairwise((cells * channels, *self.hidden, self.last))]


def _compute(weights: Floats, start: int, units: Floats, active: Any) -> None:
    for i in range(INPUTS):
        units[ENTRIES[i]] = units[i]
    forward(weights, start, units, PLAN, LINES, TABLES, 1, SCRATCH)
    for j in range(OUTPUTS):
        units[FIRST_OUTPUT + j] = units[RESULT + j]
