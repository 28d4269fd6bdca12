"""Turning what a user names into a player, and into the game that it plays."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outplay.engine.match import Player, RandomPlayer
from outplay.errors import OutplayError, unknown
from outplay.game import Game, spec_of
from outplay.runs.agent import Agent, load
from outplay.runs.catalog import GameSource, resolve_game

PlayerSource = Player | str | os.PathLike[str]
BUILT_IN = {"random": RandomPlayer}


def resolve_player(source: PlayerSource) -> Player:
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "choose"):
            raise OutplayError(f"Expected an agent, its path or one of {', '.join(BUILT_IN)}, not {source!r}.")
        return source
    text = os.fspath(source)
    if text in BUILT_IN:
        return BUILT_IN[text]()
    if not Path(text).expanduser().exists() and Path(text).name == text and "." not in text:
        raise unknown("agent", text, BUILT_IN, "An agent may also be a run's folder or a saved file.")
    return load(text)


def seat_players(
    game: GameSource, rules: Mapping[str, Any] | None, *sources: PlayerSource
) -> tuple[Game, list[Player]]:
    """The game, under the first saved agent's rules unless others are given, and players that are known to fit it."""
    players = [resolve_player(source) for source in sources]
    agents = [(player, source) for player, source in zip(players, sources, strict=True) if isinstance(player, Agent)]
    made = resolve_game(game, rules, next((agent.game for agent, _ in agents if agent.game), None))
    spec = spec_of(made)
    for agent, source in agents:
        name = "The agent" if source is agent else f"The agent {source}"
        if agent.game:
            agent.game.require_fit(made, name)
        if (agent.layout.sizes[0], agent.layout.sizes[-1]) != (spec.inputs, spec.actions):
            raise OutplayError(
                f"{name} is a {agent.layout} network, but the game has {spec.inputs} inputs and {spec.actions} actions."
            )
    return made, players
