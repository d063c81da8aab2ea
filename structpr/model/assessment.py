"""A model's decisions on labelled strings, gathered for an `Evaluation`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from structpr.core.alphabet import String, nfc
from structpr.core.arrays import Array, Floats
from structpr.core.batch import as_list
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.symbols import quote
from structpr.model.evaluation import Evaluation, evaluate
from structpr.model.explanation import Explanation
from structpr.model.model import Model
from structpr.model.results import Result

_MOST_EDITS = 6
_FAR = 1e9  # stands for an infinite distance, or the logarithm of 0


def evaluate_model(
    model: Model,
    strings: Iterable[String],
    labels: Iterable[Any],
    *,
    ids: Sequence[str] | None = None,
    n_worst: int = 10,
    **settings: Any,
) -> Evaluation:
    """Score a model on labelled strings. `settings` are those of `Model.classify`.

    >>> import structpr
    >>> model = structpr.loads("max-distance 1; class wave = /(ud)+/; class flat = /f+/")
    >>> result = evaluate_model(model, ["udu", "ff", "uf"], ["wave", "flat", "flat"])
    >>> result.accuracy, result.ties
    (0.6666666666666666, 1)
    """
    assessment, listed = Assessment(labels, ids), as_list(strings)
    if len(listed) != len(assessment.truth) or not listed:
        raise InputError(f"there are {len(listed)} strings, and {len(assessment.truth)} labels")
    if strangers := sorted(set(assessment.truth) - set(model.classes)):
        message = (
            f"the model has no class {', '.join(map(quote, strangers[:5]))}, only "
            f"{', '.join(map(quote, model.classes)):.200}; such strings count as errors"
        )
        warnings.warn(message, StructprWarning, stacklevel=2)
    assessment.add(model, listed, np.arange(len(listed)), **settings)
    return assessment.evaluation(n_worst)


class Assessment:
    """Rows may be decided by different models, as in cross-validation."""

    def __init__(self, labels: Iterable[Any], ids: Sequence[str] | None = None) -> None:
        listed = as_list(labels)
        if None in listed:
            raise InputError(f"sample {listed.index(None) + 1} has no true label")
        self.truth, self.ids = [nfc(str(label)) for label in listed], ids
        self.decided, self.statuses = np.empty((2, len(listed)), object)
        self._leads: dict[str, Floats] = {}
        self._cases: dict[int, tuple[Model, String, str]] = {}  # of the errors

    def add(self, model: Model, strings: Sequence[String], rows: Array, **settings: Any) -> None:
        results = model.classify(strings, **settings)
        self.decided[rows], self.statuses[rows] = results.labels, results.statuses
        leads = _leads(_merits(model, strings, results.rule, settings.get("n_jobs")))
        for name, column in zip(model.classes, leads.T, strict=True):
            self._leads.setdefault(name, np.full(len(self.truth), -np.inf))[rows] = column
        for row, string in zip(rows.tolist(), strings, strict=True):
            if self.decided[row] != self.truth[row]:
                self._cases[row] = model, string, results.rule

    def evaluation(self, n_worst: int, folds: Array | None = None) -> Evaluation:
        return evaluate(
            self.truth,
            self.decided,
            classes=self._leads,
            statuses=self.statuses,
            scores=np.column_stack(list(self._leads.values())),
            folds=folds,
            ids=self.ids,
            explain=self._explain,
            n_worst=n_worst,
        )

    def _explain(self, row: int) -> str:
        (model, string, rule), truth, decided = self._cases[row], self.truth[row], self.decided[row]
        if truth not in model.classes:
            return f"the model has no class {truth}"
        lines = [] if self.statuses[row] == "ok" else [f"status: {self.statuses[row]}"]
        try:
            return "\n".join(lines + _reasons(model, string, rule, truth, decided))
        except LimitError as error:
            return "\n".join([*lines, str(error)])


def _reasons(model: Model, string: String, rule: str, truth: str, decided: str | None) -> list[str]:
    alphabet, names = model.alphabet, [name for name in (decided, truth) if name is not None]
    if any(model[name].body.beyond for name in names):
        return [_difference(model, string, name) for name in names]
    symbols = model.domain.symbols(string, alphabet)
    strange = (s for s in symbols if alphabet.canonical(s) not in alphabet.universe)
    lines = [f"{quote(symbol)} is not in the alphabet" for symbol in sorted(set(strange))[:3]]
    if rule in ("bayes", "fuzzy"):
        measure = model.log_probabilities if rule == "bayes" else model.memberships
        scores = dict(zip(model.classes, measure([string])[0].tolist(), strict=True))
        listed = ", ".join(f"{scores[name]:.4g} as {name}" for name in names)
        lines.append(f"{'ln P' if rule == 'bayes' else 'grade'} {listed}")
        if scores[truth] > (-np.inf if rule == "bayes" else 0):
            return lines
    elif rule == "nearest" and decided is not None:
        lines.append(f"distance {model[decided].distance(string):.6g} from {decided}")
    lines.append(_difference(model, string, truth))
    neighbours = model.specification.neighbours if rule == "nearest" else None
    return lines + [f"the {neighbours} nearest etalons voted"] * bool(neighbours)


def _difference(model: Model, string: String, name: str) -> str:
    """A line on how an input differs from a class."""
    found = Explanation(string, Result(None, "rejected", np.nan, ()), model[name])
    if np.isnan(found.cost):
        return f"no parse as {name} meets its guards and conditions"
    edits = list(map(str, found.edits))
    if len(edits) > _MOST_EDITS:
        edits[_MOST_EDITS:] = ["..."]
    most = "at most " if model.domain.bounds_distances else ""
    line = f"distance {most}{found.cost:.6g} from {name}"
    return f"{line}: {'; '.join(edits)}" if edits else line


def _merits(model: Model, strings: Sequence[String], rule: str, n_jobs: int | None) -> Floats:
    """Higher for a likelier class."""
    if rule == "bayes":
        with np.errstate(divide="ignore"):
            priors = np.log(model.decider("bayes").priors)
        return np.asarray(model.log_probabilities(strings, n_jobs=n_jobs) + priors)
    if rule == "nearest":
        return -model.distances(strings, n_jobs=n_jobs)
    if rule == "fuzzy":
        return model.memberships(strings, n_jobs=n_jobs)
    try:
        return model.accepts(strings, n_jobs=n_jobs).astype(float)
    except LimitError:
        return np.full((len(strings), len(model)), np.nan)


def _leads(merits: Floats) -> Floats:
    """How far each class is ahead of the best other one, which compares across strings."""
    merits = np.nan_to_num(merits, nan=-_FAR, neginf=-_FAR)
    if merits.shape[1] == 1:
        return merits
    second, first = np.sort(merits, axis=1)[:, -2:].T[:, :, None]
    return np.asarray(merits - np.where(merits == first, second, first))
