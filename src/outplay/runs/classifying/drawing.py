"""The pictures in a classifier's folder, beside its learning curve."""

from pathlib import Path

import numpy as np

from outplay.pictures.grids import heat_map, tiles
from outplay.runs import archive
from outplay.runs.classifying.classifier import Classifier
from outplay.runs.classifying.grading import Grade

CONFUSION, FEATURES = "confusion.png", "features.png"
_MOST_LINES, _MOST_TILES = 40, 100


def draw_confusion(home: Path, subject: str, grade: Grade) -> None:
    """Of very many classes, it shows those that are missed most."""
    counts = np.array(grade.confusion)
    shown = np.sort((counts.diagonal() - counts.sum(1)).argsort(kind="stable")[:_MOST_LINES])
    names = [str(grade.classes[place]) for place in shown]
    shares = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[np.ix_(shown, shown)]
    shades = np.where(np.eye(len(shown)), shares, -np.sqrt(shares))  # The root lets a few errors show.
    title = f"{subject}: {grade.accuracy:.2%} of {grade.examples:,} test examples"
    caption = "Rows are true labels, and columns are predictions."
    caption += f" These {len(shown)} of {len(counts)} classes are missed most." * (len(shown) < len(counts))
    with archive.writing(home / CONFUSION):
        heat_map(home / CONFUSION, title, caption, names, names, shades, counts[np.ix_(shown, shown)])


def draw_features(home: Path, classifier: Classifier) -> None:
    if not (front_end := classifier.front_end()):
        return
    patterns = front_end.patterns(classifier.found)[:_MOST_TILES]
    patterns = np.divide(patterns, np.abs(patterns).max(tuple(range(1, patterns.ndim)), keepdims=True) + 1e-30)
    with archive.writing(home / FEATURES):
        if classifier.picture:
            pictures = patterns if patterns.ndim > 2 else patterns.reshape(-1, *classifier.picture)
            tiles(home / FEATURES, front_end.title, pictures)
            return
        patterns, names = patterns[:_MOST_LINES], classifier.schema.names()
        shown = np.sort((-np.abs(patterns).sum(0)).argsort(kind="stable")[:_MOST_LINES])
        rows, columns = [names[place] for place in shown], [str(number + 1) for number in range(len(patterns))]
        caption = "A column for each. Green is above the usual, and orange below."
        heat_map(home / FEATURES, front_end.title, caption, rows, columns, patterns.T[shown])
