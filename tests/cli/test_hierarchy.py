import json

import pytest

import structpr

MIXED = """alphabet a b c
max-distance 1
class three = /c+/
class two { S -> b S a | b a }
class one { S -> a S B c | a b c; c B -> B c; b B -> b b }
class zero { S -> c B a; c B -> c c B a; B -> ε }
"""
STRINGS = ["cccc", "bbbaa", "aabbcc", "aabbbcc", "ccaa", "cccaa", "ababab", "ca"]


def test_all_four_types_get_one_answer_everywhere(cli):
    model = structpr.loads(MIXED)
    assert [model[name].chomsky_type for name in model] == [3, 2, 1, 0]
    results = model.classify(STRINGS)
    assert results.labels.tolist() == ["three", "two", "one", "one", "zero", "zero", None, "zero"]
    done = cli(
        "classify",
        "g.spr",
        "--format",
        "jsonl",
        "--explain",
        stdin="\n".join(STRINGS).encode(),
        files={"g.spr": MIXED},
    )
    for string, result, line in zip(STRINGS, results, done.out.splitlines(), strict=True):
        row, explanation = json.loads(line), model.explain(string)
        assert (row["class"], row["status"], row["cost"]) == (
            result.label,
            result.status,
            explanation.cost,
        )
        shown = cli("explain", "g.spr", string).out
        assert all(
            str(words) in shown for words in (result.status, result.label or "", row["corrected"])
        )


def test_a_limit_gives_unknown_rows_and_exit_3(cli):
    done = cli(
        "classify",
        "g.spr",
        "-s",
        "a" * 3000,
        "-s",
        "aa",
        "--limit",
        "chart=3e5",
        files={"g.spr": 'S -> S S | "a"'},
    )
    assert (done.code, [row[2] for row in done.rows[1:]]) == (3, ["unknown", "ok"])
    assert "--limit chart=N" in done.err


def test_check_reports_ambiguity_consistency_and_overlap(cli):
    files = {
        "a.spr": 'S -> S S @ 0.6 | "a"',
        "b.spr": 'class x { S -> "a" S "b" | "c" }; class y = /aa.*/',
    }
    done = cli("check", "a.spr", "b.spr", files=files)
    assert 'ambiguous: "aaa" has 2 parses' in done.out
    assert "inconsistent: total mass 0.666667, expected length 3" in done.out
    assert 'both accept "aacbb"' in done.err


def test_generate(cli):
    files = {"a.spr": 'S -> "a" S | "\\n" | "b"', "g.spr": MIXED}
    assert cli("generate", "a.spr", "-n", 3, files=files).out.splitlines() == [
        '"\\n"',
        "b",
        '"a\\n"',
    ]
    assert cli("generate", "g.spr", "-n", 1).rows[1:] == [
        ["three", "c"],
        ["two", "ba"],
        ["one", "abc"],
        ["zero", "ca"],
    ]
    drawn = [
        cli("generate", "g.spr", "--class", "two", "--random", "--seed", 5).out for _ in range(2)
    ]
    assert drawn[0] == drawn[1]
    assert len(set(drawn[0].split())) > 1


@pytest.mark.parametrize(
    ("first", "second", "code", "words"),
    [
        ("class x = /(ab)*a/", "class y = /a(ba)*/", 0, "equal\n"),
        ("class x = /a{0,40}/", "class y = /a*/", 1, f'only b.spr accepts "{"a" * 41}"'),
        ('S -> S S | "(" S ")" | ε', 'S -> "(" S ")" S | ε', 0, "equal up to length 12"),
        ('S -> . S "b" | ε', 'S -> [^x] S "b" | ε', 1, 'only a.spr accepts "xb"'),
        ("class x = /a/; class y = /b/", "class y = /b+/; class x = /a/", 1, 'in the class "y"'),
    ],
)
def test_compare(cli, first, second, code, words):
    done = cli("compare", "a.spr", "b.spr", files={"a.spr": first, "b.spr": second})
    assert (done.code, words in done.out) == (code, True), done
