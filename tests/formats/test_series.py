import pytest

from structpr import InputError
from structpr.formats.series import SeriesOptions, read_series


@pytest.fixture
def read(tmp_path):
    def rows(text, **options):
        (tmp_path / "in.txt").write_bytes(text.encode())
        chunks = read_series(tmp_path / "in.txt", SeriesOptions(**options))
        return [(row.label, row.values.tolist()) for chunk in chunks for row in chunk]

    return rows


@pytest.mark.parametrize(
    "text",
    [
        "1,0.5,2\n2,3,4,-5.5\n",
        "1, 0.5, 2,\r\n\r\n,,,\r\n2, 3, 4, -5.5",
        "\ufeff1;0,5;2\n2;3;4;-5,5\n",
        "1\t0.5\t2\n2\t3\t4\t-5.5\n",
        "1 0,5 2\n2 3 4 -5,5\n",
        "  1.0000000e+00   5.0e-01  2\n  2.0000000e+00   3  4  -5.5\n",
        "Beats of 2024\n\nLabel,t1,t2,t3\n1,0.5,2,\n2,3,4,-5.5\n",
        "Beats\n1,0.5,2\n2,3,4,-5.5\n",
        ',0,1,2,class\n0,0.5,2,,"1"\n1,3,4,-5.5,"2"\n',
        "id,label,values\np,1,0.5,2\nq,2,3,4,-5.5\n",
        '{"Label": 1, "series": [0.5, 2]}\n{"label": "2", "series": [3, 4, -5.5]}\n',
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text, labelled=True) == [("1", [0.5, 2]), ("2", [3, 4, -5.5])]


def test_rows_without_labels(read):
    assert read("0,1,2\n5,5,5\n") == [("", [0, 1, 2]), ("", [5, 5, 5])]
    assert read("0,1,2\n5.5,5,5\n") == read("t1,t2,t3\n5.5,5,5\n") == [("", [5.5, 5, 5])]
    assert read("volts\n1\n2.5\n3\n") == read("[1, 2.5, 3]") == [("", [1, 2.5, 3])]
    assert read("1,.5,.2\n2,.1,.3\n", label="none")[0] == ("", [1, 0.5, 0.2])
    assert read("") == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,.5,.2\n2,.1,.3\n", {}, "looks like labels"),
        ("a,1,2\nb,1,NaN\n", {"labelled": True}, "in.txt:2: value 2 is NaN"),
        ("a,1,,2\n", {"labelled": True}, "an empty cell"),
        ("a,1,2\nb,1,2\n", {}, "'a' is not a number"),
        ("abab\nbaba\n", {}, "'abab' is not a number"),
        ("label,x\n,1\n", {"labelled": True}, "label is empty"),
        ("x,y,z\n1,2,3\n", {"labelled": True}, "name it with --label"),
        ("label,x\na,1\n", {"group": "patient"}, "no column 'patient' for --group"),
        ('{"series": [[1], [1, 2]]}', {}, "not a number"),
        ('{"points": [1]}', {}, "needs one of the keys"),
        ("a,1,2\nTotal,1,2\n", {"labelled": True}, "holds totals"),
        ('"a\nb",1,2\nc,1,2\n', {"labelled": True}, "quote is not closed"),
        ("[1, 2", {}, "not a line of JSON"),
    ],
)
def test_faults(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
