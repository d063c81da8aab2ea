""".ts files, and ARFF of several channels."""

import pytest

from structpr.core.errors import InputError
from structpr.formats.series import SeriesOptions, read_series

HEAD = "# About\n@problemName x\n@timeStamps false\n@classLabel true a B\n@data\n"
ARFF = (
    "@relation x\n@attribute 'all of them' relational\n@attribute t0 numeric\n"
    "@attribute t1 numeric\n@end 'all of them'\n@attribute kind {a,B}\n@data\n"
)


@pytest.fixture
def read(tmp_path):
    def rows(text, name="in.ts", **options):
        (tmp_path / name).write_bytes(text.encode())
        chunks = read_series(tmp_path / name, SeriesOptions(**options))
        return [(row.label, row.values.tolist()) for chunk in chunks for row in chunk]

    return rows


@pytest.mark.parametrize("name", ["in.ts", "in"])
@pytest.mark.parametrize(
    "text",
    [
        HEAD + "1,2:3,4.5:a\n5,?:6,NaN:B\n",
        "\ufeff" + (HEAD + "1, 2 : 3,4.5 : a \n\n5,:6,:B").replace("\n", "\r\n"),
    ],
)
def test_channels_of_any_length(read, text, name):
    assert read(text, name, labelled=True) == [("a", [[1, 2], [3, 4.5]]), ("B", [[5], [6]])]


def test_one_channel_is_a_plain_series_and_labels_may_lack(read):
    assert read("@problemName x\n@classLabel false\n@data\n1,2\n3\n") == [("", [1, 2]), ("", [3])]
    assert read(HEAD + "1,2:a\n", label="none") == [("", [1, 2])]


def test_relational_arff(read):
    text = ARFF + "'1,2\\n3,4.5',a\n\"5,?\\n6,?\",B % short\n"
    expected = [("a", [[1, 2], [3, 4.5]]), ("B", [[5], [6]])]
    assert read(text, "in.arff", labelled=True) == read(text, "in") == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HEAD + "1,2:3:a\n", {}, ":6: its channels have from 1 to 2 values"),
        (HEAD + "1:2:a\n1:a\n", {}, ":7: the first series has 2 channels, but this one 1"),
        (HEAD + "1,?,2:a\n", {}, ":6: '.', value 2 of channel 1, leaves a gap"),
        (HEAD + "1:x:a\n", {}, "'x', value 1 of channel 2, is not a finite number"),
        (HEAD + "?:a\n", {}, "no series of numbers"),
        (HEAD + "1,2\n", {}, "promises a label"),
        (HEAD + "1,2:3,4\n", {}, "'3,4' is not one of those of @classLabel"),
        (HEAD.replace("false", "TRUE") + "(0,1):a\n", {}, "time stamps"),
        ("@problemName x\n1,2\n", {}, ":2: not valid .ts"),
        ("@problemName x\n", {}, "no line @data"),
        ("@problemName x\n@data\n1,2\n", {"labelled": True}, "no labels"),
        (HEAD + "1:a\n", {"id": "1"}, "--id does not apply to a .ts file"),
        (HEAD + "1:a\n", {"label": "1"}, "--label class"),
        (ARFF + "1,2,a\n", {"name": "in.arff"}, "in one quoted value"),
    ],
)
def test_faults(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_public_files(shared):
    def rows(name):
        chunks = read_series(shared / "data/series" / name, SeriesOptions(labelled=True))
        return [row for chunk in chunks for row in chunk]

    assert {row.values.shape for row in rows("BasicMotions_TRAIN.ts")} == {(6, 100)}
    pairs = zip(rows("ArrowHead_TRAIN.ts"), rows("ArrowHead_TRAIN.arff"), strict=True)
    assert all(a.label == b.label and (a.values == b.values).all() for a, b in pairs)
