"""Process trees in PTML, and classes written as trees and as nets."""

from itertools import count, takewhile
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings

import structpr
from structpr.bodies.rules import Rules
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.dsl.formatter import format_text
from structpr.exchange import pnml as reader
from structpr.formats.events import read_events
from structpr.model.comparison import compare
from tests import process_trees as slow
from tests.exchange.test_pnml import pnml
from tests.fuzz.targets import feed, process_trees

TAGS = {"seq": "sequence", "loop": "xorLoop"}
HEAD = "symbols words; costs { substitute: inf }\n"


def ptml(tree):
    nodes = []
    edges = []

    def add(node):
        key = len(nodes)
        if isinstance(node, str):
            nodes.append(f'<{"manual" if node else "automatic"}Task id="n{key}" name="{node}"/>')
        else:
            nodes.append(f'<{TAGS.get(node[0], node[0])} id="n{key}" name=""/>')
            for child in node[1:]:
                edges.append(f'<parentsNode sourceId="n{key}" targetId="n{add(child)}"/>')
        return key

    add(tree)
    return f'<ptml><processTree root="n0">{"".join(nodes + edges)}</processTree></ptml>'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("processes")


def load(folder, text, name="tree.ptml"):
    (folder / name).write_text(text, "utf-8")
    return structpr.load(folder / name)


def members(model, longest=4):
    strings = (each.replace(" ", "") for each in model[model.classes[0]].generate())
    return list(takewhile(lambda each: len(each) <= longest, strings))


@settings(max_examples=40)
@given(slow.trees(most=10))
def test_a_tree_keeps_its_strings_through_every_format(folder, tree):
    model = load(folder, ptml(tree))
    expected = slow.members(tree, 4)
    assert members(model) == expected
    assert format_text(model.dumps()).split() == model.dumps().split()
    for name in "tree.spr", "again.ptml", "net.pnml":
        model.save(folder / name)
        model = structpr.load(folder / name)
        assert isinstance(model[model.classes[0]].body, Rules)
        assert members(model) == expected


@settings(max_examples=20)
@given(slow.trees())
def test_a_written_net_has_the_same_strings_when_its_markings_are_listed(folder, tree):
    load(folder, ptml(tree)).save(folder / "net.pnml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "reduced_tree", lambda net: None)
        assert members(structpr.load(folder / "net.pnml")) == slow.members(tree, 4)


@pytest.mark.parametrize(
    ("tree", "rule"),
    [
        (("loop", "a", "b", "c"), '"a" ("b" "a")* "c"'),
        (("seq", ("loop", "a", "", "c"), "d"), '"a"+ "c" "d"'),
        (("loop", "", "a"), '"a"*'),
        (("or", "a", "b"), '"a" || "b"? | "b"'),
        (("or", "a", "b", ""), '"a"? || "b"?'),
        (("xor", "", ("xor", "tau", "")), '"tau"?'),
        (" é &amp; \u00a0b ", '"é &  b"'),
    ],
)
def test_the_rule_of_a_tree(folder, tree, rule):
    assert f"Process -> {rule}\n" in load(folder, ptml(tree)).dumps()


TREE = ptml(("seq", "a", ("loop", "b", "c")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<ptml/>", "one <processTree>"),
        (TREE.replace('root="n0"', 'root="x"'), "root 'x', which is no node"),
        (TREE.replace('targetId="n1"', 'targetId="x"'), "targetId 'x'"),
        (TREE.replace('id="n3"', 'id="n1"'), "an id of its own"),
        (TREE.replace('root="n0"', 'root="n2"'), "no <parentsNode> leads to it"),
        (TREE.replace("</p", '<parentsNode sourceId="n2" targetId="n0"/></p'), "within itself"),
        (TREE.replace('sourceId="n0" targetId="n2"', 'sourceId="n1" targetId="n2"'), "is a task"),
        (TREE.replace('name="a"', 'name=" "'), "has no name"),
        (TREE.replace("<sequence", "<interleaved"), "<interleaved> on line 1 is no task"),
        (ptml(("loop", "a")), "a body, a way back"),
        (ptml(("and",)), "has no children"),
        ("<!DOCTYPE ptml>" + TREE, "DOCTYPE"),
        (TREE[:-3], "not XML"),
    ],
    ids=count(),
)
def test_faults(folder, text, message):
    with pytest.raises(InputError, match=f"tree.ptml: .*{message}"):
        load(folder, text)


def test_a_tree_that_shares_its_nodes_is_bounded(folder):
    nodes = "".join(
        f'<sequence id="{at}"/>' + f'<parentsNode sourceId="{at}" targetId="{at + 1}"/>' * 2
        for at in range(60)
    )
    text = f'<ptml><processTree root="0">{nodes}<manualTask id="60" name="a"/></processTree></ptml>'
    with structpr.limits(expansion=1000), pytest.raises(LimitError, match="the process tree"):
        load(folder, text)


def test_the_fuzzer_starts_from_a_valid_tree():
    assert feed("ptml", process_trees()[0].encode())


@pytest.mark.parametrize("suffix", ["ptml", "pnml"])
@pytest.mark.parametrize(
    "rules",
    [
        'S -> "a" T | ε\nT -> ("b" || "c" "d") S | "e" T',
        'S -> ["a" "<&\\"é"]{2,3} ("b" || A)\nA -> A "c" | "d"',
        'S -> "a" (U | "b")\nU -> U',
        'class c = automaton { start p; final q; p -> q: "a"; q -> p: "b" }',
    ],
)
def test_any_regular_class_can_be_written(folder, rules, suffix):
    model = structpr.loads(HEAD + rules)
    assert structpr.convert(model, folder / f"out.{suffix}") == []
    assert compare(model, structpr.load(folder / f"out.{suffix}")) == (None, None, None, None)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('S -> "a" S "b" | ε', "self-embedding"),
        ('S -> "a" .', "has too many"),
        ('S -> " a"', "without its blanks"),
        ('S -> "a" S', "no strings"),
        ('S -> A "b"\nA "b" -> "c"', "not context-free"),
    ],
)
def test_what_is_no_process_is_refused(tmp_path, rules, message):
    with pytest.raises(InputError, match=message):
        structpr.loads(HEAD + rules).save(tmp_path / "out.pnml")
    assert not list(tmp_path.iterdir())


def test_what_is_lost_is_named(folder):
    with pytest.warns(StructprWarning, match="left out: the probabilities, costs"):
        structpr.loads('costs { extra: 2 }; S -> "a" @ .2 | "b"').save(folder / "out.ptml")
    with pytest.warns(StructprWarning, match="without substitutions"):
        structpr.loads('S -> "a"').save(folder / "out.ptml")


def test_a_written_net_has_the_form_that_the_standard_gives(folder):
    load(folder, ptml(("and", "a", ("loop", "b", "")))).save(folder / "net.pnml")
    root = ElementTree.parse(folder / "net.pnml").getroot()
    (net,) = root
    assert root.tag == "{http://www.pnml.org/version-2009/grammar/pnml}pnml"
    assert net.get("type") == "http://www.pnml.org/version-2009/grammar/ptnet"
    (page,) = net.findall("{*}page")
    ids = [each.get("id") for each in (net, page, *page)]
    assert len(set(ids)) == len(ids)
    assert all(each[0].isalpha() for each in ids)
    kinds = {each.get("id"): each.tag for each in page}
    assert all(kinds[x.get("source")] != kinds[x.get("target")] for x in page.findall("{*}arc"))
    assert all({"tool", "version"} <= set(x.attrib) for x in page.iterfind(".//{*}toolspecific"))


@pytest.mark.parametrize(
    ("places", "transitions", "rule"),
    [
        ("ipqro", [("a", "i", "pq"), ("b", "p", "r"), ("c", "rq", "o")], '"a" "b" "c"'),
        ("ipqo", [("a", "i", "pq"), ("b", "p", "p"), ("c", "q", "q"), ("d", "pq", "o")], None),
        (
            "ipqrstuo",
            [
                *[("a", "i", "pq"), ("b", "q", "r"), ("z", "ru", "o")],
                *[("c", "p", "s"), ("d", "s", "t"), ("e", "t", "u"), ("f", "p", "t")],
                ("g", "s", "u"),
            ],
            '"a" ("b" || ("c" "d" "e" | "f" "e" | "c" "g")) "z"',
        ),
    ],
)
def test_a_net_whose_steps_also_fork_and_join_is_reduced(folder, places, transitions, rule):
    model = load(folder, pnml(places, transitions, "i"), "net.pnml")
    assert isinstance(model["net"].body, Rules)
    rule = rule or '"a" ("b"* || "c"*) "d"'
    assert compare(model, structpr.loads(f"{HEAD}S -> {rule}")).equal


def test_a_net_of_many_long_branches_loads_without_its_markings(folder):
    branches = " || ".join(f'"a{at}" ("b{at}" | "c{at}")+' for at in range(40))
    structpr.loads(f"{HEAD}S -> {branches}").save(folder / "wide.pnml")
    trace = [f"{letter}{at}" for letter in "ab" for at in range(40)]
    assert structpr.load(folder / "wide.pnml").conformance([trace[1:-1]])[0].cost == 2


def test_the_public_net_of_forty_two_activities_is_its_tree(shared):
    path = shared / "data" / "processes" / "a42"
    tree, net = (structpr.load(path.with_suffix(each)) for each in (".ptml", ".pnml"))
    assert compare(tree, net) == (None, None, None, None)
    traces = read_events(path.with_suffix(".xes.gz")).strings[:64]
    assert [each.conformance(traces).summary().total_cost for each in (tree, net)] == [70, 70]
