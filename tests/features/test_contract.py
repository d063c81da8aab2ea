"""scikit-learn's contract, for every estimator that the package exports."""

from pathlib import Path

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from structpr import features
from structpr.features.measures.measure import MEASURES

EXPORTED = [getattr(features, name) for name in features.__all__]
ESTIMATORS = [e() for e in EXPORTED if isinstance(e, type) and issubclass(e, BaseEstimator)]

pytestmark = pytest.mark.filterwarnings(
    "ignore::structpr.core.errors.StructprWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)


@parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_column_names_are_held(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_the_guide_names_every_export_and_measure():
    guide = (Path(__file__).parents[2] / "docs" / "features.md").read_text("utf-8")
    assert [name for name in [*features.__all__, *MEASURES] if f"`{name}" not in guide] == []
