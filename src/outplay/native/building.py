"""Compiling a linked kernel to an object file.

Numba types each function and lowers it to LLVM. Left to itself it would also optimise each one and make machine code
of it, again for every caller; here LLVM sees the whole kernel once, which takes less than half the time.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from outplay.native import lowering
from outplay.native.linker import Bindings, Primitive, link
from outplay.native.loading import ENTRY, Parameter, target_machine
from outplay.native.pipeline import Pipeline

_PRIMITIVE_MODULES = ("outplay.bits", "outplay.native.primitives")


class _Collector(JITCodeLibrary):  # type: ignore[misc]
    """Gathers the LLVM code of a kernel's functions, as it is."""

    def __init__(self) -> None:
        super().__init__(cpu_target.target_context.codegen(), "outplay")
        self.texts: list[str] = []
        self.borrowed: dict[Any, None] = {}  # Numba's own implementations of what the kernel uses, such as `min`.

    def add_ir_module(self, module: Any) -> None:
        self.texts.append(str(module))

    def add_linking_library(self, library: Any) -> None:
        self.borrowed[library] = None


def build(function: Callable[..., Any], bindings: Bindings, parameters: tuple[Parameter, ...]) -> bytes:
    """Machine code whose one symbol, ENTRY, is `function` under Numba's calling convention."""
    with global_compiler_lock:
        collector = _Collector()
        linked = link(function, bindings, functools.partial(_stand_in, collector))
        entry = linked.compiled_for(tuple(map(_numba_type, parameters))).fndesc.mangled_name
        module, *others = map(llvm.parse_assembly, collector.texts)
        for other in others + [library._get_module_for_linking().clone() for library in collector.borrowed]:
            module.link_in(other)
        for symbol in (*module.functions, *module.global_variables):
            if symbol.name == entry:
                symbol.name = ENTRY
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        machine, tuning = target_machine(), llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        builder = llvm.create_pass_builder(machine, tuning)
        builder.getModulePassManager().run(module, builder)
        return machine.emit_object(module)


def _stand_in(collector: _Collector, original: Any, linked: Callable[[], Any]) -> Any:
    """What a kernel's globals hold in place of a function: something that Numba can call."""
    if isinstance(original, Primitive):
        return lowering.constant_bytes(original.data) if original.data else lowering.LOWERINGS[original.name]
    if original.__module__ in _PRIMITIVE_MODULES:
        return lowering.LOWERINGS[original.__name__]
    function, flags = linked(), compiler.Flags()
    # Without reference counts, kernels allocate nothing, and their machine code needs nothing of Numba's to run.
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", True
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True

    @functools.cache
    def compiled_for(arguments: tuple[Any, ...]) -> Any:
        contexts = _typing_context(), cpu_target.target_context
        return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, collector, Pipeline)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.call_internal(builder, compiled_for(signature.args).fndesc, signature, arguments)

    callee = lowering.Callee(lambda *given: compiled_for(tuple(map(numba.types.unliteral, given))).signature, lower)
    callee.compiled_for = compiled_for
    return callee


@functools.cache
def _typing_context() -> Any:
    """Numba's, except that it remembers answers. It otherwise tries dozens of overloads for each `+`."""
    cpu_target.target_context.refresh()
    context = copy.copy(cpu_target.typing_context)
    resolve = context.resolve_function_type
    remembered = functools.lru_cache(10_000)(lambda function, given: resolve(function, given, {}))
    context.resolve_function_type = lambda function, given, named: (
        resolve(function, given, named) if named else remembered(function, tuple(given))
    )
    return context


def _numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    return numba.types.Array(element, parameter.ndim, "C") if parameter.ndim else element
