"""Reading examples from IDX files, as MNIST comes, and from NumPy's files. Sizes are checked before reading."""

import contextlib
import gzip
import math
import re
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.runs.classifying.examples import MOST_NUMBERS, Data, examples_from

_MOST_BYTES = 4 * MOST_NUMBERS
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_ROLES = {
    "labels": {"y", "label", "labels", "target", "targets", "idx1"},
    "inputs": {"x", "data", "image", "images", "inputs", "features", "idx2", "idx3", "idx4"},
}
_DAMAGE = EOFError, ValueError, SyntaxError, RuntimeError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile


def is_idx(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"idx\d?(-\w+)?(\.gz)?$|ubyte(\.gz)?$", path.name.lower()))


def read_idx_folder(folder: Path) -> Data:
    files = {path.name.removesuffix(".gz"): path for path in sorted(folder.iterdir(), reverse=True) if is_idx(path)}
    if not files:
        raise OutplayError(
            f"{folder} has no IDX files, such as train-images-idx3-ubyte.gz. Name a folder of them, or one file."
        )
    return _data(folder, folder.resolve().name, sorted(files), lambda name: read_idx(files[name]))


def read_idx(path: Path) -> NDArray[Any]:
    with _blaming(path), open(path, "rb") as raw:
        file: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        start = file.read(4)
        if len(start) < 4 or any(start[:2]) or start[2] not in _IDX_TYPES or not 1 <= start[3] <= 4:
            raise ValueError("it does not begin as an IDX file does")
        shape = np.frombuffer(file.read(4 * start[3]), ">u4", start[3]).tolist()
        return _read_array(path, file, np.dtype(_IDX_TYPES[start[2]]), shape)


def read_npy(path: Path) -> NDArray[Any]:
    with _blaming(path), open(path, "rb") as file:
        return _read_npy(path, file)


def read_npz(path: Path) -> Data:
    with _blaming(path), zipfile.ZipFile(path) as bundle:

        def read(name: str) -> NDArray[Any]:
            with bundle.open(f"{name}.npy") as file:
                return _read_npy(f"{path}, array {name}", file)

        return _data(path, path.stem, [name[:-4] for name in bundle.namelist() if name.endswith(".npy")], read)


def _data(path: Path, title: str, names: list[str], read: Callable[[str], NDArray[Any]]) -> Data:
    found: dict[tuple[bool, str], str] = {}
    for name in names:
        if (part := _part(name)) and found.setdefault(part, name) != name:
            raise OutplayError(f"{path} has both {found[part]} and {name}, and either may be the {part[1]}. Keep one.")
    only_test = (False, "inputs") not in found
    if (only_test, "inputs") not in found:
        raise OutplayError(
            f"{path} has {', '.join(names[:20]) or 'no arrays'}, and it is not clear which are the examples. Name them"
            " x and y, or x_train, y_train, x_test and y_test."
        )
    parts = []
    for is_test in False, True:
        if inputs := found.get((is_test, "inputs")):
            labels = found.get((is_test, "labels"))
            parts.append(examples_from(f"{path}, {inputs}", read(inputs), read(labels) if labels else None))
    unused = [name for name in names if name not in found.values()]
    notes = (f"Not used from {path}: {', '.join(unused[:20])}.",) if unused else ()
    return Data(title, parts[0], parts[1] if len(parts) == 2 else None, notes)


def _part(name: str) -> tuple[bool, str] | None:
    """Whether an array is for the test, and its role."""
    words = set(re.findall(r"[a-z0-9]+", re.sub(r"(train|test)(ing)?", r" \1 ", name.lower())))
    words = {"arr_0": {"x"}, "arr_1": {"y"}}.get(name, words)
    if words & {"val", "valid", "validation", "names"}:
        return None
    return next(((bool(words & {"test", "t10k"}), role) for role, own in _ROLES.items() if words & own), None)


def _read_npy(source: object, file: IO[bytes]) -> NDArray[Any]:
    formats = np.lib.format
    header = formats.read_array_header_1_0 if formats.read_magic(file) == (1, 0) else formats.read_array_header_2_0
    shape, is_fortran, dtype = header(file)
    if dtype.hasobject:
        raise OutplayError(f"{source} holds pickled objects, which could run code. Save it with .astype(str) or float.")
    array = _read_array(source, file, dtype, list(shape[::-1] if is_fortran else shape))
    return array.T if is_fortran else array


def _read_array(source: object, file: IO[bytes], dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any]:
    count = math.prod(shape)
    if count > MOST_NUMBERS or count * dtype.itemsize > _MOST_BYTES or min(shape, default=0) < 0:
        raise OutplayError(
            f"{source} says that its shape is {tuple(shape)}, and the limit is {MOST_NUMBERS:,} numbers and"
            f" {_MOST_BYTES >> 30} GiB. Check the file, or use a part of it."
        )
    if len(data := file.read(count * dtype.itemsize)) < count * dtype.itemsize or file.read(1):
        raise ValueError(f"its length does not fit the shape {tuple(shape)} in its header")
    return np.frombuffer(data, dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, tokenize.TokenError) as error:
        raise OutplayError(f"{path} is damaged ({error}). Copy or save it again.") from error
