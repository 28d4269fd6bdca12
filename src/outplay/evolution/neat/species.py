"""Protecting innovation through speciation (section 3.3 of the paper)."""

import math

import numpy as np
from numpy.typing import NDArray

from outplay.evolution.neat import genomes
from outplay.evolution.neat.genomes import END, Genome, Genomes
from outplay.evolution.neat.settings import NeatSettings
from outplay.evolution.optimiser import State
from outplay.native.kernel import Kernel
from outplay.native.primitives import Ints
from outplay.networks.graph import Graph

_FIRST_THRESHOLD, _LEAST_THRESHOLD, _ADAPTATION = 3.0, 0.1, 1.1
_SPARED = 2  # This many of the best species never die of stagnation.
_PRESSURE = 2  # A genome's worth is its rank from the bottom, to this power.


class Species:
    """Each living species has a representative, its record fitness, and the generations since it set that."""

    def __init__(self, settings: NeatSettings) -> None:
        self._settings, self._threshold = settings, _FIRST_THRESHOLD
        self._aim = min(settings.species, max(settings.population // 10, 1))  # A tiny species has nothing to select.
        self._representatives = genomes.blank(0, 0)
        self._records, self._idle = np.zeros(0), np.zeros(0, np.int64)

    def divide(self, ranked: Genomes, fitness: NDArray[np.float64]) -> list[Ints]:
        """The members of each species that may breed. `ranked` is best first, and so are species and their members."""
        labels, founders = np.zeros(len(ranked), np.int64), np.zeros(2 * self._aim, np.int64)
        weight = float(self._settings.weight_distance)
        _ASSIGN(ranked, self._representatives, founders, labels, self._threshold, weight)
        living, champions = np.unique(labels, return_index=True)
        living, champions = living[champions.argsort()], np.sort(champions)
        change = _ADAPTATION ** int(np.sign(len(living) - self._aim))
        self._threshold = max(self._threshold * change, _LEAST_THRESHOLD)

        records = np.append(self._records, np.full(len(founders), -np.inf))[living]
        idle = np.append(self._idle, np.zeros_like(founders))[living]
        idle = np.where(fitness[champions] > records, 0, idle + 1)
        kept = (idle < self._settings.patience) | (np.arange(len(living)) < _SPARED)
        self._representatives = ranked[champions[kept]]
        self._records, self._idle = np.maximum(records, fitness[champions])[kept], idle[kept]
        return [np.flatnonzero(labels == label) for label in living[kept]]

    def state(self) -> State:
        own = {"records": self._records, "idle": self._idle, "threshold": np.array([self._threshold])}
        return own | {"representatives": genomes.to_numbers(self._representatives)}

    def restore(self, state: State, layout: Graph) -> None:
        self._representatives = genomes.from_numbers(state["representatives"], layout)
        self._records, self._idle, self._threshold = state["records"], state["idle"], float(state["threshold"][0])


def offspring_counts(species: list[Ints], fitness: NDArray[np.float64]) -> Ints:
    """Explicit fitness sharing: a species has children in proportion to its members' mean worth, whatever its size.

    `fitness` is best first. Worth comes from rank, so the scale and sign of fitness do not matter.
    """
    ascending = fitness[::-1]
    ranks = np.searchsorted(ascending, fitness, "left") + np.searchsorted(ascending, fitness, "right")
    worth = ranks.astype(np.float64) ** _PRESSURE
    shares = np.cumsum([0, *(worth[members].sum() / len(members) for members in species)])
    return np.diff(np.ceil(shares / shares[-1] * len(fitness))).astype(np.int64)  # The best species has at least one.


def _assign(population: Genomes, known: Genomes, founders: Ints, labels: Ints, threshold: float, weight: float) -> int:
    """Each genome joins the first species that is near enough, or founds one. With no space, it joins the nearest."""
    count = len(known)
    for index in range(len(population)):
        nearest = math.inf
        for label in range(count):
            other = known[label] if label < len(known) else population[founders[label]]
            apart = distance(population[index], other, weight)
            if apart < nearest:
                nearest, labels[index] = apart, label
            if apart <= threshold:
                break
        if nearest > threshold and count < len(founders):
            founders[count], labels[index] = index, count
            count += 1
    return count


def distance(first: Genome, second: Genome, weight: float) -> float:
    """Equation 1, with excess and disjoint genes counted alike, and N as 1."""
    i, j, matching, difference = 0, 0, 0, 0.0
    while first[i].innovation != END or second[j].innovation != END:
        if first[i].innovation == second[j].innovation:
            difference += abs(first[i].weight - second[j].weight)
            i, j, matching = i + 1, j + 1, matching + 1
        elif first[i].innovation < second[j].innovation:
            i += 1
        else:
            j += 1
    return i + j - 2 * matching + weight * difference / max(matching, 1)


_ASSIGN = Kernel(_assign)
