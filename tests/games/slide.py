import numpy as np

import outplay as op


def squeeze(row):
    """Slide a row of exponents to the left, merging equal pairs. Returns the new row and the points made."""
    tiles = [int(tile) for tile in row if tile]
    merged, points = [], 0
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile:
            del tiles[0]
            tile += 1
            points += 2**tile
        merged.append(tile)
    return merged + [0] * (len(row) - len(merged)), points


class Slide(op.Game):
    """Slide all the tiles one way. Equal tiles merge and double, and a new tile appears after every move."""

    def __init__(self, size: int = 3) -> None:
        super().__init__(actions=("left", "up", "right", "down"), observation=(size, size), max_steps=5000)
        self.board = np.zeros((size, size), dtype=np.uint8)

    def add_tile(self, rng: op.Rng) -> None:
        square = rng.choice(np.flatnonzero(self.board == 0))
        self.board[np.unravel_index(square, self.board.shape)] = 2 if rng.chance(0.1) else 1

    def reset(self, rng: op.Rng) -> None:
        self.add_tile(rng)
        self.add_tile(rng)

    def pushed(self, direction: int) -> tuple[np.ndarray, int]:
        turned = np.rot90(self.board, k=direction).copy()
        total = 0
        for i, row in enumerate(turned):
            turned[i], points = squeeze(row)
            total += points
        return np.rot90(turned, k=-direction), total

    def legal(self, action: int) -> bool:
        return not np.array_equal(self.pushed(action)[0], self.board)

    def stuck(self) -> bool:
        b = self.board
        return b.all() and not (b[1:] == b[:-1]).any() and not (b[:, 1:] == b[:, :-1]).any()

    def step(self, action: int, rng: op.Rng) -> None:
        self.board, points = self.pushed(action)
        self.score[0] += points
        self.add_tile(rng)
        self.over = self.stuck()

    def heuristic(self) -> float:
        corners = self.board[[0, 0, -1, -1], [0, -1, 0, -1]]
        return np.sum(self.board == 0) + 2.0 * (corners.max() == self.board.max())

    def observe(self, out: op.Observation) -> None:
        out[...] = self.board.astype(np.float32) / (self.board.size + 1)
