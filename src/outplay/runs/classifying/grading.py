"""Summing up a classifier's answers against the true labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.primitives import Ints
from outplay.runs.classifying.dataset import MOST_CLASSES

_Z = 1.959964


@dataclass(frozen=True)
class Grade:
    """`low` and `high` bound the accuracy, at 95%. `balanced_accuracy` counts each class equally, however rare.

    `confusion[i][j]` counts the examples of `classes[i]` that were taken for `classes[j]`.
    """

    accuracy: float
    low: float
    high: float
    balanced_accuracy: float
    examples: int
    classes: list[Any] = field(repr=False)
    confusion: list[list[int]] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.accuracy:.2%} (95%: {self.low:.2%} to {self.high:.2%}) on {self.examples:,} examples"

    @classmethod
    def of(cls, classes: Sequence[Any], guesses: Ints, labels: NDArray[Any]) -> Grade:
        """A guess is a place in `classes`. Labels that are not among those are added, and are always missed."""
        classes, (distinct, which) = list(classes), np.unique(labels, return_inverse=True)
        if len(distinct) > MOST_CLASSES:
            raise OutplayError(f"These labels have {len(distinct):,} values, and the limit is {MOST_CLASSES:,}.")
        places = {_key(name): place for place, name in enumerate(classes)}
        for name in distinct.tolist():
            if places.setdefault(_key(name), len(classes)) == len(classes):
                classes.append(name)
        truths = np.array([places[_key(name)] for name in distinct.tolist()])[which]
        confusion = np.bincount(truths * len(classes) + guesses, minlength=len(classes) ** 2).reshape(len(classes), -1)
        count, totals = len(truths), confusion.sum(1)
        accuracy = float(confusion.trace() / count)
        balanced = float((confusion.diagonal()[totals > 0] / totals[totals > 0]).mean())
        return cls(accuracy, *_wilson_interval(accuracy, count), balanced, count, classes, confusion.tolist())


def _key(label: Any) -> str:
    """The same for 1, 1.0 and "1", since one file's labels may be read as numbers and another's as text."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    middle = (share * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(share * (1 - share) * count + _Z**2 / 4) / (count + _Z**2)
    return max(middle - half, 0.0), min(middle + half, 1.0)
