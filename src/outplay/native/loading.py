"""Calling an object file's kernel. This needs LLVM's loader but not Numba, which takes 0.7 s to start."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

from outplay.native.structs import Struct

ENTRY = "outplay_kernel"
_engines: list[Any] = []  # Machine code lives as long as its engine.


class Parameter(NamedTuple):
    """An array, or with no dimensions a number or a struct."""

    dtype: np.dtype[Any]
    ndim: int


def parameter_for(argument: Any) -> Parameter:
    if isinstance(argument, np.ndarray):
        if not argument.flags.c_contiguous:
            raise ValueError("A kernel's arrays must be contiguous.")
        return Parameter(argument.dtype, argument.ndim)
    if isinstance(argument, Struct):
        return Parameter(argument.memory.dtype, 0)
    return Parameter(np.dtype(np.float64 if isinstance(argument, float) else np.int64), 0)


def machine_arguments(argument: Any) -> list[Any]:
    """`argument` under Numba's calling convention, in which an array's description is passed field by field."""
    if isinstance(argument, np.ndarray):
        owner = parent = ctypes.c_void_p()
        sizes = [
            ctypes.c_int64(size) for size in (argument.size, argument.itemsize, *argument.shape, *argument.strides)
        ]
        return [owner, parent, *sizes[:2], ctypes.c_void_p(argument.ctypes.data), *sizes[2:]]
    if isinstance(argument, Struct):
        return [ctypes.c_void_p(argument.memory.ctypes.data)]
    return [ctypes.c_double(argument) if isinstance(argument, float) else ctypes.c_int64(argument)]


@functools.cache
def processor() -> tuple[str, str, str]:
    """What machine code is specific to: the platform, the processor and its features."""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    triple, name, features = processor()
    if triple.startswith("x86"):
        features += ",+prefer-no-gather,+prefer-no-scatter"  # On a few elements they are slower than plain loads.
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=relocation, codemodel="jitdefault", jit=True)


def load(code: bytes) -> Callable[..., int]:
    """The kernel in an object file. Calls release the interpreter's lock."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return ctypes.CFUNCTYPE(ctypes.c_int32)(engine.get_function_address(ENTRY))
