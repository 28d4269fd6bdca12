"""Self-play on all cores: from weights and seeds to the moves of whole games."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from outplay.engine import lanes
from outplay.engine.machine import Machine
from outplay.engine.runner import Runner
from outplay.engine.threads import Brake, Threads
from outplay.native.devices import CPU, Device
from outplay.native.primitives import Floats, Ints
from outplay.native.structs import Struct, aligned_zeros
from outplay.networks.guide import Guide
from outplay.reinforcement.alphazero import games, gumbel
from outplay.reinforcement.alphazero.settings import AlphaZeroSettings
from outplay.reinforcement.lessons import Moves
from outplay.resources import require_memory
from outplay.search import puct, tree
from outplay.search.guidance import Mind, rules_toolkit
from outplay.search.keys import key_bindings

_LOG_BYTES, _CACHE_BYTES = 1 << 20, 4 << 20


class SelfPlay:
    """A game depends on the weights, the settings and its own job alone, so jobs may be shared out in any way.

    It uses none of the game's search hooks, so what is learned comes from the rules.
    """

    def __init__(
        self,
        runner: Runner,
        guide: Guide,
        settings: AlphaZeroSettings,
        threads: int | None = None,
        brake: Brake | None = None,
        device: Device = CPU,
    ) -> None:
        self._device = device
        self._runner, self._guide, self._settings = runner.companion(rules_toolkit), guide, settings
        self._threads, self._brake = Threads(threads), brake or Brake()
        self._tries_moves = runner.expects_speed
        self._control = aligned_zeros(16, np.int64)
        self._control[games.FULL_BUDGET] = settings.simulations
        self._control[games.LONGEST] = min(settings.longest, runner.spec.max_steps)
        self._machine: Machine | None = None

    def play(self, weights: Floats, seeds: Ints, openings: Ints, meanwhile: Sequence[Callable[[], Any]] = ()) -> Moves:
        """A game for each seed, in order, without its first `openings` moves, which are nearly random.

        Each call in `meanwhile` is made once, by a thread that then joins in.
        """
        jobs, chores = np.column_stack([seeds, openings]).astype(np.int64), list(meanwhile)

        def on(machine: Machine) -> list[Moves]:
            if machine is not self._machine:
                self._workers = [_Worker(self, machine) for _ in range(self._threads.count if machine.compiled else 1)]
                self._machine = machine
            self._control[[lanes.NEXT_JOB, lanes.STOP]] = 0
            calls = [chores.pop() for _ in range(len(chores))]
            first, calls = len(calls), calls + [worker.call_for(weights, jobs) for worker in self._workers]
            stop = functools.partial(self._control.__setitem__, lanes.STOP, 1)
            return [part for parts in self._threads.run(calls, stop, not machine.compiled)[first:] for part in parts]

        parts = self._runner.run(on)
        self._brake.check()
        return Moves.joined(parts)


class _Worker:
    """One thread's memory."""

    def __init__(self, owner: SelfPlay, machine: Machine) -> None:
        spec, settings, count = machine.spec, owner._settings, owner._settings.lanes
        room = puct.room_for(settings.simulations, spec)
        require_memory(count * room * puct.NODE.itemsize, "Self-play", "Lower simulations or lanes.")
        fields = puct.work_fields(spec) | gumbel.work_fields(spec) | {"lane": (np.int64, 5)}
        self._works = works = aligned_zeros(count, Struct(**fields).memory.dtype)
        works["job"][:, tree.BASE], works["job"][:, tree.END] = room * np.arange(count), room * np.arange(1, count + 1)
        works["scale"][:, tree.EXPLORATION], works["sharpness"] = settings.exploration, settings.sharpness
        works["temperature"] = settings.temperature
        trees = (
            aligned_zeros(count * room, puct.NODE),
            aligned_zeros(count * room // tree.NODES_FOR_AN_OUTCOME, tree.OUTCOME),
        )

        entry = np.dtype([("key", "i8"), ("answer", "f4", (owner._guide.network.outputs,))], align=True)
        bits = (_CACHE_BYTES // entry.itemsize).bit_length() - 1 if machine.compiled else 0
        self._cache, self._mind = aligned_zeros(1 << bits, entry), Mind(owner._guide, count, owner._device)
        self._log = Moves.log(spec, max(_LOG_BYTES // (4 * (spec.inputs + spec.actions)), 16))
        own = {lanes.LANES: count, games.CACHE_BITS: bits, puct.TRIES_MOVES: owner._tries_moves}
        shared = {**key_bindings(machine, whole_state=True), **self._mind.bindings}
        self._bind = functools.partial(
            machine.kernel(games.play, {**shared, **own, puct.choose: gumbel.choose_by_halving}),
            *(machine.start, machine.games(2 * count + 1), machine.streams(2 * count), machine.scratch(), works),
            *(*trees, self._mind.memory, self._cache, self._log, owner._control, owner._brake.flag),
        )

    def call_for(self, weights: Floats, jobs: Ints) -> Callable[[], list[Moves]]:
        kernel = self._bind(jobs)

        def call() -> list[Moves]:
            self._mind.load(weights)
            self._cache["key"], self._works["lane"] = 0, 0
            self._works["lane"][:, games.IS_DUE] = 1
            parts, status = [], games.LOG_IS_FULL
            while status == games.LOG_IS_FULL:
                self._log.count[0] = 0
                status = self._mind.serve(kernel)
                parts.append(Moves.in_log(self._log))
            return parts

        return call
