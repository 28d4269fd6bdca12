"""The speed of the searches on Connect 4, against bitbully and OpenSpiel."""

import time

import bitbully
import pyspiel
from harness import shared
from open_spiel.python.algorithms import minimax

from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.connect4 import Connect4
from outplay.runs.moves import play_moves
from outplay.runs.players import make_player

FILES = {"Test_L2_R2": 1000, "Test_L1_R2": 100}
SIMULATIONS, DEPTH = 50_000, 13


class Flat(Connect4):
    """With every leaf worth the same, and none of the game's help in choosing moves."""

    search_actions = None

    def heuristic(self) -> float:
        return 0.0


def timed(action, *arguments):
    began = time.perf_counter()
    result = action(*arguments)
    return result, time.perf_counter() - began


def solvers(name: str, count: int) -> list[float]:
    """Seconds a position: bitbully's two methods, then ours on one thread and two. Each keeps its table throughout."""
    match, ours = Match(Runner(Connect4())), [make_player("perfect", threads) for threads in (1, 2)]
    theirs, totals = [bitbully.BitBully(opening_book=None) for _ in range(2)], [0.0] * 4
    for solver in ours:
        solver.prepare(match.runner)
    rows = [line.split() for line in shared("data", "connect4", name).read_text().splitlines()[:count]]
    for start in range(0, count, count // 10):  # They take turns, so that noise falls on all alike.
        for index, solve in enumerate((theirs[0].mtdf, theirs[1].null_window, ours[0].value, ours[1].value)):
            for columns, value in rows[start : start + count // 10]:
                play_moves(match, moves := [int(column) - 1 for column in columns], 0)
                found, seconds = timed(solve, bitbully.Board(moves) if index < 2 else match)
                assert found == int(value)
                totals[index] += seconds / count
    return totals


def simulations_per_second() -> tuple[float, float]:
    game, match = pyspiel.load_game("connect_four"), Match(Runner(Connect4()))
    player, ours, theirs = make_player(f"mcts:simulations={SIMULATIONS}", 1), 0.0, 0.0
    player.prepare(match.runner)
    for seed in range(5):
        bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 2.0, SIMULATIONS, 1000, True, seed, False)
        match.reset(seed)
        ours += timed(player.analyse, match)[1]
        theirs += timed(bot.step, game.new_initial_state())[1]
    return 5 * SIMULATIONS / ours, 5 * SIMULATIONS / theirs


def leaves_per_second() -> tuple[float, float]:
    leaves = []
    game, count = pyspiel.load_game("connect_four"), lambda state: leaves.append(None) or 0.0
    _, their_seconds = timed(minimax.alpha_beta_search, game, None, count, DEPTH)
    match, player = Match(Runner(Flat())), make_player(f"alphabeta:depth={DEPTH},memory=0", 1)
    player.prepare(match.runner)
    found, seconds = timed(player.analyse, match)
    return found.leaves / seconds, len(leaves) / their_seconds


def measure():
    for name, count in FILES.items():
        *theirs, one, two = solvers(name, count)
        ratios = (
            f"{one * 1e3:.1f} ms, {min(theirs) / one:.2f}x; two threads {two * 1e3:.1f} ms, {min(theirs) / two:.2f}x"
        )
        yield f"Solver, {count} of {name}", f"bitbully {min(theirs) * 1e3:.1f} ms; one thread {ratios}"
    for label, speeds in ("MCTS simulations/s", simulations_per_second), ("Alpha-beta leaves/s", leaves_per_second):
        ours, theirs = speeds()
        yield label, f"{ours / 1e6:.2f} M, against OpenSpiel's {theirs / 1e6:.3f} M: {ours / theirs:.1f}x"
