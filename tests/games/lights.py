import numpy as np

import outplay as op


class Lights(op.Game):
    """Turn all the lights out. Pressing one flips it and its four neighbours; with `wrap` the edges join up."""

    def __init__(self, size: int = 4, scramble: int = 5, wrap: bool = False) -> None:
        super().__init__(actions=size * size, observation=(size * size, 3), max_steps=60, per_action=True)
        self.size, self.scramble, self.wrap = size, scramble, wrap
        self.lit = np.zeros((size, size), dtype=bool)

    def around(self, grid: np.ndarray) -> np.ndarray:
        """For each square, the sum of the grid over it and its neighbours."""
        grid = grid.astype(np.int8)
        if self.wrap:
            return grid + sum(np.roll(grid, shift, axis=axis) for axis in (0, 1) for shift in (-1, 1))
        padded = np.pad(grid, 1)
        return grid + padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]

    def press(self, square: int) -> None:
        finger = np.arange(self.lit.size).reshape(self.size, self.size) == square
        self.lit ^= self.around(finger) > 0

    def reset(self, rng: op.Rng) -> None:
        for square in rng.integers(0, self.lit.size, size=self.scramble):
            self.press(square)
        if not self.lit.any():
            self.press(rng.choice(self.lit.size))

    def step(self, action: int, rng: op.Rng) -> None:
        before = self.lit.mean()
        self.press(action)
        self.score[0] += before - self.lit.mean() - 0.01
        if not self.lit.any():
            self.score[0] += 1
            self.win(0)

    def heuristic(self) -> float:
        return -np.count_nonzero(self.lit)

    def observe(self, out: op.Observation) -> None:
        planes = [self.lit, self.around(self.lit) / 5, self.around(~self.lit) / 5]
        out[:] = np.stack(planes, axis=-1).reshape(-1, 3)
