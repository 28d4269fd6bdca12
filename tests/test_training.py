import csv
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import outplay as op

SMALL = {"rules": {"view": "rays"}, "method": "ga", "hidden": 6, "population": 60, "games": 4, "seed": 5}
OPTIONS = "--rule view=rays --method ga --hidden 6 --set population=60 --set games=4 --seed 5".split()


def test_snake_is_learned_and_the_report_is_honest(snake_agent):
    claimed, measured = snake_agent.report.score, op.evaluate(snake_agent, "snake", games=20_000, seed=9)
    assert measured.mean > 15 and abs(claimed.mean - measured.mean) < 2 * (claimed.high - claimed.mean)


def test_one_seed_gives_one_agent_on_any_threads_and_through_resume():
    whole = op.train("snake", iterations=12, threads=1, **SMALL)
    op.train("snake", iterations=5, threads=3, out="run", **SMALL)
    resumed = op.train("snake", iterations=12, out="run", resume=True)
    assert np.array_equal(whole.weights, resumed.weights) and np.array_equal(whole.weights, op.load("run").weights)
    assert (whole.report.steps, whole.report.score) == (resumed.report.steps, resumed.report.score)
    assert [row["iteration"] for row in csv.DictReader(open("run/history.csv"))] == [str(n) for n in range(1, 13)]
    assert Image.open("run/curve.png").width == 960
    assert not np.array_equal(whole.weights, op.train("snake", iterations=12, **SMALL | {"seed": 6}).weights)


def test_seconds_decide_only_when_to_stop():
    timed = op.train("snake", seconds=0.2, **SMALL)
    assert np.array_equal(timed.weights, op.train("snake", iterations=timed.report.iterations, **SMALL).weights)


def test_uncompiled_training_gives_the_same_agent():
    tiny = SMALL | {"population": 8, "parents": 3, "iterations": 3}
    assert np.array_equal(op.train("snake", **tiny).weights, op.train("snake", compiled=False, **tiny).weights)


def test_a_target_is_confirmed_on_fresh_games():
    agent = op.train("snake", target=10, iterations=500, **SMALL)
    assert agent.report.stopped_by == "target" and op.evaluate(agent, "snake", games=5000).mean > 10


def test_a_noisy_game_does_not_flatter_the_champion(write_game):
    agent = op.train(write_game("self.score[0] = rng.normal()\nself.over = True"), "ga", iterations=400)
    assert agent.report.score.low < 0.05 and agent.report.history[-1].champion < 0.25


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_resumes_to_the_same_agent(name):
    arguments = [sys.executable, "-m", "outplay", "train", "snake", *OPTIONS, "--seconds", "120", "--out", "run"]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore) as process:
        while not Path("run/agent.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.05)
        with pytest.raises(op.OutplayError, match="Another run"):
            op.train("snake", out="run", resume=True)
        process.send_signal(getattr(signal, name))
        output, errors = process.communicate(timeout=20)
    assert name == "SIGKILL" or (process.returncode == 130 and b"--resume" in output and b"Traceback" not in errors)
    total = op.train("snake", out="run", resume=True, iterations=1).report.iterations + 3
    resumed = op.train("snake", out="run", resume=True, iterations=total)
    assert np.array_equal(resumed.weights, op.train("snake", iterations=total, **SMALL).weights)
    assert len(resumed.report.history) == total


def test_a_saved_agent_remembers_its_rules(write_game):
    op.train("snake", iterations=2, **SMALL | {"rules": {"view": "rays", "size": 3}}).save("small.safetensors")
    remembered = op.evaluate("small.safetensors", "snake")
    assert remembered == op.evaluate("small.safetensors", op.make_game("snake", view="rays", size=3))
    assert remembered != op.evaluate("small.safetensors", "snake", rules={"size": 9})


def test_files_saved_in_format_1_still_open(tmp_path):
    shutil.copytree(Path(__file__).parent / "saved" / "format-1", tmp_path / "old")
    assert op.evaluate("old/snake-ga", "snake", games=200).mean > 15
    assert op.train("snake", out="old/snake-ga", resume=True, iterations=32).report.history[30].iteration == 31
    assert op.Learner.load("old/learner-ga.safetensors").generation == 2
