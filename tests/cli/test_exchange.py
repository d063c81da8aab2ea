"""`draw`, `explain`, `convert` and `compare`."""

import json
from pathlib import Path

import pytest

GRAMMARS = Path(__file__).parents[2] / "grammars"
BEATS, SUMS = GRAMMARS / "beats.spr", GRAMMARS / "arithmetic.spr"
JFF = """<structure><type>fa</type>
<state id="0" name="shut"><x>50</x><y>50</y><initial/><final/></state>
<state id="1" name="ajar"><x>50</x><y>200</y></state><state id="2" name="lost"/>
<transition><from>0</from><to>1</to><read>open</read></transition>
<transition><from>1</from><to>0</to><read>x</read></transition></structure>"""


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("moore", "flutter"),
        ("dfa", "doublecircle"),
        ("nfa", "doublecircle"),
        ("pda", "u, u → ε"),
        ("correcting", "dashed"),
        ("railroad", "3 or more"),
    ],
)
def test_each_form_is_drawn(cli, form, words):
    done = cli("draw", BEATS, "--class", "flutter", "--as", form, "--font", "Times", "-o", "-")
    assert (done.code, done.err, words in done.out, "fontname=Times" in done.out) == (
        0,
        "",
        True,
        True,
    )


def test_the_default_picture_suits_the_file(cli):
    assert "Factor" in cli("draw", SUMS, "-o", "-").out
    own = cli("draw", "door.jff", "-o", "-", "--direction", "tb", files={"door.jff": JFF}).out
    assert all(words in own for words in ("shut", "ajar", "lost", '" open "', "rankdir=TB"))
    kept = cli("draw", "door.jff", "-o", "-", "--keep-positions", "--trace", "openx").out
    assert ("layout=nop2" in kept, kept.count("penwidth")) == (True, 4)


def test_tables(cli, tmp_path):
    done = cli("draw", GRAMMARS / "remainders.spr", "--table", "transitions")
    assert done.rows[:2] == [["state", "0", "1", "class"], ["r0", "r0", "r1", "zero"]]
    assert cli("draw", BEATS, "--class", "normal", "--table", "minimize", "-o", "t.csv").code == 0
    assert (tmp_path / "t.csv").read_text().startswith("round,blocks,split\n")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["draw", BEATS], 2, "-o"),
        (["draw", BEATS, "-o", "m.jpg"], 2, ".svg"),
        (["draw", BEATS, "--as", "dfa", "-o", "m.svg"], 2, "--class"),
        (["draw", SUMS, "--as", "dfa", "-o", "m.svg"], 2, "self-embedding"),
        (["draw", SUMS, "-o", "m.mmd"], 2, "Mermaid"),
        (["draw", BEATS, "--keep-positions", "-o", "m.svg"], 2, "JFLAP"),
        (["draw", BEATS, "--around", "nowhere", "-o", "m.svg"], 2, "q0, q1"),
        (["draw", BEATS, "--limit", "drawn_states=5", "-o", "m.svg"], 3, "--part"),
        (["explain", BEATS, "ud", "--picture", "cyk"], 2, "-o"),
        (["explain", BEATS, "ud" * 99, "--picture", "lattice", "-o", "m.svg"], 3, "drawn_boxes"),
        (
            ["explain", GRAMMARS / "anbncn.spr", "abc", "--picture", "tree", "-o", "m.svg"],
            2,
            "type 1",
        ),
        (["convert", BEATS, "-o", "m.att"], 2, "--class"),
        (["convert", "none.jff", "-o", "m.spr"], 2, "none.jff"),
    ],
)
def test_refusals(cli, tmp_path, arguments, code, words):
    done = cli(*arguments)
    assert (done.code, words in done.err, list(tmp_path.iterdir())) == (code, True, []), done


def test_explain_aligns_and_draws(cli, tmp_path, monkeypatch):
    done = cli("explain", BEATS, "udfudfd", "--class", "normal", "-o", "e.svg")
    assert "  input  udf udfd\n         |||-||+|\n  ideal  udfuud d\n" in done.out
    assert "missing" in (tmp_path / "e.svg").read_text()
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;37;41mf" in cli("explain", BEATS, "udfudfd", "--class", "normal").out


def test_convert(cli, tmp_path):
    files = {"door.jff": JFF}
    assert cli("convert", "door.jff", "--to", "regex", files=files).out == "(openx)*\n"
    assert cli("convert", "door.jff", "-o", "door.jff").code == 2
    assert (tmp_path / "door.jff").read_text() == JFF
    done = cli("convert", BEATS, "-o", "beats.jff")
    assert (done.code, "left out: costs, max-distance" in done.err) == (0, True)
    assert cli("classify", "beats.jff", "-s", "ududud").rows[1][1] == "flutter"
    assert cli("check", "beats.jff", "door.jff").code == 0
    files = {"n.att": "0 1 7\n1\n", "table.txt": "<eps> 0\nz 7\n"}
    assert (
        cli("convert", "n.att", "--symbols", "table.txt", "--to", "regex", files=files).out == "z\n"
    )


def test_marking_goes_on_past_broken_files(cli):
    files = {
        "model.spr": 'S -> "openx"*',
        "a.jff": JFF,
        "b.jff": JFF[:90],
        "c.regex": "(openx)+",
        "d.spr": "S -> -> x",
        "e.cfg": "S -> 'o' 'p' 'e' 'n' 'x' S | 'x' |",
    }
    done = cli("compare", *files, "gone.jff", files=files)
    assert done.code == 2
    assert [row[:4] for row in done.rows] == [
        ["file", "verdict", "counterexample", "accepted_by"],
        ["a.jff", "equal", "", ""],
        ["b.jff", "error", "", ""],
        ["c.regex", "different", "ε", "reference"],
        ["d.spr", "error", "", ""],
        ["e.cfg", "different", "x", "submission"],
        ["gone.jff", "error", "", ""],
    ]
    assert ("not XML" in done.rows[2][5], done.rows[4][5].strip('"').startswith("d.spr:1:")) == (
        True,
        True,
    )
    done = cli("compare", "model.spr", "c.regex", "--format", "jsonl")
    assert (done.code, json.loads(done.out)["counterexample"]) == (1, "")
    assert cli("compare", "model.spr", "a.jff", "a.jff").code == 0
