"""Records and structs in a GPU's memory, which tensors cannot describe."""

from typing import Any

import numpy as np

from outplay.native.cuda.entry import Form
from outplay.native.structs import Struct

MOST_PRIVATE_BYTES = 12 << 10  # The driver sets this much aside for every thread that the card could hold.


class Block:
    """Memory with the form of a host's array or struct. Its fields are tensors.

    `memory` is a row of bytes that all threads share, or copy if it is `private`; or it has a row for each thread.
    """

    def __init__(self, memory: Any, dtype: np.dtype[Any], shape: tuple[int, ...], private: bool = False) -> None:
        import torch

        self.memory, self.shape, self.form = memory, shape, Form(dtype, len(shape), shape if private else None)
        self.stride = memory.stride(0) if memory.ndim == 2 else 0
        fields: Any = {} if shape else dtype.fields
        for name, (kind, start) in fields.items():
            field = memory[..., start : start + kind.itemsize].view(getattr(torch, kind.base.name))
            setattr(self, name, field.unflatten(-1, kind.shape))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


def bytes_of(template: np.ndarray | Struct) -> np.ndarray:
    return (template.memory if isinstance(template, Struct) else template).reshape(-1).view(np.uint8)


def form_of(template: np.ndarray | Struct) -> tuple[np.dtype[Any], tuple[int, ...]]:
    return (template.memory.dtype, ()) if isinstance(template, Struct) else (template.dtype, template.shape)
