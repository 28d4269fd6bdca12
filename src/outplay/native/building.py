"""Compiling a linked kernel to an object file.

Numba types each function and lowers it to LLVM. Left to itself it would also optimise each one and make machine code
of it, again for every caller; here LLVM sees the whole kernel once, which takes less than half the time.
"""

import contextlib
import copy
import functools
import gc
import operator
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from outplay.native import lowering
from outplay.native.linker import CPU_WIDTH, Bindings, Primitive, fingerprint, link
from outplay.native.loading import ENTRY, Parameter, target_machine
from outplay.native.pipeline import Pipeline
from outplay.native.vectors import vector_lowerings

_MOST_UNITS = 1000
_PRIMITIVE_MODULES = ("outplay.bits", "outplay.native.primitives")


class Dialect:
    """What a kind of processor changes in a kernel's LLVM code. This is the CPU's."""

    width = CPU_WIDTH

    def lowering(self, name: str) -> Any:
        return vector_lowerings(self.width).get(name) or lowering.LOWERINGS[name]

    def text_of(self, function: Any, module: Any) -> str:
        return str(module)


class _Unit(JITCodeLibrary):  # type: ignore[misc]
    """One function for one set of argument types: its LLVM code as it is, and what that calls."""

    def __init__(self, original: Any, linked: Any, arguments: tuple[Any, ...], dialect: Dialect) -> None:
        super().__init__(cpu_target.target_context.codegen(), "outplay")
        self.callees: dict[Any, None] = {}  # Other units, and Numba's own implementations of such things as `min`.
        self._text_of, flags = functools.partial(dialect.text_of, original), compiler.Flags()
        # Without reference counts, kernels allocate nothing, and their machine code needs nothing of Numba's to run.
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", True
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        contexts = _typing_context(), cpu_target.target_context
        compiled = compiler.compile_extra(*contexts, linked, arguments, None, flags, {}, self, Pipeline)
        self.signature, self.description = compiled.signature, compiled.fndesc

    def add_ir_module(self, module: Any) -> None:
        self.text = self._text_of(module)

    def add_linking_library(self, library: Any) -> None:
        self.callees[library] = None

    def reached(self) -> dict[Any, None]:
        return {self: None} | {
            other: None
            for callee in self.callees
            for other in (callee.reached() if isinstance(callee, _Unit) else [callee])
        }


_units: dict[Any, _Unit] = {}  # Kernels have much in common, such as the game, and that is lowered only once.


def build(function: Callable[..., Any], bindings: Bindings, parameters: tuple[Parameter, ...]) -> bytes:
    """Machine code whose one symbol, ENTRY, is `function` under Numba's calling convention."""
    with global_compiler_lock:
        module = lower(function, bindings, tuple(map(numba_type, parameters)), Dialect(), ENTRY)
        optimise(module, machine := target_machine(), vectorise=True)
        return machine.emit_object(module)


def lower(function: Any, bindings: Bindings, types: tuple[Any, ...], dialect: Dialect, name: str) -> Any:
    """An LLVM module of all that `function` reaches, in which it has this `name`."""
    if len(_units) > _MOST_UNITS:
        _units.clear()
    with _without_collections():
        whole = link(function, bindings, functools.partial(_stand_in, bindings, dialect), dialect.width).unit_for(types)
    module, *others = (
        llvm.parse_assembly(each.text) if isinstance(each, _Unit) else each._get_module_for_linking().clone()
        for each in whole.reached()
    )
    for other in others:
        module.link_in(other)
    module.get_function(whole.description.mangled_name).name = name
    return module


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """Numba makes so many objects that the garbage collector would search the whole heap again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def optimise(module: Any, machine: Any, vectorise: bool) -> None:
    """Keep only what ENTRY needs."""
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name != ENTRY and not symbol.is_declaration and not symbol.name.startswith("llvm."):
            symbol.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = vectorise, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)


def _stand_in(bindings: Bindings, dialect: Dialect, original: Any, linked: Callable[[], Any]) -> Any:
    """What a kernel's globals hold in place of a function: something that Numba can call."""
    if isinstance(original, Primitive):
        return lowering.constant_bytes(original.data) if original.data else dialect.lowering(original.name)
    if original.__module__ in _PRIMITIVE_MODULES:
        return dialect.lowering(original.__name__)
    function, identity = linked(), (type(dialect), fingerprint(original, bindings))

    def unit_for(arguments: tuple[Any, ...]) -> _Unit:
        arguments = tuple(map(_whatever_its_length, arguments))
        if (identity, arguments) not in _units:
            _units[identity, arguments] = _Unit(original, function, arguments, dialect)
        return _units[identity, arguments]

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.add_linking_libs([unit := unit_for(signature.args)])
        return context.call_internal(builder, unit.description, signature, arguments)

    def typer(*given: Any) -> Any:
        given = tuple(map(numba.types.unliteral, given))
        return unit_for(given).signature.return_type(*given)

    callee = lowering.Callee(typer, call)
    callee.unit_for = unit_for
    return callee


def _whatever_its_length(kind: Any) -> Any:
    """A struct's field is passed just as any other array is."""
    return numba.types.Array(kind.dtype, kind.ndim, "C") if isinstance(kind, numba.types.NestedArray) else kind


@functools.cache
def _typing_context() -> Any:
    """Numba's, except that it remembers answers. It otherwise tries dozens of overloads for each `+`."""
    cpu_target.target_context.refresh()
    context = copy.copy(cpu_target.typing_context)
    resolve = context.resolve_function_type
    indexing = context.resolve_value_type(operator.getitem)

    @functools.lru_cache(10_000)
    def remembered(function: Any, given: tuple[Any, ...]) -> Any:
        # For each literal index of a tuple, Numba would compile a function.
        if function in (indexing, operator.getitem):
            given = given[0], numba.types.unliteral(given[1])
        return resolve(function, given, {})

    context.resolve_function_type = lambda function, given, named: (
        resolve(function, given, named) if named else remembered(function, tuple(given))
    )
    return context


def numba_type(parameter: Parameter) -> Any:
    element = numba.from_dtype(parameter.dtype)
    return numba.types.Array(element, parameter.ndim, "C") if parameter.ndim else element
