"""`array[key]`, for reading and writing: integers, slices, masks and arrays of indices."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from outplay.engine.compiler import arrays, calls, constants, flow, iteration, scalars
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    INT,
    NONE,
    ONE,
    ZERO,
    AnyArray,
    Array,
    Const,
    Index,
    List,
    Range,
    Shape,
    Slice,
    Unsupported,
    Value,
    is_none,
    number,
)


class Selection(NamedTuple):
    """Elements of `array` that are not evenly spaced. `locate` maps an index into `shape` to one into `array`."""

    array: Array
    shape: Shape
    locate: Callable[[Index], Index]
    inputs: list[Value]


def get(t: Trace, value: Value, key: Value) -> Value:
    array = arrays.in_memory(t, value)
    selected = _select(t, array, _parts(t, key))
    if isinstance(selected, Array):
        return selected if selected.shape else arrays.load(t, selected, ())
    view, shape, locate, inputs = selected
    return arrays.lazy(t, shape, array.dtype, lambda index: arrays.load(t, view, locate(index)), view, *inputs)


def put(t: Trace, target: Value, key: Value, value: Value) -> None:
    array, parts = arrays.in_memory(t, target), _parts(t, key)
    if len(parts) == 1 and _is_mask(parts[0]) and arrays.is_scalar(t, value):
        return _fill_masked(t, array, parts[0], value)
    selected = _select(t, array, [_apart_from(t, part, array) for part in parts])
    if isinstance(selected, Array):
        if not selected.shape and arrays.is_scalar(t, value):
            return arrays.store(t, selected, (), value)
        return arrays.assign(t, selected, value)
    view, shape, locate, _ = selected
    read = arrays.reader(t, value, array, shape)
    arrays.each_index(t, shape, lambda index: arrays.store(t, view, locate(index), read(index), wrap=True))


def row(t: Trace, array: Array, position: Value) -> Value:
    """`array[position]`, for a position that is in range."""
    if len(array.shape) == 1:
        return arrays.load(t, array, (position,))
    offset = arrays.offset_of(t, array, (position,))
    return replace(array, offset=offset, shape=array.shape[1:], strides=array.strides[1:])


def as_slice(value: Value) -> Slice | None:
    if isinstance(value, Const) and isinstance(value.value, slice):
        return Slice(Const(value.value.start), Const(value.value.stop), Const(value.value.step))
    return value if isinstance(value, Slice) else None


def slice_range(t: Trace, part: Slice, length: Value) -> Range:
    """`range(*part.indices(length))`."""
    step = ONE if is_none(part.step) else scalars.as_index(t, part.step)
    t.require(scalars.compare(t, operator.ne, step, ZERO), "ValueError: a slice's step cannot be zero")

    def ends(forwards: bool) -> Range:
        first, last = (ZERO, length) if forwards else (Const(-1), scalars.calculate(t, operator.sub, length, ONE))

        def clamp(given: Value, default: Value) -> Value:
            if is_none(given):
                return default
            at = scalars.as_index(t, given)
            from_end = lambda: scalars.extreme(t, max, scalars.calculate(t, operator.add, at, length), first)  # noqa: E731
            from_start = lambda: scalars.extreme(t, max, scalars.extreme(t, min, at, last), first)  # noqa: E731
            return flow.branch(t, scalars.compare(t, operator.lt, at, ZERO), from_end, from_start)

        return Range(
            clamp(part.start, first if forwards else last), clamp(part.stop, last if forwards else first), step
        )

    found = flow.branch(t, scalars.compare(t, operator.gt, step, ZERO), lambda: ends(True), lambda: ends(False))
    assert isinstance(found, Range)
    return found


def _parts(t: Trace, key: Value) -> list[Any]:
    key = scalars.present(t, key)
    row_of = constants.as_tuple(t, key)
    if isinstance(key, List) and key.type is tuple:
        raise Unsupported("An index that is a tuple of varying length", "Unpack it first: `r, c = position`.")
    parts = row_of.items if row_of and issubclass(row_of.type, tuple) else [key]
    return [as_slice(part) or (part if _is_basic(t, part) else arrays.as_array(t, part)) for part in parts]


def _is_basic(t: Trace, part: Value) -> bool:
    if arrays.is_scalar(t, part) and scalars.as_number(t, part).machine == "flag":
        raise Unsupported("A boolean as an array's index", "Write int(...) around it.")
    return arrays.is_scalar(t, part) or (isinstance(part, Const) and (part.value is None or part.value is Ellipsis))


def _is_mask(part: Any) -> bool:
    return isinstance(part, AnyArray) and part.dtype == bool


def _apart_from(t: Trace, part: Any, array: Array) -> Any:
    return arrays.copy(t, part) if isinstance(part, AnyArray) and part.roots & array.roots else part


def _require_fit(t: Trace, mask: Any, shape: Shape) -> None:
    for length, wanted in zip(mask.shape, shape, strict=False):
        t.require(scalars.compare(t, operator.eq, length, wanted), "IndexError: the mask's shape is not the array's")


def _fill_masked(t: Trace, array: Array, mask: Any, value: Value) -> None:
    t.require(Const(len(mask.shape) <= len(array.shape)), "IndexError: too many indices for this array")
    _require_fit(t, mask, array.shape)
    mask = _apart_from(t, mask, array)

    def fill(index: Index) -> None:
        chosen = arrays.load(t, mask, index[: len(mask.shape)])
        flow.branch(t, chosen, lambda: arrays.store(t, array, index, value))

    arrays.each_index(t, array.shape, fill)


def _expanded(t: Trace, array: Array, parts: list[Any]) -> list[Any]:
    """One part for each axis, and None for each new one. A mask becomes the indices of its true elements."""
    is_ellipsis = [isinstance(part, Const) and part.value is Ellipsis for part in parts]
    used = sum(len(part.shape) if _is_mask(part) else not is_none(part) for part in parts) - sum(is_ellipsis)
    t.require(Const(used <= len(array.shape)), "IndexError: too many indices for this array")
    gap = is_ellipsis.index(True) if any(is_ellipsis) else len(parts)
    expanded: list[Any] = []
    for part in parts[:gap] + [Slice(NONE, NONE, NONE)] * (len(array.shape) - used) + parts[gap + 1 :]:
        if _is_mask(part):
            _require_fit(t, part, array.shape[sum(not is_none(earlier) for earlier in expanded) :])
            expanded += iteration.unpack(t, calls.call(t, Const(np.nonzero), part), len(part.shape))
        else:
            expanded.append(part)
    return expanded


def _select(t: Trace, array: Array, parts: list[Any]) -> Array | Selection:
    parts = _expanded(t, array, parts)
    gathers = any(isinstance(part, AnyArray) for part in parts)
    axes = zip(array.shape, array.strides, strict=True)
    first: list[Value] = []
    kept: list[tuple[Value, Value]] = []
    picks: dict[int, Any] = {}
    for part in parts:
        length, stride = (ONE, ZERO) if is_none(part) else next(axes)
        if isinstance(part, Slice):
            span = slice_range(t, part, length)
            first.append(span.start)
            kept.append((_length_of(t, span, part, length), scalars.calculate(t, operator.mul, stride, span.step)))
        elif is_none(part):
            kept.append((length, stride))
        elif gathers:
            picks[len(kept)] = arrays.as_array(t, part)
            first.append(ZERO)
            kept.append((length, stride))
        else:
            first.append(scalars.position(t, part, length, "array"))
    shape, strides = tuple(length for length, _ in kept), tuple(stride for _, stride in kept)
    view = replace(array, offset=arrays.offset_of(t, array, first), shape=shape, strides=strides)
    view = replace(view, contiguous=array.contiguous and _keeps_order(parts))
    return _gathered(t, view, picks) if gathers else view


def _length_of(t: Trace, span: Range, part: Slice, whole: Value) -> Value:
    if is_none(part.start) and is_none(part.stop) and isinstance(span.step, Const) and abs(span.step.value) == 1:
        return whole
    length = iteration.indexed(t, span).length()
    if isinstance(length, Const):
        return length
    found = scalars.as_number(t, length)
    return number(found.code, INT, 0, min(found.high, scalars.as_number(t, whole).high))


def _keeps_order(parts: list[Any]) -> bool:
    """Whether these parts take one unbroken run of a contiguous array: integers, one slice, then whole axes."""
    later = parts[next((i for i, part in enumerate(parts) if isinstance(part, Slice)), len(parts)) :]
    if any(map(is_none, parts)) or not all(isinstance(part, Slice) and is_none(part.step) for part in later):
        return False
    return all(is_none(part.start) and is_none(part.stop) for part in later[1:])


def _gathered(t: Trace, view: Array, picks: dict[int, Any]) -> Selection:
    for pick in picks.values():
        t.require(Const(pick.dtype.kind in "iu"), "IndexError: arrays used as indices must hold integers")
    picked = arrays.broadcast_shape(t, list(picks.values()))
    reads = {axis: arrays.stretched(t, pick, picked) for axis, pick in picks.items()}
    others = [axis for axis in range(len(view.shape)) if axis not in picks]
    # NumPy puts the picked axes where they stood if they are adjacent, and otherwise first.
    start = min(picks) if max(picks) - min(picks) + 1 == len(picks) else 0
    rest = [view.shape[axis] for axis in others]

    def locate(index: Index) -> Index:
        which, plain = index[start : start + len(picked)], index[:start] + index[start + len(picked) :]
        found = dict(zip(others, plain, strict=True))
        found |= {axis: scalars.position(t, read(which), view.shape[axis], "array") for axis, read in reads.items()}
        return tuple(found[axis] for axis in range(len(view.shape)))

    return Selection(view, (*rest[:start], *picked, *rest[start:]), locate, list(picks.values()))
