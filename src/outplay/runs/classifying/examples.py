"""Examples as they were given: an array of numbers or a table of text, and perhaps their labels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError, unknown

MOST_NUMBERS = 1 << 30  # In one array of a file.
MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"})
_LABEL_NAMES = ("label", "labels", "class", "target", "species", "diagnosis", "outcome")


@dataclass(frozen=True)
class Table:
    """`columns` has each one's cells by its name. With no header, the names are 1, 2 and so on.

    `rows` has the number that the user knows each row by.
    """

    source: str
    columns: dict[str, list[str]]
    rows: list[int]
    has_header: bool

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int, name: str) -> str:
        return f"{self.source}, row {self.rows[row]}, column {name[:60]!r}"

    def find(self, wanted: str | int) -> str:
        """The column with this name, or else at this place, counting from 1."""
        text, names = str(wanted).strip(), list(self.columns)
        if matches := [name for name in names if name == text] or [n for n in names if n.lower() == text.lower()]:
            return matches[0]
        if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(names):
            return names[int(text) - 1]
        raise unknown("column", text, names)

    def usual_label(self) -> str:
        """A column whose name says that it is the label, or else the last."""
        by_name = {name.lower(): name for name in self.columns}
        return next((by_name[name] for name in _LABEL_NAMES if name in by_name), list(self.columns)[-1])

    def labels(self, name: str) -> NDArray[Any]:
        """Whole numbers if all are written plainly as such, and otherwise text."""
        cells = self.columns[name]
        distinct = set(cells)
        if "" in distinct:
            raise OutplayError(f"{self.place(cells.index(''), name)}: there is no label. Add one, or remove the row.")
        if all(len(cell) < 18 and cell.removeprefix("-").isdecimal() and str(int(cell)) == cell for cell in distinct):
            return np.array(list(map(int, cells)))
        return np.array(cells, object)


Inputs = Table | NDArray[Any]


@dataclass(frozen=True)
class Examples:
    """A table's labels are one of its columns, unless they were given beside it."""

    inputs: Inputs
    labels: NDArray[Any] | None = None


@dataclass(frozen=True)
class Data:
    name: str
    examples: Examples
    test: Examples | None = None
    notes: tuple[str, ...] = ()


def examples_from(source: str, inputs: Any, labels: Any = None) -> Examples:
    """From arrays, lists or data frames."""
    checked = _inputs_from(source, inputs)
    return Examples(checked, None if labels is None else _labels_from(source, labels, len(checked)))


def _inputs_from(source: str, inputs: Any) -> Inputs:
    try:
        array = np.asarray(inputs.toarray() if hasattr(inputs, "toarray") else inputs)
    except ValueError:
        raise OutplayError(f"{source}: the examples must all have the same shape.") from None
    if not array.ndim or not array.size:
        raise OutplayError(f"{source}: there are no examples. Give an array with a row for each.")
    array = array[:, None] if array.ndim == 1 else array
    has_header = hasattr(inputs, "columns")
    if array.dtype.kind in "biuf" and not has_header:
        if array.dtype.kind == "f" and (is_huge := np.abs(array) > np.float32(1e30)).any():
            raise OutplayError(f"{source}, row {np.argwhere(is_huge)[0, 0]}: a number is infinite, or over 1e30.")
        return array
    if array.ndim != 2 or array.dtype.kind not in "biufOU":
        raise OutplayError(f"{source}: expected numbers, or rows of numbers and text, not {array.dtype} {array.shape}.")
    names = distinct_names([str(name) for name in inputs.columns] if has_header else [""] * array.shape[1])
    columns = [["" if cell is None else str(cell).strip() for cell in column] for column in array.T.tolist()]
    return Table(source, dict(zip(names, columns, strict=True)), list(range(len(array))), has_header)


def distinct_names(header: list[str]) -> list[str]:
    """A column with no name takes its number, and so does a repeat, after its name."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name or str(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _labels_from(source: str, labels: Any, count: int) -> NDArray[Any]:
    try:
        array = np.asarray(labels)
    except ValueError:
        raise OutplayError(f"{source}: give one label for each example.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and array.dtype.kind in "biuf" and np.isin(array, (0, 1)).all() and (array.sum(1) == 1).all():
        array = array.argmax(1)
    if array.shape != (count,):
        raise OutplayError(f"{source}: there are {count:,} examples, but the labels have the shape {array.shape}.")
    if array.dtype.kind in "biu":
        return array
    values = [value.item() if isinstance(value, np.generic) else value for value in array.tolist()]
    values = [value.decode(errors="replace") if isinstance(value, bytes) else value for value in values]
    for row, value in enumerate(values):
        if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
            raise OutplayError(f"{source}, row {row}: a label must be text or a finite number, not {value!r}.")
    if any(isinstance(value, str) for value in values):
        return np.array(list(map(str, values)), object)
    return np.array(values)
