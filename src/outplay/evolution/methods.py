"""The optimisers, by name."""

from typing import Any

from outplay.errors import unknown
from outplay.evolution.ga import GeneticAlgorithm

OPTIMISERS: dict[str, Any] = {"ga": GeneticAlgorithm}


def optimiser_named(name: str) -> Any:
    if name not in OPTIMISERS:
        raise unknown("method", str(name), OPTIMISERS)
    return OPTIMISERS[name]
