"""Arrays: making them, reading and writing elements, broadcasting, and element-wise expressions."""

import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import constants, flow, iteration, lists, memory, scalars
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    KINDS,
    ONE,
    ZERO,
    AnyArray,
    Array,
    Const,
    Index,
    LazyArray,
    List,
    Maybe,
    Number,
    Pointer,
    Range,
    Roots,
    Shape,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    is_number,
    number,
)

OBSERVATION = "observation"  # The root of `out`.
MISMATCH = "ValueError: the shapes of these arrays do not match"


def static(value: Value) -> Any:
    """A value that has to be known while compiling, such as an axis."""
    if isinstance(value, Tuple):
        return tuple(map(static, value.items))
    if not isinstance(value, Const):
        raise Unsupported("An axis, a step, a dtype or an option that varies", "Make it a constant.")
    return value.value


def dtype_of(thing: Any) -> np.dtype[Any]:
    dtype = np.dtype(thing)
    if dtype.type not in KINDS or not dtype.isnative:
        raise Unsupported(f"An array of {dtype}", "Use booleans, integers, float32 or float64.")
    return dtype


def is_array(t: Trace, value: Value) -> bool:
    if isinstance(value, Maybe):
        return is_array(t, value.value)
    if isinstance(value, Const | Symbol):
        return all(isinstance(option, np.ndarray) for option in t.pool.options(value))
    return isinstance(value, Array | LazyArray)


def is_scalar(t: Trace, value: Value) -> bool:
    if isinstance(value, Maybe):
        return is_scalar(t, value.value)
    if isinstance(value, Const | Symbol):
        return all(is_number(option) or isinstance(option, int | float) for option in t.pool.options(value))
    return isinstance(value, Number)


def size(t: Trace, shape: Sequence[Value]) -> Value:
    return functools.reduce(lambda a, b: scalars.calculate(t, operator.mul, a, b), shape, ONE)


def packed(t: Trace, base: Pointer, offset: Value, shape: Shape, dtype: Any, roots: Roots, unit: Any = None) -> Array:
    """An array in row-major order, whose neighbouring elements are `unit` bytes apart."""
    strides = tuple(size(t, (unit or Const(dtype.itemsize), *shape[axis + 1 :])) for axis in range(len(shape)))
    return Array(base, offset, shape, strides, dtype, roots, contiguous=True)


def empty(t: Trace, shape: Shape, dtype: np.dtype[Any]) -> Array:
    site = t.site("array")
    bytes_needed = functools.reduce(functools.partial(scalars.binary, t, operator.mul), (*shape, Const(dtype.itemsize)))
    return packed(t, memory.allocate(t, bytes_needed, site), ZERO, shape, dtype, frozenset({site}))


def lazy(t: Trace, shape: Shape, dtype: Any, element: Callable[[Index], Value], *inputs: Value) -> AnyArray:
    """An array whose elements are computed when they are used, unless its `inputs` would have changed by then."""
    site, made, place = t.site("expression"), len(t.writes), t.place
    roots = frozenset().union(*(part.roots for part in inputs if isinstance(part, Array | LazyArray | List)))

    def compute(index: Index) -> Value:
        if not site.eager and any(roots & written for written in t.writes[made:]):
            site.eager = t.changed = True
        with t.using(place=place):
            return element(index)

    result = LazyArray(shape, dtype_of(dtype), compute, roots)
    return copy(t, result) if site.eager else result


def as_array(t: Trace, value: Value, dtype: Any = None) -> AnyArray:
    """`np.asarray(value, dtype)`."""
    value = scalars.present(t, value)
    if is_array(t, value):
        array = value if isinstance(value, Array | LazyArray) else _from_constants(t, value, None)
        return array if dtype is None or array.dtype == dtype else as_type(t, array, dtype)
    if is_scalar(t, value):
        dtype = dtype_of(dtype or _promoted(t, value))
        element = scalars.cast(t, value, dtype.type)
        return LazyArray((), dtype, lambda _: element, frozenset())
    if isinstance(value, Const | Symbol):
        table = _from_constants(t, value, dtype)
        return LazyArray(table.shape, table.dtype, lambda index: load(t, table, index), frozenset())
    if isinstance(value, Tuple) and issubclass(value.type, tuple | list):
        return _from_rows(t, value.items, dtype)
    if isinstance(value, List | Range):
        return _from_list(t, value if isinstance(value, List) else lists.collect(t, value), dtype)
    raise Unsupported(f"Using {describe(value)} as an array")


def in_memory(t: Trace, value: Value) -> Array:
    array = as_array(t, value)
    return array if isinstance(array, Array) else copy(t, array)


def copy(t: Trace, array: AnyArray) -> Array:
    result = empty(t, array.shape, array.dtype)
    assign(t, result, array)
    return result


def as_type(t: Trace, array: AnyArray, dtype: Any) -> AnyArray:
    kind = dtype_of(dtype).type
    return lazy(t, array.shape, dtype, lambda index: scalars.cast(t, load(t, array, index), kind, wrap=True), array)


def offset_of(t: Trace, array: Array, index: Sequence[Value]) -> Value:
    offset = array.offset
    for position, stride in zip(index, array.strides, strict=False):
        offset = scalars.calculate(t, operator.add, offset, scalars.calculate(t, operator.mul, position, stride))
    return offset


def load(t: Trace, array: AnyArray, index: Index) -> Value:
    if isinstance(array, LazyArray):
        return array.element(index)
    offset = offset_of(t, array, index)
    if array.base is constants.TABLES and isinstance(offset, Const):
        return Const(np.frombuffer(t.pool.tables[offset.value : offset.value + array.dtype.itemsize], array.dtype)[0])
    return number(memory.load(t, array.dtype.name, array.base, offset), {array.dtype.type}, *array.bounds or ())


def store(t: Trace, array: Array, index: Index, value: Value, wrap: bool = False) -> None:
    memory.note_write(t, array.roots)
    element = scalars.as_number(t, scalars.cast(t, value, array.dtype.type, wrap))
    if not -1e38 < element.low <= element.high < 1e38:
        for root, what in (OBSERVATION, "an observation"), (t.fields.score, "a score"):
            if root in array.roots:
                t.require(f"magnitude({element.code}) < 1e999", f"{what} becomes NaN or infinite here")
    memory.store(t, array.dtype.name, array.base, offset_of(t, array, index), element.code)


def each_index(t: Trace, shape: Shape, body: Callable[[Index], Any], outer: Index = ()) -> None:
    if len(outer) == len(shape):
        body(outer)
    else:
        flow.count(t, lambda: shape[len(outer)], lambda position: each_index(t, shape, body, (*outer, position)))


def assign(t: Trace, target: Array, value: Value) -> None:
    """`target[...] = value`."""
    if isinstance(value, Tuple) and target.shape and _same(target.shape[0], Const(len(value.items))):
        if len(target.shape) == 1 and all(is_scalar(t, item) for item in value.items):
            for position, item in enumerate(value.items):
                store(t, target, (Const(position),), item)
            return
    read = reader(t, value, target, target.shape)
    each_index(t, target.shape, lambda index: store(t, target, index, read(index), wrap=True))


def reader(t: Trace, value: Value, target: Array, shape: Shape) -> Callable[[Index], Value]:
    """Reads `value`, stretched to `shape`, as it was before any of `target` is written."""
    source = as_array(t, value, None if is_array(t, value) else target.dtype)
    if source.roots & target.roots:
        source = copy(t, source)
    return stretched(t, source, shape)


def broadcast_shape(t: Trace, arrays: Sequence[AnyArray]) -> Shape:
    shape: list[Value] = [ONE] * max(len(array.shape) for array in arrays)
    for array in arrays:
        for axis, length in enumerate(array.shape, len(shape) - len(array.shape)):
            if not _same(length, ONE) and not _same(length, shape[axis]):
                known = shape[axis]
                is_one = scalars.compare(t, operator.eq, known, ONE)
                shape[axis] = length if isinstance(length, Const) else flow.choose(t, is_one, length, known)
    return tuple(shape)


def stretched(t: Trace, array: AnyArray, shape: Shape) -> Callable[[Index], Value]:
    """Reads `array` as though it had been broadcast to `shape`."""
    extra = len(array.shape) - len(shape)
    scales = []
    for axis, length in enumerate(array.shape):
        wanted = shape[axis - extra] if axis >= extra else ONE
        if _same(length, wanted):
            scales.append(ONE)
            continue
        varies = scalars.compare(t, operator.ne, length, ONE)
        flow.branch(t, varies, lambda a=length, b=wanted: t.require(scalars.compare(t, operator.eq, a, b), MISMATCH))  # type: ignore[misc]
        scales.append(scalars.cast(t, varies, int))

    def read(index: Index) -> Value:
        padded = ((ZERO,) * extra + index)[max(-extra, 0) :]
        return load(
            t, array, tuple(scalars.calculate(t, operator.mul, *pair) for pair in zip(padded, scales, strict=True))
        )

    return read


def elementwise(t: Trace, real: Callable[..., Any], emit: Callable[..., Value], *operands: Value) -> Value:
    """`real(*operands)` on arrays or numbers, where `emit(dtype, *elements)` makes one element of the result."""
    parts = [scalars.present(t, x) if is_scalar(t, x) else as_array(t, x) for x in operands]
    inputs = [part for part in parts if isinstance(part, Array | LazyArray)]
    with np.errstate(all="ignore"):
        try:
            samples = [
                np.ones(1, part.dtype) if isinstance(part, Array | LazyArray) else _sample(t, part) for part in parts
            ]
            dtype = dtype_of(np.asarray(real(*samples)).dtype)
        except (TypeError, OverflowError) as error:
            t.fail(f"{type(error).__name__}: {error}")
    shape = broadcast_shape(t, inputs) if inputs else ()
    reads = [stretched(t, x, shape) if isinstance(x, Array | LazyArray) else (lambda _, x=x: x) for x in parts]

    def element(index: Index) -> Value:
        return scalars.cast(t, emit(dtype, *(read(index) for read in reads)), dtype.type, wrap=True)

    return lazy(t, shape, dtype, element, *inputs) if shape else element(())


def flat(t: Trace, array: AnyArray) -> AnyArray:
    """`array.ravel()`."""
    if len(array.shape) == 1:
        return array
    if isinstance(array, Array) and array.contiguous:
        return reshaped(t, array, (size(t, array.shape),))
    copied = reshaped(t, copy(t, array), (size(t, array.shape),))
    return unwritable(copied) if isinstance(array, Array) else copied


def unwritable(copied: Array) -> Array:
    """A copy where NumPy might have made a view."""
    return replace(copied, roots=copied.roots | {memory.PERHAPS_A_VIEW})


def reshaped(t: Trace, array: Array, shape: Shape) -> Array:
    """A view of a contiguous array."""
    unit = array.strides[-1] if array.strides else None
    return replace(packed(t, array.base, array.offset, shape, array.dtype, array.roots, unit), bounds=array.bounds)


def _same(a: Value, b: Value) -> bool:
    return a is b or (isinstance(a, Const) and isinstance(b, Const) and a.value == b.value)


def _sample(t: Trace, value: Value) -> Any:
    """A number whose type promotes as `value`'s does."""
    kinds = scalars.as_number(t, value).kinds
    if len(kinds) > 1 and not kinds <= {bool, int, float}:
        return _promoted(t, value).type(1)
    return next(kind for kind in (float, int, *kinds) if kind in kinds)(1)


def _promoted(t: Trace, value: Value) -> np.dtype[Any]:
    return np.result_type(*scalars.as_number(t, value).kinds)


def _from_constants(t: Trace, value: Value, dtype: Any) -> Array:
    options = t.pool.options(value)
    try:
        tables = [np.asarray(option, dtype) for option in options]
    except (TypeError, ValueError, OverflowError) as error:
        t.fail(f"{type(error).__name__}: {error}")
    dtype, ndim = dtype_of(tables[0].dtype), tables[0].ndim
    if any((table.dtype, table.ndim) != (dtype, ndim) for table in tables):
        raise Unsupported("A choice among arrays of different dtypes or dimensions", "Make them alike.")
    layouts = {
        id(o): (t.pool.offset_of(table.tobytes()), *table.shape) for o, table in zip(options, tables, strict=True)
    }
    offset, *shape = (constants.tabulate(t, lambda o, i=i: layouts[id(o)][i], value) for i in range(ndim + 1))
    elements = np.concatenate([table.ravel() for table in tables])
    convert = float if dtype.kind == "f" else int
    bounds = (convert(elements.min()), convert(elements.max())) if elements.size else None
    roots = frozenset(map(memory.Constant, t.pool.numbers(value)))
    return replace(packed(t, constants.TABLES, offset, tuple(shape), dtype, roots), bounds=bounds)


def _from_rows(t: Trace, items: Sequence[Value], dtype: Any) -> Array:
    rows = [as_array(t, item, dtype) for item in items]
    inner = rows[0].shape if rows else ()
    result = empty(
        t,
        (Const(len(rows)), *inner),
        dtype_of(dtype or (np.result_type(*(row.dtype for row in rows)) if rows else float)),
    )
    for position, row in enumerate(rows):
        _set_row(t, result, Const(position), row)
    return result


def _from_list(t: Trace, items: List, dtype: Any) -> Array:
    length = lists.length(t, items)
    if items.items.shared.template is None:
        return empty(t, (ZERO,), dtype_of(dtype or float))
    with t.using(body=[]):
        sample = as_array(t, lists.item_at(t, items, ZERO), dtype)
    inner = sample.shape
    if not all(isinstance(part, Const) for part in inner):
        t.require(scalars.compare(t, operator.gt, length, ZERO), "an empty list of rows becomes an array", True)
        inner = as_array(t, lists.item_at(t, items, ZERO), dtype).shape
    result = empty(t, (length, *inner), sample.dtype)
    rows = iteration.indexed(t, items)
    flow.count(t, lambda: length, lambda i: _set_row(t, result, i, as_array(t, rows.item(i), dtype)))
    return result


def _set_row(t: Trace, array: Array, position: Value, row: AnyArray) -> None:
    t.require(Const(len(row.shape) == len(array.shape) - 1), MISMATCH)
    for length, wanted in zip(row.shape, array.shape[1:], strict=True):
        if not _same(length, wanted):
            t.require(scalars.compare(t, operator.eq, length, wanted), MISMATCH)
    each_index(t, row.shape, lambda index: store(t, array, (position, *index), load(t, row, index), wrap=True))
