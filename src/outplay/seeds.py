"""Independent streams of chance from one seed. Games that choose an agent are never the games that score it."""

import enum

import numpy as np
from numpy.typing import NDArray

from outplay.settings import whole_number


class Purpose(enum.IntEnum):
    """Saved runs depend on these numbers."""

    BREEDING = 1
    TRAINING = 2
    SCREENING = 3
    DUEL = 4
    TARGET = 5
    REPORT = 6
    EVALUATION = 7
    SURVEY = 8
    WEIGHTS = 9
    RIVALS = 10
    BATCHES = 11
    SPLITTING = 12


def checked_seed(seed: int) -> int:
    return whole_number("seed", seed, 0, 2**63 - 1)


def generator(seed: int, purpose: Purpose, iteration: int = 0) -> np.random.Generator:
    return np.random.default_rng([int(purpose), iteration, seed])


def game_seeds(count: int, seed: int, purpose: Purpose, iteration: int = 0) -> NDArray[np.int64]:
    return generator(seed, purpose, iteration).integers(2**63 - 1, size=count)
