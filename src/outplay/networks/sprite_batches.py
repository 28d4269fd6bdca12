"""Running a `Sprites` network on batches."""

import numpy as np

from outplay.native.devices import Device, beside
from outplay.native.primitives import Floats, Ints
from outplay.native.spreading import parts_of
from outplay.networks.batches import Batches, batches_for
from outplay.networks.sprites import Sprites
from outplay.networks.tracking import carry_back, digest, normalise, shrink


class SpriteBatches(Batches):
    """The pictures are digested on the device where they lie, and the dense layers are batches of their own."""

    def __init__(self, layout: Sprites, weights: Floats, capacity: int, device: Device, for_cases: Device) -> None:
        super().__init__(layout, weights, capacity, device, for_cases)
        self._split = split = layout.head.weights
        self._head = head = batches_for(layout.head, weights[:split], capacity, device, for_cases)
        self._features, self._cells, self._gradients, head.input_slopes = (
            for_cases.zeros((capacity, size), np.float32)
            for size in (layout.head.inputs, layout.cells, layout.weights - split, layout.head.inputs)
        )
        self.outputs, self.slopes, self._filters = head.outputs, head.slopes, for_cases.array(weights[split:].copy())
        rooms = for_cases.zeros((capacity if for_cases.is_gpu else 1, 2 * layout.room), np.float32)
        self._shared = self.job, self._cells, self._filters, rooms, self._features
        self._run_forward, self._run_backward = (
            for_cases.kernel(function, layout.tracking_bindings()) for function in (_forward, _backward)
        )

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        self._require_fit(source)
        self._head.weights[:] = self.weights[: self._split]
        self._filters[:] = beside(self._filters, self.weights[self._split :])
        self._run_forward(source, self.picks, *self._shared, parts=self.count)
        self._head.forward(self._features, np.arange(self.count))

    def backward(self) -> None:
        self._head.backward()
        self._run_backward(self._head.input_slopes, self._gradients, *self._shared, parts=self.count)
        self.gradient[: self._split] = self._head.gradient
        self.gradient[self._split :] = beside(self.gradient, self._gradients[: self.count].sum(0))


def _forward(
    source: Floats, picks: Ints, job: Ints, cells: Floats, filters: Floats, rooms: Floats, features: Floats
) -> int:
    for case in parts_of(job[0]):
        room = rooms[case % len(rooms)]
        shrink(source[picks[case]], cells[case], 0)
        digest(cells[case], 0, filters, 0, room, 0)
        normalise(room, 0, features[case], 0)
    return 0


def _backward(
    slopes: Floats, gradients: Floats, job: Ints, cells: Floats, filters: Floats, rooms: Floats, features: Floats
) -> int:
    """Making a case's maps again is quicker than fetching them from memory."""
    for case in parts_of(job[0]):
        room = rooms[case % len(rooms)]
        digest(cells[case], 0, filters, 0, room, 0)
        carry_back(slopes[case], features[case], cells[case], room, gradients[case])
    return 0
