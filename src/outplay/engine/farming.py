"""Sharing out batches of games among a farm's workers."""

import dataclasses
import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from outplay.engine.batch import Batch, Outcomes
from outplay.engine.farms.farm import Deputy, Farm
from outplay.engine.runner import Runner, log
from outplay.engine.threads import Brake, Stopped
from outplay.errors import GameError

LEAST_SECONDS = 0.015  # Of play. A shorter share is not worth its journey.
SECONDS_BEFORE_HIRING = 1.0  # Of play, before processes that were not asked for are started.
_SECONDS_BETWEEN_LOOKS = 0.2  # While they start, this process plays on.
_LEFT_OVER, _LEAST_LEFT = 0.3, 0.05  # Of the work, after each round.


class Farmer:
    """`twin` makes a worker's own player of batches, and `play_here` is this process's. The two give the same outcomes.

    An optional farm is used only for a game that cannot be compiled, and is given up if it fails.
    """

    def __init__(
        self, farm: Farm, twin: Callable[[], Any], play_here: Callable[[Any], Outcomes], brake: Brake, runner: Runner
    ) -> None:
        self._farm, self._twin, self._play_here, self._brake, self._runner = farm, twin, play_here, brake, runner
        self._deputy: Deputy | None = None
        self._starting: list[Future[Any]] = []
        self._is_given_up, self._seconds_here, self._seconds_a_game = False, 0.0, np.inf

    def prepare(self) -> None:
        if not self._farm.optional and not self._deputy:
            list(self._hire().results(self._starting, self._brake))

    def play(self, batch: Batch) -> Outcomes:
        if not len(batch) or self._is_given_up or (self._farm.optional and self._runner.expects_speed):
            return self._play_here(batch)
        by_candidates = batch.recipe is not None or batch.entrants > len(batch.seeds)
        count, done, parts = batch.entrants if by_candidates else len(batch.seeds), 0, list[Outcomes]()
        cut = batch.for_candidates if by_candidates else batch.for_seeds
        while done < count:
            seconds_each = self._seconds_a_game * len(batch) / count
            if (count - done) * seconds_each > 2 * LEAST_SECONDS and self._is_ready():
                shares = shares_of(range(done, count), self._farm.size, seconds_each)
                if self._send(batch, cut, shares, parts):
                    break
            last = min(done + max(int(_SECONDS_BETWEEN_LOOKS / seconds_each), 1), count)
            outcomes, seconds = _timed(self._play_here, cut(slice(done, last)))
            self._seconds_here, self._seconds_a_game = self._seconds_here + seconds, seconds / len(outcomes.steps)
            done = last
            parts.append(outcomes)
        return _joined(parts, 1 if by_candidates else batch.entrants)

    def _hire(self) -> Deputy:
        self._deputy = Deputy(self._farm, self._twin)
        self._starting = self._deputy.start(_arrive, [()] * self._farm.size)
        return self._deputy

    def _is_ready(self) -> bool:
        self.prepare()
        try:
            if not self._deputy and not self._is_given_up and self._seconds_here >= SECONDS_BEFORE_HIRING:
                self._hire()
        except Exception as error:
            self._give_up(error)
        return not self._is_given_up and bool(self._starting) and all(future.done() for future in self._starting)

    def _send(self, batch: Batch, cut: Callable[[slice], Batch], shares: list[slice], parts: list[Outcomes]) -> bool:
        assert self._deputy
        bare = dataclasses.replace(batch, candidates=None)
        try:
            sent = [(bare, share) if batch.recipe else (cut(share), None) for share in shares]
            replies = list(self._deputy.map(_play_share, sent, self._brake))
            while batch.recipe and (behind := [index for index, reply in enumerate(replies) if reply is None]):
                bare = dataclasses.replace(bare, recipe=batch.recipe.in_full())
                again = self._deputy.map(_play_share, [(bare, shares[index]) for index in behind], self._brake)
                for index, reply in zip(behind, again, strict=True):
                    replies[index] = reply
        except Exception as error:
            if isinstance(error, Stopped) or not self._farm.optional:
                raise
            self._give_up(error)
            return False
        self._seconds_a_game = sum(seconds for _, seconds in replies) / sum(len(each.steps) for each, _ in replies)
        parts += [outcomes for outcomes, _ in replies]
        return True

    def _give_up(self, error: Exception) -> None:
        """A fault that is really the game's will come up again here."""
        self._is_given_up = True
        if not isinstance(error, GameError):
            name = type(self._runner.game).__name__
            log.warning(
                "%s plays on one core, since other processes could not run it: %s", name, error.__cause__ or error
            )


def shares_of(items: range, workers: int, seconds_each: float) -> list[slice]:
    """A share for each worker, then rounds of ever smaller shares, so that all finish at about the same time."""
    left, sizes = 1.0, list[float]()
    while left * _LEFT_OVER * len(items) * seconds_each > 2 * LEAST_SECONDS * workers and left > _LEAST_LEFT:
        sizes += [left * (1 - _LEFT_OVER)] * workers
        left *= _LEFT_OVER
    sizes += [left] * workers
    ends = np.unique(np.rint(np.cumsum([0, *sizes]) / workers * len(items)).astype(int) + items.start).tolist()
    return [slice(*pair) for pair in itertools.pairwise(ends)]


def _joined(parts: list[Outcomes], runs: int) -> Outcomes:
    """Each part has this many runs of games, and a run goes on in the next part."""

    def join(arrays: tuple[Any, ...], dtype: type) -> Any:
        tail = arrays[0].shape[1:]
        return np.concatenate([array.reshape(runs, -1, *tail) for array in arrays], 1, dtype=dtype).reshape(-1, *tail)

    return Outcomes(*map(join, zip(*parts, strict=True), (np.int64, np.int64, np.float64), strict=True))


def _timed(play: Callable[[Batch], Outcomes], batch: Batch) -> tuple[Outcomes, float]:
    began = time.perf_counter()
    return play(batch), time.perf_counter() - began + 1e-9


def _arrive(twin: Any) -> None:
    time.sleep(0.05)  # So that the other workers get the other calls.


def _play_share(twin: Any, batch: Batch, members: slice | None) -> tuple[Outcomes, float] | None:
    if batch.recipe and members:
        if (population := batch.recipe.follow(twin.layout, vars(twin).setdefault("notes", {}))) is None:
            return None
        batch = dataclasses.replace(batch, candidates=population).for_candidates(members)
    outcomes, seconds = _timed(twin.play_batch, batch)
    return Outcomes(*map(_narrowed, outcomes)), seconds


def _narrowed(array: Any) -> Any:
    """Most lengths and scores fit in two bytes, which travel four times as fast."""
    short = np.clip(array, -30_000, 30_000).astype(np.int16)
    return short if np.array_equal(short, array) else array
