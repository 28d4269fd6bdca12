"""Who fills the other seats while a network is trained or judged, and playing batches of games against them."""

import numpy as np
from numpy.typing import NDArray

from outplay.engine.batch import Batch, Outcomes, Population, Recipe
from outplay.engine.hardware import THIS_CPU, Hardware
from outplay.engine.lanes import CANDIDATE, RANDOM
from outplay.engine.league import League
from outplay.engine.match import Player, RandomPlayer
from outplay.engine.matches import Matches
from outplay.engine.network_player import NetworkPlayer
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.native.devices import host
from outplay.native.primitives import Floats, Ints
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRankPopulation

Margins = NDArray[np.float64]
_RANDOM_SHARE = 0.25  # Of games in self-play. Random players reach positions that no champion would.
_OPENINGS = np.array([0, 0, 0, 1, 2, 3])  # Without them, two networks would play one game over and over.


class Opposition:
    """`vs` is a fixed opponent. Without one, a game for several players is self-play, against the `league`."""

    def __init__(
        self,
        runner: Runner,
        layout: Layout,
        vs: Player | None,
        threads: int | None,
        brake: Brake,
        mixed: bool = False,
        hardware: Hardware = THIS_CPU,
    ) -> None:
        self.hardware = hardware
        self.runner, self.layout, self.threads, self.brake, self.mixed = runner, layout, threads, brake, mixed
        self.self_play, self.league = vs is None and runner.spec.players > 1, League()
        self.yardstick: Player = vs or RandomPlayer()  # Scores are against this, since a league keeps changing.
        self._rollouts: dict[Layout, Rollouts] = {}
        # An opponent that the compiled loop can run: its weights, or none for random play. Any other needs Python.
        self.built_in: list[Floats] | None = [] if isinstance(self.yardstick, RandomPlayer) else None
        if isinstance(vs, NetworkPlayer) and (vs.layout, vs.mixed) == (layout, mixed):
            self.built_in = [vs.weights]
        self._matches = Matches(
            runner, [self.yardstick, RandomPlayer()], brake, hardware.farm, layout, mixed
        )  # RANDOM finds the last.

    def rollouts(self, layout: Layout | None = None) -> Rollouts:
        """Compiled, and ready."""
        if (layout := layout or self.layout) not in self._rollouts:
            self._rollouts[layout] = Rollouts(self.runner, layout, self.threads, self.brake, self.mixed, self.hardware)
            self._rollouts[layout].prepare()
        return self._rollouts[layout]

    def margins(self, networks: Population, seeds: Ints) -> tuple[Margins, int]:
        """Each network's margin in each of the same games against the yardstick, and the moves played in all."""
        return _summed_up(seeds, *self.outcomes(networks, seeds))

    def rivalry(self, networks: Population, seeds: Ints) -> tuple[Margins, int]:
        """As `margins`, but in self-play against the league."""
        return _summed_up(seeds, *self._rivalry(networks, seeds))

    def fitness(self, networks: Population, seeds: Ints, recipe: Recipe | None) -> tuple[Margins, int]:
        """The mean of each row of `rivalry`. A GPU sends back only that, and a farm is sent the `recipe` if any."""
        outcomes, seats = self._rivalry(networks, seeds, recipe)
        totals = outcomes.margins(seats).reshape(-1, len(seeds)).sum(1)
        return host(totals) / len(seeds), int(outcomes.steps.sum())

    def outcomes(self, networks: Population, seeds: Ints, recipe: Recipe | None = None) -> tuple[Outcomes, Ints]:
        """Each network in turn plays every seed against the yardstick. Also gives its seat for each seed."""
        rivals = np.full(len(seeds), RANDOM if self.built_in == [] else 0)
        return self._play(Batch(self.built_in or [], self._table(seeds, rivals, CANDIDATE), seeds, 0, networks, recipe))

    def outcomes_of_chance(self, seeds: Ints) -> tuple[Outcomes, Ints]:
        """The same, with a random player in the network's place."""
        rivals = np.full(len(seeds), RANDOM if self.built_in == [] else 0)
        return self._play(Batch(self.built_in or [], self._table(seeds, rivals, RANDOM), seeds))

    def _rivalry(self, networks: Population, seeds: Ints, recipe: Recipe | None = None) -> tuple[Outcomes, Ints]:
        if not self.self_play or not self.league.members:
            return self.outcomes(networks, seeds, recipe)
        rng, members = np.random.default_rng(seeds[0]), self.league.members
        recent = (len(members) * np.sqrt(rng.random(len(seeds)))).astype(np.int64)
        rivals = np.where(rng.random(len(seeds)) < _RANDOM_SHARE, RANDOM, recent)
        table, openings = self._table(seeds, rivals, CANDIDATE), rng.choice(_OPENINGS, len(seeds))
        return self._play(Batch(members, table, seeds, openings, networks, recipe))

    def _seats(self, seeds: Ints) -> Ints:
        players = self.runner.spec.players
        return (seeds[0] % players + np.arange(len(seeds))) % players

    def _table(self, seeds: Ints, rivals: Ints, own: int) -> Ints:
        return np.where(np.arange(self.runner.spec.players) == self._seats(seeds)[:, None], own, rivals[:, None])

    def _play(self, batch: Batch) -> tuple[Outcomes, Ints]:
        layout = batch.candidates.layout if isinstance(batch.candidates, LowRankPopulation) else None
        venue = self._matches if self.built_in is None else self.rollouts(layout)
        return venue.play_batch(batch), self._seats(batch.seeds)


def _summed_up(seeds: Ints, outcomes: Outcomes, seats: Ints) -> tuple[Margins, int]:
    return host(outcomes.margins(seats)).reshape(-1, len(seeds)), int(outcomes.steps.sum())
