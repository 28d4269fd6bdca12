"""A kernel's arguments as Python sees them, when it runs uncompiled."""

import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.native.kernel import Kernel
from outplay.native.structs import Struct


def view_of(argument: Any) -> Any:
    """Python indexes a memoryview several times as fast as an array, and gets its own numbers from it."""
    if isinstance(argument, Struct):
        arrays = {name: view_of(array) for name, array in vars(argument).items() if name != "memory"}
        return types.SimpleNamespace(obj=argument, **arrays)
    if isinstance(argument, np.ndarray) and argument.dtype.names:
        return _Records(argument)
    return memoryview(argument) if isinstance(argument, np.ndarray) else argument


class _Records:
    """An array of records, whose fields are attributes."""

    def __init__(self, array: NDArray[Any]) -> None:
        def field(column: NDArray[Any]) -> property:
            read: Callable[[int], Any] = column.item if column.ndim == 1 else column.__getitem__
            return property(read, column.__setitem__)

        fields = {name: field(array[name]) for name in array.dtype.names or ()}
        self._length, self._record = len(array), type("Record", (int,), {"__slots__": (), **fields})

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Any:
        return self._record(index)  # A record is just its index, which its properties use.


class NativeCall:
    """A part of a kernel that does not touch the game, and so is still compiled. It takes only arrays and structs."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._bound_to: tuple[int, ...] = ()

    def __call__(self, *views: Any) -> int:
        if (identities := tuple(map(id, views))) != self._bound_to:
            self._views, self._bound_to = views, identities
            self._call = self._kernel.bind(*(view.obj for view in views))
        return self._call()
