"""The function that each GPU thread starts in. It finds the thread's own memory, calls the kernel, and reports back."""

import math
from typing import Any, NamedTuple

import numpy as np

from outplay.native.loading import ENTRY

BODY, THREAD = "outplay_body", "outplay_thread"
RESULT, FAULT = range(2)  # Places in the report. Each is the largest of any thread's.
_COPY = "llvm.memcpy.p0.p0.i64"


class Form(NamedTuple):
    """An array, or with no dimensions a number or a struct.

    A number is passed as a word. The others are an address, the bytes from one thread's to the next's, and the shape.
    With a `private` shape, each thread works on a copy, which can lie in registers and is lost when the call ends.
    """

    dtype: np.dtype[Any]
    ndim: int
    private: tuple[int, ...] | None = None

    @property
    def is_number(self) -> bool:
        return not self.ndim and not self.dtype.names


def entry_text(forms: tuple[Form, ...], convention: str) -> str:
    """ENTRY takes the report, the number of threads, and then the kernel's arguments."""
    writer = _Writer()
    passed = ["ptr %result", "ptr %exception", *(part for form in forms for part in writer.argument(form))]
    newline = "\n  "
    return f"""
declare i64 @{THREAD}()
declare void @{_COPY}(ptr, ptr, i64, i1)
declare i32 @{BODY}({", ".join(part.split()[0] for part in passed)})

define {convention} void @{ENTRY}(ptr %report, i64 %threads{"".join(f", {each}" for each in writer.parameters)}) {{
  %result = alloca i64
  %exception = alloca ptr
  {newline.join(writer.rooms)}
  %thread = call i64 @{THREAD}()
  %wanted = icmp slt i64 %thread, %threads
  br i1 %wanted, label %work, label %end
work:
  store i64 0, ptr %result
  {newline.join(writer.lines)}
  %status = call i32 @{BODY}({", ".join(passed)})
  %failed = icmp sgt i32 %status, 0
  %code = zext i32 %status to i64
  %given = load i64, ptr %result
  %value = select i1 %failed, i64 %code, i64 %given
  %matters = icmp sgt i64 %value, 0
  br i1 %matters, label %tell, label %end
tell:
  %index = select i1 %failed, i64 {FAULT}, i64 {RESULT}
  %place = getelementptr i64, ptr %report, i64 %index
  %old = atomicrmw max ptr %place, i64 %value monotonic
  br label %end
end:
  ret void
}}
"""


class _Writer:
    def __init__(self) -> None:
        self.parameters: list[str] = []
        self.rooms: list[str] = []
        self.lines: list[str] = []

    def argument(self, form: Form) -> list[str]:
        """Its parts under Numba's calling convention."""
        if form.is_number:
            kind = "double" if form.dtype.kind == "f" else "i64"
            return [f"{kind} {self._parameter(kind)}"]
        base, stride = self._parameter("ptr"), self._parameter("i64")
        shape = [self._parameter("i64") for _ in range(form.ndim)]
        own = self._value(f"getelementptr i8, ptr {base}, i64 {self._value(f'mul i64 %thread, {stride}')}")
        if form.private is None:
            return self._array(own, shape, form.dtype) if form.ndim else [f"ptr {own}"]
        if form.ndim:
            return self._private(own, 0, form.private, form.dtype)
        # Each field gets a room of its own, since one index that varies keeps a whole room out of registers.
        fields = (form.dtype.fields or {}).values()
        return [part for kind, at, *_ in fields for part in self._private(own, at, kind.shape, kind.base)]

    def _private(self, source: str, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> list[str]:
        size, room = math.prod(shape) * dtype.itemsize, f"%room{len(self.rooms)}"
        self.rooms.append(f"{room} = alloca [{size} x i8], align 16")
        start = self._value(f"getelementptr i8, ptr {source}, i64 {offset}")
        self.lines.append(f"call void @{_COPY}(ptr align 16 {room}, ptr align 16 {start}, i64 {size}, i1 false)")
        return self._array(room, list(map(str, shape)), dtype)

    def _array(self, data: str, shape: list[str], dtype: np.dtype[Any]) -> list[str]:
        strides, count = list[str](), "1"
        for length in reversed(shape):
            strides.insert(0, self._value(f"mul i64 {count}, {dtype.itemsize}"))
            count = self._value(f"mul i64 {count}, {length}")
        sizes = [f"i64 {size}" for size in (count, dtype.itemsize, *shape, *strides)]
        return ["ptr null", "ptr null", *sizes[:2], f"ptr {data}", *sizes[2:]]

    def _parameter(self, kind: str) -> str:
        self.parameters.append(f"{kind} %p{len(self.parameters)}")
        return self.parameters[-1].split()[1]

    def _value(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"
