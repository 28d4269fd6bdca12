"""A value network, learned by TD(lambda) (Sutton, 1988), that chooses by looking one move ahead as TD-Gammon did."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.networks.guide import SMALL_GAME
from outplay.networks.layout import Layout
from outplay.reinforcement.lookahead import Lookahead
from outplay.reinforcement.pupil import Pupil, annealed
from outplay.reinforcement.record import BREAKS_OFF, ENDS, row_at
from outplay.reinforcement.trainer import ExploringSettings, Reinforcement
from outplay.seeds import Purpose, generator
from outplay.settings import setting


@dataclass(frozen=True)
class TDSettings(ExploringSettings):
    ticks: int = setting(32, "The most moves in each lane between updates.", 1, 65_536)
    trace: float = setting(0.7, "Lambda: 0 trusts the look-ahead alone, and 1 what then really happened.", 0, 1)
    rate: float = setting(0.004, "Adam's first step size.", 0, 10)
    annealing: int = setting(100_000, "The moves after which the step size has halved.", 1)
    batch: int = setting(128, "Positions in one step of descent.", 1, 1_000_000)


class TemporalDifference(Reinforcement):
    Settings = TDSettings

    def __init__(self, opposition: Opposition, settings: TDSettings, seed: int, start: Floats | None) -> None:
        super().__init__(opposition, settings, seed)
        assert isinstance(opposition.layout, Lookahead)
        rng = generator(seed, Purpose.WEIGHTS)
        self._value = self.parts["value"] = Pupil(opposition.layout.value, start, settings.batch, rng, last_layer=0.1)
        self._value.prepare(self.record.source)
        self._targets = np.zeros((len(self.record.source), self.spec.players), np.float32)
        numbers = float(settings.discount), float(settings.trace)
        self._find_targets = Kernel(_lambda_returns).bind(self.record.rows, self.record.span, self._targets, *numbers)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        return {"lanes": 16, "batch": 32, "exploration_steps": 10_000} if frugal else {}

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        """In a small duel, the rare positions are the ones that lose."""
        is_small_duel = runner.spec.players == 2 and layout.inputs <= SMALL_GAME
        return {"exploration": 0.7, "rate": 0.008} if is_small_duel and runner.expects_speed else {}

    def learn(self, ticks: int, rng: np.random.Generator) -> None:
        settings, value, scale = self.settings, self._value, self.reward_scale()
        self.record.span[:2] = self.actors.tick, ticks
        self._find_targets()
        rows = rng.permutation(self.record.recent(self.actors.tick, ticks).ravel())
        value.notice(self.record.source, rows, scale)
        for first in range(0, len(rows), settings.batch):
            picks = rows[first : first + settings.batch]
            errors = value.batches.forward(self.record.source, picks) - self._targets[picks] / scale
            value.batches.slopes[: len(picks)] = errors / settings.batch
            value.descend(annealed(settings, self.steps))
        self.actors.weights[:] = self.weights()

    def weights(self) -> Floats:
        return self._value.for_play()

    def challengers(self) -> Floats:
        return self._value.average_and_latest()


def _lambda_returns(rows: Any, span: Ints, targets: Floats, discount: float, trace: float) -> int:
    """A position's target is what its best move promised. Where that move was made, what followed is blended in."""
    players = targets.shape[1]
    for lane in range(span[2]):
        for back in range(1, span[1] + 1):
            row, later = row_at(rows, span, back, lane), row_at(rows, span, back - 1, lane)
            follows = rows.follows[row]
            is_known = follows == ENDS or (follows != BREAKS_OFF and back > 1)
            for k in range(players):
                seat, target = (rows.seat[row] + k) % players, float(rows.best[row * players + k])
                if rows.greedy[row] and is_known:
                    happened = float(rows.gains[row * players + seat])
                    if follows != ENDS:
                        happened += discount * targets[later, (seat + players - rows.seat[later]) % players]
                    target += trace * (happened - target)
                targets[row, k] = target
    return 0
