"""A canvas as coloured text. A cell is two characters wide, which makes it about square."""

import functools
import math
from collections.abc import Iterator

from PIL import ImageColor
from rich.cells import cell_len
from rich.text import Text

from outplay.canvas import Canvas, Shape

_DOTS = "●○◆◇■□"
_LARGEST_BOARD = 64  # A drawing this small in its own units is a board, and gets a cell for each unit.


def to_text(canvas: Canvas, columns: int, rows: int, colored: bool = True) -> Text:
    """Without colour, shading and the shapes of dots stand in for it."""
    fit = min(columns // 2 / canvas.width, rows / canvas.height)
    is_board = 2 <= min(canvas.width, canvas.height) and max(canvas.width, canvas.height) <= _LARGEST_BOARD
    scale = min(fit, 1) if is_board and colored else 1 if is_board else fit
    width, height = (max(round(side * scale), 1) for side in (canvas.width, canvas.height))
    blank = hex_color(canvas.background)
    paper = [[blank] * (2 * width) for _ in range(height)]
    marks: dict[tuple[int, int], tuple[str, str]] = {}
    shapes = [shape for shape in canvas.shapes if not shape.is_detail]
    dots = sorted({hex_color(shape.color) for shape in shapes if shape.kind == "circle"})
    for shape in shapes:
        kind, x, y, across, down, color, text, *_ = shape
        row = math.floor((y + down / 2) * scale)
        if kind == "text" or (kind == "circle" and across * scale < 1.5):
            text = text if kind == "text" else _DOTS[0 if colored else dots.index(hex_color(color)) % len(_DOTS)]
            letters = [part for letter in text if letter.isprintable() for part in (letter, "")[: cell_len(letter)]]
            start = math.ceil(2 * (x + across / 2) * scale - len(letters) / 2 - 0.5)
            marks |= {(row, start + i): (letter, hex_color(color)) for i, letter in enumerate(letters)}
            continue
        for row, column in _covered(shape, scale, width, height):
            paper[row][2 * column : 2 * column + 2] = [hex_color(color)] * 2
            for half in 0, 1:
                marks.pop((row, 2 * column + half), None)
    picture = Text(no_wrap=True)
    for row, line in enumerate(paper):
        for column, background in enumerate(line):
            letter, ink = marks.get((row, column), (" " if colored else _shade(background, blank), background))
            picture.append(letter, f"{ink} on {background}")
        picture.append("\n")
    return picture


def _covered(shape: Shape, scale: float, width: int, height: int) -> Iterator[tuple[int, int]]:
    """The cells whose centres a shape covers. A thin shape still gets the cells that it passes through."""
    x, y, across, down = (number * scale for number in shape[1:5])
    if shape.kind == "line":
        count = min(math.ceil(max(abs(across), abs(down))), 1000) or 1
        cells = [(math.floor(y + down * i / count), math.floor(x + across * i / count)) for i in range(count + 1)]
        yield from ((row, column) for row, column in cells if 0 <= row < height and 0 <= column < width)
        return
    for row in _span(y, down, height):
        for column in _span(x, across, width):
            if (
                shape.kind == "rect"
                or math.hypot(column + 0.5 - x - across / 2, row + 0.5 - y - down / 2) <= across / 2
            ):
                yield row, column


def _span(start: float, length: float, limit: int) -> range:
    low, high = sorted((start, start + length))
    first, end = math.ceil(low - 0.5), math.ceil(high - 0.5)
    if first == end and length:
        first, end = math.floor((low + high) / 2), math.floor((low + high) / 2) + 1
    return range(max(first, 0), min(end, limit))


@functools.lru_cache(maxsize=1024)
def hex_color(color: str) -> str:
    return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(color))


def _shade(color: str, blank: str) -> str:
    return "·" if color == blank else "░▒▓█"[sum(ImageColor.getrgb(color)) * 4 // 766]
