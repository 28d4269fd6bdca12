"""Branches, jumps and loops, and the joining of variables where paths meet."""

from collections.abc import Callable
from typing import Any, NoReturn

from outplay.engine.compiler import code, memory, merging, scalars
from outplay.engine.compiler.code import Assign, Body
from outplay.engine.compiler.trace import Edge, Label, Site, Trace, Unreachable, Variables
from outplay.engine.compiler.values import (
    INT,
    NONE,
    UNBOUND,
    ZERO,
    Action,
    Const,
    Number,
    Poison,
    Unsupported,
    Value,
    number,
)

MOST_SPECULATED = 6  # A branch with this little in it becomes a select, which is quicker to compile and to run.


def branch(t: Trace, condition: Value, then: Action, otherwise: Action = lambda: None) -> Value:
    """The value of `then() if condition else otherwise()`."""
    if isinstance(condition, Const):
        return (then if condition.value else otherwise)() or NONE
    assert isinstance(condition, Number)
    before, label = t.variables, Label()
    arms: list[Body] = [[], []]
    for arm, action in zip(arms, (then, otherwise), strict=True):
        t.variables = dict(before)
        _follow(t, arm, label, action)
    t.body.append(slot := [code.If(condition.code, *arms)])
    value = _join(t, label)
    slot[:] = _as_selects(condition.code, arms) or slot
    return value


def choose(t: Trace, condition: Value, then: Value, otherwise: Value) -> Value:
    return branch(t, condition, lambda: then, lambda: otherwise)


def block(t: Trace, action: Callable[[Label], Value | None], before_join: Callable[[], None] = lambda: None) -> Value:
    """Run `action(label)`, which may jump to the label, and give the value that it ends or jumps with."""
    body: Body = []
    label = Label()
    _follow(t, body, label, lambda: action(label))
    t.body.append(code.Block(label, body) if label.jumped else body)
    before_join()
    return _join(t, label)


def jump(t: Trace, label: Label, value: Value = NONE) -> NoReturn:
    _arrive(t, label, value)
    label.jumped = True
    t.body.append(code.Jump(label))
    raise Unreachable


def leave_unless(t: Trace, condition: Value, label: Label) -> None:
    branch(t, condition, lambda: None, lambda: jump(t, label))


def loop(t: Trace, turn: Callable[[Label], None], last: Body | None = None) -> None:
    """Repeat `turn(label)` until it jumps away. The body is traced until the types that it carries are stable."""
    site, before = t.site("loop"), t.variables
    outer_labels = {label: len(label.edges) for label in t.open_labels}
    while True:
        entry: Body = []
        body: Body = []
        done, again = Label(), Label()
        with t.using(body=entry, scope=site):
            head = _enter(t, site, before)
            t.variables = dict(head)
            with t.using(loop_depth=t.loop_depth + 1, open_labels=[*t.open_labels, done]):
                _follow(t, body, again, lambda done=done: turn(done))  # type: ignore[misc]
            if not again.edges or _come_round(t, site, before, head, again.edges[0]):
                break
        for label, count in outer_labels.items():
            del label.edges[count:]
    t.body += [entry, code.Block(done, [code.Loop([body, last or []])])]
    _join(t, done)


def count(t: Trace, stop: Callable[[], Value], body: Callable[[Value], Any]) -> None:
    """`for i in range(stop())`, where `stop` is read again on each turn."""
    first = stop()
    if isinstance(first, Const) and first.value <= 1:
        if first.value == 1:
            body(ZERO)
        return
    counter = t.name()
    t.body.append(Assign(counter, "0"))

    def turn(done: Label) -> None:
        limit = scalars.as_number(t, stop())
        leave_unless(t, scalars.flag(t, f"{counter} < {limit.code}") if limit.high > 0 else Const(False), done)
        body(number(counter, INT, 0, limit.high - 1))

    loop(t, turn, [Assign(counter, f"{counter} + 1")])


def _follow(t: Trace, body: Body, label: Label, action: Action) -> None:
    """Trace `action` into `body`, and on to `label` if it comes to an end."""
    saved = t.body, t.open_labels
    t.body, t.open_labels = body, [*t.open_labels, label]
    try:
        _arrive(t, label, action() or NONE)
    except Unreachable:
        pass
    finally:
        t.body, t.open_labels = saved


def _arrive(t: Trace, label: Label, value: Value) -> None:
    moves: Body = []
    t.body.append(moves)
    label.edges.append(Edge(moves, t.variables, value))


def _is_live(key: tuple[Site, str]) -> bool:
    return key[0].live is None or key[1] in key[0].live


def _join(t: Trace, label: Label) -> Value:
    edges = label.edges
    if not edges:
        raise Unreachable
    t.variables = dict(edges[0].variables)
    if len(edges) == 1:
        return edges[0].value
    for key in dict.fromkeys(key for edge in edges for key in edge.variables):
        if not _is_live(key):
            t.variables.pop(key, None)
            continue
        try:
            t.variables[key] = _merged(t, edges, [edge.variables.get(key, UNBOUND) for edge in edges])
        except Unsupported as error:
            t.variables[key] = Poison(error)
    return _merged(t, edges, [edge.value for edge in edges])


def _merged(t: Trace, edges: list[Edge], values: list[Value]) -> Value:
    if all(value is values[0] for value in values):
        return values[0]
    merged = merging.instantiate(merging.covering(t, values), lambda _: t.name())
    for edge, value in zip(edges, values, strict=True):
        with t.using(body=edge.moves):
            _move(t, [(merged, value)])
    return merged


def _move(t: Trace, pairs: list[tuple[Value, Value]]) -> None:
    """Give each target its value, all at once."""
    targets = [leaf.code for target, _ in pairs for leaf in merging.leaves(target)]
    sources = [source for target, value in pairs for source in merging.conform(t, value, target)]
    moves = [(target, source) for target, source in zip(targets, sources, strict=True) if target != source]
    moves = [(target, t.assign(source) if source in targets else source) for target, source in moves]
    t.body += [Assign(target, source) for target, source in moves]


def _enter(t: Trace, site: Site, before: Variables) -> Variables:
    head = dict(before)
    for key, template in site.carried.items():
        site.carried[key] = _widened(t, template, before.get(key, UNBOUND), False)
        head[key] = merging.instantiate(site.carried[key], lambda _: t.name())
    _move(t, [(head[key], before.get(key, UNBOUND)) for key in site.carried])
    return head


def _come_round(t: Trace, site: Site, before: Variables, head: Variables, edge: Edge) -> bool:
    """Close the loop, unless a variable comes round with a type that the trace did not allow for."""
    stable, pairs = True, []
    for key, value in edge.variables.items():
        if value is head.get(key) or not _is_live(key):
            continue
        known = site.carried.get(key)
        site.carried[key] = _widened(t, known or before.get(key, UNBOUND), value, known is not None)
        stable &= site.carried[key] is known
        pairs.append((head.get(key, UNBOUND), value))
        memory.retain(t, value)
    if stable:
        with t.using(body=edge.moves):
            _move(t, pairs)
    return stable


def _widened(t: Trace, template: Value, value: Value, to_limits: bool) -> Value:
    try:
        return merging.widen(t, template, value, to_limits)
    except Unsupported as error:
        return Poison(error)


def _as_selects(condition: str, arms: list[Body]) -> Body:
    then, otherwise = (_simple_assignments(arm) for arm in arms)
    if then is None or otherwise is None:
        return []
    both = [target for target in then if target in otherwise]
    singles = [Assign(*pair) for arm in (then, otherwise) for pair in arm.items() if pair[0] not in both]
    if len(singles) > MOST_SPECULATED:
        return []
    return singles + [Assign(name, f"select({condition}, {then[name]}, {otherwise[name]})") for name in both]


def _simple_assignments(body: Body) -> dict[str, str] | None:
    found: dict[str, str] = {}
    for statement in body:
        if type(statement) is list and (inner := _simple_assignments(statement)) is not None:
            found |= inner
        elif isinstance(statement, Assign) and statement.pure:
            found[statement.target] = statement.expression
        else:
            return None
    return found
