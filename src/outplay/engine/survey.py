"""A look at a game through a little random play."""

from typing import NamedTuple

from outplay.engine.rollouts import Outcomes, Rollouts
from outplay.native.primitives import Floats
from outplay.seeds import Purpose, game_seeds

_MOST_NUMBERS = 4_000_000


class Survey(NamedTuple):
    observations: Floats
    outcomes: Outcomes


def survey(rollouts: Rollouts, games: int, most_moves: int) -> Survey:
    """The same games each time, so that what follows from them does not depend on a run's seed."""
    most_moves = max(min(most_moves, _MOST_NUMBERS // (games * rollouts.runner.spec.inputs)), 2)
    return Survey(*rollouts.survey(game_seeds(games, 0, Purpose.SURVEY), most_moves))
