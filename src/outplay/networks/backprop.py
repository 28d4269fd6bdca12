"""A dense network's forward and backward passes over a batch, as kernels. One build serves every size of network.

A layer's values are a matrix in `units`, with a row for each case and a last column of ones, which the biases
multiply. `slopes` is laid out alike, and holds the loss's slope at each unit. A row of `plan` describes a layer.

A recurrent network's batch is a set of sequences, longest first: every first step, then every second step, and so
on. `steps` counts the cases in each, and ends with 0. Only a first step takes its memory from the source.
"""

from typing import Any

from outplay.native.linker import constant
from outplay.native.primitives import WIDTH, Floats, Ints, load_vector, store_vector
from outplay.networks.activations import activate, carry_back, tanh, through_tanh
from outplay.networks.product import multiply

RECURRENT: bool = constant("whether the first hidden layer feeds itself")
SIZE, STRIDE, VALUES, MATRIX = range(4)  # Places in a row of `plan`. MATRIX is that of the weights that leave it.
CASES, ROWS, TO_INPUTS = range(3)  # Places in `job`. The last says whether the slopes at the inputs are wanted.


def forward(
    source: Floats,
    picks: Ints,
    scaling: Floats,
    weights: Floats,
    units: Floats,
    outputs: Floats,
    plan: Ints,
    job: Ints,
    steps: Ints,
    panel: Floats,
) -> int:
    """Each pick is a row of `source`. `scaling` has the inputs' centres, then their factors."""
    count, last, width = job[CASES] * job[ROWS], len(plan) - 1, plan[0, SIZE]
    for case in range(job[CASES]):
        for row in range(job[ROWS]):
            given, at = source[picks[case]], (case * job[ROWS] + row) * plan[0, STRIDE]
            for i in range(width):
                units[at + i] = (given[row * width + i] - scaling[0, i]) * scaling[1, i]
            units[at + width] = 1
    for layer in range(last):
        first, step, earlier = 0, 0, 0
        while first < count:
            repeats = RECURRENT and layer == 0
            cases = steps[step] if repeats else count
            if first > 0:
                _remember(units, plan, earlier, first, cases)
            _layer(weights, units, plan, layer, first, cases, panel)
            first, step, earlier = first + cases, step + 1, first
    for case in range(count):
        for j in range(plan[last, SIZE]):
            outputs[case * plan[last, SIZE] + j] = units[plan[last, VALUES] + case * plan[last, STRIDE] + j]
    return 0


def _remember(units: Floats, plan: Ints, earlier: int, first: int, cases: int) -> None:
    memory = plan[1, SIZE]
    for case in range(cases):
        source = plan[1, VALUES] + (earlier + case) * plan[1, STRIDE]
        target = (first + case) * plan[0, STRIDE] + plan[0, SIZE] - memory
        for i in range(memory):
            units[target + i] = units[source + i]


def _layer(weights: Floats, units: Floats, plan: Ints, layer: int, first: int, cases: int, panel: Floats) -> None:
    below, above = plan[layer], plan[layer + 1]
    begin = above[VALUES] + first * above[STRIDE]
    given, matrix = (below[VALUES] + first * below[STRIDE], below[STRIDE], 1), (below[MATRIX], above[SIZE], 1)
    multiply(units, (begin, above[STRIDE]), units, given, weights, matrix, (cases, below[SIZE] + 1, above[SIZE]), panel)
    if layer + 2 < len(plan):
        for row in range(begin, begin + cases * above[STRIDE], above[STRIDE]):
            for at in range(row, row + above[SIZE], WIDTH):
                total = load_vector(units, at)
                store_vector(units, at, tanh(total) if RECURRENT and layer == 0 else activate(total))
            units[row + above[SIZE]] = 1


def backward(
    given: Floats,
    weights: Floats,
    units: Floats,
    slopes: Floats,
    gradient: Floats,
    plan: Ints,
    job: Ints,
    steps: Ints,
    panel: Floats,
) -> int:
    """`given` is the loss's slope at each output of the last `forward`."""
    count, last = job[CASES] * job[ROWS], len(plan) - 1
    for case in range(count):
        for j in range(plan[last, SIZE]):
            slopes[plan[last, VALUES] + case * plan[last, STRIDE] + j] = given[case * plan[last, SIZE] + j]
    for layer in range(last - 1, -1, -1):
        below, above = plan[layer], plan[layer + 1]
        values, onward = (below[VALUES], 1, below[STRIDE]), (above[VALUES], above[STRIDE], 1)
        shape = below[SIZE] + 1, count, above[SIZE]
        multiply(gradient, (below[MATRIX], above[SIZE]), units, values, slopes, onward, shape, panel)
        if layer > 0 or job[TO_INPUTS]:
            into, matrix = (below[VALUES], below[STRIDE]), (below[MATRIX], 1, above[SIZE])
            multiply(slopes, into, slopes, onward, weights, matrix, (count, above[SIZE], below[SIZE]), panel)
            if RECURRENT and layer == 1:
                _back_through_time(weights, units, slopes, plan, count, steps, panel)
            elif layer > 0:
                for row in range(below[VALUES], below[VALUES] + count * below[STRIDE], below[STRIDE]):
                    for at in range(row, row + below[SIZE], WIDTH):
                        store_vector(slopes, at, carry_back(load_vector(units, at), load_vector(slopes, at)))
    return 0


def _back_through_time(
    weights: Floats, units: Floats, slopes: Floats, plan: Any, count: int, steps: Ints, panel: Floats
) -> None:
    """The slopes at the memory that a step was given go in the inputs' part of `slopes`, which has no other use."""
    memory, stride, step, first = plan[1, SIZE], plan[1, STRIDE], 0, count
    while steps[step] > 0:
        step += 1
    while step > 0:
        step -= 1
        first -= steps[step]
        begin = plan[1, VALUES] + first * stride
        for case in range(steps[step]):
            for i in range(0, memory, WIDTH):
                at = begin + case * stride + i
                slope = load_vector(slopes, at)
                if case < steps[step + 1]:
                    slope = slope + load_vector(slopes, case * plan[0, STRIDE] + i)
                store_vector(slopes, at, through_tanh(load_vector(units, at), slope))
        matrix, shape = ((plan[0, SIZE] - memory) * memory, 1, memory), (steps[step], memory, memory)
        multiply(slopes, (0, plan[0, STRIDE]), slopes, (begin, stride, 1), weights, matrix, shape, panel)
