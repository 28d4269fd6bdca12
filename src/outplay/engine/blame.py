"""Turning an exception in a game's Python into a short message about the game's own line."""

import contextlib
import re
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from outplay.engine.operations import place_of
from outplay.errors import GameError, OutplayError, Place
from outplay.game import Game

_OURS_AND_PYTHONS = str(Path(__file__).parents[1]), "<frozen", sysconfig.get_path("stdlib")
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]")  # There may be several: the user's own, or the system's.


def is_users(file: str) -> bool:
    return not file.startswith(_OURS_AND_PYTHONS) and not _INSTALLED.search(file)


def user_line(error: BaseException, also: str = "") -> Place | None:
    """The deepest line of the traceback that is in no library, or is in the file `also`."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Place(error.filename, error.lineno)
    places = [Place(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return next((p for p in reversed(places) if p.file == also or is_users(p.file)), None)


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {getattr(error, 'msg', None) or error}".removesuffix(": ")


@contextlib.contextmanager
def blaming(game: Game, method: str = "step") -> Iterator[None]:
    try:
        yield
    except OutplayError:
        raise
    except (Exception, SystemExit) as error:
        place = place_of(game, method)
        raise GameError(user_line(error, place.file) or place, summary(error)) from error
