"""Constants, and tables of them. An operation on one of a few constants is done now for each, and looked up later."""

import dataclasses
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from outplay.engine.compiler import flow, memory, scalars
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    NONE,
    WORD_MAX,
    WORD_MIN,
    ZERO,
    Const,
    Maybe,
    Number,
    Pointer,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    is_number,
    machine_type,
    number,
)

TABLES = Pointer("tables")
MOST_CASES = 1 << 16
MOST_TABLE_BYTES = 16 << 20
UNREAD = object()  # In a table, an entry that is never read.


class Pool:
    """Numbers each constant that a Symbol may stand for, and holds the bytes of all tables."""

    def __init__(self) -> None:
        self.things: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._literals: dict[Any, Any] = {}
        self.literal_nodes: dict[int, Any] = {}  # The syntax that made each of those, by its id.
        self.clear_tables()

    def clear_tables(self) -> None:
        self.tables = bytearray()
        self._offsets: dict[bytes, int] = {}

    def number_of(self, thing: Any) -> int:
        found = self._numbers.setdefault(_identity(thing), len(self.things))
        if found == len(self.things):
            self.things.append(thing)
        return found

    def numbers(self, value: Value) -> frozenset[int]:
        return value.options if isinstance(value, Symbol) else frozenset(map(self.number_of, self.options(value)))

    def options(self, value: Value) -> list[Any]:
        assert isinstance(value, Const | Symbol)
        return [value.value] if isinstance(value, Const) else [self.things[n] for n in sorted(value.options)]

    def literal(self, node: Any, kind: type, contents: tuple[Any, ...]) -> Any:
        """The one object that stands for a set or a dict written out in a method."""
        made = self._literals.setdefault((node, _identity(contents)), kind(contents))
        self.literal_nodes[id(made)] = node
        return made

    def offset_of(self, data: bytes) -> int:
        if data not in self._offsets:
            self._offsets[data] = len(self.tables)
            self.tables += data + bytes(-len(data) % 8)
            if len(self.tables) > MOST_TABLE_BYTES:
                raise Unsupported(f"Constant data of over {MOST_TABLE_BYTES >> 20} MB", "Use smaller tables or dtypes.")
        return self._offsets[data]


def same(first: Any, second: Any) -> bool:
    return first is second or _identity(first) == _identity(second)


def is_enumerable(value: Value) -> bool:
    """Whether `tabulate` can list what `value` may be."""
    if isinstance(value, Number):
        return value.machine in ("flag", "word") and value.high - value.low < MOST_CASES
    if isinstance(value, Tuple):
        return issubclass(value.type, tuple | list) and all(map(is_enumerable, value.items))
    return isinstance(value, Const | Symbol)


def tabulate(t: Trace, function: Callable[..., Any], *operands: Value) -> Value:
    """`function(*operands)`, from its result in every case. A case that raises becomes a run-time fault."""
    index, cases = _cases(t, Tuple(operands))
    results, succeeded, failure = [], [True] * len(cases), None
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        for case in cases:
            try:
                results.append(function(*case))
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                succeeded[len(results)] = False
                results.append(UNREAD)
                detail = error if len(cases) == 1 or not isinstance(error, KeyError) else "this key is missing"
                failure = f"{type(error).__name__}: {detail}"
    if failure:
        t.require(pick(t, succeeded, index), failure)
    return pick(t, results, index)


def pick(t: Trace, things: Sequence[Any], index: Value) -> Value:
    """`things[index]`, for an index that is known to be in range."""
    if isinstance(index, Const):
        return Const(things[index.value])
    real = [thing for thing in things if thing is not UNREAD]
    if all(same(thing, real[0]) for thing in real):
        return Const(real[0])
    if any(thing is None for thing in real):
        rest = pick(t, [UNREAD if thing is None else thing for thing in things], index)
        return Maybe(pick(t, [thing is not None for thing in things], index), rest, NONE)
    things = [real[0] if thing is UNREAD else thing for thing in things]
    if all(map(is_number, real)):
        return _pick_number(t, things, index)
    if all(type(thing) is tuple and len(thing) == len(real[0]) <= 4 and all(map(is_number, thing)) for thing in real):
        return Tuple(tuple(pick(t, column, index) for column in zip(*things, strict=True)))
    numbers = [t.pool.number_of(thing) for thing in things]
    return Symbol(scalars.as_number(t, _pick_number(t, numbers, index)), frozenset(numbers))


def each_option(t: Trace, symbol: Symbol, action: Callable[[Const], Value | None]) -> Value:
    """Trace `action` once for each constant that `symbol` may be."""

    def among(numbers: list[int]) -> Value:
        if len(numbers) == 1:
            return action(Const(t.pool.things[numbers[0]])) or NONE
        middle = len(numbers) // 2
        lower = scalars.flag(t, f"{symbol.index.code} < {numbers[middle]}")
        return flow.branch(t, lower, lambda: among(numbers[:middle]), lambda: among(numbers[middle:]))

    return among(sorted(symbol.options))


def attribute(t: Trace, value: Value, name: str) -> Value:
    return tabulate(t, operator.attrgetter(name), value)


def field_names(kind: Any) -> tuple[str, ...]:
    """The fields of a named tuple or a dataclass."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", ())


def as_tuple(t: Trace, value: Value) -> Tuple | None:
    """`value` as a fixed row of values, if it is one."""
    if not isinstance(value, Const | Symbol):
        return value if isinstance(value, Tuple) else None
    first, *others = t.pool.options(value)
    kind = type(first)
    if any(type(other) is not kind for other in others):
        return None
    if dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        return Tuple(tuple(attribute(t, value, name) for name in field_names(kind)), kind)
    if not isinstance(first, tuple) or any(len(other) != len(first) for other in others):
        return None
    return Tuple(tuple(tabulate(t, operator.itemgetter(i), value) for i in range(len(first))), kind)


def narrowed_to_keys(t: Trace, key: Value, containers: list[Any]) -> Value:
    """`key` with its integers clamped to just outside those of any key, so that its cases can be listed."""
    keys = [stored for container in containers for stored in container]

    def narrow(part: Value, stored: list[Any]) -> Value:
        if isinstance(part, Tuple):
            rows = [row for row in stored if isinstance(row, tuple | list) and len(row) == len(part.items)]
            return Tuple(tuple(narrow(item, [row[i] for row in rows]) for i, item in enumerate(part.items)), part.type)
        if not isinstance(part, Number) or part.machine != "word":
            return part
        known = [int(x) for x in stored if isinstance(x, int | float | np.number | np.bool_) and math.isfinite(x)] or [
            0
        ]
        floor, ceiling = Const(max(min(known) - 1, WORD_MIN)), Const(min(max(known) + 1, WORD_MAX))
        return scalars.extreme(t, min, scalars.extreme(t, max, scalars.cast(t, part, int), floor), ceiling)

    return narrow(key, keys)


def count_cases(value: Value) -> float:
    if isinstance(value, Tuple):
        return math.prod(map(count_cases, value.items))
    if not is_enumerable(value):
        return math.inf
    if isinstance(value, Number):
        return value.high - value.low + 1
    return len(value.options) if isinstance(value, Symbol) else 1


def _cases(t: Trace, value: Value) -> tuple[Value, list[Any]]:
    """Everything that `value` may be, and which of them it is."""
    if isinstance(value, Const):
        return ZERO, [value.value]
    if isinstance(value, Maybe):
        index, cases = _cases(t, value.value)
        return flow.branch(t, value.present, lambda: index, lambda: Const(len(cases))), [*cases, None]
    if isinstance(value, Tuple) and issubclass(value.type, tuple | list):
        index, parts = ZERO, []
        for item in value.items:
            position, cases = _cases(t, item)
            scaled = scalars.calculate(t, operator.mul, index, Const(len(cases)))
            index = scalars.calculate(t, operator.add, scaled, position)
            parts.append(cases)
        if math.prod(map(len, parts)) <= MOST_CASES:
            return index, list(map(getattr(value.type, "_make", value.type), itertools.product(*parts)))
    elif isinstance(value, Symbol):
        ranks = {option: rank for rank, option in enumerate(sorted(value.options))}
        span = range(min(ranks), max(ranks) + 1)
        offset = scalars.calculate(t, operator.sub, value.index, Const(span.start))
        return offset if len(span) == len(ranks) else pick(t, [ranks.get(n, 0) for n in span], offset), t.pool.options(
            value
        )
    elif isinstance(value, Number) and is_enumerable(value):
        kind = bool if value.machine == "flag" else int
        offset = scalars.calculate(t, operator.sub, scalars.cast(t, value, int), Const(value.low))
        return offset, list(map(kind, range(value.low, value.high + 1)))
    raise Unsupported(f"This operation on {describe(value)} that can take so many values")


def _pick_number(t: Trace, numbers: Sequence[Any], index: Value) -> Value:
    kinds = frozenset(map(type, numbers))
    machine = machine_type(kinds)
    plain: list[Any] = [float(x) if machine in ("single", "double") else int(x) for x in numbers]
    low, high = (math.nan, math.nan) if any(x != x for x in plain) else (min(plain), max(plain))
    if machine == "flag" and plain.count(1) == 1:
        return scalars.flag(t, f"{scalars.as_number(t, index).code} == {plain.index(1)}", kinds)
    if machine == "word":
        if low < WORD_MIN or high > (2**64 - 1 if np.uint64 in kinds else WORD_MAX):
            raise Unsupported("An integer of over 63 bits", "Use smaller integers, np.uint64 or op.bits.wrap.")
        if plain == list(range(plain[0], plain[0] + len(plain))) and high <= WORD_MAX:
            return number(
                scalars.as_number(t, scalars.calculate(t, operator.add, index, Const(low))).code, kinds, low, high
            )
        fitting: Any = (np.dtype(name) for name in ("int8", "int16", "int32", "int64", "uint64"))
        dtype = next(dtype for dtype in fitting if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max)
    else:
        dtype = np.dtype({"flag": bool, "single": np.float32, "double": np.float64}[machine])
    start = Const(t.pool.offset_of(np.array(plain, dtype).tobytes()))
    offset = scalars.calculate(t, operator.add, start, scalars.calculate(t, operator.mul, index, Const(dtype.itemsize)))
    return number(memory.load(t, dtype.name, TABLES, offset), kinds, low, high)


def _identity(thing: Any) -> Any:
    if isinstance(thing, tuple):
        return type(thing), *map(_identity, thing)
    if isinstance(thing, str | bytes | range | frozenset):
        return type(thing), thing
    return (type(thing), repr(thing)) if is_number(thing) else id(thing)
