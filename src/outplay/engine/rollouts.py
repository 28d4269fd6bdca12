"""Playing batches of games between networks and random players, on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.engine import lanes
from outplay.engine.machine import Machine
from outplay.engine.planner import Planner, runner_for
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake, Threads
from outplay.game import Spec
from outplay.native.linker import Bindings
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.native.structs import Struct, aligned_zeros
from outplay.networks.dense import Dense
from outplay.networks.layout import BLOCK, Layout
from outplay.networks.modules import TorchLayout

Networks = Floats | Sequence[Floats]  # A row each. In a list, each item is one network or a block of rows.
_MOST_GENES_BY_LANE = 1000  # Beyond this, a copy of the weights for each lane no longer fits the nearest cache.
_LANES_FOR_PYTHON = 32  # Where Python runs between moves, it serves this many games at once.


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
    """A game's result depends on its seed and its players alone, never on the thread or the lane that played it.

    Without a layout, every player is random. `mixed` networks sample their moves.
    """

    def __init__(
        self,
        runner: Runner,
        layout: Layout | None,
        threads: int | None = None,
        brake: Brake | None = None,
        mixed: bool = False,
    ) -> None:
        self.runner, self.brake, self._mixed = runner_for(layout, runner), brake or Brake(), mixed
        self._layout = layout or _NoNetwork(runner.spec.inputs, runner.spec.actions)
        self._module = layout.runner() if isinstance(layout, TorchLayout) else None
        self._threads = Threads(threads)
        self._control = aligned_zeros(16, np.int64)
        self._weights: Floats = np.zeros(BLOCK, np.float32)
        self._machine: Machine | None = None

    def play(self, networks: Networks, seats: Ints, seeds: Ints, opening: int | Ints = 0) -> Outcomes:
        """Play a game for each seed. `seats[game, seat]` is the number of one of the networks, or RANDOM.

        The first `opening` moves of each game are random.
        """
        return self._play(networks, seats, seeds, opening, self.runner.spec.max_steps, None)

    def survey(self, seeds: Ints, most_moves: int) -> tuple[Floats, Outcomes]:
        """The observations in some random games, in no set order, and how the games stood when they were left."""
        seen: list[Floats] = []
        seats, limit = np.zeros((len(seeds), self.runner.spec.players), np.int64), self.runner.spec.max_steps
        outcomes = self._play(np.zeros(self._layout.weights, np.float32), seats, seeds, 0, min(most_moves, limit), seen)
        return np.concatenate(seen), outcomes

    def prepare(self) -> None:
        """Compile now, so that the first batch takes no longer than the others."""
        self.play([], np.zeros((0, self.runner.spec.players), np.int64), np.zeros(0, np.int64))

    def _play(
        self, networks: Networks, seats: Ints, seeds: Ints, opening: int | Ints, limit: int, seen: list[Floats] | None
    ) -> Outcomes:
        jobs = np.empty((len(seeds), lanes.SEATS + self.runner.spec.players), np.int64)
        jobs[:, lanes.SEED], jobs[:, lanes.OPENING] = seeds, opening
        jobs[:, lanes.SEATS :] = self._store(networks)[seats]
        results = np.zeros((len(jobs), 2 + self.runner.spec.players))
        self._control[lanes.LIMIT] = limit
        self.runner.run(lambda machine: self._run(machine, jobs, results, seen))
        self.brake.check()
        return Outcomes(results[:, 0].astype(np.int64), results[:, 1].astype(np.int64), results[:, 2:])

    def _store(self, networks: Networks) -> Ints:
        """Lay the networks end to end. Gives where each starts, and then RANDOM, which an index of RANDOM finds."""
        blocks = [np.atleast_2d(block) for block in ([networks] if isinstance(networks, np.ndarray) else networks)]
        if (size := sum(block.size for block in blocks)) + BLOCK > self._weights.size:
            self._weights = aligned_zeros(
                max(size + BLOCK, 4 * self._weights.size), np.float32
            )  # Unused pages are free.
        starts, used = [], 0
        for block in blocks:
            self._weights[used : used + block.size] = block.ravel()
            starts.append(used + block.shape[1] * np.arange(len(block)))
            used += block.size
        return np.concatenate([*starts, [lanes.RANDOM]])

    def _run(self, machine: Machine, jobs: Ints, results: NDArray[np.float64], seen: list[Floats] | None) -> None:
        if machine is not self._machine:
            self._set_up(machine)
        pauses = seen is not None or self._module is not None
        self._control[[lanes.NEXT_JOB, lanes.STOP, lanes.PAUSE]] = 0, 0, pauses
        calls = []
        for *memory, state in self._memory[: 1 if pauses else max(len(jobs), 1)]:
            state.job[:], state.loaded[:], state.network[:] = lanes.IDLE, lanes.IDLE, lanes.RANDOM
            calls.append(self._bind(*memory, state, self._weights, jobs, self._control, self.brake.flag, results))
        if pauses:
            self._run_with_pauses(calls[0], state, seen)
        elif machine.compiled:
            self._threads.run(calls, lambda: self._control.__setitem__(lanes.STOP, 1))
        else:
            calls[0]()

    def _run_with_pauses(self, call: Callable[[], int], state: Struct, seen: list[Floats] | None) -> None:
        layout, width = self._layout, len(state.job)
        units = state.units[: layout.units * width]
        units = units.reshape(-1, width).T if self._by_lane else units.reshape(width, -1)
        if seen is not None:
            seen[:] = [units[:0, : layout.inputs]]
        while call():
            if seen is not None:
                seen.append(units[state.job != lanes.IDLE, : layout.inputs])
                state.network[:] = lanes.RANDOM  # Only a network is shown the game, so it is replaced afterwards.
            elif self._module:
                for start in set(state.network.tolist()) - {lanes.RANDOM}:
                    own, weights = state.network == start, self._weights[start : start + layout.weights]
                    units[own, -layout.outputs :] = self._module(weights, units[own, : layout.inputs])

    def _set_up(self, machine: Machine) -> None:
        layout, spec = self._layout, machine.spec
        self._by_lane = machine.compiled and isinstance(layout, Dense) and layout.weights <= _MOST_GENES_BY_LANE
        shares_python = self._module or (machine.compiled and isinstance(layout, _NoNetwork) and spec.inputs < 10_000)
        width = WIDTH if self._by_lane else _LANES_FOR_PYTHON if shares_python else 1
        bindings = {**lane_bindings(layout, width, self._by_lane), lanes.MIXED: self._mixed}

        def memory_for_thread() -> tuple[Any, ...]:
            state = Struct(**lane_fields(layout, spec, width, self._by_lane))
            return machine.start, machine.games(width + 1), machine.streams(2 * width + 1), machine.scratch(), state

        self._bind, self._machine = machine.kernel(lanes.play, bindings), machine
        self._memory = [memory_for_thread() for _ in range(self._threads.count if machine.compiled else 1)]


def lane_bindings(layout: Layout, width: int, by_lane: bool) -> Bindings:
    think: Callable[..., Any] = lanes.think_by_lane if by_lane else lanes.think_by_row
    return {
        lanes.LANES: width,
        lanes.LANE_STEP: 1 if by_lane else layout.units,
        lanes.UNIT_STEP: width if by_lane else 1,
        lanes.GENES: layout.weights,
        lanes.sense: lanes.sense_by_observing,
        lanes.think: lanes.think_of_nothing if isinstance(layout, _NoNetwork | TorchLayout | Planner) else think,
        **layout.bindings(),
    }


def lane_fields(layout: Layout, spec: Spec, width: int, by_lane: bool) -> dict[str, Any]:
    """For the struct in which one thread's networks work."""
    return {
        "units": (np.float32, layout.units * width + 2 * BLOCK),
        "weights": (np.float32, layout.weights * width if by_lane else 1),
        "memories": (np.float32, width * spec.players * layout.memory + 1),
        "plans": (np.float64, 2 * spec.players + spec.actions),
        "active": (np.int32, layout.units),
        "allowed": (np.int64, spec.actions),
        **dict.fromkeys(("job", "action", "steps", "seat", "network", "loaded"), (np.int64, width)),
    }


@dataclass(frozen=True)
class _NoNetwork(Layout):
    given: int
    actions: int

    @property
    def inputs(self) -> int:
        return self.given

    @property
    def outputs(self) -> int:
        return self.actions

    @property
    def weights(self) -> int:
        return 0
