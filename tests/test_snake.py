"""Snake against a plain list of cells, written from its rules."""

import numpy as np
import pytest
from support import assert_plays_alike

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.snake import Snake

COMPASS = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]


def food_of(game):
    return game.food % game.width - 1, game.food // game.width - 1


def rays(body, heading, food, size):
    obstacles, foods = [], []
    for turn in range(-3, 4):
        (dx, dy), (x, y), cells = COMPASS[(heading + turn) % 8], body[0], []
        while 0 <= (x := x + dx) < size and 0 <= (y := y + dy) < size and (x, y) not in body:
            cells.append((x, y))
        obstacles.append(1 - len(cells) / (size - 1))
        foods.append(1 - cells.index(food) / (size - 1) if food in cells else 0)
    return obstacles + foods


def planes(body, food, size, turns):
    board = np.zeros((3, size, size))
    for plane, cells in enumerate([body[1:], body[:1], [food]]):
        for x, y in cells:
            board[plane, y, x] = 1
    return np.rot90(board, turns, (1, 2))


@pytest.mark.parametrize("size", [2, 5, 30, 31, 62])
@pytest.mark.parametrize(("view", "steering"), [("rays", "relative"), ("board", "relative"), ("board", "absolute")])
def test_every_move_follows_the_rules(size, view, steering):
    match, rng, eaten = Match(Runner(Snake(size, view, steering), compiled=False)), np.random.default_rng(size), 0
    for seed in range(30 if size < 10 else 1):
        match.reset(seed)
        body, heading = [(size // 2, size // 2)], 0
        while not match.finished and len(match.moves) < 400:
            food = food_of(match.position())
            assert food not in body and 0 <= min(food) <= max(food) < size
            turns = heading // 2 * (steering == "relative")
            expected = rays(body, heading, food, size) if view == "rays" else planes(body, food, size, turns)
            np.testing.assert_allclose(match.observation, expected, atol=1e-6)
            ways = [(heading + turn) % 8 for turn in (-2, 0, 2)] if steering == "relative" else [0, 2, 4, 6]
            cells = [(body[0][0] + COMPASS[way][0], body[0][1] + COMPASS[way][1]) for way in ways]
            fatal = [not 0 <= min(cell) <= max(cell) < size or cell in body[:-1] for cell in cells]
            distances = [abs(x - food[0]) + abs(y - food[1]) for x, y in cells]
            action = np.argmin(distances + 99 * np.array(fatal) + rng.random(len(ways)) * 3)
            match.step(action)
            if fatal[action]:
                assert match.finished
                break
            heading, body = ways[action], [cells[action], *(body if cells[action] == food else body[:-1])]
            assert match.scores[0] == len(body) - 1
        eaten += len(body) - 1
    assert eaten > 2


@pytest.mark.parametrize(("goal", "hunger", "score"), [("survival", None, 100), ("survival", 7, 7), ("food", 7, 0)])
def test_circling_ends_in_hunger(goal, hunger, score):
    match = Match(Runner(Snake(view="rays", goal=goal, hunger=hunger), compiled=False), seed=3)
    while not match.finished:
        match.step(0)
    assert (match.scores[0], len(match.moves)) == (score, hunger or 100)


def test_filling_the_board_wins():
    result = op.evaluate("random", Snake(2), games=3000)
    assert result.wins > 0 and result.wins + result.losses == 3000 and Snake(7).max_steps == 7**4


@pytest.mark.parametrize("rules", [{"size": 3}, {"size": 40, "view": "board", "goal": "survival"}])
def test_compiled_and_uncompiled_agree(rules):
    assert_plays_alike(Snake(**rules))
