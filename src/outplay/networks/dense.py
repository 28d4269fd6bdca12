"""Dense networks."""

import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from outplay.errors import OutplayError, unknown
from outplay.native.linker import Bindings
from outplay.native.primitives import Floats
from outplay.networks import activations, forward
from outplay.networks.layout import BLOCK, Layout, compute

MOST_WEIGHTS = 100_000_000
MOST_LAYERS = 100


@dataclass(frozen=True, init=False)
class Dense(Layout):
    """Fully connected layers. The last is linear.

    Args:
        sizes: The units in each layer, from inputs to outputs.
        activation: That of the hidden layers.
        recurrent: The first hidden layer is tanh, and also takes its own values from the move before.
        rows: The input is this many rows. The same weights run on each, and the outputs are laid end to end.
    """

    sizes: tuple[int, ...]
    activation: str
    recurrent: bool
    rows: int
    kind = "dense"

    def __init__(self, sizes: Iterable[int], activation: str = "relu", recurrent: bool = False, rows: int = 1) -> None:
        sizes = tuple(sizes)
        if not 2 <= len(sizes) <= MOST_LAYERS or not all(hasattr(n, "__index__") and n >= 1 for n in (*sizes, rows)):
            raise OutplayError(f"A network needs 2 to {MOST_LAYERS} layers, each of at least one unit, not {sizes}.")
        if activation not in activations.BY_NAME:
            raise unknown("activation", str(activation), activations.BY_NAME)
        if recurrent and (len(sizes) == 2 or rows > 1):
            raise OutplayError("A recurrent network needs a hidden layer to remember with, and takes one row.")
        sizes, rows = tuple(map(operator.index, sizes)), operator.index(rows)
        vars(self).update(sizes=sizes, activation=activation, recurrent=bool(recurrent), rows=rows)
        if max(self.weights, self.units) > MOST_WEIGHTS:
            raise OutplayError(f"The network {self} has over {MOST_WEIGHTS:,} weights. Use smaller hidden layers.")

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes)) + " recurrent" * self.recurrent + " per-action" * (self.rows > 1)

    @property
    def inputs(self) -> int:
        return self.rows * self.sizes[0]

    @property
    def outputs(self) -> int:
        return self.rows * self.sizes[-1]

    @property
    def memory(self) -> int:
        return self.sizes[1] * self.recurrent

    @property
    def hidden(self) -> tuple[int, ...]:
        return self.sizes[1:-1]

    @property
    def widths(self) -> tuple[int, ...]:
        """`sizes`, with the memory counted among the inputs."""
        return (self.sizes[0] + self.memory, *self.sizes[1:])

    @property
    def weights(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in itertools.pairwise(self.widths))

    @property
    def units(self) -> int:
        # The gap keeps a row's hidden layers from spilling over the outputs of the rows before it.
        return self.inputs + self.memory + sum(self.hidden) + BLOCK * (self.rows > 1) + self.outputs

    def blocks(self, vectors: NDArray[Any]) -> list[NDArray[Any]]:
        """Each layer's matrix with its biases as a last row: views, of one vector or of each row of several."""
        blocks, start = [], 0
        for fan_in, fan_out in itertools.pairwise(self.widths):
            end = start + (fan_in + 1) * fan_out
            blocks.append(vectors[..., start:end].reshape(*vectors.shape[:-1], fan_in + 1, fan_out))
            start = end
        return blocks

    def unflatten(self, vector: NDArray[Any]) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Each layer's (fan in, fan out) matrix and its biases, as views of `vector`."""
        self.check(vector)
        return [(block[:-1], block[-1]) for block in self.blocks(np.asarray(vector))]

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
        mask = np.zeros(self.weights, bool)
        for _, biases in self.unflatten(mask):
            biases[:] = True
        return mask

    def initial(self, rng: np.random.Generator) -> Floats:
        """Each layer keeps the spread of what it is given (He et al., 2015), and memory fades slowly."""
        vector = super().initial(rng)
        layers = self.unflatten(vector)
        for index, (matrix, _) in enumerate(layers):
            gain = 2 if self.activation == "relu" and index < len(layers) - 1 else 1
            matrix[...] = rng.standard_normal(matrix.shape, np.float32) * math.sqrt(gain / self.sizes[index])
        if self.recurrent:
            layers[0][0][: self.sizes[0]] *= 0.3
            layers[0][0][self.sizes[0] :] = 0.9 * np.eye(self.memory)
        return vector

    def scale_outputs(self, vector: Floats, factor: float) -> None:
        vector[-(self.widths[-2] + 1) * self.sizes[-1] :] *= factor

    def with_outputs(self, count: int) -> Dense:
        return Dense((*self.sizes[:-1], count), self.activation, self.recurrent, self.rows)

    def some_outputs(self, vector: Floats, wanted: slice) -> Floats:
        """The weights of the same network with only these outputs."""
        last = self.blocks(vector)[-1]
        return np.concatenate([vector[: len(vector) - last.size], last[:, wanted].ravel()])

    def bindings(self) -> Bindings:
        own = {forward.WIDTHS: self.widths, forward.ROWS: self.rows, forward.FIRST_INPUT: 0}
        return {**super().bindings(), **own, compute: forward.forward_by_row, **activations.bindings(self.activation)}
