"""Running an exported bot where there is no Outplay: in C, C++, Node, a bare Python and ONNX Runtime.

Each runner takes `Cases`, and gives a row for each: the action, and then the outputs.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import outplay as op

GAME_LENGTH = 20  # The bot is reset after this many cases.
STRICT = "-O1 -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror".split()
STANDARDS = {"gcc": ["-std=c99", "-xc"], "g++": ["-std=c++11", "-xc++"]}

C_DRIVER = """
#include "bot.h"
#include "bot.h"
#include <stdio.h>
int main(void) {
    static bot_state bot;
    static float row[1 + BOT_OUTPUTS + BOT_INPUTS], result[1 + BOT_OUTPUTS];
    for (int count = 0; fread(row, sizeof row, 1, stdin); count++) {
        const float *observation = row + 1 + BOT_OUTPUTS;
        unsigned char legal[BOT_OUTPUTS];
        if (count %% %(length)d == 0) bot_reset(&bot);
        for (int i = 0; i < BOT_OUTPUTS; i++) legal[i] = row[1 + i] != 0;
        memcpy(result + 1, bot_outputs(&bot, observation), BOT_OUTPUTS * sizeof(float));
        result[0] = %(chooses)s;
        fwrite(result, sizeof result, 1, stdout);
        (void)legal;
    }
    return 0;
}
"""
JS_DRIVER = """
import { readFileSync } from "node:fs";
import { Bot, INPUTS, NAMES } from "./bot.mjs";
const numbers = new Float32Array(new Uint8Array(readFileSync(0)).buffer), bot = new Bot(), results = [];
for (let at = 0, count = 0; at < numbers.length; count++) {
  const draw = numbers[at++], legal = numbers.slice(at, at += NAMES.length), seen = numbers.slice(at, at += INPUTS);
  if (count %% %(length)d === 0) bot.reset();
  const outputs = bot.outputs(seen);
  results.push(bot.act?.(seen, legal, draw) ?? -1, ...outputs);
}
process.stdout.write(new Uint8Array(new Float32Array(results).buffer));
"""
PY_DRIVER = """
import array, runpy, sys
made = runpy.run_path("bot.py")
numbers, bot, results = array.array("f", sys.stdin.buffer.read()), made["Bot"](), array.array("f")
first = 1 + len(made["NAMES"])
for count, at in enumerate(range(0, len(numbers), first + made["INPUTS"])):
    if count %% %(length)d == 0:
        bot.reset()
    draw, legal, seen = numbers[at], numbers[at + 1 : at + first], numbers[at + first : at + first + made["INPUTS"]]
    outputs = bot.outputs(seen) if count < %(rated)d else [0] * len(legal)
    results.extend([%(chooses)s, *outputs])
sys.stdout.buffer.write(results.tobytes())
"""
RATED_IN_PYTHON = 1000  # It gives the outputs for only this many cases, to halve its time.


class Cases(NamedTuple):
    draws: np.ndarray
    legal: np.ndarray
    observations: np.ndarray

    def packed(self):
        return np.column_stack(self).astype(np.float32).tobytes()


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def output_of(*command, given=b""):
    done = subprocess.run(command, input=given, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def in_c(code, given=b"", compiler="gcc", flags=STRICT):
    """Nothing is linked but the C library itself, so a call to the maths library fails."""
    Path("main.c").write_text(code, "utf-8")
    output_of(tool(compiler), *STANDARDS[compiler], *flags, "main.c", "-o", "main", "-nodefaultlibs", "-lc")
    return output_of("./main", given=given)


def in_node(code, given=b""):
    Path("main.mjs").write_text(code, "utf-8")
    return output_of(tool("node"), "main.mjs", given=given)


def in_bare_python(code, given=b""):
    return output_of(sys.executable, "-I", "-S", "-W", "error", "-c", code, given=given)


def session_for(file):
    import onnx
    import onnxruntime

    onnx.checker.check_model(file, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options)


def run_exported(agent, cases, where, chooses=True):
    """`where` is onnx, gcc, g++, js or py."""
    if where == "onnx":
        return _run_onnx(op.export(agent, "bot.onnx").file, cases)
    made = op.export(agent, {"js": "bot.mjs", "py": "bot.py"}.get(where, "bot.h"))
    filling = {"length": GAME_LENGTH, "rated": RATED_IN_PYTHON}
    if where == "js":
        data = in_node(JS_DRIVER % filling, cases.packed())
    elif where == "py":
        call = f"bot.act(seen, legal{', draw' * made.mixed})" if chooses else "-1"
        data = in_bare_python(PY_DRIVER % (filling | {"chooses": call}), cases.packed())
    else:
        call = f"(float)bot_act(&bot, observation, legal{', row[0]' * made.mixed})" if chooses else "-1"
        data = in_c(C_DRIVER % (filling | {"chooses": call}), cases.packed(), where)
    return np.frombuffer(data, np.float32).reshape(len(cases.draws), -1)


def _run_onnx(file, cases):
    """The games run side by side, as a batch."""
    session = session_for(file)
    shapes = {port.name: port.shape[1:] for port in session.get_inputs()}
    names, games = [port.name for port in session.get_outputs()], len(cases.draws) // GAME_LENGTH
    rows = np.full((len(cases.draws), 1 + cases.legal.shape[1]), -1, np.float32)
    memory = np.zeros((games, *shapes.get("memory", ())), np.float32)
    for move in range(GAME_LENGTH):
        draw, legal, observation = (part[move::GAME_LENGTH] for part in cases)
        given = {"observation": observation, "legal": legal, "memory": memory, "draw": draw}
        feed = {name: given[name].reshape(games, *shape) for name, shape in shapes.items()}
        results = dict(zip(names, session.run(None, feed), strict=True))
        rows[move::GAME_LENGTH, 0], rows[move::GAME_LENGTH, 1:] = results.get("action", -1), results["outputs"]
        memory = results.get("next_memory", memory)
    return rows
