"""An environment's rendered picture on a canvas, which holds shapes and not pixels."""

import itertools
from typing import Any

import numpy as np
from PIL import Image

from outplay.canvas import Canvas

_LONGEST_SIDE, _COLORS = 200, 16


def draw_frame(canvas: Canvas, frame: Any) -> None:
    """Shrink the picture, and draw a rectangle for each run of one colour. The commonest colour is the background."""
    image = Image.fromarray(np.asarray(frame, np.uint8)).convert("RGB")
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BOX)
    image = image.quantize(_COLORS, Image.Quantize.FASTOCTREE)
    colors = [f"#{bytes(rgb).hex()}" for rgb in np.array(image.getpalette(), np.uint8).reshape(-1, 3)]
    pixels = np.asarray(image)
    background = int(np.bincount(pixels.ravel()).argmax())
    canvas.size(image.width, image.height, colors[background])
    for y, row in enumerate(pixels):
        edges = [0, *(np.flatnonzero(row[1:] != row[:-1]) + 1).tolist(), len(row)]
        for start, end in itertools.pairwise(edges):
            if row[start] != background:
                canvas.rect(start, y, end - start, 1, colors[row[start]])
