"""Helpers that several test files share."""

from pathlib import Path

import numpy as np
import pytest

from outplay.checking.states import first_difference
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "games"


def shared(*parts):
    """A file in the folder of shared material beside the repository."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"needs ../shared/{'/'.join(parts)}")
    return str(path)


def exhaustive(*values, **options):
    """A case that only `make test-all` runs. Others of its test, which `make test` runs, stand for it."""
    return pytest.param(*values, marks=pytest.mark.exhaustive, **options)


def leading(cases, others):
    """All of `cases`, and then as exhaustive ones whichever of `others` are not among them."""
    extra = [case if isinstance(case, tuple) else (case,) for case in others if case not in cases]
    return [*cases, *(exhaustive(*case) for case in extra)]


def assert_plays_alike(game, games=20, most_moves=200, stays_compiled=True):
    """Compiled and uncompiled play agree, in all of the state, after every move of some random games."""
    runner = Runner(game, quiet=True)
    assert runner.refusal is None, runner.refusal
    fast, slow = Match(runner), Match(Runner(game, compiled=False))
    for seed in range(games):
        fast.reset(seed)
        slow.reset(seed)
        while True:
            ours, pythons = fast.position(), slow.position()
            name = first_difference(pythons, ours, 1e-6)
            assert name is None, (seed, slow.moves, name, getattr(ours, name, None), getattr(pythons, name, None))
            assert fast.player == slow.player and np.array_equal(fast.legal, slow.legal)
            np.testing.assert_allclose(fast.observation, slow.observation, 1e-5, 1e-5)
            if slow.finished or len(slow.moves) == most_moves:
                break
            slow.step(action := RandomPlayer().choose(slow))
            fast.step(action)
    assert runner.machine.compiled == stays_compiled, runner.refusal
