"""The kernel of the exact solver, for one or two players, no chance, and positions that do not come round again.

It narrows a position's value by asking only "is it above this bar?", which alpha-beta answers with a null window.
All of a position's children are made at once, so that any which the table or the game's bounds settle can cut the
search off before it goes deeper. Threads share the table, and each puts off a child that another is in the middle of
(after Weill's ABDADA).
"""

from typing import Any

import numpy as np

from outplay.bits import shift_right
from outplay.engine.operations import STUCK
from outplay.engine.slots import ACTIONS, copy, mover, step
from outplay.native.primitives import Ints, bits_float, float_bits, peek, require, select
from outplay.search.bounds import UNKNOWN, expect, look_up, rounded, store
from outplay.search.searcher import DONE, MET_CHANCE, STOP, STOPPED, TOO_DEEP
from outplay.search.slots import (
    begin_outcomes,
    final_value,
    first_key,
    good_actions,
    highest,
    lowest,
    promise,
    second_key,
    was_sampled,
)

BUSY_BITS = 14
_SHARED_PLIES = 14  # Deeper than this, subtrees are too small to be worth sharing out.
CHILD = np.dtype([("key", "i8"), ("check", "i8"), ("promise", "f8"), ("sign", "f8")])
FRAME = np.dtype([("bar", "f8"), ("best", "f8")] + [(name, "i8") for name in "node first next end fresh nodes".split()])
LOW, HIGH, FLOOR, CEILING = range(4)  # Places in `work.value`: bounds, and how far they need to be narrowed.
NODES, SHARED = 0, 1  # Places in `work.job`.


def narrow(
    games: Any, rngs: Any, scratch: Any, frames: Any, children: Any, work: Any, table: Ints, shared: Any, control: Ints
) -> int:
    """Bisect the value of `games[0]`, until it is known or is known to lie outside FLOOR to CEILING."""
    begin_outcomes(rngs[0], 0, 1, scratch)
    children[0].key, children[0].check = first_key(games[0], scratch), second_key(games[0], scratch)
    work.value[LOW], work.value[HIGH] = rounded(lowest(games[0], scratch)), rounded(highest(games[0], scratch))
    while (
        work.value[LOW] < work.value[HIGH]
        and work.value[LOW] < work.value[CEILING]
        and work.value[HIGH] > work.value[FLOOR]
    ):
        bar = _next_bar(work.value[LOW], work.value[HIGH], work.value[FLOOR], work.value[CEILING])
        status = _test(games, rngs[0], scratch, frames, children, work, table, shared, control, bar)
        if status != DONE:
            for ply in range(_SHARED_PLIES):
                shared.busy[shift_right(children[frames[ply].node].key, 64 - BUSY_BITS)] = 0
            return status
        work.value[LOW if frames[0].best > bar else HIGH] = frames[0].best
    return DONE


def _next_bar(low: float, high: float, floor: float, ceiling: float) -> float:
    """A bar between the bounds. It is odd in its last bit, so it never equals a value, and negating it is exact."""
    low, high = select(floor > low, floor, low), select(ceiling < high, ceiling, high)
    if low == -np.inf or high == np.inf:
        bar = (
            0.0
            if low < 0 < high
            else low + (abs(low) + 1e-30) * 1e-13
            if high == np.inf
            else high - (abs(high) + 1e-30) * 1e-13
        )
    else:
        # Values far from zero mean short games, which are quick to test for, so those come first.
        middle = low + (high - low) / 2
        bar = low / 2 if middle <= 0 and low / 2 < middle else high / 2 if middle >= 0 and high / 2 > middle else middle
    return bits_float(float_bits(select(bar == 0, 1e-300, bar)) | 1)


def _test(
    games: Any,
    rng: Any,
    scratch: Any,
    frames: Any,
    children: Any,
    work: Any,
    table: Ints,
    shared: Any,
    control: Ints,
    bar: float,
) -> int:
    """Leave in `frames[0].best` a bound on the root's value that lies above or below `bar`."""
    ply, node, first, nodes = 0, 0, 1, work.job[NODES]
    while True:
        if node >= 0:
            if ply + 1 == len(frames) or first + ACTIONS > len(children):
                return TOO_DEEP
            frame = frames[ply]
            frame.node, frame.bar, frame.first, frame.nodes = node, bar, first, nodes
            _expand(games, rng, scratch, frame, children, work, table, shared)
            nodes += 1
            if nodes & 255 == 0:
                work.job[NODES] = nodes
                if peek(control, STOP) or was_sampled(rng, scratch):
                    return MET_CHANCE if was_sampled(rng, scratch) else STOPPED
                if work.job[SHARED]:
                    ply = _shallowest_settled(frames, children, work, table, shared, ply)
        frame, shares = frames[ply], work.job[SHARED] and ply + 1 < _SHARED_PLIES
        node = _next_child(frame, children, work, table, shared, shares)
        if node >= 0:
            ply, bar, first = ply + 1, frame.bar * children[node].sign, frame.end
            continue
        child = children[frame.node]
        store(
            work.near,
            table,
            shared.seen,
            child.key,
            child.check,
            frame.best,
            frame.best > frame.bar,
            nodes - frame.nodes,
        )
        if ply == 0:
            work.job[NODES] = nodes
            return MET_CHANCE if was_sampled(rng, scratch) else DONE
        if work.job[SHARED] and ply < _SHARED_PLIES:
            shared.busy[shift_right(child.key, 64 - BUSY_BITS)] = 0
        ply -= 1
        _improve(frames[ply], frame.best * child.sign)


def _expand(games: Any, rng: Any, scratch: Any, frame: Any, children: Any, work: Any, table: Ints, shared: Any) -> None:
    """Make the children that are still in doubt, and list them in `work.order`, most promising first."""
    parent, bar, first = games[frame.node], frame.bar, frame.first
    seat, count = mover(parent, scratch), good_actions(parent, work.moves, 0, scratch)
    require(count > 0, STUCK)
    best, end = -np.inf, first
    for index in range(count):
        copy(games, end, games, frame.node)
        game = games[end]
        step(game, work.moves[index], rng, scratch)
        turn = mover(game, scratch)
        sign = select(turn == seat, 1.0, -1.0)
        if turn < 0:
            low = high = rounded(final_value(game, seat, scratch))
        else:
            least, most = rounded(lowest(game, scratch)), rounded(highest(game, scratch))
            low, high = select(turn == seat, least, -most), select(turn == seat, most, -least)
        if low > bar:
            best = low
            break
        if high < bar:
            best = select(high > best, high, best)
            continue
        child, place = children[end], end
        child.key, child.check = first_key(game, scratch), second_key(game, scratch)
        child.sign, child.promise = sign, promise(game, scratch)
        expect(work.near, table, shared.seen, child.key)
        while place > first and children[work.order[place - 1]].promise < child.promise:
            work.order[place] = work.order[place - 1]
            place -= 1
        work.order[place] = end
        end += 1
    frame.best, frame.next, frame.end, frame.fresh = best, first, end, end
    if best < bar:
        for index in range(first + 1, end):  # The first is looked up anyway, on the way down.
            child = children[work.order[index]]
            known = look_up(work.near, table, shared.seen, child.key, child.check, bar * child.sign)
            if known != UNKNOWN and known * child.sign > bar:
                frame.best = known * child.sign
                break


def _next_child(frame: Any, children: Any, work: Any, table: Ints, shared: Any, shares: bool) -> int:
    """The next child to search, or -1 once the frame is settled. Those from `frame.fresh` on were put off before."""
    while frame.best < frame.bar and frame.next < frame.end:
        node = work.order[frame.next]
        child = children[node]
        known = look_up(work.near, table, shared.seen, child.key, child.check, frame.bar * child.sign)
        mark = shift_right(child.key, 64 - BUSY_BITS)
        if known != UNKNOWN:
            _improve(frame, known * child.sign)
            frame.next += 1
        elif shares and frame.first < frame.next < frame.fresh and peek(shared.busy, mark) == child.key:
            for place in range(frame.next, frame.end - 1):
                work.order[place] = work.order[place + 1]
            work.order[frame.end - 1] = node
            frame.fresh -= 1
        else:
            if shares:
                shared.busy[mark] = child.key
            frame.next += 1
            return node
    return -1


def _shallowest_settled(frames: Any, children: Any, work: Any, table: Ints, shared: Any, ply: int) -> int:
    """Give up on whatever lies below a position that another thread has settled."""
    for level in range(ply):
        frame, child = frames[level], children[frames[level].node]
        known = look_up(work.near, table, shared.seen, child.key, child.check, frame.bar)
        if known != UNKNOWN:
            frame.best, frame.next = known, frame.end
            for deeper in range(level + 1, ply + 1):
                shared.busy[shift_right(children[frames[deeper].node].key, 64 - BUSY_BITS)] = 0
            return level
    return ply


def _improve(frame: Any, value: float) -> None:
    frame.best = select(value > frame.best, value, frame.best)
