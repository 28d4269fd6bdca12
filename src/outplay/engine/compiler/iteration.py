"""Looping over anything iterable."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, constants, flow, indexing, lists, scalars
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    INT,
    ONE,
    ZERO,
    Const,
    Indexed,
    List,
    Number,
    Range,
    Stream,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    number,
)

MOST_UNROLLED = 16
Body = Callable[[Value], Any]


def iterator(t: Trace, value: Value) -> Indexed | Stream:
    """`iter(value)`."""
    value = scalars.present(t, value)
    if isinstance(value, Indexed | Stream):
        return value
    if method := calls.special_method(t, value, "__iter__"):
        return iterator(t, calls.call(t, method))
    if isinstance(value, Tuple):
        row = value.items
        return Indexed(lambda: Const(len(row)), lambda i: row[arrays.static(i)], unrolled=True)
    if isinstance(value, List):
        items = value
        return Indexed(lambda: lists.length(t, items), lambda i: lists.item_at(t, items, i))
    if isinstance(value, Range):
        return _over_range(t, value)
    if arrays.is_array(t, value):
        array = arrays.in_memory(t, value)
        if not array.shape:
            t.fail("TypeError: iteration over an array with no dimensions")
        return Indexed(lambda: array.shape[0], lambda i: indexing.row(t, array, i))
    if isinstance(value, Const) and isinstance(value.value, range):
        return _over_range(t, Range(*(Const(getattr(value.value, part)) for part in ("start", "stop", "step"))))
    if isinstance(value, Const | Symbol):
        return _over_constants(t, value)
    raise Unsupported(f"Looping over {describe(value)}")


def indexed(t: Trace, value: Value) -> Indexed:
    """An iterator that takes any position, for which the items are first put in a list if they have to be."""
    found = iterator(t, value)
    if isinstance(found, Stream) or found.unrolled:
        found = iterator(t, lists.collect(t, found))
    assert isinstance(found, Indexed)
    return found


def for_each(t: Trace, iterable: Value, body: Body, unrolled: bool = False) -> None:
    source = iterator(t, iterable)
    if isinstance(source, Stream):
        source.run(body, unrolled)
    elif unrolled or source.unrolled:
        for position in range(arrays.static(source.length())):
            body(source.item(Const(position)))
    else:
        item = source.item
        flow.count(t, source.length, lambda position: body(item(position)))


def fixed_size(t: Trace, source: Indexed | Stream) -> int | None:
    if isinstance(source, Stream):
        return source.size
    length = source.length()
    return length.value if isinstance(length, Const) else None


def fixed_items(t: Trace, source: Indexed | Stream, most: int = MOST_UNROLLED) -> list[Value] | None:
    """The items one by one, if their number is known and small."""
    size = fixed_size(t, source)
    if size is None or (size > most and not (isinstance(source, Indexed) and source.unrolled)):
        return None
    items: list[Value] = []
    for_each(t, source, items.append, unrolled=True)
    return items


def unpack(t: Trace, value: Value, count: int) -> list[Value]:
    source = iterator(t, value)
    problem = f"ValueError: expected {count} values to unpack"
    if (size := fixed_size(t, source)) is not None:
        t.require(Const(size == count), problem)
        return fixed_items(t, source, count) or []
    rows = indexed(t, source)
    t.require(scalars.compare(t, operator.eq, rows.length(), Const(count)), problem)
    return [rows.item(Const(position)) for position in range(count)]


def _over_range(t: Trace, span: Range) -> Indexed:
    start, stop, step = (scalars.as_number(t, part) for part in (span.start, span.stop, span.step))
    direction: Value = ONE
    if step.low <= 0:
        direction = flow.branch(t, scalars.compare(t, operator.gt, step, ZERO), lambda: ONE, lambda: Const(-1))
    distance = scalars.calculate(t, operator.mul, scalars.calculate(t, operator.sub, span.stop, span.start), direction)
    if not step.low == step.high == 1:
        stride = scalars.calculate(t, operator.mul, span.step, direction)
        before_last = scalars.calculate(t, operator.floordiv, scalars.calculate(t, operator.sub, distance, ONE), stride)
        distance = scalars.calculate(t, operator.add, before_last, ONE)
    length = scalars.extreme(t, max, distance, ZERO)
    low = start.low if step.low > 0 else stop.low + 1 if step.high < 0 else min(start.low, stop.low)
    high = stop.high - 1 if step.low > 0 else start.high if step.high < 0 else max(start.high, stop.high)

    def item(position: Value) -> Value:
        found = scalars.calculate(t, operator.add, span.start, scalars.calculate(t, operator.mul, position, span.step))
        return number(found.code, INT, low, max(low, high)) if isinstance(found, Number) else found

    return Indexed(lambda: length, item)


def _over_constants(t: Trace, value: Const | Symbol) -> Indexed:
    for option in t.pool.options(value):
        if isinstance(option, Iterator):
            raise Unsupported("An iterator that was made outside this method", "Make it a tuple.")
        if not isinstance(option, Iterable) and hasattr(option, "__getitem__") and not isinstance(option, np.generic):
            raise Unsupported(f"Looping over {describe(Const(option))}", "Use a tuple or an array.")
    rows = constants.tabulate(t, lambda option: option if type(option) in (tuple, list) else tuple(option), value)
    if isinstance(rows, Tuple):
        return indexed(t, rows)
    length = constants.tabulate(t, len, rows)
    if isinstance(rows, Const):
        row = rows.value
        # A few functions, arrays or objects are each best traced on their own.
        plain = all(isinstance(item, int | float | str | tuple | list | np.generic) for item in row)
        return Indexed(
            lambda: length, lambda i: constants.pick(t, row, i), len(row) <= 1 or (len(row) <= 4 and not plain)
        )
    padded = lambda row, i: row[i] if i < len(row) else constants.UNREAD  # noqa: E731
    return Indexed(lambda: length, lambda i: constants.tabulate(t, padded, rows, i))
