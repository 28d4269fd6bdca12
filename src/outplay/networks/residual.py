"""A residual convolutional network (He et al., 2016), as AlphaZero had."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.dense import MOST_LAYERS, MOST_WEIGHTS
from outplay.networks.modules import LayeredLayout

HEAD_CHANNELS, HEAD_UNITS = 8, 128


@dataclass(frozen=True)
class Residual(LayeredLayout):
    """A 3 by 3 convolution, blocks that each add two more to what they are given, and a small dense head.

    Args:
        shape: The input's channels, height and width. With two lengths there is one channel.
        last: The number of outputs.
        channels: Those of every block.
    """

    shape: tuple[int, ...]
    last: int
    channels: int = 32
    blocks: int = 3
    kind, activation = "residual", "relu"

    def __post_init__(self) -> None:
        if len(self.shape) not in (2, 3):
            raise OutplayError(f"A convolution needs an input of shape (channels, height, width), not {self.shape}.")
        vars(self)["shape"] = (1, *self.shape)[-3:]
        if not all(isinstance(n, int) and n >= 1 for n in (*self.shape, self.last, self.channels, self.blocks)):
            raise OutplayError("Every size in a residual network is a whole number, and at least 1.")
        if self.blocks > MOST_LAYERS or self.weights > MOST_WEIGHTS:
            raise OutplayError(f"The network {self} is too large. Use fewer blocks or channels.")

    def __str__(self) -> str:
        return f"{'x'.join(map(str, self.shape))}-{self.blocks}x{self.channels}r-{self.last}"

    @property
    def hidden(self) -> tuple[int, ...]:
        return (self.channels,) * self.blocks

    @functools.cached_property
    def _layers(self) -> list[tuple[int, int]]:
        planes, places, width = self.shape[0], math.prod(self.shape[1:]), self.channels
        head = [(width, HEAD_CHANNELS), (HEAD_CHANNELS * places, HEAD_UNITS), (HEAD_UNITS, self.last)]
        return [(9 * planes, width), *[(9 * width, width)] * (2 * self.blocks), *head]

    def with_outputs(self, count: int) -> Residual:
        return replace(self, last=count)

    def initial(self, rng: np.random.Generator) -> Floats:
        """Each block starts by adding little, which does the work of batch normalisation (Zhang et al., 2019)."""
        factors: NDArray[Any] = np.ones(len(self._layers), np.float32)
        factors[2 : 2 * self.blocks + 1 : 2] = 0.1
        return super().initial(rng) * factors.repeat([(fan_in + 1) * fan_out for fan_in, fan_out in self._layers])

    def build(self) -> Any:
        from outplay.networks.tower import tower

        return tower(self.shape[0], self.channels, self.blocks, self._layers[-3:])
