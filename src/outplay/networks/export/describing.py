"""Each kind of network, as steps of a program."""

import collections
import functools
import math

import numpy as np

from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.board import Board
from outplay.networks.dense import Dense
from outplay.networks.export.boards import describe_board
from outplay.networks.export.program import Program, Vector
from outplay.networks.export.sprites import describe_features
from outplay.networks.graph import BIAS, Graph, Link
from outplay.networks.layout import Layout
from outplay.networks.modules import Convolutional, Custom, LayeredLayout
from outplay.networks.residual import HEAD_CHANNELS, HEAD_UNITS, Residual
from outplay.networks.sprites import Sprites, cosines
from outplay.networks.table import Table


def describe(program: Program, x: Vector, layout: Layout, weights: Floats) -> Vector:
    """Add the steps that run a network on `x`, and give its outputs."""
    match layout:
        case Dense():
            return _dense(program, x, layout, weights)
        case Graph():
            return _graph(program, x, layout, layout.unflatten(weights))
        case Table():
            return program.look_up(x, *_sorted_rows(layout, weights))
        case Convolutional():
            return _convolutional(program, x, layout, _Layers(program, layout, weights))
        case Residual():
            return _residual(program, x, layout, _Layers(program, layout, weights))
        case Board():
            return describe_board(program, x, layout, weights)
        case Sprites():
            features = describe_features(program, x, layout, weights)
            return _dense(program, features, layout.head, weights[: layout.head.weights])
        case Custom():
            (runner := layout.runner())(weights, np.zeros((1, layout.inputs), np.float32))  # This loads the weights.
            return program.run_module(x, runner.module, layout.shape, layout.outputs)
    raise OutplayError(f"A {layout} network cannot be exported. Train one by ppo, dqn, q or evolution.")


def _dense(program: Program, x: Vector, layout: Dense, weights: Floats) -> Vector:
    *hidden, last = layout.unflatten(weights)
    if layout.recurrent:
        x = program.join(x, program.remember(layout.memory))
        x = program.next_memory = program.apply("tanh", program.dense(x, *hidden.pop(0)))
    for layer in hidden:
        x = program.apply(layout.activation, program.dense(x, *layer))
    return program.dense(x, *last)


def _graph(program: Program, x: Vector, layout: Graph, links: list[Link]) -> Vector:
    """Nodes that do not depend on each other make one dense layer, over just the units that they read."""
    into, depths = collections.defaultdict[int, list[Link]](list), dict[int, int]()
    for link in links:
        into[link.target].append(link)
    outputs = [node for node in into if node >= layout.first_output]
    for node in into:
        if node < layout.first_output:
            depths[node] = 1 + max(0 if link.delayed else depths.get(link.source, 0) for link in into[node])
    layers = [[node for node in depths if depths[node] == depth] for depth in sorted(set(depths.values()))]
    # Where in `x` each node's value lies, for each row: by the node, and by whether it is from the move before.
    places = {(node, False): np.arange(node, layout.inputs, layout.sizes[0]) for node in range(layout.sizes[0])}

    def keep(nodes: list[int], values: Vector, delayed: bool = False) -> Vector:
        for index, node in enumerate(nodes):
            places[node, delayed] = x.size + np.arange(index, values.size, len(nodes))
        return program.join(x, values)

    def sums(nodes: list[int]) -> Vector:
        read = {(link.source, link.delayed) for node in nodes for link in into[node] if link.source != BIAS}
        sources = sorted(read or {(0, False)})  # A layer needs an input, even if all its weights are zero.
        rows = {source: row for row, source in enumerate([*sources, (BIAS, False)])}
        block = np.zeros((len(rows), len(nodes)))
        for column, node in enumerate(nodes):
            for link in into[node]:
                block[rows[link.source, link.delayed], column] += link.weight
        return program.dense(program.pick(x, np.stack([places[each] for each in sources], 1)), block[:-1], block[-1])

    if layout.recurrent:
        x = keep(list(into), program.remember(len(into)), delayed=True)
    for nodes in layers:
        x = keep(nodes, program.apply(layout.activation, sums(nodes)))
    result = sums(outputs)
    if layout.recurrent:
        program.next_memory = program.clip(program.pick(keep(outputs, result), [places[n, False] for n in into]), 1)
    return result


def _sorted_rows(layout: Table, weights: Floats) -> tuple[np.ndarray, Floats]:
    """A first row of zeros answers for the observations that were never seen."""
    keys, rows = layout.entries(weights)
    order = keys.argsort()
    return np.insert(keys[order], 0, 0), np.insert(rows[order], 0, 0, 0)


class _Layers:
    """Adds the layers of a PyTorch network to a program, taking their weights in turn. `shape` is that of the maps."""

    def __init__(self, program: Program, layout: LayeredLayout, weights: Floats) -> None:
        self._program, self._left, self.shape = program, weights, layout.shape

    def convolve(self, x: Vector, channels: int, side: int, stride: int = 1) -> Vector:
        filters, biases = self._take(channels, self.shape[0], side, side), self._take(channels)
        x, self.shape = self._program.convolve(x, self.shape, filters, biases, stride, padded=stride == 1)
        return x

    def dense(self, x: Vector, size: int) -> Vector:
        return self._program.dense(x, self._take(size, x.size).T, self._take(size))

    def _take(self, *lengths: int) -> Floats:
        taken, self._left = np.split(self._left, [math.prod(lengths)])
        return taken.reshape(lengths)


def _convolutional(program: Program, x: Vector, layout: Convolutional, layers: _Layers) -> Vector:
    for stage in layout.convolutions:
        x = program.apply(layout.activation, layers.convolve(x, *stage))
    if count := layout.waves:
        down, across = (cosines(side, count) for side in layers.shape[1:])
        x = program.normalise(program.dense(x, np.kron(down, across)))
    for size in layout.hidden:
        x = program.apply(layout.activation, layers.dense(x, size))
    return layers.dense(x, layout.last)


def _residual(program: Program, x: Vector, layout: Residual, layers: _Layers) -> Vector:
    relu = functools.partial(program.apply, "relu")
    x = relu(layers.convolve(x, layout.channels, 3))
    for channels in layout.hidden:
        x = relu(program.add(x, layers.convolve(relu(layers.convolve(x, channels, 3)), channels, 3)))
    x = relu(layers.convolve(x, HEAD_CHANNELS, 1))
    return layers.dense(relu(layers.dense(x, HEAD_UNITS)), layout.last)
