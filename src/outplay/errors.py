"""The errors that a user can cause, and can fix."""

import difflib
import importlib
import linecache
from collections.abc import Iterable
from typing import Any, NamedTuple


class OutplayError(Exception):
    """Bad input. The message names the cause and the fix, and the command exits with 2."""


class Place(NamedTuple):
    """A line of a user's source."""

    file: str
    line: int

    def describe(self, problem: str) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"{self.file}, line {self.line}: {problem}" + (f"\n    {source}" if source else "")


class GameError(OutplayError):
    """A fault in a game's own code."""

    def __init__(self, place: Place, problem: str) -> None:
        super().__init__(place, problem)
        self.place, self.problem = place, problem

    def __str__(self) -> str:
        return self.place.describe(self.problem)


class Uncompilable(GameError):
    """Valid Python that compiled code cannot follow. The game runs uncompiled instead."""


def unknown(kind: str, name: str, known: Iterable[str], advice: str = "") -> OutplayError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    name = name if len(name) <= 200 else f"{name[:200]}..."
    close = difflib.get_close_matches(name.lower(), names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    shown = names if len(names) <= 40 else [*names[:10], f"and {len(names) - 10} more"]
    choices = f" Choose from: {', '.join(shown)}." if names else " There are none."
    return OutplayError(f"Unknown {kind} {name!r}.{guess}{choices} {advice}".strip())


def import_extra(module: str, extra: str) -> Any:
    """A library that the base install lacks."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise OutplayError(
            f'This needs {module}, which could not be imported ({error}). Run `pip install "outplay[{extra}]"`.'
        ) from error
