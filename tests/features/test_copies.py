"""Whatever holds rows out holds their copies out too."""

import numpy as np
import pytest

from structpr import features as ft


def test_the_criterion_does_not_reward_memory():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(60, 2)), (5, 1)), np.tile(rng.integers(2, size=60), 5)
    nearest = ft.NearestNeighbourClassifier()
    assert 0.3 < ft.separability(X, y, "cross_validation", estimator=nearest) < 0.7


@pytest.mark.parametrize("levels", [3, 12, 1000])
def test_k_is_chosen_without_a_row_and_its_copies(levels):
    rng = np.random.default_rng(levels)
    distinct = rng.integers(levels, size=(90, 2)).astype(float)
    X, y = distinct[rng.geometric(0.03, 500) % 90], rng.integers(3, size=500)
    X[::2] *= np.where(X[::2] == 0, -1, 1)  # zeros of either sign are equal
    expected = {1: 0, 5: 0}
    for k in expected:
        for row in np.unique(X + 0.0, axis=0):
            own = (row == X).all(axis=1)
            result = ft.KNearestClassifier(k).fit(X[~own], y[~own]).classify([row])[0]
            expected[k] += ((y[own] != result.label) | (result.status != "ok")).sum() / len(X)
    assert ft.KNearestClassifier([1, 5]).fit(X, y).cv_losses_ == pytest.approx(expected)
