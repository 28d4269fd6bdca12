"""Line charts as PNGs. Pillow draws one in the time that Matplotlib takes for a twentieth of its import."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from outplay.files import write_atomically

_WIDTH, _PLOT_HEIGHT, _LEFT, _RIGHT, _LINE_HEIGHT = 960, 432, 84, 924, 24
_RISING = "#b9c1cd", "#e8962e", "#1a8f55"  # The last line is the one that matters most.
_DISTINCT = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#333333"  # After Okabe and Ito.
_MOST_BANDS = 3  # More would blur together, so then there are only bars.
_FAR_APART = 10  # Lines whose lengths differ by more than this factor get a logarithmic axis.


class Line(NamedTuple):
    name: str
    xs: NDArray[Any]
    ys: NDArray[Any]
    lows: NDArray[Any]
    highs: NDArray[Any]


def line_chart(path: Path, title: str, x_label: str, xs: Sequence[float], lines: Mapping[str, Sequence[float]]) -> None:
    write_atomically(path, line_picture(title, x_label, xs, lines), durable=False)


def line_picture(title: str, x_label: str, xs: Sequence[float], lines: Mapping[str, Sequence[float]]) -> bytes:
    """Where there are more points than room, each that is drawn is the mean of several."""
    colors = {name: _RISING[(index - len(lines)) % len(_RISING)] for index, name in enumerate(lines)}
    heights = min(map(min, lines.values())), max(map(max, lines.values()))
    axes = _Axes(title, x_label, colors, (0, max(xs[-1], 5)), heights)
    starts = np.linspace(0, len(xs), min(len(xs), (_RIGHT - _LEFT) // 2), endpoint=False).astype(int)
    for index, (name, ys) in enumerate(lines.items()):
        means = [np.add.reduceat(np.array(part, float), starts) / np.diff([*starts, len(xs)]) for part in (xs, ys)]
        axes.line(points := axes.places(*means), colors[name], 3 if index == len(lines) - 1 else 2)
        axes.dot(points[-1], colors[name], 4)
    return axes.png()


def error_picture(title: str, x_label: str, lines: Sequence[Line]) -> bytes:
    """Lines with error bars."""
    colors = {
        line.name: _DISTINCT[index] if index < len(_DISTINCT) else f"hsl({index * 137 % 360}, 60%, 45%)"
        for index, line in enumerate(lines)
    }
    ends = [line.xs[-1] for line in lines if line.xs[-1]] or [1]
    logarithmic = bool(max(ends) > _FAR_APART * min(ends))
    if logarithmic:
        lines = [Line(line.name, *np.array(line[1:])[:, line.xs > 0]) for line in lines if line.xs[-1]]
    lowest, highest = min(line.ys.min() for line in lines), max(line.ys.max() for line in lines)
    room = (highest - lowest) / 4 or math.inf  # A few trials can give bars so long that they would flatten the curves.
    heights = (
        max(min(line.lows.min() for line in lines), lowest - room),
        min(max(line.highs.max() for line in lines), highest + room),
    )
    widths = min(line.xs[0] for line in lines), max(ends)
    axes = _Axes(title, x_label + " (log scale)" * logarithmic, colors, widths, heights, logarithmic, smoothing=2)
    for line in lines:
        tops, bottoms = axes.places(line.xs, line.highs), axes.places(line.xs, line.lows)
        color = ImageColor.getrgb(colors[line.name])
        if len(lines) <= _MOST_BANDS:
            axes.pen.polygon(tops + bottoms[::-1] + tops[:1], (*color, 28))
        for bar in zip(tops, bottoms, strict=True):
            axes.line(list(bar), (*color, 130), 1)
    for line in lines:
        axes.line(points := axes.places(line.xs, line.ys), colors[line.name], 3)
        for point in points:
            axes.dot(point, colors[line.name], 4)
    return axes.png()


class _Axes:
    """A title, a legend and a grid. It is drawn `smoothing` times too large, and then reduced."""

    def __init__(
        self,
        title: str,
        x_label: str,
        legend: Mapping[str, str],
        widths: tuple[float, float],
        heights: tuple[float, float],
        logarithmic: bool = False,
        smoothing: int = 1,
    ) -> None:
        self._scale, self._logarithmic = smoothing, logarithmic
        self._font = font = ImageFont.load_default(16 * smoothing)
        keys, x, y = list[tuple[str, str, int, int]](), _LEFT, 58
        for name, color in legend.items():
            length = round(font.getlength(name) / smoothing) + 40
            x, y = (_LEFT, y + _LINE_HEIGHT) if keys and x + length > _WIDTH else (x, y)
            keys.append((name, color, x, y))
            x += length
        self._top = y + _LINE_HEIGHT
        bottom = self._top + _PLOT_HEIGHT
        self._image = Image.new("RGB", (_WIDTH * smoothing, (bottom + 64) * smoothing), "white")
        self.pen = ImageDraw.Draw(self._image, "RGBA")
        self._text(_LEFT, 26, title, "lm", ImageFont.load_default(20 * smoothing))
        for name, color, x, y in keys:
            self.dot(((x + 6) * smoothing, y * smoothing), color, 6)
            self._text(x + 18, y, name, "lm")
        self._x_ticks, self._y_ticks = (_powers if logarithmic else _ticks)(*widths), _ticks(*heights)
        for tick, down in zip(self._y_ticks, np.linspace(bottom, self._top, len(self._y_ticks)).tolist(), strict=True):
            self.line([(_LEFT * smoothing, down * smoothing), (_RIGHT * smoothing, down * smoothing)], "#e4e7ec", 1)
            self._text(_LEFT - 10, down, _label(tick), "rm")
        for tick, across in zip(self._x_ticks, np.linspace(_LEFT, _RIGHT, len(self._x_ticks)).tolist(), strict=True):
            self._text(across, bottom + 10, _label(tick), "mt")
        self._text((_LEFT + _RIGHT) / 2, bottom + 36, x_label, "mt")

    def places(self, xs: ArrayLike, ys: ArrayLike) -> list[tuple[float, float]]:
        """In pixels. What lies beyond the grid stops at its edge."""
        warp = np.log if self._logarithmic else np.asarray
        across = np.interp(warp(xs), warp([self._x_ticks[0], self._x_ticks[-1]]), (_LEFT, _RIGHT))
        down = np.interp(np.asarray(ys), (self._y_ticks[0], self._y_ticks[-1]), (self._top + _PLOT_HEIGHT, self._top))
        return list(zip((across * self._scale).tolist(), (down * self._scale).tolist(), strict=True))

    def line(self, points: list[tuple[float, float]], color: str | tuple[int, ...], width: int) -> None:
        self.pen.line(points, color, width * self._scale, "curve")

    def dot(self, point: tuple[float, float], color: str, radius: int) -> None:
        self.pen.circle(point, radius * self._scale, color)

    def png(self) -> bytes:
        self._image.reduce(self._scale).save(data := io.BytesIO(), "PNG", compress_level=1)
        return data.getvalue()

    def _text(self, x: float, y: float, text: str, anchor: str, heading: Any = None) -> None:
        place = x * self._scale, y * self._scale
        self.pen.text(place, text, "#112" if heading else "#556", heading or self._font, anchor)


def _label(tick: float) -> str:
    power, unit = next((each for each in ((1e9, " G"), (1e6, " M")) if abs(tick) >= each[0]), (1, ""))
    return f"{tick / power:,g}{unit}"


def _powers(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    low, high = (
        (low, high) if high - low > 1e-5 * abs(high) else (low - max(abs(low) / 10, 1), high + max(abs(low) / 10, 1))
    )
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 10)
    return [index * step for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
