"""Cross-validation that ends in the same report as a held-out test."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from structpr.classes.encoding import Setting
from structpr.core.arrays import Array
from structpr.core.errors import InputError
from structpr.core.folds import deal
from structpr.learn.auto import Auto
from structpr.learn.base import Learner
from structpr.learn.rows import group_names, raw_copies, rows_of, subset
from structpr.learn.sample import place, read_labels
from structpr.model.assessment import class_names, verdicts_of
from structpr.model.evaluation import Evaluation, Verdicts, assess_folds


def cross_validate(
    estimator: Learner | Pipeline,
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    groups: Any = None,
    random_state: int = 0,
    ids: Sequence[str] | None = None,
    places: Sequence[str] | None = None,
    n_worst: int = 10,
    n_jobs: int | None = None,
) -> Evaluation:
    """Decide each sample with a model that was learnt from the other folds.

    `estimator` is a learner, or a pipeline of encoders and a learner, all fitted in each fold.
    Equal samples are held out together, and so are those that share a name in `groups`, in
    `Auto`'s own folds too. `n_jobs`, the number of threads, replaces the learner's own.
    """
    classes, codes = read_labels(y, places)
    samples = rows_of(X)
    labels = classes[codes]
    if len(samples) != len(codes):
        raise InputError(f"there are {len(samples)} samples, but {len(codes)} labels")
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if not isinstance(last, Learner):
        raise InputError(f"the last step must be one of structpr's learners, not {last!r}")
    seed = Setting(int, 0, 2**32 - 2).checked("random_state", random_state)
    copies = last._copies(samples, labels, places) if last is estimator else raw_copies(samples)
    names = group_names(groups)
    dealt = deal(codes, copies, Setting(int, 2).checked("folds", folds), seed, names)

    def judge(train: Array, test: Array) -> Verdicts:
        learner = clone(estimator)
        known, unseen = subset(samples, train), subset(samples, test)
        if isinstance(learner, Pipeline):
            encoder, learner = learner[:-1], learner[-1]
            known = encoder.fit_transform(known, labels[train])
            unseen = encoder.transform(unseen)
        if n_jobs is not None and "n_jobs" in learner.get_params():
            learner.set_params(n_jobs=n_jobs)
        options: dict[str, Any] = {"places": [place(places, row) for row in train.tolist()]}
        if names is not None and isinstance(learner, Auto):
            options["groups"] = names[train]
        learner.fit(known, labels[train], **options)
        threads = learner._jobs if n_jobs is None else n_jobs
        return verdicts_of(learner.model_, learner.encoded(unseen), n_jobs=threads)

    return assess_folds(class_names(labels), dealt, judge, ids, n_worst)
