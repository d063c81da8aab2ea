"""Search beside its peers: `python benchmarks/searching.py [NAME...]`.

Both sides run on one core and one strand of 10 MB, with up to 2 edits, and the ends are compared.
"""

import itertools
import random
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import measured
from timing import DATA, best_of, report

import structpr

GRAMMARS = Path(__file__).parents[1] / "grammars"
COSTS = (
    "costs { substitute [AG] <-> [AG]: 0.6; substitute [CT] "
    '<-> [CT]: 0.6; missing: 1.2; extra "A": 0.8 }'
)


def random_dna(size, seed=0):
    return (
        np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(seed).integers(0, 4, size)]
        .tobytes()
        .decode()
    )


def planted(model):
    """10 MB of DNA with 100 damaged members of the class in it."""
    rng, text, members = random.Random(0), random_dna(10_000_000), model["m"].sample(0)
    parts = []
    for at in range(0, len(text), 100_000):
        member = list(next(members))
        for _ in range(rng.randrange(3)):
            place = rng.randrange(len(member))
            member[place : place + rng.randrange(2)] = rng.choice(["", *"ACGT"])
        parts += (
            text[at : at + 50_000],
            "".join(member),
            text[at + 50_000 + len(member) : at + 100_000],
        )
    return "".join(parts)


def by_structpr(body, costs=""):
    model = structpr.loads(f"alphabet dna\n{costs}\nclass m = {body}")
    text = planted(model)
    seconds, hits = best_of(lambda: model.search(text, 2, strand="+", all=True, n_jobs=1), 5)
    return text, seconds, set(hits.ends.tolist())


def by_sassy(text, motifs, alphabet):
    import sassy

    searcher = sassy.Searcher(alphabet, rc=False)

    def search():
        data = text.encode()
        return {
            m.text_end for motif in motifs for m in searcher.search_all(motif.encode(), data, 2)
        }

    return best_of(search, 5)


def by_hyperscan(text, pattern):
    import hyperscan

    database = hyperscan.Database()
    extension = hyperscan.ExpressionExt(flags=hyperscan.HS_EXT_FLAG_EDIT_DISTANCE, edit_distance=2)
    database.compile([pattern.encode()], [0], ext=[extension])

    def scan():
        ends = set()
        database.scan(text.encode(), match_event_handler=lambda _, __, end, *___: ends.add(end))
        return ends

    return best_of(scan)


def motifs():
    for motif, alphabet in (("AGATCGGAAGAGCGGTTCAG", "dna"), ("GTGYCAGCMGCCGCGGTAAW", "iupac")):
        text, ours, ends = by_structpr(f'iupac "{motif}"')
        theirs, expected = by_sassy(text, [motif], alphabet)
        assert ends == expected
        report(f"`{motif}`", ours, "sassy", theirs, 2)

    gapped = "TTGAC[AT]GC[ACGT]{2,5}TA[AG]AATGC"
    text, ours, ends = by_structpr(f"/{gapped}/")
    unit_time, expected = by_hyperscan(text, gapped)
    assert ends == expected
    report(f"`{gapped}`", ours, "Hyperscan", unit_time, 2)
    theirs, expected = by_sassy(text, [f"TTGACWGC{'N' * n}TARAATGC" for n in range(2, 6)], "iupac")
    assert ends == expected
    report(f"`{gapped}`", ours, "sassy, 4 expansions", theirs, 2)
    report(
        "The same, costs per symbol",
        by_structpr(f"/{gapped}/", COSTS)[1],
        "Hyperscan, unit costs",
        unit_time,
        2,
    )

    looped = "GATTACAG(CA)+GGTCATGC"
    text, ours, ends = by_structpr(f"/{looped}/")
    theirs, expected = by_hyperscan(text, looped)
    assert ends == expected
    report(f"`{looped}`", ours, "Hyperscan", theirs, 2)


def memory():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.fa")
        with path.open("w") as file:
            file.write(">long\n")
            for seed in range(50):
                file.write(random_dna(5_000_000, seed))
        motif = "--motif", "AGATCGGAAGAGCGGTTCAG", "--max-distance", 2
        seconds, peak = measured("structpr", "search", *motif, path)
    print(f"One record of 250 MB, both strands: {seconds:.1f} s, peak {peak:.0f} MB")


def trna():
    """The shipped cloverleaf against Infernal's predictions, on both strands and all cores."""
    genome = "".join((DATA / "genomes" / "mrum-genome.fa").read_text().splitlines()[1:])
    table = (DATA / "genomes" / "tRNA5-mrum.out").read_text().partition("Hit alignments")[0]
    genes = [
        (*sorted(map(int, ends)), strand)
        for *ends, strand in re.findall(r"\) ! .* (\d+) +(\d+) ([-+]) ", table)
    ]
    model = structpr.load(GRAMMARS / "trna.spr")
    seconds, hits = best_of(lambda: model.search(genome, window=120, min_score=20), 1, warm=False)
    pairs = [
        (gene, hit)
        for gene, hit in itertools.product(genes, hits)
        if hit.strand == gene[2]
        and min(hit.end, gene[1]) - max(hit.start, gene[0]) > (gene[1] - gene[0]) / 2
    ]
    found, true = (set(each) for each in zip(*pairs, strict=True))
    print(
        f"tRNA: {len(found)} of {len(genes)} genes, "
        f"{len(hits) - len(true)} other hits, {seconds:.1f} s"
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["motifs", "memory", "trna"]:
        globals()[name]()
