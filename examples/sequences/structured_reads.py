"""Takes the cell barcode and the UMI from made-up inDrop reads whose linkers are damaged."""

from pathlib import Path

import structpr

model = structpr.load(Path(__file__).parents[2] / "grammars" / "indrop.spr")
reads = [
    "TGAAGCAC" + "GAGTGATTGCTTGTGACGCCTT" + "CCAGATGT" + "NAACGT" + "TTTTTT",
    "AGGTCAACTG" + "GAGTGATAGCTTGTGACGCCTA" + "TTGACCTA" + "GGCATC" + "TTTTGA",
    "CATCGTAGG" + "GAGAGATAGCTTGAGACGCCTA" + "ACGTTGCA" + "CCGTAA" + "TTTTTT",
]
for row in model.extract(reads).to_dicts(details=True):
    if row["status"] == "ok":
        cell = f"{row['cell1']}-{row['cell2']}"
        print(f"cell {cell}  umi {row['umi']}  {row['linker_cost']:g} mismatches in the linker")
    else:
        print(row["status"])
