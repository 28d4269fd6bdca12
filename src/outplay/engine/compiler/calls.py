"""Calls. A user's function is inlined; a library's is computed now if it can be, and otherwise replaced by ours."""

import ast
import dataclasses
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from outplay.engine.compiler import constants, flow, folding, operators, scalars, statements
from outplay.engine.compiler.library import registry
from outplay.engine.compiler.source import Source, is_library, source_of
from outplay.engine.compiler.trace import Frame, Label, Trace
from outplay.engine.compiler.values import (
    NONE,
    TEXT_AS_NUMBERS,
    Closure,
    Const,
    Indexed,
    Method,
    Stream,
    Symbol,
    Tuple,
    Unsupported,
    Value,
    describe,
)

Arguments = tuple[Value, ...]
Keywords = dict[str, Value]
_FOREIGN = sys.stdlib_module_names - {"__main__"} | {"numpy", "scipy", "pygame", "torch", "jax", "gymnasium", "numba"}
_MOST_NESTED = 40


def call(t: Trace, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
    callee = scalars.present(t, callee)
    match callee:
        case Method(function, receiver):
            return call(t, function, receiver, *args, **kwargs)
        case Closure(source, frame, defaults):
            return _inline(t, source, frame.function, frame, _bind(t, source, defaults, args, kwargs), False)
        case Symbol():
            return constants.each_option(t, callee, lambda one: operators.settle(t, call(t, one, *args, **kwargs)))
        case Const(function):
            return _call_known(t, function, args, kwargs)
    if method := special_method(t, callee, "__call__"):
        return call(t, method, *args, **kwargs)
    t.fail(f"TypeError: {describe(callee)} cannot be called")


def helper(t: Trace, name: str, *args: Value) -> Value:
    return call(t, Const(registry.HELPERS[name]), *args)


def is_inlined(function: Any) -> bool:
    return isinstance(function, types.FunctionType) and (function.__module__ or "").partition(".")[0] not in _FOREIGN


def special_method(t: Trace, value: Value, name: str) -> Method | None:
    """A method such as `__len__`, if `value`'s class defines it in Python."""
    if isinstance(value, Tuple | Const | Symbol):
        kinds = {value.type} if isinstance(value, Tuple) else operators.python_types(t, value)
        found, *others = {getattr(kind, name, None) for kind in kinds}
        generated = is_inlined(found) and found.__code__.co_filename == "<string>"  # type: ignore[union-attr]
        if is_inlined(found) and not others and not generated:
            return Method(Const(found), value)
    return None


def _call_known(t: Trace, function: Any, args: Arguments, kwargs: Keywords) -> Value:
    if isinstance(function, types.MethodType) and is_inlined(function.__func__):
        return _call_known(t, function.__func__, (Const(function.__self__), *args), kwargs)
    if isinstance(function, functools.partial) and not registry.find(function):
        fixed = {name: Const(value) for name, value in function.keywords.items()}
        return _call_known(t, function.func, (*map(Const, function.args), *args), fixed | kwargs)
    if hasattr(function, "cache_info") or hasattr(function, "py_func"):  # functools.cache and numba.njit
        return _call_known(t, function.__wrapped__, args, kwargs)
    replacement = registry.find(function)
    if (folded := folding.fold(t, function, args, kwargs, has_replacement=replacement is not None)) is not None:
        return folded
    if replacement:
        with t.using(any_order=replacement.any_order(kwargs) or (t.any_order and function is replacement.function)):
            if replacement.emits:
                return _emit(t, function, replacement.function, args, kwargs)
            return _call_python(t, replacement.function, args, kwargs, replacement.fused, function)
    if is_inlined(function):
        with t.using(any_order=t.any_order and is_library(function)):
            return _call_python(t, function, args, kwargs, False)
    if isinstance(function, type) and constants.field_names(function):
        return _construct(t, function, args, kwargs)
    if isinstance(function, enum.EnumType) and len(args) == 1:
        key = constants.narrowed_to_keys(t, args[0], [[member.value for member in function]])  # type: ignore[var-annotated]
        return constants.tabulate(t, function, key)
    if method := special_method(t, Const(function), "__call__"):
        return call(t, method, *args, **kwargs)
    raise _refusal(function)


def _emit(t: Trace, original: Any, emitter: Callable[..., Any], args: Arguments, kwargs: Keywords) -> Value:
    try:
        _signature(emitter).bind(t, *args, **kwargs)
    except TypeError as error:
        raise Unsupported(f"{_name(original)} with these arguments ({error})") from None
    return emitter(t, *args, **kwargs) or NONE


_signature = functools.cache(inspect.signature)


def _call_python(
    t: Trace, function: Any, args: Arguments, kwargs: Keywords, fused: bool, stands_for: Any = None
) -> Value:
    source = t.sources.get(function) or t.sources.setdefault(function, source_of(function))
    names = [argument.arg for argument in (*source.arguments.posonlyargs, *source.arguments.args)]
    given = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False)) | (function.__kwdefaults__ or {})
    defaults: Keywords = {name: Const(value) for name, value in given.items()}
    return _inline(t, source, function, None, _bind(t, source, defaults, args, kwargs, stands_for), fused)


def _bind(
    t: Trace, source: Source, defaults: Keywords, args: Arguments, kwargs: Keywords, stands_for: Any = None
) -> Keywords:
    spec: ast.arguments = source.arguments
    positional = [argument.arg for argument in (*spec.posonlyargs, *spec.args)]
    named = positional + [argument.arg for argument in spec.kwonlyargs]
    if spec.kwarg:
        raise Unsupported(f"**{spec.kwarg.arg} in {source.name}", "Name each argument.")
    bound = dict(zip(positional, args, strict=False))
    fits = (spec.vararg or len(args) <= len(positional)) and all(name in named and name not in bound for name in kwargs)
    bound = defaults | bound | kwargs
    if not fits or len(bound) < len(named):
        if stands_for:
            raise Unsupported(f"{_name(stands_for)} with these arguments")
        t.fail(f"TypeError: {source.name}({', '.join(named)}) is called with the wrong arguments")
    return bound | ({spec.vararg.arg: Tuple(args[len(positional) :])} if spec.vararg else {})


def _inline(t: Trace, source: Source, function: Any, parent: Frame | None, arguments: Keywords, fused: bool) -> Value:
    """`fused` functions only read their arguments, once, so array expressions reach them uncomputed."""
    library = is_library(function)
    if (source in t.calls and not library) or len(t.calls) > _MOST_NESTED:
        raise Unsupported(
            f"Recursion in {source.name}", "Keep a list of what is left to do, and loop until it is empty."
        )
    if not fused:
        arguments = {name: operators.settle(t, value) for name, value in arguments.items()}

    def run(on_yield: Callable[[Value], None] | None) -> Value:
        frame = Frame(t.site("call"), function, source, source.locals, parent, library, on_yield=on_yield)
        t.variables = t.variables | {(frame.site, name): value for name, value in arguments.items()}
        t.iterators |= {value: t.loop_depth for value in arguments.values() if isinstance(value, Indexed | Stream)}

        def body(label: Label) -> Value:
            frame.on_return = label
            return statements.run_function(t, source.body)

        result: Value = NONE
        try:
            with t.using(frame=frame, scope=frame.site, calls=[*t.calls, source], place=t.place, wrapping=False):
                result = flow.block(t, body, lambda: setattr(frame.site, "live", source.liveness.captured))
            return result
        finally:
            if not isinstance(result, Closure | Stream | Indexed):  # Those may yet read this call's variables.
                frame.site.live = frozenset()
                t.variables = {key: value for key, value in t.variables.items() if key[0] is not frame.site}

    if not source.is_generator:
        return run(None)

    def generate(consume: Callable[[Value], None], _: bool) -> None:
        run(resuming(t, consume))

    return Stream(generate)


def resuming(t: Trace, consume: Callable[[Value], None]) -> Callable[[Value], None]:
    """`consume`, made to run as the code that asked for an item, though a generator calls it."""
    consumer = {"frame": t.frame, "calls": t.calls, "place": t.place, "any_order": t.any_order}

    def resume(item: Value) -> None:
        with t.using(**consumer):
            consume(item)

    return resume


def _construct(t: Trace, kind: Any, args: Arguments, kwargs: Keywords) -> Value:
    """A named tuple or a dataclass. Its fields cannot be set later."""
    names = constants.field_names(kind)
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        if hasattr(kind, "__post_init__") or not all(field.init for field in fields):
            raise _refusal(kind)
        for field in fields[len(args) :]:
            if field.default_factory is not dataclasses.MISSING and field.name not in kwargs:
                kwargs = kwargs | {field.name: operators.settle(t, call(t, Const(field.default_factory)))}
    try:
        bound = _signature(kind).bind(*args, **kwargs)
    except TypeError as error:
        t.fail(f"TypeError: {kind.__name__}: {error}")
    if tuple(bound.signature.parameters) != names:
        raise _refusal(kind)
    bound.apply_defaults()
    return Tuple(tuple(x if isinstance(x, Value) else Const(x) for x in bound.arguments.values()), kind)


def _name(function: Any) -> str:
    module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    prefix = "" if module == "builtins" else module.partition(".")[0] + "."
    return prefix + getattr(function, "__qualname__", getattr(function, "__name__", type(function).__name__))


def _refusal(function: Any) -> Unsupported:
    name = _name(function)
    if "random" in f"{name} {getattr(function, '__module__', '')}".lower():
        return Unsupported(f"Chance from outside `rng` ({name})", "Draw from the `rng` that step and reset are given.")
    if function in (str, format, repr) or getattr(function, "__objclass__", None) is str:
        return Unsupported(f"Making text during play ({name})", TEXT_AS_NUMBERS)
    if function is print:
        return Unsupported("print", "Remove it once you have seen what you need.")
    if isinstance(function, type) and function.__module__.partition(".")[0] not in _FOREIGN:
        return Unsupported(
            f"Creating {function.__name__} objects during play", "Use a NamedTuple, or rows of an array."
        )
    return Unsupported(f"A call to {name}", "Move it to __init__ or draw, or write it as a loop.")
