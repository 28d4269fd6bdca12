from enum import IntEnum

import numpy as np

import outplay as op

Box = IntEnum("Box", "ONES TWOS THREES FOURS FIVES SIXES FULL_HOUSE FOUR_ALIKE LITTLE BIG CHOICE YACHT", start=0)

STRAIGHTS = {Box.LITTLE: [1, 2, 3, 4, 5], Box.BIG: [2, 3, 4, 5, 6]}
REROLLS = [f"reroll {mask:05b}" for mask in range(1, 32)]


def points(dice, box):
    counts = {}
    for die in dice:
        counts[die] = counts.get(die, 0) + 1
    match box:
        case Box.FULL_HOUSE:
            return sum(dice) if sorted(counts.values()) == [2, 3] else 0
        case Box.FOUR_ALIKE:
            return max((4 * face for face, count in counts.items() if count >= 4), default=0)
        case Box.LITTLE | Box.BIG:
            return 30 if sorted(dice) == STRAIGHTS[box] else 0
        case Box.CHOICE:
            return sum(dice)
        case Box.YACHT:
            return 50 if len(set(dice)) == 1 else 0
        case _:
            return (box + 1) * dice.count(box + 1)


class Yacht(op.Game):
    """Roll five dice, reroll any of them up to twice, and score them in one of twelve boxes. Each box is used once."""

    def __init__(self, rerolls: int = 2) -> None:
        names = [box.name.lower() for box in Box] + REROLLS
        super().__init__(actions=names, observation=(30 + len(Box) + 1,))
        self.rerolls = rerolls
        self.rerolls_left = rerolls
        self.dice = (1, 1, 1, 1, 1)
        self.used = np.zeros(len(Box), dtype=bool)

    def roll(self, rng: op.Rng, mask: int = 0b11111) -> None:
        dice = [rng.integers(1, 7) if mask & (16 >> i) else die for i, die in enumerate(self.dice)]
        self.dice = tuple(sorted(dice))

    def reset(self, rng: op.Rng) -> None:
        self.roll(rng)

    def legal(self, action: int) -> bool:
        return not self.used[action] if action < len(Box) else self.rerolls_left > 0

    def step(self, action: int, rng: op.Rng) -> None:
        if action >= len(Box):
            self.roll(rng, mask=action - len(Box) + 1)
            self.rerolls_left -= 1
            return
        self.score[0] += points(self.dice, Box(action))
        self.used[action] = True
        if all(self.used):
            self.over = True
        else:
            self.rerolls_left = self.rerolls
            self.roll(rng)

    def observe(self, out: op.Observation) -> None:
        for i, die in enumerate(self.dice):
            out[6 * i + die - 1] = 1
        out[30:-1] = self.used
        out[-1] = self.rerolls_left / max(self.rerolls, 1)
