"""Batches that PyTorch runs: those of its own modules, and on a GPU those of dense and board networks too."""

import itertools
from typing import Any

from outplay.native.devices import Device, beside
from outplay.native.primitives import Floats, Ints
from outplay.networks.batches import Batches
from outplay.networks.board import Board
from outplay.networks.board_in_torch import board_outputs
from outplay.networks.dense import Dense
from outplay.networks.modules import TorchLayout, import_torch


class TorchBatches(Batches):
    def __init__(
        self, layout: Dense | Board | TorchLayout, weights: Floats, capacity: int, device: Device, for_cases: Device
    ) -> None:
        super().__init__(layout, weights, capacity, device, for_cases)
        self._torch, self._traced = import_torch(), None
        if isinstance(layout, Dense):
            self._parameters = [
                part.requires_grad_() for block in layout.blocks(self.weights) for part in _parts(block)
            ]
        elif isinstance(layout, Board):
            weights = beside(self._torch.zeros(0, device=device.place), self.weights)
            parts: list[Any] = [*layout.tables(weights), *itertools.chain(*layout.unflatten(weights))]
            self._parameters = [part.detach().requires_grad_() for part in parts]
        else:
            self._runner = layout.runner(device)
            self._parameters = self._runner.parameters

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        if self.count:
            inputs = source[beside(source, self.picks[: self.count])]
            if isinstance(self.layout, Board):
                self._traced = board_outputs(self.layout, self._parameters, beside(self._parameters[0], inputs))
            elif isinstance(self.layout, Dense):
                self._inputs = beside(self.weights, inputs).requires_grad_(self.input_slopes is not None)
                self._traced = self._dense(self._inputs, steps)
            else:
                self._traced = self._runner.traced(self.weights, inputs)
            self.outputs[: self.count] = beside(self.outputs, self._traced.detach())

    def backward(self) -> None:
        if self.count:
            slopes, wanted = beside(self._traced, self.slopes[: self.count]), self._parameters
            learned = [each for each in wanted if each.requires_grad]
            learned += [] if self.input_slopes is None else [self._inputs]
            found = iter(self._torch.autograd.grad(self._traced, learned, slopes, materialize_grads=True))
            parts = [(next(found) if each.requires_grad else self._torch.zeros_like(each)).ravel() for each in wanted]
            self.gradient[:] = beside(self.gradient, self._torch.cat(parts))
            if self.input_slopes is not None:
                self.input_slopes[: self.count] = beside(self.input_slopes, next(found))

    def _dense(self, inputs: Any, steps: Ints | None) -> Any:
        """As `backprop.forward`."""
        torch, layout, (centres, factors) = self._torch, self.layout, beside(self.weights, self.scaling)
        assert isinstance(layout, Dense)
        values = (inputs.reshape(-1, layout.widths[0]) - centres) * factors
        layers = list(zip(self._parameters[::2], self._parameters[1::2], strict=True))
        for index, (matrix, biases) in enumerate(layers):
            if layout.recurrent and index == 0:
                memories: list[Any] = []
                for given in values.split([len(values)] if steps is None else steps.tolist()):
                    if memories:
                        given = torch.cat([given[:, : layout.inputs], memories[-1][: len(given)]], 1)
                    memories.append(torch.addmm(biases, given, matrix).tanh())
                values = torch.cat(memories)
            else:
                values = torch.addmm(biases, values, matrix)
                values = values if index == len(layers) - 1 else getattr(torch, layout.activation)(values)
        return values.reshape(self.count, -1)


def _parts(block: Any) -> tuple[Any, Any]:
    """A layer's matrix and biases, as tensors that share the weights' memory."""
    return block[:-1].detach(), block[-1].detach()
