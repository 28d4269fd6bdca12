"""CartPole against Gymnasium's."""

import numpy as np
import pytest
from support import assert_plays_alike

from outplay.engine import lanes
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.cartpole import CartPole

gymnasium = pytest.importorskip("gymnasium")

POLICIES = {
    "falls": lambda seen, rng: rng.integers(2),
    "drifts off the track": lambda seen, rng: int(seen[2] - 0.05 + 0.3 * seen[3] > 0),
    "balances": lambda seen, rng: int(seen @ [0.05, 0.2, 1, 0.5] > 0),
}


def state_of(game):
    return np.array([game.x, game.speed, game.angle, game.spin])


@pytest.mark.parametrize("policy", POLICIES)
def test_every_step_agrees_with_gymnasium(policy):
    match, env, rng = Match(Runner(CartPole())), gymnasium.make("CartPole-v1"), np.random.default_rng(0)
    for seed in range(5):
        match.reset(seed)
        env.reset()
        total = 0
        while not match.finished:
            # The pole is unstable, so a difference in the last bit would grow if each side kept its own state.
            env.unwrapped.state = state_of(match.position())
            match.step(action := POLICIES[policy](match.observation, rng))
            seen, reward, terminated, truncated, _ = env.step(action)
            total += reward
            np.testing.assert_allclose(state_of(match.position()), env.unwrapped.state, 0, 1e-13)
            assert (match.finished, match.scores[0]) == (terminated or truncated, total)
            assert terminated or np.allclose(match.observation, seen, 0, 1e-6)
        assert (match.ending == lanes.CUT_SHORT) == (total == 500) == (policy == "balances")
        assert (abs(match.position().x) > 2.4) == (policy == "drifts off the track")


def test_starts_are_spread_as_in_gymnasium():
    match, starts = Match(Runner(CartPole())), []
    for seed in range(1000):
        match.reset(seed)
        starts.append(match.observation.copy())
    np.testing.assert_allclose(np.quantile(starts, [0, 0.5, 1], 0).T, [[-0.05, 0, 0.05]] * 4, atol=0.005)
    np.testing.assert_allclose(np.corrcoef(np.transpose(starts)), np.eye(4), atol=0.12)


def test_compiled_and_uncompiled_agree():
    assert_plays_alike(CartPole())
