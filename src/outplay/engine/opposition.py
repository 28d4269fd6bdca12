"""Who fills the other seats while a network is trained or judged, and playing batches of games against them."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from outplay.engine.lanes import RANDOM
from outplay.engine.league import League
from outplay.engine.match import Match, Player, RandomPlayer
from outplay.engine.network_player import NetworkPlayer
from outplay.engine.rollouts import Outcomes, Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.native.primitives import Floats, Ints
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRankPopulation

Population = Floats | Sequence[Floats] | LowRankPopulation
Margins = NDArray[np.float64]
_RANDOM_SHARE = 0.25  # Of games in self-play. Random players reach positions that no champion would.
_OPENINGS = np.array([0, 0, 0, 1, 2, 3])  # Without them, two networks would play one game over and over.


class Opposition:
    """`vs` is a fixed opponent. Without one, a game for several players is self-play, against the `league`."""

    def __init__(
        self, runner: Runner, layout: Layout, vs: Player | None, threads: int | None, brake: Brake, mixed: bool = False
    ) -> None:
        self.runner, self.layout, self.threads, self.brake, self.mixed = runner, layout, threads, brake, mixed
        self.self_play, self.league = vs is None and runner.spec.players > 1, League()
        self.yardstick: Player = vs or RandomPlayer()  # Scores are against this, since a league keeps changing.
        self._rollouts: dict[Layout, Rollouts] = {}
        # An opponent that the compiled loop can run: its weights, or none for random play. Any other needs Python.
        self.built_in: list[Floats] | None = [] if isinstance(self.yardstick, RandomPlayer) else None
        if isinstance(vs, NetworkPlayer) and (vs.layout, vs.mixed) == (layout, mixed):
            self.built_in = [vs.weights]

    def rollouts(self, layout: Layout | None = None) -> Rollouts:
        """Compiled, and ready."""
        if (layout := layout or self.layout) not in self._rollouts:
            self._rollouts[layout] = Rollouts(self.runner, layout, self.threads, self.brake, self.mixed)
            self._rollouts[layout].prepare()
        return self._rollouts[layout]

    def margins(self, networks: Population, seeds: Ints) -> tuple[Margins, int]:
        """Each network's margin in each of the same games against the yardstick, and the moves played in all."""
        return self._summed_up(networks, seeds, *self.outcomes(networks, seeds))

    def rivalry(self, networks: Population, seeds: Ints) -> tuple[Margins, int]:
        """As `margins`, but in self-play against the league."""
        if not self.self_play or not self.league.members:
            return self.margins(networks, seeds)
        rng, members = np.random.default_rng(seeds[0]), self.league.members
        recent = (len(members) * np.sqrt(rng.random(len(seeds)))).astype(np.int64)
        rivals = np.where(rng.random(len(seeds)) < _RANDOM_SHARE, RANDOM, recent)
        return self._summed_up(
            networks, seeds, *self._play(networks, seeds, members, rivals, rng.choice(_OPENINGS, len(seeds)))
        )

    def outcomes(self, networks: Population, seeds: Ints) -> tuple[Outcomes, Ints]:
        """Each network in turn plays every seed against the yardstick. Also gives its seat in each game."""
        if self.built_in is None:
            return self._play_in_python((NetworkPlayer(self.layout, each, self.mixed) for each in networks), seeds)
        rivals = np.full(len(seeds), 0 if self.built_in else RANDOM)
        return self._play(networks, seeds, self.built_in, rivals, np.zeros(len(seeds), np.int64))

    def outcomes_of_chance(self, seeds: Ints) -> tuple[Outcomes, Ints]:
        """The same, with a random player in the network's place."""
        if self.built_in is None:
            return self._play_in_python([RandomPlayer()], seeds)
        seats, table = (
            self._seats(seeds),
            np.full((len(seeds), self.runner.spec.players), 0 if self.built_in else RANDOM),
        )
        table[np.arange(len(seeds)), seats] = RANDOM
        return self.rollouts().play(self.built_in, table, seeds), seats

    def _seats(self, seeds: Ints) -> Ints:
        players = self.runner.spec.players
        return (seeds[0] % players + np.arange(len(seeds))) % players

    def _play(
        self, networks: Population, seeds: Ints, others: list[Floats], rivals: Ints, openings: Ints
    ) -> tuple[Outcomes, Ints]:
        count, first, layout = len(networks), 0, self.layout
        if isinstance(networks, LowRankPopulation):
            blocks, first, layout = [networks.centre, networks.noise], 1, networks.layout
        else:
            blocks = [networks] if isinstance(networks, np.ndarray) else list(networks)
        seats, games = np.tile(self._seats(seeds), count), np.arange(count * len(seeds))
        table = np.tile(np.where(rivals == RANDOM, RANDOM, rivals + first + count), count)
        table = table[:, None].repeat(self.runner.spec.players, 1)
        table[games, seats] = first + games // len(seeds)
        return self.rollouts(layout).play(
            blocks + others, table, np.tile(seeds, count), np.tile(openings, count)
        ), seats

    def _play_in_python(self, players: Iterable[Player], seeds: Ints) -> tuple[Outcomes, Ints]:
        match, seats, results = Match(self.runner), self._seats(seeds), []
        for player in players:
            for seed, own in zip(seeds, seats, strict=True):
                match.reset(seed)
                for _ in match.play([player if seat == own else self.yardstick for seat in range(match.spec.players)]):
                    self.brake.check()
                results.append((len(match.moves), match.ending, match.scores.copy()))
        return Outcomes(*map(np.array, zip(*results, strict=True))), np.resize(seats, len(results))

    def _summed_up(self, networks: Population, seeds: Ints, outcomes: Outcomes, seats: Ints) -> tuple[Margins, int]:
        return outcomes.margins(seats).reshape(len(networks), len(seeds)), int(outcomes.steps.sum())
