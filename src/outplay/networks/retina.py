"""A fixed first stage for pictures in which a few small things move over a still background."""

import base64
import math
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.primitives import Floats

_USUAL_CELLS, _FEWEST_PIXELS_APART = 18, 2  # Along the picture's longer side.
_MOST_CHANGED = 0.05  # The share of a picture's pixels that may differ from the background.
_USUAL_LENGTH = 4  # Of one channel of the small picture, as a vector.


class Retina(NamedTuple):
    """It takes away the background, shrinks what is left, and dims places that are often busy, such as a scoreboard.

    Each pixel is shared among the four nearest cells, so a move of one pixel still shows. The rim stays blank.

    Attributes:
        background: A picture: (channel, row, column).
        gains: For each row and column of cells.
    """

    background: Floats
    gains: Floats

    @classmethod
    def of(cls, pictures: Floats) -> Retina | None:
        """From examples, which are (picture, channel, row, column). None unless most are nearly all background."""
        background = np.median(pictures, 0)
        calm = pictures[_is_calm(pictures, background)]
        down, across = map(shares, background.shape[1:], _cells(background.shape), strict=True)
        moving = down.T @ (calm - background) @ across
        if 2 * len(calm) < len(pictures) or not moving.any():
            return None
        busyness = np.sqrt(np.square(moving).mean((0, 1)))
        gains = 1 / np.maximum(busyness, np.median(busyness[busyness > 0]))
        return cls(background, gains * _USUAL_LENGTH / np.sqrt(np.square(moving * gains).sum((2, 3)).mean()))

    @classmethod
    def from_text(cls, text: str, shape: tuple[int, ...]) -> Retina:
        pixels, cells = math.prod(shape), _cells(shape)
        size = 4 * (pixels + math.prod(cells))
        try:
            numbers = np.frombuffer(zlib.decompressobj().decompress(base64.b85decode(text), size + 1), "<f4")
            return cls(numbers[:pixels].reshape(shape), numbers[pixels:].reshape(cells))
        except ValueError, zlib.error:
            raise OutplayError(f"This is not the retina of a picture of shape {shape}.") from None

    def suits(self, pictures: Floats) -> bool:
        return bool(_is_calm(pictures, self.background).mean() >= 0.5)

    def to_text(self) -> str:
        return base64.b85encode(zlib.compress(np.concatenate(self, None).astype("<f4").tobytes())).decode()


def places(pixels: int, cells: int) -> Floats:
    """Where each pixel lies among the cells, along one side."""
    return np.linspace(1, cells - 2, pixels, dtype=np.float32)


def shares(pixels: int, cells: int) -> Floats:
    """How much of each pixel goes to each cell, along one side."""
    return np.maximum(1 - np.abs(places(pixels, cells)[:, None] - np.arange(cells, dtype=np.float32)), 0)


def _is_calm(pictures: Floats, background: Floats) -> NDArray[np.bool_]:
    return (pictures != background).mean((1, 2, 3)) < _MOST_CHANGED


def _cells(shape: tuple[int, ...]) -> tuple[int, ...]:
    apart = max(round(max(shape[1:]) / _USUAL_CELLS), _FEWEST_PIXELS_APART)
    return tuple(max(side // apart, 1) + 3 for side in shape[1:])
