"""Starting, following and stopping the one run that trains at a time. It goes on whether or not a page is open."""

import contextlib
import multiprocessing
import signal
import threading
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outplay.errors import OutplayError

if TYPE_CHECKING:  # The first worker is started before the server imports these, so that the two get ready together.
    from outplay.engine.match import Match
    from outplay.runs.agent import Agent
    from outplay.studio.worker import Order

_SECONDS_TO_STOP = 15  # After this a game is taken to be stuck. The run keeps its last checkpoint.
_BUSY = ("starting", "training")


def _work(server: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Until it has a run to save, ending it is the server's job.
    from outplay.studio.worker import work

    work(server)


class Worker:
    """A process that imports everything ahead of time, so that training starts at once."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs,))
        self.process.start()
        theirs.close()


class Job:
    """A sitting. As a player, it is whichever champion it has last heard of."""

    def __init__(self, worker: Worker, order: Order) -> None:
        self._worker, self.order = worker, order
        self.champion: Agent | None = None
        self.status: dict[str, Any] = {"state": "starting", "curve": [], "message": "", "stopping": False}
        self.status |= {"game": order.game, "run": Path(order.folder).as_posix()}
        worker.pipe.send(order)

    @property
    def is_busy(self) -> bool:
        return self.status["state"] in _BUSY

    def choose(self, match: Match) -> int:
        assert self.champion
        return self.champion.choose(match)

    def follow(self) -> None:
        """Take in the worker's news until it ends."""
        try:
            while self.is_busy:
                news = self._worker.pipe.recv()
                self.champion = news.pop("champion", self.champion)
                if news["state"] not in _BUSY:
                    self._tidy()
                self.status |= news
        except EOFError, OSError:
            self._worker.process.join()
            self._tidy()
            ended = f"Training ended abruptly, with code {self._worker.process.exitcode}. Its last checkpoint is kept."
            self.status |= {"state": "failed", "message": ended}
        self._worker.process.join()

    def stop(self) -> None:
        if self.is_busy and not self.status["stopping"]:
            self.status["stopping"] = True
            with contextlib.suppress(OSError):
                self._worker.pipe.send(None)
            deadline = threading.Timer(_SECONDS_TO_STOP, self._worker.process.kill)
            deadline.daemon = True
            deadline.start()

    def _tidy(self) -> None:
        with contextlib.suppress(OSError):  # This removes only a folder in which nothing was saved.
            Path(self.order.folder).rmdir()


class Coach:
    def __init__(self) -> None:
        self.job: Job | None = None
        self._spare: Worker | None = None
        self._follower: threading.Thread | None = None
        self.lock = threading.RLock()

    def warm_up(self) -> None:
        """Have a worker ready, unless that would take time from a run."""
        with self.lock:
            if not (self._spare and self._spare.process.is_alive()) and not (self.job and self.job.is_busy):
                self._spare = Worker()

    def require_idle(self) -> None:
        if self.job and self.job.is_busy:
            raise OutplayError(f"{self.job.status['run']} is training, and a run uses every core. Stop it first.")

    def start(self, order: Order) -> None:
        with self.lock:
            self.require_idle()
            self.warm_up()
            assert self._spare
            self.job, self._spare = Job(self._spare, order), None
            self._follower = threading.Thread(target=self.job.follow, daemon=True)
            self._follower.start()

    def close(self) -> None:
        """Wait for a run to save itself."""
        with self.lock:
            if self._spare:
                self._spare.process.kill()
                self._spare.process.join()
            if self.job and self._follower:
                self.job.stop()
                self._follower.join()
