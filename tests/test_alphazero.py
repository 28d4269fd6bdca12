"""AlphaZero on games whose answers are known, by brute force or by the solver."""

import diagnostics
import numpy as np
import pytest
from brute_force import Maze, lines_lost, outcomes, value
from support import SAMPLES, exhaustive

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.tictactoe import TicTacToe
from outplay.networks.guide import Guide
from outplay.reinforcement.alphazero.self_play import SelfPlay
from outplay.reinforcement.alphazero.settings import AlphaZeroSettings
from outplay.reinforcement.lessons import ILLEGAL, Lessons, Moves, lessons_from
from outplay.reinforcement.replay import Replay
from outplay.runs.plan import Choices, Plan
from outplay.search.symmetries import require_true, symmetries_of

QUICK = {"method": "alphazero", "replay": 1}


class SeenMaze(Maze):
    def __init__(self, seed=0, players=2, dice=False):
        super().__init__(seed, players, dice)
        op.Game.__init__(self, players=players, actions=3, observation=self.rooms)
        self.points = self.points + np.random.default_rng(seed).normal(0, 0.3, self.points.shape)  # No ties.

    def observe(self, out):
        out[self.room] = 1


class Blocked(op.Game):
    """Take one or two of ten stones, and win with the last. Whoever faces seven must pass."""

    def __init__(self):
        super().__init__(players=2, actions=("one", "two", "pass"), observation=(2, 11))
        self.left, self.passed = 10, 0

    def legal(self, action):
        return action == 2 if self.left == 7 and not self.passed else action < min(self.left, 2)

    def step(self, action, rng):
        self.left, self.passed = self.left - (action + 1) % 3, int(action == 2)
        if self.left == 0:
            self.win(self.player)
        self.player ^= 1

    def observe(self, out):
        out[self.passed, self.left] = 1


@pytest.fixture(scope="module")
def crosses():
    return op.train("tictactoe", iterations=35, **QUICK)


def seen_in(position):
    position.observe(seen := np.zeros(position.observation, np.float32))
    return seen


def value_of_following(agent, position):
    """Each seat's exact expected margin, when all follow the network."""
    if position.over:
        return value(position)
    action = agent.act(seen_in(position), [bool(position.legal(action)) for action in range(3)])
    return sum(chance * value_of_following(agent, child) for chance, child in outcomes(position, action))


def learned_values(agent, position):
    guide = agent.layout
    outputs = op.compute_all(guide.network, [agent.weights[:-1]], [seen_in(position).ravel()])[0, 0]
    return agent.weights[-1] * np.tanh(outputs[guide.outputs :])


@pytest.mark.parametrize(
    "game",
    [exhaustive(SeenMaze(1, 1, True)), SeenMaze(2, 2, True), SeenMaze(3, 3), exhaustive(Blocked())],
    ids=["alone with dice", "points, extra turns and dice", "three players", "passes"],
)
def test_it_learns_the_best_moves_and_their_values(game):
    agent, best = op.train(game, iterations=30, discount=1, sharpness=100, **QUICK), value(game)
    np.testing.assert_allclose(value_of_following(agent, game), best, atol=0.02)
    np.testing.assert_allclose(learned_values(agent, game), best[: agent.layout.values], rtol=0.05, atol=0.3)


def test_a_search_does_not_see_the_dice():
    agent = op.train(diagnostics.Gamble(), iterations=30, **QUICK)
    assert agent.act([1]) == 1 and learned_values(agent, diagnostics.Gamble()) == pytest.approx(2, abs=0.5)


def test_play_that_is_cut_short_is_valued_as_if_it_went_on():
    agent = op.train(diagnostics.Truncation(), iterations=40, discount=0.9, **QUICK)
    assert agent.act([1]) == 0 and learned_values(agent, diagnostics.Truncation()) > 7  # It tends to 10.


def test_a_hidden_game_is_refused_with_the_reason():
    with pytest.raises(op.OutplayError, match="hidden=True: the search would see what the players may not"):
        op.train(SAMPLES / "blackjack.py", "alphazero")


def test_with_a_short_search_it_never_loses_at_tic_tac_toe(crosses):
    assert op.evaluate(crosses.searching(simulations=16), "tictactoe", vs="perfect", games=200).losses == 0
    assert lines_lost(crosses.policy(), TicTacToe()) < 50
    assert crosses.report.measures["against mcts 1000"] > 0.25


def test_a_run_is_the_same_on_any_threads_and_through_a_resume(tmp_path):
    options = QUICK | {"replay": 0.05, "seed": 3}  # So small that it has been overwritten by then.
    whole = op.train("tictactoe", iterations=12, threads=1, **options)
    op.train("tictactoe", iterations=7, threads=3, out="run", **options)
    resumed = op.train("tictactoe", iterations=12, out="run", resume=True)
    assert np.array_equal(whole.weights, resumed.weights) and whole.report.measures == resumed.report.measures
    assert (tmp_path / "run" / "strength.png").exists()


def test_a_board_network_is_the_default_for_a_board_and_ignores_threads():
    first, second = (op.train("connect4", iterations=3, threads=threads, replay=1) for threads in (1, 2))
    assert (first.method, first.layout.policy.kind) == ("alphazero", "board")
    assert np.array_equal(first.weights, second.weights)
    assert first.act(np.zeros((2, 6, 7))) == op.move(first.searching(simulations=0), "connect4").action


def self_play(game, count, compiled=True, **settings):
    runner = Runner(game, compiled)
    guide = Guide(op.Dense((runner.spec.inputs, 16, runner.spec.actions)), runner.spec.players)
    weights = guide.joined(guide.network.initial(np.random.default_rng(0)), 1)
    return SelfPlay(runner, guide, AlphaZeroSettings(**settings), 1).play(
        weights, np.arange(count), np.arange(count) % 3
    )


def test_lanes_the_cache_and_compiling_change_no_game():
    plain = self_play(TicTacToe(), 4, compiled=False, lanes=9)
    for ours, pythons in zip(self_play(TicTacToe(), 4), plain, strict=True):
        np.testing.assert_allclose(ours, pythons, atol=1e-4)


def test_self_play_ignores_the_games_hooks():
    class Misleading(TicTacToe):
        def search_actions(self):
            raise AssertionError

        heuristic = search_key = search_actions

    assert np.array_equal(self_play(Misleading(), 9).policies, self_play(TicTacToe(), 9).policies)


def test_what_self_play_proves_is_true():
    game, moves = Blocked(), self_play(Blocked(), 30)
    for row in np.flatnonzero(moves.is_proven):
        game.passed, game.left = divmod(int(moves.observations[row].argmax()), 11)
        assert moves.values[row] == value(game)[0]
    assert moves.is_proven.sum() > 30


def test_a_budget_follows_a_colon(crosses, command):
    crosses.save("bot.safetensors")
    nodes = [op.move(f"bot.safetensors:{budget}", "tictactoe").nodes for budget in ("simulations=7", "simulations=90")]
    assert nodes == [7, 90] and op.move("bot.safetensors", "tictactoe").nodes == 100
    assert op.move("bot.safetensors:seconds=0.01", "tictactoe", "1425").name == "3"
    assert op.move("bot.safetensors:simulations=0", "tictactoe").action == crosses.act(seen_in(TicTacToe()))
    refused = command("move", "tictactoe", "bot.safetensors:simulations=-1")
    assert refused.returncode == 2 and "simulations" in refused.stderr
    crosses.searching(simulations=9).save("easy.safetensors")
    assert op.move("easy.safetensors", "tictactoe").nodes == 9


def test_a_long_search_corrects_an_untrained_network():
    guide = Guide(op.Dense((18, 8, 9)), 2)
    agent = op.Agent(guide, guide.joined(guide.network.initial(np.random.default_rng(0)), 1), None, "alphazero")
    assert op.evaluate(agent.searching(simulations=3000), "tictactoe", vs="perfect", games=20).losses == 0


def test_alphabeta_backs_up_a_learned_value(crosses):
    crosses.save("bot.safetensors")

    def negamax(position, depth):
        if depth == 0:
            return learned_values(crosses, position)[0]
        actions = filter(position.legal, range(9))
        return max(-negamax(child, depth - 1) for action in actions for _, child in outcomes(position, action))

    (match := Match(Runner(TicTacToe()))).step(1)
    for depth in 1, 2, 3:
        found = op.move(f"alphabeta:depth={depth},value=bot.safetensors", "tictactoe", [1])
        assert found.value == pytest.approx(negamax(match.position(), depth), abs=1e-4)


def test_an_agent_with_no_value_or_search_says_so():
    op.train("tictactoe", "q", iterations=1, out="table")
    for agent, problem in ("alphabeta:value=table", "takes its value from"), ("table:simulations=5", "has no settings"):
        with pytest.raises(op.OutplayError, match=problem):
            op.move(agent, "tictactoe")


@pytest.mark.parametrize(("name", "count"), [("tictactoe", 8), ("connect4", 2), ("othello", 8)])
def test_declared_symmetries_make_a_group_and_hold(name, count):
    symmetries = symmetries_of(game := op.make_game(name))
    require_true(symmetries, Runner(game))
    assert len(symmetries.inputs) == count


def test_a_false_symmetry_is_reported():
    class Crooked(TicTacToe):
        def symmetries(self, observation, actions):
            yield observation[:, :, ::-1], actions

    with pytest.raises(op.OutplayError, match="a symmetry does not hold"):
        op.train(Crooked(), "alphazero", iterations=1)


def test_values_blend_the_search_with_the_outcome():
    """The first player moves twice and takes a point, and then the second takes three."""
    margins = np.array([[0, 0], [1, -1], [1, -1], [-2, 2]], float)
    judged, flags = np.array([0.5, -1, 2.0]), np.array([[0, 0, 0], [0, 0, 1]], np.uint8)
    moves = Moves(
        np.zeros(3, int), np.array([0, 0, 1]), None, None, margins[:3], margins[1:], judged, np.ones(3), *flags
    )
    found = [lessons_from(moves, Guide(op.Dense((1, 1)), 2), trace).values[:, 0] for trace in (0, 0.5, 1)]
    np.testing.assert_allclose(found, [[0.5, -2, 3], [-0.5, -2.5, 3], [-2, -3, 3]])


def test_a_repeated_position_is_merged_unless_its_legal_moves_differ():
    replay = Replay(Guide(op.Dense((1, 2)), 2), 0.01)
    lessons = [[1], [1], [1], [2]], [[1, 0], [0, 1], [1, ILLEGAL], [1, 0]], [[1], [0], [1], [1]]
    replay.add(Lessons(*map(np.float32, lessons)), 100)
    assert replay.added == 3 and replay.counts[:3].tolist() == [2, 1, 1]
    assert replay.rows.policies[0].tolist() == [0.5, 0.5] and replay.rows.values[0] == 0.5


def test_a_residual_network_learns_too():
    pytest.importorskip("torch")
    agent = op.train("tictactoe", network="residual", hidden=(8,), iterations=8, simulations=8, **QUICK)
    assert op.evaluate(agent.policy(), "tictactoe", games=200).mean > 0.3


def test_only_a_game_without_chance_is_studied_hard():
    plans = (Plan.new(Runner(SeenMaze(dice=dice)), Choices("alphazero"), None) for dice in (True, False))
    assert [plan.settings.reuse > AlphaZeroSettings().reuse for plan in plans] == [False, True]
