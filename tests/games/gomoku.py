import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import outplay as op


class Gomoku(op.Game):
    """Take turns to place stones. The first unbroken line of five, in any direction, wins."""

    def __init__(self, size: int = 7, length: int = 5) -> None:
        names = [f"{chr(ord('a') + c)}{r + 1}" for r in range(size) for c in range(size)]
        super().__init__(players=2, actions=names, observation=(2, size, size))
        self.size = size
        self.length = length
        self.board = np.zeros((size, size), dtype=np.int8)

    @property
    def stone(self) -> int:
        return 1 - 2 * self.player

    def lines_through(self, r: int, c: int) -> list[np.ndarray]:
        return [
            self.board[r],
            self.board[:, c],
            self.board.diagonal(c - r),
            np.diag(np.fliplr(self.board), k=self.size - 1 - c - r),
        ]

    def has_run(self, line: np.ndarray) -> bool:
        if len(line) < self.length:
            return False
        return (sliding_window_view(line, self.length) == self.stone).all(axis=1).any()

    def legal(self, action: int) -> bool:
        return self.board.ravel()[action] == 0

    def step(self, action: int, rng: op.Rng) -> None:
        r, c = divmod(action, self.size)
        self.board[r, c] = self.stone
        if any(self.has_run(line) for line in self.lines_through(r, c)):
            self.win(self.player)
        elif 0 not in self.board:
            self.over = True
        self.player ^= 1

    def promise(self, stone: int) -> float:
        """Lines that are still open to this colour, with more weight on the fuller ones."""
        n, total = self.length, 0
        marks = np.where(self.board == -stone, -n, self.board == stone)
        for r, c in np.ndindex(self.size - n + 1, self.size - n + 1):
            window = marks[r : r + n, c : c + n]
            diagonals = [np.trace(window), np.flip(window, axis=0).trace()]
            sums = np.concatenate([window.sum(axis=0), window.T.sum(axis=0), diagonals])
            total += (3.0 ** sums[sums > 0]).sum()
        return total

    def heuristic(self) -> float:
        return self.promise(self.stone) - self.promise(-self.stone)

    def observe(self, out: op.Observation) -> None:
        out[0][self.board == self.stone] = 1
        out[1][self.board == -self.stone] = 1
