"""The rules and settings that the page may change. Free text may name a file, so it is never taken."""

import ast
import dataclasses
import re
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outplay.errors import OutplayError, unknown
from outplay.settings import choices_of

_NUMBERS = re.compile(r"[-+\d.,e_ ()\[\]]{1,200}")


@dataclass(frozen=True)
class Option:
    """It takes one of its `choices`, or perhaps numbers. All are written as they would be on the command line."""

    name: str
    default: str
    meaning: str
    choices: list[str]
    takes_numbers: bool

    @classmethod
    def of(cls, name: str, wanted: Any, default: Any, meaning: str, offered: Iterable[Any] = ()) -> Option:
        kinds = typing.get_args(wanted) if typing.get_origin(wanted) in (typing.Union, types.UnionType) else (wanted,)
        words = {bool: (True, False), type(None): (None,), Any: (True, False, None)}
        listed = [choice for kind in kinds for choice in choices_of(kind) or words.get(kind, ())]
        is_open = any(not choices_of(kind) and kind not in (bool, type(None)) for kind in kinds)
        choices = dict.fromkeys(map(as_typed, (*listed, *offered, default)))
        takes_numbers = is_open and str not in kinds and Path not in kinds
        return cls(name, as_typed(default), " ".join(meaning.split()), list(choices), takes_numbers)

    def allows(self, text: str) -> bool:
        return text in self.choices or (self.takes_numbers and _is_numbers(text))


def as_typed(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value if isinstance(value, Path) else getattr(value, "name", value))


def settings_options(settings: Any) -> list[Option]:
    fields = dataclasses.fields(settings)
    return [Option.of(field.name, field.type, field.default, field.metadata["meaning"]) for field in fields]


def vetted(what: str, options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, str]:
    """The values as text, once each is known to be allowed. `what` is `rule` or `setting`."""
    known, texts = {option.name: option for option in options}, {name: as_typed(given[name]) for name in given}
    for name, text in texts.items():
        if name not in known:
            raise unknown(what, name, known)
        if not known[name].allows(text):
            takes = " or ".join(["a number"] * known[name].takes_numbers + known[name].choices)
            fix = f" For any other text, start the studio with --rule {name}=VALUE." * (what == "rule")
            raise OutplayError(f"In the studio, the {what} {name} takes {takes}, not {text[:80]!r}.{fix}")
    return texts


def _is_numbers(text: str) -> bool:
    try:
        return bool(_NUMBERS.fullmatch(text)) and ast.literal_eval(text.strip()) is not Ellipsis
    except ValueError, SyntaxError:
        return False
