import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("restriction_map", "fragments  [21226, 7421, 5804, 5643, 4878, 3530]"),
        ("motif_scan", "35590 + TATCACCGCCAGTGGTA  21.5 bits  p = 3.8e-09"),
        ("scanned_dates", "2O24-O3-l7 2024-03-17"),
        ("structured_reads", "cell AGGTCAACTG-TTGACCTA  umi GGCATC  2 mismatches in the linker"),
        ("guide_sites", "- PAM AGG at 31: distal 2, seed 0"),
        ("spelling", "gramar      grammar"),
        ("addresses", "streets repaired, 0 of them wrongly"),
        ("barcodes", "TGAGGA  tie       heart or lung"),
        ("process_check", 'event 5 is still to come; expected "ship"'),
    ],
)
def test_sequence_examples(script, line, capsys):
    runpy.run_path(ROOT / "examples" / "sequences" / f"{script}.py")
    assert line in capsys.readouterr().out


def test_the_trna_grammar_is_what_its_script_counts(shared, monkeypatch, capfd):
    monkeypatch.setattr("sys.argv", ["count_trna.py", str(shared / "data" / "rna" / "tRNA.sto")])
    runpy.run_path(ROOT / "examples" / "sequences" / "count_trna.py", run_name="__main__")
    assert capfd.readouterr().out == (ROOT / "grammars" / "trna.spr").read_text("utf-8")
