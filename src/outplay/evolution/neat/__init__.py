"""NEAT, which evolves a network's shape along with its weights, from a start with no hidden nodes.

After Stanley and Miikkulainen (2002), "Evolving Neural Networks through Augmenting Topologies".
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError
from outplay.evolution.neat import genomes
from outplay.evolution.neat.breeding import UNCHANGED, Nursery
from outplay.evolution.neat.settings import NeatSettings
from outplay.evolution.neat.species import Species, offspring_counts
from outplay.evolution.optimiser import Optimiser, State
from outplay.native.primitives import Floats, Ints
from outplay.networks.graph import Graph
from outplay.networks.layout import Layout
from outplay.resources import require_memory
from outplay.seeds import Purpose, generator

_FRUGAL = {"games": 1}
_SLACK = 8  # In genes.
_LEAST_FOR_AN_ELITE = 5  # A species with this many children keeps its champion unchanged. So does the best species.


class Neat(Optimiser):
    Settings = NeatSettings
    grows_graphs = True
    layout: Graph

    def __init__(self, layout: Graph, settings: NeatSettings, seed: int, start: Floats | None = None) -> None:
        super().__init__(layout, settings, seed, start)
        size = layout.weights if start is None else len(start)
        require_memory(50 * settings.population * size, "This population", "Lower population.")
        rng = generator(seed, Purpose.BREEDING)
        links = layout.unflatten(layout.initial(rng) if start is None else start)
        self._genomes = genomes.copies_of(links, settings.population)
        weights = self._genomes["weight"][:, :-1]
        noise = rng.normal(0, settings.weight_mutation, weights.shape)
        if start is None:
            weights[:] = noise
        else:
            weights[1:] += (noise * (rng.random(weights.shape) < settings.mutation_rate))[1:]
        self._leaders = self._genomes[:1]  # The parents in the best species, best first.
        self._species, self._nursery = Species(settings), Nursery(layout, settings, len(links))
        self._generation = 0
        Species(settings).divide(self._leaders, np.zeros(1))  # These two lines compile the kernels.
        self._nursery.breed(self._leaders, np.zeros((0, 2), np.int64), rng)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        return _FRUGAL if frugal else {}

    def ask(self) -> Floats:
        return genomes.networks_of(self._genomes, self.layout)

    def tell(self, fitness: ArrayLike) -> None:
        fitness = np.asarray(fitness, np.float64)
        if fitness.shape != (len(self._genomes),) or np.isnan(fitness).any():
            raise OutplayError(f"tell takes a score for each of the {len(self._genomes)} candidates, and none is NaN.")
        self._generation += 1
        rng = generator(self._seed, Purpose.BREEDING, self._generation)
        # Ties favour the smaller genome, but loosely, so that on a plateau genomes explore and yet do not bloat.
        ranking = np.lexsort((genomes.lengths(self._genomes) + _SLACK * rng.random(len(fitness)), -fitness))
        ranked, fitness = self._genomes.take(ranking, 0), fitness[ranking]
        species = self._species.divide(ranked, fitness)
        parents = [members[: max(round(self.settings.parents * len(members)), 1)] for members in species]
        self._leaders = ranked.take(parents[0], 0)
        self._genomes = self._nursery.breed(
            ranked, self._couples(parents, offspring_counts(species, fitness), rng), rng
        )

    def favourites(self) -> Floats:
        """The best genome, and the same with its weights averaged over its species' parents, whose luck cancels."""
        return genomes.networks_of(np.concatenate([self._leaders[:1], genomes.averaged(self._leaders)]), self.layout)

    def state(self) -> State:
        return self._species.state() | {
            "genomes": genomes.to_numbers(self._genomes),
            "leaders": genomes.to_numbers(self._leaders),
            "counts": np.array([self._generation, self._nursery.next_innovation]),
        }

    def restore(self, state: State) -> None:
        self._species.restore(state, self.layout)
        self._genomes, self._leaders = (genomes.from_numbers(state[key], self.layout) for key in ("genomes", "leaders"))
        self._generation, self._nursery.next_innovation = state["counts"].tolist()

    def _couples(self, parents: list[Ints], counts: Ints, rng: np.random.Generator) -> Ints:
        """The ranks of each child's mother and father. `parents` and `counts` have an entry for each species."""
        pool, sizes = np.concatenate(parents), np.array([len(own) for own in parents])
        starts, eldest = sizes.cumsum() - sizes, counts.cumsum() - counts
        mother, father, stranger, interbreeds, mates = rng.random((5, counts.sum()))
        first, choices = starts.repeat(counts), sizes.repeat(counts)
        mother, father = first + mother * choices, first + father * choices
        father = np.where(interbreeds < self.settings.interbreeding, stranger * len(pool), father)
        father = np.where(mates < self.settings.crossover, father, mother)
        couples = np.sort(pool[np.column_stack([mother, father]).astype(np.int64)])
        has_elite = counts >= _LEAST_FOR_AN_ELITE
        has_elite[0] = True
        couples[eldest[has_elite], 0], couples[eldest[has_elite], 1] = pool[starts[has_elite]], UNCHANGED
        return couples
