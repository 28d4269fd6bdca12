"""Our own convolutions, against the formula in float64."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import outplay as op
from outplay.networks.batches import batches_for
from outplay.networks.network import Network

LAYOUTS = [op.Board((2, 4, 5), 7, [(32, 5), (64, 3), (32, 1)], (40, 9)), op.Board((3, 2), 1, [(32, 3)], ())]


def looked_up(layout, weights, planes):
    (patterns, parities), sums = layout.tables(weights), np.zeros((*planes.shape[1:], layout.convolutions[0][0]))
    states = np.where((planes > 0).any(0), (planes > 0).argmax(0) + 1, 0)
    for plane, biases in enumerate(parities):
        sums += np.isin(states, range(1, plane + 2)).sum() % 2 * biases.reshape(sums.shape)
    for table, step in zip(patterns, [(0, 1), (1, 0), (1, 1), (1, -1)], strict=True):
        for first in np.ndindex(states.shape):
            cells = first + np.outer(range(layout.line), step)
            if len(cells) and (cells >= 0).all() and (cells < states.shape).all():
                sums[*cells.T] += table[int("".join(map(str, states[*cells.T])), len(planes) + 1)]
    return 8 * sums


def formula(layout, weights, inputs):
    layers, values = layout.unflatten(weights), np.moveaxis(inputs.reshape(-1, *layout.shape), 1, 3)
    added = np.array([looked_up(layout, weights, planes) for planes in inputs.reshape(-1, *layout.shape)])
    for _, side in layout.convolutions:
        (matrix, biases), border = layers.pop(0), [(0, 0), *[(side // 2, side // 2)] * 2, (0, 0)]
        patches = sliding_window_view(np.pad(values, border), (side, side), (1, 2))
        sums = np.einsum("nyxcij,ijco->nyxo", patches, matrix.reshape(side, side, values.shape[3], -1))
        values, added = np.maximum(sums + added + biases.reshape(sums.shape[1:]), 0), 0
    for matrix, biases in layers:
        values = np.maximum(outputs := values.reshape(len(inputs), -1) @ matrix + biases, 0)
    return outputs


def made_up(layout):
    rng = np.random.default_rng(0)
    weights = layout.initial(rng) + rng.normal(0, 0.01, layout.weights)
    return rng, np.float32(weights), rng.standard_normal((13, layout.inputs), np.float32)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_outputs_are_the_formulas_and_do_not_depend_on_the_batch(layout):
    _, weights, inputs = made_up(layout)
    outputs = batches_for(layout, weights, 16).predict(inputs)
    np.testing.assert_allclose(outputs, formula(layout, np.float64(weights), inputs), atol=1e-4)
    assert np.array_equal(outputs, batches_for(layout, weights, 4).predict(inputs))
    assert np.array_equal(outputs, list(map(Network(layout, weights).outputs, inputs)))


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_gradients_match_finite_differences(layout):
    rng, weights, inputs = made_up(layout)
    batches, slopes = batches_for(layout, weights, 16), rng.normal(size=(len(inputs), layout.outputs))
    for count in 16, len(inputs):  # The larger batch must leave nothing behind.
        batches.forward(inputs, np.arange(count) % len(inputs))
        batches.slopes[:] = np.resize(slopes, batches.slopes.shape)
        batches.backward()
    numbers = np.arange(layout.weights)
    for places in (part.ravel() for layer in (layout.tables(numbers), *layout.unflatten(numbers)) for part in layer):
        nudge = np.zeros(layout.weights)
        nudge[places] = 1e-8 * rng.normal(size=len(places))
        above, below = ((formula(layout, weights + way * nudge, inputs) * slopes).sum() for way in (1, -1))
        assert batches.gradient @ nudge == pytest.approx((above - below) / 2, rel=2e-3)


@pytest.mark.parametrize(
    "arguments", [((9,), 2), ((3, 3), 2, [(20, 3)]), ((3, 3), 2, [(32, 2)]), ((3, 3), 2, []), ((3, 3), 0)]
)
def test_an_impossible_shape_is_refused(arguments):
    with pytest.raises(op.OutplayError):
        op.Board(*arguments)
