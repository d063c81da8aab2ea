"""No command loses a file, and an output's name chooses its format."""

import gzip
import json
import sys
from pathlib import Path

import pytest

from structpr.model.loading import FORMATS

pytestmark = pytest.mark.usefixtures("desk")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("classify top.spr -s aa -o lib.spr", "overwrite the input lib.spr"),
        ("classify g.spr a.txt -o link.txt", "overwrite the input a.txt"),
        ("classify g.spr a.txt -o m.spr", "holds a grammar"),
        ("classify g.spr a.txt -o link.tsv", "holds a grammar"),
        ("classify g.spr -o a.fa b.fa", "holds data"),
        ("classify g.spr a.txt --split out -o out/liver.txt", "two outputs"),
        ("classify g.spr a.txt --split out -o out", "two outputs"),
        ("classify g.spr --split a.fa b.fa", "a.fa: this is a file"),
        ("classify g.spr liver.txt --split . --force", "overwrite the input liver.txt"),
        ("classify g.spr a.txt --split .", "--force"),
        ("classify g.spr a.txt -o new/", "it is a folder"),
        ("classify n.att -s z -o n.syms", "overwrite the input n.syms"),
        ("search top.spr -s aa -o lib.spr", "overwrite the input lib.spr"),
        ("search --regex a -s aa -o m.spr", "holds a grammar"),
        ("evaluate --report m.spr t.tsv", "holds a grammar"),
        ("evaluate m.spr --report f.csv t.tsv", "holds rows"),
        ("evaluate --report a.txt t.tsv", "overwritten with an HTML page"),
        ("evaluate t.tsv --grammar top.spr --report lib.spr", "overwrite the input"),
        ("evaluate t.tsv --report absent/r.html", "no folder"),
        ("evaluate m.spr t.tsv --report -", "two outputs"),
        ("learn t.tsv --grammar top.spr -o lib.spr", "overwrite the input"),
        ("learn -o a.txt t.tsv", "overwritten with a grammar"),
        ("learn t.tsv -o absent/m.spr", "no folder"),
        ("encode sax -o sax.spr series.csv", "holds a grammar"),
        ("encode sax.spr series.csv -o series.csv", "overwrite the input"),
        ("convert top.spr -o lib.spr", "overwrite the input"),
        ("convert n.att --to regex -o n.syms", "overwrite the input"),
        ("convert g.spr --to spr -o t.tsv", "holds rows"),
        ("compare g.spr top.spr -o lib.spr", "overwrite the input"),
        ("draw top.spr -o link.svg", "overwrite the input"),
        ("draw g.spr --table transitions -o link.tsv", "overwritten with rows"),
        ("explain top.spr aa -o link.svg", "overwrite the input"),
        ("explain g.spr aa -o absent/a.svg", "no folder"),
        ("examples a.txt", "this is a file"),
        ("fmt n.cfg", "only .spr"),
        ("features evaluate --report f.csv f2.csv", "holds rows"),
        ("features pca --save f.csv f2.csv", "overwritten with a saved model"),
        ("features pca --plot f.csv f2.csv", "overwritten with a picture"),
        ("features select f.csv -o x.json --save x.json", "two outputs"),
        ("features ica f.csv -o g.spr", "holds a grammar"),
    ],
)
def test_a_clash_is_refused_and_nothing_changes(cli, desk, line, words):
    Path("link.txt").hardlink_to("a.txt")
    Path("link.tsv").symlink_to("m.spr")
    Path("link.svg").symlink_to("lib.spr")
    Path("liver.txt").write_text("a\n")
    before = desk()
    done = cli(*line.split())
    assert (done.code, done.out, words in done.err) == (2, "", True), done.err
    assert desk() == before


@pytest.mark.parametrize("format", FORMATS)
def test_rows_replace_no_kind_of_grammar(cli, format):
    done = cli("classify", "g.spr", "a.txt", "-o", f"x.{format}", files={f"x.{format}": "kept"})
    assert (done.code, Path(f"x.{format}").read_text()) == (2, "kept")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("classify g.spr a.txt", "a.txt"),
        ("check top.spr", "lib.spr"),
        ("generate top.spr", "lib.spr"),
        ("explain top.spr a", "lib.spr"),
        ("compare lib.spr m.spr", "m.spr"),
        ("convert top.spr", "lib.spr"),
        ("draw top.spr --table transitions", "lib.spr"),
        ("learn t.tsv", "t.tsv"),
        ("fmt --diff g.spr", "g.spr"),
        ("features pca f.csv", "f.csv"),
        ("evaluate m.spr t.tsv --report r.html", "r.html"),
    ],
)
def test_standard_output_is_an_output_too(cli, desk, monkeypatch, line, name):
    with Path(name).open("a") as appended, monkeypatch.context() as patch:
        before = desk()
        patch.setattr(sys, "stdout", appended)
        done = cli(*line.split())
    assert (done.code, "standard output" in done.err) == (2, True), done.err
    assert desk() == before


@pytest.mark.parametrize(
    "line",
    [
        "classify g.spr a.txt -o rows",
        "learn t.tsv --method rpni -o learnt",
        "evaluate g.spr t.tsv --report page",
        "convert lib.spr --to regex -o pattern.txt",
        "draw g.spr -o g.dot",
        "features pca f.csv --save model -o new.csv",
        "examples deep/folder",
    ],
)
def test_a_command_may_be_repeated(cli, desk, line):
    before = desk()
    assert cli(*line.split()).code == 0
    after = desk()
    assert cli(*line.split()).code == 0
    assert desk() == after != before


def test_a_used_folder_needs_force(cli, desk):
    assert cli("classify", "g.spr", "a.fa", "--split", "out", "-o", "out/rows.tsv").code == 0
    before = desk()
    for name in ("b.fa", "a.txt"):
        done = cli("classify", "g.spr", name, "--split", "out")
        assert (done.code, done.out, "--force" in done.err, desk()) == (2, "", True, before)
    done = cli("classify", "g.spr", "b.fa", "--split", "out", "--force")
    assert (done.code, done.err) == (0, "")
    assert Path("out/liver.fa").read_text() == ">three\naaa\n"
    assert Path("out/lung.fa").read_text() == ""


def test_force_names_what_an_earlier_split_left_and_deletes_nothing(cli):
    cli("classify", "g.spr", "a.fa", "--split", "out")
    done = cli("classify", "lib.spr", "b.fa", "--split", "out", "--force", files={"out/notes": "x"})
    assert done.err == "warning: out keeps files that are not of this split: liver.fa, lung.fa\n"
    assert Path("out/lung.fa").read_text() == ">two\nbb\n"


@pytest.mark.parametrize(
    "line",
    [
        "classify g.spr -s =1+1",
        "classify words.spr log.csv --events",
        "search g.spr a.fa",
        "compare lib.spr m.spr",
        "encode sax series.csv",
        "features predict m.json f.csv",
    ],
)
def test_the_extension_chooses_the_format_unless_an_option_does(cli, line):
    if "m.json" in line:
        cli("features", "fit", "f.csv", "-o", "m.json")
    words = line.split()
    printed = {each: cli(*words, "--format", each).out for each in ("csv", "tsv", "jsonl")}
    assert len(set(printed.values())) == 3
    for name, format in {"o.CSV": "csv", "o.ndjson": "jsonl", "o.txt": "tsv"}.items():
        cli(*words, "-o", name)
        assert Path(name).read_text("utf-8") == printed[format]
    cli(*words, "-o", "o.jsonl.gz")
    assert gzip.decompress(Path("o.jsonl.gz").read_bytes()).decode() == printed["jsonl"]
    cli(*words, "-o", "o.csv", "--format", "tsv")
    assert Path("o.csv").read_text("utf-8") == printed["tsv"]


def test_a_table_and_a_learnt_grammar_follow_their_extensions(cli):
    assert cli("draw", "lib.spr", "--table", "transitions", "-o", "t.jsonl.gz").code == 0
    assert "state" in json.loads(gzip.decompress(Path("t.jsonl.gz").read_bytes()).splitlines()[0])
    assert cli("learn", "t.tsv", "--method", "rpni", "-o", "learnt.jff").code == 0
    assert cli("classify", "learnt.jff", "-s", "bb").rows[1][1] == "y"
