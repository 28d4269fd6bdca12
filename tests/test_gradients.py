import itertools

import numpy as np
import pytest

import outplay as op
from outplay.networks.batches import batches_for
from outplay.networks.network import Network

FUNCTIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh, "sigmoid": lambda x: 1 / (1 + np.exp(-x))}
LAYOUTS = [
    op.Dense((3, 2)),
    op.Dense((5, 16, 33, 4), "relu"),
    op.Dense((17, 7, 3), "sigmoid"),
    op.Dense((4, 9, 1), "tanh", rows=3),
    op.Dense((3, 18, 5, 2), "tanh", recurrent=True),
]


def formula(layout, weights, inputs):
    """In float64. To a recurrent network the rows are one sequence."""
    layers, memory, results = layout.unflatten(weights.astype(float)), np.zeros(layout.memory), []
    for row in inputs.reshape(-1, layout.sizes[0]):
        values = np.append(row, memory)
        for index, (matrix, biases) in enumerate(layers):
            values = values @ matrix + biases
            if layout.recurrent and index == 0:
                values = memory = np.tanh(values)
            elif index < len(layers) - 1:
                values = FUNCTIONS[layout.activation](values)
        results.append(values)
    return np.reshape(results, (len(inputs), -1))


def loss_by_formula(outputs, targets, loss, output):
    powers = np.exp(outputs)
    values = {"linear": outputs, "sigmoid": powers / (1 + powers), "softmax": powers / powers.sum(1)[:, None]}[output]
    if loss == "quadratic":
        return np.square(values - targets).sum() / 2 / len(outputs)
    misses = (1 - targets) * np.log(1 - values) if output == "sigmoid" else 0
    return -(targets * np.log(values) + misses).sum() / len(outputs)


LOSSES = [("quadratic", name) for name in ("linear", "sigmoid", "softmax")]
LOSSES += [("cross-entropy", "softmax"), ("cross-entropy", "sigmoid")]


@pytest.mark.parametrize(
    ("layout", "objective"), [*zip(LAYOUTS, LOSSES, strict=True), (LAYOUTS[1], LOSSES[3])], ids=str
)
def test_gradients_match_finite_differences(layout, objective):
    rng, model = np.random.default_rng(0), op.Model(layout, loss=objective[0], output=objective[1])
    weights = model.to_vector() + rng.normal(0, 0.1, layout.weights).astype(np.float32)
    inputs, targets = rng.normal(size=(7, layout.inputs)), rng.dirichlet(np.ones(layout.outputs), 7)
    loss, gradient = model.from_vector(weights).gradient(inputs, targets)

    def measured(nudge):
        return loss_by_formula(formula(layout, weights + nudge, inputs), targets, *objective)

    assert loss == pytest.approx(measured(0), rel=1e-4)
    slopes = [(measured(nudge) - measured(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(layout.weights)]
    np.testing.assert_allclose(gradient, slopes, rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_play_and_batches_give_the_formulas_outputs(layout):
    rng = np.random.default_rng(1)
    weights, inputs = rng.normal(0, 0.4, layout.weights).astype(np.float32), rng.normal(size=(9, layout.inputs))
    network, expected = Network(layout, weights), formula(layout, weights, inputs)
    np.testing.assert_allclose([network.outputs(row) for row in inputs], expected, atol=1e-4)
    np.testing.assert_allclose(op.Model(layout).from_vector(weights).compute(inputs), expected, atol=1e-4)


def test_sequences_of_several_lengths_have_the_sum_of_their_gradients():
    layout, rng = LAYOUTS[-1], np.random.default_rng(2)
    batches = batches_for(layout, rng.normal(0, 0.3, layout.weights), 16)
    source, slopes = rng.normal(size=(9, 21)).astype(np.float32), rng.normal(size=(9, 2))

    def gradient(picks, steps):
        batches.forward(source, np.array(picks), np.array(steps))
        batches.slopes[: len(picks)] = slopes[picks]
        batches.backward()
        return batches.gradient.copy()

    apart = sum(gradient(picks, [1] * len(picks)) for picks in ([0, 1, 2, 3], [4, 5, 6], [7], [8]))
    np.testing.assert_allclose(gradient([0, 4, 7, 8, 1, 5, 2, 6, 3], [4, 2, 2, 1]), apart, atol=1e-5)


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_descent_follows_pytorch(optimiser):
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(3)
    model = op.Model((6, 40, 3), "tanh", loss="cross-entropy", optimiser=optimiser, rate=0.02)
    peer = torch.nn.Sequential(torch.nn.Linear(6, 40), torch.nn.Tanh(), torch.nn.Linear(40, 3))
    for layer, (matrix, biases) in zip(peer[::2], model.layout.unflatten(model.to_vector()), strict=True):
        layer.weight.data, layer.bias.data = torch.tensor(matrix.T.copy()), torch.tensor(biases)
    wrapped = op.Model(peer, shape=(6,), loss="cross-entropy", optimiser=optimiser, rate=0.02)
    stepper = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[optimiser](peer.parameters(), lr=0.02)
    inputs, labels = rng.normal(size=(50, 6)).astype(np.float32), rng.integers(3, size=50)
    for _ in range(20):
        stepper.zero_grad()
        (loss := torch.nn.functional.cross_entropy(peer(torch.tensor(inputs)), torch.tensor(labels))).backward()
        stepper.step()
        for ours in model, wrapped:
            assert ours.descend(inputs, labels) == pytest.approx(loss.item(), rel=1e-4)


def test_a_convolutional_network_finds_a_bar_anywhere():
    pytest.importorskip("torch")
    pictures, labels = np.zeros((60, 1, 7, 7)), np.arange(60) % 2
    for index, (line, start) in enumerate(itertools.product(range(6), range(5))):
        pictures[2 * index, 0, line, start : start + 3] = pictures[2 * index + 1, 0, start : start + 3, line] = 1
    layout = op.Convolutional((1, 7, 7), 2, [(4, 2, 1), (6, 3, 2)], hidden=[8])
    assert sum(parameter.numel() for parameter in layout.build().parameters()) == layout.weights
    model = op.Model(layout, loss="cross-entropy")
    model.fit(pictures, labels, epochs=80)
    assert (model.compute(pictures).argmax(1) == labels).all()
    assert op.Convolutional((28, 28), 10, [(8, 2, 1), (16, 2, 1)]).weights == 126_018


@pytest.mark.parametrize(
    ("inputs", "targets", "problem"),
    [
        ([[1, 2, 3]], [[1]], "2 numbers for each case"),
        ([[1, 2], [3, 4]], [[1]], "2 inputs, but 1 targets"),
        ([[1, np.nan]], [[1]], "NaN"),
        ([[1, "a"]], [[1]], "must be numbers"),
    ],
)
def test_bad_examples_are_refused(inputs, targets, problem):
    with pytest.raises(op.OutplayError, match=problem):
        op.Model((2, 1)).fit(inputs, targets)


def test_waves_carry_a_position_to_places_never_seen():
    pytest.importorskip("torch")
    pictures, rows = np.zeros((32, 1, 32, 32)), np.arange(32)
    pictures[rows, 0, rows, 5] = 1
    model = op.Model(op.Convolutional((1, 32, 32), 1, [(4, 2, 2)], waves=3), rate=0.003)
    taught = rows // 2 % 2 == 0
    model.fit(pictures[taught], rows[taught, None] / 32, epochs=300)
    assert np.abs(model.compute(pictures)[~taught, 0] - rows[~taught] / 32).mean() < 0.06  # The mean alone gives 0.25.
