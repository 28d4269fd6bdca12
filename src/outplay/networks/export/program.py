"""A network as a list of steps on flat vectors. Each format needs to know only these few operations."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

EPSILON = 1e-5  # What every format adds to a variance.
Function = Literal["relu", "tanh", "sigmoid", "square", "root"]


class Vector(NamedTuple):
    name: str
    size: int


class Constant(NamedTuple):
    name: str
    values: NDArray[Any]


class Step(NamedTuple):
    """Each argument is a `Vector`, a `Constant` or a whole number."""

    result: Vector
    operation: str
    arguments: tuple[Any, ...]


class Program:
    """It computes `outputs` and `next_memory` from `observation` and `memory`. Each method adds a step."""

    outputs: Vector
    next_memory: Vector

    def __init__(self, inputs: int) -> None:
        self.observation, self.memory = Vector("observation", inputs), Vector("memory", 0)
        self.steps: list[Step] = []
        self.constants: list[Constant] = []

    @property
    def operations(self) -> set[str]:
        return {step.operation for step in self.steps}

    def remember(self, size: int) -> Vector:
        """The memory, which is zeros when a game starts."""
        self.memory = Vector("memory", size)
        return self.memory

    def dense(self, x: Vector, matrix: NDArray[Any], biases: ArrayLike = 0) -> Vector:
        """`matrix` is (fan in, fan out). A longer `x` is several rows, whose results are laid end to end."""
        fan_in, fan_out = matrix.shape
        constants = self._floats("matrix", matrix), self._floats("biases", biases, fan_out)
        return self._step("dense", x.size // fan_in * fan_out, x, *constants, fan_in, fan_out)

    def apply(self, function: Function | str, x: Vector) -> Vector:
        return self._step(function, x.size, x)

    def clip(self, x: Vector, limit: int) -> Vector:
        return self._step("clip", x.size, x, limit)

    def scale(self, x: Vector, centres: ArrayLike, factors: ArrayLike) -> Vector:
        """`(x - centres) * factors`, with 0 in place of NaN."""
        constants = self._floats("centres", centres, x.size), self._floats("factors", factors, x.size)
        return self._step("scale", x.size, x, *constants)

    def normalise(self, x: Vector) -> Vector:
        """To a mean of 0 and a spread of 1, with EPSILON added to the variance."""
        return self._step("normalise", x.size, x)

    def pick(self, x: Vector, places: ArrayLike) -> Vector:
        if np.array_equal(places := np.ravel(places), np.arange(x.size)):
            return x
        return self._step("pick", len(places), x, self._constant("places", places.astype(np.int32)))

    def add(self, first: Vector, second: Vector) -> Vector:
        return self._step("add", first.size, first, second)

    def join(self, first: Vector, second: Vector) -> Vector:
        return self._step("join", first.size + second.size, first, second, first.size)

    def convolve(
        self, x: Vector, shape: tuple[int, ...], filters: NDArray[Any], biases: ArrayLike, stride: int, padded: bool
    ) -> tuple[Vector, tuple[int, ...]]:
        """`x` is (channel, row, column), and `filters` is (filter, channel, row, column). Also gives the new shape."""
        side = filters.shape[-1]
        rows, columns = (length if padded else (length - side) // stride + 1 for length in shape[1:])
        constants = self._floats("filters", filters), self._floats("biases", biases, len(filters))
        geometry = *shape, side, stride, (side - 1) // 2 * padded, rows, columns
        maps = len(filters), rows, columns
        return self._step("convolve", math.prod(maps), x, *constants, *geometry), maps

    def look_up(self, x: Vector, keys: NDArray[np.int64], rows: NDArray[Any]) -> Vector:
        """The row whose key is the hash of `x`, by `table.key_of`, or else the first row. The keys are in order."""
        constants = self._constant("keys", keys), self._floats("rows", rows)
        return self._step("look_up", rows.shape[1], x, *constants, x.size, len(keys))

    def run_module(self, x: Vector, module: Any, shape: tuple[int, ...], outputs: int) -> Vector:
        """A PyTorch module, which only ONNX can hold."""
        return self._step("run_module", outputs, x, module, shape)

    def _step(self, operation: str, size: int, *arguments: Any) -> Vector:
        self.steps.append(Step(Vector(f"v{len(self.steps)}", size), operation, arguments))
        return self.steps[-1].result

    def _floats(self, role: str, values: ArrayLike, size: int | None = None) -> Constant:
        return self._constant(role, np.asarray(values if size is None else np.broadcast_to(values, size), np.float32))

    def _constant(self, role: str, values: NDArray[Any]) -> Constant:
        self.constants.append(Constant(f"{role}{len(self.steps)}", values))
        return self.constants[-1]


@dataclass(frozen=True)
class Bot:
    """All that a file holds.

    Attributes:
        shape: That of an observation.
        names: One for each output.
        about: Paragraphs for the comment at the top. They may hold any text.
        choice: It plays the best legal output, samples one by their softmax, or has outputs that are no actions.
        takes_nan: An input may be missing.
    """

    program: Program
    shape: tuple[int, ...]
    names: list[str]
    about: list[str]
    choice: Literal["best", "sample"] | None = "best"
    takes_nan: bool = False
