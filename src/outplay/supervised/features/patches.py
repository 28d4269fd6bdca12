"""Patches (Coates et al., 2011): how much of each common small pattern there is in each region of a picture.

The patterns are clusters of whitened patches. Their responses are pooled, and reduced to their principal components.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outplay.errors import OutplayError
from outplay.native.primitives import Floats
from outplay.networks.export.program import Program, Vector
from outplay.supervised.chunks import Chunks
from outplay.supervised.features.front_end import FrontEnd
from outplay.supervised.features.pca import projection
from outplay.supervised.method import Arrays, Problem

_PATTERNS, _REGIONS = 32, 5  # There are this many regions each way.
_PATCHES, _CLUSTERING_STEPS = 30_000, 10
_WHITENING = 0.5
_PICTURES_AT_ONCE = 8  # Their responses fit the processor's cache.


class Patches(FrontEnd):
    title = "Patterns that are sought in each picture"

    @classmethod
    def sizes(cls, problem: Problem) -> tuple[int, int]:
        if not problem.picture:
            raise OutplayError("The patches features need pictures. Use pca, kmeans or autoencoder.")
        return min(256, max(problem.examples // 10, 8)), _PATTERNS * _REGIONS**2

    def fit(self, sample: Floats, rng: np.random.Generator, chunks: Chunks) -> Arrays:
        windows = self._windows(sample)
        places = rng.integers(windows.shape[3:], size=(_PATCHES, 3)).T
        patches = windows[..., places[0], places[1], places[2]].reshape(-1, _PATCHES).T
        filters = _filters(patches, rng)
        pooled = chunks.map(lambda part: self._pooled(sample[part], filters), len(sample), 256)
        return {"filters": filters} | projection(pooled, self.size, _WHITENING, rng)

    def apply(self, found: Arrays, inputs: Floats) -> Floats:
        return (self._pooled(inputs, found["filters"]) - found["centre"]) @ found["axes"]

    def patterns(self, found: Arrays) -> Floats:
        return found["filters"].reshape(-1, *self._windows(np.zeros((1, self.inputs), np.float32)).shape[:3])

    def describe(self, found: Arrays, program: Program, x: Vector) -> Vector:
        assert self.picture
        x, shape = program.convolve(x, self.picture, self.patterns(found), 0, self._patch_and_stride()[1], False)
        pooled = program.dense(program.apply("relu", x), np.kron(*map(_regions, shape[1:])))
        return program.dense(program.scale(program.apply("root", pooled), found["centre"], 1), found["axes"])

    def _patch_and_stride(self) -> tuple[int, int]:
        assert self.picture
        side = min(self.picture[1:])
        return min(max(side // 5, 3), 12), max(side // 24, 1)

    def _windows(self, inputs: Floats) -> Floats:
        """A view by (channel, row in the patch, column in the patch, picture, row, column)."""
        assert self.picture
        patch, stride = self._patch_and_stride()
        windows = sliding_window_view(inputs.reshape(-1, *self.picture), (patch, patch), (2, 3))
        return windows[:, :, ::stride, ::stride].transpose(1, 4, 5, 0, 2, 3)

    def _pooled(self, inputs: Floats, filters: Floats) -> Floats:
        windows = self._windows(inputs)
        pooling = np.kron(*map(_regions, windows.shape[4:]))
        pooled = np.empty((len(inputs), len(filters), _REGIONS**2), np.float32)
        for start in range(0, len(inputs), _PICTURES_AT_ONCE):
            part = slice(start, start + _PICTURES_AT_ONCE)
            responses = filters @ windows[:, :, :, part].reshape(filters.shape[1], -1)
            sums = np.maximum(responses, 0, out=responses).reshape(-1, len(pooling)) @ pooling
            pooled[part] = sums.reshape(len(filters), -1, _REGIONS**2).swapaxes(0, 1)
        return np.sqrt(pooled).reshape(len(inputs), -1)


def _regions(length: int) -> Floats:
    """By (place, region): overlapping triangles, so that a small shift makes a small change."""
    places = (np.arange(length) + 0.5) * _REGIONS / length - 0.5
    return np.maximum(1 - np.abs(places[:, None] - np.arange(_REGIONS)), 0).astype(np.float32)


def _filters(patches: Floats, rng: np.random.Generator) -> Floats:
    """Spherical k-means on whitened patches. Each row includes the whitening, so it applies to raw ones."""
    centring = np.eye(patches.shape[1], dtype=np.float32) - np.float32(1 / patches.shape[1])
    patches = patches @ centring
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = (axes / np.sqrt(np.abs(variances) + variances.mean() + 1e-12)) @ axes.T
    patches = patches @ whitening
    centres = rng.standard_normal((_PATTERNS, patches.shape[1]), np.float32)
    for _ in range(_CLUSTERING_STEPS):
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        likeness = patches @ centres.T
        centres += (likeness * (likeness == likeness.max(1, keepdims=True))).T @ patches
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return (centres @ whitening @ centring).astype(np.float32)
