"""Networks of any shape, as NEAT grows them.

A vector is a small program: the number of hidden nodes, then each hidden node in an order in which it can be computed,
then each output. A node is its bias, the number of its links, and for each link the unit that it reads and its weight.
Whatever follows is padding.

The units are the inputs, the memory, the new memory, the hidden nodes, a gap and the outputs.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError, unknown
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings, constant
from outplay.native.primitives import WIDTH, Floats, select, splat, store_vector
from outplay.networks import activations
from outplay.networks.activations import activate
from outplay.networks.layout import FIRST_OUTPUT, INPUTS, MEMORY, OUTPUTS, Layout, compute

ROWS: int = constant("rows of the input, which the same graph scores")
ROOM: int = constant("the most hidden nodes")
BIAS = -1  # In place of a link's source.
_MOST_UNITS = 2**24  # Beyond this, float32 cannot number them.


class Link(NamedTuple):
    """A `delayed` link carries what its source held on the move before, clipped to lie between -1 and 1."""

    source: int
    target: int
    weight: float
    delayed: bool = False


@dataclass(frozen=True, init=False)
class Graph(Layout):
    """Nodes and links in any arrangement, which each vector describes for itself. The outputs are linear.

    The inputs are numbered from 0, the hidden nodes from `first_hidden` and the outputs from `first_output`.

    Args:
        sizes: The number of inputs and the number of outputs.
        activation: That of the hidden nodes.
        recurrent: Links may be delayed by one move, and those may form loops.
        rows: The input is this many rows. The same graph runs on each, and the outputs are laid end to end.
        room: The most hidden nodes that it may have.
    """

    sizes: tuple[int, ...]
    activation: str
    recurrent: bool
    rows: int
    room: int
    kind = "graph"

    def __init__(
        self, sizes: Iterable[int], activation: str = "relu", recurrent: bool = False, rows: int = 1, room: int = 64
    ) -> None:
        sizes = tuple(sizes) if isinstance(sizes, Iterable) else (sizes,)
        if len(sizes) != 2:
            raise OutplayError(f"A graph grows its own hidden nodes, so its sizes are (inputs, outputs), not {sizes}.")
        if not all(hasattr(n, "__index__") and n >= 1 for n in (*sizes, rows, room)):
            raise OutplayError("A graph's sizes, rows and room must be whole numbers, each at least 1.")
        if activation not in activations.BY_NAME:
            raise unknown("activation", str(activation), activations.BY_NAME)
        if recurrent and rows > 1:
            raise OutplayError("A recurrent network takes one row.")
        sizes, rows, room = tuple(map(operator.index, sizes)), operator.index(rows), operator.index(room)
        vars(self).update(sizes=sizes, activation=activation, recurrent=bool(recurrent), rows=rows, room=room)
        if max(self.units, self.weights) > _MOST_UNITS:
            raise OutplayError(f"The network {self} is too large. Use a dense one.")

    def __str__(self) -> str:
        return f"{self.sizes[0]}-{self.sizes[1]}{' recurrent' * self.recurrent}{' per-action' * (self.rows > 1)} graph"

    @property
    def inputs(self) -> int:
        return self.rows * self.sizes[0]

    @property
    def outputs(self) -> int:
        return self.rows * self.sizes[1]

    @property
    def memory(self) -> int:
        return (self.room + self.sizes[1]) * self.recurrent

    @property
    def weights(self) -> int:
        return 1 + self.sizes[1] * (2 + 2 * self.sizes[0])

    @property
    def units(self) -> int:
        return self.first_hidden_unit + self.room + WIDTH + self.outputs

    @property
    def first_hidden(self) -> int:
        return self.sizes[0]

    @property
    def first_output(self) -> int:
        return self.sizes[0] + self.room

    @property
    def first_hidden_unit(self) -> int:
        return self.inputs + 2 * self.memory

    def check(self, vector: NDArray[Any]) -> None:
        if np.ndim(vector) != 1:
            raise OutplayError(f"The network {self} takes a flat vector, not one of shape {np.shape(vector)}.")
        self.check_each(np.asarray(vector)[None])

    def check_each(self, vectors: NDArray[Any]) -> None:
        vectors = np.ascontiguousarray(vectors, np.float32)
        limits = *self.sizes, self.room, self.memory, self.first_hidden_unit
        if not np.isfinite(vectors).all() or not _all_sound(vectors, *limits):
            raise OutplayError(
                f"These numbers do not describe a {self}. Its vectors come from neat, or from its `flatten`."
            )

    def unflatten(self, vector: NDArray[Any]) -> list[Link]:
        """The links in the order in which they are computed. Each node's begin with one from BIAS."""
        self.check(vector)
        numbers, links = iter(np.asarray(vector, np.float32).tolist()), []
        hidden = range(self.first_hidden, self.first_hidden + int(next(numbers)))
        for node in *hidden, *range(self.first_output, self.first_output + self.sizes[1]):
            links.append(Link(BIAS, node, next(numbers)))
            for _ in range(int(next(numbers))):
                unit = int(next(numbers))
                is_hidden = unit >= self.first_hidden_unit
                source = unit - self.first_hidden_unit + self.first_hidden if is_hidden else unit
                links.append(Link(source, node, next(numbers), not is_hidden and unit >= self.first_hidden))
        return links

    def flatten(self, links: Iterable[tuple[Any, ...]]) -> Floats:
        """The inverse of `unflatten`. A link that is not delayed comes from an input or an earlier hidden node."""
        links, outputs = [Link(*link) for link in links], range(self.first_output, self.first_output + self.sizes[1])
        last = max((node for link in links for node in link[:2] if node < self.first_output), default=0)
        hidden = range(self.first_hidden, last + 1)
        nodes: dict[int, list[float]] = {node: [0, 0] for node in (*hidden, *outputs)}
        for source, target, weight, delayed in links:
            is_forward = BIAS <= source < min(target, self.first_output)
            if target not in nodes or not (self.recurrent and source in nodes if delayed else is_forward):
                raise OutplayError(f"A {self} cannot have this link, from node {source} to node {target}.")
            if source == BIAS:
                nodes[target][0] += weight
            else:
                is_direct = delayed or source < self.first_hidden
                nodes[target][1] += 1
                nodes[target] += source if is_direct else source - self.first_hidden + self.first_hidden_unit, weight
        return np.array([len(hidden), *(number for node in nodes.values() for number in node)], np.float32)

    def initial(self, rng: np.random.Generator) -> Floats:
        """Every input is linked to every output, and there are no hidden nodes."""
        inputs, outputs = self.sizes
        nodes = np.zeros((outputs, 1 + inputs, 2), np.float32)
        nodes[:, 0, 1], nodes[:, 1:, 0] = inputs, np.arange(inputs)
        nodes[:, 1:, 1] = rng.normal(0, inputs**-0.5, (outputs, inputs))
        return np.insert(nodes.ravel(), 0, 0)

    def bindings(self) -> Bindings:
        own = {ROWS: self.rows, ROOM: self.room, compute: _compute}
        return {**super().bindings(), **own, **activations.bindings(self.activation)}


def _compute(weights: Floats, start: int, units: Floats, active: Any) -> None:
    hidden, first_hidden = int(weights[start]), INPUTS + 2 * MEMORY
    for row in range(ROWS):
        at = start + 1
        for node in range(hidden):
            total, at = _weighted_sum(weights, at, units, row)
            # This spills over the nodes that are yet to be computed, or into the gap.
            store_vector(units, first_hidden + node, activate(splat(total)))
        for output in range(OUTPUTS // ROWS):
            total, at = _weighted_sum(weights, at, units, row)
            units[FIRST_OUTPUT + row * (OUTPUTS // ROWS) + output] = total
    if MEMORY > 0:
        for node in range(ROOM):
            units[INPUTS + MEMORY + node] = select(node < hidden, _clipped(units[first_hidden + node]), 0)
        for output in range(OUTPUTS):
            units[INPUTS + MEMORY + ROOM + output] = _clipped(units[FIRST_OUTPUT + output])


def _weighted_sum(weights: Floats, at: int, units: Floats, row: int) -> tuple[float, int]:
    """For the node at `weights[at]`. Also gives where the next one is."""
    total, end = weights[at], at + 2 + 2 * int(weights[at + 1])
    at += 2
    while at < end:
        unit = int(weights[at])
        total += weights[at + 1] * units[select(ROWS > 1 and unit < INPUTS, unit + row * (INPUTS // ROWS), unit)]
        at += 2
    return total, end


def _clipped(value: float) -> float:
    """So that no loop can grow without bound."""
    return select(abs(value) < 1, value, select(value > 0, 1, -1))


def _are_sound(vectors: Floats, inputs: int, outputs: int, room: int, memory: int, first_hidden: int) -> int:
    """Whether every node lies within its vector, and reads only the units that are set by then."""
    for index in range(len(vectors)):
        vector, at = vectors[index], 1
        if len(vector) == 0 or not _is_whole(vector[0], 0, room + 1):
            return 0
        hidden = int(vector[0])
        for node in range(hidden + outputs):
            if at + 2 > len(vector) or not _is_whole(vector[at + 1], 0, (len(vector) - at) // 2):
                return 0
            end = at + 2 + 2 * int(vector[at + 1])
            for link in range(at + 2, end, 2):
                if not (
                    _is_whole(vector[link], 0, inputs + min(hidden, memory))
                    or _is_whole(vector[link], inputs + room, inputs + memory)
                    or _is_whole(vector[link], first_hidden, first_hidden + min(node, hidden))
                ):
                    return 0
            at = end
    return 1


def _is_whole(number: float, low: int, beyond: int) -> bool:
    return low <= number < beyond and number == int(number)


_all_sound = Kernel(_are_sound)
