"""`classify --split` copies the records of every kind of input in that input's own format."""

from pathlib import Path

import networkx as nx
import pytest

from structpr.formats import files
from tests.cli.inputs import EVENTS, GRAPHS, INPUTS, SERIES, split_files


@pytest.mark.parametrize("name", INPUTS)
def test_each_file_holds_its_records_as_written_and_reads_back(cli, monkeypatch, name):
    monkeypatch.setattr(files, "CHUNK_SIZE", 300)
    monkeypatch.setattr(files, "_PIECE", 100)
    case = INPUTS[name]
    given = {"g.spr": case.grammar, name: case.text(range(60))}
    done = cli("classify", "g.spr", name, *case.options, "--split", "out", files=given)
    assert (done.code, done.out) == (0, cli("classify", "g.spr", name, *case.options).out)
    shares = {"x": range(0, 60, 3), "y": range(1, 60, 3), "_rejected": range(2, 60, 3)}
    shares |= {"_tie": [], "_unknown": []}
    assert split_files("out") == {stem: case.text(own) for stem, own in shares.items()}
    header, *rows = done.rows
    for stem, own in shares.items():
        if own or name != "reads.txt":  # A lone comment does not show that a file is FASTA.
            back = cli("classify", "g.spr", Path("out", name).with_stem(stem), *case.options)
            assert (back.code, back.rows) == (0, [header, *(rows[n] for n in own)]), back.err


def test_standard_input_and_more_records_than_are_classified_at_once(cli):
    case = INPUTS["trees.txt"]
    text = case.text(range(5000)).encode()
    cli("classify", "g.spr", "--split", "out", stdin=text, files={"g.spr": case.grammar})
    assert split_files("out")["y"] == case.text(range(1, 5000, 3))


def test_a_case_keeps_all_its_rows_in_the_order_of_the_log(cli):
    head = "case,activity,time,lifecycle,note\n"
    rows = [
        "1,open,1,complete,\n",
        '2,open,2,complete,"two\nlines"\n',
        "3,open,3,complete,\n",
        "1,pay,4,start,\n",
        "2,quit,5,complete,\n",
        "3,pay,6,complete,\n",
        "1,pay,7,complete,\n",
    ]
    given = {"g.spr": EVENTS, "log.csv": head + "".join(rows).rstrip()}
    assert cli("classify", *given, "--events", "--split", "out", files=given).code == 0
    written = split_files("out")
    assert written["x"] == head + "".join(row for row in rows if row[0] != "2")
    assert written["y"] == head + rows[1] + rows[4]


def test_graphs_of_several_files_make_one_document(cli):
    for name, label in ("a", "a"), ("b", "b"), ("c", "a"):
        graph = nx.Graph(name=name)
        graph.add_node(0, label=label)
        nx.write_graphml(graph, f"{name}.graphml")
    names = ["a.graphml", "b.graphml", "c.graphml"]
    assert cli("classify", "g.spr", *names, "--split", "out", files={"g.spr": GRAPHS}).code == 0
    graphs = nx.readwrite.graphml.GraphMLReader()(path="out/x.graphml")
    assert [graph.name for graph in graphs] == ["a", "c"]


def test_series_under_any_header_or_none(cli):
    for number, head in enumerate(["", "p,q,r,s\n", "value\n"]):
        rows = "1\n2\n8\n9\n" if number == 2 else "1,2,8,9\n"
        given = {"g.spr": SERIES, "a.csv": head + rows}
        assert cli("classify", *given, "--split", number, files=given).code == 0
        assert (split_files(str(number))["x"], split_files(str(number))["y"]) == (head + rows, head)
    back = cli("classify", "g.spr", "1/y.csv")
    assert (back.code, back.rows[1:], "no records" in back.err) == (0, [], True)


@pytest.mark.parametrize(
    ("name", "first", "second", "said"),
    [
        ("log.csv", None, None, "'c0' in two inputs"),
        ("symbols.csv", None, None, "'s0' in two inputs"),
        ("series.csv", "1\n2\n9\n", "1\n3\n9\n", "in two inputs"),
        ("series.csv", "1\n2\n9\n", "1,2,8,9\n", "same header and layout"),
        ("series.arff", None, INPUTS["series.arff"].text([3]).replace(" a ", " e "), "same header"),
        ("graphs.graphml", None, '<graphml><graph><node id="n"/></graph></graphml>', "same header"),
    ],
)
def test_inputs_that_would_not_read_back_from_one_file_are_refused(cli, name, first, second, said):
    case = INPUTS[name]
    usual = case.text([0])
    given = {"g.spr": case.grammar, name: first or usual, f"more-{name}": second or usual}
    done = cli("classify", *given, *case.options, "--split", "out", files=given)
    assert (done.code, said in done.err, split_files("out")) == (2, True, {}), done.err


def test_more_classes_than_a_process_may_open_files(cli):
    resource = pytest.importorskip("resource")
    numbers = range(1000, 1600)
    Path("many.spr").write_text("".join(f"class c{n} = /{n}.*/\n" for n in numbers))
    Path("in.txt").write_text("".join(f"{n}{tail}\n" for tail in "xy" for n in numbers))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        cli("classify", "many.spr", "in.txt", "--split", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert all(Path(f"out/c{n}.txt").read_text() == f"{n}x\n{n}y\n" for n in numbers)
