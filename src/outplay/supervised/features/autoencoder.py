"""A denoising autoencoder (Vincent et al., 2008): features are the hidden layer of a network that mends its input."""

import numpy as np

from outplay.native.primitives import Floats
from outplay.networks.batches import batches_for
from outplay.networks.dense import Dense
from outplay.networks.descent import Adam
from outplay.networks.export.program import Program, Vector
from outplay.supervised.chunks import Chunks
from outplay.supervised.features.front_end import FrontEnd, standardising
from outplay.supervised.method import Arrays, Problem

_STEPS, _BATCH, _RATE, _HIDDEN_SHARE = 1500, 64, 0.003, 0.25


class Autoencoder(FrontEnd):
    title = "What each hidden unit responds to"

    @classmethod
    def sizes(cls, problem: Problem) -> tuple[int, int]:
        return min(64, 2 * problem.inputs), 4096

    def prepare(self) -> None:
        self._layout = Dense((self.inputs, self.size, self.inputs))
        self._batches = batches_for(self._layout, np.zeros(self._layout.weights, np.float32), _BATCH)
        # A large epsilon keeps inputs that hardly vary from growing large weights.
        self._adam = Adam(self._batches.weights, self._batches.gradient, epsilon=0.01, decay=0.3)
        self._damaged = np.zeros((_BATCH, self.inputs), np.float32)
        self._batches.forward(self._damaged, np.arange(1))
        self._batches.backward()

    def fit(self, sample: Floats, rng: np.random.Generator, chunks: Chunks) -> Arrays:
        batches, usual = self._batches, sample.mean(0)
        batches.weights[:] = 0.3 * self._layout.initial(rng)
        for step in range(_STEPS):
            whole = sample[rng.integers(len(sample), size=_BATCH)] - usual
            self._damaged[:] = whole * (rng.random(whole.shape, np.float32) > _HIDDEN_SHARE)
            batches.slopes[:] = (batches.forward(self._damaged, np.arange(_BATCH)) - whole) / _BATCH
            batches.backward()
            self._adam.step(_RATE * (1 - step / _STEPS))
        matrix, biases = self._layout.unflatten(batches.weights.copy())[0]
        found = {"matrix": matrix, "biases": biases - usual @ matrix}
        return found | standardising(_hidden(found, sample))

    def apply(self, found: Arrays, inputs: Floats) -> Floats:
        return (_hidden(found, inputs) - found["centre"]) * found["factor"]

    def describe(self, found: Arrays, program: Program, x: Vector) -> Vector:
        hidden = program.apply("relu", program.dense(x, found["matrix"], found["biases"]))
        return program.scale(hidden, found["centre"], found["factor"])

    def patterns(self, found: Arrays) -> Floats:
        return found["matrix"].T


def _hidden(found: Arrays, inputs: Floats) -> Floats:
    return np.maximum(inputs @ found["matrix"] + found["biases"], 0)
