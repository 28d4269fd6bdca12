"""NumPy's functions that make arrays."""

import functools
import operator
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, iteration, scalars
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import NONE, ONE, ZERO, Const, Shape, Unsupported, Value, is_none


def shape_from(t: Trace, shape: Value) -> Shape:
    lengths = [shape] if arrays.is_scalar(t, shape) else iteration.fixed_items(t, iteration.iterator(t, shape))
    if lengths is None:
        raise Unsupported("A shape whose number of dimensions varies", "Write it as a tuple.")
    return tuple(scalars.as_index(t, length) for length in lengths)


def _checked_shape(t: Trace, shape: Value) -> Shape:
    lengths = shape_from(t, shape)
    for length in lengths:
        t.require(scalars.compare(t, operator.ge, length, ZERO), "ValueError: an array's length cannot be negative")
    return tuple(scalars.extreme(t, max, length, ZERO) for length in lengths)


@emits(np.zeros, np.empty)
def _zeros(t: Trace, shape: Value, dtype: Value = NONE) -> Value:
    array = arrays.empty(t, _checked_shape(t, shape), arrays.dtype_of(arrays.static(dtype)))
    size = arrays.size(t, (*array.shape, Const(array.dtype.itemsize)))
    t.do(f"zero_bytes({array.base.code}, {scalars.as_number(t, size).code})")
    return array


@emits(np.full)
def _full(t: Trace, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    filling, lengths = arrays.as_array(t, fill_value, arrays.static(dtype)), _checked_shape(t, shape)
    return arrays.lazy(t, lengths, filling.dtype, arrays.stretched(t, filling, lengths), filling)


@replaces(np.ones)
def _ones(shape: Any, dtype: Any = float) -> Any:
    return np.full(shape, 1, dtype)


@replaces(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    like = np.asarray(a)
    return np.full(like.shape, fill_value, like.dtype if dtype is None else dtype)


replaces(np.zeros_like, np.empty_like)(lambda a, dtype=None: np.full_like(a, 0, dtype))
replaces(np.ones_like)(lambda a, dtype=None: np.full_like(a, 1, dtype))


@emits(np.asarray)
def _as_array(t: Trace, a: Value, dtype: Value = NONE) -> Value:
    return arrays.as_array(t, a, arrays.static(dtype))


@emits(np.array, np.copy, np.ndarray.copy, np.ndarray.astype)
def _array(t: Trace, object: Value, dtype: Value = NONE) -> Value:
    if arrays.is_scalar(t, object) and not is_none(dtype):
        return scalars.cast(t, object, arrays.dtype_of(arrays.static(dtype)).type, wrap=True)
    array = arrays.as_array(t, object, arrays.static(dtype))
    if not arrays.is_array(t, object):
        return array
    return arrays.lazy(t, array.shape, array.dtype, functools.partial(arrays.load, t, array), array)


@emits()
def build(t: Trace, shape: Value, dtype: Value, element: Value) -> Value:
    """The array whose element at each index is `element(*index)`."""
    array = arrays.empty(t, _checked_shape(t, shape), arrays.dtype_of(arrays.static(dtype)))
    arrays.each_index(t, array.shape, lambda index: arrays.store(t, array, index, calls.call(t, element, *index), True))
    return array


@emits()
def common_dtype(t: Trace, *operands: Value) -> Value:
    return Const(np.result_type(*(arrays.as_array(t, operand).dtype for operand in operands)))


@emits()
def dtype_from(t: Trace, function: Value, *operands: Value) -> Value:
    """The dtype that `function` gives for one-element arrays like these."""
    samples = [np.ones(1, arrays.as_array(t, operand).dtype) for operand in operands]
    return Const(arrays.static(function)(*samples).dtype)


@replaces(np.arange)
def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    first, last = (0, start) if stop is None else (start, stop)
    count = max(int(-((first - last) // step)), 0)
    return build(count, common_dtype(first, last, step, 0) if dtype is None else dtype, lambda i: first + i * step)


@replaces(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50) -> Any:
    return build(num, float, lambda i: stop if 0 < i == num - 1 else start + i * ((stop - start) / max(num - 1, 1)))


@emits(np.ndarray.fill)
def _fill(t: Trace, a: Value, value: Value) -> None:
    arrays.assign(t, arrays.in_memory(t, a), value)


@emits(np.copyto)
def _copy_to(t: Trace, dst: Value, src: Value) -> None:
    arrays.assign(t, arrays.in_memory(t, dst), src)


@emits(np.ndarray.item)
def _item(t: Trace, a: Value) -> Value:
    array = arrays.as_array(t, a)
    t.require(scalars.compare(t, operator.eq, arrays.size(t, array.shape), ONE), "ValueError: item() needs one element")
    kind = {"b": bool, "f": float}.get(array.dtype.kind, int)
    return scalars.cast(t, arrays.load(t, array, (ZERO,) * len(array.shape)), kind)


@replaces(np.ndarray.tolist)
def _to_list(a: Any) -> Any:
    return [_to_list(row) for row in a] if isinstance(a, np.ndarray) else _item(a)
