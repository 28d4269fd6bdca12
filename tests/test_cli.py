import io
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from support import SAMPLES

import outplay as op

TRAIN = "train snake --method ga --iterations 1"


@pytest.fixture
def saved(snake_agent):
    snake_agent.save("agent.safetensors")
    whole = Path("agent.safetensors").read_bytes()
    Path("torn.safetensors").write_bytes(whole[:-50])
    Path("flipped.safetensors").write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    Path("taken").mkdir()
    Path("taken/notes.txt").write_text("mine")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train snak", "Did you mean 'snake'?"),
        ("train missing.py", "no file missing.py"),
        (f"{TRAIN} --rule sise=5", "Did you mean 'size'?"),
        (f"{TRAIN} --rule size=big", "size must be a whole number"),
        (f"{TRAIN} --rule size=1", "size must be from 2"),
        (f"{TRAIN} --rule size", "NAME=VALUE"),
        (f"{TRAIN} --rule view=ray", "Did you mean 'rays'?"),
        (f"{TRAIN} --method gaa", "Did you mean 'ga'?"),
        (f"{TRAIN} --set populaton=5", "Did you mean 'population'?"),
        (f"{TRAIN} --set seed=5", "Unknown setting"),
        (f"{TRAIN} --set mutation_rate=1.5", "from 0 to 1"),
        (f"{TRAIN} --set mutation_rate=nan", "must be a number"),
        (f"{TRAIN} --set parents=500", "parents must be"),
        (f"{TRAIN} --set elites=200", "elites must be"),
        (f"{TRAIN} --set population=10000000 --hidden 999,999", "GB of memory"),
        (f"{TRAIN} --set population=10000000 --set games=1000000", "GB of memory"),
        (f"{TRAIN} --hidden 4,x", "hidden must be a whole number"),
        (f"{TRAIN} --hidden 99999,99999", "smaller hidden layers"),
        (f"{TRAIN} --seconds -1", "seconds must be"),
        (f"{TRAIN} --seed -1", "seed must be"),
        (f"{TRAIN} --threads 0", "threads must be"),
        (f"{TRAIN} --out taken", "already exists"),
        (f"{TRAIN} --out taken --resume", "no run to resume"),
        (f"{TRAIN} --out taken/notes.txt/run", "Cannot write"),
        ("eval snake randon", "Did you mean 'random'?"),
        ("eval snake runs/none", "no agent at"),
        ("eval snake torn.safetensors", "damaged"),
        ("eval snake flipped.safetensors", "damaged"),
        ("eval snake taken/notes.txt", "damaged"),
        ("eval tictactoe agent.safetensors", "trained on Snake, not"),
        ("eval snake agent.safetensors --rule view=board", "Keep its rules"),
        ("eval snake random --games 0", "games must be"),
        ("eval snake random --vs random", "one player"),
        ("eval tictactoe random --seat 2", "seat must be"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(line, message, command, saved):
    result = command(*line.split())
    assert result.returncode == 2 and message in result.stderr, result.stderr
    assert not Path("runs").exists() and [path.name for path in Path("taken").iterdir()] == ["notes.txt"]


def test_train_then_eval_then_watch(command):
    first, second = (command(*TRAIN.split(), "--rule", "size=6", "--json").stdout for _ in range(2))
    assert first["agent"] != second["agent"] and first["score"] == second["score"] and first["iterations"] == 1
    scored = command("eval", "snake", first["agent"], "--games", 50, "--json").stdout
    assert scored["wins"] + scored["draws"] + scored["losses"] == 50 and scored["low"] <= scored["mean"]
    watched = command("watch", "snake", first["run"], "--gif", "game.gif", "--seed", 1, "--json").stdout
    assert Image.open("game.gif").n_frames == len(watched["moves"]) + 1
    assert "score" in command("watch", "snake", first["run"]).stdout
    refused = command("train", "snake", "--out", first["run"], "--resume", "--set", "games=3")
    assert refused.returncode == 2 and "began with games=" in refused.stderr


def test_json_is_alone_on_standard_output(command, write_game):
    result = command("eval", write_game("print('[bold]hello')\nself.over = True"), "random", "--games", 2, "--json")
    assert result.stdout["games"] == 2 and "[bold]hello" in result.stderr


def test_play_takes_names_and_survives_mistakes(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("sideways\n\nLEFT\nri\n" + "ahead\n" * 20))
    result = command("play", "snake", "--rule", "view=rays", "--seed", 0, "--json")
    assert result.stdout["moves"][:3] == ["left", "right", "ahead"]
    assert "Unknown move 'sideways'" in result.stderr and "game over" in result.stderr


def test_a_hidden_game_without_a_drawing_keeps_its_secrets_in_play(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    assert "deck" not in command("play", SAMPLES / "blackjack.py").stdout
    assert "deck" in command("watch", SAMPLES / "blackjack.py", "random").stdout


def test_list_documents_every_rule_and_setting(command):
    listed = command("list", "--json").stdout
    groups = [entry.get("rules", entry.get("settings")) for section in listed.values() for entry in section.values()]
    assert all(option["meaning"] for group in groups for option in group.values())
    assert listed == op.catalog() and "mutation_rate" in command("list").stdout


def test_help_imports_nothing_slow():
    script = "import sys, outplay.cli.main as cli\ntry: cli.run()\nfinally: print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True).stdout.split()[-1] == b"False"


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_rules_take_the_types_that_the_game_expects(encode):
    Path("typed.py").write_bytes(
        encode(
            "import enum, outplay as op\nclass Mode(enum.Enum):\n\tEASY, HARD = 1, 2\nclass Typed(op.Game):\n"
            "\tdef __init__(self, n=1, x=0.5, on=False, name='é', at=(0, 0), mode: Mode = Mode.EASY, cap=None):\n"
            "\t\tsuper().__init__(actions=2, observation=1)\n\t\tself.seen = n, x, on, name, at, mode.value, cap\n"
            "\tdef step(self, action, rng):\n\t\tself.score[0] = self.seen[4][1] + self.seen[5]\n\t\tself.over = True\n"
            "\tdef observe(self, out): pass\n"
        )
    )
    rules = {"n": "2.5", "x": "3", "on": "Yes", "name": "12", "at": "3,4", "mode": "hard", "cap": "7"}
    assert op.make_game("typed.py", **rules).seen == (2.5, 3.0, True, "12", (3, 4), 2, 7)
    assert op.train("typed.py", rules=rules, iterations=1, out="run").report.compiled
    assert op.evaluate("run", "typed.py").mean == 6
