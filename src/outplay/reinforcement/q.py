"""A table of action values, learned by Q-learning (Watkins, 1989) or SARSA. It is exact where a game is small."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.networks.layout import BLOCK, INPUTS, Layout
from outplay.networks.table import KEY, Table, enter, key_of
from outplay.reinforcement.actors import State
from outplay.reinforcement.record import END, LEARNER, RIVAL, UNKNOWN, best_legal, row_at, side
from outplay.reinforcement.trainer import ExploringSettings, Reinforcement
from outplay.settings import setting

_DISCOUNT, _SETTLING, _IS_SARSA, _IS_DUEL = range(4)
_FAIR_TRIAL = 20_000  # Moves.
_TRUST, _MANY_VISITS = 5e-7, 30  # The first is small enough to settle nothing but ties.
_MOST_NUMBERS = 16_000_000


@dataclass(frozen=True)
class QSettings(ExploringSettings):
    rule: Literal["q", "sarsa"] = setting("q", "Learn the values of best play, or of play that goes on exploring.")
    settling: float = setting(0.6, "A value's nth update moves it by n to the minus this.", 0, 1)
    states: int = setting(1_000_000, "A game with more observations than this is refused.", 1, 10_000_000)


class QLearning(Reinforcement):
    Settings = QSettings

    def __init__(self, opposition: Opposition, settings: QSettings, seed: int, start: Floats | None) -> None:
        super().__init__(opposition, settings, seed)
        assert isinstance(opposition.layout, Table)
        self._layout, self._kernel = opposition.layout, Kernel(_update, opposition.layout.bindings())
        self._numbers = np.array([settings.discount, settings.settling, settings.rule == "sarsa", self.record.is_duel])
        self._places = np.zeros(len(self.record.source), np.int64)
        self._scratch = np.zeros(self.spec.inputs + BLOCK, np.float32), np.zeros(self.spec.inputs, np.int32)
        values = np.zeros(self._layout.weights, np.float32) if start is None else start
        self._install(values, (values != 0).astype(np.float32))
        self._make_room(0)
        self._inherited = self._layout.states(self.actors.weights)
        self._update(0)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        states = min(QSettings.states, _MOST_NUMBERS // (KEY + layout.outputs))
        return {"states": states} | ({"lanes": 16, "exploration_steps": 20_000} if frugal else {})

    def is_off_policy(self) -> bool:
        return self.settings.rule == "q"

    def learn(self, ticks: int, rng: np.random.Generator) -> None:
        self.record.credit(self.actors.tick, ticks)
        self._make_room(len(self._places))
        self._update(ticks)
        known = self._layout.states(self.actors.weights)
        repeats = self.steps + self.settings.lanes - (known - self._inherited)
        # While repeats are rare, their number tells how many states there are, as in the birthday problem.
        is_telling = self.steps > _FAIR_TRIAL and repeats < self.steps / 10
        if known > self.settings.states or (is_telling and self.steps**2 > 4 * repeats * self.settings.states):
            raise OutplayError(
                f"This game has too many states for a table: {known:,} different observations in {self.steps:,} moves."
                " Use --method ppo or dqn, whose networks generalise, or round the observation to fewer values."
            )

    def weights(self) -> Floats:
        return self.actors.weights.copy()

    def challengers(self) -> Floats:
        """Between moves that seem equal, the agent takes the one that has been tried most."""
        weights = self.weights()
        values, visits = (self._layout.outputs_in(vector) for vector in (weights, self._visits))
        values += _TRUST * min(self.reward_scale(), 1) * visits / (visits + _MANY_VISITS)
        return weights[None]

    def state(self) -> State:
        return super().state() | {"values": self.weights(), "visits": self._visits.copy()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._layout.check(state["values"])
        self._install(state["values"], state["visits"].reshape(state["values"].shape))

    def _install(self, values: Floats, visits: Floats) -> None:
        """The table lives where the actors read it. `visits` is laid out alike."""
        self.actors.seat(values)
        self._visits = visits.copy()

    def _make_room(self, newcomers: int) -> None:
        if not self._layout.has_room(self.actors.weights, newcomers) or not newcomers:
            self._install(*self._layout.regrown(newcomers, self.actors.weights, self._visits))

    def _update(self, ticks: int) -> None:
        self.record.span[1] = ticks
        arrays = self.actors.weights, self._visits, self._places, *self._scratch
        self._kernel(self.record.rows, self.record.span, self._numbers, *arrays)


def _update(
    rows: Any, span: Ints, numbers: Any, values: Floats, visits: Floats, places: Ints, seen: Floats, active: Any
) -> int:
    """Each lane is read from its newest move back, so that a reward runs down a whole game in one pass."""
    for lane in range(span[2] * (span[1] > 0)):
        for back in range(span[1] + 1):
            row = row_at(rows, span, back, lane)
            if rows.who[row] == RIVAL and not numbers[_IS_DUEL]:
                continue
            for i in range(INPUTS):
                seen[i] = rows.inputs[row * INPUTS + i]
            places[row] = enter(values, key_of(seen, active))
            later, weight = rows.later[row], 1.0 if numbers[_IS_SARSA] else float(rows.weight[row])
            if later == UNKNOWN or weight == 0:
                continue
            target = float(rows.reward[row])
            if later != END:
                has_moved = rows.who[later] == LEARNER and later != row_at(rows, span, 0, lane)
                follow_up = best_legal(rows, later, values, places[later])
                if numbers[_IS_SARSA] and has_moved:
                    follow_up = int(rows.action[later])
                target += numbers[_DISCOUNT] * side(rows, row, later) * values[places[later] + follow_up]
            at = places[row] + rows.action[row]
            visits[at] += weight
            values[at] += min(weight * visits[at] ** -numbers[_SETTLING], 1.0) * (target - values[at])
    return 0
