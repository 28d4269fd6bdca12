"""A network that a reinforcement method trains."""

import math
from typing import Any

import numpy as np

from outplay.engine.hardware import THIS_CPU, Hardware
from outplay.native.devices import host
from outplay.native.primitives import Floats, Ints
from outplay.networks.batches import Batches, batches_for
from outplay.networks.dense import Dense
from outplay.networks.descent import Adam, State
from outplay.networks.layout import Layout
from outplay.networks.scaling import Spread, folded, unfolded

_MOST_NUMBERS_NOTICED = 20_000


def annealed(settings: Any, steps: int) -> float:
    """The step size. It falls as one over the square root of the moves, so it suits a run of any length."""
    return settings.rate / math.sqrt(1 + 3 * steps / settings.annealing)


class Pupil:
    """It learns on inputs and values of about the size of 1, and plays with those scalings folded into its weights."""

    def __init__(
        self,
        layout: Layout,
        start: Floats | None,
        batch: int,
        rng: np.random.Generator,
        last_layer: float,
        hardware: Hardware = THIS_CPU,
    ) -> None:
        """`start` is as an agent has it. Without it the weights are random, and the last layer's are scaled."""
        weights = layout.initial(rng) if start is None else start
        if start is None:
            layout.scale_outputs(weights, last_layer)
        self.layout, self._is_unscaled, self._output_scale = layout, start is not None, 1.0
        self.batches: Batches = batches_for(layout, weights, batch, hardware.device, hardware.for_games)
        self.adam = Adam(
            self.batches.weights, self.batches.gradient, (0.9, 0.99), 1e-7, longest=1.0, device=hardware.device
        )
        self._spread = Spread(layout) if isinstance(layout, Dense) else None
        self._total, self._summed, self._notices = np.zeros(layout.weights), 0.0, 0

    def prepare(self, source: Floats) -> None:
        """Compile now."""
        self.batches.forward(source, np.zeros(0, np.int64))
        self.batches.backward()

    def descend(self, rate: float) -> None:
        self.batches.backward()
        self.adam.step(rate)

    def notice(self, source: Floats, rows: Ints, output_scale: float = 1.0) -> None:
        """Call this each round. An output of 1 stands for `output_scale`, and the rows inform the inputs' scaling."""
        self._output_scale, self._notices = float(output_scale), self._notices + 1
        if self._spread and self._notices % (1 + self._notices // 4).bit_length() ** 2 == 0:  # Ever more rarely.
            self._spread.add(host(source[rows[:: 1 + len(rows) * source.shape[1] // _MOST_NUMBERS_NOTICED]]))
            self.batches.scaling[:] = self._spread.scaling()
        if self._is_unscaled:
            self._is_unscaled, weights = False, host(self.batches.weights)
            self.layout.scale_outputs(weights, 1 / output_scale)
            if isinstance(self.layout, Dense):
                weights = unfolded(self.layout, weights, self.batches.scaling)
            self.batches.weights[:] = self.batches.device.array(weights)

    def see_as(self, other: Pupil) -> None:
        """Scale inputs as another does, in place of `notice`."""
        self.batches.scaling[:] = other.batches.scaling

    def for_play(self) -> Floats:
        """The weights as an agent takes them. They also count towards the average."""
        layout, weights = self.layout, host(self.batches.weights)
        weights = folded(layout, weights, self.batches.scaling) if isinstance(layout, Dense) else weights.copy()
        layout.scale_outputs(weights, self._output_scale)
        self._total += weights
        self._summed += 1
        return weights

    def average_and_latest(self, carried: float = 0.0) -> Floats:
        """The noise of descent cancels in the average, as if the step size had fallen.

        It is over the rounds since the last call, and the share of the one before that was `carried` over.
        """
        latest = self.for_play()
        both = np.stack([self._total / self._summed, latest]).astype(np.float32)
        self._total, self._summed = self._total * carried, self._summed * carried
        return both

    def state(self) -> State:
        numbers = np.array([self._output_scale, self._notices, self._is_unscaled, self._summed])
        return (
            self.adam.state()
            | (self._spread.state() if self._spread else {})
            | {"numbers": numbers, "total": self._total.copy()}
        )

    def restore(self, state: State) -> None:
        self.adam.restore(state)
        self._total[:] = state["total"]
        scale, notices, is_unscaled, self._summed = state["numbers"].tolist()
        self._output_scale, self._notices, self._is_unscaled = scale, int(notices), bool(is_unscaled)
        if self._spread:
            self._spread.restore(state)
            self.batches.scaling[:] = self._spread.scaling()
