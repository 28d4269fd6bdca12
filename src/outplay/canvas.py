"""One drawing of a position, which the terminal, GIFs and the browser each render in their own way."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from outplay.game import Game

Color = str | tuple[int, int, int]
Box = tuple[float, float, float, float]  # x, y, width and height.
Action = int | str  # Its number or its name.
BACKGROUND = "#14171f"
INK = "#e8eaf0"
NAMED_KEYS = ("up", "right", "down", "left", "space")


class Shape(NamedTuple):
    """A line runs from (x, y) to (x + width, y + height). Every other shape fills that box.

    `radius` is that of a rectangle's corners, or of a line's round ends.
    """

    kind: Literal["rect", "circle", "line", "text"]
    x: float
    y: float
    width: float
    height: float
    color: str
    text: str = ""
    radius: float = 0.0
    is_detail: bool = False


class Region(NamedTuple):
    action: Action
    box: Box
    source: Box | None


class Canvas:
    """What `Game.draw` draws on. (0, 0) is the top left corner, and colours are CSS names, `#rrggbb` or RGB tuples."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.note = ""
        self.keys: dict[str, Action] = {}
        self.regions: list[Region] = []
        self.beat: tuple[Action, float] | None = None
        self.input_names: list[str] = []
        # Where an agent is being shown: its rating of each action in any position of this game.
        self.ratings: Callable[[Game], Sequence[float]] | None = None
        self._in_detail = False
        self.size(10, 10)

    def size(self, width: float, height: float, background: Color = BACKGROUND) -> None:
        """Set the drawing's extent, in the game's own units. A board uses one unit a cell."""
        if not (width > 0 and height > 0):
            raise ValueError("canvas.size needs a width and a height above 0")
        self.width, self.height, self.background = float(width), float(height), _named(background)

    def cell(self, x: float, y: float, color: Color = INK) -> None:
        """Fill the unit square in column `x` and row `y`."""
        self.rect(x, y, 1, 1, color)

    def rect(self, x: float, y: float, width: float, height: float, color: Color = INK, radius: float = 0) -> None:
        """Fill a rectangle whose top left corner is (x, y). A `radius` rounds its corners."""
        self._add("rect", (x, y, width, height), color, radius=radius)

    def circle(self, x: float, y: float, radius: float, color: Color = INK) -> None:
        """Fill a circle whose centre is (x, y)."""
        x, y, radius = float(x), float(y), float(radius)
        self._add("circle", (x - radius, y - radius, 2 * radius, 2 * radius), color)

    def line(self, x1: float, y1: float, x2: float, y2: float, color: Color = INK, width: float = 0) -> None:
        """Draw a line, which is thin unless it is given a `width`."""
        self._add("line", (x1, y1, float(x2) - float(x1), float(y2) - float(y1)), color, radius=width / 2)

    def text(self, x: float, y: float, text: object, color: Color = INK, height: float = 0.6) -> None:
        """Write `text` with its centre at (x, y)."""
        self._add("text", (x, float(y) - height / 2, 0, height), color, str(text))

    def caption(self, text: object) -> None:
        """Add a line of text under the drawing."""
        self.note = str(text)

    @contextlib.contextmanager
    def details(self) -> Iterator[None]:
        """Shapes drawn in this `with` block are too fine for a terminal, which leaves them out."""
        outer, self._in_detail = self._in_detail, True
        try:
            yield
        finally:
            self._in_detail = outer

    def key(self, action: Action, *keys: str) -> None:
        """In this position, each of `keys` plays `action`. A key is one character, an arrow's direction or `space`."""
        for key in keys:
            if not isinstance(key, str) or not (len(key) == 1 or key in NAMED_KEYS):
                raise ValueError(f"a key is one character or one of {', '.join(NAMED_KEYS)}, not {key!r}")
            self.keys["space" if key == " " else key.lower()] = action

    def region(
        self, action: Action, x: float, y: float, width: float = 1, height: float = 1, source: Box | None = None
    ) -> None:
        """Clicking this rectangle plays `action`. With a `source`, such as a piece's square, that is clicked first."""
        self.regions.append(Region(action, _box((x, y, width, height)), None if source is None else _box(source)))

    def tick(self, action: Action, per_second: float) -> None:
        """The game runs in real time at this many moves a second, and plays `action` when a person presses nothing."""
        if not 0 < per_second <= 100:
            raise ValueError("canvas.tick takes up to 100 moves a second, and more than 0")
        self.beat = action, float(per_second)

    def inputs(self, names: Iterable[object]) -> None:
        """Name the observation's planes if it has three axes, and otherwise the numbers along its last."""
        self.input_names = list(map(str, names))

    def _add(
        self, kind: Literal["rect", "circle", "line", "text"], box: Box, color: Color, text: str = "", radius: float = 0
    ) -> None:
        self.shapes.append(Shape(kind, *_box(box), _named(color), text, max(float(radius), 0.0), self._in_detail))


def _box(box: Box) -> Box:
    x, y, width, height = box
    return float(x), float(y), float(width), float(height)


def _named(color: Color) -> str:
    return color if isinstance(color, str) else f"#{bytes(int(part) for part in color[:3]).hex()}"
