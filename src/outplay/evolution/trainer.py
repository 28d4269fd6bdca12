"""Evolving a network to play a game."""

from typing import Any

from outplay.engine.rollouts import Rollouts
from outplay.evolution.optimiser import Optimiser, State
from outplay.native.primitives import Floats
from outplay.resources import require_memory
from outplay.seeds import Purpose, game_seeds

_BYTES_PER_GAME = 64  # For each seat, and as much again.


class Evolution:
    """A candidate's fitness is its mean margin over the generation's games. Other seats play at random."""

    def __init__(self, optimiser: Optimiser, settings: Any, rollouts: Rollouts, seed: int) -> None:
        self._optimiser, self._games, self._rollouts, self._seed = optimiser, settings.games, rollouts, seed
        self.games_per_iteration = settings.population * settings.games
        needed = self.games_per_iteration * _BYTES_PER_GAME * (1 + rollouts.runner.spec.players)
        require_memory(needed, "A generation's games", "Lower population or games.")

    def iterate(self, iteration: int) -> tuple[float, int]:
        seeds = game_seeds(self._games, self._seed, Purpose.TRAINING, iteration)
        margins, steps = self._rollouts.against_random(self._optimiser.ask(), seeds)
        self._optimiser.tell(fitness := margins.mean(1))
        return float(fitness.mean()), steps

    def challengers(self) -> Floats:
        return self._optimiser.favourites()

    def state(self) -> State:
        return self._optimiser.state()

    def restore(self, state: State) -> None:
        self._optimiser.restore(state)
