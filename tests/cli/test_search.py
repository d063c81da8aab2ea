"""`search`, and `classify` on event logs and with `--split`."""

import gzip
import json
from pathlib import Path

import pytest

from structpr.cli import bed, search_job
from structpr.formats import files, records, sequences
from structpr.model.search import Searcher

ROOT = Path(__file__).parents[2]
LAMBDA = ROOT / "examples" / "sequences" / "lambda.fa"


def test_the_restriction_sites_of_lambda(cli):
    rows = cli("search", "--motif", "EcoRI=GAATTC", "--motif", "GGATCC", LAMBDA).rows
    assert rows[0][:6] == ["id", "start", "end", "class", "cost", "strand"]
    assert [int(row[1]) + 1 for row in rows if row[3] == "EcoRI"] == [
        21226,
        26104,
        31747,
        39168,
        44972,
    ]
    assert [int(row[1]) + 1 for row in rows if row[3] == "GGATCC"] == [
        5505,
        22346,
        27972,
        34499,
        41732,
    ]


def test_bed(cli, tmp_path):
    done = cli(
        "search",
        "g.spr",
        "a.fa",
        "-o",
        "hits.bed",
        files={"g.spr": 'alphabet dna; class "my site" = /AAC/', "a.fa": ">x y\nAA\nCGTT\n"},
    )
    assert (done.code, (tmp_path / "hits.bed").read_text()) == (
        0,
        "x\t0\t3\tmy_site\t0\t+\nx\t3\t6\tmy_site\t0\t-\n",
    )


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        ("--prosite C-x-H -s MCAHW", ["MCAHW 1 4 C-x-H 0 ."]),
        ("--motif m=GAATTC -s TTCCGAA --circular", ["TTCCGAA 4 7 m 0 +", "TTCCGAA 0 3 m 0 +"]),
        ("--motif m=GAATTC -s CCGAATTC --circular", ["CCGAATTC 2 8 m 0 +"]),
        ("--regex é -s #é", ["_%C3%A9 1 2 %C3%A9 0 ."]),
        ("g.spr --class near -s abd", ["abd 0 3 near 1 ."]),
        ("g.spr --class far -s ax", ["ax 0 2 far 1000 ."]),
        ("g.spr --class odds -s abcc --min-score=-9", ["abcc 0 2 odds 4 .", "abcc 2 4 odds 0 ."]),
    ],
)
def test_bed_is_valid(cli, arguments, rows):
    grammar = """
        alphabet a b c d
        class near = /abc/ { max-distance 0.3; costs { substitute: 0.3 } }
        class far = /ab/ { max-distance 5000; costs { substitute: 5000; missing: inf } }
        class odds { S -> a b @ 0.99 | c c @ 0.01 }
    """
    done = cli("search", *arguments.split(), "--format", "bed", files={"g.spr": grammar})
    assert done.out.splitlines() == [row.replace(" ", "\t") for row in rows]


def test_a_regular_expression_may_hold_an_equals_sign(cli):
    (row,) = cli("search", "--regex", r"id=\d+", "-s", "id=12 x=34").rows[1:]
    assert row[1:4] == ["0", "5", r"id=\d+"]
    (row,) = cli("search", "--named-regex", r"key=id=\d+", "-s", "id=12 x=34").rows[1:]
    assert row[1:4] == ["0", "5", "key"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--regex A(?:CG){s<=1}", "{s<=1}"),
        ("--named-regex a+", "NAME=PATTERN"),
        ("--regex a --column 2", "--column"),
        ("--regex a --id 2", "--id"),
        ("--regex a --input-format fasta", "--input-format"),
        ("--regex a --background a=1,a=2", "twice"),
    ],
)
def test_refusals_name_their_cause(cli, arguments, words):
    done = cli("search", *arguments.split(), "-s", "a")
    assert (done.code, done.out) == (2, "")
    assert words in done.err


def test_patterns_on_the_command_line(cli):
    row = json.loads(
        cli(
            "search",
            "--prosite",
            "C-x(2)-H",
            "-s",
            "MCAAKW",
            "--max-distance",
            1,
            "--format",
            "jsonl",
        ).out
    )
    assert (row["start"], row["end"], row["matched"], row["cigar"]) == (1, 5, "CAAK", "3=1X")
    assert cli("search", "--regex", "a/+", "-s", "ba//").rows[1][:4] == ["ba//", "1", "4", "a/+"]
    assert [
        cli("search", *given, "-s", "a").code
        for given in ([], ["--motif", "AZ"], ["--regex", "a", "--window", 0])
    ] == [2] * 3


@pytest.mark.parametrize(("name", "width"), [("a.fa", 60), ("a.fa", 10**6), ("a.txt", 10**6)])
def test_long_records_are_spooled(cli, monkeypatch, name, width):
    for module in (files, records):
        monkeypatch.setattr(module, "CHUNK_SIZE", 1000)
    monkeypatch.setattr(files, "_PIECE", 700)
    monkeypatch.setattr(sequences, "LONGEST_IN_MEMORY", 3000)
    long = ("A" * 491 + "GATTACC") * 30
    lines = [long[at : at + width] for at in range(0, len(long), width)]
    text = (
        [">a", "GATTACC", ">b", *lines, ">c", "GGTAATC"]
        if name == "a.fa"
        else ["GATTACC", *lines, "GGTAATC"]
    )
    rows = cli("search", "--motif", "GATTACC", name, files={name: "\r\n".join(text)}).rows[1:]
    assert [int(row[1]) for row in rows] == [0, *range(491, len(long), 498), 0]
    assert {row[6] for row in rows} == {"GATTACC"}
    assert rows[1][0] == ("b" if name == "a.fa" else "record2")


SPLIT = 'max-distance 1; class "../x" = etalons "AAAA"; class y = etalons "AATT"'


@pytest.mark.parametrize(
    ("name", "head", "record"),
    [
        ("a.txt", "", "{}\r\n"),
        ("a.fa", "", ">r 1\n{0[0]}\n{0[1]}{0[2]}{0[3]}\n"),
        ("a.fq.gz", "", "@r 1\n{}\n+\n@III\n"),
        ("a.csv", "Title\nnote;string\n", '"two\nlines";{}\n'),
        ("a.jsonl", "", '{{"n": 1.50, "string": "{}"}}\n'),
    ],
)
def test_split_keeps_records_as_written(cli, tmp_path, name, head, record):
    strings = ["AAAA", "AATT", "GGGG", "AAAT", "CAAA"]
    packed, unpack = (gzip.compress, gzip.decompress) if name.endswith(".gz") else (bytes, bytes)
    content = packed((head + "".join(map(record.format, strings))).encode())
    assert (
        cli(
            "classify", "g.spr", name, name, "--split", "out", files={"g.spr": SPLIT, name: content}
        ).code
        == 0
    )
    expected = {
        "%2E.%2Fx": ["AAAA", "CAAA"],
        "y": ["AATT"],
        "_tie": ["AAAT"],
        "_rejected": ["GGGG"],
        "_unknown": [],
    }
    written = {
        path.name: unpack(path.read_bytes()).decode() for path in (tmp_path / "out").iterdir()
    }
    assert written == {
        stem + name[1:]: head + "".join(map(record.format, own * 2))
        for stem, own in expected.items()
    }


def test_split_writes_nothing_after_an_error_and_follows_no_link(cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "y.txt").symlink_to(tmp_path / "precious")
    given = {"g.spr": SPLIT, "a.txt": "AATT\n", "bad.txt": b"\xff", "precious": "kept"}
    assert cli("classify", "g.spr", "a.txt", "bad.txt", "--split", "out", files=given).code == 2
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["y.txt"]
    assert cli("classify", "g.spr", "a.txt", "--split", "out").code == 0
    assert (tmp_path / "precious").read_text() == "kept"
    assert cli("classify", "g.spr", "out/y.txt", "--split", "out").code == 2


def test_an_event_log(cli):
    done = cli(
        "classify",
        ROOT / "grammars" / "orders.spr",
        ROOT / "examples" / "sequences" / "orders.csv",
        "--events",
    )
    assert {row[0]: (row[1], row[5], *row[7:11]) for row in done.rows[1:]} == {
        "1001": ("fulfilled", "conforms", "0", "", "", ""),
        "1002": ("cancelled", "conforms", "0", "", "", ""),
        "1003": (
            "fulfilled",
            "deviant",
            "2",
            "2",
            "pack",
            "cancel | receive payment | send reminder",
        ),
        "1004": ("fulfilled", "unfinished", "1", "4", "", "ship"),
        "1005": ("fulfilled", "deviant", "0.25", "5", "send reminder", "return | (the end)"),
    }


def test_files_of_patterns_as_grammars(cli):
    found = cli("search", LAMBDA.with_name("enzymes.fa"), LAMBDA).rows
    assert [int(row[1]) + 1 for row in found if row[3] == "BamHI"][:2] == [5505, 22346]
    header, best = cli(
        "search", LAMBDA.with_name("operator.jaspar"), LAMBDA, "--p-value", 1e-8
    ).rows
    assert (header[-1], best[1], best[-1]) == ("p_value", "35590", "5.821e-09")
    swapped = cli("search", LAMBDA, LAMBDA.with_name("enzymes.fa"))
    assert (swapped.code, "seems to be data" in swapped.err) == (2, True)


def test_hits_are_written_in_order_while_the_search_goes_on(cli, monkeypatch):
    stream = Searcher.stream
    write = bed.write_bed
    steps = []

    def watched(*arguments):
        for hits in stream(*arguments):
            steps.append("found")
            yield hits

    monkeypatch.setattr(bed, "write_bed", lambda *rows: steps.append("written") or write(*rows))
    monkeypatch.setattr(Searcher, "stream", watched)
    monkeypatch.setattr(search_job, "_ROWS_AHEAD", 1000)
    text = f">a\n{'abbbbbbbbb' * 10_000}\n>b\nba\n"
    rows = cli("search", "--regex", "a", "--format", "bed", "-j", 1, stdin=text.encode()).rows
    expected = [*(["a", str(start)] for start in range(0, 100_000, 10)), ["b", "1"]]
    assert [row[:2] for row in rows] == expected
    assert steps[:3] == ["found", "written", "found"]
