"""Classification by a genetic algorithm."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from outplay.evolution.ga import GASettings, GeneticAlgorithm
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.layout import Layout
from outplay.seeds import Purpose, generator
from outplay.settings import setting
from outplay.supervised.chunks import Chunks
from outplay.supervised.evolving import UNITS_IN_A_CHUNK, Evolving
from outplay.supervised.method import Problem

_WEIGHTS_IN_A_CHUNK = 500_000


@dataclasses.dataclass(frozen=True)
class GeneticSettings(GASettings):
    games: ClassVar[int] = 1  # type: ignore[misc]
    batch: int = setting(256, "Examples on which each candidate is rated.", 1, 1_000_000)
    generations: int = setting(10, "Generations in each iteration.", 1, 1_000_000)


class GeneticClassifier(Evolving):
    Settings, Optimiser = GeneticSettings, GeneticAlgorithm

    def __init__(self, problem: Problem, layout: Layout, settings: GeneticSettings, seed: int, chunks: Chunks) -> None:
        super().__init__(problem, layout, settings, seed, chunks)
        self._own = threading.local()

    @classmethod
    def usual_features(cls, problem: Problem) -> tuple[str, int | None]:
        return ("patches", 96) if problem.picture else ("none", None)

    @classmethod
    def defaults(cls, problem: Problem, layout: Layout) -> dict[str, Any]:
        size = min(0.2, 3 / layout.weights**0.5)
        sizes = {"weight_mutation": round(size, 4), "bias_mutation": round(size, 4), "initial_size": 1}
        batch = {"batch": 128} if problem.is_small else {"batch": 512, "generations": 40}
        return {"population": 100, "parents": 0.2, "annealing": 0.998, "annealing_floor": 0.2} | sizes | batch

    def _start(self) -> Floats:
        start = self.layout.initial(generator(self._seed, Purpose.WEIGHTS))
        # A last layer of zeros has no wrong opinions to undo, but would hide any gain in a dense layer below it.
        if not self.layout.hidden:
            self.layout.scale_outputs(start, 0)
        return start

    def _forward(self, population: Floats, inputs: Floats) -> tuple[int, Callable[[slice], Floats]]:
        layout = self.layout
        if not isinstance(layout, Dense):
            return 1, lambda part: self._by_torch(population[part.start], inputs).T[:, None].copy()
        size = min(_WEIGHTS_IN_A_CHUNK // layout.weights, UNITS_IN_A_CHUNK // (len(inputs) * max(layout.sizes[1:])))
        return max(size, 1), lambda part: outputs_of(layout, population[part], inputs)

    def _by_torch(self, weights: Floats, inputs: Floats) -> Floats:
        if not hasattr(self._own, "runner"):
            self._own.runner = self.layout.runner()
        return self._own.runner(weights, inputs)


def outputs_of(layout: Dense, networks: Floats, inputs: Floats) -> Floats:
    """By (class, network, example). The networks share their inputs, so their first layers are one product."""
    first, *later = layout.blocks(networks)
    stacked = first[:, :-1].transpose(2, 0, 1).reshape(-1, layout.inputs)
    values = (stacked @ inputs.T).reshape(-1, len(networks), len(inputs))
    values += first[:, -1].T[..., None]
    for block in later:
        above = block[:, :-1].transpose(0, 2, 1) @ np.maximum(values, 0, out=values).transpose(1, 0, 2)
        values = np.add(above.transpose(1, 0, 2), block[:, -1].T[..., None], order="C")
    return values
