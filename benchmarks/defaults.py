"""What 30 s of `train` with no options learns, on a scale from random play (0%) to a short script (100%).

`python benchmarks/defaults.py [PART...]` runs only the games whose names have one of these parts.
"""

import sys

import scripts
from harness import ROOT
from scripts import Script

import outplay as op

SECONDS = 30
SAMPLES = ROOT / "tests" / "games"
TOY_TEXT = "Taxi-v4", "FrozenLake-v1", "FrozenLake8x8-v1", "CliffWalking-v1"
GAMES = {  # Each has its script, and the fresh games that score it.
    f"{SAMPLES}/pig.py": (lambda: Script(scripts.pig), 10_000),
    f"{SAMPLES}/blackjack.py": (lambda: Script(scripts.blackjack), 20_000),
    f"{SAMPLES}/blocks.py": (lambda: Script(scripts.blocks, sees_position=True), 20),
    f"{ROOT}/benchmarks/games/placing.py": (lambda: Script(scripts.placing), 500),
    "gym:CartPole-v1": (lambda: Script(scripts.cartpole), 50),
    "gym:MountainCar-v0": (lambda: Script(scripts.mountain_car), 100),
    "gym:MountainCarContinuous-v0": (lambda: Script(scripts.mountain_car), 50),
    "gym:Acrobot-v1": (lambda: Script(scripts.acrobot), 50),
    "gym:Pendulum-v1": (lambda: Script(scripts.pendulum), 200),
    "gym:Blackjack-v1": (lambda: Script(scripts.gym_blackjack), 10_000),
    **{
        f"gym:{name}": (lambda name=name: scripts.table_script(name), 20 if "Cliff" in name else 500)
        for name in TOY_TEXT
    },
}


def measure(parts=("",)):
    for game, (script, games) in GAMES.items():
        if any(part in game for part in parts):
            agent = op.train(game, seconds=SECONDS)
            chance, scripted, learned = (
                op.evaluate(side, game, games=games).mean for side in ("random", script(), agent)
            )
            share = (learned - chance) / (scripted - chance)
            figures = f"random {chance:.4g}, script {scripted:.4g}, {agent.method} {learned:.4g}: {share:.0%}"
            yield game.rpartition("/")[2], figures


if __name__ == "__main__":
    for label, result in measure(sys.argv[1:] or ("",)):
        print(f"{label}: {result}", flush=True)
