"""Gymnasium and PettingZoo environments as games, checked against the environments themselves."""

import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces

import outplay as op
from outplay.engine import lanes
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.runs.scene import Scene


class Probe(gym.Env):
    """Shows samples of any space, and notes what it is shown and told."""

    made, seen, played = 0, [], []

    def __init__(self, sees=None, takes=None, mask=None, last=(True, False)):
        Probe.made += 1
        self.observation_space = spaces.Discrete(2) if sees is None else sees
        self.action_space = spaces.Discrete(2) if takes is None else takes
        self.info, self.last = {} if mask is None else {"action_mask": mask}, last

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        self.steps = 0
        return self.look(), self.info

    def step(self, action):
        assert self.action_space.contains(action)
        Probe.played.append(action)
        self.steps += 1
        return self.look(), 1.0, *(self.last if self.steps == 3 else (False, False)), self.info

    def look(self):
        Probe.seen.append(self.observation_space.sample())
        return Probe.seen[-1]


class Knockout(pettingzoo.AECEnv):
    """Seat n has n + 2 actions and is out after n + 1 moves. A move pays its number to the last seat."""

    possible_agents = ["a", "b", "c"]

    def observation_space(self, agent):
        return spaces.Discrete(3 + self.possible_agents.index(agent))

    def action_space(self, agent):
        return spaces.Discrete(2 + self.possible_agents.index(agent))

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection = ["a", "b", "c"], "a"
        self.rewards, self._cumulative_rewards, self.moves = (dict.fromkeys(self.agents, 0) for _ in range(3))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent):
        return self.moves[agent]

    def step(self, action):
        agent = self.agent_selection
        if self.terminations[agent]:
            return self._was_dead_step(action)
        self.moves[agent] += 1
        self.terminations[agent] = self.moves[agent] > self.possible_agents.index(agent)
        self.rewards = dict.fromkeys(self.agents, 0) | {"c": action}
        self.rewards[agent] -= 10 * self.terminations[agent]
        self.agent_selection = self.agents[(self.agents.index(agent) + 1) % len(self.agents)]
        self._deads_step_first()


gym.register("Probe-v0", Probe)
pettingzoo.register("aec", "tests/knockout_v0", entry_point=Knockout)


def match_of(name, seed=0, **rules):
    return Match(Runner(op.make_game(name, **rules)), seed)


def play_out(match):
    return list(match.play([RandomPlayer()] * match.spec.players))


def env_seed(seed):
    return op.Rng(seed).integers(2**31)


@pytest.mark.parametrize(
    "name", ["CartPole-v1", "Pendulum-v1", "MountainCar-v0", "FrozenLake-v1", "Blackjack-v1", "Taxi"]
)
@pytest.mark.filterwarnings("ignore:.*latest versioned")
def test_a_gymnasium_game_follows_its_environment(name):
    match, env = match_of(f"gym:{name}"), gym.make(name)
    assert type(match.runner.game).__name__ == f"gym:{env.spec.id}"
    for seed in range(3):
        match.reset(seed)
        (seen, info), total = env.reset(seed=env_seed(seed)), 0.0
        while not match.finished:
            assert np.array_equal(match.observation.ravel(), spaces.flatten(env.observation_space, seen))
            assert np.array_equal(match.legal, info.get("action_mask", np.ones_like(match.legal)))
            match.step(action := RandomPlayer().choose(match))
            seen, reward, terminated, truncated, info = env.step(match.runner.game.env_action(action))
            total += float(reward)
            assert (match.finished, match.scores[0]) == (terminated or truncated, total)
        assert match.ending == (lanes.ENDED if terminated else lanes.CUT_SHORT)


@pytest.mark.parametrize("name", ["classic/connect_four", "classic/tictactoe_v3", "classic/rps"])
def test_a_pettingzoo_game_follows_its_environment(name):
    match, env = match_of(f"pettingzoo:{name}"), pettingzoo.make("aec", name)
    assert type(match.runner.game).__name__ == f"pettingzoo:{name}"
    for seed in range(5):
        match.reset(seed)
        env.reset(seed=env_seed(seed))
        totals = np.zeros(2)
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            totals[env.possible_agents.index(agent)] += reward
            assert match.finished == (terminated or truncated)
            if match.finished:
                env.step(None)
                continue
            assert env.possible_agents[match.player] == agent
            if isinstance(seen, dict):
                assert np.array_equal(match.observation, seen["observation"])
                assert np.array_equal(match.legal, seen["action_mask"])
            else:
                assert match.observation.argmax() == seen
            match.step(action := RandomPlayer().choose(match))
            env.step(action)
        assert np.array_equal(match.scores, totals)
        assert match.ending == (lanes.ENDED if terminated else lanes.CUT_SHORT)


def test_agents_may_differ_and_finish_early():
    match, turns = match_of("pettingzoo:tests/knockout"), []
    while not match.finished:
        turns.append((match.player, int(match.legal.sum()), int(match.observation.argmax())))
        match.step(1)
    assert turns == [(0, 2, 0), (1, 3, 0), (2, 4, 0), (1, 3, 1), (2, 4, 1), (2, 4, 2)]
    assert (match.scores.tolist(), match.ending) == ([-10, -10, -4], lanes.ENDED)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-np.inf, np.inf, (2, 3)),
        spaces.Box(0, 9, (), np.int64),
        spaces.Discrete(5, start=-2),
        spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 0], [-3, 5]]),
        spaces.MultiBinary((2, 2)),
        spaces.Dict(z=spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1, (2, 2))]), a=spaces.MultiBinary(3)),
    ],
    ids=repr,
)
def test_observations_are_flattened_as_gymnasium_does(space):
    match = match_of("gym:Probe-v0", sees=space)
    while not match.finished:
        assert np.array_equal(match.observation.ravel(), spaces.flatten(space, Probe.seen[-1]))
        match.step(0)


@pytest.mark.parametrize(
    ("space", "mask", "expected"),
    [
        (spaces.Discrete(3, start=-1), None, [-1, 0, 1]),
        (spaces.Discrete(3, start=5), np.int8([1, 0, 1]), [5, 7]),
        (spaces.MultiDiscrete([2, 2], start=[1, 5]), None, [[1, 5], [1, 6], [2, 5], [2, 6]]),
        (spaces.MultiDiscrete([2, 3]), (np.int8([0, 1]), np.int8([1, 0, 1])), [[1, 0], [1, 2]]),
        (spaces.MultiDiscrete([2, 3]), np.int8([0, 1, 1, 0, 1]), [[1, 0], [1, 2]]),
        (spaces.MultiBinary(3), np.int8([0, 2, 1]), [[0, 0, 1], [0, 1, 1]]),
        (spaces.Box(np.float32([-1, 4]), np.float32([2, 4])), None, [[-1, 4], [0.5, 4], [2, 4]]),
        (spaces.Box(0, 1, (1,), np.int64), None, [[0], [1]]),
    ],
)
def test_each_legal_action_reaches_the_environment(space, mask, expected):
    match, played = match_of("gym:Probe-v0", takes=space, mask=mask), []
    for action in np.flatnonzero(match.legal):
        match.reset(0)
        match.step(action)
        played.append(np.asarray(Probe.played[-1]).tolist())
    assert played == expected


@pytest.mark.parametrize(
    ("last", "ending"), [((True, False), lanes.ENDED), ((False, True), lanes.CUT_SHORT), ((True, True), lanes.ENDED)]
)
def test_truncation_is_kept_apart_from_termination(last, ending):
    match = match_of("gym:Probe-v0", last=last)
    assert (len(play_out(match)), match.ending) == (3, ending)
    assert op.evaluate("random", match.runner.game, games=4).truncated == 4 * (ending == lanes.CUT_SHORT)


def test_rules_reach_the_bridge_and_the_environment():
    assert op.make_game("gym:Pendulum-v1", levels="5").actions == ("-2", "-1", "0", "1", "2")
    assert len(play_out(match_of("gym:MountainCar-v0", max_steps=250))) == 250
    assert op.make_game("gym:MountainCar-v0", max_episode_steps=7).max_steps == 7
    assert op.make_game("gym:FrozenLake-v1", map_name="8x8").observation == (64,)


def test_environments_are_reused():
    before = Probe.made
    op.evaluate("random", "gym:Probe-v0", games=50)
    assert Probe.made - before <= 2


def test_two_live_matches_do_not_meet():
    runner = Runner(op.make_game("gym:CartPole-v1"))
    first, second, alone = Match(runner, 1), Match(runner, 2), match_of("gym:CartPole-v1", 1)
    for action in 0, 1, 1, 0:
        first.step(action), second.step(1), alone.step(action)
        assert np.array_equal(first.observation, alone.observation)


def test_a_copy_may_go_its_own_way():
    match, alone = match_of("gym:CartPole-v1"), match_of("gym:CartPole-v1")
    match.step(0), alone.step(0)
    still, strayed, then = match.position(), match.position(), match.observation.copy()
    strayed.step(1, op.Rng())
    match.step(0), alone.step(0)
    assert np.array_equal(match.observation, alone.observation) and match.scores[0] == 2
    still.observe(seen := np.zeros(4, np.float32))
    assert np.array_equal(seen, then)


def test_drawing_follows_the_game():
    match = match_of("pettingzoo:classic/tictactoe")
    empty = Scene.of(match).canvas.shapes
    match.step(4)
    assert Scene.of(match).canvas.shapes != empty
    match.reset(0)
    assert Scene.of(match).canvas.shapes == empty
    assert Scene.of(match_of("gym:Probe-v0")).footer[0] in ("[1. 0.]", "[0. 1.]")


def test_training_repeats_and_its_agent_plays_the_bare_environment(tmp_path):
    first, second = (op.train("gym:CartPole-v1", iterations=2, rules={"max_steps": 50}, seed=1) for _ in range(2))
    assert np.array_equal(first.weights, second.weights)
    first.save(file := tmp_path / "agent.safetensors")
    assert 35 < op.evaluate(file, "gym:CartPole-v1", games=20).mean <= 50  # Random play scores about 22.
    env = gym.make("CartPole-v1")
    seen, _ = env.reset(seed=env_seed(0))
    for action in match_of("gym:CartPole-v1", max_steps=50).play([first]):
        assert first.act(seen) == action
        seen, *_ = env.step(action)


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        ("gym:cartpol-v1", {}, "Did you mean 'gym:CartPole-v1'"),
        ("gym:", {}, "Unknown environment"),
        ("gym:no_such_module:Maze-v0", {}, "Could not import no_such_module"),
        ("pettingzoo:classic/conect_four", {}, "Did you mean 'pettingzoo:classic/connect_four'"),
        ("pettingzoo:", {}, "Unknown environment"),
        ("gym:CartPole-v1", {"colour": 1}, "colour"),
        ("gym:CartPole-v1", {"max_steps": 0}, "max_steps must be"),
        ("gym:Pendulum-v1", {"levels": 1}, "levels must be"),
        ("gym:Probe-v0", {"takes": spaces.Box(0, 1, (4,)), "levels": 9}, "4,096 joint actions.*levels=8"),
        ("gym:Probe-v0", {"takes": spaces.MultiBinary(40)}, "4,096 joint actions"),
        ("gym:Probe-v0", {"takes": spaces.Box(0, np.inf, (1,))}, "no bounds"),
        ("gym:Probe-v0", {"takes": spaces.Text(3)}, "cannot be listed"),
        ("gym:Probe-v0", {"sees": spaces.Sequence(spaces.Discrete(2))}, "fixed number of inputs"),
        ("gym:Probe-v0", {"mask": [1, 1, 1]}, "does not fit"),
        ("gym:Probe-v0", {"mask": [0, 0]}, "allows no action"),
    ],
)
def test_bad_input_is_refused(name, rules, message):
    with pytest.raises(op.OutplayError, match=message):
        match_of(name, **rules)


@pytest.mark.parametrize(("module", "extra"), [("gymnasium", "gym"), ("pettingzoo", "pettingzoo")])
def test_a_missing_library_names_its_extra(monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    for attempt in lambda: op.make_game(f"{extra}:anything"), lambda: getattr(op, f"to_{module}")("snake"):
        with pytest.raises(op.OutplayError, match=rf'pip install "outplay\[{extra}\]"'):
            attempt()
