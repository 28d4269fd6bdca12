"""A trained agent: a network, and the game that it plays."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from outplay.engine.match import Match
from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.network import Network
from outplay.runs import archive
from outplay.runs.identity import GameIdentity

if TYPE_CHECKING:
    from outplay.runs.training import Report

AGENT_FILE = "agent.safetensors"


class Agent:
    """`game` is None for an agent that learned in a program's own loop. `report` is set by `train`."""

    deterministic = True

    def __init__(self, layout: Dense, weights: Floats, game: GameIdentity | None, method: str) -> None:
        layout.unflatten(weights)
        self.layout, self.weights, self.game, self.method = layout, np.array(weights, np.float32), game, method
        self.weights.flags.writeable = False
        self.report: Report | None = None
        self._network: Network | None = None

    def __repr__(self) -> str:
        return f"<Agent for {self.game.name if self.game else 'any game'}: {self.layout}, by {self.method}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_network": None}

    def act(self, observation: Any, legal: Any = None) -> int:
        """The action for an observation. `legal` is a mask, with true for each action that may be played."""
        return (self._network or self._prepare()).act(observation, legal)

    def outputs(self, observation: Any) -> Floats:
        """How the network rates each action."""
        return (self._network or self._prepare()).outputs(observation)

    def choose(self, match: Match) -> int:
        return self.act(match.observation.ravel(), match.legal)

    def twin(self, threads: int) -> "Agent":
        """The same agent, for another thread."""
        return Agent(self.layout, self.weights, self.game, self.method)

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "game": self.game and dataclasses.asdict(self.game),
            "method": self.method,
            "network": {"kind": "dense", **dataclasses.asdict(self.layout)},
        }
        archive.write(Path(path), "agent", description, {"weights": self.weights})

    def _prepare(self) -> Network:
        self._network = Network(self.layout, self.weights)
        return self._network


def load(path: str | os.PathLike[str]) -> Agent:
    """The agent in a file, or in a run's folder."""
    file = Path(path).expanduser()
    if file.is_dir() and not (file / AGENT_FILE).exists():
        raise OutplayError(f"There is no agent in {file}. Name one run's folder, or finish that run with --resume.")
    with archive.reading(file / AGENT_FILE if file.is_dir() else file, "agent") as (description, arrays):
        network, game = description["network"], description["game"]
        layout = Dense(network["sizes"], network["activation"])
        return Agent(layout, arrays["weights"], game and GameIdentity(**game), description["method"])
