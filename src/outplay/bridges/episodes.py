"""Lending environments to games. Making one is slow, and copying one is slow or impossible."""

from collections.abc import Callable
from typing import Any


class Pool:
    """Environments that no game is using. `make` takes arguments beyond the rules, such as `render_mode`."""

    def __init__(self, make: Callable[..., Any]) -> None:
        self.make = make
        self.idle: list[Any] = []

    def take(self) -> Any:
        try:
            return self.idle.pop()
        except IndexError:
            return self.make()


class Episode:
    """An environment on loan, until no game refers to it. Its seed and its moves are enough to play it again."""

    __slots__ = ("_pool", "env", "moves", "seed", "seen")

    def __init__(self, pool: Pool, env: Any, seed: int) -> None:
        self._pool, self.env, self.seed = pool, env, seed
        self.moves: list[int] = []
        self.seen: Any = None  # The environment's last observation.

    def __del__(self) -> None:
        self._pool.idle.append(self.env)
