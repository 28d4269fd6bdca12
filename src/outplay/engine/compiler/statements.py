"""Statements."""

import ast
import operator
from typing import Any

from outplay.engine.compiler import (
    attributes,
    expressions,
    flow,
    iteration,
    names,
    operators,
    renewing,
    subscripts,
)
from outplay.engine.compiler.code import Assign
from outplay.engine.compiler.trace import Label, Trace
from outplay.engine.compiler.values import FALSE, NONE, TRUE, Action, Array, Const, Number, Unsupported, Value
from outplay.errors import Place

MOST_TURNS = 10**9  # Of one `while` loop in one move.


def run_function(t: Trace, body: list[ast.stmt]) -> Value:
    """The value that `body` gives by reaching its end."""
    if isinstance(body[-1], ast.Return):
        run(t, body[:-1])
        _enter(t, body[-1])
        return expressions.evaluate(t, body[-1].value) if body[-1].value else NONE
    run(t, body)
    return NONE


def run(t: Trace, body: list[ast.stmt]) -> None:
    for statement in body:
        _enter(t, statement)
        _execute(t, statement)


def _enter(t: Trace, statement: ast.stmt) -> None:
    t.node = statement
    _set_live(t, t.frame.source.liveness.during, statement)
    if not t.frame.library:
        t.place = Place(t.frame.function.__code__.co_filename, statement.lineno)


def _set_live(t: Trace, live: dict[ast.AST, frozenset[str]], statement: ast.stmt) -> None:
    t.frame.site.live = live[statement]


def _execute(t: Trace, statement: ast.stmt) -> None:
    match statement:
        case ast.Assign([ast.Attribute() as attribute], ast.Call() as call) if renewing.assign(t, attribute, call):
            pass
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            names.assign(t, target, expressions.operand(t, value))
        case ast.Assign(targets, value):
            shared = expressions.evaluate(t, value)
            for target in targets:
                names.assign(t, target, shared)
        case ast.AugAssign():
            _update(t, statement)
        case ast.Expr(value):
            expressions.operand(t, value)
        case ast.If(test, then, otherwise):
            _branch(t, statement, expressions.condition(t, test), lambda: run(t, then), lambda: run(t, otherwise))
        case ast.For() | ast.While():
            _loop(t, statement)
        case ast.Break() | ast.Continue():
            flow.jump(t, t.frame.loops[-1][isinstance(statement, ast.Continue)])
        case ast.Return(value):
            flow.jump(t, t.frame.on_return, expressions.evaluate(t, value) if value else NONE)
        case ast.Match(subject, cases):
            _match(t, statement, expressions.evaluate(t, subject), cases)
        case ast.Assert(test, message):
            t.require(expressions.condition(t, test), "AssertionError" + (f": {_text(message)}" if message else ""))
        case ast.Raise(ast.Call(kind, [message, *_])):
            t.fail(f"{ast.unparse(kind)}: {_text(message)}")
        case ast.Raise(ast.expr() as error):
            t.fail(ast.unparse(error).removesuffix("()"))
        case ast.FunctionDef(name, decorator_list=[]):
            names.bind(t, name, expressions.closure(t, statement))
        case ast.Delete(targets) if all(isinstance(target, ast.Subscript) for target in targets):
            for item in filter(lambda target: isinstance(target, ast.Subscript), targets):
                _delete(t, item)
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign():
            pass
        case ast.Try():
            raise Unsupported("try", "Test for the case with `if`.")
        case ast.Import() | ast.ImportFrom():
            raise Unsupported("An import inside a method", "Move it to the top of the file.")
        case _:
            raise Unsupported(f"`{ast.unparse(statement).splitlines()[0]}`")


def _text(message: ast.expr) -> str:
    return str(message.value) if isinstance(message, ast.Constant) else ast.unparse(message)


def _delete(t: Trace, item: Any) -> None:
    subscripts.delete(t, expressions.evaluate(t, item.value), expressions.evaluate(t, item.slice))


def _update(t: Trace, statement: ast.AugAssign) -> None:
    def updated(old: Value) -> Value:
        op = expressions.OPERATORS[type(statement.op)]
        return operators.in_place(t, op, old, expressions.operand(t, statement.value))

    match statement.target:
        case ast.Name(name):
            names.bind(t, name, updated(names.read(t, name)))
        case ast.Attribute(owner, name):
            target, name = expressions.evaluate(t, owner), names.mangled(t, name)
            old = attributes.get(t, target, name)
            if (new := updated(old)) is not old or isinstance(old, Number):
                attributes.put(t, target, name, operators.settle(t, new))
        case ast.Subscript(container, index):
            target, key = expressions.evaluate(t, container), expressions.evaluate(t, index)
            old = subscripts.get(t, target, key)
            settled = operators.settle(t, old)
            if (new := updated(settled)) is not old or isinstance(old, Number):
                subscripts.put(t, target, key, new)


def _branch(t: Trace, statement: ast.stmt, condition: Value, then: Action, otherwise: Action) -> None:
    def arm(action: Action) -> None:
        try:
            action()
        finally:
            t.node = statement
            _set_live(t, t.frame.source.liveness.after, statement)

    flow.branch(t, condition, lambda: arm(then), lambda: arm(otherwise))


def _loop(t: Trace, statement: ast.For | ast.While) -> None:
    frame = t.frame

    def set_live(live: dict[ast.AST, frozenset[str]]) -> None:
        t.node, frame.site.live = statement, live[statement]

    def turn(leave: Label, item: Value | None = None) -> None:
        def body(skip: Label) -> None:
            if item is not None and isinstance(statement, ast.For):
                _enter(t, statement)
                frame.site.live = None
                names.assign(t, statement.target, item)
            frame.loops.append((leave, skip))
            try:
                with t.using(place=t.place):
                    run(t, statement.body)
            finally:
                frame.loops.pop()

        flow.block(t, body, lambda: set_live(frame.source.liveness.head))

    def whole(leave: Label) -> None:
        if isinstance(statement, ast.For):
            with t.using(any_order=(t.any_order and frame.library) or _only_marks(t, statement)):
                items = iteration.iterator(t, expressions.operand(t, statement.iter))
                iteration.for_each(t, items, lambda item: turn(leave, item))
        else:
            _repeat_while(t, statement.test, lambda: turn(leave))
        run(t, statement.orelse)

    flow.block(t, whole, lambda: set_live(frame.source.liveness.after))


def _only_marks(t: Trace, loop: ast.For) -> bool:
    """Whether it is like `for x, y in cells: out[0, y, x] = 1`, which does the same in any order."""
    match loop.body:
        case [ast.Assign([ast.Subscript(ast.Name(array), index)], ast.Constant())]:
            variables = {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
            return (
                isinstance(loop.iter, ast.Name | ast.Attribute)
                and not variables & {array, *t.frame.source.liveness.after[loop]}
                and not loop.orelse
                and not any(isinstance(node, ast.Subscript | ast.Call | ast.NamedExpr) for node in ast.walk(index))
                and isinstance(t.variables.get((t.frame.site, array)), Array)
            )
    return False


def _repeat_while(t: Trace, test: ast.expr, body: Action) -> None:
    counted, turns = not t.frame.library, t.name()
    t.body.append(Assign(turns, "0"))

    def turn(done: Label) -> None:
        if counted:
            t.require(f"{turns} < {MOST_TURNS}", "this loop does not end")
        flow.leave_unless(t, expressions.condition(t, test), done)
        body()

    flow.loop(t, turn, [Assign(turns, f"{turns} + 1")])


def _match(t: Trace, statement: ast.Match, subject: Value, cases: list[ast.match_case]) -> None:
    if cases:
        t.frame.site.live = None  # A pattern binds names before its case is chosen.
        first = cases[0]
        fits = _fits(t, first.pattern, subject)
        fits = flow.branch(
            t, fits, lambda: expressions.condition(t, first.guard) if first.guard else TRUE, lambda: FALSE
        )
        _branch(t, statement, fits, lambda: run(t, first.body), lambda: _match(t, statement, subject, cases[1:]))


def _fits(t: Trace, pattern: ast.pattern, subject: Value) -> Value:
    match pattern:
        case ast.MatchValue(value):
            return operators.truth(t, operators.binary(t, operator.eq, subject, expressions.operand(t, value)))
        case ast.MatchSingleton(value):
            return operators.identical(t, subject, Const(value))
        case ast.MatchAs(inner, name):
            fits = _fits(t, inner, subject) if inner else TRUE
            return flow.branch(t, fits, lambda: names.bind(t, name, subject) or TRUE, lambda: FALSE) if name else fits  # type: ignore[func-returns-value]
        case ast.MatchOr([first, *others]):
            rest = ast.MatchOr(others)
            return flow.branch(
                t, _fits(t, first, subject), lambda: TRUE, lambda: _fits(t, rest, subject) if others else FALSE
            )
        case ast.MatchSequence(parts) if operators.sequence_type(t, subject):

            def from_position(i: int) -> Value:
                if i == len(parts):
                    return TRUE
                fits = _fits(t, parts[i], subscripts.get(t, subject, Const(i)))
                return flow.branch(t, fits, lambda: from_position(i + 1), lambda: FALSE)

            if not any(isinstance(part, ast.MatchStar) for part in parts):
                right_length = operators.binary(t, operator.eq, operators.length(t, subject), Const(len(parts)))
                return flow.branch(t, right_length, lambda: from_position(0), lambda: FALSE)
    raise Unsupported(f"The pattern `{ast.unparse(pattern)}`", "Use if and elif.")
