import math

import numpy as np
import pytest
from PIL import Image
from support import shared

import outplay as op
from outplay.evolution.neat import genomes
from outplay.evolution.neat.breeding import Nursery
from outplay.evolution.neat.settings import NeatSettings
from outplay.evolution.neat.species import Species, distance, offspring_counts
from outplay.networks.graph import BIAS, Link

XOR_GRAPH, CORNERS, XOR = op.Graph((2, 1)), [(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]
RECURRENT = op.Graph((3, 2), "tanh", recurrent=True, room=6)
GRAPHS = [XOR_GRAPH, RECURRENT, op.Graph((3, 2), "sigmoid", rows=3, room=4)]
ACTIVATIONS = {"relu": lambda x: max(x, 0), "tanh": math.tanh, "sigmoid": lambda x: 1 / (1 + math.exp(-x))}
STILL = {"add_node": 0, "add_link": 0, "remove_link": 0, "mutation_rate": 0}


def grown(graph, generations=25, seed=0):
    """A population that has drifted into many shapes."""
    search = op.optimiser("neat", graph, population=30, add_node=0.3, add_link=0.8, remove_link=0.5, seed=seed)
    for fitness in np.random.default_rng(seed).normal(size=(generations, 30)):
        search.tell(fitness)
    return search


def by_definition(graph, links, inputs):
    """The outputs, worked out backwards from each, with no use of the links' order."""
    before, outputs, results = {}, range(graph.first_output, graph.first_output + graph.sizes[1]), []

    def value(node, given):
        if node < graph.first_hidden:
            return 1 if node == BIAS else given[node]
        total = sum(w * (before.get(s, 0) if delayed else value(s, given)) for s, t, w, delayed in links if t == node)
        return total if node in outputs else ACTIVATIONS[graph.activation](total)

    for given in np.reshape(inputs, (-1, graph.sizes[0])):
        results += [value(node, given) for node in outputs]
        before = {link[1]: min(max(value(link[1], given), -1), 1) for link in links if link[0] == BIAS}
    return np.reshape(results, (len(inputs), -1))


def genome_of(*genes):
    """From (innovation number, weight) pairs."""
    genome = genomes.blank(1, 8)
    genome["innovation"][0, : len(genes)], genome["weight"][0, : len(genes)] = zip(*genes, strict=True)
    genome["enabled"] = True
    return genome


def children_of(graph, parents, couple, count=200, **settings):
    nursery = Nursery(graph, NeatSettings(**STILL | settings), next_innovation=100)
    return nursery.breed(parents, np.tile(couple, (count, 1)), np.random.default_rng(0))


def test_a_graph_built_by_hand_computes_xor():
    out = XOR_GRAPH.first_output
    vector = XOR_GRAPH.flatten([(0, out, 1), (1, out, 1), (2, out, -2), (0, 2, 1), (1, 2, 1), (BIAS, 2, -1)])
    assert op.compute_all(XOR_GRAPH, [vector], CORNERS).ravel().tolist() == XOR


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
def test_vectors_compute_what_their_genes_say(graph):
    search, inputs = grown(graph), np.random.default_rng(1).normal(size=(4, graph.inputs))
    vectors, population = search.ask(), genomes.from_numbers(search.state()["genomes"], graph)
    assert vectors[:, 0].max() >= 3 and population["delayed"].any() == graph.recurrent
    for genome, vector, outputs in zip(population, vectors, op.compute_all(graph, vectors, inputs), strict=True):
        links = genome[genome["enabled"] == 1][["source", "target", "weight", "delayed"]].tolist()
        np.testing.assert_allclose(outputs, by_definition(graph, links, inputs), 1e-4, 1e-4)
        assert sorted(graph.unflatten(vector)) == sorted(links)
        assert np.array_equal(np.trim_zeros(graph.flatten(graph.unflatten(vector)), "b"), np.trim_zeros(vector, "b"))


@pytest.mark.parametrize("graph", GRAPHS, ids=str)
def test_a_damaged_vector_is_refused_or_still_sound(graph):
    rng, vectors, refused = np.random.default_rng(0), grown(graph).ask(), 0
    inputs = rng.normal(size=(2, graph.inputs))
    for vector in vectors[rng.integers(len(vectors), size=400)]:
        vector[rng.integers(len(vector))] = rng.choice([rng.integers(-1, graph.units), 0.5, 1e9, -1e30, np.nan, np.inf])
        vector = vector[: rng.choice([len(vector), rng.integers(len(vector))])]
        try:
            links = graph.unflatten(vector)
        except op.OutplayError:
            refused += 1
            continue
        assert len(graph.flatten(links)) <= len(vector)
        if abs(vector).max() < 10:
            outputs = op.compute_all(graph, [vector], inputs)[0]
            np.testing.assert_allclose(outputs, by_definition(graph, links, inputs), 1e-3, 1e-3)
    assert 100 < refused < 380


@pytest.mark.parametrize(
    "vector",
    [[], [0], [0, 0], [65, 0, 0], [0, 0, 2, 0, 1], [0, 0, -1], [0, 0, 1, 2, 1], [1, 0, 1, 2, 1, 0, 0], [[0, 0, 0]]],
)
def test_an_agent_refuses_an_unsafe_vector(vector):
    with pytest.raises(op.OutplayError, match="2-1 graph"):
        op.Agent(XOR_GRAPH, np.array(vector, np.float32), None, "neat")


def test_compute_all_takes_dense_networks_too():
    layout, rng = op.Dense((2, 3, 1)), np.random.default_rng(0)
    vectors = rng.normal(size=(5, layout.weights))
    for vector, outputs in zip(vectors, op.compute_all(layout, vectors, CORNERS), strict=True):
        (first, first_biases), (second, second_biases) = layout.unflatten(vector)
        np.testing.assert_allclose(
            outputs, np.maximum(CORNERS @ first + first_biases, 0) @ second + second_biases, 1e-4
        )


def test_the_same_change_has_the_same_innovation_number_and_no_other_does():
    parents = genomes.from_numbers(grown(RECURRENT, 3).state()["genomes"], RECURRENT)
    parent = parents[genomes.lengths(parents).argmax()][None]
    nursery = Nursery(RECURRENT, NeatSettings(**STILL | {"add_link": 1}), next_innovation=1000)
    genes = nursery.breed(parent, np.zeros((300, 2), np.int64), np.random.default_rng(0)).ravel()
    new = genes[(genes["innovation"] >= 1000) & (genes["innovation"] != genomes.END)]
    kinds = set(new[["innovation", "source", "target", "delayed"]].tolist())
    assert len(new) > 5 * len(kinds) > 25
    assert len(kinds) == len({kind[1:] for kind in kinds}) == nursery.next_innovation - 1000


def test_a_new_node_splits_a_link_and_keeps_its_effect():
    out = XOR_GRAPH.first_output
    parent = genomes.copies_of([Link(BIAS, out, 0.5), Link(0, out, 2), Link(1, out, -3)], 1)
    children = children_of(XOR_GRAPH, parent, (0, 0), add_node=1)
    assert {tuple(numbers) for numbers in children["innovation"][:, 3:6]} == {(100, 101, 102), (103, 104, 105)}
    vectors = genomes.networks_of(children, XOR_GRAPH)
    assert (vectors[:, 0] == 1).all() and (children["enabled"][:, :3].sum(1) == 2).all()
    assert (op.compute_all(XOR_GRAPH, vectors, CORNERS)[..., 0] == [0.5, -2.5, 2.5, -0.5]).all()


def test_crossover_mixes_matching_genes_and_takes_the_rest_from_the_fitter():
    fitter, other = genome_of((1, 1), (2, 1), (4, 1), (7, 1)), genome_of((1, 0), (3, 0), (4, 0), (5, 0), (9, 0))
    children = children_of(XOR_GRAPH, np.concatenate([fitter, other]), (0, 1), 1000)
    assert (children["innovation"][:, :5] == [1, 2, 4, 7, genomes.END]).all()
    np.testing.assert_allclose(children["weight"][:, :4].mean(0), [0.5, 1, 0.5, 1], atol=0.05)


def test_mutation_has_its_rate_and_size():
    parent = genome_of(*((number, 5) for number in range(8)))
    children = children_of(XOR_GRAPH, parent, (0, 0), 2000, mutation_rate=0.25, weight_mutation=0.3, replacement=0.2)
    changed = (weights := children["weight"][:, :8])[weights != 5]
    assert changed.size / weights.size == pytest.approx(0.25, abs=0.02)
    assert np.mean(changed < 2) == pytest.approx(0.2, abs=0.02)
    assert changed[changed > 2].std() == pytest.approx(0.3, rel=0.05)


def test_distance_counts_unmatched_genes_and_the_mean_difference_of_weights():
    first, second = genome_of((1, 1), (2, 9), (4, 1))[0], genome_of((1, 0), (3, 0), (4, 4), (5, 0), (9, 0))[0]
    assert distance(first.view(np.recarray), second.view(np.recarray), 0.4) == pytest.approx(4 + 0.4 * 2)


def test_a_species_has_children_for_its_merit_and_not_its_size():
    assert offspring_counts([np.arange(90), np.arange(90, 100)], np.zeros(100)).tolist() == [50, 50]
    few, many = offspring_counts([np.arange(10), np.arange(10, 100)], -np.arange(100.0))
    assert few > 2 * many > 0 and few + many == 100


def test_a_stagnant_species_dies_unless_it_is_among_the_best_two():
    kinds = np.concatenate([genome_of(*((10 * kind + gene, 0) for gene in range(6))) for kind in range(4)])
    species = Species(NeatSettings(patience=3, species=4))
    living = [np.concatenate(species.divide(kinds, np.array([9, 8, 7, age / 10]))).tolist() for age in range(4)]
    assert living == [[0, 1, 2, 3]] * 3 + [[0, 1, 3]]


def xor_errors(vectors):
    return np.square(op.compute_all(XOR_GRAPH, vectors, CORNERS)[..., 0] - XOR).sum(1, dtype=float)


@pytest.mark.parametrize("seed", range(10))
def test_it_solves_xor_and_never_loses_its_best(seed):
    search, best = op.optimiser("neat", XOR_GRAPH, seed=seed), [math.inf]
    while best[-1] > 0.1 and len(best) < 200:
        search.tell(-(errors := xor_errors(search.ask())))
        best.append(errors.min())
    assert best == sorted(best, reverse=True) and best[-1] == xor_errors(search.favourites())[0] <= 0.1


def test_only_the_order_of_fitness_matters():
    searches = [op.optimiser("neat", XOR_GRAPH, patience=2) for _ in range(3)]
    for _ in range(20):
        for search, scaled in zip(searches, (np.negative, lambda e: 1e200 / e, lambda e: -1e-200 * e), strict=True):
            search.tell(scaled(xor_errors(search.ask())))
    assert all(np.array_equal(search.ask(), searches[0].ask()) for search in searches[1:])


@pytest.mark.parametrize(("population", "score"), [(2, 0), (3, -math.inf), (150, 7)])
def test_on_a_plateau_it_explores_without_bloating(population, score):
    search, hidden = op.optimiser("neat", XOR_GRAPH, population=population), []
    for _ in range(300):  # Unchecked, a lineage would gain a node in one generation of twenty, or more often.
        search.tell([score] * population)
        hidden.append(search.ask()[:, 0])
    assert np.shape(hidden) == (300, population) and np.max(hidden) >= 1 and hidden[-1].mean() < 7


def test_a_start_is_kept_and_varied():
    start = max(grown(RECURRENT).ask(), key=lambda vector: vector[0])
    links = [RECURRENT.unflatten(vector) for vector in op.optimiser("neat", RECURRENT, start=start).ask()]
    assert links[0] == RECURRENT.unflatten(start) != links[1]
    assert [link._replace(weight=0) for link in links[0]] == [link._replace(weight=0) for link in links[1]]


def test_restoring_is_exact_and_refuses_malformed_genomes():
    first, second = grown(RECURRENT), grown(RECURRENT, 0)
    second.restore(state := first.state())
    kept = {name: array.copy() for name, array in state.items()}
    for fitness in np.random.default_rng(5).integers(4, size=(20, 30)):
        assert np.array_equal(first.ask(), second.ask()) and np.array_equal(first.favourites(), second.favourites())
        first.tell(fitness)
        second.tell(fitness)
    assert all(np.array_equal(state[name], kept[name]) for name in kept)
    for field, value in ("target", 999), ("source", -5), ("innovation", 0):
        (numbers := kept["genomes"].copy()).view(genomes.GENE)[field][3] = value
        with pytest.raises((op.OutplayError, ValueError), match="cannot have|malformed"):
            second.restore(kept | {"genomes": numbers})


def test_it_remembers_the_sign_in_a_maze_resumes_exactly_and_draws_its_champion(tmp_path):
    maze = shared("games", "tmaze.py")
    whole = op.train(maze, "neat", iterations=80, threads=1)
    op.train(maze, "neat", iterations=30, threads=2, out="run")
    resumed = op.train(maze, iterations=80, out="run", resume=True)
    assert whole.layout.recurrent and whole.report.score.mean == 1
    assert np.array_equal(whole.weights, resumed.weights)
    assert op.evaluate(op.load("run"), maze, games=50).mean == 1
    op.draw_network(whole, "again.png")
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / "run" / "network.png").read_bytes()


def test_one_graph_scores_each_row_of_a_per_action_game(write_game):
    game = write_game(
        declare="actions=4, observation=(4, 2), per_action=True",
        init="self.rows = np.zeros((4, 2))",
        more="def reset(self, rng):\n    self.rows[:] = rng.random((4, 2))",
        step="self.score[0] = action == np.argmax(self.rows[:, 0] - self.rows[:, 1])\nself.over = True",
        observe="out[:] = self.rows",
    )
    agent = op.train(game, "neat", iterations=10, population=30, threads=1, compiled=False)
    assert agent.layout == op.Graph((2, 1), rows=4) and agent.report.score.mean > 0.8


def test_a_learner_evolves_a_graph_and_can_be_saved_at_any_game():
    bot = op.Learner((2, 2), method="neat", population=50)
    while bot.best_score < 4 and bot.generation < 200:
        bot.update(sum(bot.act(corner) == answer for corner, answer in zip(CORNERS, XOR, strict=True)))
        if bot.games_played in (10, 52, 70):
            bot.save("bot")
            before, bot = bot.outputs((1, 2)), op.Learner.load("bot")
            assert np.array_equal(bot.outputs((1, 2)), before)
    assert [bot.champion.act(corner) for corner in CORNERS] == XOR


def test_the_picture_shows_the_sign_of_each_link_that_matters():
    def colors(*links):
        op.draw_network((XOR_GRAPH, XOR_GRAPH.flatten(links)), "graph.png")
        red, _, blue = np.asarray(Image.open("graph.png"), int)[60:-50].transpose(2, 0, 1)
        return bool((blue > red + 80).any()), bool((red > blue + 80).any())

    out = XOR_GRAPH.first_output
    assert colors() == (False, False)
    assert colors((0, out, 1), (1, 2, -1)) == (True, False)
    assert colors((0, 2, 1), (2, out, -1)) == (True, True)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: op.train("cartpole", "neat", hidden=8), "grows its own hidden nodes"),
        (lambda: op.train("cartpole", "neat", network="conv"), "no convolutions"),
        (lambda: op.train("cartpole", "neat", network="per-action"), "per_action=True"),
        (lambda: op.Learner((4, 8, 2), method="neat"), r"\(inputs, outputs\)"),
        (lambda: op.optimiser("neat", 5), "needs a graph"),
        (lambda: op.optimiser("ga", XOR_GRAPH), "Only neat"),
        (lambda: op.optimiser("cma", XOR_GRAPH), "Only neat"),
        (lambda: op.optimiser("neat", XOR_GRAPH).tell([1, 2]), "each of the 150"),
        (lambda: op.optimiser("neat", XOR_GRAPH).tell([math.nan] * 150), "NaN"),
        (lambda: op.Graph((10_000, 10_000)), "too large"),
        (lambda: XOR_GRAPH.flatten([(3, 2, 1.0)]), "from node 3 to node 2"),
        (lambda: XOR_GRAPH.flatten([(2, 2, 1.0, True)]), "from node 2 to node 2"),
        (lambda: op.compute_all(XOR_GRAPH, [0, 0, 0], CORNERS), "a row for each network"),
        (lambda: op.compute_all(XOR_GRAPH, [[0, 0, 0]], [(1, 2, 3)]), "2 numbers"),
        (lambda: op.compute_all(XOR_GRAPH, [[0, 0, 0], [0, 0, 1]], CORNERS), "do not describe"),
        (lambda: op.draw_network((op.Dense((1, 1)), [1, 0]), "dense.png"), "trained by neat"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(op.OutplayError, match=message):
        mistake()
