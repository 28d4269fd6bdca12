"""The kernel of Monte Carlo tree search: UCT (Kocsis and Szepesvári, 2006), with proofs (Winands et al., 2008).

A node is an action, with the mean margin that it has brought the player who chose it. The tree stores no positions:
each simulation replays its way down from the root. Where an action has chance, each position that it leads to gets a
node of its own, found through `outcomes`, to hold that position's children.
"""

import math
from typing import Any

import numpy as np

from outplay.bits import multiply, shift_right, wrap
from outplay.engine.operations import STUCK
from outplay.engine.slots import ACTIONS, PLAYERS, below, copy, mover, restart, step, winner
from outplay.native.primitives import Ints, peek, require, select
from outplay.search.searcher import DONE, STOP
from outplay.search.slots import begin_outcomes, first_key, good_actions, margin, second_key, was_sampled

# `spread` is 1 / sqrt(visits), kept so that choosing a child needs no division. A proven node's `mean` is exact, for
# the seat in `proof`; the other seats share the opposite. `plies` is how far off that ending is.
NODE = np.dtype(
    [("mean", "f8"), ("spread", "f4"), ("visits", "i4"), ("first", "i4"), ("action", "i4"), ("count", "i4")]
    + [("proof", "i2"), ("plies", "u1"), ("outright", "?")]
)
OUTCOME = np.dtype([("key", "i8"), ("node", "i8")])
UNPROVEN = -1
LONGEST_PATH, LONGEST_PLAYOUT = 1000, 1000
ROOT, USED, SEED, BUDGET, SIMULATIONS, MOVES_LEFT, SALT = range(7)  # Places in `work.job`.
EXPLORATION, LEAST, MOST = range(3)  # Places in `work.scale`. The last two span the margins seen so far.
_ODD = wrap(0x9E3779B97F4A7C15)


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
        leaf = nodes[work.path[length - 1]]
        if leaf.proof == UNPROVEN:
            _play_out(games[1], rng, dice, scratch, work, work.job[MOVES_LEFT] - length + 1)
        else:
            for seat in range(PLAYERS):
                work.margins[seat] = _proven_value(leaf, seat)
        _back_up(work, nodes, length)
        work.job[SIMULATIONS] += 1
    return DONE


def _descend(game: Any, rng: Any, dice: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any) -> int:
    """Play down to a new or proven node. `work.path` gets the nodes, and `work.seats` who chose each."""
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
        begin_outcomes(rng, 0, 1, scratch)
        step(game, node.action, rng, scratch)
        chooser, seat = seat, mover(game, scratch)
        if seat < 0 and not was_sampled(rng, scratch):
            _prove_ending(game, scratch, node, chooser)
        if seat < 0 or node.visits == 0:
            break
        if was_sampled(rng, scratch):
            index = _outcome_node(game, scratch, work, nodes, outcomes, index)
            if index < 0:
                break
            work.path[length], work.seats[length] = index, -1  # Chance chose it, so no proof passes up through it.
            length += 1
            if nodes[index].visits == 0 or nodes[index].proof != UNPROVEN:
                break
    return length


def _new_node(work: Any, nodes: Any, action: int) -> int:
    node = nodes[work.job[USED]]
    node.mean, node.spread, node.visits, node.count, node.action = 0.0, 0.0, 0, 0, action
    node.proof, node.plies, node.outright = UNPROVEN, 0, False
    work.job[USED] += 1
    return work.job[USED] - 1


def _expand(game: Any, dice: Any, scratch: Any, work: Any, nodes: Any, index: int) -> bool:
    """Give a node its children, unless the tree is full. They start at a random one, since the first is tried first."""
    if work.job[USED] + ACTIONS > len(nodes):
        return False
    count = good_actions(game, work.moves, 0, scratch)
    require(count > 0, STUCK)
    nodes[index].first, nodes[index].count = work.job[USED], count
    start = below(dice, count, scratch)
    for place in range(start, start + count):
        _new_node(work, nodes, work.moves[select(place < count, place, place - count)])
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
            bound = -np.inf if index == work.job[ROOT] else _proven_value(child, seat) - 1e-9 * child.plies
        best, highest = select(bound > highest, place, best), select(bound > highest, bound, highest)
    return best


def _outcome_node(game: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any, action_node: int) -> int:
    """The node for the position that chance has led to, or -1 if the tree is full."""
    key = first_key(game, scratch) ^ second_key(game, scratch) ^ multiply(action_node + (work.job[SALT] << 32), _ODD)
    entry = outcomes[shift_right(shift_right(key, 32) * len(outcomes), 32)]
    if entry.key != key or entry.node == 0:
        if work.job[USED] == len(nodes):
            return -1
        entry.key, entry.node = key, _new_node(work, nodes, -1)
    return entry.node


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


def _back_up(work: Any, nodes: Any, length: int) -> None:
    for seat in range(PLAYERS):
        value = work.margins[seat]
        work.scale[LEAST] = select(value < work.scale[LEAST], value, work.scale[LEAST])
        work.scale[MOST] = select(value > work.scale[MOST], value, work.scale[MOST])
    proving = nodes[work.path[length - 1]].proof != UNPROVEN
    for depth in range(length - 1, -1, -1):
        node, seat = nodes[work.path[depth]], work.seats[depth]
        if proving and depth < length - 1:
            proving = work.seats[depth + 1] >= 0 and _prove(nodes, node, work.seats[depth + 1])
        node.visits += 1
        share = 1.0 / node.visits
        node.spread = math.sqrt(share)
        if node.proof == UNPROVEN and seat >= 0:
            node.mean += (work.margins[seat] - node.mean) * share


def _prove_ending(game: Any, scratch: Any, node: Any, chooser: int) -> None:
    """With three or more players, only a game that `win` ended fits in a proof."""
    called = winner(game, scratch)
    if PLAYERS <= 2 or called >= 0:
        node.outright = called >= 0 and PLAYERS > 1
        node.proof = called if node.outright else chooser
        node.mean = margin(game, node.proof, scratch)


def _prove(nodes: Any, node: Any, seat: int) -> bool:
    """A position is proven when its mover has an outright win, or when all of its actions are proven."""
    best, highest, all_proven = -1, -np.inf, True
    for place in range(node.first, node.first + node.count):
        child = nodes[place]
        all_proven &= child.proof != UNPROVEN
        worth = _proven_value(child, seat) * (1 - 1e-6 * child.plies)
        if child.proof != UNPROVEN and worth > highest:
            best, highest = place, worth
    child = nodes[best]
    if not all_proven and not (child.outright and child.proof == seat):
        return False
    node.mean, node.proof, node.outright, node.plies = (
        child.mean,
        child.proof,
        child.outright,
        child.plies + (child.plies < 255),
    )
    return True


def _proven_value(node: Any, seat: int) -> float:
    return node.mean if node.proof == seat else -node.mean / select(PLAYERS > 1, PLAYERS - 1, 1)
