"""Machine code on disk: never stale, and safe when damaged or shared."""

import ast
import linecache
import os
import subprocess
import sys
from pathlib import Path

import pytest

import outplay as op
from outplay.engine.runner import Runner

SCRIPT = """
import sys
import outplay as op

class Main(op.Game):
    def __init__(self):
        super().__init__(actions=2, observation=1, max_steps=3)
    def step(self, action, rng):
        self.score[0] += 2
    def observe(self, out):
        pass

print(op.evaluate("random", Main(), games=2).mean, "numba" in sys.modules)
"""


def start(cache):
    Path("main.py").exists() or Path("main.py").write_text(SCRIPT)
    variables = os.environ | {"OUTPLAY_CACHE": str(cache)}
    return subprocess.Popen([sys.executable, "main.py"], stdout=subprocess.PIPE, text=True, env=variables)


def test_cold_starts_at_once_then_a_warm_one_then_damage(tmp_path):
    assert {process.communicate()[0].split()[0] for process in [start("cache") for _ in range(3)]} == {"6.0"}
    assert start("cache").communicate()[0] == "6.0 False\n"
    (entry,) = (tmp_path / "cache").glob("*.kernel")
    entry.write_bytes(entry.read_bytes()[:-200] + bytes(200))
    assert start("cache").communicate()[0] == "6.0 True\n"


def test_a_cache_that_cannot_be_written_costs_only_time():
    assert start("main.py/cache").communicate()[0] == "6.0 True\n"


def test_edits_to_a_game_a_helper_or_a_constant_take_effect(write_game, tmp_path):
    for factor, offset, gain in (1, 0, 1), (2, 0, 1), (2, 1, 1), (2, 1, 3):
        (tmp_path / "beside.py").write_text(f"GAINS = [{gain}, {gain}]\ndef gain(n):\n    return GAINS[n] + {offset}\n")
        step = f"self.score[0] = {factor} * beside.gain(action)\nself.over = True"
        game = op.make_game(write_game(step, top="import beside", name="edited.py"))
        assert Runner(game).refusal is None and op.evaluate("random", game).mean == factor * (gain + offset)


def test_each_game_gets_the_helper_that_lies_beside_it(write_game, tmp_path):
    for gain in 1, 2:
        (tmp_path / str(gain)).mkdir()
        (tmp_path / str(gain) / "twin.py").write_text(f"GAIN = {gain}")
        path = write_game("self.score[0] = twin.GAIN", top="import twin", name=f"{gain}/game.py")
        assert op.evaluate("random", path, games=1).mean == gain


def test_a_file_edited_after_loading_still_means_the_loaded_code(write_game):
    game = op.make_game(write_game("self.score[0] += 1", name="edited.py"))
    write_game("self.score[0] -= 1", name="edited.py")
    assert op.evaluate("random", game, games=2).mean == 50


@pytest.mark.parametrize("has_source", [True, False])
def test_a_game_from_a_notebook_cell(has_source, monkeypatch):
    cell, names = (
        SCRIPT.replace("+= 2", "+= math.sqrt(4)").replace("import sys", "import sys, math"),
        {"__name__": "cell"},
    )
    if has_source:  # As IPython does it: the text goes in linecache, and each statement is compiled alone.
        monkeypatch.setitem(linecache.cache, "<cell-1>", (len(cell), None, cell.splitlines(True), "<cell-1>"))
    for statement in ast.parse(cell).body[:-1]:
        exec(compile(ast.Module([statement], []), "<cell-1>", "exec"), names)
    assert Runner(names["Main"]()).machine.compiled == has_source and op.evaluate("random", names["Main"]).mean == 6
