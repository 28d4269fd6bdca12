"""What a first game meets: checks of its hooks, how it is shown without a drawing, and other libraries' games."""

import gymnasium as gym
import pettingzoo
import pytest
from gymnasium import spaces

import outplay as op
from outplay.checking.hooks import problems_with_hooks
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs.scene import Scene

NIM = {
    "declare": "players=2, actions=3",
    "init": "self.left = 9",
    "step": "self.left -= action + 1\nif self.left == 0: self.win(self.player)\nself.player = 1 - self.player",
}
WRONG_HOOKS = {
    "search_bounds(self): return -1, 0": "gives (-1, 0) where the exact value is 1",
    "search_actions(self): return [0]": "leaves out the best action",
    "search_actions(self): return [0, 1, 2]": "some of the legal",
    "search_key(self): return self.left": "two positions whose values differ",
    "search_value(self, player): return self.score[player]": "add up to 0",
    "heuristic(self): self.left -= 1; return 0": "changes self.left",
    "search_order(self): return 1 / (self.left - 9)": "ZeroDivisionError",
}


def nim_with(write_game, hook):
    return op.make_game(write_game(**NIM, more=f"def legal(self, action): return action < self.left\ndef {hook}"))


@pytest.mark.parametrize(("hook", "expected"), WRONG_HOOKS.items())
def test_a_wrong_hook_is_found(hook, expected, write_game):
    (problem,) = problems_with_hooks(Runner(nim_with(write_game, hook), compiled=False), 0, 5)
    assert expected in problem and hook in problem


def test_sound_hooks_pass(write_game):
    for game in nim_with(write_game, "search_key(self): return 2 * self.left + self.player"), op.make_game("connect4"):
        assert not list(problems_with_hooks(Runner(game, compiled=False), 0, 0.3))


def test_check_notices_a_hook_that_does_not_compile(write_game):
    checkup = op.check(nim_with(write_game, "heuristic(self): return eval('0')"))
    assert checkup.compiled and any("A search runs uncompiled" in problem for problem in checkup.problems)


def footer_of(path):
    return Scene.of(Match(Runner(op.make_game(path), compiled=False))).footer[:-1]


def test_a_game_is_shown_by_its_own_text(write_game):
    assert footer_of(write_game(more="def __str__(self): return 'x.o\\n.x.'")) == ["x.o", ".x."]


def test_attributes_are_shown_whole(write_game):
    lines = footer_of(write_game(init="self.card = {f'box {n}': None for n in range(20)}"))
    assert "box 19" in lines[-1] and max(map(len, lines)) <= 80


def test_the_list_has_the_classifiers(command):
    assert "k" in op.catalog()["classifiers"]["knn"]["settings"] and "backprop" in command("list").stdout
    assert "knn" in (one := command("list", "knn").stdout) and "snake" not in one
    assert "Did you mean 'knn'" in command("list", "knm").stderr


def test_a_gymnasium_game_is_won_at_its_threshold():
    score = op.evaluate("random", "gym:FrozenLake-v1", games=400)
    assert score.wins == round(400 * score.mean) > 0


class Reporting(gym.Env):
    observation_space = action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, -action, True, False, {"is_success": action == 1}


def test_a_gymnasium_game_is_won_when_it_says_so():
    gym.register("Reporting-v0", Reporting)
    score = op.evaluate("random", "gym:Reporting-v0", games=20)
    assert score.wins == round(-20 * score.mean) > 0


class Pair(pettingzoo.AECEnv):
    """Both earn 1 if the first plays 0 and the second plays 1. They see the same, so each must know which it is."""

    metadata, possible_agents = {}, ["first", "second"]

    def observation_space(self, agent):
        return spaces.Discrete(2)

    action_space = observation_space

    def observe(self, agent):
        return 0

    def reset(self, seed=None, options=None):
        self.agents, self.agent_selection, self.moves = self.possible_agents[:], "first", []
        self.rewards, self.infos = dict.fromkeys(self.agents, 0), {agent: {} for agent in self.agents}
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)

    def step(self, action):
        self.moves.append(action)
        self.agent_selection = "second"
        self.rewards = dict.fromkeys(self.agents, float(self.moves == [0, 1]))
        self.terminations = dict.fromkeys(self.agents, len(self.moves) == 2)


def test_agents_that_share_a_reward_learn_as_a_team():
    pettingzoo.register("aec", "tests/pair_v0", entry_point=Pair)
    assert op.make_game("pettingzoo:tests/pair", team=False).players == 2
    assert op.train("pettingzoo:tests/pair", "q", iterations=2, ticks=16).report.score.mean == 1


def test_an_agent_saved_before_teams_keeps_its_players():
    pettingzoo.register("aec", "tests/old_pair_v0", entry_point=Pair)
    agent = op.train("pettingzoo:tests/old_pair", "q", rules={"team": False}, iterations=1, ticks=16)
    del agent.game.rules["team"]
    assert op.evaluate(agent, "pettingzoo:tests/old_pair", games=2).players == 2


def test_play_keeps_a_hidden_games_text_secret(write_game):
    game = op.make_game(write_game(more="def __str__(self): return 'ace'", declare="hidden=True"))
    match = Match(Runner(game, compiled=False))
    assert ["ace" in Scene.of(match, secrets).footer for secrets in (True, False)] == [True, False]
