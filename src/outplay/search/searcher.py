"""What every searching player shares: its settings, its kernel and memory, and stopping on time."""

import abc
import concurrent.futures
import functools
import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from outplay.engine.machine import Binder, Machine, Toolkit
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.engine.threads import thread_count
from outplay.errors import OutplayError
from outplay.game import Game
from outplay.native.linker import Bindings
from outplay.native.structs import aligned_zeros
from outplay.resources import require_memory
from outplay.search import slots
from outplay.search.keys import key_bindings
from outplay.search.toolkit import has_hook, toolkit_for
from outplay.settings import make_settings

STOP = 0  # In `control`.
DONE, STOPPED, MET_CHANCE, TOO_DEEP = range(4)  # What a kernel returns.
_SECONDS_BETWEEN_LOOKS = 0.1


class Cancelled(Exception):
    """`Searcher.cancel` was called."""


@dataclass
class Analysis:
    """`values` are the mover's, by action, where they were asked for. `line` is the play that the search expects."""

    action: int
    value: float | None = None
    exact: bool = False
    nodes: int = 0
    depth: int | None = None
    values: dict[int, float] = field(default_factory=dict)
    line: list[int] = field(default_factory=list)
    leaves: int = 0  # The positions that were given an estimate.
    proved: set[int] = field(default_factory=set)  # Actions whose values are endings, among values that are estimates.


class Searcher(abc.ABC):
    """One player, for one thread at a time. It keeps its memory from move to move."""

    Settings: ClassVar[Any]
    deterministic = True  # Whether it always answers a position with the same move.

    def __init__(self, threads: int | None = None, **settings: Any) -> None:
        self.settings, self._given = make_settings(self.Settings, settings), settings
        self.threads = thread_count(threads)
        self.control = aligned_zeros(8, np.int64)
        self.on_progress: Callable[[], None] = lambda: None
        self._pool = concurrent.futures.ThreadPoolExecutor(self.threads, "outplay")
        self._cancelled = threading.Event()
        self._machine: Machine | None = None

    def twin(self, threads: int) -> Self:
        """The same player, for another thread."""
        return type(self)(threads, **self._given)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets a player with the same settings, and none of the memory."""
        return functools.partial(type(self), self.threads, **self._given), ()

    def cancel(self) -> None:
        """From any thread: end this search and all later ones with `Cancelled`."""
        self._cancelled.set()

    def serving(self, other: Searcher) -> Self:
        """This player, from now on cancelled whenever `other` is."""
        self._cancelled = other._cancelled
        return self

    def choose(self, match: Match) -> int:
        self.prepare(match.runner)
        legal = match.legal.nonzero()[0]
        return int(legal[0]) if len(legal) == 1 else self.analyse(match).action

    def prepare(self, runner: Runner) -> None:
        """Compile, or refuse the game."""
        self._on(runner, lambda machine: None)

    def analyse(self, match: Match, detailed: bool = False) -> Analysis:
        """With `detailed`, this also finds each action's value and the expected line."""
        if match.player < 0:
            raise OutplayError("The game is over in this position, so there is no move to find.")
        return self._on(match.runner, lambda machine: self._analyse(machine, match, detailed))

    @abc.abstractmethod
    def _set_up(self, machine: Machine) -> None: ...

    @abc.abstractmethod
    def _analyse(self, machine: Machine, match: Match, detailed: bool) -> Analysis: ...

    def _toolkit_for(self, game: Game) -> Callable[[Game], Toolkit]:
        return toolkit_for

    def _on(self, runner: Runner, work: Callable[[Machine], Any]) -> Any:
        def prepared(machine: Machine) -> Any:
            if machine is not self._machine:
                self._set_up(machine)
                self._machine = machine
            return work(machine)

        return runner.companion(self._toolkit_for(runner.game)).run(prepared)

    def _run(self, calls: Sequence[Callable[[], int]], deadline: float = math.inf, race: bool = False) -> list[int]:
        """Run kernels until they finish or the clock reaches `deadline`. In a `race`, the first to finish stops all."""
        self.control[STOP] = 0
        futures = [self._pool.submit(call) for call in calls]
        until = concurrent.futures.FIRST_COMPLETED if race else concurrent.futures.FIRST_EXCEPTION
        try:
            while (left := deadline - time.perf_counter()) > 0 and not self._cancelled.is_set():
                done, pending = concurrent.futures.wait(futures, min(left, _SECONDS_BETWEEN_LOOKS), until)
                if not pending or any(race or future.exception() for future in done):
                    break
                self.on_progress()
        finally:
            self.control[STOP] = 1
            concurrent.futures.wait(futures)
        if self._cancelled.is_set():
            raise Cancelled
        return [future.result() for future in futures]


def search_kernel(machine: Machine, function: Callable[..., int], bindings: Bindings | None = None) -> Binder:
    known = {slots.HAS_HEURISTIC: has_hook(machine.game, "heuristic"), **key_bindings(machine)}
    return machine.kernel(function, {**known, **(bindings or {})})


def table_bits(megabytes: float, entry_bytes: int) -> int:
    """The base-2 logarithm of the most entries that fit."""
    require_memory(megabytes * 2**20, "The search's table", "Lower its memory setting.")
    return max(int(megabytes * 2**20 // entry_bytes).bit_length() - 1, 2)
