"""Keeping the best network so far, judged on games that had no part in choosing it."""

import math
from typing import NamedTuple

import numpy as np

from outplay.engine.rollouts import Rollouts
from outplay.native.primitives import Floats
from outplay.seeds import Purpose, game_seeds

_SCREENING_SHARE = 128  # Each challenger gets this fraction of an iteration's games to earn a duel.
_LEAST_SCREENING = 2
_DUEL_SHARE, _LEAST_DUEL = 16, 6


class Champion(NamedTuple):
    """A snapshot. Its `score` is the mean over the `games` that it has played since it was put forward."""

    weights: Floats
    score: float = -math.inf
    games: int = 0
    iteration: int = 0


class Verdict(NamedTuple):
    champion: Champion
    challenger_score: float
    steps: int


def challenge(
    champion: Champion, challengers: Floats, rollouts: Rollouts, effort: int, seed: int, iteration: int
) -> Verdict:
    """Screen the challengers on a few games. If the best looks good enough, it meets the champion on more.

    Every game is new, and the champion plays each duel too, so a lucky score wears off.
    `effort` is the number of games in an iteration of training.
    """
    screening = max(effort // _SCREENING_SHARE, _LEAST_SCREENING)
    margins, steps = rollouts.against_random(challengers, game_seeds(screening, seed, Purpose.SCREENING, iteration))
    best, screened = challengers[margins.mean(1).argmax()], float(margins.mean(1).max())
    if screened < champion.score:
        return Verdict(champion, screened, steps)
    games = max(effort // _DUEL_SHARE, _LEAST_DUEL)
    duellists = np.stack([best, champion.weights] if champion.games else [best])
    margins, more = rollouts.against_random(duellists, game_seeds(games, seed, Purpose.DUEL, iteration))
    score = float(margins[0].mean())
    if champion.games:
        pooled = champion.score + (margins[1].mean() - champion.score) * games / (champion.games + games)
        champion = champion._replace(score=float(pooled), games=champion.games + games)
    return Verdict(
        Champion(best, score, games, iteration) if score >= champion.score else champion, screened, steps + more
    )
