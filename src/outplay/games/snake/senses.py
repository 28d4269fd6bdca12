"""The `moves` view: what each move would lead to. It describes the moves, and leaves it to a network to rate them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import outplay as op
from outplay.bits import add, count, shift_left, shift_right, trailing_zeros

if TYPE_CHECKING:
    from outplay.games.snake.game import Snake

WALL = 2**31 - 1  # In `Snake.entered`: later than any move, so the tail never passes it.
LOUD = 4  # The scale of the senses that seldom matter, so that noise in the other weights does not drown them.


class Senses(NamedTuple):
    """A move's row. That of a move that dies at once is all zeros. Sides are as seen from the cell moved to."""

    survives: bool
    turn: int  # -1 for left and 1 for right.
    straight: bool
    row_parity: int  # 1 for going right in an even row or left in an odd one, and -1 for the opposite.
    column_parity: int  # Likewise, for going down in an even column.
    eats: bool
    nears_food: bool
    nears_food_by_hunger: float  # `nears_food` unless it `loses_food`, times a number that rises with hunger.
    nears_food_by_length: float  # `nears_food`, times a number that rises from -1 to 1 as the board fills.
    nears_tail: bool
    blocked_left: bool
    blocked_ahead_left: bool
    blocked_ahead: bool
    blocked_ahead_right: bool
    blocked_right: bool
    wall_left: bool
    wall_ahead: bool
    wall_right: bool
    oldest_contact: float  # Of the body's cells to the left, ahead and right: from 0 at the head to 1 at the tail.
    pinches: bool  # The open cells to the left, ahead and right are not all joined by the corners between them.
    # The rest are about the space that joins the head to the tail, and what the move would cut off from it.
    loses_tail: float = 0.0
    loses_food: bool = False
    room: float = 1.0  # The share of it that is left.


_PLACE = {name: index for index, name in enumerate(Senses._fields)}


class Reach(NamedTuple):
    """The open cells that are joined to the tail: how many, which moves lead into them, and whether food is there."""

    cells: int
    ways: int
    has_food: bool


def observe_moves(snake: Snake, out: op.Observation) -> None:
    choices = disruptive = 0  # Each has a bit for each way.
    for action in range(len(out)):
        if snake.survives(way := snake.way_of(action)):
            senses = _nearby(snake, way)
            for index, sense in enumerate(senses):
                out[action, index] = sense
            choices |= 1 << way
            disruptive |= (senses.pinches | senses.eats) << way
    # Moves that lead into one space, and leave it in one piece, cut nothing off. That saves most floods.
    at_a_fork = _is_divided(_entered_around(snake, snake.head, snake.heading), snake.tail_entered())
    if (snake.length > 2) & (count(choices) > 1) & (at_a_fork | (disruptive != 0)):
        _observe_losses(snake, out, choices, disruptive)


def _nearby(snake: Snake, way: int) -> Senses:
    cell, turn = snake.neighbour(snake.head, way), (way - snake.heading) & 7
    (y, x), (dx, dy) = divmod(cell, snake.width), snake.directions[way]
    eats, nears_food = cell == snake.food, _nears(snake, way, snake.food)
    left, ahead_left, ahead, ahead_right, right = around = _entered_around(snake, cell, way)
    tail = snake.tail_entered() + 1 - eats  # After the move. It leaves in time for the next, so it blocks nothing.
    oldest = min(left if left > tail else WALL, ahead if ahead > tail else WALL, right if right > tail else WALL)
    return Senses(
        survives=True,
        turn=(turn == 2) - (turn == 6),
        straight=turn == 0,
        row_parity=dx * (2 * (y & 1) - 1),
        column_parity=dy * (2 * (x & 1) - 1),
        eats=eats,
        nears_food=nears_food,
        nears_food_by_hunger=nears_food * (snake.moves_since_food * (LOUD / snake.hunger) - 0.5),
        nears_food_by_length=nears_food * (snake.length * (2 / snake.size**2) - 1),
        nears_tail=_nears(snake, way, snake.tail),
        blocked_left=left > tail,
        blocked_ahead_left=ahead_left > tail,
        blocked_ahead=ahead > tail,
        blocked_ahead_right=ahead_right > tail,
        blocked_right=right > tail,
        wall_left=left == WALL,
        wall_ahead=ahead == WALL,
        wall_right=right == WALL,
        oldest_contact=max(snake.moves + 1 - oldest, 0) * (1 / snake.length),
        pinches=_is_divided(around, tail),
    )


def _nears(snake: Snake, way: int, target: int) -> bool:
    (y, x), (target_y, target_x) = divmod(snake.head, snake.width), divmod(target, snake.width)
    dx, dy = snake.directions[way]
    return dx * (target_x - x) + dy * (target_y - y) > 0


def _entered_around(snake: Snake, cell: int, way: int) -> tuple[int, ...]:
    """When the head was in each of the five cells from the left of `cell` round to its right."""

    def at(turn: int) -> int:
        return int(snake.entered[snake.neighbour(cell, (way + turn) & 7)])

    return at(-2), at(-1), at(0), at(1), at(2)


def _is_divided(around: tuple[int, ...], tail: int) -> bool:
    """Whether the open sides of a cell are not all joined by open corners. `and` would branch, unpredictably."""
    left, ahead, right = around[0] <= tail, around[2] <= tail, around[4] <= tail
    return left + ahead + right - (left & ahead & (around[1] <= tail)) - (right & ahead & (around[3] <= tail)) > 1


def _observe_losses(snake: Snake, out: op.Observation, choices: int, disruptive: int) -> None:
    """What each move would cut off, of the space that the head shares with the tail."""
    before = _reach(snake, snake.head)
    if not before.ways & choices:
        return
    for action in range(len(out)):
        way = snake.way_of(action)
        if choices >> way & 1 and (disruptive | ~before.ways) >> way & 1:
            cell = snake.neighbour(snake.head, way)
            after = _reach(snake, cell) if before.ways >> way & 1 else Reach(0, 0, False)
            loses_tail, eats = after.ways == 0, cell == snake.food
            loses_food = loses_tail or (before.has_food and not after.has_food and not eats)
            out[action, _PLACE["loses_tail"]] = LOUD * loses_tail
            out[action, _PLACE["loses_food"]] = loses_food
            out[action, _PLACE["room"]] = 0 if loses_tail else (after.cells + 1 + eats) / before.cells
            out[action, _PLACE["nears_food_by_hunger"]] *= not loses_food


def _reach(snake: Snake, head: int) -> Reach:
    """Flood from the tail, a row at a time, as if the head had moved to `head`. Unless it eats, the tail moves too."""
    span = 1 << (snake.size + 1).bit_length()  # Rows are counted modulo this, which saves the checks on indices.
    unseen = ~snake.rows[:span]
    origin = snake.tail if head == snake.food else snake.towards_head(snake.tail)
    for cell in snake.tail, origin:
        unseen[cell // snake.width] |= shift_left(1, cell % snake.width)
    unseen[head // snake.width] &= ~shift_left(1, head % snake.width)

    reached, cells = np.zeros(span, np.int64), 0
    reached[origin // snake.width] = shift_left(1, origin % snake.width)
    pending = shift_left(1, origin // snake.width)  # A bit for each row that may have more to reach.
    while pending:
        y = trailing_zeros(pending) % span
        above, below = (y - 1) % span, (y + 1) % span
        found = _runs_through(int(reached[above] | reached[y] | reached[below]), int(unseen[y]), snake.size)
        reached[y] |= found
        unseen[y] ^= found
        cells = add(cells, count(found))
        pending ^= shift_left(1, y)
        pending |= shift_left(found & unseen[above] != 0, above) | shift_left(found & unseen[below] != 0, below)

    def has(cell: int) -> int:
        return shift_right(reached[cell // snake.width], cell % snake.width) & 1

    return Reach(cells, sum(has(snake.neighbour(head, way)) << way for way in (0, 2, 4, 6)), has(snake.food) == 1)


def _runs_through(seeds: int, row: int, longest: int) -> int:
    """The runs of set bits in `row` that hold one of `seeds`. A carry fills upwards, and doubling shifts downwards."""
    seeds &= row
    upwards = row & ~add(row, seeds)
    for places in (1, 2, 4, 8, 16, 32):
        if places < longest:
            seeds |= row & shift_right(seeds, places)
            row &= shift_right(row, places)
    return seeds | upwards
