"""Which local variables may still be read at each statement. Dead ones need not be carried through joins."""

import ast
from collections.abc import Iterator

Names = frozenset[str]


class Liveness:
    """`after[s]` is live once statement `s` is done, `during[s]` within its expressions, and `head[s]` as loop `s`
    starts a turn."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.after: dict[ast.AST, Names] = {}
        self.during: dict[ast.AST, Names] = {}
        self.head: dict[ast.AST, Names] = {}
        self.captured = frozenset(name for statement in body for name in _captured(statement))
        self._read: dict[ast.AST, Names] = {}
        self._block(body, self.captured, self.captured, self.captured)

    def _block(self, body: list[ast.stmt], live: Names, on_break: Names, on_continue: Names) -> Names:
        for statement in reversed(body):
            self.after[statement] = live
            before = self._statement(statement, live, on_break, on_continue) | self.captured
            self.during[statement] = before | live
            live = before
        return live

    def _statement(self, statement: ast.stmt, live: Names, on_break: Names, on_continue: Names) -> Names:
        match statement:
            case ast.If(test, then, otherwise):
                arms = [self._block(arm, live, on_break, on_continue) for arm in (then, otherwise)]
                return self._reads(test).union(*arms)
            case ast.Match(subject, cases):
                arms = [self._block(case.body, live, on_break, on_continue) | self._reads(case) for case in cases]
                return self._reads(subject).union(live, *arms)
            case ast.While() | ast.For():
                head = self._block(statement.orelse, live, on_break, on_continue)
                head |= self._reads(statement.test if isinstance(statement, ast.While) else statement.target)
                bound = _bound(statement.target) if isinstance(statement, ast.For) else frozenset()
                while not (entering := self._block(statement.body, head, live, head) - bound) <= head:
                    head |= entering
                self.head[statement] = head | live if statement.orelse else head
                return head | self._reads(statement.iter) if isinstance(statement, ast.For) else head
            case ast.Break():
                return on_break
            case ast.Continue():
                return on_continue
            case ast.Return() | ast.Raise():
                return self._reads(statement)
            case ast.Assign(targets):
                return live.difference(*map(_bound, targets)) | self._reads(statement)
            case ast.AugAssign(target):
                return live | _bound(target) | self._reads(statement)
        return live | self._reads(statement)

    def _reads(self, node: ast.AST) -> Names:
        if node not in self._read:
            self._read[node] = frozenset(_names(node, ast.Load))
        return self._read[node]


def _names(node: ast.AST, context: type) -> Iterator[str]:
    return (part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, context))


def _bound(target: ast.expr) -> Names:
    return frozenset(_names(target, ast.Store))


def _captured(node: ast.AST, used_at_once: bool = False) -> Iterator[str]:
    """Names that a function or a generator may read, or write, at some later time."""
    if isinstance(node, ast.Lambda | ast.FunctionDef) or (isinstance(node, ast.GeneratorExp) and not used_at_once):
        yield from _names(node, ast.expr_context)
    elif isinstance(node, ast.Nonlocal):
        yield from node.names
    else:
        consumes = isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _CONSUMERS
        for child in ast.iter_child_nodes(node):
            yield from _captured(child, consumes)


_CONSUMERS = frozenset({"all", "any", "list", "max", "min", "next", "set", "sorted", "sum", "tuple"})
