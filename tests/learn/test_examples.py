import runpy
from pathlib import Path

import pytest

import structpr

EXAMPLES = Path(__file__).parents[2] / "examples" / "learning"


@pytest.mark.parametrize(("script", "encoder"), [("beats", "slope"), ("digits", "chain")])
def test_the_examples_learn_and_save(script, encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [script, str(tmp_path / "model.spr")])
    runpy.run_path(EXAMPLES / f"{script}.py")
    lines = [line for line in capsys.readouterr().out.splitlines() if "ccuracy" in line]
    assert min(float(line.split()[-1]) for line in lines) > 0.85
    assert structpr.load(tmp_path / "model.spr").specification.encode.kind == encoder
