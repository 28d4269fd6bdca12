"""A game's kernel on a GPU, with the memory that each of its threads plays in."""

from collections.abc import Callable
from typing import Any

from outplay.engine.compiler.runtime import SCRATCH_BYTES, SCRATCH_START, scratch_header
from outplay.engine.runner import Runner
from outplay.errors import GameError, OutplayError, Uncompilable
from outplay.native.linker import Bindings

SPARE_SCRATCH = 256 << 10  # For each thread, where a game makes lists and arrays whose size is not known.
_SHARE_OF_MEMORY = 0.25
_INSTEAD = "Without --device, it runs on the CPU."


def obstacle(runner: Runner, advice: str = _INSTEAD) -> OutplayError | None:
    """Why a GPU cannot play this game."""
    name = type(runner.game).__name__
    if refusal := runner.refusal:
        return GameError(refusal.place, f"{name} must compile to run on a GPU. {refusal.problem} {advice}".strip())
    if runner.game._outplay_bridge:
        return OutplayError(f"{name} is another library's environment, which a GPU cannot run. {advice}".strip())
    if not runner.machine.compiled:
        return OutplayError(f"A GPU runs only compiled games. Leave out --uncompiled. {advice}".strip())
    return None


class GpuCrew:
    """`memory` makes what one CPU thread would have: the start, its games, its streams, its scratch and its state.

    Whatever need not last from one call to the next is private, and so can lie in registers.
    """

    def __init__(
        self,
        gpu: Any,
        runner: Runner,
        function: Callable[..., int],
        bindings: Bindings,
        memory: Callable[[], tuple[Any, ...]],
        games_last: bool,
        state_lasts: bool,
    ) -> None:
        if refusal := obstacle(runner):
            raise refusal
        machine: Any = runner.machine
        start, games, streams, _, state = memory()
        self.gpu, self._start, self._room = gpu, gpu.shared(start), 0
        self._templates = (games, games_last), (streams, games_last), (state, state_lasts)
        self._bind, self._scratch_bytes = machine.kernel(function, bindings, gpu), machine.scratch_bytes(SPARE_SCRATCH)
        self.bytes_each = self._scratch_bytes + games.nbytes + streams.nbytes + state.memory.nbytes
        self.most_threads = max(int(gpu.spare_bytes() * _SHARE_OF_MEMORY / self.bytes_each), 1)

    def muster(self, wanted: int) -> int:
        """Make room for as many of these threads as are of use and will fit, and give their number."""
        self._threads = max(min(wanted, self.gpu.most_threads // 2, self.most_threads), 1)
        if self._threads > self._room:
            self._room = self._threads
            self._games, self._streams, self.state = (
                self.gpu.for_each(template, self._room, lasts) for template, lasts in self._templates
            )
            self._scratch = self.gpu.rows(self._room, self._scratch_bytes)
            self._scratch.memory[:, :SCRATCH_START] = self.gpu.array(scratch_header(self._scratch_bytes))
        return self._threads

    def bind(self, *shared: Any, **launching: Any) -> Callable[[], int]:
        own = self._start, self._games, self._streams, self._scratch, self.state
        native = self._bind(*own, *shared, parts=self._threads, **launching)

        def call() -> int:
            try:
                return native()
            except Uncompilable as limit:
                problem = limit.problem.replace(f"{SCRATCH_BYTES >> 20} MB", f"{SPARE_SCRATCH >> 10} kB")
                raise GameError(limit.place, f"This cannot run on a GPU: {problem} Leave out --device.") from None

        return call
