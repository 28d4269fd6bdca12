import numpy as np
import pytest

import outplay as op
from outplay.networks.network import Network

FUNCTIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "sigmoid": lambda x: 1 / (1 + np.exp(-x))}


@pytest.mark.parametrize(
    ("sizes", "activation"),
    [((3, 2), "relu"), ((14, 6, 3), "relu"), ((40, 70, 20, 33), "tanh"), ((5, 130, 17, 4, 1), "sigmoid")],
)
def test_outputs_match_the_formula(sizes, activation):
    layout, rng = op.Dense(sizes, activation), np.random.default_rng(0)
    weights = rng.normal(size=layout.weights).astype(np.float32)
    network, layers = Network(layout, weights), layout.unflatten(weights)
    assert np.array_equal(layout.flatten(layers), weights) and layout.is_bias().sum() == sum(sizes[1:])
    for inputs in rng.normal(size=(20, sizes[0])) * (rng.random((20, sizes[0])) < 0.6):
        values = inputs @ layers[0][0] + layers[0][1]
        for matrix, biases in layers[1:]:
            values = FUNCTIONS[activation](values) @ matrix + biases
        np.testing.assert_allclose(network.outputs(inputs), values, rtol=1e-4, atol=1e-4)
        legal = np.append(rng.random(sizes[-1] - 1) < 0.5, True)
        assert network.act(inputs.tolist(), legal) == np.where(legal, values, -np.inf).argmax()


@pytest.mark.parametrize(
    ("inputs", "legal", "problem"),
    [
        ([1, 2], None, "takes 3 numbers"),
        (["a", 1, 2], None, "takes 3 numbers"),
        ([1, np.nan, 2], None, "NaN"),
        ([1, 2, 3], [False, False], "no action"),
        ([1, 2, 3], [1], "mask"),
    ],
)
def test_bad_input_is_refused(inputs, legal, problem):
    with pytest.raises(op.OutplayError, match=problem):
        Network(op.Dense((3, 2)), np.ones(8)).act(inputs, legal)
