"""A trained agent: a network, and the game that it plays."""

import dataclasses
import functools
import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from outplay.engine.match import Match, Player
from outplay.engine.network_player import NetworkPlayer
from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.native.primitives import Floats
from outplay.networks.guide import Guide
from outplay.networks.layout import Layout, layout_from_json
from outplay.networks.modules import Custom
from outplay.networks.network import Network
from outplay.runs import archive
from outplay.runs.identity import GameIdentity
from outplay.runs.progress import run_card
from outplay.runs.typed import typed
from outplay.search.guided import Guided, GuidedSettings
from outplay.settings import make_settings

if TYPE_CHECKING:
    from outplay.runs.training import Report

AGENT_FILE = "agent.safetensors"


class Agent(NetworkPlayer):
    """`game` is None for an agent that learned in a program's own loop. `report` is set by `train`.

    One whose layout is a `Guide` searches when it is given the game, with the settings in `search`. From an observation
    alone, as in `act`, it follows its policy.
    """

    def __init__(
        self,
        layout: Layout,
        weights: Floats,
        game: GameIdentity | None,
        method: str,
        mixed: bool = False,
        search: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(layout, weights, mixed)
        self.game, self.method = game, method
        self.search = dict(search if search is not None else {"simulations": 0} if method == "imitate" else {})
        self.report: Report | None = None

    def __repr__(self) -> str:
        return f"<Agent for {self.game.name if self.game else 'any game'}: {self.layout}, by {self.method}>"

    def _repr_html_(self) -> str:
        report = self.report
        lines = [f"Score: {report.score}."] if report and report.score else []
        return run_card(repr(self)[1:-1], lines, report.history if report else [])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_searcher"}

    @property
    def searches(self) -> bool:
        return isinstance(self.layout, Guide) and self.search.get("simulations") != 0

    def twin(self, threads: int) -> Agent:
        """The same agent, for another thread."""
        return Agent(self.layout, self.weights, self.game, self.method, self.mixed, self.search)

    def searching(self, **settings: Any) -> Agent:
        """The same network with another budget: `simulations`, which may be 0, or `seconds`."""
        if not isinstance(self.layout, Guide):
            raise OutplayError(
                f"An agent that {self.method} trained has no settings. Only those of alphazero and imitate can search."
            )
        checked = make_settings(GuidedSettings, settings)
        replaced = ("simulations", "seconds") if settings.keys() & {"simulations", "seconds"} else ()
        search = {name: value for name, value in self.search.items() if name not in replaced}
        search |= {name: getattr(checked, name) for name in settings}
        return Agent(self.layout, self.weights, self.game, self.method, self.mixed, search)

    def policy(self) -> Agent:
        """The plain network that chooses from an observation alone, as an agent."""
        if not isinstance(self.layout, Guide):
            return self
        return Agent(self.layout.policy, self.layout.policy_weights(self.weights), self.game, self.method, self.mixed)

    def player(self, threads: int | None = None) -> Player:
        """What takes its seat in a game: a search, or a plain network."""
        if isinstance(self.layout, Guide) and self.searches:
            return Guided(self.layout, self.weights, threads, **self.search)
        return self.policy()

    def choose(self, match: Match) -> int:
        return self._searcher.choose(match) if self.searches else super().choose(match)

    @functools.cached_property
    def _searcher(self) -> Player:
        return self.player(1)

    @functools.cached_property
    def _network(self) -> Network:
        return self.policy()._network if isinstance(self.layout, Guide) else super()._network

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "game": self.game and dataclasses.asdict(self.game),
            "method": self.method,
            "network": self.layout.to_json(),
            "mixed": self.mixed,
        } | ({"search": self.search} if isinstance(self.layout, Guide) else {})
        archive.write(user_path(path), "agent", description, {"weights": self.weights})


def load(path: str | os.PathLike[str], network: Any = None) -> Agent:
    """The agent in a file, or in a run's folder. If it was trained with your own PyTorch module, give that too."""
    file = user_path(path)
    if file.is_dir() and not os.path.exists(file / AGENT_FILE):
        raise OutplayError(f"There is no agent in {file}. Name one run's folder, or finish that run with --resume.")
    with archive.reading(file / AGENT_FILE if file.is_dir() else file, "agent") as (saved, arrays):
        layout = typed(whole_layout(saved["network"], network))
        game = None if saved["game"] is None else typed(GameIdentity(**saved["game"]))
        if game and (math.prod(game.observation), len(game.actions)) != (layout.inputs, layout.outputs):
            raise ValueError("its network does not fit its game")
        how = typed((saved["method"], saved["mixed"], saved.get("search")), tuple[str, bool, dict[str, Any] | None])
        make_settings(GuidedSettings, how[2] or {})
        return Agent(layout, arrays["weights"], game, *how)


def whole_layout(saved: dict[str, Any], module: Any) -> Layout:
    layout = layout_from_json(saved)
    return layout.given(module) if isinstance(layout, Custom) else layout
