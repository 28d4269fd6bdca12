"""A search trusts a game's hooks, so they are compared here with plain minimax, from the ends of random games."""

import contextlib
import math
import operator
import time
from collections.abc import Iterator
from typing import Any

from outplay.checking.states import first_difference
from outplay.engine.blame import blaming
from outplay.engine.copying import copy_game
from outplay.engine.margins import margin_among
from outplay.engine.match import Match, RandomPlayer
from outplay.engine.operations import place_of
from outplay.engine.runner import Runner
from outplay.errors import GameError
from outplay.rng import Rng
from outplay.search.toolkit import has_hook, toolkit_for

_LIVE_HOOKS = ("heuristic", "search_actions", "search_key", "search_order", "search_bounds")
_MOST_GAMES, _MOST_MOVES, _MOST_POSITIONS = 100, 500, 150  # The last is for one minimax.
_TOLERANCE = 1e-9


class _TooHard(Exception):
    """Minimax met chance, or too many positions."""


def problems_with_hooks(runner: Runner, seed: int, seconds: float) -> Iterator[str]:
    game, spec = runner.game, runner.spec
    if spec.hidden or not any(has_hook(game, hook) for hook in (*_LIVE_HOOKS, "search_value")):
        return
    examiner, match, deadline = _Examiner(), Match(Runner(game, compiled=False)), time.monotonic() + seconds
    try:
        for game_seed in range(seed, seed + _MOST_GAMES):
            match.reset(game_seed)
            positions = list[Any]()
            while not match.finished and len(positions) < _MOST_MOVES:
                positions.append(match.position())
                match.step(RandomPlayer().choose(match))
            for position in positions[:: len(positions) // 20 + 1]:
                _answers(position, watching=True)
            with contextlib.suppress(_TooHard):
                for position in reversed(positions if spec.players <= 2 else []):
                    examiner.solve(position)
            if time.monotonic() > deadline:
                break
    except GameError as fault:
        yield str(fault)
    if runner.machine.compiled and (refusal := runner.companion(toolkit_for).refusal):
        yield f"A search runs uncompiled, which is about 100 times slower. {refusal}"


def _answers(game: Any, watching: bool = False) -> dict[str, Any]:
    """What each hook says of a live position, once that is known to be well formed."""
    answers: dict[str, Any] = {}
    for hook in filter(lambda hook: has_hook(game, hook), _LIVE_HOOKS):
        twin = copy_game(game) if watching else game
        with blaming(game, hook):
            answers[hook] = answer = _READERS[hook](getattr(twin, hook)())
        if watching and (name := first_difference(twin, game)):
            raise _fault(game, hook, f"changes self.{name}. Only step and reset may")
        if hook == "search_actions":
            allowed = set(_legal_actions(game))
            if not answer or len(set(answer)) < len(answer) or not allowed.issuperset(answer):
                raise _fault(game, hook, f"gives {answer}. It must give some of the legal {sorted(allowed)}, once each")
        elif answer != answer:
            raise _fault(game, hook, "gives NaN")
    return answers


def _pair(bounds: Any) -> tuple[float, float]:
    low, high = bounds
    return float(low), float(high)


_READERS: dict[str, Any] = dict(zip(_LIVE_HOOKS, (float, list, operator.index, float, _pair), strict=True))


class _Examiner:
    def __init__(self) -> None:
        self._value_by_key: dict[int, float] = {}

    def solve(self, game: Any) -> None:
        self._positions_left = _MOST_POSITIONS
        self._value(game)

    def _value(self, game: Any) -> float:
        """The first player's, under perfect play."""
        if game.over:
            return _final_value(game)
        sign = -1 if game.player else 1
        worths = {action: sign * self._value(self._after(game, action)) for action in _legal_actions(game)}
        if not worths:
            raise _TooHard  # Random play reports this.
        best, answers = max(worths.values()), _answers(game)
        low, high = answers.get("search_bounds", (-math.inf, math.inf))
        if not low - _TOLERANCE <= best <= high + _TOLERANCE:
            raise _fault(game, "search_bounds", f"gives ({low:g}, {high:g}) where the exact value is {best + 0:g}")
        if max(worths[action] for action in answers.get("search_actions", worths)) < best - _TOLERANCE:
            raise _fault(game, "search_actions", f"leaves out the best action, {max(worths, key=worths.__getitem__)}")
        if (key := answers.get("search_key")) is not None:
            if abs(self._value_by_key.setdefault(key, sign * best) - sign * best) > _TOLERANCE:
                raise _fault(game, "search_key", f"gives {key} for two positions whose values differ")
        return sign * best

    def _after(self, game: Any, action: int) -> Any:
        self._positions_left -= 1
        child, rng = copy_game(game), Rng(0)
        with blaming(game, "step"):
            child.step(action, rng)
        if self._positions_left < 0 or vars(rng) != vars(Rng(0)):
            raise _TooHard
        return child


def _final_value(game: Any) -> float:
    if not has_hook(game, "search_value"):
        return float(margin_among(game.score, 0))
    with blaming(game, "search_value"):
        values = [float(game.search_value(seat)) for seat in range(len(game.score))]
    if not math.isfinite(sum(values)) or (len(values) == 2 and abs(sum(values)) > _TOLERANCE):
        raise _fault(game, "search_value", f"gives {values}. They must be finite, and for two players add up to 0")
    return values[0]


def _legal_actions(game: Any) -> list[int]:
    with blaming(game, "legal"):
        return [action for action in range(game._outplay_spec.actions) if game.legal(action)]


def _fault(game: Any, hook: str, problem: str) -> GameError:
    return GameError(place_of(game, hook), f"{hook} {problem}.")
