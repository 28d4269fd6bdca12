"""The statements that tracing emits, and the passes that turn them into a Python function's text."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Body = list[Any]  # Statements, and lists that are filled in later.
_VARIABLE = re.compile(r"\bv\d+\b")


class Assign(NamedTuple):
    """A `pure` expression cannot fault or write, so it may be dropped or run early."""

    target: str
    expression: str
    pure: bool = True


class Do(NamedTuple):
    expression: str


class If(NamedTuple):
    condition: str
    then: Body
    otherwise: Body


class Loop(NamedTuple):
    """Repeats until a Jump leaves it."""

    body: Body


class Block(NamedTuple):
    label: object
    body: Body


class Jump(NamedTuple):
    """Goes to the end of the enclosing Block with this label."""

    label: object


def render(name: str, parameters: str, body: Body) -> str:
    """The text of a function. Variables are numbered afresh, so that equal code has equal text."""
    statements = drop_tail_jumps(drop_unused(flatten(body)), frozenset())
    text = "\n".join([f"def {name}({parameters}):", *_Printer().lines(statements, 1)])
    numbers: dict[str, str] = {}
    return _VARIABLE.sub(lambda match: numbers.setdefault(match[0], f"v{len(numbers)}"), text) + "\n"


def flatten(body: Body) -> Body:
    flat = []
    for statement in body:
        flat += flatten(statement) if type(statement) is list else [_with_bodies(statement, flatten)]
    return flat


def walk(body: Body) -> Iterator[Any]:
    for statement in body:
        yield statement
        for part in statement:
            if type(part) is list:
                yield from walk(part)


def drop_unused(body: Body) -> Body:
    """Remove pure assignments that nothing needs."""
    reads: dict[str, list[str]] = {}
    needed: list[str] = []
    for statement in walk(body):
        match statement:
            case Assign(target, expression, True):
                reads.setdefault(target, []).extend(_VARIABLE.findall(expression))
            case Assign(_, expression) | Do(expression) | If(expression):
                needed += _VARIABLE.findall(expression)
    used = set()
    while needed:
        used.add(variable := needed.pop())
        needed += reads.pop(variable, ())

    def keep(body: Body) -> Body:
        kept = [s for s in body if not (isinstance(s, Assign) and s.pure and s.target not in used)]
        return [_with_bodies(statement, keep) for statement in kept]

    return keep(body)


def drop_tail_jumps(body: Body, ending: frozenset[object]) -> Body:
    """Remove the jumps that an `else` can stand for. `ending` has the labels whose blocks end where `body` does."""
    result: Body = []
    for index, statement in enumerate(body):
        rest = body[index + 1 :]
        labels = frozenset() if rest else ending
        match statement:
            case Jump(label):
                return result if label in ending else [*result, statement]
            case If(condition, then, otherwise):
                if rest and _ends_in_jump(then, ending):
                    return result + drop_tail_jumps([If(condition, then, otherwise + rest)], ending)
                if rest and _ends_in_jump(otherwise, ending):
                    return result + drop_tail_jumps([If(condition, then + rest, otherwise)], ending)
                then, otherwise = drop_tail_jumps(then, labels), drop_tail_jumps(otherwise, labels)
                result += [If(condition, then, otherwise)] if then or otherwise else []
            case Block(label, inner):
                inner = drop_tail_jumps(inner, labels | {label})
                result += [Block(label, inner)] if Jump(label) in _jumps(inner) else inner
            case Loop(inner):
                result.append(Loop(drop_tail_jumps(inner, frozenset())))
            case _:
                result.append(statement)
    return result


def _ends_in_jump(body: Body, labels: frozenset[object]) -> bool:
    return bool(body) and isinstance(body[-1], Jump) and body[-1].label in labels


def _jumps(body: Body) -> list[Jump]:
    return [statement for statement in walk(body) if isinstance(statement, Jump)]


def _with_bodies(statement: Any, change: Any) -> Any:
    if isinstance(statement, Assign | Do | Jump):
        return statement
    return type(statement)(*(change(part) if type(part) is list else part for part in statement))


class _Printer:
    """Python has no goto. A block becomes a loop to break out of, and a jump out of several loops sets a flag."""

    def __init__(self) -> None:
        self._loops: list[set[object]] = []  # For each open loop, the labels that breaking out of it reaches.
        self._flags: dict[object, str] = {}

    def lines(self, body: Body, depth: int, ending: frozenset[object] = frozenset()) -> list[str]:
        pad, lines = "    " * depth, []
        for statement in body:
            labels = ending if statement is body[-1] else frozenset()
            match statement:
                case Assign(target, expression):
                    lines.append(f"{pad}{target} = {expression}")
                case Do(expression):
                    lines.append(pad + expression)
                case If(condition, then, otherwise):
                    lines += [f"{pad}if {condition}:", *self.lines(then, depth + 1)]
                    lines += [f"{pad}else:", *self.lines(otherwise, depth + 1)] if otherwise else []
                case Jump(label):
                    if label not in self._loops[-1]:
                        lines.append(f"{pad}{self._flags.setdefault(label, f'leave{len(self._flags)}')} = True")
                    lines.append(f"{pad}break")
                case Loop(inner):
                    lines += self._loop(inner, labels, depth, once=False)
                case Block(label, inner):
                    lines += self._block(label, inner, labels | {label}, depth)
        return lines or [f"{pad}pass"]

    def _block(self, label: object, body: Body, ending: frozenset[object], depth: int) -> list[str]:
        if isinstance(body[-1], Loop | Block) and not any(jump.label in ending for jump in _jumps(body[:-1])):
            lines = self.lines(body, depth, ending)
        else:
            lines = self._loop(body, ending, depth, once=True)
        return [f"{'    ' * depth}{self._flags[label]} = False", *lines] if label in self._flags else lines

    def _loop(self, body: Body, reaches: frozenset[object], depth: int, once: bool) -> list[str]:
        pad = "    " * depth
        self._loops.append(set(reaches))
        lines = [f"{pad}while True:", *self.lines(body, depth + 1), *[f"{pad}    break"] * once]
        self._loops.pop()
        labels = dict.fromkeys(jump.label for jump in _jumps(body))
        for label in filter(set(itertools.chain(*self._loops)).__contains__, labels):
            lines += [f"{pad}if {self._flags[label]}:", f"{pad}    break"]
        return lines
