"""The operations behind `slots`. Each uses one of the game's optional hooks, or makes do without it."""

import math
from typing import Any

from outplay.engine import operations
from outplay.engine import slots as game_slots
from outplay.engine.machine import Toolkit
from outplay.engine.margins import margin_among
from outplay.errors import OutplayError
from outplay.game import Game, spec_of
from outplay.search import slots
from outplay.search.chance import Enumerator


def toolkit_for(game: Game) -> Toolkit:
    name = type(game).__name__
    if spec_of(game).hidden:
        raise OutplayError(
            f"{name} is declared with hidden=True, and a search would see what its players may not, such as the order"
            " of a deck. Train an agent for it with `outplay train`."
        )
    if game._outplay_bridge:
        raise OutplayError(f"A search has to copy positions, and those of {name} cannot be. Use `outplay train`.")

    def hooked(hook: str, using: Any, without: Any) -> Any:
        return using if has_hook(game, hook) else without

    wanted: dict[str, Any] = {
        name: operation for name, operation in operations.PLAYING.items() if name != "observe"
    } | {
        "begin_outcomes": _begin_outcomes,
        "next_outcome": lambda rng: rng.advance(),
        "outcome_weight": lambda rng: rng.weight(),
        "was_sampled": lambda rng: rng.sampled,
        "all_actions": _legal_actions,
        "good_actions": hooked("search_actions", search_actions, _legal_actions),
        "margin": _margin,
        "estimate": hooked("heuristic", heuristic, _margin),
        "final_value": hooked("search_value", search_value, _margin),
        "lowest": hooked("search_bounds", lambda game: float(game.search_bounds()[0]), lambda game: -math.inf),
        "highest": hooked("search_bounds", lambda game: float(game.search_bounds()[1]), lambda game: math.inf),
        "promise": hooked("search_order", lambda game: float(game.search_order()), lambda game: 0.0),
        "own_key": hooked("search_key", lambda game: int(game.search_key()), lambda game: 0),
    }
    # The streams' operations come first, since they decide what a draw in `step` does.
    return Toolkit({"begin_outcomes": wanted.pop("begin_outcomes")} | wanted, (game_slots, slots), Enumerator)


def has_hook(game: Game, name: str) -> bool:
    return callable(getattr(type(game), name, None))


def _begin_outcomes(rng: Enumerator, limit: int, samples: int) -> None:
    rng.begin(limit, samples)


def _legal_actions(game: Game, into: Any, first: int) -> int:
    count = 0
    for action in range(len(game._outplay_spec.names)):
        into[first + count] = action
        count += bool(game.legal(action))
    return count


def search_actions(game: Any, into: Any, first: int) -> int:
    count, most = 0, len(game._outplay_spec.names)
    for action in game.search_actions():
        if not 0 <= action < most or count == most:
            raise ValueError("search_actions must give each action's number at most once")
        into[first + count] = action
        count += 1
    return count


def _margin(game: Game, seat: int) -> float:
    return float(margin_among(game.score, seat))


def heuristic(game: Any, seat: int) -> float:
    value = float(game.heuristic())
    if value != value:
        raise ValueError("the heuristic is NaN")
    return value if seat == game.player else -value / max(len(game.score) - 1, 1)


def search_value(game: Any, seat: int) -> float:
    value = float(game.search_value(seat))
    if not abs(value) < math.inf:
        raise ValueError("search_value is NaN or infinite")
    return value
