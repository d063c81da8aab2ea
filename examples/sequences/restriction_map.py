"""A restriction map of phage lambda: where each enzyme cuts, and the fragments that it leaves."""

from itertools import pairwise
from pathlib import Path

import structpr

ENZYMES = """
alphabet dna
class EcoRI   = iupac "GAATTC"
class BamHI   = iupac "GGATCC"
class HindIII = iupac "AAGCTT"
class AvaI    = iupac "CYCGRG"
"""

_, *lines = Path(__file__).with_name("lambda.fa").read_text().splitlines()
genome = "".join(lines)
model = structpr.loads(ENZYMES)
hits = model.search(genome)
for enzyme in model.classes:
    cuts = [hit.start + 1 for hit in hits if hit.label == enzyme]  # each cuts after its first base
    fragments = sorted((b - a for a, b in pairwise([0, *cuts, len(genome)])), reverse=True)
    print(f"{enzyme:8} cuts after {cuts}\n{'':8} fragments  {fragments}")
