"""Tiny games with known answers. Each isolates one way for a learner to fail."""

import outplay as op


class Delay(op.Game):
    """The first move decides whether a point comes eight moves later. The other choice pays a little at once."""

    best = 1

    def __init__(self):
        super().__init__(actions=2, observation=(2, 9))
        self.time = self.patient = 0

    def step(self, action, rng):
        if self.time == 0:
            self.patient = action
            self.score[0] += 0.25 * (1 - action)
        self.time += 1
        if self.time == 9:
            self.score[0] += self.patient
            self.over = True

    def observe(self, out):
        out[self.patient, self.time] = 1


class Truncation(op.Game):
    """Work for a point a move, or retire for 5. Play is cut short after three moves, and no clock is shown.

    Seen as endless, work is worth far more. A learner that takes the cut for an ending values it at about 2.
    """

    def __init__(self):
        super().__init__(actions=("work", "retire"), observation=(1,), max_steps=3)

    def step(self, action, rng):
        self.score[0] += 5 if action else 1
        self.over = action == 1

    def observe(self, out):
        out[0] = 1


class Ending(op.Game):
    """Two points and the end, or one point and then a second move worth 2. The game ends looking just as it began.

    A learner that bootstraps through the ending takes the two points again and again.
    """

    best = 3

    def __init__(self):
        super().__init__(actions=2, observation=(2,))
        self.second = 0

    def step(self, action, rng):
        self.over = self.second == 1 or action == 0
        self.score[0] += 2 if self.over else 1
        self.second = 0 if self.over else 1

    def observe(self, out):
        out[self.second] = 1


class Masks(op.Game):
    """Two doors. Behind the first a prize is shown, but is seldom within reach, and all else there loses.

    The observation is the same either way, so a target that ignores the mask sends the learner to the first door.
    """

    best = 0

    def __init__(self):
        super().__init__(actions=3, observation=(3,))
        self.room, self.lucky = 0, False

    def reset(self, rng):
        self.lucky = rng.chance(0.2)

    def legal(self, action):
        return action < 2 or (self.room == 1 and self.lucky)

    def step(self, action, rng):
        assert self.legal(action)
        self.over = self.room > 0
        self.score[0] += (1 if action == 2 else -1) if self.room == 1 else 0
        self.room = self.room or action + 1

    def observe(self, out):
        out[self.room] = 1


class ExtraTurn(op.Game):
    """The first player may take one point and pass the turn, or keep the turn. Whoever moves next may take three."""

    best = 3  # For the first player.

    def __init__(self, players=2):
        super().__init__(players=players, actions=2, observation=(2,))
        self.second = 0

    def step(self, action, rng):
        if self.second:
            self.score[self.player] += 3 * action
            self.over = True
        elif action == 0:
            self.score[0] += 1
            self.player = self.players - 1
        self.second = 1

    def observe(self, out):
        out[self.second] = 1


class Gamble(op.Game):
    """A sure point, or one chance in five of ten. A learner that sees the dice, or learns a median, gets it wrong."""

    best = 2

    def __init__(self):
        super().__init__(actions=2, observation=(1,))

    def step(self, action, rng):
        self.score[0] += 10 * rng.chance(0.2) if action else 1
        self.over = True

    def observe(self, out):
        out[0] = 1


class Recall(op.Game):
    """A sign is shown, then three blank moves pass, and then it must be named."""

    best, best_without_memory = 1, 0.5

    def __init__(self):
        super().__init__(actions=2, observation=(3,), hidden=True)
        self.time = self.sign = 0

    def reset(self, rng):
        self.sign = rng.integers(2)

    def step(self, action, rng):
        self.time += 1
        if self.time == 5:
            self.score[0] += action == self.sign
            self.over = True

    def observe(self, out):
        out[self.sign if self.time == 0 else 2] = 1


class Pennies(op.Game):
    """Each hides a coin. The first player wins 2 if both are heads and 1 if both are tails, and otherwise loses 1.

    Only a mixed strategy cannot be exploited: both should show heads two times in five.
    """

    heads = 0.4

    def __init__(self):
        super().__init__(players=2, actions=("heads", "tails"), observation=(2,), hidden=True)
        self.first = 0

    def step(self, action, rng):
        if self.player == 1:
            self.score[0] = 2 - action if action == self.first else -1
            self.over = True
        self.first, self.player = action, 1

    def observe(self, out):
        out[self.player] = 1
