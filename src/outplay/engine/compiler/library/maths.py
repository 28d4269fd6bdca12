"""`math`, `round` and `op.bits`."""

import functools
import math
import operator
from typing import Any

from outplay import bits
from outplay.engine.compiler import scalars
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import FLOAT, FLOATS, INT, Const, Number, Value, number

_BOUNDED = {"sin", "cos", "tanh", "atan", "atan2", "asin", "acos"}


def float_function(t: Trace, name: str, *operands: Value) -> Number:
    """One of the C library's functions, which gives NaN outside its domain."""
    numbers = [scalars.as_number(t, operand) for operand in operands]
    codes = [scalars.convert(t, x, FLOAT) for x in numbers]
    finite = name in _BOUNDED - {"asin", "acos"} and all(-math.inf < x.low <= x.high < math.inf for x in numbers)
    return number(t.assign(f"{name}({', '.join(codes)})"), FLOAT, *((-4, 4) if finite else ()))


def _math(name: str, t: Trace, *operands: Value) -> Value:
    result = float_function(t, name, *operands)
    if result.high == math.inf:
        t.require(f"magnitude({result.code}) < 1e999", f"ValueError: math.{name} has no finite result here")
    return number(result.code, FLOAT, -1e300, 1e300) if name not in _BOUNDED else number(result.code, FLOAT, -4, 4)


for _name in (
    *_BOUNDED,
    "sqrt",
    "exp",
    "log2",
    "log10",
    "log1p",
    "expm1",
    "tan",
    "sinh",
    "cosh",
    "pow",
    "fmod",
    "copysign",
):
    emits(getattr(math, _name))(functools.partial(_math, _name))
_natural_log = emits()(functools.partial(_math, "log"))
_hypot = emits()(functools.partial(_math, "hypot"))
rint = emits()(lambda t, x: float_function(t, "rint", x))


def _to_integer(name: str, t: Trace, value: Value) -> Value:
    x = scalars.as_number(t, value)
    return scalars.cast(t, float_function(t, name, x) if x.kinds & FLOATS else x, int)


for _name in "floor", "ceil", "trunc":
    emits(getattr(math, _name))(functools.partial(_to_integer, _name))
_nearest_integer = emits()(functools.partial(_to_integer, "rint"))


@replaces(round)
def _round(number: Any, ndigits: int | None = None) -> Any:
    if ndigits is None:
        return _nearest_integer(number)
    scale = 10.0**ndigits
    scaled = number * scale
    whole = rint(scaled)
    # Python rounds the exact product, which may lie to one side of an apparent tie. NumPy does not.
    if abs(scaled - whole) == 0.5 and not _is_numpy(number) and (error := _product_error(number, scale, scaled)):
        whole = scaled + math.copysign(0.5, error)
    return whole / scale


@emits()
def _is_numpy(t: Trace, value: Value) -> Value:
    return Const(not scalars.as_number(t, value).kinds & {int, float})


def _product_error(a: float, b: float, product: float) -> float:
    """`a * b - product`, exactly (Dekker, 1971)."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(x: float) -> tuple[float, float]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


replaces(math.fabs)(lambda x: abs(float(x)))
replaces(math.radians)(lambda x: float(x) * (math.pi / 180))
replaces(math.degrees)(lambda x: float(x) * (180 / math.pi))
replaces(math.isnan)(lambda x: bool(x != x))
replaces(math.isinf)(lambda x: bool(abs(x) == math.inf))
replaces(math.isfinite)(lambda x: bool(abs(x) < math.inf))
replaces(float.is_integer)(lambda x: bool(x % 1 == 0))
replaces(int.bit_count)(lambda x: bits.count(abs(x)))
replaces(int.bit_length)(lambda x: 64 - bits.leading_zeros(abs(x)))


@replaces(math.log)
def _log(x: float, base: float | None = None) -> float:
    return _natural_log(x) if base is None else _natural_log(x) / _natural_log(base)


@replaces(math.hypot)
def _length(*coordinates: float) -> float:
    total = 0.0
    for coordinate in coordinates:
        total = _hypot(total, coordinate)
    return total


@replaces(math.dist)
def _distance(p: Any, q: Any) -> float:
    return math.sqrt(sum((float(a) - float(b)) ** 2 for a, b in zip(p, q, strict=True)))


@replaces(math.isclose)
def _is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return bool(a == b or abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol) < math.inf)


@replaces(math.gcd)
def _gcd(a: int, b: int) -> int:
    a, b = abs(operator.index(a)), abs(operator.index(b))
    while b:
        a, b = b, a % b
    return a


@replaces(math.isqrt)
def _integer_root(n: int) -> int:
    root = int(math.sqrt(operator.index(n)))
    return root - (root * root > n)


def _bit_function(name: str, t: Trace, *operands: Value) -> Value:
    words = [scalars.as_number(t, operand) for operand in operands]
    codes = [
        scalars.convert(t, scalars.as_number(t, scalars.as_index(t, x)) if x.kinds & FLOATS else x, INT) for x in words
    ]
    bounds: tuple[int, ...] = (0, 64) if len(operands) == 1 and name != "as_word" else ()
    if (
        name == "shift_right"
        and (words[0].low >= 0 or 0 < words[1].low <= words[1].high < 64)
        and words[0].high < 2**63
    ):
        places = words[1].low if 0 <= words[1].low <= words[1].high < 64 else 0
        bounds = 0, (words[0].high if words[0].low >= 0 else 2**64 - 1) >> places
    return number(t.assign(f"{name}({', '.join(codes)})"), INT, *bounds)


for _name in "count", "trailing_zeros", "leading_zeros", "add", "subtract", "multiply", "shift_left", "shift_right":
    emits(getattr(bits, _name))(functools.partial(_bit_function, _name))
emits(bits.wrap)(functools.partial(_bit_function, "as_word"))
