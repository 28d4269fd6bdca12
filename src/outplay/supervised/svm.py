"""A support vector machine with a Gaussian kernel. There is one for each pair of classes, and they vote."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.native.primitives import Floats, Ints
from outplay.settings import setting
from outplay.supervised.fitting import Fitting, features_for_distances
from outplay.supervised.method import Arrays, Problem, squared_distances

_USUAL = (10.0, 1.0, 100.0)
_FIRST_EXAMPLES = 4000


@dataclass(frozen=True)
class SupportSettings:
    penalty: float | None = setting(None, "The cost of an error, C. By default, the best of 1, 10 and 100.", 1e-9, 1e9)
    gamma: float | None = setting(None, "The kernel's sharpness. By default, 1 over the inputs' variance.", 1e-12, 1e9)


class SupportVectors(Fitting):
    Settings, module = SupportSettings, "sklearn.svm"

    @classmethod
    def usual_features(cls, problem: Problem) -> tuple[str, int | None]:
        return features_for_distances(problem)

    def _trials(self) -> list[tuple[Any, int]]:
        """A fit's time grows with the square of the examples, so there are growing shares before the whole."""
        count, penalties = self.problem.examples, [self.settings.penalty] if self.settings.penalty else _USUAL
        shares = [share for power in range(20) if 2 * (share := _FIRST_EXAMPLES * 4**power) <= count]
        return [(penalties[0], share) for share in shares] + [(penalty, count) for penalty in penalties]

    def _fit(self, inputs: Floats, labels: Ints, value: float) -> Arrays:
        gamma = self.settings.gamma or 1 / (float(inputs.var(0).sum()) or 1)
        return model_of(self._library.SVC(C=value, gamma=gamma).fit(inputs, labels))

    @staticmethod
    def probabilities(model: Arrays, layout: None, inputs: Floats, classes: int) -> Floats:
        """Each class's share of the votes."""
        kernel = np.exp(-model["gamma"][0] * squared_distances(inputs, model["points"]))
        ends = np.cumsum(model["counts"])
        # By (class, example, rival): what a class's points say for the earlier of it and the rival.
        pulls = np.stack(
            [
                kernel[:, end - count : end] @ model["weights"][:, end - count : end].T
                for count, end in zip(model["counts"], ends, strict=True)
            ]
        )
        first, second = np.triu_indices(classes, 1)
        margins = pulls[first, :, second - 1] + pulls[second, :, first] + model["biases"][:, None]
        winners = np.where(margins > 0, first[:, None], second[:, None]).T
        return np.array([np.bincount(row, minlength=classes) / len(row) for row in winners], np.float32)

    @staticmethod
    def check(model: Arrays, layout: None, inputs: int, classes: int) -> None:
        count, pairs = int(model["counts"].sum()), classes * (classes - 1) // 2
        shapes = [model[name].shape for name in ("points", "weights", "biases", "counts", "gamma")]
        fits = shapes == [(count, inputs), (classes - 1, count), (pairs,), (classes,), (1,)]
        if not fits or model["counts"].dtype != np.int64 or model["counts"].min() < 0:
            raise ValueError("its support vectors do not fit its data")


def model_of(machine: Any) -> Arrays:
    sign = -1 if len(machine.classes_) == 2 else 1  # For two classes, scikit-learn's margin favours the second.
    return {
        "points": machine.support_vectors_.astype(np.float32),
        "counts": machine.n_support_.astype(np.int64),
        "weights": sign * machine.dual_coef_,
        "biases": sign * machine.intercept_,
        "gamma": np.array([machine.gamma], np.float32),
    }
