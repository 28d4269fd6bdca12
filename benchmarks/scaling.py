"""Whether cost grows no faster than the work."""

from harness import command
from snake import REFERENCE

BOARD = "train snake --rule view=board --method ga --hidden 64,64 --json"
RUNS = {
    "Reference": REFERENCE,
    "Population 2,000": f"{REFERENCE} --set population=2000 --iterations 30",
    "40x40 board": f"{REFERENCE} --rule size=40 --iterations 60",
    "10x10 board view, 64,64 network": f"{BOARD} --seconds 3",
    "21x21 board view, 64,64 network": f"{BOARD} --rule size=21 --seconds 3",
}


def measure():
    for name, line in RUNS.items():
        run, _, memory = command(line)
        yield (
            name,
            f"{run['steps'] / run['seconds'] / 1e6:.1f} M steps/s, {run['iterations']} iterations, {memory:.0f} MB",
        )
    run, _, _ = command(
        "train snake --rule view=board --rule steering=absolute --rule goal=survival --method ppo --seconds 60 --json"
    )
    yield "Turns survived after 60 s, seeing the board (circling earns 100)", f"{run['score']:.0f}"
