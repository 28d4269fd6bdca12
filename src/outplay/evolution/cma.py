"""CMA-ES (Hansen, 2016), and for many weights its diagonal form (Ros and Hansen, 2008).

The `cmaes` package adapts the distribution. Sampling is done here, a generation at a time and from the run's seed.
"""

import functools
import importlib.machinery
import importlib.util
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from outplay.errors import OutplayError
from outplay.evolution.optimiser import Optimiser, State
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout, Numbers
from outplay.resources import require_memory
from outplay.seeds import Purpose, generator
from outplay.settings import setting

_MOST_WEIGHTS_IN_FULL = 150  # Beyond this, a full covariance is slow to learn and to decompose.
_ADAPTED = "_mean", "_sigma", "_C", "_p_sigma", "_pc", "_g"  # All of a strategy that `tell` changes and reads again.
_WIDENING = 1.2  # After a generation in which all tie.
_WIDEST_ON_A_PLATEAU, _WIDEST = 4, 1e6  # In first step sizes.
_FINEST = 1e-7  # Relative to the mean: the resolution of float32.
_LONGEST_AXIS_RATIO = 1e7  # Its square is near the resolution of float64.


@dataclass(frozen=True)
class CMASettings:
    population: int = setting(32, "Candidates in each generation.", 4, 100_000)
    games: int = setting(4, "Games that each candidate plays. All candidates play the same ones.", 1, 1_000_000)
    step_size: float = setting(0.5, "The standard deviation of the first candidates. It then adapts.", 1e-12, 1e12)
    covariance: Literal["auto", "full", "diagonal"] = setting(
        "auto", f"`full` learns how weights go together. `auto` is `diagonal` above {_MOST_WEIGHTS_IN_FULL} weights."
    )


class CovarianceMatrixAdaptation(Optimiser):
    Settings = CMASettings

    def __init__(self, layout: Layout, settings: CMASettings, seed: int, start: Floats | None = None) -> None:
        super().__init__(layout, settings, seed, start)
        size, form = layout.weights, settings.covariance
        self._is_full = form == "full" or size == 1 or (form == "auto" and size <= _MOST_WEIGHTS_IN_FULL)
        require_memory(
            8 * size * (5 * settings.population + self._is_full * size * (2 * settings.population + 8)),
            "This population and its covariance",
            "Lower population or the network's size" + ", or set covariance=diagonal" * self._is_full + ".",
        )
        if start is not None and np.abs(start).max() > 1e30:
            raise OutplayError("start has a number beyond 1e30, which is too large for cma.")
        self._blas = ThreadpoolController()  # Its sums depend on the number of its threads, so it is held to one.
        self._generation = 0
        self._candidates: NDArray[np.float64] | None = None
        self._best = np.zeros(size, np.float32) if start is None else start.copy()  # Of the last generation.
        self._settled, self._settled_fitness = np.zeros((0, size), np.float32), -math.inf  # The best before a restart.
        self._begin(self._best)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        if isinstance(layout, Numbers):
            return {"population": 8 + int(3 * math.log(layout.weights)), "games": 1}
        return {"population": 16, "games": 1} if frugal else {}

    def ask(self) -> Floats:
        return self._sampled().astype(np.float32)

    def tell(self, fitness: NDArray[np.float64]) -> None:
        candidates, fitness = self._sampled(), np.asarray(fitness, np.float64)
        if fitness.shape != (len(candidates),):
            raise OutplayError(f"tell takes a fitness for each of {len(candidates)} candidates, not {fitness.shape}.")
        # NaN comes last. Candidates are drawn alike, so to break ties by their order is to break them at random.
        ranking = np.argsort(-fitness, kind="stable")
        self._best, self._candidates = candidates[ranking[0]].astype(np.float32), None
        self._generation += 1
        with self._blas.limit(limits=1, user_api="blas"):
            if (fitness == fitness[0]).all() or np.isnan(fitness).all():
                self._widen()
            else:
                self._strategy.tell([(candidates[index], rank) for rank, index in enumerate(ranking)])
                self._keep_in_range(float(fitness[ranking[0]]))

    def favourites(self) -> Floats:
        """The mean, the last generation's best, and after a restart the best that an earlier search settled on."""
        return np.vstack([self._strategy.mean, self._best, self._settled], dtype=np.float32)

    def state(self) -> State:
        own = {"best": self._best, "settled": self._settled, "axes": self._axes, "lengths": self._lengths}
        numbers = {"generation": np.array([self._generation]), "settled_fitness": np.array([self._settled_fitness])}
        return own | numbers | {name: np.array(getattr(self._strategy, name), ndmin=1) for name in _ADAPTED}

    def restore(self, state: State) -> None:
        self._best, self._settled, self._candidates = state["best"], state["settled"], None
        self._generation, self._settled_fitness = int(state["generation"][0]), float(state["settled_fitness"][0])
        for name in _ADAPTED:
            is_array = isinstance(getattr(self._strategy, name), np.ndarray)
            setattr(self._strategy, name, state[name].copy() if is_array else state[name].item())
        self._use_axes(state["axes"], state["lengths"])

    def _begin(self, mean: NDArray[Any]) -> None:
        kind = _from_cmaes("_cma", "CMA") if self._is_full else _from_cmaes("_sepcma", "SepCMA")
        self._strategy = kind(
            mean.astype(np.float64), self.settings.step_size, seed=0, population_size=self.settings.population
        )
        if not self._is_full:  # The package lets a large population's rate pass 1, which makes variances negative.
            self._strategy._cmu = min(self._strategy._cmu, 0.9 * (1 - self._strategy._c1))
        self._use_axes(np.eye(len(mean) * self._is_full), np.ones(len(mean)))

    def _use_axes(self, axes: NDArray[np.float64], lengths: NDArray[np.float64]) -> None:
        """The covariance's eigenvectors, of which the diagonal form has none, and the roots of its eigenvalues."""
        self._axes = self._strategy._B = np.ascontiguousarray(axes)
        self._lengths = self._strategy._D = lengths

    def _sampled(self) -> NDArray[np.float64]:
        if self._candidates is None:
            rng = generator(self._seed, Purpose.BREEDING, self._generation)
            steps = rng.standard_normal((self.settings.population, len(self._lengths))) * self._lengths
            if self._is_full:
                with self._blas.limit(limits=1, user_api="blas"):
                    steps = steps @ self._axes.T
            self._candidates = self._strategy.mean + self._strategy._sigma * steps
        return self._candidates

    def _widen(self) -> None:
        """A tie shows no direction, so the mean stays where it is, and the next generation looks further."""
        if self._strategy._sigma * self._lengths.max() < _WIDEST_ON_A_PLATEAU * self.settings.step_size:
            self._strategy._sigma *= _WIDENING

    def _keep_in_range(self, best_fitness: float) -> None:
        """Cap a step size that explodes, and start again from the mean once the distribution has collapsed."""
        strategy, first_size = self._strategy, self.settings.step_size
        variances, axes = np.linalg.eigh(strategy._C) if self._is_full else (strategy._C, self._axes)
        self._use_axes(axes, lengths := np.sqrt(np.maximum(variances, 0)))
        longest, finest = lengths.max(), _FINEST * max(np.abs(strategy.mean).max(), _FINEST * first_size)
        is_degenerate = not 1e-30 < longest < min(_LONGEST_AXIS_RATIO * lengths.min(), 1e30)
        if is_degenerate or strategy._sigma * longest < min(finest, first_size / 100):
            if best_fitness >= self._settled_fitness:
                self._settled, self._settled_fitness = self._best[None], best_fitness
            self._begin(strategy.mean)
        else:
            strategy._sigma = min(strategy._sigma, _WIDEST * first_size / longest)


@functools.cache
def _from_cmaes(module_name: str, class_name: str) -> Any:
    """Loads one module of the package. Importing the whole would import `scipy.stats`, which takes half a second."""
    package = importlib.util.find_spec("cmaes")
    spec = package and importlib.machinery.PathFinder.find_spec(module_name, package.submodule_search_locations)
    if not spec or not spec.loader:
        raise OutplayError("The method cma needs the package cmaes. Run `pip install cmaes`.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, class_name)
