"""Trees, graphs and guards beside their peers, on one core.

Usage: python benchmarks/structures.py [PART...] [--data FOLDER]
The parts are trees, large, zigzag, graphs, accuracy and guards.
"""

import argparse
import random
import re
import resource
from pathlib import Path

import networkx as nx
import numpy as np
from timing import DATA, best_of, report

import structpr
from structpr import relational
from structpr.engines.setup import Thresholds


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


def for_edist(text):
    tree = relational.LabelledTree.of(text)
    children = [[] for _ in tree.labels]
    for node, parent in list(enumerate(tree.parents()))[1:]:
        children[parent].append(node)
    return list(tree.labels), children


def trees(_):
    from apted import APTED
    from apted.helpers import Tree
    from edist.ted import standard_ted, ted

    def delta(ideal, observed):
        return 0.5 if ideal is None else 1.5 if observed is None else float(ideal != observed)

    rng, costs = random.Random(1), structpr.Costs(missing=1.5, extra=0.5)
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
    model = structpr.loads("objects trees; T -> [a-d]<(T | U)*>; U -> [e-h]<T? U?>")
    texts = [random_tree(100, rng, 100) for _ in range(500)]
    for work in (model.accepts, model.distances):
        seconds = best_of(lambda w=work: w(texts, n_jobs=1))[0]
        print(f"A tree of 100 nodes and a grammar, {work.__name__}: {seconds / 500 * 1e6:.0f} µs")


def large(_):
    rng = random.Random(2)
    for shape, reach in ("bushy", 2000), ("deep", 50):
        pair = random_tree(2000, rng, reach), random_tree(2000, rng, reach)
        relational.tree_matching("{a}", "{b}")
        seconds, _ = best_of(lambda p=pair: relational.tree_matching(*p), 1, warm=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"Two {shape} trees of 2,000 nodes, with the mapping: {seconds:.2f} s, {peak:.0f} MB")


def zigzag_tree(size, rng, most=1):
    """A spine that has bushes of up to `most` nodes on its left and on its right in turn."""
    text = "{a}"
    level = 0
    while text.count("{") < size:
        bush = random_tree(rng.randint(1, most), rng, most)
        text = "{" + rng.choice("abcdefgh") + (text + bush if level % 2 else bush + text) + "}"
        level += 1
    return text


def zigzag(_):
    """The worst shape from the left and from the right. edist checks a small pair."""
    from edist.ted import standard_ted

    rng = random.Random(5)
    small = zigzag_tree(200, rng), zigzag_tree(200, rng)
    expected = standard_ted(*for_edist(small[0]), *for_edist(small[1]))
    assert relational.tree_matching(*small).cost == expected
    for size, most in (500, 1), (1000, 1), (1000, 20), (1200, 1), (2000, 1):
        pair = zigzag_tree(size, rng, most), zigzag_tree(size, rng, most)
        alone, distance = best_of(lambda p=pair: relational.tree_distance(*p), 1, warm=False)
        mapped, found = best_of(lambda p=pair: relational.tree_matching(*p), 1, warm=False)
        assert sum(edit.cost for edit in found.edits) == distance
        times = f"{alone:.2f} s, with the mapping {mapped:.2f} s"
        print(f"Two zigzags of {size:,} nodes, with bushes of up to {most}: {times}", flush=True)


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
    for size in (10, 14):
        pair = [nx.gnp_random_graph(size, 0.3, seed) for seed in (1, 2)]
        seconds = best_of(lambda p=pair: relational.graph_distance(*p), 1, warm=False)[0]
        print(f"A pair of {size} unlabelled nodes, exact: {seconds * 1e3:.0f} ms")


def accuracy(data):
    """Ten shuffles of stratified ten-fold cross-validation. `k` is chosen within each fold."""
    from sklearn.model_selection import StratifiedKFold

    from structpr.core import neighbours

    molecules, classes = mutag(data)
    truth, candidates = np.unique(classes, return_inverse=True)[1], (1, 3, 5, 7, 9)
    distances = relational.graph_cdist(molecules, molecules, method="bound").T
    np.fill_diagonal(distances, np.inf)

    def right(rows, train, k):
        votes = neighbours.vote(distances[np.ix_(rows, train)], truth[train], 2, k)
        made = neighbours.decide(votes)
        return int(((made.winner == truth[rows]) & (made.status == 0)).sum())

    scores = {k: np.zeros(10) for k in (*candidates, "chosen")}
    for seed in range(10):
        for train, test in StratifiedKFold(10, shuffle=True, random_state=seed).split(truth, truth):
            chosen = neighbours.choose_k([-right(train, train, k) for k in candidates], candidates)
            for k, score in scores.items():
                score[seed] += right(test, train, chosen if k == "chosen" else k) / len(truth)
    for k, score in scores.items():
        print(f"MUTAG, k = {k}: {score.mean():.1%}, from {score.min():.1%} to {score.max():.1%}")


def guards(_):
    """Each grammar with its guards, against the same without them on the bare strings.

    The columns are the times of plain, of reading the attributes and of the rest of the guarded
    work; then the last over the first, and the same ratio for the whole call.
    """
    rng, count = np.random.default_rng(4), 8000
    numbers = rng.random((count, 2, 100))
    texts = ["".join(each) for each in rng.choice(list("PQRST"), (count, 100))]
    # Every class can read these to the end, so that exact matching cannot leave them early.
    fitting = numbers * 0.05 + np.tile([[0, 0, 0.95, 0, 0], [0, 0, 0, 0, 0.95]], 20)

    def attributed(strings, values):
        pairs = zip(strings, values, strict=True)
        return [relational.AttributedString(text, h=h.copy(), w=w.copy()) for text, (h, w) in pairs]

    inputs = attributed(texts, numbers)
    beats = ["PQRST" * 20] * count
    jobs = (
        ("nearest", "random", texts, inputs),
        ("exact", "members", beats, attributed(beats, fitting)),
        ("exact", "random", texts, inputs),
    )
    beat = '"P"{{h < 0.{0}}} "Q" "R"{{h > 0.{0} and w < 0.8}} "S"? "T"{{w > 0.{0}}}'
    classes = [f"class c{n} {{ S -> ({beat.format(n)})+ }}" for n in range(1, 10)]
    long = "class c { S -> (" + " ".join(beat.format(n % 3 + 2) for n in range(10)) + ")+ }"
    grammars = {"5 states, 3 guards": classes[4], "50 states, 9 guards": long}
    for name, text in (grammars | {"9 classes, 27 guards": "\n".join(classes)}).items():
        for rule, kind, strings, given in jobs:
            plain = structpr.loads(f"decide {rule}\n" + re.sub(r'(?<="){.*?}', "", text))
            source = f"decide {rule}; attributes h w\n{text}"
            guarded = structpr.loads(source)
            # The reading is timed apart, since a difference of two such times is mostly noise.
            batches = guarded.map_packed(lambda batch, _: batch, given, 1)
            decide = guarded.decider(None, None).decide
            works = (
                lambda m=plain, s=strings: m.classify(s, n_jobs=1),
                lambda m=plain, s=strings: m.map_packed(lambda *_: None, s, 1),
                lambda m=guarded, s=given: m.map_packed(lambda *_: None, s, 1),
                lambda d=decide, b=batches: [d(each, 1) for each in b],
                lambda m=guarded, s=given: m.classify(s, n_jobs=1),
            )
            bare, packing, reading, deciding, whole = (best_of(work, 25)[0] for work in works)
            rest = packing + deciding
            times = " | ".join(f"{x * 1e3:.2f} ms" for x in (bare, reading - packing, rest))
            print(
                f"| {name} | {rule}, {kind} | {times} | {rest / bare:.1f}× | {whole / bare:.1f}× |"
            )
            other = structpr.Model(guarded.specification, Thresholds(most_grid_kinds=0))
            found, expected = (each.classify(given[:500]) for each in (guarded, other))
            assert found.labels.tolist() == expected.labels.tolist()
            np.testing.assert_array_equal(found.scores, expected.scores)
    priced = structpr.loads(f"attributes h w; attribute-costs {{ h: 1; w: 1 }}\n{long}")
    print(f"priced: {best_of(lambda: priced.classify(inputs, n_jobs=1), 1)[0] * 1e3:.0f} ms")
    summed = structpr.loads("attributes h; S -> x:.+ { if mean(x.h) > 0.5 }")
    print(f"conditions: {best_of(lambda: summed.classify(inputs[:800]), 1)[0] * 1e4:.0f} ms")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (large, zigzag, trees, graphs, accuracy, guards)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--data", type=Path, default=DATA)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data)
