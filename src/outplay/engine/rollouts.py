"""Playing batches of games between networks and random players: on all cores, on a GPU, or on a farm."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine import lanes
from outplay.engine.batch import Batch, Networks, Outcomes, Store
from outplay.engine.farming import Farmer
from outplay.engine.gpu_crew import GpuCrew
from outplay.engine.hardware import THIS_CPU, Hardware
from outplay.engine.machine import Machine
from outplay.engine.planner import Planner, runner_for
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake, Threads
from outplay.game import Game, Spec
from outplay.native.devices import beside, host
from outplay.native.linker import Bindings
from outplay.native.primitives import WIDTH, Floats, Ints
from outplay.native.structs import Struct
from outplay.networks.dense import Dense
from outplay.networks.layout import BLOCK, Layout
from outplay.networks.modules import TorchLayout

_MOST_GENES_BY_LANE = 1000  # Beyond this, a copy of the weights for each lane no longer fits the nearest cache.
_LANES_FOR_PYTHON = 32  # Where Python runs between moves, it serves this many games at once.
_THREADS_FOR_PYTHON = 1024  # The same on a GPU.
_TURNS_BETWEEN_LOOKS_ON_GPU = 64


class Rollouts:
    """A game's result depends on its seed and its players alone, never on the thread, lane or machine that played it.

    Without a layout, every player is random. `mixed` networks sample their moves.
    """

    def __init__(
        self,
        runner: Runner,
        layout: Layout | None,
        threads: int | None = None,
        brake: Brake | None = None,
        mixed: bool = False,
        hardware: Hardware = THIS_CPU,
    ) -> None:
        self.runner, self.brake, self._mixed = runner_for(layout, runner), brake or Brake(), mixed
        self.layout = layout or _NoNetwork(runner.spec.inputs, runner.spec.actions)
        self._module = layout.runner(hardware.device) if isinstance(layout, TorchLayout) else None
        self._threads, self._device = Threads(threads), hardware.for_games
        self._control, self._store = self._device.zeros(16, np.int64), Store(self._device)
        self._machine: Machine | None = None
        twin = functools.partial(_twin, runner.game, runner.machine.compiled, layout, mixed)
        self._farmer = Farmer(hardware.farm, twin, self._play_here, self.brake, runner) if hardware.farm else None

    def play(self, networks: Networks, seats: Ints, seeds: Ints, opening: int | Ints = 0) -> Outcomes:
        """Play a game for each seed. `seats[game, seat]` is the number of one of the networks, or RANDOM.

        The first `opening` moves of each game are random.
        """
        return Outcomes(*map(host, self.play_batch(Batch(networks, seats, seeds, opening))))

    def play_batch(self, batch: Batch) -> Outcomes:
        """The outcomes stay on the device that played."""
        return self._farmer.play(batch) if self._farmer else self._play_here(batch)

    def survey(self, seeds: Ints, most_moves: int) -> tuple[Floats, Outcomes]:
        """The observations in some random games, in no set order, and how the games stood when they were left."""
        if self._device.is_gpu:  # So that the same games are seen in the same order, and lead to the same plan.
            return Rollouts(self.runner, self.layout).survey(seeds, most_moves)
        seen: list[Floats] = []
        batch = Batch(
            np.zeros(self.layout.weights, np.float32), np.zeros((1, self.runner.spec.players), np.int64), seeds
        )
        outcomes = self._play_here(batch, most_moves, seen)
        return np.concatenate(seen), outcomes

    def prepare(self) -> None:
        """Compile now, so that the first batch takes no longer than the others."""
        self._play_here(Batch([], np.zeros((0, self.runner.spec.players), np.int64), np.zeros(0, np.int64)))
        if self._farmer:
            self._farmer.prepare()

    def _play_here(self, batch: Batch, most_moves: int = 2**62, seen: list[Floats] | None = None) -> Outcomes:
        jobs = list(map(self._device.array, (np.ascontiguousarray(batch.seeds, np.int64), *self._store.lay_out(batch))))
        results = self._device.zeros((len(batch), 2 + self.runner.spec.players), np.float64)
        pauses = seen is not None or self._module is not None
        control = np.zeros(len(self._control), np.int64)
        control[[lanes.LIMIT, lanes.PAUSE]] = min(most_moves, self.runner.spec.max_steps), pauses

        def on(machine: Machine) -> None:
            if machine is not self._machine:
                self._set_up(machine)
            self._control[:] = self._device.array(control)
            (self._run_on_gpu if self._device.is_gpu else self._run_on_threads)(jobs, results, seen)

        self.runner.run(on)
        self.brake.check()
        return Outcomes.of(results)

    def _run_on_threads(self, jobs: list[Ints], results: Any, seen: list[Floats] | None) -> None:
        pauses, calls = self._control[lanes.PAUSE], []
        for *memory, state in self._memory[: 1 if pauses else max(len(results), 1)]:
            shared = self._store.weights, *jobs, self._control, self.brake.flag, results
            calls.append(self._bind(*memory, _cleared(state), *shared))
        if pauses:
            width = len(state.job)
            units = state.units[: self.layout.units * width]
            units = units.reshape(-1, width).T if self._by_lane else units.reshape(width, -1)
            self._run_with_pauses(calls[0], state, units, seen)
        elif self.runner.machine.compiled:
            self._threads.run(calls, lambda: self._control.__setitem__(lanes.STOP, 1))
        else:
            calls[0]()

    def _run_on_gpu(self, jobs: list[Any], results: Any, seen: object) -> None:
        crew, stop = self._crew, self._control[lanes.STOP : lanes.STOP + 1]
        threads = crew.muster(min(len(results), _THREADS_FOR_PYTHON) if self._module else len(results))
        state, shared = _cleared(crew.state), (self._store.weights, *jobs, self._control, stop, results)
        call = crew.bind(*shared, wait=lambda: crew.gpu.wait(self.brake.flag, stop))
        if self._module:
            self._run_with_pauses(call, state, state.units[:threads, : self.layout.units], None)
        else:
            call()

    def _run_with_pauses(self, call: Callable[[], int], state: Any, units: Any, seen: list[Floats] | None) -> None:
        layout = self.layout
        if seen is not None:
            seen[:] = [units[:0, : layout.inputs]]
        while call():
            self.brake.check()
            if seen is not None:
                seen.append(units[state.job != lanes.IDLE, : layout.inputs])
                state.network[:] = lanes.RANDOM  # Only a network is shown the game, so it is replaced afterwards.
            elif self._module:
                networks = host(state.network).ravel()[: len(units)]
                for start in set(networks.tolist()) - {lanes.RANDOM}:
                    own, weights = beside(units, networks == start), self._store.weights[start : start + layout.weights]
                    units[own, -layout.outputs :] = beside(units, self._module(weights, units[own, : layout.inputs]))

    def _set_up(self, machine: Machine) -> None:
        layout, spec, on_gpu = self.layout, machine.spec, self._device.is_gpu
        self._by_lane = machine.compiled and isinstance(layout, Dense) and layout.weights <= _MOST_GENES_BY_LANE
        shares_python = self._module or (machine.compiled and isinstance(layout, _NoNetwork) and spec.inputs < 10_000)
        width = 1 if on_gpu else int(WIDTH) if self._by_lane else _LANES_FOR_PYTHON if shares_python else 1
        bindings = {**lane_bindings(layout, width, self._by_lane), lanes.MIXED: self._mixed}
        bindings[lanes.TURNS_BETWEEN_LOOKS] = _TURNS_BETWEEN_LOOKS_ON_GPU if on_gpu else 1
        spare = isinstance(layout, Planner)

        def memory_for_thread() -> tuple[Any, ...]:
            state = Struct(**lane_fields(layout, spec, width, self._by_lane))
            return (
                machine.start,
                machine.games(width + spare),
                machine.streams(2 * width + spare),
                machine.scratch(),
                state,
            )

        if on_gpu:
            lasting = self._module is not None
            self._crew = GpuCrew(self._device, self.runner, lanes.play, bindings, memory_for_thread, lasting, lasting)
        else:
            self._bind = machine.kernel(lanes.play, bindings)
            self._memory = [memory_for_thread() for _ in range(self._threads.count if machine.compiled else 1)]
        self._machine = machine


def _twin(game: Game, compiled: bool, layout: Layout | None, mixed: bool) -> Rollouts:
    """For a farm's worker."""
    rollouts = Rollouts(Runner(game, compiled, quiet=True), layout, 1, mixed=mixed)
    rollouts.prepare()
    return rollouts


def _cleared(state: Any) -> Any:
    state.job[:], state.loaded[:], state.network[:] = lanes.IDLE, lanes.IDLE, lanes.RANDOM
    return state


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
        "players": (np.int64, width * spec.players),
        **dict.fromkeys(("job", "action", "steps", "opening", "seat", "network", "loaded"), (np.int64, width)),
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
