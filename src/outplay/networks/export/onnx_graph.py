"""An ONNX graph in the making, and each operation of a program as its nodes. A value is (batch, size)."""

import math
from typing import Any

import numpy as np

from outplay.errors import OutplayError, import_extra
from outplay.networks.export.program import Constant, Step, Vector
from outplay.networks.modules import import_torch

OPSET = 18  # The first with the bitwise operators that a table needs.
_LEAST_EXPONENT = -150  # Below that of any float32.


class OnnxGraph:
    """The methods after `cast` are the operations, with the arguments that `Program` gives them."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "onnx")
        self.nodes: list[Any] = []
        self.tensors: list[Any] = []

    def append(self, step: Step) -> None:
        arguments = [each.name if isinstance(each, Vector) else each for each in step.arguments]
        getattr(self, step.operation)(*arguments)
        self.nodes[-1].output[0] = step.result.name

    def node(self, kind: str, *inputs: Any, named: str = "", **attributes: Any) -> str:
        """Gives the name of its output. An input that is not a name is a constant, where a float is float32."""
        names = [each if isinstance(each, str) else self._tensor(each) for each in inputs]
        self.nodes.append(self.onnx.helper.make_node(kind, names, [named or f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def cast(self, x: str, dtype: Any) -> str:
        return self.node("Cast", x, to=self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def dense(self, x: str, matrix: Constant, biases: Constant, fan_in: int, fan_out: int) -> None:
        rows = self.node("Reshape", x, [0, -1, fan_in])
        self.node("Flatten", self.node("Add", self.node("MatMul", rows, matrix), biases))

    def relu(self, x: str) -> None:
        self.node("Relu", x)

    def tanh(self, x: str) -> None:
        self.node("Tanh", x)

    def sigmoid(self, x: str) -> None:
        self.node("Sigmoid", x)

    def square(self, x: str) -> None:
        self.node("Mul", x, x)

    def root(self, x: str) -> None:
        self.node("Sqrt", x)

    def clip(self, x: str, limit: int) -> None:
        self.node("Clip", x, -float(limit), float(limit))

    def scale(self, x: str, centres: Constant, factors: Constant) -> None:
        scaled = self.node("Mul", self.node("Sub", x, centres), factors)
        self.node("Where", self.node("IsNaN", scaled), 0.0, scaled)

    def normalise(self, x: str) -> None:
        centred = self.node("Sub", x, self.node("ReduceMean", x, [1]))
        variance = self.node("ReduceMean", self.node("Mul", centred, centred), [1])
        self.node("Div", centred, self.node("Sqrt", self.node("Add", variance, 1e-5)))

    def pick(self, x: str, places: Constant) -> None:
        self.node("Gather", x, places, axis=1)

    def add(self, first: str, second: str) -> None:
        self.node("Add", first, second)

    def join(self, first: str, second: str, length: int) -> None:
        self.node("Concat", first, second, axis=1)

    def convolve(self, x: str, filters: Constant, biases: Constant, *geometry: int) -> None:
        channels, height, width, side, stride, pad, rows, columns = geometry
        after = [max((count - 1) * stride + side - pad - n, 0) for count, n in ((rows, height), (columns, width))]
        maps = self.node("Reshape", x, [0, channels, height, width])
        self.node("Flatten", self.node("Conv", maps, filters, biases, strides=[stride] * 2, pads=[pad, pad, *after]))

    def look_up(self, x: str, keys: Constant, rows: Constant, inputs: int, count: int) -> None:
        """By a binary search, with a node for each halving."""
        key, every, node = self._key_of(x, inputs), self._tensor(keys), self.node
        at = node("Mul", key, 0)
        for power in reversed(range(count.bit_length())):
            probe = node("Min", node("Add", at, 1 << power), count - 1)
            at = node("Where", node("Greater", node("Gather", every, probe), key), at, probe)
        node("Gather", rows, node("Where", node("Equal", node("Gather", every, at), key), at, 0))

    def run_module(self, x: str, module: Any, shape: tuple[int, ...]) -> None:
        torch = import_torch()
        import_extra("onnxscript", "onnx")
        options = {"opset_version": OPSET, "dynamic_shapes": ({0: "batch"},), "verbose": False}
        try:
            made = torch.onnx.export(module, (torch.zeros(2, *shape),), dynamo=True, **options)
        except torch.onnx.OnnxExporterError as error:
            reason = str(error.__cause__ or error).splitlines()[0]
            raise OutplayError(f"PyTorch cannot write {type(module).__name__} as ONNX: {reason}") from error
        graph = self.onnx.compose.add_prefix(made.model_proto, "module/").graph
        self.node("Reshape", x, [0, *shape], named=graph.input[0].name)
        self.nodes += graph.node
        self.tensors += graph.initializer
        self.node("Reshape", graph.output[0].name, self.node("Concat", self.node("Shape", x, end=1), [-1], axis=0))

    def _key_of(self, x: str, inputs: int) -> str:
        """`table.key_of`. Products wrap as int64, shifts are of uint64, and the sum is by halves, which cannot wrap."""
        node = self.node

        def shifted(word: str, places: int) -> str:
            return self.cast(node("BitShift", self.cast(word, np.uint64), np.uint64(places), direction="RIGHT"), int)

        salts = np.arange(1, inputs + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        word = node("BitwiseXor", self._bits_of(x), salts.view(np.int64))
        for places, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            word = node("Mul", node("BitwiseXor", word, shifted(word, places)), factor - 2**64)
        word = node("Where", node("Equal", x, 0.0), 0, node("BitwiseXor", word, shifted(word, 31)))
        halves = shifted(word, 32), node("BitwiseAnd", word, 2**32 - 1)
        high, low = (node("ReduceSum", half, [1], keepdims=0) for half in halves)
        return node("BitwiseOr", shifted(node("Add", node("Mul", high, 2**32), low), 16), 1 << 47)

    def _bits_of(self, x: str) -> str:
        """Of each number as a float64. ONNX cannot reinterpret, so this works from the nearest power of two."""
        node, powers = self.node, 2.0 ** np.arange(_LEAST_EXPONENT, -_LEAST_EXPONENT)
        size = self.cast(node("Abs", x), np.float64)
        size = node("Where", node("Less", size, powers[-1]), node("Max", size, powers[0]), powers[0])
        exponent = self.cast(node("Round", node("Div", node("Log", size), np.float64(math.log(2)))), int)
        ratio = node("Div", size, node("Gather", powers, node("Sub", exponent, _LEAST_EXPONENT)))
        unit = node("Where", node("Less", ratio, np.float64(1)), np.float64(2**53), np.float64(2**52))
        fraction = self.cast(node("Mul", node("Sub", ratio, np.float64(1)), unit), int)
        bits = node("Add", node("Mul", node("Add", exponent, 1023), 2**52), fraction)
        return node("BitwiseOr", bits, node("Where", node("Less", x, 0.0), -(2**63), 0))

    def _tensor(self, values: Any) -> str:
        name = values.name if isinstance(values, Constant) else f"c{len(self.tensors)}"
        array = (
            values.values if isinstance(values, Constant) else np.float32(values) if type(values) is float else values
        )
        self.tensors.append(self.onnx.numpy_helper.from_array(np.asarray(array), name))
        return name
