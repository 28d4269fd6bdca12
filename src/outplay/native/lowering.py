"""The LLVM code of the primitives on numbers and memory. This imports Numba, which a warm start never does."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin

from outplay.native.primitives import NO_GPU

BIT, BYTE, I32, I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))
F32 = ir.FloatType()
ARRAY_DATA, ARRAY_SHAPE = 4, 5  # Places in Numba's description of an array.
STORED = ("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64")


pointer = types.voidptr
word, flag, single, double, nothing = types.int64, types.boolean, types.float32, types.float64, types.void

LOWERINGS: dict[str, Any] = {}


class Callee:
    """Something that Numba can call. `typer(*types)` gives its signature, and `lower` its LLVM code."""

    unit_for: Any

    def __init__(self, typer: Callable[..., Any], lower: Callable[..., Any], literal: bool = False) -> None:
        members = {"key": self, "generic": lambda _, given, named: typer(*given), "prefer_literal": literal}
        self._numba_type_ = types.Function(type("Template", (AbstractTemplate,), members))
        lower_builtin(self, types.VarArg(types.Any))(lower)


def define(name: str, result: Any, parameters: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    LOWERINGS[name] = primitive(result, parameters, emit)
    return LOWERINGS[name]


def primitive(result: Any, parameters: tuple[Any, ...], emit: Callable[..., Any]) -> Callee:
    """A primitive whose code is `emit(builder, *arguments)`.

    A parameter of `None` takes an array or a record, and passes its address. `result` may be a function of the
    argument types that gives the whole signature.
    """

    def typer(*arguments: Any) -> Any:
        if isinstance(result, types.Type):
            return result(*(wanted or given for wanted, given in zip(parameters, arguments, strict=True)))
        return result(*map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        value = emit(builder, *(_address_of(builder, kind, argument) for kind, argument in pairs))
        return context.get_dummy_value() if signature.return_type is nothing else value

    return Callee(typer, lower)


def _address_of(builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        value = builder.extract_value(value, ARRAY_DATA)
    return builder.bitcast(value, BYTE.as_pointer()) if isinstance(kind, types.Array | types.Record) else value


def _at(builder: Any, base: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [offset]), kind.as_pointer())


def element(builder: Any, base: Any, index: Any, kind: Any) -> Any:
    return builder.gep(builder.bitcast(base, kind.as_pointer()), [index])


def _require(builder: Any, condition: Any, code: Any) -> None:
    # A Numba function returns a status, which its callers pass up, so a fault costs one branch that is never taken.
    with builder.if_then(builder.not_(condition), likely=False):
        builder.ret(builder.trunc(code, I32))


def _checked(operation: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any, code: Any) -> Any:
        pair = getattr(builder, f"s{operation}_with_overflow")(a, b)
        _require(builder, builder.not_(builder.extract_value(pair, 1)), code)
        return builder.extract_value(pair, 0)

    return emit


def _position(builder: Any, index: Any, length: Any, code: Any) -> Any:
    """Python's rule for an index, with one comparison on the usual path."""
    usual = builder.block
    with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
        wrapped = builder.add(index, length)
        _require(builder, builder.icmp_unsigned("<", wrapped, length), code)
        # An empty instruction with side effects, which stops LLVM from computing this path on every access.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        unusual = builder.block
    position = builder.phi(I64)
    position.add_incoming(index, usual)
    position.add_incoming(wrapped, unusual)
    return position


def _stack(builder: Any, size: int) -> Any:
    with builder.goto_entry_block():
        space = builder.alloca(ir.ArrayType(I64, -(-size // 8)))
        return builder.bitcast(space, BYTE.as_pointer())


def constant_bytes(data: bytes) -> Any:
    """A primitive that gives the address of `data`. LLVM sees the contents, and folds what it can."""
    name = "bytes_" + hashlib.sha256(data).hexdigest()[:16]

    def emit(builder: Any) -> Any:
        if name not in builder.module.globals:
            cgutils.global_constant(builder.module, name, cgutils.make_bytearray(data), "linkonce_odr").align = 64
        return builder.bitcast(builder.module.globals[name], BYTE.as_pointer())

    return LOWERINGS.get(name) or define(name, pointer, (), emit)


def _define_memory(name: str) -> None:
    dtype = np.dtype(name)
    bits = 8 * dtype.itemsize
    stored = {"float32": F32, "float64": ir.DoubleType()}.get(name) or ir.IntType(bits)
    held = from_dtype(dtype) if dtype.kind in "fb" else word

    def widen(builder: Any, value: Any) -> Any:
        if dtype.kind == "b":
            return builder.icmp_unsigned("!=", value, stored(0))
        return value if dtype.kind == "f" else (builder.sext if dtype.kind == "i" else builder.zext)(value, I64)

    def narrow(builder: Any, value: Any) -> Any:
        return value if dtype.kind == "f" else (builder.zext if dtype.kind == "b" else builder.trunc)(value, stored)

    define(f"load_{name}", held, (pointer, word), lambda b, base, at: widen(b, b.load(_at(b, base, at, stored))))
    define(
        f"store_{name}",
        nothing,
        (pointer, word, held),
        lambda b, base, at, value: b.store(narrow(b, value), _at(b, base, at, stored)),
    )
    if dtype.kind in "iu":
        define(f"wrap_{name}", word, (word,), lambda b, value: widen(b, narrow(b, value)))


def _select_signature(condition: Any, chosen: Any, otherwise: Any) -> Any:
    kind = chosen if chosen == otherwise or isinstance(chosen, types.Float) else word
    return kind(flag, kind, kind)


def _prefetch(builder: Any, base: Any, index: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [base.type, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(element(builder, base, index, I64), base.type), I32(0), I32(3), I32(1)])


def _move_bytes(builder: Any, target: Any, source: Any, size: Any) -> None:
    cgutils.raw_memmove(builder, target, source, size, 1)


def _define_all() -> None:
    LOWERINGS["stack"] = Callee(pointer, lambda _, b, signature, __: _stack(b, signature.args[0].literal_value), True)
    one, two, three = (word,), (word, word), (word, word, word)
    define("require", nothing, (flag, word), _require)
    define("select", _select_signature, (flag, None, None), lambda b, condition, x, y: b.select(condition, x, y))
    define("position", word, three, _position)
    for name, instruction in ("add", "add"), ("subtract", "sub"), ("multiply", "mul"):
        define(f"checked_{name}", word, three, _checked(instruction))
        define(name, word, two, getattr(ir.IRBuilder, instruction))
    define("unsigned_divide", word, two, ir.IRBuilder.udiv)
    define("unsigned_remainder", word, two, ir.IRBuilder.urem)
    define("unsigned_less", flag, two, lambda b, x, y: b.icmp_unsigned("<", x, y))
    define("shift_left", word, two, lambda b, x, n: b.shl(x, b.and_(n, I64(63))))
    define("shift_right", word, two, lambda b, x, n: b.lshr(x, b.and_(n, I64(63))))
    define("count", word, one, ir.IRBuilder.ctpop)
    define("trailing_zeros", word, one, lambda b, x: b.cttz(x, BIT(0)))
    define("leading_zeros", word, one, lambda b, x: b.ctlz(x, BIT(0)))
    for name, kind in ("word", word), ("single", single), ("double", double):
        define(f"as_{name}", kind, (kind,), lambda b, value: value)
    define("unsigned_as_double", double, one, lambda b, x: b.uitofp(x, ir.DoubleType()))
    define("float_bits", word, (double,), lambda b, x: b.bitcast(x, I64))
    define("bits_float", double, one, lambda b, x: b.bitcast(x, ir.DoubleType()))
    for name, llvm in ("floor", "floor"), ("ceil", "ceil"), ("trunc", "trunc"), ("rint", "roundeven"):
        define(name, double, (double,), lambda b, x, llvm=llvm: _call_llvm(b, llvm, x))
    define("magnitude", double, (double,), lambda b, x: _call_llvm(b, "fabs", x))
    for name in "sqrt", "exp", "log", "log2", "log10", "sin", "cos":
        define(name, double, (double,), lambda b, x, name=name: _call_llvm(b, name, x))
    for name in "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "log1p", "expm1":
        define(name, double, (double,), lambda b, x, name=name: call_c(b, name, x))
    for name in "fmod", "atan2", "pow", "hypot", "copysign":
        define(name, double, (double, double), lambda b, x, y, name=name: call_c(b, name, x, y))

    define("address", pointer, (None,), lambda b, base: base)
    define("advance", pointer, (pointer, word), lambda b, base, offset: b.gep(base, [offset]))
    define("distance", word, (pointer, pointer), lambda b, x, y: b.sub(b.ptrtoint(y, I64), b.ptrtoint(x, I64)))
    define("move_bytes", nothing, (pointer, pointer, word), _move_bytes)
    define("zero_bytes", nothing, (pointer, word), lambda b, base, size: cgutils.memset(b, base, size, 0))
    define("load_pointer", pointer, (pointer, word), lambda b, base, at: b.load(_at(b, base, at, base.type)))
    define(
        "store_pointer",
        nothing,
        (pointer, word, pointer),
        lambda b, base, at, value: b.store(value, _at(b, base, at, base.type)),
    )
    for name in STORED:
        _define_memory(name)
    define("claim", word, (None, word), lambda b, a, i: b.atomic_rmw("add", element(b, a, i, I64), I64(1), "seq_cst"))
    define("prefetch", nothing, (None, word), _prefetch)
    define("peek", word, (None, word), lambda b, a, i: b.load_atomic(element(b, a, i, I64), "monotonic", 8))
    define("gpu_thread", word, (), lambda b: I64(NO_GPU))
    define("clear", nothing, (None, word), lambda b, a, count: cgutils.memset(b, a, b.mul(count, I64(4)), 0))


def _call_llvm(builder: Any, name: str, value: Any) -> Any:
    return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", [value.type]), [value])


def call_c(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


_define_all()
