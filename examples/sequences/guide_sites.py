"""Lists the sites of a CRISPR guide in a made-up sequence, with the errors in each part."""

from pathlib import Path

import structpr

model = structpr.load(Path(__file__).parents[2] / "grammars" / "crispr.spr")
text = (
    "TTGA" + "GAGTCCGAGCAGAAGAAGAAGGG" + "CTCA" + "CCTTTCTTCTTCTGCTCTGAGTC"
    "ACAC" + "GAGTCCGAGCAGAAGAAGAAGGA"
)
hits = model.search(text)
fields = hits.fields()
for row, hit in enumerate(hits):
    errors = ", ".join(f"{name} {fields[f'{name}_cost'][row]:g}" for name in ("distal", "seed"))
    print(f"{hit.strand} PAM {fields['pam'][row]} at {fields['pam_start'][row]}: {errors}")
