import pickle

import pytest

import structpr

# The text, the place of its one error, and words of the message or the mend.
MISTAKES = [
    ('S -> aSb | "c"', "1:6", 'write `"a" S "b"`'),
    ('S -> "a" Tial\nTail -> "b"', "1:10", "did you mean `Tail`?"),
    ("S -> 'a'", "1:6", "straight double quotes"),
    ("S -> “a”", "1:6", "straight double quotes"),
    ('S -> "a', "1:6", "string is not closed"),
    ('S -> "a" |\nT -> "b"', "2:3", "the line above ends with `|`"),
    ('S -> | "a"', "1:6", "an alternative is empty"),
    ('S -> ("a" | "b"\nT -> "b"', "1:6", "this `(` is not closed"),
    ('class x {\n S -> "a"\n', "1:9", "this `{` is not closed"),
    ('class x { S -> "a" }}', "1:21", "unexpected `}`"),
    ('S -> "a" T -> "b"', "1:12", "each rule on a new line"),
    ('S = "a"', "1:3", "the arrow of a rule"),
    ('// hi\nS -> "a"', "1:6", "a comment starts with `#`"),
    ('max-distanse 3\nS -> "a"', "1:1", "did you mean `max-distance`?"),
    ('costs { missing: -1 }\nS -> "a"', "1:18", "0 or more, not `-1`"),
    ('costs { missing: nan }\nS -> "a"', "1:18", "not `nan`"),
    ('costs { missing: 1/0 }\nS -> "a"', "1:18", "not `1/0`"),
    ('costs { missing: 0,5 }\nS -> "a"', "1:19", "decimal point"),
    ('costs { missing "ab": 1 }\nS -> "a"', "1:17", "write [ab]"),
    ('costs { substitute "a": 1 }\nS -> "a"', "1:9", "names two sides"),
    ('S -> "a" @ 1e999999', "1:12", "must be a number"),
    ('S -> "a"+*', "1:10", "cannot follow the repeat"),
    ('S -> "a"{3,2}', "1:9", "runs backwards"),
    ('S -> "\\q"', "1:7", "not an escape"),
    ("S -> [z-a]", "1:6", "bad character range"),
    ("class my-class = /a/", "1:9", "quote a class name"),
    ("class x = /a(b/", "1:13", "missing )"),
    ("class x = /a(?=b)/", "1:13", "a lookahead"),
    ("class x = /(a)\\1/", "1:15", "a backreference"),
    ("class x = /a*^b/", "1:12", "an anchor"),
    ("class x = /[[:digit:]]/", "1:13", "POSIX class"),
    ("symbols words\nclass x = /a/", "2:12", "symbols here are words"),
    ("symbols words\nS -> [open close]", "2:6", "need quotes"),
    ('class x = prosite "C-x(2-C"', "1:23", "not an element"),
    ('class x = iupac "TAZ"', "1:20", "not an IUPAC"),
    ('alphabet dna\nS -> "ACGN"', "2:6", '"N" is not in the alphabet dna'),
    ("alphabet 0 1\nS -> /[012]/", "2:7", '"2" is not in the alphabet'),
    ('alphabet 0 1\nclass x = etalons "01" "02"', "2:24", '"2" is not in the alphabet'),
    ('alphabet ab\nS -> "a"', "1:10", "not one character"),
    ('"a" -> "b"', "1:1", "needs a nonterminal"),
    ('S* -> "b"', "1:1", "plain symbols only"),
    ("class x { }", "1:7", "has no rules"),
    ("", "1:1", "no rule and no class"),
    ("class x = /a/; class x = /b/", "1:22", "defined already"),
    ('max-distance 1; max-distance 2; S -> "a"', "1:17", "set already"),
    ('class x = /a/\naccepts "a"', "2:1", "outside any class"),
    ('class x { symbols words; S -> "a" }', "1:11", "cannot stand inside a class"),
    ('class x: regulr { S -> "a" }', "1:10", "did you mean `regular`?"),
    ('class x = automaton { p -> q: "a"; final q }', "1:11", "no start state"),
    ('start T; S -> "a"', "1:10", "the start symbol `T` has no rule"),
    ('class x { S -> y }\nclass y { S -> A "b"; A "b" -> "b" "b" }', "1:16", "no rule can name it"),
    ('S -> "a" @ 1 | "b"', "1:16", "leave nothing"),
    ('S -> "a" @ 0.5 | .', "1:18", "without an alphabet"),
    ('class x: fuzzy { S -> "a" @ 2 }', "1:23", "at most 1"),
    ("class x = /a/ { prior 0.3 }; class y = /b/ { prior 0.3 }", "1:36", "priors sum to 0.6"),
    ('loss { mian -> main: 2 }\nS -> "a"', "1:8", "did you mean `main`?"),
    ('noise { extra: 0.1 }\nS -> "a"', "1:1", "needs an alphabet"),
    ("alphabet a b; noise { missing: .6; substitute: .6 }; S -> a", "1:15", "sum to 1.2"),
    ('import "nowhere.spr"', "1:1", "No such file"),
    ('import "notes.txt"', "1:1", "must end in .spr"),
]


def faults(text):
    with pytest.raises(structpr.GrammarError) as caught:
        structpr.loads(text)
    return caught.value.diagnostics


@pytest.mark.parametrize(("text", "place", "words"), MISTAKES)
def test_a_mistake_is_placed_and_named(text, place, words):
    (fault,) = faults(text)
    assert str(fault.span) == f"<string>:{place}"
    assert words in str(fault)


def test_the_layout_of_a_diagnostic():
    assert str(faults('S -> "a" S | Eps')[0]) == (
        "<string>:1:14: error: `Eps` has no rule\n"
        '  1 | S -> "a" S | Eps\n'
        "    |              ^^^\n"
        '  help: write ε or "" for the empty string, or "Eps" for a terminal'
    )


def test_all_errors_come_in_one_run_and_none_follows_from_another():
    text = """class a { S -> 'x' | T
                        T -> "y" Missing }
              class b = /(/
              class c d { S -> "z" }
              class e { S -> B; B => "w" }
              costs { extra: -2 }"""
    assert [f.span.source.position(f.span.start)[0] for f in faults(text)] == [1, 2, 3, 4, 5, 6]


def test_a_grammar_error_survives_pickling():
    error = structpr.GrammarError(faults("S -> T"))
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ('S -> "a"{1000000000}', "expansion"),
        ('S -> (("a"{2000}){2000}){2000}', "expansion"),
        ('S -> "a"{' + "9" * 5000 + "}", "expansion"),
        ("class x = /a{99999999999999999999}/", "expansion"),
        ("S -> " + "(" * 5000 + '"a"' + ")" * 5000, "nesting"),
        ("class x = /" + "(" * 5000 + ")" * 5000 + "/", "nesting"),
    ],
    ids=range(6),
)
def test_limits_name_the_place(text, limit):
    with pytest.raises(structpr.LimitError, match=rf"<string>:1:\d+: .* --limit {limit}=N"):
        structpr.loads(text)


def test_the_deepest_allowed_nesting_works():
    model = structpr.loads("S -> " + '("b" | ' * 99 + '"a"' + ")+" * 99)
    assert structpr.loads(model.dumps()).predict(["ab"]).tolist() == ["main"]


def test_a_file_that_is_not_utf8(tmp_path):
    (tmp_path / "x.spr").write_bytes('S -> "a"\r\nS -> "é"'.encode("cp1252"))
    with pytest.raises(structpr.GrammarError, match=r"x\.spr:2:7: error: the file is not UTF-8"):
        structpr.load(tmp_path / "x.spr")
