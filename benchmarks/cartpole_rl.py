"""The time to solve CartPole, against a JAX PPO on the built-in game and Stable-Baselines3 on Gymnasium's.

For every side, it runs from the first training step to the first checkpoint that later averages 475 over 100 fresh
games. Ours has default settings, and includes the games that choose its champion.
"""

import logging
import math
from statistics import median
from unittest import mock

import outplay as op
from outplay.runs.loop import Loop

SOLVED, SCORING_GAMES = 475, 100


def seconds_to_solve(game: str, method: str, seed: int, patience: float) -> float:
    checkpoints, iterate = [], Loop._iterate

    def noted(loop, origin):
        row = iterate(loop, origin)
        checkpoints.append(loop.checkpoint)
        return row

    with mock.patch.object(Loop, "_iterate", noted):
        layout = op.train(game, method, seconds=patience, seed=seed).layout
    for checkpoint in checkpoints:
        if checkpoint.champion.iteration == checkpoint.iteration:
            agent = op.Agent(layout, checkpoint.champion.weights, None, method)
            if op.evaluate(agent, "cartpole", games=SCORING_GAMES, seed=seed).mean >= SOLVED:
                if op.evaluate(agent, game, games=SCORING_GAMES, seed=seed + 1000).mean >= SOLVED:
                    return checkpoint.seconds
    return math.inf


def compared(ours: list[float], theirs: list[float], peer: str) -> str:
    return f"{median(ours):.3f} s, against {median(theirs):.3f} s for {peer}: {median(theirs) / median(ours):.1f}x"


def against_jax():
    from peers import jax_ppo

    seeds = range(21)
    seconds_to_solve("cartpole", "ppo", 0, 0.05)
    ours = [seconds_to_solve("cartpole", "ppo", seed, 0.2) for seed in seeds]
    for name in "published", jax_ppo.FASTEST:
        theirs = [jax_ppo.seconds_to_solve(seed, jax_ppo.SETTINGS[name]) for seed in seeds]
        yield "ppo on cartpole", compared(ours, theirs, f"JAX with its {name} settings")


def against_stable_baselines():
    from peers import sb3

    seeds = range(5)
    for method in "ppo", "dqn":
        ours = [seconds_to_solve("gym:CartPole-v1", method, seed, 1.5) for seed in seeds]
        theirs = [sb3.seconds_to_solve(seed, method) for seed in seeds]
        yield f"{method} on gym:CartPole-v1", compared(ours, theirs, "Stable-Baselines3")


def measure():
    logging.getLogger("outplay").setLevel(logging.ERROR)
    yield from against_jax()
    yield from against_stable_baselines()
