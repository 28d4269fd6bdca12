"""AlphaZero with its default settings. `python benchmarks/alphazero.py PART[=SECONDS]...` runs some parts.

`positions` and `othello` are long, so `run.py` leaves them out.
"""

import sys
import tempfile

import numpy as np
from harness import command, shared

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.rng import Rng
from outplay.runs.moves import play_moves
from outplay.runs.players import make_player

RIVAL, GAMES = "mcts:simulations=1000", 200
FILES = "Test_L3_R1", "Test_L2_R1", "Test_L1_R1", "Test_L2_R2", "Test_L1_R2", "Test_L1_R3"
SEEDS = range(5)


def trained(game: str, seconds: float, files=()):
    with tempfile.TemporaryDirectory() as folder:
        run, _, megabytes = command(f"train {game} --method alphazero --seconds {seconds} --out {folder} --json")
        yield f"{game} after {seconds:g} s", f"{run['steps']:,} moves, {megabytes:.0f} MB at most"
        result = op.evaluate(f"{folder}:simulations=100", game, vs=RIVAL, games=GAMES)
        yield f"Points against {RIVAL}", f"{(result.wins + result.draws / 2) / GAMES:.1%}"
        for file in files:
            figures = f"{share_of_errors(f'{folder}:simulations=600', file):.1%}"
            if file.name != FILES[-1]:  # Without a book, judging the last takes half an hour.
                found = op.count_errors(f"{folder}:simulations=600", game, file)
                figures += f", and by our own solver {found.errors / found.positions:.1%}"
            yield f"Errors in {file.name}", figures


def share_of_errors(agent: str, file) -> float:
    """As `count_errors`, but judged by bitbully with its opening book."""
    import bitbully

    judge, player, match = bitbully.BitBully(), make_player(agent, 1), Match(Runner(op.make_game("connect4")))
    errors, rows = 0, [line.split() for line in file.read_text().splitlines()]
    for line, (columns, value) in enumerate(rows, 1):
        play_moves(match, moves := [int(column) - 1 for column in columns], 0)
        match.dice = Rng(line)
        match.step(action := player.choose(match))
        after = match.scores.max() if match.finished else -judge.mtdf(bitbully.Board([*moves, action]))
        errors += np.sign(after) < np.sign(int(value))
    return errors / len(rows)


def connect4(seconds: float = 60):
    return trained("connect4", seconds)


def othello(seconds: float = 600):
    return trained("othello", seconds)


def positions(seconds: float = 1800):
    return trained("connect4", seconds, [shared("data", "connect4", name) for name in FILES])


def dots(seconds: float = 1):
    game = op.make_game(shared("games", "dots.py"))
    while seconds <= 16:
        agents = [op.train(game, "alphazero", seconds=seconds, seed=seed).searching(simulations=16) for seed in SEEDS]
        passed = sum(op.evaluate(agent, game, vs="perfect", seat=0, games=GAMES).wins == GAMES for agent in agents)
        yield f"dots.py after {seconds:g} s", f"{passed} of {len(SEEDS)} seeds win all {GAMES} games"
        if passed == len(SEEDS):
            break
        seconds *= 2


def measure():
    yield from connect4()
    yield from dots()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (connect4, othello, positions, dots)}
    for name, *seconds in (argument.split("=") for argument in sys.argv[1:] or parts):
        for label, result in parts[name](*map(float, seconds)):
            print(f"{label}: {result}", flush=True)
