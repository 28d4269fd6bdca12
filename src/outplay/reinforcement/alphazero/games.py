"""The kernel of self-play. A thread keeps LANES games going, each with a tree, and puts their leaves in one batch.

A lane has `games[2 * lane]` and the next, where its simulations play; `rngs[2 * lane]` for the game's chance and the
next for the search's; and `works[lane]`. Nothing that it does depends on another lane.
"""

import math
from typing import Any

import numpy as np

from outplay.bits import shift_right
from outplay.engine.lanes import DICE, IDLE, LANES, NEXT_JOB, STOP
from outplay.engine.slots import ACTIONS, INPUTS, PLAYERS, below, copy, mover, observe, reset, restart, step
from outplay.native.linker import constant
from outplay.native.primitives import Ints, claim, peek, select
from outplay.networks.layout import OUTPUTS
from outplay.reinforcement.alphazero.gumbel import draw_candidates, rate_children
from outplay.reinforcement.lessons import ILLEGAL
from outplay.search.guidance import ASKING, answer, ask
from outplay.search.puct import find_leaf, span_of, take_answer
from outplay.search.slots import first_key, margin
from outplay.search.tree import BUDGET, LENGTH, ROOT, SIMULATIONS, UNPROVEN, back_up, plant

CACHE_BITS: int = constant("the logarithm of the number of answers that are kept, or 0 for none")
GAME, MOVES, IS_ASKING, KEY, IS_DUE = range(5)  # Places in `work.lane`. IS_DUE says that the lane needs a new game.
SEED, OPENING = range(2)  # Places in a job.
FULL_BUDGET, LONGEST = 9, 10  # Places in `control`, beside those of `lanes`.
ALL_PLAYED, LOG_IS_FULL = range(2)
_QUICK_SHARE = 4  # A move of the opening gets this fraction of the simulations.


def play(
    start: Any,
    games: Any,
    rngs: Any,
    scratch: Any,
    works: Any,
    nodes: Any,
    outcomes: Any,
    mind: Any,
    cache: Any,
    log: Any,
    control: Ints,
    brake: Ints,
    jobs: Ints,
) -> int:
    """Play jobs, and write their moves to `log`. The last of `games` is spare."""
    while not peek(control, STOP) and not peek(brake, 0):
        mind.asked[0] = 0
        for lane in range(LANES):
            work = works[lane]
            while work.lane[GAME] != IDLE:
                if work.lane[IS_ASKING]:
                    _keep_answer(mind, cache, lane, work.lane[KEY])
                    take_answer(games[2 * lane + 1], scratch, work, nodes, mind, lane)
                    work.lane[IS_ASKING] = 0
                elif work.lane[IS_DUE]:
                    _next_game(start, games, lane, rngs, scratch, work, nodes, control, jobs)
                    continue
                elif _has_searched(work, nodes):
                    if log.count[0] == len(log.game):
                        break
                    _move(games[2 * lane], lane, rngs, scratch, work, nodes, mind.stake[0], log, control, jobs)
                    continue
                elif find_leaf(games, 2 * lane, rngs[2 * lane + 1], scratch, work, nodes, outcomes, mind.stake[0]):
                    work.lane[IS_ASKING] = 1
                    if _can_answer(games[2 * lane + 1], scratch, work, mind, cache, lane, jobs):
                        continue
                    ask(games[2 * lane + 1], scratch, mind, lane)
                    break
                back_up(work, nodes, work.job[LENGTH])
                if work.job[SIMULATIONS] == 0:
                    draw_candidates(work, nodes, rngs[2 * lane + 1], scratch)
        if mind.asked[0] == 0:
            return select(log.count[0] == len(log.game), LOG_IS_FULL, ALL_PLAYED)
        if answer(mind) == ASKING:
            return ASKING
    return ALL_PLAYED


def _next_game(
    start: Any, games: Any, lane: int, rngs: Any, scratch: Any, work: Any, nodes: Any, control: Ints, jobs: Ints
) -> None:
    job = claim(control, NEXT_JOB)
    work.lane[GAME], work.lane[MOVES] = select(job < len(jobs), job, IDLE), 0
    if job < len(jobs):
        copy(games, 2 * lane, start, 0)
        restart(rngs[2 * lane], jobs[job, SEED], scratch)
        restart(rngs[2 * lane + 1], jobs[job, SEED] ^ DICE, scratch)
        reset(games[2 * lane], rngs[2 * lane], scratch)
        _begin_search(games[2 * lane], scratch, work, nodes, control, jobs)


def _begin_search(game: Any, scratch: Any, work: Any, nodes: Any, control: Ints, jobs: Ints) -> None:
    work.lane[IS_DUE] = mover(game, scratch) < 0 or work.lane[MOVES] == control[LONGEST]
    work.job[BUDGET] = select(_is_opening(work, jobs), control[FULL_BUDGET] // _QUICK_SHARE + 1, control[FULL_BUDGET])
    work.job[SIMULATIONS] = -1  # Asking about the root is not counted.
    plant(work, nodes)


def _is_opening(work: Any, jobs: Ints) -> bool:
    return work.lane[MOVES] < jobs[work.lane[GAME], OPENING]


def _has_searched(work: Any, nodes: Any) -> bool:
    return work.job[SIMULATIONS] >= work.job[BUDGET] or nodes[work.job[ROOT]].proof != UNPROVEN


def _move(
    game: Any,
    lane: int,
    rngs: Any,
    scratch: Any,
    work: Any,
    nodes: Any,
    stake: float,
    log: Any,
    control: Ints,
    jobs: Ints,
) -> None:
    """An opening move is any that is not known to lose, and is not logged. Others follow the search's policy."""
    root, seat, row = nodes[work.job[ROOT]], mover(game, scratch), log.count[0]
    is_opening = _is_opening(work, jobs) and root.proof == UNPROVEN
    if is_opening:
        chosen = _any_child(nodes, root, rngs[2 * lane + 1], scratch)
    else:
        rate_children(work, nodes, seat, span_of(work, stake))
        chosen = _best_child(work, nodes, root)
        _write(game, scratch, work, nodes, log, row, chosen)
    step(game, nodes[root.first + chosen].action, rngs[2 * lane], scratch)
    work.lane[MOVES] += 1
    for each in range(PLAYERS):
        log.after[row, each] = margin(game, each, scratch)
    log.ends[row] = mover(game, scratch) < 0
    log.count[0] += not is_opening
    _begin_search(game, scratch, work, nodes, control, jobs)


def _any_child(nodes: Any, root: Any, dice: Any, scratch: Any) -> int:
    chosen = below(dice, root.count, scratch)
    while nodes[root.first + chosen].outright:
        chosen = below(dice, root.count, scratch)
    return chosen


def _best_child(work: Any, nodes: Any, root: Any) -> int:
    best, highest = 0, -np.inf
    for place in range(root.count):
        child = nodes[root.first + place]
        appeal = work.merit[place] + work.noise[place] * work.temperature[0]
        if (child.visits > 0 or child.proof != UNPROVEN) and appeal > highest:
            best, highest = place, appeal
    return best


def _write(game: Any, scratch: Any, work: Any, nodes: Any, log: Any, row: int, chosen: int) -> None:
    """The position, the improved policy, and the mover's margin at the end if that policy is followed."""
    root, highest, total, value = nodes[work.job[ROOT]], -np.inf, 0.0, 0.0
    for place in range(root.count):
        highest = max(highest, work.merit[place])
    for place in range(root.count):
        work.merit[place] = math.exp(max(work.merit[place] - highest, -50.0))
        total, value = total + work.merit[place], value + work.merit[place] * work.worth[place]
    for action in range(ACTIONS):
        log.policies[row, action] = ILLEGAL
    for place in range(root.count):
        log.policies[row, nodes[root.first + place].action] = work.merit[place] / total
    for i in range(row * INPUTS, (row + 1) * INPUTS):
        log.observations[i] = 0
    observe(game, log.observations, row * INPUTS, 1, scratch)
    for each in range(PLAYERS):
        log.before[row, each] = margin(game, each, scratch)
    log.game[row], log.seats[row], log.values[row] = work.lane[GAME], mover(game, scratch), value / total
    log.typical[row], log.is_proven[row] = work.merit[chosen], root.proof != UNPROVEN


def _can_answer(game: Any, scratch: Any, work: Any, mind: Any, cache: Any, lane: int, jobs: Ints) -> bool:
    """Without the network. A search in the opening only looks for endings, so a blank answer will do."""
    if not _is_opening(work, jobs):
        return _recall_answer(game, scratch, work, mind, cache, lane)
    work.lane[KEY] = 0
    for j in range(OUTPUTS):
        mind.answers[lane * OUTPUTS + j] = 0
    return True


def _recall_answer(game: Any, scratch: Any, work: Any, mind: Any, cache: Any, lane: int) -> bool:
    """What the network said of this position before is what it would say again, so the cache changes no result."""
    if CACHE_BITS == 0:
        return False
    key = first_key(game, scratch) | 1
    entry = cache[shift_right(key, 64 - CACHE_BITS)]
    work.lane[KEY] = select(entry.key == key, 0, key)
    if entry.key == key:
        for j in range(OUTPUTS):
            mind.answers[lane * OUTPUTS + j] = entry.answer[j]
    return entry.key == key


def _keep_answer(mind: Any, cache: Any, lane: int, key: int) -> None:
    if CACHE_BITS > 0 and key != 0:
        entry = cache[shift_right(key, 64 - CACHE_BITS)]
        entry.key = key
        for j in range(OUTPUTS):
            entry.answer[j] = mind.answers[lane * OUTPUTS + j]
