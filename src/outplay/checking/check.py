"""`check`: everything that random play can tell about a game."""

import contextlib
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.checking import advice
from outplay.checking.hooks import problems_with_hooks
from outplay.checking.probing import probe
from outplay.checking.states import first_difference
from outplay.engine.batch import Outcomes
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.threads import Stopped
from outplay.errors import GameError
from outplay.game import Game
from outplay.networks.dense import Dense
from outplay.runs.catalog import GameSource, resolve_game
from outplay.seeds import Purpose, checked_seed, game_seeds

_PROBE_SECONDS, _PLAY_SECONDS, _PATIENCE_SECONDS = 1.0, 0.5, 10.0
_MOST_GAMES = 200_000
_NETWORKS = 32


@dataclass(frozen=True)
class Checkup:
    """`ok` means that the game runs. `problems` has what stopped it if it does not, and advice if it does."""

    ok: bool
    compiled: bool
    problems: list[str]
    steps_per_second: float = 0.0
    games: int = 0


def check(
    game: GameSource, *, rules: Mapping[str, Any] | None = None, seed: int = 0, threads: int | None = None
) -> Checkup:
    """Play a game at random, in Python and compiled, and report its faults and what would hinder learning."""
    runner, problems = None, list[str]()
    try:
        runner = Runner(resolve_game(game, rules), quiet=True)
        if not isinstance(game, Game) and not runner.game._outplay_bridge:
            if name := first_difference(runner.game, resolve_game(type(runner.game), rules)):
                problems.append(
                    f"__init__ gives self.{name} a different value on each run. Draw it in reset, from `rng`."
                )
        seen = probe(runner, checked_seed(seed) % 2**62, _PROBE_SECONDS)
        problems += dict.fromkeys(map(str, seen.faults.values()))
        if not seen.faults:
            problems += problems_with_hooks(runner, checked_seed(seed) % 2**62, _PROBE_SECONDS)
        outcomes, speed = _play_at_random(runner, seed, threads)
    except GameError as fault:
        return Checkup(False, bool(runner and runner.machine.compiled), [str(fault), *problems])
    if runner.refusal:
        problems.append(f"It runs uncompiled, which is about 100 times slower. {runner.refusal}")
    problems += advice.about_inputs(runner.spec, seen)
    if outcomes is None:
        problems.append(f"The game never ended in {_PATIENCE_SECONDS:g} s. Set self.over = True, or lower max_steps.")
    else:
        problems += advice.about_play(runner.spec, seen, outcomes)
    return Checkup(True, runner.machine.compiled, problems, speed, len(outcomes.steps) if outcomes else 0)


def _play_at_random(runner: Runner, seed: int, threads: int | None) -> tuple[Outcomes | None, float]:
    """Half of the players move at random. The rest are random networks, whose habits reach other positions."""
    spec, rng = runner.spec, np.random.default_rng(seed)
    layout = Dense((spec.inputs, 8, spec.actions))
    networks = rng.standard_normal((min(_NETWORKS, 10**7 // layout.weights + 1), layout.weights), np.float32)
    rollouts, batches = Rollouts(runner, layout, threads), list[Outcomes]()
    rollouts.prepare()
    alarm, began, seconds = threading.Timer(_PATIENCE_SECONDS, rollouts.brake.pull), time.perf_counter(), 0.0
    alarm.start()
    try:
        with contextlib.suppress(Stopped):
            while seconds < _PLAY_SECONDS and (count := 4 << len(batches)) < _MOST_GAMES:
                seats = np.maximum(rng.integers(-len(networks), len(networks), (count, 1)), -1).repeat(spec.players, 1)
                batches.append(
                    rollouts.play(networks, seats, game_seeds(count, seed, Purpose.EVALUATION, len(batches)))
                )
                seconds = time.perf_counter() - began
    finally:
        alarm.cancel()
    if not batches:
        return None, 0.0
    outcomes = Outcomes(*map(np.concatenate, zip(*batches, strict=True)))
    return outcomes, float(outcomes.steps.sum() / seconds)
