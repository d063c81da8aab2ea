"""Blanks at the ends of plain lines."""

import pytest

import structpr


@pytest.mark.parametrize("count", [1, 60_000])
def test_blanks_that_are_no_symbols_change_nothing(cli, count):
    files = {
        "g.spr": "max-distance 1; class x = /(ab)+/",
        "clean.txt": "ab\nabb\n\na b\n\n" * count,
        "padded.txt": ("ab \r\n\tabb\n \n  a b\t\n \n" * count).removesuffix("\n"),
    }
    for options in (), ("--keep-empty",):
        clean = cli("classify", "g.spr", "clean.txt", *options, files=files)
        assert cli("classify", "g.spr", "padded.txt", *options) == clean
        assert "a b\tx\tok\t1" in clean.out


@pytest.mark.parametrize(
    ("grammar", "padding"),
    [
        ('S -> "a"', " \t"),
        ("alphabet dna; class x = /.*/", " \t"),
        ("costs { extra: 2 }; class x = /a/", " \t"),
        ('S -> "a" " "', "\t"),
        ('alphabet "a "; class x = /a/', "\t"),
        ('costs { extra " ": 0.5 }; class x = /a/', "\t"),
        ('class x = etalons "a b"', "\t"),
        ("class x = /a./", ""),
    ],
)
def test_a_blank_that_the_grammar_knows_is_kept(cli, grammar, padding):
    assert structpr.loads(grammar).specification.padding == padding
    outcome = cli("classify", "g.spr", "in.txt", files={"g.spr": grammar, "in.txt": "a \n"})
    assert ("a " in outcome.out) == (" " not in padding)
