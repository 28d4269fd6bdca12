"""Finding a function's syntax tree, and making sure that it is the code that Python runs."""

import ast
import dis
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from outplay.engine.compiler.liveness import Liveness
from outplay.engine.compiler.values import Unsupported

Definition = ast.FunctionDef | ast.Lambda
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MEANINGFUL = ("BINARY", "COMPARE", "CONTAINS", "IS_OP", "LOAD_CONST", "LOAD_FAST", "LOAD_SMALL", "STORE", "UNARY")
_OPCODES = {code for name, code in dis.opmap.items() if name.startswith(_MEANINGFUL)}
_BRANCHES = {code for name, code in dis.opmap.items() if "JUMP" in name or name.startswith("RETURN")}


class Source:
    """A function's statements, and what can be told from them alone."""

    def __init__(self, node: Definition) -> None:
        self.node, self.arguments = node, node.args
        self.name = getattr(node, "name", "lambda")
        self.body: Any = (
            node.body if isinstance(node.body, list) else [ast.copy_location(ast.Return(node.body), node.body)]
        )
        self.liveness = Liveness(self.body)
        own = [part for statement in self.body for part in _own_nodes(statement)]
        self.is_generator = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own)
        self.locals = {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
        for part in own:
            match part:
                case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.MatchAs(_, str(name)):
                    self.locals.add(name)
                case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                    self.locals.update(named.target.id for named in ast.walk(part) if isinstance(named, ast.NamedExpr))
        self.locals.difference_update(*(part.names for part in own if isinstance(part, ast.Nonlocal | ast.Global)))


source_for = functools.lru_cache(maxsize=4096)(Source)


def is_library(function: FunctionType) -> bool:
    """Whether a fault in `function` should be blamed on its caller."""
    module = function.__module__ or ""
    return module.startswith("outplay.") and not module.startswith("outplay.games.")


def source_of(function: FunctionType) -> Source:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _find(text, code, is_library(function))
    if found is None:
        linecache.checkcache(code.co_filename)
        found = _find("".join(linecache.getlines(code.co_filename, function.__globals__)), code, False)
    if found is None:
        raise Unsupported(
            f"{function.__qualname__}, whose source is missing or has changed since it was loaded,",
            "Define it in a file or a notebook cell, and load it again after editing.",
        )
    return source_for(found)


@functools.lru_cache(maxsize=4096)
def _find(text: str, code: CodeType, trusted: bool) -> Definition | None:
    candidates = _definitions(text).get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:
        places = [(line, column) for line, end, column, last in code.co_positions() if column and last]
        candidates = [node for node in candidates if all(_contains(node.body, place) for place in places)][-1:]
    if candidates and (trusted or _meaning(code) in _meanings(text)):
        return candidates[0]
    return None


def _contains(body: Any, place: tuple[Any, Any]) -> bool:
    return bool((body.lineno, body.col_offset) <= place <= (body.end_lineno, body.end_col_offset))


@functools.lru_cache(maxsize=256)
def _tree(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


@functools.lru_cache(maxsize=256)
def _definitions(text: str) -> dict[tuple[str, int], list[Definition]]:
    found: dict[tuple[str, int], list[Definition]] = {}
    pending: list[ast.AST] = [_tree(text)]
    for node in pending:
        if isinstance(node, ast.FunctionDef):
            found[node.name, min([node.lineno, *(part.lineno for part in node.decorator_list)])] = [node]
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        pending += ast.iter_child_nodes(node)
    return found


@functools.lru_cache(maxsize=256)
def _meanings(text: str) -> set[str]:
    pending = [compile(_tree(text), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)]
    for code in pending:
        pending += [part for part in code.co_consts if isinstance(part, CodeType)]
    return set(map(_meaning, pending))


def _meaning(code: CodeType) -> str:
    """Bytecode without the details that differ when a notebook compiles a cell piece by piece."""
    pairs = zip(code.co_code[::2], code.co_code[1::2], strict=True)
    steps = [(op, argument * (op in _OPCODES)) for op, argument in pairs if op in _OPCODES or op in _BRANCHES]
    constants = [
        _meaning(part) if isinstance(part, CodeType) else sorted(map(repr, part)) if type(part) is frozenset else part
        for part in code.co_consts
    ]
    return repr((code.co_name, code.co_firstlineno, code.co_names, steps, constants))


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and what it holds, without looking inside inner scopes."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _own_nodes(child)
