"""How examples become an array of numbers: which columns of a table are used, and what each holds."""

import collections
import dataclasses
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.primitives import Ints
from outplay.resources import require_memory
from outplay.runs.classifying.examples import MISSING, Inputs, Table, examples_from
from outplay.runs.classifying.numerals import Mark, decimal_mark, holds_numbers, numbers_in

_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_MOST_CATEGORIES = 100  # In a column. Rarer ones are treated as unknown.


@dataclass(frozen=True)
class Schema:
    """`shape` is that of one example's numbers. The rest is for a table.

    Attributes:
        header: Every column that the table had.
        columns: Those that are used. A column of text has its categories, each of which becomes a flag.
    """

    shape: tuple[int, ...]
    header: tuple[str, ...] = ()
    label: str | None = None
    columns: dict[str, list[str] | None] = dataclasses.field(default_factory=dict)
    mark: Mark = "."

    @classmethod
    def of(cls, inputs: Inputs, training: Ints, label: str | None, ignored: Collection[str]) -> Schema:
        """Categories come from the `training` rows alone."""
        if not isinstance(inputs, Table):
            return cls(inputs.shape[1:])
        names = [name for name in inputs.columns if name != label and name not in ignored]
        numeric = dict.fromkeys(name for name in names if holds_numbers(inputs.columns[name]))
        mark = decimal_mark(inputs, numeric)
        columns: dict[str, list[str] | None] = {}
        for name in names:
            if name not in numeric:
                if categories := _categories([inputs.columns[name][row] for row in training]):
                    columns[name] = categories
            elif len(names) == 1 or not _numbers_rows(name, inputs.columns[name]):
                columns[name] = None
        if not columns:
            raise OutplayError(
                f"{inputs.source} has no column to learn from. It needs numbers or categories beside the label, with"
                " commas, semicolons or tabs between them."
            )
        width = sum(len(categories or [0]) for categories in columns.values())
        return cls((width,), tuple(inputs.columns), label, columns, mark)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Schema:
        return cls(tuple(data["shape"]), tuple(data["header"]), data["label"], dict(data["columns"]), data["mark"])

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    def names(self) -> list[str]:
        """Of each number."""
        names = [
            name if category is None else f"{name}: {category}"
            for name, categories in self.columns.items()
            for category in categories or [None]  # type: ignore[list-item]
        ]
        return names or [str(place + 1) for place in range(self.width)]

    def aligned(self, table: Table) -> Table:
        """With the names that training used. A table that lacks them is matched by the order of its columns."""
        if self.header and table.has_header and not all(name.isdecimal() for name in self.header):
            by_name = {name.lower(): name for name in self.header} | {name: name for name in self.header}
            names = [by_name.get(name) or by_name.get(name.lower(), name) for name in table.columns]
            if lacking := [name for name in self.columns if name not in names]:
                raise OutplayError(f"{table.source} has no column {lacking[0]!r}, which the classifier needs.")
        else:
            orders = [list(self.header), [name for name in self.header if name != self.label], list(self.columns)]
            orders = orders if self.header else [self.names()]
            names = next((order for order in orders if len(order) == len(table.columns)), [])
            if not names:
                raise OutplayError(
                    f"{table.source} has {len(table.columns)} columns, and {len(orders[-1])} are needed."
                )
        return dataclasses.replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))

    def numbers(self, inputs: Inputs) -> NDArray[Any]:
        """A flat row for each example, with NaN for what is missing. A table must be `aligned`."""
        if not isinstance(inputs, Table):
            if self.header and (inputs.shape[1:] != self.shape or any(self.columns.values())) and inputs.ndim == 2:
                table: Any = examples_from("data", inputs.astype(object)).inputs
                return self.numbers(self.aligned(table))
            shapes = [[length for length in shape if length > 1] for shape in (inputs.shape[1:], self.shape)]
            if inputs[0].size != self.width or (shapes[0] != shapes[1] and min(map(len, shapes)) > 1):
                raise OutplayError(
                    f"Each example must have the shape {self.shape}, and these {len(inputs):,} have {inputs.shape[1:]}."
                    " A single example goes in a list."
                )
            return inputs.reshape(len(inputs), -1)
        require_memory(16 * len(inputs) * self.width, "This table", "Ignore some columns, or use fewer rows.")
        columns = self.columns or dict.fromkeys(inputs.columns)
        mark = decimal_mark(inputs, [name for name, categories in columns.items() if not categories], self.mark)
        return np.column_stack(
            [
                _flags(inputs.columns[name], categories) if categories else numbers_in(inputs, name, mark)
                for name, categories in columns.items()
            ]
        )


def _categories(cells: list[str]) -> list[str]:
    """Those that recur. A column of names or remarks has none worth keeping."""
    counts = collections.Counter(map(_category, cells))
    kept = sorted((name for name in counts if counts[name] > 1), key=lambda name: (-counts[name], name))
    return sorted(kept[:_MOST_CATEGORIES]) if len(counts) > 1 and 2 * len(counts) <= len(cells) + 4 else []


def _category(cell: str) -> str:
    return "" if cell.lower() in MISSING - {"-"} else cell.casefold()


def _flags(cells: list[str], categories: list[str]) -> NDArray[np.float64]:
    places = {category: place for place, category in enumerate(categories)}
    chosen = np.array([places.get(_category(cell), -1) for cell in cells])
    return (chosen[:, None] == np.arange(len(categories))).astype(np.float64)


def _numbers_rows(name: str, cells: list[str]) -> bool:
    """In a file that was sorted by label, a row's number would give its answer away."""
    if _ID.search(name):
        return len(set(cells)) == len(cells)
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))
