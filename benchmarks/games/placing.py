import numpy as np

import outplay as op

WIDTH, HEIGHT = 8, 12
SHAPES = ["1111", "11/11", "010/111", "100/111", "001/111", "011/110", "110/011"]
TURNS = [[np.rot90([list(map(int, row)) for row in shape.split("/")], k) for k in range(4)] for shape in SHAPES]
CELLS = np.array([[np.argwhere(turn) for turn in turns] for turns in TURNS])  # Piece, turn, cell, and up or across.


class Placing(op.Game):
    """Falling blocks, where a move is a turn and a column to drop the piece in. A point for each full row."""

    def __init__(self):
        super().__init__(actions=4 * WIDTH, observation=(4 * WIDTH, 5), max_steps=500, per_action=True)
        self.well = np.zeros((HEIGHT + 4, WIDTH), np.int8)  # Row 0 is the floor.
        self.piece = 0

    def reset(self, rng):
        self.piece = rng.integers(len(SHAPES))

    def legal(self, action):
        return action % WIDTH + CELLS[self.piece, action // WIDTH, :, 1].max() < WIDTH

    def heights(self, well):
        heights = np.zeros(WIDTH, np.int64)
        for row, column in np.argwhere(well):
            heights[column] = row + 1
        return heights

    def dropped(self, action, heights):
        cells, left = CELLS[self.piece, action // WIDTH], action % WIDTH
        bottom = max(heights[left + across] - up for up, across in cells)
        well = self.well.copy()
        for up, across in cells:
            well[bottom + up, left + across] = 1
        full = well.all(axis=1)
        kept = well[~full]
        well[:] = 0
        well[: len(kept)] = kept
        return well, int(full.sum())

    def step(self, action, rng):
        self.well, cleared = self.dropped(action, self.heights(self.well))
        self.score[0] += cleared
        self.over = bool(self.well[HEIGHT:].any())
        self.reset(rng)

    def observe(self, out):
        before = self.heights(self.well)
        for action in range(4 * WIDTH):
            if self.legal(action):
                well, cleared = self.dropped(action, before)
                heights = self.heights(well)
                holes, bumps = heights.sum() - well.sum(), np.abs(np.diff(heights)).sum()
                out[action] = cleared, heights.sum(), heights.max(), holes, bumps
