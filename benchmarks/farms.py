"""Ray, and this machine's own processes, against threads on the same cores."""

import logging
from statistics import median

import outplay as op

SNAKE = {"rules": {"size": 21, "view": "rays"}, "hidden": 6}
SETTLING, GENERATIONS = 4, 10


def generation_seconds(game, method, **options):
    """The median, once the first few have passed. Every side plays the same games."""
    history = op.train(game, method, iterations=GENERATIONS, **options).report.history[SETTLING:]
    return median(later.seconds - row.seconds for row, later in zip(history, history[1:], strict=False))


def measure():
    logging.getLogger("outplay").setLevel(logging.ERROR)
    start = op.train("snake", "ga", iterations=60, **SNAKE)
    for method, population, games in ("ga", 1000, 50), ("es", 1000, 50), ("ga", 1000, 5):
        options = {"start": start, "population": population, "games": games}
        threads, ray = (generation_seconds("snake", method, ray=ray, **options) for ray in (None, "local"))
        figures = (
            f"{threads:.3f} s on threads, {ray:.3f} s on Ray: {threads / ray:.0%}, {1000 * (ray - threads):+.0f} ms"
        )
        yield f"A generation of {method}, {population} by {games} games", figures
    alone, shared = (generation_seconds("gym:Acrobot-v1", "es", threads=threads) for threads in (1, None))
    yield (
        "A generation on gym:Acrobot-v1",
        f"{alone:.2f} s in one process, {shared:.2f} s on all cores: {alone / shared:.2f}x",
    )
