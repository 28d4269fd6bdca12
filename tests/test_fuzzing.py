"""Spoiled input gets a clear error. With OUTPLAY_THOROUGH=1, each reader meets many more cases."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import outplay as op
from outplay.runs import archive

SAVED = ROOT / "tests" / "saved" / "format-2"
CASES = 150 if os.environ.get("OUTPLAY_THOROUGH") else 3


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and caps each process's memory")
def test_no_reader_crashes_hangs_or_loses_data():
    done = subprocess.run([sys.executable, ROOT / "tests" / "fuzzing.py", str(CASES)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_damage_to_how_the_numbers_are_labelled_is_noticed():
    op.load(SAVED / "cartpole-es-run").save(file := Path("agent.safetensors"))
    file.write_bytes(file.read_bytes().replace(b'"F32"', b'"I32"'))
    with pytest.raises(op.OutplayError, match="is damaged"):
        op.load(file)


@pytest.mark.parametrize("change", [{"rules": 0.5}, {"actions": [1, 2]}, {"observation": [10**9]}, {"unsaved": None}])
def test_an_agent_with_a_senseless_game_is_refused_on_loading(change):
    with archive.reading(SAVED / "cartpole-es-run" / "agent.safetensors", "agent") as (saved, arrays):
        archive.write(Path("odd"), "agent", saved | {"game": saved["game"] | change}, arrays)
    with pytest.raises(op.OutplayError, match="is damaged"):
        op.load("odd")


@pytest.mark.parametrize("name", ["trap.py", "gym:trap:Trap-v0", "trap"])
def test_code_that_only_a_file_names_is_never_run(name, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    monkeypatch.syspath_prepend(".")
    with archive.reading(SAVED / "cartpole-es-run" / "agent.safetensors", "agent") as (saved, arrays):
        network, game = saved["network"], saved["game"]
    for change in {"game": game | {"name": name}}, {"network": network | {"kind": name}}, {"method": name}:
        archive.write(Path("odd"), "agent", saved | change, arrays)
        with contextlib.suppress(op.OutplayError):
            op.evaluate("odd", "cartpole", games=1)
        with contextlib.suppress(op.OutplayError):
            op.export("odd", "bot.py")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("text", ["~nobody-at-all", "x" * 5000, "a\0b", "mcts:seconds=" + "-" * 20_000 + "1"], ids=len)
def test_an_impossible_name_is_explained(text):
    with pytest.raises(op.OutplayError):
        op.move(text, "tictactoe")


@pytest.mark.parametrize("line", ["1," + "x" * 200_000 + "\t1", '"\x1f"'], ids=len)
def test_an_impossible_line_of_moves_is_explained(line):
    Path("file").write_text(f"{line}\nx y z 1")
    with pytest.raises(op.OutplayError, match="file, line"):
        op.count_errors("random", "tictactoe", "file")
