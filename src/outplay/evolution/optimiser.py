"""What every evolutionary method offers."""

import abc
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from outplay.engine.suited import Suited
from outplay.errors import OutplayError
from outplay.native.devices import Device
from outplay.native.primitives import Floats
from outplay.networks.graph import Graph
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRankPopulation

State = dict[str, NDArray[Any]]


class Optimiser(Suited, abc.ABC):
    """Maximises a fitness over flat vectors. The same seed and the same fitnesses give the same vectors.

    Its settings include `population` and `games`.
    """

    grows_graphs: ClassVar[bool] = False
    is_replicated: ClassVar[bool] = False  # Whether other processes make its candidates, instead of being sent them.

    def __init__(self, layout: Layout, settings: Any, seed: int, start: Floats | None = None) -> None:
        """The search begins around `start`, if it is given."""
        if isinstance(layout, Graph) != self.grows_graphs:
            raise OutplayError(
                "neat grows a network's shape, so it needs a graph, such as op.Graph((inputs, outputs))."
                if self.grows_graphs
                else "Only neat can evolve a graph. Use that method, or a network of a fixed shape."
            )
        self.layout, self.settings, self._seed, self._start = layout, settings, seed, start

    @classmethod
    def defaults_for_gpu(cls, layout: Layout) -> dict[str, Any]:
        """A GPU plays thousands of games in the time of one."""
        return {"games": 64}

    def move_to(self, device: Device) -> None:
        """Breed there from now on, if breeding is enough work. `ask` then gives that device's arrays."""
        return

    @abc.abstractmethod
    def ask(self) -> Floats | LowRankPopulation:
        """This generation's candidates, a row each. The array may be reused, and asking again gives the same rows."""

    @abc.abstractmethod
    def tell(self, fitness: NDArray[np.float64]) -> None:
        """Take each candidate's fitness, and move on to the next generation."""

    @abc.abstractmethod
    def favourites(self) -> Floats:
        """A few vectors, a row each, among which the best so far is likely to be."""

    @abc.abstractmethod
    def state(self) -> State:
        """All that `restore` needs. Later generations leave these arrays alone."""

    @abc.abstractmethod
    def restore(self, state: State) -> None: ...
