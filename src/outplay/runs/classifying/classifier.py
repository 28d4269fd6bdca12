"""A trained classifier: how it reads examples, its features and its model. Its file holds arrays, and no code."""

import dataclasses
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.files import user_path
from outplay.native.primitives import Floats
from outplay.networks.layout import Layout, layout_from_json
from outplay.runs import archive
from outplay.runs.archive import Arrays
from outplay.runs.classifying.dataset import numbers_and_labels
from outplay.runs.classifying.grading import Grade
from outplay.runs.classifying.scaler import Scaler
from outplay.runs.classifying.schema import Schema
from outplay.runs.classifying.sources import data_from
from outplay.runs.progress import run_card
from outplay.runs.typed import typed
from outplay.supervised.chunks import Chunks, one_blas_thread
from outplay.supervised.features.front_end import FrontEnd, front_end_named
from outplay.supervised.method import Picture
from outplay.supervised.methods import method_named

if TYPE_CHECKING:
    from outplay.runs.classifying.training import Report

CLASSIFIER_FILE = "classifier.safetensors"
EXAMPLES_IN_A_CHUNK = 256


@dataclass(eq=False, repr=False)
class Classifier:
    """Its methods take what `classify` takes: rows, an array, a data frame or a path. `report` is set by `classify`.

    Of a file that has a training part and a test part, they take the test part.
    """

    classes: list[Any]
    schema: Schema
    scaler: Scaler
    picture: Picture | None
    features: str
    components: int | None
    method: str
    layout: Layout | None
    found: Arrays = field(default_factory=dict)
    model: Arrays = field(default_factory=dict)
    report: Report | None = None

    def __repr__(self) -> str:
        return f"<Classifier of {len(self.classes)} classes, by {self.method}>"

    def _repr_html_(self) -> str:
        report = self.report
        lines = [f"Test accuracy: {report.test}.", *report.notes] if report and report.test else []
        return run_card(repr(self)[1:-1], lines, report.history if report else [])

    def predict(self, data: Any, *, threads: int | None = None) -> NDArray[Any]:
        """A label for each example, as it was written in training."""
        return np.array(self.classes)[self.probabilities(data, threads=threads).argmax(1)]

    def probabilities(self, data: Any, *, threads: int | None = None) -> Floats:
        """A row for each example, with a column for each of `classes`."""
        return self.rate(self.read(data)[0], threads)

    def evaluate(self, data: Any, labels: Any = None, *, threads: int | None = None) -> Grade:
        numbers, labels = self.read(data, labels)
        if labels is None:
            raise OutplayError("These examples have no labels to compare with. Give them, or use predict.")
        return Grade.of(self.classes, self.rate(numbers, threads).argmax(1), labels)

    def read(self, data: Any, labels: Any = None) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The examples as rows of numbers, and their labels if they have any."""
        given = data_from(data, labels)
        return numbers_and_labels(self.schema, given.test or given.examples)

    def rate(self, numbers: NDArray[Any], threads: int | None = None) -> Floats:
        """`probabilities`, for the numbers that `read` gives."""
        probabilities, front_end = method_named(self.method).probabilities, self.front_end()

        def rate(part: slice) -> Floats:
            inputs = self.scaler(numbers[part])
            inputs = front_end.apply(self.found, inputs) if front_end else inputs
            return probabilities(self.model, self.layout, inputs, len(self.classes))

        with one_blas_thread():
            return Chunks(threads).map(rate, len(numbers), EXAMPLES_IN_A_CHUNK)

    def front_end(self) -> FrontEnd | None:
        if self.components is None:
            return None
        return front_end_named(self.features)(self.schema.width, self.picture, self.components)

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {name: getattr(self, name) for name in ("classes", "picture", "features", "components", "method")}
        description |= {"schema": dataclasses.asdict(self.schema), "layout": self.layout and self.layout.to_json()}
        arrays = archive.sections(scaler=self.scaler.arrays(), found=self.found, model=self.model)
        archive.write(user_path(path), "classifier", description, arrays)


def load_classifier(path: str | os.PathLike[str]) -> Classifier:
    """The classifier in a file, or in a run's folder."""
    file = user_path(path)
    with archive.reading(file / CLASSIFIER_FILE if file.is_dir() else file, "classifier") as (saved, arrays):
        parts: dict[str, Any] = {
            "schema": Schema.from_json(saved["schema"]),
            "scaler": Scaler(**archive.section(arrays, "scaler")),
            "picture": saved["picture"] and tuple(saved["picture"]),
            "layout": saved["layout"] and layout_from_json(saved["layout"]),
        }
        loaded = Classifier(
            **saved | parts, found=archive.section(arrays, "found"), model=archive.section(arrays, "model")
        )
        if loaded.schema.columns and len(loaded.schema.names()) != loaded.schema.width:
            raise ValueError("its columns do not fit its inputs")
        if not loaded.schema.columns.keys() <= set(loaded.schema.header) or np.ndim(loaded.classes) != 1:
            raise ValueError("its columns or classes make no sense")
        inputs = loaded.scaler(np.zeros((1, loaded.schema.width), np.uint8))
        if front_end := loaded.front_end():
            inputs = front_end.apply(loaded.found, inputs)
        method_named(loaded.method).check(loaded.model, loaded.layout, inputs.shape[1], len(loaded.classes))
        return typed(loaded)
