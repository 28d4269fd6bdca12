"""`self.ball = Ball()`, where the attribute already holds a Ball: the old object is set up again in its place.

That is the same as making a new one, provided that nothing else refers to the old one.
"""

import ast
import dataclasses
from typing import Any

from outplay.engine.compiler import attributes, calls, constants, expressions, merging, names, operators
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import Const, List, Method, Symbol, Tuple, Unsupported, Value

_INSTEAD = "Set its attributes instead."


def assign(t: Trace, target: ast.Attribute, call: ast.Call) -> bool:
    """Trace `target = call`, if it is of that kind."""
    if not isinstance(call.func, ast.Name) or not isinstance(target.value, ast.Name):
        return False
    kind, holder = names.read(t, call.func.id), names.read(t, target.value.id)
    if not isinstance(kind, Const) or not isinstance(holder, Const) or not isinstance(kind.value, type):
        return False
    old = t.fields.constant(holder.value, names.mangled(t, target.attr))
    if type(old) is not kind.value or not t.fields.is_owner(old):
        return False
    args, kwargs = expressions.arguments(t, call)
    live = [value for (site, name), value in t.variables.items() if site.live is None or name in site.live]
    given = [*args, *kwargs.values()]
    if t.fields.holders(old) > 1 or any(_refers_to(t, value, old) for value in (*live, *given)):
        raise Unsupported(f"Replacing a {kind.value.__name__} that has another name too", _INSTEAD)
    if any(_refers_to(t, value, holder.value) for value in given):
        raise Unsupported(f"Replacing a {kind.value.__name__} with one that is given its holder", _INSTEAD)
    _set_up(t, old, args, kwargs)
    return True


def _set_up(t: Trace, old: Any, args: list[Value], kwargs: dict[str, Value]) -> None:
    kind: Any = type(old)
    declared = constants.field_names(kind)
    for field in t.fields.of(old):
        if hasattr(kind, field.name) and field.name not in declared:  # A new object would show the class's value.
            raise Unsupported(f"Replacing a {kind.__name__}, whose class has a `{field.name}` too,", _INSTEAD)
    if dataclasses.is_dataclass(kind):
        made = operators.settle(t, calls.call(t, Const(kind), *args, **kwargs))
        assert isinstance(made, Tuple)
        for name, value in zip(declared, made.items, strict=True):
            attributes.put(t, Const(old), name, value)
    else:
        calls.call(t, Const(kind.__init__), Const(old), *args, **kwargs)


def _refers_to(t: Trace, value: Value | None, thing: Any) -> bool:
    for part in merging.parts_of(value) if value else ():
        if isinstance(part, Const | Symbol) and any(t.fields.includes(each, thing) for each in t.pool.options(part)):
            return True
        if isinstance(part, List | Method):
            if _refers_to(t, part.items.shared.template if isinstance(part, List) else part.receiver, thing):
                return True
    return False
