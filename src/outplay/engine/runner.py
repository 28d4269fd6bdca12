"""Choosing how to run a game: compiled where it can be, and otherwise as it is."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from outplay.engine import watchdog
from outplay.engine.interpreted import InterpretedMachine
from outplay.engine.machine import Machine, Outgrown, Toolkit
from outplay.engine.operations import PLAYING
from outplay.errors import Uncompilable
from outplay.game import Game, spec_of

log = logging.getLogger("outplay")


class Runner:
    """A game, and the fastest machine that plays it as Python would."""

    machine: Machine

    def __init__(self, game: Game, compiled: bool = True, quiet: bool = False, toolkit: Toolkit | None = None) -> None:
        self.game, self.spec = game, spec_of(game)
        watchdog.watch(game)
        self.refusal: Uncompilable | None = None
        self._quiet, self._lock = quiet, threading.Lock()
        self._toolkit = toolkit or Toolkit(PLAYING)
        self._companions: dict[Callable[[Game], Toolkit], Runner] = {}
        if not compiled or game._outplay_bridge:
            self.machine = InterpretedMachine(game, self._toolkit)
            return
        from outplay.engine.compiled import CompiledMachine

        try:
            self.machine = CompiledMachine(game, self._toolkit)
        except Uncompilable as refusal:
            self._give_up(refusal)

    @property
    def expects_speed(self) -> bool:
        """Whether the game itself allows compiling. Defaults follow this, so that debugging does not change them."""
        return self.refusal is None and not self.game._outplay_bridge

    def run[Result](self, work: Callable[[Machine], Result]) -> Result:
        """`work(machine)`, done again with more room or uncompiled if the game needs that. Seeds make them agree."""
        while (machine := self.machine).compiled:
            try:
                return work(machine)
            except Uncompilable as refusal:
                with self._lock:
                    if machine is self.machine:  # Or else another thread has replaced it.
                        self._replace(machine, refusal)
        return work(machine)

    def companion(self, toolkit_for: Callable[[Game], Toolkit]) -> Runner:
        """The same game with other operations. It is made once, and has a record layout of its own."""
        with self._lock:
            if toolkit_for not in self._companions:
                self._companions[toolkit_for] = Runner(
                    self.game, self.machine.compiled, self._quiet, toolkit_for(self.game)
                )
            return self._companions[toolkit_for]

    def _replace(self, machine: Any, refusal: Uncompilable) -> None:
        if not isinstance(refusal, Outgrown):
            return self._give_up(refusal)
        try:
            self.machine = machine.with_more_room(refusal.home)
        except Uncompilable as further:
            self._give_up(further)

    def _give_up(self, refusal: Uncompilable) -> None:
        self.refusal, self.machine = refusal, InterpretedMachine(self.game, self._toolkit)
        if not self._quiet:
            log.warning("%s runs uncompiled, which is about 100 times slower.\n%s", type(self.game).__name__, refusal)
