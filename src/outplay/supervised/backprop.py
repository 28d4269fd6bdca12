"""Backpropagation: Adam descends the cross-entropy, and the weights that are kept are a running mean of its steps."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outplay.errors import OutplayError
from outplay.native.devices import host
from outplay.native.primitives import Floats
from outplay.networks.batches import batches_for
from outplay.networks.descent import Adam
from outplay.networks.layout import Layout
from outplay.networks.losses import softmax
from outplay.seeds import Purpose, generator
from outplay.settings import setting
from outplay.supervised.chunks import Chunks
from outplay.supervised.method import Arrays, Lesson, NetworkMethod, Picture, Problem

_STEPS_AT_ONCE = 8  # Their examples are fetched together, and the running mean then takes in the weights.


@dataclass(frozen=True)
class BackpropSettings:
    rate: float = setting(0.002, "The size of Adam's step.", 0, 10)
    batch: int = setting(128, "Examples in each step.", 1, 100_000)
    steps: int = setting(256, "Steps in each iteration.", 1, 1_000_000)
    decay: float = setting(0.05, "Each step also shrinks the weights by this times the rate.", 0, 100)
    averaging: float = setting(0.2, "The running mean spans about this share of the steps so far.", 0, 1)
    shift: int = setting(0, "Pictures are moved at random, by up to this many pixels.", 0, 1000)
    jitter: float = setting(0.0, "The standard deviation of noise that is added to each input.", 0, 100)

    def __post_init__(self) -> None:
        if self.rate * self.decay >= 1:
            raise OutplayError("rate times decay must be below 1, or each step wipes out the weights. Lower either.")


class Backpropagation(NetworkMethod):
    Settings, uses_gpu = BackpropSettings, True

    def __init__(self, problem: Problem, layout: Layout, settings: BackpropSettings, seed: int, chunks: Chunks) -> None:
        super().__init__(problem, layout, settings, seed, chunks)
        if settings.shift and not (problem.picture and settings.shift < min(problem.picture[1:])):
            raise OutplayError("shift needs pictures that are larger than it, and no features. Leave it out.")
        self._average, device = layout.initial(generator(seed, Purpose.WEIGHTS)), chunks.device
        self._batches = batches_for(layout, self._average, settings.batch, device)
        self._adam = Adam(self._batches.weights, self._batches.gradient, decay=settings.decay, device=device)
        self._inputs = np.zeros((_STEPS_AT_ONCE * settings.batch, layout.inputs), np.float32)
        self._batches.forward(self._inputs, np.arange(1))  # These compile the kernels.
        self._batches.backward()

    @classmethod
    def usual_hidden(cls, problem: Problem) -> tuple[int, ...]:
        return (256, 128) if problem.picture or not problem.is_small else (64, 64)

    @classmethod
    def defaults(cls, problem: Problem, layout: Layout) -> dict[str, Any]:
        shift = {"shift": min(problem.picture[1:]) // 14} if problem.picture else {}
        if not problem.is_small:
            return shift
        return shift | {"batch": 32, "steps": min(max(problem.examples // 8, 64), 256), "decay": 0.1, "jitter": 0.1}

    def iterate(self, lesson: Lesson, iteration: int) -> tuple[float, int]:
        settings, rng = self.settings, generator(self._seed, Purpose.BATCHES, iteration)
        batch, correct = settings.batch, 0
        cases = np.arange(batch)
        for done in range(0, settings.steps, _STEPS_AT_ONCE):
            self._chunks.brake.check()
            steps = min(_STEPS_AT_ONCE, settings.steps - done)
            inputs, labels = lesson.draw(rng, steps * batch)
            self._inputs[: len(inputs)] = self._varied(inputs, rng)
            for start in range(0, len(labels), batch):
                wanted = labels[start : start + batch]
                slopes = softmax(self._batches.forward(self._inputs, start + cases))
                correct += int((slopes.argmax(1) == wanted).sum())
                slopes[cases, wanted] -= 1
                self._batches.slopes[:] = slopes / batch
                self._batches.backward()
                self._adam.step(settings.rate)
            share = steps / max(settings.averaging * self._adam.steps, steps)
            self._average = self._average + np.float32(share) * (host(self._batches.weights) - self._average)
        if not math.isfinite(self._average.sum()):
            raise OutplayError("The weights are no longer finite. Lower the rate or the decay.")
        return correct / (settings.steps * batch), settings.steps * batch

    def models(self) -> list[Arrays]:
        return [{"weights": self._average}]

    def state(self) -> Arrays:
        return self._adam.state() | {"average": self._average}

    def restore(self, state: Arrays) -> None:
        self._adam.restore(state)
        self._average = state["average"]

    def _varied(self, inputs: Floats, rng: np.random.Generator) -> Floats:
        if self.settings.shift and self.problem.picture:
            inputs = shifted(inputs, self.problem.picture, self.settings.shift, rng)
        if self.settings.jitter:
            inputs = inputs + np.float32(self.settings.jitter) * rng.standard_normal(inputs.shape, np.float32)
        return inputs


def shifted(inputs: Floats, picture: Picture, most: int, rng: np.random.Generator) -> Floats:
    """Each picture moves by up to `most` pixels each way, and small moves are the likeliest. Edges are repeated."""
    framed = np.pad(inputs.reshape(-1, *picture), ((0, 0), (0, 0), (most, most), (most, most)), "edge")
    down, across = rng.binomial(2 * most, 0.5, (2, len(inputs)))
    windows = sliding_window_view(framed, picture[1:], (2, 3))
    return windows[np.arange(len(inputs)), :, down, across].reshape(len(inputs), -1)
