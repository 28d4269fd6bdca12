"""Minimax and expectimax, without pruning.

Each position has a value for every seat, and the mover picks the action that is best for itself (max-n, by Luckhardt
and Irani, 1986). For two players that is minimax. An action with chance is worth the mean of its outcomes.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from outplay.bits import add, shift_right
from outplay.engine.machine import Machine
from outplay.engine.match import Match
from outplay.engine.operations import STUCK
from outplay.engine.slots import ACTIONS, PLAYERS, copy, mover, restart, step, winner
from outplay.game import Game
from outplay.native.linker import constant
from outplay.native.primitives import Ints, peek, require
from outplay.native.structs import Struct, aligned_zeros
from outplay.search import valuing
from outplay.search.deepening import ANY_ACTION, DEEPEST, Deepening, Limits
from outplay.search.searcher import DONE, STOP, STOPPED, Analysis, search_kernel, table_bits
from outplay.search.slots import (
    HAS_HEURISTIC,
    all_actions,
    begin_outcomes,
    first_key,
    margin,
    next_outcome,
    outcome_weight,
    second_key,
    was_sampled,
)
from outplay.search.valuing import appraisal, consider
from outplay.settings import setting

TABLE_BITS: int = constant("the logarithm of the table's length, or 0 for no table")

MOST_OUTCOMES = 10_000  # Of one move. Beyond that, its draws are sampled.
WIN = 1e15  # Beside a heuristic, which is held within a tenth of this.
_HASTE = 1e-9  # Each move of delay takes this fraction off an ending's value, so wins come soon and losses late.
FRAME = np.dtype(
    [(name, "i8") for name in "seat count tried action key check guesses".split()] + [("reach", "f8"), ("weight", "f8")]
)
DEPTH, ONLY, SALT, SEED, SAMPLES, NODES, GUESSES = range(7)  # Places in `job`.


@dataclass(frozen=True)
class ExpectimaxSettings(Limits):
    samples: int = setting(4, "Tries of a move whose chance cannot be listed.", 1, 1_000_000)
    cutoff: float | None = setting(
        None, "Lines less likely than this stop early. 0 by depth, and 0.0001 by time.", 0, 1
    )
    memory: float = setting(16, "Megabytes for the table of positions. 0 turns it off.", 0)


class Expectimax(Deepening):
    """Averages over dice and cards, and suits any number of players."""

    Settings: ClassVar[Any] = ExpectimaxSettings

    def _set_up(self, machine: Machine) -> None:
        own = ExpectimaxSettings(**{"memory": 0, "cutoff": 0} | vars(self.settings))
        players, levels = machine.spec.players, DEEPEST + 1
        entry = np.dtype(
            [("key", "i8"), ("check", "i8"), ("depth", "i4"), ("guessed", "i4"), ("values", "f8", (players,))]
        )
        bits = int(own.memory and table_bits(own.memory, entry.itemsize))
        self._work = Struct(
            job=(np.int64, 8),
            cutoff=(np.float64, 1),
            moves=(np.int32, levels * machine.spec.actions),
            **dict.fromkeys(("best", "mean"), (np.float64, (levels, players))),
            **valuing.fields_for(self.value),
        )
        valuing.load(self.value, self._work)
        self._work.job[SAMPLES] = own.samples
        self._work.cutoff[0] = (0 if own.depth else 1e-4) if own.cutoff is None else own.cutoff
        self._games, self._frames = machine.games(levels), aligned_zeros(levels, FRAME)
        arrays = self._games, machine.streams(levels), machine.scratch(), self._frames, self._work
        self._call = search_kernel(machine, search, {TABLE_BITS: bits, **valuing.bindings_for(self.value)})(
            *arrays, aligned_zeros(1 << bits, entry), self.control
        )

    def _start(self, machine: Machine, position: Game, match: Match) -> None:
        machine.put(self._games, 0, position)
        self._work.job[SALT] += 1
        self._work.job[SEED] = match.dice.integers(2**62)

    def _search(self, depth: int, only: int, deadline: float) -> Analysis | None:
        job, root = self._work.job, self._frames[0]
        job[DEPTH], job[ONLY] = depth, only
        if self._run([self._call], deadline) == [STOPPED]:
            return None
        value = float(f"{self._work.best[0, root['seat']]:.6g}")
        return Analysis(int(root["action"]), value, not job[GUESSES], int(job[NODES]), depth)


class Minimax(Expectimax):
    """Every line to a fixed depth, with no table, no pruning and none of a game's search hooks."""

    Settings = Limits


def search(games: Any, rngs: Any, scratch: Any, frames: Any, work: Any, table: Any, control: Ints) -> int:
    """`work.best[ply]` has each seat's value after the best action so far, and `work.mean[ply]` after this one."""
    for level in range(work.job[DEPTH]):
        restart(rngs[level], work.job[SEED] + level, scratch)
    work.job[GUESSES], ply, nodes = 0, 0, 0
    _open(games[0], rngs[0], scratch, frames[0], work, 0, 1.0)
    if work.job[ONLY] != ANY_ACTION:
        work.moves[0], frames[0].count = work.job[ONLY], 1
    while ply > 0 or frames[0].tried < frames[0].count:
        frame = frames[ply]
        if frame.tried == frame.count:
            _remember(frame, work, table, ply)
            ply -= 1
            _add_outcome(frames[ply], rngs[ply], scratch, work, ply)
            continue
        copy(games, ply + 1, games, ply)
        child = games[ply + 1]
        step(child, work.moves[ply * ACTIONS + frame.tried], rngs[ply], scratch)
        frame.weight = outcome_weight(rngs[ply], scratch)
        work.job[GUESSES] += was_sampled(rngs[ply], scratch)
        nodes += 1
        if nodes & 63 == 0 and peek(control, STOP):
            return STOPPED
        if mover(child, scratch) < 0:
            for seat in range(PLAYERS):
                work.best[ply + 1, seat] = _ending(child, seat, scratch)
        elif ply + 1 == work.job[DEPTH] or frame.reach * frame.weight < work.cutoff[0]:
            work.job[GUESSES] += 1
            consider(child, scratch, work)
            for seat in range(PLAYERS):
                work.best[ply + 1, seat] = _held(appraisal(child, seat, scratch, work))
        elif not _recall(child, scratch, frames[ply + 1], work, table, ply + 1):
            ply += 1
            _open(child, rngs[ply], scratch, frames[ply], work, ply, frame.reach * frame.weight)
            continue
        _add_outcome(frame, rngs[ply], scratch, work, ply)
    work.job[NODES] = nodes
    return DONE


def _open(game: Any, rng: Any, scratch: Any, frame: Any, work: Any, ply: int, reach: float) -> None:
    frame.seat, frame.tried, frame.reach, frame.guesses = mover(game, scratch), 0, reach, work.job[GUESSES]
    frame.count = all_actions(game, work.moves, ply * ACTIONS, scratch)
    require(frame.count > 0, STUCK)
    _begin_action(rng, scratch, work, ply)


def _begin_action(rng: Any, scratch: Any, work: Any, ply: int) -> None:
    begin_outcomes(rng, MOST_OUTCOMES, work.job[SAMPLES], scratch)
    for seat in range(PLAYERS):
        work.mean[ply, seat] = 0.0


def _add_outcome(frame: Any, rng: Any, scratch: Any, work: Any, ply: int) -> None:
    """Take in the value at `ply + 1`. After an action's last outcome, weigh it against the best."""
    for seat in range(PLAYERS):
        work.mean[ply, seat] += frame.weight * (1 - _HASTE) * work.best[ply + 1, seat]
    if not next_outcome(rng, scratch):
        if frame.tried == 0 or work.mean[ply, frame.seat] > work.best[ply, frame.seat]:
            frame.action = work.moves[ply * ACTIONS + frame.tried]
            for seat in range(PLAYERS):
                work.best[ply, seat] = work.mean[ply, seat]
        frame.tried += 1
        _begin_action(rng, scratch, work, ply)


def _recall(game: Any, scratch: Any, frame: Any, work: Any, table: Any, ply: int) -> bool:
    if not TABLE_BITS:
        return False
    frame.key, frame.check = first_key(game, scratch), add(second_key(game, scratch), work.job[SALT])
    entry = table[shift_right(frame.key, 64 - TABLE_BITS)]
    if entry.key != frame.key or entry.check != frame.check or entry.depth != work.job[DEPTH] - ply:
        return False
    work.job[GUESSES] += entry.guessed
    for seat in range(PLAYERS):
        work.best[ply, seat] = entry.values[seat]
    return True


def _remember(frame: Any, work: Any, table: Any, ply: int) -> None:
    if TABLE_BITS:
        entry = table[shift_right(frame.key, 64 - TABLE_BITS)]
        entry.key, entry.check, entry.depth = frame.key, frame.check, work.job[DEPTH] - ply
        entry.guessed = frame.guesses != work.job[GUESSES]
        for seat in range(PLAYERS):
            entry.values[seat] = work.best[ply, seat]


def _held(value: float) -> float:
    return WIN / 10 if value > WIN / 10 else -WIN / 10 if value < -WIN / 10 else value


def _ending(game: Any, seat: int, scratch: Any) -> float:
    """Without a heuristic, the margin itself. Beside one, winning and losing come first; alone, to end is to lose."""
    value = margin(game, seat, scratch)
    if not HAS_HEURISTIC:
        return value
    sign = (value > 0) - (value < 0) if PLAYERS > 1 else 1 if winner(game, scratch) >= 0 else -1
    return WIN * sign + value * (WIN * _HASTE * 1000)
