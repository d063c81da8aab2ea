import gzip

import pytest

from structpr.core.errors import InputError
from structpr.formats.records import ReadOptions, read_labelled, read_records


def pairs(path, **options):
    chunks = read_records(path, ReadOptions(**options))
    return [pair for chunk in chunks for pair in zip(chunk.ids, chunk.strings, strict=True)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.FA", "\n> a first\nAC\ngt \n\n>b\n"),
        ("a.fastq", "\n@a first \nACgt \n+ \nIIII\n@b\n\n+\n\n\n\n"),
        ("a.csv", "Name,Sequence\na,ACgt\nb,\n"),
        ("a.tsv", "Title\n\nid\tstring\na\tACgt\nb\t\n"),
        ("a.jsonl", '{"id": "a", "string": "ACgt"}\n{"id": "b", "string": null}\n'),
    ],
)
def test_formats_by_name_and_by_content(save, pipe, name, text, end):
    data = ("\ufeff" + text.replace("\n", end)).encode()
    for path in (save(gzip.compress(data), name + ".gz"), save(data, "a.txt"), pipe(data)):
        assert pairs(path) == [("a", "ACgt"), ("b", "")]


@pytest.mark.parametrize(
    "text", [">a\n>b", "@a\nb\nc", "{}\n{{}}", "a,b\nc,d", "a\nstring\nb", ' a\t"b \nc\u2028d\x0ce']
)
def test_plain_lines_are_verbatim(pipe, text):
    assert pairs(pipe(text)) == [(line, line) for line in text.split("\n")]


def test_options(save, pipe):
    assert pairs(save(">a\nb\n", "a.fa"), format="lines") == [(">a", ">a"), ("b", "b")]
    assert pairs(pipe("a\n\n \nb\n")) == [("a", "a"), ("b", "b")]
    assert pairs(pipe("a\n\n"), keep_empty=True) == [("a", "a"), ("", "")]
    assert pairs(pipe("k;w\n1;a\n"), column="W", id="k") == [("1", "a")]
    assert pairs(pipe(">é\nλ\n".encode("utf-16")), encoding="utf-16") == [("é", "λ")]
    assert pairs(save('["log in", 1.50]\n', "a.jsonl")) == [("log in 1.50", ["log in", "1.50"])]
    assert pairs(save("")) == []


@pytest.mark.parametrize(
    ("name", "line", "count"),
    [
        ("a.txt", "a\n", 200_000),
        ("a.txt", "a" * 99_999 + "\n", 120),
        ("a.fa", ">a\nC\n", 70_000),
        ("a.fq", "@a\nC\n+\nI\n", 70_000),
        ("a.tsv", "string\n", 70_001),
    ],
    ids=["short", "long", "fasta", "fastq", "table"],
)
def test_chunks_are_bounded_and_progress_is_in_stored_bytes(save, name, line, count):
    path, seen = save(gzip.compress((line * count).encode(), 1), name + ".gz"), []
    chunks = list(read_records(path, ReadOptions(), seen.append))
    assert sum(map(len, chunks)) == count - (name == "a.tsv")
    assert all(0 < len(c) <= 32_768 and sum(map(len, c.strings)) < 4_300_000 for c in chunks)
    assert seen[-1] == path.stat().st_size


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.fa", "\nACGT\n", ":2: not valid FASTA"),
        ("a.fq", "@a x\nAC\n+\nI\n", ":4: not valid FASTQ"),
        ("a.fq", "@a x\nAC\n+\nII\n@b\nAC\n", "not valid FASTQ"),
        ("a.fq", "@é x\nAC\n+\nII\n", "not valid FASTQ"),
        ("a.fa", ">a x\nAC\n>b\nAC\n", ":3: the header 'b' has no label"),
        ("a.csv", "string,label\na,x\nb,\n", ":3: the label is empty"),
        ("a.txt", "abc\n", "no column 'string'"),
        ("a.jsonl", '{"string": "a", "label": 1}\n{"label": 1}\n', ":2: there is no 'string'"),
        ("a.jsonl", '{"string": "a", "label": 1}\n{"string": [], "label": 1}', ":2: .* mixed"),
        ("a.jsonl", '{"string": [["a"]], "label": 1}', ":1: .* neither text nor a list"),
        ("a.jsonl", '{"string": "\\ud800"}', ":1: not a line of JSON"),
        ("a.train", "3 2\n1 1 0\n", "promises 3 strings, but 1 follow"),
        ("a.train", "1 2\n1 2 0\n", ":2: expected a label, a length"),
        ("a.train", "+ 0\n? 1\n", ":2: .* label is unknown"),
    ],
)
def test_refusals(save, name, text, message):
    with pytest.raises(InputError, match=message):
        read_labelled([save(text, name)])


def test_labelled_files_keep_their_places(save):
    files = {
        "a.fa": ">a two words\nA\nC\n\n>b x=1 class=B y\nG\n",
        "b.fq": "\n@c C\nT\n+\n@\n@d D\nA\n+\nI\n",
        "c.csv": "Class,string\n\n007,ab\n",
        "d.train": "2 2\n1 0\n0 2 1 0\n",
        "e.train": "+\n- 1 1\n",
    }
    read = read_labelled([save(text, name) for name, text in files.items()])
    assert read.strings == ["AC", "G", "T", "A", "ab", "", "10", "", "11"]
    assert read.labels == ["two words", "B", "C", "D", "007", "1", "0", "+", "-"]
    assert read.lines == [1, 5, 2, 6, 3, 2, 3, 1, 2]
    assert read.place(4).endswith("c.csv:3")
    assert read_labelled(save("+ 10 1\n- 1\n", "f")).strings == [["10", "1"], ["1"]]


@pytest.mark.parametrize(
    ("name", "options", "count", "classes"),
    [
        ("splice/splice.data", {"column": "3", "label": "1"}, 3190, 3),
        ("chromosomes/a.tsv", {}, 2200, 22),
        ("dfa/abbadingo_A.train", {}, 4456, 2),
        ("dfa/stamina_1.train", {}, 10244, 2),
        ("dfa/SL.4.2.1_Training.txt", {"column": "1", "label": "2"}, 1000, 2),
    ],
)
def test_public_data(shared, name, options, count, classes):
    read = read_labelled([shared / "data" / name], ReadOptions(**options))
    assert (len(read), len(set(read.labels))) == (count, classes)
