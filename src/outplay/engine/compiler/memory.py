"""Loads, stores and temporaries.

A temporary of known size has one fixed place, on the stack if it is small. One whose size is not known, or that
outlives a turn of a loop, is taken from the thread's scratch memory, which starts empty on each call.
"""

import operator
from typing import NamedTuple

from outplay.engine.compiler import merging, scalars
from outplay.engine.compiler.code import Assign
from outplay.engine.compiler.runtime import SCRATCH_BYTES, SCRATCH_START
from outplay.engine.compiler.trace import Site, Trace
from outplay.engine.compiler.values import Array, Const, List, Number, Pointer, Roots, Unsupported, Value

CELL = 8  # Bytes for each leaf of a value that is kept in a list or a field.
PERHAPS_A_VIEW = "perhaps a view"  # A root.
OUT_OF_SCRATCH = f"one call makes over {SCRATCH_BYTES >> 20} MB of temporary lists and arrays"
_MOST_ON_STACK, _MOST_STACK, _MOST_FIXED = 4 << 10, 128 << 10, 1 << 20
_STORED_AS = {"flag": "bool", "word": "int64", "single": "float32", "double": "float64"}


class Constant(NamedTuple):
    """The root of a reference to a constant, by its number in the pool."""

    number: int


def allocate(t: Trace, size: Value, site: Site) -> Pointer:
    most = scalars.as_number(t, size).high
    if most > _MOST_FIXED or (site.retained and t.loop_depth) or t.fixed_bytes > SCRATCH_BYTES // 2:
        t.allocates = True
        code = f"allocate(scratch, {scalars.as_number(t, size).code}, {t.check_code(OUT_OF_SCRATCH, True)})"
        return Pointer(t.assign(code, False))
    if most <= _MOST_ON_STACK and t.stack_bytes < _MOST_STACK:
        t.stack_bytes += most
        return Pointer(t.assign(f"stack({max(most, CELL)})"))
    start = SCRATCH_START + t.fixed_bytes
    t.fixed_bytes += most + -most % 64
    return Pointer(t.assign(f"advance(scratch, {start})"))


def retain(t: Trace, value: Value) -> None:
    """Note that `value` may outlive this turn of any loop that made it."""
    for part in merging.parts_of(value):
        for root in part.roots if isinstance(part, Array | List) else ():
            if isinstance(root, Site) and not root.retained:
                root.retained = t.changed = True


def note_write(t: Trace, roots: Roots) -> None:
    """Note that the storage under `roots` is changed in place."""
    t.writes.append(roots)
    if PERHAPS_A_VIEW in roots:
        raise Unsupported("Writing through a reshaped array that is not contiguous", "Index the original, or copy it.")
    for root in roots:
        if isinstance(root, Constant):
            t.fields.make_state(t, t.pool.things[root.number])
    t.fields.note_change(t, roots)


def advance(t: Trace, base: Pointer, offset: Value) -> Pointer:
    if isinstance(offset, Const) and offset.value == 0:
        return base
    return Pointer(t.assign(f"advance({base.code}, {scalars.as_number(t, offset).code})"))


def load(t: Trace, stored: str, base: Pointer, offset: Value) -> str:
    t.body.append(Assign(name := t.name(), f"load_{stored}({base.code}, {scalars.as_number(t, offset).code})"))
    return name


def store(t: Trace, stored: str, base: Pointer, offset: Value, code: str) -> None:
    t.do(f"store_{stored}({base.code}, {scalars.as_number(t, offset).code}, {code})")


def size_of(template: Value | None) -> int:
    return CELL * len(merging.leaves(template)) if template else 0


def stored_as(leaf: Number | Pointer) -> str:
    return _STORED_AS[leaf.machine] if isinstance(leaf, Number) else "pointer"


def load_cell(t: Trace, template: Value, base: Pointer, offset: Value) -> Value:
    places = (scalars.calculate(t, operator.add, offset, Const(at)) for at in range(0, size_of(template), CELL))
    return merging.instantiate(template, lambda leaf: load(t, stored_as(leaf), base, next(places)))


def store_cell(t: Trace, template: Value, base: Pointer, offset: Value, value: Value) -> None:
    retain(t, template)
    codes = list(merging.conform(t, value, template))
    for index, (leaf, code) in enumerate(zip(merging.leaves(template), codes, strict=True)):
        store(t, stored_as(leaf), base, scalars.calculate(t, operator.add, offset, Const(index * CELL)), code)
