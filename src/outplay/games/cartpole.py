"""CartPole, with the equations of Barto, Sutton and Anderson (1983) and the constants of Gymnasium's CartPole-v1."""

import math

import outplay as op

GRAVITY, PUSH, TICK = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_POLE = 0.1, 1.1, 0.5
TRACK_END, STEEPEST = 2.4, math.radians(12)


class CartPole(op.Game):
    """Push a cart so that its pole stays up. Each move scores a point, for at most 500 moves."""

    def __init__(self) -> None:
        super().__init__(actions=("left", "right"), observation=(4,), max_steps=500)
        self.x = self.speed = self.angle = self.spin = 0.0

    def reset(self, rng: op.Rng) -> None:
        self.x, self.speed, self.angle, self.spin = rng.uniform(-0.05, 0.05, 4)

    def step(self, action: int, rng: op.Rng) -> None:
        sin, cos = sine_and_cosine(self.angle)
        thrust = (PUSH * (2 * action - 1) + POLE_MASS * HALF_POLE * self.spin**2 * sin) * (1 / TOTAL_MASS)
        spin_change = (GRAVITY * sin - cos * thrust) / (HALF_POLE * (4 / 3 - POLE_MASS / TOTAL_MASS * cos**2))
        speed_change = thrust - POLE_MASS * HALF_POLE / TOTAL_MASS * spin_change * cos
        self.x += TICK * self.speed
        self.speed += TICK * speed_change
        self.angle += TICK * self.spin
        self.spin += TICK * spin_change
        self.score[0] += 1
        self.over = abs(self.x) > TRACK_END or abs(self.angle) > STEEPEST

    def observe(self, out: op.Observation) -> None:
        out[:] = self.x, self.speed, self.angle, self.spin

    def draw(self, canvas: op.Canvas) -> None:
        unit, hinge_y = 6, 8.5
        canvas.size(36, 12)
        hinge_x = 18 + unit * self.x
        canvas.rect(18 - unit * TRACK_END, 10.2, 2 * unit * TRACK_END, 0.2, "#8f98ad", 0.1)
        canvas.rect(hinge_x - 1.5, hinge_y - 0.3, 3, 1.5, "#4c8dff", 0.3)
        for side in -1, 1:
            canvas.circle(hinge_x + side * 0.9, 9.8, 0.4, "#8f98ad")
        across, up = (2 * unit * HALF_POLE * part(self.angle) for part in (math.sin, math.cos))
        canvas.line(hinge_x, hinge_y, hinge_x + across, hinge_y - up, "#ffd43b", 0.3)
        canvas.circle(hinge_x + across, hinge_y - up, 0.3, "#ffd43b")
        canvas.inputs(("position", "speed", "angle", "spin"))


def sine_and_cosine(angle: float) -> tuple[float, float]:
    """Taylor series, which are quicker than `math`'s functions, and as exact up to the angle that ends the game."""
    square, sin, cos = angle * angle, 1.0, 1.0
    for power in 10, 8, 6, 4, 2:
        sin = 1 - square * (1 / (power * (power + 1))) * sin
        cos = 1 - square * (1 / (power * (power - 1))) * cos
    return angle * sin, cos
