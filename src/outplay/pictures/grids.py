"""Grids as PNGs: a labelled heat map, and a sheet of small pictures."""

import contextlib
import io
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from outplay.files import write_atomically

_MARGIN, _HEADING, _GAP, _SHEET = 24, 76, 8, 900
_LONGEST_NAME = 28
_ABOVE, _BELOW, _ZERO = np.array([26, 143, 85]), np.array([222, 110, 20]), np.array([247, 248, 250])


def heat_map(
    path: Path,
    title: str,
    caption: str,
    rows: Sequence[str],
    columns: Sequence[str],
    shades: NDArray[Any],
    counts: NDArray[Any] | None = None,
) -> None:
    """`shades` are from -1 to 1. Any `counts` are written in the cells."""
    rows, columns = list(map(_shortened, rows)), list(map(_shortened, columns))
    if not (font := _font_for("".join(rows + columns))):
        font, rows, columns = ImageFont.load_default(15), list(map(_unaccented, rows)), list(map(_unaccented, columns))
    widest = 0 if counts is None else font.getlength(str(counts.max()))
    cell = max(min(640 // max(shades.shape), 96), 26, round(widest) + _GAP)
    left, longest = (math.ceil(max(map(font.getlength, names))) for names in (rows, columns))
    is_upright = longest <= cell - 4
    left, top = _MARGIN + left + _GAP, _HEADING + (18 if is_upright else longest) + _GAP
    image = _sheet(left + cell * len(columns), top + cell * len(rows), title, caption)
    pen, colors = ImageDraw.Draw(image), _colors(shades)
    for row, column in np.ndindex(shades.shape):
        x, y = left + column * cell, top + row * cell
        pen.rectangle((x, y, x + cell - 2, y + cell - 2), tuple(colors[row, column].tolist()))
        if counts is not None and counts[row, column]:
            ink = "white" if abs(shades[row, column]) > 0.7 else "#112"
            pen.text((x + cell / 2, y + cell / 2), str(counts[row, column]), ink, font, "mm")
    for row, name in enumerate(rows):
        pen.text((left - _GAP, top + (row + 0.5) * cell), name, "#334", font, "rm")
    for column, name in enumerate(columns):
        if is_upright:
            pen.text((left + (column + 0.5) * cell, top - _GAP), name, "#334", font, "ms")
        else:
            strip = Image.new("RGB", (longest, cell), "white")
            ImageDraw.Draw(strip).text((0, cell / 2), name, "#334", font, "lm")
            image.paste(strip.rotate(90, expand=True), (left + column * cell, _HEADING))
    _save(image, path)


def tiles(path: Path, title: str, pictures: NDArray[Any]) -> None:
    """`pictures` is (picture, channel, row, column), from -1 to 1. Three channels are shown as colour."""
    count, channels, height, width = pictures.shape
    across = min(count, 10 if count > 32 else 8)
    zoom = (_SHEET / max(across, 8) - _GAP) / max(height, width)
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    step = size[0] + _GAP, size[1] + _GAP
    caption = "" if channels == 3 else "Green is above zero, and orange below."
    image = _sheet(_MARGIN + across * step[0] - _GAP, _HEADING + math.ceil(count / across) * step[1], title, caption)
    for index, picture in enumerate(pictures):
        pixels = (
            (127.5 + 127.5 * picture.transpose(1, 2, 0)).astype(np.uint8) if channels == 3 else _colors(picture.mean(0))
        )
        corner = _MARGIN + index % across * step[0], _HEADING + index // across * step[1]
        image.paste(Image.fromarray(pixels).resize(size, Image.Resampling.NEAREST), corner)
    _save(image, path)


def _sheet(right: int, bottom: int, title: str, caption: str) -> Image.Image:
    large, small = ImageFont.load_default(20), ImageFont.load_default(15)
    title = _unaccented(" ".join(title.split()))
    right = max(right, _MARGIN + math.ceil(max(large.getlength(title), small.getlength(caption))))
    image = Image.new("RGB", (right + _MARGIN, bottom + _MARGIN), "white")
    ImageDraw.Draw(image).text((_MARGIN, 28), title, "#112", large, "lm")
    ImageDraw.Draw(image).text((_MARGIN, 54), caption, "#556", small, "lm")
    return image


def _colors(shades: NDArray[Any]) -> NDArray[np.uint8]:
    ends = np.where(shades[..., None] > 0, _ABOVE, _BELOW)
    return (_ZERO + np.abs(shades)[..., None] * (ends - _ZERO)).astype(np.uint8)


def _font_for(text: str) -> Any:
    """One of the system's, if there is one and the text needs it. Pillow's own has little beyond ASCII."""
    for name in () if text.isascii() else ("Arial Unicode.ttf", "DejaVuSans.ttf", "arial.ttf"):
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, 15)
    return None


def _unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."


def _save(image: Image.Image, path: Path) -> None:
    image.save(data := io.BytesIO(), "PNG", compress_level=3)
    write_atomically(path, data.getvalue(), durable=False)
