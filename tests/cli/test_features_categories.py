"""Columns of categories in `structpr features`."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

COLOURS = ["blue", "none", "red"]
ROWS = [(n % 3, n % 4, "yes" if n % 3 == 2 or n % 5 == 0 else "no") for n in range(30)]
TABLE = "colour,size,class\n" + "".join(f"{COLOURS[c]},{size},{y}\n" for c, size, y in ROWS)


@pytest.fixture
def fit(cli):
    return lambda *options, table=TABLE: cli(
        "features", "fit", "t.csv", "-o", "m.json", *options, files={"t.csv": table}
    )


def test_they_give_what_columns_of_ones_and_zeros_give(cli, fit):
    header = "colour=blue,colour=none,colour=red,size,class\n"
    coded = header + "".join(
        f"{c == 0:d},{c == 1:d},{c == 2:d},{size},{y}\n" for c, size, y in ROWS
    )
    expected = (
        fit("--method", "lda", table=coded).out,
        cli("features", "predict", "m.json", "t.csv").out,
    )
    found = fit("--method", "lda")
    assert "column 'colour' read as categories: 3" in found.err
    assert (found.out, cli("features", "predict", "m.json", "t.csv").out) == expected


def test_a_categorical_density_takes_them_whole(cli, fit):
    fit("--set", "density=categorical", "--set", "smoothing=1", "--categories", "size")
    values = [row[:2] for row in ROWS]
    expected = CategoricalNB().fit(values, [row[2] for row in ROWS]).predict_proba(values)
    rows = cli("features", "predict", "m.json", "t.csv").rows[1:]
    assert [float(row[3]) for row in rows] == pytest.approx(np.max(expected, axis=1))


def test_new_rows_are_coded_as_in_training(cli, fit):
    fit("--method", "nearest", "--impute")
    new = "size,colour\n2,red\n2,green\n2,\n"
    found = cli("features", "predict", "m.json", "n.csv", files={"n.csv": new})
    assert [row[1] for row in found.rows[1:2]] == ["yes"]
    assert [float(row[3]) for row in found.rows[1:]] == pytest.approx([0, 1, (2 / 3) ** 0.5])
    assert "n.csv:3: 'green' in column 'colour' was not in training" in found.err


def test_the_other_commands_take_them(cli):
    chosen = cli("features", "select", "t.csv", "-n", "1", files={"t.csv": TABLE})
    assert chosen.rows[1][0] == "colour=red"
    assert "size=3" in cli("features", "pca", "t.csv", "--categories", "size").rows[0]
    tested = cli("features", "evaluate", "t.csv", "--method", "lda", "--format", "jsonl")
    assert json.loads(tested.out)["accuracy"] > 0.7


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE.replace("red,2", "7,2"), [], "'blue' in column 'colour' is not a finite number"),
        (TABLE.replace("red,2", ",2"), [], ":4: the value in column 'colour=blue' is missing"),
        ("w,class\n" + "2 kg,a\n3 kg,b\n" * 4, [], "without units"),
        ("who,x,class\nann,1,a\nbob,2,b\ncy,3,a\n", [], "too many different names"),
        (TABLE, ["--categories", "class"], "not a feature"),
        (TABLE, ["--categories", "shade"], "no column 'shade'"),
    ],
)
def test_what_is_no_column_of_categories(fit, table, options, message):
    refused = fit(*options, table=table)
    assert refused.code == 2
    assert message in refused.err


def test_spellings_that_differ_in_case_get_a_warning(fit):
    assert "'Red' and 'red'" in fit("--method", "lda", table=TABLE.replace("red,2", "Red,2")).err


def test_a_damaged_coding_is_refused(cli, fit):
    fit("--method", "lda")
    saved = json.loads(Path("m.json").read_text())
    saved["coding"]["categories"][0].pop()
    found = cli("features", "predict", "m.json", "t.csv", files={"m.json": json.dumps(saved)})
    assert "damaged" in found.err
