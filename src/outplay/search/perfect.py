"""Exact values, and the player that keeps to them."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from outplay.engine.copying import copy_game
from outplay.engine.machine import Machine
from outplay.engine.match import Match
from outplay.errors import OutplayError
from outplay.game import Game
from outplay.native.structs import Struct, aligned_zeros
from outplay.search import bounds, proving
from outplay.search.chance import Enumerator
from outplay.search.graph import TOLERANCE, Graph
from outplay.search.keys import key_words
from outplay.search.searcher import DONE, MET_CHANCE, STOPPED, TOO_DEEP, Analysis, Searcher, search_kernel, table_bits
from outplay.search.toolkit import has_hook
from outplay.settings import setting

_DEEPEST = 1000  # A line this long is taken to be going round in circles.
_MOST_STACK_BYTES = 64 << 20
_LONGEST_LINE = 100
_NEAR_ZERO = 1e-30


@dataclass(frozen=True)
class PerfectSettings:
    memory: float = setting(1024, "Megabytes that it may use, of which the table of positions takes an eighth.", 1)
    seconds: float | None = setting(None, "Give up on a position after this long. By default it never does.", 1e-4, 1e9)


class Unsolved(OutplayError):
    """Time or memory ran out. `low` and `high` bound the value."""

    def __init__(self, why: str, low: float = -math.inf, high: float = math.inf) -> None:
        super().__init__(f"This position is not solved: {why}. For a strong move without proof, use alphabeta or mcts.")
        self.low, self.high = low, high


class _NeedsGraph(Exception):
    pass


class _Prover(NamedTuple):
    games: Any
    work: Struct
    call: Callable[[], int]


@dataclass
class _Verdict:
    value: float
    best: list[int] = field(default_factory=list)
    values: dict[int, float] = field(default_factory=dict)


class Perfect(Searcher):
    """Solves each position exactly, and picks at random among the best moves. It suits small games and endgames."""

    Settings, deterministic = PerfectSettings, False

    @property
    def nodes(self) -> int:
        """The positions searched so far, over all calls."""
        return sum(int(prover.work.job[proving.NODES]) for prover in self._provers) + (
            self._graph.size if self._graph else 0
        )

    @property
    def bounds(self) -> tuple[float, float]:
        """What has been proved so far about the position that is being searched."""
        lows = [float(prover.work.value[proving.LOW]) for prover in self._provers]
        highs = [float(prover.work.value[proving.HIGH]) for prover in self._provers]
        return max(lows, default=-math.inf), min(highs, default=math.inf)

    def value(self, match: Match, outcome_only: bool = False) -> float:
        """The mover's value. With `outcome_only`, just its sign is exact, which takes less work."""
        window = (-_NEAR_ZERO, _NEAR_ZERO) if outcome_only else (-math.inf, math.inf)

        def find(machine: Machine) -> float:
            self._start_clock()
            return self._either(
                machine, match.position(), lambda position: _Verdict(self._prove(machine, position, *window))
            ).value

        return self._on(match.runner, find)

    def best_actions(self, match: Match) -> tuple[list[int], float]:
        """All of them, and the mover's value."""
        verdict = self._on(match.runner, lambda machine: self._judge(machine, match.position(), "best"))
        return verdict.best, verdict.value

    def outcome_after(self, match: Match, action: int) -> float:
        """A number with the sign of the mover's value, once it has played `action`."""

        def find(machine: Machine) -> float:
            def by_proof(position: Game) -> _Verdict:
                child = dict(self._children(machine, position))[action]
                return _Verdict(
                    0, [], {action: self._value_after(machine, child, position.player, -_NEAR_ZERO, _NEAR_ZERO)}
                )

            self._start_clock()
            return self._either(machine, match.position(), by_proof).values[action]

        return self._on(match.runner, find)

    def _set_up(self, machine: Machine) -> None:
        self._provers: list[_Prover] = []
        self._graph: Graph | None = None
        self._listing = machine.spec.players > 2
        words, actions = key_words(machine) + 1, machine.spec.actions
        bits = table_bits(self.settings.memory / 8, 16 * words)
        marks = Struct(busy=(np.int64, 1 << proving.BUSY_BITS), seen=(np.int64, bounds.SEEN_WORDS))
        shared = aligned_zeros(2 * words << bits, np.int64), marks, self.control
        room = max(min(_DEEPEST * actions, _MOST_STACK_BYTES // getattr(machine.start, "itemsize", 4096)), 2 * actions)
        kernel = search_kernel(machine, proving.narrow, {bounds.FAR_BITS: bits})
        for _ in range(0 if self._listing else self.threads if machine.compiled else 1):
            work = Struct(
                job=(np.int64, 2),
                value=(np.float64, 4),
                moves=(np.int32, actions),
                order=(np.int64, room),
                near=(np.int64, 2 * words << bounds.NEAR_BITS),
            )
            work.job[proving.SHARED] = self.threads > 1
            games, stacks = (
                machine.games(room),
                (aligned_zeros(_DEEPEST, proving.FRAME), aligned_zeros(room, proving.CHILD)),
            )
            self._provers.append(
                _Prover(games, work, kernel(games, machine.streams(1), machine.scratch(), *stacks, work, *shared))
            )

    def choose(self, match: Match) -> int:
        self.prepare(match.runner)
        if match.legal.sum() == 1:
            return int(match.legal.argmax())
        return int(match.dice.choice(self.best_actions(match)[0]))

    def _analyse(self, machine: Machine, match: Match, detailed: bool) -> Analysis:
        before, position = self.nodes, match.position()
        verdict = self._judge(machine, position, "values" if detailed else "one")
        found = Analysis(verdict.best[0], verdict.value, True, self.nodes - before, None, verdict.values)
        rng = Enumerator()
        while detailed:
            found.line.append(verdict.best[0])
            position.step(verdict.best[0], rng)
            if position.over or rng.sampled or len(found.line) == _LONGEST_LINE:
                break
            verdict = self._judge(machine, position, "one")
        return found

    def _start_clock(self) -> None:
        self._deadline = time.perf_counter() + (self.settings.seconds or math.inf)

    def _judge(self, machine: Machine, position: Game, wanted: str) -> _Verdict:
        """`wanted` is "one" best action, all the "best", or every action's "values"."""

        def by_proof(position: Game) -> _Verdict:
            verdict = _Verdict(self._prove(machine, position, -math.inf, math.inf))
            nearly = verdict.value - TOLERANCE * max(abs(verdict.value), 1)
            window = (-math.inf, math.inf) if wanted == "values" else (nearly, (nearly + verdict.value) / 2)
            for action, child in self._children(machine, position):
                try:
                    verdict.values[action] = self._value_after(machine, child, position.player, *window)
                except Unsolved:
                    raise Unsolved("the time ran out before a move was found", verdict.value, verdict.value) from None
                verdict.best += [action] * (verdict.values[action] > nearly)
                if verdict.best and wanted == "one":
                    break
            if not verdict.best:
                raise OutplayError(
                    f"The search hooks of {type(position).__name__} contradict its rules. Try it without them."
                )
            return verdict

        self._start_clock()
        verdict = self._either(machine, position, by_proof)
        return verdict if wanted == "values" else _Verdict(verdict.value, verdict.best)

    def _either(self, machine: Machine, position: Game, by_proof: Callable[[Game], _Verdict]) -> _Verdict:
        if not self._listing:
            try:
                return by_proof(position)
            except _NeedsGraph:
                self._listing, self._provers = True, []
        return self._by_listing(machine, position)

    def _children(self, machine: Machine, position: Game) -> list[tuple[int, Game]]:
        children, rng = [], Enumerator()
        for action in filter(position.legal, range(machine.spec.actions)):
            (child := copy_game(position)).step(action, rng)
            children.append((action, child))
        if rng.sampled:
            raise _NeedsGraph
        if has_hook(position, "search_order"):
            children.sort(key=lambda pair: -math.inf if pair[1].over else -pair[1].search_order())  # type: ignore[attr-defined]
        return children

    def _value_after(self, machine: Machine, child: Game, seat: int, floor: float, ceiling: float) -> float:
        if child.over:
            return _tidy(machine.toolkit.operations["final_value"](child, seat))
        if child.player == seat:
            return self._prove(machine, child, floor, ceiling)
        return 0.0 - self._prove(machine, child, -ceiling, -floor)

    def _prove(self, machine: Machine, position: Game, floor: float, ceiling: float) -> float:
        """The value, or a bound on it that lies outside `floor` to `ceiling`."""
        for prover in self._provers:
            machine.put(prover.games, 0, position)
            prover.work.value[proving.FLOOR :] = floor, ceiling
        statuses = self._run([prover.call for prover in self._provers], self._deadline, race=True)
        if MET_CHANCE in statuses or (TOO_DEEP in statuses and DONE not in statuses):
            raise _NeedsGraph
        low, high = self.bounds
        if DONE not in statuses:
            raise Unsolved("the time ran out", low, high)
        return _tidy(high if high <= floor else low)

    def _by_listing(self, machine: Machine, position: Game) -> _Verdict:
        graph = self._graph = self._graph or Graph(machine, self.settings.memory, self.control)
        graph.start_from(position)
        (status,) = self._run([graph.explore], self._deadline)
        if status not in (DONE, STOPPED):
            self._graph = None
        if status == MET_CHANCE:
            raise OutplayError(
                f"{type(position).__name__} cannot be solved exactly: it has chance that can only be sampled, such as"
                " rng.random or rng.shuffle. Use rng.integers, rng.choice and rng.chance, or play it with expectimax."
            )
        if status == TOO_DEEP:
            why = f"over {graph.size:,} positions can follow it, and no more fit in {self.settings.memory:g} MB"
            if graph.returns_with_another_score():
                why += (
                    ". Play can come back to it with another score, and each score makes a new position. If moves cost"
                    " points, no memory is enough: solve the game without that cost"
                )
            raise Unsolved(why)
        if status == STOPPED or not graph.settle(self._has_time):
            raise Unsolved("the time ran out")
        options = graph.options()
        value = max(worth for _, worth, _ in options)
        best = [(action, delay) for action, worth, delay in options if worth >= value - TOLERANCE * max(abs(value), 1)]
        soonest = min(delay for _, delay in best)  # Where play can go round in circles, a winner has to get on with it.
        chosen = [action for action, delay in best if delay == soonest or (value <= 0 and machine.spec.players > 1)]
        return _Verdict(_tidy(value), chosen, {action: _tidy(worth) for action, worth, _ in options})

    def _has_time(self) -> bool:
        self.on_progress()
        return time.perf_counter() < self._deadline and not self._cancelled.is_set()


def _tidy(value: float) -> float:
    return float(f"{value:.11g}") + 0.0
