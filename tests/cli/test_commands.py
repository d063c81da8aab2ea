import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from structpr.formats import files, sequences

GRAMMARS = Path(__file__).parents[2] / "grammars"
FILES = {"g.spr": 'max-distance 1\nclass x = etalons "007"\nclass y = etalons "008" "NA"'}
HEADER = ["id", "class", "status", "score", "tied"]


def test_classify_strings_files_and_a_pipe(cli):
    done = cli(
        "classify",
        "g.spr",
        "a.txt",
        "-",
        "-s",
        "007",
        stdin=b"zzzz\n",
        files=FILES | {"a.txt": "00\r\n\r\nNA"},
    )
    assert done.rows == [
        HEADER,
        ["007", "x", "ok", "0", ""],
        ["00", "x", "tie", "1", "x,y"],
        ["NA", "y", "ok", "0", ""],
        ["zzzz", "", "rejected", "", ""],
    ]
    assert (done.code, done.err) == (0, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.fa", ">one first\n00\n7\n>two\nNA\n"),
        ("a.fq.gz", gzip.compress(b"@one\n007\n+\nIII\n@two\nNA\n+\nII\n")),
        ("a.csv", "Title\nID;String\none;007\n\ntwo;NA\n"),
        ("a.jsonl", '{"id": "one", "string": "007"}\n{"id": "two", "string": "NA"}\n'),
    ],
    ids=lambda value: value[:7] if value[0] == "a" else "",
)
def test_input_formats(cli, name, content):
    done = cli("classify", "g.spr", name, files=FILES | {name: content})
    assert [row[:2] for row in done.rows[1:]] == [["one", "x"], ["two", "y"]]


def test_explained_rows_as_json(cli):
    row = json.loads(
        cli("classify", "g.spr", "-s", "N", "--explain", "--format", "jsonl", files=FILES).out
    )
    assert (row["class"], row["cost"], row["corrected"]) == ("y", 1, "NA")
    assert row["edits"] == [
        {"kind": "missing", "position": 1, "ideal": "A", "observed": None, "cost": 1}
    ]


def test_options_replace_the_file(cli):
    assert (
        cli(
            "classify", "g.spr", "-s", "N", "--max-distance", 0, "--fail-on-reject", files=FILES
        ).code
        == 1
    )
    done = cli("classify", "g.spr", "-s", "N", "--decide", "exact")
    assert (done.rows[1][2], done.err) == (
        "rejected",
        "warning: g.spr:1:1: `decide exact` ignores `max-distance`\n",
    )


@pytest.mark.parametrize(
    ("arguments", "files", "code", "words"),
    [
        (["b.spr", "-s", "a"], {"b.spr": 'S -> Absent "a"'}, 2, "b.spr:1:6"),
        (["b.spr", "-s", "a"], {"b.spr": 'S -> "a"{1000000000}'}, 3, "b.spr:1:6"),
        (
            ["b.spr", "-s", "a", "--limit", "expansion=5"],
            {"b.spr": 'S -> "a"{6}'},
            3,
            "expansion=5",
        ),
        (["g.spr", "-s", "a", "--limit", "stats=5"], {}, 2, "no limit 'stats'"),
        (["none.spr", "-s", "a"], {}, 2, "none.spr: No such file"),
        (["g.spr", "0011"], {}, 2, "write -s"),
        (["g.spr", "a.txt"], {"a.txt": b"a\n\xe9\n"}, 2, "a.txt:2"),
        (["g.spr", "a.gz"], {"a.gz": gzip.compress(b"007\n" * 99)[:-9]}, 2, "cut off"),
        (["g.spr", "a.csv", "--column", "seq"], {"a.csv": "a,b\n1,2\n"}, 2, "seq"),
        (["g.spr", "-s", "a", "--max-distance", "-1"], {}, 2, "0 or more"),
        (["g.spr", "-s", "a", "--max-distance", "nan"], {}, 2, "0 or more"),
        (["g.spr", "-s", "a", "-o", "g.spr"], {}, 2, "would overwrite"),
    ],
)
def test_bad_input(cli, tmp_path, arguments, files, code, words):
    (tmp_path / "out.tsv").write_text("kept")
    done = cli("classify", "-o", "out.tsv", *arguments, files=FILES | files)
    assert (done.code, words in done.err) == (code, True), done.err
    assert (tmp_path / "out.tsv").read_text() == "kept"


def test_check(cli):
    files = {
        "a.spr": 'S -> "a" S | "b"; T -> "c"',
        "b.spr": 'S -> "a"; accepts "b"',
        "c.spr": "S -> T",
    }
    done = cli("check", "a.spr", files=files)
    assert (done.code, done.out.splitlines()[0]) == (0, "class a: type 3 (regular)")
    assert "a.spr:1:24: warning: `T` cannot be reached" in done.err
    assert cli("check", "a.spr", "b.spr").code == 1
    done = cli("check", "c.spr", "a.spr")
    assert (done.code, "a.spr: ok" in done.out) == (2, True)


def test_explain(cli):
    done = cli("explain", GRAMMARS / "beats.spr", "udfudd")
    assert all(words in done.out for words in ("normal", "udfuudd", 'missing "u" at 3'))


@pytest.mark.parametrize(
    ("suffix", "mark"), [("svg", b"<svg"), ("png", b"PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")]
)
def test_draw(cli, tmp_path, suffix, mark):
    assert cli("draw", GRAMMARS / "remainders.spr", "-o", f"m.{suffix}").code == 0
    assert mark in (tmp_path / f"m.{suffix}").read_bytes()[:600]


def test_the_shipped_grammars_are_copied_without_clobbering(cli, tmp_path):
    assert "Places that Cas9 may cut with one guide.\n" in cli("examples", "mine").out
    (tmp_path / "mine" / "beats.spr").write_text("edited")
    assert cli("examples", "mine").code == 2
    assert (tmp_path / "mine" / "beats.spr").read_text() == "edited"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numba", "numpy", "sklearn", "networkx"}),
        (["classify", GRAMMARS / "beats.spr", "-s", "ud"], {"sklearn", "networkx"}),
        (["check", GRAMMARS / "tokens.spr"], {"sklearn"}),
    ],
)
def test_heavy_libraries_stay_unloaded(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "structpr", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_adapters_in_real_reads(cli, shared):
    reads = shared / "data" / "reads" / "ERR127302_1_subset.fastq.gz"
    rows = cli("classify", GRAMMARS / "adapters.spr", reads).rows[1:]
    scores = [row[3] for row in rows if row[1] == "paired_end"]
    assert (len(rows), scores.count("0"), len(scores)) == (20_000, 130, 162)


@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "table"])
@pytest.mark.parametrize(
    "odd", ["", "a b", '"q', "=1", "é", "\t", "#c", "> x", " a", "a ", "\\", "a,b"]
)
def test_the_packed_path_gives_the_same_bytes(cli, monkeypatch, format, odd):
    monkeypatch.setattr(files, "CHUNK_SIZE", 300)
    monkeypatch.setattr(files, "_PIECE", 200)
    lines = [["ab", "NA", "", "NAA", "x"][n * n % 7 % 5] for n in range(600)]
    lines[300] = odd
    fasta = "".join(
        f">r{n}{' note' * (n % 2)}\r\n{line}\r\n{line * (n % 3)}\r\n"
        for n, line in enumerate(lines)
    )
    given, outcomes = FILES | {"a.txt": "\n".join(lines), "a.fa": fasta}, []
    for least in (1, 10**9):
        monkeypatch.setattr(sequences, "LEAST_PACKED", least)
        outcomes += [
            cli(command, "g.spr", "a.txt", "a.fa", "--format", format, files=given)
            for command in ("classify", "search")
        ]
    assert outcomes[0].out.count("\n") > 900
    assert outcomes[:2] == outcomes[2:]


@pytest.mark.parametrize("more", [[], ["--split", "out"]])
@pytest.mark.parametrize("grammar", ["class x = /a/", 'objects trees; class x = etalons "{a}"'])
def test_a_table_without_rows_keeps_its_headers(cli, grammar, more):
    given = {"g.spr": grammar, "t.csv": "id,string,class,note\n"}
    done = cli("classify", *given, "--keep-columns", *more, files=given)
    assert done.rows == [
        ["id", "class", "status", "score", "tied", "string", "class_input", "note"]
    ]
    assert "there are no records" in done.err


def test_each_note_is_said_once(cli):
    for _ in range(2):
        done = cli("classify", "g.spr", "e.txt", "e.txt", files=FILES | {"e.txt": ""})
        assert (done.rows, done.err) == ([HEADER], "structpr: e.txt: the file is empty\n")


def test_a_word_with_a_blank_can_be_typed_in_a_list(cli):
    files = {"g.spr": 'symbols words; class c { S -> "log in" "exit" }'}
    typed = '("log in", "exit")'
    rows = cli("classify", "g.spr", "-s", typed, "-s", "log in exit", files=files).rows
    assert [row[2] for row in rows[1:]] == ["ok", "rejected"]
    assert "status:    ok" in cli("explain", "g.spr", typed).out
    assert cli("search", "g.spr", "-s", '("x", "log in", "exit")').rows[1][1:3] == ["1", "3"]
    assert "write one list" in cli("explain", "g.spr", '("log in" exit').err
