"""Memory that Python and machine code share."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros on cache lines of their own, so that vectors load whole and threads do not slow each other."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % CACHE_LINE)


def struct_dtype(fields: dict[str, tuple[DTypeLike, int | tuple[int, ...]]]) -> np.dtype[Any]:
    formats = [np.dtype((dtype, (shape,) if isinstance(shape, int) else shape)) for dtype, shape in fields.values()]
    ends = np.cumsum([0] + [-(-kind.itemsize // CACHE_LINE) * CACHE_LINE for kind in formats]).tolist()
    return np.dtype({"names": list(fields), "formats": formats, "offsets": ends[:-1], "itemsize": ends[-1]})


class Struct:
    """Named arrays of fixed shape in one block. A kernel sees their shapes and offsets as constants."""

    def __init__(self, **fields: tuple[DTypeLike, int | tuple[int, ...]]) -> None:
        self.memory = aligned_zeros(1, struct_dtype(fields))
        vars(self).update({name: self.memory[name][0] for name in fields})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)
