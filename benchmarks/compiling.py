"""Games in everyday Python: compiled against uncompiled, the time to compile, and the time to learn."""

import time
import timeit
from statistics import geometric_mean, median

import numpy as np
from harness import ROOT, command, shared

import outplay as op
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner

GAMES = sorted(path for path in (ROOT / "tests" / "games").glob("*.py") if path.stem != "gridtools")


def steps_per_second(game: op.Game, compiled: bool) -> float:
    """On one thread, with a small network in every seat, so that `observe` counts too."""
    runner = Runner(game, compiled)
    layout = op.Dense((runner.spec.inputs, 8, runner.spec.actions))
    networks = np.random.default_rng(0).standard_normal((16, layout.weights), np.float32)
    rollouts, count = Rollouts(runner, layout, threads=1), 16
    rollouts.prepare()
    while True:
        seats, began = (np.arange(count) * 16 // count)[:, None].repeat(runner.spec.players, 1), time.perf_counter()
        steps = rollouts.play(networks, seats, np.arange(count)).steps.sum()
        if (seconds := time.perf_counter() - began) > 0.1:
            assert runner.machine.compiled == compiled
            return steps / seconds
        count *= 2


def start_up(path: object, cold: bool) -> float:
    """All of a one-iteration command but its training."""
    run, seconds, _ = command(f"train {path} --iterations 1 --json", cold)
    return seconds - run["seconds"]


def measure():
    games = {path.stem: op.make_game(path) for path in GAMES}
    ratios = {name: steps_per_second(game, True) / steps_per_second(game, False) for name, game in games.items()}
    each = ", ".join(f"{name} {ratio:.0f}" for name, ratio in ratios.items())
    yield "Compiled against uncompiled, geometric mean", f"{geometric_mean(ratios.values()):.0f}x ({each})"
    for name, cold in ("cold", True), ("warm", False):
        times = [min(start_up(path, cold) for _ in range(1 if cold else 2)) for path in GAMES]
        yield f"Start-up, {name} cache", f"median {median(times):.2f} s, slowest {max(times):.2f} s"
    bot, inputs = op.Learner((14, 6, 3)), [0.5] * 14
    yield "Learner.act", f"{median(timeit.repeat(lambda: bot.act(inputs), number=10_000)) * 100:.2f} µs"
    flappy = op.make_game(shared("games", "flappy.py"))
    for seconds in 0.25, 1:
        scores = [op.evaluate(op.train(flappy, seconds=seconds, seed=seed), flappy).mean for seed in range(5)]
        yield f"flappy.py in {seconds} s", f"{median(scores):.2f}, and at worst {min(scores):.2f}"
