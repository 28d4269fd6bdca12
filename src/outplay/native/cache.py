"""Machine code on disk. An entry is named by all that it depends on, so none is ever stale."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from outplay.files import write_atomically

MOST_ENTRIES = 2_000
_MOST_SECONDS_TO_WAIT = 60
_CHECKSUM = hashlib.sha256().digest_size


def folder() -> Path:
    return Path(os.environ.get("OUTPLAY_CACHE") or platformdirs.user_cache_dir("outplay"))


def cached(key: str, build: Callable[[], bytes]) -> bytes:
    """The entry for `key`, which is built if it is missing or damaged."""
    path = folder() / f"{key}.kernel"
    if code := _read(key, path):
        return code
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # A cache that is full or read-only costs time, and nothing else.
            stack.enter_context(_turn_to_build(key))
        if code := _read(key, path):
            return code
        code = build()
        with contextlib.suppress(OSError):
            write_atomically(path, _checksum(key, code) + code, durable=False)
            _drop_oldest()
    return code


def _read(key: str, path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:_CHECKSUM] == _checksum(key, stored[_CHECKSUM:]):
            return stored[_CHECKSUM:]
    return None


def _turn_to_build(key: str) -> Any:
    """Processes that need the same entry wait for one to build it. Keys share locks, so that there are few files."""
    from filelock import FileLock

    return FileLock(folder() / f"{key[:2]}.lock", _MOST_SECONDS_TO_WAIT)


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def _drop_oldest() -> None:
    entries = list(folder().glob("*.kernel"))
    if len(entries) > MOST_ENTRIES:
        for entry in sorted(entries, key=os.path.getmtime)[: MOST_ENTRIES // 10]:
            entry.unlink(missing_ok=True)
