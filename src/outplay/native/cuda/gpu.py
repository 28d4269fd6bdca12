"""A GPU. PyTorch holds its memory, and NVIDIA's driver launches kernels on PyTorch's stream."""

import struct
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from outplay.errors import OutplayError, import_extra
from outplay.native.cuda.blocks import MOST_PRIVATE_BYTES, Block, bytes_of, form_of
from outplay.native.cuda.entry import FAULT, RESULT, Form
from outplay.native.devices import Device, beside
from outplay.native.kernel import Kernel
from outplay.native.linker import Bindings
from outplay.native.loading import ENTRY
from outplay.native.primitives import Fault
from outplay.native.structs import CACHE_LINE, Struct, struct_dtype

_OLDEST_CARD = 7, 0
_LARGEST_BLOCK, _BLOCKS_FOR_A_PROCESSOR = 64, 8
_SECONDS_OF_SPINNING, _SECONDS_BETWEEN_LOOKS = 0.02, 0.0005
_INSTEAD = "Or leave out --device to use the CPU."


class Gpu(Device):
    is_gpu = True

    def __init__(self, number: int) -> None:
        self._torch = torch = import_extra("torch", "cuda")
        self._driver = import_extra("cuda.bindings.driver", "cuda")
        if not torch.version.cuda:
            raise OutplayError(f"This PyTorch was built without CUDA. Install a build that has it. {_INSTEAD}")
        if not torch.cuda.is_available():
            raise OutplayError(f"There is no NVIDIA GPU with a working driver. Check with `nvidia-smi`. {_INSTEAD}")
        if number >= (count := torch.cuda.device_count()):
            raise OutplayError(f"There is no cuda:{number}. The last GPU here is cuda:{count - 1}.")
        card = torch.cuda.get_device_properties(number)
        if (card.major, card.minor) < _OLDEST_CARD:
            raise OutplayError(f"The {card.name} is too old: this needs compute capability 7.0. {_INSTEAD}")
        self.place, self.name, self.processors = f"cuda:{number}", card.name, card.multi_processor_count
        self.most_threads = self.processors * card.max_threads_per_multi_processor
        self._number, self._aside = number, torch.cuda.Stream(number)
        torch.backends.cudnn.deterministic = True  # A resumed run must add in the same order.
        self._context = self._checked(self._driver.cuDevicePrimaryCtxRetain(number))

    def array(self, values: Any) -> Any:
        return beside(self._torch.empty(0, device=self.place), values)

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Any:
        return self._torch.zeros(shape, dtype=getattr(self._torch, np.dtype(dtype).name), device=self.place)

    def struct(self, **fields: Any) -> Block:
        dtype = struct_dtype(fields)
        return Block(self.zeros(dtype.itemsize, np.uint8), dtype, ())

    def kernel(self, function: Callable[..., Any], bindings: Bindings | None = None) -> GpuKernel:
        return GpuKernel(self, function, bindings)

    def shared(self, template: np.ndarray | Struct) -> Block:
        return Block(self.array(bytes_of(template)), *form_of(template))

    def for_each(self, template: np.ndarray | Struct, threads: int, lasting: bool) -> Block:
        """A copy for each thread. Unless it is `lasting`, a call may begin with the template's contents again."""
        data = self.array(bytes_of(template))
        if lasting or len(data) > MOST_PRIVATE_BYTES:
            return Block(data.repeat(threads, 1), *form_of(template))
        return Block(data.clone(), *form_of(template), private=True)

    def rows(self, threads: int, size: int) -> Block:
        """Bytes for each thread, with whatever they held before."""
        memory = self._torch.empty((threads, size + -size % CACHE_LINE), dtype=self._torch.uint8, device=self.place)
        return Block(memory, np.dtype(np.uint8), (size,))

    def spare_bytes(self) -> int:
        cuda, number = self._torch.cuda, self._number
        return cuda.mem_get_info(number)[0] + cuda.memory_reserved(number) - cuda.memory_allocated(number)

    def build(self, function: Callable[..., Any], bindings: Bindings, forms: tuple[Form, ...]) -> bytes:
        from outplay.native.cuda import ptx

        return ptx.build(function, bindings, forms)

    def load(self, code: bytes) -> Any:
        self._checked(self._driver.cuCtxSetCurrent(self._context))
        module = self._checked(self._driver.cuModuleLoadData(code + b"\0"))
        return self._checked(self._driver.cuModuleGetFunction(module, ENTRY.encode()))

    def launch(self, function: Any, words: np.ndarray, threads: int) -> None:
        """Few threads get small blocks. The threads of a block wait for each other's branches, and blocks do not."""
        size = min(-(-threads // (self.processors * _BLOCKS_FOR_A_PROCESSOR)), _LARGEST_BLOCK)
        addresses = words.ctypes.data + 8 * np.arange(len(words), dtype=np.uint64)
        grid, stream = (-(-threads // size), 1, 1, size, 1, 1), self._torch.cuda.current_stream(self._number)
        self._checked(self._driver.cuCtxSetCurrent(self._context))
        self._checked(self._driver.cuLaunchKernel(function, *grid, 0, stream.cuda_stream, addresses.ctypes.data, 0))

    def wait(self, wanted: np.ndarray, stop: Any) -> None:
        """Wait for the kernel in hand. Once `wanted[0]` is set, or after Ctrl-C, set `stop`, which it watches."""
        stream, began = self._torch.cuda.current_stream(self._number), time.perf_counter()
        try:
            while not stream.query() and not wanted[0]:
                if time.perf_counter() - began > _SECONDS_OF_SPINNING:
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            if not stream.query():
                with self._torch.cuda.stream(self._aside):
                    stop.copy_(self._torch.ones(1, dtype=stop.dtype))  # A copy needs no room among the threads.

    def _checked(self, reply: tuple[Any, ...]) -> Any:
        status, *results = reply
        if status == self._driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise self._torch.OutOfMemoryError
        if status != self._driver.CUresult.CUDA_SUCCESS:
            raise OutplayError(f"The GPU's driver refused, with {status.name}. A newer driver may help. {_INSTEAD}")
        return results[0] if results else None


class GpuKernel(Kernel):
    """It takes contiguous tensors, blocks and numbers. A call gives the largest of the threads' results."""

    def __init__(self, gpu: Gpu, function: Callable[..., Any], bindings: Bindings | None) -> None:
        super().__init__(function, bindings)
        self._gpu, self._loaded = gpu, dict[tuple[Form, ...], Any]()

    def bind(self, *arguments: Any, parts: int = 1, wait: Callable[[], None] = lambda: None) -> Callable[[], int]:
        gpu, (forms, words) = self._gpu, zip(*map(_described, arguments), strict=True)
        if forms not in self._loaded:
            variant = type(gpu).__name__, gpu.place, forms
            self._loaded[forms] = self._once(
                variant, lambda: gpu.build(self._function, self._bindings, forms), gpu.load
            )
        function, report = self._loaded[forms], gpu.zeros(2, np.int64)
        given = np.array([report.data_ptr(), parts, *(word for each in words for word in each)], np.int64)

        def call(_kept_alive: Any = arguments) -> int:
            gpu.launch(function, given, max(parts, 1))
            wait()
            if any(told := report.tolist()):
                report.zero_()
            if told[FAULT]:
                raise Fault(told[FAULT])
            return told[RESULT]

        return call


def _described(argument: Any) -> tuple[Form, list[int]]:
    if isinstance(argument, Block):
        return argument.form, [argument.memory.data_ptr(), argument.stride, *argument.shape]
    if isinstance(argument, float):
        return Form(np.dtype(np.float64), 0), list(struct.unpack("q", struct.pack("d", argument)))
    if isinstance(argument, int):
        return Form(np.dtype(np.int64), 0), [argument]
    if not argument.is_contiguous():
        raise ValueError("A kernel's arrays must be contiguous.")
    dtype = np.dtype(str(argument.dtype).removeprefix("torch."))
    return Form(dtype, argument.ndim), [argument.data_ptr(), 0, *argument.shape]
