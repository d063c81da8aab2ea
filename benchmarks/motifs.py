"""Many patterns at once, beside the peers: `python benchmarks/motifs.py [NAME...]`.

Both sides run on one core and 3 MB of DNA, with their patterns prepared beforehand, and the
answers are compared. Each row is also run with a tenth and with ten times as many patterns.
"""

import random
import sys
import tempfile
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

import numpy as np
from commands import measured
from searching import random_dna
from timing import DATA, best_of, report

import structpr
from structpr.engines.search.texts import reverse_complement

SIZE = 3_000_000
JASPAR = DATA / "motifs" / "JASPAR2024.jaspar"
P_VALUE = 1e-4


def random_motifs(count):
    text = random_dna(20 * count, seed=1)
    return [text[at : at + 20] for at in range(0, len(text), 20)]


def planted(motifs):
    """A text with 1,000 copies of motifs, on either strand and with up to 2 edits."""
    rng = random.Random(0)
    text = list(random_dna(SIZE))
    for at in range(1000, SIZE, SIZE // 1000):
        copy = list(rng.choice(motifs))
        for _ in range(rng.randrange(3)):
            place = rng.randrange(len(copy))
            copy[place : place + rng.randrange(2)] = rng.choice(["", *"ACGT"])
        copy = "".join(copy)
        text[at : at + len(copy)] = rng.choice([copy, reverse_complement(copy)])
    return "".join(text)


def by_structpr(path, text, **options):
    """The time of a search, its hits, and the time to load the file and prepare the search."""

    def prepared():
        model = structpr.load(path)
        model.search("ACGT", **options)
        return model

    prepared()
    preparing, model = best_of(prepared, 1, warm=False)
    seconds, hits = best_of(lambda: model.search(text, n_jobs=1, **options), 5)
    return seconds, hits, f"{preparing:.2f} s to prepare"


def by_hyperscan(text, motifs):
    import hyperscan

    both = [each for motif in motifs for each in (motif, reverse_complement(motif))]
    database = hyperscan.Database()
    database.compile([each.encode() for each in both], list(range(len(both))), literal=True)

    def scan():
        found = set()

        def note(number, _, end, *__):
            found.add((str(number // 2), "+-"[number % 2], end))

        database.scan(text.encode(), match_event_handler=note)
        return found

    return best_of(scan, 5)


def by_sassy(text, motifs, edits):
    import sassy

    searcher = sassy.Searcher("iupac")
    patterns = [motif.encode() for motif in motifs]

    def search():
        return searcher.search_many(patterns, [text.encode()], edits, 1, "batch_patterns")

    return best_of(search, 1 if len(motifs) > 1000 else 3, warm=False)


def compare_places(hits, matches):
    """sassy gives several matches for a place. The cheapest must be a hit, and no hit be new."""
    ours = defaultdict(list)
    for hit in hits:
        ours[int(hit.label), hit.strand].append(hit)
    confirmed = set()
    for match in matches:
        own = ours[match.pattern_idx, match.strand]
        near = [hit for hit in own if hit.start < match.text_end and match.text_start < hit.end]
        assert any(hit.cost <= match.cost for hit in near), match
        confirmed.update(hit for hit in near if hit.cost == match.cost)
    assert len(confirmed) == len(hits)


def motifs(folder):
    """Both strands."""
    for count in 100, 1000, 10_000:
        listed = random_motifs(count)
        text = planted(listed)
        path = folder / "motifs.fasta"
        path.write_text("".join(f">{n}\n{motif}\n" for n, motif in enumerate(listed)))
        ours, hits, preparing = by_structpr(path, text)
        theirs, expected = by_hyperscan(text, listed)
        assert {(hit.label, hit.strand, hit.end) for hit in hits} == expected
        report(f"{count:,} motifs of 20, exact ({preparing})", ours, "Hyperscan", theirs, 2)
        for edits, target in (1, 20), (2, 10):
            ours, hits, preparing = by_structpr(path, text, max_distance=edits)
            theirs, matches = by_sassy(text, listed, edits)
            compare_places(hits, matches)
            report(f"The same, within {edits} ({preparing})", ours, "sassy", theirs, target)


def by_lightmotif(path, text, hits):
    """With our least scores, since its own come from a coarser distribution."""
    import lightmotif

    least = defaultdict(lambda: np.inf)
    for label, cost in zip(hits.labels, hits.costs, strict=True):
        least[label] = min(least[label], -cost)
    matrices = {}
    for motif in lightmotif.load(path, "jaspar16"):
        pssm = motif.counts.normalize(0.25).log_odds()
        threshold = least.get(motif.name) or pssm.score(P_VALUE)
        matrices[motif.name] = pssm, threshold - 1e-4
    striped = lightmotif.stripe(text)

    def scan():
        return {
            (name, hit.position): hit.score
            for name, (pssm, threshold) in matrices.items()
            for hit in lightmotif.scan(pssm, striped, threshold=threshold)
        }

    seconds, found = best_of(scan)
    # Its scores have single precision, so those just below a threshold may be among them.
    return seconds, found, {key for key, score in found.items() if score > least[key[0]] + 1e-4}


def matrices(folder):
    """One strand, and every place, however they overlap. Shorter matrices can have no hit."""
    entries = [f">{each}" for each in JASPAR.read_text().split(">")[1:]]
    entries = [each for each in entries if len(each.splitlines()[1].split()) - 3 >= 8]
    text = random_dna(SIZE)
    for count, target in (1, 1), (10, 2), (100, 2), (1000, 2):
        path = folder / "matrices.jaspar"
        path.write_text("".join(entries[:count]))
        ours, hits, preparing = by_structpr(path, text, p_value=P_VALUE, strand="+", all=True)
        theirs, found, sure = by_lightmotif(path, text, hits)
        scores = {(hit.label, hit.start): -hit.cost for hit in hits}
        assert sure <= scores.keys() <= found.keys()
        assert max(abs(score - found[key]) for key, score in scores.items()) < 1e-4
        work = f"{count:,} of JASPAR's matrices at p = 1e-4 ({preparing})"
        report(work, ours, "lightmotif", theirs, target)


def classes(folder):
    """The whole command, from the grammar's text to its first answer."""
    for count in 2000, 20_000, 200_000:
        listed = random_motifs(count)
        path = folder / "classes.spr"
        path.write_text("".join(f"class m{n} = /.*{x}.*/\n" for n, x in enumerate(listed)))
        output = folder / "answer.tsv"
        command = "structpr", "classify", path, "-s", f"AC{listed[-1]}GT", "-o", output, "-j", 1
        if count == 2000:
            measured(*command)  # which compiles the kernels
        seconds, peak = measured(*command)
        assert output.read_text().splitlines()[1].split("\t")[1] == f"m{count - 1}"
        print(f"| {count:,} classes `.*motif.*`, first answer | {seconds:.1f} s, {peak:.0f} MB |")


def memory(folder):
    """The peak of the command, for a record with ever more hits."""
    for size in 2_000_000, 20_000_000:
        path = folder / "long.fa"
        text = random_dna(size)
        path.write_text(f">long\n{text}\n")
        output = folder / "hits.bed"
        seconds, peak = measured("structpr", "search", "--regex", "A", path, "-o", output)
        with output.open() as rows:
            assert sum(1 for _ in rows) == text.count("A")
        print(f"| {text.count('A'):,} hits in one record | {seconds:.1f} s, {peak:.0f} MB |")


def dictionary(folder):
    """The words of a list in a text. The peer gives every occurrence, and we the longest."""
    import ahocorasick_rs

    rng = random.Random(0)
    words = (DATA / "words" / "american-english.txt").read_text().split()
    words = [word for word in words if word.isascii() and word.isalpha()]
    text = " ".join(rng.choices(words, k=SIZE // 9))
    grammar = folder / "terms.spr"
    grammar.write_text('class term = etalons from "terms.txt"')
    for count in 300, 3000, 30_000:
        terms = rng.sample([word for word in words if len(word) > 7], count)
        (folder / "terms.txt").write_text("\n".join(terms))
        ours, hits, note = by_structpr(grammar, text)
        automaton = ahocorasick_rs.AhoCorasick(terms)
        theirs, found = best_of(
            lambda a=automaton: a.find_matches_as_indexes(text, overlapping=True)
        )
        spans = sorted(((start, end) for _, start, end in found), key=lambda x: (x[0], -x[1]))
        reached = [0, *accumulate((end for _, end in spans), max)]
        longest = [span for span, end in zip(spans, reached, strict=False) if span[1] > end]
        assert [(hit.start, hit.end) for hit in hits] == longest
        report(f"{count:,} words, {note}", ours, "ahocorasick-rs", theirs, 2)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["motifs", "matrices", "dictionary", "classes", "memory"]:
        with tempfile.TemporaryDirectory() as folder:
            globals()[name](Path(folder))
