"""A plain function, run as machine code."""

import ctypes
import functools
import hashlib
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite

from outplay.native import cache, loading
from outplay.native.linker import Bindings, fingerprint
from outplay.native.loading import Parameter
from outplay.native.primitives import Fault

_loaded: dict[str, Any] = {}
_lock = threading.RLock()


class Kernel:
    """`function` with its slots filled. It takes contiguous arrays, structs and numbers, and returns an integer."""

    def __init__(self, function: Callable[..., Any], bindings: Bindings | None = None) -> None:
        self._function, self._bindings = function, bindings or {}
        self._versions: dict[tuple[Parameter, ...], Callable[..., int]] = {}

    def __call__(self, *arguments: Any, parts: int = 1) -> int:
        return self.bind(*arguments, parts=parts)()

    def bind(self, *arguments: Any, parts: int = 1) -> Callable[[], int]:
        """Compile now, and return a call with these arguments that costs well under a microsecond to repeat.

        A GPU runs the kernel on a thread for each of its `parts`: see `spreading`.
        """
        parameters = tuple(map(loading.parameter_for, arguments))
        if parameters not in self._versions:
            self._versions[parameters] = self._machine_code(parameters)
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        flat = [part for argument in arguments for part in loading.machine_arguments(argument)]
        native = functools.partial(self._versions[parameters], ctypes.byref(result), ctypes.byref(exception), *flat)

        def call(_kept_alive: Any = arguments) -> int:
            status = native()
            if status > 0:
                raise Fault(status)
            return result.value

        return call

    def _machine_code(self, parameters: tuple[Parameter, ...]) -> Callable[..., int]:
        def build() -> bytes:
            from outplay.native import building

            return building.build(self._function, self._bindings, parameters)

        return self._once(parameters, build, loading.load)

    def _once(self, variant: object, build: Callable[[], bytes], load: Callable[[bytes], Any]) -> Any:
        """Each variant is built once on a machine, and loaded once in a process."""
        depends_on = f"{_toolchain()}{fingerprint(self._function, self._bindings)}{variant}"
        key = hashlib.sha256(depends_on.encode()).hexdigest()[:32]
        with _lock:
            if key not in _loaded:
                _loaded[key] = load(cache.cached(key, build))
        return _loaded[key]


@functools.cache
def _toolchain() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return f"{sys.version}{llvmlite.__version__}{loading.processor()}{hashlib.sha256(sources).hexdigest()}"
