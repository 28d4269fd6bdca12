"""Asking a `Guide` about a batch of positions, from a kernel.

The kernel writes observations to rows of `mind.inputs`, lists those rows in `mind.asking`, and reads the same rows of
`mind.answers`. Our own networks answer a few rows inside the kernel. Otherwise the kernel returns ASKING, and is called
again once the batch is done.
"""

# mypy: disable-error-code="empty-body"

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine import operations
from outplay.engine.machine import Toolkit
from outplay.engine.slots import ACTIONS, INPUTS, PLAYERS, observe
from outplay.game import Game
from outplay.native.devices import CPU, Device, beside
from outplay.native.linker import Bindings, constant, native, slot
from outplay.native.primitives import Floats
from outplay.native.structs import Struct
from outplay.networks.batches import batches_for
from outplay.networks.guide import Guide
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, OUTPUTS, compute
from outplay.networks.modules import TorchLayout
from outplay.search.toolkit import has_hook, toolkit_for

DISCOUNT: float = constant("what a gain is worth one move later")
ASKING = -1  # What a kernel returns when it needs answers.
_MOST_ROWS_IN_KERNEL, _TORCH_BATCH = 8, 32


@slot
def answer(mind: Any) -> int:
    """Run the network, or give ASKING."""


def observing_toolkit(game: Game) -> Toolkit:
    """A search's operations, and what a network needs."""
    search = toolkit_for(game)
    return search._replace(operations=search.operations | {"observe": operations.observe})


def rules_toolkit(game: Game) -> Toolkit:
    """What a tree search with a network needs, with none of the game's hooks."""
    search = toolkit_for(game)
    kept = {each: search.operations[each] for each in ("begin_outcomes", "was_sampled", "margin")}
    return search._replace(operations=kept | operations.PLAYING | {"good_actions": search.operations["all_actions"]})


def tree_toolkit_for(game: Game) -> Callable[[Game], Toolkit]:
    """A game that has no hooks for a tree is then traced and lowered once, for self-play and for every search."""
    return observing_toolkit if has_hook(game, "search_actions") or has_hook(game, "search_key") else rules_toolkit


class Mind:
    """One thread's copy of a guide, with room for `rows` positions. `memory` is what a kernel takes as `mind`."""

    def __init__(self, guide: Guide, rows: int, device: Device = CPU) -> None:
        network = guide.network
        in_kernel = not isinstance(network, TorchLayout) and rows <= _MOST_ROWS_IN_KERNEL and not device.is_gpu
        self.memory = mind = Struct(
            asked=(np.int64, 1),
            stake=(np.float64, 1),
            asking=(np.int64, rows),
            inputs=(np.float32, rows * network.inputs),
            answers=(np.float32, rows * network.outputs),
            units=(np.float32, network.units + BLOCK if in_kernel else 1),
            active=(np.int32, network.units if in_kernel else 1),
            weights=(np.float32, network.weights + BLOCK if in_kernel else 1),
        )
        own = {**network.bindings(), answer: _answer_by_row} if in_kernel else {answer: _leave_to_python}
        self.bindings: Bindings = {OUTPUTS: network.outputs, DISCOUNT: guide.discount, **own}
        self._inputs, self._answers = mind.inputs.reshape(rows, -1), mind.answers.reshape(rows, -1)
        self._pads = isinstance(network, TorchLayout) or device.is_gpu  # PyTorch's sums depend on the size of a batch.
        size = min(rows, _TORCH_BATCH) if self._pads and not device.is_gpu else rows
        self._batches = None if in_kernel else batches_for(network, np.zeros(network.weights, np.float32), size, device)

    def load(self, weights: Floats) -> None:
        held = (self._batches or self.memory).weights
        held[: len(weights) - 1] = beside(held, weights[:-1])
        self.memory.stake[0], self.memory.asked[0] = weights[-1], 0

    def serve(self, call: Callable[[], int]) -> int:
        """Run a kernel, and answer it for as long as it asks."""
        while (status := call()) == ASKING:
            assert self._batches
            rows, size = self.memory.asking[: self.memory.asked[0]], self._batches.capacity
            if self._pads:
                rows = np.resize(rows, -(-len(rows) // size) * size)
                self._answers[rows] = self._batches.predict(self._inputs, rows)
            else:
                self._answers[rows] = self._batches.forward(self._inputs, rows)
        return status


def ask(game: Any, scratch: Any, mind: Any, row: int) -> None:
    for i in range(row * INPUTS, (row + 1) * INPUTS):
        mind.inputs[i] = 0
    observe(game, mind.inputs, row * INPUTS, 1, scratch)
    mind.asking[mind.asked[0]] = row
    mind.asked[0] += 1


def _leave_to_python(mind: Any) -> int:
    return ASKING


@native
def _answer_by_row(mind: Any) -> int:
    for place in range(mind.asked[0]):
        row = mind.asking[place]
        for i in range(INPUTS):
            mind.units[i] = mind.inputs[row * INPUTS + i]
        compute(mind.weights, 0, mind.units, mind.active)
        for j in range(OUTPUTS):
            mind.answers[row * OUTPUTS + j] = mind.units[FIRST_OUTPUT + j]
    return 0


def expected_gain(mind: Any, row: int, seat: int, seat_to_move: int) -> float:
    """The margin that the network expects a seat to add."""
    later = (seat + PLAYERS - seat_to_move) % PLAYERS
    value = mind.stake[0] * squashed(mind.answers[row * OUTPUTS + ACTIONS + later * (PLAYERS > 2)])
    return -value if PLAYERS == 2 and later == 1 else value


def squashed(output: float) -> float:
    """tanh, by a formula that is quicker than the library's."""
    return 2 / (1 + math.exp(min(-2.0 * output, 100.0))) - 1
