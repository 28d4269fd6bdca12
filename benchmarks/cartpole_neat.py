"""Time to solve CartPole-v1, for Outplay and for neat-python.

Each side gives a checkpoint after every generation. The time runs from the first training step to the first
checkpoint that averages 475 over 100 fresh games. The clock is stopped for that test, and for start-up.
"""

import configparser
import contextlib
import functools
import itertools
import math
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import neat
import numpy as np

import outplay as op

ENVIRONMENT, PASS_MARK, MOST_STEPS, TEST_GAMES = "CartPole-v1", 475, 500, 100
SEEDS, CORES, MOST_SECONDS = 7, 2, 60
PUBLISHED_GAMES = 5  # In neat-python's single-pole-balancing example, fitness is the worst of this many games.

Policy = Callable[[Any], Any]
Checkpoints = Iterator[tuple[float, Policy]]


def measure(seeds: int = SEEDS) -> list[tuple[str, str]]:
    def median(checkpoints: Callable[[int], Checkpoints]) -> float:
        return statistics.median(time_to_solve(checkpoints(seed)) for seed in range(seeds))

    ours = median(outplay_checkpoints)
    rows = [(f"{ENVIRONMENT} to {PASS_MARK}, median of {seeds} seeds: Outplay, default settings", f"{ours:.2f} s")]
    for games, label in (PUBLISHED_GAMES, "published settings"), (1, "one game a genome"):
        theirs, evaluator = min(
            (median(functools.partial(neat_checkpoints, games=games, parallel=name == "parallel")), name)
            for name in ("serial", "parallel")
        )
        rows.append((f"neat-python, {label}", f"{theirs:.2f} s ({evaluator})"))
        rows.append((f"Outplay against neat-python, {label}", f"{theirs / ours:.1f}x"))
    return rows


def time_to_solve(checkpoints: Checkpoints) -> float:
    with contextlib.closing(checkpoints):
        while (checkpoint := next(checkpoints))[0] < MOST_SECONDS:
            if passes(checkpoint[1]):
                return checkpoint[0]
    return math.inf


def passes(policy: Policy) -> bool:
    spare = (MOST_STEPS - PASS_MARK) * TEST_GAMES
    for game in range(TEST_GAMES):
        spare -= MOST_STEPS - score(policy, 2**40 + game)  # Neither side trains on seeds this large.
        if spare < 0:
            return False
    return True


def score(policy: Policy, seed: int) -> int:
    env = bare_environment()
    seen, _ = env.reset(seed=seed)
    for step in range(1, MOST_STEPS):
        seen, _, terminated, _, _ = env.step(policy(seen))
        if terminated:
            return step
    return MOST_STEPS


@functools.cache
def bare_environment() -> gym.Env:
    """Made once and without wrappers, as Outplay has it."""
    return gym.make(ENVIRONMENT).unwrapped


def outplay_checkpoints(seed: int) -> Checkpoints:
    with tempfile.TemporaryDirectory() as folder:
        for done in itertools.count():
            agent = op.train(
                f"gym:{ENVIRONMENT}", iterations=done + 1, seed=seed, threads=CORES, out=folder, resume=done > 0
            )
            yield agent.report.seconds, agent.act


def neat_checkpoints(seed: int, games: int, parallel: bool) -> Checkpoints:
    config, fitness = neat_config(), functools.partial(neat_fitness, games=games)
    population = neat.Population(config, seed=seed)
    bare_environment()
    with neat.ParallelEvaluator(CORES, fitness) if parallel else contextlib.nullcontext() as workers:
        spent, bests = 0.0, []

        def evaluate(genomes: list[tuple[int, Any]], config: neat.Config) -> None:
            config.games_key = seed, population.generation
            if workers:
                workers.evaluate(genomes, config)
            else:
                for _, genome in genomes:
                    genome.fitness = fitness(genome, config)
            bests.append((max((genome for _, genome in genomes), key=lambda g: g.fitness), time.perf_counter()))

        while True:
            began = time.perf_counter()
            population.run(evaluate, 1)
            ended, (best, found) = time.perf_counter(), bests.pop()
            yield spent + found - began, neat_policy(best, config)  # The breeding that followed is not its cost.
            spent += ended - began


def neat_policy(genome: Any, config: neat.Config) -> Policy:
    activate, (left, right) = neat.nn.FeedForwardNetwork.create(genome, config).activate, np.arange(2)
    return lambda seen: right if activate(seen.tolist())[0] > 0.5 else left


def neat_fitness(genome: Any, config: neat.Config, games: int) -> float:
    # Each generation has new games, so that no elite lives on luck, and both evaluators play the same ones.
    policy, dice = neat_policy(genome, config), random.Random(f"{config.games_key} {genome.key}")
    return float(min(score(policy, dice.getrandbits(31)) for _ in range(games)))


def neat_config() -> neat.Config:
    """The values of neat-python's single-pole-balancing example, for a feed-forward network."""
    genome: dict[str, Any] = {
        "num_inputs": 4,
        "num_hidden": 1,
        "num_outputs": 1,
        "feed_forward": True,
        "initial_connection": "partial_direct 0.5",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.6,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        **{f"{gene}_{change}_prob": 0.2 for gene in ("conn", "node") for change in ("add", "delete")},
    }
    for name, only in ("activation", "sigmoid"), ("aggregation", "sum"):
        genome |= {f"{name}_default": only, f"{name}_options": only, f"{name}_mutate_rate": 0}
    keys = "init_mean", "init_stdev", "mutate_rate", "mutate_power", "replace_rate", "min_value", "max_value"
    numbers = {"weight": (0, 1, 0.8, 0.5, 0.1), "bias": (0, 1, 0.7, 0.5, 0.1), "response": (1, 0, 0, 0, 0)}
    for name, values in numbers.items():
        genome |= {f"{name}_{key}": value for key, value in zip(keys, (*values, -30, 30), strict=True)}
    parser = configparser.ConfigParser()
    parser.read_dict(
        {
            "NEAT": {
                "pop_size": 250,
                "fitness_criterion": "max",
                "fitness_threshold": PASS_MARK,
                "no_fitness_termination": True,  # The test on fresh games decides instead.
                "reset_on_extinction": True,
            },
            "DefaultGenome": genome,
            "DefaultSpeciesSet": {"compatibility_threshold": 3.0},
            "DefaultStagnation": {"species_fitness_func": "max", "max_stagnation": 20},
            "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2},
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "config")).open("w") as file:
            parser.write(file)
        parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(*parts, str(path))


if __name__ == "__main__":
    for label, result in measure():
        print(f"{label}: {result}")
