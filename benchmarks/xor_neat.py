"""NEAT on XOR, for Outplay and for neat-python.

Fitness is 4 less the squared error over the four cases. A run is solved when a genome reaches 3.9, which needs every
output to be within 0.32 of its target, and fails after 300 generations. Outplay has its default settings, and
neat-python those of its XOR example. The time includes making the first population, and leaves out compiling.
"""

import configparser
import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import neat
import numpy as np

import outplay as op

INPUTS, TARGETS = [(0, 0), (0, 1), (1, 0), (1, 1)], [0, 1, 1, 0]
SEEDS, POPULATION, MOST_GENERATIONS, PASS_MARK = 20, 150, 300, 3.9


def measure(seeds: int = SEEDS, clock: Callable[[], float] = time.perf_counter) -> list[tuple[str, str]]:
    rows, medians = [], []
    for name, solve in ("Outplay", outplay_evaluations), ("neat-python", neat_evaluations):
        solve(seeds)  # To warm up.
        runs = []
        for seed in range(seeds):
            began = clock()
            runs.append((solve(seed), clock() - began))
        evaluations, seconds = zip(*[run for run in runs if run[0]], strict=True)
        medians.append(statistics.median(seconds))
        rows += [
            (f"XOR, {name}: solved", f"{len(seconds)} of {seeds}"),
            (f"XOR, {name}: mean evaluations when solved", f"{statistics.mean(evaluations):,.0f}"),
            (f"XOR, {name}: median time when solved", f"{medians[-1]:.4f} s"),
        ]
    return [*rows, ("XOR, Outplay against neat-python", f"{medians[1] / medians[0]:.0f}x")]


def outplay_evaluations(seed: int) -> int | None:
    graph = op.Graph((2, 1))
    search = op.optimiser("neat", graph, population=POPULATION, seed=seed)
    for generation in range(1, MOST_GENERATIONS + 1):
        # The outputs are linear, so they are squashed here, as neat-python's output node squashes its own.
        outputs = 0.5 + 0.5 * np.tanh(2.5 * op.compute_all(graph, search.ask(), INPUTS)[..., 0])
        fitness = 4 - np.square(outputs - TARGETS).sum(1)
        if fitness.max() >= PASS_MARK:
            return generation * POPULATION
        search.tell(fitness)
    return None


def neat_evaluations(seed: int) -> int | None:
    sizes = []

    def evaluate(genomes: list[tuple[int, Any]], config: neat.Config) -> None:
        sizes.append(len(genomes))
        for _, genome in genomes:
            activate = neat.nn.FeedForwardNetwork.create(genome, config).activate
            genome.fitness = 4 - sum((activate(x)[0] - y) ** 2 for x, y in zip(INPUTS, TARGETS, strict=True))

    best = neat.Population(neat_config(), seed=seed).run(evaluate, MOST_GENERATIONS)
    return sum(sizes) if best.fitness >= PASS_MARK else None


@functools.cache
def neat_config() -> neat.Config:
    """The values of neat-python's XOR example."""
    genome: dict[str, Any] = {
        "num_inputs": 2,
        "num_hidden": 0,
        "num_outputs": 1,
        "feed_forward": True,
        "initial_connection": "full",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
    }
    for gene, chance in ("conn", 0.5), ("node", 0.2):
        genome |= {f"{gene}_add_prob": chance, f"{gene}_delete_prob": chance}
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
                "pop_size": POPULATION,
                "fitness_criterion": "max",
                "fitness_threshold": PASS_MARK,
                "no_fitness_termination": False,
                "reset_on_extinction": False,
            },
            "DefaultGenome": genome,
            "DefaultSpeciesSet": {"compatibility_threshold": 3.0},
            "DefaultStagnation": {"species_fitness_func": "max", "max_stagnation": 20, "species_elitism": 2},
            "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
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
