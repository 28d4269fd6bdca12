"""Running compiled calls side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from outplay.errors import OutplayError
from outplay.native.structs import aligned_zeros

MOST_THREADS = 1024


def thread_count(wanted: int | None) -> int:
    """`wanted`, or else the number of cores that this process may use."""
    if wanted is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(wanted, int) or not 1 <= wanted <= MOST_THREADS:
        raise OutplayError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {wanted!r}.")
    return wanted


class Stopped(Exception):
    """The brake was pulled."""


class Brake:
    """Lets any thread end work in hand promptly. Kernels watch `flag`, and whoever ran one then calls `check`."""

    def __init__(self) -> None:
        self.flag = aligned_zeros(1, np.int64)

    def pull(self, pulled: bool = True) -> None:
        self.flag[0] = pulled

    def check(self) -> None:
        if self.flag[0]:
            raise Stopped


class Threads:
    def __init__(self, count: int | None) -> None:
        self.count = thread_count(count)
        self._pool = ThreadPoolExecutor(self.count, "outplay")

    def run(self, calls: Sequence[Callable[[], Any]], stop: Callable[[], None], is_brief: bool = False) -> list[Any]:
        """Run the calls, and give their results. `stop` ends them early, after Ctrl-C or a fault in one.

        The calling thread only waits, since Python handles no signal while it is inside machine code. But it does
        brief work itself, which is over before another thread could wake.
        """
        if is_brief:
            return [call() for call in calls]

        def guarded(call: Callable[[], Any]) -> Any:
            try:
                return call()
            except BaseException:
                stop()
                raise

        try:
            futures = [self._pool.submit(guarded, call) for call in calls]
            errors = [error for future in futures if (error := future.exception())]
        except BaseException:
            stop()
            raise
        if errors:
            raise next((error for error in errors if not isinstance(error, Stopped)), errors[0])
        return [future.result() for future in futures]
