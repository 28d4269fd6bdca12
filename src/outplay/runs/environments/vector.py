"""Many copies of a game as a Gymnasium vector environment."""

import collections
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from outplay.engine.machine import Machine
from outplay.engine.runner import Runner
from outplay.errors import OutplayError
from outplay.native.primitives import Ints
from outplay.resources import require_memory
from outplay.runs.environments import conventions, stepping
from outplay.runs.environments.conventions import Illegal
from outplay.runs.environments.single import observation_space
from outplay.runs.environments.stepping import COMMAND, NEXT_GAME, SEED, THIS_SEED, TURNS, WAIT
from outplay.seeds import checked_seed

_BYTES_PER_INPUT = 24  # The observations, their copy, and the bounds of their space.


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays the games that a `SyncVectorEnv` of `GameEnv` would. A finished game restarts on the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}

    def __init__(self, runner: Runner, count: int, seat: int | None, illegal: Illegal) -> None:
        spec = runner.spec
        require_memory(count * spec.inputs * _BYTES_PER_INPUT, "This many copies", "Ask for fewer.")
        self.num_envs, self._runner, self._illegal = count, runner, conventions.checked_rule(illegal)
        self.single_observation_space = observation_space(spec)
        self.single_action_space = spaces.Discrete(spec.actions)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        self._table = np.zeros((stepping.ROWS, count), np.int64)
        self._table[stepping.FIXED_SEAT] = stepping.ANY_SEAT if seat is None else seat
        self._margins = np.zeros(count)
        self._seen = np.zeros((count, *spec.observation), np.float32)
        self._masks = np.zeros((count, spec.actions), np.int8)
        self._finished = np.zeros(count, bool)
        self._machine: Machine | None = None
        self._started = False
        # Enough of the past to play the live games again, should the game turn out to need Python.
        self._history: collections.deque[Any] = collections.deque()
        self._history_type = np.min_scalar_type(-spec.actions)
        self._seeds_and_turns = np.zeros((2, count), np.int64)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed gives the games `seed`, `seed + 1` and so on. `options["reset_mask"]` restarts only some."""
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not (self._started or chosen.all()):
            raise OutplayError(f"reset_mask must be {self.num_envs} booleans, and all true the first time.")
        if seed is None and self._started:
            self._run(np.where(chosen, NEXT_GAME, WAIT))
        else:
            self._run(np.where(chosen, THIS_SEED, WAIT), self._seeds(seed))
        self._started = True
        self._finished &= ~chosen
        return self._seen.copy(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        commands, before = self._commands(np.asarray(actions)), self._margins.copy()
        most_turns = self._run(commands)
        if self._runner.machine.compiled:
            self._history.append(commands.astype(self._history_type))
            while len(self._history) > most_turns:
                self._history.popleft()
        rewards = np.where(self._finished, 0.0, self._margins - before)
        terminated, truncated = self._table[stepping.TERMINATED] != 0, self._table[stepping.TRUNCATED] != 0
        self._finished = terminated | truncated
        return self._seen.copy(), rewards, terminated, truncated, self._info()

    def render(self) -> None:
        """Nothing, as there is no render mode. With one, `to_vector_env` gives another class."""

    def _seeds(self, seed: int | list[int] | None) -> Ints:
        if seed is None:
            return self.np_random.integers(conventions.SEEDS, size=self.num_envs)
        if not isinstance(seed, list | tuple | np.ndarray):
            super().reset(seed=checked_seed(seed))
            checked_seed(int(seed) + self.num_envs - 1)
            return seed + np.arange(self.num_envs)
        if len(seed) != self.num_envs:
            raise OutplayError(f"Give one seed, or one for each of the {self.num_envs} games, not {len(seed)}.")
        return np.array([checked_seed(each) for each in seed])

    def _commands(self, actions: Any) -> Ints:
        if not self._started:
            raise OutplayError(conventions.NOT_STARTED)
        count, limit = self._masks.shape
        if actions.shape != (count,) or actions.dtype.kind not in "iu" or actions.astype(np.uint64).max() >= limit:
            raise OutplayError(f"The actions must be {count} whole numbers from 0 to {limit - 1}, not {actions!r}.")
        if self._illegal == "raise":
            for game in np.flatnonzero(~self._finished & (self._masks[np.arange(count), actions] == 0)):
                raise OutplayError(f"Action {actions[game]} is not legal in game {game}.")
        return np.where(self._finished, NEXT_GAME, actions.astype(np.int64, copy=False))

    def _run(self, commands: Ints, seeds: Ints | None = None) -> int:
        def on(machine: Machine) -> int:
            if machine is not self._machine:
                self._move_to(machine)
            if seeds is not None:
                np.copyto(self._table[SEED], seeds, where=commands == THIS_SEED)
            self._table[COMMAND] = commands
            return self._call()

        most_turns = self._runner.run(on)
        if most_turns == stepping.NEVER_TO_MOVE:
            self._started = False
            raise OutplayError(conventions.NO_TURN)
        self._seeds_and_turns[...] = self._table[SEED : TURNS + 1]
        return most_turns

    def _move_to(self, machine: Machine) -> None:
        memory = machine.start, machine.games(self.num_envs), machine.streams(2 * self.num_envs), machine.scratch()
        arrays = self._table, np.zeros(machine.spec.players), self._margins, self._seen.reshape(-1), self._masks
        self._call, self._machine = machine.kernel(stepping.step_all)(*memory, *arrays), machine
        if self._started:
            self._table[SEED], turns = self._seeds_and_turns
            self._table[COMMAND] = THIS_SEED
            self._call()
            while self._history:
                self._table[COMMAND] = np.where(turns >= len(self._history), self._history.popleft(), WAIT)
                self._call()

    def _info(self) -> dict[str, Any]:
        info = {
            "action_mask": self._masks.copy(),
            "seat": self._table[stepping.SEAT].copy(),
            "illegal_action": self._table[stepping.ILLEGAL] != 0,
        }
        # Gymnasium pairs each key with a mask of the games that have it.
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}
