import pytest

import structpr
from structpr.core.errors import InputError
from structpr.formats.records import ReadOptions
from structpr.formats.sources import open_source

GRAPHS = 'objects graphs; class c = etalons "a:C"'
TREES = 'objects trees; class c = etalons "{a{b}}"'
ATTRIBUTED = 'attributes height; S -> "P" "R"{height > 1}'


@pytest.fixture
def read(save):
    def rows(grammar, text, name, **options):
        file = structpr.loads(grammar).specification
        with open_source(save(text, name), format=options.get("format")) as source:
            chunks = list(file.domain.read(source, file, ReadOptions(**options)))
        labels = [label for chunk in chunks for label in chunk.labels or ()]
        return [str(each) for chunk in chunks for each in chunk.strings] + labels

    return rows


def graphml(keys="", inside=""):
    return (
        f'<graphml>{keys}<graph edgedefault="undirected"><node id="a">{inside}</node>'
        '<node id="b"/><edge source="a" target="b"/></graph></graphml>'
    )


@pytest.mark.parametrize("scope", ['for="all"', ""])
def test_defaults_of_keys(read, scope):
    keys = (
        f'<key id="w" {scope} attr.name="w" attr.type="int"><default>2</default></key>'
        '<key id="class" for="graph"><default>\n ring\n</default></key>'
    )
    text = graphml(keys, '<data key="w">5</data>')
    assert read(GRAPHS, text, "g.xml", labelled=True) == ["a{w=5} b{w=2} a-b{w=2}", "ring"]


def test_entities_are_refused_by_the_parser_and_not_by_their_look(read):
    assert read(GRAPHS, graphml("<!-- <!ENTITY -->"), "g.graphml") == ["a b a-b"]
    with pytest.raises(InputError, match="DOCTYPE"):
        read(GRAPHS, '<!DOCTYPE graphml [<!ENTITY a "b">]>' + graphml(), "g.graphml")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (graphml(inside='<graph><node id="c"/></graph>'), {}, "nested <graph>"),
        (graphml('<key id="w" attr.type="int"><default/></key>'), {}, "not GraphML"),
        (graphml(), {"column": "graph"}, "--column does not apply to GraphML"),
        (graphml(), {"keep_empty": True}, "--keep-empty does not apply"),
        (graphml(), {"id": "title"}, "no attribute 'title' for --id"),
        ("a:C\n", {"format": "lines", "id": "1"}, "--id does not apply to plain lines"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(GRAPHS, text, "g.graphml", **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "string,height\nPR,0.5 1.5\n"),
        ("a.txt", "P{height=0.5}R{height=1.5}\t \n"),
        ("a.csv", 'string,height\nPR,"[0.5,1.5]"\n'),
        ("a.csv", "string;height\nPR;0,5 1,5\n"),
        ("a.jsonl", '{"string": "PR", "height": [0.5, 1.5]}'),
        ("a.csv", "id;symbol;height\nb;P;0,5\nb;R;1,5\n"),
    ],
)
def test_attributes_as_people_save_them(read, name, text):
    assert read(ATTRIBUTED, text, name)[0] in (
        "P{height=0.5}R{height=1.5}",
        "P{height=0.5} R{height=1.5}",
    )


def test_ambiguous_attributes(read):
    with pytest.raises(InputError, match=r":2: '1,250' in column 'height' may have a decimal"):
        read(ATTRIBUTED, "string\theight\nPR\t1,250 980\n", "a.tsv")


def test_only_the_start_decides_the_format(read):
    assert read(TREES, "{a{b}}\n\ntree\n", "t.txt") == ["{a{b}}", "tree"]
    assert read(TREES, "tree\tlabel\n{a{b}}\tx\n", "t.txt", label="label") == ["{a{b}}", "x"]
