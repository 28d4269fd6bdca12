"""The LLVM code of the primitives on vectors, for any width."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from outplay.native.lowering import F32, I32, I64, Callee, call_c, element, nothing, primitive, single, word


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__(f"vector{width}")
        self.llvm = ir.VectorType(F32, width)


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _define_operator(function: Any, instruction: str) -> None:
    type_callable(function)(lambda context: lambda a, b: a if a == b and isinstance(a, VectorType) else None)
    lower_builtin(function, VectorType, VectorType)(lambda context, b, signature, pair: getattr(b, instruction)(*pair))


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define_operator(getattr(operator, _name), _instruction)


@functools.cache
def vector_lowerings(width: int) -> dict[str, Callee]:
    vector, numbers = VectorType(width), ir.VectorType(I32, width)
    zero, pair = vector.llvm(None), (vector, vector)

    def splat(builder: Any, value: Any) -> Any:
        blank = ir.VectorType(value.type, width)(ir.Undefined)
        first = builder.insert_element(blank, value, I32(0))
        return builder.shuffle_vector(first, first, numbers(None))

    def place(builder: Any, base: Any, start: Any) -> Any:
        return builder.bitcast(element(builder, base, start, F32), vector.llvm.as_pointer())

    def store_first(builder: Any, base: Any, start: Any, value: Any, count: Any) -> None:
        mask = builder.icmp_signed("<", numbers(list(range(width))), splat(builder, builder.trunc(count, I32)))
        arguments = [value, place(builder, base, start), I32(4), mask]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.store.v{width}f32.p0"), arguments
        )

    def nonzero_lanes(builder: Any, x: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_unordered("!=", x, zero), ir.IntType(width)), I64)

    return {
        "load_vector": primitive(vector, (None, word), lambda b, a, i: b.load(place(b, a, i), align=4)),
        "store_vector": primitive(
            nothing, (None, word, vector), lambda b, a, i, v: b.store(v, place(b, a, i), align=4)
        ),
        "store_first": primitive(nothing, (None, word, vector, word), store_first),
        "splat": primitive(vector, (single,), splat),
        "vector_max": primitive(vector, pair, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y)),
        "vector_min": primitive(vector, pair, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y)),
        "where_positive": primitive(vector, pair, lambda b, c, x: b.select(b.fcmp_ordered(">", c, zero), x, zero)),
        "nonzero_lanes": primitive(word, (vector,), nonzero_lanes),
        "multiply_add": primitive(vector, (vector,) * 3, lambda b, *xs: call_c(b, f"llvm.fmuladd.v{width}f32", *xs)),
        "vector_sqrt": primitive(vector, (vector,), lambda b, x: call_c(b, f"llvm.sqrt.v{width}f32", x)),
    }
