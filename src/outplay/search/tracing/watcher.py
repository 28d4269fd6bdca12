"""Watching a kernel: a watcher's methods stand in for some of its functions, and each calls the real one."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from outplay.engine.interpreted import InterpretedMachine
from outplay.engine.machine import Toolkit
from outplay.game import Game
from outplay.search.tracing.trace import ROOT, Trace, counted

Real = Callable[..., Any]


class Watcher:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def hooks(self) -> dict[Real, Callable[..., Any]]:
        """For each function that is watched, one that takes it and then its arguments."""
        raise NotImplementedError


class DepthFirstWatcher(Watcher):
    """What the stories of minimax and alpha-beta share. Values are those of the player at the root."""

    def __init__(self, trace: Trace) -> None:
        super().__init__(trace)
        self.path: dict[int, int] = {}  # The node in hand at each ply.

    def search(self, real: Real, games: Any, *others: Any) -> int:
        self.games, self.path = games, {0: ROOT}
        self.trace.begin(games[0])
        return real(games, *others)

    def enter(self, ply: int, actions: Iterable[int], rivals_minimise: bool = True) -> str:
        """Note a position whose moves are about to be tried, and introduce it."""
        index, game = self.path[ply], self.games[ply]
        node = self.trace.nodes[index]
        node.position = game
        node.role = "max" if game.player == self.games[0].player else "min" if rivals_minimise else "own"
        moves = counted(len([self.trace.child(index, action) for action in actions]), "move")
        self.trace.change(index, state="open", value="", best=None)
        wants = {"max": "Max", "min": "Min", "own": f"Player {game.player}"}[node.role]
        aim = {"max": "the highest value", "min": "the lowest value", "own": "the best for itself"}[node.role]
        return f"{f'After {self.trace.name(index)}, ' * bool(ply)}{wants} has {moves} to try, and wants {aim}."

    def leaf(self, ply: int, value: str) -> str:
        """Note a position that is given a value without looking further, and say why."""
        index, game = self.path[ply], self.games[ply]
        self.trace.nodes[index].position = game
        self.trace.change(index, state="done", value=value)
        why = "the game is over" if game.over else "the search looks no deeper, and estimates the position"
        return f"After {self.trace.name(index)}, {why}: {value}."

    def weigh(self, ply: int, child: int, is_best: bool, value: str) -> str:
        """Note whether a move is the best so far of those at `ply`."""
        if not is_best:
            return f"So {self.trace.name(child)} is no better than an earlier move."
        self.trace.change(self.path[ply], value=value, best=child)
        return f"So {self.trace.name(child)} is the best move here so far."


class WatchedMachine(InterpretedMachine):
    def __init__(self, game: Game, toolkit: Toolkit, watchers: Iterable[Watcher]) -> None:
        super().__init__(game, toolkit)
        self._hooks = {real: hook for watcher in watchers for real, hook in watcher.hooks().items()}

    def stand_in(self, original: Any, linked: Any) -> Any:
        return functools.partial(self._hooks[original], linked) if original in self._hooks else linked
