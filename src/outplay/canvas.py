"""One drawing of a position, which the terminal and GIFs each render in their own way."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from outplay.game import Game

Color = str | tuple[int, int, int]
BACKGROUND = "#14171f"
INK = "#e8eaf0"


class Shape(NamedTuple):
    """A line runs from (x, y) to (x + width, y + height). Every other shape fills that box."""

    kind: Literal["rect", "circle", "line", "text"]
    x: float
    y: float
    width: float
    height: float
    color: str
    text: str = ""


class Canvas:
    """What `Game.draw` draws on. (0, 0) is the top left corner, and colours are CSS names, `#rrggbb` or RGB tuples."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self.note = ""
        # Where an agent is being shown: its rating of each action in any position of this game.
        self.ratings: Callable[[Game], Sequence[float]] | None = None
        self.size(10, 10)

    def size(self, width: float, height: float, background: Color = BACKGROUND) -> None:
        """Set the drawing's extent, in the game's own units. A board uses one unit a cell."""
        if not (width > 0 and height > 0):
            raise ValueError("canvas.size needs a width and a height above 0")
        self.width, self.height, self.background = float(width), float(height), _named(background)

    def cell(self, x: float, y: float, color: Color = INK) -> None:
        """Fill the unit square in column `x` and row `y`."""
        self.rect(x, y, 1, 1, color)

    def rect(self, x: float, y: float, width: float, height: float, color: Color = INK) -> None:
        """Fill a rectangle whose top left corner is (x, y)."""
        self.shapes.append(Shape("rect", float(x), float(y), float(width), float(height), _named(color)))

    def circle(self, x: float, y: float, radius: float, color: Color = INK) -> None:
        """Fill a circle whose centre is (x, y)."""
        x, y, radius = float(x), float(y), float(radius)
        self.shapes.append(Shape("circle", x - radius, y - radius, 2 * radius, 2 * radius, _named(color)))

    def line(self, x1: float, y1: float, x2: float, y2: float, color: Color = INK) -> None:
        """Draw a thin line."""
        self.shapes.append(
            Shape("line", float(x1), float(y1), float(x2) - float(x1), float(y2) - float(y1), _named(color))
        )

    def text(self, x: float, y: float, text: object, color: Color = INK, height: float = 0.6) -> None:
        """Write `text` with its centre at (x, y)."""
        self.shapes.append(Shape("text", float(x), float(y) - height / 2, 0.0, float(height), _named(color), str(text)))

    def caption(self, text: object) -> None:
        """Add a line of text under the drawing."""
        self.note = str(text)


def _named(color: Color) -> str:
    return color if isinstance(color, str) else f"#{bytes(int(part) for part in color[:3]).hex()}"
