"""JFLAP, OpenFst and GraphML files as other tools write them."""

import math
import pickle
import warnings

import networkx as nx
import pytest

import structpr
from structpr import InputError, StructprWarning

STATES = """<state id="7" name="end"><x>200</x><y>40</y><final/></state>
<state id="3" name="go"><x>20</x><y>40</y><initial/></state>"""


def jff(kind, body):
    return f'<?xml version="1.0"?><structure><type>{kind}</type>{body}</structure>'


def arc(source, target, read, more=""):
    return (
        f"<transition><from>{source}</from><to>{target}</to><read>{read}</read>{more}</transition>"
    )


def rule(left, right):
    return f"<production><left>{left}</left><right>{right}</right></production>"


@pytest.fixture
def load(tmp_path):
    def read(name, text, table=None):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        if table:
            (tmp_path / name).with_suffix(".syms").write_text(table)
        return structpr.load(tmp_path / name)

    return read


def first(model, count=4):
    generated = model[model.classes[0]].generate()
    return [string for _, string in zip(range(count), generated, strict=False)]


PUSH, POP = "<pop/><push>X</push>", "<pop>X</pop><push/>"
UNENDING = STATES.replace("<final/>", "")


@pytest.mark.parametrize(
    ("text", "strings"),
    [
        (jff("fa", STATES + arc(3, 7, "ab") + arc(7, 3, "")), ["ab", "abab", "ababab", "abababab"]),
        (jff("fa", f"<automaton>{STATES}{arc(3, 7, '[0-2]')}</automaton>"), ["0", "1", "2"]),
        (jff("fa", STATES.replace('"end"', '"go"') + arc(3, 7, "&lt;")), ["<"]),
        (jff("fa", STATES), []),
        (jff("fa", STATES + arc(7, 7, "a")), []),
        (jff("fa", STATES + '<state id="1"/>' + arc(3, 7, "a") + arc(3, 1, "b")), ["a"]),
        (jff("re", "<expression>(a+!)b**.</expression>"), [".", "a.", "b.", "ab."]),
        (jff("re", "<expression/>"), [""]),
        (
            jff("grammar", rule("S", "aSb") + rule("S", "") + rule("S", "U")),
            ["", "ab", "aabb", "aaabbb"],
        ),
        (jff("grammar", rule("S", "Ab") + rule("Ab", "ba") + rule("", "")), ["ba"]),
        (
            jff("pda", STATES + arc(3, 3, "a", PUSH) + arc(3, 7, "bc", "<pop>XX</pop>")),
            ["aabc", "aaabc", "aaaabc", "aaaaabc"],
        ),
        (jff("pda", UNENDING + arc(3, 7, "abc", "<pop>Z</pop>") + arc(7, 7, "d", POP)), ["abc"]),
    ],
)
def test_jflap(load, tmp_path, text, strings):
    model = load("m.JFF", text)
    assert first(model) == strings
    assert model.check().passed
    assert first(pickle.loads(pickle.dumps(model))) == strings
    for name in ("again.jff", "again.spr"):
        with warnings.catch_warnings(action="ignore"):
            model.save(tmp_path / name)
        assert first(structpr.load(tmp_path / name)) == strings


def test_jflap_as_windows_saves_it(load):
    text = jff("fa", STATES + arc(3, 7, "é")).replace("><", ">\r\n<")
    latin = text.replace('"1.0"', '"1.0" encoding="ISO-8859-1"').encode("latin-1")
    for data in (text.encode("utf-8-sig"), text.encode("utf-16"), latin):
        assert first(load("m.jff", data)) == ["é"]


def test_a_moore_machine_has_a_class_for_each_output(load):
    states = STATES.replace("<final/>", "<output>odd</output>")
    states = states.replace("<initial/>", "<initial/><output>even</output>")
    model = load("m.jff", jff("moore", states + arc(3, 7, "a") + arc(7, 3, "a")))
    assert model.predict(["", "a", "aa", "b"]).tolist() == ["even", "odd", "even", None]


def test_a_comma_in_a_label_is_pointed_out(load):
    with pytest.warns(StructprWarning, match="a transition for each"):
        assert first(load("m.jff", jff("fa", STATES + arc(3, 7, "0,1")))) == ["0,1"]
    with pytest.warns(StructprWarning, match="an empty field"):
        assert first(load("m.jff", jff("grammar", rule("S", "λ")))) == ["λ"]


@pytest.mark.parametrize(
    ("text", "table", "strings"),
    [
        ("5 2 a\n2 9 b\n\n9\n", None, ["ab"]),
        ("0\t1\ta\ta\r\n1\t2\t<eps>\t<eps>\r\n2\r\n", None, ["a"]),
        ("0 1 go\n1 2 far\n2\n1 Infinity\n", None, ["go far"]),
        ("0 1 97\n1 2 0\n2\n", "<EPS> 0\na 97\n", ["a"]),
        ("0 1 a\n1 2 b\n1\n2 Infinity\n1 Infinity\n2 3.5\n2\n", None, ["ab"]),
        ("0 1 1\n1 2 2\n2\n", "<eps> 0\n1 1\n2 2\n", ["12"]),
        ("0\n", None, [""]),
        ("0 1 0 0\n1 2 - -\n2\n", "- 0\n0 1\n", ["0"]),
        ("0 1 <SPACE>\n1\n", None, [" "]),
    ],
)
def test_openfst(load, text, table, strings):
    assert first(load("m.att", text, table)) == strings


def test_openfst_weights_are_probabilities_or_reported(load):
    model = load("m.att", "0 0 a 0.693147\n0 0.693147\n")
    assert model.log_probabilities(["aa"])[0, 0] == pytest.approx(math.log(1 / 8))
    with pytest.warns(StructprWarning, match="weights are left out"):
        assert first(load("m.att", "0 1 a 2.5\n1\n")) == ["a"]


def test_stray_spaces_round_a_regular_expression_are_no_symbols(load):
    assert first(load("m.regex", "\n  a b[ ] \t\r\n")) == ["a b "]


def test_graphml_of_a_plain_graph(load):
    graph = nx.DiGraph([(1, 2, {"label": "a"}), (2, 1, {"label": 0})])
    graph.nodes[1]["start"], graph.nodes[2]["final"], graph.nodes[1]["final"] = 1, "true", "false"
    assert first(load("m.graphml", "".join(nx.generate_graphml(graph))), 2) == ["a", "a0a"]


@pytest.mark.parametrize("name", ["m.jff", "m.graphml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_never_expanded(load, tmp_path, name, encoding):
    (tmp_path / "other.txt").write_text("fa")
    for entity in ('"fa"', f'SYSTEM "{(tmp_path / "other.txt").as_uri()}"'):
        text = f"<!DOCTYPE structure [<!ENTITY e {entity}>]><structure><type>&e;</type></structure>"
        with pytest.raises(InputError, match="DOCTYPE"):
            load(name, text.encode(encoding))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("m.jff", jff("turing", ""), "no initial states"),
        ("m.jff", jff("fa", ""), "no initial"),
        ("m.jff", jff("fa", STATES + arc(3, 4, "a")), 'line 2: no state has the id "4"'),
        ("m.jff", jff("fa", STATES * 2), "2 initial"),
        ("m.jff", jff("grammar", rule("a", "b")), "no capital"),
        ("m.jff", jff("grammar", ""), "first rule"),
        ("m.jff", jff("re", "<expression>(a</expression>"), "missing \\)"),
        ("m.jff", jff("fa", STATES)[:-5], "not XML"),
        ("m.jff", "<html/>", "not a JFLAP"),
        ("m.jff", "", "not XML"),
        ("m.att", "0 1 a b\n1\n", 'transducer, which turns "a" into "b"'),
        ("m.att", "0 1 1 2\n1\n", "outputs, or weights"),
        ("m.att", "0 1 0\n1\n", "symbol table"),
        ("m.att", "0 1 97\n1 2 98\n2\n", "numbers, and no symbol table"),
        ("m.jff", jff("fa", STATES + arc(3, 7, "[")), "write \\[\\[-\\[\\] for the bracket"),
        ("m.att", "0 1 a\nx y z\n", "line 2"),
        ("m.att", "", "empty"),
        ("m.att", b"\xd6\xfd\xb2~", "cannot read it as utf-8"),
        ("m.graphml", "<html/>", "not the GraphML"),
        ("m.graphml", "".join(nx.generate_graphml(nx.Graph([(1, 2)]))), "directed"),
        ("m.graphml", "".join(nx.generate_graphml(nx.DiGraph([(1, 2)]))), "label"),
        ("m.regex", "a\nb\n", "one line"),
    ],
)
def test_bad_files_are_named_with_the_cause(load, name, text, words):
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        load(name, text)


@pytest.mark.parametrize(
    ("label", "strings"),
    [("[0,1]", ["0", "1"]), ("[a-cA-C]", ["a", "b", "c"]), ("x[a-b]", ["a", "b"]), ("[b-a]", [])],
)
def test_any_label_with_a_bracket_is_one_range_in_a_finite_automaton(load, label, strings):
    with pytest.warns(StructprWarning, match="as in JFLAP, .* is the one range"):
        assert first(load("m.jflap", jff("fa", STATES + arc(3, 7, label))), 9) == strings


@pytest.mark.parametrize("kind", ["pda", "moore"])
def test_other_machines_have_no_ranges(load, kind):
    states = STATES.replace("<final/>", "<final/><output>yes</output>")
    with pytest.warns(StructprWarning, match="only a finite automaton has ranges"):
        assert first(load("m.jff", jff(kind, states + arc(3, 7, "[a-c]")))) == ["[a-c]"]


@pytest.mark.filterwarnings("ignore::structpr.StructprWarning")
@pytest.mark.parametrize("head", ["", "symbols words; "])
def test_a_bracket_is_written_as_a_range_of_one(tmp_path, head):
    structpr.convert(structpr.loads(head + 'S -> "["'), tmp_path / "m.jff", form="nfa")
    assert "<read>[[-[]</read>" in (tmp_path / "m.jff").read_text()
    assert first(structpr.load(tmp_path / "m.jff")) == ["["]


def test_labels_that_may_be_symbols_or_their_numbers_are_refused(load):
    with pytest.raises(InputError, match='1 may be the symbol "1" or the number of "0"'):
        load("m.att", "0 1 1\n1 2 2\n2\n", "<eps> 0\n0 1\n1 2\n2 3\n")


@pytest.mark.parametrize("string", ["0", "01", "12", "0123", "2"])
def test_digits_are_written_for_openfst_without_that_doubt(tmp_path, string):
    structpr.loads(f"class m = /{string}/").save(tmp_path / "m.att")
    assert first(structpr.load(tmp_path / "m.att")) == [string]


def graphml(scope, inside=""):
    return f"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="s" for="node" attr.name="start" attr.type="boolean"/>
      <key id="f" {scope} attr.name="final" attr.type="boolean"><default>true</default></key>
      <key id="l" {scope} attr.name="label" attr.type="string"><default>a</default></key>
      <graph edgedefault="directed">
        <node id="p"><data key="s">true</data><data key="f">false</data></node>
        <node id="q">{inside}</node>
        <edge source="p" target="q"/><edge source="p" target="q"><data key="l">b</data></edge>
      </graph></graphml>"""


@pytest.mark.parametrize("scope", ['for="all"', ""])
def test_the_default_of_a_graphml_key_for_all(load, scope):
    assert first(load("m.graphml", graphml(scope))) == ["a", "b"]


def test_a_nested_graph_is_refused(load):
    with pytest.raises(InputError, match=r"line 7: .* nested <graph>"):
        load("m.graphml", graphml("", '<graph edgedefault="directed"><node id="r"/></graph>'))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("g.fcfg", "% start S\nS -> NP[NUM=?n] VP[NUM=?n]\nNP[NUM=sg] -> 'it'", "feature grammar"),
        ("g.fcfg", "S -> A B\nA -> a\nB -> b", "feature grammar"),
        ("g.ebnf", "S ::= a { b } S | c", "EBNF"),
        ("g.G4", "grammar g;\ns : 'a' s | ;", "ANTLR"),
        ("g.lark", 'start: "a"+\n%ignore " "', "Lark"),
        ("g.hmm", "HMMER3/f [3.1b2]\nNAME  globin\n//", "HMMER"),
        ("g.fst", b"\xd6\xfd\xb2~\x06\x00", "fstprint"),
        ("reads.fastq.gz", b"\x1f\x8b\x08\x00", "FASTQ, which is data"),
    ],
)
def test_a_format_that_is_not_supported_is_named_in_one_line(load, name, text, words):
    with pytest.raises(InputError, match=rf"\A.*{name}: by its name this is .*{words}.*\Z"):
        load(name, text)
    assert first(load(name, 'S ::= "a"')) == first(load(name, "notation textbook; S → a")) == ["a"]
