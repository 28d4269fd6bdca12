"""`value.name`, for reading and writing."""

import dataclasses
import enum
import functools
import inspect
import types
from dataclasses import replace
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, constants, operators, scalars, subscripts
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    AnyArray,
    Const,
    Method,
    Range,
    Super,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
)

_MISSING = object()
_CHANGING_METHODS = {"add", "clear", "difference_update", "discard", "pop", "popitem", "remove", "setdefault", "update"}
_BUILTIN_METHODS = (types.MethodDescriptorType, types.WrapperDescriptorType)


def get(t: Trace, value: Value, name: str) -> Value:
    value = scalars.present(t, value)
    if isinstance(value, Super):
        (kind,) = operators.python_types(t, value.receiver)
        later = kind.__mro__[kind.__mro__.index(value.after) + 1 :]
        return _bound(t, _look_up(later, name), value.receiver, kind) or t.fail(f"AttributeError: no parent has {name}")
    if name == "_replace" and operators.sequence_type(t, value) is tuple:
        return Method(Const(dataclasses.replace), value)
    if isinstance(value, Const | Symbol) and not arrays.is_array(t, value):
        return _of_constant(t, value, name)
    if isinstance(value, Tuple) and name in constants.field_names(value.type):
        return value.items[constants.field_names(value.type).index(name)]
    if isinstance(value, Range) and name in ("start", "stop", "step"):
        return getattr(value, name)
    if arrays.is_array(t, value) and name in ("shape", "ndim", "size", "dtype", "T", "flat"):
        return _of_array(t, arrays.as_array(t, value), name)
    kinds = {value.type} if isinstance(value, Tuple) else operators.python_types(t, value)
    kind = (
        np.ndarray
        if any(issubclass(k, np.generic) for k in kinds) and hasattr(np.ndarray, name)
        else min(kinds, key=str)
    )
    if found := _bound(t, _look_up(kind.__mro__, name), value, kind):
        return found
    raise Unsupported(f"`.{name}` of {describe(value)}")


def put(t: Trace, target: Value, name: str, value: Value) -> None:
    target = scalars.present(t, target)
    if isinstance(target, Symbol):
        constants.each_option(t, target, lambda option: put(t, option, name, value))
    elif not isinstance(target, Const) or not t.fields.is_owner(target.value):
        raise Unsupported(f"Setting `.{name}` of {describe(target)}", "Keep what changes in attributes of the game.")
    elif isinstance(found := _look_up(type(target.value).__mro__, name), property):
        calls.call(t, Const(found.fset), target, value)
    elif inspect.isfunction(type(target.value).__setattr__) or inspect.isdatadescriptor(found):
        raise Unsupported(f"Setting `.{name}` through a descriptor or __setattr__")
    else:
        t.fields.write(t, target.value, name, value)


def _look_up(classes: tuple[type, ...], name: str) -> Any:
    return next((vars(kind)[name] for kind in classes if name in vars(kind)), _MISSING)


def _bound(t: Trace, found: Any, receiver: Value, kind: type) -> Value | None:
    """What an attribute of a class gives when it is read from an instance."""
    if isinstance(found, property | enum.property) and calls.is_inlined(found.fget):
        return calls.call(t, Const(found.fget), receiver)
    if isinstance(found, staticmethod):
        return Const(found.__func__)
    if isinstance(found, classmethod):
        return Method(Const(found.__func__), Const(kind))
    if isinstance(found, (types.FunctionType, *_BUILTIN_METHODS)) or hasattr(found, "cache_info"):
        return Method(Const(found), receiver)
    return None if found is _MISSING or hasattr(found, "__get__") else Const(found)


def _of_constant(t: Trace, value: Const | Symbol, name: str) -> Value:
    options = t.pool.options(value)
    kind = type(options[0])
    found = _look_up(kind.__mro__, name)
    is_owner = any(map(t.fields.is_owner, options))
    is_method = isinstance(found, (types.FunctionType, *_BUILTIN_METHODS))
    if isinstance(value, Symbol) and any(type(option) is not kind for option in options) and (is_method or is_owner):
        return constants.each_option(t, value, lambda option: _of_constant(t, option, name))
    if isinstance(value, Symbol) and is_owner and not is_method:
        return constants.each_option(t, value, lambda option: _of_constant(t, option, name))
    if is_owner and t.fields.has(options[0], name) and not isinstance(found, property):
        return t.fields.read(t, options[0], name)
    if isinstance(options[0], dict | set) and name in _CHANGING_METHODS:
        subscripts.changeable(t, value)
    shadowed = isinstance(options[0], type | types.ModuleType) or name in getattr(options[0], "__dict__", ())
    if not shadowed and (bound := _bound(t, found, value, kind)):
        return bound
    if is_owner and name != "__class__":
        if found is not _MISSING or hasattr(kind, "__getattr__"):
            what = "A cached property" if isinstance(found, functools.cached_property) else f"`.{name}`"
            raise Unsupported(what, "Use a plain attribute, or a plain property.")
        t.fail(f"AttributeError: {kind.__name__} has no attribute {name!r}")
    return constants.attribute(t, value, name)


def _of_array(t: Trace, array: AnyArray, name: str) -> Value:
    if name == "T":
        view = arrays.in_memory(t, array)
        return replace(view, shape=view.shape[::-1], strides=view.strides[::-1], contiguous=len(view.shape) < 2)
    if name == "flat":
        return arrays.flat(t, array)
    if name == "size":
        return arrays.size(t, array.shape)
    return {"shape": Tuple(array.shape), "ndim": Const(len(array.shape)), "dtype": Const(array.dtype)}[name]
