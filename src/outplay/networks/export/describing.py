"""Each kind of network, as steps of a program."""

import collections
import math

import numpy as np

from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.export.program import Program, Vector
from outplay.networks.graph import BIAS, Graph, Link
from outplay.networks.layout import Layout
from outplay.networks.modules import Convolutional, Custom
from outplay.networks.residual import Residual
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
            return _convolutional(program, x, layout, weights)
        case Custom() | Residual():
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


def _convolutional(program: Program, x: Vector, layout: Convolutional, weights: Floats) -> Vector:
    shape, at = layout.shape, 0

    def take(*lengths: int) -> Floats:
        nonlocal at
        start, at = at, at + math.prod(lengths)
        return weights[start:at].reshape(lengths)

    for channels, side, stride in layout.convolutions:
        x, shape = program.convolve(x, shape, take(channels, shape[0], side, side), take(channels), stride, stride == 1)
        x = program.apply(layout.activation, x)
    if layout.waves:
        down, across = (np.cos(np.outer(np.arange(n) + 0.5, np.arange(layout.waves)) * np.pi / n) for n in shape[1:])
        x = program.normalise(program.dense(x, np.kron(down, across)))
    for size in layout.hidden:
        x = program.apply(layout.activation, program.dense(x, take(size, x.size).T, take(size)))
    return program.dense(x, take(layout.last, x.size).T, take(layout.last))
