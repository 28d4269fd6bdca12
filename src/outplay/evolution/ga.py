"""A genetic algorithm with truncation selection: the best few breed, and the very best also survive unchanged."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from outplay.bits import add, shift_right
from outplay.errors import OutplayError
from outplay.evolution.optimiser import Optimiser, State
from outplay.native.devices import CPU, Device, host
from outplay.native.primitives import Floats, Ints, select
from outplay.native.spreading import parts_of
from outplay.networks.layout import Layout
from outplay.resources import require_memory
from outplay.rng import mix
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_UNIFORM = -1  # In place of the gene at which a child switches from one parent to the other.
_GENES_ON_GPU = 16_000_000
_FRUGAL = {
    "population": 50,
    "games": 1,
    "parents": 0.12,
    "mutation_rate": 0.1,
    "initial_size": 1,
    "initial_bias": 0,
    "bias_mutation": 0.1,
}


@dataclass(frozen=True)
class GASettings:
    population: int = setting(200, "Candidates in each generation.", 2, 10_000_000)
    parents: float = setting(0.05, "How many of the best breed: a count, or below 1 a fraction of the population.", 0)
    elites: int | None = setting(None, "How many of the best survive unchanged. By default, a third of the parents.", 0)
    games: int = setting(10, "Games that each candidate plays. All candidates play the same ones.", 1, 1_000_000)
    crossover: Literal["uniform", "single-point", "none"] = setting("uniform", "How two parents' genes are mixed.")
    mutation_rate: float = setting(0.05, "The chance that each gene mutates.", 0, 1)
    weight_mutation: float = setting(0.5, "The standard deviation of a weight's mutation.", 0, 1000)
    bias_mutation: float = setting(0.25, "The standard deviation of a bias's mutation.", 0, 1000)
    initial_size: float = setting(0.1, "The spread of the first weights, in mutations.", 0, 1000)
    initial_bias: float = setting(0.7, "The first biases. Above 0, every relu unit starts out active.", -1000, 1000)
    annealing: float = setting(
        0.994, "Mutations are scaled by this again in each generation; 1 keeps their size.", 0, 1
    )
    annealing_floor: float = setting(0.3, "The smallest scale that annealing leads to.", 0, 1)

    def __post_init__(self) -> None:
        if self.parents <= 0 or self.parents > self.population or (self.parents > 1 and self.parents % 1):
            raise OutplayError(
                f"parents must be a count from 1 to the population ({self.population}), or a fraction between 0 and 1,"
                f" not {self.parents:g}."
            )
        if self.elite_count >= self.population:
            raise OutplayError(f"elites must be fewer than the population ({self.population}), not {self.elites}.")

    @property
    def parent_count(self) -> int:
        return int(self.parents) if self.parents >= 1 else max(round(self.parents * self.population), 2)

    @property
    def elite_count(self) -> int:
        return max(self.parent_count // 3, 1) if self.elites is None else self.elites


class GeneticAlgorithm(Optimiser):
    Settings = GASettings

    def __init__(self, layout: Layout, settings: GASettings, seed: int, start: Floats | None = None) -> None:
        super().__init__(layout, settings, seed, start)
        self._is_bias = is_bias = layout.is_bias()
        require_memory(
            12 * settings.population * len(is_bias), "This population", "Lower population, or the network's size."
        )
        self._sizes = np.where(is_bias, settings.bias_mutation, settings.weight_mutation).astype(np.float32)
        self._survivors = np.zeros((0, len(is_bias)), np.float32)  # The parents and the elites, best first.
        self._generation = 0
        self.move_to(CPU)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        return _FRUGAL if frugal else {}

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        return {"population": int(np.clip(_GENES_ON_GPU // layout.weights, 200, 4096)), "games": 16, "parents": 0.02}

    def move_to(self, device: Device) -> None:
        self._device, self._kernel = device, device.kernel(_breed)
        self._population = device.zeros((self.settings.population, len(self._sizes)), np.float32)
        self._breed(self._population[:0], np.zeros((0, 4), np.int64), 1)  # Compiles it.

    def ask(self) -> Floats:
        settings, rng = self.settings, generator(self._seed, Purpose.BREEDING, self._generation)
        if self._generation == 0:
            first = host(self._population)
            rng.standard_normal(dtype=np.float32, out=first)
            first *= np.float32(settings.initial_size * settings.weight_mutation)
            if self._start is None:
                first[:, self._is_bias] = settings.initial_bias
            else:
                first += self._start
                first[0] = self._start
            self._population = self._device.array(first)
            return self._population
        elites = settings.elite_count
        count, genes = settings.population - elites, len(self._sizes)
        plan = rng.integers([settings.parent_count, settings.parent_count, genes, 2**63 - 1], size=(count, 4))
        if settings.crossover != "single-point":
            plan[:, 2] = _UNIFORM if settings.crossover == "uniform" else genes
        self._population[:elites] = self._device.array(self._survivors[:elites])
        self._breed(
            self._population[elites:], plan, max(settings.annealing**self._generation, settings.annealing_floor)
        )
        return self._population

    def tell(self, fitness: NDArray[np.float64]) -> None:
        fitness = np.asarray(fitness)
        # Ties go to the newer candidate, which lets the population drift across a plateau.
        count = max(self.settings.parent_count, self.settings.elite_count)
        leaders = np.flatnonzero(~(fitness < np.partition(fitness, -count)[-count]))  # Only these need sorting.
        ranking = leaders[np.argsort(fitness[leaders], kind="stable")[::-1][:count]]
        self._survivors = host(self._population[self._device.array(ranking)])
        self._generation += 1

    def favourites(self) -> Floats:
        """The best candidate, and the mean of the parents, in which their luck and their harmful mutations cancel."""
        return np.stack([self._survivors[0], self._survivors[: self.settings.parent_count].mean(0)])

    def state(self) -> State:
        return {"survivors": self._survivors, "generation": np.array([self._generation])}

    def restore(self, state: State) -> None:
        self._survivors, self._generation = state["survivors"], int(state["generation"][0])

    def _breed(self, children: Floats, plan: Ints, scale: float) -> None:
        parents, plan, sizes = map(self._device.array, (self._survivors, plan, self._sizes * np.float32(scale)))
        self._kernel(parents, children, plan, sizes, float(self.settings.mutation_rate), parts=len(children))


def _breed(parents: Floats, children: Floats, plan: Ints, sizes: Floats, rate: float) -> int:
    """A row of `plan` is a child's mother, its father, its crossover point and the seed of its chance."""
    for index in parts_of(len(children)):
        child, mother, father = children[index], parents[plan[index, 0]], parents[plan[index, 1]]
        point, counter = plan[index, 2], mix(plan[index, 3])
        for start in range(0, len(child), 64):
            counter = add(counter, 1)
            coins = mix(counter)
            for gene in range(start, min(start + 64, len(child))):
                from_mother = select(point == _UNIFORM, shift_right(coins, gene) & 1 == 1, gene < point)
                child[gene] = select(from_mother, mother[gene], father[gene])
        # The gaps between mutations are geometric, so only the genes that mutate cost a draw.
        position, per_gap = -1.0, 1 / math.log1p(-rate)
        while rate > 0:
            counter = add(counter, 3)
            position += 1 + math.floor(min(math.log(_fraction(counter)) * per_gap, 1e15))
            if position >= len(child):
                break
            normal = math.sqrt(-2 * math.log(_fraction(counter - 1))) * math.cos(math.tau * _fraction(counter - 2))
            child[int(position)] += sizes[int(position)] * normal
    return 0


def _fraction(counter: int) -> float:
    """Above 0, and at most 1."""
    return (shift_right(mix(counter), 11) + 1) * 2.0**-53
