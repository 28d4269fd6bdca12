"""Reading a grid of characters that a rule names, such as a maze."""

import os
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError, unknown

LONGEST_SIDE = 64
_MOST_CHARACTERS = 100_000


class Map(NamedTuple):
    """`first_line` is where the top row stands in the file, so that messages count rows as an editor does."""

    cells: NDArray[np.str_]
    title: str
    first_line: int

    def find(self, symbols: str) -> list[tuple[int, int]]:
        """The row and column of each cell that is one of `symbols`, in reading order."""
        return [(row, column) for row, column in np.argwhere(np.isin(self.cells, list(symbols))).tolist()]

    def require(self, symbol: str, meaning: str, least: int, most: int) -> list[tuple[int, int]]:
        found = self.find(symbol)
        if len(found) < least:
            raise self.fault(f"there is no {symbol!r} ({meaning}). Add one.")
        if len(found) > most:
            raise self.fault(f"one {symbol!r} ({meaning}) too many. The limit is {most}.", *found[most])
        return found

    def fault(self, problem: str, row: int | None = None, column: int | None = None) -> OutplayError:
        place = "" if row is None else f", row {self.first_line + row}"
        place += "" if column is None else f", column {column + 1}"
        return OutplayError(f"In {self.title}{place}: {problem}")


def read_map(rule: str, source: str, built_in: Mapping[str, str], legend: Mapping[str, str]) -> Map:
    """`source` is a key of `built_in`, a file's path, or the rows themselves. `legend` explains each symbol."""
    source = str(source)
    is_text = "\n" in source
    text = source if is_text else built_in.get(source.lower()) or _read_file(rule, source, built_in)
    title = f"the {rule}" if is_text else f"the {rule} {source}"
    if len(text) > _MOST_CHARACTERS:
        raise OutplayError(f"There is too much text in {title}. The limit is {LONGEST_SIDE} rows of {LONGEST_SIDE}.")
    lines = textwrap.dedent("\n".join(line.rstrip() for line in text.splitlines())).split("\n")
    filled = [number for number, line in enumerate(lines) if line]
    if not filled:
        raise OutplayError(f"There is nothing in {title}. Write a line of text for each row.")
    rows = lines[filled[0] : filled[-1] + 1]
    fault = Map(np.array([], str), title, filled[0] + 1).fault
    widths = [len(row) for row in rows]
    if max(len(rows), *widths) > LONGEST_SIDE:
        raise fault(f"it is {max(widths)} wide and {len(rows)} high, and the limit is {LONGEST_SIDE} each way.")
    for number, row in enumerate(rows):
        for column, symbol in enumerate(row):
            if symbol not in legend:
                known = ", ".join(f"{key!r} {meaning}" for key, meaning in legend.items())
                raise fault(f"{symbol!r} is not a symbol. Use {known}.", number, column)
    usual = max((width for width in widths if width), key=widths.count)
    for number, width in enumerate(widths):
        if width != usual:
            problem = f"it has {width} cells, but row {filled[0] + 1 + widths.index(usual)} has {usual}."
            raise fault(f"{problem} Make the rows equal; spaces at the end do not count.", number)
    return Map(np.array([list(row) for row in rows]), title, filled[0] + 1)


def _read_file(rule: str, name: str, built_in: Mapping[str, str]) -> str:
    path = os.path.expanduser(name)
    if not os.path.isfile(path):
        advice = (
            f"There is no file {os.path.abspath(path)} either. A saved agent remembers only the path, so if the file"
            f" has moved, add --rule {rule}=PATH."
        )
        raise unknown(rule, name, built_in, advice)
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read(_MOST_CHARACTERS + 1)
    except UnicodeError:
        raise OutplayError(f"The {rule} {name} is not UTF-8 text. Save it again as plain text in UTF-8.") from None
    except OSError as error:
        raise OutplayError(f"Could not read the {rule} {name}: {error.strerror}.") from None
