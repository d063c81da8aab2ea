import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from structpr.core.errors import InputError
from structpr.model.evaluation import Curve, evaluate


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    scores = (rng.normal(size=(400, 3)) + np.eye(3)[truth]).round(1)
    decided = np.where(scores.max(axis=1) > 0.5, scores.argmax(axis=1), 3)
    result = evaluate(truth, np.where(decided == 3, None, decided), classes=range(3), scores=scores)
    assert result.accuracy == metrics.accuracy_score(truth, decided)
    assert result.rejected == (decided == 3).sum() > 0
    assert_array_equal(result.confusion, metrics.confusion_matrix(truth, decided)[:3])
    for code in range(3):
        sides = truth == code, decided == code
        assert_allclose(result.sensitivity[code], metrics.recall_score(*sides))
        assert_allclose(result.specificity[code], metrics.recall_score(*sides, pos_label=False))
        assert_allclose(result.precision[code], metrics.precision_score(*sides))
        assert_allclose(result.curves[code].area, metrics.roc_auc_score(sides[0], scores[:, code]))


def test_worst_errors_unknown_labels_and_json():
    scores = np.array([[0, -1], [0, -5], [-np.inf, -np.inf], [0, -2], [0, np.nan]])
    result = evaluate(
        ["a", "a", "b", "c", "b"],
        ["b", "b", None, None, "b"],
        classes=["b", "a"],
        statuses=["tie", "ok", "rejected", "unknown", "ok"],
        scores=scores,
        folds=np.array([0, 0, 0, 1, 1]),
        ids="vwxyz",
        explain=lambda row: f"row {row}",
        n_worst=3,
    )
    data = json.loads(json.dumps(result.to_dict(curves=True), allow_nan=False))
    assert [entry["class"] for entry in data["classes"]] == ["b", "a", "c"]
    assert [data[key] for key in ("accuracy", "rejected", "unknown", "ties")] == [0.2, 1, 1, 1]
    assert data["classes"][2]["precision"] is data["classes"][2]["auc"] is None
    assert [mistake["id"] for mistake in data["worst"]] == ["y", "w", "v"]
    second = {"id": "w", "truth": "a", "decided": "b", "explanation": "row 1", "string": None}
    assert data["worst"][1] == second
    assert data["folds"] == [0, 0.5]


def test_a_long_curve_is_thinned_and_keeps_its_shape():
    rng = np.random.default_rng(0)
    members = rng.random(50_000) < 0.3
    curve = Curve.of(np.minimum(rng.normal(size=50_000) + members, 1), members)
    false, true = np.transpose(curve.points())
    assert len(false) <= 1002
    assert np.trapezoid(true, false) == pytest.approx(curve.area, abs=1e-3)


@pytest.mark.parametrize(("truth", "decided"), [([], []), (["a"], []), ([None], ["a"])])
def test_nothing_to_compare_is_refused(truth, decided):
    with pytest.raises(InputError):
        evaluate(truth, decided)


def test_needs_no_heavy_library():
    code = (
        "import sys, structpr.model.evaluation, structpr.draw.report, structpr.cli.evaluation;"
        "assert not {'sklearn', 'scipy', 'matplotlib', 'numba'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
