"""Numbers as people write them in a table: 1234.5, 1,234.5 or 1.234,5, perhaps with a currency or a percent sign."""

import collections
import math
import re
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.runs.classifying.examples import MISSING, Table

Mark = Literal[".", ","]
_SHARE_OF_NUMBERS = 0.9  # In a column with this many, the rest are slips.
_MOST_LEVELS = 12
_LARGEST = 1e30
_TIDY = str.maketrans("\u2212", "-", "$€£¥%\u00a0\u202f\u2009 '’")
_PLAIN_LINES = re.compile(r"(?:-?[0-9]++(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+\n)++")
_SIGN_OF_COMMAS = re.compile(r",|\.[^.;]*\.")  # Or of points between thousands.
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def number(cell: str, mark: Mark) -> float | None:
    """NaN for a missing value, and None for text."""
    if cell.isdecimal():
        return float(cell)
    if cell.lower() in MISSING:
        return math.nan
    text = cell.translate(_TIDY)
    if text[:1] + text[-1:] == "()":
        text = f"-{text[1:-1]}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    if not _FORMS[mark].fullmatch(text):
        return None
    return float(text.replace(",", "") if mark == "." else text.replace(".", "").replace(",", "."))


def is_number(cell: str) -> bool:
    return cell.lower() not in MISSING and (number(cell, ".") is not None or number(cell, ",") is not None)


def holds_numbers(cells: list[str]) -> bool:
    """A few values that include recurring text, such as 1, 2 and `3+`, are categories."""
    if _is_plain(cells):
        return True
    counts = {cell: count for cell, count in collections.Counter(cells).items() if cell.lower() not in MISSING}
    texts, total = [count for cell, count in counts.items() if not is_number(cell)], sum(counts.values())
    if not counts or (len(counts) <= _MOST_LEVELS and max(texts, default=0) > 1):
        return False
    return sum(texts) <= max((1 - _SHARE_OF_NUMBERS) * total, total > 3)


def decimal_mark(table: Table, names: Collection[str], usual: Mark | None = None) -> Mark:
    """The one with which these columns make sense. If they do with either, `usual` settles it, or else the user."""
    doubt, only = None, {".": 0, ",": 0}
    if usual != "," and not any(_SIGN_OF_COMMAS.search(";".join(table.columns[name])) for name in names):
        return "."
    for name in names:
        for cell in dict.fromkeys(table.columns[name]):
            if "," in cell or "." in cell:
                by_point, by_comma = number(cell, "."), number(cell, ",")
                only["."] += by_comma is None and by_point is not None
                only[","] += by_point is None and by_comma is not None
                if not doubt and "," in cell and by_point is not None and by_comma is not None:
                    doubt = name, cell
    if any(only.values()):
        return "," if only[","] > only["."] else "."
    if doubt and not usual:
        name, cell = doubt
        raise OutplayError(
            f"{table.place(table.columns[name].index(cell), name)}: {cell!r} may have a decimal comma, or one between"
            " thousands. Save the numbers with a decimal point and no commas."
        )
    return usual or "."


def numbers_in(table: Table, name: str, mark: Mark) -> NDArray[Any]:
    cells = table.columns[name]
    if mark == "." and _is_plain(cells) and np.abs(plain := np.array(cells, np.float64)).max() <= _LARGEST:
        return plain
    values = {cell: number(cell, mark) for cell in dict.fromkeys(cells)}
    for cell, value in values.items():
        if value is None or abs(value) > _LARGEST:
            problem = "is not a number, as the rest of its column is" if value is None else "is too large"
            problem = f"does not have {mark!r} as its decimal mark" if value is None and is_number(cell) else problem
            raise OutplayError(
                f"{table.place(cells.index(cell), name)}: {cell[:60]!r} {problem}. Correct it, leave it empty if it is"
                " unknown, or --ignore the column."
            )
    return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))


def _is_plain(cells: list[str]) -> bool:
    """Whether all are numbers as a program writes them. One match for a column is far quicker than one a cell."""
    text = "\n".join(cells) + "\n"
    return text.count("\n") == len(cells) and bool(_PLAIN_LINES.fullmatch(text))
