"""The rules of Pac-Man, and what he senses."""

from typing import Annotated, Literal

import numpy as np

import outplay as op
from outplay.bits import count, trailing_zeros
from outplay.games.pacman.drawing import draw_position
from outplay.games.pacman.maze import FAR, LEGEND, MAZES, NOWHERE, POWER_POINTS, WAYS, Maze
from outplay.maps import read_map

FRUIT_POINTS, GHOST_POINTS, DEATH_POINTS, LEAST_BONUS = 100, 200, -500, 500
FRUIT_MOVES, REST_MOVES, SCATTER_MOVES, CYCLE_MOVES = 50, 10, 40, 160
WHIM = 0.1  # How often a chasing ghost turns at random. Without it, one memorised route would win every game.

WAY_NAMES = "open,back,pellet,power,fruit,ghost,ghost coming,2nd ghost,2nd coming,prey,junction".split(",")
SHARED_NAMES = "x,y,power left,fruit left,pellets left,scatter left".split(",")
WAY_SENSES, SHARED_SENSES = len(WAY_NAMES), len(SHARED_NAMES)
WALLS, PELLETS, POWER_PELLETS, FRUIT, PACMAN, HUNTERS, PREY = range(7)


class PacMan(op.Game):
    """Eat every pellet without being caught. A power pellet makes the ghosts flee, at half speed, and edible.

    Args:
        maze: `medium`, `arcade`, or the path of a text file.
        view: `senses` is the nearness of pellets, fruit, ghosts and junctions along each way, then the position and
            the timers. `moves` is the same with a row for each action. `grid` is seven planes of the maze.
        ghosts: They move at `random`, or each `chase` in its own manner. By default they chase only in `arcade`.
        power: How many moves a power pellet lasts.
    """

    def __init__(
        self,
        maze: Annotated[str, tuple(MAZES)] = "medium",
        view: Literal["senses", "moves", "grid"] = "senses",
        ghosts: Literal["random", "chase"] | None = None,
        power: int = 40,
    ) -> None:
        if not 1 <= power <= 10_000:
            raise op.OutplayError(f"power must be from 1 to 10,000, not {power}.")
        self.maze = layout = Maze(read_map("maze", maze, MAZES, LEGEND))
        shapes = {
            "senses": (4 * WAY_SENSES + SHARED_SENSES,),
            "moves": (4, WAY_SENSES + SHARED_SENSES),
            "grid": (7, layout.height, layout.width),
        }
        super().__init__(
            actions=("up", "right", "down", "left"),
            observation=shapes[view],
            max_steps=10 * len(layout.points),
            per_action=view == "moves",
        )
        self.view, self.power = view, power
        self.chasing = ghosts == "chase" if ghosts else str(maze).lower() == "arcade"
        self.pellets = int(np.count_nonzero(layout.points))
        self.fruit_times = (self.pellets * 2 // 3, self.pellets // 3)  # By the pellets left.
        # Worth all the fruit and ghosts there are to eat, so any cleared maze outscores any that is not.
        extras = 2 * FRUIT_POINTS * len(layout.fruits) + GHOST_POINTS * len(layout.homes) * len(layout.powers)
        self.bonus = max(extras, LEAST_BONUS)

        self.cell, self.came_from = layout.start, NOWHERE
        self.eaten = np.where(layout.points, 0, FAR).astype(np.uint8)
        self.pellets_left, self.power_left, self.fruit_left, self.clock = self.pellets, 0, 0, 0
        self.ghosts = [Ghost(home, REST_MOVES * turn * self.chasing) for turn, home in enumerate(layout.homes)]

    def legal(self, action: int) -> bool:
        return self.maze.steps[self.cell, action] != self.cell

    def step(self, action: int, rng: op.Rng) -> None:
        self.cell, self.came_from = int(self.maze.steps[self.cell, action]), action ^ 2
        self.power_left = max(self.power_left - 1, 0)
        self.clock = (self.clock + 1) % CYCLE_MOVES if self.chasing else 0
        self.eat()
        if self.pellets_left == 0:
            self.score[0] += self.bonus
            self.win(0)
        for number in range(len(self.ghosts)):  # By index, so that the loop is compiled once and not for each ghost.
            ghost = self.ghosts[number]
            if ghost.resting:
                ghost.resting -= 1
            elif not self.over:
                self.move_ghost(ghost, number, rng)
            ghost.fleeing &= self.power_left > 0

    def move_ghost(self, ghost: Ghost, number: int, rng: op.Rng) -> None:
        # A ghost that Pac-Man has walked into stays there, so the two cannot pass through each other.
        if ghost.cell != self.cell and not (ghost.fleeing and self.power_left & 1):
            way = self.ghost_way(ghost, number, rng)
            ghost.cell, ghost.came_from = int(self.maze.ghost_steps[ghost.cell, way]), way ^ 2
        if ghost.cell == self.cell and ghost.fleeing:
            self.score[0] += GHOST_POINTS
            ghost.cell, ghost.came_from, ghost.resting, ghost.fleeing = ghost.home, NOWHERE, REST_MOVES, False
        elif ghost.cell == self.cell:
            self.score[0] += DEATH_POINTS
            self.over = True

    def eat(self) -> None:
        if self.fruit_left and self.cell in self.maze.fruits:
            self.score[0] += FRUIT_POINTS
            self.fruit_left = 0
        self.fruit_left = max(self.fruit_left - 1, 0)
        if self.eaten[self.cell]:
            return
        self.eaten[self.cell] = FAR
        self.score[0] += self.maze.points[self.cell]
        self.pellets_left -= 1
        if self.maze.fruits and self.pellets_left in self.fruit_times:
            self.fruit_left = FRUIT_MOVES
        if self.maze.points[self.cell] == POWER_POINTS:
            self.power_left = self.power
            for ghost in self.ghosts:
                ghost.fleeing = True
                if self.chasing:
                    ghost.came_from = NOWHERE  # Free to turn round.

    def ghost_way(self, ghost: Ghost, number: int, rng: op.Rng) -> int:
        exits = int(self.maze.exits[ghost.cell])
        ways = exits & ~(1 << ghost.came_from) or exits  # It turns back only in a dead end.
        if count(ways) == 1:
            return trailing_zeros(ways)
        if not self.chasing or rng.chance(WHIM):
            for _ in range(rng.integers(count(ways))):
                ways &= ways - 1
            return trailing_zeros(ways)
        target, sign = (self.place(self.cell), -1) if ghost.fleeing else (self.target(ghost, number % 4), 1)
        return min(
            (way for way in range(4) if ways >> way & 1),
            key=lambda way: sign * squared_distance(self.place(self.maze.ghost_steps[ghost.cell, way]), target),
        )

    def target(self, ghost: Ghost, manner: int) -> tuple[int, int]:
        """The first ghost follows, the second cuts ahead, the third flanks, and the fourth loses its nerve up close."""
        x, y = self.place(self.cell)
        dx, dy = self.heading()
        if self.scattering() or (manner == 3 and squared_distance(self.place(ghost.cell), (x, y)) < 8**2):
            return (0 if manner & 1 else self.maze.width - 1), (self.maze.height - 1 if manner & 2 else 0)
        if manner == 1:
            return x + 4 * dx, y + 4 * dy
        if manner == 2:
            leader_x, leader_y = self.place(self.ghosts[0].cell)
            return 2 * (x + 2 * dx) - leader_x, 2 * (y + 2 * dy) - leader_y
        return x, y

    def heading(self) -> tuple[int, int]:
        return WAYS[1 if self.came_from == NOWHERE else self.came_from ^ 2]

    def scattering(self) -> bool:
        return self.chasing and self.clock < SCATTER_MOVES

    def place(self, cell: int) -> tuple[int, int]:
        return int(self.maze.columns[cell]), int(self.maze.rows[cell])

    def observe(self, out: op.Observation) -> None:
        if self.view == "grid":
            self.observe_grid(out)
        elif self.view == "moves":
            for way in range(4):
                self.sense_way(way, out[way, :WAY_SENSES])
                self.sense_shared(out[way, WAY_SENSES:])
        else:
            for way in range(4):
                self.sense_way(way, out[:-SHARED_SENSES].reshape(4, WAY_SENSES)[way])
            self.sense_shared(out[-SHARED_SENSES:])

    def sense_way(self, way: int, out: op.Observation) -> None:
        """A wall hides everything, so that way's senses are all 0."""
        if not self.legal(way):
            return
        routes, nearness = self.maze.routes[self.cell, way], self.maze.nearness
        pellet = np.uint8(FAR)
        for cell in range(len(routes)):  # On bytes, this becomes a few vector instructions.
            pellet = min(pellet, routes[cell] | self.eaten[cell])
        power = fruit = prey = FAR
        for cell in self.maze.powers:
            power = min(power, int(routes[cell] | self.eaten[cell]))
        for cell in self.maze.fruits:
            fruit = int(routes[cell]) if self.fruit_left else FAR
        first = second = 2 * FAR  # A dangerous ghost is twice its distance, plus 1 if it is going away.
        for ghost in self.ghosts:
            distance = int(routes[ghost.cell])
            leaving = routes[self.maze.steps[ghost.cell, ghost.came_from]] < distance
            hunter = 2 * FAR if ghost.fleeing else 2 * distance + int(leaving)
            first, second = min(first, hunter), min(second, max(first, hunter))
            prey = min(prey, distance if ghost.fleeing else FAR)
        out[0], out[1] = 1, way == self.came_from
        out[2], out[3], out[4] = nearness[pellet], nearness[power], nearness[fruit]
        out[5], out[6] = nearness[first >> 1], nearness[FAR if first & 1 else first >> 1]
        out[7], out[8] = nearness[second >> 1], nearness[FAR if second & 1 else second >> 1]
        out[9], out[10] = nearness[prey], nearness[self.maze.junctions[self.cell, way]]

    def sense_shared(self, out: op.Observation) -> None:
        x, y = self.place(self.cell)
        out[0], out[1] = (2 * x + 1) * (1 / self.maze.width) - 1, (2 * y + 1) * (1 / self.maze.height) - 1
        out[2], out[3] = self.power_left * (1 / self.power), self.fruit_left * (1 / FRUIT_MOVES)
        out[4] = self.pellets_left * (1 / self.pellets)
        out[5] = (SCATTER_MOVES - self.clock) * (1 / SCATTER_MOVES) if self.scattering() else 0

    def observe_grid(self, out: op.Observation) -> None:
        rows, columns = self.maze.rows, self.maze.columns
        out[WALLS] = self.maze.walls
        for cell in range(len(rows)):
            out[PELLETS, rows[cell], columns[cell]] = not self.eaten[cell]
        for cell in self.maze.powers:
            out[POWER_PELLETS, rows[cell], columns[cell]] = not self.eaten[cell]
        for cell in self.maze.fruits:
            out[FRUIT, rows[cell], columns[cell]] = self.fruit_left / FRUIT_MOVES
        out[PACMAN, rows[self.cell], columns[self.cell]] = 1
        for ghost in self.ghosts:
            plane, strength = (PREY, self.power_left / self.power) if ghost.fleeing else (HUNTERS, 1.0)
            behind = self.maze.steps[ghost.cell, ghost.came_from]
            out[plane, rows[behind], columns[behind]] = max(out[plane, rows[behind], columns[behind]], strength / 2)
            out[plane, rows[ghost.cell], columns[ghost.cell]] = strength

    def draw(self, canvas: op.Canvas) -> None:
        draw_position(self, canvas)
        canvas.tick(WAYS.index(self.heading()), 6)
        if self.view == "grid":
            canvas.inputs(("walls", "pellets", "power pellets", "fruit", "Pac-Man", "hunters", "prey"))
        else:
            ways = [""] if self.view == "moves" else [f"{way}: " for way in self.actions]
            canvas.inputs([*(way + sense for way in ways for sense in WAY_NAMES), *SHARED_NAMES])


class Ghost:
    """A resting ghost waits at home, where it neither catches nor is caught."""

    def __init__(self, home: int, resting: int) -> None:
        self.home = self.cell = home
        self.came_from, self.resting, self.fleeing = NOWHERE, resting, False


def squared_distance(first: tuple[int, int], second: tuple[int, int]) -> int:
    return (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2
