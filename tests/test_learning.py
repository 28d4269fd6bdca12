"""Every method on tiny games with known answers."""

from itertools import product

import diagnostics
import numpy as np
import pytest
from brute_force import lines_lost
from diagnostics import Delay, Ending, Gamble, Masks
from support import leading, shared
from value_iteration import action_values, floor_cells

import outplay as op
from outplay.engine.runner import Runner
from outplay.games.gridworld import MAPS
from outplay.runs import methods

METHODS = [method for method in methods.METHODS if method not in methods.GUIDED]  # Those have tests of their own.
LEARNERS = ("q", "td", "dqn", "ppo")
WITH_MEMORY = ("ga", "es", "cma", "neat", "ppo")


def trained(game, method, iterations=30, **options):
    enough_games = {"games": 40, "population": 30} if method not in LEARNERS else {}
    return op.train(game, method, iterations=iterations, threads=1, **enough_games | options)


@pytest.mark.parametrize(
    ("kind", "method"),
    leading(  # Evolution sees only final scores, so these games are much alike to it.
        [*product([Delay], METHODS), *product([Ending, Masks], LEARNERS), (Gamble, "td"), (Gamble, "dqn")],
        product([Delay, Ending, Masks, Gamble], METHODS),
    ),
)
def test_the_best_score_is_reached(kind, method):
    score = op.evaluate(trained(kind(), method), kind(), games=20_000)
    assert score.mean == pytest.approx(kind.best, abs=0.1)


@pytest.mark.parametrize(
    ("method", "players"),
    leading([*product((*LEARNERS, "ga"), [2]), ("q", 3)], [*product(METHODS, [2]), *product(LEARNERS, [3])]),
)
def test_an_extra_turn_is_credited_to_its_player(method, players):
    game = diagnostics.ExtraTurn(players)
    agent = trained(game, method)
    assert op.evaluate(agent, game, vs=agent, seat=0, openings=0, games=5).mean == game.best


@pytest.mark.parametrize("method", leading([*LEARNERS, "ga"], METHODS))
def test_truncation_is_not_an_ending(method):
    """Learners value working as if play went on. Evolution sees only scores, so it rightly retires."""
    game = diagnostics.Truncation()
    if method in LEARNERS:
        options = {"discount": 0.9} | ({} if method == "ppo" else {"exploration": 0.01, "exploration_steps": 500})
        assert trained(game, method, **options).report.history[-1].training == pytest.approx(3, abs=0.1)
    else:
        assert trained(game, method).report.score.mean == 5


@pytest.mark.parametrize("method", leading(["ga", "es", "ppo", "q"], [method for method in METHODS if method != "td"]))
def test_memory_is_used_where_a_method_has_it(method):
    game = diagnostics.Recall()
    expected = game.best if method in WITH_MEMORY else game.best_without_memory
    agent = trained(game, method, 40)
    assert agent.report.score.mean == pytest.approx(expected, abs=0.05)
    if method in WITH_MEMORY:
        for sign in 0, 1, 0:
            agent.reset()
            assert [agent.act(np.eye(3)[seen]) for seen in (sign, 2, 2, 2, 2)][-1] == sign


def test_ppo_finds_a_mixed_strategy():
    op.train(diagnostics.Pennies(), "ppo", iterations=70, threads=1).save("pennies.safetensors")
    agent = op.load("pennies.safetensors")
    for seen in np.eye(2):
        heads = np.mean([(agent.reset(), agent.act(seen))[1] == 0 for _ in range(3000)])
        assert heads == pytest.approx(diagnostics.Pennies.heads, abs=0.13)


@pytest.mark.parametrize("method", ["q", "dqn", "td"])
def test_values_agree_with_value_iteration(method):
    game = op.make_game("gridworld", start="anywhere")
    agent, cells = op.train(game, method, iterations=75, discount=0.95, threads=1), floor_cells(MAPS["small"])
    exact, runner, learned = action_values(MAPS["small"], discount=0.95)[cells], Runner(game), []
    for game.cell in cells:
        learned.append(agent.ratings_at(runner, game))
    assert np.abs(np.max(learned, 1) - exact.max(1)).mean() < 0.04


def test_sarsa_keeps_away_from_the_cliff_that_q_learning_skirts():
    options = {"rules": {"map": "cliff", "slip": 0}, "iterations": 30, "lanes": 1, "exploration": 0.3}
    lengths = [
        op.train("gridworld", "q", rule=rule, exploration_steps=1, **options | {"lanes": 2, "iterations": 110})
        for rule in ("q", "sarsa")
    ]
    above_the_start = np.eye(28)[18]
    assert [int(agent.outputs(above_the_start).argmax()) for agent in lengths][0] == 1
    assert lengths[1].outputs(above_the_start)[1] < lengths[0].outputs(above_the_start)[1] - 0.1


def test_a_table_never_loses_at_tic_tac_toe():
    game = op.make_game("tictactoe")
    assert lines_lost(op.train(game, "q", iterations=1), game) > 0
    assert lines_lost(op.train(game, "q", iterations=60), game) == 0


def test_ppo_remembers_the_way_through_the_t_maze():
    assert op.train(shared("games", "tmaze.py"), "ppo", iterations=45).report.score.mean == 1
