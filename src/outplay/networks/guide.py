"""A network that guides a search: it rates each action, and says what the position is worth."""

from dataclasses import dataclass
from typing import Any, Protocol, Self, cast

import numpy as np

from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout, layout_from_json

SMALL_GAME = 32  # The most inputs of a game that gets a smaller network.


class Widenable(Protocol):
    def with_outputs(self, count: int) -> Self: ...

    def some_outputs(self, vector: Floats, wanted: slice) -> Floats:
        """The weights of the same network with only these outputs."""


@dataclass(frozen=True)
class Guide(Layout):
    """A `policy` with more outputs. Through tanh, those are the margins that the seats have yet to gain.

    They count from the mover. Two players need only one, since the other's is its opposite. The vector is the weights
    of `network`, and then the margin that a value of 1 stands for.
    """

    policy: Layout
    players: int
    discount: float = 1.0
    kind = "guide"

    def __post_init__(self) -> None:
        if isinstance(saved := cast(Any, self.policy), dict):
            vars(self)["policy"] = layout_from_json(saved)
        if not hasattr(self.policy, "with_outputs") or self.policy.memory or getattr(self.policy, "rows", 1) > 1:
            raise OutplayError(
                f"The network {self.policy} cannot also give a position's value."
                " Use a dense, board, conv or residual one."
            )

    def __str__(self) -> str:
        return f"{self.policy} policy and value"

    @property
    def values(self) -> int:
        return self.players if self.players > 2 else 1

    @property
    def network(self) -> Layout:
        """What is trained, and what a search runs."""
        return cast(Layout, cast(Widenable, self.policy).with_outputs(self.outputs + self.values))

    @property
    def inputs(self) -> int:
        return self.policy.inputs

    @property
    def outputs(self) -> int:
        return self.policy.outputs

    @property
    def weights(self) -> int:
        return self.network.weights + 1

    def joined(self, network_weights: Floats, stake: float) -> Floats:
        return np.append(network_weights, np.float32(stake))

    def policy_weights(self, vector: Floats) -> Floats:
        return cast(Widenable, self.network).some_outputs(vector[:-1], slice(self.outputs))

    def value_weights(self, vector: Floats) -> Floats:
        return cast(Widenable, self.network).some_outputs(vector[:-1], slice(self.outputs, None))

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **vars(self), "policy": self.policy.to_json()}


def policy_of(layout: Layout) -> Layout:
    """The plain network that chooses from an observation alone."""
    return layout.policy if isinstance(layout, Guide) else layout
