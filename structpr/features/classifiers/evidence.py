"""What speaks for each class, from any fitted classifier or pipeline."""

from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from structpr.core.arrays import Floats
from structpr.core.roc import leads


class Evidence(NamedTuple):
    """A value for each row and class, and what it is."""

    values: Floats
    kind: Literal["posterior", "distance", "score"]

    def comparable(self) -> Floats:
        """Higher for a likelier class, and on one scale for all rows, as a ROC curve needs."""
        if self.kind == "posterior":
            return self.values
        return leads(-self.values if self.kind == "distance" else self.values)


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The estimator at the end of a pipeline, and X as it gets it."""
    if not isinstance(model, Pipeline):
        return model, X
    return model[-1], model[:-1].transform(X) if len(model) > 1 else X


def class_evidence(model: Any, X: Any) -> Evidence:
    """The most telling values that a classifier has."""
    classifier, rows = last_step(model, X)
    if hasattr(classifier, "predict_proba"):
        return Evidence(classifier.predict_proba(rows), "posterior")
    if hasattr(classifier, "stopped_posteriors"):
        return Evidence(classifier.stopped_posteriors(rows), "posterior")
    if hasattr(classifier, "distances"):
        return Evidence(classifier.distances(rows), "distance")
    scores = classifier.decision_function(rows)
    return Evidence(scores if scores.ndim == 2 else np.column_stack([-scores, scores]), "score")
