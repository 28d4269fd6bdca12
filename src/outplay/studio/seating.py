"""Turning the names that the page sends into players, and keeping the tables that they sit at."""

import collections
import contextlib
import secrets
import threading
from collections.abc import Iterator
from typing import Any

from outplay.engine.match import Player, RandomPlayer
from outplay.errors import OutplayError
from outplay.game import Game, spec_of
from outplay.runs.agent import Agent
from outplay.runs.levels import LevelName, agent_at, searcher_at, usual_search, with_slips
from outplay.runs.players import SEARCHERS, seat_players
from outplay.search.searcher import Searcher
from outplay.search.toolkit import toolkit_for
from outplay.settings import whole_number
from outplay.studio.coach import Coach
from outplay.studio.library import Library
from outplay.studio.messages import CHAMPION, YOU, NewTable
from outplay.studio.shelf import Shelf
from outplay.studio.table import Table

_MOST_TABLES = 24


class Room:
    def __init__(self, shelf: Shelf, library: Library, coach: Coach) -> None:
        self._shelf, self._library, self._coach = shelf, library, coach
        self._tables: collections.OrderedDict[str, tuple[Table, list[Any]]] = collections.OrderedDict()
        self._lock = threading.Lock()

    def open(self, asked: NewTable) -> tuple[str, Table]:
        own = self._player(asked.agent, asked.level, asked.generation)
        other = self._player(asked.vs, asked.level)
        seated = [getattr(player, "champion", player) for player in (own, other) if player]
        identities = [player.game for player in seated if isinstance(player, Agent) and player.game]
        runner = self._shelf[asked.game].runner(identities[0].rules if identities else asked.rules)
        seat_players(runner.game, None, *seated)  # Refuses any that does not fit the game.
        seat = whole_number("seat", asked.seat, 0, runner.spec.players - 1)
        adviser = None if own else self._adviser(other, runner.game)
        own, other = (agent_at(each, asked.level) if isinstance(each, Agent) else each for each in (own, other))
        rival = other and with_slips(other, asked.level)
        players = [own if each == seat else rival for each in range(runner.spec.players)]
        name, table = secrets.token_hex(8), Table(runner, players, seat, adviser, asked.seed)
        with self._lock:
            self._tables[name] = table, [own, other, adviser]
        if len(self._tables) > _MOST_TABLES:
            self.close(next(iter(self._tables)))
        return name, table

    @contextlib.contextmanager
    def using(self, name: str) -> Iterator[Table]:
        with self._lock:
            if name not in self._tables:
                raise OutplayError("This game is no longer open. Start a new one.")
            self._tables.move_to_end(name)
            table, _ = self._tables[name]
        with table.lock:
            yield table

    def close(self, name: str) -> None:
        with self._lock:
            _, players = self._tables.pop(name, (None, []))
        for player in players:
            if isinstance(player, Searcher):
                player.cancel()

    def close_all(self) -> None:
        for name in list(self._tables):
            self.close(name)

    def _player(self, name: str, level: LevelName, generation: int | None = None) -> Player | None:
        """A name is only ever looked up, and is never read as a path."""
        if name == YOU:
            return None
        if name == CHAMPION:
            if not (self._coach.job and self._coach.job.champion):
                raise OutplayError("No run has a champion yet.")
            return self._coach.job
        if name in SEARCHERS:
            return searcher_at(name, level)
        return RandomPlayer() if name == "random" else self._library[name].agent(generation)

    def _adviser(self, opponent: Player | None, game: Game) -> Player | None:
        """Between players, a search is a surer guide than a network by itself."""
        if isinstance(opponent, Agent) and (opponent.searches or spec_of(game).players == 1 or not is_searchable(game)):
            return agent_at(opponent, "hard")
        return searcher_at(usual_search(game), "hard") if is_searchable(game) else None


def is_searchable(game: Game) -> bool:
    with contextlib.suppress(OutplayError):
        return bool(toolkit_for(game))
    return False
