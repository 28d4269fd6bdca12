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

_loaded: dict[str, Callable[..., int]] = {}
_lock = threading.RLock()


class Kernel:
    """`function` with its slots filled. It takes contiguous arrays, structs and numbers, and returns an integer."""

    def __init__(self, function: Callable[..., Any], bindings: Bindings | None = None) -> None:
        self._function, self._bindings = function, bindings or {}
        self._versions: dict[tuple[Parameter, ...], Callable[..., int]] = {}

    def __call__(self, *arguments: Any) -> int:
        return self.bind(*arguments)()

    def bind(self, *arguments: Any) -> Callable[[], int]:
        """Compile now, and return a call with these arguments that costs well under a microsecond to repeat."""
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

        depends_on = f"{_toolchain()}{fingerprint(self._function, self._bindings)}{parameters}"
        key = hashlib.sha256(depends_on.encode()).hexdigest()[:32]
        with _lock:
            if key not in _loaded:
                _loaded[key] = loading.load(cache.cached(key, build))
        return _loaded[key]


@functools.cache
def _toolchain() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return f"{sys.version}{llvmlite.__version__}{loading.processor()}{hashlib.sha256(sources).hexdigest()}"
