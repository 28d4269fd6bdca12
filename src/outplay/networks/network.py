"""One network with its weights, computing one input at a time for a caller in Python."""

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats
from outplay.native.structs import Struct, aligned_zeros
from outplay.networks.choosing import sample
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, INPUTS, MEMORY, OUTPUTS, Layout, compute
from outplay.networks.modules import TorchLayout

BEST = -1  # In place of a draw.
_NOT_FINITE, _NONE_LEGAL = -1, -2


def _choose(work: Any, weights: Floats) -> int:
    for i in range(INPUTS):
        if not abs(work.units[i]) < np.inf:
            return _NOT_FINITE
    compute(weights, 0, work.units, work.active)
    for i in range(MEMORY):
        work.units[INPUTS + i] = work.units[INPUTS + MEMORY + i]
    best, count = _NONE_LEGAL, 0
    for i in range(OUTPUTS):
        if work.legal[i]:
            if best < 0 or work.units[FIRST_OUTPUT + i] > work.units[FIRST_OUTPUT + best]:
                best = i
            work.allowed[count] = i
            count += 1
    if work.draw[0] == BEST or count == 0:
        return best
    return sample(work.units, FIRST_OUTPUT, 1, work.allowed, count, work.draw[0])


class Network:
    """A layout and its weights. It runs the machine code that training ran, so it makes the same choices.

    It keeps its buffers between calls, so give each thread its own. Each call moves `memory` on. If `draw[0]` is set
    to a random number below `choosing.FRACTIONS`, `act` samples an action instead of taking the best.
    """

    def __init__(self, layout: Layout, weights: ArrayLike) -> None:
        self.layout = layout
        inputs, outputs = layout.inputs, layout.outputs
        self._work = work = Struct(
            units=(np.float32, layout.units + BLOCK),
            active=(np.int32, layout.units),
            legal=(np.uint8, outputs),
            allowed=(np.int64, outputs),
            draw=(np.int64, 1),
        )
        self._inputs, self._outputs = work.units[:inputs], work.units[layout.units - outputs : layout.units]
        self.memory, self.draw = work.units[inputs : inputs + layout.memory], work.draw
        self.draw[0] = BEST
        self.units = work.units  # Laid out as `compute` describes, and as the last call left them.
        self._legal, self._masked = work.legal.view(bool), True
        self._input_bytes, self._pack = memoryview(self._inputs).cast("B"), struct.Struct(f"{inputs}f").pack_into
        self._kernel, self._room = Kernel(_choose, layout.bindings()), np.zeros(0, np.float32)
        layout.check(vector := np.asarray(weights, np.float32))
        self.load(vector)

    def load(self, weights: Floats) -> None:
        """Take other weights, which are known to suit the layout, and forget."""
        if len(weights) + BLOCK > len(self._room):
            self._room = aligned_zeros(len(weights) + BLOCK, np.float32)
            self._run = self._kernel.bind(self._work, self._room)
            if isinstance(self.layout, TorchLayout):
                self._run = functools.partial(self._run_in_torch, self.layout.runner(), self._run)
        self.weights: Floats = self._room[: len(weights)]
        self.weights[:], self.memory[:] = weights, 0

    def act(self, inputs: Any, legal: Any = None) -> int:
        """The index of the highest output, among those that the mask `legal` allows."""
        try:
            if type(inputs) is np.ndarray and inputs.shape == self._inputs.shape:
                self._inputs[...] = inputs
            else:
                self._pack(self._input_bytes, 0, *inputs)  # Twice as fast as NumPy on a list.
        except struct.error, TypeError, ValueError, OverflowError:
            self._inputs[...] = self._flattened(inputs)
        if legal is not None or self._masked:
            self._set_mask(legal)
        best = self._run()
        if best < 0:
            problems = {_NOT_FINITE: "An input is NaN or infinite.", _NONE_LEGAL: "`legal` allows no action."}
            raise OutplayError(problems[best])
        return best

    def outputs(self, inputs: Any) -> Floats:
        """The last layer's values, which are not squashed."""
        self.act(inputs)
        return self._outputs.copy()

    def _run_in_torch(self, module: Callable[[Floats, Floats], Floats], choose: Callable[[], int]) -> int:
        self._outputs[:] = module(self.weights, self._inputs[None])[0]
        return choose()

    def _set_mask(self, legal: Any) -> None:
        self._masked = True
        if legal is None:
            self._legal[...], self._masked = True, False
            return
        mask = np.asarray(legal)
        if mask.shape != self._legal.shape or (mask.dtype != bool and not np.isin(mask, (0, 1)).all()):
            raise OutplayError(f"`legal` must be a mask: true or false for each of the {len(self._legal)} actions.")
        self._legal[...] = mask

    def _flattened(self, inputs: Any) -> Floats:
        try:
            return np.asarray(inputs, np.float32).reshape(self._inputs.shape)
        except (TypeError, ValueError) as error:
            raise OutplayError(f"The network {self.layout} takes {len(self._inputs)} numbers: {error}.") from None
