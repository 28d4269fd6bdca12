"""A `Guide` that learns from a replay, by cross-entropy on both its policy and its values."""

import math
from collections.abc import Callable

import numpy as np

from outplay.engine.hardware import Hardware
from outplay.native.devices import CPU, Device
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.networks.descent import State
from outplay.networks.guide import Guide
from outplay.reinforcement.pupil import Pupil
from outplay.reinforcement.replay import Replay
from outplay.search.guidance import squashed
from outplay.search.symmetries import Symmetries

_STAKE, _VALUE_WEIGHT, _POLICY_LOSS, _VALUE_LOSS = range(4)  # Places in `numbers`.
_STEPS_BETWEEN_SNAPSHOTS = 8
_ROWS_NOTICED = 256


class Student:
    """It sees each lesson in one of its symmetric views, at random."""

    def __init__(
        self,
        guide: Guide,
        start: Floats | None,
        replay: Replay,
        symmetries: Symmetries,
        batch: int,
        value_weight: float,
        rng: np.random.Generator,
        device: Device = CPU,
    ) -> None:
        self._guide, self._replay, self._views = guide, replay, len(symmetries.inputs)
        self.pupil = Pupil(guide.network, None if start is None else start[:-1], batch, rng, 0.1, Hardware(device))
        self._source, self._picks = np.zeros((batch, guide.inputs), np.float32), np.zeros((2, batch), np.int64)
        self._numbers = np.array([1.0 if start is None else start[-1], value_weight, 0, 0])
        self._working = self._numbers.copy()  # Those of a study that may yet be cut short.
        self.pupil.prepare(self._source)
        batches, rows = self.pupil.batches, replay.rows
        self._gather = Kernel(_gather).bind(rows.observations, symmetries.inputs, self._picks, self._source)
        targets = rows.policies, rows.values, replay.counts, symmetries.actions
        self._find_slopes = Kernel(_slopes).bind(*targets, self._picks, batches.outputs, batches.slopes, self._working)

    def study(self, rows: Ints, steps: int, rate: float, rng: np.random.Generator, check: Callable[[], None]) -> None:
        """Take steps of descent on these rows of the replay. `check` may end that by raising."""
        if not len(rows) or not steps:
            return
        pupil, (_, batch), lessons = self.pupil, self._picks.shape, self._replay.rows
        pupil.notice(lessons.observations, rng.choice(rows, _ROWS_NOTICED))
        largest = float(np.nanmax(np.abs(lessons.values[rows]), initial=0))
        self._working[[_STAKE, _POLICY_LOSS, _VALUE_LOSS]] = largest or self._numbers[_STAKE], 0, 0
        picks = np.stack([rng.choice(rows, (steps, batch)), rng.integers(self._views, size=(steps, batch))], 1)
        cases = np.arange(batch)
        for step in range(steps):
            self._picks[:] = picks[step]
            self._gather()
            pupil.batches.forward(self._source, cases)
            self._find_slopes()
            pupil.descend(rate)
            if (steps - step) % _STEPS_BETWEEN_SNAPSHOTS == 0:
                pupil.for_play()
                check()
        self._working[[_POLICY_LOSS, _VALUE_LOSS]] /= steps
        self._numbers[:] = self._working

    def averaged(self, carried: float) -> Floats:
        """As an agent takes them, the mean weights since the last call, and the share of that call's `carried` over."""
        return self._guide.joined(self.pupil.average_and_latest(carried)[0], self._numbers[_STAKE])

    def losses(self) -> dict[str, float]:
        """In the latest study: the policy's cross-entropy, and the values' mean square error, out of the stake."""
        return {"policy loss": float(self._numbers[_POLICY_LOSS]), "value loss": float(self._numbers[_VALUE_LOSS])}

    def state(self) -> State:
        return self.pupil.state() | {"student": self._numbers.copy()}

    def restore(self, state: State) -> None:
        self.pupil.restore(state)
        self._numbers[:] = state["student"]


def _gather(observations: Floats, views: Ints, picks: Ints, source: Floats) -> int:
    """`picks` has a row of lessons, and one of views."""
    for case in range(len(source)):
        seen, view = observations[picks[0, case]], views[picks[1, case]]
        for i in range(len(seen)):
            source[case, i] = seen[view[i]]
    return 0


def _slopes(
    policies: Floats,
    values: Floats,
    counts: Floats,
    views: Ints,
    picks: Ints,
    outputs: Floats,
    slopes: Floats,
    numbers: np.ndarray,
) -> int:
    """A lesson that was met many times counts for more, by the logarithm. Illegal actions have no part in a softmax."""
    actions, share = policies.shape[1], 1 / len(outputs)
    for case in range(len(outputs)):
        row, view = picks[0, case], views[picks[1, case]]
        policy, weight, highest, total = policies[row], share * (1 + math.log(1.0 * counts[row])), -np.inf, 0.0
        for action in range(actions):
            if policy[view[action]] >= 0:
                highest = max(highest, 1.0 * outputs[case, action])
        for action in range(actions):
            slopes[case, action] = 0
            if policy[view[action]] >= 0:
                slopes[case, action] = math.exp(max(outputs[case, action] - highest, -30.0))
                total += slopes[case, action]
                numbers[_POLICY_LOSS] += share * policy[view[action]] * (highest - outputs[case, action])
        numbers[_POLICY_LOSS] += share * math.log(total)
        for action in range(actions):
            slopes[case, action] = weight * (slopes[case, action] / total - max(1.0 * policy[view[action]], 0.0))
        for k in range(values.shape[1]):
            error = squashed(outputs[case, actions + k]) - values[row, k] / numbers[_STAKE]
            error = error if error == error else 0.0
            slopes[case, actions + k] = weight * numbers[_VALUE_WEIGHT] * error
            numbers[_VALUE_LOSS] += share * error * error / values.shape[1]
    return 0
