"""Barcode assignment: one miscalled base is mended, and a read between two samples is a tie."""

from pathlib import Path

import structpr

model = structpr.load(Path(__file__).parents[2] / "grammars" / "barcodes.spr")
reads = ["ATCACG", "ATCACC", "CGNTGT", "TGACCA", "GGGGGG"]
for limit in (1, 3):
    print(f"with up to {limit} errors:")
    strings = [*reads, "TGAGGA"]  # the last is as far from one sample as from another
    for read, result in zip(strings, model.classify(strings, max_distance=limit), strict=True):
        print(f"  {read}  {result.status:8}  {' or '.join(result.tied) or result.label or ''}")
