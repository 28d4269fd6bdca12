"""NumPy's functions that rearrange, join and split arrays."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, iteration, scalars
from outplay.engine.compiler.library.basics import is_number, refuse
from outplay.engine.compiler.library.creation import build, common_dtype, shape_from
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import NONE, ZERO, Array, Const, Tuple, Value, is_none

emits(np.ravel, np.ndarray.ravel)(
    lambda t, a: arrays.flat(t, arrays.as_array(t, a) if arrays.is_array(t, a) else arrays.in_memory(t, a))
)
replaces(np.ndarray.flatten, fused=True)(lambda a: np.array(np.ravel(a)))
replaces(np.shape)(lambda a: np.asarray(a).shape)
replaces(np.size)(lambda a: np.asarray(a).size)
replaces(np.ndim)(lambda a: np.asarray(a).ndim)


@emits(np.reshape, np.ndarray.reshape)
def _reshape(t: Trace, a: Value, *shape: Value) -> Value:
    array, lengths = arrays.in_memory(t, a), list(shape_from(t, shape[0] if len(shape) == 1 else Tuple(shape)))
    total = arrays.size(t, array.shape)
    for axis, length in enumerate(lengths):
        if isinstance(length, Const) and length.value == -1:
            lengths[axis] = scalars.binary(
                t, operator.floordiv, total, arrays.size(t, lengths[:axis] + lengths[axis + 1 :])
            )
        t.require(
            scalars.compare(t, operator.ge, lengths[axis], ZERO), "a shape that only sometimes has -1 in it", True
        )
    t.require(
        scalars.compare(t, operator.eq, arrays.size(t, lengths), total), "ValueError: this shape has the wrong size"
    )
    if len(array.shape) == 1 or array.contiguous:
        return replace(arrays.reshaped(t, array, tuple(lengths)), contiguous=array.contiguous)
    return arrays.unwritable(arrays.reshaped(t, arrays.copy(t, array), tuple(lengths)))


@emits(np.transpose, np.ndarray.transpose)
def _transpose(t: Trace, a: Value, *order: Value, axes: Value = NONE) -> Value:
    array = arrays.in_memory(t, a)
    given = axes if not order else order[0] if len(order) == 1 else Tuple(order)
    moved = range(len(array.shape))[::-1] if is_none(given) else arrays.static(Tuple(shape_from(t, given)))
    shape, strides = (tuple(parts[axis] for axis in moved) for parts in (array.shape, array.strides))
    return replace(array, shape=shape, strides=strides, contiguous=False)


@emits(np.swapaxes, np.ndarray.swapaxes)
def _swap_axes(t: Trace, a: Value, axis1: Value, axis2: Value) -> Value:
    array = arrays.in_memory(t, a)
    order, first, second = list(range(len(array.shape))), arrays.static(axis1), arrays.static(axis2)
    order[first], order[second] = order[second], order[first]
    return _transpose(t, array, axes=Const(tuple(order)))


@emits()
def along(t: Trace, a: Value, axis: Value, part: Value) -> Value:
    """The key that applies `part` to one axis of `a`."""
    return Tuple((*[Const(slice(None))] * (arrays.static(axis) % len(arrays.as_array(t, a).shape)), part))


@emits()
def strided(t: Trace, a: Value, shape: Value, axes: Value) -> Value:
    """A view in which a step along each new axis is a step along each of the old `axes` listed for it."""
    array = arrays.in_memory(t, a)
    strides = []
    for listed in arrays.static(axes):
        stride: Value = ZERO
        for axis in listed:
            stride = scalars.calculate(t, operator.add, stride, array.strides[axis])
        strides.append(stride)
    return replace(array, shape=shape_from(t, shape), strides=tuple(strides), contiguous=False)


@emits()
def as_rows(t: Trace, parts: Value) -> Value:
    """Each of `parts` as an array, in a tuple where their number is known."""
    items = iteration.fixed_items(t, iteration.iterator(t, parts))
    return parts if items is None else Tuple(tuple(arrays.as_array(t, item) for item in items))


@emits()
def _with_length(t: Trace, shape: Value, axis: Value, length: Value) -> Value:
    lengths = list(shape_from(t, shape))
    lengths[arrays.static(axis)] = length
    return Tuple(tuple(lengths))


@replaces(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    flipped = np.asarray(m)
    for each in _axes(flipped, axis):
        flipped = flipped[along(flipped, each, slice(None, None, -1))]
    return flipped


@emits()
def _axes(t: Trace, a: Array, axis: Value) -> Value:
    return Tuple(tuple(map(Const, range(len(a.shape)))) if is_none(axis) else shape_from(t, axis))


replaces(np.fliplr)(lambda m: np.asarray(m)[:, ::-1])
replaces(np.flipud)(lambda m: np.asarray(m)[::-1])
replaces(np.expand_dims)(
    lambda a, axis: np.asarray(a)[(..., None) if axis == -1 else along(np.asarray(a)[None], axis, None)]
)


@replaces(np.rot90)
def _rotate(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    first, second = axes
    if k % 2 == 0:
        return np.asarray(m) if k % 4 == 0 else np.flip(m, (first, second))
    return np.swapaxes(np.flip(m, second) if k % 4 == 1 else np.flip(m, first), first, second)


@replaces(np.diagonal, np.ndarray.diagonal)
def _diagonal(a: Any, offset: int = 0) -> Any:
    if a.ndim != 2:
        refuse("The diagonal of an array that is not two-dimensional")
    corner = a[max(-offset, 0) :, max(offset, 0) :]
    return strided(corner, min(corner.shape[0], corner.shape[1]), ((0, 1),))


@replaces(np.diag)
def _diag(v: Any, k: int = 0) -> Any:
    return np.diagonal(np.asarray(v), k)


@replaces(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any) -> None:
    np.diagonal(a)[:] = val


@replaces(np.lib.stride_tricks.sliding_window_view)
def _windows(x: Any, window_shape: Any, axis: Any = None) -> Any:
    sizes = (window_shape,) if is_number(window_shape) else window_shape
    windows, count = np.asarray(x), np.ndim(x)
    for each, size in zip(_axes(windows, axis), sizes, strict=True):
        if not 0 <= size <= windows.shape[each % count]:
            raise ValueError("the window is larger than the array")
        shape = _with_length(windows.shape, each % count, windows.shape[each % count] - size + 1)
        windows = strided(windows, (*shape, size), (*((old,) for old in _axes(windows, None)), (each % count,)))
    return windows


@replaces(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    rolled = np.asarray(a)
    if axis is None:
        return _rolled(np.ravel(rolled), shift, 0).reshape(rolled.shape)
    if is_number(axis):
        return _rolled(rolled, shift, axis)
    for position, each in enumerate(_axes(rolled, axis)):
        rolled = _rolled(rolled, shift if is_number(shift) else shift[position], each)
    return rolled


def _rolled(a: Any, shift: int, axis: int) -> Any:
    length = a.shape[axis]
    back = -int(shift) % max(length, 1)

    def element(*index: Any) -> Any:
        source = index[axis] + back
        return a[_with_length(index, axis, source - length * (source >= length))]

    return build(a.shape, a.dtype, element)


@replaces(np.concatenate)
def _concatenate(parts: Any, axis: Any = 0) -> Any:
    if axis is None:
        return _concatenate(tuple(np.ravel(part) for part in as_rows(parts)))
    rows = as_rows(parts)
    first, total = np.asarray(rows[0]), 0
    for row in rows:
        total += np.shape(row)[axis]
    joined = np.zeros(
        _with_length(first.shape, axis, total), common_dtype(*rows) if isinstance(rows, tuple) else first.dtype
    )
    start = 0
    for row in rows:
        if _with_length(np.shape(row), axis, total) != joined.shape:
            raise ValueError("the shapes of these arrays do not match")
        joined[along(joined, axis, slice(start, start + np.shape(row)[axis]))] = row
        start += np.shape(row)[axis]
    return joined


@replaces(np.stack)
def _stack(parts: Any, axis: int = 0) -> Any:
    stacked = np.array(as_rows(parts))
    for each in _axes(stacked, None)[: axis % stacked.ndim]:
        stacked = np.swapaxes(stacked, each, each + 1)
    return stacked if axis == 0 else stacked.copy()


def _at_least_1d(a: Any) -> Any:
    return np.asarray(a) if np.ndim(a) else np.asarray(a)[None]


@replaces(np.hstack)
def _stack_horizontally(parts: Any) -> Any:
    rows = tuple(_at_least_1d(row) for row in as_rows(parts))
    return np.concatenate(rows, int(rows[0].ndim > 1))


@replaces(np.vstack)
def _stack_vertically(parts: Any) -> Any:
    return np.concatenate(tuple(row if np.ndim(row) > 1 else _at_least_1d(row)[None] for row in as_rows(parts)))


@replaces(np.column_stack)
def _stack_columns(parts: Any) -> Any:
    return np.concatenate(tuple(row if np.ndim(row) > 1 else np.asarray(row)[:, None] for row in as_rows(parts)), 1)


replaces(np.append)(lambda arr, values, axis=None: np.concatenate((arr, values), axis))


@replaces(np.take, np.ndarray.take)
def _take(a: Any, indices: Any, axis: Any = None) -> Any:
    return np.ravel(a)[indices] if axis is None else np.array(np.asarray(a)[along(a, axis, indices)])


@replaces(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    source, each = (np.ravel(arr), 0) if axis is None else (np.asarray(arr), axis)
    keep = np.ones(source.shape[each], bool)
    keep[obj] = False
    return source[along(source, each, keep)]


@replaces(np.insert)
def _insert(arr: Any, obj: int, values: Any) -> Any:
    source = np.ravel(arr)
    if not -len(source) <= obj <= len(source):
        raise IndexError("the place to insert at is out of range")
    return np.concatenate((source[:obj], np.asarray(_at_least_1d(values), source.dtype), source[obj:]))


@replaces(np.pad)
def _pad(array: Any, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    if mode != "constant" or not is_number(constant_values):
        refuse("np.pad with anything but one constant value")
    inner = np.asarray(array)
    pairs = tuple(_padding(pad_width, axis) for axis in _axes(inner, None))
    shape = tuple(before + length + after for length, (before, after) in zip(inner.shape, pairs, strict=True))
    padded = np.full(shape, constant_values, inner.dtype)
    padded[tuple(slice(pair[0], pair[0] + length) for length, pair in zip(inner.shape, pairs, strict=True))] = inner
    return padded


def _padding(width: Any, axis: int) -> Any:
    if is_number(width):
        return width, width
    return (width[0], width[-1]) if is_number(width[0]) else _padding(width[axis % len(width)], 0)


@replaces(np.tile)
def _tile(A: Any, reps: Any) -> Any:
    source, counts = _at_least_1d(A), (reps,) if is_number(reps) else tuple(reps)
    if len(counts) != source.ndim:
        return _tile(source[None], counts) if len(counts) > source.ndim else _tile(source, (1, *counts))
    shape = tuple(length * count for length, count in zip(source.shape, counts, strict=True))
    return build(
        shape, source.dtype, lambda *index: source[tuple(i % n for i, n in zip(index, source.shape, strict=True))]
    )


@replaces(np.repeat, np.ndarray.repeat)
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    source, each = (np.ravel(a), 0) if axis is None else (np.asarray(a), axis)
    if is_number(repeats):
        return source[along(source, each, np.arange(source.shape[each] * repeats) // repeats)]
    positions = [i for i, count in zip(range(source.shape[each]), repeats, strict=True) for _ in range(count)]
    return source[along(source, each, np.array(positions, np.int64))]


@replaces(np.ndindex)
def _indices(*shape: Any) -> Iterator[Any]:
    yield from _each_index((), shape if is_number(shape[0]) else tuple(shape[0]))


def _each_index(chosen: Any, shape: Any) -> Iterator[Any]:
    if not shape:
        yield chosen
    else:
        for position in range(shape[0]):
            yield from _each_index((*chosen, position), shape[1:])


@replaces(np.ndenumerate)
def _enumerate(arr: Any) -> Iterator[Any]:
    for index in np.ndindex(arr.shape):
        yield index, arr[index]


@replaces(np.unravel_index)
def _unravel(indices: Any, shape: Any) -> Any:
    flat = np.int64(indices)
    if len(shape) > 1:
        return (*_unravel(flat // shape[-1], shape[:-1]), flat % shape[-1])
    if np.any((flat < 0) | (flat >= shape[0])):
        raise ValueError("the index is out of range for this shape")
    return (flat,)
