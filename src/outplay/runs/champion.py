"""Keeping the best network so far, judged on games that had no part in choosing it."""

import math
from typing import NamedTuple

from outplay.engine.rollouts import Rollouts
from outplay.native.primitives import Floats
from outplay.seeds import Purpose, game_seeds

_SCREENING_SHARE = 128  # Each challenger gets this fraction of an iteration's games to earn a duel.
_LEAST_SCREENING = 2
_DUEL_SHARE, _LEAST_DUEL = 32, 6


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

    Every game is new, and a champion that seems to have won plays the duel too, so a lucky score wears off.
    `effort` is the number of games in an iteration of training.
    """
    screening = max(effort // _SCREENING_SHARE, _LEAST_SCREENING)
    margins, steps = rollouts.against_random(challengers, game_seeds(screening, seed, Purpose.SCREENING, iteration))
    best, screened = challengers[margins.mean(1).argmax()], float(margins.mean(1).max())
    if screened < champion.score:
        return Verdict(champion, screened, steps)
    if not champion.games:
        return Verdict(Champion(best, screened, screening, iteration), screened, steps)
    seeds = game_seeds(max(effort // _DUEL_SHARE, _LEAST_DUEL), seed, Purpose.DUEL, iteration)
    margins, more = rollouts.against_random(best[None], seeds)
    score, steps = float(margins.mean()), steps + more
    if score < champion.score:
        margins, more = rollouts.against_random(champion.weights[None], seeds)
        games, steps = champion.games + len(seeds), steps + more
        champion = champion._replace(
            score=champion.score + float((margins - champion.score).sum()) / games, games=games
        )
    return Verdict(
        Champion(best, score, len(seeds), iteration) if score >= champion.score else champion, screened, steps
    )
