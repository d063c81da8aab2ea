"""What is written has the language of what was read, whichever characters it is about."""

import itertools
import sys
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import structpr
from structpr import InputError
from structpr.dsl.formatter import format_text
from structpr.model.conversion import FORMS

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

TARGETS = [(extension, form) for extension, forms in FORMS.items() for form in forms]
# Characters that NFC changes, joins or moves, and those that mean something in some format.
AWKWARD = "\u0301\u0316\u0338\u0340\u037e\u0958\u09be\u09c7\u1100\u1161\u11a8\uac00\u2000\u2126"
AWKWARD += "\u212a\uf900\U0002f800\ud800\udc80\ufeff\uffff\x85\u2028\0\t\n\r e=<[]^-\\/\"'#0ελΛßİ"

characters = st.one_of(
    st.sampled_from(AWKWARD),
    st.characters(categories=["Mn", "Mc", "Lo", "Lu"]),
    st.integers(0, sys.maxunicode).map(chr),
)


def nfc(text):
    return unicodedata.normalize("NFC", text)


def escaped(text):
    return "".join(f"\\U{ord(char):08x}" for char in text)


@st.composite
def grammars(draw, heads):
    """A grammar of two sets and a string, and the symbols on which a copy could differ."""
    probes = set()

    def a_set(negatable):
        ranges = []
        for first in draw(st.lists(characters, min_size=1, max_size=2)):
            last = chr(min(ord(first) + draw(st.sampled_from([0, 0, 1, 5])), sys.maxunicode))
            ranges.append(f"{escaped(first)}-{escaped(last)}")
            probes.update([first, last, chr(max(ord(first) - 1, 0))])
        return f"[{'^' if negatable and draw(st.integers(0, 4)) == 4 else ''}{''.join(ranges)}]"

    head = draw(st.sampled_from(heads))
    first, second = a_set(True), a_set(False)
    string = nfc("".join(draw(st.lists(characters, min_size=1, max_size=2))))
    if head.endswith("alphabet "):
        head += f'{first.replace("^", "")} {second} "{escaped(string)}" "ж"\n'
    probes.update([string] if "words" in head else string)
    probes.update([nfc(each) for each in probes], *map(nfc, probes))
    return f'{head}Start -> {first} {second}? | {second} "{escaped(string)}"*', sorted(probes)


def assert_same(model, copy, probes):
    samples = [list(each) for n in range(3) for each in itertools.product(probes, repeat=n)]
    if not model.alphabet.words:  # where a longer symbol is no input
        samples = [each for each in samples if all(len(nfc(symbol)) == 1 for symbol in each)]
    assert copy.accepts(samples).tolist() == model.accepts(samples).tolist()


HEADS = ["", "", "symbols words\n", "alphabet ", "symbols words\nalphabet "]


@given(grammars([*HEADS, "ignore-case\n"]))
@settings(max_examples=150)
def test_dumps_and_the_formatter(grammar):
    text, probes = grammar
    model = structpr.loads(text)
    dumped = model.dumps()
    assert nfc(dumped.encode().decode()) == dumped
    assert_same(model, structpr.loads(dumped), probes)
    assert structpr.loads(format_text(dumped)).dumps() == dumped


@pytest.mark.parametrize(("extension", "form"), TARGETS)
@given(grammar=grammars(HEADS))
@example(grammar=(r"S -> [\u1100\u1161\uf900] [\u1161]", [*"\u1100\u1161\uac00\u8c48"]))
@example(grammar=(r'S -> "\u09c7" "\u09be" | [a\u2126]', [*"\u09c7\u09be\u09cb\u03a9a"]))
@settings(max_examples=25)
def test_each_conversion_keeps_the_language_or_refuses(tmp_path, extension, form, grammar):
    text, probes = grammar
    model = structpr.loads(text)
    path = tmp_path / f"copy.{extension}"
    try:
        structpr.convert(model, path, form=form)
    except (InputError, structpr.GrammarError):
        if extension in ("spr", "graphml"):  # which can hold any symbol
            raise
        return
    assert_same(model, structpr.load(path), probes)


@pytest.mark.parametrize("pattern", [r"[\u4e00-\u9fff\uf900-\ufaff]+", r"\w+", r"\W\D"])
@pytest.mark.parametrize("form", FORMS["spr"])
def test_large_sets(tmp_path, pattern, form):
    model = structpr.loads(f"class c = /{pattern}/")
    structpr.convert(model, tmp_path / "copy.spr", form=form)
    copy = structpr.load(tmp_path / "copy.spr")
    assert copy["c"].automaton().equivalent(model["c"].automaton())
    assert ("한글" in copy["c"]) == (pattern == r"\w+")


def test_a_format_that_lists_symbols_leaves_out_those_that_no_input_holds(tmp_path):
    structpr.loads(r"class c = /[a\uf900]/").save(tmp_path / "c.att")
    assert list(structpr.load(tmp_path / "c.att")["c"].generate()) == ["a"]
