import itertools
import math
import re
import warnings
from dataclasses import replace
from pathlib import Path

import networkx as nx
import nltk
import numpy as np
import pytest

import structpr
from structpr import InputError
from structpr.core.symbols import quote

pytestmark = pytest.mark.filterwarnings("ignore::structpr.StructprWarning")

GRAMMARS = Path(__file__).parents[2] / "grammars"
AWKWARD = ["\\", '"', "<eos>", "a:b", "\\N", "&", "%", "$", "net::err", "<eps>", "ε", "a b"]
AWKWARD += ["<space>", "0", "'", "#", "|", "[0.5]", " ", "é日"]
WORDS = "symbols words\nS -> " + " | ".join(f"{quote(word)} S" for word in AWKWARD) + " | ε"
MACHINES = [("jff", "nfa"), ("jff", "dfa"), ("att", None), ("graphml", None), ("spr", "dfa")]
PUSHDOWN = [("jff", "pda"), ("graphml", "pda")]
RULES = [("cfg", None), ("pcfg", None), ("spr", "grammar")]
PATTERNS = [("regex", None), ("spr", "regex")]


@pytest.fixture
def through(tmp_path):
    def convert(source, extension, form=None, **options):
        structpr.convert(source, tmp_path / f"out.{extension}", form=form, **options)
        return structpr.load(tmp_path / f"out.{extension}")

    return convert


def strings(symbols, length):
    return [list(each) for n in range(length + 1) for each in itertools.product(symbols, repeat=n)]


def same(first, second, samples):
    expected = first.accepts(samples)
    return expected.any() and not expected.all() and (expected == second.accepts(samples)).all()


@pytest.mark.parametrize(("extension", "form"), [*MACHINES, *PUSHDOWN, *RULES, ("spr", "regex")])
def test_awkward_words_come_back(through, extension, form):
    finite = extension == "jff" and form != "pda"  # which refuse a word with a bracket
    model = structpr.loads(WORDS.replace("[0.5]", "[") if finite else WORDS)
    assert same(model, through(model, extension, form), strings([*AWKWARD, "a", "<"], 2))


@pytest.mark.parametrize(("extension", "form"), MACHINES + PUSHDOWN + RULES + PATTERNS)
@pytest.mark.parametrize("symbols", ['\\"&%', "<]^-", " \tεZ", "/+(.", "01'é"])
def test_awkward_characters_come_back(through, extension, form, symbols):
    a, b, c, d = map(quote, symbols)
    model = structpr.loads(f"S -> ({a} | {b} {c}?)+ {d}{{0,2}} | ({b} | {c} | {d}) {a}")
    assert same(model, through(model, extension, form), strings(symbols, 4))


@pytest.mark.parametrize(
    ("extension", "form"),
    [*MACHINES, *PUSHDOWN, *RULES, *PATTERNS, ("jff", "regex"), ("jff", "grammar")],
)
@pytest.mark.parametrize("text", ['S -> "a" S', "S -> ε", 'S -> [a-e] ("b" | "ca")* "c"?'])
def test_edge_languages_come_back(through, extension, form, text):
    model = structpr.loads(text)
    assert structpr.compare(model, through(model, extension, form), 5).equal


@pytest.mark.parametrize(
    ("name", "extension"),
    [
        ("anbncn", "jff"),
        ("powers", "jff"),
        *itertools.product(["arithmetic"], ["jff", "cfg", "graphml"]),
    ],
)
def test_grammars_beyond_regular_come_back(through, name, extension):
    model = structpr.load(GRAMMARS / f"{name}.spr")
    samples = strings({"anbncn": "abc", "powers": "a"}.get(name, "1+()"), 3 + (name != "anbncn"))
    samples = [each for each in samples if name != "powers" or len(each) != 3]
    assert same(model, through(model, extension), samples)


@pytest.mark.parametrize("extension", ["jff", "graphml"])
def test_classes_become_a_moore_machine(through, extension):
    names = ["net::err", "<eos>", 'a&"b"', "\\N", "50%$"]
    model = structpr.loads(
        "\n".join(f"class {quote(x)} = /a{{{n}}}b*/" for n, x in enumerate(names))
    )
    samples = strings("ab", 5)
    assert through(model, extension).predict(samples).tolist() == model.predict(samples).tolist()


@pytest.mark.parametrize("extension", ["pcfg", "att", "graphml"])
def test_probabilities_come_back(through, extension):
    model = structpr.loads('S -> [ab] S @ 0.7 | "c" "a"* T @ 1e-9 | ε; T -> "b" @ 1/3 | [abc] "c"')
    samples = strings("abc", 4)
    got = through(model, extension).log_probabilities(samples)
    np.testing.assert_allclose(got, model.log_probabilities(samples), atol=1e-9)


def test_what_is_left_out_is_named(tmp_path):
    text = """ignore-case; costs { missing: 2 }; max-distance 1
        class x { S -> "a" @ 0.4 | "b"; accepts "a"; prior 0.2 }; class y = /a|c/"""
    with pytest.warns(structpr.StructprWarning) as caught:
        (note,) = structpr.convert(structpr.loads(text), tmp_path / "m.jff")
    assert str(caught[0].message) == note
    lost = "costs, max-distance, prior, ignore-case, the examples, the probabilities, "
    assert note.endswith(f"left out: {lost}the strings of y that an earlier class takes")
    with warnings.catch_warnings(action="error"):
        assert structpr.convert(structpr.loads('S -> "a"+'), tmp_path / "n.jff") == []


def test_merged_sets_are_pointed_out_where_codes_can_tell_them_apart(tmp_path):
    model = structpr.loads('alphabet dna; S -> "AC" | "GC"')
    assert "ambiguity codes" in structpr.convert(model, tmp_path / "m.spr", form="dfa")[0]
    assert structpr.convert(model, tmp_path / "m.spr") == []


def test_every_setting_of_a_file_is_named(tmp_path):
    model = structpr.load(GRAMMARS / "barcodes.spr")
    voting = structpr.Model(replace(model.specification, neighbours=3))
    assert "neighbours" in structpr.convert(voting, tmp_path / "m.graphml")[0]


@pytest.mark.parametrize(
    ("text", "file", "form", "words"),
    [
        ('S -> "a" S "b" | ε', "x.att", None, "self-embedding"),
        ('S -> A "b"; A "b" -> "a"', "x.cfg", None, "context-free"),
        ("S -> .", "x.jff", None, "declare an alphabet"),
        ("class x = /a/; class y = /b/", "x.cfg", None, "--class"),
        ('S -> "A"', "x.jff", "grammar", "--as pda"),
        ('S -> "+"', "x.jff", "regex", "--as nfa"),
        ('S -> "\\u0001"', "x.jff", None, "XML cannot hold"),
        ('S -> "\\n"', "x.cfg", None, "no escapes"),
        (WORDS, "x.regex", None, "words"),
        ('symbols words; S -> "a[0]"', "x.jff", "nfa", "for a range"),
        (r"S -> [a\uf900] @ 1", "x.att", None, "NFC turns into another"),
        ('S -> "a"', "x.cfg", "dfa", "holds grammar"),
        ('S -> "a"', "x.doc", None, "must end in"),
    ],
)
def test_refusals_write_nothing(tmp_path, text, file, form, words):
    with pytest.raises(InputError, match=words):
        structpr.convert(structpr.loads(text), tmp_path / file, form=form)
    assert not list(tmp_path.iterdir())


def test_no_file_that_is_read_is_written(tmp_path):
    (tmp_path / "lib.spr").write_text('S -> "a"')
    (tmp_path / "top.spr").write_text('import "lib.spr"')
    with pytest.raises(InputError, match="would overwrite the input"):
        structpr.convert(tmp_path / "top.spr", tmp_path / "lib.spr")
    assert (tmp_path / "lib.spr").read_text() == 'S -> "a"'


def test_another_files_symbol_table_is_kept(tmp_path):
    (tmp_path / "x.syms").write_text("mine 0\n")
    with pytest.raises(InputError, match="belongs to another file"):
        structpr.loads('S -> "a"').save(tmp_path / "x.att")
    assert (tmp_path / "x.syms").read_text() == "mine 0\n"


def test_one_class_takes_along_the_classes_that_it_names(through):
    model = structpr.load(GRAMMARS / "tokens.spr")
    alone = through(model, "spr", name="decimal")
    assert (alone.classes, structpr.compare(model["decimal"], alone).equal) == (["decimal"], True)


def test_every_shipped_file_converts_to_its_own_format(through):
    for path in GRAMMARS.glob("*.spr"):
        assert through(path, "spr").dumps() == structpr.load(path).dumps()


def test_nltk_agrees(tmp_path):
    model = structpr.loads("""S -> S' [ab]+ @ 1e-5 | "(" S ")" @ 0.4 | "'"; S' -> "\\"" | "a" """)
    model.save(tmp_path / "g.pcfg")
    parser = nltk.InsideChartParser(nltk.PCFG.fromstring((tmp_path / "g.pcfg").read_text()))
    model.save(tmp_path / "g.cfg")
    plain = nltk.EarleyChartParser(nltk.CFG.fromstring((tmp_path / "g.cfg").read_text()))
    samples = strings("ab()'\"", 3)[1:]
    accepted = [any(True for _ in plain.parse(each)) for each in samples]
    assert accepted == model.accepts(samples)[:, 0].tolist()
    totals = [sum(tree.prob() for tree in parser.parse(each)) for each in samples]
    np.testing.assert_allclose(totals, np.exp(model.log_probabilities(samples)[:, 0]))


def test_pynini_agrees(tmp_path):
    fst = pytest.importorskip("pywrapfst")
    model = structpr.loads('symbols words; S -> "a:b" S @ 0.5 | "<eps>" "0"* @ 0.3 | ε')
    model.save(tmp_path / "m.att")
    table = fst.SymbolTable.read_text(str(tmp_path / "m.syms"))

    def compiled(text):
        compiler = fst.Compiler(arc_type="log", isymbols=table, osymbols=table)
        compiler.write(text)
        return compiler.compile()

    machine = compiled((tmp_path / "m.att").read_text())
    for words in strings(["a:b", "<eps>", "0"], 3):
        chain = "".join(f"{n} {n + 1} {x} {x}\n" for n, x in enumerate(words)) + f"{len(words)}\n"
        both = fst.compose(compiled(chain), machine)
        cost = float(fst.shortestdistance(both, reverse=True)[0]) if both.num_states() else math.inf
        assert -cost == pytest.approx(model.log_probabilities([words])[0, 0], abs=1e-4)


def test_networkx_and_re_read_what_is_written(tmp_path):
    model = structpr.loads("class x = /(a|\\$)[^a]*/")
    model.save(tmp_path / "m.graphml")
    labels = {label for _, _, label in nx.read_graphml(tmp_path / "m.graphml").edges(data="label")}
    assert {"a", "$", "any but a"} <= labels
    model.save(tmp_path / "m.regex")
    pattern = re.compile((tmp_path / "m.regex").read_text().strip())
    samples = list(map("".join, strings("a$\n", 3)))
    assert [bool(pattern.fullmatch(x)) for x in samples] == model.accepts(samples)[:, 0].tolist()


def test_every_public_file_comes_back(shared, tmp_path):
    for path in sorted((shared / "data").glob("*/*")):
        if path.suffix not in (".jff", ".att", ".cfg", ".pcfg") or path.stem == "commandtalk":
            continue
        structpr.convert(path, tmp_path / "there.spr", encoding="latin-1")
        structpr.convert(tmp_path / "there.spr", tmp_path / f"back{path.suffix}")
        structpr.convert(path, tmp_path / "direct.jff", encoding="latin-1")
        original = structpr.load(path, "latin-1")
        for name in ("there.spr", f"back{path.suffix}", "direct.jff"):
            assert structpr.compare(original, structpr.load(tmp_path / name), 7).equal, (path, name)
