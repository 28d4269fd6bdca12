"""Intervals for the means of trials. Each trial counts once, however many games scored it."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

RISK = 0.05


@dataclass(frozen=True)
class Difference:
    """`mean` is the first's less the second's. `low`, `high` and `p` allow for the number of pairs compared."""

    first: str
    second: str
    mean: float
    low: float
    high: float
    p: float
    within_noise: bool

    def __str__(self) -> str:
        gap = f"{self.mean:.4g} (95%: {self.low:.4g} to {self.high:.4g})"
        if self.within_noise:
            return f"{self.first} and {self.second} are within the noise: they differ by {gap}."
        return f"{self.first} is better than {self.second}, by {gap}."


def interval(scores: Sequence[float]) -> tuple[float, float, float]:
    """The mean of two or more, and the ends of Student's 95% interval for it."""
    mean, reach = float(np.mean(scores)), float(stdtrit(len(scores) - 1, 1 - RISK / 2)) * math.sqrt(_variance(scores))
    return mean, mean - reach, mean + reach


def differences(scores: Mapping[str, Sequence[float]]) -> list[Difference]:
    """Welch's test for each pair. With Bonferroni's correction, the risk is that of any false verdict among them."""
    pairs, found = list(itertools.combinations(scores, 2)), []
    for first, second in pairs:
        a, b = scores[first], scores[second]
        gap, variance = float(np.mean(a) - np.mean(b)), _variance(a) + _variance(b)
        if variance:
            freedom = 1 / sum((_variance(each) / variance) ** 2 / (len(each) - 1) for each in (a, b))
            reach = float(stdtrit(freedom, 1 - RISK / 2 / len(pairs))) * math.sqrt(variance)
            p = min(2 * float(stdtr(freedom, -abs(gap) / math.sqrt(variance))) * len(pairs), 1.0)
        else:  # Every trial of each ended alike.
            reach, p = 0.0, float(math.isclose(a[0], b[0]))
        found.append(Difference(first, second, gap, gap - reach, gap + reach, p, p >= RISK))
    return found


def _variance(scores: Sequence[float]) -> float:
    """Of their mean. Centring on one of them makes it exactly 0 where all are equal."""
    return float(np.var(np.subtract(scores, scores[0]), ddof=1)) / len(scores)
