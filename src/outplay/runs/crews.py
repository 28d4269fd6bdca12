"""Sharing out games or positions among threads, each with players of its own."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from outplay.engine.match import Match, Player
from outplay.engine.runner import Runner
from outplay.search.searcher import Searcher

_JOBS_AT_ONCE = 4096


def share_out[Job, Result](
    runner: Runner,
    players: Sequence[Player],
    work: Callable[[Match, Sequence[Any], Job], Result],
    jobs: Sequence[Job],
    threads: int,
) -> Iterator[Result]:
    """`work(match, players, job)` for each job, in order. Threads pay only for searches, which run outside Python."""
    searches = runner.machine.compiled and any(isinstance(player, Searcher) for player in players)
    count = min(threads, len(jobs)) if searches and all(hasattr(player, "twin") for player in players) else 1
    own, crews = threading.local(), list[Any]()

    def do(job: Job) -> Result:
        if not hasattr(own, "match"):
            own.crew = [player.twin(threads // count) if hasattr(player, "twin") else player for player in players]
            crews.extend(own.crew)
            own.match = Match(runner)
        return work(own.match, own.crew, job)

    if count == 1:
        yield from map(do, jobs)
        return
    pool = ThreadPoolExecutor(count, "outplay")
    try:
        for start in range(0, len(jobs), _JOBS_AT_ONCE):
            yield from pool.map(do, jobs[start : start + _JOBS_AT_ONCE])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for player in crews:
            if isinstance(player, Searcher):
                player.cancel()


def counted[Result](results: Iterator[Result], total: int, what: str, wanted: bool) -> Iterator[Result]:
    """Pass results on, showing on a terminal how many are done."""
    if not wanted or not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    return iter(track(results, what, total, console=Console(stderr=True), transient=True))
