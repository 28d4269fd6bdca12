"""What every evolutionary method offers."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from outplay.native.primitives import Floats

State = dict[str, NDArray[Any]]


class Optimiser(Protocol):
    """Maximises a fitness over flat vectors. The same seed and the same fitnesses give the same vectors."""

    def ask(self) -> Floats:
        """This generation's candidates, a row each. The array is reused, and asking again gives the same rows."""

    def tell(self, fitness: NDArray[np.float64]) -> None:
        """Take each candidate's fitness, and move on to the next generation."""

    def favourites(self) -> Floats:
        """A few vectors, a row each, among which the best so far is likely to be."""

    def state(self) -> State:
        """All that `restore` needs. Later generations leave these arrays alone."""

    def restore(self, state: State) -> None: ...
