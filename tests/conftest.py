import gc
import itertools
import json
import pickle
import subprocess
import sys
import textwrap

import pytest

import outplay as op
from outplay.engine import compiled

HEADER = "import math\nimport random\n\nimport numpy as np\n\nimport outplay as op\n\n"


def pytest_collection_finish():
    gc.disable()
    gc.freeze()


def pytest_runtest_logfinish():
    """Collect each test's garbage once. Searching the libraries and all that is compiled took a sixth of the time."""
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()  # Or libraries report leaks at exit.


@pytest.fixture(scope="session", autouse=True)
def each_built_in_game_is_traced_once():
    """Hundreds of tests use a few games, whose code no test changes."""
    trace, programs = compiled.compile_game, {}

    def remembered(game, rng, operations, rooms):
        if rooms or not type(game).__module__.startswith("outplay.games."):
            return trace(game, rng, operations, rooms)
        codes = tuple((name, operation.__code__) for name, operation in operations.items())
        if (key := (pickle.dumps(game), type(rng), codes)) not in programs:
            programs[key] = trace(game, rng, operations, rooms)
        return programs[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiled, "compile_game", remembered)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_game(tmp_path):
    """Writes a game's file from the bodies of its methods, and gives its path."""
    numbers = itertools.count()

    def write(step="self.over = True", init="", observe="out[0] = 1", top="", more="", declare="", name=None):
        def block(text, depth):
            return textwrap.indent(textwrap.dedent(text).strip("\n") or "pass", "    " * depth) + "\n"

        path = tmp_path / (name or f"game{next(numbers)}.py")
        declared = {"actions": 2, "observation": (2,), "max_steps": 50} | eval(f"dict({declare})")
        path.write_text(
            f"{HEADER}{block(top, 0)}class Sample(op.Game):\n"
            f"    def __init__(self):\n        super().__init__(**{declared})\n{block(init, 2)}"
            f"    def step(self, action, rng):\n{block(step, 2)}"
            f"    def observe(self, out):\n{block(observe, 2)}{block(more, 1)}"
        )
        return str(path)

    return write


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `outplay` in this process. Gives its exit code, its output (parsed, with --json) and its errors."""
    from outplay.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["outplay", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        out, err = capsys.readouterr()
        return subprocess.CompletedProcess(
            arguments, leaving.value.code, json.loads(out) if out[:1] == "{" else out, err
        )

    return run


@pytest.fixture(scope="session")
def snake_agent():
    return op.train("snake", rules={"view": "rays"}, method="ga", hidden=6, iterations=25, seed=1)
