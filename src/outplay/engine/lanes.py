"""The kernel that plays many games. Each thread advances LANES games in step, so that one pass of the network serves
them all, and a lane whose game ends takes the next job."""

# mypy: disable-error-code="empty-body"

from typing import Any

from outplay.engine.operations import STUCK
from outplay.engine.slots import (
    ACTIONS,
    INPUTS,
    MAX_STEPS,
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
from outplay.native.linker import constant, native, slot
from outplay.native.primitives import Floats, Ints, claim, clear, peek, require, select
from outplay.networks.forward import forward_by_lane, forward_by_row

LANES: int = constant("games in step on one thread")
GENES: int = constant("weights in a network")
OUTPUTS: int = constant("the first output unit")

RANDOM = -1  # In place of a network: a player that picks any legal action.
IDLE = -1
DICE = 0x5DEECE66D  # Turns a game's seed into that of its random players, so that they leave its chance alone.
NEXT_JOB, STOP, OPENING = 0, 8, 9  # Places in `control`. The first, which threads fight over, has its own cache line.
CUT_SHORT, ENDED, WON = 0, 1, 2  # How a game finished. WON is by a call to `win`.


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
    jobs: Ints,
    control: Ints,
    results: Any,
) -> int:
    """Play jobs until there are none left.

    A row of `jobs` is a seed, then the network in each seat. A row of `results` is the moves played, how the game
    finished, then each seat's score. `rngs` has each lane's stream for the game, then each lane's for its players.
    """
    for lane in range(LANES):
        lanes.job[lane] = lanes.loaded[lane] = IDLE
        lanes.network[lane] = RANDOM
    more_jobs, live, opening = True, 1, control[OPENING]
    while live and not peek(control, STOP):
        live = 0
        for lane in range(LANES):
            if lanes.job[lane] != IDLE:
                lanes.action[lane] = _choose(games[lane], rngs[LANES + lane], scratch, lanes, lane)
        for lane in range(LANES):
            game, job, seat = games[lane], lanes.job[lane], -1
            if job != IDLE:
                step(game, lanes.action[lane], rngs[lane], scratch)
                lanes.steps[lane] += 1
                seat = mover(game, scratch)
            while seat < 0 or lanes.steps[lane] == MAX_STEPS:
                if job != IDLE:
                    _record(games[lane], scratch, lanes.steps[lane], results, job)
                job = claim(control, NEXT_JOB) if more_jobs else len(jobs)
                if job >= len(jobs):
                    more_jobs, job = False, IDLE
                    break
                copy(games, lane, start, 0)
                restart(rngs[lane], jobs[job, 0], scratch)
                restart(rngs[LANES + lane], jobs[job, 0] ^ DICE, scratch)
                reset(games[lane], rngs[lane], scratch)
                lanes.steps[lane] = 0
                seat = mover(games[lane], scratch)
            lanes.job[lane] = job
            lanes.network[lane] = RANDOM if job == IDLE or lanes.steps[lane] < opening else jobs[job, 1 + seat]
            live += job != IDLE
        clear(lanes.units, INPUTS * LANES)
        for lane in range(LANES):
            if lanes.network[lane] != RANDOM:
                observe(games[lane], lanes.units, lane, LANES, scratch)
        think(lanes, weights)
    return 0


def _choose(game: Any, dice: Any, scratch: Any, lanes: Any, lane: int) -> int:
    count, best, highest = 0, 0, lanes.units[0]
    at_random = lanes.network[lane] == RANDOM
    for action in range(ACTIONS):
        allowed, value = bool(legal(game, action, scratch)), lanes.units[(OUTPUTS + action) * LANES + lane]
        better = allowed & ((count == 0) | (value > highest))
        best, highest = select(better, action, best), select(better, value, highest)
        lanes.allowed[count] = action
        count += allowed
    require(count > 0, STUCK)
    return lanes.allowed[below(dice, count, scratch)] if at_random else best


def _record(game: Any, scratch: Any, steps: int, results: Any, job: int) -> None:
    results[job, 0] = steps
    results[job, 1] = ending_of(mover(game, scratch), winner(game, scratch))
    for seat in range(PLAYERS):
        results[job, 2 + seat] = score(game, seat, scratch)


def ending_of(mover: int, winner: int) -> int:
    return CUT_SHORT if mover >= 0 or winner == CUT_SHORT_BY_GAME else WON if winner >= 0 else ENDED


def think_by_lane(lanes: Any, weights: Floats) -> None:
    for lane in range(LANES):
        network = lanes.network[lane]
        if network != lanes.loaded[lane] and network != RANDOM:
            lanes.loaded[lane] = network
            for gene in range(GENES):
                lanes.weights[gene * LANES + lane] = weights[network * GENES + gene]
    forward_by_lane(lanes.weights, lanes.units)


@native
def think_by_row(lanes: Any, weights: Floats) -> int:
    if lanes.network[0] != RANDOM:
        forward_by_row(weights, lanes.network[0] * GENES, lanes.units, lanes.active)
    return 0


def think_of_nothing(lanes: Any, weights: Floats) -> None:
    pass
