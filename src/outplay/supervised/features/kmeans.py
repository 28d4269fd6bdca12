"""K-means: a feature is how much nearer than usual an example is to one cluster's centre (Coates et al., 2011)."""

import warnings

import numpy as np

from outplay.errors import import_extra
from outplay.native.primitives import Floats
from outplay.networks.export.program import Program, Vector
from outplay.supervised.chunks import Chunks
from outplay.supervised.features.front_end import FrontEnd, standardising
from outplay.supervised.method import Arrays, Problem, squared_distances


class Clusters(FrontEnd):
    title = "Cluster centres"

    @classmethod
    def sizes(cls, problem: Problem) -> tuple[int, int]:
        return min(100, max(round(problem.examples**0.5), 2)), min(problem.examples, 4096)

    def prepare(self) -> None:
        self._library = import_extra("sklearn.cluster", "sklearn")

    def fit(self, sample: Floats, rng: np.random.Generator, chunks: Chunks) -> Arrays:
        search = self._library.KMeans(self.size, n_init=1, max_iter=30, random_state=int(rng.integers(2**32)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Number of distinct clusters")  # Some centres then coincide, harmlessly.
            clusters = search.fit(sample).cluster_centers_.astype(np.float32)
        return {"clusters": clusters} | standardising(_nearness(sample, clusters))

    def apply(self, found: Arrays, inputs: Floats) -> Floats:
        return (_nearness(inputs, found["clusters"]) - found["centre"]) * found["factor"]

    def describe(self, found: Arrays, program: Program, x: Vector) -> Vector:
        clusters = found["clusters"]
        matrix = np.concatenate([-2 * clusters.T, np.ones_like(clusters.T)])
        squares = program.dense(program.join(x, program.apply("square", x)), matrix, np.square(clusters).sum(1))
        distances = program.apply("root", program.apply("relu", squares))
        nearness = program.apply("relu", program.dense(distances, 1 / len(clusters) - np.eye(len(clusters))))
        return program.scale(nearness, found["centre"], found["factor"])

    def patterns(self, found: Arrays) -> Floats:
        return found["clusters"]


def _nearness(inputs: Floats, clusters: Floats) -> Floats:
    distances = np.sqrt(squared_distances(inputs, clusters))
    return np.maximum(distances.mean(1, keepdims=True) - distances, 0)
