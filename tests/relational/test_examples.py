import runpy
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[2] / "examples" / "structures"
BEATS = runpy.run_path(str(FOLDER / "beats.py"))


def test_synthetic_beats():
    found = BEATS["outcomes"](*BEATS["synthetic"]())
    assert set(found) == {(name, name) for name in ("normal", "atrial", "ventricular")}


@pytest.mark.parametrize("scale", [1, 0.7, 1.4])
def test_premature_beats_of_a_real_record(shared, scale):
    pytest.importorskip("wfdb")
    signal, beats, kinds, rate = BEATS["recorded"](shared / "data/ecg/100")
    clock = np.arange(len(signal))
    stretched = np.interp(np.arange(int(len(signal) * scale)) / scale, clock, signal)
    found = BEATS["outcomes"](stretched, np.round(beats * scale).astype(int), kinds, rate)
    assert found == {
        ("normal", "normal"): 2237,
        ("atrial", "atrial"): 33,
        ("ventricular", "ventricular"): 1,
    }


def test_drawings():
    assert runpy.run_path(str(FOLDER / "drawings.py"))["accuracy"]() > 0.95
