"""`to_gymnasium`, `to_vector_env` and `to_pettingzoo`. Each imports its library only when it is called."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from outplay.engine.match import Player, RandomPlayer
from outplay.engine.runner import Runner
from outplay.errors import import_extra
from outplay.runs.catalog import GameSource, resolve_game
from outplay.runs.environments.conventions import Illegal
from outplay.runs.players import PlayerSource, seat_opponents
from outplay.settings import whole_number

if TYPE_CHECKING:
    from gymnasium.vector import VectorEnv

    from outplay.runs.environments.single import GameEnv
    from outplay.runs.environments.turns import TurnsEnv

MOST_COPIES = 1_000_000


def to_gymnasium(
    game: GameSource,
    *,
    vs: PlayerSource | None = None,
    seat: int | None = None,
    illegal: Illegal = "replace",
    render_mode: str | None = None,
    rules: Mapping[str, Any] | None = None,
    compiled: bool = True,
) -> GameEnv:
    """One seat of a game as a Gymnasium environment. A reward is the change in that seat's margin.

    Args:
        vs: Who fills the other seats. The default is random play.
        seat: The learner's seat, from 0. By default it changes from game to game.
        illegal: `replace` plays the first legal action in place of an illegal one, and `raise` refuses it.
        render_mode: `ansi` or `rgb_array`.
        rules: For a game that is given by its name or its class.
    """
    import_extra("gymnasium", "gym")
    from outplay.runs.environments.single import GameEnv

    return GameEnv(*_seated(game, rules, vs, seat, compiled), illegal, render_mode)


def to_vector_env(
    game: GameSource,
    count: int,
    *,
    vs: PlayerSource | None = None,
    seat: int | None = None,
    illegal: Illegal = "replace",
    render_mode: str | None = None,
    rules: Mapping[str, Any] | None = None,
    compiled: bool = True,
) -> VectorEnv[Any, Any, Any]:
    """`count` copies of `to_gymnasium(game, ...)` as a Gymnasium vector environment.

    One call of machine code steps them all, unless they render or the opponent is not random.
    """
    gymnasium = import_extra("gymnasium", "gym")
    from outplay.runs.environments.single import GameEnv
    from outplay.runs.environments.vector import GameVectorEnv

    count = whole_number("count", count, 1, MOST_COPIES)
    runner, opponent, seat = _seated(game, rules, vs, seat, compiled)
    if render_mode is None and type(opponent) is RandomPlayer:
        return GameVectorEnv(runner, count, seat, illegal)
    return gymnasium.vector.SyncVectorEnv([lambda: GameEnv(runner, opponent, seat, illegal, render_mode)] * count)


def to_pettingzoo(
    game: GameSource,
    *,
    illegal: Illegal = "replace",
    render_mode: str | None = None,
    rules: Mapping[str, Any] | None = None,
    compiled: bool = True,
) -> TurnsEnv:
    """A game as a turn-based PettingZoo environment. The arguments are those of `to_gymnasium`."""
    import_extra("pettingzoo", "pettingzoo")
    from outplay.runs.environments.turns import TurnsEnv

    return TurnsEnv(Runner(resolve_game(game, rules), compiled), illegal, render_mode)


def _seated(
    game: GameSource, rules: Mapping[str, Any] | None, vs: PlayerSource | None, seat: int | None, compiled: bool
) -> tuple[Runner, Player, int | None]:
    made, (opponent,) = seat_opponents(game, rules, vs)
    runner = Runner(made, compiled)
    return runner, opponent, None if seat is None else whole_number("seat", seat, 0, runner.spec.players - 1)
