import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

GRAMMARS = Path(__file__).parents[2] / "grammars"
WAVES = 'attributes h; class tall { S -> "P" "R"{h > 1} }; class low { S -> "P" "R"{h <= 1} }'


def graphml(*graphs):
    """Each graph is its id, its class, its nodes' labels and its edges."""
    keys = '<key id="n" for="node" attr.name="Label" attr.type="string"><default>C</default></key>'
    keys += '<key id="c" for="graph" attr.name="class" attr.type="string"/>'
    body = ""
    for name, label, nodes, edges in graphs:
        body += f'<graph id="{name}" edgedefault="undirected"><data key="c">{label}</data>'
        for number, node in enumerate(nodes):
            own = f'<data key="n">{node}</data>' * (node != "C")
            body += f'<node id="{number}">{own}</node>'
        body += "".join(f'<edge source="{a}" target="{b}"/>' for a, b in edges) + "</graph>"
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}{body}</graphml>'


def ring(size):
    return "C" * size, [(n, (n + 1) % size) for n in range(size)]


def chain(size):
    return "O" + "C" * (size - 1), [(n, n + 1) for n in range(size - 1)]


MOLECULES = {
    "known.graphml": graphml(
        *((f"{f.__name__}{n}", f.__name__, *f(n)) for f in (ring, chain) for n in (4, 5))
    ),
    "new.graphml": graphml(("first", "ring", *ring(5)), ("second", "chain", *chain(6))),
    "g.spr": 'objects graphs; import "known.graphml"; edge-costs { extra: 0.5 }',
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "PR{h=1.5}\r\n\r\nP{h=9}R{ h = .5 }\r\n"),
        ("a.csv", 'Beats\nID,String,H\na,PR,"0, 1.5"\nb,PR,NA 0.5\n'),
        ("a.tsv", "string\tnote\nPR{h=1.5}\tx\nPR{h=0.5}\ty\n"),
        ("a", '{"string": "PR", "h": [null, 1.5]}\n{"string": ["P", "R"], "h": [0, 5e-1]}\n'),
        ("a.csv", "id;symbol;h\na;P;\na;R;1,5\nb;P;0\nb;R;0,5\n"),
    ],
)
def test_attributes_in_every_layout(cli, name, content):
    outcome = cli("classify", "w.spr", name, files={"w.spr": WAVES, name: content})
    assert (outcome.code, [row[1] for row in outcome.rows[1:]]) == (0, ["tall", "low"])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("PR{h=1}\n\nPR\n", 'a:3: the symbol "R" at 1 has no attribute `h`'),
        ("string,h\nPR,1 2\nPR,1\n", "a:3: there are 2 symbols, but 1 numbers"),
        ("string,h\nPR,1 high\n", "a:2: 'high' in column 'h' is not a finite number"),
        ("id,symbol,h\na,P,1\nb,P,1\na,R,1\n", "a:4: the rows of 'a' are not next to each other"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_written(cli, tmp_path, content, said):
    outcome = cli("classify", "w.spr", "a", "-o", "out.tsv", files={"w.spr": WAVES, "a": content})
    assert (outcome.code, said in outcome.err) == (2, True)
    assert not (tmp_path / "out.tsv").exists()


def test_an_encoder_supplies_the_attributes(cli):
    rules = 'attributes length; class wide { S -> "0"{length > 2} .* }; class narrow { S -> .+ }'
    files = {
        "m.spr": f"encode chain {{ contour: true; threshold: 0; runs: 1 }}; {rules}",
        "raw.csv": "id,label,a,b,c,d,e,f\nw,wide,0,0,5,0,5,1\nn,narrow,0,0,1,0,1,5\n",
    }
    expected = [["w", "wide"], ["n", "narrow"]]
    assert [
        row[:2] for row in cli("classify", "m.spr", "raw.csv", files=files).rows[1:]
    ] == expected
    assert cli("encode", "m.spr", "raw.csv", "--primitives", "-o", "long.tsv").code == 0
    assert [
        row[:2] for row in cli("classify", "m.spr", "long.tsv", "--encoded").rows[1:]
    ] == expected
    assert json.loads(cli("evaluate", "m.spr", "raw.csv", "--format", "jsonl").out)["accuracy"] == 1


def test_trees(cli):
    sums, table = GRAMMARS / "sums.spr", "tree,class\n{+{x}{y}},expanded\n{*{2}{+{x}}},factored\n"
    outcome = cli("classify", sums, "--explain", stdin=b"{+{x}{y}}\n{*{2}{+{x}{y}}{?}}\n")
    assert [row[1:4] for row in outcome.rows[1:]] == [
        ["expanded", "ok", "0"],
        ["factored", "ok", "1"],
    ]
    assert outcome.rows[2][-1].endswith(' at 5"')
    report = json.loads(
        cli("evaluate", sums, "t.csv", "--format", "jsonl", files={"t.csv": table}).out
    )
    assert (report["samples"], report["accuracy"]) == (2, 1)
    assert (
        "<stdin>:2: the tree has 2 `{` but 1 `}`"
        in cli("classify", sums, stdin=b"{x}\n{+{x}\n").err
    )
    assert cli("generate", sums, "--class", "factored", "-n", 1).out == "{*{+{0}{0}}}\n"
    assert "regular tree grammar" in cli("check", sums).out


def test_graphs(cli, tmp_path):
    outcome = cli("classify", "g.spr", "new.graphml", files=MOLECULES)
    assert [row[:4] for row in outcome.rows[1:]] == [
        ["first", "ring", "ok", "0"],
        ["second", "chain", "ok", "1.5"],
    ]
    assert cli("classify", "g.spr", "new.graphml", "--decide", "exact").rows[2][2] == "rejected"
    assert (
        json.loads(cli("evaluate", "g.spr", "new.graphml", "--format", "jsonl").out)["accuracy"]
        == 1
    )
    folded = json.loads(cli("evaluate", "g.spr", "--folds", 2, "--format", "jsonl").out)
    assert (folded["samples"], len(folded["folds"])) == (4, 2)
    assert cli("convert", "g.spr", "-o", "alone.spr").code == 0
    (tmp_path / "known.graphml").unlink()
    assert cli("classify", "alone.spr", "new.graphml").out == outcome.out


def test_a_large_graph_is_named_or_gets_a_labelled_bound(cli):
    files = MOLECULES | {"big.graphml": graphml(("huge", "ring", *ring(40)))}
    outcome = cli("classify", "g.spr", "big.graphml", files=files)
    assert (outcome.code, "big.graphml: 'huge'" in outcome.err) == (3, True)
    files["g.spr"] += "; matching bound"
    header, row = cli("classify", "g.spr", "big.graphml", files=files).rows
    assert (header[-1], row[-1]) == ("measure", "upper bound")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("<graphml><graph", "this is not GraphML"),
        ("<graphs/>", "no <graph>"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
    ],
)
def test_bad_graphml(cli, content, said):
    outcome = cli("classify", "g.spr", "bad.graphml", files=MOLECULES | {"bad.graphml": content})
    assert (outcome.code, said in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("grammar", "given", "shown"),
    [
        (GRAMMARS / "sums.spr", "{+{x}{<&>}{y}}", "<&>"),
        ("g.spr", 'a:O b:"<&>" c:C d:C a-b b-c c-d:x d-d', "<&>"),
        (GRAMMARS / "figures.spr", "0{length=4}2{length=1}4{length=4}6{length=1}", "ratio=4"),
    ],
)
def test_pictures(cli, tmp_path, grammar, given, shown):
    assert cli("explain", grammar, given, "-o", "p.svg", files=MOLECULES).code == 0
    assert shown in "".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())


@pytest.mark.parametrize(
    "command",
    [("search", "-s", "PR"), ("draw", "-o", "a.svg"), ("generate",), ("convert", "-o", "a.jff")],
)
def test_commands_for_plain_strings_refuse(cli, command):
    outcome = cli(command[0], "w.spr", *command[1:], files={"w.spr": WAVES})
    assert (outcome.code, '"tall" has guards' in outcome.err) == (2, True)
