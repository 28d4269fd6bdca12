"""Snake's rules, and its `rays` and `board` views."""

from typing import Literal

import numpy as np

import outplay as op
from outplay.bits import leading_zeros, shift_left, shift_right, trailing_zeros
from outplay.games.snake.senses import WALL, Senses, observe_moves

# The eight ways, clockwise from up. A heading is an even one.
WAYS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
OUT_OF_SIGHT = 64 * 8  # Further than any ray reaches.
BODY, HEAD, FOOD = range(3)
LARGEST = 62  # With its walls, a line of the board is one 64-bit word.


class Snake(op.Game):
    """Eat to grow, and touch neither the walls nor yourself. Fill the board to win.

    Args:
        size: The board's width and height.
        view: `moves` is a row of senses for each move. `rays` is the nearness of an obstacle, then of food, along seven
            directions from the heading. `board` is a plane each for the body, the head and the food.
        steering: `relative` is left, ahead and right; the board is then seen turned so that ahead is up.
        goal: A point for each `food`, or for each turn of `survival`.
        hunger: The game ends after this many moves without food. The default is `size ** 2`.
        guard: In the `moves` view, a move that dies at once is illegal while there is another.
    """

    def __init__(
        self,
        size: int = 10,
        view: Literal["moves", "rays", "board"] = "moves",
        steering: Literal["relative", "absolute"] = "relative",
        goal: Literal["food", "survival"] = "food",
        hunger: int | None = None,
        guard: bool = True,
    ) -> None:
        if not 2 <= size <= LARGEST:
            raise op.OutplayError(f"size must be from 2 to {LARGEST}, not {size}.")
        if hunger is not None and hunger < 1:
            raise op.OutplayError(f"hunger must be at least 1, not {hunger}.")
        actions = ("left", "ahead", "right") if steering == "relative" else ("up", "right", "down", "left")
        shape = (len(actions), len(Senses._fields)) if view == "moves" else (14,) if view == "rays" else (3, size, size)
        super().__init__(actions=actions, observation=shape, max_steps=size**4, per_action=view == "moves")
        self.size, self.view, self.steering, self.goal = size, view, steering, goal
        self.hunger = size**2 if hunger is None else hunger
        self.guard, self.choices = guard and view == "moves", len(actions)

        # A cell is y * width + x, with walls at 0 and size + 1. Every row, column and diagonal is a set of bits,
        # which makes a ray one bit scan.
        self.width = width = 32 if size <= 30 else 64
        self.directions, self.strides = WAYS, tuple(dy * width + dx for dx, dy in WAYS)
        self.nearness = np.maximum(1 - np.arange(65) / (size - 1), 0).astype(np.float32)  # By the cells between.
        # For a cell that lies at (dy + width, dx + width) from the head: 8 * the cells between, plus the way to it.
        self.sightings, away = np.full((2 * width, 2 * width), OUT_OF_SIGHT, np.int16), np.arange(1, size)
        for way, (dx, dy) in enumerate(WAYS):
            self.sightings[width + dy * away, width + dx * away] = 8 * (away - 1) + way
        self.rows, self.columns = np.zeros(width, np.int64), np.zeros(width, np.int64)
        self.falling, self.rising = np.zeros(2 * width, np.int64), np.zeros(2 * width, np.int64)
        self.entered = np.full(
            width * width, -1, np.int32
        )  # For the `moves` view: when the head was last in each cell.
        for i in range(size + 1):
            for x, y in (i, 0), (size + 1, i), (i + 1, size + 1), (0, i + 1):
                self.toggle(y * width + x)
                self.entered[y * width + x] = WALL

        self.trail = np.zeros(width * width, np.uint8)  # The way that the head left each cell, for the tail to follow.
        self.head = self.tail = self.food = (size // 2 + 1) * (width + 1)
        self.toggle(self.head)
        self.heading = self.moves_since_food = self.moves = self.entered[self.head] = 0
        self.length = 1

    def reset(self, rng: op.Rng) -> None:
        self.place_food(rng)

    def legal(self, action: int) -> bool:
        if not self.guard:
            return True
        exits = sum(self.survives(self.way_of(other)) << other for other in range(self.choices))
        return (exits >> action & 1 == 1) | (exits == 0)

    def step(self, action: int, rng: op.Rng) -> None:
        self.heading = self.way_of(action)
        cell = self.neighbour(self.head, self.heading)
        if self.is_taken(cell) and cell != self.tail:
            self.over = True
            return
        self.trail[self.head] = self.heading
        self.head = cell
        self.toggle(cell)
        if self.view == "moves":
            self.moves += 1
            self.entered[cell] = self.moves
        if self.goal == "survival" or cell == self.food:
            self.score[0] += 1
        if cell == self.food:
            self.length += 1
            self.moves_since_food = 0
            if self.length == self.size**2:
                self.win(0)
            else:
                self.place_food(rng)
        else:
            self.toggle(self.tail)
            self.tail = self.towards_head(self.tail)
            self.moves_since_food += 1
            self.over = self.moves_since_food >= self.hunger

    def observe(self, out: op.Observation) -> None:
        if self.view == "moves":
            observe_moves(self, out)
        elif self.view == "rays":
            self.observe_rays(out)
        else:
            self.observe_board(out)

    def observe_board(self, out: op.Observation) -> None:
        cell = self.tail
        while cell != self.head:
            out[BODY][self.as_seen(cell)] = 1
            cell = self.towards_head(cell)
        out[HEAD][self.as_seen(self.head)] = out[FOOD][self.as_seen(self.food)] = 1

    def observe_rays(self, out: op.Observation) -> None:
        y, x = divmod(self.head, self.width)
        up, down = gaps_around(self.columns[x], y)
        left, right = gaps_around(self.rows[y], x)
        up_left, down_right = gaps_around(self.falling[x - y + self.width], x)
        down_left, up_right = gaps_around(self.rising[x + y], x)
        gaps, first = 0, self.heading - 3  # A byte for each way, which is then rotated to start at the first ray.
        for way, gap in enumerate((up, up_right, right, down_right, down, down_left, left, up_left)):
            gaps |= shift_left(gap, 8 * way)
        gaps = shift_right(gaps, 8 * first) | shift_left(gaps, -8 * first)
        for ray in range(7):
            out[ray] = self.nearness[gaps >> 8 * ray & 63]

        food_y, food_x = divmod(self.food, self.width)
        between, way = divmod(int(self.sightings[food_y - y + self.width, food_x - x + self.width]), 8)
        ray = (way - first) & 7
        seen = (ray != 7) & (between < gaps >> 8 * ray & 63)  # `and` would branch, unpredictably.
        out[7 + min(ray, 6)] = self.nearness[between if seen else 64]

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(self.size, self.size)
        with canvas.details():
            for edge in range(self.size + 1):
                canvas.line(edge, 0, edge, self.size, "#1f2432")
                canvas.line(0, edge, self.size, edge, "#1f2432")
        if self.length < self.size**2:
            canvas.circle(self.food % self.width - 0.5, self.food // self.width - 0.5, 0.38, "#ff5d5d")
        cell = self.tail
        for segment in range(1, self.length + 1):
            after = cell if cell == self.head else self.towards_head(cell)
            (y, x), (next_y, next_x) = divmod(cell, self.width), divmod(after, self.width)
            shade = "#eaffd0" if cell == self.head else f"#34{130 + 110 * segment // self.length:02x}78"
            left, top = min(x, next_x) - 0.9, min(y, next_y) - 0.9
            canvas.rect(left, top, abs(x - next_x) + 0.8, abs(y - next_y) + 0.8, shade, 0.3)
            cell = after
        dx, dy = WAYS[self.heading]
        with canvas.details():
            for side in -0.17, 0.17:
                canvas.circle(x - 0.5 + 0.12 * dx + side * dy, y - 0.5 + 0.12 * dy + side * dx, 0.08, "#14171f")
        self.draw_controls(canvas)

    def draw_controls(self, canvas: op.Canvas) -> None:
        """The arrows point as they do on the screen, however the snake steers."""
        for action in range(self.choices):
            way = self.way_of(action)
            canvas.key(action, ("up", "right", "down", "left")[way // 2])
            if way == self.heading:
                canvas.tick(action, 6)
        sides = "back left", "left", "front left", "ahead", "front right", "right", "back right"
        rays = [f"{thing} {side}" for thing in ("wall", "food") for side in sides]
        names = {"moves": Senses._fields, "rays": rays, "board": ("body", "head", "food")}[self.view]
        canvas.inputs(name.replace("_", " ") for name in names)

    def place_food(self, rng: op.Rng) -> None:
        while True:
            self.food = rng.integers(1, self.size + 1) * self.width + rng.integers(1, self.size + 1)
            if not self.is_taken(self.food):
                return

    def way_of(self, action: int) -> int:
        return (self.heading + 2 * (action - 1)) & 7 if self.steering == "relative" else 2 * action

    def survives(self, way: int) -> bool:
        return int(self.entered[self.neighbour(self.head, way)]) <= self.tail_entered()

    def tail_entered(self) -> int:
        return self.moves - self.length + 1

    def neighbour(self, cell: int, way: int) -> int:
        return (cell + self.strides[way]) % self.width**2  # It never wraps, but this saves the checks on indices.

    def towards_head(self, cell: int) -> int:
        return self.neighbour(cell, int(self.trail[cell]) & 7)

    def is_taken(self, cell: int) -> bool:
        y, x = divmod(cell, self.width)
        return bool(shift_right(self.rows[y], x) & 1)

    def toggle(self, cell: int) -> None:
        y, x = divmod(cell, self.width)
        self.rows[y] ^= shift_left(1, x)
        if self.view == "rays":
            self.columns[x] ^= shift_left(1, y)
            self.falling[x - y + self.width] ^= shift_left(1, x)
            self.rising[x + y] ^= shift_left(1, x)

    def as_seen(self, cell: int) -> tuple[int, int]:
        """A cell's row and column in the `board` view."""
        row, column = cell // self.width - 1, cell % self.width - 1
        turns = self.heading if self.steering == "relative" else 0
        if turns & 2:
            row, column = self.size - 1 - column, row
        return (self.size - 1 - row, self.size - 1 - column) if turns & 4 else (row, column)


def gaps_around(line: int, position: int) -> tuple[int, int]:
    """The empty cells before and after `position`, as far as the nearest set bit."""
    return leading_zeros(shift_left(line, -position)), trailing_zeros(shift_right(line, position + 1))
