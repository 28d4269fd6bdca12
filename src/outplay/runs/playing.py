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
from outplay.runs.controls import Controls
from outplay.runs.players import PlayerSource, seat_opponents
from outplay.runs.scene import Scene
from outplay.runs.watching import Replay, new_match
from outplay.settings import whole_number

_CODES = {
    "up": ("\x1b[A", "\x1bOA", "àH"),
    "down": ("\x1b[B", "\x1bOB", "àP"),
    "right": ("\x1b[C", "\x1bOC", "àM"),
    "left": ("\x1b[D", "\x1bOD", "àK"),
    "space": (" ",),
}
_KEY_NAMES = {code: name for name, codes in _CODES.items() for code in codes}


class Person:
    """Steers by keys where there are arrows and every legal action has a key, and otherwise types actions' names."""

    def __init__(self, names: tuple[str, ...], console: Console) -> None:
        self._names, self._console = names, console
        self._unread: list[str] = []

    def choose(self, match: Match) -> int:
        scene = Scene.of(match, secrets=False)
        controls = Controls.of(scene.canvas, self._names)
        uses_keys = sys.stdin.isatty() and controls.steered and {*match.legal.nonzero()[0]} <= {*controls.keys.values()}
        if uses_keys:
            self._console.clear()
        self._console.print(scene.text(self._console))
        return self._pressed(match, controls) if uses_keys else self._typed(match)

    def _pressed(self, match: Match, controls: Controls) -> int:
        keys = controls.keys
        others = [f"{key} for {self._names[action]}" for key, action in keys.items() if action not in controls.steered]
        self._console.print(Text(", ".join(["Arrow keys or WASD to move", *others, "q to quit."])))
        while (key := self._next_key()) in keys or key != "q":
            if key in keys and match.legal[keys[key]]:
                return keys[key]
        raise EOFError

    def _next_key(self) -> str:
        if not self._unread:  # Keys that are pressed in quick succession arrive together.
            self._unread = re.findall(r"\x1b[\[O].|à.|.", typer.getchar(), re.DOTALL)
        if not self._unread:
            raise EOFError
        return _KEY_NAMES.get(code := self._unread.pop(0), code.lower())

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
