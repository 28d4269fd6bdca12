"""Atari games against Gymnasium's wrappers, used directly."""

import sys

import numpy as np
import pytest

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner

gymnasium = pytest.importorskip("gymnasium")


@pytest.fixture
def emulator():
    for module in "ale_py", "cv2":
        pytest.importorskip(module, reason=f'needs {module}: pip install ".[atari]"')


def test_pong_is_seen_through_the_standard_preprocessing(emulator):
    match = Match(Runner(op.make_game("gym:ALE/Pong-v5"), quiet=True), seed=1)
    env = gymnasium.wrappers.AtariPreprocessing(gymnasium.make("ALE/Pong-v5", frameskip=1))
    env = gymnasium.wrappers.FrameStackObservation(env, 4)
    seen, total = env.reset(seed=match.position()._outplay_episode.seed)[0], 0
    assert (match.spec.observation, match.spec.actions, match.spec.max_steps) == ((4, 84, 84), 6, 27_000)
    for action in np.random.default_rng(0).integers(6, size=120):
        np.testing.assert_allclose(match.observation, seen / 255, atol=1e-6)
        match.step(action)
        seen, reward, *_ = env.step(action)
        total += reward
    assert match.scores[0] == total != 0


def test_the_memory_can_be_seen_instead(emulator):
    match = Match(Runner(op.make_game("gym:ALE/Pong-v5", obs_type="ram", frameskip="2"), quiet=True))
    env = gymnasium.make("ALE/Pong-v5", obs_type="ram", frameskip=2)
    env.reset(seed=match.position()._outplay_episode.seed)
    match.step(2)
    np.testing.assert_allclose(match.observation, env.step(2)[0] / 255, atol=1e-6)


@pytest.mark.parametrize("module", ["ale_py", "cv2"])
def test_a_missing_library_is_named_with_its_install_command(module, monkeypatch, request):
    if module == "cv2":
        request.getfixturevalue("emulator")
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(op.OutplayError, match=rf'needs {module}.*pip install "outplay\[atari\]"'):
        op.make_game("gym:ALE/Pong-v5")
