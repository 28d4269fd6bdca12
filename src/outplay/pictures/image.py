"""A canvas as an image, and a sequence of them as a GIF."""

import functools
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from outplay.canvas import INK, Canvas
from outplay.files import write_atomically

_LONGEST_SIDE, _LINE_HEIGHT, _COLUMN, _SMOOTHING = 400, 22, 10, 2
_LAST_FRAME_MS, _SAMPLE_SIDE = 2000, 97


def to_image(canvas: Canvas, footer: Sequence[str]) -> Image.Image:
    scale = _SMOOTHING * _LONGEST_SIDE / max(canvas.width, canvas.height)
    width, height = (max(round(side * scale / _SMOOTHING), 1) for side in (canvas.width, canvas.height))
    drawing = Image.new("RGB", (width * _SMOOTHING, height * _SMOOTHING), canvas.background)
    pen = ImageDraw.Draw(drawing)
    for kind, x, y, across, down, color, text, radius, _ in canvas.shapes:
        x0, y0, x1, y1 = x * scale, y * scale, (x + across) * scale, (y + down) * scale
        box = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        if kind == "text":
            pen.text((x0, (y0 + y1) / 2), text, color, _font(min(max(round(y1 - y0), 16), 800)), "mm")
        elif kind == "line":
            pen.line((x0, y0, x1, y1), color, min(round(2 * radius * scale), 800) or 2 * _SMOOTHING)
            for end in ((x0, y0), (x1, y1)) if radius else ():
                pen.circle(end, min(radius * scale, 400), color)
        elif kind == "rect":
            pen.rounded_rectangle(box, min(radius * scale, (box[2] - box[0]) / 2.1, (box[3] - box[1]) / 2.1), color)
        else:
            pen.ellipse(box, color)
    image = Image.new("RGB", (max(width, _LONGEST_SIDE), height + _LINE_HEIGHT * len(footer) + 6), "black")
    image.paste(drawing.reduce(_SMOOTHING), ((image.width - width) // 2, 0))
    for row, line in enumerate(footer):
        ImageDraw.Draw(image).text((8, height + 5 + _LINE_HEIGHT * row), line, INK, _font(15))
    return image


def text_image(lines: Sequence[str]) -> Image.Image:
    """In columns, as a terminal shows it. Pillow's own font is proportional, so each character is placed apart."""
    width = max(_COLUMN * max(map(len, lines)) + 16, _LONGEST_SIDE)
    image = Image.new("RGB", (width, _LINE_HEIGHT * len(lines) + 10), "black")
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            image.paste(INK, (8 + _COLUMN * column - _COLUMN // 2, 5 + _LINE_HEIGHT * row), _glyph(character))
    return image


def write_gif(path: Path, frames: Sequence[Image.Image], frames_per_second: float) -> None:
    write_atomically(path, to_gif(frames, frames_per_second))


def to_gif(frames: Sequence[Image.Image], frames_per_second: float) -> bytes:
    size = max(frame.width for frame in frames), max(frame.height for frame in frames)
    palette = _shared_palette(frames)
    first, *rest = (frame.crop((0, 0, *size)).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [max(round(1000 / frames_per_second), 20)] * len(rest) + [_LAST_FRAME_MS]
    first.save(
        data := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=rest,
        duration=durations if rest else durations[0],
        loop=0,
    )
    return data.getvalue()


def _shared_palette(frames: Sequence[Image.Image]) -> Image.Image:
    """With one palette, what stays still keeps its colours, and a frame need store only what changed."""
    sheet = Image.new("RGB", (_SAMPLE_SIDE, _SAMPLE_SIDE * len(frames)))
    for row, frame in enumerate(frames):
        sheet.paste(frame.resize((_SAMPLE_SIDE, _SAMPLE_SIDE), Image.Resampling.NEAREST), (0, row * _SAMPLE_SIDE))
    return sheet.quantize(255, Image.Quantize.FASTOCTREE)


@functools.lru_cache(maxsize=1024)
def _glyph(character: str) -> Image.Image:
    mask = Image.new("L", (2 * _COLUMN, _LINE_HEIGHT))
    ImageDraw.Draw(mask).text((_COLUMN, _LINE_HEIGHT / 2), character, 255, _font(15), "mm")
    return mask


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
