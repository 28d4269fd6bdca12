import numpy as np

import outplay as op

BRICKS_TOP = 0.1
BRICK_HEIGHT = 0.06
PADDLE_SPEED = 0.05
BALL_SPEED = 0.04


class Breakout(op.Game):
    """Knock out the wall with a bouncing ball. The top row takes two hits, and the paddle's edges angle the ball."""

    def __init__(self, rows: int = 3, cols: int = 8, paddle_width: float = 0.2, lives: int = 3) -> None:
        super().__init__(actions=("left", "stay", "right"), observation=(6 + rows * cols,), max_steps=3000)
        self.bricks = np.ones((rows, cols), dtype=np.int8)
        self.bricks[0] = 2
        self.reach = paddle_width / 2
        self.lives = self.starting_lives = lives
        self.paddle = 0.5
        self.ball = np.zeros(2)
        self.velocity = np.zeros(2)

    def reset(self, rng: op.Rng) -> None:
        self.serve(rng)

    def launch(self, angle: float) -> None:
        self.velocity = BALL_SPEED * np.array([np.sin(angle), -np.cos(angle)])

    def serve(self, rng: op.Rng) -> None:
        self.ball[:] = self.paddle, 0.95
        self.launch(rng.choice([-1, 1]) * rng.uniform(0.2, 0.8))

    def brick_at(self, point: np.ndarray) -> tuple[int, int] | None:
        rows, cols = self.bricks.shape
        r = int(np.floor((point[1] - BRICKS_TOP) / BRICK_HEIGHT))
        c = min(int(point[0] * cols), cols - 1)
        if 0 <= r < rows and self.bricks[r, c]:
            return r, c
        return None

    def step(self, action: int, rng: op.Rng) -> None:
        self.paddle = float(np.clip(self.paddle + (action - 1) * PADDLE_SPEED, self.reach, 1 - self.reach))
        for axis in range(2):
            ahead = self.ball.copy()
            ahead[axis] += self.velocity[axis]
            if np.any(ahead < 0) or ahead[0] > 1:
                self.velocity[axis] *= -1
            elif (brick := self.brick_at(ahead)) is not None:
                self.bricks[brick] -= 1
                self.score += 1
                self.velocity[axis] *= -1
            else:
                self.ball = ahead

        x, y = self.ball
        if not self.bricks.any():
            self.win(0)
        elif y >= 1:
            offset = (x - self.paddle) / self.reach
            if abs(offset) <= 1:
                self.ball[1] = 1
                self.launch(offset)
            else:
                self.lives -= 1
                self.over = self.lives == 0
                self.serve(rng)

    def observe(self, out: op.Observation) -> None:
        out[0:2] = 2 * self.ball - 1
        out[2:4] = self.velocity / np.linalg.norm(self.velocity)
        out[4] = 2 * self.paddle - 1
        out[5] = self.lives / self.starting_lives
        out[6:] = self.bricks.flatten() / 2
