"""Arrays, lists, sets and dicts in the state.

Assigning to such a field only changes what it refers to, as in Python. Its contents are copied to its home in the
record when the operation ends. So are those of a list that may have changed its length, and of a set or a dict, whose
hash table is built afresh by each operation that reads it.
"""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from outplay.engine.compiler import arrays, calls, flow, iteration, lists, memory, merging, operators, scalars
from outplay.engine.compiler.runtime import HEADER_BYTES
from outplay.engine.compiler.storage import ArrayHome, Field, Home, ListHome, is_unmade, levels
from outplay.engine.compiler.trace import Site, Trace
from outplay.engine.compiler.values import (
    INT,
    NONE,
    ONE,
    ZERO,
    Array,
    Const,
    List,
    Maybe,
    Pointer,
    Roots,
    Tuple,
    Unsupported,
    Value,
    describe,
    number,
)


class Rows(NamedTuple):
    """The root of a field's list of rows, which exists only during an operation."""

    field: Field


def current(t: Trace, field: Field) -> Value:
    """What the field refers to now."""
    if t.entry in field.rebound:
        return memory.load_cell(t, field.rebound[t.entry], _reference_cell(t, field), ZERO)
    return _at_start(t, field)


def rebind(t: Trace, field: Field, value: Value) -> None:
    known = field.rebound.get(t.entry)
    try:
        wider = merging.widen(t, merging.widen(t, known or _at_start(t, field), _at_start(t, field)), value)
    except Unsupported as error:
        raise _changes_type(field, _at_start(t, field), value) from error
    t.changed |= wider is not known
    field.rebound[t.entry] = wider
    t.rebound_at[field] = t.place
    memory.store_cell(t, wider, _reference_cell(t, field), ZERO, value)


def write_back(t: Trace) -> None:
    """Copy home whatever was assigned. It goes by way of a temporary, since two fields may have been swapped."""
    written = frozenset().union(*t.writes)
    moved = [f for f in t.fields.with_homes() if t.entry in f.rebound or written & _detached_roots(t, f)]
    moved += [f for f in t.fields.with_homes() if t.entry == "reset" and is_unmade(f.initial) and f not in moved]
    copies = []
    for field in moved:
        assert field.home
        with t.using(place=t.rebound_at.get(field, t.place)):
            value = current(t, field)
            if isinstance(value, Maybe):
                t.require(value.present, f"{field} is sometimes None", True)
                value = value.value
            _require_unshared(t, field, value)
            if field.table is not None:
                value = calls.helper(t, "table_contents", value)
            copies.append(memory.allocate(t, Const(field.size), t.site("copy")))
            t.do(f"zero_bytes({copies[-1].code}, {field.size})")
            _copy(t, field, field.home, value, copies[-1], ZERO)
    for field, copy in zip(moved, copies, strict=True):
        t.do(f"move_bytes(advance({field.region}, {field.offset}), {copy.code}, {field.size})")


def require_length(t: Trace, field: Field, length: Value, wanted: int) -> None:
    problem = f"{field} changes its size. Keep it in a NumPy array of one shape, with a count of the entries in use"
    same = scalars.compare(t, operator.eq, length, Const(wanted))
    if isinstance(same, Const) and not same.value:
        raise Unsupported(f"{field}, which changes its size,", "Pad it to the largest size that it needs.")
    t.require(same, problem, True)


def _detached_roots(t: Trace, field: Field) -> Roots:
    """Storage that can be changed without the record's being up to date."""
    if field.table is not None:
        return _deep_roots(t.prepared.get(field))
    return frozenset({Rows(field), *[field] * any(home.grows for home in levels(field.home))})


def _once(t: Trace, key: Any, make: Callable[[], Value]) -> Any:
    """Something that the operation sets up before anything else."""
    if key not in t.prepared:
        scope = t.site_in_prologue(key)
        with t.using(body=t.prologue, variables={}, loop_depth=0, open_labels=[], scope=scope, node=None, writes=[]):
            t.prepared[key] = make()
    return t.prepared[key]


def _at_start(t: Trace, field: Field) -> Value:
    def make() -> Value:
        assert field.home
        if t.entry == "reset" and field.initial is None:
            return NONE
        if t.entry == "reset" and is_unmade(field.initial) and isinstance(field.home, ListHome):
            (site := t.site("start")).items, site.retained = field.home.items, True
            return operators.settle(t, lists.collect(t, Tuple(()), list, site))
        headers = memory.allocate(t, Const(_header_bytes(field.home)), Site())
        view = _view(t, field, field.home, Const(field.offset), headers)
        if field.table is None:
            return view
        factory = [Const(field.table.default_factory)] if isinstance(field.table, defaultdict) else []
        return calls.helper(t, "filled_table", calls.call(t, Const(type(field.table)), *factory), view)

    return _once(t, field, make)


def _reference_cell(t: Trace, field: Field) -> Pointer:
    def make() -> Value:
        start = _at_start(t, field)
        template = field.rebound[t.entry] = merging.widen(t, field.rebound[t.entry], start)
        cell = memory.allocate(t, Const(memory.size_of(template)), Site())
        memory.store_cell(t, template, cell, ZERO, start)
        return cell

    return _once(t, (field, "reference"), make)


def _header_bytes(home: Home) -> int:
    if isinstance(home, ArrayHome):
        return 0
    row_bytes = memory.size_of(home.items.shared.template) + _header_bytes(home.rows) if home.rows else 0
    return HEADER_BYTES + home.length * row_bytes


def _view(t: Trace, field: Field, home: Home, offset: Value, headers: Pointer) -> Value:
    record, roots = Pointer(field.region), frozenset({field})
    if isinstance(home, ArrayHome):
        return arrays.packed(t, record, offset, tuple(map(Const, home.shape)), home.dtype, roots)
    lists.note_length(t, home.items, None if home.grows else home.length)
    length = number(memory.load(t, "int64", record, offset), INT, 0, home.length) if home.grows else Const(home.length)
    used, offset = scalars.as_number(t, length).code, _step(t, offset, ONE, home.start)
    if home.rows is None:
        t.fields.require_plain(t, field, home.items.shared.template or ZERO)
        data = memory.advance(t, record, offset)
        return lists.over(t, headers, data, used, home.length, home.items, home.type, roots)
    rows, cell_bytes = home.rows, memory.size_of(home.items.shared.template)
    cells = memory.advance(t, headers, Const(HEADER_BYTES))

    def add_row(i: Value) -> None:
        row_headers = memory.advance(t, cells, _step(t, Const(home.length * cell_bytes), i, _header_bytes(rows)))
        row = _view(t, field, rows, _step(t, offset, i, rows.size), row_headers)
        memory.store_cell(t, lists.admit(t, home.items, row), cells, _step(t, ZERO, i, cell_bytes), row)

    flow.count(t, lambda: length, add_row)
    return lists.over(t, headers, cells, used, home.length, home.items, home.type, roots | {Rows(field)})


def _copy(t: Trace, field: Field, home: Home, value: Value, base: Pointer, offset: Value) -> None:
    if isinstance(home, ListHome):
        items = iteration.indexed(t, value)
        length = items.length()
        fits = scalars.compare(t, operator.le if home.grows else operator.eq, length, Const(home.length))
        if isinstance(fits, Const) and not fits.value:
            t.fields.let_grow(t, home)
        t.require_room(fits, home.name)
        if home.grows:
            memory.store(t, "int64", base, offset, scalars.as_number(t, length).code)

        def copy_item(i: Value) -> None:
            item, at = items.item(i), _step(t, _step(t, offset, ONE, home.start), i, home.item_size)
            if home.rows:
                _copy(t, field, home.rows, item, base, at)
            else:
                memory.store_cell(t, lists.admit(t, home.items, item), base, at, item)

        return flow.count(t, lambda: length if home.grows else Const(home.length), copy_item)
    source = arrays.as_array(t, value)
    roots = frozenset({field} if field is t.fields.score else ())
    target = arrays.packed(t, base, offset, tuple(map(Const, home.shape)), home.dtype, roots)
    if source.dtype != home.dtype or len(source.shape) != len(home.shape):
        raise _changes_type(field, target, source)
    for length, wanted in zip(source.shape, home.shape, strict=True):
        require_length(t, field, length, wanted)
    arrays.each_index(t, target.shape, lambda index: arrays.store(t, target, index, arrays.load(t, source, index)))


def _require_unshared(t: Trace, field: Field, value: Value) -> None:
    """In Python, two names for one array would stay linked after this operation. Copies would not."""
    roots = _deep_roots(value)
    if field.changed_in_place and any(isinstance(root, memory.Constant) for root in roots):
        raise Unsupported(f"Giving {field} a constant that is then changed in place", "Give it a copy.")
    others = [other for other in t.fields.with_homes() if other is not field]
    linked = [
        o for o in others if (field.changed_in_place or o.changed_in_place) and roots & _deep_roots(current(t, o))
    ]
    if linked or (field.changed_in_place and isinstance(field.home, ListHome) and field.home.rows):
        extents = replace(lists.collect(t, Tuple(())), size=None)
        for each in field, *linked:
            _list_extents(t, current(t, each), extents)
        problem = f"{field} shares its contents with another name or row. Give each its own copy"
        t.require(calls.call(t, Const(_are_apart), extents), problem, True)


def _deep_roots(value: Value | None) -> Roots:
    if isinstance(value, Maybe):
        return _deep_roots(value.value)
    if isinstance(value, Tuple):
        return frozenset().union(*map(_deep_roots, value.items))
    if isinstance(value, List):
        return value.roots | _deep_roots(value.items.shared.template)
    return value.roots if isinstance(value, Array) else frozenset()


def _list_extents(t: Trace, value: Value, extents: List) -> None:
    if isinstance(value, Maybe):
        flow.branch(t, value.present, functools.partial(_list_extents, t, value.value, extents))
    elif isinstance(value, Tuple):
        for item in value.items:
            _list_extents(t, item, extents)
    elif isinstance(value, Array | List):
        start = value.header if isinstance(value, List) else memory.advance(t, value.base, value.offset)
        size = arrays.size(t, (*value.shape, Const(value.dtype.itemsize))) if isinstance(value, Array) else Const(1)
        lists.append(t, extents, Tuple((number(t.assign(f"distance(game, {start.code})"), INT, -(2**60), 2**60), size)))
        if isinstance(value, List) and _deep_roots(value.items.shared.template):
            iteration.for_each(t, value, lambda row: _list_extents(t, row, extents))


def _are_apart(extents: list[tuple[int, int]]) -> bool:
    for index, (start, size) in enumerate(extents):
        for earlier in range(index):
            other, other_size = extents[earlier]
            if start < other + other_size and other < start + size:
                return False
    return True


def _step(t: Trace, start: Value, count: Value, size: int) -> Value:
    return scalars.calculate(t, operator.add, start, scalars.calculate(t, operator.mul, count, Const(size)))


def _changes_type(field: Field, old: Value, new: Value) -> Unsupported:
    return Unsupported(
        f"{field}, which starts as {describe(old)} and is given {describe(new)},",
        "An array keeps its shape and dtype: start it as it will be, or convert with .astype().",
    )
