"""Pooling a feature map by where things are in it. Importing this imports PyTorch."""

import numpy as np
import torch

from outplay.networks.sprites import cosines


class Waves(torch.nn.Module):
    """Each map's `count` by `count` lowest cosine waves, normalised together.

    They change smoothly as an object moves, so what is learned in one place holds nearby. A dense layer on the maps
    themselves would have to learn each place apart.
    """

    basis: torch.Tensor

    def __init__(self, count: int, height: int, width: int) -> None:
        super().__init__()
        basis = np.kron(cosines(height, count), cosines(width, count))
        self.register_buffer("basis", torch.tensor(basis), persistent=False)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        waves = (maps.flatten(2) @ self.basis).flatten(1)
        return torch.nn.functional.layer_norm(waves, waves.shape[1:])
