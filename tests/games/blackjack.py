import numpy as np

import outplay as op

HIT, STAND, DOUBLE = range(3)


def best_total(hand):
    """The value of a hand, given how many it holds of each card from ace to ten, and whether it is soft."""
    total = sum(value * count for value, count in enumerate(hand, start=1))
    if hand[0] and total <= 11:
        return total + 10, True
    return total, False


class Blackjack(op.Game):
    """A few hands from one deck against a dealer who stands on 17. There are no splits, and no bonus for a natural."""

    def __init__(self, hands: int = 5) -> None:
        super().__init__(actions=("hit", "stand", "double"), observation=(14,), hidden=True)
        self.hands = hands
        self.played = 0
        self.deck = np.minimum(np.tile(np.arange(1, 14), 4), 10).astype(np.int8)
        self.top = 0
        self.mine = np.zeros(10, dtype=int)
        self.upcard = self.hole = 0

    def reset(self, rng: op.Rng) -> None:
        rng.shuffle(self.deck)
        self.deal(rng)

    def take_card(self) -> int:
        self.top += 1
        return int(self.deck[self.top - 1])

    def deal(self, rng: op.Rng) -> None:
        if len(self.deck) - self.top < 26:
            rng.shuffle(self.deck)
            self.top = 0
        self.mine.fill(0)
        for _ in range(2):
            self.mine[self.take_card() - 1] += 1
        self.upcard, self.hole = self.take_card(), self.take_card()

    def play_dealer(self) -> int:
        hand = [0] * 10
        for card in (self.upcard, self.hole):
            hand[card - 1] += 1
        while (total := best_total(hand)[0]) < 17:
            hand[self.take_card() - 1] += 1
        return total

    def legal(self, action: int) -> bool:
        return action != DOUBLE or self.mine.sum() == 2

    def step(self, action: int, rng: op.Rng) -> None:
        if action in (HIT, DOUBLE):
            self.mine[self.take_card() - 1] += 1
        total, _ = best_total(self.mine)
        if action == HIT and total < 21:
            return

        bet = 2 if action == DOUBLE else 1
        if total > 21:
            self.score[0] -= bet
        else:
            dealer = self.play_dealer()
            if dealer > 21 or total > dealer:
                self.score[0] += bet
            elif total < dealer:
                self.score[0] -= bet

        self.played += 1
        if self.played == self.hands:
            self.over = True
        else:
            self.deal(rng)

    def observe(self, out: op.Observation) -> None:
        total, soft = best_total(self.mine)
        out[self.upcard - 1] = 1
        out[10:] = total / 21, soft, self.top / len(self.deck), self.played / self.hands
