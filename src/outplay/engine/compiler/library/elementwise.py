"""NumPy's functions that work on each element."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from outplay.engine.compiler import arrays, calls, flow, operators, scalars
from outplay.engine.compiler.library.maths import float_function, rint
from outplay.engine.compiler.library.registry import emits, replaces
from outplay.engine.compiler.trace import Trace
from outplay.engine.compiler.values import NONE, Const, Value, is_none

_OPERATORS: dict[Any, Any] = {
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul, np.divide: operator.truediv},
    **{np.floor_divide: operator.floordiv, np.mod: operator.mod, np.power: operator.pow},
    **{np.bitwise_and: operator.and_, np.bitwise_or: operator.or_, np.bitwise_xor: operator.xor},
    **{np.left_shift: operator.lshift, np.right_shift: operator.rshift},
    **{np.equal: operator.eq, np.not_equal: operator.ne, np.less: operator.lt, np.less_equal: operator.le},
    **{np.greater: operator.gt, np.greater_equal: operator.ge},
}
_FLOAT_FUNCTIONS = {
    **{name: name for name in "sqrt exp log log2 log10 log1p expm1 sin cos tan sinh cosh tanh hypot copysign".split()},
    **{name: name for name in "floor ceil trunc rint".split()},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arctan2": "atan2"},
}
_FORMULAS: dict[Any, Callable[..., Any]] = {
    np.abs: lambda x: abs(x),
    np.fabs: lambda x: abs(x),
    np.negative: lambda x: -x,
    np.invert: lambda x: ~x,
    np.square: lambda x: x * x,
    np.sign: lambda x: x if x != x else int(x > 0) - int(x < 0),
    np.isnan: lambda x: x != x,
    np.isinf: lambda x: abs(float(x)) == math.inf,
    np.isfinite: lambda x: abs(float(x)) < math.inf,
    np.logical_not: lambda x: not x,
    np.logical_and: lambda a, b: bool(a) & bool(b),
    np.logical_or: lambda a, b: bool(a) | bool(b),
    np.logical_xor: lambda a, b: bool(a) ^ bool(b),
    np.maximum: lambda a, b: b if b != b else max(a, b),
    np.minimum: lambda a, b: b if b != b else min(a, b),
    np.radians: lambda x: math.radians(x),
    np.deg2rad: lambda x: math.radians(x),
    np.degrees: lambda x: math.degrees(x),
    np.rad2deg: lambda x: math.degrees(x),
}


def _register(ufunc: Any, element: Callable[..., Value]) -> None:
    """`element(t, *numbers)` makes one element of the result."""

    def apply(t: Trace, *operands: Value, out: Value = NONE) -> Value:
        if len(operands) > ufunc.nin:
            operands, out = operands[:-1], operands[-1]
        result = arrays.elementwise(t, ufunc, lambda _, *numbers: element(t, *numbers), *operands)
        if is_none(out):
            return result
        arrays.assign(t, arrays.in_memory(t, out), result)
        return out

    emits(ufunc)(apply)


for _ufunc, _op in _OPERATORS.items():
    _register(_ufunc, functools.partial(lambda op, t, a, b: scalars.binary(t, op, a, b, quiet=True), _op))
for _name, _primitive in _FLOAT_FUNCTIONS.items():
    _register(getattr(np, _name), functools.partial(lambda name, t, *xs: float_function(t, name, *xs), _primitive))
for _ufunc, _formula in _FORMULAS.items():
    _register(_ufunc, functools.partial(lambda formula, t, *xs: calls.call(t, Const(formula), *xs), _formula))


@emits(np.where)
def _where(t: Trace, condition: Value, *choices: Value) -> Value:
    if not choices:
        return calls.call(t, Const(np.nonzero), condition)

    def choose(dtype: np.dtype[Any], test: Value, *options: Value) -> Value:
        arms = (functools.partial(scalars.cast, t, option, dtype.type, True) for option in options)
        return flow.branch(t, operators.truth(t, test), *arms)

    return arrays.elementwise(t, np.where, choose, condition, *choices)


@replaces(np.clip, np.ndarray.clip, fused=True)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    if low is None or high is None:
        return np.minimum(a, high, out=out) if low is None else np.maximum(a, low, out=out)
    return np.minimum(np.maximum(a, low), high, out=out)


@emits(np.round, np.around, np.ndarray.round)
def _round(t: Trace, a: Value, decimals: Value = Const(0)) -> Value:  # noqa: B008
    return arrays.elementwise(t, np.round, lambda _, x: calls.call(t, Const(_rounded), x, decimals), a)


def _rounded(x: Any, decimals: int) -> Any:
    return rint(x * 10.0**decimals) / 10.0**decimals


@replaces(np.isclose)
def _is_close(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    return np.equal(a, b) | (np.isfinite(b) & (np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)))


replaces(np.allclose)(lambda a, b, rtol=1e-5, atol=1e-8: bool(np.all(np.isclose(a, b, rtol, atol))))
replaces(np.divmod)(lambda a, b: (np.floor_divide(a, b), np.mod(a, b)))
