"""The trainer and the judge that the loop drives. A champion's vector is its model's arrays, packed into bytes."""

from typing import Any

import numpy as np
import safetensors.numpy

from outplay.engine.threads import Stopped
from outplay.native.primitives import Floats, Ints
from outplay.resources import require_memory
from outplay.runs import archive
from outplay.runs.archive import Arrays
from outplay.runs.classifying.classifier import EXAMPLES_IN_A_CHUNK
from outplay.runs.classifying.dataset import Dataset, sample_size
from outplay.runs.folder import Champion
from outplay.runs.loop import Verdict
from outplay.seeds import Purpose, generator
from outplay.supervised.chunks import Chunks, one_blas_thread
from outplay.supervised.features.front_end import FrontEnd
from outplay.supervised.method import Lesson, Method

_SMALL_ENOUGH_TO_KEEP = 10_000_000  # Scaled numbers. More are scaled afresh for each batch, to save memory.


class Course:
    """Features are found in the first iteration, so that the time they take counts as training."""

    def __init__(self, dataset: Dataset, front_end: FrontEnd | None, method: Method, seed: int, chunks: Chunks) -> None:
        self._dataset, self._front_end, self.method, self._seed, self.chunks = dataset, front_end, method, seed, chunks
        self.found: Arrays = {}
        if front_end:
            require_memory(8 * len(dataset.labels) * front_end.size, "The features", "Lower components.")
            front_end.prepare()

    def iterate(self, iteration: int) -> tuple[float, int]:
        if self.method.is_finished(iteration - 1):
            raise Stopped
        with one_blas_thread():
            if iteration == 1:
                self._find_features()
                self._set_lesson()
            return self.method.iterate(self._lesson, iteration)

    def challengers(self) -> Any:
        return [packed(model) for model in self.method.models()]

    def state(self) -> Arrays:
        return archive.sections(found=self.found, method=self.method.state())

    def restore(self, state: Arrays) -> None:
        self.found = archive.section(state, "found")
        self.method.restore(archive.section(state, "method"))
        with one_blas_thread():
            self._set_lesson()

    def _find_features(self) -> None:
        if self._front_end:
            data = self._dataset
            sample = data.scaler(
                data.numbers[data.training[: max(sample_size(data.schema.width), self._front_end.size)]]
            )
            found = self._front_end.fit(sample, generator(self._seed, Purpose.SURVEY), self.chunks)
            self.found = {name: np.ascontiguousarray(array) for name, array in found.items()}  # As a file gives them.

    def _set_lesson(self) -> None:
        data = self._dataset
        self.validation = self._inputs(data.validation)
        if self._front_end or len(data.training) * data.schema.width <= _SMALL_ENOUGH_TO_KEEP:
            table = self._inputs(data.training)
            self._lesson = Lesson(lambda picks: table.take(picks, 0), data.labels[data.training])
        else:
            self._lesson = Lesson(
                lambda picks: data.scaler(data.numbers[data.training[picks]]), data.labels[data.training]
            )

    def _inputs(self, rows: Ints) -> Floats:
        def prepare(part: slice) -> Floats:
            inputs = self._dataset.scaler(self._dataset.numbers[rows[part]])
            return self._front_end.apply(self.found, inputs) if self._front_end else inputs

        return self.chunks.map(prepare, len(rows), EXAMPLES_IN_A_CHUNK)


class Examiner:
    """The champion has the best accuracy on the validation examples. A tie goes to the better probabilities."""

    def __init__(self, course: Course, labels: Ints) -> None:
        self._course, self._labels, self._error = course, labels, np.inf

    def challenge(self, champion: Champion, challengers: Any, iteration: int) -> Verdict:
        marks = [self._mark(unpacked(challenger)) for challenger in challengers]
        best = max(range(len(marks)), key=lambda index: (marks[index][0], -marks[index][1]))
        accuracy, error = marks[best]
        if (accuracy, -error) > (champion.score, -self._error):
            champion, self._error = Champion(challengers[best], accuracy, len(self._labels), iteration), error
        return Verdict(champion, accuracy, len(marks) * len(self._labels))

    def confirms(self, champion: Champion, target: float) -> bool:
        return True

    def state(self) -> Arrays:
        return {"error": np.array([self._error])}

    def restore(self, state: Arrays) -> None:
        self._error = float(state["error"][0])

    def _mark(self, model: Arrays) -> tuple[float, float]:
        """Accuracy, and the mean squared error of the probabilities."""
        method, inputs = self._course.method, self._course.validation
        with one_blas_thread():
            chances = self._course.chunks.map(
                lambda part: method.probabilities(model, method.layout, inputs[part], method.problem.classes),
                len(inputs),
                EXAMPLES_IN_A_CHUNK,
            )
        accuracy = float((chances.argmax(1) == self._labels).mean())
        chances[np.arange(len(chances)), self._labels] -= 1
        return accuracy, float(np.square(chances).sum(1).mean())


def packed(model: Arrays) -> Any:
    return np.frombuffer(safetensors.numpy.save({name: np.ascontiguousarray(model[name]) for name in model}), np.uint8)


def unpacked(vector: Any) -> Arrays:
    return safetensors.numpy.load(vector.tobytes())
