"""What all learners share: each builds a `Model`, and predicts through it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from structpr.classes.definitions import Specification
from structpr.classes.encoding import Setting
from structpr.core import decisions
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.learn.sample import AlphabetLike, Sample
from structpr.model.estimators import StructuralClassifier
from structpr.model.model import Model
from structpr.model.results import Results


class Learner(StructuralClassifier):
    """The base of the learners. After `fit`, `model_` is the model and `classes_` the labels.

    alphabet : "dna", "protein", "words" (text splits at white space), or symbols to allow beside
        those of the training strings. Any other symbol is taken for an unknown one of these.
    """

    alphabet: AlphabetLike

    def fit(self, X: Any, y: Any, *, places: Sequence[str] | None = None) -> Self:
        """Learn from strings and their labels. `places` name the rows in messages."""
        return self._fit(Sample.of(X, y, self.alphabet, places))

    def _copies(self, X: Any, y: Any, places: Sequence[str] | None = None) -> Array:
        """A number for each sample, which it shares with those that this learner reads alike."""
        return Sample.of(X, y, self.alphabet, places).copies

    def _fit(self, sample: Sample) -> Self:
        if sample.encode is not None and sample.encode.kind == "cosine":
            raise InputError(
                "the encoder `cosine` gives thousands of words for each series, which only "
                "weighted patterns can learn from; for this method take `sax` or `slope`"
            )
        self.model_ = Model(replace(self._learn(sample), encode=sample.encode))
        self.classes_ = sample.classes
        return self

    def _learn(self, sample: Sample) -> Specification:
        raise NotImplementedError

    def _trial(self, train: Sample, test: Sample) -> Array:
        """Which held-out strings it gets wrong. A tie is no knowledge, and so counts as wrong."""
        results = self._fit(train).model_.classify(test.strings(), n_jobs=self._jobs)
        right = results.labels == np.array(test.names, object)[test.codes]
        return np.asarray(~right | (results.decisions.status != decisions.OK))

    @property
    def _jobs(self) -> int | None:
        return getattr(self, "n_jobs", None)

    @property
    def _probabilistic(self) -> bool:
        return not hasattr(self, "model_") or self.model_.decider().rule == "bayes"

    def encoded(self, X: Any) -> Any:
        """The strings that the model gets for X: X itself, unless the learner has an encoder."""
        check_is_fitted(self)
        return X

    def classify(self, X: Any) -> Results:
        """Each string's class, status and score, by the names in the model."""
        strings = self.encoded(X)
        return self.model_.classify(strings, n_jobs=self._jobs)

    def predict(self, X: Any) -> Array:
        """Each string's label, or None where the model rejects it."""
        names = self.classify(X).labels.tolist()
        found = list(map(self._labels().get, names))
        return np.array(found, object if None in found or not found else None)

    def _labels(self) -> dict[str, Any]:
        return dict(zip(self.model_.classes, self.classes_.tolist(), strict=True))

    @available_if(lambda self: self._probabilistic)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The posteriors, in the order of `classes_`; all 0 for a rejected string."""
        strings = self.encoded(X)
        scores = self.model_.log_probabilities(strings, n_jobs=self._jobs)
        order = np.argsort(np.array(list(self._labels().values())), kind="stable")
        return decisions.posteriors(scores, self.model_.decider().priors)[:, order]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as a `.spr` file, with the encoder that made its strings."""
        check_is_fitted(self)
        self.model_.save(path)

    def _number(self, name: str, least: float, most: float = np.inf, kind: type = float) -> Any:
        return Setting(kind, least, most).checked(name, getattr(self, name))

    def _choice(self, name: str, *allowed: str) -> str:
        if (value := getattr(self, name)) not in allowed:
            raise InputError(f"`{name}` is one of {', '.join(allowed)}; not {value!r}")
        return str(value)
