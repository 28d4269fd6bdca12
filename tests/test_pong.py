"""Pong: what simple players score, the bounces, and what each seat sees."""

import numpy as np
import pytest
from support import assert_plays_alike

import outplay as op
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.games.pong import PADDLE_SPEED, REACH, Pong

STAY, UP, DOWN = range(3)


def towards(target, paddle):
    return STAY if abs(target - paddle) <= PADDLE_SPEED / 2 else UP if target < paddle else DOWN


def stand_still(x, y, x_speed, y_speed, own, other):
    return STAY


def follow(x, y, x_speed, y_speed, own, other):
    return towards(y, own)


def aim(x, y, x_speed, y_speed, own, other):
    """Wait where the ball will land, and meet it near the edge that sends it away from the other paddle."""
    if x_speed > 0:
        return towards(0, own)
    landing = y + (x + 1) * y_speed / -x_speed
    landing = abs((landing - 1) % 4 - 2) - 1
    return towards(landing + (0.55 if other > landing else -0.55) * REACH, own)


def scripted(script):
    """Pong in which `script` moves for the player, so that many matches can run compiled."""

    class Scripted(Pong):
        def step(self, action, rng):
            self.observe(seen := np.zeros(6, np.float32))
            super().step(script(seen[0], seen[1], seen[2], seen[3], seen[4], seen[5]), rng)

    return op.evaluate("random", Scripted(), games=300, threads=1)


def test_aiming_wins_nearly_every_point():
    result = scripted(aim)
    assert result.mean >= 20 and result.wins == 300


def test_a_still_paddle_and_random_play_lose_nearly_every_point():
    for result in scripted(stand_still), op.evaluate("random", Pong(), games=300, threads=1):
        assert -21 <= result.mean <= -19 and result.losses == 300


def test_matches_of_long_rallies_are_not_cut_short():
    assert scripted(follow).truncated == 0


def about_to_land(offset, players=1):
    game = Pong(players)
    game.x, game.x_speed, game.y, game.left = -0.99, -0.06, 0.3 + offset * REACH, 0.3
    return game


@pytest.mark.parametrize("offset", [-0.99, -0.5, 0.2, 0.99])
def test_the_angle_depends_on_where_the_ball_meets_the_paddle(offset):
    (game := about_to_land(offset)).step(STAY, op.Rng())
    assert game.x == pytest.approx(-0.95) and game.x_speed > 0.06 and game.score[0] == 0
    assert game.y_speed / game.x_speed == pytest.approx(np.sign(offset) * 0.25 + 1.25 * offset)


@pytest.mark.parametrize(("players", "scores"), [(1, [-1]), (2, [0, 1])])
def test_a_miss_gives_a_point_and_the_loser_receives(players, scores):
    game = about_to_land(1.01, players)
    for _ in range(players):
        game.step(STAY, op.Rng())
    assert game.score.tolist() == scores and game.x == 0 and game.x_speed < 0


def test_the_opponent_returns_every_serve():
    for seed in range(500):
        (game := Pong()).serve(1, rng := op.Rng(seed))
        while game.x_speed > 0 and not game.won.any():
            game.step(STAY, rng)
        assert not game.won.any()


@pytest.mark.parametrize("view", ["state", "pixels"])
def test_both_seats_have_the_same_game(view):
    """A game and its mirror image, with the seats swapped, show each player the same things."""
    game, mirror, rng = Pong(2, view), Pong(2, view), op.Rng(1)
    game.serve(0, op.Rng(5))
    mirror.serve(1, op.Rng(5))
    for tick in range(600):
        moves, views = [rng.choice([STAY, UP, DOWN, towards(game.y, own)]) for own in (game.left, game.right)], []
        for played, order in (game, moves), (mirror, moves[::-1]):
            for move in order:
                played.observe(seen := np.zeros(game.observation, np.float32))
                views.append(seen)
                played.step(move, op.Rng(tick))
        np.testing.assert_array_equal(views[:2], views[:1:-1])
    assert game.score.tolist() == mirror.score[::-1].tolist() and game.score.min() > 0


def test_pixels_show_this_frame_and_the_last():
    pixels, state = (Match(Runner(Pong(view=view, points=3), compiled=False)) for view in ("pixels", "state"))
    before = None
    for action in state.play([RandomPlayer()]):
        pixels.step(action)
        if state.finished:
            break
        (now, last), (x, y, _, _, own, other) = pixels.observation.copy(), state.observation
        assert set(now.flat) == {0, 1} and now.sum() == 16 + 16 + 4
        np.testing.assert_allclose(np.argwhere(now[:, 2:-2]).mean(0), [31.5 + 31 * y, 29.5 + 29 * x], atol=0.51)
        np.testing.assert_allclose([now[:, side].argmax() for side in (0, -1)], 28 + 31 * np.r_[own, other], atol=0.6)
        assert before is None or np.array_equal(last, now if x == 0 else before)
        before = now
    assert pixels.finished and pixels.scores[0] == state.scores[0]


@pytest.mark.parametrize("rules", [{"players": 3}, {"points": 0}, {"view": "rgb"}])
def test_bad_rules_are_refused(rules):
    with pytest.raises(op.OutplayError, match=next(iter(rules))):
        op.make_game("pong", **rules)


@pytest.mark.parametrize("rules", [{"points": 3}, {"points": 3, "players": 2, "view": "pixels"}])
def test_compiled_and_uncompiled_agree(rules):
    assert_plays_alike(Pong(**rules), games=3, most_moves=300)
