"""Principal components: the directions in which the inputs vary most."""

import numpy as np

from outplay.native.primitives import Floats
from outplay.networks.export.program import Program, Vector
from outplay.supervised.chunks import Chunks
from outplay.supervised.features.front_end import FrontEnd
from outplay.supervised.method import Arrays, Problem

_MOST_EXACT = 1000  # Inputs. Beyond this, the axes are sought in a subspace.
_SPARE_AXES, _POWER_STEPS = 32, 4


class Components(FrontEnd):
    title = "Principal components"

    @classmethod
    def sizes(cls, problem: Problem) -> tuple[int, int]:
        most = min(problem.inputs, problem.examples)
        return min(50, most), most

    def fit(self, sample: Floats, rng: np.random.Generator, chunks: Chunks) -> Arrays:
        return projection(sample, self.size, 0, rng)

    def apply(self, found: Arrays, inputs: Floats) -> Floats:
        return (inputs - found["centre"]) @ found["axes"]

    def describe(self, found: Arrays, program: Program, x: Vector) -> Vector:
        return program.dense(program.scale(x, found["centre"], 1), found["axes"])

    def patterns(self, found: Arrays) -> Floats:
        return found["axes"].T


def projection(sample: Floats, size: int, whitening: float, rng: np.random.Generator) -> Arrays:
    """The centre, and the first axes as columns. They give features whose variances average 1.

    `whitening` runs from 0, which keeps their variances in proportion, to 1, which makes them equal.
    """
    centre = sample.mean(0)
    variances, axes = principal_axes(sample - centre, size, rng)
    factors = (variances + 1e-4 * variances[0] + 1e-20) ** (-whitening / 2)
    factors /= np.sqrt(np.mean(variances * factors**2)) or 1
    return {"centre": centre, "axes": np.ascontiguousarray(axes * factors, np.float32)}


def principal_axes(centred: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Variances, largest first, and their axes as columns. Wide data takes the way of Halko et al. (2011)."""
    basis = None
    if centred.shape[1] > max(_MOST_EXACT, size + _SPARE_AXES):
        basis = rng.standard_normal((centred.shape[1], size + _SPARE_AXES), np.float32)
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
        centred = centred @ basis
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, axes = np.maximum(variances[::-1][:size], 0), axes[:, ::-1][:, :size]
    return variances, axes if basis is None else basis @ axes
