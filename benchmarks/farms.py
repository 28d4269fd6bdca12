"""Ray, and this machine's own processes, against threads on the same cores."""

import logging

import outplay as op

SNAKE = {"rules": {"size": 21, "view": "rays"}, "hidden": 6}
SETTLING, GENERATIONS = 2, 12


def generation_seconds(game, method, **options):
    """The mean, once the first few have passed. Every side plays the same games."""
    history = op.train(game, method, iterations=GENERATIONS, **options).report.history
    return (history[-1].seconds - history[SETTLING - 1].seconds) / (GENERATIONS - SETTLING)


def measure():
    logging.getLogger("outplay").setLevel(logging.ERROR)
    start = op.train("snake", "ga", iterations=60, **SNAKE)
    for method, population, games in ("ga", 2000, 100), ("es", 2000, 100), ("ga", 1000, 10):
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
