"""Runs by reinforcement: repeating them, their opponents, their starting points and their refusals."""

import shutil
from pathlib import Path

import diagnostics
import numpy as np
import pytest
from PIL import Image
from support import SAMPLES, exhaustive, leading

import outplay as op
from outplay.engine.league import League
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.reinforcement import record
from outplay.runs.suiting import suggest

LEARNERS = ("q", "td", "dqn", "ppo")
PIG = str(SAMPLES / "pig.py")


@pytest.mark.parametrize(
    ("game", "method"),
    [*((PIG, method) for method in (*LEARNERS, "ga")), (diagnostics.Recall, "ppo"), ("gym:CartPole-v1", "dqn")],
)
def test_one_seed_gives_one_agent_on_any_threads_and_through_resume(game, method):
    options = {"lanes": 70} if method != "ga" and game == PIG else {}
    whole = op.train(game, method, iterations=9, threads=1, **options)
    op.train(game, method, iterations=4, threads=3, out="run", **options)
    resumed = op.train(game, iterations=9, out="run", resume=True)
    assert np.array_equal(whole.weights, resumed.weights) and np.array_equal(whole.weights, op.load("run").weights)
    assert [row[2:] for row in whole.report.history[4:]] == [row[2:] for row in resumed.report.history[4:]]


@pytest.mark.parametrize("method", leading(["ppo"], LEARNERS))
def test_uncompiled_training_gives_the_same_agent(method):
    agents = [op.train(PIG, method, iterations=2, lanes=4, compiled=compiled) for compiled in (True, False)]
    np.testing.assert_allclose(agents[0].weights, agents[1].weights, atol=1e-4)


@pytest.mark.parametrize(("game", "method"), [(PIG, "td"), exhaustive(PIG, "q"), (diagnostics.Pennies, "ppo")])
def test_batches_play_the_games_that_one_match_does(game, method):
    agent, runner = (
        op.train(game, method, iterations=5, **{"lanes": 70} if game == PIG else {}),
        Runner(op.make_game(game)),
    )
    seats, match, expected = np.random.default_rng(0).integers(-1, 1, (20, runner.spec.players)), Match(runner), []
    for seed, table in enumerate(seats):
        match.reset(seed)
        expected.append([len(list(match.play([(agent, RandomPlayer())[row] for row in table]))), *match.scores])
    played = Rollouts(runner, agent.layout, mixed=agent.mixed).play([agent.weights], seats, np.arange(20))
    assert np.column_stack([played.steps, played.scores]).tolist() == expected


def test_credit_matches_a_forward_walk():
    rng, spec = np.random.default_rng(0), Runner(op.make_game(PIG)).spec
    kept = record.Record(spec, op.Dense((4, 2)), lanes=3, ticks=41, is_duel=False)
    rows, order = kept.rows, kept.recent(56, 41)
    rows.seat[:], rows.gains[:] = rng.integers(3, size=123), rng.normal(size=369)
    rows.follows[:] = rng.choice([record.GOES_ON, record.ENDS, record.BREAKS_OFF], 123, p=[0.8, 0.1, 0.1])
    rows.greedy[:], rows.chance[:] = rng.random(123) < 0.8, rng.uniform(0.8, 1, 123)
    kept.credit(55, 40)
    for lane in order.T:
        for tick, row in enumerate(lane[:-1]):
            seat, reward, weight, later = rows.seat[row], 0, 1, record.UNKNOWN
            for this, following in zip(lane[tick:], lane[tick + 1 :], strict=False):
                reward += rows.gains[3 * this + seat]
                weight *= 1 if this == row else rows.greedy[this] / rows.chance[this]
                if rows.follows[this] != record.GOES_ON or rows.seat[following] == seat:
                    later = {record.GOES_ON: following, record.ENDS: record.END}.get(rows.follows[this], later)
                    break
            assert rows.later[row] == later
            if later != record.UNKNOWN:
                assert (rows.reward[row], rows.weight[row]) == pytest.approx((reward, weight), abs=1e-4)


class AlwaysHeads:
    def choose(self, match):
        return 0


@pytest.mark.parametrize("method", leading(["ppo", "cma"], ["q", "dqn"]))
def test_training_against_a_fixed_player_exploits_it_from_both_seats(method):
    game = diagnostics.Pennies()
    agent = op.train(game, method, vs=AlwaysHeads(), iterations=25, **({"games": 4} if method == "cma" else {}))
    assert [op.evaluate(agent, game, vs=AlwaysHeads(), seat=seat).mean for seat in (0, 1)] == pytest.approx(
        [2, 1], abs=0.3
    )


def test_a_run_keeps_its_opponent(command):
    op.train("tictactoe", "dqn", iterations=2, out="first")
    whole = op.train("tictactoe", "dqn", vs="first", iterations=4)
    assert (
        command("train", "tictactoe", "--method", "dqn", "--vs", "first", "--iterations", 2, "--out", "run").returncode
        == 0
    )
    shutil.rmtree("first")
    assert np.array_equal(op.train("tictactoe", out="run", resume=True, iterations=4).weights, whole.weights)
    for other in "random", whole:
        with pytest.raises(op.OutplayError, match="This run began"):
            op.train("tictactoe", out="run", resume=True, vs=other)


def test_a_search_can_be_the_opponent():
    agent = op.train("tictactoe", "q", vs="alphabeta:depth=2", iterations=3, lanes=8)
    assert agent.report.score.games == 100 and agent.report.score.losses < 60


def test_the_league_spans_the_run():
    league = League()
    for iteration in range(1, 301):
        league.admit(np.full(3, iteration, np.float32), iteration)
    (copy := League()).restore(league.state())
    kept = [member[0] for member in copy.members]
    assert (kept[0], kept[-1], len(kept)) == (1, 300, 12) and np.diff(kept).max() < 60


@pytest.fixture(scope="module")
def balancer():
    return op.train("cartpole", "ppo", iterations=35)


@pytest.mark.parametrize("method", ["ga", "es", "ppo", "dqn"])
def test_another_method_starts_where_an_agent_left_off(balancer, method):
    assert balancer.report.score.mean > 475
    agent = op.train("cartpole", method, start=balancer, iterations=1)
    assert agent.layout == balancer.layout and agent.report.score.mean > 400
    assert method == "dqn" or agent.report.history[0].training > 15


def test_a_start_is_used_under_other_rules_and_kept_for_a_resume(command):
    op.train("gridworld", "q", iterations=20, out="dry", rules={"slip": 0})
    warm = command(*"train gridworld --rule slip=0.1 --json --iterations 1 --from dry --out wet".split()).stdout
    assert warm["method"] == "q" and op.load("wet").game.rules["slip"] == 0.1
    assert np.array_equal(op.load("wet/start.safetensors").weights, op.load("dry").weights)
    whole = op.train("gridworld", rules={"slip": 0.1}, start="dry", iterations=3)
    shutil.rmtree("dry")
    assert np.array_equal(op.train("gridworld", out="wet", resume=True, iterations=3).weights, whole.weights)


@pytest.mark.parametrize(
    ("game", "options", "problem"),
    [
        ("cartpole", {"method": "q", "iterations": 999}, "too many states"),
        ("cartpole", {"method": "q", "hidden": 8}, "has no network"),
        ("cartpole", {"method": "dqn", "network": "recurrent"}, "cannot have a memory"),
        ("cartpole", {"vs": "random"}, "one player"),
        ("cartpole", {"start": "random"}, "no weights"),
        ("cartpole", {"start": True, "method": "q"}, "cannot start from"),
        ("cartpole", {"start": True, "hidden": 5}, "hidden="),
        ("pong", {"start": True}, "does not fit"),
        ("gym:CartPole-v1", {"method": "td"}, "can be copied"),
        (diagnostics.Recall, {"method": "td"}, "hidden"),
    ],
)
def test_refusals(balancer, game, options, problem):
    with pytest.raises(op.OutplayError, match=problem):
        op.train(game, **{name: balancer if value is True else value for name, value in options.items()})


def test_inputs_and_rewards_may_have_any_size(write_game):
    reset = "def reset(self, rng):\n    self.x = rng.random()"
    step = "self.score[0] = 1e6 * ((self.x > 0.5) == action)\nself.over = True"
    path = write_game(step, "self.x = 0.0", "out[:] = 5000 + 300 * self.x, 1e-4", more=reset)
    for method in "ppo", "dqn", "cma":
        assert op.train(path, method, iterations=40).report.score.mean > 0.9e6


def test_a_game_that_outgrows_compiled_code_goes_on_uncompiled(write_game):
    step = "self.t += 1\nself.seen[self.t // 11] = [1]\nself.score[0] += action"
    path = write_game(step, "self.t, self.seen = 0, {0: [0]}", declare="max_steps=12")
    agent = op.train(path, "ppo", iterations=8, lanes=8)
    assert not agent.report.compiled and agent.report.score.mean == 12


def test_a_module_of_ones_own_is_trained_saved_and_loaded():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    module, game = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(18, 2)), diagnostics.Delay()
    assert op.train(game, "ppo", network=module, iterations=25, rate=0.02, out="run").report.score.mean == 1
    assert op.evaluate(op.load("run", network=module), game).mean == 1
    with pytest.raises(op.OutplayError, match="not in the file"):
        op.load("run")


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ({"step": "self.over = True", "observe": "out[0] = 1"}, "same in every position"),
        ({"step": "self.t += 1", "init": "self.t = 0", "observe": "out[0] = self.t"}, "same score"),
    ],
)
def test_it_says_when_nothing_is_learned(write_game, command, game, cause):
    result = command("train", write_game(**game), "--iterations", 3, "--json")
    assert result.returncode == 0 and cause in result.stdout["advice"]


def test_it_gives_no_advice_when_it_learns(balancer):
    assert balancer.report.advice is None


@pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent / "saved" / "format-2").glob("*-*-run")), ids=lambda p: p.name
)
def test_runs_saved_in_format_2_still_open(folder):
    shutil.copytree(folder, "old")
    game = folder.name.split("-")[0]
    assert op.evaluate("old", game, games=50).games == 50
    assert op.train(game, out="old", resume=True, iterations=4).report.history[3].iteration == 4


@pytest.mark.parametrize(
    ("game", "method"),
    [("snake", "cma"), ("tictactoe", "q"), ("cartpole", "ppo"), (PIG, "alphazero"), (diagnostics.Recall, "ppo")]
    + [exhaustive(SAMPLES / "blocks.py", "ppo")]
    + [("gym:FrozenLake-v1", "q"), ("gym:CartPole-v1", "ga"), ("gym:Pendulum-v1", "dqn")],
)
def test_the_default_method_suits_the_game(game, method):
    assert suggest(Runner(op.make_game(game))).method == method


def test_options_narrow_the_choice_of_method():
    chosen = [op.train("gridworld", iterations=1, **given).method for given in ({}, {"population": 8}, {"epochs": 1})]
    assert chosen == ["q", "ga", "ppo"]


def test_a_gridworld_run_shows_its_values_converging():
    op.train("gridworld", iterations=15, out="run")
    assert Image.open("run/learning.gif").n_frames > 5
