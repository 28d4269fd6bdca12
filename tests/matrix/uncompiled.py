"""A game that cannot be compiled, since it builds text as it is played."""

import outplay as op


class Spelling(op.Game):
    """Two players add letters in turn. Whoever completes "aba" or "bb" wins."""

    def __init__(self):
        super().__init__(players=2, actions=("a", "b"), observation=(2, 2), max_steps=12)
        self.word = ""

    def step(self, action, rng):
        self.word = f"{self.word}{'ab'[action]}"
        if self.word.endswith(("aba", "bb")) or len(self.word) == 6:
            self.win(self.player)
        self.player = 1 - self.player

    def observe(self, out):
        for age, letter in enumerate(self.word[:-3:-1]):
            out[age, "ab".index(letter)] = 1
