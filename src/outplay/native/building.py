"""Compiling a linked kernel to an object file, with Numba."""

import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba

from outplay.native import lowering
from outplay.native.linker import Bindings, Primitive, link
from outplay.native.loading import ENTRY, Parameter, target_machine

# Without reference counts, kernels allocate nothing, and their machine code needs nothing of Numba's at run time.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_PRIMITIVE_MODULES = ("outplay.bits", "outplay.native.primitives")
_lock = threading.Lock()


def build(function: Callable[..., Any], bindings: Bindings, parameters: tuple[Parameter, ...]) -> bytes:
    """Machine code whose one symbol, ENTRY, is `function` under Numba's calling convention."""
    signature = tuple(map(_numba_type, parameters))
    with _lock:
        dispatcher = link(function, bindings, _jit)
        dispatcher.compile(signature)
        module = llvm.parse_assembly(dispatcher.inspect_llvm(signature))
        name = dispatcher.overloads[signature].fndesc.mangled_name
    for defined in module.functions:
        if defined.name == name:
            defined.name = ENTRY
        elif not defined.is_declaration:
            defined.linkage = "internal"
    machine = target_machine()
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return machine.emit_object(module)


def _jit(original: Any, copy: Callable[[], Any]) -> Any:
    if isinstance(original, Primitive):
        return lowering.constant_bytes(original.data) if original.data else lowering.LOWERINGS[original.name]
    if original.__module__ in _PRIMITIVE_MODULES:
        return lowering.LOWERINGS[original.__name__]
    return numba.njit(copy(), forceinline="outlined" not in vars(original), no_rewrites=True, **_OPTIONS)


def _numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    return numba.types.Array(element, parameter.ndim, "C") if parameter.ndim else element
