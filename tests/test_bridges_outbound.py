"""Games as Gymnasium and PettingZoo environments, checked by those libraries."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from mancala import Mancala
from pettingzoo.test import api_test, seed_test
from pig import Pig

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner


class Race(op.Game):
    """A 0 wins at once, so a game may be over before the second seat has moved."""

    def __init__(self, actions=4, max_steps=5):
        super().__init__(players=2, actions=actions, observation=(2,), max_steps=max_steps)
        self.moves = 0

    def step(self, action, rng):
        self.moves += 1
        self.score[self.player] += action
        if action == 0:
            self.win(self.player)
        self.player = 1 - self.player

    def observe(self, out):
        out[self.player] = 1 + self.moves


class Ties(op.Game):
    """Late in a game it sorts equal numbers, whose order only NumPy itself can give."""

    def __init__(self):
        super().__init__(actions=2, observation=(1,))
        self.moves = self.total = 0

    def step(self, action, rng):
        self.moves += 1
        self.total += rng.integers(100) * action
        self.score[0] += np.argsort(np.array([self.moves, 15]))[0]
        self.over = rng.chance(0.1)

    def observe(self, out):
        out[0] = self.total


class FirstLegal:
    def choose(self, match):
        return int(match.legal.argmax())


def assert_plays_as_single_environments(game, count, steps, compiled=True, **options):
    together = op.to_vector_env(game, count, compiled=compiled, **options)
    apart = gym.vector.SyncVectorEnv([lambda: op.to_gymnasium(game, compiled=False, **options)] * count)
    assert (together.observation_space, together.action_space) == (apart.observation_space, apart.action_space)
    assert data_equivalence(together.reset(seed=3), apart.reset(seed=3))
    together.action_space.seed(0)
    finished = 0
    for step in range(steps):
        if step == 10:
            some = np.arange(count) % 2 == 0
            assert np.array_equal(*(env.reset(options={"reset_mask": some})[0] for env in (together, apart)))
        actions = together.action_space.sample()
        assert data_equivalence(result := together.step(actions), apart.step(actions))
        finished += (result[2] | result[3]).sum()
    assert finished
    return together


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("game", "compiled"), [("snake", True), (Pig, False), (Mancala, False)])
def test_gymnasium_checks_pass(game, compiled):
    spec = gym.envs.registration.EnvSpec("Game-v0", lambda **more: op.to_gymnasium(game, compiled=compiled, **more))
    env = gym.make(spec).unwrapped
    check_env(env)
    assert env._match.machine.compiled == compiled


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("game", "compiled"), [("snake", True), (Pig, False), (Mancala, False), (Race, False)])
def test_pettingzoo_checks_pass(game, compiled, capsys):
    api_test(op.to_pettingzoo(game, compiled=compiled), num_cycles=200)
    seed_test(lambda: op.to_pettingzoo(game, compiled=compiled), num_cycles=50)
    assert "Passed API test" in capsys.readouterr().out


def test_a_seed_plays_the_same_game_as_a_match():
    env, match = op.to_gymnasium("snake", rules={"view": "rays"}), Match(Runner(op.make_game("snake", view="rays")), 7)
    (seen, _), total, terminated = env.reset(seed=7), 0.0, False
    while not terminated:
        assert np.array_equal(seen, match.observation)
        match.step(1)
        seen, reward, terminated, *_ = env.step(1)
        total += reward
    assert match.finished and total == match.scores[0]


def test_the_opponent_moves_within_a_step_and_rewards_are_margins():
    class Twos:
        def choose(self, match):
            return 2

    env = op.to_gymnasium(Race, vs=Twos(), seat=1, compiled=False)
    assert env.reset(seed=0)[0].tolist() == [0, 2]
    assert env.step(3)[1:4] == (3 - 4, False, False)
    seen, *outcome, info = env.step(3)
    assert outcome == [3 - 2, False, True] and seen.tolist() == [0, 6] and info["action_mask"].all()
    with pytest.raises(op.OutplayError, match="Call reset"):
        env.step(1)


def test_a_finished_turn_never_shows_the_view_of_another_seat():
    env = op.to_gymnasium(Race(max_steps=1), seat=0, compiled=False)
    first, _ = env.reset(seed=0)
    seen, _, _, truncated, info = env.step(1)
    assert truncated and np.array_equal(seen, first) and not info["action_mask"].any()


def test_pettingzoo_rewards_and_endings():
    env = op.to_pettingzoo(Race(max_steps=2), compiled=False)
    env.reset(seed=0)
    env.step(3)
    assert env.rewards == {"player_0": 3, "player_1": -3} and not env.observe("player_0")["action_mask"].any()
    env.step(1)
    assert all(env.truncations.values()) and not any(env.terminations.values())
    env.reset()
    env.step(0)
    assert env.rewards == {"player_0": 1, "player_1": -1} and all(env.terminations.values())


def test_illegal_actions_are_replaced_or_refused():
    env, twin = (op.to_gymnasium(Pig, seat=0, compiled=False) for _ in range(2))
    assert env.reset(seed=0)[1]["action_mask"].tolist() == twin.reset(seed=0)[1]["action_mask"].tolist() == [1, 0]
    replaced, legal = env.step(1), twin.step(0)
    assert data_equivalence(replaced[:4], legal[:4]) and replaced[4]["illegal_action"] > legal[4]["illegal_action"]
    options = {"illegal": "raise", "compiled": False}
    for strict, action in (
        (op.to_gymnasium(Pig, seat=0, **options), 1),
        (op.to_vector_env(Pig, 2, seat=0, **options), [0, 1]),
        (op.to_pettingzoo(Pig, **options), 1),
    ):
        strict.reset(seed=0)
        with pytest.raises(op.OutplayError, match="not legal"):
            strict.step(action)


@pytest.mark.parametrize(
    ("game", "compiled"),
    [(op.make_game("snake", view="rays"), True), (Pig, True), (Race, False), ("gym:CartPole-v1", False)],
)
def test_a_vector_environment_plays_as_single_ones_do(game, compiled):
    assert assert_plays_as_single_environments(game, 5, 80, compiled)._machine.compiled == compiled


def test_a_vector_environment_goes_on_in_python_when_it_must(caplog):
    assert op.to_vector_env(Ties, 4)._runner.machine.compiled
    assert not assert_plays_as_single_environments(Ties, 4, 100)._machine.compiled
    assert "runs uncompiled" in caplog.text


def test_a_vector_environment_takes_any_opponent():
    assert assert_plays_as_single_environments(Mancala, 2, 60, False, vs=FirstLegal(), seat=1).num_envs == 2


def test_rendering():
    text, picture = op.to_pettingzoo("snake", render_mode="ansi"), op.to_vector_env("snake", 2, render_mode="rgb_array")
    text.reset(seed=0), picture.reset(seed=0)
    assert "move 0   score 0" in text.render() and "\x1b" not in text.render()
    first, second = picture.render()
    assert first.dtype == np.uint8 and first.shape[2] == 3 and not np.array_equal(first, second)


def started(env):
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: op.to_gymnasium("snake", vs="random"), "nobody to play against"),
        (lambda: op.to_gymnasium("snake", seat=1), "seat must be"),
        (lambda: op.to_gymnasium("snake", render_mode="human"), "ansi, rgb_array"),
        (lambda: op.to_pettingzoo("snake", illegal="ignore"), "replace, raise"),
        (lambda: op.to_vector_env("snake", 0), "count must be"),
        (lambda: op.to_gymnasium("snake").step(0), "Call reset"),
        (lambda: op.to_pettingzoo("snake").step(0), "Call reset"),
        (lambda: op.to_vector_env("snake", 1).step([0]), "Call reset"),
        (lambda: started(op.to_gymnasium("snake")).step(3), "from 0 to 2"),
        (lambda: started(op.to_gymnasium("snake")).step(1.0), "from 0 to 2"),
        (lambda: started(op.to_vector_env("snake", 2)).step([0, -1]), "from 0 to 2"),
        (lambda: started(op.to_vector_env("snake", 2)).step([0]), "must be 2 whole numbers"),
        (lambda: op.to_vector_env("snake", 2).reset(seed=[1]), "one for each"),
        (lambda: started(op.to_gymnasium(Race(actions=1), seat=1, compiled=False)), "before the learner"),
        (lambda: started(op.to_vector_env(Race(actions=1), 1, seat=1, compiled=False)), "before the learner"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(op.OutplayError, match=message):
        attempt()
