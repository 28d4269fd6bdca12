"""Running a game as the Python that it is."""

import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine import operations, slots
from outplay.engine.blame import blaming
from outplay.engine.copying import copy_game
from outplay.engine.machine import Binder, Machine
from outplay.errors import GameError
from outplay.game import Game
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings, is_native, link
from outplay.native.primitives import Fault
from outplay.native.structs import Struct
from outplay.rng import Rng


class InterpretedMachine(Machine):
    compiled = False

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.start = [game]
        self._operations: Bindings = {
            slots.copy: _copy,
            slots.reset: lambda game, rng, _: operations.reset(game, rng),
            slots.step: lambda game, action, rng, _: operations.step(game, action, rng),
            slots.legal: lambda game, action, _: game.legal(action),
            slots.observe: self._observer(),
            slots.mover: lambda game, _: operations.mover(game),
            slots.score: _checked_score,
            slots.winner: lambda game, _: operations.winner(game),
            slots.restart: lambda rng, seed, _: operations.restart(rng, seed),
            slots.below: lambda rng, count, _: operations.below(rng, count),
        }

    def games(self, count: int) -> Any:
        return [None] * count

    def streams(self, count: int) -> Any:
        return [Rng() for _ in range(count)]

    def scratch(self) -> Any:
        return None

    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> Binder:
        filled = {**self.sizes, **self._operations, **(bindings or {})}

        def finish(original: Any, copy: Callable[[], Any]) -> Any:
            if original in self._operations.values() or original.__module__ == "outplay.bits":
                return original
            return _NativeCall(Kernel(original, filled)) if is_native(original) else copy()

        linked = link(function, filled, finish)

        def bind(*arguments: Any) -> Callable[[], int]:
            views = [_quick_view(argument) for argument in arguments]

            def call() -> int:
                with blaming(self.game):
                    try:
                        return linked(*views)
                    except Fault:
                        raise GameError(
                            operations.place_of(self.game, "legal"), operations.NO_LEGAL_ACTION + "."
                        ) from None

            return call

        return bind

    def as_object(self, games: Any, index: int) -> Game:
        return copy_game(games[index])

    def _observer(self) -> Callable[..., None]:
        shape, size = self.spec.observation, self.spec.inputs

        def observe(game: Game, out: Any, start: int, stride: int, _: None) -> None:
            seen = np.zeros(shape, np.float32)
            game.observe(seen)
            flat = seen.ravel()
            if not math.isfinite(np.dot(flat, flat)) and not np.isfinite(flat).all():
                raise GameError(operations.place_of(game, "observe"), "an observation is NaN or infinite.")
            out.obj[start : start + size * stride : stride] = flat

        return observe


def _copy(targets: Any, to: int, sources: Any, source: int) -> None:
    targets[to] = copy_game(sources[source])


def _checked_score(game: Game, seat: int, _: None) -> float:
    if not isinstance(game.score, np.ndarray | list):
        raise GameError(operations.place_of(game, "step"), "self.score must stay an array. Write `self.score[0] += 1`.")
    if not math.isfinite(score := operations.score(game, seat)):
        raise GameError(operations.place_of(game, "step"), "a score becomes NaN or infinite.")
    return score


def _quick_view(argument: Any) -> Any:
    """Python indexes a memoryview several times as fast as an array, and gets its own numbers from it."""
    if isinstance(argument, Struct):
        arrays = {name: _quick_view(array) for name, array in vars(argument).items() if name != "memory"}
        return types.SimpleNamespace(obj=argument, **arrays)
    return memoryview(argument) if isinstance(argument, np.ndarray) else argument  # type: ignore[arg-type]


class _NativeCall:
    """A part of a kernel that does not touch the game, and so is still compiled. It takes only arrays and structs."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._bound_to: tuple[int, ...] = ()

    def __call__(self, *views: Any) -> int:
        if (identities := tuple(map(id, views))) != self._bound_to:
            self._views, self._bound_to = views, identities
            self._call = self._kernel.bind(*(view.obj for view in views))
        return self._call()
