"""Finding the examples that a user names or passes."""

import os
from pathlib import Path
from typing import Any

from outplay.errors import OutplayError, import_extra
from outplay.files import user_path
from outplay.runs.classifying import array_files
from outplay.runs.classifying.examples import Data, Examples, examples_from
from outplay.runs.classifying.spreadsheets import read_table


def data_from(source: Any, labels: Any = None, name: str = "data") -> Data:
    """`source` is a path, `digits`, or the inputs themselves."""
    if not isinstance(source, str | os.PathLike):
        return Data(name, examples_from(name, source, labels))
    if labels is not None:
        raise OutplayError("A file has its own labels. To name their column, use label=NAME.")
    path = user_path(source)
    try:
        if source == "digits" and not path.is_file() and not any(map(array_files.is_idx, path.glob("*"))):
            digits = import_extra("sklearn.datasets", "sklearn").load_digits()
            return Data("digits", Examples(digits.images, digits.target))
        return _read(path)
    except OSError as error:
        raise OutplayError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error


def _read(path: Path) -> Data:
    if path.is_dir():
        return array_files.read_idx_folder(path)
    if not path.is_file():
        raise OutplayError(f"There is no data at {path}. Name a CSV or .npz file, a folder of IDX files, or digits.")
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return array_files.read_npz(path)
    if suffix == ".npy" or array_files.is_idx(path):
        read = array_files.read_npy if suffix == ".npy" else array_files.read_idx
        return Data(path.stem, examples_from(str(path), read(path)))
    return Data(path.stem, Examples(read_table(path)))
