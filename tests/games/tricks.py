import numpy as np

import outplay as op

SUITS = "CDHS"
RANKS = "9TJQKA"
CARDS = [rank + suit for suit in SUITS for rank in RANKS]
POINTS = {"J": 2, "Q": 3, "K": 4, "A": 11}
NOBODY = -1


def suit_of(card):
    return card // len(RANKS)


class Tricks(op.Game):
    """Three players, eight tricks. Follow suit if you can; court cards and aces score for whoever takes them."""

    def __init__(self):
        super().__init__(players=3, actions=CARDS, observation=(5, len(CARDS)), hidden=True)
        self.owner = np.arange(len(CARDS)) % 3
        self.table = [NOBODY, NOBODY, NOBODY]
        self.leader = 0
        self.trump = 0

    def reset(self, rng):
        rng.shuffle(self.owner)
        self.trump = rng.integers(len(SUITS))

    def hand(self, player):
        return [card for card, owner in enumerate(self.owner) if owner == player]

    @property
    def led(self):
        return suit_of(self.table[self.leader])

    def legal(self, action):
        if self.owner[action] != self.player:
            return False
        if self.player == self.leader:
            return True
        held = {suit_of(card) for card in self.hand(self.player)}
        return suit_of(action) == self.led or self.led not in held

    def strength(self, card):
        suit, rank = divmod(card, len(RANKS))
        return suit == self.trump, suit == self.led, rank

    def step(self, action, rng):
        self.owner[action] = NOBODY
        self.table[self.player] = action
        if NOBODY in self.table:
            self.player = (self.player + 1) % self.players
            return
        taker = max(range(self.players), key=lambda p: self.strength(self.table[p]))
        self.score[taker] += sum(POINTS.get(CARDS[card][0], 0) for card in self.table)
        self.table = [NOBODY] * 3
        self.player = self.leader = taker
        self.over = not self.hand(taker)

    def observe(self, out):
        for card in self.hand(self.player):
            out[0, card] = 1
        for seat in (1, 2):
            card = self.table[(self.player + seat) % 3]
            if card != NOBODY:
                out[seat, card] = 1
        out[3] = self.owner == NOBODY
        out[4] = [suit_of(card) == self.trump for card in range(len(CARDS))]
