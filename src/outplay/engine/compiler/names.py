"""Variables: reading them, and assigning to anything that can stand left of `=`."""

import ast
import builtins
import operator

from outplay.engine.compiler import attributes, expressions, iteration, lists, operators, subscripts
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    UNBOUND,
    Const,
    Indexed,
    Maybe,
    Poison,
    Stream,
    Tuple,
    Unsupported,
    Value,
)


def read(t: Trace, name: str) -> Value:
    frame = t.frame.owner_of(name)
    if frame is None:
        return _global(t, name)
    value = t.variables.get((frame.site, name), UNBOUND)
    unbound = f"UnboundLocalError: {name} has no value yet"
    if isinstance(value, Poison):
        raise Unsupported(f"`{name}`", str(value.error).replace(" does not compile.", " cannot be stored."))
    if value is UNBOUND:
        t.fail(unbound)
    if isinstance(value, Maybe) and value.absent is UNBOUND:
        t.require(value.present, unbound)
        return value.value
    if isinstance(value, Indexed | Stream) and not frame.library and t.iterators.pop(value, None) != t.loop_depth:
        raise Unsupported(f"Using the iterator `{name}` more than once", "Make it a list.")
    return value


def bind(t: Trace, name: str, value: Value) -> None:
    frame = t.frame.owner_of(name)
    if frame is None:
        raise Unsupported(f"Changing `{name}`, which all games share,", "Keep it in `self`.")
    if isinstance(value, Indexed | Stream):
        t.iterators[value] = t.loop_depth
    value = operators.settle(t, value)
    t.variables[frame.site, name] = value


def assign(t: Trace, target: ast.expr, value: Value) -> None:
    match target:
        case ast.Name(name):
            bind(t, name, value)
        case ast.Attribute(owner, name):
            value = operators.settle(t, value)
            attributes.put(t, expressions.evaluate(t, owner), mangled(t, name), value)
        case ast.Subscript(container, key):
            subscripts.put(t, expressions.evaluate(t, container), expressions.operand(t, key), value)
        case ast.Tuple(targets) | ast.List(targets):
            items = [operators.settle(t, item) for item in _unpacked(t, targets, value)]
            for each, item in zip(targets, items, strict=True):
                assign(t, each.value if isinstance(each, ast.Starred) else each, item)


def mangled(t: Trace, name: str) -> str:
    if not name.startswith("__") or name.endswith("__"):
        return name
    owner = t.frame.function.__qualname__.rpartition(".")[0].rpartition(".")[2]
    return f"_{owner.lstrip('_')}{name}" if owner else name


def _unpacked(t: Trace, targets: list[ast.expr], value: Value) -> list[Value]:
    star = next((i for i, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if star is None:
        return iteration.unpack(t, value, len(targets))
    source, after = iteration.iterator(t, value), len(targets) - star - 1
    fixed = iteration.fixed_items(t, source)
    items = lists.collect(t, source) if fixed is None else Tuple(tuple(fixed), list)
    enough = operators.binary(t, operator.ge, operators.length(t, items), Const(star + after))
    t.require(enough, "ValueError: not enough values to unpack")
    keys = [*range(star), slice(star, -after or None), *range(-after, 0)]
    return [subscripts.get(t, items, Const(key)) for key in keys]


def _global(t: Trace, name: str) -> Value:
    function = t.frame.function
    if name in function.__code__.co_freevars:
        return Const(function.__closure__[function.__code__.co_freevars.index(name)].cell_contents)
    for namespace in function.__globals__, vars(builtins):
        if name in namespace:
            return Const(namespace[name])
    t.fail(f"NameError: name {name!r} is not defined")
