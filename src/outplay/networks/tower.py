"""The PyTorch module of a `Residual` layout. Importing this imports PyTorch."""

import torch
from torch import nn


class _Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return torch.relu(maps + self.second(torch.relu(self.first(maps))))


def tower(planes: int, channels: int, blocks: int, head: list[tuple[int, int]]) -> nn.Module:
    """`head` is the fan in and fan out of a 1 by 1 convolution, and then of two dense layers."""
    return nn.Sequential(
        *(nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU()),
        *(_Block(channels) for _ in range(blocks)),
        *(nn.Conv2d(*head[0], 1), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(*head[1]), nn.ReLU(), nn.Linear(*head[2])),
    )
