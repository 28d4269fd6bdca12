"""Comprehensions and generator expressions."""

import ast
import math
from collections.abc import Callable

from outplay.engine.compiler import calls, expressions, flow, iteration, lists, names, scalars
from outplay.engine.compiler.trace import Frame, Trace
from outplay.engine.compiler.values import Const, Stream, Tuple, Value

Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


def evaluate(t: Trace, node: Comprehension) -> Value:
    if isinstance(node, ast.SetComp):
        return calls.call(t, Const(set), _stream(t, node))
    with t.using(any_order=False):
        stream = _stream(t, node)
        if isinstance(node, ast.DictComp):
            return calls.call(t, Const(dict), stream)
        return lists.collect(t, stream) if isinstance(node, ast.ListComp) else stream


def _stream(t: Trace, node: Comprehension) -> Stream:
    clauses, parent, place = node.generators, t.frame, t.place
    first = iteration.iterator(t, expressions.operand(t, clauses[0].iter))  # Python evaluates this one at once.
    targets = {part.id for clause in clauses for part in ast.walk(clause.target) if isinstance(part, ast.Name)}

    def run(consume: Callable[[Value], None], unrolled: bool) -> None:
        frame = Frame(t.site("comprehension"), parent.function, parent.source, targets, parent, parent.library)
        resume = calls.resuming(t, consume)

        def clause(depth: int) -> None:
            if depth == len(clauses):
                parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                values = tuple(expressions.evaluate(t, part) for part in parts)
                return resume(Tuple(values) if isinstance(node, ast.DictComp) else values[0])
            source = expressions.evaluate(t, clauses[depth].iter) if depth else first
            iteration.for_each(t, source, lambda item: turn(depth, item), unrolled)

        def turn(depth: int, item: Value) -> None:
            names.assign(t, clauses[depth].target, item)
            filtered(depth, clauses[depth].ifs)
            _forget(t, frame, clauses[depth].target)

        def filtered(depth: int, tests: list[ast.expr]) -> None:
            if not tests:
                return clause(depth + 1)
            flow.branch(t, expressions.condition(t, tests[0]), lambda: filtered(depth, tests[1:]))

        frame.site.live = None
        try:
            with t.using(frame=frame, scope=frame.site, place=place):
                clause(0)
        finally:
            frame.site.live = frozenset()

    simple = len(clauses) == 1
    size = iteration.fixed_size(t, first) if simple and not clauses[0].ifs else None
    most = first.most if isinstance(first, Stream) else scalars.as_number(t, first.length()).high
    return Stream(run, size, most if simple else math.inf)


def _forget(t: Trace, frame: Frame, target: ast.expr) -> None:
    for part in ast.walk(target):
        if isinstance(part, ast.Name):
            t.variables.pop((frame.site, part.id), None)
