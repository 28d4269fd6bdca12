"""Every kind of network, in every format, chooses as the agent does. `make test-all` tries 10,000 observations."""

import functools
import itertools
import os

import numpy as np
import pytest
from exported import GAME_LENGTH, RATED_IN_PYTHON, Cases, run_exported
from support import ROOT

import outplay as op
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.survey import survey
from outplay.native.kernel import Kernel
from outplay.networks.choosing import FRACTIONS
from outplay.networks.graph import BIAS
from outplay.networks.guide import Guide
from outplay.networks.modules import Custom
from outplay.networks.network import Network
from outplay.networks.residual import Residual
from outplay.networks.table import Table, enter, key_of

COUNT, ROUNDING = int(os.environ.get("OUTPLAY_OBSERVATIONS", 1000)), 1e-4
PLACES = "onnx", "gcc", "js", "py"
ALSO_AS_CPP = "odd table", "recurrent and mixed", "recurrent graph", "waves"
SAVED = ROOT / "tests" / "saved" / "format-2"


def made_up(layout, mixed=False):
    rng = np.random.default_rng(0)
    return op.Agent(layout, rng.normal(0, 0.5, layout.weights), None, "ga", mixed), None


def tangled(graph):
    """Links at random among 7 hidden nodes, some of them repeated, and one output that has only its bias."""
    rng, links = np.random.default_rng(1), []
    nodes = [*range(graph.first_hidden, graph.first_hidden + 7), *range(graph.first_output, graph.first_output + 3)]
    nodes = nodes[: 7 + graph.sizes[1]]
    for node in nodes:
        links.append((BIAS, node, rng.normal(0, 0.3)))
        if node != graph.first_output + 2:
            links += [(int(source), node, rng.normal()) for source in rng.integers(min(node, nodes[6] + 1), size=4)]
            links += [(int(rng.choice(nodes)), node, rng.normal(0, 0.5), True)] * graph.recurrent
    return op.Agent(graph, graph.flatten(links), None, "neat"), None


def trained(run, game):
    """With the observations of real games."""
    seen = survey(Rollouts(Runner(op.make_game(game)), None), 600, 100).observations
    return op.load(SAVED / run), np.resize(seen, (COUNT, seen.shape[1]))


def table_of_odd_numbers():
    """It knows half of the observations, which run from the least float32 to the greatest."""
    rng, table = np.random.default_rng(2), Table(3, 4)
    numbers = rng.integers(0x7F800000, size=(600, 3), dtype=np.uint32).view(np.float32)
    edges = np.float32([0, 1, 2, 0.5, 2**0.5, 1e-45, 3.4028235e38, 1 - 2**-24, 1 + 2**-23])
    numbers[::2] = rng.choice(edges, (300, 3))
    numbers *= rng.choice(np.float32([-1, 1]), numbers.shape)
    vector, _ = table.regrown(300, *np.zeros((2, table.weights), np.float32))
    place = Kernel(_place_of, table.bindings())
    for row in numbers[:300]:
        at = place(vector, np.pad(row, (0, 64)), np.zeros(3, np.int32))
        vector[at : at + 4] = rng.normal(size=4)
    return op.Agent(table, vector, None, "q"), numbers[rng.integers(600, size=COUNT)]


def _place_of(vector, inputs, active):
    return enter(vector, key_of(inputs, active))


AGENTS = {
    "scaled inputs": lambda: trained("cartpole-dqn-run", "cartpole"),
    "q": lambda: trained("gridworld-q-run", "gridworld"),
    "odd table": table_of_odd_numbers,
    "recurrent and mixed": lambda: made_up(op.Dense((3, 4, 3, 5), "sigmoid", recurrent=True), mixed=True),
    "per-action": lambda: made_up(op.Dense((3, 4, 1), "tanh", rows=3)),
    "recurrent graph": lambda: tangled(op.Graph((3, 3), recurrent=True)),
    "per-action graph": lambda: tangled(op.Graph((2, 1), "tanh", rows=3)),
    "convolutions": lambda: made_up(op.Convolutional((2, 3, 5), 3, [(2, 2, 1), (2, 3, 2)], (3,))),
    "board": lambda: made_up(op.Board((2, 2, 3), 3, [(32, 3), (32, 1)], (4,), 2)),
    "waves": lambda: made_up(op.Convolutional((3, 2), 3, [(2, 3, 1)], (), "tanh", 2)),
}


@functools.cache
def reference(kind):
    """The agent, its cases, and what the machine code of training makes of them."""
    (agent, seen), rng = AGENTS[kind](), np.random.default_rng(3)
    inputs, actions = agent.layout.inputs, agent.layout.outputs
    if seen is None:
        seen = (rng.normal(size=(COUNT, inputs)) * (rng.random((COUNT, inputs)) < 0.8)).astype(np.float32)
    legal = rng.random((COUNT, actions)) < 0.7
    legal[np.arange(COUNT), rng.integers(actions, size=COUNT)] = True
    draws = rng.integers(FRACTIONS, size=COUNT)
    network, expected = Network(agent.layout, agent.weights), np.zeros((COUNT, 1 + actions), np.float32)
    for case in range(COUNT):
        if case % GAME_LENGTH == 0:
            network.memory[:] = 0
        if agent.mixed:
            network.draw[0] = draws[case]
        expected[case, 0] = network.act(seen[case], legal[case])
        expected[case, 1:] = network._outputs
    return agent, Cases(np.float32((draws + 0.5) / FRACTIONS), legal, seen), expected


def assert_alike(found, expected, cases, where, mixed=False):
    rated, outputs = RATED_IN_PYTHON if where == "py" else None, expected[:, 1:]
    rounding = ROUNDING * max(np.abs(outputs).max(), 1)
    np.testing.assert_allclose(found[:rated, 1:], outputs[:rated], atol=rounding)
    differing = np.flatnonzero(found[:, 0] != expected[:, 0])
    assert len(differing) <= 5
    for case in differing:  # It must be a tie within rounding.
        theirs, ours = int(found[case, 0]), int(expected[case, 0])
        assert cases.legal[case, theirs]
        if mixed:
            shares = np.exp(outputs[case]) * cases.legal[case]
            assert np.abs(shares.cumsum() / shares.sum() - cases.draws[case]).min() < ROUNDING
        else:
            assert 0 < abs(outputs[case, theirs] - outputs[case, ours]) < rounding


@pytest.mark.parametrize(
    ("kind", "where"), [*itertools.product(AGENTS, PLACES), *itertools.product(ALSO_AS_CPP, ["g++"])]
)
def test_it_chooses_as_the_agent_does(kind, where):
    agent, cases, expected = reference(kind)
    assert len(np.unique(expected[:, 0])) > 1 and len(np.unique(expected[:, 1:])) > 5
    assert_alike(run_exported(agent, cases, where), expected, cases, where, agent.mixed)


@pytest.mark.parametrize("where", PLACES)
def test_td_exports_its_values_alone(where):
    agent, seen = op.load(SAVED / "cartpole-td-run"), np.random.default_rng(0).normal(0, 0.1, (100, 4))
    values = op.compute_all(agent.layout.value, [agent.weights], seen)[0]
    cases = Cases(np.zeros(100), np.ones((100, 1), bool), np.float32(seen))
    found = run_exported(agent, cases, where, chooses=False)
    assert_alike(found, np.column_stack([np.full(100, -1), values]), cases, where)


@pytest.mark.parametrize("where", PLACES)
def test_an_agent_that_searches_exports_its_policy_alone(where):
    guide, rng = Guide(Residual((2, 2, 3), 4, channels=2, blocks=2), players=2), np.random.default_rng(0)
    agent = op.Agent(guide, rng.normal(0, 0.3, guide.weights), None, "alphazero")
    cases = Cases(np.zeros(100), np.ones((100, 4), bool), np.float32(rng.normal(size=(100, 12))))
    expected = np.array([[agent.act(seen), *agent.outputs(seen)] for seen in cases.observations])
    assert_alike(run_exported(agent, cases, where), expected, cases, where)
    assert "network alone" in op.export(agent, "other.h").notes[0]


def test_a_module_of_your_own_goes_to_onnx_only():
    import torch

    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 2), torch.nn.GELU(), torch.nn.Flatten(), torch.nn.Linear(6, 4))
    agent, _ = made_up(Custom.of(module, (2, 3)))
    seen = np.random.default_rng(0).normal(size=(COUNT, 6)).astype(np.float32)
    outputs = agent.layout.runner()(agent.weights, seen)
    cases = Cases(np.zeros(COUNT), np.ones((COUNT, 4), bool), seen)
    assert_alike(run_exported(agent, cases, "onnx"), np.column_stack([outputs.argmax(1), outputs]), cases, "onnx")
    with pytest.raises(op.OutplayError, match="cannot be written as c. Use the format onnx"):
        op.export(agent, "bot.h")


@functools.cache
def classifier_for(features):
    """Of colour pictures with their channels last, which it has to reorder. Some pixels are missing, and some wild."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    slopes = np.add.outer(np.arange(8), np.arange(9))[..., None] * rng.normal(labels, 0.3)[:, None, None, None]
    pictures = np.float32(slopes + rng.normal(size=(200, 8, 9, 2)))
    components = None if features == "none" else 6
    classifier = op.classify(pictures, labels, features=features, components=components, hidden=4, iterations=2)
    assert len(classifier.scaler.order)
    examples = pictures[:40].reshape(40, -1).copy()
    examples[::2, 5], examples[::3, 9] = np.nan, 1e6
    return classifier, examples


@pytest.mark.parametrize(
    ("features", "where"),
    [("none", "onnx"), ("pca", "js"), ("autoencoder", "g++"), ("patches", "gcc"), ("patches", "onnx")]
    + [("kmeans", where) for where in PLACES],
)
def test_a_classifier_gives_the_same_probabilities(features, where):
    classifier, examples = classifier_for(features)
    found = run_exported(classifier, Cases(np.zeros(40), np.ones((40, 3), bool), examples), where)
    expected, shares = classifier.rate(examples), np.exp(np.float64(found[:, 1:]))
    np.testing.assert_allclose(shares / shares.sum(1, keepdims=True), expected, atol=1e-3)
    assert (found[:, 0] == expected.argmax(1)).all()
