"""The commands about labelled examples."""

import dataclasses
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

import outplay as op
from outplay.cli.options import Device, Json, Seed, Threads, pairs, reporting

_INTERRUPTED = 130
DataArgument = Annotated[
    str, typer.Argument(metavar="DATA", help="A CSV or .npz file, a folder of IDX files, or digits for a sample.")
]


def classify(
    data: DataArgument,
    method: Annotated[
        str | None, typer.Option(metavar="M", help="backprop, ga, es, knn, svm or tree. [default: backprop]")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="By name, or number from 1. [default: label, or the last]")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out.")] = None,
    test: Annotated[str | None, typer.Option(metavar="FILE", help="[default: DATA's test part, or a fifth]")] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="pca, kmeans, autoencoder, patches or none. [default: what suits]"),
    ] = None,
    components: Annotated[int | None, typer.Option(metavar="N", help="The number of features.")] = None,
    hidden: Annotated[str | None, typer.Option(metavar="64,64", help="The sizes of the hidden layers.")] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="dense or conv: a large network, by ga.")] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="K=V", help="Set one of the method's settings.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(metavar="S", help="Stop after this much training.")] = None,
    iterations: Annotated[int | None, typer.Option(metavar="N", help="Stop when the run has done this many.")] = None,
    target: Annotated[float | None, typer.Option(metavar="0.95", help="Stop at this validation accuracy.")] = None,
    out: Annotated[str | None, typer.Option(metavar="DIR", help="[default: a new folder under runs/]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    seed: Seed = None,
    threads: Threads = None,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Learn from labelled examples, and save a classifier."""
    from outplay.runs.budget import Budget
    from outplay.runs.classifying.classifier import CLASSIFIER_FILE
    from outplay.runs.classifying.plan import Choices
    from outplay.runs.classifying.sources import data_from
    from outplay.runs.classifying.training import classify_with, with_test
    from outplay.runs.sitting import NEW_FOLDER, Sitting

    with reporting(as_json) as result:
        settings = pairs(setting, "--set")
        choices = Choices(method, settings, hidden, features, components, preset, label, ignore or (), seed)
        sitting = Sitting(Budget(seconds, iterations, target), NEW_FOLDER if out is None else out, resume, True)
        classifier = classify_with(with_test(data_from(data), test), choices, sitting, threads, device)
        report = classifier.report
        assert report and report.folder
        folder = shlex.quote(str(report.folder))
        result |= dataclasses.asdict(report.test) if report.test else {"accuracy": None}
        result |= {"classifier": str(report.folder / CLASSIFIER_FILE), "run": str(report.folder)}
        result |= {"method": classifier.method, "features": classifier.features, "label": classifier.schema.label}
        totals = "validation", "seconds", "steps", "iterations", "stopped_by", "notes"
        result |= {name: getattr(report, name) for name in totals}
        print(f"{report.iterations:,} iterations in {report.seconds:.2f} s. Validation: {report.validation:.2%}.")
        if report.test is None:
            again = shlex.join([data, *(["--test", test] if test else [])])
            print(f"Stopped. Go on with: outplay classify {again} --out {folder} --resume")
        else:
            print(f"Test accuracy: {report.test}.\nSaved, with pictures. Use it with: outplay predict {folder} DATA")
            if target is not None and report.stopped_by != "target":
                print(f"Training ended before the target of {target:g} was reached.")
    if report.test is None:
        raise typer.Exit(_INTERRUPTED)


def predict(
    classifier: Annotated[str, typer.Argument(metavar="CLASSIFIER", help="A run's folder, or a saved classifier.")],
    data: DataArgument,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Write the CSV here, instead of printing it.")] = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Label new examples with a saved classifier."""
    from outplay.files import user_path, write_atomically
    from outplay.runs import archive
    from outplay.runs.classifying.grading import Grade
    from outplay.runs.classifying.spreadsheets import as_csv

    with reporting(as_json) as result:
        if out is not None and user_path(out).exists():
            raise op.OutplayError(f"{out} already exists, and is not overwritten. Choose another --out.")
        loaded = op.load_classifier(classifier)
        numbers, labels = loaded.read(data)
        chances = loaded.rate(numbers, threads)
        predictions = [loaded.classes[place] for place in chances.argmax(1)]
        confidences = [round(chance, 4) for chance in chances.max(1).tolist()]
        result |= {"predictions": predictions, "confidences": confidences, "accuracy": None}
        text = as_csv([("prediction", "confidence"), *zip(predictions, confidences, strict=True)])
        if out is not None:
            with archive.writing(Path(out)):
                write_atomically(user_path(out), text.encode())
            print(f"Wrote {len(predictions):,} predictions to {out}.")
        elif not as_json:
            typer.echo(text.encode(), nl=False)  # UTF-8, whatever the locale.
        if labels is not None:
            result |= dataclasses.asdict(grade := Grade.of(loaded.classes, chances.argmax(1), labels))
            print(f"Accuracy: {grade}.", file=sys.stderr)
