"""CMA-ES (Hansen, 2016), and for many weights its diagonal form (Ros and Hansen, 2008).

The `cmaes` package adapts the distribution. Sampling is done here, in mirrored pairs and from the run's seed. Games
often tie, so candidates that tie share their weight, and a search in which most tie for first place is widened.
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

_ADAPTED = "_mean", "_sigma", "_C", "_p_sigma", "_pc", "_g"  # All of a strategy that `tell` changes and reads again.
_PLATEAU = 0.75  # The share of the candidates that must tie for first place.
_WIDENING, _WIDEST_ON_A_PLATEAU = 1.2, 4
# In first step sizes. Scaling up a network leaves its moves alone and steadies them, so selection does that for ever.
_WIDEST, _WIDEST_FOR_A_NETWORK = 1e6, 100
_FINEST = 1e-7  # Relative to the mean: the resolution of float32.
_LONGEST_AXIS_RATIO = 1e7  # Its square is near the resolution of float64.
_RECENCY = 4  # The average of the means is mostly that of the last 1 / _RECENCY of the run.
_YOUTH = 20  # Generations. After them, a network that beats the mean is more likely to be lucky than better.


@dataclass(frozen=True)
class CMASettings:
    population: int = setting(32, "Candidates in each generation.", 4, 100_000)
    games: int = setting(4, "Games that each candidate plays. All candidates play the same ones.", 1, 1_000_000)
    step_size: float = setting(0.5, "The standard deviation of the first candidates. It then adapts.", 1e-12, 1e12)
    covariance: Literal["full", "diagonal"] = setting(
        "full", "`full` learns how weights go together. `diagonal` is cheaper, and the default for many weights."
    )


class CovarianceMatrixAdaptation(Optimiser):
    Settings = CMASettings

    def __init__(self, layout: Layout, settings: CMASettings, seed: int, start: Floats | None = None) -> None:
        super().__init__(layout, settings, seed, start)
        size = layout.weights
        self._is_full, self._is_network = settings.covariance == "full" or size == 1, not isinstance(layout, Numbers)
        require_memory(
            8 * size * (5 * settings.population + self._is_full * size * (2 * settings.population + 8)),
            "This population and its covariance",
            "Lower population or the network's size" + ", or set covariance=diagonal" * self._is_full + ".",
        )
        # Not all zeros, where a network with a hidden layer can play just like its mirror image.
        start = layout.initial(generator(seed, Purpose.WEIGHTS)) if start is None else start.copy()
        if np.abs(start).max() > 1e30:
            raise OutplayError("start has a number beyond 1e30, which is too large for cma.")
        self._blas = ThreadpoolController()  # Its sums depend on the number of its threads, so it is held to one.
        self._generation = 0
        self._candidates: NDArray[np.float64] | None = None
        self._best, self._average = start, start.astype(np.float64)  # The best is that of the last generation.
        self._settled, self._settled_fitness = np.zeros((0, size), np.float32), -math.inf  # The best before a restart.
        self._begin(start)

    @classmethod
    def defaults(cls, layout: Layout, frugal: bool) -> dict[str, Any]:
        # A full covariance pays for as long as updating it costs less than a generation's games.
        is_small = layout.weights <= (150 if frugal else 64)
        form: dict[str, Any] = {"covariance": "full" if is_small else "diagonal"}
        if isinstance(layout, Numbers):
            return form | {"population": 8 + 2 * int(1.5 * math.log(layout.weights)), "games": 1}
        if layout.weights > 1000:
            form["step_size"] = 0.1
        return form | ({"population": 16, "games": 1} if frugal else {} if is_small else {"population": 64})

    def ask(self) -> Floats:
        return self._sampled().astype(np.float32)

    def tell(self, fitness: NDArray[np.float64]) -> None:
        candidates, fitness = self._sampled(), np.asarray(fitness, np.float64)
        if fitness.shape != (len(candidates),):
            raise OutplayError(f"tell takes a fitness for each of {len(candidates)} candidates, not {fitness.shape}.")
        fitness = np.where(np.isnan(fitness), -np.inf, fitness)
        ranking = np.argsort(-fitness, kind="stable")
        ranked = fitness[ranking]
        self._best, self._candidates = candidates[ranking[0]].astype(np.float32), None
        self._generation += 1
        with self._blas.limit(limits=1, user_api="blas"):
            if ranked[0] > ranked[-1]:
                self._weigh(ranking, ranked)
                self._strategy.tell([(candidates[index], rank) for rank, index in enumerate(ranking)])
            if ranked[0] == ranked[int(_PLATEAU * (len(ranked) - 1))]:
                self._widen()
            self._keep_in_range(float(ranked[0]))
        self._average = self._average + (self._strategy.mean - self._average) * (
            _RECENCY / (self._generation + _RECENCY - 1)
        )

    def favourites(self) -> Floats:
        """The mean, the last generation's best, and the best from before any restart.

        For a network, they follow the average of the recent means, in which the luck of the games cancels.
        """
        average = [self._average] * self._is_network
        best = [self._best] * (not self._is_network or self._generation <= _YOUTH)
        return np.vstack([*average, self._strategy.mean, *best, self._settled], dtype=np.float32)

    def state(self) -> State:
        return {
            "generation": np.array([self._generation]),
            "best": self._best,
            "average": self._average,
            "settled": self._settled,
            "settled_fitness": np.array([self._settled_fitness]),
            "axes": self._axes,
            "lengths": self._lengths,
            **{name: np.array(getattr(self._strategy, name), ndmin=1) for name in _ADAPTED},
        }

    def restore(self, state: State) -> None:
        self._generation, self._candidates = int(state["generation"][0]), None
        self._best, self._average = state["best"], state["average"]
        self._settled, self._settled_fitness = state["settled"], float(state["settled_fitness"][0])
        for name in _ADAPTED:
            is_array = isinstance(getattr(self._strategy, name), np.ndarray)
            setattr(self._strategy, name, state[name].copy() if is_array else state[name].item())
        self._use_axes(state["axes"], state["lengths"])

    def _begin(self, mean: NDArray[Any]) -> None:
        kind = _from_cmaes("_cma", "CMA") if self._is_full else _from_cmaes("_sepcma", "SepCMA")
        population = self.settings.population
        self._strategy = strategy = kind(
            mean.astype(np.float64), self.settings.step_size, seed=0, population_size=population
        )
        if not self._is_full:  # The package lets a large population's rate pass 1, which makes variances negative.
            strategy._cmu = min(strategy._cmu, 0.9 * (1 - strategy._c1))
        self._by_rank = np.pad(strategy._weights, (0, population - len(strategy._weights)))
        self._use_axes(np.eye(len(mean) * self._is_full), np.ones(len(mean)))

    def _use_axes(self, axes: NDArray[np.float64], lengths: NDArray[np.float64]) -> None:
        """The covariance's eigenvectors, of which the diagonal form has none, and the roots of its eigenvalues."""
        self._axes = self._strategy._B = np.ascontiguousarray(axes)
        self._lengths = self._strategy._D = lengths

    def _sampled(self) -> NDArray[np.float64]:
        if self._candidates is None:
            rng, population = generator(self._seed, Purpose.BREEDING, self._generation), self.settings.population
            steps = rng.standard_normal(((population + 1) // 2, len(self._lengths))) * self._lengths
            if self._is_full:
                with self._blas.limit(limits=1, user_api="blas"):
                    steps = steps @ self._axes.T
            self._candidates = self._strategy.mean + self._strategy._sigma * np.vstack([steps, -steps])[:population]
        return self._candidates

    def _weigh(self, ranking: NDArray[np.intp], ranked: NDArray[np.float64]) -> None:
        """Give candidates that tie the same weight, so that a pair that ties leaves the mean where it is."""
        _, tie, sizes = np.unique(ranked, return_inverse=True, return_counts=True)
        pull, push = ((np.bincount(tie, part(self._by_rank, 0)) / sizes)[tie] for part in (np.maximum, np.minimum))
        self._strategy._weights, self._strategy._mu = np.where(pull > 0, pull, push), np.count_nonzero(pull)
        # The step size is judged against how far these weights would move the mean by chance, given that pairs cancel.
        pairs = (len(ranking) + 1) // 2
        net_pull = np.bincount(ranking % pairs, np.where(ranking < pairs, pull, -pull))
        self._strategy._mu_eff = 1 / max(float(net_pull @ net_pull), 1e-6)

    def _widen(self) -> None:
        """On a plateau, look further: for a way off it or, if it is the top, for its edges, to keep away from them."""
        strategy, first_size = self._strategy, self.settings.step_size
        spread = strategy._sigma * self._lengths.max()
        if spread >= max(_WIDEST_ON_A_PLATEAU * first_size, np.abs(strategy.mean).max()):
            return
        if self._is_network and spread * _WIDENING > _WIDEST_FOR_A_NETWORK * first_size:
            strategy._mean /= _WIDENING  # Only the ratios of such large weights matter, so this has the same effect.
        else:
            strategy._sigma *= _WIDENING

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
            widest = _WIDEST_FOR_A_NETWORK if self._is_network else _WIDEST
            strategy._sigma = min(strategy._sigma, widest * first_size / longest)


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
