"""Each limit is reached, in a process whose memory and processor time are capped."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import networkx as nx
import pytest

import structpr
from structpr.core.limits import DEFAULTS

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")

BYTES, SECONDS = 2_000_000_000, 120


def language(text):
    return structpr.loads(text)["main"]


def huge_file():
    with Path("huge.spr").open("wb") as file:
        file.truncate(20_000_000_000)
    structpr.load("huge.spr")


def too_many_arcs():
    """Each of 9,000 states would have an arc for each of 9,000 symbols."""
    symbols = " | ".join(f'"{chr(0x4E00 + n)}"' for n in range(9000))
    language(f"S -> ({symbols}) .{{9000}}").automaton().determinize()


def too_many_forests():
    """A zigzag is the worst shape from the left and from the right."""
    from structpr.relational import tree_distance

    zigzag = "{x}"
    for level in range(1500):
        zigzag = f"{{a{zigzag}{{b}}}}" if level % 2 else f"{{a{{b}}{zigzag}}}"
    tree_distance(zigzag, zigzag.replace("x", "y"))


def large_graphs():
    from structpr.relational import graph_cdist

    graph_cdist(*([nx.random_regular_graph(3, 30, seed)] for seed in (1, 2)))


def draw_complete_graph(size):
    graph = nx.complete_graph(size, nx.DiGraph)
    nx.set_edge_attributes(graph, "a", "label")
    graph.nodes[0].update(start=True, final=True)
    structpr.Automaton.from_networkx(graph).draw("machine.svg")


def endless_layout():
    """This is the one limit that is lowered from its default, to spare the wait."""
    with structpr.limits(drawn_arcs=10_000, drawn_seconds=1):
        draw_complete_graph(60)


def endless_list():
    Path("list.txt").write_bytes(b"a\n" * 30_000_000)
    structpr.loads('class c = etalons from "list.txt"')


def too_many_values():
    from structpr.cli.main import main

    Path("g.spr").write_text("S -> n:[0-9]+")
    Path("numbers.txt").write_text("\n".join(map(str, range(120_000))))
    sys.stderr = sys.stdout
    sys.argv[1:] = ["classify", "g.spr", "numbers.txt", "--split", "out", "--split-by", "n"]
    main()


JOBS = {
    "entries": endless_list,
    "split_files": too_many_values,
    "tree_steps": too_many_forests,
    "exact_nodes": large_graphs,
    "drawn_states": lambda: language("S -> /[ab]*a[ab]{12}/").automaton().minimize().draw("m.svg"),
    "drawn_arcs": lambda: draw_complete_graph(60),
    "drawn_boxes": lambda: structpr.loads('S -> "a" S | ε').explain("a" * 5000).draw("tree.svg"),
    "drawn_seconds": endless_layout,
    "file_size": huge_file,
    "nesting": lambda: language('S -> "a" ' + "(" * 100_000),
    "expansion": lambda: language('S -> ("a"{50000}){50000}'),
    "states": lambda: language("S -> /[ab]*a[ab]{60}/").automaton().determinize(),
    "arcs": too_many_arcs,
    "chart": lambda: "a" * 200_000 in language('S -> S S | "a"'),
    "search": lambda: "a" in language('S -> A "a"; A "a" -> A A "a" | A B "a"; B A -> ε'),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_limit_is_reached_within_the_caps(name, tmp_path):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    done = subprocess.run(
        [sys.executable, __file__, name],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert f"--limit {name}=N" in done.stdout, done.stderr


def test_every_limit_is_tested_and_documented():
    table = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    assert JOBS.keys() == DEFAULTS.keys()
    assert [
        name for name, value in DEFAULTS.items() if f"| `{name}` | {value:,} |" not in table
    ] == []


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    warnings.simplefilter("error", structpr.StructprWarning)
    try:
        JOBS[sys.argv[1]]()
    except (structpr.LimitError, structpr.StructprWarning) as refusal:
        print(refusal)
