"""The built-in board games, against known counts, OpenSpiel, plain references and their recorded playthroughs."""

import copy
import importlib
import random

import numpy as np
import pytest
from playthroughs import recording
from support import exhaustive

import outplay as op
from outplay.bits import wrap
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.game import spec_of
from outplay.runs.catalog import built_in_names, game_class, make_game

tiles = importlib.import_module("outplay.games.2048")


def legal_actions(game):
    return [] if game.over else [action for action in range(spec_of(game).actions) if game.legal(action)]


def legal_names(game):
    return {game.actions[action] for action in legal_actions(game)}


def after(game, action):
    child = copy.copy(game)
    vars(child).update({name: value.copy() for name, value in vars(game).items() if isinstance(value, np.ndarray)})
    child.step(action, op.Rng())
    return child


def played(game, moves):
    for move in moves.split():
        assert move in legal_names(game)
        game = after(game, game.actions.index(move))
    return game


def observed(game):
    game.observe(out := np.zeros(game.observation, np.float32))
    return out


@pytest.mark.parametrize(
    ("name", "known"), [("othello", [4, 12, 56, 244, 1396, 8200]), ("checkers", [7, 49, 302, 1469, 7361])]
)
def test_sequence_counts(name, known):
    games, counts = [make_game(name)], []
    for _ in known:
        games = [after(game, action) for game in games for action in legal_actions(game)]
        counts.append(len(games))
    assert counts == known


def test_tictactoe_counts():
    endings = {}

    def games_from(game):
        position = game.mine, game.theirs
        if position not in endings:
            endings[position] = game.over + sum(games_from(after(game, action)) for action in legal_actions(game))
        return endings[position]

    assert games_from(make_game("tictactoe")) == 255168
    assert len(endings) == 5478


@pytest.mark.parametrize(
    ("name", "theirs", "games"),
    [("tictactoe", "tic_tac_toe", 200), ("othello", "othello", 80), ("checkers", "checkers", 100)],
)
def test_agrees_with_openspiel(name, theirs, games):
    reference, dice, seen = pytest.importorskip("pyspiel").load_game(theirs), random.Random(0), set()
    for _ in range(games):
        game, state = make_game(name), reference.new_initial_state()
        while not state.is_terminal():
            moves = {
                state.action_to_string(action) if name == "checkers" else game.actions[action]: action
                for action in state.legal_actions()
            }
            assert (game.player, legal_names(game)) == (state.current_player(), set(moves))
            move = dice.choice(sorted(moves))
            state.apply_action(moves[move])
            game.step(game.actions.index(move), op.Rng())
        margin = game.score[0] - game.score[1]
        assert game.over and margin == state.returns()[0]
        seen.add(margin)
    assert seen == {-1, 0, 1}


@pytest.mark.parametrize(("size", "line"), [(2, 2), (4, 3), (5, 4), (8, 5), (8, 8)])
def test_tictactoe_ends_at_the_first_line(size, line):
    dice = random.Random(0)
    for _ in range(20):
        game, marks, won = make_game("tictactoe", size=size, line=line), (set(), set()), False
        for turn, cell in enumerate(dice.sample(range(size**2), size**2)):
            game.step(cell, op.Rng())
            (mine := marks[turn % 2]).add(divmod(cell, size))
            won = any(
                all((y + i * dy, x + i * dx) in mine for i in range(line))
                for y, x in mine
                for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1))
            )
            assert game.over == (won or turn == size**2 - 1)
            if game.over:
                assert (game.score[turn % 2], game.score.sum()) == (won, won)
                break


def test_tictactoe_first_mover():
    for random_first, starters in (False, {0}), (True, {0, 1}):
        runner = Runner(make_game("tictactoe", random_first=random_first), compiled=False)
        assert {Match(runner, seed).player for seed in range(20)} == starters


@pytest.mark.parametrize("rules", [{"size": 1}, {"size": 9}, {"line": 1}, {"line": 4}])
def test_tictactoe_refuses_bad_rules(rules):
    with pytest.raises(op.OutplayError, match=f"{next(iter(rules))} must be from 2 to"):
        make_game("tictactoe", **rules)


def test_action_names():
    assert make_game("tictactoe").actions == tuple("123456789")
    assert legal_names(make_game("othello")) == {"d3", "c4", "f5", "e6"}
    assert make_game("othello").actions[-2:] == ("h8", "pass")
    assert len(make_game("checkers").actions) == 2 * (7**2 + 6**2)  # Each step and each hop, both ways.


def test_observations_are_the_movers():
    marks = observed(played(make_game("tictactoe"), "1 5 3"))
    assert np.argwhere(marks).tolist() == [[0, 1, 1], [1, 0, 0], [1, 0, 2]]
    discs = observed(played(make_game("othello"), "d3"))
    assert discs.sum(axis=(1, 2)).tolist() == [1, 4, 3] and discs[1, 2, 3] == 1
    pieces = observed(played(make_game("checkers"), "c3d4 f6e5 d4f6"))
    assert pieces.sum(axis=(1, 2)).tolist() == [11, 0, 12, 0, 2, 64, 0] and pieces[2, 5, 5] == 1


def test_heuristics_favour_the_side_that_is_ahead():
    assert played(make_game("tictactoe"), "5").heuristic() < 0 < played(make_game("tictactoe"), "5 2").heuristic()
    for name, gift in ("othello", 1), ("checkers", 1 << 27):  # A corner, and an extra man.
        ahead, behind = make_game(name), make_game(name)
        ahead.mine |= gift
        behind.theirs |= gift
        assert behind.heuristic() < make_game(name).heuristic() == 0 < ahead.heuristic()


def slide(grid, action):
    """A 2048 move, the slow way: the grid of tiles that it leaves, and its points."""
    turns, rows, points = (1, 2, 3, 0)[action], [], 0
    for row in np.rot90(grid, turns).tolist():
        waiting, done = [tile for tile in row if tile], []
        while waiting:
            done.append(waiting.pop(0))
            if waiting and waiting[0] == done[-1] < 32768:
                done[-1] += waiting.pop(0)
                points += done[-1]
        rows.append(done + [0] * (4 - len(done)))
    return np.rot90(rows, -turns), points


def grid_of(game):
    return 2 ** observed(game).argmax(axis=0) & ~1


def with_ranks(ranks):
    game = make_game("2048")
    game.board = wrap(sum(rank << 4 * cell for cell, rank in enumerate(ranks)))
    game.moves = tiles.moves_of(game.board)
    return game


def check_2048_move(game, dice, seed):
    before, score, twin = grid_of(game), game.score[0], op.Rng(seed)
    assert legal_actions(game) == [action for action in range(4) if (slide(before, action)[0] != before).any()]
    assert game.heuristic() > 0
    if legal_actions(game):
        action = dice.choice(legal_actions(game))
        expected, points = slide(before, action)
        empty = np.argwhere(expected == 0)
        y, x = empty[twin.integers(len(empty))]
        expected[y, x] = 4 if twin.chance(0.1) else 2
        game.step(action, op.Rng(seed))
        assert (grid_of(game) == expected).all() and game.score[0] == score + points
        assert game.over == all((slide(expected, action)[0] == expected).all() for action in range(4))


def test_2048_games_agree_with_a_plain_reference():
    dice = random.Random(0)
    for seed in range(5):
        (game := make_game("2048")).reset(op.Rng(seed))
        assert np.count_nonzero(grid_of(game)) == 2
        while not game.over:
            check_2048_move(game, dice, dice.getrandbits(32))


def test_2048_large_tiles_agree_with_a_plain_reference():
    dice = random.Random(0)
    for seed in range(1000):
        ranks = dice.sample([0, 0, 15, 15, *range(16)], dice.randint(2, 12))
        check_2048_move(with_ranks(dice.choices(ranks, k=16)), dice, seed)


def test_2048_goes_on_past_2048_and_stops_merging_at_32768():
    game = played(with_ranks([10, 10, 0, 0, 14, 14, 0, 0, 15, 15]), "left")
    assert grid_of(game)[:3, 0].tolist() == [2048, 32768, 32768]
    assert game.score[0] == 2048 + 32768 and not game.over


def test_2048_heuristic_prefers_order_and_room():
    assert with_ranks([9, 8, 7, 6]).heuristic() > with_ranks([8, 6, 9, 7]).heuristic()
    assert with_ranks([9]).heuristic() > with_ranks([9, 2, 1]).heuristic()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        exhaustive("tictactoe", {}),
        ("tictactoe", {"size": 8, "line": 4, "random_first": True}),
        ("othello", {}),
        ("checkers", {}),
        ("2048", {}),
    ],
)
def test_compiled_play_is_the_same(name, rules):
    class Judged(game_class(name)):
        def observe(self, out):
            super().observe(out)
            out[0, 0, 0] += 2 * self.heuristic()  # So that the heuristic is compiled and compared too.

    fast, slow = (Match(Runner(Judged(**rules), compiled)) for compiled in (True, False))
    for seed in range(6):
        fast.reset(seed)
        slow.reset(seed)
        for action in slow.play([RandomPlayer()] * 2):
            fast.step(action)
            assert (fast.player, fast.scores.tolist()) == (slow.player, slow.scores.tolist())
            assert (fast.legal == slow.legal).all()
            assert np.allclose(fast.observation, slow.observation, rtol=1e-6)
        assert fast.ending == slow.ending
    assert fast.runner.refusal is None


@pytest.mark.parametrize("name", built_in_names())
def test_recorded_playthrough(name):
    path = recording.FOLDER / f"{name}.txt"
    assert path.exists(), f"Record one with: python tests/playthroughs/recording.py {name}"
    recorded = path.read_text(encoding="utf-8")
    assert recorded.endswith("The end.\n")
    assert recording.replay(name, recorded) == recorded
