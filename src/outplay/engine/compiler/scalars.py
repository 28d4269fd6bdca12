"""Arithmetic on single numbers, with Python's and NumPy's meaning. A check is left out where bounds prove it."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine.compiler import constants, flow
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import (
    BOOL,
    BOOLS,
    COMPARISONS,
    FLOAT,
    FLOATS,
    INT,
    NUMPY_INTEGERS,
    ONE,
    SYMBOLS,
    WORD_MAX,
    WORD_MIN,
    ZERO,
    Const,
    Kinds,
    Maybe,
    Number,
    Operator,
    Symbol,
    Unsupported,
    Value,
    constant_number,
    describe,
    is_number,
    limits,
    literal,
    machine_type,
    number,
)

OVERFLOW = "this integer does not fit in 64 bits. Keep it smaller, or use op.bits to wrap it"
_WRAPPING = {operator.add: "add", operator.sub: "subtract", operator.mul: "multiply"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_EXACT_IN_FLOAT = 2**53


def present(t: Trace, value: Value) -> Value:
    """`value`, which had better not be None."""
    if isinstance(value, Maybe):
        t.require(value.present, "TypeError: this value is None")
        return value.value
    return value


def as_number(t: Trace, value: Value) -> Number:
    value = present(t, value)
    if isinstance(value, Number):
        return value
    if isinstance(value, Const) and is_number(value.value):
        return constant_number(value.value)
    if isinstance(value, Const | Symbol):
        return as_number(t, constants.tabulate(t, _plain_number, value))
    raise Unsupported(f"Using {describe(value)} as a number")


def as_index(t: Trace, value: Value) -> Value:
    """`value` as a Python integer, as `operator.index` gives it."""
    if isinstance(value, Const):
        return constants.tabulate(t, operator.index, value)
    x = as_number(t, value)
    if x.kinds <= FLOATS:
        t.fail("TypeError: a whole number is needed here, not a float. Use // or int()")
    if x.kinds & FLOATS:  # Stored as a float only because it is fractional at other times.
        t.require(f"floor({x.code}) == {x.code}", "TypeError: a whole number is needed here, not a fraction")
    return cast(t, x, int)


def flag(t: Trace, expression: str, kinds: Kinds = BOOL) -> Number:
    return Number(t.assign(expression), kinds, 0, 1)


def is_nonzero(t: Trace, x: Number) -> Value:
    if x.low > 0 or x.high < 0 or x.low == x.high == 0:
        return Const(not x.low == x.high == 0)
    return Number(x.code, BOOL, 0, 1) if x.machine == "flag" else flag(t, f"{x.code} != 0")


def negation(t: Trace, truth: Value) -> Value:
    return Const(not truth.value) if isinstance(truth, Const) else flag(t, f"not {as_number(t, truth).code}")


def convert(t: Trace, x: Number, kinds: Kinds, exactly: bool = False) -> str:
    """The code for `x` in the machine type of `kinds`, which cover it. `exactly` keeps integers whole."""
    source, target = x.machine, machine_type(kinds)
    if exactly and source == "word" and target != "word":
        require_within(
            t, x, -_EXACT_IN_FLOAT, _EXACT_IN_FLOAT, "an integer this large shares a variable with floats", True
        )
    if exactly and target == "word" and np.uint64 in kinds:
        require_within(t, x, 0, math.inf, "a negative integer shares a variable with np.uint64", True)
    if source == target:
        return x.code
    if x.low == x.high:
        return literal(x.low, target)
    code = t.assign(f"unsigned_as_double({x.code})") if source == "word" and x.high > WORD_MAX else x.code
    return t.assign(f"{code} != 0" if target == "flag" else f"as_{target}({code})")


def require_within(t: Trace, x: Number, low: Any, high: Any, problem: str, limit: bool = False) -> None:
    if x.low < low:
        t.require(compare(t, operator.ge, x, Const(low)), problem, limit)
    if x.high > high:
        t.require(compare(t, operator.le, x, Const(high)), problem, limit)


def cast(t: Trace, value: Value, kind: Any, wrap: bool = False) -> Value:
    """`kind(value)`. An integer that does not fit is an error, unless `wrap`."""
    if isinstance(value, Const):
        return constants.tabulate(t, (lambda x: np.array(x).astype(kind)[()]) if wrap else kind, value)
    x, kinds = as_number(t, value), frozenset({kind})
    if kind in BOOLS:
        truth = is_nonzero(t, x)
        return cast(t, truth, kind) if isinstance(truth, Const) else Number(as_number(t, truth).code, kinds, 0, 1)
    if kind in FLOATS:
        bounded = kind is not np.float32 or max(-x.low, x.high) < 1e38
        return number(convert(t, x, kinds), kinds, *((x.low, x.high) if bounded else ()))
    if x.kinds & FLOATS:
        if not WORD_MIN < x.low <= x.high < WORD_MAX:
            t.require(f"magnitude({x.code}) < 9.2e18", "this number is NaN, infinite or too large to become an integer")
        low, high = (int(min(max(bound, WORD_MIN), WORD_MAX)) for bound in (x.low, x.high))
        x = number(t.assign(f"as_word({x.code})"), INT, low - (low < 0), high + (high > 0))
    low, high = limits(kinds)
    if wrap and not low <= x.low <= x.high <= high:
        return _wrapped(t, convert(t, x, kinds), kinds)
    require_within(t, x, low, high, OVERFLOW if kind is int else f"OverflowError: this does not fit in {kind.__name__}")
    return number(convert(t, x, kinds), kinds, x.low, x.high)


def binary(t: Trace, op: Operator, left: Value, right: Value, quiet: bool = False) -> Value:
    """`op(left, right)`. `quiet` is for an array's elements, which NumPy divides by zero without raising."""
    if isinstance(left, Const) and isinstance(right, Const):
        return constants.tabulate(t, op, left, right)
    if op in COMPARISONS:
        return compare(t, op, left, right)
    a, b = as_number(t, left), as_number(t, right)
    kinds = _result_kinds(op, a.kinds, b.kinds)
    if not kinds:
        t.fail(f"TypeError: {SYMBOLS[op]} does not apply to these types")
    if op in _DIVISIONS and not quiet:
        t.require(is_nonzero(t, b), "ZeroDivisionError: division by zero")
    if kinds <= BOOLS:
        symbol = {operator.add: "|", operator.mul: "&"}.get(op, SYMBOLS[op])
        return flag(t, f"{a.code} {symbol} {b.code}", kinds)
    if kinds & FLOATS:
        return _float_result(t, op, a, b, kinds, quiet)
    if op is operator.pow and b.low < 0 and int in kinds:
        whole = Number(b.code, b.kinds, 0, max(b.high, 0))
        negative = compare(t, operator.lt, b, ZERO)
        return flow.branch(t, negative, lambda: binary(t, op, a, cast(t, b, float)), lambda: binary(t, op, a, whole))
    a, b = (as_number(t, as_index(t, x)) if x.kinds & FLOATS else x for x in (a, b))
    return _integer_result(t, op, a, b, kinds)


def compare(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    a, b = as_number(t, left), as_number(t, right)
    kinds = _result_kinds(op, a.kinds, b.kinds)
    if (a.kinds | b.kinds) & FLOATS:
        common = _result_kinds(operator.add, a.kinds, b.kinds)
        return flag(t, f"{convert(t, a, common)} {COMPARISONS[op]} {convert(t, b, common)}", kinds)
    signs = [
        sign
        for sign, can in ((-1, a.low < b.high), (0, a.low <= b.high and b.low <= a.high), (1, a.high > b.low))
        if can
    ]
    if len(outcomes := {op(sign, 0) for sign in signs}) == 1 and len(kinds) == 1:
        return Const(next(iter(kinds))(*outcomes))
    x, y = convert(t, a, INT), convert(t, b, INT)
    if max(a.high, b.high) > WORD_MAX:
        for side in a, b:
            require_within(t, side, 0, math.inf, "np.uint64 is compared with a negative number", True)
        x, y = (t.assign(f"{code} ^ ({WORD_MIN})") for code in (x, y))
    return flag(t, f"{x} {COMPARISONS[op]} {y}", kinds)


def unary(t: Trace, op: Callable[[Any], Any], value: Value) -> Value:
    """`-value`, `+value`, `~value` or `abs(value)`."""
    if isinstance(value, Const):
        return constants.tabulate(t, op, value)
    x = as_number(t, value)
    if np.bool_ in x.kinds:
        if x.kinds != {np.bool_}:
            raise Unsupported("Negating a value that is only sometimes a NumPy boolean", "Use `not`, or int().")
        return (
            flag(t, f"not {x.code}", x.kinds)
            if op is operator.invert
            else x
            if op is abs
            else binary(t, operator.sub, x, x)
        )
    if op is operator.invert:
        unsigned = all(kind in NUMPY_INTEGERS and np.iinfo(kind).min == 0 for kind in x.kinds)
        return binary(t, operator.xor, x, Const(limits(x.kinds)[1] if unsigned else -1))
    if op is operator.pos or (op is abs and x.low >= 0):
        return binary(t, operator.mul, x, ONE)
    if x.kinds & FLOATS:
        low, high = (0, max(-x.low, x.high)) if op is abs else (-x.high, -x.low)
        return number(t.assign(f"abs({x.code})" if op is abs else f"-{x.code}"), x.kinds, low, high)
    negated = as_number(t, binary(t, operator.sub, ZERO, x))
    if op is operator.neg:
        return negated
    low = 0 if int in x.kinds or x.low > limits(x.kinds)[0] else x.low
    return number(t.assign(f"select({x.code} < 0, {negated.code}, {x.code})"), x.kinds, low, max(-x.low, x.high))


def extreme(t: Trace, pick: Callable[..., Any], first: Value, second: Value) -> Value:
    """`min` or `max` of two numbers."""
    if isinstance(first, Const) and isinstance(second, Const):
        return constants.tabulate(t, pick, first, second)
    a, b = as_number(t, first), as_number(t, second)
    better = compare(t, operator.gt if pick is max else operator.lt, b, a)
    chosen = flow.branch(t, better, lambda: second, lambda: first)
    if isinstance(chosen, Number) and chosen.machine == "word":
        return number(chosen.code, chosen.kinds, pick(a.low, b.low), pick(a.high, b.high))
    return chosen


def position(t: Trace, index: Value, length: Value, what: str) -> Value:
    """Where `index` falls in a sequence of this length, counting from the end if it is negative."""
    index = as_index(t, index)
    i, n = as_number(t, index), as_number(t, length)
    if 0 <= i.low and i.high < n.low:
        return index
    if -n.low <= i.low and i.high < 0:
        return calculate(t, operator.add, index, length)
    problem = f"IndexError: {what} index out of range" + (f" (the length is {n.low})" if n.low == n.high else "")
    if i.low >= n.high or i.high < -n.high or n.high == 0:
        t.fail(problem)
    if i.low >= 0:
        t.require(f"{i.code} < {n.code}", problem)
        return index if isinstance(index, Const) else number(i.code, INT, i.low, min(i.high, n.high - 1))
    return number(t.assign(f"position({i.code}, {n.code}, {t.check_code(problem)})", False), INT, 0, n.high - 1)


def calculate(t: Trace, op: Operator, left: Value, right: Value) -> Value:
    """Arithmetic on offsets and lengths, which cannot overflow."""
    if isinstance(left, Const) and isinstance(right, Const):
        return Const(op(left.value, right.value))
    a, b = as_number(t, left), as_number(t, right)
    identity = 1 if op is operator.mul else 0
    if op in _WRAPPING and b.low == b.high == identity:
        return left
    if op in (operator.add, operator.mul) and a.low == a.high == identity:
        return right
    if op is operator.mul and 0 in (a.low or a.high, b.low or b.high):
        return ZERO
    if op not in _WRAPPING:
        return binary(t, op, left, right, quiet=True)
    return number(t.assign(f"{a.code} {SYMBOLS[op]} {b.code}"), INT, *_integer_bounds(op, a, b))


def _plain_number(thing: Any) -> Any:
    if is_number(thing):
        return thing
    if isinstance(thing, int | float):  # Such as a member of an IntEnum.
        return int(thing) if isinstance(thing, int) else float(thing)
    if isinstance(thing, np.generic | complex) or hasattr(thing, "__float__"):
        raise Unsupported(f"Arithmetic on {type(thing).__name__}", "Use int, float or one of NumPy's usual types.")
    raise TypeError(f"{type(thing).__name__} is not a number")


@functools.cache
def _result_kinds(op: Operator, lefts: Kinds, rights: Kinds) -> Kinds:
    """Python and NumPy are asked, so their promotion rules are not repeated here."""
    kinds = set()
    for left in lefts:
        for right in rights:
            try:
                kinds.add(type(op(left(1), right(1))))
            except TypeError:
                continue
    return frozenset(kinds)


def _float_result(t: Trace, op: Operator, a: Number, b: Number, kinds: Kinds, quiet: bool) -> Value:
    x, y = convert(t, a, kinds), convert(t, b, kinds)
    if op is operator.pow and b.low == b.high == 2:
        return _float_result(t, operator.mul, a, a, kinds, quiet)
    if op is operator.pow:
        result = number(t.assign(f"pow({x}, {y})"), FLOAT)
        if not quiet:
            t.require(f"magnitude({result.code}) < 1e999", "this power is not a finite real number")
        return number(convert(t, result, kinds), kinds)
    bounds: tuple[Any, ...] = ()
    if max(-a.low, a.high, -b.low, b.high) < 1e19 and (op not in _DIVISIONS or b.low > 1e-18):
        corners = [op(float(p), float(q)) for p in (a.low, a.high) for q in (b.low, b.high)]
        bounds = (0, b.high) if op is operator.mod else (min(corners), max(corners))
    return number(t.assign(f"{x} {SYMBOLS[op]} {y}"), kinds, *bounds)


def _integer_result(t: Trace, op: Operator, a: Number, b: Number, kinds: Kinds) -> Value:
    fixed = kinds & NUMPY_INTEGERS
    least, most = limits(kinds)
    if kinds <= fixed and len(kinds) == 1:
        for side in a, b:
            require_within(
                t, side, least, most, f"OverflowError: an integer here does not fit in {min(fixed).__name__}"
            )
    elif max(a.high, b.high) > WORD_MAX and np.uint64 not in kinds:
        raise Unsupported("An integer of over 63 bits", "Use op.bits.wrap on the constant, or np.uint64.")
    if op in (operator.lshift, operator.rshift, operator.pow):
        require_within(t, b, 0, math.inf, "ValueError: this shift or power cannot be negative")
        b = Number(b.code, b.kinds, max(b.low, 0), max(b.high, 0))
    low, high = _integer_bounds(op, a, b)
    wraps = kinds <= fixed or t.wrapping
    x, y = convert(t, a, INT), convert(t, b, INT)
    if np.uint64 in kinds or wraps or WORD_MIN <= low <= high <= WORD_MAX:
        code = _unchecked(t, op, a, b, x, y)
    else:
        code = _checked(t, op, a, b, x, y)
    if kinds <= fixed and len(kinds) == 1:
        return number(code, kinds, low, high) if least <= low <= high <= most else _wrapped(t, code, kinds)
    if t.wrapping and not WORD_MIN <= low <= high <= WORD_MAX:
        low, high = WORD_MIN, WORD_MAX
    result = Number(code, kinds, *(min(max(bound, WORD_MIN), max(most, WORD_MAX)) for bound in (low, high)))
    for kind in sorted(kinds - {int, bool, np.int64}, key=str):
        # Whether Python would wrap this depends on which type it has just now, which is not recorded.
        if kind is np.uint64 and not 0 <= low <= high <= most:
            raise Unsupported("Arithmetic on a value that is only sometimes np.uint64", "Start it as np.uint64(0).")
        problem = f"a value that is only sometimes {kind.__name__} has outgrown it. Convert it with int()"
        require_within(t, result, *limits(frozenset({kind})), problem, True)
    return number(code, kinds, result.low, result.high)


def _wrapped(t: Trace, code: str, kinds: Kinds) -> Number:
    name = np.dtype(*kinds).name
    return number(code if name.endswith("64") else t.assign(f"wrap_{name}({code})"), kinds)


def _unchecked(t: Trace, op: Operator, a: Number, b: Number, x: str, y: str) -> str:
    if op is operator.pow:
        return t.assign(f"wrapping_power({x}, {y})")
    if op in _WRAPPING:
        exact = WORD_MIN <= min(bounds := _integer_bounds(op, a, b)) and max(*bounds, a.high, b.high) <= WORD_MAX
        return t.assign(f"{x} {SYMBOLS[op]} {y}" if exact else f"{_WRAPPING[op]}({x}, {y})")
    if op is operator.rshift and a.low < 0:
        return t.assign(f"{x} >> {y if b.high < 64 else f'select({y} < 64, {y}, 63)'}")
    if op in (operator.lshift, operator.rshift):
        shifted = f"shift_{'left' if op is operator.lshift else 'right'}({x}, {y})"
        return t.assign(shifted if b.high < 64 else f"select(unsigned_less({y}, 64), {shifted}, 0)")
    if op in _DIVISIONS and b.low == b.high > 0 and b.low.bit_count() == 1 and a.high <= WORD_MAX:
        return t.assign(f"{x} & {b.low - 1}" if op is operator.mod else f"{x} >> {b.low.bit_length() - 1}")
    if op in _DIVISIONS and a.low >= 0 and (b.low > 0 or a.high > WORD_MAX):
        divided = f"unsigned_{'remainder' if op is operator.mod else 'divide'}({x}, "
        return t.assign(f"{divided}{y})" if b.low > 0 else f"select({y} == 0, 0, {divided}select({y} == 0, 1, {y})))")
    return t.assign(f"{x} {SYMBOLS[op]} {y}")


def _checked(t: Trace, op: Operator, a: Number, b: Number, x: str, y: str) -> str:
    if op in _WRAPPING or op is operator.pow:
        return t.assign(f"checked_{_WRAPPING.get(op, 'power')}({x}, {y}, {t.check_code(OVERFLOW)})", False)
    if op is operator.lshift and a.low == a.high > 0:
        t.require(f"{y} < {64 - a.low.bit_length()}", OVERFLOW)
        return t.assign(f"shift_left({x}, {y})")
    result = _unchecked(t, op, a, b, x, y)
    if op is operator.lshift:
        t.require(f"{result} >> select({y} < 64, {y}, 63) == {x}", OVERFLOW)
    elif b.low < 0:
        t.require(f"({x} != ({WORD_MIN})) | ({y} != -1)", OVERFLOW)
    return result


def _integer_bounds(op: Operator, a: Number, b: Number) -> tuple[int, int]:
    """Bounds on the result that Python would give."""
    size = max(-a.low, a.high)
    if op is operator.mod:
        return min(b.low + 1, 0), max(b.high - 1, 0)
    if op is operator.floordiv and b.low <= 0:
        return (0 if min(a.low, b.low) >= 0 else -size), size
    if op is operator.pow:
        most = size ** min(b.high, 65) if size else 1
        return (0 if a.low >= 0 else -most), most
    if op is operator.and_ and max(a.low, b.low) >= 0:
        masks = [x for x in (a, b) if x.low == x.high >= 0]  # Its whole range, so that a counter's bounds settle.
        return 0, min(x.high for x in masks or (a, b) if x.low >= 0)
    if op in (operator.and_, operator.or_, operator.xor):
        width = max(bound.bit_length() for bound in (a.high, b.high, min(a.low, b.low, -1) + 1))
        return (0 if min(a.low, b.low) >= 0 else -(1 << width)), (1 << width) - 1
    rights = (min(b.low, 65), min(b.high, 65)) if op in (operator.lshift, operator.rshift) else (b.low, b.high)
    corners = [op(x, y) for x in (a.low, a.high) for y in rights]
    return min(corners), max(corners)
