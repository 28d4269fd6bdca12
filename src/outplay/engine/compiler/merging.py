"""Templates: the one description that covers several values, so that they can share a variable or a cell.

A template is an ordinary Value whose codes are ignored. Its leaves are the numbers and pointers that vary.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, constants, lists, memory, scalars
from outplay.engine.compiler.trace import Site, Trace
from outplay.engine.compiler.values import (
    FALSE,
    FLOATS,
    INT,
    NONE,
    TEXT_AS_NUMBERS,
    TRUE,
    UNBOUND,
    ZERO,
    Array,
    Const,
    Items,
    List,
    Maybe,
    Number,
    Pointer,
    Poison,
    Range,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
    is_none,
    is_number,
    literal,
    number,
)

_MOST_OPTIONS = 5000
Leaf = Number | Pointer


def widen(t: Trace, template: Value, value: Value, to_limits: bool = False) -> Value:
    """The narrowest template that covers both, which is `template` itself if it already does.

    With `to_limits`, a bound that has to move goes all the way, so that a loop's types settle.
    """

    def each(olds: tuple[Value, ...], news: tuple[Value, ...]) -> tuple[Value, ...]:
        wider = tuple(widen(t, old, new, to_limits) for old, new in zip(olds, news, strict=True))
        return olds if all(a is b for a, b in zip(olds, wider, strict=True)) else wider

    if template is value or isinstance(template, Poison):
        return template
    if isinstance(value, Poison):
        return value
    if isinstance(template, Const) and isinstance(value, Const) and constants.same(template.value, value.value):
        return template
    for absent in UNBOUND, NONE:
        if _may_be(template, absent) or _may_be(value, absent):
            (was_present, old), (present, new) = _split(template, absent), _split(value, absent)
            inner = widen(t, old, new, to_limits) if old and new else old or new
            assert inner is not None
            return _updated(template, Maybe(widen(t, was_present, present), inner, absent))
    if _is_number(template) and _is_number(value):
        return _updated(
            template, _widen_numbers(scalars.as_number(t, template), scalars.as_number(t, value), to_limits)
        )
    if isinstance(template, Const | Symbol) and isinstance(value, Const | Symbol):
        options = t.pool.numbers(template) | t.pool.numbers(value)
        if len(options) > _MOST_OPTIONS:
            raise Unsupported(f"Text that can read in over {_MOST_OPTIONS} ways", TEXT_AS_NUMBERS)
        return _updated(template, Symbol(number("", INT, min(options), max(options)), options))
    if isinstance(template, List) != isinstance(value, List):
        held, other = (template, value) if isinstance(template, List) else (value, template)
        assert isinstance(held, List)
        with t.using(body=[]):
            return _updated(template, replace(held, roots=_as_list_like(t, other, held).roots))
    if isinstance(template, Const | Symbol) or isinstance(value, Symbol | Const):
        known, varying = (template, value) if isinstance(template, Const | Symbol) else (value, template)
        with t.using(body=[]):
            opened = _opened(t, known, varying)
        return widen(t, opened, value, to_limits) if known is template else widen(t, template, opened, to_limits)
    match template, value:
        case Tuple(olds, kind), Tuple(news) if kind is value.type and len(olds) == len(news):
            return _updated(template, Tuple(each(olds, news), kind))
        case Range() as old, Range() as new:
            return _updated(old, Range(*each((old.start, old.stop, old.step), (new.start, new.stop, new.step))))
        case Pointer(), Pointer():
            return template
        case Array() as old, Array() as new if old.dtype == new.dtype and len(old.shape) == len(new.shape):
            bounds = (
                old.bounds and new.bounds and (min(old.bounds[0], new.bounds[0]), max(old.bounds[1], new.bounds[1]))
            )
            shape, strides = each(old.shape, new.shape), each(old.strides, new.strides)
            contiguous = old.contiguous and new.contiguous
            wider = Array(old.base, old.offset, shape, strides, old.dtype, old.roots | new.roots, contiguous, bounds)
            return _updated(old, wider)
        case List() as old, List() as new if old.type is new.type:
            _share_items(t, old.items, new.items)
            return _updated(old, replace(old, roots=old.roots | new.roots))
        case Tuple(_, kind), Tuple(_, other_kind) if kind is other_kind is tuple:
            either = List(Pointer(""), t.site("tuples").items, tuple, frozenset())
            return widen(t, widen(t, either, template), value)
    raise _mismatch(template, value)


def covering(t: Trace, values: Sequence[Value]) -> Value:
    """The narrowest template that covers them all."""
    return functools.reduce(functools.partial(widen, t), values)


def are_alike(t: Trace, values: tuple[Value, ...]) -> bool:
    """Whether one template covers them all."""
    try:
        covering(t, values or (NONE,))
    except Unsupported:
        return False
    return True


def leaves(template: Value) -> list[Leaf]:
    found: list[Leaf] = []

    def note(leaf: Leaf) -> str:
        found.append(leaf)
        return ""

    instantiate(template, note)
    return found


def instantiate(template: Value, code_for: Callable[[Leaf], str]) -> Value:
    """A value of this type, with `code_for(leaf)` in each leaf."""

    def fill(part: Any) -> Any:
        match part:
            case Number(_, kinds, low, high):
                return Number(code_for(part), kinds, low, high)
            case Pointer():
                return Pointer(code_for(part))
            case Symbol(index, options):
                return Symbol(fill(index), options)
            case Tuple(items, kind):
                return Tuple(tuple(map(fill, items)), kind)
            case Range(start, stop, step):
                return Range(fill(start), fill(stop), fill(step))
            case Maybe(present, value, absent):
                return Maybe(fill(present), fill(value), absent)
            case Array(base, _, shape, strides):
                base, shape, strides = fill(base), tuple(map(fill, shape)), tuple(map(fill, strides))
                return replace(part, base=base, offset=ZERO, shape=shape, strides=strides)
            case List(header):
                return replace(part, header=fill(header), size=None)
        return part

    return fill(template)


def conform(t: Trace, value: Value, template: Value) -> Iterator[str]:
    """The code for each of the template's leaves, taken from a value that it covers."""
    if isinstance(template, Tuple | Range | Array) and isinstance(value, Const | Symbol):
        value = _opened(t, value, template)
    parts: Any = ()
    match template:
        case Maybe(present, inner, absent):
            is_present, held = _split(value, absent)
            yield from conform(t, is_present, present)
            yield from conform(t, held, inner) if held else map(_blank, leaves(inner))
        case Number():
            yield scalars.convert(t, scalars.as_number(t, value), template.kinds, exactly=True)
        case Symbol():
            yield value.index.code if isinstance(value, Symbol) else str(*t.pool.numbers(value))
        case Tuple(items):
            assert isinstance(value, Tuple)
            parts = zip(value.items, items, strict=True)
        case Range(start, stop, step):
            assert isinstance(value, Range)
            parts = (value.start, start), (value.stop, stop), (value.step, step)
        case Array(_, _, shape, strides):
            assert isinstance(value, Array)
            yield memory.advance(t, value.base, value.offset).code
            parts = zip(value.shape + value.strides, shape + strides, strict=True)
        case List():
            yield (value if isinstance(value, List) else _as_list_like(t, value, template)).header.code
    for part, part_template in parts:
        yield from conform(t, part, part_template)


def parts_of(value: Value) -> Iterator[Value]:
    """`value`, and all that it holds directly or in tuples."""
    yield value
    for part in value.items if isinstance(value, Tuple) else [value.value] if isinstance(value, Maybe) else ():
        yield from parts_of(part)


def _may_be(value: Value, absent: Const) -> bool:
    return _is_absent(value, absent) or (isinstance(value, Maybe) and value.absent is absent)


def _is_absent(value: Value, absent: Const) -> bool:
    return is_none(value) if absent is NONE else value is absent


def _split(value: Value, absent: Const) -> tuple[Value, Value | None]:
    if isinstance(value, Maybe) and value.absent is absent:
        return value.present, value.value
    return (FALSE, None) if _is_absent(value, absent) else (TRUE, value)


def _is_number(value: Value) -> bool:
    return isinstance(value, Number) or (isinstance(value, Const) and is_number(value.value))


def _widen_numbers(old: Number, new: Number, to_limits: bool) -> Number:
    kinds = old.kinds | new.kinds
    low = old.low if new.low >= old.low else -math.inf if to_limits else new.low
    high = old.high if new.high <= old.high else math.inf if to_limits else new.high
    if not kinds & FLOATS and np.uint64 not in kinds and max(old.high, new.high) >= 2**63:
        raise Unsupported("An integer of over 63 bits", "Use smaller integers, np.uint64 or op.bits.")
    return number("", kinds, low, high)


def _updated(template: Value, wider: Value) -> Value:
    """`template` if `wider` says nothing new."""
    if type(template) is not type(wider):
        return wider
    pairs = ((vars(template)[name], part) for name, part in vars(wider).items() if name not in ("code", "index"))
    return template if all(old is new or old == new for old, new in pairs) else wider


def _opened(t: Trace, known: Value, like: Value) -> Value:
    """A constant in the form that a varying value has."""
    options = t.pool.options(known)
    if isinstance(like, Number) and all(isinstance(option, int | float | np.number | np.bool_) for option in options):
        return scalars.as_number(t, known)
    if isinstance(like, Array) and all(isinstance(option, np.ndarray) for option in options):
        return arrays.in_memory(t, known)
    if isinstance(like, Tuple) and (opened := constants.as_tuple(t, known)):
        return opened
    if isinstance(like, Range) and all(isinstance(option, range) for option in options):
        return Range(*(constants.attribute(t, known, name) for name in ("start", "stop", "step")))
    raise _mismatch(known, like)


def _as_list_like(t: Trace, value: Value, like: List) -> List:
    """A copy of a tuple or a constant list. It keeps a constant's root, so that a change to it is noticed."""
    known = isinstance(value, Const | Symbol)
    kinds = set(map(type, t.pool.options(value))) if known else {value.type if isinstance(value, Tuple) else None}
    if kinds != {like.type}:
        raise _mismatch(value, like)
    site = Site()
    site.items, site.retained = like.items, True
    with t.using(scope=Site()):
        copy = lists.collect(t, value, like.type, site)
    return replace(copy, roots=like.roots | set(map(memory.Constant, t.pool.numbers(value) if known else ())))


def _share_items(t: Trace, first: Items, second: Items) -> None:
    first, second = first.shared, second.shared
    if first is not second:
        second.merge_into(first)
        first.lengths |= second.lengths
        t.changed = True
        if first.template and second.template:
            first.template = widen(t, first.template, second.template, True)
        first.template = first.template or second.template


def _blank(leaf: Leaf) -> str:
    """What an absent value holds. It keeps to its bounds, since code may look it up before asking if it is there."""
    return literal(min(max(0, leaf.low), leaf.high), leaf.machine) if isinstance(leaf, Number) else "scratch"


def _mismatch(first: Value, second: Value) -> Unsupported:
    return Unsupported(
        f"A value that is sometimes {describe(first)} and sometimes {describe(second)}",
        "Keep each variable, field and return value to one type.",
    )
