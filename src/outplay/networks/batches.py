"""Running a network on batches, and carrying a loss back to its weights.

A learner states its loss once, as a slope at each output, and either kind of network gives the gradient.
"""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.native.structs import aligned_zeros
from outplay.networks import activations, backprop
from outplay.networks.dense import Dense
from outplay.networks.layout import BLOCK, Layout
from outplay.networks.modules import TorchLayout
from outplay.networks.product import PANEL
from outplay.networks.scaling import unscaled
from outplay.resources import require_memory


def padded(length: int) -> Floats:
    """Zeros, with room after them that a kernel may use."""
    return aligned_zeros(length + BLOCK, np.float32)[:length]


class Batches(abc.ABC):
    """For one thread at a time. Its arrays never move, so a kernel may be bound to them.

    Attributes:
        picks, outputs, slopes: A row for each case of the last `forward`. The learner fills `slopes`.
        job: `job[0]` is the number of those cases.
        scaling: A centre and a factor for each input. A dense network applies them; the default changes nothing.
    """

    def __init__(self, layout: Layout, weights: Floats, capacity: int) -> None:
        self.layout, self.capacity = layout, capacity
        self.weights, self.gradient = padded(layout.weights), padded(layout.weights)
        self.weights[:] = weights
        self.picks, self.job = aligned_zeros(capacity, np.int64), aligned_zeros(2, np.int64)
        self.outputs, self.slopes = (aligned_zeros((capacity, layout.outputs), np.float32) for _ in range(2))
        self.scaling = unscaled(layout) if isinstance(layout, Dense) else np.zeros((2, 0), np.float32)

    def forward(self, source: Floats, picks: Ints, steps: Ints | None = None) -> Floats:
        """The outputs for up to `capacity` rows of `source`, each of which is the inputs and then the memory.

        For a recurrent network, `steps` says how the picks form sequences: see `backprop`.
        """
        self.job[0] = count = len(picks)
        self.picks[:count] = picks
        self._forward(source, steps)
        return self.outputs[:count]

    def predict(self, source: Floats, picks: Ints | None = None) -> Floats:
        """`forward` for any number of rows, and by default all, into a new array."""
        picks = np.arange(len(source)) if picks is None else picks
        outputs = np.zeros((len(picks), self.layout.outputs), np.float32)
        for start in range(0, len(picks), self.capacity):
            outputs[start : start + self.capacity] = self.forward(source, picks[start : start + self.capacity])
        return outputs

    @abc.abstractmethod
    def backward(self) -> object:
        """Set `gradient`, from the `slopes` of the last `forward`."""

    @abc.abstractmethod
    def _forward(self, source: Floats, steps: Ints | None) -> None: ...


def batches_for(layout: Layout, weights: Floats, capacity: int) -> Batches:
    if isinstance(layout, Dense):
        return _DenseBatches(layout, weights, capacity)
    if isinstance(layout, TorchLayout):
        return _TorchBatches(layout, weights, capacity)
    raise OutplayError(f"The network {layout} has no gradient to descend.")


class _DenseBatches(Batches):
    def __init__(self, layout: Dense, weights: Floats, capacity: int) -> None:
        widths, rows = np.array(layout.widths), capacity * layout.rows
        strides = (widths // WIDTH + 1) * WIDTH
        require_memory(8 * rows * int(strides.sum()), "A batch", "Lower its size, or the network's.")
        super().__init__(layout, weights, capacity)
        values, matrices = np.cumsum([0, *rows * strides]), np.cumsum([0, *(widths[:-1] + 1) * widths[1:]])
        self.job[backprop.ROWS], self._steps = layout.rows, np.zeros(capacity + 2, np.int64)
        self._units, self._recurrent = padded(values[-1]), layout.recurrent
        panel = padded(PANEL * max(rows, widths.max() + 1))
        self._shared = np.column_stack([widths, strides, values[:-1], matrices]), self.job, self._steps, panel
        bindings = {backprop.RECURRENT: layout.recurrent, **activations.bindings(layout.activation)}
        self._forward_kernel, self._backward_kernel = (
            Kernel(f, bindings) for f in (backprop.forward, backprop.backward)
        )
        self._source: Floats | None = None
        self._run_backward: Callable[[], int] | None = None

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        if source is not self._source:
            if source.dtype != np.float32 or source.shape[1:] != (self.layout.inputs + self.layout.memory,):
                raise ValueError(f"The network {self.layout} cannot take a {source.dtype} array of {source.shape}.")
            arrays = source, self.picks, self.scaling, self.weights, self._units, self.outputs.ravel()
            self._source, self._run_forward = source, self._forward_kernel.bind(*arrays, *self._shared)
        if self._recurrent:
            counts = self.job[:1] if steps is None else steps
            self._steps[: len(counts)], self._steps[len(counts)] = counts, 0
        self._run_forward()

    def backward(self) -> None:
        if not self._run_backward:
            arrays = self.slopes.ravel(), self.weights, self._units, padded(len(self._units)), self.gradient
            self._run_backward = self._backward_kernel.bind(*arrays, *self._shared)
        self._run_backward()


class _TorchBatches(Batches):
    def __init__(self, layout: TorchLayout, weights: Floats, capacity: int) -> None:
        super().__init__(layout, weights, capacity)
        self._runner = layout.runner()
        self._traced: Any = None

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        if count := self.job[0]:
            self._traced = self._runner.traced(self.weights, source[self.picks[:count]])
            self.outputs[:count] = self._traced.detach().numpy()

    def backward(self) -> None:
        if not self.job[0]:
            return
        self._runner.module.zero_grad()
        self._traced.backward(self._traced.new_tensor(self.slopes[: self.job[0]]))
        start = 0
        for parameter in self._runner.parameters:
            end = start + parameter.numel()
            self.gradient[start:end] = 0 if parameter.grad is None else parameter.grad.numpy().ravel()
            start = end
