"""Models that version 0.1.0 saved still open, and answer as they did then. Never rewrite them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator

from structpr import features as ft

FOLDER = Path(__file__).parents[1] / "data" / "stored-features"
CASES = [json.loads(line) for line in (FOLDER / "answers.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["model"])
def test_a_stored_model_gives_the_answers_of_its_release(case):
    model = ft.loads((FOLDER / case["model"]).read_text())
    rows = np.array(case["rows"], float)
    methods = case.keys() - {"model", "rows"}
    assert methods
    for method in methods:
        found = getattr(model, method)(rows)
        if method == "predict":
            assert found.tolist() == case[method]
        else:
            assert_allclose(found.reshape(len(rows), -1), case[method], rtol=1e-7, atol=1e-12)


def test_every_estimator_has_a_stored_model():
    texts = "".join((FOLDER / case["model"]).read_text() for case in CASES)
    public = {name: getattr(ft, name) for name in ft.__all__}
    kinds = {name: each for name, each in public.items() if isinstance(each, type)}
    estimators = {name for name, kind in kinds.items() if issubclass(kind, BaseEstimator)}
    assert estimators <= set(re.findall(r'"estimator": "(\w+)"', texts))
