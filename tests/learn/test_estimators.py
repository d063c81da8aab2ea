"""What holds for every learner."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import structpr
from structpr.formats.records import read_labelled
from structpr.learn import (
    METHODS,
    Auto,
    ClassScores,
    KTestable,
    LeftToRight,
    NearestEtalons,
    StateMerging,
    cross_validate,
)
from structpr.primitives import SAX, Clusters, RunLengths, Slope, encoder_of

RNG = random.Random(0)
STRINGS = [
    start + "".join(RNG.choices(pieces, k=RNG.randint(3, 6)))
    for start, pieces in (("a", ["ab", "b"]), ("c", ["cc", "ca"]))
    for _ in range(20)
]
LABELS = [7] * 20 + [10] * 20
OTHERS = ["".join(RNG.choices("abc", k=n % 9)) for n in range(60)] + ["abz"]
GRAMMAR = structpr.loads('class 7 { S -> "a" S | "b" S | ε }; class 10 { S -> "c" S | "a" S | ε }')
LEARNERS = [
    *(make() for name, make in METHODS.items() if name != "reestimate"),
    METHODS["reestimate"](GRAMMAR),
    NearestEtalons(3, costs="learn"),
    KTestable(2, stochastic=False),
    LeftToRight(4, context=1),
]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)

TIME = np.linspace(0, 1, 40)
NOISE = np.random.default_rng(0).normal(0, 0.1, (30, 40))
SERIES = np.sin(np.repeat([6, 19], 15)[:, None] * TIME) + NOISE
KINDS = np.repeat(["slow", "fast"], 15)


@each_learner
def test_a_saved_model_decides_alike_and_training_repeats(learner, tmp_path):
    learner = clone(learner).fit(STRINGS, LABELS)
    learner.save(tmp_path / "model.spr")
    loaded = structpr.load(tmp_path / "model.spr")
    assert repr(list(loaded.classify(OTHERS))) == repr(list(learner.classify(OTHERS)))
    jobs = {"n_jobs": 1} if "n_jobs" in learner.get_params() else {}
    again = clone(learner).set_params(**jobs).fit(pd.Series(STRINGS), np.array(LABELS))
    assert again.model_.dumps() == (tmp_path / "model.spr").read_text()
    assert pickle.loads(pickle.dumps(learner)).predict(STRINGS).tolist() == LABELS


@each_learner
def test_cross_val_score(learner):
    assert cross_val_score(learner, STRINGS, LABELS, cv=2).mean() > 0.8
    with pytest.raises(NotFittedError):
        clone(learner).predict(STRINGS)


@pytest.mark.parametrize("name", sorted({*METHODS} - {"reestimate"}))
@pytest.mark.parametrize(
    "strings",
    [
        [["log in", "q0"], ["q0", "q0", "other"]],
        ['"\\\n]', "é^ -"],
        ["", "a"],
        [list("ab"), list("b")],
    ],
    ids=["words", "marks", "empty", "lists"],
)
def test_odd_symbols_and_names_survive_saving(name, strings):
    labels = ["a b", 'say "q0"']
    learner = METHODS[name]().fit(strings * 3, labels * 3)
    assert structpr.loads(learner.model_.dumps()).predict(strings).tolist() == labels


@pytest.mark.parametrize("name", sorted({*METHODS} - {"reestimate", "edsm", "rpni", "patterns"}))
def test_contradictions_and_one_class_are_tolerated(name):
    assert METHODS[name]().fit(["ab", "ab", "c", "c"], list("xyyy")).predict(["c"]).tolist() == [
        "y"
    ]
    assert METHODS[name]().fit(["ab"], ["x"]).predict(["ab"]).tolist() == ["x"]
    assert METHODS[name]().fit(["", ""], ["x", "y"]).predict([""]).tolist() == ["x"]


@pytest.mark.parametrize(
    ("learner", "strings", "labels", "message"),
    [
        (StateMerging(), ["a", "b", "a"], "xyy", 'row 1: x "a"\n  row 3: y "a"'),
        (StateMerging(), ["a", "b"], "xx", 'all strings have the class "x"'),
        (Auto(), ["a", "b", "c"], ["x", None, " "], "no label in row 2, row 3"),
        (Auto(), ["a", "b"], [1.0, float("nan")], "no label in row 2"),
        (Auto(), ["a", "b"], [1, "1"], "mix text and numbers"),
        (Auto(), [], [], "no strings"),
        (Auto(), ["a"], "xy", "1 strings, but 2 labels"),
        (Auto(), [[1.5, 2]], "x", "need an encoder"),
        (KTestable(0), ["a"], "x", "`k` must be a whole number from 1"),
        (
            KTestable(alphabet="dna"),
            ["acgu", "ACN"],
            "xy",
            '"N" is not in the alphabet dna.*\n  row 2',
        ),
        (NearestEtalons(costs="cheap"), ["a"], "x", "`costs` is one of"),
    ],
)
def test_bad_input_is_named(learner, strings, labels, message):
    with pytest.raises(structpr.InputError, match=message):
        learner.fit(strings, list(labels))


def test_auto_takes_the_method_that_suits():
    strings = list({"".join(RNG.choices("ab", k=RNG.randint(1, 14))): 0 for _ in range(500)})
    auto = Auto().fit(strings, [s.count("a") % 2 for s in strings])
    assert isinstance(auto.best_, StateMerging)
    assert auto.trials_[-1].strings < len(strings)
    strings = ["".join(RNG.choices("ab", k=12)) for _ in range(300)]
    auto = Auto().fit(strings, [(s[5] == "a") ^ (RNG.random() < 0.1) for s in strings])
    assert auto.score(strings, [s[5] == "a" for s in strings]) > 0.97


def test_auto_finds_a_machine_that_only_all_strings_reveal(shared):
    records = read_labelled(shared / "data/dfa/abbadingo_A.train")
    auto = Auto().fit(records.strings[445:], records.labels[445:])
    assert auto.score(records.strings[:445], records.labels[:445]) >= 0.99


@pytest.mark.parametrize(
    "encoder",
    [SAX(3, 3, (8, 12)), Slope(step=2), Clusters(4, 5), RunLengths(SAX(), (1, 2))],
    ids=repr,
)
def test_the_encoder_is_saved_with_the_model(encoder):
    pipeline = make_pipeline(encoder, KTestable(2)).fit(SERIES[::2], KINDS[::2])
    model = structpr.loads(pipeline[-1].model_.dumps())
    raw = [*SERIES, *NOISE, SERIES[0, :25]]
    assert encoder_of(model).transform(raw) == pipeline[0].transform(raw)
    decided = model.predict(encoder_of(model).transform(raw)).tolist()
    assert decided == pipeline.predict(raw).tolist()
    assert None not in decided


def test_grid_search_and_auto_choose_an_encoder():
    grid = {"sax__segments": [1, 12], "ktestable__k": [1, 2]}
    search = GridSearchCV(make_pipeline(SAX(), KTestable()), grid, cv=2, scoring="roc_auc")
    assert search.fit(SERIES, KINDS).best_params_["sax__segments"] == 12
    auto = Auto([NearestEtalons()], [SAX(1), SAX(12)]).fit(SERIES, KINDS)
    assert auto.encoder_.segments == auto.model_.specification.encode.settings["segments"] == 12
    assert auto.score(SERIES, KINDS) == 1


def test_class_scores_join_strings_to_feature_vectors():
    scores = ClassScores(folds=40)
    held_out = scores.fit_transform(STRINGS, LABELS)
    apart = structpr.cdist(STRINGS, STRINGS).astype(float)
    apart[apart == 0] = np.inf
    assert held_out.tolist() == apart.reshape(40, 2, 20).min(axis=2).tolist()
    assert scores.transform(STRINGS[:1])[0, 0] == 0
    for source in (KTestable(), Auto(), GRAMMAR):
        pipeline = make_pipeline(ClassScores(source), LogisticRegression()).fit(STRINGS, LABELS)
        assert pipeline.score(STRINGS, LABELS) == 1
        assert np.isfinite(pipeline[0].transform(["z"])).all()
        assert pipeline[0].get_feature_names_out().tolist() == ["7", "10"]


def test_encoders_never_see_the_held_out_fold():
    sizes = []

    class Counting(Slope):
        def fit(self, X, y=None):
            sizes.append(len(X))
            return super().fit(X)

    result = cross_validate(make_pipeline(Counting(step=3), KTestable()), SERIES, KINDS, folds=3)
    assert (sizes, result.samples) == ([20, 20, 20], 30)
