"""Nearest neighbours: the k closest training examples vote."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.native.primitives import Floats, Ints
from outplay.settings import setting
from outplay.supervised.fitting import Fitting, features_for_distances
from outplay.supervised.method import Arrays, Problem, squared_distances

_USUAL = (5, 3, 1, 9, 15)


@dataclass(frozen=True)
class NeighbourSettings:
    k: int | None = setting(None, "Neighbours that vote. By default, the best of 1, 3, 5, 9 and 15.", 1)


class NearestNeighbours(Fitting):
    """The model is the examples themselves."""

    Settings = NeighbourSettings

    @classmethod
    def usual_features(cls, problem: Problem) -> tuple[str, int | None]:
        return features_for_distances(problem)

    def _trials(self) -> list[tuple[Any, int]]:
        count = self.problem.examples
        return [(min(k, count), count) for k in ([self.settings.k] if self.settings.k else _USUAL)]

    def _fit(self, inputs: Floats, labels: Ints, value: int) -> Arrays:
        return {"points": inputs, "labels": labels, "k": np.array([value])}

    @staticmethod
    def probabilities(model: Arrays, layout: None, inputs: Floats, classes: int) -> Floats:
        k, votes = int(model["k"][0]), np.zeros((len(inputs), classes), np.float32)
        for row, distances in zip(votes, squared_distances(inputs, model["points"]), strict=True):
            # A sample's kth distance bounds the whole's, and that leaves few to sort.
            sample = distances[: max(k, len(distances) // 32)]
            near = np.flatnonzero(distances <= np.partition(sample, k - 1)[k - 1])
            row[:] = np.bincount(model["labels"][near[distances[near].argsort(kind="stable")[:k]]], minlength=classes)
        return votes / np.float32(k)

    @staticmethod
    def check(model: Arrays, layout: None, inputs: int, classes: int) -> None:
        labels = model["labels"]
        fits = model["points"].shape == (len(labels), inputs) and 1 <= model["k"][0] <= len(labels)
        if not fits or labels.dtype != np.int64 or labels.min() < 0 or labels.max() >= classes:
            raise ValueError("its neighbours do not fit its data")
