"""The optimisers, by name."""

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError, unknown
from outplay.evolution.optimiser import Optimiser
from outplay.networks.layout import Layout, Numbers
from outplay.seeds import checked_seed
from outplay.settings import make_settings, whole_number

OPTIMISERS = {  # Each lies in the module of its name.
    "ga": "GeneticAlgorithm",
    "es": "EvolutionStrategy",
    "cma": "CovarianceMatrixAdaptation",
    "neat": "Neat",
}


def optimiser_named(name: str) -> type[Optimiser]:
    if name not in OPTIMISERS:
        raise unknown("method", str(name), OPTIMISERS)
    return getattr(importlib.import_module(f"outplay.evolution.{name}"), OPTIMISERS[name])


def suited_settings(kind: Any, layout: Layout, frugal: bool, given: Mapping[str, Any]) -> Any:
    return make_settings(kind.Settings, {**kind.defaults(layout, frugal), **given})


def optimiser(
    method: str, space: int | Layout, *, start: ArrayLike | None = None, seed: int = 0, **settings: Any
) -> Optimiser:
    """An optimiser for any function: `ask` for candidates, and `tell` it their scores. Higher is better.

    Args:
        space: How many numbers there are to choose, or the layout of a network.
        start: Where to begin.
        **settings: The method's own settings.
    """
    kind = optimiser_named(method)
    layout = space if isinstance(space, Layout) else Numbers(whole_number("The number of numbers", space, 1, 10**8))
    if start is not None:
        layout.check(start := np.array(start, np.float32))
        if not np.isfinite(start).all():
            raise OutplayError("start has a number that is NaN or infinite.")
    return kind(layout, suited_settings(kind, layout, True, settings), checked_seed(seed), start)
