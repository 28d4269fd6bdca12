"""A network learns the moves and values of a teacher, or of recorded games."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.native.primitives import Floats, Ints
from outplay.networks.batches import batches_for
from outplay.networks.descent import State
from outplay.networks.guide import Guide
from outplay.networks.layout import Layout
from outplay.reinforcement.lessons import Moves, lessons_from
from outplay.reinforcement.pupil import annealed
from outplay.reinforcement.replay import Replay, keys_of
from outplay.reinforcement.studies import Studies
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_GROWTH, _SHORTEST, _LONGEST = 0.1, 64, 50_000  # An iteration adds this share to the moves so far, within these limits.
_MOST_TO_TEST = 4096
_FEW_NEW, _NEARLY_ALL = 0.02, 0.99  # Of an iteration's moves, and of the trained positions.
_MOVES, _IS_RELEASED, _ON_HELD_OUT, _ON_TRAINED, _VALUE_ERROR = range(5)  # Places in `tally`.


@dataclass(frozen=True)
class ImitationSettings:
    teacher: str | None = setting(None, "Any agent, whose moves and values are learned.")
    file: str | None = setting(None, "In place of a teacher, a file with a game on each line.")
    exploration: float = setting(0.4, "The mean share of the teacher's moves that a random one replaces.", 0, 1)
    opening: int = setting(0, "Random first moves, about which the teacher is not asked.", 0, 1_000_000)
    longest: int = setting(1000, "The teacher's games are cut short after this many moves.", 1, 1_000_000)
    held_out: float = setting(0.1, "The share of positions that measure agreement, and are not trained on.", 0, 0.9)
    discount: float = setting(1.0, "What a reward is worth for each move that it is delayed.", 0, 1)
    symmetries: bool = setting(False, "Learn each position in the symmetric views that the game declares.")
    replay: float = setting(96, "Megabytes of positions to learn from.", 0.01, 60_000)
    reuse: float = setting(32.0, "Positions that are learned from for each of the teacher's moves.", 0.01, 10_000)
    batch: int = setting(128, "Positions in one step of descent.", 1, 65_536)
    value_weight: float = setting(0.5, "How much the values count in the loss, beside the moves.", 0, 1000)
    rate: float = setting(0.004, "Adam's first step size.", 0, 10)
    annealing: int = setting(50_000, "The moves after which the step size has halved.", 1)

    def __post_init__(self) -> None:
        if (self.teacher is None) == (self.file is None):
            raise OutplayError("imitate learns from one source. Give --set teacher=AGENT, or else --set file=GAMES.")


class Source(Protocol):
    def demonstrate(self, count: int, rng: np.random.Generator, known: Replay) -> Moves | None:
        """Whole games, of about this many moves in all. None if it has no more."""


class Imitation(Studies):
    """A position is held out by its hash, so it is on the same side however often and in whichever view it is met."""

    Settings = ImitationSettings

    def __init__(
        self,
        opposition: Opposition,
        settings: ImitationSettings,
        seed: int,
        start: Floats | None,
        guide: Guide,
        source: Source,
    ) -> None:
        super().__init__(opposition, settings, seed, start, guide)
        self._source, self._tester = source, batches_for(guide.network, self.weights[:-1], 256)
        self.tally = np.array([0, 0, math.nan, math.nan, math.nan])

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        return {"discount": 0.99, "exploration": 0.1} if runner.spec.players == 1 else {}

    def iterate(self, iteration: int) -> tuple[float, int]:
        settings, tally, replay, before = self.settings, self.tally, self.replay, self.replay.added
        rng = generator(self.seed, Purpose.BATCHES, iteration)
        count = int(min(max(_GROWTH * tally[_MOVES], _SHORTEST), _LONGEST))
        if moves := self._source.demonstrate(count, rng, replay):
            replay.add(lessons_from(moves, self.guide, trace=0), replay.capacity)
            if settings.file and replay.added > replay.capacity:
                raise OutplayError(f"{settings.file} has more positions than fit in the replay. Raise that setting.")
        held_out, trained = self._split()
        rows = np.concatenate([held_out, trained]) if tally[_IS_RELEASED] else trained
        steps = math.ceil(count * settings.reuse / settings.batch)
        self.student.study(rows, steps, annealed(settings, tally[_MOVES]), rng, self.brake.check)
        self.weights, self.games_per_iteration = self.student.averaged(0), count // 2
        tally[_MOVES] += count
        tally[_ON_TRAINED], _ = self._test(rows, rng)
        if not tally[_IS_RELEASED]:
            tally[_ON_HELD_OUT], tally[_VALUE_ERROR] = self._test(held_out, rng)
            # The figure can no longer improve, and a perfect copy needs every position.
            tally[_IS_RELEASED] = tally[_ON_TRAINED] >= _NEARLY_ALL and replay.added - before <= _FEW_NEW * count
        return float(np.nan_to_num(tally[_ON_TRAINED])), len(moves.game) if moves else 0

    def measures(self) -> dict[str, float]:
        names = {_ON_HELD_OUT: "held-out agreement", _ON_TRAINED: "trained agreement", _VALUE_ERROR: "value error"}
        return {name: float(self.tally[place]) for place, name in names.items() if not math.isnan(self.tally[place])}

    def _split(self) -> tuple[Ints, Ints]:
        rows = self.replay.latest(self.replay.capacity)
        keys, (observations, policies, _) = self.replay.keys[rows].view(np.uint64), self.replay.rows
        for inputs, actions in list(zip(*self.symmetries, strict=True))[1:]:
            seen = (np.ascontiguousarray(a[rows[:, None], b]) for a, b in ((observations, inputs), (policies, actions)))
            keys = np.minimum(keys, keys_of(*seen).view(np.uint64))
        is_held_out = keys % 1000 < 1000 * self.settings.held_out
        return rows[is_held_out], rows[~is_held_out]

    def _test(self, rows: Ints, rng: np.random.Generator) -> tuple[float, float]:
        """How often its move is one of the teacher's likeliest, and its mean error in the mover's value."""
        if not len(rows):
            return math.nan, math.nan
        rows = rng.choice(rows, min(len(rows), _MOST_TO_TEST), replace=False)
        (observations, policies, values), actions = self.replay.rows, self.guide.outputs
        self._tester.weights[:] = self.weights[:-1]
        outputs, wanted = self._tester.predict(observations, rows), policies[rows]
        chosen = np.where(wanted >= 0, outputs[:, :actions], -np.inf).argmax(1)
        agrees = wanted[np.arange(len(rows)), chosen] >= wanted.max(1) - 1e-6
        errors = np.abs(self.weights[-1] * np.tanh(outputs[:, actions]) - values[rows, 0])
        return float(agrees.mean()), math.nan if np.isnan(errors).all() else float(np.nanmean(errors))

    def state(self) -> State:
        return super().state() | {"tally": self.tally.copy()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.tally[:] = state["tally"]
