"""The contract between a game and everything that plays it."""

import inspect
import math
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from outplay.canvas import Canvas
from outplay.errors import OutplayError
from outplay.rng import Rng

Observation = NDArray[np.float32]

NOBODY, CUT_SHORT_BY_GAME = -1, -2  # In place of a winner. A bridge uses the second when its environment truncates.
_PARAMETERS = {
    "step": ("action", "rng"),
    "observe": ("out",),
    "reset": ("rng",),
    "legal": ("action",),
    "draw": ("canvas",),
}
MOST_ACTIONS = 100_000
MOST_INPUTS = 10_000_000
MOST_PLAYERS = 1_000


class Spec(NamedTuple):
    """What a game declared. It is kept apart from the game's attributes, whose names the game may reuse."""

    names: tuple[str, ...]
    observation: tuple[int, ...]
    players: int
    max_steps: int
    hidden: bool
    per_action: bool

    @property
    def actions(self) -> int:
        return len(self.names)

    @property
    def inputs(self) -> int:
        return math.prod(self.observation)


class Game:
    """Subclass this, and write `__init__`, `step` and `observe`.

    The keyword arguments of `__init__` are the game's rules. The attributes that it leaves are the state that
    every game starts from. Only `step` and `reset` change the state.
    """

    _outplay_arguments: tuple[tuple[Any, ...], dict[str, Any]]
    _outplay_bridge = False  # True where another library holds the position, so it cannot be compiled or copied.

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        game = super().__new__(cls)
        game._outplay_arguments = args, kwargs
        return game

    def __init__(
        self,
        *,
        actions: int | Iterable[str],
        observation: int | Iterable[int],
        players: int = 1,
        max_steps: int = 10_000,
        hidden: bool = False,
        per_action: bool = False,
    ) -> None:
        """Declare the game.

        Args:
            actions: A count (named `0`, `1`, ...) or names.
            observation: The shape of the array that `observe` fills.
            players: The number of seats.
            max_steps: Play is cut short after this many moves. Between players that is a draw.
            hidden: True where a player may not see the whole state.
            per_action: True where the observation has a row for each action.
        """
        names = _action_names(actions)
        lengths = observation if isinstance(observation, Iterable) else (observation,)
        shape = tuple(_count("each length in observation", length, MOST_INPUTS) for length in lengths)
        _count("the size of the observation", math.prod(shape), MOST_INPUTS)
        if per_action and shape[:1] != (len(names),):
            raise OutplayError(
                f"With per_action=True, observation must start with {len(names)}, a row for each action."
            )
        self.actions: Any = names if isinstance(actions, Iterable) else len(names)
        self.observation = shape
        self.players = _count("players", players, MOST_PLAYERS)
        self.max_steps = _count("max_steps", max_steps, 2**62)
        self.hidden, self.per_action = bool(hidden), bool(per_action)
        self._outplay_spec = Spec(names, shape, self.players, self.max_steps, self.hidden, self.per_action)
        self._outplay_winner = NOBODY
        self.player = 0
        self.over = False
        self.score = np.zeros(self.players)

    def step(self, action: int, rng: Rng) -> None:
        """Play one move for `self.player`, and set `self.player` to whoever moves next."""
        raise NotImplementedError

    def observe(self, out: Observation) -> None:
        """Write what `self.player` sees into `out`, which starts as zeros."""
        raise NotImplementedError

    def reset(self, rng: Rng) -> None:
        """Random set-up, run on a fresh copy of the starting state."""

    def legal(self, action: int) -> bool:
        """Whether `self.player` may play `action`. A live position has at least one legal action."""
        return True

    def draw(self, canvas: Canvas) -> None:
        """Draw the position, for the terminal, GIFs and the studio. This is never compiled."""

    def win(self, player: int) -> None:
        """End the game with `player` as winner. With several players, they score 1 and the others 0."""
        if not 0 <= player < len(self.score):
            raise ValueError("win() takes a player's number, from 0 to players - 1")
        self.over = True
        self._outplay_winner = int(player)
        if len(self.score) > 1:
            for seat in range(len(self.score)):
                self.score[seat] = seat == player


def spec_of(game: Game) -> Spec:
    """What `game` declared, once it is known to keep the contract."""
    if not isinstance(game, Game):
        advice = f" Create one first: {game.__name__}()." if isinstance(game, type) else ""
        raise OutplayError(f"Expected an instance of a subclass of op.Game, not {game!r}.{advice}")
    name = type(game).__name__
    if "_outplay_spec" not in vars(game):
        raise OutplayError(f"{name}.__init__ must call super().__init__(actions=..., observation=...).")
    for method, signature in ("step", "step(self, action, rng)"), ("observe", "observe(self, out)"):
        if getattr(type(game), method) is getattr(Game, method):
            raise OutplayError(f"{name} has no {method} method. Add `def {signature}`.")
    for method in _PARAMETERS:
        if not callable(getattr(game, method)):
            raise OutplayError(f"{name} sets self.{method}, which hides the method of that name. Rename the attribute.")
    for method, names in _PARAMETERS.items():
        try:
            inspect.signature(getattr(game, method)).bind(*names)
        except TypeError:
            raise OutplayError(f"In {name}, write `def {method}({', '.join(('self', *names))})`.") from None
    spec = game._outplay_spec
    if not hasattr(game.player, "__index__"):
        raise OutplayError(f"{name} replaces self.player, which is the number of the player to move. Use another name.")
    score = game.score
    if not isinstance(score, np.ndarray) or score.shape != (spec.players,) or score.dtype != np.float64:
        raise OutplayError(f"{name} replaces self.score, an array of each player's score. Write `self.score[0] += 1`.")
    return spec


def rules_of(game: Game) -> dict[str, Any]:
    """The arguments that `game` was created with, defaults included."""
    args, kwargs = game._outplay_arguments
    signature = inspect.signature(type(game).__init__)
    bound = signature.bind(game, *args, **kwargs)
    bound.apply_defaults()
    rules: dict[str, Any] = {}
    for name, value in list(bound.arguments.items())[1:]:
        kind = signature.parameters[name].kind
        if kind is not inspect.Parameter.VAR_POSITIONAL:
            rules.update(value if kind is inspect.Parameter.VAR_KEYWORD else {name: value})
    return rules


def _count(what: str, value: Any, most: int) -> int:
    if not hasattr(value, "__index__") or not 1 <= operator.index(value) <= most:
        raise OutplayError(f"In super().__init__, {what} must be a whole number from 1 to {most:,}, not {value!r}.")
    return operator.index(value)


def _action_names(actions: int | Iterable[str]) -> tuple[str, ...]:
    if not isinstance(actions, Iterable):
        return tuple(map(str, range(_count("actions", actions, MOST_ACTIONS))))
    names = tuple(map(str, actions))
    _count("the number of actions", len(names), MOST_ACTIONS)
    if len(set(names)) < len(names):
        raise OutplayError("In super().__init__, two actions have the same name. Give each its own.")
    return names
