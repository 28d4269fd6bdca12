"""Kernels are plain functions that name slots. Linking fills the slots, for the interpreter or for Numba.

A kernel imports each function and constant that it uses by name, and not through its module. It takes no
slices and uses no negative indices, and its indices are not checked.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, cast

import numpy as np

Bindings = Mapping[Any, Any]
CPU_WIDTH = 16  # Floats in a vector. LLVM splits it where the processor's registers are narrower.


class Vectors(int):
    """The floats in this many vectors. A kernel that is linked for another width sees the number for that width."""

    def __new__(cls, count: int) -> Vectors:
        return super().__new__(cls, count * CPU_WIDTH)

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


@dataclass(frozen=True, eq=False)
class Slot:
    """A constant or a function that a kernel uses, and that is supplied when the kernel is linked."""

    name: str


@dataclass(frozen=True)
class Primitive:
    """A machine-level operation, which `lowering` defines under this name. `data` is constant bytes to point at."""

    name: str
    data: bytes = field(default=b"", repr=False)


def constant(name: str) -> Any:
    """Declare a slot for a constant."""
    return Slot(name)


def slot[Function: Callable[..., Any]](declaration: Function) -> Function:
    """Declare a slot for a function with this signature."""
    return cast(Function, Slot(declaration.__name__))


def native[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile this part of a kernel even when the rest runs in Python."""
    vars(function)["native"] = True
    return function


def python[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that fills a slot only when kernels run in Python, and that is called as it is."""
    vars(function)["python"] = True
    return function


def unrolled[Function: Callable[..., Any]](function: Function) -> Function:
    """On a GPU, write out this function's loops in full, so that the arrays that they index can lie in registers."""
    vars(function)["unrolled"] = True
    return function


def is_unrolled(function: Callable[..., Any]) -> bool:
    return "unrolled" in vars(function)


def is_python(function: Callable[..., Any]) -> bool:
    return "python" in vars(function)


def is_native(function: Callable[..., Any]) -> bool:
    return "native" in vars(function)


def references(function: FunctionType, bindings: Bindings) -> Iterator[tuple[str, Any]]:
    """The globals that `function` names, with slots filled."""
    for name in function.__code__.co_names:
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, bindings[value] if isinstance(value, Slot) else value


def link(
    function: Any, bindings: Bindings, finish: Callable[[Any, Callable[[], Any]], Any], width: int = CPU_WIDTH
) -> Any:
    """Copy `function` and the functions that it calls, with slots filled.

    `finish(original, copy)` decides what stands for each function or primitive, and calls `copy()` to get the copy.
    """
    linked: dict[Any, Any] = {}

    def visit(value: Any) -> Any:
        if isinstance(value, Vectors):
            return value // CPU_WIDTH * width
        if not isinstance(value, FunctionType | Primitive):
            return value
        if value not in linked:
            linked[value] = finish(value, lambda: copy(value))
        return linked[value]

    def copy(original: Any) -> FunctionType:
        namespace = {name: visit(value) for name, value in references(original, bindings)}
        namespace["__name__"] = original.__module__
        return FunctionType(
            original.__code__, namespace, original.__name__, original.__defaults__, original.__closure__
        )

    return visit(function)


def fingerprint(function: Any, bindings: Bindings) -> str:
    """A hash of the code and constants that `function` reaches."""
    digest = hashlib.sha256()
    seen: dict[FunctionType, int] = {}

    def visit(value: Any) -> None:
        if isinstance(value, FunctionType):
            if value not in seen:
                seen[value] = len(seen)
                code = value.__code__
                digest.update(code.co_code)
                visit((code.co_consts, code.co_names, value.__defaults__, vars(value)))
                for _, referenced in references(value, bindings):
                    visit(referenced)
            visit(seen[value])
        elif isinstance(value, Primitive):
            digest.update(value.name.encode() + value.data)
        elif isinstance(value, np.ndarray):
            digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        else:
            digest.update(f"{value.__name__ if isinstance(value, ModuleType) else value!r};".encode())

    visit(function)
    return digest.hexdigest()
