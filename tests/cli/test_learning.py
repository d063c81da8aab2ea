import json
import subprocess
import sys
from pathlib import Path

import pytest

PARITY = "label,string\n" + "".join(
    f"{'odd' if f'{n:b}'.count('1') % 2 else 'even'},{n:b}\n" for n in range(128)
)
RAMPS = "patient,label,values\n" + "".join(
    f"p{n % 4},{label},"
    + ",".join(str(sign * (t + t * t % (n + 2) / 9)) for t in range(10 + n))
    + "\n"
    for n in range(8)
    for label, sign in (("up", 1), ("down", -1))
)
PLAIN_RAMPS = "".join(line.partition(",")[2] + "\n" for line in RAMPS.splitlines())


def test_learn_then_classify_and_evaluate(cli):
    learnt = cli("learn", "p.csv", "-o", "m.spr", files={"p.csv": PARITY})
    assert (learnt.code, learnt.out) == (0, "")
    assert "Errors in cross-validation" in learnt.err
    assert Path("m.spr").read_text().startswith("# Learnt from 128 examples of 2 classes by State")
    assert cli("learn", "p.csv", "-j", 1).out == Path("m.spr").read_text()
    assert cli("check", "m.spr").code == 0
    assert cli("classify", "m.spr", "-s", "1" * 31).rows[1][1] == "odd"
    test = {
        "t.fa": ">one label=odd\n11\n>two label=odd\n1\n>three label=odd\n1x\n>four label=even\n0\n"
    }
    outcome = cli(
        "evaluate", "m.spr", "t.fa", "--format", "jsonl", "--report", "r.html", files=test
    )
    result = json.loads(outcome.out)
    assert (result["correct"], result["rejected"], result["confusion"]) == (2, 1, [[1, 0], [1, 1]])
    assert result["worst"][0]["id"] == "one"
    assert result["worst"][0]["explanation"].startswith("distance 1 from odd: ")
    assert '"x" is not in the alphabet' in result["worst"][1]["explanation"]
    assert "<svg" in Path("r.html").read_text()


def test_methods_settings_and_competition_files(cli):
    files = {
        "s.txt": "+ a b\n- b\n+ a b a b\n",
        "g.spr": 'class "+" { S -> "ab" S | ε }; class "-" = /b/',
    }
    assert (
        "neighbours 2"
        in cli("learn", "s.txt", "--method", "nearest", "--set", "k=2", files=files).out
    )
    assert (
        'S -> "ab" S @ 0.6 | ε @ 0.4'
        in cli("learn", "s.txt", "--grammar", "g.spr", "--set", "smoothing=0").out
    )
    words = {"w.tsv": "label\tstring\na\topen close\nb\tclose\n"}
    assert "symbols words" in cli("learn", "w.tsv", "--alphabet", "words", files=words).out


@pytest.mark.parametrize("method", ["auto", "k-testable"])
def test_raw_series_from_learning_to_classifying(cli, method):
    files = {"r.csv": PLAIN_RAMPS, "new.csv": "0,2,4,6,8,10,12,14,16\n19,17,15,13,11,9,7,5,3,1\n"}
    assert (
        cli(
            "learn", "r.csv", "--encode", "slope", "--method", method, "-o", "m.spr", files=files
        ).code
        == 0
    )
    assert "encode slope {" in Path("m.spr").read_text()
    assert [row[:2] for row in cli("classify", "m.spr", "new.csv").rows[1:]] == [
        ["1", "up"],
        ["2", "down"],
    ]
    assert json.loads(cli("evaluate", "m.spr", "r.csv", "--format", "jsonl").out)["accuracy"] == 1
    assert cli("encode", "m.spr", "r.csv", "-o", "s.tsv").code == 0
    assert (
        json.loads(cli("evaluate", "m.spr", "s.tsv", "--encoded", "--format", "jsonl").out)[
            "accuracy"
        ]
        == 1
    )
    assert cli("classify", "m.spr", "--encoded", stdin=b"uuuuuuuuuu\n").rows[1][1] == "up"
    assert "--encoded" in cli("classify", "m.spr", stdin=b"uuuuuuuuuu\n").err
    assert "encode slope {" in cli("learn", "r.csv", "--grammar", "m.spr").out


def test_cross_validation_by_patient(cli):
    options = (
        "--encode",
        "sax",
        "--encoder-set",
        "segments=6",
        "--group",
        "patient",
        "--format",
        "jsonl",
    )
    result = json.loads(cli("evaluate", "r.csv", *options, files={"r.csv": RAMPS}).out)
    assert result["folds"] == [1, 1, 1, 1]
    table = {"t.csv": "label,string,who\na,aa,1\nb,bb,1\na,aaa,2\nb,aaaa,2\n"}
    outcome = cli(
        "evaluate",
        "t.csv",
        "--method",
        "nearest",
        "--group",
        "who",
        "--format",
        "jsonl",
        files=table,
    )
    assert json.loads(outcome.out)["folds"] == [0.5, 0.5]


def test_encode(cli):
    assert cli("encode", "sax", "--set", "segments=2", stdin=b"1 2 3 4\n5 5\n").rows == [
        ["id", "string"],
        ["1", "ae"],
        ["2", "cc"],
    ]
    rows = cli("encode", "slope", "--set", "runs=1", "--primitives", stdin=b"0,1,2,1\n").rows
    assert [row[:6] for row in rows] == [
        ["id", "symbol", "start", "end", "duration", "height"],
        ["1", "u", "0", "3", "3", "2"],
        ["1", "d", "2", "4", "2", "-1"],
    ]
    assert cli("encode", "chain", stdin=b'{"image": [[1, 1], [0, 1]]}').rows[1] == ["1", "063"]
    assert cli("encode", "cluster", "--set", "length=2", stdin=b"0,1,1,0,0,1").rows[1] == [
        "1",
        "bab",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn c.csv --method rpni -o m.spr", 'c.csv:2: x "a"\n  c.csv:4: y "a"'),
        ("learn c.csv -o c.csv", "c.csv"),
        ("learn c.csv --set k=3", "one of the names folds"),
        ("learn c.csv --method k-testable --set k=x", "`k` must be a whole number"),
        ("learn c.csv --method reestimate", "--grammar"),
        ("learn n.csv --encode sax", "n.csv:2: 'nan' in column 3 leaves a gap"),
        ("learn i.csv --encode chain", "i.csv:2: 3 pixels"),
        ("learn i.csv", "no column 'string'"),
        ("evaluate m.spr c.csv --folds 3", "--folds is for cross-validation"),
        ("evaluate c.csv --max-distance 0", "--max-distance is for a grammar"),
        ("evaluate m.spr c.csv --report c.csv", "c.csv"),
        ("encode saxx n.csv", "one of sax, slope"),
        ("encode m.spr n.csv", "no `encode` statement"),
    ],
)
def test_bad_input_changes_no_file(cli, line, message):
    files = {"c.csv": "label,string\nx,a\ny,b\ny,a\n", "m.spr": 'S -> "a"'}
    files |= {"n.csv": "a,1,2,3\nb,1,nan,3\n", "i.csv": "a,1,0,0,1\nb,1,0,1\n"}
    outcome = cli(*line.split(), files=files)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_strings_are_classified_and_evaluated_without_scikit_learn(tmp_path):
    (tmp_path / "m.spr").write_text('neighbours 2; class a = etalons "a" "aa"')
    (tmp_path / "t.csv").write_text("label,string\na,a\n")
    script = (
        "import sys; from structpr.cli.main import app\n"
        "for command in ('classify', 'evaluate'):\n"
        "    app([command, 'm.spr', 't.csv'], standalone_mode=False)\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
