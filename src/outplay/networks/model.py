"""`op.Model`: a network that learns from examples."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError, unknown
from outplay.native.primitives import Floats, Ints
from outplay.networks.batches import batches_for
from outplay.networks.dense import Dense
from outplay.networks.descent import SGD, Adam
from outplay.networks.layout import Layout
from outplay.networks.losses import LOSSES, SQUASHES
from outplay.networks.modules import Custom
from outplay.seeds import Purpose, checked_seed, generator
from outplay.settings import whole_number

_OPTIMISERS: dict[str, Any] = {"adam": Adam, "sgd": SGD}
_CASES_AT_ONCE = 256


class Model:
    """A network with its weights, a loss and an optimiser. To a recurrent one, the rows of a call are one sequence.

    Args:
        network: The sizes of a dense network's layers, a layout such as `op.Dense`, or a `torch.nn.Module`.
        activation: For sizes, that of the hidden layers: relu, tanh or sigmoid.
        output: linear, sigmoid or softmax. For cross-entropy the default is softmax, or sigmoid with one output.
        loss: quadratic or cross-entropy. Either is a mean over the cases.
        optimiser: adam or sgd.
        rate: The size of a step.
        shape: For a module, the shape of one input.
    """

    def __init__(
        self,
        network: Iterable[int] | Layout | Any,
        activation: str = "relu",
        *,
        output: str | None = None,
        loss: str = "quadratic",
        optimiser: str = "adam",
        rate: float = 0.01,
        shape: Iterable[int] | None = None,
        seed: int = 0,
    ) -> None:
        self.output = output or ("softmax" if loss == "cross-entropy" else "linear")
        for what, name, known in ("output", self.output, SQUASHES), ("loss", loss, LOSSES):
            if name not in known:
                raise unknown(what, str(name), known)
        if optimiser not in _OPTIMISERS:
            raise unknown("optimiser", str(optimiser), _OPTIMISERS)
        if (loss, self.output) == ("cross-entropy", "linear"):
            raise OutplayError("Cross-entropy compares probabilities. Use output='softmax' or output='sigmoid'.")
        if not isinstance(rate, int | float | np.floating) or not 0 < rate < math.inf:
            raise OutplayError(f"rate must be a number above 0, not {rate!r}.")
        if hasattr(network, "parameters"):
            if shape is None:
                raise OutplayError("With a module, give the shape of one input, such as shape=(1, 28, 28).")
            network = Custom.of(network, shape)
        if not isinstance(network, Layout | Iterable):
            raise OutplayError(f"Give the size of each layer, such as (2, 8, 1), not {network!r}.")
        self.layout: Layout = network if isinstance(network, Layout) else Dense(network, activation)
        if self.output == "softmax" and self.layout.outputs == 1:
            if output:
                raise OutplayError("The softmax of one output is always 1. Use output='sigmoid'.")
            self.output = "sigmoid"
        self.rate, self._loss, self._rng = rate, LOSSES[loss], generator(checked_seed(seed), Purpose.WEIGHTS)
        self._batches = self._roomy = batches_for(self.layout, self.layout.initial(self._rng), _CASES_AT_ONCE)
        self._optimiser = _OPTIMISERS[optimiser](self._batches.weights, self._batches.gradient)

    def to_vector(self) -> Floats:
        """A copy of the weights."""
        return self._batches.weights.copy()

    def from_vector(self, vector: ArrayLike) -> Model:
        """Take these weights."""
        self.layout.check(given := np.asarray(vector, np.float32))
        self._batches.weights[:] = given
        return self

    def compute(self, inputs: ArrayLike) -> Floats:
        """The outputs for one input, or a row of them for each of several."""
        source = self._source(inputs)
        raw = self._forward(source, np.arange(len(source))) if self.layout.memory else self._batches.predict(source)
        values = SQUASHES[self.output](raw.copy())
        shape = np.shape(inputs)
        return values[0] if len(source) == 1 and (len(shape) < 2 or shape[0] != 1) else values

    def gradient(self, inputs: ArrayLike, targets: ArrayLike) -> tuple[float, Floats]:
        """The loss, and its gradient as a flat vector."""
        source = self._source(inputs)
        loss = self._measure(source, self._targets(targets, len(source)), np.arange(len(source)))
        return loss, self._batches.gradient.copy()

    def descend(self, inputs: ArrayLike, targets: ArrayLike) -> float:
        """Take one step. Gives the loss before it."""
        loss, _ = self.gradient(inputs, targets)
        self._optimiser.step(self.rate)
        return loss

    def fit(self, inputs: ArrayLike, targets: ArrayLike, epochs: int = 100, batch: int = 64) -> list[float]:
        """Go through the examples `epochs` times, in shuffled batches. Gives each epoch's mean loss."""
        source = self._source(inputs)
        wanted, count, losses = self._targets(targets, len(source)), len(source), []
        batch = count if self.layout.memory else whole_number("batch", batch, 1, 10**9)
        for _ in range(whole_number("epochs", epochs, 1, 10**9)):
            order, total = np.arange(count) if self.layout.memory else self._rng.permutation(count), 0.0
            for start in range(0, count, batch):
                picks = order[start : start + batch]
                total += self._measure(source, wanted[picks], picks) * len(picks)
                self._optimiser.step(self.rate)
            losses.append(total / count)
        return losses

    def _forward(self, source: Floats, picks: Ints) -> Floats:
        if len(picks) > self._roomy.capacity:
            self._roomy = batches_for(self.layout, self._batches.weights, len(picks))
        self._roomy.weights[:] = self._batches.weights
        return self._roomy.forward(source, picks, np.ones(len(picks), np.int64) if self.layout.memory else None)

    def _measure(self, source: Floats, targets: Floats, picks: Ints) -> float:
        loss, slopes = self._loss(self._forward(source, picks), targets, self.output)
        if not math.isfinite(loss):
            raise OutplayError("The loss is no longer finite. Lower the rate, or scale the inputs and targets down.")
        self._roomy.slopes[: len(picks)] = slopes
        self._roomy.backward()
        self._batches.gradient[:] = self._roomy.gradient
        return loss

    def _source(self, inputs: ArrayLike) -> Floats:
        rows = rows_of("inputs", inputs, self.layout.inputs)
        return np.pad(rows, ((0, 0), (0, self.layout.memory))) if self.layout.memory else rows

    def _targets(self, targets: ArrayLike, count: int) -> Floats:
        """With a softmax, a target may also be the number of a class."""
        classes = self.layout.outputs
        if self.output == "softmax" and np.size(targets) == count and classes > 1:
            if not np.isin(targets, np.arange(classes)).all():
                raise OutplayError(f"A class is a whole number from 0 to {classes - 1}.")
            return (np.reshape(targets, (-1, 1)) == np.arange(classes)).astype(np.float32)
        if len(rows := rows_of("targets", targets, classes)) != count:
            raise OutplayError(f"There are {count} inputs, but {len(rows)} targets.")
        return rows


def rows_of(what: str, values: ArrayLike, width: int) -> Floats:
    try:
        array = np.ascontiguousarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise OutplayError(f"The {what} must be numbers, in rows of equal length: {error}.") from None
    if not array.size or width not in (array.size, array.size // len(array)):
        raise OutplayError(f"The {what} must have {width} numbers for each case, and their shape is {array.shape}.")
    if not np.isfinite(array).all():
        raise OutplayError(f"One of the {what} is NaN or infinite.")
    return array.reshape(-1, width)
