"""Dense networks, whose weights are one flat vector."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from outplay.errors import OutplayError, unknown
from outplay.native.linker import Bindings
from outplay.native.primitives import Floats
from outplay.networks import forward

ACTIVATIONS = {"relu": forward.relu, "tanh": forward.tanh, "sigmoid": forward.sigmoid}
MOST_WEIGHTS = 100_000_000
MOST_LAYERS = 100


@dataclass(frozen=True, init=False)
class Dense:
    """A layout: the units in each layer, from inputs to outputs, and the activation of the hidden ones."""

    sizes: tuple[int, ...]
    activation: str

    def __init__(self, sizes: Iterable[int], activation: str = "relu") -> None:
        sizes = tuple(sizes)
        if not 2 <= len(sizes) <= MOST_LAYERS or not all(hasattr(n, "__index__") and n >= 1 for n in sizes):
            raise OutplayError(f"A network needs 2 to {MOST_LAYERS} layers, each of at least one unit, not {sizes}.")
        if activation not in ACTIVATIONS:
            raise unknown("activation", str(activation), ACTIVATIONS)
        vars(self).update(sizes=tuple(map(operator.index, sizes)), activation=activation)
        if self.weights > MOST_WEIGHTS:
            raise OutplayError(f"The network {self} has over {MOST_WEIGHTS:,} weights. Use smaller hidden layers.")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    @property
    def weights(self) -> int:
        """The length of the flat vector, biases included."""
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in itertools.pairwise(self.sizes))

    @property
    def units(self) -> int:
        return sum(self.sizes)

    def unflatten(self, vector: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Each layer's (fan in, fan out) matrix and its biases, as views of `vector`."""
        if np.shape(vector) != (self.weights,):
            raise OutplayError(f"The network {self} has {self.weights} weights, not {np.shape(vector)}.")
        layers, start = [], 0
        for fan_in, fan_out in itertools.pairwise(self.sizes):
            block = vector[start : start + (fan_in + 1) * fan_out].reshape(fan_in + 1, fan_out)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def flatten(self, layers: Sequence[tuple[ArrayLike, ArrayLike]]) -> Floats:
        """The inverse of `unflatten`."""
        vector = np.zeros(self.weights, np.float32)
        views = list(itertools.chain(*self.unflatten(vector)))
        given = list(itertools.chain(*layers))
        if [view.shape for view in views] != [np.shape(part) for part in given]:
            raise OutplayError(f"The network {self} needs arrays of shapes {[view.shape for view in views]}.")
        for view, part in zip(views, given, strict=True):
            view[...] = part
        return vector

    def is_bias(self) -> NDArray[np.bool_]:
        """Which entries of the flat vector are biases."""
        mask = np.zeros(self.weights, bool)
        for _, biases in self.unflatten(mask):
            biases[:] = True
        return mask

    def bindings(self) -> Bindings:
        """What the forward kernels need to know."""
        return {forward.SIZES: self.sizes, forward.activate: ACTIVATIONS[self.activation]}
