"""Running a game as the Python that it is."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine import operations, slots
from outplay.engine.blame import blaming
from outplay.engine.copying import copy_game
from outplay.engine.machine import Binder, Machine, Toolkit
from outplay.errors import GameError
from outplay.game import Game
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings, is_native, is_python, link
from outplay.native.primitives import Fault
from outplay.native.views import NativeCall, view_of


class InterpretedMachine(Machine):
    compiled = False

    def __init__(self, game: Game, toolkit: Toolkit) -> None:
        super().__init__(game, toolkit)
        self.start = [game]
        self._operations: Bindings = {
            **{toolkit.slot(name): _without_scratch(operation) for name, operation in toolkit.operations.items()},
            slots.copy: _copy,
            slots.legal: lambda game, action, _: game.legal(action),
            slots.observe: self._observer(),
            slots.score: _checked_score,
        }

    def games(self, count: int) -> Any:
        return [None] * count

    def streams(self, count: int) -> Any:
        return [self.toolkit.rng() for _ in range(count)]

    def scratch(self) -> Any:
        return None

    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> Binder:
        filled = {**self.sizes, **self._operations, **(bindings or {})}

        def finish(original: Any, copy: Callable[[], Any]) -> Any:
            if original in self._operations.values() or original.__module__ == "outplay.bits" or is_python(original):
                return original
            return NativeCall(Kernel(original, filled)) if is_native(original) else copy()

        linked = link(function, filled, lambda original, copy: self.stand_in(original, finish(original, copy)))

        def bind(*arguments: Any) -> Callable[[], int]:
            views = [view_of(argument) for argument in arguments]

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

    def stand_in(self, original: Any, linked: Any) -> Any:
        """What a kernel calls for one of its functions. A subclass may wrap it, to watch the kernel at work."""
        return linked

    def put(self, games: Any, index: int, game: Game) -> None:
        games[index] = copy_game(game)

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


def _without_scratch(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: operation(*arguments[:-1])


def _copy(targets: Any, to: int, sources: Any, source: int) -> None:
    targets[to] = copy_game(sources[source])


def _checked_score(game: Game, seat: int, _: None) -> float:
    if not math.isfinite(score := operations.score(game, seat)):
        raise GameError(operations.place_of(game, "step"), "a score becomes NaN or infinite.")
    return score
