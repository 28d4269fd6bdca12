"""Imitating teachers and recorded games."""

from pathlib import Path

import numpy as np
import pytest
from brute_force import lines_lost
from support import SAMPLES

import outplay as op
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.games.tictactoe import TicTacToe
from outplay.runs.recordings import read_games

QUICK = {"method": "imitate", "replay": 2}
GAMES = [([0, 3, 1, 4, 2], 1), ([4, 0, 8], None), ([0, 4, 8, 2], -1)]


def read(text, game="tictactoe", encoding="utf-8"):
    Path("games.txt").write_bytes(text.encode(encoding))
    return read_games("games.txt", Match(Runner(op.make_game(game))))


def test_a_table_distilled_into_a_network_never_loses():
    table = op.train("tictactoe", "q", iterations=60)
    assert lines_lost(table, TicTacToe()) == 0
    network = op.train("tictactoe", teacher=table, iterations=55, **QUICK)
    assert lines_lost(network.policy(), TicTacToe()) == 0 and not network.searches


@pytest.mark.exhaustive
def test_agreement_tells_a_network_that_is_too_small():
    linear, deep = (op.train("tictactoe", teacher="perfect", hidden=h, iterations=40, **QUICK) for h in (0, None))
    assert linear.report.measures["trained agreement"] < 0.9 < deep.report.measures["trained agreement"]
    assert deep.report.measures["held-out agreement"] > 0.85 and deep.report.measures["value error"] < 0.4


def test_held_out_positions_are_not_learned():
    """A random teacher's moves can be remembered, but not foreseen."""
    match, lines = Match(Runner(op.make_game("connect4"))), []
    for seed in range(40):
        match.reset(seed)
        lines.append("".join(str(action + 1) for action in match.play([RandomPlayer()] * 2)))
    Path("games.txt").write_text("\n".join(lines))
    measures = op.train("connect4", file="games.txt", network="dense", iterations=25, **QUICK).report.measures
    assert measures["trained agreement"] > 0.9 and measures["held-out agreement"] < 0.35


def test_recorded_moves_and_results_are_learned_and_a_resume_needs_no_file():
    Path("games.txt").write_text("14253\n5,1,9,3 0-1\n")
    options = QUICK | {"file": "games.txt", "held_out": 0}
    whole = op.train("tictactoe", iterations=9, **options)
    op.train("tictactoe", iterations=4, out="run", **options)
    Path("games.txt").unlink()
    assert np.array_equal(whole.weights, op.train("tictactoe", iterations=9, out="run", resume=True).weights)
    assert [op.move("run", "tictactoe", moves).name for moves in ("1", "14", "5", "519")] == ["4", "2", "1", "3"]
    assert op.move("alphabeta:depth=1,value=run", "tictactoe", "5").value > 0.8


def test_a_run_keeps_its_teacher_and_resumes_exactly():
    table = op.train("tictactoe", "q", iterations=3)
    whole = op.train("tictactoe", teacher=table, iterations=6, **QUICK)
    op.train("tictactoe", teacher=table, iterations=3, out="run", **QUICK)
    assert np.array_equal(whole.weights, op.train("tictactoe", iterations=6, out="run", resume=True).weights)
    assert op.train("tictactoe", "alphazero", start="run", iterations=1).layout == whole.layout


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("14253 1-0\n519\n1593 0-1", "utf-8"),
        ("# Club night\r\n\r\n1, 4, 2, 5, 3, 1–0\r\n 5 1 9 *\r\n1. 1 5 2. 9 3  0-1\r\n", "utf-8-sig"),
        ('Games of May;;\n\nWhite;Moves;Result\nZoë;14253;1-0\n;;\nAl;"5,1,9";\nBo;1 5 9 3;0-1\n', "cp1252"),
        ("result\tmoves\r\n1-0\t14253\r\n\t519\r\n0-1\t1593\r\n", "utf-16"),
        ('moves\n"1,4,2,5,3",1-0\n519,\n1593,0-1\n', "utf-8"),
    ],
)
def test_files_as_people_save_them_hold_the_same_games(text, encoding):
    assert read(text, encoding=encoding) == GAMES


def test_a_forced_pass_may_be_left_out():
    match = Match(Runner(op.make_game("othello")))
    for seed in range(100):
        match.reset(seed)
        if "pass" in (names := [match.spec.names[action] for action in match.play([RandomPlayer()] * 2)]):
            break
    assert "pass" in names and read("".join(names).replace("pass", "").upper(), "othello") == [(match.moves, None)]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("12\n121", "line 2: Move 3, '1', is not legal"),
        ("142536", "after the end"),
        ("14253 0-1", "not its result"),
        ("1425 3", "may be a move or a value"),
        ("moves,result\n12,won", "line 2: a result is 1-0"),
        ("moves,result\n12,*\n,1-0", "line 3: it has a result, but no moves"),
        ("12\n#VALUE!", "line 2: Move 1"),
        ("12x", "line 1: Move 3"),
        ("# Nothing yet", "has no games"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, problem):
    with pytest.raises(op.OutplayError, match=problem):
        read(text)


def test_moves_cannot_record_chance():
    with pytest.raises(op.OutplayError, match="has chance"):
        read("roll,roll", SAMPLES / "pig.py")


@pytest.mark.parametrize(
    ("sources", "problem"),
    [({}, "one source"), ({"teacher": "random", "file": "a"}, "one source"), ({"file": "a"}, "no file of games")],
)
def test_it_needs_one_source(sources, problem):
    with pytest.raises(op.OutplayError, match=problem):
        op.train("tictactoe", "imitate", **sources)
