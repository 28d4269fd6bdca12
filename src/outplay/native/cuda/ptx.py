"""Compiling a linked kernel to PTX, which the driver turns into a card's machine code. This needs no GPU."""

import collections
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock

from outplay.errors import OutplayError, import_extra
from outplay.native import building
from outplay.native.cuda.entry import BODY, THREAD, Form, entry_text
from outplay.native.linker import Bindings, is_unrolled
from outplay.native.loading import Parameter
from outplay.native.lowering import F32, I64, element, nothing, primitive, word

_TRIPLE, _OLDEST_CARD, _PTX = "nvptx64-nvidia-cuda", "sm_70", "+ptx70"
_MATHS = {"exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "pow"}
_MATHS |= {"sinh", "cosh", "tanh"}  # LLVM has no PTX for these.
_THREAD_TEXT = f"""
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define i64 @{THREAD}() alwaysinline {{
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %place = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %size
  %number = add i32 %first, %place
  %wide = zext i32 %number to i64
  ret i64 %wide
}}
"""


def _clear(builder: Any, array: Any, count: Any) -> None:
    """A long `memset` would go a byte at a time."""
    with cgutils.for_range(builder, count) as loop:
        builder.store(F32(0), element(builder, array, loop.index, F32))


def _thread(builder: Any) -> Any:
    return builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(I64, []), THREAD), [])


class _GpuDialect(building.Dialect):
    """The card's threads are its vectors, so each has one float at a time."""

    width = 1
    _own = {
        "gpu_thread": primitive(word, (), _thread),
        "clear": primitive(nothing, (None, word), _clear),
        "claim": primitive(
            word, (None, word), lambda b, a, i: b.atomic_rmw("add", element(b, a, i, I64), I64(1), "monotonic")
        ),
    }

    def lowering(self, name: str) -> Any:
        return self._own.get(name) or super().lowering(name)

    def text_of(self, function: Any, module: Any) -> str:
        for each in module.functions if is_unrolled(function) else ():
            for index, block in enumerate(each.blocks):
                if any(target in each.blocks[: index + 1] for target in block.terminator.operands):
                    loop = module.add_metadata([f"{block.name} of {each.name}"])
                    loop.operands = loop, module.add_metadata(["llvm.loop.unroll.full"])
                    block.terminator.set_metadata("llvm.loop", loop)
        return str(module)


def build(function: Callable[..., Any], bindings: Bindings, forms: tuple[Form, ...]) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(_OLDEST_CARD, _PTX, opt=3)
    with global_compiler_lock:
        module = whole_module(function, bindings, forms, "ptx_kernel", _THREAD_TEXT)
        module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
        _supply_maths(module)
        building.optimise(module, machine, vectorise=False)
        return machine.emit_assembly(module).encode()


def whole_module(function: Any, bindings: Bindings, forms: tuple[Form, ...], convention: str, thread_text: str) -> Any:
    """The kernel with its entry. `thread_text` defines THREAD."""
    module = building.lower(function, bindings, tuple(map(_numba_type, forms)), _GpuDialect(), BODY)
    for text in entry_text(forms, convention), thread_text:
        module.link_in(llvm.parse_assembly(text))
    return module


def _numba_type(form: Form) -> Any:
    if form.private is None or form.ndim:
        return building.numba_type(Parameter(form.dtype, form.ndim))
    kinds = [form.dtype[name] for name in form.dtype.names or ()]
    arrays = [building.numba_type(Parameter(kind.base, kind.ndim)) for kind in kinds]
    return numba.types.NamedTuple(arrays, _fields_class(form.dtype.names))


@functools.cache
def _fields_class(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Fields", names)


def _supply_maths(module: Any) -> None:
    """Send each call of the C library, or of an intrinsic that needs it, to NVIDIA's libdevice."""
    redirections: dict[str, str] = {}
    for function in list(module.functions):
        intrinsic, name, *kind = function.name.split(".") if "." in function.name else ("", function.name)
        if function.is_declaration and (name in _MATHS or not intrinsic):
            name, count = "__nv_" + name + "f" * (kind == ["f32"]), len(list(function.arguments))
            number = str(next(iter(function.arguments)).type)
            function.name = f"outplay_maths{len(redirections)}"
            given = ", ".join(f"{number} %x{index}" for index in range(count))
            redirections[function.name] = (
                f"declare {number} @{name}({given})\n"
                f"define {number} @{function.name}({given}) {{ %y = call {number} @{name}({given})\n ret {number} %y }}"
            )
    if redirections:
        for other in *map(llvm.parse_assembly, redirections.values()), llvm.parse_bitcode(_libdevice()):
            other.triple, other.data_layout = module.triple, module.data_layout
            module.link_in(other)


def _libdevice() -> bytes:
    finder = import_extra("cuda.pathfinder", "cuda")
    try:
        return Path(finder.find_bitcode_lib("device")).read_bytes()
    except finder.BitcodeLibNotFoundError:
        raise OutplayError('This needs NVIDIA\'s libdevice for its maths. Run `pip install "outplay[cuda]"`.') from None
