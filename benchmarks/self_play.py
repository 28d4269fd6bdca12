"""Tic-tac-toe by self-play: the seeds whose agent loses to no line of play, from either seat."""

import sys

from harness import ROOT

import outplay as op

sys.path.append(str(ROOT / "tests"))
SEEDS = range(10)
BUDGETS = {"q": (0.2, 0.5, 3), "td": (3, 6, 30), "dqn": (3, 10, 30)}  # Each is tried until every seed passes.


def measure():
    from brute_force import lines_lost

    game = op.make_game("tictactoe")
    for method, budgets in BUDGETS.items():
        op.train(game, method, iterations=1)
        for seconds in budgets:
            passed = sum(lines_lost(op.train(game, method, seconds=seconds, seed=seed), game) == 0 for seed in SEEDS)
            yield f"{method} after {seconds} s", f"{passed} of {len(SEEDS)} seeds"
            if passed == len(SEEDS):
                break
