"""Evolving a network to play a game."""

import dataclasses
import functools
from typing import Any

import numpy as np

from outplay.engine.opposition import Opposition
from outplay.engine.survey import survey
from outplay.evolution.optimiser import Optimiser, State
from outplay.evolution.replicas import Replication, digest_of
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.layout import Layout
from outplay.networks.low_rank import LowRankPopulation
from outplay.networks.scaling import Scaling, fold_block, folded, unfolded, unscaled
from outplay.resources import require_memory
from outplay.seeds import Purpose, game_seeds

_BYTES_PER_GAME = 64  # For each seat, and as much again.
_WELL_SCALED = 0.1, 4  # Mutations are sized for inputs whose largest values lie between these.


class Evolution:
    """A candidate's fitness is its mean margin over the generation's games."""

    def __init__(
        self, kind: type[Optimiser], opposition: Opposition, settings: Any, seed: int, start: Floats | None
    ) -> None:
        self._opposition, self._games, self._seed = opposition, settings.games, seed
        self.games_per_iteration = settings.population * settings.games
        needed = self.games_per_iteration * _BYTES_PER_GAME * (1 + opposition.runner.spec.players)
        require_memory(needed, "A generation's games", "Lower population or games.")
        layout, self._scaling = opposition.layout, _scaling_for(opposition)
        if start is not None and self._scaling is not None and isinstance(layout, Dense):
            start = unfolded(layout, start, self._scaling)
        self._optimiser = kind(layout, settings, seed, start)
        self._optimiser.move_to(opposition.hardware.for_games)
        self._make = functools.partial(kind, settings=settings, seed=seed)
        self._last: tuple[bytes | None, Any] = None, None  # The digest of the last generation, and its fitness.
        if isinstance(first := self._optimiser.ask(), LowRankPopulation):
            opposition.rollouts(first.layout)

    def iterate(self, iteration: int) -> tuple[float, int]:
        seeds = game_seeds(self._games, self._seed, Purpose.TRAINING, iteration)
        population, recipe = (
            for_raw_inputs(self._scaling, self._opposition.layout, self._optimiser.ask()),
            self._recipe(),
        )
        fitness, steps = self._opposition.fitness(population, seeds, recipe)
        self._optimiser.tell(fitness)
        self._last = recipe.digest if recipe else None, fitness
        return float(fitness.mean()), steps

    def challengers(self) -> Floats:
        return for_raw_inputs(self._scaling, self._opposition.layout, self._optimiser.favourites())

    def state(self) -> State:
        return self._optimiser.state() | ({} if self._scaling is None else {"scaling": self._scaling})

    def restore(self, state: State) -> None:
        self._scaling = state.get("scaling")
        self._optimiser.restore(state)

    def _recipe(self) -> Replication | None:
        farm = self._opposition.hardware.farm
        if not farm or farm.optional or not self._optimiser.is_replicated:
            return None
        finish, state = functools.partial(for_raw_inputs, self._scaling), self._optimiser.state()
        return Replication(self._make, finish, digest_of(state), *self._last, state)


def for_raw_inputs(scaling: Scaling | None, layout: Layout, networks: Any) -> Any:
    if scaling is None or not isinstance(layout, Dense):
        return networks
    if not isinstance(networks, LowRankPopulation):
        return folded(layout, networks, scaling)
    fold_block(networks.layout.factors(noise := networks.noise.copy())[0][0][..., None], scaling)
    return dataclasses.replace(networks, centre=folded(layout, networks.centre, scaling), noise=noise)


def _scaling_for(opposition: Opposition) -> Scaling | None:
    """For each input that is far from the size of 1 in random play, its middle and a factor to bring it there."""
    layout = opposition.layout
    if not isinstance(layout, Dense):
        return None
    games = 32 if opposition.runner.expects_speed else 4
    seen = survey(opposition.rollouts(), games, 100).observations.reshape(-1, layout.sizes[0])
    if not len(seen):
        return None
    least, most = seen.min(0), seen.max(0)
    largest, reach = np.maximum(-least, most), (most - least) / 2
    is_large = largest > _WELL_SCALED[1]
    is_small = (largest < _WELL_SCALED[0]) & (least < 0) & (most > 0)  # One of a single sign may grow with skill.
    if not (is_large | is_small).any():
        return None
    scaling = unscaled(layout)
    scaling[0, : len(least)] = np.where(is_large, (least + most) / 2, 0)
    sizes = np.where(is_large, np.where(reach > largest / 1000, reach, largest), np.where(is_small, largest, 1))
    scaling[1, : len(least)] = 1 / sizes
    return scaling
