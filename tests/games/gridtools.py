"""Odds and ends shared by the sample games. A cell is a (row, column) pair."""

import numpy as np

import outplay as op

NAMES = ("up", "right", "down", "left")
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


def clamp(value, low=-1.0, high=1.0):
    return max(low, min(value, high))


def inside(grid, r, c):
    rows, cols = grid.shape
    return 0 <= r < rows and 0 <= c < cols


def moved(cell, direction, distance=1):
    dr, dc = STEPS[direction]
    return cell[0] + dr * distance, cell[1] + dc * distance


def manhattan(a, b):
    return sum(abs(p - q) for p, q in zip(a, b, strict=True))


def neighbours(grid, r, c, diagonal=False):
    """The cells of the grid that touch (r, c)."""
    offsets = list(STEPS)
    if diagonal:
        offsets += [(-1, -1), (-1, 1), (1, -1), (1, 1)]
    return [(r + dr, c + dc) for dr, dc in offsets if inside(grid, r + dr, c + dc)]


def random_cell(mask, rng):
    """One of the cells where the mask is true."""
    cells = np.argwhere(mask)
    r, c = cells[rng.integers(len(cells))]
    return int(r), int(c)


class GridWalk(op.Game):
    """Wander among pillars. Subclasses add something to do there, and more planes to observe."""

    def __init__(self, size=7, planes=2, max_steps=100):
        super().__init__(actions=NAMES, observation=(planes, size, size), max_steps=max_steps)
        self.walls = np.zeros((size, size), dtype=bool)
        self.walls[1:-1:2, 1:-1:2] = True
        self.pos = (0, 0)

    def reset(self, rng):
        self.pos = random_cell(~self.walls, rng)

    def legal(self, action):
        r, c = moved(self.pos, action)
        return inside(self.walls, r, c) and not self.walls[r, c]

    def step(self, action, rng):
        self.pos = moved(self.pos, action)

    def observe(self, out):
        out[0] = self.walls
        out[1][self.pos] = 1
