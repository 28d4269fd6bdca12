"""A population that shares one set of weights. Each member adds a matrix of rank one to every layer."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.native.linker import Bindings, constant
from outplay.native.primitives import Floats, select
from outplay.networks.dense import Dense
from outplay.networks.forward import NO_NOISE, forward_with_noise
from outplay.networks.layout import Layout, compute

NOISE_BEGINS: int = constant("the length of the shared weights, which come first")
NOISE_ENDS: int = constant("where the members' noise ends, and any whole networks begin")


@dataclass(frozen=True)
class LowRank(Layout):
    """For the shared weights, then a row of noise for each member, then any ordinary networks of the same layout."""

    base: Dense
    members: int
    kind = "low rank"

    @property
    def inputs(self) -> int:
        return self.base.inputs

    @property
    def outputs(self) -> int:
        return self.base.outputs

    @property
    def memory(self) -> int:
        return self.base.memory

    @property
    def units(self) -> int:
        return self.base.units

    @property
    def weights(self) -> int:
        """The length of one member's noise."""
        return sum(fan_in + 1 + fan_out for fan_in, fan_out in itertools.pairwise(self.base.widths))

    def factors(self, noise: Floats) -> list[tuple[Floats, Floats]]:
        """For each layer, views of the two vectors whose outer product is added to its matrix and biases."""
        lengths = [n for fan_in, fan_out in itertools.pairwise(self.base.widths) for n in (fan_in + 1, fan_out)]
        parts = np.split(noise, np.cumsum(lengths)[:-1], axis=-1)
        return list(zip(parts[::2], parts[1::2], strict=True))

    def bindings(self) -> Bindings:
        ends = {NOISE_BEGINS: self.base.weights, NOISE_ENDS: self.base.weights + self.members * self.weights}
        return {**self.base.bindings(), **ends, compute: _compute}


@dataclass(frozen=True)
class LowRankPopulation:
    """It reads as an array with a row for each member, and makes a row only when it is asked for."""

    layout: LowRank
    centre: Floats
    noise: Floats

    def __len__(self) -> int:
        return len(self.noise)

    def __getitem__(self, member: int) -> Floats:
        vector = self.centre.copy()
        factors = self.layout.factors(self.noise[member])
        for block, (left, right) in zip(self.layout.base.blocks(vector), factors, strict=True):
            block += np.outer(left, right)
        return vector

    def __iter__(self) -> Iterator[Floats]:
        return map(self.__getitem__, range(len(self)))


def _compute(weights: Floats, start: int, units: Floats, active: Any) -> None:
    is_member = NOISE_BEGINS <= start < NOISE_ENDS
    forward_with_noise(weights, select(is_member, 0, start), select(is_member, start, NO_NOISE), units, active)
