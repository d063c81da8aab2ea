"""An option is honoured, or else refused by name."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("desk")

COLUMNS = "--input-format csv; --column 1; --label 1; --id 1"
ENCODING = "--encoding cp1252"
LEARNING = "--method rpni; --set k=1; --grammar m.spr; --encode sax; --alphabet dna; --group 1"

# A command that works, and the options that do not apply to it.
UNUSED = {
    "check g.spr": ENCODING,
    "classify g.spr -s a": f"{COLUMNS}; {ENCODING}; --keep-empty; --split out; --events",
    "classify g.spr a.txt": "--force; --encoded",
    "classify g.spr a.txt --decide exact": "--max-distance 1",
    "classify g.spr a.txt --split out --force": "-s a",
    "classify words.spr log.csv --events": f"{COLUMNS}; --keep-empty; -s a",
    "classify sax.spr series.csv": "--column 1; --input-format csv; --keep-empty",
    "compare lib.spr top.spr": f"{ENCODING}; --class absent",
    "convert g.spr": f"{ENCODING}; --symbols n.syms",
    "draw g.spr --table transitions": (
        "--font Times; --direction LR; --trace a; --part 2; --around q0; --keep-positions"
    ),
    "draw m.spr -o -": f"{ENCODING}; --direction TB",
    "draw g.spr -o - --as railroad": "--direction TB",
    "draw g.spr -o g.mmd": "--keep-positions",
    "encode sax.spr series.csv": "--set segments=3",
    "evaluate g.spr t.tsv": f"{LEARNING}; --folds 2; --seed 0; --encoded; --worst 3",
    "evaluate sax.spr series.csv": "--column 1; --input-format csv",
    "evaluate tree.spr --folds 2": f"{COLUMNS}; {LEARNING}; {ENCODING}",
    "evaluate t.tsv --method rpni --folds 2": (
        "--decide exact; --max-distance 1; --encoded; --encoder-set runs=1"
    ),
    "explain g.spr a": f"{ENCODING}; --font Times; --picture tree; --parses 2; --derivation",
    "explain g.spr a --decide exact": "--max-distance 1",
    "explain m.spr ab --parses 0": "--derivation",
    "explain m.spr ab -o -": "--parses 2; --derivation",
    "generate g.spr": ENCODING,
    "learn t.tsv --method rpni": "--seed 1; --group 1; --encoder-set runs=1",
    "learn series.csv --method nearest --encode sax": "--column 1; --input-format csv",
    "features fit f.csv -o m.json": "--metric cosine; -k 3; --max-distance 1; --format csv",
    "features fit f.csv -o m.json --method knn --set n_neighbors=3": "-k 5; --prior x=0.5",
    "features predict pca.json f.csv": "--fail-on-reject",
    "features evaluate f.csv": "--worst 3",
    "features select f.csv --set criterion=trace": "--max-subsets 9; --criterion divergence",
}


@pytest.mark.parametrize("line", UNUSED)
def test_an_option_that_does_not_apply_is_refused(cli, desk, line):
    if "pca.json" in line:
        cli("features", "pca", "f.csv", "--save", "pca.json")
    assert cli(*line.split()).code == 0
    before = desk()
    for option in UNUSED[line].split("; "):
        done = cli(*line.split(), *option.split())
        named = "event log" if option == "--events" and "-s " in line else option.split()[0]
        assert (done.code, done.out, named in done.err) == (2, "", True), (option, done.err)
    assert desk() == before


def test_an_encoding_is_taken_where_it_holds(cli):
    assert cli("generate", "m.spr", "--encoding", "UTF-8").code == 0
    files = {"l.cfg": b"S -> '\xe9'"}
    assert cli("generate", "l.cfg", "--encoding", "cp1252", files=files).code == 0


def test_nothing_that_is_repeated_is_dropped_in_silence(cli):
    done = cli("generate", "g.spr", "--class", "liver", "--class", "lung", "-n", 1)
    assert done == (0, "b\n", "warning: --class takes one value, so only the last of 2 counts\n")
    assert cli("classify", "g.spr", "-s", "a", "-s", "b", "--explain", "--explain").err == ""
    assert "twice" in cli("encode", "sax", "series.csv", "--set", "runs=1", "--set", "runs=2").err
    assert "twice" in cli("features", "pca", "f.csv", "--set", "whiten=1", "--set", "whiten=0").err


def test_parses_of_a_class_that_has_none(cli):
    files = {"both.spr": 'class x = /a/; class y { S -> "b" }'}
    done = cli("explain", "both.spr", "a", "--derivation", files=files)
    assert (done.code, "the class x has no rules" in done.err) == (0, True)


def test_an_event_log_is_explained(cli):
    line = "classify words.spr log.csv --events --explain"
    row = json.loads(cli(*line.split(), "--format", "jsonl").out)
    assert (row["verdict"], row["cost"]) == ("deviant", 1)
    assert row["corrected"] == ["open", "pay", "close"]
    header, row = cli(*line.split()).rows
    assert (header[11:13], "missing" in row[12]) == (["corrected", "edits"], True)


@pytest.mark.parametrize(
    ("options", "cost"), [("--events", 0), ("--lifecycle all", 1), ("--lifecycle start", 2)]
)
def test_lifecycle_chooses_the_events(cli, options, cost):
    events = ["open,start", "open,complete", "pay,complete", "close,complete"]
    rows = "".join(f"1,2024-01-0{day},{event}\n" for day, event in enumerate(events, 1))
    files = {"l.csv": "case,time,activity,lifecycle:transition\n" + rows}
    done = cli("classify", "words.spr", "l.csv", *options.split(), "--format", "jsonl", files=files)
    assert json.loads(done.out)["cost"] == cost
