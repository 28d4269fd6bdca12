"""Playing batches of games a move at a time, for players that the compiled loop cannot run."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from outplay.engine.batch import Batch, Outcomes
from outplay.engine.farming import Farmer
from outplay.engine.farms.farm import Farm
from outplay.engine.lanes import CANDIDATE
from outplay.engine.match import Match, Player
from outplay.engine.network_player import NetworkPlayer
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.game import Game
from outplay.networks.layout import Layout

Result = tuple[int, int, Any]


class Matches:
    """A batch's seats are numbers of `players`, and its candidates are weights for `layout`."""

    def __init__(
        self,
        runner: Runner,
        players: Sequence[Player],
        brake: Brake,
        farm: Farm | None = None,
        layout: Layout | None = None,
        mixed: bool = False,
    ) -> None:
        self.runner, self.layout, self._players, self._brake, self._mixed = runner, layout, players, brake, mixed
        twin = functools.partial(_twin, runner.game, runner.machine.compiled, players, layout, mixed)
        self.play_batch: Callable[[Batch], Outcomes] = self._play_here
        if farm and (not farm.optional or all(map(_can_be_copied, players))):
            self.play_batch = Farmer(farm, twin, self._play_here, brake, runner).play

    def _play_here(self, batch: Batch) -> Outcomes:
        match, results, openings = Match(self.runner), [], np.broadcast_to(batch.openings, len(batch.seats))
        for weights in [None] if batch.candidates is None else batch.candidates:
            own = self.layout and weights is not None and NetworkPlayer(self.layout, weights, self._mixed)
            for index, seed in enumerate(batch.seeds):
                row = index % len(batch.seats)
                seated: list[Any] = [own if each == CANDIDATE else self._players[each] for each in batch.seats[row]]
                results.append(play_out(match, seated, seed, openings[row], self._brake))
        return gathered(results)


def play_out(match: Match, players: Sequence[Player], seed: int, opening: int, brake: Brake) -> Result:
    match.reset(seed)
    for _ in match.play(players, opening):
        brake.check()
    return len(match.moves), match.ending, match.scores.copy()


def gathered(results: Any) -> Outcomes:
    return Outcomes(*map(np.array, zip(*results, strict=True)))


def _can_be_copied(player: Player) -> bool:
    """A user's own player may keep notes that they mean to read."""
    return isinstance(player, NetworkPlayer) or hasattr(player, "twin")


def _twin(game: Game, compiled: bool, players: Sequence[Any], layout: Layout | None, mixed: bool) -> Matches:
    """For a farm's worker."""
    alone = [player.twin(1) if hasattr(player, "twin") else player for player in players]
    return Matches(Runner(game, compiled, quiet=True), alone, Brake(), None, layout, mixed)
