import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.special import log_softmax
from sklearn import datasets, decomposition, metrics, neighbors, svm, tree
from support import ROOT, shared

import outplay as op
from outplay.runs import archive
from outplay.runs.classifying.plan import Choices, Plan
from outplay.runs.classifying.sources import data_from
from outplay.supervised import backprop, es, evolving, ga, knn
from outplay.supervised import svm as our_svm
from outplay.supervised import tree as our_tree
from outplay.supervised.features.pca import principal_axes

WINE, DIGITS = datasets.load_wine(return_X_y=True), datasets.load_digits(return_X_y=True)
METHODS = ["backprop", "ga", "es", "knn", "svm", "tree"]
SAVED = ROOT / "tests" / "saved" / "format-2"


def same_arrays(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def write_pets(path="pets.csv", count=90):
    """The label follows from a weight in grams and a text column together."""
    rows = [(500 + i * 37 % 90 * 100, ["fur", "scales"][i % 2]) for i in range(count)]
    rows = [(grams, coat, "=fish" if coat == "scales" else "dog" if grams > 5000 else "cat") for grams, coat in rows]
    Path(path).write_text("".join(f"{a},{b},{c}\n" for a, b, c in [("grams", "coat", "pet"), *rows]))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_unscaled_columns_and_saves_what_it_learned(method):
    names = np.array(["red", "white", "rosé"])[WINE[1]]
    classifier = op.classify(WINE[0], names, method, iterations=8)
    assert classifier.report.accuracy >= 0.88 and np.mean(classifier.predict(WINE[0]) == names) > 0.93
    classifier.save("wine.safetensors")
    chances = op.load_classifier("wine.safetensors").probabilities(WINE[0])
    assert np.array_equal(chances, classifier.probabilities(WINE[0])) and np.allclose(chances.sum(1), 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_resumed_run_on_other_threads_is_the_same_run(method):
    options = {"generations": 3, "batch": 600} if method in ("ga", "es") else {}
    whole = op.classify("digits", method=method, iterations=3, threads=1, seed=4, **options)
    op.classify("digits", method=method, iterations=1, threads=2, seed=4, out="run", **options)
    resumed = op.classify("digits", iterations=3, threads=3, out="run", resume=True)
    assert same_arrays(whole.model, resumed.model) and same_arrays(whole.found, resumed.found)
    assert [row[2:] for row in whole.report.history[1:]] == [row[2:] for row in resumed.report.history[1:]]


@pytest.mark.parametrize("features", ["pca", "kmeans", "autoencoder", "patches"])
def test_features_learn_and_are_drawn_and_the_test_data_changes_nothing(features):
    (inputs, labels), options = DIGITS, {"method": "knn", "k": 3, "features": features}
    honest = op.classify(inputs[:800], labels[:800], test=(inputs[800:], labels[800:]), out="run", **options)
    misled = op.classify(inputs[:800], labels[:800], test=(inputs[800:] * -50, labels[:799:-1]), **options)
    assert honest.report.accuracy > 0.88 and misled.report.accuracy < 0.3
    assert same_arrays(honest.found, misled.found) and same_arrays(honest.model, misled.model)
    assert np.array_equal(op.load_classifier("run").predict(inputs), honest.predict(inputs))
    for name in "features", "confusion", "curve":
        assert np.asarray(Image.open(f"run/{name}.png")).std() > 5


def test_held_out_examples_are_stratified_and_shape_nothing():
    labels = np.repeat([0, 1, 2, 3], [100, 50, 10, 1])
    inputs = np.random.default_rng(0).normal(size=(len(labels), 3))
    dataset = Choices().dataset(data_from(inputs, labels))
    assert np.bincount(dataset.test_labels).tolist() == [20, 10, 2] and 3 in labels[dataset.training]
    assert len({*dataset.training, *dataset.validation}) + len(dataset.test_labels) == len(labels)
    np.testing.assert_allclose(dataset.scaler.centre, inputs[dataset.training].mean(0))
    assert set(dataset.training) != set(Choices(seed=1).dataset(data_from(inputs, labels)).training)


def test_pictures_are_known_by_their_values_and_not_only_their_shape():
    (inputs, labels), rng = DIGITS, np.random.default_rng(0)
    coloured = inputs.reshape(-1, 8, 8, 1) * [1, 0.5, 2]
    curves = rng.normal(size=inputs.shape).cumsum(1)
    kinds = inputs, coloured, coloured.transpose(0, 3, 1, 2), rng.normal(size=(len(labels), 8, 8)), curves
    found = [Choices().dataset(data_from(each, labels)) for each in kinds]
    assert [each.picture for each in found] == [(1, 8, 8), (3, 8, 8), (3, 8, 8), None, None]
    assert np.array_equal(*(each.scaler(each.numbers) for each in found[1:3]))


@pytest.mark.parametrize("classes", [2, 10])
def test_models_stored_as_arrays_answer_as_scikit_learn_does(classes):
    inputs = (DIGITS[0] / 16 + np.random.default_rng(0).normal(0, 0.3, DIGITS[0].shape)).astype(np.float32)
    (seen, new), labels = np.split(inputs, [500]), DIGITS[1][:500] % classes
    machine = svm.SVC(gamma=0.05).fit(seen, labels)
    votes = our_svm.SupportVectors.probabilities(our_svm.model_of(machine), None, new, classes)
    assert np.array_equal(votes.argmax(1), machine.predict(new))
    grown = tree.DecisionTreeClassifier(min_samples_leaf=4).fit(seen, labels)
    shares = our_tree.DecisionTree.probabilities(our_tree.model_of(grown), None, new, classes)
    np.testing.assert_allclose(shares, grown.predict_proba(new), atol=1e-6)
    near = knn.NearestNeighbours.probabilities({"points": seen, "labels": labels, "k": [5]}, None, new, classes)
    np.testing.assert_allclose(near, neighbors.KNeighborsClassifier(5).fit(seen, labels).predict_proba(new), atol=1e-6)


@pytest.mark.parametrize("repeats", [1, 20])
def test_principal_axes_agree_with_scikit_learn(repeats):
    inputs = np.tile(DIGITS[0][:300], repeats).astype(np.float32)
    axes = principal_axes(inputs - inputs.mean(0), 5, np.random.default_rng(0))[1]
    theirs = decomposition.PCA(5, svd_solver="full").fit(inputs).components_
    np.testing.assert_allclose(np.abs(theirs @ axes), np.eye(5), atol=1e-3)


@pytest.mark.parametrize("sizes", [(6, 3), (6, 5, 4, 3)])
def test_a_population_at_once_gives_each_members_own_outputs_and_loss(sizes):
    layout, rng = op.Dense(sizes), np.random.default_rng(0)
    start, inputs, labels = layout.initial(rng), rng.standard_normal((9, 6), np.float32), np.arange(9) % 3
    population = op.optimiser("es", layout, start=start, population=6, noise=0.5, low_rank=True).ask()
    model, rows = op.Model(layout), np.array(list(population))
    expected = np.array([model.from_vector(row).compute(inputs) for row in rows])
    for outputs in es.low_rank_outputs(population, inputs)(slice(0, 6)), ga.outputs_of(layout, rows, inputs):
        np.testing.assert_allclose(outputs.transpose(1, 2, 0), expected, atol=1e-4)
        losses, accuracies = evolving.grades(outputs, labels).T
        np.testing.assert_allclose(losses, -log_softmax(expected, 2)[:, np.arange(9), labels].mean(1), atol=1e-4)
        np.testing.assert_allclose(accuracies, (expected.argmax(2) == labels).mean(1), atol=1e-6)


@pytest.mark.parametrize("method", ["es", "ga"])
def test_evolution_learns_digits_with_no_backward_pass(method, monkeypatch):
    monkeypatch.delattr("outplay.networks.batches._DenseBatches.backward")
    assert op.classify("digits", method=method, iterations=8).report.accuracy > 0.93


def test_a_shift_moves_a_picture_whole():
    pictures = np.zeros((400, 2, 7, 9), np.float32)
    pictures[:, :, 3, 4] = 1
    moved = backprop.shifted(pictures.reshape(400, -1), (2, 7, 9), 1, np.random.default_rng(0)).reshape(pictures.shape)
    assert np.array_equal(moved[:, 0], moved[:, 1]) and moved[..., 2:5, 3:6].sum() == 800 and moved.any(0).sum() == 18


def test_grades_agree_with_scikit_learn():
    classifier = op.classify(DIGITS[0][:300], DIGITS[1][:300], "tree")
    grade, guesses = classifier.evaluate(*DIGITS), classifier.predict(DIGITS[0])
    assert grade.confusion == metrics.confusion_matrix(DIGITS[1], guesses).tolist()
    assert grade.low < grade.accuracy == metrics.accuracy_score(DIGITS[1], guesses) < grade.high
    assert grade.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(DIGITS[1], guesses))
    assert classifier.report.stopped_by == "finished"


def test_the_presets_have_their_sizes_on_mnist():
    dataset = Choices(preset="dense").dataset(data_from(shared("data", "mnist")))
    plans = [Plan.new(dataset, Choices(preset=name)) for name in ("dense", "conv")]
    assert [plan.layout.weights for plan in plans] == [640_890, 126_018]
    for settings in (plan.settings for plan in plans):
        assert (settings.population, settings.parents, settings.crossover, settings.generations) == (
            100,
            15,
            "uniform",
            1,
        )


@pytest.mark.parametrize("preset", ["dense", "conv"])
def test_the_presets_learn(preset):
    assert op.classify("digits", preset=preset, iterations=15, population=40, batch=64).report.accuracy > 0.2


def test_the_commands_train_and_predict_with_the_users_own_labels(command):
    write_pets()
    trained = command("classify", "pets.csv", "--features", "pca", "--iterations", 10, "--json").stdout
    assert trained["accuracy"] > 0.9 and trained["label"] == "pet" and Path(trained["run"], "features.png").exists()
    Path("new.csv").write_text("Coat;owner;grams\nFur;Al;900,5\nfur;Bo;9000\nscales;Cy;\n")
    assert command("predict", trained["run"], "new.csv", "--json").stdout["predictions"] == ["cat", "dog", "=fish"]
    command("predict", trained["classifier"], "new.csv", "--out", "out.csv")
    assert [row[0] for row in csv.reader(open("out.csv"))] == ["prediction", "cat", "dog", "'=fish"]
    assert "not overwritten" in command("predict", trained["run"], "new.csv", "--out", "new.csv").stderr
    assert command("predict", trained["run"], "pets.csv", "--json").stdout["accuracy"] > 0.9
    assert op.load_classifier(trained["run"]).predict([[9000, "fur"], [700, "fur"]]).tolist() == ["dog", "cat"]
    Path("new.csv").write_text("grams,owner\n900,Al\n")
    assert "has no column 'coat'" in command("predict", trained["run"], "new.csv").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.csv", "There is no data at"),
        ("pets.csv --method svn", "Did you mean 'svm'"),
        ("pets.csv --label pets", "Did you mean 'pet'"),
        ("pets.csv --features patches", "need pictures"),
        ("pets.csv --features pca --components 9", "from 1 to 3"),
        ("pets.csv --method knn --hidden 4", "has no network"),
        ("pets.csv --preset conv", "needs pictures"),
        ("pets.csv --set shift=1", "shift needs pictures"),
        ("pets.csv --method es --set games=3", "Unknown setting 'games'"),
        ("pets.csv --set rate=1 --set decay=2", "wipes out the weights"),
        ("pets.csv --target 95", "from 0 to 1"),
        ("pets.csv --out run --resume --method knn", "began with method=tree"),
        ("pets.csv --out run --resume --ignore coat", "are not the same"),
        ("other.csv --out run --resume", "are not the same"),
    ],
)
def test_mistakes_are_named(command, arguments, message):
    write_pets()
    write_pets("other.csv", 80)
    op.classify("pets.csv", method="tree", out="run")
    result = command("classify", *arguments.split())
    assert result.returncode == 2 and message in result.stderr


def test_budgets_and_ctrl_c(command, monkeypatch):
    assert op.classify(*WINE, target=0.9).report.stopped_by == "target"
    assert op.classify(*WINE, seconds=0.1).report.stopped_by == "seconds"
    iterate = backprop.Backpropagation.iterate

    def interrupted(self, lesson, iteration):
        result = iterate(self, lesson, iteration)
        if iteration == 3:
            raise KeyboardInterrupt
        return result

    write_pets()
    with monkeypatch.context() as patch:
        patch.setattr(backprop.Backpropagation, "iterate", interrupted)
        stopped = command("classify", "pets.csv", "--iterations", 5, "--out", "run", "--json")
    assert (stopped.returncode, stopped.stdout["iterations"], stopped.stdout["accuracy"]) == (130, 2, None)
    resumed = op.classify("pets.csv", out="run", resume=True)
    assert same_arrays(resumed.model, op.classify("pets.csv", iterations=5).model)


def test_the_default_method_and_saved_classifiers_need_no_extra():
    write_pets()
    op.classify("pets.csv", method="svm", features="kmeans", out="run")
    code = """import sys; sys.modules.update(sklearn=None, torch=None, scipy=None); import outplay as op
print(*(each.predict([[600, "scales"]]) for each in (op.classify("pets.csv", iterations=2), op.load_classifier("run"))))
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "['=fish'] ['=fish']\n"
    )


def test_a_saved_tree_with_a_loop_in_it_is_refused():
    op.classify(*WINE, "tree").save(path := Path("tree.safetensors"))
    with archive.reading(path, "classifier") as (description, arrays):
        arrays["model/children"] = np.zeros_like(arrays["model/children"])
    archive.write(path, "classifier", description, arrays)
    with pytest.raises(op.OutplayError, match="do not form a tree"):
        op.load_classifier(path)


def test_a_classifier_and_a_run_saved_in_format_2_still_open():
    assert op.load_classifier(SAVED / "pets").predict([[9000, "fur"], [700, "fur"]]).tolist() == ["dog", "cat"]
    write_pets()
    report = op.classify("pets.csv", iterations=12, out=shutil.copytree(SAVED / "pets", "run"), resume=True).report
    assert len(report.history) == 12 and report.accuracy > 0.9
