import numpy as np
import pytest
from support import SAMPLES, shared

import outplay as op
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.native.kernel import Kernel
from outplay.runs.scores import _half_interval


@pytest.mark.parametrize("hidden", [4, 90], ids=["by lane", "by row"])
def test_batches_play_the_games_that_one_match_does(hidden):
    """Three players, dice, and networks beside random play: on any threads, compiled or not."""
    game, rng = op.make_game(SAMPLES / "tron.py"), np.random.default_rng(0)
    runner = Runner(game)
    layout = op.Dense((runner.spec.inputs, hidden, runner.spec.actions), "tanh")
    networks = rng.normal(size=(5, layout.weights)).astype(np.float32)
    seats, seeds = rng.integers(-1, 5, (60, 3)), rng.integers(2**62, size=60)
    players = [*(op.Agent(layout, weights, None, "test") for weights in networks), RandomPlayer()]
    match, expected = Match(runner), []
    for table, seed in zip(seats, seeds, strict=True):
        match.reset(seed)
        expected.append([len(list(match.play([players[row] for row in table], 2))), match.ending, *match.scores])
    for each, threads in (runner, 1), (runner, 5), (Runner(game, compiled=False), 2):
        assert np.column_stack(Rollouts(each, layout, threads).play(networks, seats, seeds, 2)).tolist() == expected


def test_no_player_makes_an_illegal_move(write_game):
    legal = "def legal(self, action):\n    return (action + self.t) % 3 == 0"
    step = "assert self.legal(action)\nself.t += 1 + action\nself.score[0] += 1"
    agent = op.train(write_game(step, "self.t = 0", more=legal, declare="actions=7"), iterations=2)
    assert agent.report.score.mean == 50 and agent.report.score.truncated == 1000


def test_a_game_may_be_over_before_its_first_move(write_game):
    reset = "def reset(self, rng):\n    self.over = rng.chance(0.5)"
    result = op.evaluate("random", write_game("self.score[0] = 1\nself.win(0)", more=reset), games=4000)
    assert result.wins == result.steps and result.low < 0.5 < result.high


def test_margins_wins_and_seats(write_game):
    path = write_game("self.score[:] = 5, 2, 5\nself.over = True", declare="players=3")
    by_seat = [op.evaluate("random", path, seat=seat, games=4) for seat in range(3)]
    assert [(each.mean, each.wins, each.draws, each.losses) for each in by_seat[:2]] == [(1.5, 0, 4, 0), (-3, 0, 0, 4)]
    assert op.evaluate("random", path, games=300).mean == 0


def test_the_interval_is_students():
    for count, t_value in (2, 12.706), (6, 2.571), (31, 2.042), (1001, 1.962):
        values = np.random.default_rng(0).normal(size=count)
        assert _half_interval(values) == pytest.approx(t_value * values.std(ddof=1) / count**0.5, rel=0.01)


def test_the_shared_games_have_their_known_scores():
    assert op.evaluate("random", shared("games", "tmaze.py"), games=20_000).mean == pytest.approx(0.26, abs=0.015)
    assert op.evaluate("random", shared("games", "flappy.py")).mean == 0

    class Script:
        def choose(self, match):
            return int(match.observation[3] * 100 - match.observation[1] * 5 > 8)

    assert op.evaluate(Script(), shared("games", "flappy.py"), games=5).mean == 49


def test_preparing_leaves_an_uncompiled_game_nothing_to_compile(monkeypatch):
    layout = op.Dense((4, 3, 2))
    rollouts = Rollouts(Runner(op.make_game("cartpole"), compiled=False), layout)
    rollouts.prepare()
    monkeypatch.setattr(Kernel, "_machine_code", None)
    assert rollouts.play(np.zeros(layout.weights, np.float32), np.zeros((2, 1), int), np.arange(2)).steps.min() > 5
