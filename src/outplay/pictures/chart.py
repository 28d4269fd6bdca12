"""A line chart as a PNG. Pillow draws one in the time that Matplotlib takes for a twentieth of its import."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from outplay.files import write_atomically

_WIDTH, _HEIGHT = 960, 560
_LEFT, _TOP, _RIGHT, _BOTTOM = 84, 64, _WIDTH - 36, _HEIGHT - 64
_COLORS = ("#b9c1cd", "#e8962e", "#1a8f55")  # The last line is the one that matters most.


def line_chart(path: Path, title: str, x_label: str, xs: Sequence[float], lines: Mapping[str, Sequence[float]]) -> None:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    x_ticks = _ticks(0, max(xs[-1], 5))
    y_ticks = _ticks(min(map(min, lines.values())), max(map(max, lines.values())))

    def across(x: object) -> np.ndarray:
        return np.interp(x, (x_ticks[0], x_ticks[-1]), (_LEFT, _RIGHT))  # type: ignore[call-overload]

    def down(y: object) -> np.ndarray:
        return np.interp(y, (y_ticks[0], y_ticks[-1]), (_BOTTOM, _TOP))  # type: ignore[call-overload]

    for tick in y_ticks:
        pen.line([_LEFT, float(down(tick)), _RIGHT, float(down(tick))], "#e4e7ec")
        pen.text((_LEFT - 10, float(down(tick))), f"{tick:g}", "#556", font, "rm")
    for tick in x_ticks:
        pen.text((float(across(tick)), _BOTTOM + 10), f"{tick:g}", "#556", font, "mt")
    pen.text(((_LEFT + _RIGHT) / 2, _BOTTOM + 36), x_label, "#556", font, "mt")
    pen.text((_LEFT, _TOP / 2), title, "#112", ImageFont.load_default(20), "lm")
    starts = np.linspace(0, len(xs), min(len(xs), (_RIGHT - _LEFT) // 2), endpoint=False).astype(int)
    for index, (name, ys) in enumerate(lines.items()):
        color = _COLORS[(index - len(lines)) % len(_COLORS)]
        means = [np.add.reduceat(np.array(part, float), starts) / np.diff([*starts, len(xs)]) for part in (xs, ys)]
        points = list(zip(across(means[0]).tolist(), down(means[1]).tolist(), strict=True))
        pen.line(points, color, 3 if index == len(lines) - 1 else 2, "curve")
        pen.circle(points[-1], 4, color)
        pen.text((_RIGHT - 100 * (len(lines) - 1 - index), _TOP / 2), name, color, font, "rm")
    image.save(data := io.BytesIO(), "PNG", compress_level=1)
    write_atomically(path, data.getvalue(), durable=False)


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    low, high = (
        (low, high) if high - low > 1e-5 * abs(high) else (low - max(abs(low) / 10, 1), high + max(abs(low) / 10, 1))
    )
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 10)
    return [index * step for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
