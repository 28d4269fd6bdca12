"""The methods of classification, by name."""

import importlib

from outplay.errors import unknown
from outplay.supervised.method import Method

METHODS = {  # Each lies in the module of its name.
    "backprop": "Backpropagation",
    "ga": "GeneticClassifier",
    "es": "StrategyClassifier",
    "knn": "NearestNeighbours",
    "svm": "SupportVectors",
    "tree": "DecisionTree",
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise unknown("method", str(name), METHODS)
    return getattr(importlib.import_module(f"outplay.supervised.{name}"), METHODS[name])
