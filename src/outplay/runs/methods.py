"""Every method that trains on a game, by name."""

import importlib
from typing import Any

from outplay.engine.opposition import Opposition
from outplay.errors import unknown
from outplay.evolution.methods import OPTIMISERS, optimiser_named
from outplay.evolution.trainer import Evolution
from outplay.native.primitives import Floats
from outplay.reinforcement.methods import LEARNERS, learner_named

GUIDED = {  # Those that train a `Guide`.
    "alphazero": "outplay.reinforcement.alphazero:AlphaZero",
    "imitate": "outplay.supervised.imitate:Imitation",
}
METHODS = (*OPTIMISERS, *LEARNERS, *GUIDED)


def method_named(name: str) -> Any:
    """A class with `Settings` and `defaults`."""
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    if name in GUIDED:
        module, kind = GUIDED[name].split(":")
        return getattr(importlib.import_module(module), kind)
    return optimiser_named(name) if name in OPTIMISERS else learner_named(name)


def trainer_for(name: str, opposition: Opposition, settings: Any, seed: int, start: Floats | None, *more: Any) -> Any:
    """`more` is a guided method's layout, and for `imitate` then its source."""
    if name in OPTIMISERS:
        return Evolution(optimiser_named(name), opposition, settings, seed, start)
    return method_named(name)(opposition, settings, seed, start, *more)
