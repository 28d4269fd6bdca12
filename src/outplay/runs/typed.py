"""Checking that what was read from a file has the types that our classes declare."""

import dataclasses
import typing
from typing import Any


def typed[Value](value: Value, kind: Any = Any) -> Value:
    """`value`, unless it or any part of it has the wrong type, which raises TypeError."""
    if not _fits(value, kind):
        raise TypeError(f"{value!r:.60} has a part of the wrong type")
    return value


def _fits(value: Any, kind: Any) -> bool:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Union:
        return any(_fits(value, part) for part in parts)
    if origin is typing.Literal:
        return value in parts
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, parts[1]) for item in value.values())
    if origin in (list, tuple):  # JSON has one form for both.
        if not isinstance(value, list | tuple):
            return False
        parts = parts if origin is tuple and ... not in parts else parts[:1] * len(value)
        return len(value) == len(parts) and all(map(_fits, value, parts, strict=True))
    if kind in (bool, int, float):
        return abs(value) < 2**64 if isinstance(value, int) else isinstance(value, kind)
    if kind in (str, type(None)):
        return isinstance(value, kind)
    if dataclasses.is_dataclass(value):
        return all(_fits(getattr(value, field.name), field.type) for field in dataclasses.fields(value))
    if hasattr(value, "_fields"):
        return all(map(_fits, value, type(value).__annotations__.values(), strict=True))
    return not dataclasses.is_dataclass(kind)
