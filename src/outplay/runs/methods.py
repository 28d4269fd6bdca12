"""Every method that trains on a game, by name."""

from typing import Any

from outplay.engine.opposition import Opposition
from outplay.errors import unknown
from outplay.evolution.methods import OPTIMISERS, optimiser_named
from outplay.evolution.trainer import Evolution
from outplay.native.primitives import Floats

METHODS = (*OPTIMISERS,)


def method_named(name: str) -> Any:
    """A class with `Settings` and `defaults`."""
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    return optimiser_named(name)


def trainer_for(name: str, opposition: Opposition, settings: Any, seed: int, start: Floats | None) -> Evolution:
    return Evolution(optimiser_named(name), opposition, settings, seed, start)
