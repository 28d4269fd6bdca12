"""Where a game's state lies in its record, and moving it between the record and Python objects."""

import functools
import math
import operator
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from outplay.engine.compiler import constants, memory, merging
from outplay.engine.compiler.values import FLOATS, Const, Items, Maybe, Number, Pointer, Symbol, Tuple, Value

Path = tuple[Any, ...]  # Steps from the game to an object that it holds: attribute names, and indices in brackets.
_FORMATS = {"bool": "?", "int64": "q", "float32": "f", "float64": "d"}


@dataclass(frozen=True)
class ArrayHome:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return -(-math.prod(self.shape) * self.dtype.itemsize // memory.CELL) * memory.CELL


@dataclass(frozen=True)
class ListHome:
    """A list or a deque, whose items are `rows` or else plain values.

    One that `grows` has room for `length` items, after a cell that counts those in use.
    """

    name: str
    type: Any
    length: int
    grows: bool
    items: Items
    rows: ArrayHome | ListHome | None

    @property
    def start(self) -> int:
        return memory.CELL * self.grows

    @property
    def item_size(self) -> int:
        return self.rows.size if self.rows else memory.size_of(self.items.shared.template)

    @property
    def size(self) -> int:
        return self.start + self.length * self.item_size


Home = ArrayHome | ListHome


class Overflow(Exception):
    """A list does not fit its home, whose name is the argument."""


def levels(home: Home | None) -> Iterator[ListHome]:
    """A list's home, then that of its rows, and so on."""
    while isinstance(home, ListHome):
        yield home
        home = home.rows


@dataclass(eq=False)
class Field:
    """An attribute. An array or a list that changes has a `home`; anything else is a cell of type `template`.

    A field whose template is a constant takes no room.
    """

    region: str
    path: Path
    name: str
    initial: Any
    template: Value = field(init=False)
    home: Home | None = None
    positions: dict[Any, int] | None = None  # For a dict, whose values are kept as a list: each key's place.
    table: Any = None  # For a set, or a dict whose keys change, kept as a list of keys or pairs: an example of it.
    offset: int = 0
    changed_in_place: bool = False
    rebound: dict[str, Value] = field(default_factory=dict)  # Its type within each operation that assigns to it.

    def __post_init__(self) -> None:
        self.template = Const(self.initial)

    def __str__(self) -> str:
        return "self" + "".join(
            f".{step}" if isinstance(step, str) else str([*step]) for step in (*self.path, self.name)
        )

    @property
    def size(self) -> int:
        return self.home.size if self.home else memory.size_of(self.template)

    @property
    def keys_name(self) -> str:
        """The name of its home, if it is a `table`."""
        return f"the keys of {self}"

    def owner_in(self, root: Any) -> Any:
        for step in self.path:
            root = getattr(root, step) if isinstance(step, str) else root[step[0]]
        return root

    def value_in(self, root: Any) -> Any:
        return getattr(self.owner_in(root), self.name, None)

    def as_stored(self, value: Any) -> Any:
        if value is None or (self.table is None and not self.positions):
            return value
        if self.table is not None:
            return list(value.items()) if isinstance(value, dict) else sorted(value, key=repr)
        if list(value) != list(self.positions or ()):
            raise Overflow(self.keys_name)
        return list(value.values())

    def as_attribute(self, stored: Any) -> Any:
        if isinstance(self.table, defaultdict):
            return defaultdict(self.table.default_factory, stored)
        if self.table is not None:
            return set(stored) if isinstance(self.table, set) else type(self.table)(dict(stored))
        return dict(zip(self.positions, stored, strict=True)) if self.positions else stored


class Layout:
    """The record of one region: a game's state, or a random stream's. Unused bytes are always zero."""

    def __init__(self, fields: list[Field], pool: constants.Pool) -> None:
        self.fields, self._pool, end = [], pool, 0
        for stored in sorted(fields, key=operator.attrgetter("size")):  # Small fields share the first cache lines.
            stored.offset, end = end, end + stored.size
            self.fields += [stored] * bool(stored.size)
        self.dtype = np.dtype([("words", np.int64, (max(end // memory.CELL, 1),))])

    def pack(self, root: Any) -> np.ndarray:
        """A one-record array that holds `root`'s state."""
        record = bytearray(self.dtype.itemsize)
        for stored in self.fields:
            data = self._encode(stored.home or stored.template, stored.as_stored(stored.value_in(root)))
            record[stored.offset : stored.offset + len(data)] = data
        return np.frombuffer(record, self.dtype)

    def unpack(self, record: np.void, root: Any) -> None:
        """Give `root` the state in `record`."""
        data = record.tobytes()
        for stored in self.fields:
            value = self._decode(stored.home or stored.template, data[stored.offset :])
            setattr(stored.owner_in(root), stored.name, stored.as_attribute(value))

    def _encode(self, form: Home | Value, thing: Any) -> bytes:
        match form:
            case ArrayHome() | ListHome() if is_unmade(thing):
                return bytes(form.size)
            case ArrayHome(shape, dtype):
                return np.asarray(thing, dtype).reshape(shape).tobytes().ljust(form.size, b"\0")
            case ListHome(name, _, length, grows, items, rows):
                if len(thing) > length or (len(thing) < length and not grows):
                    raise Overflow(name)
                cells = b"".join(self._encode(rows or items.shared.template or Const(None), item) for item in thing)
                return (struct.pack("q", len(thing)) * grows + cells).ljust(form.size, b"\0")
        pairs = zip(_leaves(form), self._leaf_values(form, thing), strict=True)
        return b"".join(struct.pack(_format(leaf), value).ljust(memory.CELL, b"\0") for leaf, value in pairs)

    def _leaf_values(self, template: Value, thing: Any) -> Iterator[Any]:
        match template:
            case Number():
                yield thing if template.machine != "word" else int(thing)
            case Symbol(_, options):
                yield next(n for n in sorted(options) if _equal(self._pool.things[n], thing))
            case Maybe(present, inner):
                yield from self._leaf_values(present, thing is not None)
                blanks = (min(max(0, leaf.low), leaf.high) for leaf in _leaves(inner) if isinstance(leaf, Number))
                yield from blanks if thing is None else self._leaf_values(inner, thing)
            case Tuple(items, kind):
                parts = (
                    thing
                    if isinstance(thing, tuple)
                    else [getattr(thing, name) for name in constants.field_names(kind)]
                )
                for item, part in zip(items, parts, strict=True):
                    yield from self._leaf_values(item, part)

    def _decode(self, form: Home | Value, data: bytes) -> Any:
        match form:
            case ArrayHome(shape, dtype):
                return np.frombuffer(data, dtype, math.prod(shape)).reshape(shape).copy()
            case ListHome(_, kind, length, grows, items, rows):
                item, size, cells = rows or items.shared.template or Const(None), form.item_size, data[form.start :]
                used = struct.unpack_from("q", data)[0] if grows else length
                return kind(self._decode(item, cells[i * size : (i + 1) * size]) for i in range(used))
        leaves = enumerate(_leaves(form))
        return self._rebuilt(form, (struct.unpack_from(_format(leaf), data, i * memory.CELL)[0] for i, leaf in leaves))

    def _rebuilt(self, template: Value, values: Iterator[Any]) -> Any:
        match template:
            case Number(_, kinds):
                value = next(values)
                if int in kinds and kinds & FLOATS and value.is_integer():
                    return int(value)
                return next(iter(kinds))(value) if len(kinds) == 1 else value
            case Symbol():
                return self._pool.things[next(values)]
            case Maybe(present, inner):
                is_present, held = self._rebuilt(present, values), self._rebuilt(inner, values)
                return held if is_present else None
            case Tuple(items, kind):
                parts = [self._rebuilt(item, values) for item in items]
                return (
                    tuple(parts)
                    if kind is tuple
                    else kind(**dict(zip(constants.field_names(kind), parts, strict=True)))
                )
        assert isinstance(template, Const)
        return template.value


@functools.lru_cache(maxsize=4096)
def _leaves(template: Value) -> list[Number | Pointer]:
    return merging.leaves(template)


def is_unmade(thing: Any) -> bool:
    """Whether this stands in for an array or a list that `reset` makes."""
    return thing is None or (type(thing) is list and not thing)


def _format(leaf: Number | Pointer) -> str:
    return "Q" if isinstance(leaf, Number) and np.uint64 in leaf.kinds else _FORMATS[memory.stored_as(leaf)]


def _equal(first: Any, second: Any) -> bool:
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, tuple | list):
        return len(first) == len(second) and all(map(_equal, first, second, strict=False))
    return bool(np.array_equal(first, second) if isinstance(first, np.ndarray) else first == second)
