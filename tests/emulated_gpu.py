"""A stand-in for a GPU. It runs the very code that a GPU would, a thread at a time, on tensors in ordinary memory."""

import ctypes
import shutil
import subprocess

import torch

from outplay.native import building, loading
from outplay.native.cuda import entry, ptx
from outplay.native.cuda.gpu import Gpu


class EmulatedGpu(Gpu):
    place, most_threads = "cpu", 64

    def __init__(self):
        self._torch = torch

    def array(self, values):
        """Always a copy, so that a missing transfer shows."""
        return values if isinstance(values, torch.Tensor) else super().array(values).clone()

    def spare_bytes(self):
        return 1 << 30

    def build(self, function, bindings, forms):
        """Machine code for this processor, which loops over the threads."""
        kinds = [kind for form in forms for kind in _kinds(form)]
        loads = "".join(
            f"%a{n} = getelementptr i64, ptr %words, i64 {n}\n%w{n} = load {kind}, ptr %a{n}\n"
            for n, kind in enumerate(["ptr", "i64", *kinds])
        )
        passed = ", ".join(f"{kind} %w{n}" for n, kind in enumerate(["ptr", "i64", *kinds]))
        thread = f"""
        @current = internal global i64 0
        define i64 @{entry.THREAD}() {{
          %t = load i64, ptr @current
          ret i64 %t
        }}
        declare void @one_thread({passed})
        define i32 @all_threads(ptr %words) {{
        first:
          {loads}
          br label %loop
        loop:
          %t = phi i64 [0, %first], [%next, %loop]
          store i64 %t, ptr @current
          call void @one_thread({passed})
          %next = add i64 %t, 1
          %more = icmp slt i64 %next, %w1
          br i1 %more, label %loop, label %end
        end:
          ret i32 0
        }}"""
        machine = loading.target_machine()
        module = ptx.whole_module(function, bindings, forms, "", thread.replace("one_thread", loading.ENTRY))
        module.get_function(loading.ENTRY).name = "one_thread"
        module.get_function("all_threads").name = loading.ENTRY
        building.optimise(module, machine, vectorise=False)
        return machine.emit_object(module)

    def load(self, code):
        return loading.load(code)

    def launch(self, function, words, threads):
        function(ctypes.c_void_p(words.ctypes.data))

    def wait(self, wanted, stop):
        pass


class CompilingGpu(EmulatedGpu):
    """It also makes the real PTX of each kernel, and has NVIDIA's assembler check it where that is installed."""

    def build(self, function, bindings, forms):
        code = ptx.build(function, bindings, forms)
        assert b".entry " + loading.ENTRY.encode() in code and b".extern .func" not in code
        if assembler := shutil.which("ptxas"):
            subprocess.run([assembler, "-arch=sm_90", "-O0", "-o", "kernel.cubin", "-"], input=code, check=True)
        return super().build(function, bindings, forms)


def _kinds(form):
    return ["double" if form.dtype.kind == "f" else "i64"] if form.is_number else ["ptr", *["i64"] * (1 + form.ndim)]
