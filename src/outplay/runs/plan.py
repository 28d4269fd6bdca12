"""What a run on a game is to do: its method, settings, network and opponent. A resume keeps them all."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from outplay.engine.hardware import THIS_CPU, Hardware
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.evolution.methods import suited_settings
from outplay.networks.guide import policy_of
from outplay.networks.layout import Layout
from outplay.runs.agent import Agent, whole_layout
from outplay.runs.identity import GameIdentity
from outplay.runs.layouts import Hidden, hidden_sizes, kind_of, layout_for
from outplay.runs.methods import GUIDED, METHODS, method_named
from outplay.runs.placing import can_use
from outplay.runs.players import PlayerSource, is_built_in
from outplay.runs.starting import inherited_layout, with_discount
from outplay.runs.suiting import suggest
from outplay.seeds import checked_seed
from outplay.settings import make_settings

SAVED_OPPONENT, OWN_OPPONENT = "a saved agent", "a player of your own"
_START_AGAIN = "Leave that out, or start a new run in another folder."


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
    reason: str = ""  # Why the method was chosen, where the user left that open.

    @classmethod
    def new(cls, runner: Runner, choices: Choices, start: Agent | None, hardware: Hardware = THIS_CPU) -> Plan:
        spec, seed = runner.spec, checked_seed(0 if choices.seed is None else choices.seed)
        method, reason = (choices.method, "") if choices.method else _chosen_method(runner, choices, start, hardware)
        kind = method_named(method)
        if start:
            layout = inherited_layout(start, method, spec)
            _require_network(layout, choices, "The agent to start from has", "Leave that out, or leave out --from.")
        else:
            layout = layout_for(method, runner, choices.network, choices.hidden, choices.activation)
        frugal = not runner.expects_speed
        given = kind.defaults_for_gpu(layout) if hardware.device.is_gpu and not frugal else {}
        given = {**given, **kind.defaults_for_game(runner, layout), **choices.settings}
        settings, mixed = suited_settings(kind, layout, frugal, given), kind.mixes(spec)
        layout, identity = with_discount(layout, settings), GameIdentity.of(runner.game)
        return cls(identity, method, settings, layout, seed, opponent_name(choices.vs), mixed, reason)

    @classmethod
    def from_json(cls, data: dict[str, Any], module: Any = None) -> Plan:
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
        what = "a table" if self.layout.kind == "table" else f"a {self.layout} network"
        if self.method == "imitate":
            return f"{what} on {self.game.name} to imitate {self.settings.teacher or self.settings.file}"
        against = "" if self.game.players == 1 else f" against {self.vs}" if self.vs else " in self-play"
        return f"{what} on {self.game.name}{against} by {self.method}" + f" (since {self.reason})" * bool(self.reason)

    def require_same(self, runner: Runner, choices: Choices) -> None:
        """A resumed run goes on as it began."""
        self.game.require_fit(runner.game, "This run")
        own = dataclasses.asdict(self.settings)
        asked = {"method": choices.method, "seed": choices.seed, "vs": opponent_name(choices.vs)}
        require_unchanged(vars(self), {name: value for name, value in asked.items() if value is not None})
        _require_network(self.layout, choices, "This run began with", _START_AGAIN)
        require_unchanged(own, dataclasses.asdict(make_settings(type(self.settings), {**own, **choices.settings})))
        require_unchanged(self.game.rules, GameIdentity.of(runner.game).rules)


def opponent_name(vs: PlayerSource | None) -> str | None:
    """A built-in player's name and settings as they were typed, or else what kind of thing it is."""
    if vs is None or (isinstance(vs, str) and is_built_in(vs)):
        return vs
    return SAVED_OPPONENT if isinstance(vs, Agent | str | os.PathLike) else OWN_OPPONENT


def with_named_sources(choices: Choices) -> Choices:
    """A plan holds only text, and in Python `imitate` may be given its teacher as an object."""
    settings = dict(choices.settings)
    if not isinstance(settings.get("teacher"), str | os.PathLike | None):
        settings["teacher"] = opponent_name(settings["teacher"])
    return dataclasses.replace(choices, settings=settings)


def require_unchanged(
    old: Mapping[str, Any], new: Mapping[str, Any], what: str = "This run began with", fix: str = _START_AGAIN
) -> None:
    for name in sorted(old.keys() & new.keys()):
        if old[name] != new[name]:
            raise OutplayError(f"{what} {name}={old[name]}, and cannot go on with {new[name]}. {fix}")


def _require_network(layout: Layout, choices: Choices, what: str, fix: str) -> None:
    asked = {
        "hidden": None if choices.hidden is None else hidden_sizes(choices.hidden),
        "activation": choices.activation,
        "network": choices.network if isinstance(choices.network, str | Layout) else None,
    }
    layout = policy_of(layout)
    own = {name: getattr(layout, name, None) for name in asked}
    own["network"] = layout if isinstance(choices.network, Layout) else kind_of(layout)
    require_unchanged(own, {name: value for name, value in asked.items() if value is not None}, what, fix)


def _chosen_method(runner: Runner, choices: Choices, start: Agent | None, hardware: Hardware) -> tuple[str, str]:
    """The method that suits the game best, among those that have what the user asked for."""
    if start:
        return start.method, "that made the agent to start from"
    best, reason = suggest(runner, in_self_play=choices.vs is None)
    has_network = any(choice is not None for choice in (choices.network, choices.hidden, choices.activation))
    for method in dict.fromkeys(("ga",) * bool(choices.settings) + (best, "ppo", *METHODS)):
        if not can_use(method, hardware):
            continue
        names = {each.name for each in dataclasses.fields(method_named(method).Settings)}
        refuses_network = (method in ("q", "neat") and has_network) or (method == "td" and choices.network is not None)
        if method in GUIDED:
            refuses_network = choices.network not in (None, "dense", "conv", "board", "residual")
        else:
            refuses_network |= choices.network in ("board", "residual")
        if names >= choices.settings.keys() and not refuses_network:
            return method, reason if method == best else "it takes these options"
    return best, reason
