"""Steps a second on a GPU, against JAX on the same card and against two of its host's cores.

Each side gets its best batch size. Ours is a whole `train` or `evaluate`, with breeding, judging and transfers. The
peers are timed on play alone. `python benchmarks/gpu.py [ROW...]` runs only the rows that are named.
"""

import os
import sys
import time

from harness import Missing, shared

import outplay as op

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
SNAKE = {"rules": {"size": 21, "view": "rays"}, "hidden": 6, "parents": 0.05, "mutation_rate": 0.05}
BATCHES_ON_GPU = (16_384, 64), (16_384, 256)  # Population and games.
BATCHES_ON_CPU = (200, 10), (1000, 32)
GENERATIONS = 40


def training_speed(game, batches, **options):
    """The best rate, with its batch and its agent."""
    tried = []
    for population, games in batches:
        agent = op.train(game, "ga", population=population, games=games, iterations=GENERATIONS, seconds=8, **options)
        tried.append((agent.report.steps / agent.report.seconds, f"{population:,} by {games} games", agent))
    return max(tried, key=lambda each: each[0])


def versus(ours, batch, theirs, their_batch, peer):
    return (
        f"{ours / 1e6:,.0f} M ({batch}), against {theirs / 1e6:,.0f} M for {peer} ({their_batch}): {ours / theirs:.1f}x"
    )


def snake():
    from peers import jax_gpu

    ours, batch, agent = training_speed("snake", BATCHES_ON_GPU, device="cuda", **SNAKE)
    return versus(ours, batch, *jax_gpu.snake_speed(shared("baselines"), agent), "JAX")


def connect4():
    from peers import jax_gpu

    tried = []
    for games in 1000, 4_000_000, 32_000_000, 32_000_000:
        began = time.perf_counter()
        steps = op.evaluate("random", "connect4", games=games, device="cuda").steps
        tried.append((steps / (time.perf_counter() - began), f"{games:,} games"))
    return versus(*max(tried), *jax_gpu.connect4_speed(), "pgx")


def flappy():
    game = shared("games", "flappy.py")
    ours, batch, _ = training_speed(game, BATCHES_ON_GPU, device="cuda")
    return versus(ours, batch, *training_speed(game, BATCHES_ON_CPU, threads=2)[:2], "two cores")


ROWS = {each.__name__: each for each in (snake, connect4, flappy)}


def measure(names=tuple(ROWS)):
    import torch

    if not torch.cuda.is_available():
        raise Missing("an NVIDIA GPU")
    yield "Card", torch.cuda.get_device_name()
    for name in names:
        yield name, ROWS[name]()


if __name__ == "__main__":
    for label, figures in measure(sys.argv[1:] or ROWS):
        print(f"{label}: {figures}", flush=True)
