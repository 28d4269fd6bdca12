"""What every method of classification is given, and what it offers."""

import abc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from outplay.native.primitives import Floats, Ints
from outplay.networks.batches import batches_for
from outplay.networks.layout import Layout
from outplay.networks.losses import softmax
from outplay.supervised.chunks import Chunks

Arrays = dict[str, NDArray[Any]]
Picture = tuple[int, int, int]  # Channels, height and width.
_CASES_AT_ONCE = 256


@dataclass(frozen=True)
class Problem:
    """What defaults are chosen from. `picture` is given where each example's `inputs` are the pixels of one."""

    examples: int
    inputs: int
    classes: int
    picture: Picture | None = None
    features: str = "none"

    @property
    def is_small(self) -> bool:
        return self.examples <= 5000


@dataclass(frozen=True)
class Lesson:
    """The training examples. `rows` gives the inputs of those picked, and a label is the number of a class."""

    rows: Callable[[Ints], Floats]
    labels: Ints

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Ints]:
        picks = rng.integers(len(self.labels), size=count)
        return self.rows(picks), self.labels[picks]


class Method(abc.ABC):
    """A method at work. What it learns is a model: named arrays, from which `probabilities` alone predicts."""

    Settings: ClassVar[Any]
    uses_gpu: ClassVar[bool] = False

    def __init__(self, problem: Problem, layout: Any, settings: Any, seed: int, chunks: Chunks) -> None:
        """Compile and import here, before the clock starts. `layout` is None where there is no network."""
        self.problem, self.layout, self.settings = problem, layout, settings
        self._seed, self._chunks = seed, chunks

    @classmethod
    def usual_features(cls, problem: Problem) -> tuple[str, int | None]:
        """The front end for this data, and its size if that is not the front end's own choice."""
        return "none", None

    @classmethod
    def usual_hidden(cls, problem: Problem) -> tuple[int, ...] | None:
        """None for a method that has no network."""
        return None

    @classmethod
    def defaults(cls, problem: Problem, layout: Any) -> dict[str, Any]:
        """Settings that suit this problem better than those declared."""
        return {}

    @classmethod
    def usual_iterations(cls, problem: Problem) -> int | None:
        """Enough for a small problem, which need not use all of the usual time."""
        return None

    @abc.abstractmethod
    def iterate(self, lesson: Lesson, iteration: int) -> tuple[float, int]:
        """Gives the accuracy on what it learned from, and the examples that it looked at. May raise `Stopped`."""

    @abc.abstractmethod
    def models(self) -> list[Arrays]:
        """A few, among which the best so far is likely to be."""

    def is_finished(self, iterations: int) -> bool:
        """Whether it has nothing more to try after this many."""
        return False

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:  # noqa: B027
        """Take up what `state` gave."""

    @staticmethod
    @abc.abstractmethod
    def probabilities(model: Arrays, layout: Any, inputs: Floats, classes: int) -> Floats:
        """A row for each input, which sums to 1."""

    @staticmethod
    @abc.abstractmethod
    def check(model: Arrays, layout: Any, inputs: int, classes: int) -> None:
        """Raise ValueError unless a model from a file fits these sizes."""


class NetworkMethod(Method):
    """Its model is a network's weights."""

    @classmethod
    def usual_iterations(cls, problem: Problem) -> int | None:
        return 40 if problem.is_small else None

    @staticmethod
    def probabilities(model: Arrays, layout: Layout, inputs: Floats, classes: int) -> Floats:
        return softmax(batches_for(layout, model["weights"], _CASES_AT_ONCE).predict(np.ascontiguousarray(inputs)))

    @staticmethod
    def check(model: Arrays, layout: Layout, inputs: int, classes: int) -> None:
        if (model["weights"].shape, layout.inputs, layout.outputs) != ((layout.weights,), inputs, classes):
            raise ValueError("its network does not fit its data")


def squared_distances(inputs: Floats, points: Floats) -> Floats:
    """From each input, by row, to each point."""
    distances = (-2 * inputs) @ points.T
    distances += np.einsum("ij,ij->i", inputs, inputs)[:, None]
    distances += np.einsum("ij,ij->i", points, points)
    return np.maximum(distances, 0, out=distances)
