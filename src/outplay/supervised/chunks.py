"""Array work on several threads, with results that do not depend on their number."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from outplay.engine.threads import Brake, Threads
from outplay.native.devices import CPU, Device


def one_blas_thread() -> Any:
    """A context in which products add in a fixed order. It covers the libraries that are already imported."""
    return threadpool_limits(1)


class Chunks:
    """Work is cut into chunks of a fixed size, whichever thread takes each. Networks learn on `device`."""

    def __init__(self, threads: int | None, brake: Brake | None = None, device: Device = CPU) -> None:
        self._threads, self.brake, self.device = Threads(threads), brake or Brake(), device

    def map(self, work: Callable[[slice], NDArray[Any]], count: int, size: int) -> NDArray[Any]:
        """The rows that `work` gives for each slice of `range(count)`, end to end. Raises `Stopped` at the brake."""
        parts = [slice(start, min(start + size, count)) for start in range(0, count, size)]
        results: list[Any] = [None] * len(parts)
        waiting, halt = iter(enumerate(parts)), Brake()

        def take_turns() -> None:
            for index, part in waiting:
                self.brake.check()
                if halt.flag[0]:
                    return
                results[index] = work(part)

        if (threads := min(self._threads.count, len(parts))) > 1:
            self._threads.run([take_turns] * threads, halt.pull)
        else:
            take_turns()
        return np.concatenate(results)
