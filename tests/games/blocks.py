import numpy as np

import outplay as op

PIECES = np.array(
    [
        [[0, 0, 0], [1, 1, 1], [0, 0, 0]],
        [[0, 1, 0], [1, 1, 0], [0, 0, 0]],
        [[0, 1, 0], [1, 1, 1], [0, 0, 0]],
        [[1, 0, 0], [1, 1, 1], [0, 0, 0]],
        [[0, 1, 1], [1, 1, 0], [0, 0, 0]],
    ],
    dtype=np.uint8,
)
LINE_POINTS = (0, 1, 3, 6)
LEFT, RIGHT, TURN, WAIT, DROP = range(5)


class Blocks(op.Game):
    """Steer falling pieces into a narrow well. Full rows vanish, and several at once are worth more."""

    def __init__(self, height: int = 10, width: int = 6) -> None:
        actions = ("left", "right", "turn", "wait", "drop")
        super().__init__(actions=actions, observation=(2, height, width), max_steps=1000)
        self.height, self.width = height, width
        self.well = np.zeros((height, width), dtype=np.uint8)
        self.piece = PIECES[0].copy()
        self.row = self.col = 0

    def reset(self, rng: op.Rng) -> None:
        self.spawn(rng)

    def spawn(self, rng: op.Rng) -> None:
        self.piece = np.rot90(PIECES[rng.integers(len(PIECES))], rng.integers(4)).copy()
        self.row, self.col = 0, (self.width - 3) // 2
        self.over = not self.fits(self.piece, self.row, self.col)

    def fits(self, piece: np.ndarray, row: int, col: int) -> bool:
        rows, cols = np.nonzero(piece)
        rows, cols = rows + row, cols + col
        if cols.min() < 0 or cols.max() >= self.width or rows.max() >= self.height:
            return False
        return not self.well[rows, cols].any()

    def legal(self, action: int) -> bool:
        if action == TURN:
            return self.fits(np.rot90(self.piece), self.row, self.col)
        if action in (LEFT, RIGHT):
            return self.fits(self.piece, self.row, self.col + (1 if action == RIGHT else -1))
        return True

    def land(self) -> None:
        for r, c in np.argwhere(self.piece):
            self.well[self.row + r, self.col + c] = 1
        full = self.well.all(axis=1)
        if cleared := int(full.sum()):
            kept = self.well[~full]
            self.well[:cleared] = 0
            self.well[cleared:] = kept
            self.score[0] += LINE_POINTS[cleared]

    def step(self, action: int, rng: op.Rng) -> None:
        if action == TURN:
            self.piece = np.rot90(self.piece)
        self.col += (action == RIGHT) - (action == LEFT)
        while action == DROP and self.fits(self.piece, self.row + 1, self.col):
            self.row += 1
        if self.fits(self.piece, self.row + 1, self.col):
            self.row += 1
        else:
            self.land()
            self.spawn(rng)

    def heuristic(self) -> float:
        covered = np.cumsum(self.well, axis=0) > 0
        heights = covered.sum(axis=0)
        holes = np.count_nonzero(covered & (self.well == 0))
        return -float(heights.max() + 2 * holes + 0.5 * np.abs(np.diff(heights)).sum())

    def observe(self, out: op.Observation) -> None:
        out[0] = self.well
        rows, cols = self.piece.nonzero()
        out[1, rows + self.row, cols + self.col] = 1
