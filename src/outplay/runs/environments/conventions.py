"""What every kind of environment agrees on: seeds, rewards, endings and illegal actions."""

import operator
import typing
from typing import Any, Literal

import numpy as np

from outplay.engine import lanes
from outplay.engine.match import Match
from outplay.errors import OutplayError, unknown
from outplay.rng import Rng

Illegal = Literal["replace", "raise"]

SEEDS = 2**62
SEQUEL = 0x2545F4914F6CDD1D  # Turns a game's seed into that of the stream which gives the next game's.
MOST_DEALS = 1000  # A game that ends before the learner's first move is dealt again, this many times at most.
NO_TURN = f"The game ended before the learner's first move, {MOST_DEALS:,} times in a row. Check `reset`, or the seat."
NOT_STARTED = "There is no game in progress. Call reset() first."
LARGEST_INPUT = float(np.finfo(np.float32).max)  # A game declares no bounds, but its observations are finite.


def next_seed(seed: int) -> int:
    return Rng(seed ^ SEQUEL).integers(SEEDS)


def ending(match: Match) -> tuple[bool, bool]:
    """Whether the game has terminated, and whether it was truncated."""
    if not match.finished:
        return False, False
    cut_short = bool(match.ending == lanes.CUT_SHORT)
    return not cut_short, cut_short


def checked_rule(illegal: Illegal) -> Illegal:
    if illegal not in typing.get_args(Illegal):
        raise unknown("rule for illegal actions", str(illegal), typing.get_args(Illegal))
    return illegal


def play(match: Match, action: Any, illegal: Illegal) -> bool:
    """Play `action`, or what the rule puts in its place. Gives whether it was illegal."""
    try:
        number = operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < match.spec.actions:
        raise OutplayError(f"An action is a whole number from 0 to {match.spec.actions - 1}, not {action!r}.")
    replaced = illegal == "replace" and not match.legal[number]
    match.step(int(match.legal.argmax()) if replaced else number)
    return replaced
