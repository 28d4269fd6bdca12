"""One network with its weights, computing one input at a time for a caller in Python."""

import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats
from outplay.native.structs import Struct
from outplay.networks.dense import Dense
from outplay.networks.forward import BLOCK, SIZES, forward_by_row

_NOT_FINITE, _NONE_LEGAL = -1, -2


def _best_output(memory: Any) -> int:
    for i in range(SIZES[0]):
        if not abs(memory.units[i]) < np.inf:
            return _NOT_FINITE
    forward_by_row(memory.weights, 0, memory.units, memory.active)
    outputs = len(memory.units) - BLOCK - len(memory.legal)
    best = _NONE_LEGAL
    for i in range(len(memory.legal)):
        if memory.legal[i] and (best < 0 or memory.units[outputs + i] > memory.units[outputs + best]):
            best = i
    return best


class Network:
    """A layout and its weights. It runs the machine code that training ran, so it makes the same choices.

    It keeps its buffers between calls, so give each thread its own.
    """

    def __init__(self, layout: Dense, weights: ArrayLike) -> None:
        self.layout = layout
        inputs, outputs = layout.sizes[0], layout.sizes[-1]
        memory = Struct(
            weights=(np.float32, layout.weights + BLOCK),
            units=(np.float32, layout.units + BLOCK),
            active=(np.int32, max(layout.sizes)),
            legal=(np.uint8, outputs),
        )
        self.weights: Floats = memory.weights[: layout.weights]
        layout.unflatten(np.asarray(weights))
        self.weights[:] = weights
        self._inputs, self._outputs = memory.units[:inputs], memory.units[layout.units - outputs : layout.units]
        self._legal, self._masked = memory.legal.view(bool), True
        self._input_bytes, self._pack = memoryview(self._inputs).cast("B"), struct.Struct(f"{inputs}f").pack_into
        self._run = Kernel(_best_output, layout.bindings()).bind(memory)

    def act(self, inputs: Any, legal: Any = None) -> int:
        """The index of the highest output, among those that the mask `legal` allows."""
        try:
            if type(inputs) is np.ndarray and inputs.shape == self._inputs.shape:
                self._inputs[...] = inputs
            else:
                self._pack(self._input_bytes, 0, *inputs)  # Twice as fast as NumPy on a list.
        except (struct.error, TypeError, ValueError, OverflowError):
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
