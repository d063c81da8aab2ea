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
        "Year,2024\nName,Ann\n\n1,0.5,2\n2,3,4,-5.5\n",
        "1\t0.5\t2\tNaN\tNaN\n2\t3\t4\t−5.5\tNaN\n",
        "t1,class,t2,t3\n0.5,1,2\n3,2,4,-5.5\n",
        "# label t1 t2 t3\n1 0.5 2 nan\n2 3 4 -5.5\n",
        "% Beats\n@RELATION b\n@attribute 'a 1' real\n@attribute a2 real\n@attribute a3 real\n"
        "@attribute target{1, 2}\n\n@DATA\n0.5,2,?,1 % short\n% next\n3, 4, -5.5, '2'\n",
        "Beats\n1,0.5,2\n2,3,4,-5.5\n",
        ',0,1,2,class\n0,0.5,2,,"1"\n1,3,4,-5.5,"2"\n',
        "id,label,values\np,1,0.5,2\nq,2,3,4,-5.5\n",
        '{"Label": 1, "series": [0.5, 2]}\n{"Label": "2", "series": [3, 4, -5.5]}\n',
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


def test_labels_by_number(read):
    assert read("0.5,2,a\n3,4,b\n", label="3") == [("a", [0.5, 2]), ("b", [3, 4])]


def test_images_and_contours_keep_their_shape(read):
    text = '{"contour": [[0, 0], [1.5, 2]]}\n{"image": [[0, 1, 1]]}\n[[true, false]]'
    assert read(text) == [("", [[0, 0], [1.5, 2]]), ("", [[0, 1, 1]]), ("", [[1, 0]])]


def test_many_rows_come_in_bounded_chunks(save):
    chunks = list(read_series(save("0.5,1.5,2.5\n" * 15_000)))
    assert (len(chunks), sum(map(len, chunks)), chunks[-1][-1].id) == (7, 15_000, "15000")


def test_public_arff(shared):
    path = shared / "data/series/ArrowHead_TRAIN.arff"
    rows = [row for chunk in read_series(path, SeriesOptions(labelled=True)) for row in chunk]
    lines = path.with_suffix(".ts").read_text().partition("@data")[2].split()
    assert [row.label for row in rows] == [line.partition(":")[2] for line in lines]
    assert (len(rows), len(rows[0].values), rows[0].values[0]) == (36, 251, -1.9630089)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,.5,.2\n2,.1,.3\n", {}, "looks like labels"),
        ("0.5,2.5,1\n0.1,0.3,2\n0.2,0.1,1\n", {}, "column 3 looks like labels; say --label 3"),
        ("id,kind,t1,t2\np,1,.5,.2\nq,2,.1,.3\n", {}, "column 2 looks like labels"),
        ("0.5,2.5,1\n0.1,0.3,2\n", {"labelled": True}, "column 1 looks like values"),
        ("0.5,2,a\n3,4,b\n", {"labelled": True}, ":1: 'a' in column 3 .* --label"),
        ("label,t1,notes\na,1,\nb,2,noisy\n", {}, ":3: 'noisy' in column 'notes' .* remove it"),
        ("1,250\t980\t2,100\n", {}, "'1,250' in column 1 may have a decimal or a thousands comma"),
        ("1.250;980;2.100\n", {}, "thousands point"),
        ("0,5\t1.5\t2\n", {}, "one decimal mark"),
        ("volts\n0,5\n2\n1,25\n", {}, "one column with decimal commas"),
        ("volts\nNaN\n1\n2\n", {}, ":2: 'NaN' in column 'volts' leaves a gap"),
        ("NaN\n1\n2\n", {}, ":1: 'NaN' in column 1 leaves a gap"),
        ("a,1,2\nb,NaN,1\n", {"labelled": True}, "in.txt:2: 'NaN' in column 2 leaves a gap"),
        ("a,1,,2\n", {"labelled": True}, "'' in column 3 leaves a gap"),
        ("a,1,2\nb,NaN,NaN\n", {"labelled": True}, ":2: there is no series"),
        ("a,1,2\nb,1,2\n", {}, "'a' in column 1 is not a finite number"),
        ("abab\nbaba\n", {}, "'abab' in column 1 is not a finite number"),
        (">r\nACGT\n", {}, "this is FASTA"),
        ("@relation x\n@attribute a real\n@data\n{0 1}\n", {}, "sparse ARFF"),
        ("@relation x\n@attribute a real\n", {}, "no line @data"),
        ("label,x\n,1\n", {"labelled": True}, "label is empty"),
        ("x,y,z\n1,2,3\n", {"labelled": True}, "no column 'label' .* --label"),
        ("label,x\na,1\n", {"group": "patient"}, "no column 'patient'.* --group"),
        ('{"series": [[1], [1, 2]]}', {}, "not a finite number"),
        ('{"points": [1]}', {}, "needs one of the keys"),
        ("a,1,2\nTotal,1,2\n", {"labelled": True}, "holds totals"),
        ('a,1,2\n"b,1,2\n', {"labelled": True}, ":2: a quote is never closed"),
        ("[1, 2", {}, "not a line of JSON"),
    ],
)
def test_faults(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
