"""Random play in Python, watching for what the contract forbids and gathering what a learner would see."""

import inspect
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outplay.canvas import Canvas
from outplay.checking.states import first_difference, outside_chance
from outplay.engine import operations
from outplay.engine.blame import blaming, is_users
from outplay.engine.copying import copy_game
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.runner import Runner
from outplay.errors import GameError, Place
from outplay.game import Game, spec_of
from outplay.rng import Rng
from outplay.runs.scene import Scene

_LEAST_MOVES, _MOST_MOVES_A_GAME = 100, 500
_TOLERANCE = 1e-5
_OUTSIDE_CHANCE = "this draws chance from outside `rng`, so runs cannot be repeated. Use the `rng` of step and reset."


@dataclass
class Probe:
    """`faults` break the contract without stopping play."""

    faults: dict[str, GameError] = field(default_factory=dict)
    observations: list[np.ndarray] = field(default_factory=list)
    movers: set[int] = field(default_factory=set)
    ever_legal: Any = False


def probe(runner: Runner, seed: int, seconds: float) -> Probe:
    """Raises `GameError` for a fault that stops play."""
    python, fast = Match(Runner(runner.game, compiled=False), seed), Match(runner, seed)
    found, deadline = Probe(), time.monotonic() + seconds
    is_bridge = runner.game._outplay_bridge

    def has_time() -> bool:
        return time.monotonic() < deadline + 10 * seconds * (len(found.observations) < _LEAST_MOVES)

    for game_seed in range(seed, seed + 200):
        python.reset(game_seed)
        fast.reset(game_seed)
        if not is_bridge:
            _watch(found, runner.game, "reset", lambda game: game.reset(Rng(seed)))
        while not python.finished and len(python.moves) < _MOST_MOVES_A_GAME and has_time():
            found.observations.append(python.observation.ravel().copy())
            found.movers.add(python.player)
            found.ever_legal = found.ever_legal | python.legal
            action = RandomPlayer().choose(python)
            if not is_bridge and (len(found.observations) < 100 or len(found.observations) % 7 == 0):
                _examine(found, python.position(), action)
                _compare(found, python, fast)
                _draw(found, python)
            python.step(action)
            if runner.machine.compiled and not found.faults:
                fast.step(action)
        if not has_time():
            break
    return found


def _examine(found: Probe, game: Game, action: int) -> None:
    spec = spec_of(game)
    _watch(found, game, "step", lambda twin: twin.step(action, Rng(0)))
    _watch(found, game, "observe", lambda twin: twin.observe(np.zeros(spec.observation, np.float32)))
    _watch(found, game, "legal", lambda twin: [twin.legal(each) for each in range(min(spec.actions, 100))[::-1]])
    _watch(found, game, "draw", lambda twin: twin.draw(Canvas()))


def _draw(found: Probe, match: Match) -> None:
    kind = type(match.runner.game)
    if (kind.draw is not Game.draw or kind.__str__ is not object.__str__) and "drawing" not in found.faults:
        try:
            Scene.of(match)
        except GameError as fault:
            found.faults["drawing"] = fault


def _watch(found: Probe, game: Game, method: str, call: Callable[[Game], Any]) -> None:
    """Run one method on two copies of a position."""
    if method in found.faults:
        return
    place, first, second = operations.place_of(game, method), copy_game(game), copy_game(game)
    with blaming(game, method):
        before = outside_chance()
        returned = call(first)
        if method != "draw" and outside_chance() != before:
            found.faults[method] = GameError(
                _line_that_changes(game, call, lambda _: outside_chance()) or place, _OUTSIDE_CHANCE
            )
        elif method == "step" and isinstance(returned, tuple):
            found.faults[method] = GameError(
                place, "what step returns is ignored. Add to self.score, and set self.over."
            )
        elif method in ("step", "reset"):
            call(second)
            if name := first_difference(first, second):
                cause = "It takes chance or the time from outside `rng`, or keeps state outside `self`."
                found.faults[method] = GameError(
                    place, f"{method} gives self.{name} a different value each time. {cause}"
                )
        elif name := first_difference(first, game):
            line = _line_that_changes(game, call, lambda twin: first_difference(twin, game) == name)
            found.faults[method] = GameError(
                line or place, f"{method} changes self.{name}. Only step and reset may: move this there."
            )
        elif method == "observe" and returned is not None:
            found.faults[method] = GameError(
                place, "observe returns a value, which is ignored. Write into `out`: out[:] = ..."
            )


def _compare(found: Probe, python: Match, fast: Match) -> None:
    if fast.runner.machine.compiled and not found.faults:
        name = first_difference(python.position(), fast.position(), _TOLERANCE)
        seen_alike = np.allclose(python.observation, fast.observation, _TOLERANCE, _TOLERANCE)
        if name or not seen_alike or (python.legal != fast.legal).any():
            what = f"self.{name}" if name else "what a player sees"
            found.faults["compiled"] = GameError(
                operations.place_of(python.runner.game, "step"),
                f"compiled and uncompiled play differ in {what}, at move {len(python.moves)} with seed {python.seed}."
                " Unless the game magnifies rounding, this is a fault in Outplay: report it, and use --uncompiled.",
            )


def _line_that_changes(game: Game, call: Callable[[Game], Any], reading: Callable[[Game], Any]) -> Place | None:
    """The first of the game's own lines after which `reading` differs."""
    twin = copy_game(game)
    before, own_file = reading(twin), inspect.getsourcefile(type(game).step)
    lines: list[Place] = []

    def follow(frame: Any, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != own_file and not is_users(frame.f_code.co_filename):
            return None
        if reading(twin) == before:
            caller = (
                frame.f_back
                if event == "return" and frame.f_back.f_code.co_filename == frame.f_code.co_filename
                else frame
            )
            lines.append(Place(caller.f_code.co_filename, caller.f_lineno))
        return follow

    outer = sys.gettrace()
    sys.settrace(follow)
    try:
        call(twin)
    finally:
        sys.settrace(outer)
    return lines[-1] if lines else None
