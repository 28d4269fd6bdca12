"""A batch of games to play, and how they turned out."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from outplay.engine.lanes import CANDIDATE, OPENING, RANDOM, SEATS
from outplay.native.devices import Device, beside, library_of
from outplay.native.primitives import Floats, Ints
from outplay.networks.layout import BLOCK, Layout
from outplay.networks.low_rank import LowRankPopulation

Networks = Floats | Sequence[Floats]  # A row each. In a list, each item is one network or a block of rows.
Population = Floats | Sequence[Floats] | LowRankPopulation


class Outcomes(NamedTuple):
    """For each game: its length, how it finished (see `lanes`), and each seat's score. They may lie on a GPU."""

    steps: Ints
    endings: Ints
    scores: NDArray[np.float64]

    @classmethod
    def of(cls, results: Any) -> Outcomes:
        library = library_of(results)
        return cls(*(library.asarray(results[:, k], dtype=library.int64) for k in range(2)), results[:, 2:])  # type: ignore[call-arg]

    def scores_of(self, seats: Ints) -> NDArray[np.float64]:
        """In each game, the score of one seat. The games take `seats` in rotation."""
        if self.scores.shape[1] == 1:
            return self.scores[:, 0]
        games = library_of(self.scores).arange(len(self.scores), device=self.scores.device)
        return self.scores[games, beside(self.scores, seats)[games % len(seats)]]

    def margins(self, seats: Ints) -> NDArray[np.float64]:
        """That score, less the mean of the others'."""
        own, players = self.scores_of(seats), self.scores.shape[1]
        return own if players == 1 else own - (self.scores.sum(1) - own) / (players - 1)


class Recipe(Protocol):
    """How another process can make a population for itself, from much less than its weights."""

    def follow(self, layout: Layout, notes: dict[str, Any]) -> Population | None:
        """None if that needs `in_full`. `notes` lasts from one generation to the next."""

    def in_full(self) -> Recipe: ...


@dataclasses.dataclass(frozen=True)
class Batch:
    """Each candidate in turn plays a game for each seed. Without candidates, each seed is played once.

    Attributes:
        seats: For each seat, the number of one of the `networks`, RANDOM or CANDIDATE. Seeds take its rows in rotation.
        openings: How many first moves are random: one number, or one for each of those rows.
    """

    networks: Networks
    seats: Ints
    seeds: Ints
    openings: int | Ints = 0
    candidates: Population | None = None
    recipe: Recipe | None = None

    @property
    def entrants(self) -> int:
        return 1 if self.candidates is None else len(self.candidates)

    def __len__(self) -> int:
        return self.entrants * len(self.seeds)

    def for_seeds(self, part: slice) -> Batch:
        rows = np.arange(part.start, min(part.stop, part.start + len(self.seats))) % len(self.seats)
        openings = np.broadcast_to(self.openings, len(self.seats))[rows]
        return dataclasses.replace(self, seats=self.seats[rows], seeds=self.seeds[part], openings=openings)

    def for_candidates(self, part: slice) -> Batch:
        assert (whole := self.candidates) is not None
        some = (
            dataclasses.replace(whole, noise=whole.noise[part]) if isinstance(whole, LowRankPopulation) else whole[part]
        )
        return dataclasses.replace(self, candidates=some, recipe=None)


class Store:
    """A batch's networks, end to end on a device, where a kernel finds each by its start."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.weights: Floats = device.zeros(BLOCK, np.float32)

    def lay_out(self, batch: Batch) -> tuple[Ints, Ints]:
        """The `table` and the `candidates` that `lanes.play` takes."""
        candidates, others = batch.candidates, _blocks(batch.networks)
        if isinstance(candidates, LowRankPopulation):  # Its kernel tells members from others by where they lie.
            own, gap = [candidates.centre[None], candidates.noise], candidates.layout.members - len(candidates)
            gap *= candidates.layout.weights
        else:
            own, gap = _blocks([] if candidates is None else candidates), 0
        size = sum(len(block) * block.shape[1] for block in own + others) + gap + BLOCK
        if size > len(self.weights):
            self.weights = self._device.zeros(size if self._device.is_gpu else 2 * size, np.float32)
        entrants, used = self._fill(own, 0)
        starts = np.append(self._fill(others, used + gap)[0], [CANDIDATE, RANDOM])  # As indices, these find themselves.
        table = np.empty((len(batch.seats), SEATS + batch.seats.shape[1]), np.int64)
        table[:, OPENING], table[:, SEATS:] = batch.openings, starts[batch.seats]
        return table, np.array([RANDOM]) if candidates is None else entrants[len(entrants) - len(candidates) :]

    def _fill(self, blocks: list[Floats], used: int) -> tuple[Ints, int]:
        starts = [np.zeros(0, np.int64)]
        for block in blocks:
            count, length = block.shape
            self.weights[used : used + count * length] = self._device.array(block).reshape(-1)
            starts.append(used + length * np.arange(count))
            used += count * length
        return np.concatenate(starts), used


def _blocks(networks: Networks) -> list[Floats]:
    return [
        block if block.ndim == 2 else block[None]
        for block in (networks if isinstance(networks, Sequence) else [networks])
    ]
