"""No sample is tested on a model that has seen its equal."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

import structpr
from structpr.core.folds import deal
from structpr.formats.records import read_labelled
from structpr.learn import (
    Auto,
    ClassScores,
    KTestable,
    NearestEtalons,
    Reestimation,
    cross_validate,
)
from structpr.primitives import SAX

RNG = random.Random(1)
DISTINCT = ["".join(RNG.choices("ACGT", k=12)) for _ in range(60)]
LABELS = [RNG.choice("xy") for _ in DISTINCT] * 5
COPIES = DISTINCT * 5


@pytest.mark.parametrize("seed", [None, 3])
def test_folds_are_even(seed):
    codes = np.array([0, 1] * 10 + [2] * 5)
    folds = deal(codes, np.arange(25), 5, seed)
    assert [np.bincount(codes[test]).tolist() for _, test in folds] == [[2, 2, 1]] * 5


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 12)), min_size=1),
    st.integers(2, 5),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_each_row_is_tested_once_and_apart_from_its_copies_and_group(rows, count, seed, grouped):
    codes, copies, groups = np.array(rows).T
    splits = list(deal(codes, copies, count, seed, groups if grouped else None))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(rows)))
    assert len(splits) <= count
    for train, test in splits:
        assert not {*copies[train]} & {*copies[test]}
        if grouped:
            assert not {*groups[train]} & {*groups[test]}
        else:
            assert len(train) + len(test) == len(rows)


@pytest.mark.parametrize("learner", [NearestEtalons(), Auto()], ids=repr)
def test_copies_with_random_labels_are_not_learnt(learner):
    result = cross_validate(learner, COPIES, LABELS)
    assert (result.samples, len(result.fold_accuracies)) == (300, 5)
    assert 0.25 < result.accuracy < 0.7


@pytest.mark.parametrize(
    ("alphabet", "spellings"),
    [
        ("dna", [str, str.lower, str.title, lambda s: s.replace("T", "U"), list]),
        ("words", [" ".join, "  ".join, "\t".join, list, tuple]),
    ],
)
def test_strings_are_equal_as_the_model_reads_them(alphabet, spellings):
    strings = [spell(string) for spell in spellings for string in DISTINCT]
    learner = NearestEtalons(alphabet=alphabet)
    plain = cross_validate(learner, strings[:60] * 5, LABELS)
    assert cross_validate(learner, strings, LABELS).accuracy == plain.accuracy < 0.7


def test_a_grammar_to_re_estimate_says_which_strings_are_equal():
    grammar = structpr.loads('ignore-case; class x { S -> "a" S | "b" }')
    with pytest.raises(structpr.InputError, match="equal samples are held out together"):
        cross_validate(Reestimation(grammar), ["ab", "AB", "aB"], ["x"] * 3)


def test_equal_series_share_a_fold():
    series = np.tile(np.random.default_rng(0).normal(size=(60, 32)), (5, 1))
    assert cross_validate(make_pipeline(SAX(), NearestEtalons()), series, LABELS).accuracy < 0.7
    trial = Auto([NearestEtalons()], [SAX(), SAX(8)]).fit(series, LABELS).trials_[0]
    assert trial.errors > 0.3 * trial.strings


@pytest.mark.parametrize("n_groups", [10, 150])
def test_groups_and_copies_are_both_held_out(n_groups):
    groups = np.random.default_rng(0).integers(n_groups, size=300)
    result = cross_validate(NearestEtalons(), COPIES, LABELS, groups=groups)
    assert len(result.fold_accuracies) == 5
    assert result.accuracy < 0.7
    near_copies = [string + "ACGTA"[: row // 60] for row, string in enumerate(COPIES)]
    assert cross_validate(NearestEtalons(), near_copies, LABELS).accuracy > 0.95
    assert cross_validate(NearestEtalons(), near_copies, LABELS, groups=COPIES).accuracy < 0.7


def test_auto_reports_its_error_on_distinct_strings():
    trial = Auto().fit(COPIES, LABELS).trials_[0]
    assert trial.strings <= 60
    assert trial.errors > 0.25 * trial.strings


def test_auto_promises_no_more_than_it_keeps(shared):
    records = read_labelled(shared / "data/dfa/stamina_1.train")
    pairs = list(zip(map(tuple, records.strings), records.labels, strict=True))
    known = pairs[::3]
    auto = Auto().fit(*zip(*known, strict=True))
    error = 1 - auto.score(*zip(*sorted({*pairs} - {*known}), strict=True))
    assert error < auto.trials_[0].errors / auto.trials_[0].strings + 0.05


def test_k_and_class_scores_leave_copies_out():
    assert ClassScores().fit_transform(COPIES, LABELS).min() > 0
    strings = ["".join(RNG.choices("ab", k=6)) + end * 4 for end in "cd" for _ in range(40)]
    labels = {string: (string[-1] == "c") ^ (RNG.random() < 0.2) for string in strings}
    assert NearestEtalons("auto").fit([*labels] * 2, [*labels.values()] * 2).k_ > 3


@pytest.mark.parametrize("learner", [NearestEtalons(), KTestable()], ids=repr)
def test_the_number_of_threads_is_used_and_changes_nothing(learner):
    alone, shared = (cross_validate(learner, COPIES, LABELS, n_jobs=jobs) for jobs in (1, 2))
    assert alone.to_dict() == shared.to_dict()
    with pytest.raises(structpr.InputError, match="jobs must not be 0"):
        cross_validate(learner, COPIES, LABELS, n_jobs=0)
