"""Every method that trains on a game, by name."""

from typing import Any

from outplay.engine.opposition import Opposition
from outplay.errors import unknown
from outplay.evolution.methods import OPTIMISERS, optimiser_named
from outplay.evolution.trainer import Evolution
from outplay.native.primitives import Floats
from outplay.reinforcement.methods import LEARNERS, learner_named
from outplay.reinforcement.trainer import Reinforcement

METHODS = (*OPTIMISERS, *LEARNERS)


def method_named(name: str) -> Any:
    """A class with `Settings` and `defaults`."""
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    return optimiser_named(name) if name in OPTIMISERS else learner_named(name)


def trainer_for(
    name: str, opposition: Opposition, settings: Any, seed: int, start: Floats | None
) -> Evolution | Reinforcement:
    if name in OPTIMISERS:
        return Evolution(optimiser_named(name), opposition, settings, seed, start)
    return method_named(name)(opposition, settings, seed, start)
