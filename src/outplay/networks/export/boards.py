"""A `Board` network as a program, which keeps its maps channels first, where the layout has them last."""

import numpy as np

from outplay.native.primitives import Floats
from outplay.networks.board import Board
from outplay.networks.export.program import Program, Vector
from outplay.networks.lines import GAIN, crossings

_STEEP = 1e30  # A ramp this steep is a step.


def describe_board(program: Program, observation: Vector, layout: Board, weights: Floats) -> Vector:
    x, shape, layers = observation, layout.shape, layout.unflatten(weights)
    for index, (channels, side) in enumerate(layout.convolutions):
        matrix, biases = layers.pop(0)
        x, shape = program.convolve(
            x, shape, matrix.reshape(side, side, -1, channels).transpose(3, 2, 0, 1), 0, 1, True
        )
        if index == 0:
            states, (patterns, parities) = _states(program, observation, layout), layout.tables(GAIN * weights)
            x = program.add(x, _by_parity(program, states, layout, parities))
            x = program.add(x, _by_pattern(program, states, layout, patterns)) if len(layout.lines) else x
        x = program.apply("relu", program.scale(x, -biases.T.ravel(), 1))
    x = _transposed(program, x, shape[0])
    for matrix, biases in layers[:-1]:
        x = program.apply("relu", program.dense(x, matrix, biases[0]))
    return program.dense(x, layers[-1][0], layers[-1][1][0])


def _by_parity(program: Program, states: Vector, layout: Board, parities: Floats) -> Vector:
    """A count's parity is a zigzag, which is a sum of ramps that begin at each whole number."""
    planes, numbers = len(parities), np.arange(layout.cells)
    counts = program.dense(states, np.tile(np.vstack([np.zeros(planes), np.tri(planes).T]), (layout.cells, 1)))
    ramps = program.apply("relu", program.dense(counts, np.ones((1, layout.cells)), -numbers))
    odd = program.dense(ramps, (np.minimum(numbers + 1, 2) * (-1) ** numbers)[:, None])
    return program.dense(odd, parities.transpose(0, 2, 1).reshape(planes, -1))


def _by_pattern(program: Program, states: Vector, layout: Board, patterns: Floats) -> Vector:
    """A pattern's unit is 1 where every cell of a line matches it, and so selects its row of a matrix."""
    kinds, channels = layout.shape[0] + 1, patterns.shape[-1]
    digits = np.indices((kinds,) * layout.line).reshape(layout.line, 1, -1)
    matches = (digits == np.arange(kinds)[:, None]).reshape(layout.line * kinds, -1)
    rows = program.dense(program.pick(states, [0]), np.zeros((1, channels)))  # For the gaps in `crossings`.
    for direction in np.unique(layout.lines[:, 0])[::-1]:
        cells = layout.lines[layout.lines[:, 0] == direction, 1:, None]
        seen = program.pick(states, cells * kinds + np.arange(kinds))
        selected = program.apply("relu", program.dense(seen, matches, 1 - layout.line))
        rows = program.join(program.dense(selected, patterns[direction].reshape(matches.shape[1], -1)), rows)
    places = crossings(layout.lines, layout.cells)
    terms = program.pick(rows, places * channels + np.arange(channels)[:, None, None])
    return program.dense(terms, np.ones((places.shape[1], 1)))


def _states(program: Program, observation: Vector, layout: Board) -> Vector:
    """For each cell, a unit for each state, of which one is 1 and the rest 0."""
    planes = layout.shape[0]
    above = program.clip(program.apply("relu", program.scale(observation, 0, _STEEP)), 1)
    rules = np.column_stack([-np.ones(planes), 2 * np.eye(planes) - np.tri(planes).T])  # An earlier plane wins.
    return program.apply("relu", program.dense(_transposed(program, above, planes), rules, np.eye(planes + 1)[0]))


def _transposed(program: Program, x: Vector, rows: int) -> Vector:
    return program.pick(x, np.arange(x.size).reshape(rows, -1).T)
