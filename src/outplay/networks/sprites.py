"""A convolutional network for pictures of a few moving things. Our own kernels run it, so it needs no PyTorch."""

import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.linker import Bindings, constant
from outplay.native.primitives import Floats
from outplay.networks import forward, tracking
from outplay.networks.dense import Dense
from outplay.networks.forward import FIRST_INPUT, forward_by_row
from outplay.networks.layout import INPUTS, ShapedLayout, compute
from outplay.networks.retina import Retina, places
from outplay.networks.tracking import CHANNELS, TAPS, digest, normalise, shrink

MOST_PIXELS = 2**24
ROOM: int = constant("where among the units the room begins")
FILTERS: int = constant("where among the weights the filters do")


def cosines(length: int, count: int) -> Floats:
    """The lowest waves along a side: (place, wave)."""
    return np.cos(np.outer(np.arange(length) + 0.5, np.arange(count)) * np.pi / length).astype(np.float32)


@dataclass(frozen=True)
class Sprites(ShapedLayout):
    """A `Retina`, a 3 by 3 convolution with relu, each map's lowest cosine waves, and then dense layers.

    The waves change smoothly as a thing moves, so what is learned in one place holds nearby. The filters have no
    biases, so the background stays at zero and takes no time. They come last in the vector.

    Args:
        shape: The picture's channels, height and width.
        last: The number of outputs.
        retina: From `Retina.to_text`.
        hidden, activation: Those of the dense layers.
        waves: They see this many by this many of each map.
    """

    shape: tuple[int, ...]
    last: int
    retina: str = field(repr=False)
    hidden: tuple[int, ...] = (128, 64)
    activation: str = "relu"
    waves: int = 6
    kind = "sprites"

    def __post_init__(self) -> None:
        vars(self).update(shape=tuple(self.shape), hidden=tuple(self.hidden))
        is_whole = all(isinstance(n, int) and n >= 1 for n in (*self.shape, self.waves))
        if len(self.shape) != 3 or not is_whole or not 4 * CHANNELS <= self.inputs <= MOST_PIXELS:
            raise OutplayError(f"A picture is (channels, height, width), of {4 * CHANNELS} to {MOST_PIXELS:,} pixels.")
        if self.head.sizes[0] > CHANNELS * self.eye.gains.size:
            raise OutplayError(f"A picture of shape {self.shape} is too small for {self.waves} waves.")

    def __str__(self) -> str:
        stages = ["x".join(map(str, self.shape)), f"{CHANNELS}c3", f"{self.waves}w"]
        return "-".join(map(str, [*stages, *self.hidden, self.last]))

    @functools.cached_property
    def eye(self) -> Retina:
        return Retina.from_text(self.retina, self.shape)

    @functools.cached_property
    def head(self) -> Dense:
        return Dense((CHANNELS * self.waves**2, *self.hidden, self.last), self.activation)

    @property
    def weights(self) -> int:
        return self.head.weights + self.shape[0] * TAPS * CHANNELS

    @property
    def cells(self) -> int:
        return self.shape[0] * self.eye.gains.size

    @property
    def room(self) -> int:
        return CHANNELS * (self.eye.gains.size + self.waves * max(self.eye.gains.shape) + self.waves**2)

    @property
    def units(self) -> int:
        return self._first_of_room + self.room + self.head.units

    def filters(self, vector: NDArray[Any]) -> NDArray[Any]:
        """A view: (frame, tap, channel)."""
        return vector[self.head.weights :].reshape(-1, TAPS, CHANNELS)

    def is_bias(self) -> NDArray[np.bool_]:
        return np.pad(self.head.is_bias(), (0, self.weights - self.head.weights))

    def initial(self, rng: np.random.Generator) -> Floats:
        """Nearly flat filters answer alike to anything. Half see only how the frames differ: what has moved."""
        frames = self.shape[0]
        filters = (rng.normal(size=(frames, 1, CHANNELS)) + rng.normal(size=(frames, TAPS, CHANNELS)) / 5) / 3
        filters[..., ::2] -= filters[..., ::2].mean(0) * (frames > 1)
        return np.concatenate([self.head.initial(rng), filters.ravel()], dtype=np.float32)

    def scale_outputs(self, vector: Floats, factor: float) -> None:
        self.head.scale_outputs(vector[: self.head.weights], factor)

    def bindings(self) -> Bindings:
        own = {ROOM: self._first_of_room, FILTERS: self.head.weights, compute: _compute}
        own[forward.FIRST_INPUT] = self._first_of_room + self.room
        return {**self.head.bindings(), **super().bindings(), **self.tracking_bindings(), **own}

    def tracking_bindings(self) -> Bindings:
        background, gains = self.eye
        down, across = (cosines(side, self.waves) for side in gains.shape)
        return {
            INPUTS: self.inputs,
            tracking.BACKGROUND: background.ravel(),
            tracking.GAINS: gains.ravel(),
            tracking.ROW_PLACES: places(self.shape[1], gains.shape[0]),
            tracking.COLUMN_PLACES: places(self.shape[2], gains.shape[1]),
            tracking.DOWN: down.T.copy(),
            tracking.ACROSS: across.T.copy(),
            tracking.UP: down,
            tracking.BACK: across,
            tracking.FRAMES: self.shape[0],
            tracking.HALF: CHANNELS * gains.size,
            tracking.WAVES: self.room - self.head.inputs,
            tracking.FEATURES: self.head.inputs,
        }

    @property
    def _first_of_room(self) -> int:
        return -(-(self.inputs + self.cells) // CHANNELS) * CHANNELS


def _compute(weights: Floats, start: int, units: Floats, active: Any) -> None:
    shrink(units, units, INPUTS)
    digest(units, INPUTS, weights, start + FILTERS, units, ROOM)
    normalise(units, ROOM, units, FIRST_INPUT)
    forward_by_row(weights, start, units, active)
