import math

import pytest

import structpr


def load(tmp_path, content, name="g.cfg", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return structpr.load(tmp_path / name, **options)


def test_the_syntax(tmp_path):
    text = (
        "\ufeff# é\r\n%start S\r\nNP/x -> 'the' N |\r\n\tS->NP/x \\\r\n "
        "\"ran\"  # why\r\nN -> 'dog' | \"o'clock\" '#'"
    )
    model = load(tmp_path, text)
    for each in (model, structpr.loads(model.dumps())):
        assert list(each["g"].generate()) == ["ran", "the dog ran", "the o'clock # ran"]


def test_a_backslash_in_a_comment_joins_no_lines(tmp_path):
    text = "# it's in C:\\\nS -> 'a'  # or \\\nS -> '#' \\\n '\\'\n"
    assert list(load(tmp_path, text)["g"].generate()) == ["a", "# \\"]


def test_probabilities(tmp_path):
    model = load(tmp_path, "S -> 'a' S [0.333] | 'b' [0.333] | 'c' [0.333]", "g.PCFG")
    assert model.log_probabilities(["a b"])[0, 0] == pytest.approx(math.log(1 / 9))


def test_an_undefined_name_derives_nothing(tmp_path):
    with pytest.warns(structpr.StructprWarning, match="no rule and derive nothing: X"):
        model = load(tmp_path, "S -> 'a' | X 'b'")
    assert list(structpr.loads(model.dumps())["g"].generate()) == ["a"]


def test_another_encoding_matters_only_outside_comments(tmp_path):
    assert "a" in load(tmp_path, b"# \xe9\nS -> 'a'")["g"]
    assert "é" in load(tmp_path, b"S -> '\xe9'", encoding="latin-1")["g"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"S -> '\xe9'", "--encoding"),
        ("S -> 'a\n", "g.cfg:1:6: error: unexpected `'`"),
        ("S -> NP[NUM=sg]", "feature grammars"),
        ("S -> 'a'\nS 'b'", "g.cfg:2:1"),
        ("S -> 'a' [0.5]", "sum to 0.5"),
        ("S -> 'a' \\ 'b'", "g.cfg:1:10: error: unexpected `\\`"),
        ("", "no rule"),
    ],
)
def test_faults(tmp_path, content, words):
    with pytest.raises(structpr.GrammarError) as caught:
        load(tmp_path, content)
    assert words in str(caught.value)


def test_commandtalk_parse_counts(shared):
    folder = shared / "data" / "grammars"
    with pytest.warns(structpr.StructprWarning, match="24 names"):
        language = structpr.load(folder / "commandtalk.cfg")["commandtalk"]
    lines = (folder / "commandtalk_sentences.txt").read_text("latin-1").splitlines()
    rows = [line.split(" : ") for line in lines if line[:1].isdigit()]
    assert len(rows) == 162
    assert [language.count_parses(text) for _, text in rows] == [int(count) for count, _ in rows]
