"""The commands about positions and matches, and the files that they read."""

import math
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import outplay as op
from outplay.runs.arena import elo_ratings

CLEAN = "12 1\n15 0\n125 -1\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff12 1\r\n15 0\r\n125 -1",
        "\n\nmoves\tvalue\n12\t1\n\n 15\t0 \n# a note\n125\t-1\n\n",
        "12\n15\n125\n",
        "My positions\n\nMoves Value\n12   +1\n15 0.0\n125 −1\n",
        "moves,value\n12,1\n15,0\n,\n125,-1\n",
        "12,1\n15,0\n125,-1\n",
        '"1,2",1\n"1,5",0\n"1,2,5",-1\n',
        "1,2;1\n1,5;0,0\n1,2,5;-1\n",
        "1,2 1\n1, 5 0\n1,2,5 -1\n",
        "1,2\n1,5\n1,2,5\n",
    ],
)
def test_files_as_people_save_them(text, command):
    Path("file").write_bytes(text.encode())
    result = command("solve", "tictactoe", "--positions", "file", "--json").stdout
    assert [(row["moves"].replace(",", "").replace(" ", ""), row["value"]) for row in result["results"]] == [
        ("12", 1),
        ("15", 0),
        ("125", -1),
    ]
    assert result["differing"] == 0


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("solve connect4 4484", "", "Move 3: Unknown action '8'"),
        ("solve connect4 1111111", "", "Move 7, '1', is not legal"),
        ("move connect4 mcts 12121212", "", "Move 8, '2', comes after the end"),
        ("move connect4 mcts 1212121", "", "The game is over"),
        ("move othello random d3,c9", "", "Move 2: Unknown action 'c9'"),
        ("move connect4 alphabta", "", "Did you mean 'alphabeta'?"),
        ("move connect4 alphabeta:deph=3", "", "Did you mean 'depth'?"),
        ("move connect4 alphabeta:depth=0", "", "from 1 to"),
        ("move connect4 mcts:1000", "", "NAME=VALUE"),
        ("move connect4 mcts:threads=2", "", "Unknown setting"),
        ("solve connect4 --rule width=20", "", "does not fit"),
        ("solve connect4 --positions none", "", "Cannot read none"),
        ("solve connect4 --positions file", "\n", "no positions"),
        ("solve connect4 --positions file", "4x4 1\n", "line 1: Move 2"),
        ("solve connect4 --positions file", "44 1\n\nabc\n", "line 3: Move 1"),
        ("solve connect4 --positions file", "4 4 5\n", "line 1: after the moves"),
        ("arena connect4 random", "", "at least two"),
        ("arena snake random random", "", "game for two"),
    ],
)
def test_bad_input(line, text, message, command):
    Path("file").write_text(text)
    result = command(*line.split())
    assert result.returncode == 2 and message in result.stderr, result.stderr


def test_solve_and_move(command):
    solved = command("solve", "tictactoe", "1,2,5,8", "--json").stdout
    assert (solved["outcome"], solved["value"]) == ("win", 1) and solved["nodes"] > 0
    moved = command("move", "connect4", "alphabeta:depth=5", "4455", "--explain", "--json").stdout
    assert moved["name"] in "36" and moved["action"] == int(moved["name"]) - 1 and len(moved["line"]) == 3
    assert [name for name, value in moved["values"].items() if value == 1] == ["3", "6"]


def test_errors_are_moves_that_worsen_the_outcome(command):
    class First:
        def choose(self, match):
            return int(match.legal.argmax())

    Path("file").write_text(
        "1 0\n5\n125 -1\n1425\n1524 0\n"
    )  # It must take the centre in the first, and errs only there.
    assert op.count_errors(First(), "tictactoe", "file").lines == [1]
    assert command("eval", "tictactoe", "perfect", "--positions", "file", "--json").stdout["errors"] == 0


def test_perfect_play_never_loses_and_varies_its_moves():
    assert op.evaluate("perfect", "tictactoe", vs="perfect", games=20).draws == 20
    assert op.evaluate("perfect", "tictactoe", games=100).losses == 0
    assert len({op.watch("perfect", "tictactoe", seed=seed).moves[0] for seed in range(5)}) > 1


@pytest.mark.parametrize(("game", "option"), [("connect4", "--seconds=0.2"), ("2048", "--memory=5")])
def test_a_hopeless_solve_stops_and_claims_nothing(game, option, command):
    result = command("solve", game, option, "--json").stdout
    assert result["outcome"] is result["value"] is result["action"] is None and "not solved" in result["unsolved"]
    assert game != "connect4" or result["low"] <= 1 <= result["high"]
    assert "cost" not in result["unsolved"]


def test_a_cost_for_each_move_is_named_as_the_reason_for_endless_positions():
    def solved(cost):
        return op.solve("gridworld", rules={"map": "S.G\n...", "step_cost": cost}, memory=1, compiled=False)

    assert "If moves cost points" in solved(0.02).unsolved
    assert solved(0).value == pytest.approx(1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_hopeless_solve_shows_progress_and_obeys_ctrl_c():
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    arguments = [sys.executable, "-m", "outplay", "solve", "connect4", "--threads", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        assert b"positions" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=20)
    assert process.returncode == 130 and not output and b"Traceback" not in errors


def test_elo_follows_its_formula():
    ratings, margins = elo_ratings(np.array([[0, 74.5], [24.5, 0]]))
    assert ratings[0] - ratings[1] == pytest.approx(400 * math.log10(3))
    assert margins[0] == pytest.approx(1.96 * 400 / math.log(10) / math.sqrt(100 * 0.75 * 0.25) / 2)


def test_arena_ranks_by_strength(command):
    agents = ["alphabeta:depth=6", "alphabeta:depth=1", "random"]
    ratings = command("arena", "connect4", *agents[::-1], "--games", 30, "--json").stdout["ratings"]
    assert [row["name"] for row in ratings] == agents and ratings[0]["low"] > ratings[2]["high"]
