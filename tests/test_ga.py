import numpy as np
import pytest

import outplay as op
from outplay.evolution.ga import GASettings, GeneticAlgorithm
from outplay.networks.layout import Numbers

GENES = 400


def children_of_zeros_and_ones(**settings):
    """The second generation, bred from one parent of all zeros and one of all ones."""
    ga = GeneticAlgorithm(op.Dense((1, GENES // 2)), GASettings(**{"parents": 2, "elites": 0} | settings), seed=0)
    ga.restore({"survivors": np.repeat([[0], [1]], GENES, 1).astype(np.float32), "generation": np.array([2])})
    return ga.ask()


@pytest.mark.parametrize(
    ("crossover", "least", "most"), [("none", 0, 0), ("single-point", 1, 1), ("uniform", 150, 250)]
)
def test_crossover(crossover, least, most):
    switches = np.abs(np.diff(children_of_zeros_and_ones(crossover=crossover, mutation_rate=0))).sum(1)
    assert least <= switches.max() <= most


@pytest.mark.parametrize("rate", [0.05, 1])
def test_mutation_has_its_rate_and_sizes_and_anneals(rate):
    sizes = {"weight_mutation": 2, "bias_mutation": 0.4, "annealing": 0.5, "annealing_floor": 0}
    children = children_of_zeros_and_ones(parents=1, mutation_rate=rate, **sizes)
    assert np.mean(children != 0) == pytest.approx(rate, rel=0.05)
    for genes, size in (children[:, : GENES // 2], 2), (children[:, GENES // 2 :], 0.4):
        assert genes[genes != 0].std() == pytest.approx(size * 0.5**2, rel=0.06)


def test_it_climbs_and_keeps_its_elites():
    ga, target, best = GeneticAlgorithm(Numbers(20), GASettings(elites=1), seed=0), np.linspace(-1, 1, 20), []
    for _ in range(60):
        fitness = -np.square(ga.ask() - target).sum(1)
        ga.tell(fitness)
        best.append(fitness.max())
    assert best == sorted(best) and best[-1] > -0.02


def test_parents_may_be_a_count_or_a_fraction():
    assert GASettings(population=300, parents=0.1).parent_count == GASettings(parents=30).parent_count == 30
