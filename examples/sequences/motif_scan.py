"""Scan the genome of phage lambda with a collection of motifs and with a matrix.

`enzymes.fa` has the sites of twelve restriction enzymes. `operator.jaspar` is counted from the
three sites of the repressor in the right operator, and finds sites of the left operator too.
A whole collection from JASPAR or MEME is used in the same way.
"""

from collections import Counter
from pathlib import Path

import structpr

HERE = Path(__file__).parent
genome = "".join((HERE / "lambda.fa").read_text().splitlines()[1:])

enzymes = structpr.load(HERE / "enzymes.fa")
sites = Counter(enzymes.search(genome).labels)
for name in enzymes.classes:
    print(f"{name:8} {sites[name]:2}")

operator = structpr.load(HERE / "operator.jaspar")
frequencies = {base: genome.count(base) for base in "ACGT"}
for hit in operator.search(genome, p_value=1e-5, background=frequencies):
    print(f"{hit.start:6} {hit.strand} {hit.matched} {-hit.cost:5.1f} bits  p = {hit.p_value:.1e}")
