"""A decision tree: each branch compares one input with a threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.native.primitives import Floats, Ints
from outplay.settings import setting
from outplay.supervised.fitting import Fitting
from outplay.supervised.method import Arrays

_USUAL = (1, 3, 8, 20)
_LEAF = -1


@dataclass(frozen=True)
class TreeSettings:
    leaf: int | None = setting(None, "The fewest examples in a leaf. By default, the best of 1, 3, 8 and 20.", 1, 10**9)
    depth: int | None = setting(None, "The most branches on the way to a leaf. By default, any number.", 1, 10**6)


class DecisionTree(Fitting):
    Settings, module = TreeSettings, "sklearn.tree"

    def _trials(self) -> list[tuple[Any, int]]:
        return [(leaf, self.problem.examples) for leaf in ([self.settings.leaf] if self.settings.leaf else _USUAL)]

    def _fit(self, inputs: Floats, labels: Ints, value: int) -> Arrays:
        options = {"min_samples_leaf": value, "max_depth": self.settings.depth, "random_state": self._seed % 2**32}
        return model_of(self._library.DecisionTreeClassifier(**options).fit(inputs, labels))

    @staticmethod
    def probabilities(model: Arrays, layout: None, inputs: Floats, classes: int) -> Floats:
        nodes = np.zeros(len(inputs), np.int64)
        while len(moving := np.flatnonzero(model["children"][nodes, 0] != _LEAF)):
            at = nodes[moving]
            is_above = inputs[moving, model["inputs"][at]] > model["thresholds"][at]
            nodes[moving] = model["children"][at, is_above.astype(np.int64)]
        return model["shares"][nodes]

    @staticmethod
    def check(model: Arrays, layout: None, inputs: int, classes: int) -> None:
        children, tested, count = model["children"], model["inputs"], len(model["children"])
        shapes = [array.shape for array in (children, tested, model["thresholds"], model["shares"])]
        if not count or shapes != [(count, 2), (count,), (count,), (count, classes)]:
            raise ValueError("its tree does not fit its data")
        # A child comes after its parent, so every walk ends.
        onward = ((children > np.arange(count)[:, None]) & (children < count)).all(1)
        is_sound = (children[:, 0] == _LEAF) | (onward & (tested >= 0) & (tested < inputs))
        if not is_sound.all() or not children.dtype == tested.dtype == np.int64:
            raise ValueError("its branches do not form a tree")


def model_of(estimator: Any) -> Arrays:
    tree = estimator.tree_
    shares = tree.value[:, 0]
    return {
        "children": np.column_stack([tree.children_left, tree.children_right]).astype(np.int64),
        "inputs": tree.feature.astype(np.int64),
        "thresholds": tree.threshold.copy(),
        "shares": (shares / shares.sum(1, keepdims=True)).astype(np.float32),
    }
