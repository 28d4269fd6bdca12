"""A network's nodes and links as a PNG."""

import io
import statistics
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Link = tuple[int, int, float, bool]  # Its source, its target, its weight, and whether it is delayed.
Point = NDArray[np.float64]

_FINENESS = 2  # Pillow does not smooth lines, so the picture is drawn this many times as large, and shrunk.
_LEAST_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 960, 480, 2400
_SIDE, _TOP, _BOTTOM, _COLUMN, _ROW, _RADIUS = 150, 90, 60, 90, 36, 11
_POSITIVE, _NEGATIVE, _INK, _FAINT = (38, 110, 200), (222, 110, 30), "#112", "#556"
_CURVE = np.linspace(0, 1, 41)[:, None]


def network_picture(title: str, inputs: Mapping[int, str], outputs: Mapping[int, str], links: Sequence[Link]) -> bytes:
    """`inputs` and `outputs` label those nodes. Each node's links come before any undelayed link that leaves it."""
    links = links_that_matter(links, set(outputs))
    columns = columns_of(inputs, outputs, links)
    width = max(_LEAST_WIDTH, 2 * _SIDE + _COLUMN * (len(columns) - 1))
    height = min(max(_LEAST_HEIGHT, _TOP + _BOTTOM + _ROW * max(map(len, columns))), _MOST_HEIGHT)
    places = _places(columns, links, width, height)
    image = Image.new("RGB", (width * _FINENESS, height * _FINENESS), "white")
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(15 * _FINENESS)

    def write(x: float, y: float, text: str, color: str | tuple[int, ...], anchor: str) -> None:
        pen.text((x * _FINENESS, y * _FINENESS), text, color, font, anchor)

    strongest = max((abs(link[2]) for link in links), default=0) or 1
    for source, target, weight, delayed in sorted(links, key=lambda link: abs(link[2])):
        strength = abs(weight) / strongest
        color = (*(_POSITIVE if weight > 0 else _NEGATIVE), round(60 + 170 * strength))
        points = _path(places[source], places[target], delayed) * _FINENESS
        for part in points[:-1].reshape(-1, 2, 2) if delayed else [points]:
            pen.line(part.tolist(), color, round((1 + 3 * strength) * _FINENESS))
        if delayed:
            pen.polygon(_arrowhead(points).tolist(), color)
    for column in columns:
        pitch = (height - _TOP - _BOTTOM) / len(column)
        for index, node in enumerate(column):
            (x, y), fill = places[node], "#e4e7ec" if node in inputs else "#1a8f55" if node in outputs else "white"
            pen.circle((x * _FINENESS, y * _FINENESS), min(_RADIUS, pitch / 2) * _FINENESS, fill, _INK, _FINENESS)
            if index % (1 + int(16 / pitch)) == 0 and (node in inputs or node in outputs):
                side, anchor = (-1, "rm") if node in inputs else (1, "lm")
                write(x + side * (_RADIUS + 8), y, inputs.get(node) or outputs[node], _INK, anchor)
    pen.text((30 * _FINENESS, 30 * _FINENESS), title, _INK, ImageFont.load_default(20 * _FINENESS), "lm")
    hidden = len(places) - len(inputs) - len(outputs)
    write(30, height - 24, f"hidden nodes: {hidden}    links: {len(links)}", _FAINT, "lm")
    write(width - 110, height - 24, "positive", _POSITIVE, "rm")
    write(width - 30, height - 24, "negative", _NEGATIVE, "rm")
    if any(link[3] for link in links):
        write(width - 190, height - 24, "dashed: from the move before", _FAINT, "rm")
    image.reduce(_FINENESS).save(data := io.BytesIO(), "PNG", compress_level=1)
    return data.getvalue()


def links_that_matter(links: Sequence[Link], outputs: set[int]) -> list[Link]:
    """Those from which an output can be reached."""
    reached: set[int] = set()
    while outputs:
        reached |= outputs
        outputs = {source for source, target, _, _ in links if target in outputs} - reached
    return [link for link in links if link[1] in reached]


def columns_of(inputs: Mapping[int, str], outputs: Mapping[int, str], links: Sequence[Link]) -> list[list[int]]:
    """Each hidden node lies one column beyond the farthest that feeds it."""
    depths = {node: int(node not in inputs) for link in links for node in link[:2] if node not in outputs}
    for source, target, _, delayed in links:
        if target in depths and not delayed:
            depths[target] = max(depths[target], depths[source] + 1)
    deepest = max(depths.values(), default=0)
    hidden = [[node for node in depths if depths[node] == depth] for depth in range(1, deepest + 1)]
    return [list(inputs), *hidden, list(outputs)]


def _places(columns: list[list[int]], links: Sequence[Link], width: int, height: int) -> dict[int, Point]:
    """Hidden nodes are ordered by the heights of their neighbours, so that fewer links cross."""
    places: dict[int, Point] = {}

    def pull(node: int) -> float:
        ends = [end for link in links if node in link[:2] for end in link[:2] if end in places]
        return statistics.fmean([places[end][1] for end in ends] or [height / 2])

    for index in 0, len(columns) - 1, *range(1, len(columns) - 1):
        is_hidden = 0 < index < len(columns) - 1
        column = sorted(columns[index], key=pull) if is_hidden else columns[index]
        x = _SIDE + (width - 2 * _SIDE) * index / (len(columns) - 1)
        offset = (0.3, 0.7, 0.42, 0.58)[index % 4] if is_hidden else 0.5  # So that a link misses the nodes it passes.
        for row, node in enumerate(column):
            places[node] = np.array([x, _TOP + (height - _TOP - _BOTTOM) * (row + offset) / len(column)])
    return places


def _path(start: Point, end: Point, delayed: bool) -> NDArray[np.float64]:
    """Points on a Bezier curve. A delayed link bows to one side, and to itself it is a loop."""
    along = end - start
    if not delayed:
        first, second = start + (along[0] / 3, 0), end - (along[0] / 3, 0)
    elif along.any():
        bow = np.array([along[1], -along[0]]) * 55 / np.hypot(*along)
        if along[0] == 0:  # Within a column it keeps left, clear of the labels.
            bow[0] = -55 if along[1] > 0 else -90
        first, second = start + along / 4 + bow, end - along / 4 + bow
    else:
        first, second = start + (-45, -55), start + (45, -55)
    t, rest = _CURVE, 1 - _CURVE
    return rest**3 * start + 3 * rest * t * (rest * first + t * second) + t**3 * end


def _arrowhead(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """At the middle of a path, to show which way it runs."""
    middle = len(points) // 2
    x, y = points[middle + 1] - points[middle - 1]
    ahead, aside = np.array([[x, y], [y, -x]]) * 6 * _FINENESS / np.hypot(x, y)
    return points[middle] + [ahead, aside - ahead, -aside - ahead]
