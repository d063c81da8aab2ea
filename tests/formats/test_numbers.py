import numpy as np
import pytest

from structpr.core.errors import InputError
from structpr.formats.numbers import read_numbers


@pytest.mark.parametrize(
    "text",
    [
        "x,y,label\n1.5,,007\n-2e3,4,NA\n",
        "Results\n\nx;y;Class\n1,500;n/a;007\n-2000;4;NA\n",
        ",x,y,label\n0,1.5,NaN,007\n1,-2000,4,NA\n",
        ",id,x,y,label\n0,8,1.5,NaN,007\n1,9,-2000,4,NA\n",
        "@relation r\n@attribute x real\n@attribute y real\n@attribute kind {007,NA}\n@data\n"
        "1.5,?,007\n-2000,4,NA\n",
        'id,x,y,label\n8,"1,5",?,007\n9,-2000,4,NA\n',
        '{"x": 1.5, "y": null, "label": "007"}\n{"x": -2000, "y": 4, "label": "NA"}\n',
    ],
)
def test_forms(pipe, text):
    read = read_numbers(pipe(text))
    assert (read.columns, read.labels) == (["x", "y"], ["007", "NA"])
    np.testing.assert_array_equal(read.values, [[1.5, np.nan], [-2000, 4]])


@pytest.mark.parametrize(
    "text", ["1,2.5\n3,4\n", "1;2,5\n3;4\n", "  1   2.5\n  3   4\n", ",0,1\n0,1,2.5\n1,3,4\n"]
)
def test_bare_matrices(save, text):
    assert read_numbers(save(text)).values.tolist() == [[1, 2.5], [3, 4]]


def test_chosen_columns(save):
    read = read_numbers(save("x,note,y,kind\n1,hm,2,a\n"), "kind", columns=["y", "x"])
    assert (read.values.tolist(), read.labels) == ([[2, 1]], ["a"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,4\n5,6 cm\n", ":4: '6 cm' in column 'y' is not a finite number"),
        ("x,y\n1,2\n3,1_0\n", ":3: '1_0'"),
        ("x;y\n1.234;2,5\n", "one decimal mark"),
        ('x,y\n"1,234",2\n', "decimal or a thousands comma"),
        ("x;y\n1.234;2\n", "decimal or a thousands point"),
        ("label,x\na,1\nb,2\nTotal,3\n", ":4: this row holds totals"),
        ("x,y\n1,2\n3,4\n\nx,y\n5,6\n", ":5: 'x'"),
        ("label,x\n", "no rows"),
    ],
)
def test_refusals(save, text, message):
    with pytest.raises(InputError, match=message):
        read_numbers(save(text))


def test_public_series(shared):
    read = read_numbers(shared / "data/series/GunPoint_TRAIN.txt", label=1)
    assert (read.values.shape, len(set(read.labels))) == ((50, 150), 2)
