"""What a search that stops at a depth makes of a live position: by the game's heuristic, or by a learned value."""

# mypy: disable-error-code="empty-body"

from typing import Any, NamedTuple

import numpy as np

from outplay.engine.slots import INPUTS, PLAYERS, mover, observe
from outplay.native.linker import Bindings, constant, native, slot
from outplay.native.primitives import Floats, clear
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, OUTPUTS, Layout, compute
from outplay.search.guidance import squashed
from outplay.search.slots import HAS_HEURISTIC, estimate, margin

SQUASHES: bool = constant("whether the values go through tanh")


@slot
def consider(game: Any, scratch: Any, work: Any) -> None:
    """Call this once for a position, before `appraisal`."""


@slot
def appraisal(game: Any, seat: int, scratch: Any, work: Any) -> float: ...


class LearnedValue(NamedTuple):
    """Times `factor`, the outputs are the margins that the seats have yet to gain, from the mover's on.

    With two players there may be only the mover's. `owner` is the agent that it came from.
    """

    layout: Layout
    weights: Floats
    factor: float
    squashes: bool
    owner: Any


def fields_for(value: LearnedValue | None) -> dict[str, Any]:
    """For the search's `work`, which `load` then fills."""
    if not value:
        return {}
    return {
        "factor": (np.float64, 1),
        "weights": (np.float32, len(value.weights) + BLOCK),
        "units": (np.float32, value.layout.units + BLOCK),
        "active": (np.int32, value.layout.units),
    }


def load(value: LearnedValue | None, work: Any) -> None:
    if value:
        work.weights[: len(value.weights)], work.factor[0] = value.weights, value.factor


def bindings_for(value: LearnedValue | None) -> Bindings:
    """A learned value is a margin, as an ending's is, so the search treats it as it does a game with no heuristic."""
    if not value:
        return {consider: _nothing, appraisal: _by_heuristic}
    own = {consider: _show_network, appraisal: _by_network, SQUASHES: value.squashes, HAS_HEURISTIC: False}
    return {**value.layout.bindings(), **own}


def _nothing(game: Any, scratch: Any, work: Any) -> None:
    pass


def _by_heuristic(game: Any, seat: int, scratch: Any, work: Any) -> float:
    return estimate(game, seat, scratch)


def _show_network(game: Any, scratch: Any, work: Any) -> None:
    clear(work.units, INPUTS)
    observe(game, work.units, 0, 1, scratch)
    _think(work)


@native
def _think(work: Any) -> int:
    compute(work.weights, 0, work.units, work.active)
    return 0


def _by_network(game: Any, seat: int, scratch: Any, work: Any) -> float:
    later = (seat + PLAYERS - mover(game, scratch)) % PLAYERS
    output = 1.0 * work.units[FIRST_OUTPUT + later] if later < OUTPUTS else -1.0 * work.units[FIRST_OUTPUT]
    return margin(game, seat, scratch) + work.factor[0] * (squashed(output) if SQUASHES else output)
