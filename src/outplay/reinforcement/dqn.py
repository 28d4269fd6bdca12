"""Deep Q-learning from a replay of past moves (Mnih et al., 2015), with double and n-step targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats
from outplay.native.structs import Struct
from outplay.networks.batches import batches_for
from outplay.networks.guide import SMALL_GAME
from outplay.networks.layout import Layout
from outplay.reinforcement.actors import State
from outplay.reinforcement.pupil import Pupil, annealed
from outplay.reinforcement.record import END, UNKNOWN, best_legal, side
from outplay.reinforcement.trainer import ExploringSettings, Reinforcement
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_LONGEST_WAIT = 64  # In ticks, for a player's next turn. A move that waits longer is not learned from.
_REPLAY_BYTES = 32 << 20
_FOR_A_SMALL_DUEL = {"rate": 0.01, "replay": 30_000}  # A short replay holds most of its positions.
_TRIES = 4  # For each place in a batch, since some rows have nothing to teach.


@dataclass(frozen=True)
class DQNSettings(ExploringSettings):
    ticks: int = setting(32, "The most moves in each lane between updates.", 1, 65_536)
    replay: int = setting(200_000, "The moves that are remembered.", 1, 100_000_000)
    reuse: float = setting(2, "How many times a move is learned from, on average.", 0.01, 1000)
    steps: int = setting(4, "The n of n-step returns. A random move cuts one short.", 1, 1000)
    batch: int = setting(256, "Moves in one step of descent.", 1, 1_000_000)
    rate: float = setting(0.004, "Adam's first step size.", 0, 10)
    annealing: int = setting(100_000, "The moves after which the step size has halved.", 1)
    lag: int = setting(32, "The steps of descent between updates of the target network.", 1)


class DeepQ(Reinforcement):
    Settings = DQNSettings

    def __init__(self, opposition: Opposition, settings: DQNSettings, seed: int, start: Floats | None) -> None:
        if opposition.layout.memory:
            raise OutplayError("dqn replays single moves, so its network cannot have a memory. Use --method ppo.")
        super().__init__(opposition, settings, seed, max(settings.replay // settings.lanes, settings.ticks))
        layout, size, rng = opposition.layout, settings.batch, generator(seed, Purpose.WEIGHTS)
        self._online = self.parts["online"] = Pupil(layout, start, size, rng, last_layer=0.1)
        self._online.prepare(self.record.source)
        self._target = batches_for(layout, self._online.batches.weights, size)
        self._target.forward(self.record.source, np.zeros(0, np.int64))  # Compiles it.
        self._batch = batch = Struct(
            candidates=(np.int64, size * _TRIES),
            **dict.fromkeys(("rows", "later"), (np.int64, size)),
            **dict.fromkeys(("targets", "discounts", "weights"), (np.float32, size)),
            scale=(np.float64, 1),
        )
        rows, online = self.record.rows, self._online.batches
        self._gather = Kernel(_n_step_returns).bind(rows, batch, settings.steps, float(settings.discount))
        self._bootstrap = Kernel(_bootstrap).bind(rows, batch, online.outputs, self._target.outputs)
        self._find_slopes = Kernel(_slopes).bind(rows, batch, online.outputs, online.slopes)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        replay = min(max(_REPLAY_BYTES // (4 * layout.inputs + layout.outputs + 40), 8192), DQNSettings.replay)
        thrift = {"lanes": 16, "ticks": 8, "reuse": 8, "batch": 64, "rate": 0.002, "exploration_steps": 3000}
        return {"replay": replay} | (thrift if frugal else {})

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        """In a duel every move teaches something, and the rare positions are the ones that lose."""
        if runner.spec.players != 2 or runner.spec.hidden or not runner.expects_speed:
            return {}
        return {"exploration": 0.85} | (_FOR_A_SMALL_DUEL if layout.inputs <= SMALL_GAME else {"reuse": 1})

    def learn(self, ticks: int, rng: np.random.Generator) -> None:
        settings, record, batch, online = self.settings, self.record, self._batch, self._online
        record.credit(self.actors.tick, ticks + (_LONGEST_WAIT if self.spec.players > 1 else 0))
        batch.scale[0], rate = self.reward_scale(), annealed(settings, self.steps)
        online.notice(record.source, record.recent(self.actors.tick, ticks).ravel(), batch.scale[0])
        updates = max(round(settings.reuse * ticks * settings.lanes / settings.batch), 1)
        filled = min(self.actors.tick + 1, record.ticks) * record.lanes
        for candidates in rng.integers(filled, size=(updates, len(batch.candidates))):
            batch.candidates[:] = candidates
            if online.adam.steps % settings.lag == 0:
                self._target.weights[:], self._target.scaling[:] = online.batches.weights, online.batches.scaling
            self._gather()
            online.batches.forward(record.source, batch.later)
            self._target.forward(record.source, batch.later)
            self._bootstrap()
            online.batches.forward(record.source, batch.rows)
            self._find_slopes()
            online.descend(rate)
        self.actors.weights[:] = self.weights()

    def weights(self) -> Floats:
        return self._online.for_play()

    def challengers(self) -> Floats:
        return self._online.average_and_latest()

    def state(self) -> State:
        replay = {f"replay/{name}": array for name, array in self.record.state(self.actors.tick).items()}
        return (
            super().state() | replay | {"target": self._target.weights.copy(), "scaling": self._target.scaling.copy()}
        )

    def restore(self, state: State) -> None:
        self.record.restore({name[7:]: array for name, array in state.items() if name.startswith("replay/")})
        super().restore(state)
        self._target.weights[:], self._target.scaling[:] = state["target"], state["scaling"]


def _n_step_returns(rows: Any, batch: Any, steps: int, discount: float) -> int:
    """Fill the batch from the candidates. A return runs on while the moves were greedy, so it is that of best play."""
    place = 0
    for index in range(len(batch.candidates)):
        row = last = batch.candidates[index]
        if place == len(batch.rows) or not _teaches(rows, row):
            continue
        total, share, later = 0.0, 1.0, int(row)
        for step in range(steps):
            if later == END or (step > 0 and not (_teaches(rows, later) and rows.greedy[later])):
                break
            total, last, later = total + share * rows.reward[later], later, int(rows.later[later])
            share *= 0.0 if later == END else discount * side(rows, last, later)
        batch.rows[place], batch.later[place] = row, last if later == END else later
        batch.targets[place], batch.weights[place] = total / batch.scale[0], rows.weight[row]
        batch.discounts[place] = share
        place += 1
    for unfilled in range(place, len(batch.rows)):
        batch.rows[unfilled] = batch.later[unfilled] = 0
        batch.targets[unfilled] = batch.discounts[unfilled] = batch.weights[unfilled] = 0
    return 0


def _teaches(rows: Any, row: int) -> bool:
    return rows.later[row] != UNKNOWN and rows.weight[row] > 0


def _bootstrap(rows: Any, batch: Any, online: Floats, target: Floats) -> int:
    """Double Q-learning (van Hasselt et al., 2016): one network picks the best legal action, the other values it."""
    for place in range(len(batch.rows)):
        action = best_legal(rows, batch.later[place], online[place], 0)
        batch.targets[place] += batch.discounts[place] * target[place, action]
    return 0


def _slopes(rows: Any, batch: Any, outputs: Floats, slopes: Floats) -> int:
    """Of the squared error. Clipping it, as Huber's loss does, would learn a median where a game has chance."""
    for place in range(len(batch.rows)):
        for action in range(slopes.shape[1]):
            slopes[place, action] = 0
        taken = rows.action[batch.rows[place]]
        slopes[place, taken] = batch.weights[place] * (outputs[place, taken] - batch.targets[place]) / len(batch.rows)
    return 0
