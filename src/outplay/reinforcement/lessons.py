"""Turning the moves of games into lessons: for each position, a policy and values for a `Guide` to learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.game import Spec
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.native.structs import Struct
from outplay.networks.guide import Guide

ILLEGAL = -1.0  # In place of a probability.
Doubles = NDArray[np.float64]


class Moves(NamedTuple):
    """A row for each move. Those of a game lie together, in order.

    Attributes:
        before, after: Each seat's margin.
        values: The mover's margin at the end, as a search or a teacher judged it, or NaN.
        typical: The probability of the move that was made, as a share of the likeliest's.
        is_proven: Whether the value is exact.
        ends: Whether the move ended the game.
    """

    game: Ints
    seats: Ints
    observations: Floats
    policies: Floats
    before: Doubles
    after: Doubles
    values: Doubles
    typical: Doubles
    is_proven: NDArray[np.uint8]
    ends: NDArray[np.uint8]

    @staticmethod
    def log(spec: Spec, rows: int) -> Struct:
        """Where `count[0]` moves are written, by a kernel or not."""
        return Struct(
            count=(np.int64, 1),
            observations=(np.float32, rows * spec.inputs),
            policies=(np.float32, (rows, spec.actions)),
            **dict.fromkeys(("game", "seats"), (np.int64, rows)),
            **dict.fromkeys(("before", "after"), (np.float64, (rows, spec.players))),
            **dict.fromkeys(("values", "typical"), (np.float64, rows)),
            **dict.fromkeys(("is_proven", "ends"), (np.uint8, rows)),
        )

    @classmethod
    def in_log(cls, log: Struct) -> Moves:
        columns = vars(log) | {"observations": log.observations.reshape(len(log.game), -1)}
        return cls(*(columns[name][: log.count[0]].copy() for name in cls._fields))

    @classmethod
    def joined(cls, parts: Sequence[Moves]) -> Moves:
        """In the order of their games."""
        order = np.argsort(np.concatenate([part.game for part in parts]), kind="stable")
        return cls(*(np.concatenate(columns)[order] for columns in zip(*parts, strict=True)))

    @property
    def last_rows(self) -> Ints:
        """That of each game."""
        return np.flatnonzero(np.diff(self.game, append=-1))


class Lessons(NamedTuple):
    """`values` are as a `Guide` has them, but in margins. One that is NaN is not known."""

    observations: Floats
    policies: Floats
    values: Floats


def lessons_from(moves: Moves, guide: Guide, trace: float) -> Lessons:
    """A position's value blends the judgement of it with what followed, as in TD(lambda) (Sutton, 1988).

    What followed counts for `trace`, and for less after a move that was not the likeliest.
    """
    rows, players = np.arange(len(moves.game)), guide.players
    judged = moves.values - moves.before[rows, moves.seats]
    trust = np.where(moves.is_proven, 0, moves.typical * np.where(np.isnan(judged), 1, trace))
    gains = np.zeros((len(rows), players))
    _WALK_BACK(moves.game, moves.seats, moves.ends, moves.after - moves.before, judged, trust, gains, guide.discount)
    from_mover = (moves.seats[:, None] + np.arange(guide.values)) % players
    return Lessons(moves.observations, moves.policies, gains[rows[:, None], from_mover].astype(np.float32))


def _walk_back(
    game: Ints,
    seats: Ints,
    ends: Any,
    rewards: Doubles,
    judged: Doubles,
    trust: Doubles,
    gains: Doubles,
    discount: float,
) -> int:
    """Only the mover's gain is judged. Where that differs from what followed, the other seats share the difference."""
    players = gains.shape[1]
    for row in range(len(game) - 1, -1, -1):
        goes_on = row + 1 < len(game) and game[row + 1] == game[row]
        for seat in range(players):
            gains[row, seat] = rewards[row, seat] + (discount * gains[row + 1, seat] if goes_on else 0.0)
        followed = gains[row, seats[row]]
        is_known = (goes_on or ends[row] == 1) and trust[row] > 0 and followed == followed
        if not is_known:
            for seat in range(players):
                gains[row, seat] = judged[row] if seat == seats[row] else -judged[row] / (players - 1)
        elif judged[row] == judged[row]:
            change = (1 - trust[row]) * (judged[row] - followed)
            for seat in range(players):
                gains[row, seat] += change if seat == seats[row] else -change / (players - 1)
    return 0


_WALK_BACK = Kernel(_walk_back)
