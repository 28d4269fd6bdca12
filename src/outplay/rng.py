"""A game's only source of chance. The compiler reads this file too, so both ways of running draw the same numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.bits import add, multiply, shift_right, wrap

Size = int | tuple[int, ...] | None

# SplitMix64 (Steele, Lea and Flood, 2014): a counter and a mixing function, so a stream is one word.
_STRIDE = wrap(0x9E3779B97F4A7C15)
_FIRST = wrap(0xBF58476D1CE4E5B9)
_SECOND = wrap(0x94D049BB133111EB)


def mix(word: int) -> int:
    """Scramble a 64-bit word. No two words give the same result."""
    word = multiply(word ^ shift_right(word, 30), _FIRST)
    word = multiply(word ^ shift_right(word, 27), _SECOND)
    return word ^ shift_right(word, 31)


class Rng:
    """A stream of random numbers, with the names and meanings of `numpy.random.Generator`."""

    def __init__(self, seed: int = 0) -> None:
        self._restart(seed)

    def random(self, size: Size = None) -> Any:
        """A float from 0 up to, but not including, 1."""
        if size is not None:
            return _filled(size, np.float64, self._fraction)
        return self._fraction()

    def integers(
        self, low: int, high: int | None = None, size: Size = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Any:
        """An integer from `low` up to, but not including, `high`; with one bound, from 0 up to it."""
        first = 0 if high is None else int(low)
        count = int(low if high is None else high) - first + endpoint
        if count <= 0:
            raise ValueError("rng.integers has nothing to draw from: the upper bound must be above the lower")
        if size is not None:
            return _filled(size, dtype, lambda: first + self._below(count))
        return first + self._below(count)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Any:
        """A float from `low` up to `high`."""
        return low + (high - low) * self.random(_size_for(size, low, high))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Any:
        """A float from the normal distribution with mean `loc` and standard deviation `scale`."""
        shape = _size_for(size, loc, scale)
        return loc + scale * (self._gaussian() if shape is None else _filled(shape, np.float64, self._gaussian))

    def chance(self, p: float) -> bool:
        """True with probability `p`."""
        return bool(self._fraction() < p)

    def choice(self, a: Any, size: Size = None, replace: bool = True, p: Any = None) -> Any:
        """An item of the sequence `a`, or a number below the integer `a`, with probabilities `p` if given."""
        count = int(a) if isinstance(a, (int, np.integer)) else len(a)
        if count <= 0:
            raise ValueError("rng.choice has nothing to choose from")
        if p is not None and (len(p) != count or abs(sum(p) - 1) > 1e-4 or min(p) < 0):
            raise ValueError("rng.choice needs one probability for each item, and they must add up to 1")
        if size is None:
            index = self._below(count) if p is None else self._weighted(p)
            return index if isinstance(a, (int, np.integer)) else a[index]
        indices = self._several(count, size, replace, p)
        return indices if isinstance(a, (int, np.integer)) else np.asarray(a)[indices]

    def shuffle(self, x: Any) -> None:
        """Put a list, or the rows of an array, in random order."""
        for last in range(len(x) - 1, 0, -1):
            other = self._sampled_below(last + 1)
            if isinstance(x, np.ndarray) and x.ndim > 1:
                x[last], x[other] = x[other].copy(), x[last].copy()
            else:
                x[last], x[other] = x[other], x[last]

    def permutation(self, x: Any) -> Any:
        """A shuffled copy of an array, or of `np.arange(x)`."""
        items = np.arange(x) if isinstance(x, (int, np.integer)) else np.array(x)
        self.shuffle(items)
        return items

    def _restart(self, seed: int) -> None:
        self._counter = mix(wrap(seed))

    def _word(self) -> int:
        self._counter = add(self._counter, _STRIDE)
        return mix(self._counter)

    def _fraction(self) -> float:
        return shift_right(self._word(), 11) * 2.0**-53

    def _gaussian(self) -> float:
        return math.sqrt(-2.0 * math.log(1.0 - self._fraction())) * math.cos(math.tau * self._fraction())

    def _below(self, count: int) -> int:
        return self._sampled_below(count)

    def _sampled_below(self, count: int) -> int:
        if count < 1 << 20:  # A multiplication is quicker than a division, and biased by under 2**-23 here.
            return (shift_right(self._word(), 21) * count) >> 43
        return shift_right(self._word(), 1) % count

    def _weighted(self, weights: Any) -> int:
        left = self._fraction() * float(sum(weights))
        chosen = 0
        for index, weight in enumerate(weights):
            if weight > 0:
                chosen = index
                left -= float(weight)
                if left < 0:
                    break
        return chosen

    def _several(self, count: int, size: Any, replace: bool, p: Any) -> Any:
        indices = np.zeros(size, np.int64)
        picks = indices.reshape(-1)
        if p is not None:
            weights = np.array(p, np.float64)
            if not replace and len(picks) > np.count_nonzero(weights):
                raise ValueError("rng.choice cannot take more items than there are, with replace=False")
            for pick in range(len(picks)):
                picks[pick] = self._weighted(weights)
                weights[picks[pick]] *= replace
        elif replace:
            for pick in range(len(picks)):
                picks[pick] = self._below(count)
        else:
            if len(picks) > count:
                raise ValueError("rng.choice cannot take more items than there are, with replace=False")
            pool = np.arange(count)
            for pick in range(len(picks)):
                other = pick + self._below(count - pick)
                picks[pick], pool[other] = pool[other], pool[pick]
        return indices


def _filled(size: Any, dtype: Any, draw: Callable[[], float]) -> Any:
    drawn = np.zeros(size, dtype)
    flat = drawn.reshape(-1)
    for index in range(len(flat)):
        flat[index] = draw()
    return drawn


def _size_for(size: Size, first: Any, second: Any) -> Size:
    """As in NumPy, array parameters ask for one draw an element."""
    if size is None and (isinstance(first, np.ndarray) or isinstance(second, np.ndarray)):
        return (first + second).shape
    return size
