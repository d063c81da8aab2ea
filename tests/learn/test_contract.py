"""scikit-learn's contract, for the learners, the encoders and the classifiers of structures.

Its common checks feed an estimator tables of numbers. The encoders of numbers take all but those
in `NOT_FOR_ENCODERS`. The tags of the other estimators say that they take no such table, so they
get the checks that need no data, and the tests below repeat with their own samples the checks
that concern any data. That leaves out for them:

- the checks of NaN, infinity, dtypes, complex, sparse, read-only, Fortran-ordered, one-dimensional
  and array-API input, of `n_features_in_` and of column names: a string has no numbers or columns;
- `check_classifiers_train`, `check_classifiers_classes` and `check_classifiers_one_label`: they ask
  for an accuracy on blobs of points, and test_estimators.py asks the same on strings;
- `check_classifiers_regression_target` and `check_supervised_y_2d`: any number may name a class,
  and a label that is a list is refused;
- the checks of sample weights and of `partial_fit`: no estimator here has either.
"""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

import structpr
from structpr import learn
from structpr.features import CentroidClassifier
from structpr.primitives import SAX, ChainCode, Clusters, Cosines, RunLengths, Slope
from structpr.relational import CombinedClassifier, NearestEtalonClassifier

ENCODERS = [SAX(), Slope(), Clusters(3, 2), ChainCode(width=1), RunLengths(Slope()), Cosines(4)]

ANY_LENGTH = "samples may differ in length, so there is no number of features"
NO_NUMBERS = "it takes the output for numbers; a test below repeats it with strings"
OWN_MESSAGE = "the input is refused, but by a message that names the sample"
NOT_FOR_ENCODERS = {
    "check_n_features_in": ANY_LENGTH,
    "check_n_features_in_after_fitting": ANY_LENGTH,
    "check_estimators_empty_data_messages": "an encoder whose settings are given needs no samples",
    "check_dtype_object": OWN_MESSAGE,
    "check_fit2d_predict1d": OWN_MESSAGE,
    "check_estimators_pickle": NO_NUMBERS,
    "check_fit_idempotent": NO_NUMBERS,
    "check_methods_sample_order_invariance": NO_NUMBERS,
    "check_methods_subset_invariance": NO_NUMBERS,
    "check_pipeline_consistency": NO_NUMBERS,
    "check_transformer_data_not_an_array": NO_NUMBERS,
    "check_transformer_general": NO_NUMBERS,
}
WITHOUT_DATA = [
    checks.check_estimator_cloneable,
    checks.check_estimator_repr,
    checks.check_valid_tag_types,
    checks.check_mixin_order,
    checks.check_no_attributes_set_in_init,
    checks.check_do_not_raise_errors_in_init_or_set_params,
    checks.check_parameters_default_constructible,
    checks.check_get_params_invariance,
    checks.check_set_params,
]

STRINGS = ["aab", "aaab", "aabb", "aaaab", "abb", "abbb", "abbbb", "aabbbb"]
TREES = [f"{{r{''.join(f'{{{symbol}}}' for symbol in string)}}}" for string in STRINGS]
SERIES = np.random.default_rng(0).normal(size=(8, 9))
LABELS = ["x"] * 4 + ["y"] * 4
GRAMMAR = structpr.loads('class x { S -> "a" S | "b" S | ε }; class y { S -> "a" S | "b" S | ε }')
COUNTS = structpr.loads('class ab { S -> p:"a"+ q:"b"+ { ratio = count(p) / count(q) } }')
OF_STRINGS = [
    learn.Auto([learn.KTestable(2), learn.NearestEtalons()], folds=2),
    learn.StateMerging(),
    learn.KTestable(),
    learn.InductiveMiner(),
    learn.Alergia(),
    learn.ECGI(),
    learn.LeftToRight(2),
    learn.Reestimation(GRAMMAR, iterations=2),
    learn.NearestEtalons(3),
    learn.WeightedPatterns(),
    learn.EditCosts(),
    learn.ClassScores(folds=2),
    RunLengths(),
    CombinedClassifier(COUNTS, CentroidClassifier()),
]
CASES = [
    *((estimator, STRINGS) for estimator in OF_STRINGS),
    (NearestEtalonClassifier("trees"), TREES),
    *((encoder, SERIES) for encoder in ENCODERS),
]
each_case = pytest.mark.parametrize(
    ("estimator", "X"), CASES, ids=[type(estimator).__name__ for estimator, _ in CASES]
)


def methods_of(estimator):
    return [name for name in ("predict", "predict_proba", "transform") if hasattr(estimator, name)]


def answers(estimator, X):
    """For each sample, what each method gives."""
    columns = [getattr(estimator, name)(X) for name in methods_of(estimator)]
    return [[np.asarray(column[row]).tolist() for column in columns] for row in range(len(X))]


@pytest.mark.parametrize("encoder", ENCODERS, ids=repr)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_common_checks_of_encoders(encoder):
    checks.check_estimator(encoder, expected_failed_checks=NOT_FOR_ENCODERS)


@each_case
def test_the_common_checks_that_need_no_data(estimator, X):
    for check in WITHOUT_DATA:
        check(type(estimator).__name__, estimator)


@each_case
def test_an_unfitted_estimator_says_so(estimator, X):
    for name in methods_of(estimator):
        with pytest.raises(NotFittedError):
            getattr(clone(estimator), name)(X)


@each_case
def test_fit_returns_the_estimator_and_leaves_its_parameters_and_data(estimator, X):
    estimator, data = clone(estimator), copy.deepcopy(X)
    before = dict(vars(estimator))
    assert estimator.fit(data, LABELS) is estimator
    assert all(vars(estimator)[name] is value for name, value in before.items())
    added = vars(estimator).keys() - before.keys()
    assert all(name.startswith("_") or name.endswith("_") for name in added)
    assert np.array_equal(data, X)
    if is_classifier(estimator):
        assert estimator.classes_.tolist() == ["x", "y"]
        assert estimator.score(X, LABELS) == np.mean(estimator.predict(X) == LABELS)


@each_case
def test_the_answers_depend_on_the_last_fit_and_the_sample_alone(estimator, X):
    fitted = clone(estimator).fit(X, LABELS)
    expected = answers(fitted, X)
    assert answers(fitted, X[::-1]) == expected[::-1]
    assert [answers(fitted, X[row : row + 1])[0] for row in range(len(X))] == expected
    assert answers(pickle.loads(pickle.dumps(fitted)), X) == expected
    assert answers(make_pipeline(clone(estimator)).fit(X, LABELS), X) == expected
    assert answers(fitted.fit(X[2:], LABELS[2:]).fit(X, LABELS), X) == expected


@pytest.mark.parametrize("encoder", ENCODERS, ids=repr)
def test_an_encoder_takes_whatever_converts_to_an_array(encoder):
    class Wrapped:
        def __array__(self, dtype=None, copy=None):
            return SERIES

    expected = clone(encoder).fit(SERIES).transform(SERIES)
    for X in (SERIES, SERIES.tolist(), Wrapped()):
        assert clone(encoder).fit_transform(X) == expected
