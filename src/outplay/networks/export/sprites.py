"""A `Sprites` network as a program, which keeps its maps channels first, where the layout has them last."""

import functools
import math

import numpy as np

from outplay.native.primitives import Floats
from outplay.networks.export.program import EPSILON, Program, Vector
from outplay.networks.retina import shares
from outplay.networks.sprites import Sprites, cosines
from outplay.networks.tracking import CHANNELS, FAINTEST


def describe_features(program: Program, observation: Vector, layout: Sprites, weights: Floats) -> Vector:
    """The inputs of its dense layers."""
    (background, gains), frames = layout.eye, layout.shape[0]
    x = program.scale(observation, background.ravel(), 1)
    x = _both_ways(program, x, *map(shares, layout.shape[1:], gains.shape, strict=True))
    x = program.scale(x, 0, np.tile(gains.ravel(), frames))
    filters = layout.filters(weights).transpose(2, 0, 1).reshape(CHANNELS, frames, 3, 3)
    x = program.apply("relu", program.convolve(x, (frames, *gains.shape), filters, 0, 1, True)[0])
    down, across = (cosines(side, layout.waves) for side in gains.shape)
    x = _both_ways(program, x, down * math.sqrt(EPSILON / FAINTEST), across)
    places = np.arange(x.size).reshape(CHANNELS, -1)
    x = functools.reduce(program.join, [program.normalise(program.pick(x, own)) for own in places])
    return program.pick(x, places.T)


def _both_ways(program: Program, maps: Vector, down: Floats, across: Floats) -> Vector:
    """Each map becomes `down.T @ map @ across`."""
    for matrix, rows in (across, len(down)), (down, across.shape[1]):
        maps = program.dense(maps, matrix)
        maps = program.pick(maps, np.arange(maps.size).reshape(-1, rows, matrix.shape[1]).transpose(0, 2, 1))
    return maps
