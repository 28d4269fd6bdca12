"""The built-in mazes, and the routes through a maze."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.maps import Map

MAZES = {
    "medium": """
        #####################
        #.....#.......#....o#
        #.###.#.#####.#.###.#
        #...#...........#...#
        ###.#.####-####.#.###
        _.....#  G G  #....._
        ###.#.#########.#.###
        #...#.....F.....#...#
        #.###.#.#####.#.###.#
        #o....#...P...#.....#
        #####################
    """,
    "arcade": """
        ############################
        #o.......##......##.......o#
        #.##.###.##.####.##.###.##.#
        #.##.###.##.####.##.###.##.#
        #.##.###....####....###.##.#
        #.##.###.##.####.##.###.##.#
        #........##......##........#
        ####.######.####.######.####
        ####.######.####.######.####
        _   ........####........   _
        ####.###.##########.###.####
        ####.###.##########.###.####
        #....###            ###....#
        #.###### ####--#### ######.#
        #.###### #        # ######.#
        #....... # G GG G # .......#
        #.##.### #        # ###.##.#
        #.##.### ########## ###.##.#
        #.##.###     F      ###.##.#
        #.##.###.##.####.##.###.##.#
        #.##.....##.####.##.....##.#
        #.##.######.####.######.##.#
        _....######..P ..######...._
        ####.######.####.######.####
        ####.######.####.######.####
        #...........####...........#
        #.#####.###.####.###.#####.#
        #.#####.###.####.###.#####.#
        #.#####.###.####.###.#####.#
        #o........................o#
        ############################
    """,
}
LEGEND = {
    "#": "wall",
    ".": "pellet",
    "o": "power pellet",
    " ": "floor",
    "_": "floor at the edge",
    "-": "ghosts' door",
    "P": "Pac-Man",
    "G": "ghost",
    "F": "fruit",
}
MOST_CELLS, MOST_GHOSTS, MOST_POWER_PELLETS = 1000, 8, 16
PELLET_POINTS, POWER_POINTS = 10, 50

WAYS = ((0, -1), (1, 0), (0, 1), (-1, 0))  # Clockwise from up, so `way ^ 2` is the opposite.
NOWHERE = 4  # A fifth way, which leads from each cell to itself.
FAR = 255  # The length of a route that does not exist. Every bit is set, so `length | FAR` hides a target.


class Maze:
    """What never changes. Cells that are not walls are numbered in reading order.

    Attributes:
        steps: For each cell and way, where Pac-Man arrives. A way that is shut leaves him in the same cell.
        ghost_steps: The same for a ghost, which can leave its house but not enter it.
        routes: For each cell, way and target, the fewest moves that start that way and never return to the cell.
        junctions: For each cell and way, the fewest such moves to a cell with three exits or more.
    """

    def __init__(self, plan: Map) -> None:
        places = plan.find(".o _-PGF")
        if len(places) > MOST_CELLS:
            raise plan.fault(f"{len(places):,} cells are not walls, and the limit is {MOST_CELLS:,}.")
        number = {place: cell for cell, place in enumerate(places)}
        self.height, self.width = plan.cells.shape
        self.rows, self.columns = np.array(places, np.int64).reshape(-1, 2).T.copy()
        self.walls = (plan.cells == "#").astype(np.float32)
        (self.start,) = (number[place] for place in plan.require("P", LEGEND["P"], 1, 1))
        self.homes = tuple(number[place] for place in plan.require("G", LEGEND["G"], 0, MOST_GHOSTS))
        self.powers = tuple(number[place] for place in plan.require("o", LEGEND["o"], 0, MOST_POWER_PELLETS))
        self.fruits = tuple(number[place] for place in plan.require("F", LEGEND["F"], 0, 1))
        self.doors = tuple(number[place] for place in plan.find("-"))
        self.points = np.select([plan.cells == ".", plan.cells == "o"], [PELLET_POINTS, POWER_POINTS])[self.walls == 0]
        if not self.points.any():
            raise plan.fault("there is no '.' (pellet) to eat. Add one.")

        cells = np.arange(len(places))[:, None]
        beside = np.array(
            [
                [number.get(((y + dy) % self.height, (x + dx) % self.width), cell) for dx, dy in (*WAYS, (0, 0))]
                for cell, (y, x) in enumerate(places)
            ]
        )
        self.steps = np.where(np.isin(beside, self.doors) | np.isin(cells, self.doors), cells, beside)
        outside = distances(self.steps, cells == self.start) < FAR
        depth = distances(beside, outside)
        self.ghost_steps = np.where(outside, self.steps, np.where(depth[beside, 0] < depth, beside, cells))
        self.exits = (self.ghost_steps != cells) @ (1 << np.arange(5))  # A bit for each way that a ghost may take.
        for cell in (*np.flatnonzero(self.points), *self.fruits):
            if not outside[cell]:
                raise plan.fault("Pac-Man cannot reach this cell. Open a way to it.", *places[cell])
        for cell in self.homes:
            if not self.exits[cell]:
                raise plan.fault("this ghost is walled in. Give it a door, '-'.", *places[cell])

        origins = cells.repeat(4)
        lengths = distances(self.ghost_steps, cells == self.steps[:, :4].ravel(), shut=cells == origins)
        self.routes = (
            np.where(lengths == FAR, FAR, np.minimum(lengths, FAR - 2) + 1).T.reshape(len(cells), 4, -1).copy()
        )
        is_junction = outside[:, 0] & ((self.steps != cells).sum(1) >= 3)
        self.junctions = self.routes.min(2, initial=FAR, where=is_junction)
        # Logarithmic, so that near things stand out and far ones can still be told apart.
        horizon = int(self.routes.max(initial=1, where=self.routes < FAR)) + 1
        self.nearness = (1 - np.log(np.arange(FAR + 1).clip(1, horizon)) / np.log(horizon)).astype(np.float32)


def distances(steps: NDArray[Any], goals: NDArray[np.bool_], shut: Any = False) -> NDArray[np.uint8]:
    """A breadth-first search for each column of `goals`: the moves from every cell to a goal, avoiding `shut` cells."""
    frontier = goals & ~np.asarray(shut)
    lengths, unseen, length = np.full(goals.shape, FAR, np.uint8), ~(goals | shut), 0
    while frontier.any():
        lengths[frontier] = min(length, FAR - 1)
        frontier = frontier[steps.T].any(0) & unseen
        unseen ^= frontier
        length += 1
    return lengths
