"""Kills, full disks, and games that raise, hang or are edited. With OUTPLAY_THOROUGH=1, these take their long form."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import outplay as op
from outplay.engine import watchdog
from outplay.engine.blame import is_users
from outplay.runs import loop
from outplay.runs.edition import edition_of
from outplay.runs.folder import read_history

THOROUGH = bool(os.environ.get("OUTPLAY_THOROUGH"))
SMALL = {"method": "es", "hidden": 4, "population": 8, "games": 2}
KILLED = {
    "es": ("cartpole", SMALL),
    "ga": ("tictactoe", {"method": "ga", "hidden": 4, "population": 40}),
    "cma": ("cartpole", {"method": "cma"}),
    "neat": ("cartpole", {"method": "neat", "population": 20}),
    "q": ("gridworld", {"method": "q"}),
    "td": ("cartpole", {"method": "td", "hidden": 4}),
    "dqn": ("cartpole", {"method": "dqn", "hidden": 4}),
    "ppo": ("tictactoe", {"method": "ppo", "hidden": 4, "network": "recurrent"}),
    "alphazero": ("tictactoe", {"method": "alphazero", "hidden": 8, "network": "dense"}),
    "imitate": ("tictactoe", {"method": "imitate", "hidden": 8, "network": "dense", "teacher": "perfect"}),
}
VICTIM = """
import outplay as op, outplay.runs.loop, outplay.runs.training
outplay.runs.loop.SECONDS_BETWEEN_SAVES = 0
op.train({!r}, out="run", seconds=100, **{!r})
"""


def go_on(game, out, iterations, **options):
    """What a user does after a kill: resume, or start again if there is nothing to resume."""
    return op.train(
        game, out=out, iterations=iterations, resume=Path(out, "checkpoint.safetensors").exists(), **options
    )


def assert_whole(run, agent, expected):
    assert np.array_equal(agent.weights, expected.weights) and np.array_equal(op.load(run).weights, expected.weights)
    assert [row.steps for row in read_history(Path(run))] == [row.steps for row in expected.report.history]
    assert [path.name for path in Path(run).rglob(".*")] in ([], [".lock"])


@pytest.mark.parametrize("kill", range(100 if THOROUGH else 1))
def test_a_run_killed_at_a_random_moment_resumes_to_the_same_agent(kill):
    game, options = list(KILLED.values())[kill % len(KILLED)]
    with subprocess.Popen([sys.executable, "-c", VICTIM.format(game, options)]) as victim:
        while not Path("run").exists():
            assert victim.poll() is None
            time.sleep(0.001)
        time.sleep(random.Random(kill).random() ** 2 / 2)
        victim.kill()
    total = len(read_history(Path("run"))) + 2
    assert_whole("run", go_on(game, "run", total, **options), op.train(game, iterations=total, **options))


def test_a_kill_before_or_after_any_file_is_put_in_place_costs_nothing(monkeypatch):
    options, replace, moments = SMALL | {"start": op.train("cartpole", iterations=1, seed=1, **SMALL)}, os.replace, []

    def replace_and_copy(*paths):
        moments.append(shutil.copytree("run", f"moment-{len(moments)}"))
        replace(*paths)
        moments.append(shutil.copytree("run", f"moment-{len(moments)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_and_copy)
        whole = op.train("cartpole", out="run", iterations=2, **options)
    assert len(moments) > 12
    for run in moments:
        assert_whole(run, go_on("cartpole", run, 2, **options), whole)
        assert op.load(f"{run}/generations/1") and op.load(f"{run}/start.safetensors")


@pytest.mark.parametrize("room", [0, 30, 1500, 3000])
def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(room, monkeypatch):
    resource = pytest.importorskip("resource")
    whole, limits = op.train("cartpole", iterations=90, **SMALL), resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(op.OutplayError, match="Cannot write run"):
            op.train("cartpole", out="run", iterations=90, **SMALL)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_whole("run", go_on("cartpole", "run", 90, **SMALL), whole)


@pytest.mark.parametrize(
    ("spoil", "kept"),
    [
        (lambda lines: [*lines[:2], "2,0.\0\0", *lines[3:]], [1, 3, 4, 5]),
        (lambda lines: ["\ufeff", *(line.replace(",", ";").replace(".", ",") for line in lines)], [1, 2, 3, 4, 5]),
        (lambda lines: [lines[0], *(f"{line},note" for line in lines[:0:-1])], [1, 2, 3, 4, 5]),
    ],
)
def test_a_resume_keeps_every_row_of_history_that_can_be_read(spoil, kept):
    op.train("cartpole", out="run", iterations=4, **SMALL)
    history = Path("run/history.csv")
    history.write_text("\n".join(spoil(history.read_text().splitlines())), "utf-8")
    assert [row.iteration for row in go_on("cartpole", "run", 5).report.history] == kept


@pytest.mark.parametrize(
    "line", ['2,"0,5",9,1,1,1', "2\t0,5\t9\t1\t1\t1", '"2";"0.5";9;1;1;1', '2,0.5,9,1,1,1,"good; keep, it"']
)
def test_a_row_of_history_is_read_as_spreadsheets_write_it(line):
    Path("history.csv").write_text(f'1,"a stray quote\n\n{line}\n')
    assert read_history(Path()) == [(2, 0.5, 9, 1, 1, 1)]


@pytest.mark.parametrize("place", ["GameTask._make_runner", "Knockout.restore", "Knockout.challenge"])
def test_a_fault_of_ours_on_resuming_is_not_blamed_on_the_checkpoint(place, monkeypatch):
    op.train("cartpole", out="run", iterations=2, **SMALL)
    with monkeypatch.context() as patch:
        patch.setattr(f"outplay.runs.game_task.{place}", None)
        with pytest.raises(op.OutplayError, match=r"line \d+: TypeError.*\n.*fault in Outplay. Keep the folder"):
            go_on("cartpole", "run", 3)
    assert_whole("run", go_on("cartpole", "run", 3), op.train("cartpole", iterations=3, **SMALL))


def test_of_runs_that_start_at_once_in_one_folder_one_gets_it(tmp_path):
    line = "-m outplay train cartpole --method es --hidden 4 --set population=8 --iterations 3 --out run --seed"
    variables = os.environ | ({"OUTPLAY_CACHE": str(tmp_path / "cold")} if THOROUGH else {})
    runs = [
        subprocess.Popen([sys.executable, *line.split(), str(seed)], stderr=subprocess.PIPE, text=True, env=variables)
        for seed in range(8 if THOROUGH else 2)
    ]
    errors = [run.communicate()[1] for run in runs]
    (winner,) = (seed for seed, run in enumerate(runs) if run.returncode != 2)
    assert all("another --out" in error for seed, error in enumerate(errors) if seed != winner)
    alone = op.train("cartpole", "es", hidden=4, population=8, iterations=3, seed=winner)
    assert np.array_equal(op.load("run").weights, alone.weights)


def test_a_game_that_raises_is_mended_and_resumed(write_game):
    step = "self.score[0] += action\nself.over = True\nif next(MOVES) > {}:\n    raise ValueError('boom')"
    options = SMALL | {"compiled": False, "threads": 1}

    def game(limit):
        return write_game(step.format(limit), top="import itertools\nMOVES = itertools.count()", name="game.py")

    with pytest.raises(op.GameError, match="line .*boom"):
        op.train(game(1500), out="run", iterations=1000, **options)
    done = len(read_history(Path("run")))
    assert done and op.load("run")
    assert go_on(game(10**9), "run", done + 1, **options).report.iterations == done + 1


def test_after_an_edit_the_champion_must_earn_its_place_again(write_game, caplog):
    def game(gain):
        return write_game("self.score[0] = GAIN * action\nself.over = True", top=f"GAIN = {gain}", name="game.py")

    options = {"method": "ga", "hidden": 4, "population": 20, "compiled": False}
    assert op.train(game(100), out="run", iterations=2, **options).report.score.mean == 100
    assert go_on(game(100), "run", 3, **options).report.score.mean == 100 and "has changed" not in caplog.text
    assert go_on(game(-1), "run", 30, **options).report.score.mean == 0 and "has changed" in caplog.text


def test_only_edits_that_can_change_play_count(write_game):
    def edition(step="self.score[0] = aid.gain(action)", helper="TABLE[n]", table="[1, 2]", **parts):
        Path("aid.py").write_text(f"TABLE = {table}\ndef gain(n):\n    return {helper}\n")
        return edition_of(op.make_game(write_game(step, top="import aid", **parts)))

    remarks = '"""Moves."""\n# A comment.\nself.score[0] = aid.gain(action)'
    assert edition() == edition(remarks) == edition(more="def draw(self, canvas):\n    pass")
    edits = [{}, {"helper": "-TABLE[n]"}, {"table": "[1, 3]"}, {"init": "self.n = 1"}, {"declare": "max_steps=9"}]
    edits += [{"observe": "out[1] = 1"}, {"more": "def legal(self, action):\n    return action"}]
    assert len({edition(**edit) for edit in edits}) == len(edits)


@pytest.mark.parametrize(
    "parts",
    [
        {"step": "while action < 2: pass"},
        {"init": "while self.players: pass"},
        {"more": "def reset(self, rng):\n    while self.n < 2: self.n = rng.integers(2)", "init": "self.n = 0"},
    ],
)
def test_python_that_never_returns_is_ended_at_its_line(parts, write_game, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_SECONDS", 0.2)
    monkeypatch.setattr(watchdog, "_SECONDS_BETWEEN_LOOKS", 0.05)
    with pytest.raises(op.GameError, match="without returning.*\n *while"):
        op.evaluate("random", write_game(**parts), compiled=False)


def test_a_search_hook_that_never_returns_is_ended(write_game, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_SECONDS", 0.2)
    monkeypatch.setattr(watchdog, "_SECONDS_BETWEEN_LOOKS", 0.05)
    file = write_game(more="def search_actions(self):\n    while self.players: pass")
    with pytest.raises(op.GameError, match="without returning.*\n *while"):
        op.move("alphabeta:depth=2", file, compiled=False)


def test_a_library_is_known_wherever_it_is_installed():
    files = (
        "/home/a/.local/lib/python3.14/site-packages/b.py",
        "C:\\Lib\\site-packages\\b.py",
        np.__file__,
        "/home/a/b.py",
    )
    assert [is_users(file) for file in files] == [False, False, False, True]
