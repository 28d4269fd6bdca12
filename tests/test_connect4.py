import random
from pathlib import Path

import pytest
from support import assert_plays_alike, shared

import outplay as op
from outplay.engine.copying import copy_game
from outplay.games.connect4 import Connect4


def children(game):
    for action in filter(game.legal, range(game.width)) if not game.over else ():
        (child := copy_game(game)).step(action, None)
        yield child


def test_known_counts_of_positions():
    level, counts = [Connect4()], []
    for _ in range(6):
        level = list({child.search_key(): child for game in level for child in children(game)}.values())
        counts.append(len(level))
    assert counts == [7, 49, 238, 1120, 4263, 16422]  # OEIS A212693


@pytest.mark.parametrize(("width", "height"), [(7, 6), (8, 7), (4, 5), (12, 4)])
def test_agrees_with_openspiel(width, height):
    reference = pytest.importorskip("pyspiel").load_game("connect_four", {"columns": width, "rows": height})
    dice = random.Random(0)
    for _ in range(150):
        state, game = reference.new_initial_state(), Connect4(width, height)
        while not state.is_terminal():
            assert not game.over and list(filter(game.legal, range(width))) == state.legal_actions()
            state.apply_action(action := dice.choice(state.legal_actions()))
            game.step(action, None)
        assert game.over and game.score[0] - game.score[1] == state.returns()[0]


@pytest.mark.parametrize(("width", "height"), [(4, 4), (5, 3), (4, 5), (8, 7)])
def test_the_search_hooks_hold_against_brute_force(width, height):
    known, dice = {}, random.Random(0)

    def value(game):
        if game.over:
            return game.search_value(game.player)
        if (key := (game.mine, game.theirs)) not in known:
            known[key] = best = max(-value(child) for child in children(game))
            low, high = game.search_bounds()
            kept = []
            for action in game.search_actions():
                (child := copy_game(game)).step(action, None)
                kept.append(-value(child))
            assert low <= best <= high and max(kept) == best
        return known[key]

    while len(known) < 300:
        game = Connect4(width, height)
        for _ in range(width * height - 9):
            game = dice.choice([child for child in children(game) if not child.over] or [game])
        if op.bits.count(game.mine | game.theirs) == width * height - 9:
            value(game)


def test_compiled_and_uncompiled_agree_on_the_largest_board():
    assert_plays_alike(Connect4(8, 7))


@pytest.mark.parametrize(
    ("name", "count"), [("L3_R1", 1000), ("L2_R1", 300), ("L1_R1", 100), ("L2_R2", 40), ("L1_R2", 4)]
)
def test_pons_values(name, count, command):
    lines = Path(shared("data", "connect4", f"Test_{name}")).read_text().splitlines()[:count]
    Path("moves").write_text("\n".join(line.split()[0] for line in lines))
    assert command("solve", "connect4", "--positions", "moves").stdout.splitlines() == lines
    for moves, value in map(str.split, lines[:4]):
        assert op.solve("connect4", moves, threads=3, memory=64).value == int(value)
