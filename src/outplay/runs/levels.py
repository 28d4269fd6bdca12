"""Difficulty levels for any player: an easier one searches less, and sometimes moves at random."""

from typing import Any, Literal, NamedTuple

from outplay.engine.match import Match, Player, RandomPlayer
from outplay.game import Game
from outplay.runs.agent import Agent
from outplay.runs.players import SEARCHERS
from outplay.search.toolkit import has_hook

LevelName = Literal["easy", "medium", "hard", "brisk"]
_MEGABYTES, _SECONDS_TO_PROVE = 64, 5


class Level(NamedTuple):
    """`slips` is the share of moves that are made at random. The rest are settings, for searches that have them."""

    slips: float
    depth: int | None
    simulations: int | None
    seconds: float
    guided: dict[str, float]  # For a search that a network guides, whose simulations count for more.


LEVELS: dict[LevelName, Level] = {
    "easy": Level(0.25, 2, 30, 0.5, {"simulations": 4}),
    "medium": Level(0.06, 4, 500, 0.5, {"simulations": 40}),
    "hard": Level(0, None, None, 0.5, {"seconds": 0.5}),
    "brisk": Level(0, None, None, 0.05, {}),  # For a game that is watched.
}


class Fallible:
    def __init__(self, player: Player, slips: float) -> None:
        self._player, self._slips = player, slips

    def choose(self, match: Match) -> int:
        action = self._player.choose(match)  # Even before a slip, so that its memory keeps up.
        return RandomPlayer().choose(match) if match.dice.chance(self._slips) else action


def searcher_at(name: str, level: LevelName) -> Player:
    kind = SEARCHERS[name]
    wanted: dict[str, Any] = LEVELS[level]._asdict() | {"memory": _MEGABYTES}
    if name == "perfect":  # It has no move to give until it has a proof.
        wanted = {"seconds": _SECONDS_TO_PROVE}
    return kind(**{key: value for key, value in wanted.items() if key in kind.Settings.__dataclass_fields__})


def agent_at(agent: Agent, level: LevelName) -> Player:
    return (agent.searching(**LEVELS[level].guided) if agent.searches else agent).player(1)


def with_slips(player: Player, level: LevelName) -> Player:
    return Fallible(player, LEVELS[level].slips) if LEVELS[level].slips else player


def usual_search(game: Game) -> str:
    """The search that is likely to play a game best."""
    if not has_hook(game, "heuristic"):
        return "mcts"
    return "alphabeta" if game._outplay_spec.players == 2 else "expectimax"
