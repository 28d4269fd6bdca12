"""Playing batches of games between networks and random players, on all cores."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.engine import lanes
from outplay.engine.machine import Machine
from outplay.engine.runner import Runner
from outplay.engine.threads import Threads
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.native.structs import Struct, aligned_zeros
from outplay.networks.dense import Dense
from outplay.networks.forward import BLOCK

_MOST_GENES_BY_LANE = 1000  # Beyond this, a copy of the weights for each lane no longer fits the nearest cache.


class Stopped(Exception):
    """`Rollouts.stop` was called."""


class Outcomes(NamedTuple):
    """For each game: its length, how it finished (see `lanes`), and each seat's score."""

    steps: Ints
    endings: Ints
    scores: NDArray[np.float64]

    def margins(self, seats: Ints) -> NDArray[np.float64]:
        """In each game, the score of one seat less the mean of the others'."""
        own, players = self.scores[np.arange(len(seats)), seats], self.scores.shape[1]
        return own if players == 1 else own - (self.scores.sum(1) - own) / (players - 1)


class Rollouts:
    """A game's result depends on its seed and its players alone, never on the thread or the lane that played it."""

    def __init__(self, runner: Runner, layout: Dense | None, threads: int | None = None) -> None:
        self.runner, self.layout = runner, layout
        self._threads = Threads(threads)
        self._control = aligned_zeros(16, np.int64)
        self._weights: Floats = np.zeros(BLOCK, np.float32)
        self._machine: Machine | None = None
        self._stopped = False

    def play(self, networks: Floats, seats: Ints, seeds: Ints, opening: int = 0) -> Outcomes:
        """Play a game for each seed. `seats[game, seat]` is a row of `networks`, or RANDOM.

        The first `opening` moves of each game are random.
        """
        if networks.size + BLOCK > self._weights.size:
            self._weights = aligned_zeros(networks.size + BLOCK, np.float32)
        self._weights[: networks.size] = networks.ravel()
        jobs = np.column_stack([seeds, seats]).astype(np.int64, order="C")
        results = np.zeros((len(jobs), 2 + self.runner.spec.players))
        self._control[lanes.OPENING] = opening
        self.runner.run(lambda machine: self._play(machine, jobs, results))
        return Outcomes(results[:, 0].astype(np.int64), results[:, 1].astype(np.int64), results[:, 2:])

    def play_alone(self, networks: Floats, seats: Ints, seeds: Ints) -> Outcomes:
        """Each network in turn plays every seed, from the matching seat, against random players."""
        count = len(networks) * len(seeds)
        table = np.full((count, self.runner.spec.players), lanes.RANDOM)
        table[np.arange(count), np.tile(seats, len(networks))] = np.arange(count) // len(seeds)
        return self.play(networks, table, np.tile(seeds, len(networks)))

    def against_random(self, networks: Floats, seeds: Ints) -> tuple[NDArray[np.float64], int]:
        """Each network's margin in each of the same games, taking the seats in turn, and the moves played in all."""
        players = self.runner.spec.players
        seats = (seeds[0] % players + np.arange(len(seeds))) % players
        outcomes = self.play_alone(networks, seats, seeds)
        return outcomes.margins(np.tile(seats, len(networks))).reshape(len(networks), -1), int(outcomes.steps.sum())

    def prepare(self) -> None:
        """Compile now, so that the first batch takes no longer than the others."""
        self.play(
            np.zeros((0, 0), np.float32), np.zeros((0, self.runner.spec.players), np.int64), np.zeros(0, np.int64)
        )

    def stop(self, stopped: bool = True) -> None:
        """From any thread: make `play` raise `Stopped` promptly, now and until this is called with False."""
        self._stopped = stopped
        self._control[lanes.STOP] = stopped

    def _play(self, machine: Machine, jobs: Ints, results: NDArray[np.float64]) -> None:
        if machine is not self._machine:
            self._set_up(machine)
        self._control[lanes.NEXT_JOB] = self._control[lanes.STOP] = 0
        self._control[lanes.STOP] |= self._stopped
        calls = [self._bind(*memory, self._weights, jobs, self._control, results) for memory in self._memory]
        if machine.compiled:
            self._threads.run(calls[: max(len(jobs), 1)], lambda: self._control.__setitem__(lanes.STOP, 1))
        else:
            calls[0]()
        if self._stopped:
            raise Stopped

    def _set_up(self, machine: Machine) -> None:
        layout, spec = self.layout, machine.spec
        by_lane = machine.compiled and layout is not None and layout.weights <= _MOST_GENES_BY_LANE
        width = WIDTH if by_lane else 1
        sizes = layout or Dense((spec.inputs, spec.actions))
        think: Callable[..., Any] = lanes.think_by_lane if by_lane else lanes.think_by_row
        bindings: dict[Any, Any] = {
            lanes.LANES: width,
            lanes.GENES: sizes.weights,
            lanes.OUTPUTS: sizes.units - spec.actions,
        }
        bindings |= {lanes.think: think if layout else lanes.think_of_nothing, **sizes.bindings()}

        def memory_for_thread() -> tuple[Any, ...]:
            state = Struct(
                units=(np.float32, sizes.units * width + BLOCK),
                weights=(np.float32, sizes.weights * width if by_lane else 1),
                active=(np.int32, max(sizes.sizes)),
                allowed=(np.int64, spec.actions),
                **dict.fromkeys(("job", "action", "steps", "network", "loaded"), (np.int64, width)),
            )
            return machine.start, machine.games(width), machine.streams(2 * width), machine.scratch(), state

        self._bind, self._machine = machine.kernel(lanes.play, bindings), machine
        self._memory = [memory_for_thread() for _ in range(self._threads.count if machine.compiled else 1)]
