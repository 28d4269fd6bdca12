"""The gridworld against value iteration, and value iteration against a textbook's figures."""

import numpy as np
import pytest
from support import assert_plays_alike
from value_iteration import action_values, floor_cells, start_value, transitions

import outplay as op
from outplay.engine import lanes
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.gridworld import MAPS, WAYS, Gridworld


def test_value_iteration_solves_the_four_by_three_world():
    """The utilities in Russell and Norvig's example, whose step cost is 0.04 and slip 0.2."""
    text = "...G\n.#.X\nS..."
    known = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    np.testing.assert_allclose(action_values(text, 0.2, 0.04).max(1)[floor_cells(text)], known, atol=6e-4)


class Scripted:
    """An `rng` whose draws are fixed, and which notes the chance that it was asked for."""

    def __init__(self, slips, side):
        self.slips, self.side, self.probability = slips, side, 0.0 if slips else 1.0

    def chance(self, p):
        self.probability = p if self.slips else 1 - p
        return self.slips

    def integers(self, count):
        assert count == 2
        return self.side


@pytest.mark.parametrize("slip", [0, 0.2, 1])
@pytest.mark.parametrize("name", MAPS)
def test_every_transition_has_the_right_probability_and_reward(name, slip):
    game, expected = Gridworld(name, slip, step_cost=0.25), transitions(MAPS[name], slip)
    found, symbols = np.zeros_like(expected), "".join(MAPS[name].split())
    for cell in floor_cells(MAPS[name]):
        for action, slips, side in np.ndindex(4, 2, 2):
            game.cell, game.over, game.score[0] = cell, False, 0
            game.step(action, rng := Scripted(slips, side))
            found[cell, action, game.cell] += rng.probability / 2
            reward = {"G": 0.75, "X": -1.25}.get(symbols[game.cell], -0.25)
            assert (game.score[0], game.over) == (reward, symbols[game.cell] in "GX")
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_best_policy_scores_its_value():
    match, scores = Match(Runner(Gridworld())), []
    best = action_values(MAPS["small"]).argmax(1)[floor_cells(MAPS["small"])]
    for seed in range(2000):
        match.reset(seed)
        while not match.finished:
            assert match.observation.sum() == 1
            match.step(best[match.observation.argmax()])
        assert (match.ending == lanes.WON) == (match.scores[0] > 0.99 - 0.02 * len(match.moves))
        scores.append(match.scores[0])
    assert np.mean(scores) == pytest.approx(start_value(MAPS["small"]), abs=4 * np.std(scores) / 2000**0.5)


@pytest.mark.parametrize(("start", "cells"), [("marked", {0, 3}), ("anywhere", {0, 1, 3})])
def test_starts_have_a_way_to_a_goal(start, cells):
    game, found = Gridworld("S.GS#.\n######", start=start), set()
    for seed in range(50):
        game.reset(op.Rng(seed))
        found.add(game.cell)
    assert found == cells


def test_the_drawing_shows_an_agents_values_and_choices():
    game, values = Gridworld(), action_values(MAPS["small"])
    game.draw(plain := op.Canvas())
    assert not any(shape.kind == "line" for shape in plain.shapes)
    (canvas := op.Canvas()).ratings = lambda position: values[position.cell]
    game.draw(canvas)
    shafts = [shape for shape in canvas.shapes if shape.kind == "line" and 0 in (shape.width, shape.height)]
    numbers = [float(shape.text) for shape in canvas.shapes if "." in shape.text]
    greens = np.array(
        [int(shape.color[3:5], 16) for shape in canvas.shapes if shape.kind == "rect" and "#" in shape.color]
    )
    floor = floor_cells(MAPS["small"])
    pointing = [(-np.sign(shaft.width), -np.sign(shaft.height)) for shaft in shafts]
    assert pointing == [WAYS[way] for way in values[floor].argmax(1)]
    np.testing.assert_allclose(numbers, values[floor].max(1), atol=0.005)
    not_pits = [cell for cell, tile in enumerate(game.tiles) if tile != "X"]
    assert np.corrcoef(greens[np.isin(not_pits, floor)], numbers)[0, 1] > 0.95
    assert game.cell == 18


def test_a_file_from_windows_reads_as_the_clean_text(tmp_path):
    (tmp_path / "map.txt").write_bytes("\ufeff\r\nS.. \r\n#XG\t\r\n\r\n".encode())
    game = op.make_game("gridworld", map="map.txt")
    assert (game.tiles, game.width, game.height) == ("S..#XG", 3, 2)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"map": "clif"}, "Did you mean 'cliff'"),
        ({"map": "S . G\n. . ."}, "row 1, column 2: ' ' is not a symbol"),
        ({"map": "S..\n..\n..G"}, "row 2: it has 2 cells, but row 1 has 3"),
        ({"map": "S..\n..."}, "there is no 'G'"),
        ({"map": "G..\n..."}, "there is no 'S'"),
        ({"map": "G#.\n.XS"}, "row 2, column 3: no goal can be reached"),
        ({"slip": 1.5}, "from 0 to 1"),
        ({"step_cost": float("nan")}, "finite"),
    ],
)
def test_bad_rules_are_explained(rules, message):
    with pytest.raises(op.OutplayError, match=message):
        Gridworld(**rules)


def test_compiled_and_uncompiled_agree():
    assert_plays_alike(Gridworld("rooms", start="anywhere"), games=5)
