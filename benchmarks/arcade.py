"""Pong and Pac-Man with default settings. `python benchmarks/arcade.py [ROW...]` runs only the rows that are named."""

import sys
import tempfile
from statistics import median

from harness import command

ROWS = {  # The game with its rules, the seconds of training, the seeds, and the fresh games that score each agent.
    "pong": ("pong", 3, range(5), 1000),
    "pong-long": ("pong", 20, range(2), 1000),
    "pixels": ("pong --rule view=pixels", 300, range(1), 200),
    "medium": ("pacman", 120, range(1), 5000),
    "arcade": ("pacman --rule maze=arcade", 900, range(1), 2000),
}


def result(game: str, seconds: float, seed: int, games: int) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        command(f"train {game} --seconds {seconds} --seed {seed} --out {folder}/run")
        return command(f"eval {game} {folder}/run --games {games} --seed 1000 --json")[0]


def measure(names=tuple(ROWS)):
    for game, seconds, seeds, games in map(ROWS.get, names):
        results = [result(game, seconds, seed, games) for seed in seeds]
        means, won = [round(each["mean"], 2) for each in results], median(each["wins"] / games for each in results)
        yield f"{game} after {seconds} s", f"a mean score of {median(means)}, of {means}; {won:.1%} won"


if __name__ == "__main__":
    for label, figures in measure(sys.argv[1:] or ROWS):
        print(f"{label}: {figures}", flush=True)
