"""Iterative deepening, for the searches that look a fixed number of moves ahead."""

import abc
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from outplay.engine.copying import copy_game
from outplay.engine.machine import Machine, Toolkit
from outplay.engine.match import Match
from outplay.game import Game
from outplay.search.chance import Enumerator
from outplay.search.guidance import observing_toolkit
from outplay.search.searcher import Analysis, Searcher
from outplay.search.valuing import LearnedValue
from outplay.settings import setting

DEEPEST = 250
ANY_ACTION = -1
DEFAULT_SECONDS = 0.5


@dataclass(frozen=True)
class Limits:
    depth: int | None = setting(None, "How many moves to look ahead.", 1, DEEPEST)
    seconds: float | None = setting(None, f"Time for a move. With no depth, {DEFAULT_SECONDS} by default.", 1e-4, 1e6)
    value: str | None = setting(None, "An agent whose learned value takes the place of the game's heuristic.")


class Deepening(Searcher):
    def __init__(self, threads: int | None = None, **settings: Any) -> None:
        """The setting `value` is given here as the network itself."""
        self.value: LearnedValue | None = settings.get("value")
        super().__init__(threads, **{name: value for name, value in settings.items() if name != "value"})
        if self.value:
            self._given = settings

    def _toolkit_for(self, game: Game) -> Callable[[Game], Toolkit]:
        return observing_toolkit if self.value else super()._toolkit_for(game)

    def _analyse(self, machine: Machine, match: Match, detailed: bool) -> Analysis:
        depth, deadline, position = self.settings.depth, self._deadline(), match.position()
        self._start(machine, position, match)
        done: list[Analysis] = []
        while len(done) < (depth or DEEPEST) and not (done and done[-1].exact):
            if not (found := self._search(len(done) + 1, ANY_ACTION, deadline if done else math.inf)):
                break
            done.append(found)
        best = replace(done[-1], nodes=sum(each.nodes for each in done), leaves=sum(each.leaves for each in done))
        if detailed:
            self._explain(machine, position, match, best)
        return best

    def _deadline(self) -> float:
        return time.perf_counter() + (self.settings.seconds or (math.inf if self.settings.depth else DEFAULT_SECONDS))

    @abc.abstractmethod
    def _start(self, machine: Machine, position: Game, match: Match) -> None:
        """Get ready to search a new position."""

    @abc.abstractmethod
    def _search(self, depth: int, only: int, deadline: float) -> Analysis | None:
        """Search to one depth, trying `only` one action at the root if it is given. None if time ran out."""

    def _explain(self, machine: Machine, position: Game, match: Match, best: Any) -> None:
        deadline = self._deadline()
        for action in match.legal.nonzero()[0].tolist():
            # A worse action may have been refuted without being followed to its end.
            for depth in range(best.depth, (self.settings.depth or DEEPEST) + 1):
                if found := self._search(depth, action, math.inf if depth == best.depth else deadline):
                    best.values[action] = found.value
                    best.proved |= {action} if found.exact else set()
                if not found or found.exact or not best.exact:
                    break
        found, position, rng = best, copy_game(position), Enumerator()
        while found:
            best.line.append(found.action)
            position.step(found.action, rng)
            if position.over or rng.sampled or len(best.line) == best.depth:
                break
            self._start(machine, position, match)
            found = self._search(best.depth - len(best.line), ANY_ACTION, math.inf)
