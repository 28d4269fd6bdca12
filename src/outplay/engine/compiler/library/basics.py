"""Built-in functions on single values."""

import copy
import dataclasses
import functools
import operator
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, attributes, constants, flow, operators, scalars, subscripts
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    COMPARISONS,
    KINDS,
    NONE,
    ONE,
    SYMBOLS,
    ZERO,
    Const,
    Maybe,
    Range,
    Slice,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
)

emits(len)(lambda t, value: operators.length(t, value))
emits(bool)(lambda t, value: operators.truth(t, value))
emits(abs)(lambda t, value: operators.unary(t, abs, value))
emits(operator.index)(lambda t, value: scalars.as_index(t, value))
emits(operator.getitem)(lambda t, container, key: subscripts.get(t, container, key))
emits(pow)(lambda t, base, exponent: operators.binary(t, operator.pow, base, exponent))
emits(getattr)(lambda t, value, name: attributes.get(t, value, arrays.static(name)))
emits(setattr)(
    lambda t, target, name, value: attributes.put(t, target, arrays.static(name), operators.settle(t, value))
)
for _op in (*SYMBOLS, *COMPARISONS):
    emits(_op)(functools.partial(lambda op, t, left, right: operators.binary(t, op, left, right), _op))


def _convert(kind: Any, t: Trace, value: Value = ZERO) -> Value:
    value = scalars.present(t, value)
    if isinstance(value, Symbol) and not arrays.is_array(t, value):
        return constants.tabulate(t, kind, value)
    if not arrays.is_scalar(t, value):
        if not issubclass(kind, np.generic):
            raise Unsupported(f"{kind.__name__}() of {describe(value)}", "Take one element of it.")
        return arrays.as_type(t, arrays.as_array(t, value), kind)
    wraps = issubclass(kind, np.generic) and not scalars.as_number(t, value).kinds & {int, float}
    return scalars.cast(t, value, kind, wraps)


for _kind in KINDS - {bool}:
    emits(_kind)(functools.partial(_convert, _kind))


@emits(range)
def _range(t: Trace, *bounds: Value) -> Value:
    given = [scalars.as_index(t, bound) for bound in bounds]
    start, stop, step = (ZERO, *given, ONE) if len(given) == 1 else (*given, ONE)[:3]
    t.require(scalars.compare(t, operator.ne, step, ZERO), "ValueError: a range's step cannot be zero")
    return Range(start, stop, step)


@emits(slice)
def _slice(t: Trace, first: Value, stop: Value | None = None, step: Value = NONE) -> Value:
    return Slice(NONE, first, NONE) if stop is None else Slice(first, stop, step)


@emits(isinstance)
def _is_instance(t: Trace, value: Value, classes: Value) -> Value:
    if isinstance(value, Maybe):
        arms = (functools.partial(_is_instance, t, part, classes) for part in (value.value, NONE))
        return flow.branch(t, value.present, *arms)
    if isinstance(value, Const | Symbol):
        return constants.tabulate(t, isinstance, value, classes)
    answers = {issubclass(kind, arrays.static(classes)) for kind in operators.python_types(t, value)}
    if len(answers) > 1:
        raise Unsupported("isinstance on a number whose type varies", "Convert it with int() or float().")
    return Const(*answers)


@emits(dataclasses.replace)
def _with_changes(t: Trace, original: Value, /, **changes: Value) -> Value:
    row = constants.as_tuple(t, original)
    if row is None or not set(changes) <= set(names := constants.field_names(row.type)):
        raise Unsupported(f"Replacing these fields of {describe(original)}")
    return Tuple(tuple(changes.get(name, item) for name, item in zip(names, row.items, strict=True)), row.type)


@emits()
def is_number(t: Trace, value: Value) -> Value:
    return Const(arrays.is_scalar(t, value))


@emits()
def refuse(t: Trace, what: Value) -> None:
    raise Unsupported(arrays.static(what))


@emits()
def require_exact(t: Trace, condition: Value, problem: Value) -> None:
    """Go on uncompiled unless `condition` holds."""
    t.require(operators.truth(t, condition), arrays.static(problem), limit=True)


@replaces(divmod)
def _divmod(a: Any, b: Any) -> Any:
    return a // b, a % b


@replaces(copy.copy)
def _copy(value: Any) -> Any:
    return value if is_number(value) or isinstance(value, tuple) else value.copy()


@replaces(copy.deepcopy)
def _deep_copy(value: Any) -> Any:
    if isinstance(value, list):
        return [_deep_copy(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_deep_copy(item) for item in value)
    if not (value is None or is_number(value) or isinstance(value, (str, np.ndarray))):
        refuse("A deep copy of anything but lists, tuples and arrays")
    return value.copy() if isinstance(value, np.ndarray) else value


@dataclasses.dataclass(frozen=True)
class _Binary:
    """The text that `bin` gives, which games make only to count its ones."""

    value: int

    def count(self, digit: str) -> int:
        if digit != "1":
            refuse("Counting anything but '1' in bin()")
        return self.value.bit_count()


@replaces(bin)
def _bin(value: int) -> _Binary:
    return _Binary(int(value))
