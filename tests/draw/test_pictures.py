import html
import re
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import structpr
from structpr.core.symbols import quote
from structpr.draw import graphviz_process
from structpr.draw.automata import Options, machine_diagram
from structpr.draw.charts import cyk_table, edit_lattice
from structpr.draw.diagram import REPAIR, text_size
from structpr.draw.dot import to_dot
from structpr.draw.layout import bounds, laid_out
from structpr.draw.render import render
from structpr.model.pictures import explanation_diagram

ROOT = Path(__file__).parents[2]
AWKWARD = [
    "\\",
    '"',
    "<eos>",
    "a:b",
    "\\N",
    "&",
    "%",
    "$",
    "net::err",
    "&amp;",
    "{x|y}",
    "a]",
    "#_^~",
]
MODEL = "symbols words\n" + "\n".join(
    f"class {quote(word)} {{ S -> {quote(word)} }}" for word in AWKWARD
)
ROW = "symbols words\nS -> " + " ".join(map(quote, AWKWARD))


def automaton_dot(machine, **options):
    return to_dot(machine_diagram(machine, Options(**options), bounded=False))


def texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text.strip() for each in found]


def drawers():
    row = structpr.loads(ROW)
    explanation = row.explain(AWKWARD[1:], "main")
    return {
        "moore": structpr.loads(MODEL).draw,
        "railroad": row["main"].grammar.draw,
        "tree": explanation.draw,
        "lattice": lambda path: explanation.draw(path, "lattice"),
        "cyk": lambda path: row.explain(AWKWARD).draw(path, "cyk"),
        "table": row["main"].automaton().table().draw,
    }


@pytest.mark.parametrize("kind", ["moore", "railroad", "tree", "lattice", "cyk", "table"])
def test_symbols_and_names_come_out_literally(tmp_path, capfd, kind):
    for extension in ("svg", "dot"):
        drawers()[kind](tmp_path / f"p.{extension}")
    for svg in ((tmp_path / "p.svg").read_bytes(), render((tmp_path / "p.dot").read_text(), "svg")):
        shown = texts(svg)
        # A Moore machine has each on an arc and in the legend.
        assert [word for word in AWKWARD if shown.count(word) < 1 + (kind == "moore")] == []
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["moore", "tree"])
def test_mermaid_labels_hold_no_syntax(tmp_path, kind):
    drawers()[kind](tmp_path / "p.mmd")
    labels = re.findall(r'"([^"]*)"', (tmp_path / "p.mmd").read_text())
    lines = [line for label in labels for line in label.split("<br>")]
    assert not any(re.search(r"[<>&$%\\|`]", line) for line in lines)
    assert set(AWKWARD) <= {html.unescape(line.replace("#", "&#")) for line in lines}


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs TeX")
@pytest.mark.parametrize("kind", ["moore", "railroad", "tree"])
def test_tikz_compiles_to_one_page_with_the_symbols(tmp_path, kind):
    drawers()[kind](tmp_path / "p.tex")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "p.tex"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL, check=True)
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "p.pdf", "-"], text=True)
    assert [word for word in AWKWARD if word not in text.replace(" ", "")] == []
    assert text.count("\f") == 1


@pytest.mark.parametrize("extension", ["svg", "png", "pdf", "tex", "mmd"])
def test_the_same_bytes_each_time(tmp_path, extension):
    for name in "ab":
        structpr.load(ROOT / "grammars" / "remainders.spr").draw(tmp_path / f"{name}.{extension}")
        graphviz_process.stop_graphviz()
    first, second = ((tmp_path / f"{name}.{extension}").read_bytes() for name in "ab")
    assert first == second
    assert b"CreationDate" not in first


def test_states_have_ids_and_arcs_have_ranges():
    dfa = structpr.loads('S -> [0-9] T | "_" T; T -> ε')["main"].automaton()
    svg = render(automaton_dot(dfa), "svg")
    assert re.findall(rb'id="(state-\d+)"', svg) == [b"state-0", b"state-1"]
    assert sorted(texts(svg)) == ["S", "T", "[0-9], _"]
    assert "∅" in texts(render(automaton_dot(dfa, dead=True), "svg"))


def test_final_states_are_circles_with_their_class_in_full_and_a_lone_dot_is_quoted():
    moore = structpr.loads("class ventricular = /[.]/; class subtraction = /-/").moore()
    diagram = machine_diagram(moore, Options())
    finals = [node for node in diagram.nodes if node.double]
    assert sorted(node.lines[1] for node in finals) == ["subtraction", "ventricular"]
    assert all(node.size.real == node.size.imag for node in finals)
    assert sorted(line for edge in diagram.edges for line in edge.lines) == ['"-"', '"."']


def test_a_long_machine_is_folded_into_rows():
    chain = structpr.loads("class c = /(abc){12}/")["c"].automaton().minimize()
    placed = laid_out(machine_diagram(chain, Options()))
    low, high = bounds(placed)
    assert (high - low).real < min(1200, 5 * (high - low).imag)
    states = [node.at for node in placed.nodes if node.shape == "round"]
    assert min(abs(a - b) for a, b in combinations(states, 2)) > 50


def edges(machine, **options):
    diagram = machine_diagram(machine, Options(**options))
    return {(e.source[6:], e.target[6:], *e.lines): e for e in diagram.edges if e.lines}


def test_errors_are_dashed_with_their_costs_and_the_trace_is_bold():
    language = structpr.loads("alphabet a b; costs { missing: 0.5; extra: inf }; S -> a b")["main"]
    drawn = edges(language.correcting_automaton(), trace="a")
    assert {key: (edge.stroke, edge.bold) for key, edge in drawn.items()} == {
        ("0", "1", "a"): ("solid", True),
        ("0", "1", "b / 1", "ε / 0.5"): ("dashed", False),
        ("1", "2", "b"): ("solid", False),
        ("1", "2", "a / 1"): ("dashed", False),
        ("1", "2", "ε / 0.5"): ("dashed", True),
    }


def test_probabilities_stand_on_arcs_and_in_final_states():
    automaton = structpr.loads('S -> "a" S @ 0.75 | ε')["main"].automaton()
    assert {"a / 0.75", "end 0.25"} <= set(texts(automaton._repr_svg_()))


def test_a_large_machine_is_refused_and_drawn_in_part(tmp_path):
    dfa = structpr.loads("class x = /[ab]*a[ab]{9}/")["x"].automaton().minimize()
    with pytest.raises(structpr.LimitError, match=r"1,024 states.*--part"):
        dfa.draw(tmp_path / "m.svg")
    assert not (tmp_path / "m.svg").exists()
    dfa.draw(tmp_path / "m.svg", part=5, around="q900")
    svg = (tmp_path / "m.svg").read_text()
    assert (svg.count('id="state-'), 'id="state-900"' in svg, 'id="start"' in svg) == (
        5,
        True,
        False,
    )
    assert "10 of 1,024 states" in dfa._repr_svg_()
    dfa.draw(tmp_path / "m.dot")
    assert (tmp_path / "m.dot").read_text().count('id="state-') == 1024


def complete_graph(size):
    arcs = (f'p{a} -> p{b}: "{chr(0x430 + b)}"' for a in range(size) for b in range(size))
    return structpr.loads(f"class x = automaton {{ start p0; final p0; {'; '.join(arcs)} }}")


def test_a_dense_machine_is_refused_or_stopped(tmp_path):
    machine = complete_graph(60)["x"].automaton()
    with pytest.raises(structpr.LimitError, match="drawn_arcs"):
        machine.draw(tmp_path / "m.svg")
    with (
        structpr.limits(drawn_arcs=10_000, drawn_seconds=1),
        pytest.raises(structpr.LimitError, match="drawn_seconds"),
    ):
        machine.draw(tmp_path / "m.svg")


def test_graphviz_is_stopped_in_time_and_starts_again():
    endless = automaton_dot(complete_graph(60)["x"].automaton())
    with structpr.limits(drawn_seconds=1), pytest.raises(structpr.LimitError, match="--part"):
        render(endless, "svg")
    assert "<svg" in complete_graph(2)._repr_svg_()


def test_a_tangled_machine_keeps_every_arc():
    arcs = (f'p{n} -> p{(n * k + 1) % 31}: "{k}"' for n in range(31) for k in (1, 3, 7))
    text = f"class x = automaton {{ start p0; final p0; {'; '.join(arcs)} }}"
    diagram = laid_out(machine_diagram(structpr.loads(text)["x"].automaton(), Options()))
    centres = {node.id: node.at for node in diagram.nodes}
    assert all(abs(edge.tip - centres[edge.target]) < 30 for edge in diagram.edges)
    assert sum(len(edge.lines[0].split(",")) for edge in diagram.edges if edge.lines) == 93
    assert overlapping(diagram) == []


def test_without_graphviz_the_message_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libglib-2.0.so.0 is missing')")
    graphviz_process.stop_graphviz()
    monkeypatch.syspath_prepend(tmp_path)
    model = structpr.loads('S -> "a"')
    with pytest.raises(structpr.StructprError, match=r"libglib-2.0.so.0 is missing.*apt install"):
        model.draw(tmp_path / "m.svg")
    model.draw(tmp_path / "m.dot")
    assert ("digraph" in (tmp_path / "m.dot").read_text(), model._repr_svg_()) == (True, None)


def test_given_positions_keep_their_shape():
    automaton = structpr.loads('A -> "a" B | "b" A; B -> "c" C | "a" A; C -> ε')["main"].automaton()
    given = {"A": (0, 0), "B": (30, 0), "C": (30, -60)}
    nodes = machine_diagram(automaton, Options(positions=given)).nodes
    a, b, c = (node.at for node in nodes if node.shape == "round")
    assert ((c - b) / (b - a), abs(b - a) > 80) == (pytest.approx(-2j), True)


def overlapping(diagram):
    boxes = [(node.at, node.size * 0.7, node.lines) for node in diagram.nodes if node.lines]
    boxes += [(e.label_at, text_size(e.lines) * 0.9, e.lines) for e in diagram.edges if e.lines]
    return [
        (first, second)
        for (a, one, first), (b, other, second) in combinations(boxes, 2)
        if 2 * abs((a - b).real) < (one + other).real and 2 * abs((a - b).imag) < (one + other).imag
    ]


def test_a_tree_shows_each_repair_in_its_place():
    model = structpr.loads('costs { substitute: 0.5 }; S -> "ab" T; T -> "cd" U "efg"; U -> ε')
    diagram = explanation_diagram(model.explain("xacdeqgyy", "main"))
    row = sorted((n for n in diagram.nodes if n.shape == "pill"), key=lambda n: n.at.real)
    assert [node.lines[0] for node in row] == list("abcdefgyy")
    assert [node.remark.partition(",")[0] for node in row if node.colour == REPAIR] == [
        "read x", "read a", "read q", "extra", "extra",
    ]  # fmt: skip
    assert overlapping(diagram) == []


@given(st.text("ab", max_size=6), st.text("ab", max_size=6))
def test_the_charts_agree_with_the_engines(ideal, observed):
    costs = structpr.Costs(missing={"a": 0.5}, extra=2, substitute={("a", "b"): 0.25})
    corner = edit_lattice(list(ideal), list(observed), costs)[len(ideal), len(observed)]
    assert corner == structpr.distance(ideal, observed, costs)
    grammar = structpr.loads('S -> "a" S "b" S | ε')["main"].chomsky_normal_form()
    depths = [observed[:n].count("a") - observed[:n].count("b") for n in range(len(observed) + 1)]
    found = (0, len(observed), grammar.start) in cyk_table(grammar, list(observed))
    assert found == bool(observed and min(depths) == depths[-1] == 0)


def test_everything_shows_itself_in_a_notebook():
    model = structpr.loads('Sum -> "(" Sum ")" | "x"{2,3}')
    language, explanation = model["main"], model.explain("((xx)")
    for each in (model, language, language.grammar, explanation, explanation.tree):
        assert {"Sum", "("} <= set(texts(each._repr_svg_()))
    assert "2 to 3" in texts(model._repr_svg_())
    assert "(, ( → ε" in texts(language.pushdown()._repr_svg_())
    assert "the language is empty" in structpr.loads('S -> "a" S')._repr_svg_()


def test_the_gallery_is_current(tmp_path):
    """Only its words are compared, as places depend on the fonts at hand."""
    subprocess.run([sys.executable, ROOT / "docs" / "make_gallery.py", tmp_path, "svg"], check=True)
    page = (ROOT / "docs" / "gallery.md").read_text()
    assert set(re.findall(r"gallery/(\w+\.svg)", page)) == {x.name for x in tmp_path.iterdir()}
    for made in tmp_path.iterdir():
        kept = ROOT / "docs" / "gallery" / made.name
        assert sorted(texts(made.read_bytes())) == sorted(texts(kept.read_bytes())), made.name
