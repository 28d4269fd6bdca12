"""`classify`: setting up a run on examples, and reporting on it."""

import contextlib
import dataclasses
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outplay.engine.hardware import using
from outplay.engine.threads import Brake
from outplay.errors import OutplayError
from outplay.native.devices import Device
from outplay.native.primitives import Floats
from outplay.runs.budget import SECONDS_FOR_TARGET, Budget
from outplay.runs.classifying.classifier import CLASSIFIER_FILE, Classifier
from outplay.runs.classifying.course import Course, Examiner, unpacked
from outplay.runs.classifying.dataset import Dataset
from outplay.runs.classifying.examples import Data
from outplay.runs.classifying.grading import Grade
from outplay.runs.classifying.plan import Choices, Plan, problem_for
from outplay.runs.classifying.sources import data_from
from outplay.runs.folder import Row
from outplay.runs.layouts import Hidden
from outplay.runs.loop import Judge, Trainer
from outplay.runs.sitting import Sitting, Task
from outplay.supervised import presets
from outplay.supervised.chunks import Chunks
from outplay.supervised.methods import method_named

DEFAULT_SECONDS = 20.0


@dataclass(frozen=True)
class Report:
    """`test` is from examples that guided nothing, and is None after Ctrl-C. `validation` chose the classifier.

    The totals include earlier sittings of the run. `steps` counts the examples that a model was shown.
    """

    test: Grade | None
    validation: float
    seconds: float
    steps: int
    iterations: int
    stopped_by: str
    folder: Path | None
    notes: tuple[str, ...]
    history: list[Row] = dataclasses.field(repr=False)

    @property
    def accuracy(self) -> float | None:
        return self.test.accuracy if self.test else None


def classify(
    data: Any,
    labels: Any = None,
    method: str | None = None,
    *,
    label: str | int | None = None,
    ignore: str | Sequence[str] = (),
    test: Any = None,
    features: str | None = None,
    components: int | None = None,
    hidden: Hidden | None = None,
    preset: str | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool | None = None,
    **settings: Any,
) -> Classifier:
    """Learn from labelled examples. The classifier's `report` has its accuracy. Ctrl-C ends training and keeps it.

    Args:
        data: A CSV or .npz file, a folder of IDX files, or `digits`; or an array, a list of rows or a data frame.
        labels: One for each example, where `data` does not hold them.
        method: backprop, which is the default, ga, es, knn, svm or tree.
        label: A table's column of labels, by its name or by its number from 1.
        ignore: Columns to leave out.
        test: A file, or a pair of inputs and labels. By default, the data's own test part, or else a fifth of it.
        features: pca, kmeans, autoencoder, patches or none. By default, what suits the data and the method.
        components: The number of features.
        hidden: The sizes of the network's hidden layers.
        preset: dense or conv, for ga.
        seconds: Stop after this much training.
        iterations: Stop when the run has done this many, those before a resume included.
        target: Stop at this accuracy on the validation examples.
        device: `cuda` runs backpropagation on a GPU.
        out: A folder for the classifier, checkpoints, history and pictures. Without it nothing is written.
        resume: Go on with the run in `out`.
        progress: Show notes and the learning curve. By default, only the curve, and only in a notebook.
        **settings: The method's own settings.
    """
    ignore = [ignore] if isinstance(ignore, str | int) else ignore
    choices = Choices(method, settings, hidden, features, components, preset, label, ignore, seed)
    sitting = Sitting(Budget(seconds, iterations, target), out, resume, progress)
    return classify_with(with_test(data_from(data, labels), test), choices, sitting, threads, device)


def with_test(data: Data, test: Any) -> Data:
    if test is None:
        return data
    inputs, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    given = data_from(inputs, labels, "test")
    return dataclasses.replace(data, test=given.test or given.examples)


def classify_with(
    data: Data, choices: Choices, sitting: Sitting, threads: int | None, device: str | None
) -> Classifier:
    """`classify`, with settings kept apart from the other arguments, whose names a user may type as one."""
    if sitting.budget.target is not None and not 0 < sitting.budget.target <= 1:
        raise OutplayError(f"target is an accuracy from 0 to 1, such as 0.95, not {sitting.budget.target:g}.")
    with using(device, None, threads) as hardware:
        task = _ExamplesTask(data, choices, threads, hardware.device, bool(sitting.progress))
        if not sitting.resume and sitting.budget == Budget():
            sitting = dataclasses.replace(sitting, budget=task.usual_budget())
        plan, (done, history, ending, home) = sitting.run(task)
    classifier, dataset, grade = task.classifier(done.champion.weights), task.dataset, None
    with contextlib.suppress(KeyboardInterrupt):
        if ending != "interrupted":
            guesses = classifier.rate(dataset.test_numbers, threads).argmax(1)
            grade = Grade.of(dataset.classes, guesses, dataset.test_labels)
            if home:
                from outplay.runs.classifying import drawing

                drawing.draw_confusion(home, plan.subject, grade)
                drawing.draw_features(home, classifier)
    is_finished = ending == "seconds" and task.course.method.is_finished(done.iteration)
    stopped_by = "interrupted" if grade is None else "finished" if is_finished else ending
    totals = done.seconds, done.steps, done.iteration, stopped_by
    classifier.report = Report(grade, done.champion.score, *totals, home, dataset.notes, history)
    return classifier


class _ExamplesTask(Task[Plan]):
    measure = "accuracy"
    dataset: Dataset
    course: Course

    def __init__(self, data: Data, choices: Choices, threads: int | None, device: Device, progress: bool) -> None:
        self._data, self._choices, self._threads, self._progress = data, choices, threads, progress
        self._device = device
        self._plan: Plan | None = None

    def usual_budget(self) -> Budget:
        plan = self.new_plan()
        if plan.preset:
            return Budget(iterations=presets.GENERATIONS)
        problem = problem_for(self.dataset, plan.features, plan.components)
        return Budget(self.usual_seconds(plan), method_named(plan.method).usual_iterations(problem))

    def new_plan(self) -> Plan:
        if not self._plan:
            self.dataset = self._choices.dataset(self._data)
            self._plan = Plan.new(self.dataset, self._choices)
        return self._plan

    def resumed_plan(self, saved: dict[str, Any]) -> Plan:
        if "game" in saved:
            raise OutplayError("This run learns a game. Resume it with `outplay train`.")
        plan = Plan.from_json(saved)
        self.dataset = plan.dataset_for_resume(self._data, self._choices)
        return plan

    def usual_seconds(self, plan: Plan) -> float:
        return DEFAULT_SECONDS if plan.layout else SECONDS_FOR_TARGET  # Those without a network finish by themselves.

    def prepare(self, plan: Plan, brake: Brake) -> tuple[Trainer, Judge]:
        if self._device.is_gpu and not method_named(plan.method).uses_gpu:
            raise OutplayError(f"Only backprop classifies on a GPU, and not {plan.method}. Leave out --device.")
        data, chunks = self.dataset, Chunks(self._threads, brake, self._device)
        for note in data.notes if self._progress else ():
            print(note, file=sys.stderr)
        reading = data.classes, data.schema, data.scaler, data.picture
        self._untrained = Classifier(*reading, plan.features, plan.components, plan.method, plan.layout)
        problem = problem_for(data, plan.features, plan.components)
        method = method_named(plan.method)(problem, plan.layout, plan.settings, plan.seed, chunks)
        self.course = Course(data, self._untrained.front_end(), method, plan.seed, chunks)
        return self.course, Examiner(self.course, data.labels[data.validation])

    def classifier(self, weights: Floats) -> Classifier:
        return dataclasses.replace(self._untrained, found=self.course.found, model=unpacked(weights))

    def save_champion(self, plan: Plan, weights: Floats, home: Path) -> None:
        self.classifier(weights).save(home / CLASSIFIER_FILE)
