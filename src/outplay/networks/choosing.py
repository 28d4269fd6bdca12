"""Drawing an action from a network's outputs, for an agent that mixes its moves."""

import math
from typing import Any

from outplay.native.primitives import Floats

FRACTIONS = 1 << 19  # A draw is a whole number below this.


def sample(units: Floats, first: int, stride: int, allowed: Any, count: int, draw: int) -> int:
    """One of `allowed[:count]`, by the softmax of their outputs. An action's is `units[first + action * stride]`."""
    highest = units[first + allowed[0] * stride]
    for place in range(1, count):
        highest = max(highest, units[first + allowed[place] * stride])
    total = 0.0
    for place in range(count):
        total += math.exp(float(units[first + allowed[place] * stride]) - highest)
    left = total * (draw + 0.5) / FRACTIONS
    for place in range(count - 1):
        left -= math.exp(float(units[first + allowed[place] * stride]) - highest)
        if left < 0:
            return allowed[place]
    return allowed[count - 1]
