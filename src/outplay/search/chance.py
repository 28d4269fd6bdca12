"""A random stream that can go through every outcome of a move in turn, as an odometer does."""

from typing import Any

import numpy as np

from outplay.engine.blame import blaming
from outplay.engine.copying import copy_game
from outplay.engine.match import Match, RandomPlayer
from outplay.game import Game
from outplay.rng import Rng

MOST_DRAWS = 32  # In one move. Later ones are sampled.
_GAMES_TO_TRY, _MOVES_TO_TRY = 4, 30


class Enumerator(Rng):
    """`integers`, `choice` and `chance` are enumerated, until a move has more outcomes than `begin` allows.

    Any other draw is sampled, and so is every draw after it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.digits, self.radices = np.zeros(MOST_DRAWS, np.int64), np.zeros(MOST_DRAWS, np.int64)
        self.limit = self.repeats = self.draws = 0
        self.fresh = 0  # The first digit that has yet to be set.
        self.samples = self.outcomes = 1
        self.probability, self.sampled = 1.0, False

    def begin(self, limit: int, samples: int) -> None:
        """Start on a move's first outcome. One that is sampled is played `samples` times."""
        self.limit, self.samples = limit, samples
        self.fresh = self.repeats = 0
        self._rewind()

    def advance(self) -> bool:
        """Move on to the next outcome, if there is one."""
        self.repeats = self.repeats + 1 if self.sampled and self.repeats + 1 < self.samples else 0
        place = self.draws - 1
        if not self.repeats:
            while place >= 0 and self.digits[place] + 1 == self.radices[place]:
                place -= 1
            if place < 0:
                return False
            self.digits[place] += 1
        self.fresh = place + 1
        self._rewind()
        return True

    def weight(self) -> float:
        """The probability of the outcome that was just played."""
        return self.probability / self.samples if self.sampled else self.probability

    def chance(self, p: float) -> bool:
        if not self._can_list(2):
            return super().chance(p)
        likely = min(max(float(p), 0.0), 1.0)
        if likely in (0.0, 1.0):
            return likely == 1.0
        happens = self._digit(2) == 1
        self.probability *= likely if happens else 1 - likely
        return happens

    def _below(self, count: int) -> int:
        if not self._can_list(count):
            return super()._below(count)
        self.probability /= count
        return self._digit(count)

    def _weighted(self, weights: Any) -> int:
        possible = [index for index, weight in enumerate(weights) if weight > 0]
        if not self._can_list(len(possible)):
            return super()._weighted(weights)
        chosen = possible[self._digit(len(possible))]
        self.probability *= float(weights[chosen]) / float(sum(weights))
        return chosen

    def _word(self) -> int:
        self.sampled = True
        return super()._word()

    def _can_list(self, count: int) -> bool:
        return not self.sampled and self.draws < MOST_DRAWS and float(count) * self.outcomes <= self.limit

    def _digit(self, radix: int) -> int:
        if self.fresh <= self.draws:
            self.digits[self.draws] = 0
        self.radices[self.draws] = radix
        self.outcomes *= radix
        self.draws += 1
        return int(self.digits[self.draws - 1])

    def _rewind(self) -> None:
        self.draws, self.outcomes, self.probability, self.sampled = 0, 1, 1.0, False


def involves_chance(position: Game, action: int | None) -> bool:
    """Whether an action draws anything at random; or with no action, whether `reset` does."""
    position, rng = copy_game(position), Enumerator()
    with blaming(position):
        position.reset(rng) if action is None else position.step(action, rng)
    return rng.sampled


def meets_chance(match: Match) -> bool:
    """Whether any of the first moves of a few random games draws anything."""
    for seed in range(_GAMES_TO_TRY):
        match.reset(seed)
        while not match.finished and len(match.moves) < _MOVES_TO_TRY:
            if involves_chance(match.position(), action := RandomPlayer().choose(match)):
                return True
            match.step(action)
    return False
