import outplay as op

ROLL = 0
HOLD = 1


class Pig(op.Game):
    """Keep rolling to grow the pot, or hold to bank it. A one loses the pot. The first to the target wins."""

    def __init__(self, target=50, sides=6):
        super().__init__(players=3, actions=["roll", "hold"], observation=(4,), max_steps=1000)
        self.target = target
        self.sides = sides
        self.banked = [0, 0, 0]
        self.pot = 0

    def end_turn(self):
        self.pot = 0
        self.player += 1
        if self.player == self.players:
            self.player = 0

    def legal(self, action):
        if action == HOLD:
            return self.pot > 0
        return True

    def step(self, action, rng):
        if action == ROLL:
            die = rng.integers(1, self.sides + 1)
            if die == 1:
                self.end_turn()
                return
            self.pot += die
            if self.banked[self.player] + self.pot >= self.target:
                self.win(self.player)
        else:
            self.banked[self.player] += self.pot
            self.end_turn()

    def heuristic(self):
        best_rival = max(points for p, points in enumerate(self.banked) if p != self.player)
        return self.banked[self.player] + 0.8 * self.pot - best_rival

    def observe(self, out):
        in_turn_order = self.banked[self.player :] + self.banked[: self.player]
        for i, points in enumerate(in_turn_order):
            out[i] = points / self.target
        out[3] = self.pot / self.target
