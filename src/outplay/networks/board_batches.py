"""Running a `Board` network on batches."""

from collections.abc import Callable

from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats, Ints, clear
from outplay.networks.batches import Batches, padded
from outplay.networks.board import Board
from outplay.networks.sliding import backward, forward
from outplay.resources import require_memory


class BoardBatches(Batches):
    def __init__(self, layout: Board, weights: Floats, capacity: int) -> None:
        require_memory(12 * capacity * layout.units, "A batch", "Lower its size, or the network's.")
        super().__init__(layout, weights, capacity)
        plan, lines, tables, self._entries, result, scratch, size = layout.wiring(capacity)
        self._shared = self.weights, padded(size), plan, lines, tables, self.job, result, scratch
        self._source: Floats | None = None
        self._run_backward: Callable[[], int] | None = None

    def _forward(self, source: Floats, steps: Ints | None) -> None:
        if source is not self._source:
            self._require_fit(source)
            arrays = source, self.picks, self._entries, self.outputs.ravel()
            self._source, self._run_forward = source, _FORWARD.bind(*arrays, *self._shared)
        self._run_forward()

    def backward(self) -> None:
        if not self._run_backward:
            arrays = self.slopes.ravel(), padded(len(self._shared[1])), self.gradient
            self._run_backward = _BACKWARD.bind(*arrays, *self._shared)
        self._run_backward()


def _forward(
    source: Floats,
    picks: Ints,
    entries: Ints,
    outputs: Floats,
    weights: Floats,
    units: Floats,
    plan: Ints,
    lines: Ints,
    tables: Ints,
    job: Ints,
    result: int,
    scratch: int,
) -> int:
    for case in range(job[0]):
        for i in range(source.shape[1]):
            units[entries[case, i]] = source[picks[case], i]
    forward(weights, 0, units, plan, lines, tables, job[0], scratch)
    for j in range(len(outputs) // len(picks) * job[0]):
        outputs[j] = units[result + j]
    return 0


def _backward(
    given: Floats,
    slopes: Floats,
    gradient: Floats,
    weights: Floats,
    units: Floats,
    plan: Ints,
    lines: Ints,
    tables: Ints,
    job: Ints,
    result: int,
    scratch: int,
) -> int:
    clear(slopes, result)
    clear(gradient, len(gradient))
    for j in range(len(given)):
        slopes[result + j] = given[j]
    backward(weights, units, slopes, gradient, plan, lines, tables, job[0], scratch)
    return 0


_FORWARD, _BACKWARD = Kernel(_forward), Kernel(_backward)
