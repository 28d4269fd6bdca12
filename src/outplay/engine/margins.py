"""What each player maximises. Python, the game compiler and kernels can all run this."""

from typing import Any


def margin_among(scores: Any, seat: int) -> float:
    """The seat's score, less the mean of the others'. Between two players, one margin is exactly minus the other."""
    others = 0.0
    for other in range(len(scores)):
        others += scores[other] if other != seat else 0.0
    return scores[seat] - others / max(len(scores) - 1, 1)
