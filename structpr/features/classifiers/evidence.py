"""What speaks for each class, from any fitted classifier or pipeline."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from structpr.core.arrays import Floats
from structpr.features.classifiers.results import Results


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The estimator at the end of a pipeline, and X as it gets it."""
    if not isinstance(model, Pipeline):
        return model, X
    return model[-1], model[:-1].transform(X) if len(model) > 1 else X


def classify(model: Any, X: Any) -> Results:
    """`classify`, which a pipeline does not pass on."""
    classifier, rows = last_step(model, X)
    results: Results = classifier.classify(rows)
    return results


def class_evidence(model: Any, X: Any) -> tuple[Floats, str]:
    """A value for each row and class, and what it is: "posterior", "distance" or "score"."""
    classifier, rows = last_step(model, X)
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows), "posterior"
    if hasattr(classifier, "stopped_posteriors"):
        return classifier.stopped_posteriors(rows), "posterior"
    if hasattr(classifier, "distances"):
        return classifier.distances(rows), "distance"
    scores = classifier.decision_function(rows)
    return (scores if scores.ndim == 2 else np.column_stack([-scores, scores])), "score"


def leads(values: Floats, kind: str) -> Floats:
    """Evidence that can be compared between rows, as a ROC curve needs: a posterior as it is, and
    otherwise each class's lead over its best rival."""
    if kind == "posterior":
        return values
    scores = -values if kind == "distance" else values
    second, best = np.sort(scores, axis=1)[:, -2:, None].swapaxes(0, 1)
    rival = np.where(scores == best, second, best)
    return np.asarray(np.subtract(scores, rival, np.zeros(scores.shape), where=scores != rival))
