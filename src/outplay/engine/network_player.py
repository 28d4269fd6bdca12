"""A network as a player."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine.match import Match
from outplay.engine.planner import Planner
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.game import Game
from outplay.native.primitives import Floats
from outplay.networks.choosing import FRACTIONS
from outplay.networks.layout import Layout
from outplay.networks.network import Network


class NetworkPlayer:
    """It plays the legal action with the highest output or, if it is `mixed`, draws one by their softmax."""

    def __init__(self, layout: Layout, weights: Floats, mixed: bool = False) -> None:
        layout.check(weights)
        self.layout, self.weights, self.mixed = layout, np.array(weights, np.float32), mixed
        self.weights.flags.writeable = False
        self.deterministic = not mixed

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_network", "_adviser")}

    def act(self, observation: Any, legal: Any = None) -> int:
        """The action for an observation. `legal` is a mask, with true for each action that may be played."""
        if self.mixed:
            self._network.draw[0] = self._dice.integers(FRACTIONS)
        return self._network.act(observation, legal)

    def outputs(self, observation: Any) -> Floats:
        """How the network rates each action. Its memory, if it has one, is left as it was."""
        memory = self._network.memory.copy()
        outputs = self._network.outputs(observation)
        self._network.memory[:] = memory
        return outputs

    def reset(self) -> None:
        """Clear the memory that `act` builds up. Call this when a game starts."""
        self._network.memory[:] = 0

    def choose(self, match: Match) -> int:
        if isinstance(self.layout, Planner):
            return int(np.where(match.legal, self.ratings(match), -np.inf).argmax())
        network = self._recall(match)
        if self.mixed:
            network.draw[0] = match.dice.integers(FRACTIONS)
        action = network.act(match.observation.ravel(), match.legal)
        if self.layout.memory:
            match.notes[self, match.player] = network.memory.copy()
        return action

    def ratings(self, match: Match) -> Floats:
        """How it rates each action in a match's position. Those of illegal actions mean nothing."""
        if isinstance(self.layout, Planner):
            return self.ratings_at(match.runner, match.position())
        return self._recall(match).outputs(match.observation.ravel())

    def ratings_at(self, runner: Runner, position: Game) -> Floats:
        """The same for any position of the runner's game."""
        if isinstance(self.layout, Planner):
            return self._adviser(runner, position)
        position.observe(seen := np.zeros(runner.spec.observation, np.float32))
        return self.outputs(seen)

    def _recall(self, match: Match) -> Network:
        if self.layout.memory:
            self._network.memory[:] = match.notes.get((self, match.player), 0)
        return self._network

    @functools.cached_property
    def _network(self) -> Network:
        if isinstance(self.layout, Planner):
            raise OutplayError(
                "This agent chooses by trying each move, so an observation is not enough. Use op.move, op.evaluate or"
                " op.play, which give it the game, or train by another method."
            )
        return Network(self.layout, self.weights)

    @functools.cached_property
    def _adviser(self) -> Callable[[Runner, Game], Floats]:
        assert isinstance(self.layout, Planner)
        return self.layout.adviser(self.weights)

    @functools.cached_property
    def _dice(self) -> np.random.Generator:
        return np.random.default_rng()
