"""Copies of an optimiser in other processes, which keep in step by being told the scores."""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.engine.batch import Population
from outplay.evolution.optimiser import Optimiser, State
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRank


@dataclasses.dataclass(frozen=True)
class Replication:
    """A recipe for a generation: the seed, and the scores that led to it from the one before.

    Each generation is known by a digest of the optimiser's state. So a copy that has missed one, or whose processor
    rounds differently, asks for the state itself.

    Attributes:
        make: Makes the optimiser for a layout.
        finish: Turns what it asks for into networks of that layout.
    """

    make: Callable[[Layout], Optimiser]
    finish: Callable[[Layout, Any], Population]
    digest: bytes
    earlier: bytes | None
    fitness: NDArray[np.float64] | None
    state: State
    sends_state: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({} if self.sends_state else {"state": {}})

    def in_full(self) -> Replication:
        return dataclasses.replace(self, sends_state=True)

    def follow(self, layout: Layout, notes: dict[str, Any]) -> Population | None:
        layout = layout.base if isinstance(layout, LowRank) else layout
        if notes.get("digest") != self.digest:
            optimiser = notes["optimiser"] = notes.get("optimiser") or self.make(layout)
            if self.sends_state:
                optimiser.restore({name: array.copy() for name, array in self.state.items()})
            elif self.fitness is not None and notes.get("digest") == self.earlier:
                optimiser.tell(self.fitness)
            notes["digest"] = digest_of(optimiser.state())
            notes["population"] = self.finish(layout, optimiser.ask())
        return notes["population"] if notes["digest"] == self.digest else None


def digest_of(state: State) -> bytes:
    return hashlib.sha256(b"".join(state[name].tobytes() for name in sorted(state))).digest()
