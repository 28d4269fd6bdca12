"""Positions as people write them: a sequence of moves, or a file of such sequences with their values."""

import csv
import math
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from outplay.engine.match import Match
from outplay.errors import OutplayError, unknown

Moves = str | Iterable[int | str]
MOST_FILE_BYTES = 200 << 20
_HEADINGS = {"moves", "move", "position", "positions", "sequence", "line", "game", "board"}


class Listed(NamedTuple):
    """A line of a file. `value` is the mover's, if the file gives it."""

    line: int
    text: str
    actions: list[int]
    value: float | None


def parse_moves(moves: Moves, names: Sequence[str]) -> list[int]:
    """Action numbers, from numbers or names. Text has names with commas, or without where each is one character."""
    if isinstance(moves, str):
        spaces_separate = not any(" " in name for name in names)
        moves = _split(re.sub(r"\s*,\s*|\s+", ",", moves.strip()) if spaces_separate else moves, names)
    exact = {name: action for action, name in enumerate(names)}
    folded = {name.lower(): action for name, action in exact.items()}
    actions = []
    for place, move in enumerate(moves, 1):
        if isinstance(move, str):
            action = exact.get(move, folded.get(move.lower()) if len(folded) == len(exact) else None)
        else:
            action = int(move) if move in range(len(names)) else None
        if action is None:
            raise OutplayError(f"Move {place}: {unknown('action', str(move), names)}")
        actions.append(action)
    return actions


def play_moves(match: Match, actions: Sequence[int], seed: int) -> None:
    match.reset(seed)
    for place, action in enumerate(actions, 1):
        if match.player < 0 or len(match.moves) >= match.spec.max_steps or not match.legal[action]:
            legal = ", ".join(match.spec.names[each] for each in match.legal.nonzero()[0])
            reason = (
                "comes after the end of the game" if match.finished else f"is not legal there. Choose from: {legal}"
            )
            raise OutplayError(f"Move {place}, {match.spec.names[action]!r}, {reason}.")
        match.step(action)


def read_positions(path: str | os.PathLike[str], match: Match, seed: int) -> list[Listed]:
    """Every position in a file, each known to be legal. Blank lines, `#` comments and a heading are passed over."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MOST_FILE_BYTES + 1)  # A pipe does not tell its size.
        if len(data) > MOST_FILE_BYTES:
            raise OutplayError(f"{path} is over {MOST_FILE_BYTES >> 20} MB. Split it.")
        text = data.decode("utf-8-sig")
    except (OSError, ValueError) as error:
        raise OutplayError(f"Cannot read {path} as UTF-8 text: {getattr(error, 'strerror', error)}.") from error
    names, found = match.spec.names, list[Listed]()
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip(' \t\xa0,;"')]
    lines = [(number, line) for number, line in lines if not line.startswith("#")]
    has_columns = any(_has_comma_columns(line, names) for _, line in lines)
    for number, line in lines:
        try:
            moves, value = _cells(line, names, has_columns)
            listed = Listed(number, moves, parse_moves(moves, names), value)
            play_moves(match, listed.actions, seed)
            found.append(listed)
        except OutplayError as error:
            if found or not _is_heading(line, names):
                raise OutplayError(f"{path}, line {number}: {error}") from None
    if not found:
        raise OutplayError(f"{path} has no positions. Each line is some moves, and then perhaps a value.")
    return found


def _split(text: str, names: Sequence[str]) -> list[str]:
    parts = [part.strip() for part in text.strip().removesuffix(",").split(",")] if text.strip() else []
    return [*"".join(parts)] if all(len(name) == 1 for name in names) and all(parts) else parts


def _number(text: str) -> float | None:
    try:
        value = float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _has_comma_columns(line: str, names: Sequence[str]) -> bool:
    """Whether a comma here can only be one between the moves and their value."""
    cells = [cell.strip() for cell in next(csv.reader([line[:100_000]]))]
    if len(cells) < 2 or re.search(r"[\t;]", line):
        return False
    run_together = len(cells[0]) > 1 and all(len(name) == 1 for name in names) and " " not in cells[0]
    is_value = _number(cells[1]) is not None and cells[1] not in names
    return line.startswith('"') or cells[0].lower() in _HEADINGS or (len(cells) == 2 and (run_together or is_value))


def _cells(line: str, names: Sequence[str], has_columns: bool) -> tuple[str, float | None]:
    separator = "\t" if "\t" in line else ";" if ";" in line else "," if has_columns else ""
    if separator:
        try:
            moves, *rest = (cell.strip() for cell in next(csv.reader([line], delimiter=separator)))
        except csv.Error as error:
            raise OutplayError(f"it cannot be split into columns ({error}).") from None
    elif any(" " in name for name in names) or "," in line:
        ends_in_a_name = line.rpartition(",")[2].strip().lower() in map(str.lower, names)
        moves, *rest = [line] if ends_in_a_name else line.rsplit(None, 1)
    else:
        moves, *rest = line.split()
    rest = [cell for cell in rest if cell]
    if len(rest) > 1 or (rest and _number(rest[0]) is None):
        raise OutplayError(
            f"after the moves there may be one number, not {' '.join(rest)!r}. Put commas between moves."
        )
    return moves.strip('"'), _number(rest[0]) if rest else None


def _is_heading(line: str, names: Sequence[str]) -> bool:
    """A mistyped position still starts like one."""
    words = re.findall(r"[^\s,;\"]+", line.lower())
    starts_with_a_move = line.lower().lstrip('"').startswith(tuple(map(str.lower, names)))
    if not words or words[0] in _HEADINGS:
        return bool(words)
    return not starts_with_a_move and words[0][0].isalpha() and _number(words[-1]) is None
