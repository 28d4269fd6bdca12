"""Sets and dicts that are made during play, as hash tables over lists."""

import collections
import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from outplay.engine.compiler import arrays, constants, flow, operators, scalars
from outplay.engine.compiler.library.registry import emits, helper, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    FLOATS,
    INT,
    ZERO,
    Const,
    Maybe,
    Symbol,
    Unsupported,
    Value,
    describe,
    number,
)

_BUCKETS = 256
_ABSENT: Any = object()


def _hash(t: Trace, key: Value) -> Value:
    """Equal keys have equal hashes, whatever their form."""
    if isinstance(key, Maybe):
        return flow.branch(t, key.present, lambda: _hash(t, key.value), lambda: ZERO)
    if arrays.is_scalar(t, key):
        x = scalars.as_number(t, key)
        code = (
            f"as_word(select(magnitude({x.code}) < 1e18, as_double({x.code}), 0.0))"
            if x.kinds & FLOATS
            else f"as_word({x.code})"
        )
        return number(t.assign(code), INT)
    if row := constants.as_tuple(t, key):
        codes = [scalars.as_number(t, _hash(t, item)).code for item in row.items]
        return number(functools.reduce(lambda a, b: t.assign(f"add(multiply({a}, 37), {b})"), codes, "0"), INT)
    if isinstance(key, Const | Symbol) and not operators.python_types(t, key) & {tuple, int, float, list}:
        return constants.tabulate(t, lambda thing: 0 if thing is None else t.pool.number_of(thing), key)
    raise Unsupported(f"{describe(key)} as a key", "Use numbers, strings, or tuples of one length.")


@emits()
def _bucket(t: Trace, key: Value) -> Value:
    return scalars.binary(t, operator.and_, _hash(t, key), Const(_BUCKETS - 1))


@emits()
def _require_any_order(t: Trace) -> None:
    if not t.any_order:
        raise Unsupported("Going through a set in order", "Python's order is arbitrary: loop over sorted(...).")


@emits()
def _require_same_keys(t: Trace, condition: Value, name: Value) -> None:
    t.require_room(operators.truth(t, condition), arrays.static(name))


@dataclass(frozen=True)
class _Keys:
    """Keys in the order that they came. Positions in `heads` and `links` count from 1, and 0 ends a chain."""

    stored: list[Any]
    links: list[int]
    heads: Any

    def find(self, key: Any) -> int:
        position = int(self.heads[_bucket(key)])
        while position and self.stored[position - 1] != key:
            position = self.links[position - 1]
        return position - 1

    def append(self, key: Any) -> None:
        bucket = _bucket(key)
        self.stored.append(key)
        self.links.append(int(self.heads[bucket]))
        self.heads[bucket] = len(self.stored)

    def remove(self, position: int) -> None:
        del self.stored[position]
        self.links.pop()
        self.heads[:] = 0
        for index, key in enumerate(self.stored):
            self.links[index], self.heads[_bucket(key)] = int(self.heads[_bucket(key)]), index + 1

    def clear(self) -> None:
        self.stored.clear()
        self.links.clear()
        self.heads[:] = 0


def _no_keys() -> _Keys:
    return _Keys([], [], np.zeros(_BUCKETS, np.int32))


@dataclass(frozen=True)
class Set:
    stands_for: ClassVar[type] = set
    table: _Keys

    def __len__(self) -> int:
        return len(self.table.stored)

    def __contains__(self, item: Any) -> bool:
        return self.table.find(item) >= 0

    def __iter__(self) -> Iterator[Any]:
        _require_any_order()
        yield from self.table.stored

    def add(self, item: Any) -> None:
        if item not in self:
            self.table.append(item)

    def update(self, items: Any) -> None:
        _add_all(self, items)

    def discard(self, item: Any) -> None:
        if (position := self.table.find(item)) >= 0:
            self.table.remove(position)

    def remove(self, item: Any) -> None:
        if item not in self:
            raise KeyError("the item is not in the set")
        self.discard(item)

    def clear(self) -> None:
        self.table.clear()

    def difference_update(self, items: Any) -> None:
        for item in _set(items).table.stored:
            self.discard(item)

    def copy(self) -> Set:
        return _set(self)

    def union(self, other: Any) -> Set:
        return _set(self)._updated(other)

    def intersection(self, other: Any) -> Set:
        return _set(item for item in other if item in self)

    def difference(self, other: Any) -> Set:
        excluded = _set(other)
        return _set(item for item in self.table.stored if item not in excluded)

    def issubset(self, other: Any) -> bool:
        return all(item in other for item in self.table.stored)

    def issuperset(self, other: Any) -> bool:
        return all(item in self for item in other)

    def isdisjoint(self, other: Any) -> bool:
        return not any(item in self for item in other)

    def _updated(self, other: Any) -> Set:
        self.update(other)
        return self

    def _reduced(self, other: Any) -> Set:
        self.difference_update(other)
        return self

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, (set, frozenset)) and len(self) == len(other) and self.issubset(other)

    def __rsub__(self, other: Any) -> Set:
        return _set(item for item in other if item not in self)

    __or__ = __ror__ = union
    __ior__, __isub__ = _updated, _reduced
    __and__ = __rand__ = intersection
    __sub__, __le__, __ge__ = difference, issubset, issuperset


@replaces(unordered=True)
def _add_all(target: Set, items: Any) -> None:
    for item in items:
        target.add(item)


@replaces(set, frozenset, set.copy, unordered=True)
def _set(items: Any = ()) -> Set:
    made = Set(_no_keys())
    _add_all(made, items)
    return made


@dataclass(frozen=True)
class Dict:
    stands_for: ClassVar[type] = dict
    table: _Keys
    held: list[Any]

    def __len__(self) -> int:
        return len(self.held)

    def __contains__(self, key: Any) -> bool:
        return self.table.find(key) >= 0

    def __iter__(self) -> Iterator[Any]:
        return iter(self.table.stored)

    def __getitem__(self, key: Any) -> Any:
        position = self.table.find(key)
        return self.held[position] if position >= 0 else self.missing(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if (position := self.table.find(key)) >= 0:
            self.held[position] = value
        else:
            self.table.append(key)
            self.held.append(value)

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def missing(self, key: Any) -> Any:
        raise KeyError("this key is missing")

    def get(self, key: Any, default: Any = None) -> Any:
        position = self.table.find(key)
        return self.held[position] if position >= 0 else default

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key: Any, default: Any = _ABSENT) -> Any:
        if (position := self.table.find(key)) >= 0:
            self.table.remove(position)
            return self.held.pop(position)
        if default is _ABSENT:
            raise KeyError("this key is missing")
        return default

    def update(self, pairs: Any) -> None:
        for key, value in pairs.items() if isinstance(pairs, dict) else pairs:
            self[key] = value

    def clear(self) -> None:
        self.table.clear()
        self.held.clear()

    def copy(self) -> Dict:
        return _dict(self)

    def keys(self) -> Any:
        return self.table.stored

    def values(self) -> Any:
        return self.held

    def items(self) -> Any:
        return list(zip(self.table.stored, self.held, strict=False))


@dataclass(frozen=True)
class Counter(Dict):
    def missing(self, key: Any) -> int:
        return 0

    def update(self, items: Any) -> None:
        for item in items:
            self[item] += items[item] if isinstance(items, dict) else 1

    def copy(self) -> Counter:
        return _counter(self)

    def most_common(self, n: int | None = None) -> Any:
        return sorted(self.items(), key=lambda pair: pair[1], reverse=True)[:n]


@dataclass(frozen=True)
class DefaultDict(Dict):
    factory: Any

    def missing(self, key: Any) -> Any:
        value = self[key] = self.factory()
        return value


@dataclass(frozen=True)
class _FixedKeys:
    """Stands for `_Keys` in a dict that is part of the state, until its keys are seen to change."""

    positions: dict[Any, int]
    name: str

    @property
    def stored(self) -> Any:
        return tuple(self.positions)

    def find(self, key: Any) -> int:
        return self.positions.get(key, -1)

    def append(self, key: Any) -> None:
        self.clear()

    def clear(self) -> None:
        _require_same_keys(False, self.name)

    remove = append


@helper
def kept_dict(positions: dict[Any, int], name: str, held: Any) -> Any:
    return None if held is None else Dict(_FixedKeys(positions, name), held)  # type: ignore[arg-type]


@helper
def dict_values(given: Dict, keys: tuple[Any, ...], name: str) -> Any:
    _require_same_keys(len(given) == len(keys) and all(a == b for a, b in zip(given, keys, strict=False)), name)
    return given.held


@helper
def filled_table(empty: Any, contents: list[Any]) -> Any:
    """A set from its keys, or a dict from its pairs. No key comes twice."""
    table = empty.table
    for item in contents:
        if isinstance(empty, set):
            table.append(item)
        else:
            table.append(item[0])
            empty.held.append(item[1])
    return empty


@helper
def table_contents(table: Any) -> Any:
    return table.items() if isinstance(table, dict) else table.table.stored


@replaces(dict, dict.copy)
def _dict(pairs: Any = ()) -> Dict:
    made = Dict(_no_keys(), [])
    made.update(pairs)
    return made


@replaces(collections.Counter)
def _counter(items: Any = ()) -> Counter:
    made = Counter(_no_keys(), [])
    made.update(items)
    return made


replaces(collections.defaultdict)(lambda factory: DefaultDict(_no_keys(), [], factory))


@replaces(dict.get)
def _get(mapping: Any, key: Any, default: Any = None) -> Any:
    return mapping[key] if key in mapping else default


@helper
def look_up(mapping: Any, wanted: Any) -> Any:
    """`mapping[wanted]`, for a constant dict whose keys are too spread out for a table."""
    for key, value in mapping.items():
        if key == wanted:
            return value
    raise KeyError("this key is missing")
