"""`play`: a person takes a seat, in the terminal."""

import contextlib
import re
import sys
from collections.abc import Mapping
from typing import Any

import typer
from rich.console import Console
from rich.text import Text

from outplay.engine.match import Match
from outplay.engine.runner import Runner
from outplay.errors import unknown
from outplay.runs.catalog import GameSource
from outplay.runs.players import PlayerSource, seat_opponents
from outplay.runs.scene import Scene
from outplay.runs.watching import Replay, new_match
from outplay.settings import whole_number

_ARROWS = {
    ("\x1b[A", "\x1bOA", "àH", "w"): ("up", "ahead", "north"),
    ("\x1b[B", "\x1bOB", "àP", "s"): ("down", "south"),
    ("\x1b[C", "\x1bOC", "àM", "d"): ("right", "east"),
    ("\x1b[D", "\x1bOD", "àK", "a"): ("left", "west"),
}


class Person:
    """Steers by the arrow keys where every action is a direction, and otherwise types each action's name."""

    def __init__(self, names: tuple[str, ...], console: Console) -> None:
        self._names, self._console = names, console
        self._unread: list[str] = []
        lowered = [name.lower() for name in names]
        self._keys = {
            key: lowered.index(name)
            for keys, ways in _ARROWS.items()
            for key in keys
            for name in ways
            if name in lowered
        }
        self.uses_keys = sys.stdin.isatty() and len(set(self._keys.values())) == len(names)

    def choose(self, match: Match) -> int:
        if self.uses_keys:
            self._console.clear()
        self._console.print(Scene.of(match, secrets=False).text(self._console))
        return self._pressed(match) if self.uses_keys else self._typed(match)

    def _pressed(self, match: Match) -> int:
        self._console.print("Arrow keys or WASD to move, q to quit.")
        while (key := self._next_key()) != "q":
            if key in self._keys and match.legal[self._keys[key]]:
                return self._keys[key]
        raise EOFError

    def _next_key(self) -> str:
        if not self._unread:  # Keys that are pressed in quick succession arrive together.
            self._unread = re.findall(r"\x1b[\[O].|à.|.", typer.getchar(), re.DOTALL)
        return self._unread.pop(0) if self._unread else "q"

    def _typed(self, match: Match) -> int:
        allowed = {self._names[action]: int(action) for action in match.legal.nonzero()[0]}
        while True:
            typed = self._console.input(Text(f"Your move ({', '.join(allowed)}, or quit): ")).strip()
            exact = [name for name in self._names if name == typed] or [
                n for n in self._names if n.lower() == typed.lower()
            ]
            if not exact and typed.lower() in ("q", "quit"):
                raise EOFError
            fits = exact or [name for name in allowed if typed and name.lower().startswith(typed.lower())]
            if len(fits) == 1 and fits[0] in allowed:
                return allowed[fits[0]]
            self._console.print(
                Text(f"{typed} is not legal now." if len(exact) == 1 else str(unknown("move", typed, allowed)))
            )


def play(
    game: GameSource,
    *,
    vs: PlayerSource | None = None,
    seat: int = 0,
    rules: Mapping[str, Any] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    compiled: bool = True,
    console: Console | None = None,
) -> Replay:
    """Play one game in the terminal. `vs` fills the other seats, and the default is random play."""
    made, (opponent,) = seat_opponents(game, rules, vs, threads=threads)
    match, console = new_match(Runner(made, compiled), seed), console or Console()
    seat = whole_number("seat", seat, 0, match.spec.players - 1)
    person = Person(match.spec.names, console)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        mover = match.player
        for action in match.play([person if each == seat else opponent for each in range(match.spec.players)]):
            if mover != seat:
                console.print(Text(f"Player {mover} plays {match.spec.names[action]}."))
            mover = match.player
        console.print(Scene.of(match).text(console))
    return Replay.of(match)
