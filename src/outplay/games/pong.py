"""Pong."""

import math
from typing import Literal

import numpy as np

import outplay as op

# The ball's centre stays within -1 to 1 on both axes, with y downwards. Seat 0's paddle is at x = -1.
HALF_PADDLE, HALF_BALL = 0.125, 0.03125
REACH = HALF_PADDLE + HALF_BALL
PADDLE_STOP = 1 + HALF_BALL - HALF_PADDLE
PADDLE_SPEED, OPPONENT_SPEED = 0.08, 0.06
SERVE_SPEED, TOP_SPEED, SPEED_UP = 2 / 34, 2 / 10, 1.02  # Along the court.
FLATTEST, STEEPEST = 0.25, 1.5  # A return's slope. It is never level, or two still paddles could rally for ever.
PIXELS = 64
MOVES = (0.0, -PADDLE_SPEED, PADDLE_SPEED)


class Pong(op.Game):
    """Get the ball past the other paddle. The further from your paddle's middle it lands, the steeper it leaves.

    Args:
        players: With 1, a built-in opponent follows the ball at limited speed. With 2, each chooses a move in turn,
            and then the paddles and the ball all move.
        view: `state` is the ball's position and velocity, then your paddle and the other. `pixels` is this frame and
            the one before, 64 by 64. Each player sees their own paddle on the left.
        points: The match ends when either side has this many.
    """

    def __init__(
        self, players: Literal[1, 2] = 1, view: Literal["state", "pixels"] = "state", points: int = 21
    ) -> None:
        if players not in (1, 2):
            raise op.OutplayError(f"players must be 1 or 2, not {players}.")
        if not 1 <= points <= 1000:
            raise op.OutplayError(f"points must be from 1 to 1000, not {points}.")
        super().__init__(
            players=players,
            actions=("stay", "up", "down"),
            observation=(6,) if view == "state" else (2, PIXELS, PIXELS),
            max_steps=5000 * points * players,  # Enough for about 100 hits in every rally.
        )
        self.view, self.points = view, points
        self.won = np.zeros(2, np.int64)
        self.x = self.y = self.x_speed = self.y_speed = self.left = self.right = 0.0
        self.left_move = 0.0  # Held back until seat 1 has chosen too, so that neither sees the other's move.
        self.last_frame = self.frame()

    def reset(self, rng: op.Rng) -> None:
        self.serve(rng.integers(2), rng)

    def step(self, action: int, rng: op.Rng) -> None:
        if self.players == 1:
            self.advance(MOVES[action], within(self.y - self.right, OPPONENT_SPEED), rng)
            return
        if self.player == 0:
            self.left_move = MOVES[action]
        else:
            self.advance(self.left_move, MOVES[action], rng)
            self.left_move = 0.0
        self.player = 1 - self.player

    def observe(self, out: op.Observation) -> None:
        if self.view == "pixels":
            self.paint(out[0], *self.frame())
            self.paint(out[1], *self.last_frame)
            return
        mirror = 1 - 2 * self.player
        out[0], out[1] = mirror * self.x, self.y
        out[2], out[3] = 10 * mirror * self.x_speed, 10 * self.y_speed
        out[4], out[5] = (self.right, self.left) if self.player else (self.left, self.right)

    def draw(self, canvas: op.Canvas) -> None:
        canvas.size(32, 24)
        down = 12 / (1 + HALF_BALL)
        for dash in range(0, 24, 2):
            canvas.rect(15.9, dash + 0.5, 0.2, 1, "#39415a")
        for seat, (middle, color) in enumerate([(self.left, "#5ce08a"), (self.right, "#ff9f5a")]):
            canvas.text(12 + 8 * seat, 2.5, self.won[seat], color, 3)
            canvas.rect(1 + 29.3 * seat, 12 + down * (middle - HALF_PADDLE), 0.7, 2 * down * HALF_PADDLE, color, 0.3)
        canvas.circle(16 + 13.9 * self.x, 12 + down * self.y, 0.4, "white")
        canvas.key("up", "up")
        canvas.key("down", "down")
        canvas.key("stay", "space")
        canvas.tick("stay", 24)
        numbers = "ball x", "ball y", "ball speed x", "ball speed y", "my paddle", "their paddle"
        canvas.inputs(numbers if self.view == "state" else ("now", "a move ago"))

    def advance(self, left_move: float, right_move: float, rng: op.Rng) -> None:
        if self.view == "pixels":
            self.last_frame = self.frame()
        self.left = within(self.left + left_move, PADDLE_STOP)
        self.right = within(self.right + right_move, PADDLE_STOP)
        self.x += self.x_speed
        self.y += self.y_speed
        if abs(self.x) > 1:
            self.meet_paddle(rng)
        if abs(self.y) > 1:
            self.y, self.y_speed = reflected(self.y), -self.y_speed

    def meet_paddle(self, rng: op.Rng) -> None:
        receiver, overshoot = int(self.x > 0), abs(self.x) - 1
        landing = reflected(self.y - overshoot * self.y_speed / abs(self.x_speed))
        offset = (landing - (self.right if receiver else self.left)) / REACH
        if abs(offset) > 1:
            self.concede(receiver, rng)
            return
        slope = math.copysign(FLATTEST + (STEEPEST - FLATTEST) * abs(offset), offset)
        self.x, self.y = reflected(self.x), landing + overshoot * slope
        self.x_speed = within(-SPEED_UP * self.x_speed, TOP_SPEED)
        self.y_speed = slope * abs(self.x_speed)

    def concede(self, loser: int, rng: op.Rng) -> None:
        winner = 1 - loser
        self.won[winner] += 1
        if self.players == 1:
            self.score[0] += 1 - 2 * winner
        else:
            self.score[winner] += 1
        if self.won[winner] < self.points:
            self.serve(loser, rng)
        elif self.players == 1 and winner == 0:
            self.win(0)
        else:
            self.over = True

    def serve(self, receiver: int, rng: op.Rng) -> None:
        """Both paddles go back to the middle, from where every serve can be reached."""
        self.x = self.left = self.right = 0.0
        self.y = rng.uniform(-0.8, 0.8)
        self.x_speed, self.y_speed = SERVE_SPEED * (2 * receiver - 1), SERVE_SPEED * rng.uniform(-0.5, 0.5)
        if self.view == "pixels":
            self.last_frame = self.frame()

    def frame(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.left, self.right

    def paint(self, picture: op.Observation, x: float, y: float, left: float, right: float) -> None:
        """The ball is 2 by 2 pixels, and each paddle is 8 high and 2 wide."""
        if self.player:
            x, left, right = -x, right, left
        for column, middle in (0, left), (PIXELS - 2, right):
            top = pixel(middle / PADDLE_STOP, PIXELS - 8)
            picture[top : top + 8, column : column + 2] = 1
        top, column = pixel(y, PIXELS - 2), 2 + pixel(x, PIXELS - 6)
        picture[top : top + 2, column : column + 2] = 1


def within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


def reflected(position: float) -> float:
    """Where something is after bouncing at -1 or 1, if it has passed either."""
    return 2 * within(position, 1) - position


def pixel(position: float, last: int) -> int:
    """-1 to 1 as a whole number from 0 to `last`."""
    return int((position + 1) * (last / 2) + 0.5)
