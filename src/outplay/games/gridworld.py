"""A gridworld."""

import copy
import math
from typing import Annotated, Literal

import numpy as np

import outplay as op
from outplay.maps import read_map

MAPS = {
    "small": """
        ...#.G
        .#...X
        .#.X..
        S.....
    """,
    "cliff": """
        .........
        .........
        .........
        SXXXXXXXG
    """,
    "lake": """
        S....X..
        ........
        ..X....X
        X...X...
        ........
        .XX...X.
        ........
        ...X...G
    """,
    "rooms": """
        S...#......
        ....#..X...
        ...........
        ....#......
        #.#####.###
        ......#....
        ..X...#.X..
        ...........
        ......#...G
    """,
}
LEGEND = {".": "floor", "#": "wall", "S": "start", "G": "goal", "X": "pit"}
WAYS = ((0, -1), (1, 0), (0, 1), (-1, 0))
TILE = 3  # A cell's side in the drawing. In a terminal, that leaves room for a number with a mark beside it.
FLOOR, GOOD, BAD = np.array([(38, 43, 58), (36, 150, 84), (170, 52, 62)])


class Gridworld(op.Game):
    """Walk to a goal, for 1 point, and keep out of the pits, which cost 1. Either ends the game.

    Args:
        map: `small`, `cliff`, `lake`, `rooms`, or the path of a text file.
        slip: The chance that a move goes to one side instead, either side being as likely.
        step_cost: What every move costs, including the last and those into a wall.
        start: At an `S` that is `marked` on the map, or `anywhere` on its floor.
    """

    def __init__(
        self,
        map: Annotated[str, tuple(MAPS)] = "small",
        slip: float = 0.2,
        step_cost: float = 0.02,
        start: Literal["marked", "anywhere"] = "marked",
    ) -> None:
        if not 0 <= slip <= 1:
            raise op.OutplayError(f"slip is a probability, so it must be from 0 to 1, not {slip}.")
        if not math.isfinite(step_cost):
            raise op.OutplayError(f"step_cost must be a finite number, not {step_cost}.")
        plan = read_map("map", map, MAPS, LEGEND)
        cells, is_floor = plan.cells.size, np.isin(plan.cells, [".", "S"]).ravel()
        plan.require("G", LEGEND["G"], 1, cells)
        starts = plan.require("S", LEGEND["S"], 1, cells)
        super().__init__(
            actions=("up", "right", "down", "left"), observation=(int(is_floor.sum()),), max_steps=max(10 * cells, 100)
        )
        self.inputs = np.cumsum(is_floor) - 1  # Only cells where a move can be made have an input.
        self.height, self.width = plan.cells.shape
        self.tiles = "".join(plan.cells.flat)  # A cell is row * width + column.
        self.slip, self.step_cost = slip, step_cost
        self.prizes = np.array([{"G": 1, "X": -1}.get(tile, 0) for tile in self.tiles])
        self.steps = np.array([[self.neighbour(cell, way) for way in range(4)] for cell in range(cells)])

        marked = [row * self.width + column for row, column in starts]
        connected = self.cells_with_a_way_to_a_goal()
        for cell in marked:
            if cell not in connected:
                raise plan.fault("no goal can be reached from this start. Open a way.", *divmod(cell, self.width))
        self.starts = np.array(marked if start == "marked" else sorted(connected))
        self.cell = marked[0]

    def reset(self, rng: op.Rng) -> None:
        if len(self.starts) > 1:
            self.cell = int(rng.choice(self.starts))

    def step(self, action: int, rng: op.Rng) -> None:
        if self.slip > 0 and rng.chance(self.slip):
            action = (action + 1 + 2 * rng.integers(2)) % 4
        self.cell = int(self.steps[self.cell, action])
        self.score[0] += self.prizes[self.cell] - self.step_cost
        if self.prizes[self.cell] > 0:
            self.win(0)
        elif self.prizes[self.cell] < 0:
            self.over = True

    def observe(self, out: op.Observation) -> None:
        out[self.inputs[self.cell]] = 1

    def draw(self, canvas: op.Canvas) -> None:
        """With an agent, each cell shows its best rating as a shade and a number, and its choice as an arrow."""
        canvas.size(TILE * self.width, TILE * self.height)
        rated = self.rated_cells(canvas)
        scale = max([1, *(abs(ratings.max()) for ratings in rated.values())])
        for cell, tile in enumerate(self.tiles):
            x, y = self.centre(cell)
            value = rated[cell].max() / scale if cell in rated else 0
            shade = tuple(FLOOR + abs(value) * ((GOOD if value > 0 else BAD) - FLOOR))
            color = {"#": "#6b7489", "G": "#5ce08a", "X": "black"}.get(tile, shade)
            canvas.rect(x - 0.48 * TILE, y - 0.48 * TILE, 0.96 * TILE, 0.96 * TILE, color, 0.25)
            if tile in "GX":
                canvas.text(x, y, f"{self.prizes[cell]:+}", "black" if tile == "G" else "#ff5d5d", 1.3)
            if cell in rated and np.ptp(rated[cell]) > 0:
                draw_arrow(canvas, x, y, *WAYS[rated[cell].argmax()])
            if cell in rated and max(self.width, self.height) <= 16:
                canvas.text(x, y, f"{rated[cell].max():.2f}", height=0.62)
        canvas.circle(*self.centre(self.cell), 0.7, "#ffd43b")
        x, y = self.centre(self.cell)
        for way, (dx, dy) in enumerate(WAYS):
            canvas.region(way, x + (dx - 0.5) * TILE, y + (dy - 0.5) * TILE, TILE, TILE)

    def rated_cells(self, canvas: op.Canvas) -> dict[int, np.ndarray]:
        rated = {}
        for cell, tile in enumerate(self.tiles):
            if canvas.ratings and tile in ".S":
                position = copy.copy(self)
                position.cell, position.over = cell, False
                rated[cell] = np.nan_to_num(np.array(canvas.ratings(position), float))
        return rated

    def centre(self, cell: int) -> tuple[float, float]:
        return TILE * (cell % self.width + 0.5), TILE * (cell // self.width + 0.5)

    def neighbour(self, cell: int, way: int) -> int:
        """A wall or the map's edge leaves you where you were."""
        x, y = cell % self.width + WAYS[way][0], cell // self.width + WAYS[way][1]
        is_open = 0 <= x < self.width and 0 <= y < self.height and self.tiles[y * self.width + x] != "#"
        return y * self.width + x if is_open else cell

    def cells_with_a_way_to_a_goal(self) -> set[int]:
        found, pending = set[int](), np.flatnonzero(self.prizes > 0).tolist()
        while pending:
            fresh = {cell for cell in self.steps[pending.pop()].tolist() if not self.prizes[cell]} - found
            found |= fresh
            pending += fresh
        return found


def draw_arrow(canvas: op.Canvas, x: float, y: float, dx: int, dy: int) -> None:
    """It lies between the cell's centre and one edge, clear of the number."""
    tip_x, tip_y = x + 1.35 * dx, y + 1.35 * dy
    for back, aside in (0.62, 0), (0.33, 0.33), (0.33, -0.33):
        canvas.line(tip_x, tip_y, tip_x - back * dx + aside * dy, tip_y - back * dy + aside * dx)
