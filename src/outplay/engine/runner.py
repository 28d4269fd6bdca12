"""Choosing how to run a game: compiled where it can be, and otherwise as it is."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from outplay.engine.interpreted import InterpretedMachine
from outplay.engine.machine import Machine
from outplay.errors import Uncompilable
from outplay.game import Game, spec_of

Result = TypeVar("Result")
log = logging.getLogger("outplay")


class Runner:
    """A game, and the fastest machine that plays it as Python would."""

    machine: Machine

    def __init__(self, game: Game, compiled: bool = True, quiet: bool = False) -> None:
        self.game, self.spec = game, spec_of(game)
        self.refusal: Uncompilable | None = None
        self._quiet, self._lock = quiet, threading.Lock()
        if not compiled or getattr(game, "_outplay_bridge", False):
            self.machine = InterpretedMachine(game)
            return
        from outplay.engine.compiled import CompiledMachine

        try:
            self.machine = CompiledMachine(game)
        except Uncompilable as refusal:
            self._give_up(refusal)

    def run(self, work: Callable[[Machine], Result]) -> Result:
        """`work(machine)`, done again uncompiled if the game turns out to need that. Seeds make the two agree."""
        try:
            return work(self.machine)
        except Uncompilable as refusal:
            self._give_up(refusal)
            return work(self.machine)

    def _give_up(self, refusal: Uncompilable) -> None:
        with self._lock:
            if self.refusal is None:
                self.refusal, self.machine = refusal, InterpretedMachine(self.game)
                if not self._quiet:
                    log.warning(
                        "%s runs uncompiled, which is about 100 times slower.\n%s", type(self.game).__name__, refusal
                    )
