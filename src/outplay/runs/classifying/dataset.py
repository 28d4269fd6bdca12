"""Examples made ready: numbers and classes, in three parts. Only the training part shapes anything."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outplay.errors import OutplayError
from outplay.native.primitives import Ints
from outplay.runs.classifying.examples import Data, Examples, Table
from outplay.runs.classifying.scaler import Scaler
from outplay.runs.classifying.schema import Schema
from outplay.seeds import Purpose, generator
from outplay.supervised.method import Picture

MOST_CLASSES, MOST_VALIDATION = 1000, 5000
_TEST_SHARE, _VALIDATION_SHARE = 0.2, 0.15
_MOST_TEST, _MOST_IN_SAMPLE, _NUMBERS_IN_SAMPLE = 20_000, 10_000, 20_000_000


@dataclass(frozen=True)
class Dataset:
    """`training` and `validation` are rows of `numbers`, and a label is a place in `classes`."""

    name: str
    schema: Schema
    scaler: Scaler
    picture: Picture | None
    classes: list[Any]
    numbers: NDArray[Any]
    labels: Ints
    training: Ints
    validation: Ints
    test_numbers: NDArray[Any]
    test_labels: NDArray[Any]  # As the user wrote them, since a class may be new.
    notes: tuple[str, ...]

    @classmethod
    def of(cls, data: Data, label: str | int | None, ignore: Sequence[str], seed: int, most_validation: int) -> Dataset:
        inputs = data.examples.inputs
        column, given = _labels(data, label)
        classes, labels = _classes(data, column, given)
        rest, test = np.arange(len(labels)), np.zeros(0, np.int64)
        if data.test is None:
            rest, test = split(rest, labels, _TEST_SHARE, _MOST_TEST, generator(seed, Purpose.SPLITTING))
        rng = generator(seed, Purpose.SPLITTING, 1)
        training, validation = split(rest, labels, _VALIDATION_SHARE, most_validation, rng)
        if not len(validation):
            raise OutplayError(f"{data.name} has too few examples to learn from some and be judged on others.")
        if ignore and not isinstance(inputs, Table):
            raise OutplayError("Only a table has columns to ignore.")
        ignored = [inputs.find(name) for name in ignore] if isinstance(inputs, Table) else []
        schema = Schema.of(inputs, training, column, ignored)
        numbers = schema.numbers(inputs)
        scaler, picture = Scaler.of(numbers[training[: sample_size(schema.width)]], schema.shape)
        held_out = (numbers[test], given[test]) if data.test is None else numbers_and_labels(schema, data.test)
        if held_out[1] is None:
            raise OutplayError("The test examples have no labels. Add them, or leave those examples out.")
        notes = (*data.notes, *_notes(schema, ignored, classes, labels))
        parts = numbers, labels, training, validation, held_out[0], held_out[1]
        return cls(data.name, schema, scaler, picture, classes, *parts, notes)

    def fingerprint(self) -> int:
        """Of all but the test."""
        total = zlib.crc32(repr(self.classes).encode())
        for array in self.numbers, self.labels, self.training:
            total = zlib.crc32(np.ascontiguousarray(array).view(np.uint8).data, total)
        return total


def sample_size(width: int) -> int:
    """Training examples that are enough to find scales and features in."""
    return min(_MOST_IN_SAMPLE, max(_NUMBERS_IN_SAMPLE // width, 300))


def split(rows: Ints, labels: Ints, share: float, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Those kept and those held out, both shuffled. Each class gives its share, and keeps at least one."""
    rows = rng.permutation(rows)
    counts = np.bincount(labels[rows])
    totals = np.floor(np.cumsum(counts) * min(share, most / len(rows)) + 0.5)
    quotas = np.minimum(np.diff(totals, prepend=0), counts - 1)
    by_class, places = labels[rows].argsort(kind="stable"), np.empty(len(rows), np.int64)
    places[by_class] = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_held = places < quotas[labels[rows]]
    return rows[~is_held], rows[is_held]


def numbers_and_labels(schema: Schema, examples: Examples) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """For examples that training did not see. A table whose label column is empty has no labels."""
    inputs, labels = examples.inputs, examples.labels
    if isinstance(inputs, Table):
        inputs = schema.aligned(inputs)
        if labels is None and schema.label and set(inputs.columns.get(schema.label, ())) - {"", "?"}:
            labels = inputs.labels(schema.label)
    return schema.numbers(inputs), labels


def _labels(data: Data, label: str | int | None) -> tuple[str | None, NDArray[Any]]:
    inputs, labels = data.examples.inputs, data.examples.labels
    if labels is not None:
        if label is not None:
            raise OutplayError("These examples come with their labels, so there is no label column to name.")
        return None, labels
    if not isinstance(inputs, Table):
        raise OutplayError(f"{data.name} has no labels. Give them beside the examples, as y or in a labels file.")
    column = inputs.usual_label() if label is None else inputs.find(label)
    return column, inputs.labels(column)


def _classes(data: Data, column: str | None, labels: NDArray[Any]) -> tuple[list[Any], Ints]:
    classes, places = np.unique(labels, return_inverse=True)
    what = f"The labels of {data.name}" + (f", in the column {column[:60]!r}," if column else "")
    fix = " Name the right column with --label." if column else ""
    if len(classes) < 2:
        raise OutplayError(f"{what} are all the same, so there is nothing to learn.{fix}")
    if len(classes) > min(MOST_CLASSES, max(len(labels) // 3, 5)):
        raise OutplayError(
            f"{what} have {len(classes):,} different values in {len(labels):,} examples. There may be up to"
            f" {MOST_CLASSES:,} classes, with three examples of each on average.{fix}"
        )
    return classes.tolist(), places.astype(np.int64)


def _notes(schema: Schema, ignored: list[str], classes: list[Any], labels: Ints) -> list[str]:
    def listed(names: Sequence[Any]) -> str:
        return ", ".join(repr(name)[:60] for name in names[:10]) + ", and more" * (len(names) > 10)

    notes = [f"The labels are in the column {listed([schema.label])}."] if schema.label else []
    used = {*schema.columns, schema.label, *ignored}
    if unused := [name for name in schema.header if name not in used]:
        notes.append(
            f"Left out, as they number the rows, never change, or hold text that seldom recurs: {listed(unused)}."
        )
    if rare := [name for name, count in zip(classes, np.bincount(labels), strict=True) if count < 5]:
        notes.append(f"These classes have under five examples, which is too few to learn or test well: {listed(rare)}.")
    folded = [str(name).casefold() for name in classes]
    if alike := [name for name in classes if folded.count(str(name).casefold()) > 1]:
        notes.append(f"These are separate classes, though they differ only in case: {listed(alike)}.")
    return notes
