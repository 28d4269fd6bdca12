"""An evolution strategy: Adam climbs a slope that is estimated from the ranks of mirrored, noisy copies of one vector.

It follows Salimans et al. (2017). A large dense network gets noise of rank one, as in Sarkar et al. (2025).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.evolution.optimiser import Optimiser, State
from outplay.native.primitives import Floats
from outplay.networks.batches import padded
from outplay.networks.dense import Dense
from outplay.networks.descent import Adam
from outplay.networks.layout import Layout, Numbers
from outplay.networks.low_rank import LowRank, LowRankPopulation
from outplay.resources import require_memory
from outplay.seeds import Purpose, generator
from outplay.settings import setting

LOW_RANK_FROM = 1000  # Weights.
_FRUGAL = {"population": 32, "games": 1}
_FOR_A_FUNCTION = {"population": 64, "games": 1, "annealing": 0.99, "annealing_floor": 0.001, "decay": 0}


@dataclass(frozen=True)
class ESSettings:
    population: int = setting(256, "Candidates in each generation, in mirrored pairs.", 2, 10_000_000)
    games: int = setting(2, "Games that each candidate plays. All candidates play the same ones.", 1, 1_000_000)
    noise: float = setting(0.2, "The standard deviation of the noise on each weight.", 1e-12, 1e6)
    rate: float = setting(0.2, "The size of Adam's step.", 0, 1e6)
    decay: float = setting(0.2, "Each step shrinks the weights by this times the rate, so noise still tells.", 0, 1)
    annealing: float = setting(0.998, "Noise and rate are scaled by this again in each generation.", 0, 1)
    annealing_floor: float = setting(0.3, "The smallest scale that annealing leads to.", 0, 1)
    averaging: float = setting(0.9, "The share of a running mean of the weights that each generation keeps.", 0, 1)
    low_rank: bool | None = setting(
        None, f"Give each dense layer noise of rank one. By default, from {LOW_RANK_FROM:,} weights."
    )

    def __post_init__(self) -> None:
        if self.rate * self.decay >= 1:
            raise OutplayError("rate times decay must be below 1, or each step wipes out the weights. Lower either.")


class EvolutionStrategy(Optimiser):
    """Members 2i and 2i + 1 have opposite noise. In an odd population, the last has none."""

    Settings, is_replicated = ESSettings, True

    def __init__(self, layout: Layout, settings: ESSettings, seed: int, start: Floats | None = None) -> None:
        super().__init__(layout, settings, seed, start)
        self._low_rank = _low_rank_form(layout, settings)
        length = (self._low_rank or layout).weights
        needed = 6 * settings.population * length + 40 * layout.weights
        require_memory(needed, "This population", "Lower population, or the network's size.")
        self._centre, self._downhill = padded(layout.weights), padded(layout.weights)
        self._centre[:] = _first_centre(layout, seed) if start is None else start
        self._average = self._centre.copy()
        self._adam = Adam(self._centre, self._downhill, (0.9, 0.99), decay=settings.decay)
        self._noise = np.zeros((settings.population // 2, length), np.float32)
        self._members = np.zeros((settings.population, length), np.float32)
        self._drawn_for: int | None = None

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        if isinstance(layout, Numbers):
            return _FOR_A_FUNCTION
        return _FRUGAL if frugal else {}

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        return {"population": 1024, "games": 32}

    def ask(self) -> Floats | LowRankPopulation:
        noise, size = self._draw(), np.float32(self.settings.noise * self._scale())
        first, second = self._members[: 2 * len(noise) : 2], self._members[1::2]
        if self._low_rank is None:
            np.multiply(noise, size, out=first)
            np.subtract(self._centre, first, out=second)
            first += self._centre
            self._members[2 * len(noise) :] = self._centre
            return self._members
        for members, signed in (first, size), (second, -size):
            members[:] = noise
            for _, right in self._low_rank.factors(members):
                right *= signed
        return LowRankPopulation(self._low_rank, self._centre.copy(), self._members)

    def tell(self, fitness: NDArray[np.float64]) -> None:
        if np.shape(fitness) != (len(self._members),):
            raise OutplayError(f"tell takes a score for each of {len(self._members)} candidates.")
        noise, ranks = self._draw(), centred_ranks(fitness)
        losses = (ranks[1::2] - ranks[: 2 * len(noise) : 2]) / np.float32(len(noise))
        # einsum, unlike BLAS, adds in one order whatever the number of threads.
        if self._low_rank is None:
            np.einsum("p,pw->w", losses, noise, out=self._downhill)
        else:
            blocks = self._low_rank.base.blocks(self._downhill)
            for block, (left, right) in zip(blocks, self._low_rank.factors(noise), strict=True):
                block[:] = np.einsum("pj,pi->ji", right * losses[:, None], left).T
        self._adam.step(self.settings.rate * self._scale())
        share = max(1 - self.settings.averaging, 2 / (self._adam.steps + 1))
        self._average = self._average + np.float32(share) * (self._centre - self._average)

    def favourites(self) -> Floats:
        """The centre, and its running mean, in which the jitter of the steps cancels."""
        return np.stack([self._centre, self._average])

    def state(self) -> State:
        return self._adam.state() | {"average": self._average}

    def restore(self, state: State) -> None:
        self._adam.restore(state)
        self._average = state["average"]

    def _scale(self) -> float:
        return max(self.settings.annealing**self._adam.steps, self.settings.annealing_floor)

    def _draw(self) -> Floats:
        """This generation's standard noise, a row for each pair."""
        if self._drawn_for != self._adam.steps:
            generator(self._seed, Purpose.BREEDING, self._adam.steps).standard_normal(dtype=np.float32, out=self._noise)
            self._drawn_for = self._adam.steps
        return self._noise


def centred_ranks(fitness: NDArray[np.float64]) -> Floats:
    """From -0.5 for the worst to 0.5 for the best. Ties share a rank, and NaN is the worst."""
    values = np.where(np.isnan(fitness), -np.inf, fitness)
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts + 1) / 2
    return (ranks[places] / (len(values) - 1) - 0.5).astype(np.float32)


def _low_rank_form(layout: Layout, settings: ESSettings) -> LowRank | None:
    if not isinstance(layout, Dense):
        if settings.low_rank:
            raise OutplayError("Only a dense network can have noise of low rank. Leave out low_rank.")
        return None
    wanted = layout.weights >= LOW_RANK_FROM if settings.low_rank is None else settings.low_rank
    return LowRank(layout, settings.population) if wanted else None


def _first_centre(layout: Layout, seed: int) -> Floats:
    centre = layout.initial(generator(seed, Purpose.WEIGHTS))
    if isinstance(layout, Dense):
        layout.blocks(centre)[-1][:] = 0  # With no habits to overcome, the first noise tries every action.
    return centre
