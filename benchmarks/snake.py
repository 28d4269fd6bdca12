"""The reference run of Snake, against a tuned JAX program. Both count only the steps of live games."""

import subprocess
import sys
from statistics import median

from harness import command, shared

GAME = "train snake --rule size=21 --rule view=rays --method ga --hidden 6 --json"
REFERENCE = f"{GAME} --set population=200 --set games=10 --set parents=10 --set mutation_rate=0.05 --iterations 100"
BEST = f"{GAME} --set population=500 --set games=2 --set parents=20 --seconds 3"
SEEDS = range(5)


def jax_steps_per_second() -> float:
    printed = subprocess.run([sys.executable, shared("baselines", "snake_jax.py")], capture_output=True, check=True)
    return float(printed.stdout.split()[0])


def measure():
    command(f"{GAME} --iterations 1")
    yield "outplay --help", f"{median(command('--help')[1] for _ in range(9)):.2f} s"
    runs = [command(f"{REFERENCE} --seed {seed}") for seed in SEEDS]
    theirs = jax_steps_per_second()
    ours = median(run["steps"] / run["seconds"] for run, _, _ in runs)
    yield "Steps/s", f"{ours / 1e6:.1f} M, against JAX's {theirs / 1e6:.2f} M: {ours / theirs:.1f}x"
    yield (
        "Score",
        f"{median(run['score'] for run, _, _ in runs):.1f} of {[round(run['score'], 1) for run, _, _ in runs]}",
    )
    cold = [command(f"{REFERENCE} --seed {seed}", cold=True) for seed in SEEDS]
    for name, results in ("warm", runs), ("cold", cold):
        seconds, memory = median(each[1] for each in results), max(each[2] for each in results)
        yield f"Whole command, {name} cache", f"{seconds:.2f} s, {memory:.0f} MB at its peak"
    scores = [round(command(f"{BEST} --seed {seed}")[0]["score"], 1) for seed in SEEDS]
    yield "Score in 3 s", f"{median(scores)} of {scores}"
