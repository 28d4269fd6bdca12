"""Feeds our readers spoiled input. Run `python tests/fuzzing.py CASES [READER]...` in an empty folder.

Each case has a process of its own, with caps on its memory and time, and must either work or raise `OutplayError`.
This prints those that do neither.
"""

import contextlib
import json
import logging
import math
import os
import random
import resource
import shutil
import signal
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np
import safetensors

import outplay as op
from outplay.games import gridworld
from outplay.games.pacman.game import MAZES
from outplay.runs import archive
from outplay.runs.players import SEARCHERS

SAVED = Path(__file__).parent / "saved" / "format-2"
MOST_BYTES, MOST_CPU_SECONDS, MOST_WAIT = 6 << 30, 60, 300
ODD_VALUES = [None, True, -1, 0, 1, 3, 2**31, 10**30, 0.5, -1e300, math.nan, math.inf, "", "x", "\0", "\ud800", "../x"]
ODD_VALUES += [[], [0], [[]], [1, 2, 3], ["a", "a"], {}, {"a": 1}, "__import__('os').mkdir('ran')", "os:system"]
ODD_TEXTS = [
    *',;:="#\t\r\n\0\ufeff\u2028\xa0\x0c²٣é -.',
    "\\",
    "nan",
    "inf",
    "-1",
    "0",
    "1e999",
    "none",
    "[]",
    "{1}",
    "~x",
]
ODD_TEXTS += ["9" * 400, "9" * 5000, "(" * 300, "-" * 20_000, "x" * 200_000, "1," * 50_000, "\n" * 50_000]


def garbled(rng, data):
    """As a disk or a download would leave it."""
    place = rng.randrange(min(len(data), rng.choice([16, 1000, len(data)])))
    flipped = bytes([data[place] ^ 1 << rng.randrange(8)])
    middle, end = rng.choice([(flipped, place + 1)] * 3 + [(b"", None), (b"", place + 1), (bytes(64), place + 64)])
    return data[:place] + middle + (data[end:] if end else b"")


def mistyped(rng, text):
    for _ in range(rng.choice([1, 1, 2, 4])):
        place = rng.randrange(len(text) + 1)
        text = (
            text[:place]
            + rng.choice(["", rng.choice(ODD_TEXTS), rng.choice(ODD_TEXTS)])
            + text[place + rng.randrange(3) :]
        )
    return text


def places(tree, path=()):
    for key in tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ():
        yield tree, key, (*path, key)
        yield from places(tree[key], (*path, key))


def spoil(rng, file):
    """Garbles it, or changes one entry and puts the checksums right, as a faulty program would."""
    if rng.random() < 0.25:
        file.write_bytes(garbled(rng, file.read_bytes()))
        return "garbled"
    with safetensors.safe_open(file, "numpy") as opened:
        header = json.loads(opened.metadata()["outplay"])
        arrays = {name: opened.get_tensor(name) for name in opened.keys()}
    if arrays and rng.random() < 0.4:
        array = arrays.pop(name := rng.choice(sorted(arrays)))
        forms = {"missing": None, "empty": array[:0], "short": array[..., :-1], "deep": array[None]}
        forms |= {"long": np.concatenate([array, array], -1), "recast": array.astype(np.float16)}
        arrays |= {} if (form := rng.choice(sorted(forms))) == "missing" else {name: forms[form]}
        change = f"{name} {form}"
    else:
        holder, key, path = rng.choice(list(places(header["description"])))
        holder[key] = rng.choice(ODD_VALUES)
        change = f"{path} = {holder[key]!a}"
        if rng.random() < 0.1:
            del holder[key]
            change = f"{path} missing"
    archive.write(file, header["kind"], header["description"], arrays)
    return change


def copy_of(rng, pattern):
    source = rng.choice(sorted(SAVED.glob(pattern)))
    shutil.copytree(source, "run")
    return source


def agents(rng):
    source = copy_of(rng, "*-run")
    yield f"{source.name}: {(change := spoil(rng, Path('run/agent.safetensors')))}"
    agent, game = op.load("run"), source.name.split("-")[0]
    if change == "garbled":
        whole = op.load(source)
        assert agent.weights.tobytes() == whole.weights.tobytes()
        assert (agent.game, agent.layout, agent.mixed) == (whole.game, whole.layout, whole.mixed)
    for use in lambda: op.export(agent, "bot.py"), lambda: op.move(agent, game), lambda: agent.save("again"):
        with contextlib.suppress(op.OutplayError):
            use()


def runs(rng):
    source = copy_of(rng, "*-run")
    if rng.random() < 0.1:
        (history := Path("run/history.csv")).write_text(mistyped(rng, history.read_text()), "utf-8")
        yield f"{source.name}: history"
    else:
        yield f"{source.name}: {spoil(rng, Path('run/checkpoint.safetensors'))}"
    try:
        op.train(source.name.split("-")[0], out="run", resume=True, iterations=4)
    except op.OutplayError:
        assert op.load("run").weights.tobytes() == op.load(source).weights.tobytes(), "a refusal cost the agent"


def classifiers(rng):
    source, name = copy_of(rng, "pets*"), rng.choice(["classifier", "checkpoint"])
    yield f"{source.name} {name}: {spoil(rng, Path(f'run/{name}.safetensors'))}"
    if name == "checkpoint":
        op.classify(SAVED.parent / "pets.csv", out="run", resume=True, iterations=21)
    op.load_classifier("run").predict([[9000, "fur"]])


def comparisons(rng):
    copy_of(rng, "comparison")
    file = rng.choice(sorted(Path("run").rglob("*.safetensors")))
    yield f"{file}: {spoil(rng, file)}"
    op.compare("cartpole", out="run", resume=True, trials=3)


def learners(rng):
    yield spoil(rng, Path(shutil.copy(SAVED / "learner-es.safetensors", "file")))
    learner = op.Learner.load("file")
    for score in range(20):
        learner.act([0.0] * 4)
        learner.update(score)


def moves(rng):
    text = mistyped(rng, rng.choice(["moves,value\n152,1\n5,0\n", "1,5,2\t1\n# 5\n", '"1,5";0,5\n', "15 0\n", "1,5,9"]))
    yield ascii(text[:80])
    Path("file").write_bytes(garbled(rng, text.encode() + b"\n") if rng.random() < 0.2 else text.encode())
    for use in (
        lambda: op.move("random", "tictactoe", text),
        lambda: op.count_errors("random", "tictactoe", "file"),
        lambda: op.train("tictactoe", "imitate", file="file", hidden=8, iterations=1),
    ):
        with contextlib.suppress(op.OutplayError):
            use()


def maps(rng):
    game, rule, known = rng.choice([("gridworld", "map", gridworld.MAPS), ("pacman", "maze", MAZES)])
    cells = list(known[rng.choice(sorted(known))])
    for _ in range(rng.choice([0, 1, 10, 100])):
        if cells[place := rng.randrange(len(cells))] != "\n":
            cells[place] = rng.choice("".join(cells).replace("\n", ""))
    text = mistyped(rng, "".join(cells)) if rng.random() < 0.5 else "".join(cells)
    yield f"{game} {text[:80]!a}"
    Path("file").write_text(text, rng.choice(["utf-8"] * 4 + ["utf-16"]))
    made = op.make_game(game, **{rule: rng.choice([text, "file", "file", mistyped(rng, "file")])})
    op.move("random", made, compiled=False)


def settings(rng):
    name = rng.choice([*SEARCHERS, "random", str(SAVED / "tictactoe-alphazero-run")])
    typed = rng.choice(["depth=2", "simulations=20", "seconds=0.1", "memory=1", "exploration=1", "value=x", "views=1"])
    text = rng.choice([f"{name}:{mistyped(rng, typed)}", f"{name}:{typed.split('=')[0]}={rng.choice(ODD_TEXTS)}"])
    yield ascii((text := rng.choice([text, text, mistyped(rng, text)]))[-80:])
    op.move(text, "tictactoe", "1,2,3,5")


READERS = {
    reader.__name__: reader for reader in (agents, runs, classifiers, comparisons, learners, moves, maps, settings)
}


def attempt(reader, seed):
    os.mkdir(folder := f"{reader.__name__}-{seed}")
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    signal.alarm(MOST_WAIT)
    case = reader(random.Random(seed))
    Path("case").write_text(next(case))
    try:
        with contextlib.suppress(op.OutplayError):
            next(case, None)
        assert not os.path.exists("ran"), "code in the file was run"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        Path("case").write_text(
            f"{Path('case').read_text()} -> {error!a:.100} at {Path(place.filename).name}:{place.lineno}"
        )
        return 1
    return 0


def main(cases, *names):
    logging.disable()
    warnings.simplefilter("ignore")
    for name in op.__all__:  # So that no case has to import them.
        getattr(op, name)
    for name in names or READERS:
        for seed in range(int(cases)):
            if not (child := os.fork()):
                os._exit(attempt(READERS[name], seed))
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                print(f"{name} {seed}, exit {status}: {Path(f'{name}-{seed}/case').read_text()}", flush=True)
            shutil.rmtree(f"{name}-{seed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
