import math

from gridtools import clamp

import outplay as op

DT = 0.2
THRUST = 4.0
TORQUE = math.radians(40)
WIDTH, CEILING = 40, 60


class Lander(op.Game):
    """Set down on the pad, slowly and upright, in a gusty wind and before the fuel runs out."""

    SAFE_SPEED = 2.5
    SAFE_TILT = math.pi / 10
    PAD_RADIUS = 6

    def __init__(self, gravity: float = 1.6, gusts: float = 0.1, tank: int = 100) -> None:
        super().__init__(actions=("coast", "burn", "tilt left", "tilt right"), observation=(9,), max_steps=500)
        self.gravity, self.gusts, self.tank = gravity, gusts, tank
        self.x, self.y = 0, 40
        self.vx = self.vy = 0
        self.angle = self.spin = 0
        self.wind = 0
        self.fuel = tank

    def reset(self, rng: op.Rng) -> None:
        self.x = rng.uniform(-WIDTH / 2, WIDTH / 2)
        self.vx = rng.normal(0, 1.5)
        self.angle = (rng.random() - 0.5) * 0.4

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    def legal(self, action: int) -> bool:
        return action == 0 or self.fuel > 0

    def step(self, action: int, rng: op.Rng) -> None:
        self.wind = 0.9 * self.wind + rng.normal(scale=self.gusts)
        ax, ay = self.wind, -self.gravity
        if action == 1:
            ax += THRUST * math.sin(self.angle)
            ay += THRUST * math.cos(self.angle)
            self.fuel = max(0, self.fuel - 1)
        elif action > 1:
            self.spin += math.copysign(TORQUE * DT, action - 2.5)
            self.fuel = max(0, self.fuel - 0.25)

        self.spin *= math.exp(-0.5 * DT)
        self.angle = (self.angle + self.spin * DT + math.pi) % math.tau - math.pi
        self.vx += ax * DT
        self.vy += ay * DT
        self.x += self.vx * DT
        self.y += self.vy * DT

        if abs(self.x) > WIDTH or self.y > CEILING:
            self.score[0] -= 1
            self.over = True
        elif self.y <= 0:
            self.touch_down()

    def touch_down(self) -> None:
        if self.speed < self.SAFE_SPEED and math.fabs(self.angle) < self.SAFE_TILT:
            on_pad = abs(self.x) <= self.PAD_RADIUS
            self.score[0] += 1 + round(self.fuel / self.tank, 2) if on_pad else 0.25
        else:
            self.score[0] -= math.tanh(self.speed / 10)
        self.over = True

    def observe(self, out: op.Observation) -> None:
        out[:4] = self.x / WIDTH, self.y / CEILING, clamp(self.vx / 10), clamp(self.vy / 10)
        out[4:6] = math.sin(self.angle), math.cos(self.angle)
        out[6:] = clamp(self.spin), clamp(self.wind), self.fuel / self.tank
