"""Two classic set-ups of a genetic algorithm on raw pixels, with far more weights than evolution handles well."""

from typing import Any, NamedTuple

from outplay.errors import OutplayError, unknown
from outplay.networks.dense import Dense
from outplay.networks.layout import Layout
from outplay.networks.modules import Convolutional
from outplay.supervised.method import Problem

GENERATIONS = 200
MOST_VALIDATION = 1000  # Examples. Judging on more would cost as much as the generation that is judged.
_SHARED = {"population": 100, "parents": 15, "crossover": "uniform", "generations": 1, "batch": 128, "annealing": 0.995}
_MUTATIONS = {
    "dense": {"mutation_rate": 0.002, "weight_mutation": 0.2, "bias_mutation": 0.2},
    "conv": {"mutation_rate": 0.002, "weight_mutation": 0.06, "bias_mutation": 0.06},
}


class Preset(NamedTuple):
    layout: Layout
    settings: dict[str, Any]


def preset_named(name: str, problem: Problem) -> Preset:
    if name not in _MUTATIONS:
        raise unknown("preset", str(name), _MUTATIONS)
    settings = _SHARED | _MUTATIONS[name] | {"initial_size": 0.1}
    if name == "dense":
        return Preset(Dense((problem.inputs, 784, 32, problem.classes)), settings)
    if not problem.picture:
        raise OutplayError("The conv preset needs pictures, with no features. Use the dense preset.")
    return Preset(Convolutional(problem.picture, problem.classes, ((8, 2, 1), (16, 2, 1))), settings)
