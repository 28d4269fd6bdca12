"""Where arrays lie and kernels run: the CPU, or a GPU, whose arrays are PyTorch tensors."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from outplay.errors import unknown
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings
from outplay.native.structs import Struct, aligned_zeros

DEVICES = "cpu", "cuda"


class Device:
    """The CPU. `place` is the device's name in PyTorch."""

    is_gpu = False
    place = "cpu"

    def array(self, values: Any) -> Any:
        """A copy on this device, or the same array if it is already here."""
        return host(values)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Any:
        return aligned_zeros(shape, dtype)

    def struct(self, **fields: Any) -> Any:
        return Struct(**fields)

    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> Kernel:
        return Kernel(function, bindings)


CPU = Device()


@functools.cache
def device_named(name: str) -> Device:
    """`cpu`, `cuda` or `cuda:N`. A GPU that cannot be used is an error."""
    kind, _, number = str(name).lower().partition(":")
    if kind not in DEVICES or (number and (kind == "cpu" or not number.isdecimal())):
        raise unknown("device", str(name), DEVICES, "The second GPU is cuda:1.")
    if kind == "cpu":
        return CPU
    from outplay.native.cuda.gpu import Gpu

    return Gpu(int(number or 0))


def host(array: Any) -> NDArray[Any]:
    """The array for NumPy: itself, or else a copy."""
    return array if isinstance(array, np.ndarray) else array.detach().to("cpu", copy=True).numpy()


def copied(array: Any) -> NDArray[Any]:
    """A copy for NumPy, wherever the array lies."""
    return array.copy() if isinstance(array, np.ndarray) else host(array)


def library_of(array: Any) -> Any:
    """NumPy or PyTorch, for the functions that the two have in common."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def beside(array: Any, values: Any) -> Any:
    """`values`, on the device where `array` lies."""
    if isinstance(array, np.ndarray):
        return host(values)
    is_frozen = isinstance(values, np.ndarray) and not values.flags.writeable  # PyTorch would warn of it.
    return library_of(array).as_tensor(values.copy() if is_frozen else values, device=array.device)
