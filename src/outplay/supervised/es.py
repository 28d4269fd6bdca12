"""Classification by an evolution strategy. Its candidates share their weights, and differ by noise of rank one."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from outplay.evolution.es import ESSettings, EvolutionStrategy
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRankPopulation
from outplay.settings import setting
from outplay.supervised.evolving import UNITS_IN_A_CHUNK, Evolving
from outplay.supervised.method import Problem


@dataclasses.dataclass(frozen=True)
class StrategySettings(ESSettings):
    games: ClassVar[int] = 1  # type: ignore[misc]
    low_rank: ClassVar[bool] = True  # type: ignore[misc]
    batch: int = setting(256, "Examples on which each candidate is rated.", 1, 1_000_000)
    generations: int = setting(20, "Generations in each iteration.", 1, 1_000_000)


class StrategyClassifier(Evolving):
    Settings, Optimiser = StrategySettings, EvolutionStrategy

    @classmethod
    def usual_features(cls, problem: Problem) -> tuple[str, int | None]:
        return "patches" if problem.picture else "none", None

    @classmethod
    def usual_hidden(cls, problem: Problem) -> tuple[int, ...]:
        return tuple(2 * size for size in super().usual_hidden(problem))

    @classmethod
    def defaults(cls, problem: Problem, layout: Layout) -> dict[str, Any]:
        if problem.is_small:
            return {"population": 128, "batch": 128, "noise": 0.02, "rate": 0.02, "decay": 0.02, "averaging": 0.98}
        pace = {"batch": 512, "generations": 100, "averaging": 0.998, "annealing": 0.9997}
        return pace | {"noise": 0.01, "rate": 0.006, "decay": 0.005}

    def _forward(self, population: LowRankPopulation, inputs: Floats) -> tuple[int, Callable[[slice], Floats]]:
        size = max(UNITS_IN_A_CHUNK // (len(inputs) * max(self.layout.sizes[1:])), 1)
        return size, low_rank_outputs(population, inputs)


def low_rank_outputs(population: LowRankPopulation, inputs: Floats) -> Callable[[slice], Floats]:
    """What gives some members' outputs, by (class, member, example). No member's weights are ever made.

    In each layer the shared weights make one product, and a member adds its right vector times one number: its left
    vector's product with the layer's input. The first layer's shared product serves the whole population.
    """
    first, *later = population.layout.base.blocks(population.centre)
    shared = (first[:-1].T @ inputs.T + first[-1][:, None])[:, None]

    def outputs(part: slice) -> Floats:
        (left, right), *factors = population.layout.factors(population.noise[part])
        values = np.multiply(right.T[..., None], left[:, :-1] @ inputs.T + left[:, -1:], order="C")
        values += shared
        for block, (left, right) in zip(later, factors, strict=True):
            below = np.maximum(values, 0, out=values)
            pushes = (left[:, None, :-1] @ below.transpose(1, 0, 2))[:, 0] + left[:, -1:]
            values = (block[:-1].T @ below.reshape(len(below), -1) + block[-1][:, None]).reshape(-1, *pushes.shape)
            values += right.T[..., None] * pushes
        return values

    return outputs
