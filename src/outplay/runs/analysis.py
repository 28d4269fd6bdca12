"""`move` and `solve`: the best move in a position, and its exact value."""

import math
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outplay.engine.match import Match, Player
from outplay.engine.runner import Runner
from outplay.engine.threads import thread_count
from outplay.errors import OutplayError
from outplay.rng import Rng
from outplay.runs.agent import Agent
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.crews import counted, share_out
from outplay.runs.moves import Listed, Moves, parse_moves, play_moves, read_positions
from outplay.runs.players import PlayerSource, seat_players
from outplay.search.perfect import Perfect, Unsolved
from outplay.search.searcher import Analysis, Searcher
from outplay.search.toolkit import toolkit_for
from outplay.seeds import checked_seed

_SECONDS_BETWEEN_REPORTS = 2.0


@dataclass(frozen=True)
class Move:
    """`value` is the mover's, on the agent's own scale, and `exact` says whether the search reached every ending.

    `values`, by action name, and `line` are filled in when they are asked for.
    """

    action: int
    name: str
    value: float | None
    exact: bool
    nodes: int
    depth: int | None
    values: dict[str, float]
    line: list[str]


@dataclass(frozen=True)
class Solution:
    """If time or memory ran out, only `low` and `high` are known, if those are, and `unsolved` says why."""

    outcome: str | None
    value: float | None
    action: int | None = None
    name: str | None = None
    nodes: int = 0
    low: float | None = None
    high: float | None = None
    unsolved: str | None = None


@dataclass(frozen=True)
class Blunders:
    """`lines` are those of the positions in which the agent's move worsens the win, draw or loss."""

    positions: int
    errors: int
    lines: list[int] = field(default_factory=list)


def move(
    agent: PlayerSource,
    game: GameSource,
    moves: Moves = "",
    *,
    explain: bool = False,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
) -> Move:
    """The agent's move after `moves`, which are names or action numbers. Chance in them follows `seed`.

    Args:
        explain: Also find each action's value, and the line that a search expects.
    """
    made, (player,) = seat_players(game, rules, agent, threads=threads)
    match = _match_after(Runner(made, compiled), moves, seed)
    if match.player < 0:
        raise OutplayError("The game is over after these moves, so there is no move to find.")
    catch_up(player, match)
    ratings = player.ratings(match) if explain and isinstance(player, Agent) else None
    found = player.analyse(match, explain) if isinstance(player, Searcher) else Analysis(player.choose(match))
    if ratings is not None:
        found.values = {action: float(ratings[action]) for action in match.legal.nonzero()[0]}
    names = match.spec.names
    values, line = (
        {names[action]: found.values[action] for action in sorted(found.values)},
        [names[a] for a in found.line],
    )
    return Move(found.action, names[found.action], found.value, found.exact, found.nodes, found.depth, values, line)


def solve(
    game: GameSource,
    moves: Moves = "",
    *,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
    progress: bool = False,
    **settings: Any,
) -> Solution:
    """The mover's value under perfect play, and a move that keeps it.

    Args:
        **settings: `seconds` to give up after, and `memory` in megabytes.
    """
    match, solver = _match_after(Runner(resolve_game(game, rules), compiled), moves, seed), Perfect(threads, **settings)
    solver.prepare(match.runner)
    if progress:
        _report_progress(solver)
    try:
        if match.player < 0:
            return _solved(_final_value(match))
        found = solver.analyse(match)
    except Unsolved as error:
        return _unsolved(error, solver.nodes)
    assert found.value is not None
    return _solved(found.value, found.action, match.spec.names[found.action], found.nodes)


def solve_positions(
    game: GameSource,
    positions: str | os.PathLike[str],
    *,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
    **settings: Any,
) -> Iterator[tuple[Listed, Solution]]:
    """Each position in a file with its value, in order and as soon as it is found. `seconds` is for each position."""
    runner = Runner(resolve_game(game, rules), compiled)
    toolkit_for(runner.game)
    listed, solver = read_positions(positions, Match(runner), checked_seed(seed)), Perfect(1, **settings)

    def find(match: Match, crew: Sequence[Perfect], position: Listed) -> tuple[Listed, Solution]:
        play_moves(match, position.actions, seed)
        crew[0].prepare(runner)
        before = crew[0].nodes
        try:
            value = _final_value(match) if match.player < 0 else crew[0].value(match)
            return position, _solved(value, nodes=crew[0].nodes - before)
        except Unsolved as error:
            return position, _unsolved(error, crew[0].nodes - before)

    return share_out(runner, [solver], find, listed, thread_count(threads))


def count_errors(
    agent: PlayerSource,
    game: GameSource,
    positions: str | os.PathLike[str],
    *,
    rules: Mapping[str, Any] | None = None,
    seed: int = 0,
    threads: int | None = None,
    compiled: bool = True,
    progress: bool = False,
) -> Blunders:
    """Count the positions in which the agent's move worsens the win, draw or loss. The file's values are trusted."""
    made, (player,) = seat_players(game, rules, agent)
    runner = Runner(made, compiled)
    toolkit_for(made)
    listed = read_positions(positions, Match(runner), checked_seed(seed))

    def errs(match: Match, crew: Sequence[Any], position: Listed) -> bool:
        play_moves(match, position.actions, seed)
        if match.finished:
            raise OutplayError(f"{positions}, line {position.line}: the game is over, so there is no move to judge.")
        own, solver = crew
        match.dice = Rng(seed + position.line)  # So that a random player does not repeat itself.
        before = solver.value(match, outcome_only=True) if position.value is None else position.value
        return before >= 0 and np.sign(solver.outcome_after(match, own.choose(match))) < np.sign(before)

    verdicts = counted(
        share_out(runner, [player, Perfect(1)], errs, listed, thread_count(threads)), len(listed), "Positions", progress
    )
    lines = [position.line for position, is_error in zip(listed, verdicts, strict=True) if is_error]
    return Blunders(len(listed), len(lines), lines)


def _match_after(runner: Runner, moves: Moves, seed: int) -> Match:
    actions, match = parse_moves(moves, runner.spec.names), Match(runner)
    play_moves(match, actions, checked_seed(seed))
    return match


def catch_up(player: Player, match: Match) -> None:
    """Show an agent with a memory the positions that led to this one."""
    if isinstance(player, Agent) and player.layout.memory:
        moves = match.moves
        match.reset(match.seed)
        for action in moves:
            player.choose(match)
            match.step(action)


def _final_value(match: Match) -> float:
    """For whoever the game left as the player to move."""
    end = match.position()
    return toolkit_for(end).operations["final_value"](end, end.player % match.spec.players) + 0.0


def _solved(value: float, action: int | None = None, name: str | None = None, nodes: int = 0) -> Solution:
    value = int(value) if value.is_integer() else value
    return Solution("win" if value > 0 else "loss" if value < 0 else "draw", value, action, name, nodes, value, value)


def _unsolved(error: Unsolved, nodes: int) -> Solution:
    low, high = (float(bound) if math.isfinite(bound) else None for bound in (error.low, error.high))
    return Solution(None, None, nodes=nodes, low=low, high=high, unsolved=str(error))


def _report_progress(solver: Perfect) -> None:
    began = time.monotonic()
    due = began + _SECONDS_BETWEEN_REPORTS

    def report() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            due = now + max(_SECONDS_BETWEEN_REPORTS, (now - began) / 10)
            low, high = solver.bounds
            known = f", value from {low:g} to {high:g}" if math.isfinite(low) or math.isfinite(high) else ""
            print(f"{now - began:.0f} s, {solver.nodes:,} positions{known}", file=sys.stderr)

    solver.on_progress = report
