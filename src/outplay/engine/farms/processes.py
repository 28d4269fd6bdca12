"""Processes on this machine, for a game that runs in Python and so cannot use threads."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import psutil

from outplay.engine.farms.farm import Farm


class Processes(Farm):
    """They start with the first call. Unlike those of `multiprocessing`, they do not run the user's script again."""

    optional = True

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool: Any = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._pool is None:
            import loky

            self._pool = loky.ProcessPoolExecutor(self.size, initializer=_settle_in, env=_ONE_THREAD_EACH)
        return self._pool.submit(function, *arguments)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


_ONE_THREAD_EACH = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _settle_in() -> None:
    """Ctrl-C is for the parent to handle, and standard output is for its results. A worker dies with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    parent = psutil.Process().parent()
    threading.Thread(target=lambda: (psutil.wait_procs([parent] if parent else []), os._exit(1)), daemon=True).start()
