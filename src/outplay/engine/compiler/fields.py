"""The attributes of a game, and of the objects that it holds. Each is a constant until a method changes it."""

import dataclasses
import enum
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, homes, iteration, memory, merging
from outplay.engine.compiler.storage import ArrayHome, Field, Home, Layout, ListHome, Path, is_unmade, levels
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    Array,
    Const,
    Items,
    List,
    Maybe,
    Number,
    Pointer,
    Roots,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    is_number,
)

FIXED_STORAGE = "Keep it in a NumPy array of the largest size that it needs, with a count of the entries in use."
_ROUNDS_OF_EXACT_BOUNDS = 1
_LEAST_ROOM, _LEAST_ROOM_FOR_ROWS = 64, 8
_MOST_GROWN_BYTES = 256 << 10  # Each move copies a list that it changes, which beyond this is slower than Python.


class Fields:
    def __init__(self, roots: dict[str, Any], after_reset: Callable[[], Any], rooms: Mapping[str, int]) -> None:
        """`roots` has the object for each region. `after_reset()` shows what `reset` makes of the game.

        `rooms` has the lists that are known to change their length, by name, with the least room that each needs.
        """
        self.rooms = dict(rooms)
        self._after_reset = after_reset
        self._owners: dict[int, tuple[str, Path]] = {}
        self._fields: dict[tuple[int, str], Field] = {}
        self._samples: dict[Field, Any] = {}  # What each array or list that is state looks like.
        self._roots = roots
        for region, root in roots.items():
            self._adopt(root, region, ())
        self.score = self._fields[id(roots["game"]), "score"]
        self._samples[self.score] = self.score.initial

    def is_owner(self, thing: Any) -> bool:
        return id(thing) in self._owners

    def holds_owner(self, thing: Any) -> bool:
        """Whether what Python would compute from `thing` may depend on the state."""
        nested = len(self._owners) > len(self._roots)
        return any(map(self.is_owner, _contents(thing) if nested else thing if type(thing) is tuple else [thing]))

    def has(self, owner: Any, name: str) -> bool:
        return (id(owner), name) in self._fields

    def of(self, owner: Any) -> list[Field]:
        return [field for (key, _), field in self._fields.items() if key == id(owner)]

    def constant(self, owner: Any, name: str) -> Any:
        """What the attribute holds, if that never changes."""
        field = self._fields.get((id(owner), name))
        return field.template.value if field and not field.home and isinstance(field.template, Const) else None

    def holders(self, thing: Any) -> int:
        """How many attributes hold `thing`."""
        return sum(self.includes(field.initial, thing) for field in self._fields.values())

    @staticmethod
    def includes(container: Any, thing: Any) -> bool:
        return any(part is thing for part in _contents(container))

    def forget(self, t: Trace) -> None:
        """Drop every guess, except about numbers, and which arrays and lists are state."""
        for field in self._fields.values():
            field.rebound = {}
            field.template = field.template if isinstance(field.template, Number) else Const(field.initial)
            field.home = self._home_for(t, field, self._samples[field]) if field in self._samples else None

    def layout(self, t: Trace, region: str) -> Layout:
        return Layout([field for field in self._fields.values() if field.region == region], t.pool)

    def with_homes(self) -> list[Field]:
        return [field for field in self._fields.values() if field.home]

    def read(self, t: Trace, owner: Any, name: str) -> Value:
        field = self._fields[id(owner), name]
        if field.home:
            held = homes.current(t, field)
            if field.positions:
                return calls.helper(t, "kept_dict", Const(field.positions), Const(field.keys_name), held)
            return held
        return memory.load_cell(t, field.template, Pointer(field.region), Const(field.offset))

    def write(self, t: Trace, owner: Any, name: str, value: Value) -> None:
        if not self.has(owner, name):
            self._fields[id(owner), name] = Field(*self._owners[id(owner)], name, getattr(owner, name, None))
            t.changed = True
        field = self._fields[id(owner), name]
        held = value.value if isinstance(value, Maybe) else value
        if isinstance(held, List) and held.type is tuple:
            value = self._as_fixed_tuple(t, field, value)
        elif (isinstance(held, Array | List) or _stands_for(held)) and field not in self._samples:
            self._make_home(t, field)
        if field.home and (field.positions or field.table is not None) and isinstance(held, Const | Symbol):
            if constants := [thing for thing in t.pool.options(held) if isinstance(thing, set | dict)]:
                return self.make_state(t, constants[0])
        if field.home and field.positions:
            value = calls.helper(t, "dict_values", value, Const(tuple(field.positions)), Const(field.keys_name))
        if field.home:
            return homes.rebind(t, field, value)
        if field in self._samples:
            return
        self.require_plain(t, field, value)
        try:
            wider = merging.widen(t, field.template, value, t.round >= _ROUNDS_OF_EXACT_BOUNDS)
        except Unsupported as error:
            raise Unsupported(
                f"{field}, which holds {describe(field.template)} and is given {describe(value)},",
                "Make the dataclass frozen=True." if dataclasses.is_dataclass(field.initial) else error.rewrite,
            ) from error
        self.require_plain(t, field, wider)
        t.changed |= wider is not field.template
        field.template = wider
        memory.store_cell(t, wider, Pointer(field.region), Const(field.offset), value)

    def require_plain(self, t: Trace, field: Field, value: Value) -> None:
        """A cell holds no addresses, so that a position can be copied as bytes."""
        for part in merging.parts_of(value):
            known = t.pool.options(part) if isinstance(part, Const | Symbol) else []
            if not isinstance(part, Const | Symbol | Number | Tuple | Maybe) or any(map(self.is_owner, known)):
                kind = _stands_for(value)
                raise Unsupported(
                    f"Keeping {f'a {kind.__name__}' if kind else describe(part)} in {field}", FIXED_STORAGE
                )

    def make_state(self, t: Trace, thing: Any) -> None:
        """`thing`, so far taken for a constant, is changed in place."""
        if id(thing) in t.pool.literal_nodes:
            t.mutable_literals.add(t.pool.literal_nodes[id(thing)])
            t.restart = True
            return
        for field in self._fields.values():
            if not field.home and self.includes(field.initial, thing):
                return self._make_home(t, field)
        raise Unsupported("Changing a constant that all games share", "Change a copy of it, or keep it in `self`.")

    def note_change(self, t: Trace, roots: Roots) -> None:
        for root in roots:
            if isinstance(root, Field) and not root.changed_in_place:
                root.changed_in_place = t.changed = True

    def note_resize(self, t: Trace, resized: List) -> None:
        for root in resized.roots:
            for home in levels(root.home) if isinstance(root, Field) else ():
                if home.items.shared is resized.items.shared:
                    self.let_grow(t, home)

    def let_grow(self, t: Trace, home: ListHome) -> None:
        if home.name not in self.rooms:
            self.rooms[home.name], t.restart = 0, True

    def require_small(self) -> None:
        for field in self.with_homes():
            if field.size > _MOST_GROWN_BYTES and any(home.grows for home in levels(field.home)):
                raise Unsupported(f"{field}, which grows to over {_MOST_GROWN_BYTES >> 10} KB,", "Keep less in it.")

    def _adopt(self, thing: Any, region: str, path: Path) -> None:
        if isinstance(thing, tuple | list | deque | dict):
            for key, item in thing.items() if isinstance(thing, dict) else enumerate(thing):
                if not is_number(item):
                    self._adopt(item, region, (*path, (key,)))
        elif _is_mutable_object(thing) and not self.is_owner(thing):
            self._owners[id(thing)] = region, path
            for name, value in vars(thing).items():
                if name != "_outplay_arguments":
                    self._fields[id(thing), name] = Field(region, path, name, value)
                    self._adopt(value, region, (*path, name))

    def _sample(self, field: Field) -> Any:
        return field.value_in(self._after_reset()) if is_unmade(field.initial) else field.initial

    def _as_fixed_tuple(self, t: Trace, field: Field, value: Value) -> Value:
        sample = self._sample(field)
        if not isinstance(sample, tuple) or not sample:
            raise Unsupported(f"{field}, a tuple that grows or shrinks,", FIXED_STORAGE)
        items = iteration.indexed(t, value)
        homes.require_length(t, field, items.length(), len(sample))
        return Tuple(tuple(items.item(Const(position)) for position in range(len(sample))))

    def _make_home(self, t: Trace, field: Field) -> None:
        sample = self._sample(field)
        if type(sample) is dict and sample and field.keys_name not in self.rooms:
            field.positions = {key: place for place, key in enumerate(sample)}
        elif type(sample) in (set, dict, Counter, defaultdict):
            field.table, field.changed_in_place = sample, True
            self.rooms.setdefault(field.keys_name, 0)
        self._home_for(t, field, sample := field.as_stored(sample))
        pieces = [part for part in _contents(field.initial) if isinstance(part, list | deque | dict | set | np.ndarray)]
        others = [other for other in self._fields.values() if other is not field]
        everything = pieces + [part for other in others for part in _contents(other.initial)]
        for index, piece in enumerate(pieces):
            if any(_overlap(piece, part) for part in everything[index + 1 :]):
                raise Unsupported(
                    f"{field}, which shares its contents with another name or row,", "Give each its own copy."
                )
        t.restart |= field not in self._samples
        self._samples[field] = sample

    def _home_for(self, t: Trace, field: Field, *samples: Any, depth: int = 0) -> Home:
        first = samples[0]
        if type(first) is np.ndarray and all(np.shape(s) == first.shape and s.dtype == first.dtype for s in samples):
            return ArrayHome(first.shape, arrays.dtype_of(first.dtype))
        if isinstance(first, set | dict):
            raise Unsupported(f"{field}, which holds {describe(Const(first))} that changes,", "Use lists inside it.")
        if getattr(first, "maxlen", None) is not None:
            raise Unsupported(f"{field}, a deque with a maxlen,", "Leave that out, and call popleft when it is full.")
        if type(first) not in (list, deque) or any(type(sample) is not type(first) for sample in samples):
            raise Unsupported(f"{field}, {describe(Const(first))} whose size or contents change,", FIXED_STORAGE)
        contents, items, rows = [item for sample in samples for item in sample], Items(), None
        if contents and isinstance(contents[0], list | deque | np.ndarray):
            rows = self._home_for(t, field, *contents, depth=depth + 1)
        elif contents:
            items.template = merging.covering(t, [Const(item) for item in contents])
        name = field.keys_name if field.table is not None else f"{field}{'[...]' * depth}"
        if name not in self.rooms and first and all(len(sample) == len(first) for sample in samples):
            return ListHome(name, type(first), len(first), False, items, rows)
        least = max(self.rooms.get(name, 0), _LEAST_ROOM_FOR_ROWS if rows else _LEAST_ROOM)
        self.rooms[name] = max(least, 1 << max(map(len, samples)).bit_length())
        return ListHome(name, type(first), self.rooms[name], True, items, rows)


def _stands_for(value: Value) -> Any:
    """set or dict, for one that was made during play."""
    return getattr(getattr(value, "type", None), "stands_for", None)


def _is_mutable_object(thing: Any) -> bool:
    frozen = dataclasses.is_dataclass(thing) and thing.__dataclass_params__.frozen  # type: ignore[union-attr]
    plain = hasattr(thing, "__dict__") and not isinstance(thing, enum.Enum | type | np.ndarray)
    return plain and not frozen and type(thing).__module__ != "builtins" and not callable(thing)


def _contents(thing: Any) -> Iterator[Any]:
    """`thing`, and the containers and objects inside it."""
    yield thing
    if isinstance(thing, tuple | list | deque | dict):
        for item in thing.values() if isinstance(thing, dict) else thing:
            if not isinstance(item, int | float | str):
                yield from _contents(item)


def _overlap(first: Any, second: Any) -> bool:
    both_arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    return first is second or (both_arrays and np.shares_memory(first, second))
