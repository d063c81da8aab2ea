"""Swaps, gaps and substitutions of several symbols: `python benchmarks/edits.py [NAME...]`."""

import random
import sys

import numpy as np
from lists import FOLDER, LETTERS, damaged, model_of, word_list
from regular import DNA, dna, random_costs
from timing import best_of, report

import structpr
from structpr import Costs

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"


def strings(rng, count, lengths, symbols):
    return ["".join(rng.choices(symbols, k=rng.choice(lengths))) for _ in range(count)]


def swaps():
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    rng = random.Random(0)
    ideographs = "".join(map(chr, range(0x4E00, 0x4E00 + 2000)))
    jobs = [
        (500, [60], DNA),
        (2000, range(3, 13), LETTERS),
        (100, range(300, 700), RESIDUES),
        (500, range(10, 40), ideographs),
    ]
    for count, lengths, symbols in jobs:
        pair = [strings(rng, count, lengths, symbols) for _ in range(2)]
        ours, found = best_of(lambda: structpr.cdist(*pair, Costs(swap=1), n_jobs=1))  # noqa: B023
        theirs, expected = best_of(lambda: cdist(*pair, scorer=OSA.distance))  # noqa: B023
        assert (found == expected).all()
        work = f"{count} × {count} of up to {max(lengths)}, over {len(symbols)} symbols"
        report(work, ours, "RapidFuzz", theirs, 2)


def gaps():
    """A score is the cost of both strings as missing and extra symbols, less the distance."""
    import parasail
    import pyopal
    import stringzilla
    import stringzillas
    from Bio.Align import PairwiseAligner, substitution_matrices
    from scoring_matrices import ScoringMatrix

    rng = random.Random(1)
    for sizes, lengths, symbols in [
        ((200, 500), range(110, 150), RESIDUES),
        ((500, 500), range(20, 40), DNA),
        ((40, 200), range(500, 900), RESIDUES),
    ]:
        ideals, observed = (strings(rng, size, lengths, symbols) for size in sizes)
        wrong = np.triu([[rng.randrange(2, 8) for _ in symbols] for _ in symbols], 1)
        wrong += wrong.T
        named = {(symbols[a], symbols[b]): int(x) for (a, b), x in np.ndenumerate(wrong) if x}
        costs = Costs(2, 2, named, gap=8)
        ours, found = best_of(lambda: structpr.cdist(ideals, observed, costs, n_jobs=1))  # noqa: B023

        classes = np.zeros(256, np.uint8)
        classes[list(symbols.encode())] = range(len(symbols))
        table = np.zeros((32, 32), np.int8)
        table[: len(symbols), : len(symbols)] = -wrong
        scope = stringzillas.DeviceScope(cpu_cores=1)
        engine = stringzillas.NeedlemanWunschScores(classes, table, -10, -2, scope)
        opal = pyopal.Aligner(ScoringMatrix((-wrong).tolist(), symbols), gap_open=10, gap_extend=2)
        matrix = parasail.matrix_create(symbols, 0, 0)
        for (a, b), cost in np.ndenumerate(wrong):
            matrix.set_value(a, b, -int(cost))

        def by_stringzillas(ideals=ideals, observed=observed, engine=engine, scope=scope):
            return engine(stringzilla.Strs(ideals), stringzilla.Strs(observed), device=scope)

        def by_pyopal(ideals=ideals, observed=observed, opal=opal):
            database = pyopal.Database(observed, opal.alphabet)
            return [[x.score for x in opal.align(y, database, algorithm="nw")] for y in ideals]

        def by_parasail(ideals=ideals, observed=observed, matrix=matrix):
            profiles = (parasail.profile_create_16(each, matrix) for each in ideals)
            align = parasail.nw_scan_profile_16
            return [[align(x, y, 10, 2).score for y in observed] for x in profiles]

        times = {}
        for peer in by_stringzillas, by_pyopal, by_parasail:
            times[peer.__name__[3:]], scores = best_of(peer, 2)
            assert (found == -np.array(scores)).all(), peer.__name__
        slow = PairwiseAligner(open_gap_score=-10, extend_gap_score=-2)
        slow.substitution_matrix = substitution_matrices.Array(symbols, 2, -1.0 * wrong)
        assert found[0].tolist() == [-slow.score(ideals[0], each) for each in observed]
        fastest = min(times, key=times.get)
        work = f"{sizes[0]} × {sizes[1]} of up to {max(lengths)}, over {len(symbols)} symbols"
        report(work, ours, fastest, times[fastest], 2)


def language():
    rng = random.Random(1)
    missing, extra, substitute = random_costs(lambda: rng.randrange(5, 21) / 10)
    short = [f'missing "{x}": {missing[x]}; extra "{x}": {extra[x]}' for x in DNA]
    short += [f'substitute "{a}" -> "{x}": {cost}' for (a, x), cost in substitute.items()]
    long = ["swap: 1", "gap: 1.5", 'substitute "CG" -> "T": 0.5', 'substitute "A" -> "TT": 0.7']
    for n_words, count, length in (7, 2000, 100), (7, 200_000, 20), (100, 2000, 100), (7, 1, 10**6):
        words = "|".join(dna(rng, n_words, 9))
        texts = dna(rng, count, length)

        def timed(entries, words=words, texts=texts):
            model = structpr.loads(f"costs {{ {'; '.join(entries)} }}; class c = /({words})+/")
            return best_of(lambda: model.distances(texts, n_jobs=1), 5)[0]

        plain, full = timed(short), timed(short + long)
        work = f"{count:,} strings of {length:,} to a loop of {n_words} words"
        print(f"| {work} | {plain * 1e3:.2f} ms | {full * 1e3:.2f} ms | {full / plain:.1f} times |")


def dictionary():
    from symspellpy import SymSpell, Verbosity

    for size in 7_344, 73_445:
        rng = random.Random(2)
        entries = word_list(size)
        counts = rng.sample(range(1, 10 * size), size)
        rows = map("{},{}\n".format, entries, counts)
        (FOLDER / "words.csv").write_text("string,count\n" + "".join(rows))
        meant = rng.choices([each for each in entries if len(each) > 3], k=20_000)
        queries = [damaged(rng, swapped(rng, x), LETTERS, rng.randrange(2)) for x in meant]
        peer = SymSpell(2)
        for entry, count in zip(entries, counts, strict=True):
            peer.create_dictionary_entry(entry, count)

        def theirs(peer=peer, queries=queries):
            found = (peer.lookup(each, Verbosity.CLOSEST, 2) for each in queries)
            return [each[0].term if each else None for each in found]

        def ours(costs, queries=queries):
            grammar = f'max-distance 2; {costs}\npart word = etalons from "words.csv"; S -> word'
            model = model_of(grammar)
            return best_of(lambda: model.extract(queries, n_jobs=1)["word"].tolist())

        scanner = 'substitute "m" <-> "rn": 0.3; substitute "d" <-> "cl": 0.3'
        runs = {
            "without swaps": ours(""),
            "with swaps": ours("costs { swap: 1 }"),
            "and merged letters": ours(f"costs {{ swap: 1; {scanner} }}"),
            "symspellpy": best_of(theirs, 1, warm=False),
        }
        for name, (seconds, found) in runs.items():
            right = sum(a == b for a, b in zip(found, meant, strict=True))
            print(f"| {size:,} words, {name} | {seconds * 1e3:.0f} ms | {right:,} right |")


def swapped(rng, word):
    at = rng.randrange(len(word) - 1)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


if __name__ == "__main__":
    for name in sys.argv[1:] or ["swaps", "gaps", "language", "dictionary"]:
        globals()[name]()
