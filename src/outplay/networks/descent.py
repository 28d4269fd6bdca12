"""Rules for stepping down a gradient."""

import math

import numpy as np

from outplay.native.devices import CPU, Device, copied, library_of
from outplay.native.primitives import (
    NO_GPU,
    WIDTH,
    Floats,
    gpu_thread,
    load_vector,
    multiply_add,
    splat,
    store_vector,
    vector_sqrt,
)
from outplay.native.spreading import parts_of
from outplay.networks.batches import padded

State = dict[str, np.ndarray]
_RATE, _SMOOTHING, _SQUARE_SMOOTHING, _EPSILON, _LONGEST, _KEPT = range(6)  # Places in Adam's numbers.


class SGD:
    """Stochastic gradient descent, with optional momentum."""

    def __init__(self, weights: Floats, gradient: Floats, momentum: float = 0.0) -> None:
        self._weights, self._gradient, self._momentum = weights, gradient, momentum
        self._velocity = np.zeros_like(weights)

    def step(self, rate: float) -> None:
        self._velocity *= self._momentum
        self._velocity += self._gradient
        self._weights -= np.float32(rate) * self._velocity

    def state(self) -> State:
        return {"weights": self._weights.copy(), "velocity": self._velocity.copy()}

    def restore(self, state: State) -> None:
        self._weights[:], self._velocity[:] = state["weights"], state["velocity"]


class Adam:
    """Adam (Kingma and Ba, 2015). It changes `weights` in place, and both arrays come from `batches.padded`.

    Args:
        longest: A longer gradient is first shortened to this length.
        decay: Each step also shrinks the weights by this times the rate (Loshchilov and Hutter, 2019).
    """

    def __init__(
        self,
        weights: Floats,
        gradient: Floats,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
        longest: float = math.inf,
        decay: float = 0.0,
        device: Device = CPU,
    ) -> None:
        self._arrays = {"weights": weights, **{name: padded(len(weights), device) for name in ("mean", "square")}}
        self._betas, self._epsilon, self._decay, self.steps = betas, epsilon, decay, 0
        self._numbers, self._device, self._gradient = np.array([0, *betas, 0, longest, 1]), device, gradient
        self._given, self._sums = device.array(self._numbers), padded(WIDTH, device)
        arrays = *self._arrays.values(), gradient, self._given, self._sums
        self._run = device.kernel(_adam).bind(*arrays, parts=len(weights))

    def step(self, rate: float) -> None:
        self.steps += 1
        mean_share, square_share = 1 - self._betas[0] ** self.steps, math.sqrt(1 - self._betas[1] ** self.steps)
        numbers = self._numbers
        numbers[_RATE], numbers[_EPSILON] = rate * square_share / mean_share, self._epsilon * square_share
        numbers[_KEPT] = 1 - rate * self._decay
        if self._device.is_gpu:
            self._given[:] = self._device.array(numbers)
            self._sums[0] = library_of(self._gradient).linalg.vector_norm(self._gradient)
        self._run()

    def state(self) -> State:
        return {name: copied(array) for name, array in self._arrays.items()} | {"steps": np.array([self.steps])}

    def restore(self, state: State) -> None:
        for name, array in self._arrays.items():
            array[:] = self._device.array(state[name])
        self.steps = int(state["steps"][0])


def _adam(weights: Floats, means: Floats, squares: Floats, gradient: Floats, numbers: np.ndarray, sums: Floats) -> int:
    length = _length(gradient, sums) if numbers[_LONGEST] < np.inf else 0.0
    shorten = splat(numbers[_LONGEST] / length if length > numbers[_LONGEST] else 1.0)
    rate, epsilon, kept = splat(numbers[_RATE]), splat(numbers[_EPSILON]), splat(numbers[_KEPT])
    share, square_share = splat(1 - numbers[_SMOOTHING]), splat(1 - numbers[_SQUARE_SMOOTHING])
    for part in parts_of((len(weights) + WIDTH - 1) // WIDTH):
        at = part * WIDTH
        # The tiny term keeps an idle weight's averages from decaying to denormals, which some processors crawl on.
        slope = multiply_add(load_vector(gradient, at), shorten, splat(1e-17))
        mean, square = load_vector(means, at), load_vector(squares, at)
        mean, square = (
            multiply_add(slope - mean, share, mean),
            multiply_add(slope * slope - square, square_share, square),
        )
        store_vector(means, at, mean)
        store_vector(squares, at, square)
        store_vector(weights, at, load_vector(weights, at) * kept - rate * mean / (vector_sqrt(square) + epsilon))
    return 0


def _length(gradient: Floats, sums: Floats) -> float:
    if gpu_thread() != NO_GPU:
        return float(sums[0])  # Found beforehand, by all of its threads together.
    squares = splat(0.0)
    for at in range(0, len(gradient), WIDTH):
        squares = multiply_add(load_vector(gradient, at), load_vector(gradient, at), squares)
    store_vector(sums, 0, squares)
    total = 0.0
    for lane in range(WIDTH):
        total += sums[lane]
    return math.sqrt(total)
