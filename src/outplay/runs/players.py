"""Turning what a user names into a player, and into the game that it plays."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outplay.engine.match import Player, RandomPlayer
from outplay.errors import OutplayError, unknown
from outplay.files import user_path
from outplay.game import Game, spec_of
from outplay.networks.board import Board
from outplay.networks.dense import Dense
from outplay.networks.guide import Guide
from outplay.reinforcement.lookahead import Lookahead
from outplay.runs.agent import Agent, load
from outplay.runs.catalog import GameSource, resolve_game
from outplay.search.alphabeta import AlphaBeta
from outplay.search.deepening import Deepening
from outplay.search.expectimax import Expectimax, Minimax
from outplay.search.mcts import MCTS
from outplay.search.perfect import Perfect
from outplay.search.searcher import Searcher
from outplay.search.toolkit import toolkit_for
from outplay.search.valuing import LearnedValue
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
_SEPARATOR = re.compile(r":(?![\\/])")  # Not the colon of a drive's letter.


def is_built_in(text: str) -> bool:
    return text.partition(":")[0].lower() in BUILT_IN


def make_player(source: PlayerSource, threads: int | None = None) -> Player:
    """A player from a run's folder, a saved agent, or a built-in name. Settings follow a colon: `mcts:seconds=1`."""
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "choose"):
            raise OutplayError(f"Expected an agent, its path or one of {', '.join(BUILT_IN)}, not {source!r}.")
        return source
    text = os.fspath(source)
    name, _, typed = text.partition(":")
    if isinstance(source, str) and is_built_in(source):
        settings = typed_settings(name, typed)
        if kind := SEARCHERS.get(name.lower()):
            checked = vars(make_settings(kind.Settings, settings))
            return kind(threads, **checked | ({"value": _value_of(checked["value"])} if checked.get("value") else {}))
        if settings:
            raise OutplayError(f"{name} has no settings.")
        return RandomPlayer()
    if text.endswith(".py"):
        raise OutplayError(f"{text} is a game, where an agent belongs. On the command line, the game comes first.")
    if user_path(text).exists():
        return load(text)
    path, *typed_parts = _SEPARATOR.split(text)
    if not user_path(path).exists() and Path(path).name == path and "." not in path:
        raise unknown("agent", path, BUILT_IN, "An agent may also be a run's folder or a saved file.")
    settings = typed_settings(path, ",".join(typed_parts))
    return load(path).searching(**settings) if settings else load(path)


def typed_settings(name: str, typed: str) -> dict[str, str]:
    return parse_pairs(filter(str.strip, _SEPARATOR.sub(",", typed).split(",")), f"{name}:")


def _value_of(path: str) -> LearnedValue:
    agent = load(path)
    match agent.layout:
        case Guide(policy=Dense() | Board() as policy) as guide:
            weights, stake = guide.value_weights(agent.weights), float(agent.weights[-1])
            return LearnedValue(policy.with_outputs(guide.values), weights, stake, True, agent)
        case Lookahead() as lookahead:
            return LearnedValue(lookahead.value, agent.weights, lookahead.discount, False, agent)
    raise OutplayError(
        f"{path} is a {agent.layout} network. A search takes its value from a dense or board one that alphazero,"
        " imitate or td trained."
    )


def seat_players(
    game: GameSource, rules: Mapping[str, Any] | None, *sources: PlayerSource, threads: int | None = None
) -> tuple[Game, list[Player]]:
    """The game, under the first saved agent's rules unless others are given, and players that are known to fit it."""
    players = [make_player(source, threads) for source in sources]
    owners = [player.value.owner if isinstance(player, Deepening) and player.value else player for player in players]
    agents = [(owner, source) for owner, source in zip(owners, sources, strict=True) if isinstance(owner, Agent)]
    players = [player.player(threads) if isinstance(player, Agent) else player for player in players]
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
