"""A ring of recent lessons. Those of one position are merged, so that a common opening does not crowd out the rest."""

from typing import Any

import numpy as np

from outplay.bits import add, multiply, shift_right, wrap
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints, float_bits
from outplay.native.structs import aligned_zeros
from outplay.networks.descent import State
from outplay.networks.guide import Guide
from outplay.reinforcement.lessons import Lessons
from outplay.resources import require_memory
from outplay.rng import mix

ABSENT = -1
_MOST_KEPT = 4  # What earlier merges count for beside new lessons, since they came from a weaker player.
_LEAST_SLOTS = 1 << 21  # Positions that share a slot in the index are not merged.
_ODD = wrap(0x9E3779B97F4A7C15)


class Replay:
    """`rows` has the `Lessons`, and `counts` how many were merged in each. The nth to be added is row n % capacity."""

    def __init__(self, guide: Guide, megabytes: float) -> None:
        widths = guide.inputs, guide.outputs, guide.values
        require_memory(4 * megabytes * 2**20, "The replay", "Lower its setting.")
        self.capacity = max(int(megabytes * 2**20) // (4 * sum(widths) + 12), 16)
        self.rows = Lessons(*(aligned_zeros((self.capacity, width), np.float32) for width in widths))
        self.counts, self.keys = aligned_zeros(self.capacity, np.float32), aligned_zeros(self.capacity, np.int64)
        self._added, self._index = np.zeros(1, np.int64), aligned_zeros(max(4 * self.capacity, _LEAST_SLOTS), np.int64)

    @property
    def added(self) -> int:
        return int(self._added[0])

    def latest(self, count: int) -> Ints:
        """Their rows, oldest first."""
        return np.arange(self.added - min(count, self.added, self.capacity), self.added) % self.capacity

    def add(self, lessons: Lessons, window: int) -> None:
        """A lesson is merged with one for the same position, if that is among the latest `window`."""
        keys = keys_of(lessons.observations, lessons.policies)
        own = self.counts, self.keys, self._index, self._added
        _ADD(*lessons, keys, *self.rows, *own, min(window, self.capacity))

    def row_of(self, key: int) -> int:
        number = self._index[_slot(key, len(self._index))] - 1
        return int(row) if number >= 0 and self.keys[row := number % self.capacity] == key else ABSENT

    def state(self) -> State:
        arrays = {**self.rows._asdict(), "counts": self.counts, "keys": self.keys}
        return {name: array[: self.added].copy() for name, array in arrays.items()} | {"added": self._added.copy()}

    def restore(self, state: State) -> None:
        self._added[:] = state["added"]
        for name, array in {**self.rows._asdict(), "counts": self.counts, "keys": self.keys}.items():
            array[: self.added] = state[name]
        Kernel(_rebuild)(self.keys, self._index, self.added)


def keys_of(observations: Floats, policies: Floats) -> Ints:
    """A hash of each observation, and of which actions are legal there."""
    _FILL_KEYS(observations, policies, keys := np.zeros(len(observations), np.int64))
    return keys


def _fill_keys(observations: Floats, policies: Floats, keys: Ints) -> int:
    for row in range(len(keys)):
        key = 0
        for i in range(observations.shape[1]):
            key = add(key, mix(float_bits(observations[row, i] + 0.0) ^ multiply(i + 1, _ODD)))
        for action in range(policies.shape[1]):
            key = add(key, mix(action + 1) * (policies[row, action] < 0))
        keys[row] = key
    return 0


def _slot(key: int, size: int) -> int:
    """In `index`, which holds one more than the number of the latest lesson to have had this slot."""
    return shift_right(shift_right(key, 33) * size, 31)


def _rebuild(keys: Ints, index: Ints, added: int) -> int:
    for number in range(max(added - len(keys), 0), added):
        index[_slot(keys[number % len(keys)], len(index))] = number + 1
    return 0


def _add(
    new_observations: Floats,
    new_policies: Floats,
    new_values: Floats,
    new_keys: Ints,
    observations: Floats,
    policies: Floats,
    values: Floats,
    counts: Floats,
    keys: Ints,
    index: Ints,
    added: Ints,
    window: int,
) -> int:
    for new in range(len(new_keys)):
        row = (index[_slot(new_keys[new], len(index))] - 1) % len(keys)
        if keys[row] == new_keys[new] and counts[row] > _MOST_KEPT:
            counts[row] = _MOST_KEPT
    for new in range(len(new_keys)):
        slot = _slot(new_keys[new], len(index))
        number = index[slot] - 1
        row = number % len(keys)
        if number < max(added[0] - window, 0) or keys[row] != new_keys[new]:
            row = added[0] % len(keys)
            added[0] += 1
            index[slot], keys[row], counts[row] = added[0], new_keys[new], 0
            _blend(observations, row, new_observations, new, 1.0)
        counts[row] += 1
        share = 1 / counts[row]
        _blend(policies, row, new_policies, new, share)
        _blend(values, row, new_values, new, share)
    return 0


def _blend(kept: Any, row: int, given: Any, new: int, share: float) -> None:
    """What is not known gives way to what is."""
    for i in range(kept.shape[1]):
        if share == 1 or kept[row, i] != kept[row, i]:
            kept[row, i] = given[new, i]
        elif given[new, i] == given[new, i]:
            kept[row, i] += share * (given[new, i] - kept[row, i])


_FILL_KEYS, _ADD = Kernel(_fill_keys), Kernel(_add)
