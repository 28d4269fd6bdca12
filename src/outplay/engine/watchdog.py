"""Ending a game's Python when it never returns. Compiled code counts the turns of its loops instead."""

import atexit
import ctypes
import functools
import sys
import threading
import time
import traceback
from types import CodeType, FrameType

from outplay.engine.blame import is_users
from outplay.game import Game

MOST_SECONDS = 30.0  # Of computing, so that a pause in a debugger does not count.
_SECONDS_BETWEEN_LOOKS = 1.0
_PLAYING = "reset", "step", "observe", "legal", "heuristic", "draw"
_SEARCHING = "search_actions", "search_key", "search_order", "search_bounds", "search_value"


class Endless(Exception):
    patience = 1  # Times `MOST_SECONDS`.

    def __str__(self) -> str:
        seconds = self.patience * MOST_SECONDS
        return f"this has run for {seconds:g} s without returning. Look for a loop that does not end."


class EndlessSetUp(Endless):
    patience = 4  # An `__init__` may well work out large tables.

    def __str__(self) -> str:
        return f"{super().__str__()} Work that does take this long can go at the top of the file."


_watched: dict[CodeType, type[Endless]] = {}  # Not weak: a file that is loaded twice gives equal code, and one entry.


def watch(game: Game | type[Game]) -> None:
    """From now on, raise `Endless` in any call that we make to the game's methods and that takes too long."""
    kind = game if isinstance(game, type) else type(game)
    for name in "__init__", *_PLAYING, *_SEARCHING:
        if code := getattr(getattr(kind, name, None), "__code__", None):
            _watched[code] = EndlessSetUp if name == "__init__" else Endless
    _start()


@functools.cache
def _start() -> None:
    threading.Thread(target=_keep_watch, name="outplay-watchdog", daemon=True).start()


def _keep_watch() -> None:
    """Looking now and then costs the games nothing, where a timer on each call would."""
    ages: dict[FrameType, float] = {}
    atexit.register(ages.clear)  # A frame keeps its game alive, which an emulator reports as a leak.
    while True:
        began = time.process_time()
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        spent = min(time.process_time() - began, _SECONDS_BETWEEN_LOOKS)
        _age(ages, spent)


def _age(ages: dict[FrameType, float], spent: float) -> None:
    calls, before = _calls_in_progress(), ages.copy()
    ages.clear()
    for call, thread in calls.items():
        ages[call] = before.get(call, -spent) + spent
        if ages[call] >= (fault := _watched[call.f_code]).patience * MOST_SECONDS:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(fault))


def _calls_in_progress() -> dict[FrameType, int]:
    return {
        frame: thread
        for thread, top in sys._current_frames().items()
        for frame, _ in traceback.walk_stack(top)
        if frame.f_code in _watched and frame.f_back and not is_users(frame.f_back.f_code.co_filename)
    }
