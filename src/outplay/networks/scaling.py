"""Scaling a dense network's inputs. It folds into the first layer, so a saved agent takes its inputs as they come."""

import numpy as np

from outplay.native.devices import beside, library_of
from outplay.native.primitives import Floats
from outplay.networks.dense import Dense

Scaling = Floats  # A row of centres and a row of factors. The network sees (input - centre) * factor.


def unscaled(layout: Dense) -> Scaling:
    return np.repeat(np.array([[0], [1]], np.float32), layout.widths[0], 1)


def fold_block(block: Floats, scaling: Scaling) -> None:
    """In place, on the last two axes: a first layer's rows for its inputs, then its biases."""
    scaling = beside(block, scaling)
    block[..., :-1, :] *= scaling[1, :, None]
    block[..., -1, :] -= library_of(block).einsum("i,...ij->...j", scaling[0], block[..., :-1, :])


def folded(layout: Dense, vectors: Floats, scaling: Scaling) -> Floats:
    """Weights that do on raw inputs what these do on scaled ones."""
    fold_block(layout.blocks(vectors := library_of(vectors).asarray(vectors, copy=True))[0], scaling)
    return vectors


def unfolded(layout: Dense, vectors: Floats, scaling: Scaling) -> Floats:
    """The inverse of `folded`."""
    return folded(layout, vectors, np.stack([-scaling[0] * scaling[1], 1 / scaling[1]]))


class Spread:
    """What has been seen of each input of a network: `totals` is its count, sum, sum of squares, least and most."""

    def __init__(self, layout: Dense) -> None:
        self._layout = layout
        self.totals = np.repeat([[0], [0], [0], [np.inf], [-np.inf]], layout.sizes[0], 1)
        self.fractional = np.zeros(layout.sizes[0], bool)

    def add(self, observations: Floats) -> None:
        # By columns, since NumPy is slow to reduce down many short rows.
        seen = observations[:, : self._layout.inputs].reshape(-1, self._layout.sizes[0]).astype(np.float64, order="F")
        if len(seen):
            count, total, squares, least, most = self.totals
            sums = count + len(seen), total + seen.sum(0), squares + np.square(seen).sum(0)
            self.totals = np.stack([*sums, np.minimum(least, seen.min(0)), np.maximum(most, seen.max(0))])
            self.fractional = self.fractional | (seen != np.rint(seen)).any(0)

    def scaling(self) -> Scaling:
        """Towards a mean of 0 and a spread of 1. Flags stay as they are, and a rare value is not blown up."""
        count, total, squares, least, most = self.totals
        scaling = unscaled(self._layout)
        if count[0]:
            centre = total / count
            spread = np.maximum(np.sqrt(np.maximum(squares / count - centre**2, 0)), (most - least) / 5)
            spread = np.where(spread > 1e-4 * np.abs(centre), spread, np.maximum(np.abs(centre), 1))
            is_flag = ~self.fractional & (least >= -1) & (most <= 1)
            scaling[:, : len(centre)] = np.where(is_flag, 0, centre), np.where(is_flag, 1, 1 / spread)
        return scaling

    def state(self) -> dict[str, np.ndarray]:
        return {"totals": self.totals, "fractional": self.fractional}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.totals, self.fractional = state["totals"], state["fractional"]
