"""Compiling a whole game: tracing each of its operations until every guess holds."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from outplay.engine import operations
from outplay.engine.compiler import arrays, calls, code, homes, runtime, scalars
from outplay.engine.compiler.constants import Pool
from outplay.engine.compiler.fields import Fields
from outplay.engine.compiler.library import registry
from outplay.engine.compiler.storage import Layout
from outplay.engine.compiler.trace import Check, Trace, Unreachable
from outplay.engine.compiler.values import (
    INT,
    TEXT_AS_NUMBERS,
    ZERO,
    Const,
    Pointer,
    Unsupported,
    Value,
    is_none,
    number,
)
from outplay.engine.copying import copy_game
from outplay.errors import Uncompilable
from outplay.game import Game, Spec, spec_of
from outplay.native.linker import Primitive
from outplay.rng import Rng

_MOST_ROUNDS = 60
_CALLED = re.compile(r"\b(?!def |abs\b|not\b|if\b)([a-z_0-9]+)\(")


@dataclass(frozen=True)
class Program:
    """A game as plain scalar functions over records."""

    text: str
    functions: dict[str, Callable[..., Any]]
    checks: list[Check]  # A fault's code is its place in this list, counting from 1.
    state: Layout
    stream: Layout
    fixed_scratch: int  # The bytes that temporaries of known size take, with the header.
    allocates: bool  # Whether there are others.
    rooms: dict[str, int]  # For each list in the state whose length changes, the items that it has room for.


def compile_game(game: Game, rng: Rng, wanted: operations.Operations, rooms: Mapping[str, int]) -> Program:
    """Raises `Uncompilable`, naming the line, if the game uses Python that cannot be followed."""
    registry.load()
    t = Trace(operations.place_of(game, "step"))
    t.pool = Pool()
    t.fields = Fields({"game": game, "rng": rng}, functools.cache(lambda: _after_reset(game)), rooms)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 20_000))  # Tracing nests as deeply as the game's inlined calls and branches.
    try:
        bodies, layouts = _trace_until_stable(t, game, rng, wanted)
        text = "\n\n".join(code.render(name, *parts) for name, parts in bodies.items())
        functions = _define(text, bytes(t.pool.tables))
    except (SyntaxError, RecursionError) as error:
        raise Uncompilable(t.place, "Loops and calls nested this deeply do not compile.") from error
    finally:
        sys.setrecursionlimit(limit)
    scratch = runtime.SCRATCH_START + t.most_fixed
    return Program(text, functions, list(t.checks), *layouts, scratch, t.any_allocates, t.fields.rooms)


def _after_reset(game: Game) -> Game:
    sample = copy_game(game)
    try:
        sample.reset(Rng())
    except Exception as error:
        raise Unsupported(f"A reset that raises {error!r}") from error
    return sample


def _trace_until_stable(
    t: Trace, game: Game, rng: Rng, wanted: operations.Operations
) -> tuple[dict[str, tuple[str, code.Body]], tuple[Layout, Layout]]:
    t.restart = True
    for _ in range(_MOST_ROUNDS):
        if t.restart:
            t.forget()
            t.fields.forget(t)
        layouts = t.fields.layout(t, "game"), t.fields.layout(t, "rng")
        t.changed, t.checks, t.most_fixed, t.any_allocates = False, {}, 0, False
        t.pool.clear_tables()
        t.checks[Check(operations.place_of(game, "legal"), operations.NO_LEGAL_ACTION)] = operations.STUCK
        bodies, refusals = {}, []
        for name, operation in wanted.items():
            if operation is operations.legal and t.changed and not t.restart:
                break  # What follows only reads the state, and can wait until that has settled.
            try:
                bodies[name] = _trace_operation(t, name, operation, game, rng)
            except Unsupported as error:
                refusals.append(Uncompilable(vars(error).get("place", t.place), str(error)))
        if not t.changed and not t.restart:
            if refusals:
                raise refusals[0]
            return bodies, layouts
        t.round += 1
    raise Uncompilable(t.place, f"A value that keeps taking new forms does not compile. {TEXT_AS_NUMBERS}")


def _trace_operation(t: Trace, entry: str, operation: Any, game: Game, rng: Rng) -> tuple[str, code.Body]:
    """The parameters and the body of one generated function."""
    t.begin(entry)
    t.place = operations.place_of(game, operation.__name__)
    names = list(inspect.signature(operation).parameters)
    arguments = [_argument(t, name, spec_of(game), game, rng) for name in names]
    try:
        result = calls.call(t, Const(operation), *arguments)
        returned = "0" if is_none(result) else scalars.as_number(t, result).code
        homes.write_back(t)
        t.fields.require_small()
        t.do(f"return {returned}")
    except Unreachable:
        pass
    records = [name for name in names if name in ("game", "rng", "out", "into")]
    setup: code.Body = [code.Do(f"{name} = address({name}_memory)") for name in (*records, "scratch")]
    setup.append(code.Do("tables = constant_tables()"))
    t.most_fixed, t.any_allocates = max(t.most_fixed, t.fixed_bytes), t.any_allocates or t.allocates
    if t.allocates:
        setup.append(code.Do(f"store_int64(scratch, 0, {runtime.SCRATCH_START + t.fixed_bytes})"))
    parameters = [
        {"out": "out_memory, start, stride"}.get(name, name + "_memory" * (name in records)) for name in names
    ]
    return ", ".join([*parameters, "scratch_memory"]), [setup, t.body]


def _argument(t: Trace, name: str, spec: Spec, game: Game, rng: Rng) -> Value:
    if name == "out":
        offset, unit = (number(t.assign(f"{part} * 4"), INT, 0, 2**40) for part in ("start", "stride"))
        shape, roots = tuple(map(Const, spec.observation)), frozenset({arrays.OBSERVATION})
        return arrays.packed(t, Pointer("out"), offset, shape, np.dtype(np.float32), roots, unit)
    if name == "into":  # Whoever passes it leaves room for every action.
        return arrays.packed(t, Pointer("into"), ZERO, (Const(2**40),), np.dtype(np.int32), frozenset({name}))
    if name == "first":
        return number(name, INT, 0, 2**39)
    counts = {"action": spec.actions, "seat": spec.players}
    if name in counts:
        return number(name, INT, 0, counts[name] - 1) if counts[name] > 1 else ZERO
    return {"game": Const(game), "rng": Const(rng)}.get(name) or number(name, INT)


def _define(text: str, tables: bytes) -> dict[str, Callable[..., Any]]:
    namespace: dict[str, Any] = {name: getattr(runtime, name, Primitive(name)) for name in _CALLED.findall(text)}
    namespace |= {"__name__": "outplay_game", "constant_tables": Primitive("constant_tables", tables or bytes(8))}
    exec(compile(text, "<compiled game>", "exec"), namespace)
    return {name: namespace[name] for name in re.findall(r"^def (\w+)", text, re.MULTILINE)}
