"""Reading CSV files as people save them, and writing them safely."""

import collections
import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from outplay.errors import OutplayError
from outplay.runs.classifying.examples import MISSING, Table, distinct_names
from outplay.runs.classifying.numerals import holds_numbers, is_number

MOST_BYTES = 500_000_000
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 50, 50_000
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
Line = tuple[int, list[str]]


def read_table(path: Path) -> Table:
    """Blank rows, and titles above the table, are passed over."""
    lines = read_lines(path, read_text(path))
    if not lines:
        raise OutplayError(f"{path} is empty.")
    width = collections.Counter(len(cells) for _, cells in reversed(lines)).most_common(1)[0][0]
    used = [any(cells[place] for _, cells in lines if place < len(cells)) for place in range(width)]
    first = next(
        (index for index, (_, cells) in enumerate(lines) if _fits(cells, used) and not _is_title(cells, used)), 0
    )
    above, lines = lines[:first], lines[first:]
    _require_fit(path, lines, used)
    columns = [[cells[place] for _, cells in lines] for place in range(width) if used[place]]
    has_header = _has_header(columns)
    if not has_header:  # Then a row above the table may be a faulty example, or a faulty header.
        _require_fit(path, [(row, cells) for row, cells in above if not _is_title(cells, used)], used)
    names = distinct_names([column.pop(0) if has_header else "" for column in columns])
    if not columns[0]:
        raise OutplayError(f"{path} has a header and no examples.")
    for row, cells in lines[1:] if has_header else ():
        if cells == lines[0][1] and not any(map(is_number, cells)):
            raise OutplayError(f"{path}, row {row}: it repeats the header. Remove it.")
    return Table(str(path), dict(zip(names, columns, strict=True)), [row for row, _ in lines[has_header:]], has_header)


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    is_formula = cell.lstrip().startswith(tuple("=+-@")) or cell.startswith(tuple("\t\r\n"))
    return "'" * (is_formula and not _PLAIN_NUMBER.fullmatch(cell)) + cell.replace("\r", "\n")


def read_text(path: Path) -> str:
    import charset_normalizer

    if path.stat().st_size > MOST_BYTES:
        raise OutplayError(f"{path} is over {MOST_BYTES // 10**6} MB. Save it as an .npz file, or use a part of it.")
    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if (best := decoded.best()) is None or "\0" in (text := str(best)):
        raise OutplayError(f"{path} is not a CSV, .npz or IDX file. Save it as CSV, in UTF-8.")
    return text


def read_lines(path: Path, text: str) -> list[Line]:
    """Each row that is not blank, with the line that it starts on."""
    import clevercsv

    sample = text[:_SAMPLE_CHARACTERS].strip().splitlines()[:_SAMPLE_LINES]
    dialect = clevercsv.Detector().detect("\n".join(filter(None, sample)), delimiters=",;\t|")
    delimiter = (dialect and dialect.delimiter) or ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines, row = [], 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                lines.append((row, cells))
            row = reader.line_num + 1
    except csv.Error as error:
        raise OutplayError(f"{path}, row {row}: {error}. Check its quotes.") from None
    return lines


def _fits(cells: list[str], used: list[bool]) -> bool:
    return not any(cells[len(used) :]) and not any(used[len(cells) :])


def _require_fit(path: Path, lines: list[Line], used: list[bool]) -> None:
    for row, cells in lines:
        if not _fits(cells, used):
            raise OutplayError(
                f"{path}, row {row}: it has {len(cells)} cells, and the other rows have {len(used)}. Correct it, or"
                " remove it. Text with a delimiter in it needs quotes."
            )


def _is_title(cells: list[str], used: list[bool]) -> bool:
    """A spreadsheet pads a title with empty cells, to the width of the table."""
    filled, width = [cell for cell in cells if cell], sum(used)
    is_remark = cells[0].startswith("#") and len(cells) != len(used)
    is_sparse = 2 * len(filled) <= width and bool(cells[0]) or len(filled) == 1 < width - 1
    return is_remark or (is_sparse and not all(map(is_number, filled)))


def _has_header(columns: list[list[str]]) -> bool:
    """Whether the first row is unlike the rest."""
    tops = [column[0] for column in columns]
    if len(tops) > 2 and tops == list(map(str, range(len(tops)))):
        return True
    if len(columns[0]) == 1:
        return not any(map(is_number, tops))
    numeric = [holds_numbers(column[1:200]) for column in columns]
    if any(
        is_numeric and not is_number(top) and top.lower() not in MISSING
        for top, is_numeric in zip(tops, numeric, strict=True)
    ):
        return True
    recurs = [
        column[0] in column[1:]
        for column, is_numeric in zip(columns, numeric, strict=True)
        if not is_numeric and 2 * len(set(column)) <= len(column)
    ]
    return not any(recurs) and (bool(recurs) or not any(numeric))
