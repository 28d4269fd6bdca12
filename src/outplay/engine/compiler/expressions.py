"""Expressions."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

from outplay.engine.compiler import (
    arrays,
    attributes,
    calls,
    comprehensions,
    constants,
    flow,
    iteration,
    lists,
    names,
    operators,
    scalars,
    subscripts,
)
from outplay.engine.compiler.source import Definition, source_for
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    FALSE,
    NONE,
    TRUE,
    Closure,
    Const,
    Maybe,
    Number,
    Slice,
    Super,
    Tuple,
    Unsupported,
    Value,
)
from outplay.errors import Place

OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert},
}
_KEEP_LOW_BITS = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor, ast.LShift)


def evaluate(t: Trace, node: ast.expr) -> Value:
    """The value of `node`, fit to be kept."""
    return operators.settle(t, operand(t, node))


def operand(t: Trace, node: ast.expr) -> Value:
    """The value of `node`, for immediate use: an array expression or a written-out list need not be in memory."""
    if isinstance(node, ast.Constant):
        return Const(node.value)
    outer, place = t.node, t.place
    t.node = node
    if not t.frame.library and node.lineno != place.line:
        t.place = Place(place.file, node.lineno)
    try:
        return _value_of(t, node)
    except Unsupported as error:
        vars(error).setdefault("place", t.place)
        raise
    finally:
        t.node, t.place = outer, place


def condition(t: Trace, node: ast.expr) -> Value:
    """`bool(node)`. The operands of `and` and `or` need not have one type here."""
    if not isinstance(node, ast.BoolOp):
        return operators.truth(t, operand(t, node))
    stops = FALSE if isinstance(node.op, ast.And) else TRUE

    def rest(first: int) -> Value:
        truth = condition(t, node.values[first])
        if first == len(node.values) - 1:
            return truth
        arms = (lambda: rest(first + 1)), (lambda: stops)
        return flow.branch(t, truth, *(arms if stops is FALSE else arms[::-1]))

    return rest(0)


def closure(t: Trace, node: Definition) -> Closure:
    spec = node.args
    positional = [argument.arg for argument in (*spec.posonlyargs, *spec.args)]
    given = [*zip(positional[len(positional) - len(spec.defaults) :], spec.defaults, strict=True)]
    given += [(name.arg, value) for name, value in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if value]
    return Closure(source_for(node), t.frame, {name: evaluate(t, value) for name, value in given})


def _value_of(t: Trace, node: ast.expr) -> Value:
    match node:
        case ast.Name(name):
            return names.read(t, name)
        case ast.Attribute(owner, name):
            return attributes.get(t, operand(t, owner), names.mangled(t, name))
        case ast.Call():
            return _call(t, node)
        case ast.BinOp():
            return _binary(t, node, wrapping=False)
        case ast.Subscript(container, key):
            return subscripts.get(t, operand(t, container), operand(t, key))
        case ast.Compare(left, ops, rights):
            return _comparisons(t, operand(t, left), list(zip(ops, rights, strict=True)))
        case ast.UnaryOp(ast.Not(), inner):
            return scalars.negation(t, condition(t, inner))
        case ast.UnaryOp(op, inner):
            return operators.unary(t, OPERATORS[type(op)], operand(t, inner))
        case ast.BoolOp(op, values):
            return _short_circuit(t, isinstance(op, ast.And), values)
        case ast.IfExp(test, then, otherwise):
            return flow.branch(t, condition(t, test), lambda: evaluate(t, then), lambda: evaluate(t, otherwise))
        case ast.Tuple(items) | ast.List(items):
            return _display(t, items, tuple if isinstance(node, ast.Tuple) else list)
        case ast.Slice(start, stop, step):
            return Slice(*(operand(t, part) if part else NONE for part in (start, stop, step)))
        case ast.NamedExpr(target, inner):
            names.assign(t, target, value := evaluate(t, inner))
            return value
        case ast.Lambda():
            return closure(t, node)
        case ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp():
            return comprehensions.evaluate(t, node)
        case ast.Set(items):
            return _container(t, node, set, _spread(t, items))
        case ast.Dict(keys, values) if all(keys):
            pairs = [
                Tuple((evaluate(t, key), evaluate(t, value))) for key, value in zip(keys, values, strict=True) if key
            ]
            return _container(t, node, dict, pairs)
        case ast.JoinedStr(parts):
            return constants.tabulate(t, lambda *texts: "".join(texts), *(operand(t, part) for part in parts))
        case ast.FormattedValue(inner, -1, spec):
            return calls.call(t, Const(format), operand(t, inner), operand(t, spec) if spec else Const(""))
        case ast.Yield(inner) if t.frame.on_yield:
            t.frame.on_yield(evaluate(t, inner) if inner else NONE)
            return NONE
        case ast.YieldFrom(inner) if t.frame.on_yield:
            iteration.for_each(t, evaluate(t, inner), t.frame.on_yield)
            return NONE
    raise Unsupported(f"`{ast.unparse(node)}`")


def _binary(t: Trace, node: ast.BinOp, wrapping: bool) -> Value:
    """Under a mask, as in `(a * b + c) & 0xFFFFFFFF`, overflow changes nothing and is allowed."""
    masked = isinstance(node.op, ast.BitAnd | ast.Mod) and _is_mask(t, node.right, isinstance(node.op, ast.Mod))

    def side(inner: ast.expr, wraps: bool) -> Value:
        if wraps and isinstance(inner, ast.BinOp) and isinstance(inner.op, _KEEP_LOW_BITS):
            return _binary(t, inner, True)
        return operand(t, inner)

    left, right = (
        side(node.left, wrapping or masked),
        side(node.right, wrapping and not isinstance(node.op, ast.LShift)),
    )
    if not wrapping or not (isinstance(left, Number) or isinstance(right, Number)):
        return operators.binary(t, OPERATORS[type(node.op)], left, right)
    with t.using(wrapping=arrays.is_scalar(t, left) and arrays.is_scalar(t, right)):
        return operators.binary(t, OPERATORS[type(node.op)], left, right)


def _is_mask(t: Trace, node: ast.expr, is_modulus: bool) -> bool:
    if not all(
        isinstance(part, ast.Constant | ast.Name | ast.BinOp | ast.operator | ast.Load) for part in ast.walk(node)
    ):
        return False
    with t.using(body=[]):
        mask = operand(t, node)
    if not isinstance(mask, Const) or type(mask.value) is not int:
        return False
    return 0 < mask.value < 2**63 and (not is_modulus or mask.value.bit_count() == 1)


def _call(t: Trace, node: ast.Call) -> Value:
    callee = operand(t, node.func)
    if isinstance(callee, Const) and callee.value is super:
        after, receiver = (operand(t, part) for part in node.args) if node.args else _implicit_super(t)
        return Super(arrays.static(after), receiver)
    args, kwargs = arguments(t, node)
    return calls.call(t, callee, *args, **kwargs)


def arguments(t: Trace, node: ast.Call) -> tuple[list[Value], dict[str, Value]]:
    args = _spread(t, node.args)
    if not all(keyword.arg for keyword in node.keywords):
        raise Unsupported("** in a call", "Name each argument.")
    return args, {str(keyword.arg): operand(t, keyword.value) for keyword in node.keywords}


def _implicit_super(t: Trace) -> tuple[Value, Value]:
    return names.read(t, "__class__"), names.read(t, t.frame.function.__code__.co_varnames[0])


def _spread(t: Trace, nodes: list[ast.expr]) -> list[Value]:
    values: list[Value] = []
    for node in nodes:
        if not isinstance(node, ast.Starred):
            values.append(operand(t, node))
            continue
        items = iteration.fixed_items(t, iteration.iterator(t, operand(t, node.value)), 64)
        if items is None:
            raise Unsupported("* on something whose length varies", "Pass the items one by one, or use an array.")
        values += items
    return values


def _display(t: Trace, nodes: list[ast.expr], kind: type) -> Value:
    if kind is list and any(isinstance(node, ast.Starred) for node in nodes):
        parts = [evaluate(t, n.value) if isinstance(n, ast.Starred) else Tuple((evaluate(t, n),)) for n in nodes]
        return lists.collect(t, calls.helper(t, "chain", *parts))
    items = _spread(t, nodes)
    if kind is tuple and all(isinstance(item, Const) for item in items):
        return Const(tuple(map(arrays.static, items)))
    return Tuple(tuple(items), kind)


def _container(t: Trace, node: ast.expr, kind: type, items: Sequence[Value]) -> Value:
    """A set or a dict of constants is itself a constant, unless something changes it."""
    parts = [part for item in items for part in (item.items if kind is dict and isinstance(item, Tuple) else [item])]
    if items and node not in t.mutable_literals and all(isinstance(part, Const) for part in parts):
        return Const(t.pool.literal(node, kind, tuple(map(arrays.static, items))))
    return calls.call(t, Const(kind), Tuple(tuple(items)))


def _short_circuit(t: Trace, is_and: bool, nodes: list[ast.expr]) -> Value:
    first = evaluate(t, nodes[0])
    if len(nodes) == 1:
        return first
    kept = first.value if isinstance(first, Maybe) and not is_and else first
    arms: tuple[Callable[[], Value], ...] = (lambda: _short_circuit(t, is_and, nodes[1:])), (lambda: kept)
    return flow.branch(t, operators.truth(t, first), *(arms if is_and else arms[::-1]))


def _comparisons(t: Trace, left: Value, links: list[tuple[ast.cmpop, ast.expr]]) -> Value:
    (op, node), *later = links
    right = operand(t, node)
    match op:
        case ast.In() | ast.NotIn():
            result = operators.contains(t, right, left)
        case ast.Is() | ast.IsNot():
            result = operators.identical(t, left, right)
        case _:
            result = operators.binary(t, OPERATORS[type(op)], left, right)
    if isinstance(op, ast.NotIn | ast.IsNot):
        result = scalars.negation(t, result)
    if not later:
        return result
    return flow.branch(t, operators.truth(t, result), lambda: _comparisons(t, right, later), lambda: result)
