"""Running a game as machine code."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from outplay.engine import slots
from outplay.engine.compiler.program import compile_game
from outplay.engine.compiler.runtime import SCRATCH_BYTES, SCRATCH_START, scratch_header
from outplay.engine.compiler.storage import Overflow
from outplay.engine.copying import copy_game
from outplay.engine.machine import Binder, Machine, Outgrown, Toolkit
from outplay.engine.operations import place_of
from outplay.errors import GameError, Uncompilable
from outplay.game import Game
from outplay.native.devices import CPU, Device
from outplay.native.linker import Bindings
from outplay.native.primitives import NO_GPU, Fault, gpu_thread
from outplay.native.structs import aligned_zeros

_GROWTH = 4


def _copy_record(targets: Any, to: int, sources: Any, source: int) -> None:
    if gpu_thread() == NO_GPU:
        targets[to] = sources[source]
    else:  # There a whole record would be copied a byte at a time.
        for word in range(len(targets[to].words)):
            targets[to].words[word] = sources[source].words[word]


class CompiledMachine(Machine):
    """Raises `Uncompilable` when it is made, or later if the game outgrows what compiled code can hold."""

    compiled = True

    def __init__(self, game: Game, toolkit: Toolkit, rooms: Mapping[str, int] | None = None) -> None:
        super().__init__(game, toolkit)
        self.program = compile_game(game, toolkit.rng(), toolkit.operations, rooms or {})
        self.start = self.program.state.pack(game)
        functions = {toolkit.slot(name): function for name, function in self.program.functions.items()}
        self._bindings = {**self.sizes, **functions, slots.copy: _copy_record}

    def with_more_room(self, home: str) -> CompiledMachine:
        rooms = self.program.rooms
        return CompiledMachine(self.game, self.toolkit, rooms | {home: _GROWTH * rooms.get(home, 0)})

    def games(self, count: int) -> Any:
        return aligned_zeros(count, self.program.state.dtype)

    def streams(self, count: int) -> Any:
        streams = aligned_zeros(count, self.program.stream.dtype)
        streams[:] = self.program.stream.pack(self.toolkit.rng())
        return streams

    def scratch(self) -> Any:
        size = self.scratch_bytes(SCRATCH_BYTES)
        scratch = aligned_zeros(size, np.uint8)
        scratch[:SCRATCH_START] = scratch_header(size)
        return scratch

    def scratch_bytes(self, spare: int) -> int:
        """With room for this many bytes of temporaries whose size is not known, if the game makes any."""
        return self.program.fixed_scratch + spare * self.program.allocates

    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None, device: Device = CPU) -> Binder:
        kernel = device.kernel(function, {**self._bindings, **(bindings or {})})

        def bind(*arguments: Any, **launching: Any) -> Callable[[], int]:
            native = kernel.bind(*arguments, **launching)

            def call() -> int:
                try:
                    return native()
                except Fault as fault:
                    place, problem, is_limit, outgrown = self.program.checks[fault.code - 1]
                    if outgrown:
                        raise Outgrown(place, outgrown) from None
                    raise (Uncompilable if is_limit else GameError)(place, problem + ".") from None

            return call

        return bind

    def put(self, games: Any, index: int, game: Game) -> None:
        try:
            games[index] = self.program.state.pack(game)[0]
        except Overflow as overflow:
            raise Outgrown(place_of(game, "step"), str(overflow)) from None

    def as_object(self, games: Any, index: int) -> Game:
        game = copy_game(self.game)
        self.program.state.unpack(games[index], game)
        return game
