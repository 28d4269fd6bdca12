import enum

import gridtools as gt
import numpy as np

import outplay as op


class Steer(enum.IntEnum):
    LEFT = 0
    STRAIGHT = 1
    RIGHT = 2


class Tron(op.Game):
    """Three riders take turns to move, each leaving a wall behind. A crash puts you out, and the last one left wins."""

    def __init__(self, size: int = 9) -> None:
        super().__init__(players=3, actions=("left", "straight", "right"), observation=(4, size, size))
        self.heads = np.array([[1, 1], [1, size - 2], [size - 2, size // 2]], dtype=np.int8)
        self.headings = np.array([2, 2, 0], dtype=np.int8)
        self.alive = np.ones(3, dtype=bool)
        self.trails = np.full((size, size), -1, dtype=np.int8)
        self.trails[self.heads[:, 0], self.heads[:, 1]] = np.arange(3)

    def reset(self, rng: op.Rng) -> None:
        for rider in reversed(range(self.players)):
            self.headings[rider] = rng.choice((0, 1, 2, 3))

    def is_free(self, r: int, c: int) -> bool:
        return gt.inside(self.trails, r, c) and self.trails[r, c] < 0

    def room(self, rider: int) -> int:
        """How many free squares the rider can see along the four straight lines."""
        squares = 0
        for way in range(4):
            cell = gt.moved(self.heads[rider], way)
            while self.is_free(*cell):
                squares += 1
                cell = gt.moved(cell, way)
        return squares

    def step(self, action: int, rng: op.Rng) -> None:
        me = self.player
        turn = {Steer.LEFT: -1, Steer.STRAIGHT: 0, Steer.RIGHT: 1}[Steer(action)]
        self.headings[me] = (self.headings[me] + turn) % 4
        r, c = gt.moved(self.heads[me], self.headings[me])
        if self.is_free(r, c):
            self.heads[me] = r, c
            self.trails[r, c] = me
        else:
            self.alive[me] = False
            self.trails[self.trails == me] = -1

        if self.alive.sum() == 1:
            self.win(int(np.argmax(self.alive)))
        for offset in range(1, self.players):
            if self.alive[(me + offset) % self.players]:
                self.player = (me + offset) % self.players
                break

    def heuristic(self) -> float:
        rivals = [self.room(p) for p in np.flatnonzero(self.alive) if p != self.player]
        return self.room(self.player) - sum(rivals) / max(len(rivals), 1)

    def observe(self, out: op.Observation) -> None:
        view = np.zeros(out.shape, dtype=np.float32)
        view[0] = self.trails >= 0
        heads, alive = np.roll(self.heads, -self.player, axis=0), np.roll(self.alive, -self.player)
        for plane, ((r, c), riding) in enumerate(zip(heads, alive, strict=True), 1):
            view[plane, r, c] = riding
        out[:] = np.rot90(view, self.headings[self.player], axes=(1, 2))
