"""Snake against a plain list of cells, written from its rules."""

import numpy as np
import pytest
from support import assert_plays_alike

import outplay as op
from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.games.snake import Snake
from outplay.games.snake.senses import Senses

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


def ahead_of(cell, way):
    return cell[0] + COMPASS[way % 8][0], cell[1] + COMPASS[way % 8][1]


def is_inside(cell, size):
    return 0 <= min(cell) <= max(cell) < size


def flood(start, is_open):
    seen, pending = {start}, [start]
    while pending:
        cell = pending.pop()
        pending += (new := [c for way in (0, 2, 4, 6) if (c := ahead_of(cell, way)) not in seen and is_open(c)])
        seen.update(new)
    return seen


def space_of_the_tail(body, size):
    taken = set(body[:-1])
    return flood(body[-1], lambda cell: is_inside(cell, size) and cell not in taken)


def senses(body, heading, food, hunger, size, way, choices):
    """A row of the `moves` view, with a flood for every question."""
    (x, y), (dx, dy) = (cell := ahead_of(body[0], way)), COMPASS[way]
    if cell not in choices:
        return np.zeros(len(Senses._fields))
    after = [cell, *(body if cell == food else body[:-1])]
    around = [ahead_of(cell, way + turn) for turn in range(-2, 3)]
    blocked = [not is_inside(each, size) or each in after[:-1] for each in around]
    open_sides = {each for each, is_blocked in zip(around[::2], blocked[::2], strict=True) if not is_blocked}
    open_cells = {each for each, is_blocked in zip(around, blocked, strict=True) if not is_blocked}

    def nears(target):
        return np.abs(np.subtract(cell, target)).sum() < np.abs(np.subtract(body[0], target)).sum()

    loses_tail, loses_food, room = False, False, 1
    if len(body) > 2 and len(choices) > 1 and (before := space_of_the_tail(body[:-1], size)) & set(choices):
        left = space_of_the_tail(after, size)
        loses_tail = not any(ahead_of(cell, side) in left for side in (0, 2, 4, 6))
        loses_food = loses_tail or (food in before and food not in left and food != cell)
        room = 0 if loses_tail else (len(left) + 1 + (cell == food)) / len(before)
    return [
        1,
        {2: 1, 6: -1}.get((way - heading) % 8, 0),
        way == heading,
        dx * (-1) ** y,
        dy * (-1) ** x,
        cell == food,
        nears(food),
        (nears(food) and not loses_food) * (4 * hunger / size**2 - 0.5),
        nears(food) * (2 * len(body) / size**2 - 1),
        nears(body[-1]),
        *blocked,
        *(not is_inside(each, size) for each in around[::2]),
        max((after.index(each) for each in around[::2] if each in after[:-1]), default=0) / len(body),
        any(not open_sides <= flood(side, open_cells.__contains__) for side in open_sides),
        4 * loses_tail,
        loses_food,
        room,
    ]


def in_the_far_corner(game):
    """Where the highest bits of each word are in use."""
    game.toggle(game.head)
    game.entered[game.head] = -1
    game.head = game.tail = game.size * (game.width + 1)
    game.toggle(game.head)
    game.entered[game.head] = 0
    return game


@pytest.mark.parametrize("steering", ["relative", "absolute"])
@pytest.mark.parametrize(
    ("size", "moves"), [(2, 30), (3, 100), (4, 300), (7, 400), (14, 80), (30, 20), (31, 20), (62, 14)]
)
def test_the_senses_and_the_guard_agree_with_brute_force(size, moves, steering):
    game, rng, tails_at_stake = None, np.random.default_rng(size), 0
    for _ in range(moves):
        if game is None or game.over:
            game, body, heading, hunger = in_the_far_corner(Snake(size, steering=steering)), [(size - 1,) * 2], 0, 0
            game.reset(chance := op.Rng(int(rng.integers(1000))))
        ways = [(heading + turn) % 8 for turn in (-2, 0, 2)] if steering == "relative" else [0, 2, 4, 6]
        cells = [ahead_of(body[0], way) for way in ways]
        choices = [cell for cell in cells if is_inside(cell, size) and cell not in body[:-1]]
        if size > 7 and len(body) < 12 and (free := [cell for cell in choices if cell not in body]):
            x, y = free[rng.integers(len(free))]  # It must soon be long enough to wall cells off.
            game.food = (y + 1) * game.width + x + 1
        food = food_of(game)
        expected = np.array([senses(body, heading, food, hunger, size, way, choices) for way in ways], float)
        game.observe(observed := np.zeros_like(expected, np.float32))
        np.testing.assert_allclose(observed, expected, atol=1e-6)
        assert [game.legal(action) for action in range(len(ways))] == [c in choices or not choices for c in cells]
        rows = Senses(*expected.T)
        tails_at_stake += rows.loses_tail.any()
        liking = 9 * rows.survives - rows.loses_tail / 5 + rows.eats + rows.nears_food / 2 + rng.random(len(ways))
        game.step(action := int(liking.argmax()), chance)
        heading, hunger = ways[action], 0 if cells[action] == food else hunger + 1
        body = [cells[action], *(body if cells[action] == food else body[:-1])]
    assert tails_at_stake or not 4 <= size <= 14


@pytest.mark.parametrize("rules", [{"guard": False}, {"view": "rays"}, {"view": "board"}])
def test_without_the_guard_a_snake_may_run_into_a_wall(rules):
    match = Match(Runner(Snake(3, **rules), compiled=False))
    match.step(1)
    assert match.legal.all()
    match.step(1)
    assert match.finished


def test_it_learns_to_fill_the_board():
    agent = op.train(Snake(6), "cma", iterations=60, seed=0)
    assert agent.report.score.wins >= 0.97 * agent.report.score.games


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
            cells = [ahead_of(body[0], way) for way in ways]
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
    result = op.evaluate("random", Snake(2, "rays"), games=3000)
    assert result.wins > 0 and result.wins + result.losses == 3000 and Snake(7).max_steps == 7**4


@pytest.mark.parametrize(
    "rules", [{"size": 6}, {"size": 3, "view": "rays"}, {"size": 40, "view": "board", "goal": "survival"}]
)
def test_compiled_and_uncompiled_agree(rules):
    assert_plays_alike(Snake(**rules))
