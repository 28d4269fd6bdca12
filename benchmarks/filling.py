"""How often a Snake player fills the board, with default settings, on 1,000 fresh games."""

import tempfile
from statistics import median

from harness import command

GAMES = 1000
# The size, what is measured, the figure that ends the row, a budget with its seeds, and a longer budget for a miss.
ROWS = (
    (10, "wins", 0.999 * GAMES, 3, range(5), 20),
    (20, "wins", 0.99 * GAMES, 60, range(1), 300),
    (21, "mean", 420, 45, range(1), 300),
)


def result(size: int, guard: bool, seconds: int, seed: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        rules = f"--rule size={size} --rule guard={guard}"
        command(f"train snake {rules} --seconds {seconds} --seed {seed} --out {folder}/run")
        return command(f"eval snake {folder}/run --games {GAMES} --seed 1000 --json")[0]


def measure():
    for size, key, enough, short, seeds, long in ROWS:
        for guard in True, False:
            for seconds in short, long:
                values = [round(result(size, guard, seconds, seed)[key], 1) for seed in seeds]
                what = f"boards filled of {GAMES:,}" if key == "wins" else "mean score"
                label = f"{size}x{size} after {seconds} s, guard={str(guard).lower()}, {what}"
                yield label, f"{median(values)}" + f" of {values}" * (len(values) > 1)
                if median(values) >= enough:
                    break
