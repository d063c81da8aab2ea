"""Trees, graphs and guards beside their peers, on one core.

Usage: python benchmarks/structures.py [trees] [large] [graphs] [accuracy] [guards] [--data FOLDER]
"""

import argparse
import random
import resource
from pathlib import Path

import networkx as nx
import numpy as np
from timing import DATA, best_of, report

from structpr.relational import distances as relational


def random_tree(size, rng, reach):
    """Bracket text. Each node hangs under one of the last `reach` nodes before it."""
    children = [[] for _ in range(size)]
    for node in range(1, size):
        children[rng.randrange(max(0, node - reach), node)].append(node)
    texts = {}
    for node in reversed(range(size)):
        below = "".join(texts.pop(child) for child in children[node])
        texts[node] = "{" + rng.choice("abcdefgh") + below + "}"
    return texts[0]


def trees(_):
    from apted import APTED
    from apted.helpers import Tree
    from edist.ted import standard_ted, ted

    from structpr import Costs
    from structpr.core.labelled_trees import LabelledTree

    def for_edist(text):
        tree = LabelledTree.of(text)
        children = [[] for _ in tree.labels]
        for node, parent in list(enumerate(tree.parents()))[1:]:
            children[parent].append(node)
        return list(tree.labels), children

    def delta(ideal, observed):
        return 0.5 if ideal is None else 1.5 if observed is None else float(ideal != observed)

    rng, costs = random.Random(1), Costs(missing=1.5, extra=0.5)
    for shape, reach in ("bushy", 100), ("deep", 5):
        pairs = [(random_tree(100, rng, reach), random_tree(100, rng, reach)) for _ in range(40)]
        lists = [(*for_edist(a), *for_edist(b)) for a, b in pairs]
        ours, found = best_of(lambda p=pairs: [relational.tree_distance(*each) for each in p])
        theirs, expected = best_of(lambda p=lists: [standard_ted(*each) for each in p])
        assert found == expected
        work = f"A pair of {shape} trees of 100 nodes"
        report(work, ours / 40, "edist", theirs / 40, 2)
        few = [tuple(map(Tree.from_text, each)) for each in pairs[:4]]
        theirs, expected = best_of(
            lambda p=few: [APTED(*each).compute_edit_distance() for each in p], 1, warm=False
        )
        assert found[:4] == expected
        report(work, ours / 40, "apted", theirs / 4, 50)
        ours, found = best_of(lambda p=pairs: [relational.tree_distance(*x, costs) for x in p])
        theirs, expected = best_of(lambda p=lists: [ted(*each, delta) for each in p], 1)
        assert found == expected
        report("The same, weighted", ours / 40, "edist", theirs / 40, 2)


def large(_):
    rng = random.Random(2)
    for shape, reach in ("bushy", 2000), ("deep", 50):
        pair = random_tree(2000, rng, reach), random_tree(2000, rng, reach)
        relational.tree_matching("{a}", "{b}")
        seconds, _ = best_of(lambda p=pair: relational.tree_matching(*p), 1, warm=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Two {shape} trees of 2,000 nodes, with the mapping: {seconds:.2f} s, {peak:.0f} MB")


def mutag(data):
    """The graphs and their classes, from the TU Dortmund files."""

    def column(name):
        return (data / "molecules" / f"MUTAG_{name}.txt").read_text().splitlines()

    classes, owners = column("graph_labels"), [int(x) - 1 for x in column("graph_indicator")]
    graphs = [nx.Graph() for _ in classes]
    for node, (owner, label) in enumerate(zip(owners, column("node_labels"), strict=True)):
        graphs[owner].add_node(node, label=label)
    for line, label in zip(column("A"), column("edge_labels"), strict=True):
        source, target = (int(x) - 1 for x in line.split(","))
        graphs[owners[source]].add_edge(source, target, label=label)
    return graphs, classes


def graphs(data):
    molecules, rng = mutag(data)[0], random.Random(3)
    sample = [(rng.randrange(188), rng.randrange(188)) for _ in range(40)]
    same = {"node_match": dict.__eq__, "edge_match": dict.__eq__}
    relational.graph_bounds(*molecules[:2])
    ours, found = best_of(
        lambda: relational.graph_cdist(molecules, molecules, method="bound", n_jobs=1), 1, False
    )
    theirs, first = best_of(
        lambda: [
            next(nx.optimize_graph_edit_distance(molecules[a], molecules[b], **same))
            for a, b in sample
        ],
        1,
        warm=False,
    )
    report("A pair of MUTAG's, upper bound", ours / found.size, "networkx", theirs / 40, 100)
    print(f"mean bound {np.mean([found[pair] for pair in sample])}; networkx {np.mean(first)}")
    small = [nx.gnp_random_graph(7, 0.4, seed) for seed in range(12)]
    pairs = list(zip(small[::2], small[1::2], strict=True))
    ours, exact = best_of(lambda: [relational.graph_distance(*pair) for pair in pairs])
    theirs, expected = best_of(lambda: [nx.graph_edit_distance(*x) for x in pairs], 1, warm=False)
    assert exact == expected
    report("A pair of 7 nodes, exact", ours / 6, "networkx", theirs / 6, 2)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (trees, large, graphs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data)
