"""Regular classes and distances beside their peers: `python benchmarks/regular.py [NAME...]`.

Both sides run on one core, from a list of `str` to the answer, and the answers are compared.
"""

import math
import random
import sys

import numpy as np
from timing import best_of, report

import structpr

DNA = "ACGT"


def dna(rng, count, length):
    return ["".join(rng.choices(DNA, k=length)) for _ in range(count)]


def exact():
    import hyperscan
    import polars
    import re2

    rng = random.Random(0)
    noise = dna(rng, 200_000, 100)
    motifs = dna(rng, 20, 8)
    families = {
        "distinct prefixes": (
            [f"{motif}[ACGT]*" for motif in motifs],
            [rng.choice([*motifs, "T" * 8]) + string[8:] for string in noise],
        ),
        "`.*motif.*`": (
            [f".*{motif}.*" for motif in motifs],
            [
                s[: (at := rng.randrange(93))] + rng.choice([*motifs, "T" * 8]) + s[at + 8 :]
                for s in noise
            ],
        ),
    }
    for family, (patterns, strings) in families.items():
        model = structpr.loads("\n".join(f"class {i} = /{p}/" for i, p in enumerate(patterns)))
        ours, labels = best_of(lambda: model.predict(strings, n_jobs=1))  # noqa: B023
        answer = [-1 if label is None else int(label) for label in labels]
        # Each peer gets the patterns in the form that suits it best.
        bare = [p[2:-2] if p.startswith(".*") else f"^{p}$" for p in patterns]
        peers = {
            "RE2": by_re2(re2, patterns),
            "Hyperscan": by_hyperscan(hyperscan, bare),
            "Polars": by_polars(polars, bare),
        }
        times = {}
        for name, peer in peers.items():
            times[name], theirs = best_of(lambda: peer(strings))  # noqa: B023
            assert list(theirs) == answer, name
        fastest = min(times, key=times.get)
        report(f"Exact, 20 classes, {family}", ours, fastest, times[fastest], 2)


def by_re2(re2, patterns):
    matcher = re2.Set.FullMatchSet()
    for pattern in patterns:
        matcher.Add(pattern)
    matcher.Compile()
    return lambda strings: [min(matcher.Match(string) or [-1]) for string in strings]


def by_hyperscan(hyperscan, patterns):
    database = hyperscan.Database()
    database.compile(
        [p.encode() for p in patterns],
        list(range(len(patterns))),
        flags=hyperscan.HS_FLAG_MULTILINE,
    )

    def classify(strings):
        ids, ends = [], []

        def found(index, _, end, *__):
            ids.append(index)
            ends.append(end)

        database.scan("\n".join(strings).encode(), match_event_handler=found)
        first = np.full(len(strings), len(patterns))
        np.minimum.at(first, np.array(ends) // (len(strings[0]) + 1), ids)
        return np.where(first == len(patterns), -1, first)

    return classify


def by_polars(polars, patterns):
    tests = [polars.when(polars.col("s").str.contains(p)).then(i) for i, p in enumerate(patterns)]
    query = polars.coalesce([*tests, -1])
    return lambda strings: polars.DataFrame({"s": strings}).select(query).to_series().to_numpy()


def random_costs(draw):
    missing, extra = ({x: draw() for x in DNA} for _ in range(2))
    return missing, extra, {(a, x): draw() for a in DNA for x in DNA if a != x}


def language():
    import pynini

    rng = random.Random(1)
    words = dna(rng, 7, 9)
    strings = dna(rng, 2000, 100)
    draws = {
        "decimal": (lambda: rng.randrange(5, 21) / 10, 1000),
        "arbitrary": (lambda: rng.uniform(0.5, 2), 300),
    }
    for kind, (draw, target) in draws.items():
        missing, extra, substitute = random_costs(draw)
        entries = [f'missing "{x}": {missing[x]}; extra "{x}": {extra[x]}' for x in DNA]
        entries += [f'substitute "{a}" -> "{x}": {cost}' for (a, x), cost in substitute.items()]
        model = structpr.loads(
            f"costs {{ {'; '.join(entries)} }}; class c = /({'|'.join(words)})+/"
        )
        ours, found = best_of(lambda: model.distances(strings, n_jobs=1)[:, 0])  # noqa: B023

        fst = pynini.union(*words).closure(1).optimize()
        for state in fst.states():
            for label, following in [(arc.ilabel, arc.nextstate) for arc in fst.arcs(state)]:
                fst.add_arc(state, pynini.Arc(0, 0, missing[chr(label)], following))
                for x in DNA.replace(chr(label), ""):
                    fst.add_arc(
                        state, pynini.Arc(ord(x), ord(x), substitute[chr(label), x], following)
                    )
            for x in DNA:
                fst.add_arc(state, pynini.Arc(ord(x), ord(x), extra[x], state))
        fst.arcsort("ilabel")

        def shortest(string, fst=fst):
            path = pynini.shortestpath(pynini.compose(string, fst, connect=False))
            return float(path.paths().weight())

        theirs, expected = best_of(lambda: [shortest(s) for s in strings[:200]], 2, warm=False)
        assert np.allclose(found[:200], expected, rtol=1e-4)
        work = f"Distance to a cyclic language of {fst.num_states()} states, {kind} costs"
        report(work, ours, "pynini", theirs * 10, target)


def pairs(capabilities=None):
    import rapidfuzz
    import stringzilla
    import stringzillas
    from Bio.Align import PairwiseAligner, substitution_matrices

    rng = random.Random(2)
    ideals, observed = dna(rng, 500, 60), dna(rng, 500, 60)

    ours, found = best_of(lambda: structpr.cdist(ideals, observed, n_jobs=1), 5)
    scorer = rapidfuzz.distance.Levenshtein.distance
    theirs, expected = best_of(lambda: rapidfuzz.process.cdist(ideals, observed, scorer=scorer), 5)
    assert (found == expected).all()
    report("`cdist`, unit costs", ours, "RapidFuzz", theirs, 2)

    def folded(missing, extra, substitute):
        """Scores for an aligner with free gaps, and the sums that turn them into distances."""
        gain = [[missing[a] + extra[x] - substitute.get((a, x), 0) for x in DNA] for a in DNA]
        sums = [
            [sum(map(table.get, s)) for s in side]
            for table, side in ((missing, ideals), (extra, observed))
        ]
        return np.array(gain), np.add.outer(*sums)

    tables = random_costs(lambda: rng.randrange(1, 6))
    ours, found = best_of(
        lambda: structpr.cdist(ideals, observed, structpr.Costs(*tables), n_jobs=1), 5
    )
    gain, sums = folded(*tables)
    classes, matrix = np.zeros(256, np.uint8), np.zeros((32, 32), np.int8)
    classes[list(DNA.encode())], matrix[:4, :4] = range(4), gain
    device = stringzillas.DeviceScope(cpu_cores=1)
    engine = stringzillas.NeedlemanWunschScores(
        classes, matrix, open=0, extend=0, capabilities=capabilities or device
    )
    theirs, scores = best_of(
        lambda: engine(stringzilla.Strs(ideals), stringzilla.Strs(observed), device=device), 5
    )
    assert (found == sums - scores).all()
    report("`cdist`, integer costs per symbol", ours, "stringzillas", theirs, 2)

    tables = random_costs(lambda: rng.uniform(0.5, math.e))
    ours, found = best_of(
        lambda: structpr.cdist(ideals, observed, structpr.Costs(*tables), n_jobs=1)
    )
    gain, sums = folded(*tables)
    aligner = PairwiseAligner(
        substitution_matrix=substitution_matrices.Array(DNA, 2, gain), gap_score=0
    )
    theirs, scores = best_of(
        lambda: [[aligner.score(a, b) for b in observed] for a in ideals[:100]], 2, warm=False
    )
    assert np.allclose(found[:100], sums[:100] - scores)
    report("`cdist`, float costs per symbol", ours, "Biopython", theirs * 5, 10)


def automata():
    """From an automaton without empty arcs, which each side is given in its own form."""
    import pynini
    from libmata.nfa import nfa as mata

    def given(rule):
        return structpr.loads(f"class c = {rule}")["c"].automaton().remove_epsilon()

    def arcs(nfa):
        columns = nfa.source.tolist(), nfa.label.tolist(), nfa.target.tolist()
        for source, label, target in zip(*columns, strict=True):
            yield from ((source, ord(symbol), target) for symbol in nfa.labels[label])

    rng = random.Random(3)
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = ["".join(rng.choices(letters, k=rng.randint(4, 10))) for _ in range(20_000)]
    gapped = (f"{a}[ACGT]{{1,3}}{b}" for a, b in zip(dna(rng, 12, 4), dna(rng, 12, 4), strict=True))
    jobs = {
        "`(a\\|b)*a(a\\|b){14}`": given("/(a|b)*a(a|b){14}/"),
        "20,000 words": given("etalons " + " ".join(f'"{word}"' for word in words)),
        "12 motifs with gaps, at the end": given(f"/[ACGT]*({'|'.join(gapped)})/"),
        "300 words, anywhere": given(f"/[a-z]*({'|'.join(words[:300])})[a-z]*/"),
        "cycles of 7 to 17": given("/(a{7})*|(a{11})*|(a{13})*|(a{17})*/"),
    }
    for name, nfa in jobs.items():
        finals = np.flatnonzero(nfa.output >= 0).tolist()
        theirs = mata.Nfa(nfa.n_states)
        theirs.make_initial_state(0)
        theirs.make_final_states(finals)
        fst = pynini.Fst()
        fst.add_states(nfa.n_states)
        fst.set_start(0)
        for state in finals:
            fst.set_final(state)
        for source, symbol, target in arcs(nfa):
            theirs.add_transition(source, symbol, target)
            fst.add_arc(source, pynini.Arc(symbol, symbol, 0, target))
        ours, dfa = best_of(lambda nfa=nfa: nfa.determinize().minimize(), 5)
        ways = {
            "Hopcroft": lambda x=theirs: mata.minimize(
                mata.determinize(x), {"algorithm": "hopcroft"}
            ),
            "Brzozowski": lambda x=theirs: mata.minimize(x, {"algorithm": "brzozowski"}),
        }
        times = {}
        for way, work in ways.items():
            times[way], expected = best_of(work, warm=False)
            assert dfa.n_states == expected.num_of_states()
        way = min(times, key=times.get)
        report(f"Determinise and minimise {name}", ours, f"libmata, {way}", times[way], 2)
        seconds, expected = best_of(lambda fst=fst: pynini.determinize(fst).minimize())
        assert dfa.n_states == expected.num_states()
        report("The same", ours, "pynini", seconds, 2)


def cores():
    rng = random.Random(4)
    model = structpr.loads(f"costs {{ missing: 0.7 }}; class c = /({'|'.join(dna(rng, 6, 9))})+/")
    strings, costs = dna(rng, 200_000, 100), structpr.Costs(missing=2)
    jobs = {
        "distances of 200,000 strings": lambda n: model.distances(strings, n_jobs=n),
        "`cdist` of 2,000 × 2,000": lambda n: structpr.cdist(
            strings[:2000], strings[-2000:], costs, n_jobs=n
        ),
    }
    for name, job in jobs.items():
        (two, first), (one, second) = (best_of(lambda n=n, job=job: job(n)) for n in (2, 1))
        assert (first == second).all()
        report(f"Two cores, {name}", two, "one core", one, 1.7)


if __name__ == "__main__":
    import os

    os.environ["POLARS_MAX_THREADS"] = "1"
    for name in sys.argv[1:] or ["exact", "language", "pairs", "automata", "cores"]:
        globals()[name]()
