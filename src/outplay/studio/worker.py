"""One sitting of a run, in a process of its own: no fault in a game, or in the server, can take the other with it."""

import _thread
import contextlib
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from outplay.engine.blame import summary
from outplay.errors import OutplayError
from outplay.runs.budget import Budget
from outplay.runs.folder import Checkpoint, Row
from outplay.runs.game_task import agent_of
from outplay.runs.methods import METHODS, method_named
from outplay.runs.plan import Choices, Plan
from outplay.runs.sitting import Sitting
from outplay.runs.training import train_with
from outplay.studio.library import thinned

_SECONDS_BETWEEN_REPORTS = 0.4
_MOST_REPORTING = 0.01  # The share of its time that a run may spend on reports.


class Order(NamedTuple):
    game: str
    rules: dict[str, str]
    choices: Choices
    budget: Budget
    folder: str
    resume: bool
    threads: int | None


def work(server: Connection) -> None:
    """Get ready, wait for an order, and carry it out. What it sends are changes to the run's status."""
    with contextlib.suppress(KeyboardInterrupt, EOFError, OSError):
        for method in METHODS:
            method_named(method)
        order: Order = server.recv()
        signal.signal(signal.SIGINT, _interrupt_once)
        threading.Thread(target=_stop_when_told, args=(server,), daemon=True).start()
        reporter = _Reporter(server)
        reporter.send(_train(order, reporter))


class _Reporter:
    def __init__(self, server: Connection) -> None:
        self._server, self._due, self._crowned = server, 0.0, 0
        self._courier = ThreadPoolExecutor(1)  # An interrupt reaches only the main thread, so it cuts no message short.
        self.latest = 0  # The iteration that the champion is from.
        self._until = 0.0  # The run's total seconds when this sitting will end.

    def __call__(self, checkpoint: Checkpoint, history: list[Row]) -> None:
        self.latest = checkpoint.champion.iteration
        if (began := time.monotonic()) < self._due:
            return
        plan, champion = checkpoint.plan, checkpoint.champion
        assert isinstance(plan, Plan)
        self._until = self._until or (history[-2].seconds if history[1:] else 0) + (checkpoint.budget.seconds or 0)
        news: dict[str, Any] = {"state": "training", "plan": plan.announcement(), "until": self._until}
        if champion.iteration != self._crowned:
            self._crowned = champion.iteration
            news |= {"champion": agent_of(plan, champion.weights), "crowned": champion.iteration}
        self.send(news | {"curve": thinned(history)})
        self._due = began + max(_SECONDS_BETWEEN_REPORTS, (time.monotonic() - began) / _MOST_REPORTING)

    def send(self, news: dict[str, Any]) -> None:
        with contextlib.suppress(ConnectionError):  # The server has gone, and `_stop_when_told` sees to that.
            self._courier.submit(self._server.send, news).result()


def _train(order: Order, reporter: _Reporter) -> dict[str, Any]:
    sitting = Sitting(order.budget, order.folder, order.resume, observer=reporter)
    try:
        agent = train_with(order.game, order.choices, sitting, order.rules, order.threads, True)
    except KeyboardInterrupt:
        return {"state": "stopped"}
    except Exception as error:
        return {"state": "failed", "message": str(error) if isinstance(error, OutplayError) else summary(error)}
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    report = agent.report
    assert report
    remarks = report.score and f"Score: {report.score}.", report.advice, not report.compiled and "It ran uncompiled."
    message = " ".join(remark for remark in remarks if remark)
    ending = {"state": "finished" if report.score else "stopped", "message": message, "curve": thinned(report.history)}
    agent.report = None
    return ending | {"champion": agent, "crowned": reporter.latest}


def _stop_when_told(server: Connection) -> None:
    """The server's going away counts as being told."""
    with contextlib.suppress(EOFError, OSError):
        server.recv()
    _thread.interrupt_main()


def _interrupt_once(*_: Any) -> None:
    """Ctrl-C reaches both this process and the server, which then says to stop. That must not cut the saving short."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt
