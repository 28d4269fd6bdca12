"""A trained agent: a network, and the game that it plays."""

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outplay.engine.network_player import NetworkPlayer
from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout, layout_from_json
from outplay.networks.modules import Custom
from outplay.runs import archive
from outplay.runs.identity import GameIdentity

if TYPE_CHECKING:
    from outplay.runs.training import Report

AGENT_FILE = "agent.safetensors"


class Agent(NetworkPlayer):
    """`game` is None for an agent that learned in a program's own loop. `report` is set by `train`."""

    def __init__(
        self, layout: Layout, weights: Floats, game: GameIdentity | None, method: str, mixed: bool = False
    ) -> None:
        super().__init__(layout, weights, mixed)
        self.game, self.method = game, method
        self.report: Report | None = None

    def __repr__(self) -> str:
        return f"<Agent for {self.game.name if self.game else 'any game'}: {self.layout}, by {self.method}>"

    def twin(self, threads: int) -> "Agent":
        """The same agent, for another thread."""
        return Agent(self.layout, self.weights, self.game, self.method, self.mixed)

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "game": self.game and dataclasses.asdict(self.game),
            "method": self.method,
            "network": self.layout.to_json(),
            "mixed": self.mixed,
        }
        archive.write(Path(path), "agent", description, {"weights": self.weights})


def load(path: str | os.PathLike[str], network: Any = None) -> Agent:
    """The agent in a file, or in a run's folder. If it was trained with your own PyTorch module, give that too."""
    file = Path(path).expanduser()
    if file.is_dir() and not (file / AGENT_FILE).exists():
        raise OutplayError(f"There is no agent in {file}. Name one run's folder, or finish that run with --resume.")
    with archive.reading(file / AGENT_FILE if file.is_dir() else file, "agent") as (saved, arrays):
        layout, game = whole_layout(saved["network"], network), saved["game"]
        return Agent(layout, arrays["weights"], game and GameIdentity(**game), saved["method"], saved["mixed"])


def whole_layout(saved: dict[str, Any], module: Any) -> Layout:
    layout = layout_from_json(saved)
    return layout.given(module) if isinstance(layout, Custom) else layout
