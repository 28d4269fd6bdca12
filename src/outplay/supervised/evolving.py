"""Evolving a classifier. A generation is rated by cross-entropy on one new batch, from forward passes alone."""

import abc
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from outplay.evolution.optimiser import Optimiser
from outplay.native.primitives import Floats, Ints
from outplay.networks.layout import Layout
from outplay.seeds import Purpose, generator
from outplay.supervised.chunks import Chunks
from outplay.supervised.method import Arrays, Lesson, NetworkMethod, Problem

UNITS_IN_A_CHUNK = 200_000  # In a layer. They stay in the cache.


class Evolving(NetworkMethod):
    """Its settings are those of its optimiser, with `batch` and `generations` in place of `games`."""

    Optimiser: ClassVar[type[Optimiser]]

    def __init__(self, problem: Problem, layout: Layout, settings: Any, seed: int, chunks: Chunks) -> None:
        super().__init__(problem, layout, settings, seed, chunks)
        self._optimiser = self.Optimiser(layout, settings, seed, self._start())
        weights, inputs = np.zeros(layout.weights, np.float32), np.zeros((1, layout.inputs), np.float32)
        self.probabilities({"weights": weights}, layout, inputs, problem.classes)  # Compiles, or imports PyTorch.

    @classmethod
    def usual_hidden(cls, problem: Problem) -> tuple[int, ...]:
        """Patches are a hidden layer already, and fewer weights evolve faster."""
        return () if problem.features == "patches" else (16,)

    def iterate(self, lesson: Lesson, iteration: int) -> tuple[float, int]:
        settings, rng, correct = self.settings, generator(self._seed, Purpose.BATCHES, iteration), 0.0
        for _ in range(settings.generations):
            losses, accuracies = self._grade(self._optimiser.ask(), *lesson.draw(rng, settings.batch)).T
            self._optimiser.tell(-losses.astype(np.float64))
            correct += float(accuracies.mean())
        return correct / settings.generations, settings.generations * settings.population * settings.batch

    def models(self) -> list[Arrays]:
        return [{"weights": weights} for weights in self._optimiser.favourites()]

    def state(self) -> Arrays:
        return self._optimiser.state()

    def restore(self, state: Arrays) -> None:
        self._optimiser.restore(state)

    def _start(self) -> Floats | None:
        return None

    def _grade(self, population: Any, inputs: Floats, labels: Ints) -> Floats:
        size, outputs = self._forward(population, inputs)
        return self._chunks.map(lambda part: grades(outputs(part), labels), len(population), size)

    @abc.abstractmethod
    def _forward(self, population: Any, inputs: Floats) -> tuple[int, Callable[[slice], Floats]]:
        """How many candidates to run at once, and what gives their outputs by (class, candidate, example).

        Classes come first, since NumPy is slow to reduce along a short last axis.
        """


def grades(outputs: Floats, labels: Ints) -> Floats:
    """A row for each candidate: its mean cross-entropy, and its accuracy. `outputs` is overwritten."""
    outputs -= outputs.max(0)
    own = outputs[labels, :, np.arange(len(labels))]
    np.maximum(outputs, -60, out=outputs)  # Smaller powers would be denormal, and slow.
    losses = np.log(np.exp(outputs, out=outputs).sum(0)).mean(1) - own.mean(0)
    return np.column_stack([losses, (own == 0).mean(0, dtype=np.float32)])
