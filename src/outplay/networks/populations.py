"""Running many networks on the same table of inputs."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from outplay.errors import OutplayError
from outplay.native.kernel import Kernel
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense
from outplay.networks.graph import Graph
from outplay.networks.layout import BLOCK, FIRST_OUTPUT, INPUTS, MEMORY, OUTPUTS, Layout, compute
from outplay.networks.model import rows_of
from outplay.networks.modules import TorchLayout
from outplay.networks.table import Table
from outplay.resources import require_memory


def compute_all(layout: Layout, networks: Iterable[Any], inputs: ArrayLike) -> Floats:
    """Each network's outputs for each row of `inputs`, in an array of shape (networks, rows, outputs).

    Args:
        networks: A vector for each, as an optimiser's `ask` gives them.
        inputs: To a recurrent network, the rows are one sequence.
    """
    if not isinstance(layout, Dense | Graph | Table | TorchLayout):
        raise OutplayError(f"compute_all takes a layout such as op.Graph((2, 1)) or op.Dense((2, 1)), not {layout!r}.")
    cases, vectors = rows_of("inputs", inputs, layout.inputs), _vectors(networks)
    layout.check_each(vectors)
    if isinstance(layout, TorchLayout):
        module = layout.runner()
        return np.stack([module(vector, cases).copy() for vector in vectors])
    shape = len(vectors), len(cases), layout.outputs
    require_memory(4 * shape[0] * shape[1] * shape[2], "The result", "Give fewer rows at a time.")
    outputs, weights = np.empty(shape, np.float32), np.append(vectors, np.zeros(BLOCK, np.float32))
    units, active = np.zeros(layout.units + BLOCK, np.float32), np.zeros(layout.units, np.int32)
    _kernel_for(layout)(weights, vectors.shape[1], cases, units, active, outputs)
    return outputs


def _vectors(networks: Iterable[Any]) -> Floats:
    try:
        vectors = np.asarray(networks if isinstance(networks, np.ndarray) else list(networks), np.float32)
    except (TypeError, ValueError) as error:
        raise OutplayError(f"The networks must be numbers, in rows of equal length: {error}.") from None
    if vectors.ndim != 2 or not len(vectors):
        raise OutplayError(f"Give a row for each network, such as [vector], not an array of shape {vectors.shape}.")
    return vectors


@functools.lru_cache(32)
def _kernel_for(layout: Layout) -> Kernel:
    return Kernel(_compute_all, layout.bindings())


def _compute_all(weights: Floats, length: int, cases: Floats, units: Floats, active: Any, outputs: Floats) -> int:
    for network in range(len(outputs)):
        for case in range(len(cases)):
            for i in range(INPUTS):
                units[i] = cases[case, i]
            for i in range(MEMORY):
                units[INPUTS + i] = units[INPUTS + MEMORY + i] if case else 0
            compute(weights, network * length, units, active)
            for i in range(OUTPUTS):
                outputs[network, case, i] = units[FIRST_OUTPUT + i]
    return 0
