"""The kernel that plays many games. Each thread advances LANES games in step, so that one pass of the network serves
them all, and a lane whose game ends takes the next job. On a GPU, a thread has one lane."""

# mypy: disable-error-code="empty-body"

from typing import Any

from outplay.engine.operations import STUCK
from outplay.engine.slots import (
    ACTIONS,
    INPUTS,
    PLAYERS,
    below,
    copy,
    legal,
    mover,
    observe,
    reset,
    restart,
    score,
    step,
    winner,
)
from outplay.game import CUT_SHORT_BY_GAME
from outplay.native.linker import constant, native, slot, unrolled
from outplay.native.primitives import (
    Floats,
    Ints,
    claim,
    clear,
    peek,
    require,
    select,
    unsigned_divide,
    unsigned_remainder,
)
from outplay.networks.choosing import FRACTIONS, sample
from outplay.networks.forward import forward_by_lane
from outplay.networks.layout import FIRST_OUTPUT, MEMORY, compute

LANES: int = constant("games in step on one thread")
LANE_STEP: int = constant("from a unit of one lane to the same unit of the next")
UNIT_STEP: int = constant("from one unit of a lane to the next")
GENES: int = constant("weights in a network")
MIXED: bool = constant("whether networks sample their moves")
TURNS_BETWEEN_LOOKS: int = constant("moves from one look at the flags that stop play to the next")

RANDOM, CANDIDATE = -1, -2  # In place of a network: a player that picks any legal action, and each candidate in turn.
IDLE = -1
DICE = 0x5DEECE66D  # Turns a game's seed into that of its random players, so that they leave its chance alone.
NEXT_JOB, STOP, LIMIT, PAUSE = 0, 8, 9, 10  # In `control`. The first, which threads fight over, has its own cache line.
OPENING, SEATS = range(2)  # Places in a row of the table.
CUT_SHORT, ENDED, WON = 0, 1, 2  # How a game finished. WON is by a call to `win`.


@slot
def sense(games: Any, lane: int, rngs: Any, scratch: Any, lanes: Any, weights: Floats) -> None:
    """Give a lane's network its inputs. The last of `games` and the last of `rngs` are spare."""


@slot
def think(lanes: Any, weights: Floats) -> None:
    """Run each lane's network on its inputs."""


def play(
    start: Any,
    games: Any,
    rngs: Any,
    scratch: Any,
    lanes: Any,
    weights: Floats,
    seeds: Ints,
    table: Ints,
    candidates: Ints,
    control: Ints,
    brake: Ints,
    results: Any,
) -> int:
    """Play jobs until there are none left, or with PAUSE set until the next choice. Gives the games still live.

    There is a job for each candidate and seed. The seeds take the rows of `table` in rotation: how many first moves are
    random, then where in `weights` each seat's network starts. `candidates` says where each of theirs does. A row of
    `results` is the moves played, how the game finished, then each seat's score. `rngs` has each lane's stream for the
    game, then each lane's for its players.
    """
    more_jobs, live, turn, limit, pauses = True, 1, 0, control[LIMIT], control[PAUSE]
    while live and (turn % TURNS_BETWEEN_LOOKS or not (peek(control, STOP) or peek(brake, 0))):
        live, thinkers, turn = 0, 0, turn + 1
        for lane in range(LANES):
            if lanes.job[lane] != IDLE:
                lanes.action[lane] = _choose(games[lane], rngs[LANES + lane], scratch, lanes, lane)
        for lane in range(LANES):
            game, job, seat = games[lane], lanes.job[lane], -1
            if job != IDLE:
                step(game, lanes.action[lane], rngs[lane], scratch)
                lanes.steps[lane] += 1
                seat = mover(game, scratch)
            while seat < 0 or lanes.steps[lane] == limit:
                if job != IDLE:
                    _record(games[lane], scratch, lanes.steps[lane], results, job)
                job = claim(control, NEXT_JOB) if more_jobs else len(results)
                if job >= len(results):
                    more_jobs, job = False, IDLE
                    break
                candidate = unsigned_divide(job, len(seeds))
                place = job - candidate * len(seeds)
                _seat(lanes, lane, table, unsigned_remainder(place, len(table)), candidates[candidate])
                copy(games, lane, start, 0)
                restart(rngs[lane], seeds[place], scratch)
                restart(rngs[LANES + lane], seeds[place] ^ DICE, scratch)
                reset(games[lane], rngs[lane], scratch)
                seat = mover(games[lane], scratch)
            lanes.job[lane] = job
            at_random = job == IDLE or lanes.steps[lane] < lanes.opening[lane]
            lanes.network[lane] = RANDOM if at_random else lanes.players[lane * PLAYERS + (seat if PLAYERS > 1 else 0)]
            if MEMORY > 0:
                lanes.seat[lane] = seat
            live += job != IDLE
            thinkers += lanes.network[lane] != RANDOM
        if thinkers or turn == 1:  # So that an empty batch compiles `think`, where the rest runs in Python.
            clear(lanes.units, (LANES - 1) * LANE_STEP + (INPUTS - 1) * UNIT_STEP + 1)
            for lane in range(LANES):
                if lanes.network[lane] != RANDOM:
                    sense(games, lane, rngs, scratch, lanes, weights)
            think(lanes, weights)
        if pauses:
            return live
    return 0


def _seat(lanes: Any, lane: int, table: Ints, row: int, candidate: int) -> None:
    lanes.steps[lane], lanes.opening[lane] = 0, table[row, OPENING]
    for seat in range(PLAYERS):
        lanes.players[lane * PLAYERS + seat] = (
            candidate if table[row, SEATS + seat] == CANDIDATE else table[row, SEATS + seat]
        )
    for i in range(PLAYERS * MEMORY):
        lanes.memories[lane * PLAYERS * MEMORY + i] = 0


def _choose(game: Any, dice: Any, scratch: Any, lanes: Any, lane: int) -> int:
    count, best, highest, first = 0, 0, lanes.units[0], FIRST_OUTPUT * UNIT_STEP + lane * LANE_STEP
    at_random = lanes.network[lane] == RANDOM
    for action in range(ACTIONS):
        allowed, value = bool(legal(game, action, scratch)), lanes.units[first + action * UNIT_STEP]
        better = allowed & ((count == 0) | (value > highest))
        best, highest = select(better, action, best), select(better, value, highest)
        if MIXED or at_random:
            lanes.allowed[count] = action
        count += allowed
    require(count > 0, STUCK)
    if MIXED and not at_random:
        return sample(lanes.units, first, UNIT_STEP, lanes.allowed, count, below(dice, FRACTIONS, scratch))
    return lanes.allowed[below(dice, count, scratch)] if at_random else best


def _record(game: Any, scratch: Any, steps: int, results: Any, job: int) -> None:
    results[job, 0] = steps
    results[job, 1] = ending_of(mover(game, scratch), winner(game, scratch))
    for seat in range(PLAYERS):
        results[job, 2 + seat] = score(game, seat, scratch)


def ending_of(mover: int, winner: int) -> int:
    return CUT_SHORT if mover >= 0 or winner == CUT_SHORT_BY_GAME else WON if winner >= 0 else ENDED


def sense_by_observing(games: Any, lane: int, rngs: Any, scratch: Any, lanes: Any, weights: Floats) -> None:
    observe(games[lane], lanes.units, lane * LANE_STEP, UNIT_STEP, scratch)


@unrolled
def think_by_lane(lanes: Any, weights: Floats) -> None:
    for lane in range(LANES):
        network = lanes.network[lane]
        if network != lanes.loaded[lane] and network != RANDOM:
            lanes.loaded[lane] = network
            for gene in range(GENES):
                lanes.weights[gene * LANES + lane] = weights[network + gene]
    _recall(lanes)
    forward_by_lane(lanes.weights, lanes.units)
    _remember(lanes)


@native
def think_by_row(lanes: Any, weights: Floats) -> int:
    if lanes.network[0] != RANDOM:
        _recall(lanes)
        compute(weights, lanes.network[0], lanes.units, lanes.active)
        _remember(lanes)
    return 0


def think_of_nothing(lanes: Any, weights: Floats) -> None:
    pass


def _recall(lanes: Any) -> None:
    """Each seat has a memory of its own."""
    for lane in range(LANES):
        if MEMORY > 0 and lanes.network[lane] != RANDOM:
            for i in range(MEMORY):
                lanes.units[(INPUTS + i) * LANES + lane] = lanes.memories[
                    (lane * PLAYERS + lanes.seat[lane]) * MEMORY + i
                ]


def _remember(lanes: Any) -> None:
    for lane in range(LANES):
        if MEMORY > 0 and lanes.network[lane] != RANDOM:
            for i in range(MEMORY):
                unit = (INPUTS + MEMORY + i) * LANES + lane
                lanes.memories[(lane * PLAYERS + lanes.seat[lane]) * MEMORY + i] = lanes.units[unit]
