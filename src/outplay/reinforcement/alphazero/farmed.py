"""Self-play on a farm's workers, while this process learns."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from outplay.engine.farms.farm import Deputy, Farm
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake
from outplay.game import Game
from outplay.native.primitives import Floats, Ints
from outplay.networks.guide import Guide
from outplay.reinforcement.alphazero.self_play import SelfPlay
from outplay.reinforcement.alphazero.settings import AlphaZeroSettings
from outplay.reinforcement.lessons import Moves


class FarmedSelfPlay:
    """It gives the moves that `SelfPlay` would."""

    def __init__(self, runner: Runner, guide: Guide, settings: AlphaZeroSettings, farm: Farm, brake: Brake) -> None:
        self._deputy = Deputy(farm, functools.partial(_twin, runner.game, runner.machine.compiled, guide, settings))
        self._brake = brake

    def play(self, weights: Floats, seeds: Ints, openings: Ints, meanwhile: Sequence[Callable[[], Any]] = ()) -> Moves:
        workers = self._deputy.farm.size  # With no seeds, each is still called, and compiles.
        shares = np.array_split(np.arange(len(seeds)), min(len(seeds) or workers, workers))
        kept = self._deputy.farm.keep(weights.tobytes())
        futures = self._deputy.start(_play, [(games, seeds[games], openings[games]) for games in shares], kept)
        for chore in meanwhile:
            chore()
        return Moves.joined(list(self._deputy.results(futures, self._brake)))


def _twin(game: Game, compiled: bool, guide: Guide, settings: AlphaZeroSettings) -> SelfPlay:
    return SelfPlay(Runner(game, compiled, quiet=True), guide, settings, threads=1)


def _play(twin: SelfPlay, games: Ints, seeds: Ints, openings: Ints, weights: bytes) -> Moves:
    moves = twin.play(np.frombuffer(weights, np.float32).copy(), seeds, openings)
    return moves._replace(game=games[moves.game])
