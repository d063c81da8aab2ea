"""Cross-validation that ends in the same report as a held-out test."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from structpr.core.encoding import Setting
from structpr.core.errors import InputError
from structpr.learn.auto import Auto
from structpr.learn.base import Learner
from structpr.learn.folds import deal, rows_of, subset
from structpr.learn.sample import place, read_labels
from structpr.model.assessment import Assessment
from structpr.model.evaluation import Evaluation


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
) -> Evaluation:
    """Decide each sample with a model that was learnt from the other folds.

    `estimator` is a learner, or a pipeline of encoders and a learner, all fitted in each fold.
    Samples that share a name in `groups` are held out together, in `Auto`'s own folds too.
    """
    (classes, codes), samples = read_labels(y, places), X if isinstance(X, list) else rows_of(X)
    if len(samples) != len(codes):
        raise InputError(f"there are {len(samples)} samples, but {len(codes)} labels")
    seed = Setting(int, 0, 2**32 - 2).checked("random_state", random_state)
    dealt = deal(codes, Setting(int, 2).checked("folds", folds), seed, groups)
    if not dealt.any():
        raise InputError(
            f"cross-validation needs at least two {'samples' if groups is None else 'groups'}"
        )
    assessment = Assessment(classes[codes], ids)
    for fold in range(dealt.max() + 1):
        train, test = np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)
        learner, known, unseen = clone(estimator), subset(samples, train), subset(samples, test)
        if isinstance(learner, Pipeline):
            encoder, learner = learner[:-1], learner[-1]
            known, unseen = (
                encoder.fit_transform(known, classes[codes[train]]),
                encoder.transform(unseen),
            )
        if not isinstance(learner, Learner):
            raise InputError(f"the last step must be one of structpr's learners, not {learner!r}")
        options: dict[str, Any] = {"places": [place(places, row) for row in train.tolist()]}
        if groups is not None and isinstance(learner, Auto):
            options["groups"] = subset(rows_of(groups), train)
        learner.fit(known, classes[codes[train]], **options)
        assessment.add(learner.model_, learner.encoded(unseen), test, n_jobs=learner._jobs)
    return assessment.evaluation(n_worst, dealt)
