"""Ending a game's Python when it never returns. Compiled code counts the turns of its loops instead."""

import atexit
import ctypes
import functools
import sys
import threading
import time
import traceback
import weakref
from types import CodeType, FrameType

from outplay.engine.blame import is_users
from outplay.game import Game

MOST_SECONDS = 30.0  # Of computing, so that a pause in a debugger does not count.
_SECONDS_BETWEEN_LOOKS = 1.0
_watched = weakref.WeakSet[CodeType]()


class Endless(Exception):
    def __str__(self) -> str:
        return f"this has run for {MOST_SECONDS:g} s without returning. Look for a loop that does not end."


def watch(game: Game) -> None:
    """From now on, raise `Endless` in any call that we make to the game's methods and that takes too long."""
    for name in "reset", "step", "observe", "legal", "heuristic", "draw":
        if code := getattr(getattr(type(game), name, None), "__code__", None):
            _watched.add(code)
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
        if ages[call] >= MOST_SECONDS:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Endless))


def _calls_in_progress() -> dict[FrameType, int]:
    return {
        frame: thread
        for thread, top in sys._current_frames().items()
        for frame, _ in traceback.walk_stack(top)
        if frame.f_code in _watched and frame.f_back and not is_users(frame.f_back.f_code.co_filename)
    }
