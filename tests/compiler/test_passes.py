"""The passes that need no game, each on its own."""

import ast
import functools
import itertools
import operator
import random

import pytest

from outplay.engine.compiler import code, program, scalars  # noqa: F401  (program settles the order of imports)
from outplay.engine.compiler.code import Assign, Block, Do, If, Jump, Loop
from outplay.engine.compiler.liveness import Liveness
from outplay.engine.compiler.values import INT, number


def test_unused_assignments_go_but_checks_stay():
    body = [Assign("v1", "1"), Assign("v2", "v1 + 1"), Assign("v3", "check()", False), Assign("v4", "2"), Do("f(v4)")]
    assert code.drop_unused(body) == body[2:]


def test_an_early_return_becomes_an_else():
    body = [Block("end", [If("c", [Do("a()"), Jump("end")], []), Do("b()"), Jump("end")])]
    assert code.drop_tail_jumps(body, frozenset()) == [If("c", [Do("a()")], [Do("b()")])]


def random_body(rng, labels, depth, numbers):
    body = []
    for _ in range(rng.randint(1, 3)):
        kind, label = rng.random() if depth else 1, object()
        inner = lambda more=(): random_body(rng, [*labels, *more], depth - 1, numbers)  # noqa: E731
        if kind < 0.35:
            body.append(If("toss()", inner(), inner()))
        elif kind < 0.55:
            body.append(Block(label, inner([label])))
        elif kind < 0.7:
            body.append(Block(label, [Loop([If("toss()", [], [Jump(label)]), *inner([label])])]))
        else:
            body.append(Do(f"note({next(numbers)})"))
    return body + [Jump(rng.choice(labels))] if labels and rng.random() < 0.3 else body


def interpret(body, names):
    """Gives the label that is being jumped to, if any."""
    for statement in body:
        label = None
        match statement:
            case Do(expression):
                eval(expression, names)
            case Jump(label):
                pass
            case If(_, then, otherwise):
                label = interpret(then if names["toss"]() else otherwise, names)
            case Block(own, inner):
                label = None if (label := interpret(inner, names)) is own else label
            case Loop(inner):
                while not (label := interpret(inner, names)):
                    pass
        if label:
            return label


def notes_from(run, seed):
    notes, coins = [], random.Random(seed)
    run({"note": notes.append, "toss": lambda: notes.append("toss") or coins.random() < 0.5})
    return notes


def test_printed_python_follows_the_jumps():
    for seed in range(400):
        body = random_body(random.Random(seed), [], 4, itertools.count())
        printed = functools.partial(exec, code.render("f", "", body) + "f()")
        assert notes_from(printed, seed) == notes_from(functools.partial(interpret, body), seed), seed


def test_liveness_follows_loops_and_closures():
    first, loop, _ = body = ast.parse("a = lambda: z\nfor i in r:\n    t = i\n    s = s + t\nuse(a)").body
    liveness = Liveness(body)
    assert liveness.head[loop] == {"a", "s", "use", "z"}
    assert liveness.after[first] == {"a", "r", "s", "use", "z"}


@pytest.mark.parametrize("name", "add sub mul floordiv mod pow lshift rshift and_ or_ xor".split())
def test_bounds_hold_every_result(name):
    op, rng = getattr(operator, name), random.Random(name)
    for _ in range(300):
        least = 0 if name in ("pow", "lshift", "rshift") else -9
        a, b = sorted(rng.choices(range(-20, 20), k=2)), sorted(rng.choices(range(least, 10), k=2))
        low, high = scalars._integer_bounds(op, number("a", INT, *a), number("b", INT, *b))
        pairs = itertools.product(range(a[0], a[1] + 1), range(b[0], b[1] + 1))
        assert all(low <= op(x, y) <= high for x, y in pairs if y or name not in ("floordiv", "mod")), (a, b)
