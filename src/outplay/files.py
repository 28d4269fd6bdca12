"""Naming a file, and writing it so that a reader or a crash finds the old one or the new one, and never a part."""

import os
import uuid
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~draft`."""
    return Path(os.path.expanduser(path))


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace `path` with `data`. A `durable` file also survives a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Remove what writers left when they were killed. None may be at work in the folder now."""
    for draft in folder.rglob(f".*.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink()
