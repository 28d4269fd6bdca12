"""The optimisers, by name."""

from typing import Any

from outplay.errors import unknown
from outplay.evolution.ga import GeneticAlgorithm

OPTIMISERS: dict[str, Any] = {"ga": GeneticAlgorithm}
# The defaults where games are slow, as uncompiled ones are.
FRUGAL = {
    "population": 50,
    "games": 1,
    "parents": 0.12,
    "mutation_rate": 0.1,
    "initial_size": 1,
    "initial_bias": 0,
    "bias_mutation": 0.1,
}


def optimiser_named(name: str) -> Any:
    if name not in OPTIMISERS:
        raise unknown("method", str(name), OPTIMISERS)
    return OPTIMISERS[name]
