"""Summing up a batch of games."""

import math
from dataclasses import dataclass
from typing import Any

from outplay.engine import lanes
from outplay.engine.batch import Outcomes
from outplay.native.devices import library_of
from outplay.native.primitives import Ints


@dataclass(frozen=True)
class Evaluation:
    """`mean` is the player's margin: its score, less the mean of the others'. `low` and `high` bound it, at 95%.

    Alone, a player wins if the game calls `win`, and loses if it ends otherwise. A truncated game is a draw.
    """

    games: int
    mean: float
    low: float
    high: float
    wins: int
    draws: int
    losses: int
    truncated: int
    steps: int
    players: int

    def __str__(self) -> str:
        return f"{self.mean:.4g} (95%: {self.low:.4g} to {self.high:.4g}) over {self.games:,} fresh games"

    @classmethod
    def of(cls, outcomes: Outcomes, seats: Ints) -> Evaluation:
        margins, scores, cut = outcomes.margins(seats), outcomes.scores, outcomes.endings == lanes.CUT_SHORT
        if scores.shape[1] == 1:
            won, lost = outcomes.endings == lanes.WON, outcomes.endings == lanes.ENDED
        else:
            own = outcomes.scores_of(seats)[:, None]
            lost, won = ~cut & (scores > own).any(1), ~cut & ((scores >= own).sum(1) == 1)
        mean, spread = float(margins.sum()) / len(margins), _half_interval(margins)
        counts = (int(count.sum()) for count in (won, ~won & ~lost, lost, cut, outcomes.steps))
        return cls(len(margins), mean, mean - spread, mean + spread, *counts, scores.shape[1])  # type: ignore[call-arg]


def _half_interval(values: Any) -> float:
    """Half the width of Student's 95% interval for the mean."""
    freedom = len(values) - 1
    if not freedom:
        return 0.0
    z = 1.959964
    series = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)  # Within 1% from 4.
    return (
        {1: 12.706, 2: 4.303, 3: 3.182}.get(freedom, series)
        * float(library_of(values).std(values, correction=1))
        / math.sqrt(len(values))
    )
