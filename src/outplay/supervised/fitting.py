"""Methods that are fitted in one go. Each iteration tries another setting, and validation picks the best."""

import abc
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, ClassVar

import numpy as np

from outplay.engine.threads import Brake
from outplay.errors import import_extra
from outplay.native.primitives import Floats, Ints
from outplay.seeds import Purpose, generator
from outplay.supervised.chunks import Chunks
from outplay.supervised.method import Arrays, Lesson, Method, Problem

_EXAMPLES_TO_CHECK = 500
_MANY_PIXELS = 200


class Fitting(Method):
    """What scikit-learn fits is turned into arrays, so that a saved model holds no code and needs no scikit-learn."""

    module: ClassVar[str | None] = None

    def __init__(self, problem: Problem, layout: None, settings: Any, seed: int, chunks: Chunks) -> None:
        super().__init__(problem, layout, settings, seed, chunks)
        self._library: Any = self.module and import_extra(self.module, "sklearn")
        self._model: Arrays = {}

    def is_finished(self, iterations: int) -> bool:
        return iterations >= len(self._trials())

    def iterate(self, lesson: Lesson, iteration: int) -> tuple[float, int]:
        value, count = self._trials()[iteration - 1]
        order = generator(self._seed, Purpose.BATCHES).permutation(len(lesson.labels))
        # One of each class comes first, so that any share of the examples has them all.
        leaders = order[np.unique(lesson.labels[order], return_index=True)[1]]
        picks = np.concatenate([leaders, order[~np.isin(order, leaders)]])[: max(count, len(leaders))]
        inputs, labels = lesson.rows(picks), lesson.labels[picks]
        self._model = _stoppably(lambda: self._fit(inputs, labels, value), self._chunks.brake)
        last = slice(-_EXAMPLES_TO_CHECK, None)
        guesses = self.probabilities(self._model, None, inputs[last], self.problem.classes).argmax(1)
        return float((guesses == labels[last]).mean()), len(picks)

    def models(self) -> list[Arrays]:
        return [self._model]

    @abc.abstractmethod
    def _trials(self) -> list[tuple[Any, int]]:
        """For each iteration, the value to try and the number of examples to use."""

    @abc.abstractmethod
    def _fit(self, inputs: Floats, labels: Ints, value: Any) -> Arrays: ...


def features_for_distances(problem: Problem) -> tuple[str, int | None]:
    """Distances between many large pictures are slow to find, and mostly lie in their first components."""
    is_large = problem.picture and problem.inputs > _MANY_PIXELS and not problem.is_small
    return "pca" if is_large else "none", None


def _stoppably(fit: Callable[[], Arrays], brake: Brake) -> Arrays:
    """A fit cannot be interrupted, so at the brake or at Ctrl-C it is left to end unheard."""
    future: Future[Arrays] = Future()

    def run() -> None:
        try:
            future.set_result(fit())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([future], 0.05).done:
        brake.check()
    return future.result()
