"""Settings and rules: declaring them, and reading their values as a user types them."""

import ast
import dataclasses
import enum
import math
import numbers
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from outplay.errors import OutplayError, unknown

_WORDS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}

# Python's parser raises the last two for text that is nested too deeply.
_SIGNS_OF_A_MISMATCH = ValueError, TypeError, SyntaxError, KeyError, OverflowError, RecursionError, MemoryError


def setting(default: Any, meaning: str, low: float = -math.inf, high: float = math.inf) -> Any:
    """Declare a field of a settings dataclass. `outplay list` shows its meaning."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "low": low, "high": high})


def make_settings[Settings](kind: type[Settings], given: Mapping[str, Any]) -> Settings:
    """Settings from values or from text, each checked against its declaration."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, raw in given.items():
        if name not in fields:
            raise unknown("setting", name, fields)
        value = values[name] = convert(f"The setting {name}", raw, fields[name].type)
        low, high = fields[name].metadata["low"], fields[name].metadata["high"]
        if isinstance(value, int | float) and not low <= value <= high:
            span = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
            raise OutplayError(f"The setting {name} must be {span}, not {value}.")
    return kind(**values)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise OutplayError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def parse_pairs(texts: Iterable[str], option: str) -> dict[str, str]:
    """`NAME=VALUE` texts as a dict."""
    pairs = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise OutplayError(f"{option} takes NAME=VALUE, not {text!r}.")
        pairs[name.strip().replace("-", "_")] = value.strip()
    return pairs


def convert(what: str, value: Any, wanted: Any) -> Any:
    """`value`, which may be text, as the type `wanted`. A type that is not understood takes any Python literal."""
    is_union = typing.get_origin(wanted) in (typing.Union, types.UnionType)
    kinds = typing.get_args(wanted) if is_union else (wanted,)
    for kind in sorted(kinds, key=lambda kind: kind is str):
        try:
            return _converted(value, kind)
        except _SIGNS_OF_A_MISMATCH:
            if choices := choices_of(kind):
                if len(kinds) == 1:
                    raise unknown(f"{what.split()[-1]}", str(value), map(str, choices)) from None
    kinds = tuple(kind for kind in kinds if kind is not int or float not in kinds)
    raise OutplayError(f"{what} must be {' or '.join(map(describe_type, kinds))}, not {value!r}.")


def describe_type(kind: Any) -> str:
    names = {bool: "true or false", int: "a whole number", float: "a number", str: "text", type(None): "none"}
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        return " or ".join(map(describe_type, typing.get_args(kind)))
    return " or ".join(map(str, choices_of(kind))) or names.get(kind) or f"a {getattr(kind, '__name__', 'value')}"


def choices_of(kind: Any) -> list[Any]:
    if isinstance(kind, enum.EnumType):
        return list(kind.__members__)
    return list(typing.get_args(kind)) if typing.get_origin(kind) is Literal else []


def _converted(value: Any, kind: Any) -> Any:
    text = value.strip() if isinstance(value, str) else None
    if choices := choices_of(kind):
        if isinstance(kind, enum.EnumType):
            return (
                value if isinstance(value, kind) else {name.lower(): kind[name] for name in choices}[str(value).lower()]
            )
        return {str(choice).lower(): choice for choice in choices}[str(value).lower()]
    if kind is bool:
        return _WORDS[str(value).lower()]
    if kind is type(None):
        return {"none": None}[str(value).lower()]
    if kind in (str, Path) and (text is not None or isinstance(value, Path)):
        return kind(value)
    if text is not None:
        try:
            value = int(text) if text.isdigit() else ast.literal_eval(text)
        except ValueError, SyntaxError:
            value = {"true": True, "false": False, "none": None}.get(text.lower(), value)
    if kind in (int, float, str):
        if isinstance(value, bool) or kind is str or not math.isfinite(value) or (kind is int and value != int(value)):
            raise ValueError
        return kind(value)
    container = typing.get_origin(kind) or kind
    if container in (tuple, list):
        return container(value if isinstance(value, tuple | list) else [float(value) and value])
    return value
