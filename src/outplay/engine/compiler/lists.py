"""Lists in memory. The methods that can be written in Python are in `library.sequences`."""

import operator
from dataclasses import replace
from typing import Any

from outplay.engine.compiler import iteration, memory, merging, operators, scalars
from outplay.engine.compiler.runtime import CAPACITY, DATA, HEADER_BYTES, LENGTH, SCRATCH_BYTES
from outplay.engine.compiler.trace import Site, Trace
from outplay.engine.compiler.values import (
    INT,
    Closure,
    Const,
    Indexed,
    Items,
    List,
    Method,
    Pointer,
    Roots,
    Stream,
    Unsupported,
    Value,
    number,
)

_FIRST_CAPACITY = 32
_MOST_RESERVED = 4096


def _new(t: Trace, kind: Any, capacity: int, site: Site | None) -> List:
    site = site or t.site("list")
    size = HEADER_BYTES + capacity * memory.size_of(site.items.shared.template)
    header = memory.allocate(t, Const(size), site)
    return over(
        t, header, memory.advance(t, header, Const(HEADER_BYTES)), 0, capacity, site.items, kind, frozenset({site})
    )


def over(
    t: Trace, header: Pointer, data: Pointer, length: int | str, capacity: int, items: Items, kind: Any, roots: Roots
) -> List:
    """A list whose items are at `data`."""
    memory.store(t, "int64", header, Const(LENGTH), str(length))
    memory.store(t, "int64", header, Const(CAPACITY), str(capacity))
    memory.store(t, "pointer", header, Const(DATA), data.code)
    return List(header, items, kind, roots)


def collect(t: Trace, iterable: Value, kind: Any = list, site: Site | None = None) -> List:
    """`list(iterable)`. Where the length has a bound, there is room for it all from the start."""
    source = iteration.iterator(t, iterable)
    most = source.most if isinstance(source, Stream) else scalars.as_number(t, source.length()).high
    fits = most <= _MOST_RESERVED
    result = _new(t, kind, int(most) if fits and most else _FIRST_CAPACITY, site)
    note_length(t, result.items, size := iteration.fixed_size(t, source))
    iteration.for_each(t, source, lambda item: _add(t, result, operators.settle(t, item), has_room=fits))
    return replace(result, size=size)


def length(t: Trace, items: List) -> Value:
    lengths = items.items.shared.lengths
    if items.size is not None or (len(lengths) == 1 and None not in lengths):
        return Const(min(lengths) if items.size is None else items.size)  # type: ignore[type-var]
    return _stored_length(t, items)


def note_length(t: Trace, items: Items, length: int | None) -> None:
    """Lists are taken to keep the length that they are made with, until one is seen not to."""
    lengths = items.shared.lengths
    t.changed |= length not in lengths and len(lengths) == 1 and None not in lengths
    lengths.add(length)


def _stored_length(t: Trace, items: List) -> Value:
    return number(memory.load(t, "int64", items.header, Const(LENGTH)), INT, 0, SCRATCH_BYTES)


def item_at(t: Trace, items: List, position: Value) -> Value:
    template = items.items.shared.template
    if template is None:  # Nothing is ever put in this list, unless a later trace finds otherwise.
        t.fail("IndexError: list index out of range")
    return memory.load_cell(t, template, _data(t, items), _offset(t, template, position))


def set_item_at(t: Trace, items: List, position: Value, value: Value) -> None:
    memory.note_write(t, items.roots)
    template = admit(t, items.items, value)
    memory.store_cell(t, template, _data(t, items), _offset(t, template, position), value)


def append(t: Trace, items: List, value: Value) -> None:
    _note_resize(t, items)
    _add(t, items, value, has_room=False)


def _add(t: Trace, items: List, value: Value, has_room: bool) -> None:
    template = admit(t, items.items, value)
    if has_room:
        end = _stored_length(t, items)
        _set_length(t, items, scalars.calculate(t, operator.add, end, Const(1)))
        memory.store_cell(t, template, _data(t, items), _offset(t, template, end), value)
        return
    t.allocates = True
    fault = t.check_code(memory.OUT_OF_SCRATCH, True)
    place = t.assign(f"lengthen(scratch, {items.header.code}, {memory.size_of(template)}, {fault})", False)
    memory.store_cell(t, template, Pointer(place), Const(0), value)


def truncate(t: Trace, items: List, new_length: Value) -> None:
    _note_resize(t, items)
    _set_length(t, items, new_length)


def drop_first(t: Trace, items: List) -> None:
    """Remove the first item of a list that has one, without moving the others."""
    truncate(t, items, scalars.calculate(t, operator.sub, _stored_length(t, items), Const(1)))
    header, size = items.header, Const(memory.size_of(items.items.shared.template))
    memory.store(t, "pointer", header, Const(DATA), memory.advance(t, _data(t, items), size).code)
    memory.store(t, "int64", header, Const(CAPACITY), f"{memory.load(t, 'int64', header, Const(CAPACITY))} - 1")


def admit(t: Trace, items: Items, value: Value) -> Value:
    """Widen the type of a list's items to cover `value`."""
    if any(isinstance(part, Closure | Indexed | Stream | Method) for part in merging.parts_of(value)):
        raise Unsupported("Keeping a function or an iterator in a list", "Use a tuple, or call it directly.")
    known = items.shared.template
    wider = merging.widen(t, known, value, t.round > 1) if known else value
    t.changed |= wider is not known
    items.shared.template = wider
    return wider


def _note_resize(t: Trace, items: List) -> None:
    memory.note_write(t, items.roots)
    t.fields.note_resize(t, items)
    note_length(t, items.items, None)


def _set_length(t: Trace, items: List, new_length: Value) -> None:
    memory.store(t, "int64", items.header, Const(LENGTH), scalars.as_number(t, new_length).code)


def _data(t: Trace, items: List) -> Pointer:
    return Pointer(memory.load(t, "pointer", items.header, Const(DATA)))


def _offset(t: Trace, template: Value, position: Value) -> Value:
    return scalars.calculate(t, operator.mul, position, Const(memory.size_of(template)))
