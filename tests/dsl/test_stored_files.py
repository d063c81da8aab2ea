"""Files that the first release wrote with `dumps`, and what it decided with them.

Neither may be written anew: they stand for the files that users keep.
"""

import json
import warnings
from pathlib import Path

import pytest

import structpr

FOLDER = Path(__file__).parents[1] / "data" / "stored"
DECISIONS = json.loads((FOLDER / "decisions.json").read_text("utf-8"))


@pytest.mark.filterwarnings("ignore:.*ignores probabilities")
@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.spr")), ids=lambda path: path.stem)
def test_a_stored_file_decides_as_it_did(path):
    with warnings.catch_warnings(action="error"):
        model = structpr.load(path)
    rows = DECISIONS[path.stem]
    for each in (model, structpr.loads(model.dumps())):
        results = each.classify([row[0] for row in rows])
        for result, (_, label, status, score) in zip(results, rows, strict=True):
            assert (result.label, result.status) == (label, status)
            assert label is None or result.score == pytest.approx(score, rel=1e-9)
