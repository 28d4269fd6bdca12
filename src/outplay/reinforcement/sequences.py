"""Batches for a network with a memory: runs of one player's consecutive turns, packed as `backprop` takes them."""

from collections.abc import Iterator

import numpy as np

from outplay.native.primitives import Ints
from outplay.reinforcement.record import Record

_LONGEST = 64  # A longer run is split, and its later parts start from the memory that play recorded.


def sequence_batches(record: Record, rows: Ints, size: int, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Each of `rows` once, in batches of at most `size`. With each batch come the counts of its steps."""
    wanted = np.zeros(len(record.source) + 2, bool)  # The two extra places are those of END and UNKNOWN.
    wanted[rows] = True
    later = np.where(wanted[record.rows.later], record.rows.later, -1)
    wanted[later[rows]] = False
    turns = [rng.permutation(np.flatnonzero(wanted))]  # The first turns, then what follows each, or -1.
    while (turns[-1] >= 0).any():
        turns.append(np.where(turns[-1] >= 0, later[turns[-1]], -1))
    longest = min(max(size // 4, 1), _LONGEST)
    grid = np.pad(turns, ((0, -len(turns) % longest), (0, 0)), constant_values=-1)
    grid = np.concatenate(grid.reshape(len(grid) // longest, longest, -1), axis=1)
    lengths = (grid >= 0).sum(0)
    ends, first = np.cumsum(lengths), 0
    while first < len(ends) and (done := ends[first] - lengths[first]) < len(rows):
        last = int(np.searchsorted(ends, done + size, "right"))
        block = grid[:, first + np.argsort(-lengths[first:last], kind="stable")]
        counts = (block >= 0).sum(1)
        yield block[block >= 0], counts[counts > 0]
        first = last
