import csv
import gzip
import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import shared

import outplay as op
from outplay.runs.classifying import numerals
from outplay.runs.classifying.examples import Table
from outplay.runs.classifying.plan import Choices
from outplay.runs.classifying.sources import data_from
from outplay.runs.classifying.spreadsheets import as_csv

HEADER = ["width", "price", "colour", "kind"]
ROWS = [
    [f"{1 + i * 7 % 11 / 4}", f"{900.5 + 37 * i}", ["red", "green, pale", "blue"][i % 3], ["café", "tea"][i % 2]]
    for i in range(30)
]
NUMBERS = [[float(w), float(p), c == "blue", c == "green, pale", c == "red"] for w, p, c, _ in ROWS]


def text_of(rows, **options):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def dataset_of(content, **choices):
    Path("data.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Choices(**choices).dataset(data_from("data.csv"))


def changed(row, column, cell):
    rows = [HEADER, *map(list, ROWS)]
    rows[row - 1][column : column + 1] = cell
    return text_of(rows)


CLEAN = text_of([HEADER, *ROWS])
EUROPEAN = [[w.replace(".", ","), f"{float(p):_} €".replace(".", ",").replace("_", "."), c, k] for w, p, c, k in ROWS]
SAVED_BY_PEOPLE = {
    "clean": CLEAN,
    "semicolons": text_of([HEADER, *ROWS], delimiter=";"),
    "tabs": text_of([HEADER, *ROWS], delimiter="\t"),
    "decimal commas": text_of([HEADER, *EUROPEAN], delimiter=";"),
    "thousands": text_of([HEADER, *([w, f"${float(p):,}", c, k] for w, p, c, k in ROWS)]),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "all quoted": text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "blank rows": text_of([[], HEADER, *ROWS[:9], [], [""] * 4, *ROWS[9:], []]),
    "title": "Drinks of the year\n\n" + CLEAN,
    "padded title": text_of([["Drinks; 2024", "", "", ""], HEADER, *ROWS], delimiter=";"),
    "title with commas": "Drinks, hot, 2024\n" + CLEAN,
    "excel's hint": "sep=;\n" + text_of([HEADER, *ROWS], delimiter=";"),
    "no header": text_of(ROWS),
    "empty columns": text_of([["", *row, ""] for row in [HEADER, *ROWS]]),
    "row numbers": text_of([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]),
    "names": text_of([["name", *HEADER], *([f"cup {i}", *row] for i, row in enumerate(ROWS))]),
    "ids": text_of([["DrinkId", *HEADER], *([500 + 7 * i, *row] for i, row in enumerate(ROWS))]),
    "label first": text_of([["Class", *HEADER[:3]], *([row[3], *row[:3]] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED_BY_PEOPLE)
def test_a_csv_is_read_alike_however_it_was_saved(form):
    dataset = dataset_of(SAVED_BY_PEOPLE[form])
    assert np.array_equal(dataset.numbers, NUMBERS)
    assert [dataset.classes[label] for label in dataset.labels] == [row[3] for row in ROWS]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(7, 1, ["12o.5"]), "row 7, column 'price': '12o.5' is not a number"),
        (changed(7, 0, ["1,25"]), "row 7, column 'width': '1,25' does not have '.' as its decimal mark"),
        (changed(7, 0, ["1e999"]), "row 7, column 'width': '1e999' is too large"),
        (changed(9, 3, [""]), "row 9, column 'kind': there is no label"),
        (changed(5, 1, []), "row 5: it has 3 cells, and the other rows have 4"),
        (text_of([ROWS[0][1:], *ROWS]), "row 1: it has 3 cells"),
        (changed(5, 1, ["1", "5"]), "row 5: it has 5 cells"),
        (CLEAN + '1,2,"red,tea\n', "row 32: unexpected end of data"),
        (CLEAN + CLEAN, "row 32: it repeats the header"),
        ("a;kind\n" + "1,250;x\n2,500;y\n" * 5, "row 2, column 'a': '1,250' may have a decimal comma"),
        (text_of([HEADER[::-1], *(row[::-1] for row in ROWS)]), "column 'width', have 11 different values.*--label"),
        ("a,b\n" + "1,x\n2,x\n" * 5, "all the same"),
        ("kind\n" + "x\ny\n" * 5, "no column to learn from"),
        ("a,b\n1,x\n2,y\n", "too few examples"),
        (text_of([HEADER]), "a header and no examples"),
        ("\n\n", "is empty"),
        (b"PK\3\4\0\0\xff\x81" * 20, "is not a CSV"),
    ],
    ids=lambda value: value if len(value) < 70 and "\n" not in str(value) else "",
)
def test_a_faulty_csv_is_refused_with_its_row_and_cause(content, message):
    with pytest.raises(op.OutplayError, match=message):
        dataset_of(content)


def test_a_missing_number_counts_as_the_mean_and_columns_can_be_chosen():
    dataset = dataset_of(changed(2, 0, ["N/A"]), label="3", ignore=["Kind"])
    assert dataset.classes == ["blue", "green, pale", "red"] and dataset.schema.names() == ["width", "price"]
    assert dataset.scaler(dataset.numbers[:1])[0, 0] == 0


def test_a_few_levels_that_are_mostly_numbers_are_categories():
    levels = ["1", "2"] * 20 + ["3+"] * 4
    dataset = dataset_of(text_of([["rooms", "kind"], *([level, level == "1"] for level in levels * 3)]))
    assert dataset.schema.names() == ["rooms: 1", "rooms: 2", "rooms: 3+"]


def test_labels_keep_their_spelling():
    def classes(*names):
        return dataset_of("a,b\n" + "".join(f"{i * i},{name}\n" for i, name in enumerate(names * 8))).classes

    assert (
        classes("10", "-2") == [-2, 10] and classes("007", "7") == ["007", "7"] and classes("NA", "EU") == ["EU", "NA"]
    )


def test_text_is_never_written_as_a_formula():
    cells = ["=1+1", "+A1", "-x", "@SUM(A1)", " =1", "\t=1", "-3", "a,b", -4]
    assert next(csv.reader([as_csv([cells])])) == [*(f"'{cell}" for cell in cells[:6]), "-3", "a,b", "-4"]


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.astype("u1").tobytes()


def test_idx_files_are_read_packed_or_not():
    images, labels = np.arange(120).reshape(10, 3, 4), np.arange(10) % 2
    Path("train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images)))
    Path("train-labels.idx1-ubyte").write_bytes(idx(labels))
    data = data_from(".")
    assert np.array_equal(data.examples.inputs, images) and np.array_equal(data.examples.labels, labels)
    assert data.test is None


def test_mnist_has_its_published_counts():
    data = data_from(shared("data", "mnist"))
    assert data.examples.inputs.shape == (60_000, 28, 28) and data.examples.labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert np.bincount(data.test.labels).tolist() == [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes([0, 0, 8, 3]) + struct.pack(">3I", 2**31, 2**31, 28), "the limit is"),
        (idx(np.ones((4, 3, 3)))[:-1], "its length does not fit"),
        (idx(np.ones((4, 3, 3))) + b"\0", "its length does not fit"),
        (gzip.compress(idx(np.ones((4, 3, 3))))[:-12], "is damaged"),
        (bytes([0, 0, 8, 3, 0]), "is damaged"),
        (b"<html>", "does not begin as an IDX file"),
    ],
    ids=range(6),
)
def test_a_faulty_idx_file_is_refused(content, message):
    Path("train-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(op.OutplayError, match=message):
        data_from(".")


@pytest.mark.parametrize(
    "names", ["x_train y_train x_test y_test", "trainImages trainLabels testImages testLabels", "X y", "data target"]
)
def test_an_npz_file_is_read_by_its_names(names):
    inputs, labels = np.asfortranarray(np.arange(24.0).reshape(6, 4)), np.array(list("ababab"))
    np.savez_compressed("data.npz", **dict(zip(names.split(), [inputs, labels, inputs[:2], labels[:2]], strict=False)))
    data = data_from("data.npz")
    assert np.array_equal(data.examples.inputs, inputs) and data.examples.labels.tolist() == list("ababab")
    assert (data.test and len(data.test.inputs)) == (2 if "test" in names else None)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.ones((2, 2)), "y": np.array([{}, {}])}, "pickled objects"),
        ({"a": np.ones((2, 2)), "b": np.ones(2)}, "not clear which are the examples"),
        ({"x": np.ones((2, 2)), "y": np.ones(3)}, "2 examples, but the labels have the shape"),
        ({"x": np.array([[1], [np.inf]]), "y": np.ones(2)}, "row 1: a number is infinite"),
        ({"x": np.ones((2, 2)), "y": np.array([1, np.nan])}, "row 1: a label must be"),
    ],
)
def test_a_faulty_npz_file_is_refused(arrays, message):
    np.savez("data.npz", **arrays)
    with pytest.raises(op.OutplayError, match=message):
        data_from("data.npz")


def test_an_npz_file_that_claims_to_be_huge_is_refused_unread():
    with zipfile.ZipFile("data.npz", "w") as bundle, bundle.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(op.OutplayError, match="the limit is"):
        data_from("data.npz")


def test_a_whole_column_is_read_as_its_cells_are():
    rng, pieces = np.random.default_rng(0), ["1", "23", "0", ".", "-", "e", "E+", "\n", ""]
    plain = [f"{x:.{rng.integers(1, 9)}g}" for x in rng.normal(size=200) * 10.0 ** rng.integers(-9, 9, 200)]
    for cell in plain + ["".join(rng.choice(pieces, 4)) for _ in range(500)]:
        table, expected = Table("t", {"x": ["1.5", cell]}, [1, 2], False), numerals.number(cell, ".")
        if expected is None or abs(expected) > 1e30:
            with pytest.raises(op.OutplayError, match="row 2"):
                numerals.numbers_in(table, "x", ".")
        else:
            np.testing.assert_array_equal(numerals.numbers_in(table, "x", "."), [1.5, expected])
