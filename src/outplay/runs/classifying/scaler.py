"""Bringing numbers to a size that suits learning, and noticing when they are pictures."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.native.primitives import Floats
from outplay.networks.export.program import Program, Vector
from outplay.runs.archive import Arrays
from outplay.supervised.method import Picture

_FARTHEST = 8  # In spreads. An outlier counts as no more than this.
_LEAST_SIDE, _MOST_CHANNELS, _LIKENESS = 8, 4, 0.2
_PICTURES_TO_STUDY = 300


@dataclass(frozen=True)
class Scaler:
    """Each input is `(number - centre) * factor`, and one that is missing counts as the centre.

    `order` lists the numbers that become inputs, where a picture's channels have to be brought to the front.
    """

    centre: NDArray[Any]
    factor: NDArray[Any]
    order: NDArray[Any]

    @classmethod
    def of(cls, sample: NDArray[Any], shape: tuple[int, ...]) -> tuple[Scaler, Picture | None]:
        """A picture's pixels share a scale, from 0 to 1. Columns each get their own, and flags stay as they are."""
        picture, order = _picture(sample[:_PICTURES_TO_STUDY], shape)
        if picture:
            least, most = float(np.nanmin(sample)), float(np.nanmax(sample))
            usual = float(np.nanmedian(sample[:_PICTURES_TO_STUDY]))  # The background, which is best at 0.
            centre, factor = np.array([usual], np.float32), np.array([1 / (most - least)], np.float32)
            return cls(centre, factor, order), picture
        values = sample.astype(np.float64)
        is_known = ~np.isnan(values)
        counts = np.maximum(is_known.sum(0), 1)
        centre = np.nansum(values, 0) / counts
        spread = np.sqrt(np.nansum(np.square(values - centre), 0) / counts)
        is_flag = ((values == 0) | (values == 1)).all(0) & (spread > 0)
        factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12 * np.abs(centre))
        return cls(centre, np.where(is_flag, 2, factor), order), None

    def arrays(self) -> Arrays:
        return dict(vars(self))

    def __call__(self, numbers: NDArray[Any]) -> Floats:
        values = np.subtract(numbers[:, self.order] if len(self.order) else numbers, self.centre)
        values *= self.factor
        if numbers.dtype.kind == "f":
            values[np.isnan(values)] = 0
        return np.clip(values, -_FARTHEST, _FARTHEST, out=values).astype(np.float32, copy=False)

    def describe(self, program: Program, x: Vector) -> Vector:
        """The same, as steps of a program to export."""
        x = program.pick(x, self.order) if len(self.order) else x
        return program.clip(program.scale(x, self.centre, self.factor), _FARTHEST)


def _picture(sample: NDArray[Any], shape: tuple[int, ...]) -> tuple[Picture | None, NDArray[np.int64]]:
    """Pictures are known by neighbours that vary together, both across and down. A flat row may be a square one."""
    order, side = np.zeros(0, np.int64), math.isqrt(shape[0])
    if len(shape) == 3 and shape[2] <= _MOST_CHANNELS < shape[0]:
        order, shape = np.arange(math.prod(shape)).reshape(shape).transpose(2, 0, 1).ravel(), (shape[2], *shape[:2])
    is_flat = shape == (side * side,)
    shape = (1, side, side) if is_flat else (1, *shape) if len(shape) == 2 else shape
    if len(shape) == 3 and shape[0] <= _MOST_CHANNELS and min(shape[1:]) >= _LEAST_SIDE:
        values = np.nan_to_num((sample[:, order] if len(order) else sample).astype(np.float64))
        spreads, values = values.std(0), values - values.mean(0)
        across, down, far = (_likeness(values, step) for step in (1, shape[2], shape[2] // 2))
        # Columns in different units, or samples of one smooth curve, are no picture.
        is_even = spreads.max() < 10 * np.quantile(spreads, 0.75)
        if min(across, down) > _LIKENESS and (not is_flat or (down > far + 0.1 and is_even)):
            return (shape[0], shape[1], shape[2]), order
    return None, order[:0]


def _likeness(centred: NDArray[Any], step: int) -> float:
    return float((centred[:, step:] * centred[:, :-step]).sum() / (np.square(centred).sum() or 1))
