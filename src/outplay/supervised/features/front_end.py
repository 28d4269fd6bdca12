"""What every front end offers, and each one by name."""

import abc
import importlib
from typing import ClassVar

import numpy as np

from outplay.errors import unknown
from outplay.native.primitives import Floats
from outplay.networks.export.program import Program, Vector
from outplay.supervised.chunks import Chunks
from outplay.supervised.method import Arrays, Picture, Problem

FRONT_ENDS = {"pca": "Components", "kmeans": "Clusters", "autoencoder": "Autoencoder", "patches": "Patches"}


class FrontEnd(abc.ABC):
    """What `fit` finds is named arrays, which are saved with the classifier."""

    title: ClassVar[str]  # Of the picture of its patterns.

    def __init__(self, inputs: int, picture: Picture | None, size: int) -> None:
        """It turns `inputs` numbers into `size` features."""
        self.inputs, self.picture, self.size = inputs, picture, size

    @classmethod
    @abc.abstractmethod
    def sizes(cls, problem: Problem) -> tuple[int, int]:
        """The usual number of features, and the most."""

    def prepare(self) -> None:  # noqa: B027
        """Import and compile what `fit` needs, before the clock starts."""

    @abc.abstractmethod
    def fit(self, sample: Floats, rng: np.random.Generator, chunks: Chunks) -> Arrays: ...

    @abc.abstractmethod
    def apply(self, found: Arrays, inputs: Floats) -> Floats: ...

    @abc.abstractmethod
    def describe(self, found: Arrays, program: Program, x: Vector) -> Vector:
        """`apply`, as steps of a program to export."""

    @abc.abstractmethod
    def patterns(self, found: Arrays) -> Floats:
        """What it found, to draw: rows like the inputs, or else small pictures."""


def front_end_named(name: str) -> type[FrontEnd]:
    if name not in FRONT_ENDS:
        raise unknown("features", str(name), ["none", *FRONT_ENDS])
    return getattr(importlib.import_module(f"outplay.supervised.features.{name}"), FRONT_ENDS[name])


def standardising(features: Floats) -> Arrays:
    """A centre for each feature and one factor for all, so that those which vary most still count most."""
    spread = float(np.sqrt(features.var(0).mean()))
    return {"centre": features.mean(0), "factor": np.array([1 / (spread or 1)], np.float32)}
