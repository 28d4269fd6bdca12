"""The record of play that every learner reads, and the kernel that credits each reward to a move.

Many games advance in step, each in its lane, by one move a tick. The record is a ring of ticks, and the row for a
lane's move is `tick % ticks * lanes + lane`. The newest tick holds positions that are not yet moved from.
"""

from typing import Any

import numpy as np

from outplay.game import Spec
from outplay.native.devices import CPU, Device, host
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.native.structs import Struct
from outplay.networks.layout import Layout
from outplay.resources import require_memory

LEARNER, RIVAL, NOBODY = range(3)  # Who moves. Nobody does where a game was cut short: that row is only looked at.
GOES_ON, ENDS, BREAKS_OFF = range(3)  # What follows a row in its lane: the same game, its true end, or nothing known.
END, UNKNOWN = -1, -2  # In place of a later row.
_MOST_BYTES = 2**31 - 2**20  # NumPy's limit for one struct.


class Record:
    """`rows` holds these arrays, each with an entry or a run of entries for every row.

    Attributes:
        inputs, legal, seat, who: What the mover saw, with its memory; what it could play; and who it was.
        action, chance, greedy: Its move, how likely that was, and whether the learner rated it best.
        gains, follows: The change in each seat's margin, and what came next.
        best: For a learner that looks ahead, what its best move promised each seat, counting from the mover.
        reward, later, weight: From `credit`.

    Games on a GPU write to `played`, its twin there. The inputs stay in that, and `fetch` brings the rest across.
    """

    def __init__(self, spec: Spec, layout: Layout, lanes: int, ticks: int, is_duel: bool, device: Device = CPU) -> None:
        self.lanes, self.ticks, self.is_duel, count = lanes, ticks, is_duel, lanes * ticks
        needed = count * row_bytes(spec, layout)
        require_memory(
            needed if needed < _MOST_BYTES else np.inf, "The record of play", "Lower lanes, ticks or replay."
        )
        fields: dict[str, Any] = dict(
            inputs=(np.float32, count * (spec.inputs + layout.memory)),
            legal=(np.uint8, count * spec.actions),
            **dict.fromkeys(("gains", "best"), (np.float32, count * spec.players)),
            **dict.fromkeys(("chance", "reward", "weight"), (np.float32, count)),
            **dict.fromkeys(("seat", "action", "later"), (np.int32, count)),
            **dict.fromkeys(("who", "greedy", "follows"), (np.uint8, count)),
        )
        self.rows, self.device = Struct(**fields), device
        self.played = device.struct(**fields) if device.is_gpu else self.rows
        self.source: Floats = self.played.inputs.reshape(count, -1)
        self.span = np.array([0, 0, lanes], np.int64)  # The newest tick, and how many before it a kernel is to read.
        pending = np.zeros(spec.players, np.int64), np.zeros((2, spec.players))
        self._credit = Kernel(_credit_duel if is_duel else _credit).bind(self.rows, self.span, *pending)

    def credit(self, newest: int, ticks: int) -> None:
        """For each move in the last `ticks`, find the same player's next turn, however many moves lie between.

        `later` gets that turn's row, and `reward` the change in the player's margin until then. Another seat that
        explored meanwhile did not show what its best play leads to. So `weight` is 0 after that, and otherwise makes up
        for the chance of it: a mean under these weights is a mean against greedy opponents.

        In a duel, two players see everything and one's loss is the other's gain. There `later` is simply the next row,
        whose value counts with the sign that `side` gives, and every move teaches something whoever made it.
        """
        self.span[:2] = newest, min(ticks, newest, self.ticks - 1)
        self._credit()

    def recent(self, newest: int, ticks: int) -> Ints:
        """The rows of the `ticks` before the newest: a row of them for each tick, oldest first."""
        return (np.arange(newest - ticks, newest) % self.ticks * self.lanes)[:, None] + np.arange(self.lanes)

    def fetch(self, newest: int, ticks: int) -> None:
        """Copy the newest tick, and this many before it, from the GPU."""
        picks = np.arange(newest - ticks, newest + 1) % self.ticks
        there = self.device.array(picks)
        for name in "legal", "seat", "who", "action", "chance", "greedy", "gains", "follows":
            getattr(self.rows, name).reshape(self.ticks, -1)[picks] = host(
                getattr(self.played, name).reshape(self.ticks, -1)[there]
            )

    def send(self, newest: int) -> None:
        """Copy to the GPU what Python may have written in the newest tick."""
        for name in "legal", "who", "action":
            here, there = (getattr(rows, name).reshape(self.ticks, -1) for rows in (self.rows, self.played))
            there[newest % self.ticks] = self.device.array(here[newest % self.ticks])

    def state(self, newest: int) -> dict[str, np.ndarray]:
        filled, arrays = min(newest + 1, self.ticks), vars(self.rows).items()
        return {name: array[: len(array) // self.ticks * filled].copy() for name, array in arrays if name != "memory"}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for name, array in state.items():
            getattr(self.rows, name)[: len(array)] = array


def row_bytes(spec: Spec, layout: Layout) -> int:
    return 4 * (spec.inputs + layout.memory) + spec.actions + 8 * spec.players + 27


def row_at(rows: Any, span: Ints, back: int, lane: int) -> int:
    """A lane's row, `back` ticks before the newest."""
    return (span[0] - back) % (len(rows.who) // span[2]) * span[2] + lane


def best_legal(rows: Any, row: int, ratings: Floats, first: int) -> int:
    """The legal action with the highest of `ratings[first:]`."""
    actions, best = len(rows.legal) // len(rows.who), -1
    for action in range(actions):
        if rows.legal[row * actions + action] and (best < 0 or ratings[first + action] > ratings[first + best]):
            best = action
    return best


def side(rows: Any, row: int, later: int) -> float:
    return 1.0 if rows.seat[row] == rows.seat[later] else -1.0


def _credit_duel(rows: Any, span: Ints, later: Ints, sums: Any) -> int:
    for lane in range(span[2]):
        for back in range(span[1] + 1):
            row = row_at(rows, span, back, lane)
            follows = BREAKS_OFF if back == 0 else int(rows.follows[row])
            rows.later[row] = (
                row_at(rows, span, back - 1, lane) if follows == GOES_ON else END if follows == ENDS else UNKNOWN
            )
            rows.reward[row], rows.weight[row] = rows.gains[2 * row + rows.seat[row]], 1.0
    return 0


def _credit(rows: Any, span: Ints, later: Ints, sums: Any) -> int:
    players, rewards, weights = len(later), sums[0], sums[1]
    for lane in range(span[2]):
        for back in range(span[1] + 1):
            row = row_at(rows, span, back, lane)
            mover, follows = rows.seat[row], BREAKS_OFF if back == 0 else int(rows.follows[row])
            for seat in range(players):
                if follows != GOES_ON:
                    later[seat], rewards[seat], weights[seat] = END if follows == ENDS else UNKNOWN, 0.0, 1.0
                rewards[seat] += rows.gains[row * players + seat]
            rows.later[row] = later[mover] if rows.who[row] == LEARNER else UNKNOWN
            rows.reward[row], rows.weight[row] = rewards[mover], min(weights[mover], 20.0)
            if rows.who[row] == LEARNER and back > 0:
                for seat in range(players):
                    weights[seat] *= rows.greedy[row] / rows.chance[row]
            later[mover], rewards[mover], weights[mover] = row, 0.0, 1.0
    return 0
