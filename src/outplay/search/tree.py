"""The tree of Monte Carlo tree search, with proofs (Winands et al., 2008). `uct` and `guided` grow it.

A node is an action, with the mean margin that it has brought the player who chose it. The tree stores no positions:
each simulation replays its way down from the root. Where an action has chance, each position that it leads to gets a
node of its own, found through `outcomes`, to hold that position's children.

Several trees may share the arrays. One has `nodes[BASE:END]`, and the same range of `outcomes`, scaled down.
"""

import math
from typing import Any

import numpy as np

from outplay.bits import multiply, shift_right, wrap
from outplay.engine.slots import ACTIONS, PLAYERS, mover, step, winner
from outplay.game import Spec
from outplay.native.primitives import select
from outplay.search.slots import begin_outcomes, first_key, margin, second_key, was_sampled

# `spread` is 1 / sqrt(visits), kept so that choosing a child needs no division. A proven node's `mean` is exact, for
# the seat in `proof`; the other seats share the opposite. `plies` is how far off that ending is.
NODE = np.dtype(
    [("mean", "f8"), ("spread", "f4"), ("visits", "i4"), ("first", "i4"), ("action", "i4"), ("count", "i4")]
    + [("proof", "i2"), ("plies", "u1"), ("outright", "?")]
)
OUTCOME = np.dtype([("key", "i8"), ("node", "i4"), ("salt", "i4")])
NODES_FOR_AN_OUTCOME = 4
UNPROVEN = -1
LONGEST_PATH = 1000
ROOT, USED, SEED, BUDGET, SIMULATIONS, MOVES_LEFT, SALT, BASE, END, LENGTH = range(10)  # Places in `work.job`.
EXPLORATION, LEAST, MOST = range(3)  # Places in `work.scale`. The last two span the margins seen so far.
_PROBES = 8
_ODD = wrap(0x9E3779B97F4A7C15)


def work_fields(spec: Spec) -> dict[str, Any]:
    """For `work`, the struct that goes with a tree. `path` has a simulation's nodes, and `seats` who chose each."""
    return {
        "job": (np.int64, 10),
        "scale": (np.float64, 3),
        "margins": (np.float64, spec.players),
        "moves": (np.int32, spec.actions),
        **dict.fromkeys(("path", "seats"), (np.int64, LONGEST_PATH)),
    }


def plant(work: Any, nodes: Any) -> int:
    """Start a tree that is only a root. A new salt retires the old tree's outcomes."""
    work.job[USED], work.job[SALT] = work.job[BASE], (work.job[SALT] + 1) & 0x7FFFFFFF
    work.scale[LEAST], work.scale[MOST] = np.inf, -np.inf
    work.job[ROOT] = new_node(work, nodes, -1)
    return work.job[ROOT]


def new_node(work: Any, nodes: Any, action: int) -> int:
    node = nodes[work.job[USED]]
    node.mean, node.spread, node.visits, node.count, node.action = 0.0, 0.0, 0, 0, action
    node.proof, node.plies, node.outright = UNPROVEN, 0, False
    work.job[USED] += 1
    return work.job[USED] - 1


def has_room(work: Any) -> bool:
    """For one more node's children."""
    return work.job[USED] + ACTIONS <= work.job[END]


def add_children(work: Any, nodes: Any, index: int, count: int, start: int) -> None:
    """One for each of `work.moves[:count]`, going round from `start`."""
    nodes[index].first, nodes[index].count = work.job[USED], count
    for place in range(start, start + count):
        new_node(work, nodes, work.moves[select(place < count, place, place - count)])


def play_node(game: Any, rng: Any, scratch: Any, node: Any, chooser: int) -> int:
    """Play a node's action, and give the next mover. An ending proves the node, unless chance had a part in it.

    With three or more players, only a game that `win` ended fits in a proof.
    """
    begin_outcomes(rng, 0, 1, scratch)
    step(game, node.action, rng, scratch)
    seat = mover(game, scratch)
    if seat < 0 and not was_sampled(rng, scratch):
        called = winner(game, scratch)
        if PLAYERS <= 2 or called >= 0:
            node.outright = called >= 0 and PLAYERS > 1
            node.proof = called if node.outright else chooser
            node.mean = margin(game, node.proof, scratch)
    return seat


def outcome_node(game: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any, action_node: int) -> int:
    """The node for the position that chance has led to, or -1 if the tree is full."""
    key = first_key(game, scratch) ^ second_key(game, scratch) ^ multiply(action_node - work.job[BASE], _ODD)
    first, end = work.job[BASE] // NODES_FOR_AN_OUTCOME, work.job[END] // NODES_FOR_AN_OUTCOME
    place = first + shift_right(shift_right(key, 32) * (end - first), 32)
    for _ in range(_PROBES):
        if outcomes[place].salt != work.job[SALT]:
            break
        if outcomes[place].key == key:
            return outcomes[place].node
        place = select(place + 1 < end, place + 1, first)
    if work.job[USED] == work.job[END]:
        return -1
    entry = outcomes[place]
    entry.key, entry.salt, entry.node = key, work.job[SALT], new_node(work, nodes, -1)
    return entry.node


def back_up(work: Any, nodes: Any, length: int) -> None:
    """Count a simulation. Its result is its last node's proof, or else `work.margins`."""
    leaf = nodes[work.path[length - 1]]
    proving = leaf.proof != UNPROVEN
    for seat in range(PLAYERS):
        value = work.margins[seat] = proven_value(leaf, seat) if proving else work.margins[seat]
        work.scale[LEAST] = select(value < work.scale[LEAST], value, work.scale[LEAST])
        work.scale[MOST] = select(value > work.scale[MOST], value, work.scale[MOST])
    for depth in range(length - 1, -1, -1):
        node, seat = nodes[work.path[depth]], work.seats[depth]
        if proving and depth < length - 1:
            proving = work.seats[depth + 1] >= 0 and prove(nodes, node, work.seats[depth + 1])
        node.visits += 1
        share = 1.0 / node.visits
        node.spread = math.sqrt(share)
        if node.proof == UNPROVEN and seat >= 0:
            node.mean += (work.margins[seat] - node.mean) * share
    work.job[SIMULATIONS] += 1


def prove(nodes: Any, node: Any, seat: int) -> bool:
    """A position is proven when its mover has an outright win, or when all of its actions are proven."""
    best, highest, all_proven = node.first, -np.inf, True
    for place in range(node.first, node.first + node.count):
        child = nodes[place]
        all_proven &= child.proof != UNPROVEN
        if child.proof != UNPROVEN and proven_worth(child, seat) > highest:
            best, highest = place, proven_worth(child, seat)
    child = nodes[best]
    if not all_proven and not (child.outright and child.proof == seat):
        return False
    node.mean, node.proof, node.outright = child.mean, child.proof, child.outright
    node.plies = child.plies + (child.plies < 255)
    return True


def proven_value(node: Any, seat: int) -> float:
    return node.mean if node.proof == seat else -node.mean / select(PLAYERS > 1, PLAYERS - 1, 1)


def proven_worth(node: Any, seat: int) -> float:
    """Its value, with wins better the sooner and losses the later."""
    return proven_value(node, seat) * (1 - 1e-6 * node.plies)
