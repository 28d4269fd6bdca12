"""Running a network on batches, and carrying a loss back to its weights.

A learner states its loss once, as a slope at each output, and either kind of network gives the gradient.
"""

import abc
from collections.abc import Callable

import numpy as np

from outplay.errors import OutplayError
from outplay.native.devices import CPU, Device, beside, host
from outplay.native.kernel import Kernel
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.networks import activations, backprop
from outplay.networks.board import Board
from outplay.networks.dense import Dense
from outplay.networks.layout import BLOCK, Layout
from outplay.networks.modules import TorchLayout
from outplay.networks.product import PANEL
from outplay.networks.scaling import unscaled
from outplay.networks.sprites import Sprites
from outplay.resources import require_memory


def padded(length: int, device: Device = CPU) -> Floats:
    """Zeros, with room after them that a kernel may use."""
    return device.zeros(length + BLOCK, np.float32)[:length]


class Batches(abc.ABC):
    """For one thread at a time. Its arrays never move, so a kernel may be bound to them.

    Attributes:
        weights, gradient: These lie on the `device`.
        picks, outputs, slopes: A row for each case of the last `forward`, on the device `for_cases`. The learner fills
            `slopes`.
        count, job: The number of those cases, which is also `job[0]`.
        scaling: A centre and a factor for each input. A dense network applies them; the default changes nothing.
        input_slopes: If set to an array, it gets the slopes at a dense network's inputs from `backward`.
    """

    input_slopes: Floats | None = None

    def __init__(
        self, layout: Layout, weights: Floats, capacity: int, device: Device = CPU, for_cases: Device = CPU
    ) -> None:
        self.layout, self.capacity, self.device, self.count = layout, capacity, device, 0
        self.weights, self.gradient = padded(layout.weights, device), padded(layout.weights, device)
        self.weights[:] = device.array(weights)
        self.picks, self.job = for_cases.zeros(capacity, np.int64), for_cases.zeros(3, np.int64)
        self.outputs, self.slopes = (for_cases.zeros((capacity, layout.outputs), np.float32) for _ in range(2))
        self.scaling = unscaled(layout) if isinstance(layout, Dense) else np.zeros((2, 0), np.float32)

    def forward(self, source: Floats, picks: Ints, steps: Ints | None = None) -> Floats:
        """The outputs for up to `capacity` rows of `source`, each of which is the inputs and then the memory.

        For a recurrent network, `steps` says how the picks form sequences: see `backprop`.
        """
        self.job[0] = self.count = len(picks)
        self.picks[: self.count] = beside(self.picks, picks)
        self._forward(source, steps)
        return self.outputs[: self.count]

    def predict(self, source: Floats, picks: Ints | None = None) -> Floats:
        """`forward` for any number of rows, and by default all, into a new array for NumPy."""
        picks = np.arange(len(source)) if picks is None else picks
        outputs = np.zeros((len(picks), self.layout.outputs), np.float32)
        for start in range(0, len(picks), self.capacity):
            outputs[start : start + self.capacity] = host(self.forward(source, picks[start : start + self.capacity]))
        return outputs

    def _require_fit(self, source: Floats) -> None:
        """A kernel checks nothing. `source` may be a tensor."""
        is_float32 = str(source.dtype).removeprefix("torch.") == "float32"
        if not is_float32 or source.shape[1:] != (self.layout.inputs + self.layout.memory,):
            raise ValueError(f"The network {self.layout} cannot take a {source.dtype} array of {source.shape}.")

    @abc.abstractmethod
    def backward(self) -> object:
        """Set `gradient`, from the `slopes` of the last `forward`."""

    @abc.abstractmethod
    def _forward(self, source: Floats, steps: Ints | None) -> None: ...


def batches_for(
    layout: Layout, weights: Floats, capacity: int, device: Device = CPU, for_cases: Device = CPU
) -> Batches:
    if isinstance(layout, Dense) and not device.is_gpu:
        return _DenseBatches(layout, weights, capacity)
    if isinstance(layout, Board) and not device.is_gpu:
        from outplay.networks.board_batches import BoardBatches

        return BoardBatches(layout, weights, capacity)
    if isinstance(layout, Sprites):
        from outplay.networks.sprite_batches import SpriteBatches

        return SpriteBatches(layout, weights, capacity, device, for_cases)
    if isinstance(layout, Dense | Board | TorchLayout):
        from outplay.networks.torch_batches import TorchBatches

        return TorchBatches(layout, weights, capacity, device, for_cases)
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
        self._unit_slopes, self._source = padded(values[-1]), np.zeros(0, np.float32)
        self._at_inputs = self._unit_slopes[: values[1]].reshape(rows, -1)[:, : widths[0]]
        self._run_backward: Callable[[], int] | None = None

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        if source is not self._source:
            self._require_fit(source)
            arrays = source, self.picks, self.scaling, self.weights, self._units, self.outputs.ravel()
            self._source, self._run_forward = source, self._forward_kernel.bind(*arrays, *self._shared)
        if self._recurrent:
            counts = self.job[:1] if steps is None else steps
            self._steps[: len(counts)], self._steps[len(counts)] = counts, 0
        self._run_forward()

    def backward(self) -> None:
        if not self._run_backward:
            arrays = self.slopes.ravel(), self.weights, self._units, self._unit_slopes, self.gradient
            self._run_backward = self._backward_kernel.bind(*arrays, *self._shared)
        self.job[backprop.TO_INPUTS] = self.input_slopes is not None
        self._run_backward()
        if self.input_slopes is not None:
            self.input_slopes[:] = self._at_inputs
