"""The picture of a position."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import outplay as op

if TYPE_CHECKING:
    from outplay.games.pacman.game import PacMan

BLACK = "#05060f"
GHOST_COLORS = ("#ff4d4d", "#ffa6e0", "#4de1ff", "#ffb04d")


def draw_position(game: PacMan, canvas: op.Canvas) -> None:
    canvas.size(game.maze.width, game.maze.height, BLACK)
    for x, y, across, down in wall_runs(game.maze.walls):
        canvas.rect(x + 0.2, y + 0.2, across - 0.4, down - 0.4, "#1f35a8", 0.3)
    for cell in range(len(game.eaten)):
        x, y = game.place(cell)
        if cell in game.maze.doors:
            canvas.rect(x, y + 0.4, 1, 0.2, "#b08bb8")
        elif not game.eaten[cell]:
            is_power = cell in game.maze.powers
            canvas.circle(x + 0.5, y + 0.5, 0.3 if is_power else 0.11, "white" if is_power else "#d9b99b")
        elif game.fruit_left and cell in game.maze.fruits:
            canvas.circle(x + 0.5, y + 0.5, 0.34, "#5ce08a")
    x, y = game.place(game.cell)
    dx, dy = game.heading()
    canvas.rect(x + 0.4, y + 0.4, 0.2, 0.2, "#ffe433")  # Hidden in an image, but it fills a terminal's cell.
    canvas.circle(x + 0.5, y + 0.5, 0.46, "#ffe433")
    for out in 0.05, 0.12, 0.2, 0.27:  # Growing discs make a wedge for the mouth.
        canvas.circle(x + 0.5 + out * dx, y + 0.5 + out * dy, 0.8 * out, BLACK)
    for number, ghost in enumerate(game.ghosts):
        x, y = game.place(ghost.cell)
        blinking = game.power_left < 10 and game.power_left & 2
        color = GHOST_COLORS[number % 4] if not ghost.fleeing else "#dfe6ff" if blinking else "#5c7cff"
        canvas.rect(x + 0.06, y + 0.48, 0.88, 0.46, color)
        canvas.circle(x + 0.5, y + 0.48, 0.44, color)
        for eye in 0.33, 0.67:
            canvas.circle(x + eye, y + 0.42, 0.1, BLACK)


def wall_runs(walls: NDArray[Any]) -> list[tuple[int, int, int, int]]:
    """Boxes that cover the walls: each row's unbroken stretches, and each column's."""

    def stretches(lines: NDArray[Any]) -> list[list[int]]:
        return np.argwhere(np.diff(lines, axis=1, prepend=0, append=0)).reshape(-1, 4).tolist()

    across = [(x, y, end - x, 1) for y, x, _, end in stretches(walls)]
    return across + [(x, y, 1, end - y) for x, y, _, end in stretches(walls.T) if end - y > 1]
