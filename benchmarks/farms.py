"""Ray, and this machine's own processes, against threads on the same cores."""

import logging
import time

import outplay as op
from outplay.engine.farms.farm import Deputy
from outplay.engine.hardware import using
from outplay.engine.threads import Brake

SNAKE = {"rules": {"size": 21, "view": "rays"}, "hidden": 6}
SETTLING, GENERATIONS = 2, 12


def generation_seconds(game, method, **options):
    """The mean, once the first few have passed. Every side plays the same games."""
    history = op.train(game, method, iterations=GENERATIONS, **options).report.history
    return (history[-1].seconds - history[SETTLING - 1].seconds) / (GENERATIONS - SETTLING)


def seconds_for_a_share(count=2000):
    """For shares with no work in them, so that only sending and receiving is timed."""
    with using(None, "local", None) as hardware:
        deputy = Deputy(hardware.farm, list)
        list(deputy.map(len, [()] * 100, Brake()))
        began = time.perf_counter()
        list(deputy.map(len, [()] * count, Brake()))
        return (time.perf_counter() - began) / count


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
    yield "An empty share", f"{1000 * seconds_for_a_share():.2f} ms"
    alone, shared = (generation_seconds("gym:Acrobot-v1", "es", threads=threads) for threads in (1, None))
    yield (
        "A generation on gym:Acrobot-v1",
        f"{alone:.2f} s in one process, {shared:.2f} s on all cores: {alone / shared:.2f}x",
    )
