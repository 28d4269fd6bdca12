"""The kernel that steps every game of a vector environment, with random players in the other seats."""

from typing import Any

from outplay.engine.lanes import CUT_SHORT, DICE, ending_of
from outplay.engine.margins import margin_among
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
from outplay.native.primitives import Floats, Ints, require
from outplay.runs.environments.conventions import MOST_DEALS, SEEDS, SEQUEL

# The rows of `table`, which has a column for each game. TURNS counts the learner's moves, and MOVES everyone's.
ROWS = 9
COMMAND, FIXED_SEAT, SEAT, SEED, TURNS, MOVES, TERMINATED, TRUNCATED, ILLEGAL = range(ROWS)
NEXT_GAME, THIS_SEED, WAIT = -1, -2, -3  # The commands that are not actions.
ANY_SEAT = -1
NEVER_TO_MOVE = -1


def step_all(
    start: Any, games: Any, rngs: Any, scratch: Any, table: Ints, scores: Any, margins: Any, seen: Floats, masks: Any
) -> int:
    """Carry out each game's command. Gives the most turns of any game, or NEVER_TO_MOVE.

    `rngs` has each game's stream, then each game's for its random players. `seen` is the observations end to end.
    `scores` is room for one game's.
    """
    count, most_turns = len(margins), 0
    for index in range(count):
        command, rng, dice = table[COMMAND, index], rngs[index], rngs[count + index]
        if command >= 0:
            allowed = masks[index, command]
            table[ILLEGAL, index] = 1 - allowed
            step(games[index], command if allowed else _nth_legal(masks, index, 0), rng, scratch)
            table[MOVES, index] += 1
            table[TURNS, index] += 1
            _let_others_play(games[index], rng, dice, scratch, table, masks, index)
            for seat in range(PLAYERS):
                scores[seat] = score(games[index], seat, scratch)
            margins[index] = margin_among(scores, table[SEAT, index])
        elif command != WAIT:
            if not _deal(start, games, rng, dice, scratch, table, masks, index):
                return NEVER_TO_MOVE
            margins[index] = 0.0
        if command != WAIT:
            _show(games[index], scratch, table, seen, masks, index)
        most_turns = max(most_turns, table[TURNS, index])
    return most_turns


def _deal(start: Any, games: Any, rng: Any, dice: Any, scratch: Any, table: Ints, masks: Any, index: int) -> bool:
    """Start a game in which the learner gets a move."""
    for deal in range(MOST_DEALS):
        if deal > 0 or table[COMMAND, index] == NEXT_GAME:
            restart(dice, table[SEED, index] ^ SEQUEL, scratch)
            table[SEED, index] = below(dice, SEEDS, scratch)
        seed, seat = table[SEED, index], table[FIXED_SEAT, index]
        table[SEAT, index] = seed % PLAYERS if seat == ANY_SEAT else seat
        table[MOVES, index] = table[TURNS, index] = table[ILLEGAL, index] = 0
        copy(games, index, start, 0)
        restart(rng, seed, scratch)
        restart(dice, seed ^ DICE, scratch)
        reset(games[index], rng, scratch)
        _let_others_play(games[index], rng, dice, scratch, table, masks, index)
        if not (table[TERMINATED, index] or table[TRUNCATED, index]):
            return True
    return False


def _let_others_play(game: Any, rng: Any, dice: Any, scratch: Any, table: Ints, masks: Any, index: int) -> None:
    player = mover(game, scratch)
    while PLAYERS > 1 and player >= 0 and player != table[SEAT, index] and table[MOVES, index] < MAX_STEPS:
        pick = below(dice, _list_legal(game, scratch, masks, index), scratch)
        step(game, _nth_legal(masks, index, pick), rng, scratch)
        table[MOVES, index] += 1
        player = mover(game, scratch)
    finished = player < 0 or table[MOVES, index] >= MAX_STEPS
    cut_short = ending_of(player, winner(game, scratch)) == CUT_SHORT
    table[TERMINATED, index] = 1 if finished and not cut_short else 0
    table[TRUNCATED, index] = 1 if finished and cut_short else 0


def _show(game: Any, scratch: Any, table: Ints, seen: Floats, masks: Any, index: int) -> None:
    if mover(game, scratch) == table[SEAT, index]:
        for place in range(index * INPUTS, (index + 1) * INPUTS):
            seen[place] = 0.0
        observe(game, seen, index * INPUTS, 1, scratch)
        _list_legal(game, scratch, masks, index)
    else:
        for action in range(ACTIONS):
            masks[index, action] = 0


def _list_legal(game: Any, scratch: Any, masks: Any, index: int) -> int:
    count = 0
    for action in range(ACTIONS):
        masks[index, action] = 1 if legal(game, action, scratch) else 0
        count += masks[index, action]
    require(count > 0, STUCK)
    return count


def _nth_legal(masks: Any, index: int, skipped: int) -> int:
    for action in range(ACTIONS):
        skipped -= masks[index, action]
        if skipped < 0:
            return action
    return 0
