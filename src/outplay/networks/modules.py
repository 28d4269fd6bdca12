"""Networks that PyTorch runs: convolutional ones, and a user's own module. Only running one imports PyTorch."""

import abc
import copy
import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError, import_extra, unknown
from outplay.native.devices import CPU, Device, beside
from outplay.native.linker import Bindings
from outplay.native.primitives import Floats
from outplay.networks import activations
from outplay.networks.dense import MOST_WEIGHTS
from outplay.networks.layout import ShapedLayout, compute, compute_nothing


def import_torch() -> Any:
    return import_extra("torch", "torch")


class TorchLayout(ShapedLayout):
    """The vector is the module's parameters, each flattened, in the order in which PyTorch lists them."""

    @abc.abstractmethod
    def build(self) -> Any:
        """A new `nn.Module`."""

    def bindings(self) -> Bindings:
        return {**super().bindings(), compute: compute_nothing}

    def runner(self, device: Device = CPU) -> ModuleRunner:
        return ModuleRunner(self, device)


class ModuleRunner:
    """A copy of a layout's module, for one thread, whose parameters are views of whichever vector it is given."""

    def __init__(self, layout: TorchLayout, device: Device) -> None:
        self._torch, self._shape = import_torch(), (-1, *layout.shape)
        self.module = layout.build().eval().to(device.place)
        self.parameters = list(self.module.parameters())
        self._held = self._torch.zeros(layout.weights, device=device.place)
        parts = self._held.split([parameter.numel() for parameter in self.parameters])
        for parameter, part in zip(self.parameters, parts, strict=True):
            parameter.data = part.view(parameter.shape)

    def __call__(self, weights: Floats, inputs: Floats) -> Floats:
        with self._torch.no_grad():
            return self.traced(weights, inputs).cpu().numpy()

    def traced(self, weights: Floats, inputs: Floats) -> Any:
        """The outputs as a tensor, a row for each row of `inputs`."""
        threads = self._torch.get_num_threads()
        if threads > 1:  # Its sums depend on their number, and Outplay shares out the work itself.
            self._torch.set_num_threads(1)
        self._held.copy_(beside(self._held, weights))
        batch = beside(self._held, inputs).float().contiguous().view(self._shape)
        return self.module(batch).reshape(len(inputs), -1)


class LayeredLayout(TorchLayout):
    """One of our own. Each layer has its weights, a row for each of its outputs, and then its biases."""

    @property
    @abc.abstractmethod
    def _layers(self) -> list[tuple[int, int]]:
        """Each layer's fan in and fan out."""

    @property
    def weights(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in self._layers)

    def is_bias(self) -> NDArray[np.bool_]:
        return np.concatenate([np.arange((fan_in + 1) * out) >= fan_in * out for fan_in, out in self._layers])

    def initial(self, rng: np.random.Generator) -> Floats:
        spreads = np.concatenate([np.full((fan_in + 1) * out, math.sqrt(2 / fan_in)) for fan_in, out in self._layers])
        return (rng.standard_normal(self.weights) * spreads * ~self.is_bias()).astype(np.float32)

    def scale_outputs(self, vector: Floats, factor: float) -> None:
        vector[-(self._layers[-1][0] + 1) * self.last :] *= factor

    def some_outputs(self, vector: Floats, wanted: slice) -> Floats:
        """The weights of the same network with only these outputs."""
        body, matrix, biases = np.split(vector, [-(self._layers[-1][0] + 1) * self.last, -self.last])
        return np.concatenate([body, matrix.reshape(self.last, -1)[wanted].ravel(), biases[wanted]])


@dataclass(frozen=True, init=False)
class Convolutional(LayeredLayout):
    """Convolutions, then dense layers.

    Args:
        shape: The input's channels, height and width. With two lengths there is one channel.
        last: The number of outputs.
        convolutions: For each, its channels, its kernel's side and its stride. A stride of 1 keeps the size, by
            padding with zeros.
        hidden: The sizes of the dense hidden layers.
        waves: Above 0, the dense layers see only this many by this many of each map's lowest cosine waves. That suits
            a few small objects on a background of zeros.
    """

    shape: tuple[int, ...]
    last: int
    convolutions: tuple[tuple[int, ...], ...]
    hidden: tuple[int, ...]
    activation: str
    waves: int
    kind = "convolutional"

    def __init__(
        self,
        shape: Iterable[int],
        last: int,
        convolutions: Iterable[Iterable[int]],
        hidden: Iterable[int] = (),
        activation: str = "relu",
        waves: int = 0,
    ) -> None:
        shape, hidden, stages = tuple(shape), tuple(hidden), tuple(map(tuple, convolutions))
        if len(shape) not in (2, 3):
            raise OutplayError(f"A convolution needs an input of shape (channels, height, width), not {shape}.")
        numbers = (*shape, last, waves + 1, *hidden, *(number for stage in stages for number in stage))
        if any(len(stage) != 3 for stage in stages) or not all(isinstance(n, int) and n >= 1 for n in numbers):
            raise OutplayError("Each convolution is (channels, kernel, stride), and every size is at least 1.")
        if activation not in activations.BY_NAME:
            raise unknown("activation", str(activation), activations.BY_NAME)
        vars(self).update(shape=(1, *shape)[-3:], last=last, convolutions=stages, hidden=hidden, activation=activation)
        vars(self)["waves"] = waves
        if self.weights > MOST_WEIGHTS:
            raise OutplayError(f"The network {self} has over {MOST_WEIGHTS:,} weights. Use larger strides.")

    def __str__(self) -> str:
        stages = [f"{channels}c{kernel}" for channels, kernel, _ in self.convolutions]
        stages += [f"{self.waves}w"] * bool(self.waves)
        return "-".join(["x".join(map(str, self.shape)), *stages, *map(str, (*self.hidden, self.last))])

    @functools.cached_property
    def _sides(self) -> list[int]:
        """Of the last convolution's maps."""
        sides = list(self.shape[1:])
        for _, kernel, stride in self.convolutions:
            sides = sides if stride == 1 else [(side - kernel) // stride + 1 for side in sides]
            if min(sides) < 1:
                raise OutplayError(f"An input of shape {self.shape} is too small for these convolutions.")
        return sides

    @functools.cached_property
    def _layers(self) -> list[tuple[int, int]]:
        channels, layers, places = self.shape[0], [], math.prod(self._sides)
        for wider, kernel, _ in self.convolutions:
            layers.append((channels * kernel**2, wider))
            channels = wider
        widths = (channels * (self.waves**2 or places), *self.hidden, self.last)
        return layers + list(zip(widths, widths[1:], strict=False))

    def with_outputs(self, count: int) -> Convolutional:
        return Convolutional(self.shape, count, self.convolutions, self.hidden, self.activation, self.waves)

    def initial(self, rng: np.random.Generator) -> Floats:
        vector = super().initial(rng)
        if self.waves and self.convolutions:  # Nearly flat filters answer alike wherever in a patch an object lies.
            (fan_in, channels), kernel = self._layers[0], self.convolutions[0][1]
            filters = vector[: fan_in * channels].reshape(-1, kernel**2)
            filters[:] = filters[:, :1] + filters / 5
        return vector

    def build(self) -> Any:
        nn, stages = import_torch().nn, []
        from outplay.networks.waves import Waves

        activation = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}[self.activation]
        for (fan_in, _), (channels, kernel, stride) in zip(self._layers, self.convolutions, strict=False):
            if stride == 1:
                stages.append(nn.ZeroPad2d(((kernel - 1) // 2, kernel // 2) * 2))
            stages += [nn.Conv2d(fan_in // kernel**2, channels, kernel, stride), activation()]
        stages.append(Waves(self.waves, *self._sides) if self.waves else nn.Flatten())
        for fan_in, fan_out in self._layers[len(self.convolutions) :]:
            stages += [nn.Linear(fan_in, fan_out), activation()]
        module, last = nn.Sequential(*stages[:-1]), import_torch().channels_last
        # With so few channels, PyTorch finds the first layer's gradient several times as fast in this order.
        module.register_forward_pre_hook(lambda _, given: given[0].contiguous(memory_format=last))
        return module


@dataclass(frozen=True)
class Custom(TorchLayout):
    """A user's `nn.Module`. A file holds its parameters and never its code, so loading needs the module again."""

    name: str
    shape: tuple[int, ...]
    last: int
    count: int
    module: Any = field(default=None, compare=False, repr=False)
    kind = "custom"

    def __post_init__(self) -> None:
        vars(self)["shape"] = tuple(self.shape)

    @classmethod
    def of(cls, module: Any, shape: Iterable[int]) -> Custom:
        """`module` takes a batch of inputs of this shape. It is copied, and always runs in eval mode."""
        torch, shape = import_torch(), tuple(shape)
        if not isinstance(module, torch.nn.Module):
            raise OutplayError(f"Expected a torch.nn.Module, not {module!r}.")
        module = copy.deepcopy(module).cpu().float().eval()
        try:
            last = module(torch.zeros(2, *shape)).reshape(2, -1).shape[1]
        except (RuntimeError, TypeError, ValueError, AttributeError) as error:
            raise OutplayError(
                f"The module must turn a batch of shape (n, *{shape}) into one tensor: {error}"
            ) from None
        if not (count := sum(parameter.numel() for parameter in module.parameters())):
            raise OutplayError("The module has no parameters to learn.")
        return cls(type(module).__name__, shape, last, count, module)

    def given(self, module: Any) -> Custom:
        """This layout, as read from a file, with its code."""
        if module is None:
            raise OutplayError(
                f"This was trained with a PyTorch module, {self.name}, whose code is not in the file. Open it in"
                f" Python, with network={self.name}(...)."
            )
        if (whole := Custom.of(module, self.shape)) != self:
            raise OutplayError(f"This needs a {self.name} with {self.count:,} parameters and {self.last} outputs.")
        return whole

    def __str__(self) -> str:
        return self.name

    @property
    def weights(self) -> int:
        return self.count

    def is_bias(self) -> NDArray[np.bool_]:
        named = self.module.named_parameters()
        return np.concatenate([np.full(parameter.numel(), name.endswith("bias")) for name, parameter in named])

    def initial(self, rng: np.random.Generator) -> Floats:
        return np.concatenate([parameter.detach().numpy().ravel() for parameter in self.module.parameters()])

    def build(self) -> Any:
        return copy.deepcopy(self.module)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "name": self.name, "shape": self.shape, "last": self.last, "count": self.count}
