"""The kernel of plain Monte Carlo tree search: UCT (Kocsis and Szepesvári, 2006), with random playouts."""

import math
from typing import Any

import numpy as np

from outplay.engine.operations import STUCK
from outplay.engine.slots import PLAYERS, below, copy, mover, restart, step
from outplay.native.primitives import Ints, peek, require, select
from outplay.search.searcher import DONE, STOP
from outplay.search.slots import good_actions, margin, was_sampled
from outplay.search.tree import (
    BUDGET,
    EXPLORATION,
    LEAST,
    LONGEST_PATH,
    MOST,
    MOVES_LEFT,
    ROOT,
    SEED,
    SIMULATIONS,
    UNPROVEN,
    add_children,
    back_up,
    has_room,
    outcome_node,
    play_node,
    proven_value,
)

LONGEST_PLAYOUT = 1000


def simulate(games: Any, rngs: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any, control: Ints) -> int:
    """Grow the tree under `games[0]`, until the budget is spent or the root is proven."""
    rng, dice, root = rngs[0], rngs[1], work.job[ROOT]
    restart(rng, work.job[SEED], scratch)
    restart(dice, ~work.job[SEED], scratch)
    work.job[SIMULATIONS] = 0
    while work.job[SIMULATIONS] < work.job[BUDGET] and (nodes[root].proof == UNPROVEN or nodes[root].count == 0):
        if work.job[SIMULATIONS] and peek(control, STOP):
            break
        copy(games, 1, games, 0)
        length = _descend(games[1], rng, dice, scratch, work, nodes, outcomes)
        if nodes[work.path[length - 1]].proof == UNPROVEN:
            _play_out(games[1], rng, dice, scratch, work, work.job[MOVES_LEFT] - length + 1)
        back_up(work, nodes, length)
    return DONE


def _descend(game: Any, rng: Any, dice: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any) -> int:
    """Play down to a new or proven node, and give the length of the path."""
    index, length, seat = work.job[ROOT], 1, mover(game, scratch)
    work.path[0], work.seats[0] = index, seat
    while length + 2 < LONGEST_PATH and length <= work.job[MOVES_LEFT]:
        if nodes[index].count == 0 and not _expand(game, dice, scratch, work, nodes, index):
            break
        index = _select(work, nodes, index, seat)
        node = nodes[index]
        work.path[length], work.seats[length] = index, seat
        length += 1
        if node.proof != UNPROVEN:
            break
        seat = play_node(game, rng, scratch, node, seat)
        if seat < 0 or node.visits == 0:
            break
        if was_sampled(rng, scratch):
            index = outcome_node(game, scratch, work, nodes, outcomes, index)
            if index < 0:
                break
            work.path[length], work.seats[length] = index, -1  # Chance chose it, so no proof passes up through it.
            length += 1
            if nodes[index].visits == 0 or nodes[index].proof != UNPROVEN:
                break
    return length


def _expand(game: Any, dice: Any, scratch: Any, work: Any, nodes: Any, index: int) -> bool:
    """Give a node its children, unless the tree is full. They start at a random one, since the first is tried first."""
    if not has_room(work):
        return False
    count = good_actions(game, work.moves, 0, scratch)
    require(count > 0, STUCK)
    add_children(work, nodes, index, count, below(dice, count, scratch))
    return True


def _select(work: Any, nodes: Any, index: int, seat: int) -> int:
    """A child that has not been tried, or else the one with the highest upper confidence bound."""
    parent = nodes[index]
    last = parent.first + parent.count - 1
    if nodes[last].visits == 0:
        while last > parent.first and nodes[last - 1].visits == 0:
            last -= 1
        return last
    if parent.count == 1:
        return last
    span = work.scale[MOST] - work.scale[LEAST]
    boldness = (
        work.scale[EXPLORATION] * select(span > 0, span, 1.0) * math.sqrt(math.log(np.float32(parent.visits + 1)))
    )
    best, highest = last, -np.inf
    for place in range(parent.first, last + 1):
        child = nodes[place]
        bound = child.mean + boldness * child.spread
        if child.proof != UNPROVEN:  # It has no more to teach, but below the root it counts in its parent's mean.
            bound = -np.inf if index == work.job[ROOT] else proven_value(child, seat) - 1e-9 * child.plies
        best, highest = select(bound > highest, place, best), select(bound > highest, bound, highest)
    return best


def _play_out(game: Any, rng: Any, dice: Any, scratch: Any, work: Any, moves_left: int) -> None:
    """Finish the game at random. Between players, one that is cut short at max_steps is a draw."""
    moves = 0
    while mover(game, scratch) >= 0 and moves < moves_left and moves < LONGEST_PLAYOUT:
        count = good_actions(game, work.moves, 0, scratch)
        require(count > 0, STUCK)
        step(game, work.moves[below(dice, count, scratch)], rng, scratch)
        moves += 1
    is_draw = PLAYERS > 1 and moves >= moves_left and mover(game, scratch) >= 0
    for seat in range(PLAYERS):
        work.margins[seat] = 0.0 if is_draw else margin(game, seat, scratch)
