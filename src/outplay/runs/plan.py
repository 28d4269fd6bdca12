"""What a run on a game is to do: its method, settings, network and opponent. A resume keeps them all."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.evolution.methods import suited_settings
from outplay.networks.layout import Layout
from outplay.runs.agent import Agent, whole_layout
from outplay.runs.identity import GameIdentity
from outplay.runs.layouts import Hidden, hidden_sizes, layout_for
from outplay.runs.methods import method_named
from outplay.runs.players import PlayerSource
from outplay.seeds import checked_seed
from outplay.settings import make_settings


@dataclass(frozen=True)
class Choices:
    """What the user asked for. None leaves it open."""

    method: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    hidden: Hidden | None = None
    activation: str | None = None
    network: Any = None
    vs: PlayerSource | None = None
    start: Agent | str | os.PathLike[str] | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Plan:
    """`vs` names the opponent, and is None in self-play. A `mixed` agent samples its moves."""

    game: GameIdentity
    method: str
    settings: Any
    layout: Layout
    seed: int
    vs: str | None = None
    mixed: bool = False

    @classmethod
    def new(cls, runner: Runner, choices: Choices) -> "Plan":
        method = choices.method or "ga"
        kind = method_named(method)
        layout = layout_for(method, runner, choices.network, choices.hidden, choices.activation)
        settings = suited_settings(kind, layout, not runner.expects_speed, choices.settings)
        return cls(GameIdentity.of(runner.game), method, settings, layout, checked_seed(choices.seed or 0))

    @classmethod
    def from_json(cls, data: dict[str, Any], module: Any = None) -> "Plan":
        settings = make_settings(method_named(data["method"]).Settings, data["settings"])
        game, layout = GameIdentity(**data["game"]), whole_layout(data["layout"], module)
        return cls(game, data["method"], settings, layout, data["seed"], data["vs"], data["mixed"])

    def to_json(self) -> dict[str, Any]:
        parts = {"game": dataclasses.asdict(self.game), "settings": dataclasses.asdict(self.settings)}
        return vars(self) | parts | {"layout": self.layout.to_json()}

    @property
    def subject(self) -> str:
        return self.game.name

    def announcement(self) -> str:
        return f"a {self.layout} network on {self.game.name} by {self.method}"

    def require_same(self, runner: Runner, choices: Choices) -> None:
        """A resumed run goes on as it began."""
        self.game.require_fit(runner.game, "This run")
        own = dataclasses.asdict(self.settings)
        began = {"method": self.method, "seed": self.seed, "activation": getattr(self.layout, "activation", None)}
        began["hidden"] = getattr(self.layout, "hidden", None)
        now = {name: value for name in began if (value := getattr(choices, name)) is not None}
        if "hidden" in now:
            now["hidden"] = hidden_sizes(now["hidden"])
        require_unchanged(began, now)
        require_unchanged(own, dataclasses.asdict(make_settings(type(self.settings), {**own, **choices.settings})))
        require_unchanged(self.game.rules, GameIdentity.of(runner.game).rules)


def require_unchanged(old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    for name in sorted(old.keys() & new.keys()):
        if old[name] != new[name]:
            raise OutplayError(
                f"This run began with {name}={old[name]}, and cannot go on with {new[name]}."
                " Leave that out, or start a new run in another folder."
            )
