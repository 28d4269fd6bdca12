"""Calling a library's function while compiling, when it has no effects and its arguments are known."""

import itertools
import warnings
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, constants, lists, operators
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import Const, LazyArray, Number, Symbol, Tuple, Unsupported, Value

_PURE_MODULES = {"math", "itertools", "statistics", "outplay.bits"}
_PURE_BUILTINS = {
    abs,
    all,
    any,
    bin,
    bool,
    chr,
    divmod,
    enumerate,
    float,
    format,
    frozenset,
    int,
    len,
    max,
    min,
    ord,
    pow,
}
_PURE_BUILTINS |= {range, reversed, round, slice, sorted, str, sum, tuple, zip}
_IMMUTABLE = (str, bytes, int, float, frozenset, range, slice, np.generic, np.dtype, np.iinfo, np.finfo, type(None))
_READING_METHODS = {"get", "keys", "values", "items", "index", "count", "issubset", "issuperset", "isdisjoint"}
_NUMPY_EFFECTS = ("random", "save", "load", "set_", "seterr", "fromfile", "genfromtxt", "tofile", "dump", "errstate")


def fold(
    t: Trace, function: Any, args: tuple[Value, ...], kwargs: dict[str, Value], has_replacement: bool
) -> Value | None:
    """The result, or None if the call has to be compiled."""
    operands = Tuple((*args, *kwargs.values()))
    if not _is_pure(function) or not all(_is_inert(t, operand) for operand in operands.items):
        return None

    def apply(*things: Any) -> Any:
        things = tuple(map(_read_only, things))
        return function(*things[: len(args)], **dict(zip(kwargs, things[len(args) :], strict=True)))

    if not _is_constant(operands):
        if has_replacement or constants.count_cases(operands) > constants.MOST_CASES:
            return None
        if function is str.split:
            return lists.collect(t, constants.tabulate(t, lambda *things: tuple(apply(*things)), *operands.items))
        return constants.tabulate(t, lambda *things: _kept(function, apply(*things)), *operands.items)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            result = apply(*map(_thing, operands.items))
    except Exception as error:
        if has_replacement or "read-only" in str(error):
            return None
        t.fail(f"{type(error).__name__}: {error}")
    if _is_immutable(result) or function is dict.get:
        return Const(result)
    return None if has_replacement else _fresh(t, _kept(function, result) if _is_walked(result) else result)


def _is_pure(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    if owner := getattr(function, "__objclass__", None):
        return (
            issubclass(owner, (*_IMMUTABLE, tuple, np.ndarray))
            and not name.startswith(_NUMPY_EFFECTS)
            or name in _READING_METHODS
        )
    module = getattr(function, "__module__", None) or ""
    if isinstance(function, np.ufunc) or module.partition(".")[0] == "numpy":
        return not name.startswith(_NUMPY_EFFECTS) and "random" not in module
    return module in _PURE_MODULES or any(function is builtin for builtin in _PURE_BUILTINS)


def _is_inert(t: Trace, value: Value) -> bool:
    """Whether handing `value` to a function runs none of the game's code, and uses nothing up."""
    if isinstance(value, Tuple):
        return issubclass(value.type, tuple | list) and all(_is_inert(t, item) for item in value.items)
    options = t.pool.options(value) if isinstance(value, Const | Symbol) else []
    active = any(isinstance(o, Iterator) or (callable(o) and not isinstance(o, type)) for o in options)
    exact = not isinstance(value, Number) or value.kinds <= {int} or value.kinds <= {bool}
    return operators.is_foldable(t, value) and exact and not active


def _is_constant(value: Value) -> bool:
    return all(map(_is_constant, value.items)) if isinstance(value, Tuple) else isinstance(value, Const)


def _thing(value: Value) -> Any:
    if isinstance(value, Tuple):
        return getattr(value.type, "_make", value.type)(map(_thing, value.items))
    return arrays.static(value)


def _read_only(thing: Any) -> Any:
    if isinstance(thing, np.ndarray):
        thing = thing.view()
        thing.flags.writeable = False
    return thing


def _is_immutable(thing: Any) -> bool:
    return all(map(_is_immutable, thing)) if isinstance(thing, tuple) else isinstance(thing, _IMMUTABLE)


def _is_walked(thing: Any) -> bool:
    return isinstance(thing, Iterator | KeysView | ValuesView | ItemsView)


def _kept(function: Any, result: Any) -> Any:
    """`result` as a constant that may be shared between calls."""
    if _is_walked(result):
        result = tuple(itertools.islice(result, constants.MOST_CASES + 1))
        if len(result) <= constants.MOST_CASES:
            return result
    elif _is_immutable(result):
        return result
    raise Unsupported(f"{function.__name__} with these arguments")


def _fresh(t: Trace, thing: Any) -> Value:
    """A new object, which the game may go on to change."""
    if isinstance(thing, np.ndarray):
        table = arrays.as_array(t, Const(thing))
        return LazyArray(table.shape, table.dtype, lambda index: arrays.load(t, table, index), frozenset())
    if (
        isinstance(thing, tuple)
        and thing
        and all(isinstance(item, np.ndarray) and item.flags.owndata for item in thing)
    ):
        return Tuple(tuple(_fresh(t, item) for item in thing))
    if isinstance(thing, list) and _is_immutable(tuple(thing)):
        return lists.collect(t, Const(tuple(thing)))
    if isinstance(thing, tuple):
        return Const(thing)
    raise Unsupported(f"A call that makes a {type(thing).__name__}", "Make it in __init__.")
