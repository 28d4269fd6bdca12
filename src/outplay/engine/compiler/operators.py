"""Python's operators, on any values."""

import collections
import enum
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, constants, flow, iteration, lists, merging, scalars, subscripts
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    COMPARISONS,
    FALSE,
    KINDS,
    NONE,
    ONE,
    SYMBOLS,
    TRUE,
    ZERO,
    AnyArray,
    Closure,
    Const,
    Indexed,
    LazyArray,
    List,
    Maybe,
    Method,
    Number,
    Operator,
    Range,
    Stream,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    is_none,
)

_UNRELATED = (str, tuple, list, type(None), enum.Enum)  # Each is unequal to any number, and to the others.
_REFLECTED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def settle(t: Trace, value: Value) -> Value:
    """`value` in a form that can be kept: an array expression is computed, and a list is put in memory.

    A list of unlike things stays as it was written, and cannot be changed.
    """
    if isinstance(value, LazyArray):
        return arrays.copy(t, value)
    if isinstance(value, Tuple) and (items := tuple(settle(t, item) for item in value.items)) != value.items:
        value = Tuple(items, value.type)
    if isinstance(value, Tuple) and value.type is list and merging.are_alike(t, value.items):
        value = lists.collect(t, value)
    if isinstance(value, List) and value.size is not None and value.type is not tuple:
        return replace(value, size=None)
    return value


def python_types(t: Trace, value: Value) -> set[type]:
    """The types that Python might give `value`."""
    match value:
        case Const() | Symbol():
            return set(map(type, t.pool.options(value)))
        case Number():
            return set(value.kinds)
        case Maybe():
            return {type(None), *python_types(t, value.value)}
        case Tuple() | List():
            return {getattr(value.type, "stands_for", value.type)}
    return {np.ndarray} if arrays.is_array(t, value) else {range} if isinstance(value, Range) else {object}


def sequence_type(t: Trace, value: Value) -> type | None:
    """tuple, list or deque, if `value` is sure to be one."""
    kinds = python_types(t, value)
    return next((base for base in (tuple, list, collections.deque) if all(issubclass(k, base) for k in kinds)), None)


def is_foldable(t: Trace, value: Value) -> bool:
    """Whether Python itself may be asked about `value`, for each thing that it may be."""
    if isinstance(value, Tuple):
        return issubclass(value.type, tuple) and all(is_foldable(t, item) for item in value.items)
    if isinstance(value, Const | Symbol):
        return not any(map(t.fields.holds_owner, t.pool.options(value)))
    return constants.is_enumerable(value)


def truth(t: Trace, value: Value) -> Value:
    """`bool(value)`."""
    if isinstance(value, Number):
        return scalars.is_nonzero(t, value)
    if isinstance(value, Maybe):
        return flow.branch(t, value.present, lambda: truth(t, value.value), lambda: FALSE)
    for name in "__bool__", "__len__":
        if method := calls.special_method(t, value, name):
            return truth(t, calls.call(t, method))
    if arrays.is_array(t, value):
        array = arrays.as_array(t, value)
        single = scalars.compare(t, operator.eq, arrays.size(t, array.shape), ONE)
        t.require(single, "ValueError: an array is neither true nor false. Use .any() or .all()")
        return truth(t, arrays.load(t, array, (ZERO,) * len(array.shape)))
    if isinstance(value, Const | Symbol):
        return constants.tabulate(t, bool, value)
    if isinstance(value, Closure | Method | Indexed | Stream) or (
        isinstance(value, Tuple) and not sequence_type(t, value)
    ):
        return TRUE
    return truth(t, length(t, value))


def length(t: Trace, value: Value) -> Value:
    value = scalars.present(t, value)
    if method := calls.special_method(t, value, "__len__"):
        return calls.call(t, method)
    if isinstance(value, Const | Symbol):
        return constants.tabulate(t, len, value)
    if isinstance(value, AnyArray) and value.shape:
        return value.shape[0]
    if isinstance(value, Tuple):
        return Const(len(value.items))
    if isinstance(value, List | Range):
        return iteration.indexed(t, value).length()
    t.fail(f"TypeError: {describe(value)} has no len()")


def unary(t: Trace, op: Callable[[Any], Any], value: Value) -> Value:
    if method := calls.special_method(t, value, f"__{op.__name__}__"):
        return calls.call(t, method)
    if arrays.is_array(t, value):
        return arrays.elementwise(t, op, lambda _, x: scalars.unary(t, op, x), value)
    return scalars.unary(t, op, value)


def binary(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    """An arithmetic operator, or a comparison."""
    if op in (operator.eq, operator.ne) and (isinstance(left, Maybe) or isinstance(right, Maybe)):
        return _either_way(t, lambda a, b: binary(t, op, a, b), left, right)
    left, right = scalars.present(t, left), scalars.present(t, right)
    if not (isinstance(left, Number) and isinstance(right, Number)):
        name = op.__name__.rstrip("_")
        for receiver, other, spelling in (left, right, name), (right, left, _REFLECTED.get(name, "r" + name)):
            if method := calls.special_method(t, receiver, f"__{spelling}__"):
                return calls.call(t, method, other)
        if op is operator.ne and any(calls.special_method(t, side, "__eq__") for side in (left, right)):
            return scalars.negation(t, truth(t, binary(t, operator.eq, left, right)))
    known = isinstance(left, Const | Symbol) and isinstance(right, Const | Symbol)
    if arrays.is_scalar(t, left) and arrays.is_scalar(t, right) and not (known and op in (operator.or_, operator.and_)):
        return scalars.binary(t, op, left, right)
    if arrays.is_array(t, left) or arrays.is_array(t, right):
        return on_arrays(t, op, left, right)
    makes_list = op not in COMPARISONS and list in (sequence_type(t, left), sequence_type(t, right))
    if known and not makes_list and is_foldable(t, left) and is_foldable(t, right):
        return constants.tabulate(t, op, left, right)
    return (_compare_others if op in COMPARISONS else _combine_others)(t, op, left, right)


def on_arrays(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    if op is operator.matmul:
        return calls.call(t, Const(np.dot), left, right)
    return arrays.elementwise(t, op, lambda _, a, b: scalars.binary(t, op, a, b, quiet=True), left, right)


def in_place(t: Trace, op: Operator, target: Value, value: Value) -> Value:
    """`target op= value`."""
    target = scalars.present(t, target)
    if arrays.is_array(t, target):
        array = arrays.in_memory(t, target)
        result = arrays.as_array(t, on_arrays(t, op, array, value))
        if not np.can_cast(result.dtype, array.dtype, "same_kind"):
            t.fail(f"TypeError: {SYMBOLS[op]}= gives {result.dtype}, which an array of {array.dtype} cannot hold")
        arrays.assign(t, array, result)
        return target
    if method := calls.special_method(t, target, f"__i{op.__name__.rstrip('_')}__"):
        return calls.call(t, method, value)
    if op is operator.add and sequence_type(t, target) in (list, collections.deque):
        calls.call(t, Const(list.extend), target, value)
        return target
    if isinstance(target, Const | Symbol) and python_types(t, target) == {set}:
        subscripts.changeable(t, target)
    if python_types(t, target) & {list, set, dict}:
        raise Unsupported(f"{SYMBOLS[op]}= on {describe(target)}", f"Write `a = a {SYMBOLS[op]} b`.")
    return binary(t, op, target, value)


def identical(t: Trace, left: Value, right: Value) -> Value:
    """`left is right`."""
    if isinstance(left, Maybe) or isinstance(right, Maybe):
        return _either_way(t, lambda a, b: identical(t, a, b), left, right)
    if isinstance(left, Const | Symbol) and isinstance(right, Const | Symbol):
        return constants.tabulate(t, operator.is_, left, right)
    if is_none(left) or is_none(right):
        return FALSE
    if python_types(t, left) == python_types(t, right) == {bool}:
        return scalars.compare(t, operator.eq, left, right)
    raise Unsupported(f"`is` between {describe(left)} and {describe(right)}", "Use ==.")


def contains(t: Trace, container: Value, item: Value) -> Value:
    container = scalars.present(t, container)
    if isinstance(item, Maybe):
        return _either_way(t, lambda a, b: contains(t, a, b), container, item)
    if method := calls.special_method(t, container, "__contains__"):
        return truth(t, calls.call(t, method, item))
    if arrays.is_array(t, container):
        return truth(t, calls.call(t, Const(np.any), on_arrays(t, operator.eq, container, item)))
    if python_types(t, container) == {range} and python_types(t, item) <= {int, bool, np.int64}:
        return calls.helper(t, "range_contains", container, item)
    if isinstance(container, Const | Symbol) and is_foldable(t, container):
        key = constants.narrowed_to_keys(t, item, t.pool.options(container))
        if is_foldable(t, key) and constants.count_cases(Tuple((container, key))) <= constants.MOST_CASES:
            return constants.tabulate(t, operator.contains, container, key)
    if python_types(t, container) == {str}:
        raise Unsupported(f"Looking for {describe(item)} in a string")
    return calls.helper(t, "contains", container, item)


def _either_way(t: Trace, action: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
    """`action`, where one side may be None."""
    if isinstance(left, Maybe):
        return flow.branch(t, left.present, lambda: action(left.value, right), lambda: action(NONE, right))
    assert isinstance(right, Maybe)
    return flow.branch(t, right.present, lambda: action(left, right.value), lambda: action(left, NONE))


def _compare_others(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    equality = op in (operator.eq, operator.ne)
    rows = constants.as_tuple(t, left), constants.as_tuple(t, right)
    kind = sequence_type(t, left)
    alike = (
        kind is sequence_type(t, right) if kind else equality and rows[0] and rows[1] and rows[0].type is rows[1].type
    )
    if alike and rows[0] and rows[1]:
        return _compare_rows(t, op, rows[0].items, rows[1].items)
    if alike:
        return calls.helper(t, "compare", Const(op), left, right)
    if isinstance(left, Symbol):
        return constants.each_option(t, left, lambda option: binary(t, op, option, right))
    if isinstance(right, Symbol):
        return constants.each_option(t, right, lambda option: binary(t, op, left, option))
    kinds = python_types(t, left) | python_types(t, right)
    # A NumPy number would compare itself with each item of a sequence, and a class may have an `__eq__` of its own.
    plain = all(issubclass(k, _UNRELATED) or k.__eq__ is vars(object)["__eq__"] for k in kinds - KINDS)
    broadcasts = kinds & (KINDS - {bool, int, float}) and (kind or sequence_type(t, right))
    if equality and plain and not broadcasts and not kinds & {object, range}:
        is_same = isinstance(left, Const) and isinstance(right, Const) and left.value is right.value
        return Const(is_same == (op is operator.eq))
    raise Unsupported(f"Comparing {describe(left)} with {describe(right)}")


def _compare_rows(t: Trace, op: Operator, lefts: tuple[Value, ...], rights: tuple[Value, ...]) -> Value:
    """The first items that differ decide; if none do, the lengths."""
    equality = op in (operator.eq, operator.ne)
    if not lefts or not rights or (equality and len(lefts) != len(rights)):
        return Const(op(len(lefts), len(rights)))
    return flow.branch(
        t,
        truth(t, binary(t, operator.eq, lefts[0], rights[0])),
        lambda: _compare_rows(t, op, lefts[1:], rights[1:]),
        lambda: Const(op is operator.ne) if equality else binary(t, op, lefts[0], rights[0]),
    )


def _combine_others(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    if op is operator.mul and not sequence_type(t, left):
        left, right = right, left
    kind, row = sequence_type(t, left), constants.as_tuple(t, left)
    if op is operator.add and kind and kind is sequence_type(t, right):
        if row and (other := constants.as_tuple(t, right)):
            return Tuple(row.items + other.items, kind)
        return lists.collect(t, calls.helper(t, "chain", left, right), kind)
    if op is operator.mul and kind and python_types(t, right) <= {int, bool, np.int64, np.int32, np.int16, np.int8}:
        if row:
            left = row = Tuple(tuple(settle(t, item) for item in row.items), kind)
        if row and isinstance(right, Const) and len(row.items) * right.value <= 4:
            return Tuple(row.items * right.value, kind)
        return lists.collect(t, _repeated(t, left, right), kind)
    if not kind and is_foldable(t, left) and is_foldable(t, right):
        return constants.tabulate(t, op, left, right)
    raise Unsupported(f"{SYMBOLS[op]} between {describe(left)} and {describe(right)}")


def _repeated(t: Trace, items: Value, times: Value) -> Indexed:
    count = scalars.extreme(t, max, scalars.as_index(t, times), ZERO)
    if isinstance(items, Tuple) and len(items.items) == 1:
        return Indexed(lambda: count, lambda _: items.items[0])
    source = iteration.indexed(t, items)
    once = source.length()
    total = scalars.binary(t, operator.mul, once, count)
    return Indexed(lambda: total, lambda i: source.item(scalars.calculate(t, operator.mod, i, once)))
