"""What the language means, and that writing a model keeps it."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr.core.alphabet import nfc
from structpr.core.symbols import quote

GRAMMARS = sorted((Path(__file__).parents[2] / "grammars").glob("*.spr"))

# The text, strings of its first class, and strings outside it.
MEANINGS = [
    ('S → "a" |\n  # why\n "b"\n\n | ("c"\n "d"\n)', ["a", "b", "cd"], ["c"]),
    ('S ::= "a" S | λ; T -> ""', ["", "aa"], ["b"]),
    ('start -> "a" class; class -> "b" start | final; final -> ε', ["a", "aba"], ["ab"]),
    ('class x\n{\n T -> "t"; S\' -> "s"\n start S\' }', ["s"], ["t"]),
    ('S -> "#" [#;] /#/ "\\x41\\u00e9\\n\\""  # a comment', ['#;#Aé\n"'], ["#"]),
    ('S -> "a"{2} "b"{1,2} "c"{2,} "d"{0}', ["aabcc", "aabbccc"], ["abcc", "aabbbcc", "aabccd"]),
    ('S -> [^0] . ["x" "]"] []a-c"]', ["1\nx]", 'éé]"'], ["01xa", "11xd"]),
    ("S -> /a\\/[/]\\d/", ["a//7", "a//٧"], ["a//x"]),
    ("class x = /(?i)straße|(?-i:K) (?#c)\\N{DIGIT ONE}/", ["STRAßE", "K 1"], ["k 1"]),
    ("class x = /(?x) ^ a b{1,2}? $ # c/", ["ab", "abb"], ["a b"]),
    ('alphabet "ab" [x-z] 0\nS -> . [^a] 0 z', ["ab0z", "0y0z"], ["qb0z", "aa0z", "aq0z"]),
    ("alphabet 0 1 2; S -> [0 2]", ["0", "2"], ["1", " "]),
    ('alphabet DNA; S -> "acgu" [^a] .', ["ACGTCA", "acgugu", "ACGTCN"], ["ACGTAA", "ACGTNC"]),
    ('alphabet protein; class x = prosite "<M-x(1,2)-{P}-[KR>]."', ["mAAK", "MAAA"], ["MAP"]),
    ('class x = iupac "TAWR"', ["TAAG", "TATA"], ["TACA"]),
    ('ignore-case; S -> "Héllo" [A-C] [^x]', ["hÉLLObY"], ["hélloAX"]),
    ("ignore-case; alphabet A b; S -> A b a; a -> A", ["aBa"], ["ab"]),
    ('symbols words; S -> ["log in" "exit"] [^"x"] .', [["log in", "y", "x"]], ["exit x x"]),
    ("symbols words; alphabet go stop; S -> go* [stop]", ["go  go\tstop"], ["go halt"]),
    ('symbols words; ignore-case; S -> "Straße"', ["STRASSE"], ["strase"]),
    ('symbols words\nclass x = etalons "a b"\n  ("c d", "e")', ["a b", ["c d", "e"]], ["c d e"]),
    ('class x = etalons "a"\n "b" ε\n"c" S -> "cc"; S -> "c"', ["a", "b", ""], ["c"]),
    ('S -> "e\u0301"', ["é", "e\u0301", ["é"]], ["e", ["ab"]]),
    ("class x = /a.*/", ["ab", ["a", "b"]], [["a", "bc"]]),
    (
        'class x = automaton { start 0; final 1 2; 0 -> 1: "ab"; 1 -> 2: ε; 2 -> 2: [cd] }',
        ["ab", "abdc"],
        ["a"],
    ),
    ('class x { S -> n "." n | S "!" }; class n { S -> [0-9]+ }', ["1.23!"], ["1.", "1"]),
    ('class x { S -> e+ r }; class e = etalons "ab"; class r = /^c$/', ["ababc"], ["c"]),
    ('S -> "a" @ 3 | "b" @ 1e0 | "c" @ 0; normalize', ["a", "b"], ["c"]),
]


@pytest.mark.parametrize(("text", "inside", "outside"), MEANINGS)
def test_meaning(text, inside, outside):
    model = structpr.loads(text)
    for each in (model, structpr.loads(model.dumps())):
        assert [s for s in inside + outside if s in each[each.classes[0]]] == inside


@pytest.mark.parametrize(
    ("text", "number", "deciding", "textbook"),
    [
        ('S -> "a" S | "b"', 3, None, True),
        ('S -> "a" ("b" S | "c"* S)? | T; T -> ε', 3, None, False),
        ('S -> (S "a")? "b"+', 3, None, False),
        ('S -> ("a" S)*', 2, 'S -> ("a" S)*', True),
        ('S -> "a" A | "c"; A -> S "b" | ε', 2, 'A -> S "b"', False),
        ('S -> ε | A B; A B -> A "b"; A -> "a"; B -> "b"', 1, 'A B -> A "b"', True),
        ('S -> A B; A B -> B A; A -> "a"; B -> "b"', 1, "A B -> B A", False),
        ('S -> ε | "a" S A; A "a" -> "aa"', 0, "S -> ε", None),
        ('S -> A "a"; A "a" -> "a" "b"?', 0, 'A "a" -> "a" "b"?', None),
    ],
)
def test_chomsky_type(text, number, deciding, textbook):
    model = structpr.loads(text)
    lines = model.check().classes["main"]
    assert model["main"].chomsky_type == number
    assert lines[0].startswith(f"type {number} (")
    assert deciding is None or f"not type {number + 1}: `{deciding}`" in lines[1]
    assert [line.endswith("yes") for line in lines if "textbook" in line] == [textbook] * bool(
        number
    )


def test_every_setting_is_written():
    text = """alphabet a b; decide bayes; max-distance 1/3; min-posterior .25
        costs { extra: inf; substitute a <-> [ab]: 1e-3 }; noise { missing b: 0.1 }
        loss { "two words" -> y: 10 }
        class "two words": context-free { prior 0.2; S -> a S b @ 1/3 | y
          accepts "ab"; rejects ("a") }
        class y: fuzzy = automaton { start p; p -> p: a @ 0.5; final p @ 0.75 } {
          max-distance inf; costs { missing: 2 } }"""
    model = structpr.loads(text)
    assert structpr.loads(model.dumps()).specification == model.specification


@given(
    st.lists(st.text(min_size=1, max_size=3).filter(str.strip), min_size=1, max_size=4),
    st.booleans(),
)
def test_any_text_survives_saving(texts, words):
    items = " ".join(map(quote, texts if words else nfc("|".join(texts))))
    head = "symbols words\n" * words
    model = structpr.loads(
        f"{head}class {quote(texts[0])} {{ S -> [{items}] [^{items}] | {items} }}"
    )
    assert structpr.loads(model.dumps()).specification == model.specification


@pytest.mark.parametrize("path", GRAMMARS, ids=lambda path: path.name)
def test_shipped_grammars(path):
    model = structpr.load(path)
    report = model.check()
    assert [d for d in report.diagnostics if d.code != "overlap"] == []
    assert all(
        re.search(rf"^[^#]*\b{word} ", path.read_text("utf-8"), re.M)
        for word in ("accepts", "rejects")
    )
    assert structpr.loads(model.dumps()).specification.classes == model.specification.classes


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.spr"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
    return folder / "main.spr"


def test_imports_lie_beside_the_importing_file_and_come_once(tmp_path):
    model = structpr.load(
        write(
            tmp_path,
            main='class first = /x/\nimport "lib/a.spr"; import "lib/bits.spr"\nS -> a "!"',
            lib__a='import "bits.spr"; S -> "a" bits',
            lib__bits="alphabet 0 1; max-distance 9; S -> 0 .",
        )
    )
    model.save(tmp_path / "whole.spr")
    for each in (model, structpr.load(tmp_path / "whole.spr")):
        assert each.classes == ["first", "bits", "a", "main"]
        assert each.predict(["01", "0x", "a00!"]).tolist() == ["bits", None, "main"]


def test_a_silent_file_reads_input_as_its_imports_do(tmp_path):
    path = write(tmp_path, main='import "m.spr"; S -> "gg"', m='alphabet dna; S -> "AT"')
    assert structpr.load(path).predict(["au", "GG"]).tolist() == ["m", "main"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"main": 'import "a.spr"', "a": 'import "main.spr"'}, "imports this file in turn"),
        ({"main": 'symbols words; import "a.spr"', "a": 'S -> "ab"'}, "`symbols words`"),
        (
            {"main": 'alphabet a; import "a.spr"', "a": "alphabet a b; S -> b"},
            "not in the alphabet",
        ),
        ({"main": 'import "a.spr"', "a": "S -> T"}, "a.spr:1:6"),
    ],
)
def test_bad_imports(tmp_path, files, words):
    with pytest.raises(structpr.GrammarError, match=words):
        structpr.load(write(tmp_path, **files))


@pytest.mark.parametrize(
    ("pattern", "accepted"), [(r"[^\W_]", "ικk"), (r"\W", "-"), (r"(?a)[\W0]", "ικ-")]
)
def test_a_sign_that_folds_to_a_letter_does_not_make_the_letter_a_sign(pattern, accepted):
    language = structpr.loads(f"ignore-case; class c = /{pattern}/")["c"]
    assert "".join(each for each in "ικk-" if each in language) == accepted
