import gridtools
import numpy as np

import outplay as op


class Mines(op.Game):
    """Uncover every square that has no mine. Numbers count the mines next door, and the first square is always safe."""

    def __init__(self, size: int = 6, mines: int = 5) -> None:
        super().__init__(actions=size * size, observation=(2, size, size), hidden=True)
        if not 0 < mines < size * size:
            raise ValueError("there must be at least one mine and one safe square")
        self.size = size
        self.count = mines
        self.mines = np.zeros((size, size), dtype=bool)
        self.near = np.zeros((size, size), dtype=np.uint8)
        self.shown = np.zeros_like(self.mines)

    def lay_mines(self, safe: int, rng: op.Rng) -> None:
        squares = [square for square in range(self.size**2) if square != safe]
        rng.shuffle(squares)
        for square in squares[: self.count]:
            r, c = divmod(square, self.size)
            self.mines[r, c] = True
            self.near[max(r - 1, 0) : r + 2, max(c - 1, 0) : c + 2] += 1

    def uncover(self, row: int, col: int) -> int:
        opened = 0
        stack = [(row, col)]
        while stack:
            r, c = stack.pop()
            if self.shown[r, c]:
                continue
            self.shown[r, c] = True
            opened += 1
            if self.near[r, c] == 0:
                stack.extend(gridtools.neighbours(self.shown, r, c, diagonal=True))
        return opened

    def legal(self, action: int) -> bool:
        return not self.shown.flat[action]

    def step(self, action: int, rng: op.Rng) -> None:
        if not self.shown.any():
            self.lay_mines(action, rng)
        r, c = action // self.size, action % self.size
        if self.mines[r][c]:
            self.over = True
            return
        self.score[0] += self.uncover(r, c) / (self.mines.size - self.count)
        if np.all(self.shown | self.mines):
            self.win(0)

    def observe(self, out: op.Observation) -> None:
        out[0] = ~self.shown
        out[1] = np.where(self.shown, self.near / 8, 0)
