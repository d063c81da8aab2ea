import gzip

import pytest

from structpr.core.errors import InputError
from structpr.formats import files, sequences
from structpr.formats.records import ReadOptions, read_labelled, read_records, string_records
from structpr.formats.sources import open_source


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
        ("a.tsv", "\nid\tstring\na\tACgt\nb\t\n"),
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


def test_only_the_start_decides_the_format(save, notes):
    lines = ["num", "num,string", "num,num", "string,bad"]
    assert pairs(save("\n".join(lines), "l.txt")) == [(line, line) for line in lines]
    assert notes() == ["read as plain lines; if it is a table, say --input-format csv"]
    assert pairs(save("Title\n\nid,string\na,b\n", "l.txt"), format="csv") == [("a", "b")]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (">r\nAC\n", "FASTA"),
        ("; a comment\n\n; and another\n>r\nA\n;inside\nC\n", "FASTA"),
        ("@r\nAC\n+\nII\n", "FASTQ"),
        ("id,string\nr,AC\n", "CSV"),
        ("sep=|\nid|string\nr|AC\n", "CSV"),
        ("id\tstring\nr\tAC\n", "TSV"),
        ('{"id": "r", "string": "AC"}', "JSON Lines"),
        ("@relation x\n@attribute id string\n@attribute string string\n@data\nr,'AC'", "ARFF"),
    ],
)
def test_a_guessed_format_is_named(pipe, notes, text, format):
    assert pairs(pipe(text)) == [("r", "AC")]
    assert notes() == [f"read as {format}, from its content"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.txt", "ab\n", []),
        ("a.fa", ">r\nAC\n", []),
        ("a.csv", "string\nab\n", []),
        ("a.csv", "string\n", ["there are no records in it"]),
        ("a.txt", " \n\n", ["the file has only blank lines"]),
        *((f"a.{end}", "", ["the file is empty"]) for end in ("txt", "fa", "fq", "csv", "jsonl")),
    ],
)
def test_a_file_without_records_gets_a_note(save, notes, name, text, said):
    assert len(pairs(save(text, name))) == (0 if said else 1)
    assert notes() == said


@pytest.mark.parametrize("blank", [" ", "\t", "\xa0", " \n "])
@pytest.mark.parametrize("options", [{}, {"packed": True}, {"spool": True}])
@pytest.mark.parametrize("width", ["\n", ""])
def test_blanks_in_fasta_are_no_symbols(save, monkeypatch, blank, options, width):
    monkeypatch.setattr(files, "CHUNK_SIZE", 100)
    monkeypatch.setattr(files, "_PIECE", 70)
    monkeypatch.setattr(sequences, "LEAST_PACKED", 1)
    monkeypatch.setattr(sequences, "LONGEST_IN_MEMORY", 300)
    line = f"AAAAAAAGAA{blank}TTCAAAAAAA{blank}GAATTCAAAA{width}"
    plain = ">p one\nAC\nGT\n" * 40
    found = pairs(save(f"{plain}>x\n{line * 50}\n{plain}", "a.fa"), **options)
    others = [("p", "ACGT")] * 40
    expected = [*others, ("x", "AAAAAAAGAATTCAAAAAAAGAATTCAAAA" * 50), *others]
    assert [(name, string[:]) for name, string in found] == expected


@pytest.mark.parametrize("options", [{}, {"packed": True}, {"spool": True}])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_headers_and_comments_longer_than_a_block(save, monkeypatch, options, end):
    monkeypatch.setattr(files, "CHUNK_SIZE", 100)
    monkeypatch.setattr(files, "_PIECE", 70)
    monkeypatch.setattr(sequences, "LEAST_PACKED", 1)
    long = "N" * 1000
    lines = [
        *[">p", "AC"] * 40,
        f">{long} {long}",
        "A",
        f"; {long}",
        "C",
        f" #{long}",
        f">q {long}",
    ]
    found = pairs(save(end.join(lines), "a.fa"), **options)
    assert found == [*[("p", "AC")] * 40, (long, "AC"), ("q", "")]


def test_a_blank_line_longer_than_a_block_is_skipped(save, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_SIZE", 100)
    monkeypatch.setattr(files, "_PIECE", 70)
    monkeypatch.setattr("structpr.formats.records.CHUNK_SIZE", 100)
    lines = ["a", " " * 1000, " " * 1000 + "b", "c"]
    path = save("\n".join(lines), "a.txt")
    assert [string for _, string in pairs(path)] == ["a", *lines[2:]]
    assert [string for _, string in pairs(path, keep_empty=True)] == lines


def test_fasta_files_that_were_joined_with_their_marks(save):
    assert pairs(save("\ufeff>a\nA\n\ufeff>b\nC\n", "a.fa")) == [("a", "A"), ("b", "C")]


@pytest.mark.parametrize(
    "text", ["@r\nACGGAA\nTTCACG\n+\nGAATTC\nIIIIII\n", "@r\nACGGAA\n+\nGAA\nTTC\n"]
)
def test_wrapped_fastq_is_refused(pipe, text):
    with pytest.raises(InputError, match=r"<stdin>:[34]: not valid FASTQ.*wrapping"):
        pairs(pipe(text))


@pytest.mark.parametrize(
    ("name", "text", "options", "flag"),
    [
        *(
            ("a.txt", "a\n", {"format": "lines", key: "1"}, key)
            for key in ("column", "id", "label")
        ),
        ("a.txt", ">r\nAC\n", {"column": "1"}, "column"),
        ("a.fa", ">r\nAC\n", {"id": "name"}, "id"),
        ("a.fa", ">r\nAC\n", {"keep_empty": True}, "keep-empty"),
        ("a.fq", "@r\nAC\n+\nII\n", {"column": "2"}, "column"),
        ("a.csv", "id,string\nr,AC\n", {"keep_empty": True}, "keep-empty"),
        ("a.jsonl", '"AC"\n', {"keep_empty": True}, "keep-empty"),
        ("a.train", "+ 0 1\n", {"labelled": True, "id": "1"}, "id"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(save, name, text, options, flag):
    with pytest.raises(InputError, match=f"{name}: --{flag} "):
        pairs(save(text, name), **options)


def test_options(save, pipe):
    assert pairs(save(">a\nb\n", "a.fa"), format="lines") == [(">a", ">a"), ("b", "b")]
    assert pairs(pipe("a\n\n \nb\n")) == [("a", "a"), ("b", "b")]
    assert pairs(pipe("a\n\n"), keep_empty=True) == [("a", "a"), ("", "")]
    assert pairs(pipe("k;w\n1;a\n"), column="W", id="k") == [("1", "a")]
    assert pairs(pipe(">é\nλ\n".encode("utf-16")), encoding="utf-16") == [("é", "λ")]
    assert pairs(save('["log in", 1.50]\n', "a.jsonl")) == [("log in 1.50", ["log in", "1.50"])]
    assert pairs(save("string\n\na\n"), keep_empty=True) == [("", ""), ("a", "a")]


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
    with open_source(path, progress=seen.append) as source:
        chunks = list(string_records(source, ReadOptions()))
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


def test_a_wrapped_record_before_an_empty_last_one(tmp_path):
    (tmp_path / "a.fa").write_text(">a\nAC\nGT\n>b\n")
    chunks = list(read_records(tmp_path / "a.fa"))
    found = [pair for each in chunks for pair in zip(each.ids, each.strings, strict=True)]
    assert found == [("a", "ACGT"), ("b", "")]
