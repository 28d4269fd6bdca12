"""The searching players, against brute force and known answers."""

from itertools import product

import numpy as np
import pytest
from brute_force import Maze, action_values, positions
from support import SAMPLES, exhaustive, leading, shared

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.runs.moves import parse_moves, play_moves
from outplay.runs.players import make_player
from outplay.search import tree

ALL = ["minimax:depth=9", "alphabeta", "expectimax:depth=9", "mcts:simulations=50000", "perfect"]


def analyser(name, game, compiled=True, threads=1):
    match, player = Match(Runner(game, compiled)), make_player(name, threads)

    def analyse(moves=()):
        play_moves(match, parse_moves(moves, match.spec.names), 0)
        return player.analyse(match, detailed=True)

    return analyse


def assert_values(found, position, depth=99):
    expected = {action: values[position.player] for action, values in action_values(position, depth).items()}
    assert found.values == pytest.approx(expected, abs=1e-4)
    assert found.value == pytest.approx(expected[found.action], abs=1e-4) == max(expected.values())


@pytest.mark.parametrize("name", ["alphabeta", "expectimax:depth=20", "perfect"])
@pytest.mark.parametrize(
    ("seed", "players", "compiled"),
    [(0, 2, True), exhaustive(1, 1, True), (1, 1, False), (2, 2, False)]
    + [exhaustive(n, 2, False) for n in range(3, 8)],
)
def test_exact_values_with_extra_turns_and_points(name, seed, players, compiled):
    analyse = analyser(name, game := Maze(seed, players), compiled, threads=2)
    for moves, position in positions(game, 2):
        assert_values(found := analyse(moves), position)
        assert found.exact


@pytest.mark.parametrize("name", ["minimax", "alphabeta", "expectimax"])
@pytest.mark.parametrize("seed", leading([0, 1, 2], range(8)))
def test_a_table_entry_is_used_only_at_its_own_depth_and_bound(name, seed):
    game = Maze(seed, rooms=40)
    for depth in 1, 2, 5, 6:
        assert_values(analyser(f"{name}:depth={depth}", game, compiled=seed == 0)(), game, depth)


@pytest.mark.parametrize("name", ["alphabeta:depth=20", "expectimax:depth=20", "perfect"])
@pytest.mark.parametrize(("players", "compiled"), [(1, False), (2, True), exhaustive(2, False)])
def test_chance_is_averaged_exactly(name, players, compiled):
    game = Maze(3, players, dice=True, rooms=6)
    assert_values(analyser(name, game, compiled)(), game)


def test_three_players_each_serve_themselves():
    game = Maze(4, players=3, rooms=8)
    game.points = game.points + np.random.default_rng(0).random(game.points.shape) / 10  # So that nothing ties.
    for name in "minimax:depth=9", "perfect":
        assert_values(analyser(name, game)(), game)
    assert analyser("alphabeta", game)().value <= analyser("perfect", game)().value + 1e-6


@pytest.mark.parametrize(("players", "dice"), [(1, False), exhaustive(2, False), (2, True), (3, False)])
def test_mcts_finds_the_best_move(players, dice):
    game = Maze(5, players, dice, rooms=6)
    values = {action: each[0] for action, each in action_values(game).items()}
    found = analyser("mcts:simulations=100000", game, threads=2)()
    assert values[found.action] == pytest.approx(max(values.values())) == pytest.approx(found.value, abs=0.1)


def test_tiny_tables_and_trees_still_give_right_answers():
    game = Maze(0)
    assert_values(analyser("alphabeta:memory=0.0001", game)(), game)
    assert_values(analyser("expectimax:depth=20,memory=0.0001", game)(), game)
    assert op.solve("connect4", "32751571231557", memory=1).value == -3
    assert op.move("mcts:simulations=30000,memory=0.01", "connect4", "11223").name == "4"


@pytest.mark.parametrize("name", ALL)
def test_tictactoe(name):
    analyse = analyser(name, op.make_game("tictactoe"))
    assert analyse("12536487").value > 0  # A win on the last free cell is no draw.
    assert analyse("1258").value > 0 > analyse("125").value
    if name != "perfect":
        assert analyse("1258").action == analyse("125").action == 8  # It wins at once, and blocks so as to lose last.
    assert analyse("15").value == pytest.approx(0, abs=0.02) and analyse("1258").exact


@pytest.mark.parametrize("name", ["alphabeta", "perfect"])
def test_dots_and_boxes(name):
    path = shared("games", "dots.py")
    assert [
        key for key, value in op.move(name, path, rules={"rows": 1}, explain=True).values.items() if value >= 0
    ] == ["v01"]
    values = op.move(name + ":seconds=60", path, explain=True).values
    assert values == {line: 0 if line in ("h10", "h11", "v01", "v11") else 2 for line in values} and len(values) == 12


def test_endless_play_is_a_draw_and_a_winner_gets_on_with_it(write_game):
    path = shared("games", "shuffle.py")
    assert op.move("perfect", path, explain=True).values == {"L": 0, "R": 0}
    assert op.evaluate("perfect", path, vs="alphabeta:depth=6", games=4).truncated == 4
    walk = (
        "self.x = max(self.x + (1 if action == 2 else -action) * (self.player == 0), 0)\nif self.x == 15: self.win(0)"
    )
    dawdle = write_game(f"{walk}\nself.player = 1 - self.player", "self.x = 0", declare="players=2, actions=3")
    assert op.evaluate("perfect", dawdle, seat=0, games=5).steps == 5 * 29


def test_chance_that_can_go_on_for_ever(write_game):
    step = "if rng.integers(3) == 0: self.win(self.player)\nself.player = 1 - self.player"
    assert op.solve(write_game(step, declare="players=2")).value == pytest.approx(1 / 5)  # v = 1/3 - 2v/3


def test_chance_that_must_be_sampled(write_game):
    path = write_game("self.score[0] = rng.uniform(0, 1 + action)\nself.over = True")
    with pytest.raises(op.OutplayError, match="can only be sampled"):
        op.solve(path)
    found = op.move("expectimax:depth=1,samples=5000", path, explain=True)
    assert found.values == pytest.approx({"0": 0.5, "1": 1}, abs=0.03) and not found.exact


def test_a_proven_win_outranks_any_heuristic(write_game):
    step = "if action: self.win(self.player)\nself.player = 1 - self.player"
    path = write_game(step, more="def heuristic(self):\n    return -1e300", declare="players=2")
    assert [op.move(f"{name}:depth=1", path).action for name in ("minimax", "alphabeta")] == [1, 1]


def test_mcts_keeps_its_tree_between_moves():
    match, player = Match(Runner(op.make_game("connect4"))), make_player("mcts:simulations=5000", 1)
    match.step(player.choose(match))
    match.step(3)
    player.choose(match)
    (own,) = player._trees
    assert own.work.job[tree.SIMULATIONS] == 5000 < own.nodes[own.root]["visits"]


@pytest.mark.parametrize(
    ("name", "game"),
    leading(
        [("alphabeta:depth=3", "othello"), ("mcts:simulations=300", "connect4")],
        product(
            ["alphabeta:depth=3", "mcts:simulations=300"], ["connect4", "othello", "checkers", SAMPLES / "mancala.py"]
        ),
    ),
    ids=str,
)
def test_search_beats_random_play(name, game):
    assert op.evaluate(name, game, games=10).wins >= 8


def test_results_do_not_depend_on_threads():
    one, two = (
        op.evaluate("alphabeta:depth=4", "connect4", vs="mcts:simulations=200", games=12, threads=n) for n in (1, 3)
    )
    assert one == two


def test_expectimax_plays_2048():
    assert op.evaluate("expectimax:depth=2", "2048", games=1).mean > 10 * op.evaluate("random", "2048").mean


def test_a_hidden_game_is_refused():
    with pytest.raises(op.OutplayError, match="hidden=True"):
        op.move("mcts", SAMPLES / "blackjack.py")
