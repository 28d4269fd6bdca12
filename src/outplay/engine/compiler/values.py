"""What the compiler knows about a value. A `code` is a literal, or the variable that holds it at run time."""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, dataclass_transform

import numpy as np

WORD_MIN, WORD_MAX = -(2**63), 2**63 - 1
BOOLS = frozenset({bool, np.bool_})
FLOATS = frozenset({float, np.float32, np.float64})
NUMPY_INTEGERS = frozenset({np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64})
KINDS = BOOLS | FLOATS | NUMPY_INTEGERS | {int}
INT, BOOL, FLOAT = frozenset({int}), frozenset({bool}), frozenset({float})

Operator = Callable[[Any, Any], Any]
SYMBOLS: dict[Any, str] = {
    **{operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/", operator.floordiv: "//"},
    **{operator.mod: "%", operator.pow: "**", operator.lshift: "<<", operator.rshift: ">>", operator.matmul: "@"},
    **{operator.and_: "&", operator.or_: "|", operator.xor: "^"},
}
COMPARISONS: dict[Any, str] = {
    **{operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}
}

Kinds = frozenset[Any]
Roots = frozenset[Any]  # The storage that a reference may point into: fields, constants, temporaries and `out`.


TEXT_AS_NUMBERS = "Keep numbers, or a list of single characters, and make text only in draw."


class Unsupported(Exception):
    """Python that the compiler cannot follow: what it is, and how it could be written instead."""

    def __init__(self, what: str, rewrite: str = "") -> None:
        super().__init__(f"{what} does not compile. {rewrite}".strip())
        self.rewrite = rewrite


@dataclass_transform(eq_default=False)
def description[Described](kind: type[Described]) -> type[Described]:
    """A dataclass that is never changed, and that is compared by identity."""
    return dataclass(eq=False, repr=False)(kind)


class Value:
    pass


@description
class Const(Value):
    """Any Python object that is known while compiling."""

    value: Any


@description
class Number(Value):
    """`kinds` are the types that Python might give it. A float with finite bounds is known to be finite."""

    code: str
    kinds: Kinds
    low: Any
    high: Any

    @property
    def machine(self) -> str:
        return machine_type(self.kinds)


@description
class Pointer(Value):
    code: str


@description
class Symbol(Value):
    """One of several constants, such as strings or members of an enum, held as its number in the pool."""

    index: Number
    options: frozenset[int]


@description
class Tuple(Value):
    """A fixed row of values: a tuple, a named tuple, a dataclass, or a list that is used at once."""

    items: tuple[Value, ...]
    type: Any = tuple


@description
class Maybe(Value):
    """`value` if `present`, and otherwise `absent`, which is NONE or UNBOUND."""

    present: Value
    value: Value
    absent: Const


@description
class Array(Value):
    """A NumPy array in memory. Offsets and strides are in bytes."""

    base: Pointer
    offset: Value
    shape: tuple[Value, ...]
    strides: tuple[Value, ...]
    dtype: np.dtype[Any]
    roots: Roots
    contiguous: bool = False
    bounds: tuple[Any, Any] | None = None  # Of the elements, where they are constant.


@description
class LazyArray(Value):
    """An array expression that is computed an element at a time by whatever uses it, with no temporary."""

    shape: tuple[Value, ...]
    dtype: np.dtype[Any]
    element: Callable[[tuple[Value, ...]], Value]
    roots: Roots


class Items:
    """The type of a list's items. Lists that can meet in one variable share it, and so share a layout."""

    def __init__(self) -> None:
        self._merged_into: Items | None = None
        self.template: Value | None = None
        self.lengths: set[int | None] = set()  # That such lists are made with. None stands for any length.

    @property
    def shared(self) -> Items:
        return self._merged_into.shared if self._merged_into else self

    def merge_into(self, other: Items) -> None:
        self._merged_into = other


@description
class List(Value):
    """A list, a deque or a tuple whose length varies. The header holds its length, capacity and data's address."""

    header: Pointer
    items: Items
    type: Any
    roots: Roots
    size: int | None = None  # Where this very list is new, and its length is known.


@description
class Range(Value):
    start: Value
    stop: Value
    step: Value


@description
class Slice(Value):
    start: Value
    stop: Value
    step: Value


@description
class Closure(Value):
    """A lambda or an inner function."""

    source: Any
    frame: Any
    defaults: dict[str, Value]


@description
class Method(Value):
    function: Value
    receiver: Value


@description
class Super(Value):
    after: type
    receiver: Value


@description
class Indexed(Value):
    """An iterator that can give its item at any position. If `unrolled`, the position must be constant."""

    length: Callable[[], Value]
    item: Callable[[Value], Value]
    unrolled: bool = False


@description
class Stream(Value):
    """An iterator that pushes its items: `run(body, unrolled)`. `size` is their count, if that is fixed."""

    run: Callable[[Callable[[Value], None], bool], None]
    size: int | None = None
    most: float = math.inf


@description
class Poison(Value):
    """What is left when values cannot share a variable. It is an error only if it is read."""

    error: Unsupported


Shape = tuple[Value, ...]
Index = Shape
AnyArray = Array | LazyArray
Action = Callable[[], Value | None]  # Traces something.

NONE, TRUE, FALSE = Const(None), Const(True), Const(False)
ZERO: Value = Const(0)
ONE: Value = Const(1)
UNBOUND = Const(object())


def is_none(value: Value) -> bool:
    return isinstance(value, Const) and value.value is None


def is_number(thing: Any) -> bool:
    return type(thing) in KINDS


@functools.cache
def machine_type(kinds: Kinds) -> str:
    """A "word" has 64 bits, and is unsigned only where a kind is `np.uint64`."""
    if kinds & FLOATS:
        return "single" if kinds == {np.float32} else "double"
    return "flag" if kinds <= BOOLS else "word"


@functools.cache
def limits(kinds: Kinds) -> tuple[Any, Any]:
    """The bounds of any number of these kinds."""
    if kinds & FLOATS:
        return -math.inf, math.inf
    if np.uint64 in kinds:
        return 0, 2**64 - 1
    ranges = [(0, 1) if kind in BOOLS else (np.iinfo(kind).min, np.iinfo(kind).max) for kind in kinds]
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def number(code: str, kinds: Iterable[Any], low: Any = -math.inf, high: Any = math.inf) -> Number:
    """A number whose bounds are no wider than its kinds allow."""
    kinds = frozenset(kinds)
    least, most = limits(kinds)
    if low != low or high != high:
        low, high = least, most
    return Number(code, kinds, min(max(low, least), most), max(min(high, most), least))


def literal(value: Any, machine: str) -> str:
    if machine == "flag":
        return str(bool(value))
    if machine == "word":
        if not WORD_MIN <= value < 2**64:
            raise Unsupported(f"An integer of over 64 bits ({value})", "Use smaller integers, or op.bits.")
        return f"({int(value) - 2**64 * (value > WORD_MAX)})" if not 0 <= value <= WORD_MAX else str(int(value))
    text = {"inf": "1e999", "-inf": "(-1e999)", "nan": "(1e999 - 1e999)"}.get(repr(float(value)), f"({float(value)!r})")
    return f"as_single({text})" if machine == "single" else text


def constant_number(thing: Any) -> Number:
    """A constant as a Number. Its bounds may lie outside its kind's, until it is converted."""
    kinds = frozenset({type(thing)})
    plain = float(thing) if kinds <= FLOATS else int(thing)
    if plain != plain:
        return number(literal(plain, machine_type(kinds)), kinds)
    return Number(literal(plain, machine_type(kinds)), kinds, plain, plain)


def describe(value: Value) -> str:
    """What a user would call this value."""
    match value:
        case Const(None):
            return "None"
        case Const(thing):
            name = "array" if isinstance(thing, np.ndarray) else type(thing).__name__
        case Array() | LazyArray():
            name = f"array of {value.dtype} with {len(value.shape)} dimensions"
        case Tuple():
            name = f"{value.type.__name__} of {len(value.items)}"
        case List():
            name = value.type.__name__
        case Maybe():
            return describe(value.value)
        case _:
            names = {Symbol: "string or other constant", Indexed: "iterator", Stream: "iterator", Closure: "function"}
            name = names.get(type(value), type(value).__name__.lower())
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"
