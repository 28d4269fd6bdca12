"""What every kind of network has in common. A layout is a network's shape; its weights are one float32 vector."""

# mypy: disable-error-code="empty-body"

import abc
import dataclasses
import importlib
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.linker import Bindings, Vectors, constant, slot
from outplay.native.primitives import Floats

BLOCK = Vectors(4)  # A kernel may read or write this far past the end of its weights or its units.

INPUTS: int = constant("numbers that a network is given")
MEMORY: int = constant("numbers that it carries from one move to the next")
OUTPUTS: int = constant("numbers that it gives")
FIRST_OUTPUT: int = constant("the unit that holds the first of them")

_KINDS = {  # By the name in a saved file.
    "dense": "outplay.networks.dense:Dense",
    "graph": "outplay.networks.graph:Graph",
    "table": "outplay.networks.table:Table",
    "convolutional": "outplay.networks.modules:Convolutional",
    "custom": "outplay.networks.modules:Custom",
    "board": "outplay.networks.board:Board",
    "sprites": "outplay.networks.sprites:Sprites",
    "residual": "outplay.networks.residual:Residual",
    "guide": "outplay.networks.guide:Guide",
    "lookahead": "outplay.reinforcement.lookahead:Lookahead",
}


@slot
def compute(weights: Floats, start: int, units: Floats, active: Any) -> None:
    """Run the network whose weights begin at `weights[start]`. `active` is int32 scratch, as long as `units`.

    `units` begins with the inputs and then the memory, which are given and are left alone. The new memory is written
    straight after them, and the outputs are written at the end.
    """


class Layout(abc.ABC):
    """Subclasses are frozen dataclasses, whose fields are what a file holds."""

    kind: ClassVar[str]

    @property
    @abc.abstractmethod
    def inputs(self) -> int: ...

    @property
    @abc.abstractmethod
    def outputs(self) -> int: ...

    @property
    @abc.abstractmethod
    def weights(self) -> int:
        """The length of the vector. Where a network grows, this is its length at the start."""

    @property
    def memory(self) -> int:
        return 0

    @property
    def units(self) -> int:
        """The length of the `units` that `compute` takes."""
        return self.inputs + 2 * self.memory + self.outputs

    def bindings(self) -> Bindings:
        """What kernels need to know. A subclass adds `compute`."""
        return {
            INPUTS: self.inputs,
            MEMORY: self.memory,
            OUTPUTS: self.outputs,
            FIRST_OUTPUT: self.units - self.outputs,
        }

    def check(self, vector: NDArray[Any]) -> None:
        """Refuse a vector that `compute` could not safely run."""
        if np.shape(vector) != (self.weights,):
            raise OutplayError(f"The network {self} has {self.weights} weights, not {np.shape(vector)}.")

    def check_each(self, vectors: NDArray[Any]) -> None:
        """`check` for every row."""
        for vector in vectors:
            self.check(vector)

    def is_bias(self) -> NDArray[np.bool_]:
        """Which entries of the vector are biases."""
        return np.zeros(self.weights, bool)

    def initial(self, rng: np.random.Generator) -> Floats:
        """Weights from which gradient descent starts well."""
        return np.zeros(self.weights, np.float32)

    def scale_outputs(self, vector: Floats, factor: float) -> None:
        """Multiply the outputs by changing the weights in place, where the layout shows how."""
        return

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **dataclasses.asdict(self)}  # type: ignore[call-overload]


class ShapedLayout(Layout):
    """One whose input has a shape, such as a board's or a picture's."""

    shape: tuple[int, ...]  # Of one input.
    last: int  # The number of outputs.

    @property
    def inputs(self) -> int:
        return math.prod(self.shape)

    @property
    def outputs(self) -> int:
        return self.last


def layout_from_json(data: dict[str, Any]) -> Layout:
    fields = dict(data)
    module, name = _KINDS[fields.pop("kind")].split(":")
    return getattr(importlib.import_module(module), name)(**fields)


def compute_nothing(weights: Floats, start: int, units: Floats, active: Any) -> None:
    """For a network whose outputs come from outside the kernel."""


@dataclasses.dataclass(frozen=True)
class Numbers(Layout):
    """A vector that is no network, for an optimiser to work on."""

    size: int
    kind = "numbers"

    @property
    def inputs(self) -> int:
        return 0

    @property
    def outputs(self) -> int:
        return 0

    @property
    def weights(self) -> int:
        return self.size
