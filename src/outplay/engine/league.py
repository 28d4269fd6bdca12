"""Past champions, kept as opponents so that self-play cannot forget how to beat them."""

import numpy as np

from outplay.native.primitives import Floats

State = dict[str, np.ndarray]
_MOST_MEMBERS, _MOST_BYTES = 12, 8 << 20


class League:
    """`members` are oldest first, spread over the whole run. The last is the reigning champion."""

    def __init__(self) -> None:
        self.members: list[Floats] = []
        self._iterations: list[int] = []

    def admit(self, weights: Floats, iteration: int) -> None:
        members, iterations = [*self.members, weights], [*self._iterations, iteration]
        while len(members) > _MOST_MEMBERS or (len(members) > 2 and sum(m.nbytes for m in members) > _MOST_BYTES):
            crowded = 1 + int(
                np.argmin(np.subtract(iterations[2:], iterations[:-2]))
            )  # Its going leaves the least gap.
            del members[crowded], iterations[crowded]
        self.members, self._iterations = members, iterations

    def state(self) -> State:
        return dict(zip(map(str, self._iterations), self.members, strict=True))

    def restore(self, state: State) -> None:
        self._iterations = sorted(map(int, state))
        self.members = [state[str(iteration)] for iteration in self._iterations]
