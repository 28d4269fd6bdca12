"""A table in place of a network: a row of outputs for each observation that has been seen, and zeros for the rest.

The vector is a hash table. It begins with the base-2 logarithm of its slots and the number that are in use. A slot
is a 48-bit hash of an observation, in two halves that float32 holds exactly, and then the outputs. An empty one
is zeros.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.bits import add, multiply, shift_right, wrap
from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings
from outplay.native.primitives import Floats, float_bits
from outplay.networks.forward import list_nonzero
from outplay.networks.layout import FIRST_OUTPUT, INPUTS, OUTPUTS, Layout, compute
from outplay.rng import mix

_BITS, _USED, _HEADER, KEY = 0, 1, 2, 2
_HALF = (1 << 24) - 1
_ODD = wrap(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Table(Layout):
    given: int
    actions: int
    kind = "table"

    def __post_init__(self) -> None:
        if not all(isinstance(count, int) and 1 <= count <= 10**7 for count in (self.given, self.actions)):
            raise OutplayError("A table needs at least one input and one action.")

    def __str__(self) -> str:
        return "table"

    @property
    def inputs(self) -> int:
        return self.given

    @property
    def outputs(self) -> int:
        return self.actions

    @property
    def weights(self) -> int:
        return _HEADER + KEY + self.actions

    def bindings(self) -> Bindings:
        return {**super().bindings(), compute: _look_up}

    def check(self, vector: NDArray[Any]) -> None:
        bits = vector[_BITS] if np.ndim(vector) == 1 and len(vector) > _HEADER else -1
        if bits not in range(32) or len(vector) != _HEADER + (KEY + self.actions << int(bits)):
            raise OutplayError("These numbers are not a table for this game.")

    def states(self, vector: Floats) -> int:
        return int(vector[_USED])

    def entries(self, vector: Floats) -> tuple[NDArray[np.int64], Floats]:
        """The key and the outputs of each state."""
        slots = vector[_HEADER:].reshape(-1, KEY + self.actions)
        slots = slots[slots[:, 0] != 0]
        high, low = slots[:, :KEY].astype(np.int64).T
        return high << 24 | low, slots[:, KEY:]

    def outputs_in(self, vector: Floats) -> Floats:
        """A view, with a row for each slot."""
        return vector[_HEADER:].reshape(-1, KEY + self.actions)[:, KEY:]

    def has_room(self, vector: Floats, newcomers: int) -> bool:
        return self.states(vector) + newcomers <= 0.7 * 2 ** vector[_BITS]

    def regrown(self, newcomers: int, vector: Floats, partner: Floats) -> tuple[Floats, Floats]:
        """The table with room for more states, and another vector that is laid out alike."""
        states = np.count_nonzero(vector[_HEADER :: KEY + self.actions])
        bits = int(1.5 * (states + newcomers)).bit_length()
        grown = np.zeros((2, _HEADER + (KEY + self.actions << bits)), np.float32)
        grown[0, _BITS] = bits
        Kernel(_move_in, self.bindings())(vector, partner, *grown)
        return grown[0], grown[1]


def key_of(inputs: Floats, active: Any) -> int:
    """Its upper half is never zero."""
    total = 0
    for k in range(list_nonzero(inputs, 0, INPUTS, active)):
        total = add(total, mix(float_bits(inputs[active[k]]) ^ multiply(active[k] + 1, _ODD)))
    return shift_right(total, 16) | 1 << 47


def enter(vector: Floats, key: int) -> int:
    """Where a key's outputs are. It gets a slot if it had none, and there must be room."""
    at = _slot(vector, 0, key)
    if vector[at] == 0:
        vector[at], vector[at + 1] = key >> 24, key & _HALF
        vector[_USED] += 1
    return at + KEY


def _slot(weights: Floats, start: int, key: int) -> int:
    """The key's own slot, or else the empty one where it would go."""
    mask, at = (1 << int(weights[start + _BITS])) - 1, 0
    for probe in range(mask + 1):
        at = start + _HEADER + (key + probe & mask) * (KEY + OUTPUTS)
        if weights[at] == 0 or (weights[at] == key >> 24 and weights[at + 1] == key & _HALF):
            break
    return at


def _look_up(weights: Floats, start: int, units: Floats, active: Any) -> None:
    at = _slot(weights, start, key_of(units, active))
    for action in range(OUTPUTS):
        units[FIRST_OUTPUT + action] = weights[at + KEY + action]


def _move_in(vector: Floats, partner: Floats, new_vector: Floats, new_partner: Floats) -> int:
    for at in range(_HEADER, len(vector), KEY + OUTPUTS):
        if vector[at] != 0:
            to = enter(new_vector, int(vector[at]) << 24 | int(vector[at + 1]))
            for action in range(OUTPUTS):
                new_vector[to + action], new_partner[to + action] = (
                    vector[at + KEY + action],
                    partner[at + KEY + action],
                )
    return 0
