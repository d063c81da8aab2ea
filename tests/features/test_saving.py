import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from structpr import features as ft
from structpr.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::structpr.core.errors.StructprWarning")


@pytest.mark.parametrize(
    "last",
    [
        ft.PCA(2, whiten=True),
        ft.ICA(2),
        ft.FisherProjection(),
        ft.FukunagaKoontz(),
        ft.FeatureSelector(
            criterion="cross_validation", criterion_params={"estimator": ft.TreeClassifier(2)}
        ),
        ft.SVMClassifier(np.inf, kernel="rbf"),
        ft.FisherClassifier(phi=2),
        ft.BayesClassifier("categorical", smoothing=0),
        ft.KNearestClassifier(metric="minkowski", metric_params={"p": 3, "w": np.arange(4)}),
    ],
    ids=lambda last: type(last).__name__,
)
def test_pipelines_come_back_exactly(iris, last):
    X, y = pd.DataFrame(iris[0], columns=list("abcd"), copy=True), pd.Series(iris[1])
    X.loc[::9, "b"] = np.nan
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), last).fit(X, y)
    text, use = ft.dumps(model), "predict" if hasattr(last, "predict") else "transform"
    assert_array_equal(getattr(ft.loads(text), use)(X), getattr(model, use)(X))
    saved = json.loads(text, parse_constant=pytest.fail)
    assert (saved["format"], saved["version"], saved["columns"]) == (
        "structpr-features",
        1,
        list("abcd"),
    )


def test_code_and_strangers_are_not_saved(iris):
    with pytest.raises(InputError, match="holds a function"):
        ft.dumps(ft.FisherClassifier(phi=np.sqrt).fit(*iris))
    with pytest.raises(InputError, match="holds a MinMaxScaler"):
        ft.dumps(make_pipeline(MinMaxScaler(), ft.FisherClassifier()).fit(*iris))
    with pytest.raises(InputError, match="only a fitted model"):
        ft.dumps(ft.PCA())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ("structpr-features", "other", "not a saved model"),
        ('"model":', '"model"', "which is JSON"),
        ("BayesClassifier", "Popen", "damaged"),
        ('"shape": [3, 4]', '"shape": [4, 3]', "damaged"),
        ('"n_features_in_": 4', '"n_features_in_": 400', "damaged"),
        ('"float64"', '"V8"', "damaged"),
    ],
)
def test_a_damaged_file_is_refused(iris, old, new, message):
    text = ft.dumps(ft.BayesClassifier().fit(*iris))
    assert old in text
    with pytest.raises(InputError, match=message):
        ft.loads(text.replace(old, new))


@pytest.mark.parametrize(
    ("field", "value"), [("children_", 0), ("children_", 999), ("features_", 9)]
)
def test_a_damaged_tree_is_not_walked(iris, field, value):
    model = ft.TreeClassifier().fit(*iris)
    getattr(model, field)[0] = value
    with pytest.raises(InputError, match="damaged"):
        ft.loads(ft.dumps(model))
