"""Every command, on games that nothing was tuned on: cold, warm, from Python, and with ten times the work.

`python benchmarks/commands.py [PART...]` runs only the rows whose names have one of these parts.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import ROOT, command

import outplay as op

GOMOKU, LIGHTS, MANCALA, TRON = (
    ROOT / "tests" / "games" / f"{name}.py" for name in "gomoku lights mancala tron".split()
)
_FOLDER = tempfile.TemporaryDirectory()
SAVED = Path(_FOLDER.name)
AGENT = SAVED / "run"


def evolving(game, population=200, hidden=16, iterations=10, **rules):
    line = f"train {game} --method ga --set population={population} --hidden {hidden} --iterations {iterations}"
    line += "".join(f" --rule {name}={value}" for name, value in rules.items())
    return line, lambda: op.train(game, "ga", population=population, hidden=hidden, iterations=iterations, rules=rules)


def learning(method, iterations, **rules):
    line = f"train {GOMOKU} --method {method} --iterations {iterations}"
    line += "".join(f" --rule {name}={value}" for name, value in rules.items())
    return line, lambda: op.train(GOMOKU, method, iterations=iterations, rules=rules)


def evaluating(games):
    return f"eval {MANCALA} {AGENT} --games {games}", lambda: op.evaluate(AGENT, MANCALA, games=games)


def moving(simulations):
    player = f"mcts:simulations={simulations}"
    return f"move {MANCALA} {player}", lambda: op.move(player, MANCALA)


def comparing(trials):
    line = f"compare {LIGHTS} --method ga --method es --iterations 5 --trials {trials}"
    return line, lambda: op.compare(LIGHTS, ["ga", "es"], iterations=5, trials=trials)


def exporting(hidden):
    file = SAVED / f"wide{hidden}.safetensors"
    op.train(MANCALA, "ga", hidden=hidden, population=4, games=1, iterations=1).save(file)
    return f"export {file} --out bot.js", lambda: op.export(file, SAVED / "bot.js", force=True)


def classifying(rows):
    file, numbers = SAVED / f"{rows}.csv", np.random.default_rng(0).normal(size=(rows, 20))
    table = np.column_stack([numbers, numbers[:, :3].prod(1) > 0])
    np.savetxt(file, table, "%.4g", ",", header=",".join([*(f"x{i}" for i in range(20)), "label"]), comments="")
    return f"classify {file} --iterations 5", lambda: op.classify(file, iterations=5)


ROWS = {  # The usual job, and then the large one if there is one.
    "train: population": [lambda: evolving(TRON), lambda: evolving(TRON, population=2000)],
    "train: network": [lambda: evolving(TRON), lambda: evolving(TRON, hidden=160)],
    "train: board": [lambda: evolving(TRON), lambda: evolving(TRON, size=29)],
    "train: iterations": [lambda: evolving(TRON), lambda: evolving(TRON, iterations=100)],
    "ppo: actions": [lambda: learning("ppo", 10), lambda: learning("ppo", 10, size=22)],
    "alphazero: actions": [lambda: learning("alphazero", 3), lambda: learning("alphazero", 3, size=22)],
    "eval: games": [lambda: evaluating(100_000), lambda: evaluating(1_000_000)],
    "move: simulations": [lambda: moving(50_000), lambda: moving(500_000)],
    "compare: trials": [lambda: comparing(3), lambda: comparing(30)],
    "export: network": [lambda: exporting(1000), lambda: exporting(10_000)],
    "classify: rows": [lambda: classifying(20_000), lambda: classifying(200_000)],
    "solve": [
        lambda: (
            f"solve {GOMOKU} --rule size=4 --rule length=3",
            lambda: op.solve(GOMOKU, rules={"size": 4, "length": 3}),
        )
    ],
    "check": [lambda: (f"check {MANCALA}", lambda: op.check(MANCALA))],
    "watch": [
        lambda: (
            f"watch {MANCALA} {AGENT} --gif a.gif --seed 0",
            lambda: op.watch(AGENT, MANCALA, gif=SAVED / "a.gif", seed=0),
        )
    ],
    "list": [lambda: ("list", op.catalog)],
}


def measure(parts=("",)):
    op.train(MANCALA, "ga", iterations=2, out=AGENT)
    for name, (usual, *large) in ROWS.items():
        if any(part in name for part in parts):
            line, call = usual()
            cold = command(line, cold=True)[1]
            call()
            began = time.perf_counter()
            call()
            python, (_, warm, memory) = time.perf_counter() - began, command(line)
            figures = f"cold {cold:.1f} s, warm {warm:.2f} s and {memory:.0f} MB, Python {python:.2f} s"
            for job in large:
                _, seconds, memory = min((command(job()[0]) for _ in range(2)), key=lambda result: result[1])
                figures += f"; ten times: {seconds:.2f} s and {memory:.0f} MB"
            yield name, figures


if __name__ == "__main__":
    for label, result in measure(sys.argv[1:] or ("",)):
        print(f"{label}: {result}", flush=True)
