"""Files of recorded games, as people type or save them: a game on each line, perhaps with its result."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from outplay.engine.match import Match
from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.runs.classifying.spreadsheets import read_lines, read_text
from outplay.runs.moves import parse_moves
from outplay.search.chance import involves_chance

_MOVES_HEADINGS, _RESULT_HEADINGS = ("moves", "transcript", "sequence", "game"), ("result", "outcome")
_RESULTS = {"1-0": 1.0, "0-1": -1.0, "1/2-1/2": 0.0, "0.5-0.5": 0.0, "*": None, "": None}
_FINAL_RESULT = re.compile(r"(?:^|[\s,;|]+)(1-0|0-1|1/2-1/2|0\.5-0\.5|\*)$")
_MOVE_NUMBER = re.compile(r"(?<![^\s,])\d+\.+(?!\d)")
_COMMENT = re.compile(r'[ \t"]*#(?!N/A|[A-Z/0]+[!?])')  # Not a spreadsheet's error, such as #VALUE!.
_SEPARATORS = r'[\s,;|"]+'


class Recording(NamedTuple):
    """`result` is the first player's margin, where the file gives it."""

    actions: list[int]
    result: float | None


def read_games(path: str | os.PathLike[str], match: Match) -> list[Recording]:
    """Every game in a file, each known to be legal. A forced pass may be left out."""
    if not (file := user_path(path)).is_file():
        raise OutplayError(f"There is no file of games at {path}. Check the path.")
    games = []
    for line, moves, result in _entries(file):
        try:
            if result not in _RESULTS:
                raise OutplayError(f"a result is 1-0, 0-1, 1/2-1/2 or *, not {result!r}.")
            actions = _replayed(match, parse_moves(_words(moves, match.spec.names), match.spec.names))
            if result and not actions:
                raise OutplayError("it has a result, but no moves.")
            _require_result(match, _RESULTS[result])
            games += [Recording(actions, _RESULTS[result])] * bool(actions)
        except OutplayError as error:
            raise OutplayError(f"{path}, line {line}: {error}") from None
    if not games:
        raise OutplayError(f"{path} has no games. Each line is the moves of one.")
    return games


def _entries(file: Path) -> list[tuple[int, str, str]]:
    """Each game's line, moves and result. Under a heading, they are columns, and what lies above is a title."""
    text = unicodedata.normalize("NFKC", read_text(file)).translate(str.maketrans("–—−⁄", "---/"))
    lines = ["" if _COMMENT.match(line) else line for line in text.splitlines()]
    for index, line in enumerate(lines):
        cells = [cell.strip(' "').lower() for cell in re.split(r"[,;\t|]", line)]
        if heading := next((each for each in _MOVES_HEADINGS if each in cells), None):
            if len(list(filter(None, cells))) > 1:
                return _columns(file, "\n" * index + "\n".join(lines[index:]), heading)
            lines[: index + 1] = [""] * (index + 1)
            break
    lines = [line.replace('"', " ").strip(" \t,;|") for line in lines]
    return [(n, *(*_FINAL_RESULT.split(line), "")[:2]) for n, line in enumerate(lines, 1) if line]  # type: ignore[misc]


def _columns(file: Path, text: str, heading: str) -> list[tuple[int, str, str]]:
    (_, header), *rows = read_lines(file, text)
    header, entries = [name.lower() for name in header], []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise OutplayError(f"{file}, line {line}: it has more cells than the heading. Put quotes round the moves.")
        row = dict(zip(header, cells, strict=False))
        entries.append((line, row.get(heading, ""), next((row[n] for n in _RESULT_HEADINGS if n in row), "")))
    return entries


def _words(text: str, names: Sequence[str]) -> list[str]:
    """Names may run together, as in `4453` or `f5d6c3`, where there is one way to part them."""
    if any(re.search(_SEPARATORS, name) for name in names):
        return [word.strip() for word in re.split("[,;|\t]", text) if word.strip()]
    words = [word for word in re.split(_SEPARATORS, _MOVE_NUMBER.sub(" ", text)) if word]
    known = {name.lower() for name in names}
    if any(name[:end] in known for name in known for end in range(1, len(name))):
        return words
    pattern = "|".join(map(re.escape, known))
    parts = [re.findall(f"{pattern}|.+", word, re.IGNORECASE) for word in words]
    if len(parts) == 2 and len(parts[0]) > 1 and len(parts[1]) == 1 and words[1].isdigit():
        raise OutplayError(f"{words[1]} may be a move or a value. Write a result as 1-0, 0-1 or 1/2-1/2.")
    return [name for part in parts for name in part]


def _replayed(match: Match, actions: list[int]) -> list[int]:
    match.reset(0)
    names = match.spec.names
    for place, action in enumerate(actions, 1):
        while not match.finished and not match.legal[action] and match.legal.sum() == 1:
            if names[forced := int(match.legal.argmax())].lower() != "pass":
                break
            match.step(forced)
        if match.finished or not match.legal[action]:
            reason = "comes after the end of the game" if match.finished else "is not legal there"
            raise OutplayError(f"Move {place}, {names[action]!r}, {reason}.")
        if involves_chance(match.position(), action) or (place == 1 and involves_chance(match.runner.game, None)):
            raise OutplayError("the game has chance, which its moves do not record. Use --set teacher=AGENT.")
        match.step(action)
    return list(match.moves)


def _require_result(match: Match, result: float | None) -> None:
    if result is not None and match.spec.players != 2:
        raise OutplayError("a result is for a game of two players. Leave it out.")
    if result is not None and match.player < 0:
        first, second = match.scores.tolist()
        if (first > second) - (first < second) != result:
            raise OutplayError(f"the moves end with a score of {first:g} to {second:g}, which is not its result.")
