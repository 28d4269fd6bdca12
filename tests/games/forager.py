from collections import deque

import numpy as np
from gridtools import GridWalk, manhattan, neighbours, random_cell


class Forager(GridWalk):
    """Pick berries among the pillars while a wolf hunts you by the shortest path. Now and then it stops to rest."""

    def __init__(self, size=7, bushes=3, rest=0.4):
        super().__init__(size, planes=4, max_steps=200)
        self.bushes = bushes
        self.rest = rest
        self.berries = np.zeros_like(self.walls)
        self.wolf = (size - 1, size - 1)

    def reset(self, rng):
        super().reset(rng)
        steps = self.distances()
        self.wolf = random_cell(steps == steps.max(), rng)
        for _ in range(self.bushes):
            self.grow(rng)

    def grow(self, rng):
        bare = np.logical_not(self.walls | self.berries)
        bare[self.pos] = False
        self.berries[random_cell(bare, rng)] = True

    def distances(self):
        """How many steps each square is from the forager, or -1 for a pillar."""
        steps = np.full(self.walls.shape, -1)
        steps[self.pos] = 0
        queue = deque([self.pos])
        while queue:
            cell = queue.popleft()
            for near in neighbours(self.walls, *cell):
                if steps[near] < 0 and not self.walls[near]:
                    steps[near] = steps[cell] + 1
                    queue.append(near)
        return steps

    def chase(self, rng):
        steps = self.distances()
        closer = [cell for cell in neighbours(self.walls, *self.wolf) if steps[cell] == steps[self.wolf] - 1]
        self.wolf = closer[rng.integers(len(closer))]

    def step(self, action, rng):
        super().step(action, rng)
        if self.berries[self.pos]:
            self.berries[self.pos] = False
            self.score[0] += 1
            self.grow(rng)
        if self.wolf != self.pos and rng.random() >= self.rest:
            self.chase(rng)
        if self.wolf == self.pos:
            self.score[0] -= 1
            self.over = True

    def heuristic(self):
        nearest = np.abs(np.argwhere(self.berries) - self.pos).sum(axis=1).min()
        return min(manhattan(self.pos, self.wolf), 3) - 0.2 * nearest

    def observe(self, out):
        super().observe(out)
        out[2] = self.berries
        out[3, self.wolf[0], self.wolf[1]] = 1
