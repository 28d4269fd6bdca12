"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantage estimation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.runner import Runner
from outplay.engine.threads import Threads
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.native.spreading import parts_of
from outplay.networks.dense import Dense
from outplay.networks.layout import Layout
from outplay.networks.modules import TorchLayout
from outplay.networks.sprites import Sprites
from outplay.reinforcement.actors import State
from outplay.reinforcement.pupil import Pupil, annealed
from outplay.reinforcement.record import END, RIVAL, UNKNOWN, row_at
from outplay.reinforcement.sequences import sequence_batches
from outplay.reinforcement.trainer import Reinforcement, ReinforcementSettings
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_CLIP, _ENTROPY, _BATCH = range(3)
_LEAST_BATCH, _BATCHES_IN_A_ROUND = 256, 8
_LEAST_WORK_FOR_THREADS = 4_000_000  # In moves times weights.
_MOST_NUMBERS_IN_A_ROUND, _MOST_PIXELS, _MOST_NUMBERS_ON_GPU = 8_000_000, 2**26, 200_000_000
_FOR_PICTURES = {"rate": 0.0006, "discount": 0.98, "trace": 0.88, "ticks": 64, "batch": 256}
_FOR_SPRITES = {"rate": 0.0015, "discount": 0.99, "trace": 0.92, "entropy": 0.03, "batch": 512}
_FOR_SLOW_SPRITES = {"lanes": 16, "epochs": 4, "batch": 256, "discount": 0.98, "trace": 0.88, "entropy": 0.015}


@dataclass(frozen=True)
class PPOSettings(ReinforcementSettings):
    ticks: int = setting(512, "The most moves in each lane between updates.", 1, 65_536)
    trace: float = setting(0.95, "GAE's lambda: 0 trusts the critic alone, and 1 what really happened.", 0, 1)
    epochs: int = setting(2, "Passes over each round's moves.", 1, 1000)
    batch: int = setting(1024, "The most moves in one step of descent. Early steps take fewer.", 1, 1_000_000)
    rate: float = setting(0.005, "Adam's first step size.", 0, 10)
    annealing: int = setting(1_000_000, "The moves after which the step size and the entropy bonus have halved.", 1)
    clip: float = setting(0.2, "How far a move's probability may change in a round, as a share of itself.", 0, 100)
    entropy: float = setting(0.02, "The first bonus for keeping the policy varied, which is how it explores.", 0, 100)


class PPO(Reinforcement):
    """The actor gives each action's logit, and the critic the value of a position. They learn on a thread each."""

    Settings, samples = PPOSettings, True

    def __init__(self, opposition: Opposition, settings: PPOSettings, seed: int, start: Floats | None) -> None:
        super().__init__(opposition, settings, seed)
        layout, rng, rows = opposition.layout, generator(seed, Purpose.WEIGHTS), self.record.rows
        hardware, played, device = opposition.hardware, self.record.played, self.record.device
        self._actor = self.parts["actor"] = Pupil(layout, start, settings.batch, rng, 0.01, hardware)
        self._critic = self.parts["critic"] = Pupil(_critic_for(layout), None, settings.batch, rng, 0.1, hardware)
        self._threads, self._numbers = Threads(opposition.threads), np.array([settings.clip, 0, settings.batch], float)
        self._values, self._advantages, self._returns = np.zeros((3, len(self.record.source)), np.float32)
        decays = float(settings.discount), float(settings.trace)
        self._estimate = Kernel(_advantages).bind(rows, self.record.span, self._values, self._advantages, *decays)
        self._twins = [(own, device.array(own)) for own in (self._advantages, self._returns, self._numbers)]
        (_, advantages), (_, returns), (_, numbers) = self._twins
        actor, critic = self._actor.batches, self._critic.batches
        self._actor_slopes = device.kernel(_clipped_slopes).bind(
            played, advantages, numbers, actor.job, actor.picks, actor.outputs, actor.slopes, parts=settings.batch
        )
        self._critic_slopes = device.kernel(_value_slopes).bind(
            returns, numbers, critic.job, critic.picks, critic.outputs, critic.slopes, parts=settings.batch
        )
        for pupil in self._actor, self._critic:
            pupil.prepare(self.record.source)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        def ticks_within(numbers: int) -> int:
            return min(max(numbers // (PPOSettings.lanes * layout.inputs), 64), PPOSettings.ticks)

        if isinstance(layout, TorchLayout):  # It learns from few moves, so it needs a short horizon's clearer signal.
            return {"lanes": 16 if frugal else 32} | _FOR_PICTURES
        if isinstance(layout, Sprites):
            return _FOR_SPRITES | {"ticks": ticks_within(_MOST_PIXELS)} | (_FOR_SLOW_SPRITES if frugal else {})
        ticks = ticks_within(_MOST_NUMBERS_IN_A_ROUND)
        bold = {"rate": 0.01, "annealing": 250_000, "entropy": 0.04} if layout.weights < 2000 and not frugal else {}
        return {"ticks": ticks, **bold} | ({"lanes": 16, "epochs": 6, "annealing": 200_000} if frugal else {})

    @classmethod
    def defaults_for_game(cls, runner: Runner, layout: Layout) -> dict[str, Any]:
        """With bold steps, mixed strategies circle for ever."""
        return {"entropy": 0.1, "clip": 0.05, "rate": 0.002, "annealing": 100_000} if cls.mixes(runner.spec) else {}

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        sees_pictures = isinstance(layout, TorchLayout | Sprites)
        lanes = int(np.clip(_MOST_NUMBERS_ON_GPU // (64 * layout.inputs), 32, 256 if sees_pictures else 1024))
        return {"lanes": lanes, "ticks": 64, "batch": 8 * lanes, "annealing": 4_000_000}

    def learn(self, ticks: int, rng: np.random.Generator) -> None:
        settings, record, scale = self.settings, self.record, self.reward_scale()
        record.credit(self.actors.tick, ticks)
        seen = record.recent(self.actors.tick + 1, ticks + 1).ravel()
        seen = seen[record.rows.who[seen] != RIVAL]
        rows = seen[record.rows.later[seen] != UNKNOWN]
        if not len(rows):
            return
        if not self._actor.adam.steps:  # The first policy is almost uniform however its inputs are scaled.
            self._notice(rows)
        self._values[seen] = self._critic.batches.predict(record.source, seen).mean(1) * scale
        self._estimate()
        advantages = self._advantages[rows]
        self._returns[rows] = (advantages + self._values[rows]) / scale
        self._advantages[rows] = (advantages - advantages.mean()) / (advantages.std() + 1e-4 * scale)
        rate = annealed(settings, self.steps)
        self._numbers[_ENTROPY] = settings.entropy * (1 if self.opposition.mixed else rate / (settings.rate or 1))
        self._numbers[_BATCH] = min(max(len(rows) // _BATCHES_IN_A_ROUND + 1, _LEAST_BATCH), settings.batch)
        for own, twin in self._twins if record.device.is_gpu else ():
            twin[:] = record.device.array(own)
        actors_rng, critics_rng = rng.spawn(2)
        lessons = [
            lambda: self._descend(self._actor, self._actor_slopes, rows, actors_rng, rate),
            lambda: self._descend(self._critic, self._critic_slopes, rows, critics_rng, rate),
        ]
        is_brief = len(rows) * settings.epochs * self._actor.layout.weights < _LEAST_WORK_FOR_THREADS
        self._threads.run(lessons, self.opposition.brake.pull, is_brief or self._actor.batches.device.is_gpu)
        self._notice(rows)
        self.actors.weights[:] = self.weights()

    def weights(self) -> Floats:
        return self._actor.for_play()

    def challengers(self) -> Floats:
        """Players who mix their moves circle an equilibrium, and only a long average lies near it."""
        both = self._actor.average_and_latest(0.85 * self.opposition.mixed)
        is_slow_to_judge = isinstance(self._actor.layout, TorchLayout)
        return both[:1] if self.opposition.mixed or is_slow_to_judge else both

    def restore(self, state: State) -> None:
        super().restore(state)
        self._critic.see_as(self._actor)

    def _notice(self, rows: Ints) -> None:
        self._actor.notice(self.record.source, rows)
        self._critic.see_as(self._actor)

    def _descend(self, pupil: Pupil, find_slopes: Any, rows: Ints, rng: np.random.Generator, rate: float) -> None:
        for _ in range(self.settings.epochs):
            self.opposition.brake.check()
            for picks, steps in self._minibatches(rows, rng, bool(pupil.layout.memory)):
                pupil.batches.forward(self.record.source, picks, steps)
                find_slopes()
                pupil.descend(rate)

    def _minibatches(self, rows: Ints, rng: np.random.Generator, recurrent: bool) -> Iterator[tuple[Ints, Ints | None]]:
        size = int(self._numbers[_BATCH])
        if recurrent:
            yield from sequence_batches(self.record, rows, size, rng)
            return
        order, count = rng.permutation(rows), -(-len(rows) // size)
        for index in range(count):
            yield order[index::count], None


def _critic_for(actor: Layout) -> Layout:
    """A position's value is the mean of the critic's outputs. It sees the actor's memory, and has none of its own."""
    if isinstance(actor, Dense):
        return Dense((actor.widths[0], *(actor.hidden or (64,)), 1), actor.activation, rows=actor.rows)
    return actor


def _advantages(rows: Any, span: Ints, values: Floats, advantages: Floats, discount: float, trace: float) -> int:
    for lane in range(span[2]):
        for back in range(span[1] + 1):
            row = row_at(rows, span, back, lane)
            later = rows.later[row]
            if later == UNKNOWN:
                advantages[row] = 0
            else:
                ahead = 0.0 if later == END else discount * (values[later] + trace * advantages[later])
                advantages[row] = rows.reward[row] + ahead - values[row]
    return 0


def _clipped_slopes(
    rows: Any, advantages: Floats, numbers: Any, job: Ints, picks: Ints, logits: Floats, slopes: Floats
) -> int:
    """Of -min(ratio * advantage, clip(ratio) * advantage) - bonus * entropy, over the legal actions alone."""
    actions = logits.shape[1]
    for case in parts_of(job[0]):
        row, highest, total, weighted = picks[case], -np.inf, 0.0, 0.0
        for action in range(actions):
            if rows.legal[row * actions + action]:
                highest = max(highest, logits[case, action])
        for action in range(actions):
            gap = logits[case, action] - highest
            slopes[case, action] = math.exp(np.float32(gap)) if rows.legal[row * actions + action] else 0.0
            total, weighted = total + slopes[case, action], weighted + slopes[case, action] * gap
        taken, advantage = rows.action[row], advantages[row]
        ratio = slopes[case, taken] / total / rows.chance[row]
        is_clipped = ratio > 1 + numbers[_CLIP] if advantage > 0 else ratio < 1 - numbers[_CLIP]
        pull = 0.0 if is_clipped else advantage * min(ratio, 3.0)
        for action in range(actions):
            chance, surprise = slopes[case, action] / total, logits[case, action] - highest - weighted / total
            slope = pull * (chance - (action == taken)) + numbers[_ENTROPY] * chance * surprise
            slopes[case, action] = slope / numbers[_BATCH]
    return 0


def _value_slopes(returns: Floats, numbers: Any, job: Ints, picks: Ints, outputs: Floats, slopes: Floats) -> int:
    width = outputs.shape[1]
    for case in parts_of(job[0]):
        error = -float(returns[picks[case]])
        for j in range(width):
            error += outputs[case, j] / width
        for j in range(width):
            slopes[case, j] = error / (width * numbers[_BATCH])
    return 0
