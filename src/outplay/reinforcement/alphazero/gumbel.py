"""The root of a search that has few simulations (Danihelka et al., 2022).

Moves are drawn without replacement from the network's policy, by adding Gumbel noise. The simulations are shared
equally among those, and then among the better half, and so on. However few there are, the result improves the policy.
A child is known here by its place among the root's children.
"""

import math
from typing import Any

import numpy as np

from outplay.bits import leading_zeros
from outplay.engine.slots import below
from outplay.game import Spec
from outplay.native.primitives import select
from outplay.networks.choosing import FRACTIONS
from outplay.search.puct import most_promising, value_of
from outplay.search.tree import BUDGET, ROOT, SIMULATIONS, UNPROVEN, proven_worth

WIDTH, PHASE_END, PHASE_LENGTH = range(3)  # Places in `work.halving`.
_WIDEST = 16
_HOPELESS = -1e9


def work_fields(spec: Spec) -> dict[str, Any]:
    """`sharpness` is the log odds by which the best of values outweighs the worst."""
    by_child = dict.fromkeys(("noise", "merit", "worth"), (np.float64, spec.actions))
    settings = dict.fromkeys(("sharpness", "temperature"), (np.float64, 1))
    return {"halving": (np.int64, 3), "ranked": (np.int64, spec.actions), **settings, **by_child}


def draw_candidates(work: Any, nodes: Any, dice: Any, scratch: Any) -> None:
    """Once the root has its priors."""
    count = nodes[work.job[ROOT]].count
    for place in range(count):
        work.ranked[place] = place
        work.noise[place] = -math.log(-math.log((below(dice, FRACTIONS, scratch) + 0.5) / FRACTIONS))
    width = max(min(count, _WIDEST, work.job[BUDGET]), 2)
    work.halving[WIDTH], work.halving[PHASE_END] = 2 * width, 0
    work.halving[PHASE_LENGTH] = work.job[BUDGET] // (64 - leading_zeros(width - 1))


def choose_by_halving(work: Any, nodes: Any, index: int, seat: int, span: float) -> int:
    if index != work.job[ROOT]:
        return most_promising(work, nodes, index, seat, span)
    if work.job[SIMULATIONS] >= work.halving[PHASE_END]:
        rate_children(work, nodes, seat, span)
        _rank(work, nodes[index].count)
        work.halving[WIDTH] = max((work.halving[WIDTH] + 1) // 2, 2)
        work.halving[PHASE_END] = work.job[SIMULATIONS] + max(work.halving[PHASE_LENGTH], work.halving[WIDTH])
    chosen, candidates = -1, 0
    for rank in range(nodes[index].count):
        child = nodes[index].first + work.ranked[rank]
        if nodes[child].proof == UNPROVEN and candidates < work.halving[WIDTH]:
            candidates += 1
            if chosen < 0 or nodes[child].visits < nodes[chosen].visits:
                chosen = child
    return chosen


def rate_children(work: Any, nodes: Any, seat: int, span: float) -> None:
    """Set each one's `worth`, and its `merit`: its logit in the improved policy.

    One that was never tried is taken to be worth what the position is.
    """
    root = nodes[work.job[ROOT]]
    total, weight = 0.0, 1e-30
    for place in range(root.count):
        child = nodes[root.first + place]
        if child.visits > 0 and root.proof == UNPROVEN:
            total, weight = total + child.prior * value_of(child, seat), weight + child.prior
    usual = (1.0 * root.guess + (root.visits - 1) * total / weight) / root.visits
    for place in range(root.count):
        child = nodes[root.first + place]
        work.worth[place] = value_of(child, seat) if child.visits > 0 or child.proof != UNPROVEN else usual
        if root.proof != UNPROVEN:
            backs_the_proof = child.proof != UNPROVEN and proven_worth(child, seat) >= _best_proven(nodes, root, seat)
            work.merit[place] = select(backs_the_proof, 0.0, _HOPELESS)
        elif child.outright:
            work.merit[place] = _HOPELESS
        else:
            work.merit[place] = math.log(1e-30 + child.prior) + work.sharpness[0] * work.worth[place] / span


def _best_proven(nodes: Any, root: Any, seat: int) -> float:
    best = -np.inf
    for place in range(root.first, root.first + root.count):
        if nodes[place].proof != UNPROVEN:
            best = max(best, proven_worth(nodes[place], seat))
    return best


def _rank(work: Any, count: int) -> None:
    for end in range(1, count):
        moving, at = work.ranked[end], end
        while at > 0 and _appeal(work, work.ranked[at - 1]) < _appeal(work, moving):
            work.ranked[at] = work.ranked[at - 1]
            at -= 1
        work.ranked[at] = moving


def _appeal(work: Any, place: int) -> float:
    """The child with the most is a draw from the improved policy."""
    return work.merit[place] + work.noise[place]
