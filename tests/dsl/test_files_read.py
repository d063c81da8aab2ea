"""A specification knows every file that was read for it."""

import networkx as nx

from structpr.model.loading import read_file


def test_imports_at_any_depth(tmp_path):
    (tmp_path / "lib").mkdir()
    texts = {
        "top.spr": 'import "lib/middle.spr"\nS -> middle',
        "lib/middle.spr": 'import "bottom.spr"\nS -> bottom',
        "lib/bottom.spr": 'S -> "a"',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert read_file(tmp_path / "top.spr").files == tuple(tmp_path / name for name in texts)


def test_imported_graphs(tmp_path):
    graph = nx.Graph(label="dot")
    graph.add_node("n", label="a")
    nx.write_graphml(graph, tmp_path / "dot.graphml")
    (tmp_path / "top.spr").write_text('objects graphs\nimport "dot.graphml"')
    assert read_file(tmp_path / "top.spr").files == (tmp_path / "top.spr", tmp_path / "dot.graphml")


def test_a_symbol_table(tmp_path):
    acceptor, beside, elsewhere = (tmp_path / name for name in ("m.att", "m.syms", "other.txt"))
    acceptor.write_text("0 1 a\n1\n")
    assert read_file(acceptor).files == (acceptor,)
    for table in (beside, elsewhere):
        table.write_text("<eps> 0\na 1\n")
    assert read_file(acceptor).files == (acceptor, beside)
    assert read_file(acceptor, symbols=elsewhere).files == (acceptor, elsewhere)
