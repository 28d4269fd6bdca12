"""Turning what a user names into a player, and into the game that it plays."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outplay.engine.match import Player, RandomPlayer
from outplay.errors import OutplayError, unknown
from outplay.game import Game, spec_of
from outplay.runs.agent import Agent, load
from outplay.runs.catalog import GameSource, resolve_game
from outplay.search.alphabeta import AlphaBeta
from outplay.search.expectimax import Expectimax, Minimax
from outplay.search.mcts import MCTS
from outplay.search.perfect import Perfect
from outplay.search.searcher import Searcher
from outplay.search.toolkit import toolkit_for
from outplay.settings import make_settings, parse_pairs

PlayerSource = Player | str | os.PathLike[str]
SEARCHERS: dict[str, type[Searcher]] = {
    "minimax": Minimax,
    "alphabeta": AlphaBeta,
    "expectimax": Expectimax,
    "mcts": MCTS,
    "perfect": Perfect,
}
BUILT_IN = {"random": RandomPlayer, **SEARCHERS}


def is_built_in(text: str) -> bool:
    return text.partition(":")[0].lower() in BUILT_IN


def make_player(source: PlayerSource, threads: int | None = None) -> Player:
    """A player from a run's folder, a saved agent, or a built-in name with settings, such as `mcts:seconds=0.1`."""
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "choose"):
            raise OutplayError(f"Expected an agent, its path or one of {', '.join(BUILT_IN)}, not {source!r}.")
        return source
    text = os.fspath(source)
    name, _, typed = text.partition(":")
    if isinstance(source, str) and is_built_in(source):
        settings = parse_pairs(filter(str.strip, re.split("[,:]", typed)), f"{name}:")
        if kind := SEARCHERS.get(name.lower()):
            return kind(threads, **vars(make_settings(kind.Settings, settings)))
        if settings:
            raise OutplayError(f"{name} has no settings.")
        return RandomPlayer()
    if text.endswith(".py"):
        raise OutplayError(f"{text} is a game, where an agent belongs. On the command line, the game comes first.")
    if not Path(text).expanduser().exists() and Path(name).name == name and "." not in name and len(name) > 1:
        raise unknown("agent", name, BUILT_IN, "An agent may also be a run's folder or a saved file.")
    return load(text)


def seat_players(
    game: GameSource, rules: Mapping[str, Any] | None, *sources: PlayerSource, threads: int | None = None
) -> tuple[Game, list[Player]]:
    """The game, under the first saved agent's rules unless others are given, and players that are known to fit it."""
    players = [make_player(source, threads) for source in sources]
    agents = [(player, source) for player, source in zip(players, sources, strict=True) if isinstance(player, Agent)]
    made = resolve_game(game, rules, next((agent.game for agent, _ in agents if agent.game), None))
    spec = spec_of(made)
    if any(isinstance(player, Searcher) for player in players):
        toolkit_for(made)  # Refuses a game that cannot be searched.
    for agent, source in agents:
        name = "The agent" if source is agent else f"The agent {source}"
        if agent.game:
            agent.game.require_fit(made, name)
        if (agent.layout.inputs, agent.layout.outputs) != (spec.inputs, spec.actions):
            raise OutplayError(
                f"{name} is a {agent.layout} network, but the game has {spec.inputs} inputs and {spec.actions} actions."
            )
    return made, players


def seat_opponents(
    game: GameSource,
    rules: Mapping[str, Any] | None,
    vs: PlayerSource | None,
    *others: PlayerSource,
    threads: int | None = None,
) -> tuple[Game, list[Player]]:
    """As `seat_players`, with `vs` last. Without it, the opponents play at random."""
    made, players = seat_players(game, rules, *others, "random" if vs is None else vs, threads=threads)
    if vs is not None and spec_of(made).players == 1:
        raise OutplayError(f"{type(made).__name__} has one player, so there is nobody to play against. Leave out vs.")
    return made, players
