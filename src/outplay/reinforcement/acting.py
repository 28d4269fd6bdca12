"""The kernel that plays for a learner and writes the `record`. Each thread runs it on some of the lanes: on a GPU, one.

A lane's chance follows from its game's seed and move number alone, so threads cannot affect what is played. The parts
marked `native` never touch the game, and stay compiled when it is not.
"""

# mypy: disable-error-code="empty-body"

import math
from typing import Any

from outplay.bits import add, shift_right
from outplay.engine.lanes import DICE, sense
from outplay.engine.operations import STUCK
from outplay.engine.slots import (
    ACTIONS,
    INPUTS,
    MAX_STEPS,
    PLAYERS,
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
from outplay.native.primitives import NO_GPU, Floats, gpu_thread, require
from outplay.networks.choosing import FRACTIONS, sample
from outplay.networks.layout import FIRST_OUTPUT, MEMORY, compute
from outplay.reinforcement.record import BREAKS_OFF, ENDS, GOES_ON, LEARNER, NOBODY, RIVAL
from outplay.rng import mix

SAMPLES: bool = constant("whether the learner explores by sampling its policy, and not by random moves")

FIRST, LAST, ROW, TICKS, REPLAYING = range(5)  # Places in `mind.job`. ROW is that of lane 0 in the newest tick.
KEY, RIVALS, RIVALS_SAMPLE = range(3)  # Places in `orders.numbers`. KEY seeds the run's games.
RIVAL_SHARE, DISCOUNT = range(2)  # Places in `orders.fractions`.
OUTSIDE = -1  # In place of the number of rivals: Python writes their moves. With none, they play at random.
EVERY_SEAT = -1
GAMES, MARGINS, MOVES, SQUARES, LARGEST = range(5)  # Places in a lane's tallies.
TALLIES = 5
DONE, NEVER_STARTS = range(2)
_MOST_FALSE_STARTS, _LONGEST_WHIM = 10_000, 100
_EXPLORE, _PICK, _TIE, _LENGTH, _SEAT, _RIVAL = range(6)  # What a draw is for.


@slot
def rate(games: Any, rngs: Any, scratch: Any, mind: Any, lanes: Any, rows: Any, orders: Any, nets: Any) -> None:
    """Write each lane's ratings of the actions. `nets` is the learner's weights, and then its rivals'."""


def act(
    start: Any, games: Any, rngs: Any, scratch: Any, mind: Any, lanes: Any, rows: Any, orders: Any, nets: Any
) -> int:
    """Play some ticks. When REPLAYING, make the moves that the newest tick holds instead, and record nothing new."""
    if gpu_thread() != NO_GPU:
        mind.job[FIRST], mind.job[LAST] = gpu_thread(), gpu_thread() + 1
    first, last, replaying = mind.job[FIRST], mind.job[LAST], mind.job[REPLAYING]
    for _ in range(mind.job[TICKS]):
        if not replaying:
            rate(games, rngs, scratch, mind, lanes, rows, orders, nets)
            _decide(mind, lanes, rows, orders)
        base = mind.job[ROW]
        for lane in range(first, last):
            if rows.who[base + lane] != NOBODY:
                game = games[lane - first]
                step(game, rows.action[base + lane], rngs[lane - first], scratch)
                for seat in range(PLAYERS):
                    lanes.scores[lane * PLAYERS + seat] = score(game, seat, scratch)
                lanes.mover[lane] = mover(game, scratch)
                lanes.cut[lane] = lanes.mover[lane] < 0 and winner(game, scratch) == CUT_SHORT_BY_GAME
        if not replaying:
            _settle(mind, lanes, rows, orders)
        base = mind.job[ROW]
        for lane in range(first, last):
            if lanes.fresh[lane] and not _begin(start, games, lane - first, rngs[lane - first], scratch, lanes, lane):
                return NEVER_STARTS
            _look(games[lane - first], scratch, lanes, lane, rows, base + lane)
    return DONE


def _begin(start: Any, games: Any, index: int, rng: Any, scratch: Any, lanes: Any, lane: int) -> bool:
    for _ in range(_MOST_FALSE_STARTS):
        copy(games, index, start, 0)
        restart(rng, lanes.seed[lane], scratch)
        reset(games[index], rng, scratch)
        lanes.mover[lane] = mover(games[index], scratch)
        if lanes.mover[lane] >= 0:
            for seat in range(PLAYERS):
                lanes.before[lane * PLAYERS + seat] = score(games[index], seat, scratch)
            lanes.fresh[lane] = lanes.cut[lane] = False
            return True
        lanes.seed[lane] = mix(lanes.seed[lane])
    return False


def _look(game: Any, scratch: Any, lanes: Any, lane: int, rows: Any, row: int) -> None:
    """The row's inputs are zeros. A position that was cut short is looked at too, for a learner to bootstrap from."""
    seat, count = 0 if lanes.cut[lane] else lanes.mover[lane], 0
    if seat < 0:  # Only when an edited game is replayed.
        return
    observe(game, rows.inputs, row * (INPUTS + MEMORY), 1, scratch)
    for i in range(MEMORY):
        rows.inputs[row * (INPUTS + MEMORY) + INPUTS + i] = lanes.memories[(lane * PLAYERS + seat) * MEMORY + i]
    for action in range(ACTIONS):
        rows.legal[row * ACTIONS + action] = allowed = 1 if legal(game, action, scratch) else 0
        count += allowed
    require(count > 0, STUCK)
    own = lanes.seat[lane]
    is_cut, is_own = lanes.cut[lane] or lanes.steps[lane] == MAX_STEPS, own == EVERY_SEAT or own == seat
    rows.seat[row], rows.who[row] = seat, NOBODY if is_cut else LEARNER if is_own else RIVAL


def rate_by_thinking(
    games: Any, rngs: Any, scratch: Any, mind: Any, lanes: Any, rows: Any, orders: Any, nets: Any
) -> None:
    _think(mind, lanes, rows, orders, nets)


@native
def _think(mind: Any, lanes: Any, rows: Any, orders: Any, nets: Floats) -> int:
    for lane in range(mind.job[FIRST], mind.job[LAST]):
        row = mind.job[ROW] + lane
        if rows.who[row] == LEARNER or (rows.who[row] == RIVAL and orders.numbers[RIVALS] > 0):
            for i in range(INPUTS + MEMORY):
                mind.units[i] = rows.inputs[row * (INPUTS + MEMORY) + i]
            compute(nets, 0 if rows.who[row] == LEARNER else _rival_start(lanes, lane, orders), mind.units, mind.active)
            for i in range(MEMORY):
                lanes.memories[(lane * PLAYERS + rows.seat[row]) * MEMORY + i] = mind.units[INPUTS + MEMORY + i]
            _keep_ratings(mind, lanes, lane)
    return 0


def rate_by_planning(
    games: Any, rngs: Any, scratch: Any, mind: Any, lanes: Any, rows: Any, orders: Any, nets: Any
) -> None:
    """The learner looks ahead in every position, whoever is to move, since it learns the value of them all."""
    for lane in range(mind.job[FIRST], mind.job[LAST]):
        row = mind.job[ROW] + lane
        for side in range(2 if rows.who[row] == RIVAL and orders.numbers[RIVALS] > 0 else 1):
            mind.network[0] = _rival_start(lanes, lane, orders) if side else 0
            sense(games, lane - mind.job[FIRST], rngs, scratch, mind, nets)
            _keep_ratings(mind, lanes, lane)
            for k in range(PLAYERS * (side == 0)):
                rows.best[row * PLAYERS + k] = mind.plans[k]


def rate_outside(games: Any, rngs: Any, scratch: Any, mind: Any, lanes: Any, rows: Any, orders: Any, nets: Any) -> None:
    pass


def _rival_start(lanes: Any, lane: int, orders: Any) -> int:
    return orders.starts[lanes.rival[lane] % orders.numbers[RIVALS]]


def _keep_ratings(mind: Any, lanes: Any, lane: int) -> None:
    for action in range(ACTIONS):
        lanes.ratings[lane * ACTIONS + action] = mind.units[FIRST_OUTPUT + action]


@native
def _decide(mind: Any, lanes: Any, rows: Any, orders: Any) -> int:
    for lane in range(mind.job[FIRST], mind.job[LAST]):
        row, count = mind.job[ROW] + lane, 0
        who, rivals = rows.who[row], orders.numbers[RIVALS]
        rows.chance[row], rows.greedy[row] = 1.0, False
        if who == NOBODY or (who == RIVAL and rivals == OUTSIDE):
            continue
        for action in range(ACTIONS):
            mind.allowed[count] = action
            count += rows.legal[row * ACTIONS + action]
        if who == RIVAL and rivals == 0:
            rows.action[row] = mind.allowed[int(_draw(lanes, lane, _PICK) * count)]
        elif SAMPLES and (who == LEARNER or orders.numbers[RIVALS_SAMPLE]):
            _sample(mind, lanes, lane, rows, row, count)
        else:
            _explore(mind, lanes, lane, rows, row, count, orders.exploration[lane] if who == LEARNER else 0.0)
    return 0


def _sample(mind: Any, lanes: Any, lane: int, rows: Any, row: int, count: int) -> None:
    first, total = lane * ACTIONS, 0.0
    action = sample(lanes.ratings, first, 1, mind.allowed, count, int(_draw(lanes, lane, _PICK) * FRACTIONS))
    for place in range(count):
        total += math.exp(lanes.ratings[first + mind.allowed[place]] - lanes.ratings[first + action])
    rows.action[row], rows.chance[row] = action, 1 / total


def _explore(mind: Any, lanes: Any, lane: int, rows: Any, row: int, count: int, epsilon: float) -> None:
    """Epsilon-greedy. Alone, a random move is sometimes repeated for long, which gets far (Dabney et al., 2021)."""
    first, offset = lane * ACTIONS, int(_draw(lanes, lane, _TIE) * count)
    best = action = mind.allowed[offset]
    for place in range(offset + 1, offset + count):
        other = mind.allowed[place if place < count else place - count]
        best = other if lanes.ratings[first + other] > lanes.ratings[first + best] else best
    if lanes.whim_left[lane] > 0 and rows.legal[row * ACTIONS + lanes.whim[lane]]:
        action = lanes.whim[lane]
        lanes.whim_left[lane] -= 1
    elif _draw(lanes, lane, _EXPLORE) < epsilon:
        action = lanes.whim[lane] = mind.allowed[int(_draw(lanes, lane, _PICK) * count)]
        is_stubborn = PLAYERS == 1 and lane % 4 == 0
        lanes.whim_left[lane] = int(1 / (_draw(lanes, lane, _LENGTH) + 1 / _LONGEST_WHIM)) if is_stubborn else 0
    else:
        action, lanes.whim_left[lane] = best, 0
    rows.action[row], rows.greedy[row] = action, action == best and rows.who[row] == LEARNER
    rows.chance[row] = (1 - epsilon) * (action == best) + epsilon / count + 1e-9


@native
def _settle(mind: Any, lanes: Any, rows: Any, orders: Any) -> int:
    """Record what the moves brought, deal new games where they are needed, and move on to a blank tick."""
    count, base = len(lanes.seed), mind.job[ROW]
    mind.job[ROW] = (base + count) % len(rows.who)
    for lane in range(mind.job[FIRST], mind.job[LAST]):
        row = base + lane
        if rows.who[row] == NOBODY:
            rows.follows[row] = BREAKS_OFF
        elif lanes.cut[lane]:
            rows.follows[row] = GOES_ON if PLAYERS == 1 else BREAKS_OFF
        else:
            rows.follows[row] = GOES_ON if lanes.mover[lane] >= 0 else ENDS
        lanes.steps[lane] += rows.who[row] != NOBODY
        _note_gains(lanes, lane, rows, row, orders.fractions[DISCOUNT])
        if rows.follows[row] != GOES_ON:
            seat = lanes.seat[lane] if lanes.seat[lane] != EVERY_SEAT else lanes.dealt[lane] % PLAYERS
            lanes.tallies[lane * TALLIES + GAMES] += 1
            lanes.tallies[lane * TALLIES + MARGINS] += _margin(lanes.scores, lane, seat)
            deal(lanes, lane, orders)
    for i in range((mind.job[LAST] - mind.job[FIRST]) * (INPUTS + MEMORY)):
        rows.inputs[(mind.job[ROW] + mind.job[FIRST]) * (INPUTS + MEMORY) + i] = 0
    return 0


def _note_gains(lanes: Any, lane: int, rows: Any, row: int, discount: float) -> None:
    """A trace is a discounted sum of rewards so far. Its size tells learners how to scale them."""
    tallies = lane * TALLIES
    for seat in range(PLAYERS):
        gain = _margin(lanes.scores, lane, seat) - _margin(lanes.before, lane, seat)
        trace = lanes.traces[lane * PLAYERS + seat] * discount + gain
        rows.gains[row * PLAYERS + seat], lanes.traces[lane * PLAYERS + seat] = gain, trace
        lanes.tallies[tallies + SQUARES] += trace * trace / PLAYERS
        lanes.tallies[tallies + LARGEST] = max(lanes.tallies[tallies + LARGEST], abs(trace))
    lanes.tallies[tallies + MOVES] += 1
    for seat in range(PLAYERS):
        lanes.before[lane * PLAYERS + seat] = lanes.scores[lane * PLAYERS + seat]


def deal(lanes: Any, lane: int, orders: Any) -> None:
    """Choose a lane's next game: its seed, and whether the learner takes one seat against a rival or takes them all."""
    lanes.seed[lane] = mix(add(orders.numbers[KEY], lanes.dealt[lane] * len(lanes.seed) + lane))
    lanes.dealt[lane] += 1
    lanes.fresh[lane], lanes.steps[lane], lanes.whim_left[lane] = True, 0, 0
    has_rival = _draw(lanes, lane, _SEAT) < orders.fractions[RIVAL_SHARE]
    lanes.seat[lane] = (lanes.dealt[lane] + lane) % PLAYERS if has_rival else EVERY_SEAT
    lanes.rival[lane] = int(_draw(lanes, lane, _RIVAL) * 2**30)
    for seat in range(PLAYERS):
        lanes.traces[lane * PLAYERS + seat] = 0
    for i in range(PLAYERS * MEMORY):
        lanes.memories[lane * PLAYERS * MEMORY + i] = 0


def deal_all(lanes: Any, orders: Any) -> int:
    for lane in range(len(lanes.seed)):
        deal(lanes, lane, orders)
    return 0


def _margin(scores: Any, lane: int, seat: int) -> float:
    others = 0.0
    for other in range(PLAYERS):
        others += scores[lane * PLAYERS + other] if other != seat else 0.0
    return scores[lane * PLAYERS + seat] - others / max(PLAYERS - 1, 1)


def _draw(lanes: Any, lane: int, purpose: int) -> float:
    return shift_right(mix(add(lanes.seed[lane] ^ DICE, 8 * lanes.steps[lane] + purpose)), 11) * 2.0**-53
