"""Our files: safetensors, with a JSON description and a format version. Reading one runs no code."""

import contextlib
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.files import write_atomically
from outplay.runs.migration import upgraded

FORMAT = 2
Arrays = dict[str, NDArray[Any]]
SIGNS_OF_DAMAGE = (
    *(safetensors.SafetensorError, OSError, ValueError, LookupError),
    *(TypeError, AttributeError, ArithmeticError, RecursionError),
)


def write(path: Path, kind: str, description: dict[str, Any], arrays: Arrays) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {"format": FORMAT, "kind": kind, "checksum": _checksum(description, arrays), "description": description}
    header["labels"] = _labels_checksum(FORMAT, arrays)
    with writing(path):
        write_atomically(path, safetensors.numpy.save(arrays, {"outplay": json.dumps(header)}))


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutplayError(
            f"Cannot write {path}: {error.strerror}. Free some space, or choose another place."
        ) from error


@contextlib.contextmanager
def reading(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The file's description and arrays. If the caller finds something missing from them, the file is damaged."""
    if not os.path.isfile(path):
        raise OutplayError(f"There is no {kind} at {path}. Check the path.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if "outplay" not in (file.metadata() or {}):
                raise OutplayError(f"{path} was not saved by Outplay.")
            header = json.loads(file.metadata()["outplay"])
            if header["format"] > FORMAT:
                raise OutplayError(
                    f"{path} was saved by a newer Outplay, in format {header['format']}. Upgrade to open it."
                )
            if header["kind"] != kind:
                raise OutplayError(f"{path} holds a saved {header['kind']}, not the {kind} that is needed here.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}
        labels = _labels_checksum(header["format"], arrays)
        if header["checksum"] != _checksum(header["description"], arrays) or header.get("labels", labels) != labels:
            raise ValueError("its checksum is wrong")
        yield upgraded(header["format"], kind, header["description"]), arrays
    except SIGNS_OF_DAMAGE as error:
        raise OutplayError(
            f"{path} is damaged, or is not a saved {kind} ({error}). Copy it again, or train anew."
        ) from error


def kind_of(path: Path) -> str | None:
    """What a file holds, or None if it is not one of ours. `reading` says what is wrong with it."""
    with contextlib.suppress(*SIGNS_OF_DAMAGE):
        if not path.is_file():  # Opening a pipe would wait for a writer.
            return None
        with safetensors.safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["outplay"])["kind"]
    return None


def section(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}


def sections(**parts: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for prefix, arrays in parts.items() for name, array in arrays.items()}


def _checksum(description: dict[str, Any], arrays: Arrays) -> int:
    total = zlib.crc32(json.dumps(description).encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, total)
    return total


def _labels_checksum(version: int, arrays: Arrays) -> int:
    """Of what says how the bytes are to be read. A file need not have one."""
    labels = [(name, arrays[name].dtype.name, arrays[name].shape) for name in sorted(arrays)]
    return zlib.crc32(json.dumps([version, labels]).encode())
