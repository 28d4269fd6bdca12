"""A `Board` network in PyTorch, for a GPU."""

import functools
from typing import Any

from outplay.networks.board import Board
from outplay.networks.lines import GAIN, crossings
from outplay.networks.modules import import_torch


def board_outputs(layout: Board, parameters: list[Any], inputs: Any) -> Any:
    """As `sliding.forward`. `parameters` are the two tables, and then each layer's matrix and biases."""
    torch, layers = import_torch(), list(zip(parameters[2::2], parameters[3::2], strict=True))
    values = inputs.reshape(-1, *layout.shape)
    for index, ((channels, side), (matrix, biases)) in enumerate(zip(layout.convolutions, layers, strict=False)):
        added = biases + _looked_up(layout, parameters[0], parameters[1], inputs) if index == 0 else biases
        values = torch.conv2d(values, matrix.reshape(side, side, -1, channels).permute(3, 2, 0, 1), padding=side // 2)
        values = (values + added.mT.reshape(-1, *values.shape[1:])).relu()
    values = values.permute(0, 2, 3, 1).flatten(1)
    for matrix, biases in layers[len(layout.convolutions) : -1]:
        values = torch.addmm(biases, values, matrix).relu()
    return torch.addmm(layers[-1][1], values, layers[-1][0])


def _looked_up(layout: Board, patterns: Any, parities: Any, inputs: Any) -> Any:
    """As `lines.look_up`, giving (case, cell, channel)."""
    torch, planes, (lines, places) = import_torch(), layout.shape[0], _indices(layout, inputs.device)
    above = inputs.reshape(len(inputs), planes, -1) > 0
    states = (above.int().argmax(1) + 1) * above.any(1)
    digits = (planes + 1) ** torch.arange(layout.line - 1, -1, -1, device=inputs.device)
    rows = patterns[lines[:, 0], (states[:, lines[:, 1:]] * digits).sum(2)].flatten(1, 2)
    counts = (states[..., None] == torch.arange(1, planes + 1, device=inputs.device)).sum(1).cumsum(1)
    by_parity = torch.tensordot((counts % 2).float(), parities, 1)
    return GAIN * (by_parity + torch.nn.functional.pad(rows, (0, 0, 0, 1))[:, places].sum(2))


@functools.lru_cache(8)
def _indices(layout: Board, device: Any) -> list[Any]:
    return [
        import_torch().tensor(each, device=device) for each in (layout.lines, crossings(layout.lines, layout.cells))
    ]
