"""Alpha-beta search (Knuth and Moore, 1975), with null windows after the first move and a transposition table.

Scores are integers, from the side of the player at the root. With three or more players the others are taken to be in
league against that player, so its score is one that it is sure to get.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.bits import add, multiply, shift_right
from outplay.engine.machine import Machine
from outplay.engine.match import Match
from outplay.engine.operations import STUCK
from outplay.engine.slots import ACTIONS, PLAYERS, copy, mover, step, winner
from outplay.game import Game
from outplay.native.linker import constant
from outplay.native.primitives import Ints, bits_float, float_bits, peek, require, select
from outplay.native.structs import Struct, aligned_zeros
from outplay.search import valuing
from outplay.search.deepening import ANY_ACTION, DEEPEST, Deepening, Limits
from outplay.search.expectimax import Expectimax
from outplay.search.searcher import DONE, MET_CHANCE, STOP, STOPPED, Analysis, search_kernel, table_bits
from outplay.search.slots import (
    HAS_HEURISTIC,
    begin_outcomes,
    first_key,
    good_actions,
    margin,
    second_key,
    was_sampled,
)
from outplay.search.valuing import appraisal, consider
from outplay.settings import setting

TABLE_BITS: int = constant("the logarithm of the table's length, or 0 for no table")

# A finished game scores ENDED, plus its margin's rank, less its distance. No estimate comes near that.
ENDED, OUTRIGHT, INFINITY = 1 << 60, 1 << 61, 1 << 62
PROVEN = 1 << 59
_RANK_SHIFT, _PLY_BITS = 20, 12
_NO_SCORE = -INFINITY - 1
LOWER, UPPER, EXACT, COMPLETE = 1, 2, 3, 4  # An entry's flags. A COMPLETE score rests on no estimate.
ENTRY = np.dtype([("key", "i8"), ("check", "i8"), ("score", "i8"), ("action", "i4"), ("depth", "i2"), ("flags", "i2")])
FRAME = np.dtype([(name, "i8") for name in "alpha beta floor best action side count tried key check horizons".split()])
DEPTH, ONLY, SALT, SCORE, ACTION, NODES, HORIZONS = range(7)  # Places in `job`.


@dataclass(frozen=True)
class AlphaBetaSettings(Limits):
    memory: float = setting(16, "Megabytes for the table of positions. 0 turns it off.", 0)


class AlphaBeta(Deepening):
    """Looks ahead as far as its time allows. It plays a game with chance as expectimax does."""

    Settings = AlphaBetaSettings

    def _set_up(self, machine: Machine) -> None:
        bits = self.settings.memory and table_bits(self.settings.memory, ENTRY.itemsize)
        actions = machine.spec.actions
        self._work = Struct(
            job=(np.int64, 8),
            moves=(np.int32, (DEEPEST + 1) * actions),
            history=(np.int64, 2 * actions),
            **valuing.fields_for(self.value),
        )
        valuing.load(self.value, self._work)
        self._games = machine.games(DEEPEST + 1)
        arrays = self._games, machine.streams(1), machine.scratch(), aligned_zeros(DEEPEST + 1, FRAME)
        kernel = search_kernel(machine, search, {TABLE_BITS: int(bits), **valuing.bindings_for(self.value)})
        self._call = kernel(*arrays, self._work, aligned_zeros(1 << int(bits), ENTRY), self.control)
        self._stand_in: Expectimax | None = None

    def _analyse(self, machine: Machine, match: Match, detailed: bool) -> Analysis:
        if not self._stand_in:
            try:
                return super()._analyse(machine, match, detailed)
            except _Chance:
                self._stand_in = Expectimax(
                    1, depth=self.settings.depth, seconds=self.settings.seconds, value=self.value
                ).serving(self)
        return self._stand_in.analyse(match, detailed)

    def _start(self, machine: Machine, position: Game, match: Match) -> None:
        machine.put(self._games, 0, position)
        self._work.job[SALT] += 1
        self._work.history[:] = 0

    def _search(self, depth: int, only: int, deadline: float) -> Analysis | None:
        job = self._work.job
        job[DEPTH], job[ONLY] = depth, only
        (status,) = self._run([self._call], deadline)
        if status == MET_CHANCE:
            raise _Chance
        if status == STOPPED:
            return None
        score = int(job[SCORE])
        exact = not job[HORIZONS] or abs(score) > OUTRIGHT - PROVEN
        return Analysis(int(job[ACTION]), _value_of(score), exact, int(job[NODES]), depth, leaves=int(job[HORIZONS]))


class _Chance(Exception):
    pass


def search(games: Any, rngs: Any, scratch: Any, frames: Any, work: Any, table: Any, control: Ints) -> int:
    """Search `games[0]`. A frame's scores are its own side's: the root's if `side` is 1, and negated if it is -1."""
    depth, root, rng = work.job[DEPTH], mover(games[0], scratch), rngs[0]
    begin_outcomes(rng, 0, 1, scratch)
    work.job[HORIZONS] = 0
    ply, nodes = 0, 0
    _open(games[0], scratch, frames[0], work, table, 0, 1, -INFINITY, INFINITY)
    if work.job[ONLY] != ANY_ACTION:
        work.moves[0], frames[0].count = work.job[ONLY], 1
    while True:
        frame = frames[ply]
        if frame.tried == frame.count or frame.best >= frame.beta:
            _close(frame, work, table, ply)
            if ply == 0:
                break
            ply -= 1
            parent = frames[ply]
            score = frame.best * frame.side * parent.side
            if frame.beta - frame.floor == 1 and parent.alpha < score < parent.beta and parent.tried > 1:
                # The null window showed only that this move is better. Find out by how much.
                _descend(games, scratch, frames, work, table, ply, frame.side, parent.beta)
                ply += 1
            else:
                _note(parent, work, ply, score)
            continue
        copy(games, ply + 1, games, ply)
        child = games[ply + 1]
        step(child, _next_action(frame, work, ply), rng, scratch)
        nodes += 1
        if nodes & 255 == 0 and (peek(control, STOP) or was_sampled(rng, scratch)):
            return MET_CHANCE if was_sampled(rng, scratch) else STOPPED
        seat = mover(child, scratch)
        if seat < 0:
            _note(frame, work, ply, _ending(child, root, ply + 1, scratch) * frame.side)
        elif ply + 1 == depth:
            work.job[HORIZONS] += 1
            consider(child, scratch, work)
            _note(frame, work, ply, _rank(appraisal(child, root, scratch, work)) * frame.side)
        else:
            narrow = frame.tried > 1 and PLAYERS > 1
            side = select(seat == root, 1, -1)
            _descend(games, scratch, frames, work, table, ply, side, frame.alpha + 1 if narrow else frame.beta)
            ply += 1
    work.job[SCORE], work.job[ACTION], work.job[NODES] = frames[0].best, frames[0].action, nodes
    return MET_CHANCE if was_sampled(rng, scratch) else DONE


def _descend(games: Any, scratch: Any, frames: Any, work: Any, table: Any, ply: int, side: int, beta: int) -> None:
    """Open the child of `frames[ply]`. The window turns round only if the move passed to the other side."""
    alpha, same = frames[ply].alpha, side == frames[ply].side
    low, high = select(same, alpha, -beta), select(same, beta, -alpha)
    _open(games[ply + 1], scratch, frames[ply + 1], work, table, ply + 1, side, low, high)


def _open(
    game: Any, scratch: Any, frame: Any, work: Any, table: Any, ply: int, side: int, alpha: int, beta: int
) -> None:
    """Start on a position. If the table settles it, it has no moves to try."""
    frame.alpha, frame.floor, frame.beta, frame.side = alpha, alpha, beta, side
    frame.best, frame.action, frame.tried, frame.count, frame.horizons = _NO_SCORE, -1, 0, 0, work.job[HORIZONS]
    left = work.job[DEPTH] - ply
    if TABLE_BITS and (left > 1 or ply == 0):
        # The salt is new for each root, so that a move never depends on earlier ones.
        frame.key, frame.check = first_key(game, scratch), add(second_key(game, scratch), work.job[SALT])
        entry = table[shift_right(frame.key, 64 - TABLE_BITS)]
        if entry.key == frame.key and entry.check == frame.check:
            frame.action, score = entry.action, _moved(entry.score, -ply)
            bounded = (entry.flags & LOWER and score >= beta) or (entry.flags & UPPER and score <= alpha)
            deep_enough = entry.depth == left or (entry.flags & COMPLETE and entry.depth < left)
            if ply and deep_enough and (bounded or entry.flags & EXACT == EXACT):
                frame.best = score
                work.job[HORIZONS] += entry.flags & COMPLETE == 0
                return
    frame.count = good_actions(game, work.moves, ply * ACTIONS, scratch)
    require(frame.count > 0, STUCK)


def _next_action(frame: Any, work: Any, ply: int) -> int:
    """The table's move first, and then whichever has caused the most cut-offs."""
    first, history = ply * ACTIONS + frame.tried, (frame.side > 0) * ACTIONS
    chosen, highest = first, -1
    for place in range(first, ply * ACTIONS + frame.count):
        action = work.moves[place]
        merit = select(action == frame.action, INFINITY, work.history[history + action])
        chosen, highest = select(merit > highest, place, chosen), select(merit > highest, merit, highest)
    work.moves[chosen], work.moves[first] = work.moves[first], work.moves[chosen]
    frame.tried += 1
    return work.moves[first]


def _note(frame: Any, work: Any, ply: int, score: int) -> None:
    if score > frame.best:
        frame.best, frame.action = score, work.moves[ply * ACTIONS + frame.tried - 1]
        frame.alpha = select(score > frame.alpha, score, frame.alpha)


def _close(frame: Any, work: Any, table: Any, ply: int) -> None:
    left = work.job[DEPTH] - ply
    if frame.count and frame.best >= frame.beta:
        work.history[(frame.side > 0) * ACTIONS + frame.action] += multiply(left, left)
    if TABLE_BITS and frame.count and (left > 1 if ply else work.job[ONLY] == ANY_ACTION):
        entry = table[shift_right(frame.key, 64 - TABLE_BITS)]
        entry.key, entry.check, entry.score = frame.key, frame.check, _moved(frame.best, ply)
        bound = LOWER if frame.best >= frame.beta else UPPER if frame.best <= frame.floor else EXACT
        entry.action, entry.depth = frame.action, left
        entry.flags = bound | COMPLETE * (frame.horizons == work.job[HORIZONS])


def _moved(score: int, plies: int) -> int:
    """The table counts an ending's distance from its own position, and a search from the root."""
    return score + plies if score > PROVEN else score - plies if score < -PROVEN else score


def _rank(value: float) -> int:
    """An integer that sorts as `value` does, to ten digits."""
    size = shift_right(float_bits(value) & 0x7FFFFFFFFFFFFFFF, _RANK_SHIFT)
    return -size if value < 0 else size


def _ending(game: Any, seat: int, ply: int, scratch: Any) -> int:
    """Wins come sooner and losses later. Alone, a game that is not won counts for its score, below any heuristic."""
    rank, called = _rank(margin(game, seat, scratch)), winner(game, scratch) >= 0
    if PLAYERS == 1 and not called:
        return -ENDED + (rank << _PLY_BITS) + ply if HAS_HEURISTIC else rank
    size = (OUTRIGHT if called else ENDED) - ply
    return (rank << _PLY_BITS) + (size if rank > 0 or PLAYERS == 1 else -size if rank < 0 else 0)


def _value_of(score: int) -> float:
    """The heuristic's value, or a finished game's margin."""
    if abs(score) > PROVEN:
        base = OUTRIGHT if abs(score) > OUTRIGHT - PROVEN else ENDED
        score = (score - (base if score > 0 else -base) + (1 << _PLY_BITS - 1)) >> _PLY_BITS
    return float(f"{math.copysign(bits_float(abs(score) << _RANK_SHIFT), score):.9g}")
