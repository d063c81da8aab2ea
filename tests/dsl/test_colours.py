import io
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from rich.console import Console

from structpr.core.diagnostics import Source
from structpr.dsl.colours import stretches
from structpr.dsl.lexer import SprLexer, coloured
from structpr.dsl.names import Outline
from structpr.dsl.syntax import parse

ROOT = Path(__file__).parents[2]


def roles(text):
    found = stretches(Outline.of(Source("main", text)))
    return " ".join(f"{role}:{text[a:b]}" for a, b, role in found if role != "operator")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('start -> "a"; start start', 'name:start terminal:"a" keyword:start name:start'),
        ("alphabet 0; S -> 0 @ 1", "keyword:alphabet terminal:0 name:S terminal:0 number:1"),
        ("alphabet dna; decide bayes", "keyword:alphabet option:dna keyword:decide option:bayes"),
        ('S -> "#" | # a\n [#] # b', 'name:S terminal:"#" comment:# a pattern:[#] comment:# b'),
        (
            "class c: fuzzy = /#/\nS -> c ε",
            "keyword:class class:c option:fuzzy pattern:/#/ name:S class:c terminal:ε",
        ),
        (
            'prior "a" % # b\nprior 1',
            'keyword:prior terminal:"a" comment:# b keyword:prior number:1',
        ),
        ('class c { S -> "a"', 'keyword:class class:c name:S terminal:"a"'),
    ],
)
def test_roles_follow_the_parser_and_outlast_faults(text, expected):
    assert roles(text) == expected


PIECES = [
    *'"#\n\r;|(){}[]/\\ é😀',
    "->",
    "class a",
    "S",
    "costs",
    "alphabet",
    "(" * 101,
    "%\n" * 31,
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_the_lexer_gives_back_any_text(text):
    tokens = list(SprLexer().get_tokens_unprocessed(text))
    assert "".join(piece for _, _, piece in tokens) == text
    assert all(text.startswith(piece, at) for at, _, piece in tokens)


def test_pygments_finds_the_lexer():
    assert isinstance(get_lexer_for_filename("beats.spr"), SprLexer)
    html = highlight('accepts "<b>"', get_lexer_by_name("spr"), HtmlFormatter(nowrap=True))
    assert '<span class="k">accepts</span>' in html
    assert "&lt;b&gt;" in html


def test_the_terminal_gets_colours_and_the_same_text():
    text, screen = 'S -> [red] "a"  # [/bold]\n', io.StringIO()
    Console(file=screen, force_terminal=True, color_system="standard").print(coloured(text), end="")
    assert '\x1b[33m"a"' in screen.getvalue()
    assert re.sub(r"\x1b\[[\d;]*m", "", screen.getvalue()) == text


def test_the_grammars_in_the_docs_parse():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    texts = (page.read_text("utf-8") for page in pages)
    blocks = [block for text in texts for block in re.findall(r"(?s)```spr\n(.*?)```", text)]
    assert blocks
    assert [str(fault) for block in blocks for fault in parse(Source("docs", block)).faults] == []
