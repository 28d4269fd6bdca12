"""Choosing a method from what a game declares, and from a little random play."""

from typing import NamedTuple

import numpy as np

from outplay.engine.rollouts import Rollouts
from outplay.engine.runner import Runner
from outplay.engine.survey import survey
from outplay.native.primitives import Floats
from outplay.networks.guide import policy_of
from outplay.networks.layout import Layout
from outplay.runs.layouts import is_board, is_picture, layout_for

_MOST_TABLE_ROWS, _MOST_UNSEEN = 50_000, 0.001  # The second is the chance that random play meets a new observation.
_HOPELESS = 0.6  # If a first look puts that chance above this, there is no second.
_MOST_INPUTS_TO_EVOLVE = 64
_GAMES, _GAMES_WHEN_SLOW, _LONGEST, _THOROUGH_MOVES = 256, 16, 250, 150_000


class Suggestion(NamedTuple):
    method: str
    reason: str


def suggest(runner: Runner, in_self_play: bool = True) -> Suggestion:
    """A lone player gets no method that relies on search, since `act` and an exported bot could not play as well."""
    spec = runner.spec
    if spec.hidden:
        return Suggestion("ppo", "part of the game is hidden")
    if is_picture(spec):
        return Suggestion("ppo", "it sees a picture")
    if spec.players == 1 and spec.per_action and spec.inputs // spec.actions <= _MOST_INPUTS_TO_EVOLVE:
        return Suggestion("cma", "a small network can score each of its moves")
    rollouts = Rollouts(runner, _likeliest_layout(runner))
    seen, outcomes = survey(rollouts, _GAMES if runner.expects_speed else _GAMES_WHEN_SLOW, _LONGEST)
    if _is_one_hot(seen) or _has_few_observations(runner, seen):
        return Suggestion("q", "it has few enough positions for a table")
    if spec.players > 1 and in_self_play and runner.expects_speed and np.median(outcomes.steps) < _LONGEST:
        return Suggestion("alphazero", "its players take turns with nothing hidden, and a table would be too large")
    if spec.players > 1:
        return Suggestion("ppo", "it has several players, and too many positions for a table")
    if not runner.expects_speed:
        if spec.inputs <= _MOST_INPUTS_TO_EVOLVE and np.array_equal(outcomes.scores[:, 0], outcomes.steps):
            return Suggestion("ga", "its score is just how long it lasts")
        return Suggestion("dqn", "its moves are slow, so each should be learned from many times")
    if not np.ptp(outcomes.scores):
        method = "cma" if spec.inputs <= _MOST_INPUTS_TO_EVOLVE else "dqn"
        return Suggestion(method, "random play always gets the same score, so it must explore boldly")
    return Suggestion("ppo", "it has too many positions for a table")


def _likeliest_layout(runner: Runner) -> Layout | None:
    """Random play can run in any network's kernel, so it may as well be one that will be needed."""
    if runner.spec.players > 1 and is_board(runner.spec) and runner.expects_speed:
        return policy_of(layout_for("alphazero", runner, None, None, None))
    return layout_for("ppo", runner, None, None, None) if runner.spec.players == 1 else None


def _is_one_hot(seen: Floats) -> bool:
    """Whether the inputs are a few categories, with few combinations."""
    ones = seen.sum(1)
    if not len(seen) or np.ptp(ones) or not 1 <= ones[0] <= 8 or not ((seen == 0) | (seen == 1)).all():
        return False
    return bool((seen.shape[1] / ones[0]) ** ones[0] <= _MOST_TABLE_ROWS)


def _has_few_observations(runner: Runner, seen: Floats) -> bool:
    """The share of a sample that was seen just once is about the chance that the next is new (Good, 1953)."""
    if not len(seen) or _share_seen_once(seen) > _HOPELESS:
        return False
    if runner.expects_speed:
        seen = survey(Rollouts(runner, None), max(_GAMES * _THOROUGH_MOVES // len(seen), _GAMES), _LONGEST).observations
    return _share_seen_once(seen) <= _MOST_UNSEEN


def _share_seen_once(seen: Floats) -> float:
    hashes = seen.view(np.uint32) @ np.random.default_rng(0).integers(2**64, size=seen.shape[1], dtype=np.uint64)
    return float((np.unique(hashes, return_counts=True)[1] == 1).sum() / len(seen))
