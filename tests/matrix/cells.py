"""Every method and player on every kind of game, with tiny budgets.

`python tests/matrix/cells.py [GAME or METHOD or PLAYER]...` runs those rows and columns, or all of them, which takes
about 17 minutes of one core on a cold cache. It rewrites `outcomes.json`, and from that the table in docs/methods.md.
"""

import contextlib
import io
import json
import logging
import re
import runpy
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np
from rich.console import Console

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs.catalog import built_in_names
from outplay.runs.methods import METHODS
from outplay.runs.players import BUILT_IN
from outplay.runs.suiting import suggest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
OUTCOMES, PAGE = HERE / "outcomes.json", ROOT / "docs" / "methods.md"
TABLE = re.compile(r"^\| Game \| Default .*?\n(?=\n|\Z)", re.MULTILINE | re.DOTALL)

GAMES = {f"`{name}`": name for name in built_in_names()} | {
    "A `hidden` card game": str(ROOT / "tests" / "games" / "tricks.py"),
    "An uncompiled game": str(HERE / "uncompiled.py"),
    "`gym:CartPole-v1`": "gym:CartPole-v1",
    "`pettingzoo:classic/tictactoe`": "pettingzoo:classic/tictactoe",
}
UNLISTED = {path.name: str(path) for path in sorted(ROOT.parent.glob("shared/games/*.py"))}
COLUMNS = (*METHODS, *BUILT_IN)

EVOLVING, REINFORCING = {"population": 8, "games": 1}, {"lanes": 8, "ticks": 32}
TINY = {
    **dict.fromkeys(("ga", "es", "cma", "neat"), EVOLVING),
    **dict.fromkeys(("q", "td", "dqn", "ppo"), REINFORCING),
    "alphazero": {"lanes": 2, "simulations": 4, "longest": 50, "replay": 4},
    "imitate": {"teacher": "random", "longest": 50, "replay": 4, "reuse": 1},
    "random": "",
    **dict.fromkeys(("minimax", "alphabeta", "expectimax"), ":depth=2"),
    "mcts": ":simulations=4",
    "perfect": ":seconds=1,memory=64",
}
WORKS, FAILS, TOO_LARGE = "works", "fails", "too large"
REASONS = {  # What a refusal says, and how the table puts it.
    "hidden": "hidden",
    "copy positions|can be copied": "no copies",
    "can only be sampled": "sampled chance",
    "time ran out|no more fit|too many states": TOO_LARGE,
}


def outcome(game, column):
    """WORKS, or the reason for a refusal. Anything else is raised."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            _use(game, column)
        except op.OutplayError as refusal:
            reason = next((reason for words, reason in REASONS.items() if re.search(words, str(refusal))), None)
            if reason is None:
                raise
            assert reason == TOO_LARGE or not Path("run").exists(), "It was not refused at once."
            assert re.search("--method|outplay train|expectimax|alphabeta|mcts", str(refusal)), "It names no other way."
            return reason
    return WORKS


def _use(game, column):
    agent = "run" if column in METHODS else column + TINY[column]
    if column in METHODS:
        op.train(game, column, iterations=1, out=agent, **TINY[column])
        _resume_load_and_export(game)
    assert op.evaluate(agent, game, games=2).games == 2
    assert op.watch(agent, game, seed=0, console=Console(file=io.StringIO())).moves


def _resume_load_and_export(game):
    resumed = op.train(game, iterations=2, out="run", resume=True)
    assert resumed.report.iterations == 2 and np.isfinite(resumed.report.score.mean)
    resumed.save("saved.safetensors")
    loaded = op.load("saved.safetensors")
    assert np.array_equal(loaded.weights, resumed.weights) and np.array_equal(op.load("run").weights, loaded.weights)
    for name in "bot.py", "bot.h", "bot.js", "bot.onnx":
        assert op.export("run", name).bytes == Path(name).stat().st_size > 0
    if loaded.method != "td":  # It rates positions, and has no outputs of its own.
        seen = Match(Runner(op.make_game(game), compiled=False)).observation
        exported = runpy.run_path("bot.py")["Bot"]().outputs(seen.ravel().tolist())
        np.testing.assert_allclose(exported, loaded.outputs(seen), 1e-3, 1e-4)


def table(outcomes):
    lines = ["| Game | Default method | Refused by |", "|---|---|---|"]
    for label in GAMES:
        refusers = {}
        for column in COLUMNS:
            if (reason := outcomes[label][column]) != WORKS:
                refusers.setdefault(reason, []).append(f"`{column}`")
        refused = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in refusers.items())
        lines.append(f"| {label} | `{outcomes[label]['default']}` | {refused or 'None'} |")
    return "\n".join(lines) + "\n"


def main(wanted):
    logging.disable()
    outcomes, faults = json.loads(OUTCOMES.read_text()) if OUTCOMES.exists() else {}, 0
    rows = GAMES | UNLISTED
    rows = {label: game for label, game in rows.items() if {game, Path(game).name} & wanted} or rows
    for label, game in rows.items():
        row = outcomes.setdefault(label, {})
        row["default"] = suggest(Runner(op.make_game(game)), in_self_play=True)[0]
        for column in [column for column in COLUMNS if column in wanted] or COLUMNS:
            began = time.process_time()
            try:
                row[column] = outcome(game, column)
            except Exception:
                row[column], faults = FAILS, faults + 1
                traceback.print_exc(-3)
            print(f"{label:32}{column:12}{row[column]:28}{time.process_time() - began:6.1f} s", flush=True)
            OUTCOMES.write_text(json.dumps(outcomes, indent=1) + "\n")
    if faults:
        sys.exit(f"{faults} cells failed.")
    PAGE.write_text(TABLE.sub(table(outcomes), PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main(set(sys.argv[1:]))
