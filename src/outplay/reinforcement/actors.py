"""Games that stay in progress from one round of learning to the next, and the threads that play them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine.gpu_crew import GpuCrew
from outplay.engine.machine import Machine
from outplay.engine.match import Match
from outplay.engine.opposition import Opposition
from outplay.engine.planner import Planner, runner_for
from outplay.engine.rollouts import lane_bindings, lane_fields
from outplay.engine.threads import Threads
from outplay.errors import OutplayError
from outplay.native.devices import beside, host
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints
from outplay.native.structs import Struct, aligned_zeros
from outplay.networks.layout import BLOCK
from outplay.networks.modules import TorchLayout
from outplay.reinforcement import acting
from outplay.reinforcement.record import LEARNER, NOBODY, RIVAL, Record
from outplay.seeds import Purpose, game_seeds

State = dict[str, np.ndarray]
_MOST_RIVALS = 64
_LEAST_MOVES_FOR_THREADS = 2048


class Actors:
    """A game in progress is saved as its seed and its moves, so one that cannot be compiled or copied resumes too.

    Attributes:
        weights: The learner's, for raw inputs. Write to them between calls of `play`.
        exploration: For each lane, the chance of a random move.
        tick: The number of the newest tick.
    """

    def __init__(
        self, opposition: Opposition, record: Record, seed: int, samples: bool, rival_share: float, discount: float
    ) -> None:
        layout, spec, count = opposition.layout, opposition.runner.spec, record.lanes
        self._opposition, self._record, self._samples, self._spec = opposition, record, samples, spec
        self._runner, self._threads = runner_for(layout, opposition.runner), Threads(opposition.threads)
        self._module = layout.runner(opposition.hardware.device) if isinstance(layout, TorchLayout) else None
        whole = "seed", "dealt", "steps", "seat", "rival", "mover", "cut", "fresh", "whim", "whim_left"
        self._lanes = Struct(
            **dict.fromkeys(whole, (np.int64, count)),
            **dict.fromkeys(("scores", "before", "traces"), (np.float64, count * spec.players)),
            tallies=(np.float64, count * acting.TALLIES),
            ratings=(np.float32, count * spec.actions),
            memories=(np.float32, count * spec.players * layout.memory + 1),
        )
        self._orders = orders = Struct(
            numbers=(np.int64, 3),
            fractions=(np.float64, 2),
            starts=(np.int64, _MOST_RIVALS),
            exploration=(np.float64, count),
        )
        orders.numbers[[acting.KEY, acting.RIVALS_SAMPLE]] = game_seeds(1, seed, Purpose.TRAINING)[0], opposition.mixed
        orders.fractions[:] = rival_share if opposition.self_play else 1, discount
        self.exploration, self.tallies = orders.exploration, self._lanes.tallies.reshape(count, -1)
        self.tick, self._log = 0, list[Ints]()  # The log has a row of actions for each recent tick.
        self._shadows: dict[int, Match] = {}
        self._machine: Machine | None = None
        self._nets, self._calls = np.zeros(0, np.float32), list[Callable[[], int]]()
        self._deal = Kernel(acting.deal_all, {**self._runner.machine.sizes, **layout.bindings()})
        self._deal(self._lanes, orders)
        self.seat(np.zeros(layout.weights, np.float32))
        self.play(0)

    def seat(self, weights: Floats) -> None:
        """Take the learner's weights, which may have grown, and the rivals as they now are."""
        opposition = self._opposition
        rivals = opposition.league.members if opposition.self_play else opposition.built_in
        self._orders.numbers[acting.RIVALS] = acting.OUTSIDE if rivals is None else len(rivals)
        vectors = weights, *(rivals or ())
        ends = np.cumsum([len(vector) for vector in vectors])
        if ends[-1] + BLOCK > len(self._nets):
            self._nets, self._calls = aligned_zeros(max(ends[-1] + BLOCK, 4 * len(self._nets)), np.float32), []
        for vector, end in zip(vectors, ends, strict=True):
            self._nets[end - len(vector) : end] = vector
        self._orders.starts[: len(ends)] = ends
        self.weights: Floats = self._nets[: len(weights)]

    def play(self, ticks: int) -> None:
        """Advance every lane by this many ticks, which must be fewer than the record holds."""
        before = self._lanes.memory.copy(), self.tick, len(self._log)

        def on(machine: Machine) -> None:
            if machine is not self._machine:  # At the start, or because the game has outgrown compiled code.
                self._lanes.memory[:], self.tick, self._log = *before[:2], self._log[: before[2]]
                self._set_up(machine)
                self._replay()
            needs_python = self._module or self._orders.numbers[acting.RIVALS] == acting.OUTSIDE
            for count in [1] * ticks if needs_python else [ticks] * (ticks > 0):
                if needs_python:
                    self._think_in_python()
                self._run(count)
                self.tick += count
                self._log.append(self._record.rows.action[self._record.recent(self.tick, count)])

        self._runner.run(on)
        self._opposition.brake.check()

    def margin_so_far(self) -> float:
        """Seat 0's, over the games in progress."""
        scores = self._lanes.before.reshape(self._record.lanes, -1).mean(0)
        return float(scores[0] - (scores[1:].mean() if len(scores) > 1 else 0))

    def state(self) -> State:
        self._log = [self._moves()]
        lanes = self._lanes.memory.view(np.uint8).copy()
        return {"lanes": lanes, "moves": self._log[0], "tick": np.array([self.tick])}

    def restore(self, state: State) -> None:
        self._lanes.memory.view(np.uint8)[:] = state["lanes"]
        self.tick, self._log, self._machine = int(state["tick"][0]), [state["moves"]], None
        self.play(0)

    def _moves(self) -> Ints:
        """The last ticks' actions, back to the start of the oldest game in progress."""
        moves = np.concatenate([np.zeros((0, self._record.lanes), np.int32), *self._log])
        return moves[len(moves) - self._lanes.steps.max() :]

    def _newest(self) -> slice:
        first = self.tick % self._record.ticks * self._record.lanes
        return slice(first, first + self._record.lanes)

    def _set_up(self, machine: Machine) -> None:
        layout, count = self._opposition.layout, self._record.lanes
        plans, bindings = isinstance(layout, Planner), lane_bindings(layout, 1, False)
        rate = acting.rate_outside if self._module else acting.rate_by_planning if plans else acting.rate_by_thinking
        bindings = {**bindings, acting.SAMPLES: self._samples, acting.rate: rate}

        def memory_for(share: Ints) -> tuple[Any, ...]:
            mind = Struct(**lane_fields(layout, self._spec, 1, False) | {"job": (np.int64, 5)})
            mind.job[[acting.FIRST, acting.LAST]] = share[0], share[-1] + 1
            places = len(share) + plans  # One is spare, for looking ahead.
            return machine.start, machine.games(places), machine.streams(places), machine.scratch(), mind

        if (gpu := self._record.device).is_gpu:
            self._crew = GpuCrew(
                gpu, self._runner, acting.act, bindings, lambda: memory_for(np.zeros(1, int)), True, False
            )
            if (threads := self._crew.muster(count)) < count:
                raise OutplayError(f"This GPU has room for {threads:,} lanes of this game, not {count:,}. Lower lanes.")
            self._twins = [(own, gpu.shared(own)) for own in (self._lanes, self._orders)]  # type: ignore[attr-defined]
        else:
            shares = np.array_split(np.arange(count), min(self._threads.count if machine.compiled else 1, count))
            self._bind, self._crews = machine.kernel(acting.act, bindings), list(map(memory_for, shares))
        self._machine, self._calls = machine, []

    def _run(self, ticks: int, replaying: bool = False) -> None:
        job = np.array([self._newest().start, ticks, replaying])
        if acting.NEVER_STARTS in (self._run_on_gpu if self._record.device.is_gpu else self._run_on_threads)(job):
            raise OutplayError("The game is always over before its first move, so there is nothing to learn.")

    def _run_on_threads(self, job: Ints) -> list[int]:
        shared = self._lanes, self._record.rows, self._orders, self._nets
        self._calls = self._calls or [self._bind(*crew, *shared) for crew in self._crews]
        for *_, mind in self._crews:
            mind.job[acting.ROW :] = job
        is_brief = len(self._calls) == 1 or job[1] * self._record.lanes < _LEAST_MOVES_FOR_THREADS
        return self._threads.run(self._calls, lambda: None, is_brief)

    def _run_on_gpu(self, job: Ints) -> list[int]:
        """The lanes' few numbers go there and back. The games, and what was seen in them, stay there."""
        record, gpu, (_, ticks, replaying) = self._record, self._record.device, job
        for own, twin in self._twins:
            twin.memory[:] = gpu.array(own.memory.view(np.uint8))
        record.send(self.tick)
        self._crew.state.job[..., acting.ROW :] = gpu.array(job)
        (_, lanes), (_, orders) = self._twins
        result = self._crew.bind(lanes, record.played, orders, gpu.array(self._nets[: 1 if self._module else None]))()
        self._lanes.memory.view(np.uint8)[:] = host(lanes.memory)
        record.fetch(*((self.tick, 0) if replaying else (self.tick + ticks, ticks)))
        return [result]

    def _replay(self) -> None:
        """Bring new copies of the games to where they stood. If the game's rules have changed, start afresh."""
        lanes, rows, newest = self._lanes, self._record.rows, self._newest()
        saved, moves, steps, count = lanes.memory.copy(), self._moves(), lanes.steps.copy(), self._record.lanes
        legal, has_begun = rows.legal.reshape(-1, self._spec.actions)[newest], not lanes.fresh.any()
        lanes.fresh[:] = True
        for played in range(-1, len(moves)):
            moving = (0 <= played) & (played < steps)
            actions = (
                moves[np.where(moving, len(moves) - steps + played, 0), np.arange(count)] if played >= 0 else 0 * steps
            )
            if not legal[moving, actions[moving]].all():
                break
            rows.who[newest], rows.action[newest] = np.where(moving, LEARNER, NOBODY), actions
            self._record.source[newest], legal[:] = 0, 0
            self._run(1, replaying=True)
        else:
            if legal.any(1).all():
                lanes.memory[:] = saved if has_begun else lanes.memory
                return
        self._deal(lanes, self._orders)
        self._replay()

    def _think_in_python(self) -> None:
        """Rate the newest positions by PyTorch, and choose for an opponent that the kernel cannot run."""
        rows, lanes, newest = self._record.rows, self._lanes, self._newest()
        who, rivals = rows.who[newest], self._orders.numbers[acting.RIVALS]
        if self._module:
            starts = np.where(who == LEARNER, 0, self._orders.starts[lanes.rival % rivals] if rivals > 0 else -1)
            for start in set(starts.tolist()) - {-1}:
                weights, own = self._nets[start : start + len(self.weights)], starts == start
                lanes.ratings.reshape(len(who), -1)[own] = self._module(
                    weights, self._record.source[newest][beside(self._record.source, own)]
                )
        if rivals == acting.OUTSIDE:
            self._log = [moves := self._moves()]
            for lane in np.flatnonzero(who == RIVAL).tolist():
                match = self._shadow(lane, moves[len(moves) - lanes.steps[lane] :, lane])
                rows.action[newest][lane] = self._opposition.yardstick.choose(match)
                self._opposition.brake.check()

    def _shadow(self, lane: int, moves: Ints) -> Match:
        """A lane's game as a `Match`, which is what a player chooses in."""
        seed = self._lanes.seed[lane]
        match = self._shadows[lane] = self._shadows.get(lane) or Match(self._opposition.runner, seed)
        if match.seed != seed or len(match.moves) > len(moves):
            match.reset(seed)
        for action in moves[len(match.moves) :]:
            match.step(action)
        return match
