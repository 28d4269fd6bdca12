"""The few things that anything may do to a game. Python runs these as they are, and the compiler inlines them."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.errors import Place
from outplay.game import Game, Observation
from outplay.rng import Rng

Operations = dict[str, Callable[..., Any]]
STUCK = 1  # The fault code with which a kernel reports NO_LEGAL_ACTION.
NO_LEGAL_ACTION = "no action is legal, but the game is not over. End it with self.over = True, or add a pass action"


def reset(game: Game, rng: Rng) -> None:
    game.reset(rng)
    _check_player(game)


def step(game: Game, action: int, rng: Rng) -> None:
    game.step(action, rng)
    _check_player(game)


def legal(game: Game, action: int) -> bool:
    return bool(game.legal(action))


def observe(game: Game, out: Observation) -> None:
    game.observe(out)


def mover(game: Game) -> int:
    """The player to move, or -1 once the game is over."""
    return -1 if game.over else int(game.player)


def score(game: Game, seat: int) -> float:
    return float(game.score[seat])


def winner(game: Game) -> int:
    """The player that `win` was called with, or -1."""
    return game._outplay_winner


def restart(rng: Rng, seed: int) -> None:
    rng._restart(seed)


def below(rng: Rng, count: int) -> int:
    return rng._below(count)


def _check_player(game: Game) -> None:
    if not isinstance(game.score, np.ndarray):
        raise TypeError("self.score must stay an array of each player's score. Write `self.score[0] = ...`")
    if not isinstance(game.player, (int, float, np.number, np.bool_)):
        raise TypeError("self.player is the number of the player to move. Use another name")
    if not game.over and not (0 <= game.player < len(game.score) and game.player % 1 == 0):
        raise ValueError("self.player must end up as a player's number, from 0 to players - 1")


# By the name of the slot that each fills. Those that change the state come first.
PLAYING: Operations = {op.__name__: op for op in (restart, below, reset, step, legal, observe, mover, score, winner)}


def place_of(game: Game, method: str) -> Place:
    """Where the game defines `method`, or else `step`."""
    function = getattr(type(game), method, None)
    if not inspect.isfunction(function) or function is getattr(Game, method, None):
        function = type(game).step
    code = inspect.unwrap(function).__code__
    return Place(code.co_filename, code.co_firstlineno)
