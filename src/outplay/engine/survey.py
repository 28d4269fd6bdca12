"""A look at a game through a little random play."""

from typing import NamedTuple

import numpy as np

from outplay.engine.batch import Outcomes
from outplay.engine.rollouts import Rollouts
from outplay.native.primitives import Floats
from outplay.seeds import Purpose, game_seeds

_MOST_NUMBERS = 4_000_000


class Survey(NamedTuple):
    observations: Floats
    outcomes: Outcomes


def survey(rollouts: Rollouts, games: int, most_moves: int) -> Survey:
    """The same games each time, so that what follows from them does not depend on a run's seed.

    There are fewer, or shorter ones, where the observations would take much memory.
    """
    inputs, seeds = rollouts.runner.spec.inputs, game_seeds(games, 0, Purpose.SURVEY)
    most_moves = max(min(most_moves, _MOST_NUMBERS // inputs), 1)
    parts = [rollouts.survey(seeds[: (done := min(max(_MOST_NUMBERS // (most_moves * inputs), 1), games))], most_moves)]
    while done < games and (size := sum(seen.size for seen, _ in parts)) < _MOST_NUMBERS / 2:
        more = min(int(done * (_MOST_NUMBERS / max(size, 1) - 1)), 8 * done)
        parts.append(rollouts.survey(seeds[done : done + more], most_moves))
        done += more
    outcomes = Outcomes(*map(np.concatenate, zip(*(outcomes for _, outcomes in parts), strict=True)))
    return Survey(np.concatenate([seen for seen, _ in parts]), outcomes)
