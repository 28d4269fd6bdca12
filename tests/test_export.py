"""The command, what it refuses, and the files as a user meets them."""

import json
import re
import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from exported import STRICT, in_bare_python, in_c, in_node, session_for
from support import ROOT

import outplay as op
from outplay.runs import exporting
from outplay.runs.identity import GameIdentity

SAVED = ROOT / "tests" / "saved" / "format-2"
AWKWARD = ['"""', "*/ x /*", "end\\", "??/", "a\nb\u2028c", "</script>", "{{ 7 * 7 }} ${x} %d", "♞ é1 😀", "\x01" + "7"]


def agent_with(names, mixed=False, recurrent=False, game="Odd"):
    layout = op.Dense((6, 4, len(names)), recurrent=recurrent)
    identity = GameIdentity(game, dict(zip(names, reversed(names), strict=True)), [], names, [2, 3], 1)
    return op.Agent(layout, layout.initial(np.random.default_rng(0)), identity, "ga", mixed)


def example_in(text):
    return textwrap.dedent("\n".join(re.findall(r"^(?: \* )?(    .*)$", text, re.MULTILINE)))


def test_the_command_names_the_file_and_overwrites_only_when_told(command):
    run = SAVED / "tictactoe-ppo-run"
    result = command("export", run, "--format", "c", "--json").stdout
    file = Path("tictactoe_bot.h")
    assert (result["file"], result["bytes"], result["outputs"]) == (file.name, file.stat().st_size, 9)
    file.write_text("mine")
    refused = command("export", run, "--out", file)
    assert refused.returncode == 2 and "--force" in refused.stderr and file.read_text() == "mine"
    assert command("export", run, "--out", file, "--force").returncode == 0 and "tictactoe_bot_act" in file.read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "Give --format"),
        ("run --format onx", "Did you mean 'onnx'?"),
        ("run --format c --out bot.py", "named like a py file"),
        ("run --format c --out run --force", "is a folder"),
        ("run --out run/history.csv/bot.h", "Cannot write"),
        ("alphabeta:depth=3 --format c", "has no network"),
        ("random --format c", "has no network"),
        ("runs/none --format c", "no agent at"),
        ("run/history.csv --format c", "damaged"),
        ("run/checkpoint.safetensors --format c", "holds a saved checkpoint"),
    ],
)
def test_bad_input_is_refused(command, line, message):
    shutil.copytree(SAVED / "cartpole-es-run", "run")
    result = command("export", *line.split())
    assert result.returncode == 2 and message in result.stderr
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_what_a_format_cannot_hold_is_refused(monkeypatch):
    layout = op.Dense((2, 2))
    with pytest.raises(op.OutplayError, match="NaN or infinite"):
        op.export(op.Agent(layout, np.full(6, np.nan), None, "ga"), "bot.h")
    with pytest.raises(op.OutplayError, match="knn classifier has no network"):
        op.export(op.classify(np.arange(60.0).reshape(30, 2), np.arange(30) // 15, "knn"), "bot.h")
    monkeypatch.setattr(exporting, "MOST_NUMBERS_IN_SOURCE", 5)
    with pytest.raises(op.OutplayError, match="6 numbers, and js takes at most 5. Use onnx"):
        op.export(op.Agent(layout, np.ones(6), None, "ga"), "bot.js")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(op.OutplayError, match=re.escape('pip install "outplay[onnx]"')):
        op.export(op.Agent(layout, np.ones(6), None, "ga"), "bot.onnx")


def test_a_planning_agent_says_that_its_network_goes_alone(command):
    assert "network alone" in command("export", SAVED / "cartpole-td-run", "--out", "bot.py").stdout
    assert "def act" not in Path("bot.py").read_text()


def test_a_saved_classifier_lists_its_columns():
    loaded = op.load_classifier(SAVED / "pets")
    for source in SAVED / "pets", SAVED / "pets" / "classifier.safetensors":
        comment = " ".join(Path(op.export(source, "bot.py", force=True).file).read_text().split())
        assert "; ".join(loaded.schema.names()) in comment


@pytest.mark.parametrize("special", [False, True], ids=["plain", "mixed and recurrent"])
def test_the_example_in_each_comment_runs_and_names_stay_text(special):
    agent = agent_with(AWKWARD, special, special, game=" ".join(AWKWARD))

    def example(file, end):
        return example_in(Path(op.export(agent, file).file).read_text("utf-8")[3:].partition(end)[0])

    show = "\nimport json; print(json.dumps(NAMES))"
    code = "import sys; sys.path.append('.')\n" + example("my_bot.py", '"""') + show
    assert json.loads(in_bare_python(code)) == AWKWARD
    assert json.loads(in_node(example("my bot.mjs", "*/") + "\nconsole.log(JSON.stringify(NAMES));")) == AWKWARD
    assert "</script" not in Path("my bot.mjs").read_text("utf-8")
    include, _, body = example("2048-bot.h", "*/").partition("\n")
    show = 'for (int i = 0; bot_2048_bot_name(i); i++) printf("%s|", bot_2048_bot_name(i));\nreturn !name || !outputs;'
    printed = in_c(f"#include <stdio.h>\n#include <stdlib.h>\n{include}\nint main(void) {{\n{body}\n{show}\n}}\n")
    assert printed.decode().split("|")[:-1] == AWKWARD
    about = session_for(op.export(agent, "it's.onnx").file).get_modelmeta()
    exec(example_in(about.description), made := {})
    assert made["action"].shape == (1,) and json.loads(about.custom_metadata_map["names"]) == AWKWARD


def test_two_headers_share_a_program_and_refuse_bad_input_even_with_fast_maths():
    op.export(agent_with(["a", "b"]), "first.h")
    op.export(agent_with(["a", "b", "c"], recurrent=True), "second.h")
    code = """
        #include <stdio.h>
        #include "first.h"
        #include "second.h"
        int main(void) {
            static first_state first; static second_state second;
            float seen[6] = {0}; unsigned char none[3] = {0}, last[3] = {0, 0, 9};
            printf("%d %d %d", first_act(&first, seen, NULL), second_act(&second, seen, last),
                   second_act(&second, seen, none));
            if (fread(seen, sizeof seen, 1, stdin)) printf(" %d", first_act(&first, seen, NULL));
            return 0;
        }
    """
    assert in_c(code, np.float32([0, np.nan] * 3).tobytes(), flags=[*STRICT, "-ffinite-math-only"]) == b"0 2 -1 -1"


def test_scripts_take_nested_observations_and_refuse_bad_input():
    agent, nested = agent_with(["a", "b", "c"]), [[1, -2, 0.5], [0, 3, 1]]
    calls = [nested], [[1, 2]], [[1e39] * 6], [nested, [0, 0, 0]], [nested, [0, 1, 2]], [nested, [True]]
    expected = [str(agent.act(nested)), "6 numbers, not 2", "NaN or infinite", "allows no action", "a mask", "a mask"]
    op.export(agent, "bot.py")
    op.export(agent, "bot.mjs")
    python = f"""
        import runpy
        for call in {calls}:
            try: print(runpy.run_path("bot.py")["Bot"]().act(*call))
            except ValueError as error: print(error)
    """
    node = f"""
        import {{ Bot }} from "./bot.mjs";
        for (const call of {json.dumps(calls)})
            try {{ console.log(String(new Bot().act(...call))); }} catch (error) {{ console.log(error.message); }}
    """
    for printed in in_bare_python(textwrap.dedent(python)), in_node(node):
        for line, part in zip(printed.decode().splitlines(), expected, strict=True):
            assert part in line


def test_onnx_never_plays_an_illegal_action():
    session = session_for(op.export(agent_with(["a", "b", "c"], mixed=True), "bot.onnx").file)
    seen = np.float32([0, 0, 3e38, np.nan, np.inf, 0])[:, None, None] * np.ones((2, 3), np.float32)
    legal = np.array([[0, 1, 0]] * 5 + [[0, 0, 0]], bool)
    feed = {"observation": seen, "legal": legal, "draw": np.float32([0, 1, 0.5, 0.5, 0.5, 0.5])}
    assert session.run(["action"], feed)[0].tolist() == [1, 1, 1, -1, -1, -1]
