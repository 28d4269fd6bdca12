"""One game, played a move at a time from Python, between players of any kind."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from outplay.engine import lanes
from outplay.engine.machine import Machine
from outplay.engine.operations import STUCK
from outplay.engine.runner import Runner
from outplay.engine.slots import (
    ACTIONS,
    INPUTS,
    PLAYERS,
    copy,
    legal,
    mover,
    observe,
    reset,
    restart,
    score,
    step,
    winner,
)
from outplay.errors import OutplayError
from outplay.game import Game
from outplay.native.primitives import clear, require
from outplay.native.structs import Struct
from outplay.rng import Rng

_NEW_GAME = -1


def _advance(start: Any, games: Any, rngs: Any, scratch: Any, view: Any) -> int:
    """Start a game or play a move, then write out all that can be seen of the position. Gives the player to move."""
    if view.action[0] == _NEW_GAME:
        copy(games, 0, start, 0)
        restart(rngs[0], view.seed[0], scratch)
        reset(games[0], rngs[0], scratch)
    else:
        step(games[0], view.action[0], rngs[0], scratch)
    game = games[0]
    for seat in range(PLAYERS):
        view.scores[seat] = score(game, seat, scratch)
    view.winner[0] = winner(game, scratch)
    player, count = mover(game, scratch), 0
    if player >= 0:
        clear(view.observation, INPUTS)
        observe(game, view.observation, 0, 1, scratch)
    for action in range(ACTIONS):
        view.legal[action] = 1 if player >= 0 and legal(game, action, scratch) else 0
        count += view.legal[action]
    require(player < 0 or count > 0, STUCK)
    return player


class Player(Protocol):
    def choose(self, match: Match) -> int:
        """A legal action for `match.player`."""


class RandomPlayer:
    """Any legal action, each as likely as another."""

    def twin(self, threads: int) -> RandomPlayer:
        return self

    def choose(self, match: Match) -> int:
        return int(match.dice.choice(match.legal.nonzero()[0]))


class Match:
    """From the same seed and players, this plays the game that `Rollouts` does. Its arrays change with each move."""

    def __init__(self, runner: Runner, seed: int = 0) -> None:
        self.runner, self.spec = runner, runner.spec
        self._view = view = Struct(
            observation=(np.float32, self.spec.inputs),
            legal=(np.uint8, self.spec.actions),
            scores=(np.float64, self.spec.players),
            **dict.fromkeys(("action", "seed", "winner"), (np.int64, 1)),
        )
        self.observation = view.observation.reshape(self.spec.observation)
        self.legal, self.scores = view.legal.view(bool), view.scores
        self.machine: Machine | None = None
        self.reset(seed)

    def reset(self, seed: int) -> None:
        self.seed, self.dice = int(seed), Rng(int(seed) ^ lanes.DICE)
        self.moves: list[int] = []
        self.notes: dict[Any, Any] = {}  # What players remember of this game.
        self._apply(_NEW_GAME)

    def step(self, action: int) -> None:
        if self.finished or not 0 <= action < self.spec.actions or not self.legal[action]:
            raise OutplayError("The game has finished." if self.finished else f"Action {action} is not legal here.")
        self._apply(int(action))
        self.moves.append(int(action))

    def play(self, players: Sequence[Player], opening: int = 0) -> Iterator[int]:
        """Play to the end, giving each action once it is made. The first `opening` moves are random."""
        while not self.finished:
            action = (RandomPlayer() if len(self.moves) < opening else players[self.player]).choose(self)
            self.step(action)
            yield action

    @property
    def finished(self) -> bool:
        return self.player < 0 or len(self.moves) >= self.spec.max_steps

    @property
    def ending(self) -> int:
        return lanes.ending_of(self.player, self._view.winner[0])

    def position(self) -> Game:
        """A copy of the game as it stands."""
        assert self.machine
        return self.machine.as_object(self.games, 0)

    def _apply(self, action: int) -> None:
        def on(machine: Machine) -> int:
            actions = [action]
            if machine is not self.machine:
                self.machine, self.games = machine, machine.games(1)
                memory = machine.start, self.games, machine.streams(1), machine.scratch(), self._view
                self._call = machine.kernel(_advance)(*memory)
                actions = actions if action == _NEW_GAME else [_NEW_GAME, *self.moves, action]
            self._view.seed[0] = self.seed
            for self._view.action[0] in actions:
                player = self._call()
            return player

        self.player = self.runner.run(on)
