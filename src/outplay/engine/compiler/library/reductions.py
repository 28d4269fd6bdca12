"""NumPy's functions that sum, search and sort."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, scalars
from outplay.engine.compiler.library.basics import refuse, require_exact
from outplay.engine.compiler.library.creation import build, common_dtype, dtype_from
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.library.sequences import sorted_order
from outplay.engine.compiler.library.shapes import along
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    FALSE,
    NONE,
    ONE,
    AnyArray,
    Array,
    Const,
    Index,
    LazyArray,
    Stream,
    Value,
    is_none,
)


@emits()
def _elements(t: Trace, a: AnyArray) -> Value:
    """All elements, in row-major order."""
    if isinstance(a, Array) and a.contiguous:
        a = arrays.flat(t, a)
    return Stream(lambda consume, _: arrays.each_index(t, a.shape, lambda index: consume(arrays.load(t, a, index))))


def _reduction(*originals: Any) -> Callable[[Any], Any]:
    """Given `function(a, kind)`, which reduces a whole array to one number of type `kind`, reduce along any axes."""

    def register(function: Any) -> Any:
        replaces(fused=True)(function)

        def apply(t: Trace, a: Value, axis: Value = NONE, dtype: Value = NONE, *, keepdims: Value = FALSE) -> Value:
            array = arrays.as_array(t, a, arrays.static(dtype))
            result = arrays.dtype_of(arrays.static(dtype) or np.asarray(originals[0](np.ones(1, array.dtype))).dtype)
            count = len(array.shape)
            gone = range(count) if is_none(axis) else sorted(int(n) % count for n in np.ravel(arrays.static(axis)))
            kept = [n for n in range(count) if n not in gone or arrays.static(keepdims)]

            def element(outer: Index) -> Value:
                def inner(index: Index) -> Value:
                    places = dict(zip(kept, outer, strict=True)) | dict(zip(gone, index, strict=True))
                    return arrays.load(t, array, tuple(places[n] for n in range(count)))

                part = LazyArray(tuple(array.shape[n] for n in gone), array.dtype, inner, array.roots)
                found = calls.call(t, Const(function), part if kept else array, Const(result.type))
                return scalars.cast(t, found, result.type, wrap=True)

            if not kept:
                return element(())
            shape = tuple(ONE if n in gone else array.shape[n] for n in kept)
            return arrays.copy(t, LazyArray(shape, result, element, frozenset()))

        return emits(*originals)(apply)

    return register


@_reduction(np.sum, np.ndarray.sum)
def _sum(a: Any, kind: Any) -> Any:
    total = kind(0)
    for x in _elements(a):
        total += kind(x)
    return total


@_reduction(np.prod, np.ndarray.prod)
def _product(a: Any, kind: Any) -> Any:
    total = kind(1)
    for x in _elements(a):
        total *= kind(x)
    return total


@_reduction(np.count_nonzero)
def _count_nonzero(a: Any, kind: Any) -> Any:
    return np.sum(a != 0)


@_reduction(np.any, np.ndarray.any)
def _any(a: Any, kind: Any) -> Any:
    return any(_elements(a))


@_reduction(np.all, np.ndarray.all)
def _all(a: Any, kind: Any) -> Any:
    return all(_elements(a))


@_reduction(np.mean, np.ndarray.mean)
def _mean(a: Any, kind: Any) -> Any:
    return np.divide(np.sum(a, dtype=kind), a.size)


@_reduction(np.var, np.ndarray.var)
def _variance(a: Any, kind: Any) -> Any:
    return np.mean(np.square(a - np.mean(a)))


@_reduction(np.std, np.ndarray.std)
def _deviation(a: Any, kind: Any) -> Any:
    return np.sqrt(np.var(a))


@_reduction(np.linalg.norm)
def _norm(a: Any, kind: Any) -> Any:
    return np.sqrt(np.sum(np.square(a.astype(kind))))


@emits(np.linalg.norm)
def _euclidean_norm(t: Trace, x: Value, *, axis: Value = NONE, keepdims: Value = FALSE) -> Value:
    return _norm(t, x, axis, keepdims=keepdims)


@replaces(fused=True)
def _extreme(a: Any, beats: Any) -> Any:
    """The first best element and its position. As in NumPy, NaN beats every number."""
    if not a.size:
        raise ValueError("an empty array has no least or greatest element")
    best, where, position = a.dtype.type(0), np.int64(0), np.int64(0)
    for x in _elements(a):
        if position == 0 or beats(x, best) or (x != x and best == best):
            best, where = x, position
        position += 1
    return best, where


_reduction(np.max, np.amax, np.ndarray.max)(lambda a, kind: _extreme(a, operator.gt)[0])
_reduction(np.min, np.amin, np.ndarray.min)(lambda a, kind: _extreme(a, operator.lt)[0])
_reduction(np.argmax, np.ndarray.argmax)(lambda a, kind: _extreme(a, operator.gt)[1])
_reduction(np.argmin, np.ndarray.argmin)(lambda a, kind: _extreme(a, operator.lt)[1])
_reduction(np.ptp)(lambda a, kind: np.max(a) - np.min(a))
replaces(np.trace, np.ndarray.trace)(lambda a, offset=0: np.sum(np.diagonal(a, offset)))


@replaces(np.array_equal, fused=True)
def _array_equal(a1: Any, a2: Any) -> bool:
    return np.shape(a1) == np.shape(a2) and bool(np.all(np.equal(a1, a2)))


@emits()
def _first_rows(t: Trace, a: Array, count: Value) -> Value:
    """`a[:count]`, for a count that is in range."""
    length = scalars.extreme(t, min, scalars.extreme(t, max, scalars.as_index(t, count), Const(0)), a.shape[0])
    return replace(a, shape=(length, *a.shape[1:]))


@emits()
def _uninitialised(t: Trace, *shape: Value) -> Value:
    return arrays.empty(t, shape, np.dtype(np.int64))


@emits()
def _each(t: Trace, a: AnyArray, action: Value) -> None:
    """`action(element, *index)`, in row-major order."""
    arrays.each_index(t, a.shape, lambda index: calls.call(t, action, arrays.load(t, a, index), *index))


@replaces(np.argwhere, fused=True)
def _argwhere(a: Any) -> Any:
    found, count = _uninitialised(np.size(a), np.ndim(a)), np.int64(0)

    def note(x: Any, *index: int) -> None:
        nonlocal count
        found[count] = index  # Written whether it is kept or not, which saves a branch.
        count += bool(x)

    _each(np.asarray(a), note)
    return _first_rows(found, count)


@replaces(np.nonzero, np.ndarray.nonzero, fused=True)
def _nonzero(a: Any) -> Any:
    return tuple(np.argwhere(a).T)


replaces(np.flatnonzero, fused=True)(lambda a: np.argwhere(np.ravel(a))[:, 0])


@replaces(np.cumsum, np.ndarray.cumsum)
def _running_sum(a: Any, axis: Any = None) -> Any:
    sums, each = (np.ravel(a), 0) if axis is None else (np.asarray(a), axis)
    sums = sums.astype(dtype_from(np.cumsum, sums))
    for i in range(1, sums.shape[each]):
        sums[along(sums, each, i)] += sums[along(sums, each, i - 1)]
    return sums


@replaces(np.diff)
def _differences(a: Any, *, axis: int = -1) -> Any:
    source = np.asarray(a)
    later, earlier = source[along(source, axis, slice(1, None))], source[along(source, axis, slice(None, -1))]
    return later != earlier if source.dtype == bool else later - earlier


@replaces(np.ndarray.sort)
def _sort_in_place(a: Any, axis: int = -1, kind: Any = None) -> None:
    if a.ndim > 1:
        for row in np.swapaxes(a, axis, -1):
            _sort_in_place(row)
    else:
        a[:] = a[np.argsort(a, kind="stable")]


@replaces(np.sort)
def _sort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
    result = np.array(np.ravel(a) if axis is None else a)
    result.sort(-1 if axis is None else axis)
    return result


@replaces(np.argsort, np.ndarray.argsort)
def _argsort(a: Any, *, kind: Any = None, stable: bool = False) -> Any:
    keys = np.asarray(a)
    if keys.ndim != 1:
        refuse("argsort of an array with several dimensions")
    require_exact(np.all(keys == keys), "NaN is being sorted")
    order = sorted_order(keys)
    if kind not in ("stable", "mergesort") and not stable:
        distinct = all(keys[order[i - 1]] != keys[order[i]] for i in range(1, len(order)))
        require_exact(distinct, 'argsort orders ties differently on each processor. Pass kind="stable"')
    return build(len(keys), np.int64, lambda i: order[i])


@replaces(np.unique)
def _unique(ar: Any, *, return_counts: bool = False) -> Any:
    values, count = np.sort(np.ravel(ar)), 0
    counts = np.zeros(len(values), np.int64)
    for x in values:
        count += count == 0 or bool(x != values[count - 1])
        values[count - 1] = x
        counts[count - 1] += 1
    return (_first_rows(values, count), _first_rows(counts, count)) if return_counts else _first_rows(values, count)


@replaces(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    bins = np.asarray(x)
    if np.any(bins < 0):
        raise ValueError("bincount takes no negative numbers")
    length = max(int(bins.max()) + 1 if len(bins) else 0, minlength)
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    for position, each in enumerate(bins):
        counts[each] += 1 if weights is None else weights[position]
    return counts


@replaces(np.searchsorted, np.ndarray.searchsorted)
def _search_sorted(a: Any, v: Any, side: str = "left") -> Any:
    ordered, wanted = np.asarray(a), np.asarray(v)
    require_exact(np.all(ordered[:-1] <= ordered[1:]), "searchsorted is given an array that is not sorted")
    before = operator.lt if side == "left" else operator.le
    return build(wanted.shape, np.int64, lambda *index: np.sum(before(ordered, wanted[index])))[()]


@replaces(np.isin)
def _is_in(element: Any, test_elements: Any) -> Any:
    source, wanted = np.asarray(element), np.asarray(test_elements)
    return build(source.shape, bool, lambda *index: source[index] in wanted)


@replaces(np.dot, np.matmul, np.ndarray.dot)
def _dot(a: Any, b: Any) -> Any:
    left, right = np.asarray(a), np.asarray(b)
    if not (1 <= left.ndim <= 2 and 1 <= right.ndim <= 2):
        refuse("A product of arrays that are not vectors or matrices")
    if left.shape[-1] != right.shape[0]:
        raise ValueError("the shapes of these arrays do not match")
    kind = common_dtype(left, right)
    if left.ndim == 2:
        return build((len(left), *right.shape[1:]), kind, lambda i, *j: _dot(left[i], right[(slice(None), *j)]))
    if right.ndim == 2:
        return build(right.shape[1], kind, lambda j: _dot(left, right[:, j]))
    return np.sum(left * right, dtype=kind)


replaces(np.outer)(lambda a, b: np.ravel(a)[:, None] * np.ravel(b))


@replaces(np.convolve)
def _convolve(a: Any, v: Any, mode: str = "full") -> Any:
    first, second = np.asarray(a), np.asarray(v)
    full = np.zeros(len(first) + len(second) - 1, common_dtype(first, second))
    for i, x in enumerate(first):
        for j, y in enumerate(second):
            full[i + j] += x * y
    short = min(len(first), len(second))
    cut = 0 if mode == "full" else short - 1 if mode == "same" else 2 * short - 2
    return full[cut // 2 : cut // 2 + len(full) - cut]
