"""A simulation that a network guides, as in AlphaZero (Silver et al., 2018).

It has two halves, so that the leaves of many trees can be put to the network together: `find_leaf`, and then
`take_answer` if that is needed, before `back_up`. A forced move is played without asking the network, and each new
position's moves are tried for one that ends the game.
"""

# mypy: disable-error-code="empty-body"

import math
from typing import Any

import numpy as np

from outplay.engine.operations import STUCK
from outplay.engine.slots import PLAYERS, copy, mover
from outplay.game import Spec
from outplay.native.linker import constant, slot
from outplay.native.primitives import require, select
from outplay.networks.layout import OUTPUTS
from outplay.search import tree
from outplay.search.guidance import DISCOUNT, expected_gain
from outplay.search.slots import good_actions, margin, was_sampled
from outplay.search.tree import (
    EXPLORATION,
    LEAST,
    LENGTH,
    MOST,
    ROOT,
    UNPROVEN,
    add_children,
    has_room,
    outcome_node,
    play_node,
    prove,
    proven_value,
    proven_worth,
)

# `prior` is the network's probability for the action. `guess` is its value of the position after, for whoever moves.
NODE = np.dtype([*tree.NODE.descr, ("prior", "f4"), ("guess", "f4")])
TRIES_MOVES: bool = constant("whether a new position's moves are tried for endings")
MOST_MOVES_TO_TRY = 24
_DEEPEST = 200
_SOFTENING = 1.6  # A network is too sure of itself, and a search that believed it would overlook good moves.
_LEAST_SPAN = 0.02  # As a share of the stake.


@slot
def choose(work: Any, nodes: Any, index: int, seat: int, span: float) -> int:
    """The child to go down to. `span` is how far apart the best and the worst values are."""


def work_fields(spec: Spec) -> dict[str, Any]:
    """`weight` is the discount so far on a simulation's way down, and `lost` what it has taken off each margin."""
    return tree.work_fields(spec) | {"weight": (np.float64, 1), "lost": (np.float64, spec.players)}


def room_for(simulations: int, spec: Spec) -> int:
    """Nodes for a search. Forced moves and chance may add several sets of children in one simulation."""
    return (simulations + 2) * tree.NODES_FOR_AN_OUTCOME * max(spec.actions // 2 + 1, 8)


def find_leaf(games: Any, at: int, rng: Any, scratch: Any, work: Any, nodes: Any, outcomes: Any, stake: float) -> bool:
    """Play from `games[at]` down to a leaf, in `games[at + 1]`. Says whether the network is needed to value it."""
    copy(games, at + 1, games, at)
    game, span = games[at + 1], span_of(work, stake)
    index, length, seat = work.job[ROOT], 1, mover(game, scratch)
    work.path[0], work.seats[0], work.weight[0] = index, seat, 1.0
    for each in range(PLAYERS):
        work.lost[each] = 0.0
    while length < _DEEPEST:
        if nodes[index].count == 0:
            if not has_room(work):
                break
            _expand(games, at + 1, rng, scratch, work, nodes, index, seat)
            if nodes[index].count > 1 or nodes[index].proof != UNPROVEN or length == 1:
                break
        index = choose(work, nodes, index, seat, span)
        work.path[length], work.seats[length] = index, seat
        length += 1
        if nodes[index].proof != UNPROVEN:
            break
        seat = _play_discounted(game, rng, scratch, work, nodes[index], seat)
        if seat < 0:
            break
        if was_sampled(rng, scratch):
            index = outcome_node(game, scratch, work, nodes, outcomes, index)
            if index < 0:
                break
            work.path[length], work.seats[length] = index, -1
            length += 1
            if nodes[index].proof != UNPROVEN:
                break
    work.job[LENGTH] = length
    for each in range(PLAYERS):
        work.margins[each] = margin(game, each, scratch) - work.lost[each]
    return seat >= 0 and nodes[work.path[length - 1]].proof == UNPROVEN


def take_answer(game: Any, scratch: Any, work: Any, nodes: Any, mind: Any, row: int) -> None:
    """Add the network's values to `work.margins`, and share out the leaf's priors."""
    leaf, seat = nodes[work.path[work.job[LENGTH] - 1]], mover(game, scratch)
    for each in range(PLAYERS):
        work.margins[each] += work.weight[0] * expected_gain(mind, row, each, seat)
    leaf.guess, highest, total = work.margins[seat], -np.inf, 0.0
    for place in range(leaf.first, leaf.first + leaf.count):
        highest = max(highest, 1.0 * mind.answers[row * OUTPUTS + nodes[place].action])
    for place in range(leaf.first, leaf.first + leaf.count):
        logit = mind.answers[row * OUTPUTS + nodes[place].action] - highest
        nodes[place].prior = math.exp(max(logit, -30.0) / _SOFTENING)
        total += nodes[place].prior
    for place in range(leaf.first, leaf.first + leaf.count):
        nodes[place].prior /= total


def span_of(work: Any, stake: float) -> float:
    """Alone, a player's moves may differ by a tiny part of what is at stake, so the values seen set the scale."""
    if PLAYERS > 1:
        return 2 * stake
    return max(work.scale[MOST] - work.scale[LEAST], _LEAST_SPAN * stake)


def most_promising(work: Any, nodes: Any, index: int, seat: int, span: float) -> int:
    """The child with the best value once each has a bonus, which follows its prior and fades as it is visited."""
    parent = nodes[index]
    if parent.count == 1:
        return parent.first
    boldness = work.scale[EXPLORATION] * span * math.sqrt(1.0 * parent.visits)
    best, highest, untried, likeliest = parent.first, -np.inf, parent.first, -1.0
    total, visits = 1.0 * parent.guess, 1  # An untried child is taken to be worth the mean of these.
    for place in range(parent.first, parent.first + parent.count):
        child = nodes[place]
        if child.proof != UNPROVEN:  # It has no more to teach, but below the root it counts in its parent's mean.
            bound = -np.inf if index == work.job[ROOT] or child.outright else proven_worth(child, seat)
        elif child.visits == 0:
            bound = -np.inf
            if child.prior > likeliest:
                untried, likeliest = place, 1.0 * child.prior
        else:
            bound = child.mean + boldness * child.prior / (1 + child.visits)
            total, visits = total + child.mean * child.visits, visits + child.visits
        best, highest = select(bound > highest, place, best), select(bound > highest, bound, highest)
    if likeliest >= 0 and total / visits + boldness * likeliest > highest:
        return untried
    return best


def value_of(child: Any, seat: int) -> float:
    """For the seat that chooses it, once it is visited or proven."""
    return child.mean if child.proof == UNPROVEN else proven_value(child, seat)


def _expand(games: Any, at: int, rng: Any, scratch: Any, work: Any, nodes: Any, index: int, seat: int) -> None:
    """The last of `games` is spare."""
    count, node, spare = good_actions(games[at], work.moves, 0, scratch), nodes[index], len(games) - 1
    require(count > 0, STUCK)
    add_children(work, nodes, index, count, 0)
    if TRIES_MOVES and count <= MOST_MOVES_TO_TRY:
        any_ends = False
        for place in range(node.first, node.first + count):
            copy(games, spare, games, at)
            child = nodes[place]
            any_ends |= play_node(games[spare], rng, scratch, child, seat) < 0
            if DISCOUNT < 1 and child.proof != UNPROVEN:
                gain = child.mean - margin(games[at], child.proof, scratch)
                child.mean -= work.lost[child.proof] + (1 - work.weight[0]) * gain
        if any_ends:
            prove(nodes, node, seat)


def _play_discounted(game: Any, rng: Any, scratch: Any, work: Any, node: Any, chooser: int) -> int:
    if DISCOUNT < 1:
        for seat in range(PLAYERS):
            work.lost[seat] -= (1 - work.weight[0]) * margin(game, seat, scratch)
    following = play_node(game, rng, scratch, node, chooser)
    if DISCOUNT < 1:
        for seat in range(PLAYERS):
            work.lost[seat] += (1 - work.weight[0]) * margin(game, seat, scratch)
        work.weight[0] *= DISCOUNT
        if node.proof != UNPROVEN:
            node.mean -= work.lost[node.proof]
    return following
