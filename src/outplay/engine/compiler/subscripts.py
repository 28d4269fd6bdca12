"""`container[key]`, for reading, writing and deleting."""

import collections
import operator
from collections.abc import Mapping

from outplay.engine.compiler import (
    arrays,
    calls,
    constants,
    flow,
    indexing,
    iteration,
    lists,
    memory,
    operators,
    scalars,
)
from outplay.engine.compiler.trace import Trace, Unreachable
from outplay.engine.compiler.values import (
    Const,
    Indexed,
    List,
    Range,
    Slice,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
)


def get(t: Trace, container: Value, key: Value) -> Value:
    container = scalars.present(t, container)
    if arrays.is_array(t, container):
        return indexing.get(t, container, key)
    if method := calls.special_method(t, container, "__getitem__"):
        return calls.call(t, method, key)
    if part := indexing.as_slice(key):
        return _sliced(t, container, part)
    if isinstance(container, Const | Symbol):
        return _from_constant(t, container, key)
    if not isinstance(container, Tuple | List | Range):
        t.fail(f"TypeError: {describe(container)} cannot be indexed")
    position = scalars.position(t, key, operators.length(t, container), describe(container).split()[1])
    if isinstance(container, Tuple):
        return _from_row(t, container.items, position, 0)
    return iteration.indexed(t, container).item(position)


def put(t: Trace, container: Value, key: Value, value: Value) -> None:
    container = scalars.present(t, container)
    if arrays.is_array(t, container):
        indexing.put(t, container, key, value)
    elif method := calls.special_method(t, container, "__setitem__"):
        calls.call(t, method, key, value)
    elif part := indexing.as_slice(key):
        items = changeable(t, container)
        span = indexing.slice_range(t, part, lists.length(t, items))
        calls.helper(t, "assign_slice", items, span, lists.collect(t, value))
    else:
        items = changeable(t, container)
        position = scalars.position(t, key, lists.length(t, items), "list")
        lists.set_item_at(t, items, position, operators.settle(t, value))


def delete(t: Trace, container: Value, key: Value) -> None:
    container = scalars.present(t, container)
    if method := calls.special_method(t, container, "__delitem__"):
        calls.call(t, method, key)
    elif part := indexing.as_slice(key):
        items = changeable(t, container)
        calls.helper(t, "delete_slice", items, indexing.slice_range(t, part, lists.length(t, items)))
    else:
        calls.call(t, Const(list.pop), changeable(t, container), key)


def changeable(t: Trace, container: Value) -> List:
    """A list that is about to be changed. If it was taken for a constant, the next trace will know better."""
    if isinstance(container, Const | Symbol) and not operators.python_types(t, container) & {tuple, str, range}:
        memory.note_write(t, frozenset(map(memory.Constant, t.pool.numbers(container))))
        raise Unreachable
    container = operators.settle(t, container)
    if isinstance(container, Tuple) and container.type is list:
        raise Unsupported("Changing a list of unlike things", "Keep its items to one type.")
    if not isinstance(container, List) or container.type is tuple:
        t.fail(f"TypeError: {describe(container)} cannot be changed")
    return container


def _from_row(t: Trace, items: tuple[Value, ...], position: Value, first: int) -> Value:
    if len(items) == 1 or isinstance(position, Const):
        return items[position.value - first if isinstance(position, Const) else 0]
    half = len(items) // 2
    return flow.branch(
        t,
        scalars.compare(t, operator.lt, position, Const(first + half)),
        lambda: operators.settle(t, _from_row(t, items[:half], position, first)),
        lambda: operators.settle(t, _from_row(t, items[half:], position, first + half)),
    )


def _from_constant(t: Trace, container: Const | Symbol, key: Value) -> Value:
    options = t.pool.options(container)
    if any(isinstance(option, collections.defaultdict) for option in options):
        changeable(t, container)  # Reading one may add a key.
    if all(isinstance(option, Mapping) for option in options):
        narrowed = constants.narrowed_to_keys(t, scalars.present(t, key), options)
        if (
            operators.is_foldable(t, narrowed)
            and constants.count_cases(narrowed) * len(options) <= constants.MOST_CASES
        ):
            return constants.tabulate(t, operator.getitem, container, narrowed)
        return calls.helper(t, "look_up", container, key)
    if isinstance(key, Const) or not all(isinstance(option, tuple | list | str | bytes | range) for option in options):
        return constants.tabulate(t, operator.getitem, container, key)
    position = scalars.position(t, key, operators.length(t, container), type(options[0]).__name__)
    if isinstance(container, Const):
        return constants.pick(t, container.value, position)
    return iteration.indexed(t, container).item(position)


def _sliced(t: Trace, container: Value, part: Slice) -> Value:
    bounds = Tuple((part.start, part.stop, part.step))
    kind = operators.sequence_type(t, container)
    fixed = all(isinstance(bound, Const) for bound in bounds.items)
    if isinstance(container, Const | Symbol) and (kind is None or (kind is tuple and fixed)):
        return constants.tabulate(t, lambda whole, ends: whole[slice(*ends)], container, bounds)
    if kind is None:
        raise Unsupported(f"A slice of {describe(container)}")
    if isinstance(container, Tuple) and fixed:
        return Tuple(container.items[slice(*arrays.static(bounds))], kind)
    items = iteration.indexed(t, container)
    positions = iteration.indexed(t, indexing.slice_range(t, part, items.length()))
    return lists.collect(t, Indexed(positions.length, lambda i: items.item(positions.item(i))), kind)
