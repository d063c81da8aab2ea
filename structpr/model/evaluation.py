"""Evaluation and cross-validation, for strings, structures and feature vectors alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError
from structpr.core.folds import Folds
from structpr.core.roc import Curve, class_curves

# The cost of each (truth, decided). An error that is left out costs 1.
Losses = Mapping[tuple[Any, Any], float]


@dataclass(frozen=True)
class Mistake:
    """A sample that was decided wrongly, or not at all."""

    id: str
    truth: Any
    decided: Any
    explanation: str
    string: str | None = None  # the sample itself, if it is text or a list of symbols


@dataclass(frozen=True)
class Evaluation:
    """The outcome of `evaluate`. A rate that has no samples to count is NaN."""

    classes: tuple[Any, ...]
    confusion: Array  # [truth, decided], with a last column for the samples without a decision
    ties: int = 0
    unknown: int = 0  # those without a decision because a budget ran out
    worst: tuple[Mistake, ...] = ()
    curves: tuple[Curve | None, ...] = ()
    fold_accuracies: tuple[float, ...] = ()
    mean_loss: float | None = None  # if there are losses

    @property
    def samples(self) -> int:
        return int(self.confusion.sum())

    @property
    def correct(self) -> int:
        return int(np.trace(self.confusion))

    @property
    def rejected(self) -> int:
        return int(self.confusion[:, -1].sum()) - self.unknown

    @property
    def accuracy(self) -> float:
        """A sample without a decision counts as an error."""
        return self.correct / self.samples

    @property
    def sensitivity(self) -> Floats:
        """The share of each class's samples that were given to it."""
        return _rate(np.diag(self.confusion), self.confusion.sum(axis=1))

    @property
    def specificity(self) -> Floats:
        """The share of the other samples that were not given to it."""
        strays = self.confusion.sum(axis=0)[:-1] - np.diag(self.confusion)
        others = self.samples - self.confusion.sum(axis=1)
        return _rate(others - strays, others)

    @property
    def precision(self) -> Floats:
        """The share of those given to it that were its own."""
        return _rate(np.diag(self.confusion), self.confusion.sum(axis=0)[:-1])

    def to_dict(self, *, curves: bool = False) -> dict[str, Any]:
        """Plain data for JSON, with None for NaN. `curves` adds each class's points as "roc"."""
        rates = {
            "sensitivity": self.sensitivity,
            "specificity": self.specificity,
            "precision": self.precision,
        }
        classes = []
        for at, (label, row) in enumerate(zip(self.classes, self.confusion.tolist(), strict=True)):
            entry = {"class": label, "samples": sum(row), "correct": row[at], "undecided": row[-1]}
            entry |= {name: None if np.isnan(v[at]) else float(v[at]) for name, v in rates.items()}
            if self.curves:
                curve = self.curves[at]
                entry["auc"] = curve and curve.area
                if curves and curve:
                    entry["roc"] = curve.points()
            classes.append(entry)
        overall: dict[str, Any] = {"accuracy": self.accuracy}
        if self.mean_loss is not None:
            overall["mean_loss"] = self.mean_loss
        return overall | {
            "samples": self.samples,
            "correct": self.correct,
            "rejected": self.rejected,
            "unknown": self.unknown,
            "ties": self.ties,
            "classes": classes,
            "confusion": self.confusion[:, :-1].tolist(),
            "folds": list(self.fold_accuracies),
            "worst": [asdict(mistake) for mistake in self.worst],
        }


def evaluate(
    truth: Iterable[Any],
    decided: Iterable[Any],
    *,
    classes: Iterable[Any] = (),
    statuses: Iterable[str] = (),
    scores: Floats | None = None,
    loss: Losses | None = None,
    folds: Array | None = None,
    ids: Sequence[Any] | None = None,
    explain: Callable[[int], str] | None = None,
    spell: Callable[[int], str | None] | None = None,
    n_worst: int = 10,
) -> Evaluation:
    """Compare each sample's true label with the decided one, which is None for no decision.

    `classes` fixes their order; other labels follow, sorted. `statuses` tells ties and unknowns.
    `scores` is (samples, `classes`), higher for a likelier class: it gives the ROC curves, and
    ranks the errors by how far the true class fell behind. `folds` numbers each sample's fold of
    a cross-validation. `explain` is asked for a text on each of the `n_worst` errors, by its row,
    and `spell` for the sample itself.
    `loss`, such as `{("sick", "well"): 10}`, gives the `mean_loss`. Other errors cost 1, and no
    decision costs as much as the worst error for that sample.

    >>> result = evaluate(["a", "a", "b", "b"], ["a", None, "b", "a"])
    >>> result.accuracy, result.rejected, result.confusion.tolist()
    (0.5, 1, [[1, 0, 1], [1, 1, 0]])
    """
    truth = _plain(truth)
    decided = _plain(decided)
    known = _plain(classes)
    if len(truth) != len(decided) or not truth:
        raise InputError(f"cannot evaluate {len(decided)} decisions against {len(truth)} labels")
    if None in truth:
        raise InputError(f"sample {truth.index(None) + 1} has no true label")
    others = {*truth, *decided} - {None, *known}
    labels = (*known, *sorted(others, key=lambda label: (type(label).__name__, label)))
    code_of = {label: code for code, label in enumerate((*labels, None))}
    actual, given = (np.array([code_of[label] for label in side]) for side in (truth, decided))
    size = len(labels)
    cells = np.bincount(actual * (size + 1) + given, minlength=size * (size + 1))
    confusion = cells.reshape(size, size + 1)
    wrong = np.flatnonzero(actual != given)
    curves: tuple[Curve | None, ...] = ()
    if scores is not None:
        if np.shape(scores) != (len(truth), len(known)):
            raise InputError(
                "scores needs a row for each sample, and a column for each of `classes`"
            )
        wrong = wrong[np.argsort(-_deficits(scores[wrong], actual[wrong]), kind="stable")]
        curves = (*class_curves(scores, actual), *[None] * len(others))
    worst = tuple(
        Mistake(
            str(i + 1 if ids is None else ids[i]),
            truth[i],
            decided[i],
            explain(i) if explain else "",
            spell(i) if spell else None,
        )
        for i in wrong[:n_worst].tolist()
    )
    by_fold = [] if folds is None else [(actual == given)[folds == f] for f in np.unique(folds)]
    counts = Counter(_plain(statuses))
    return Evaluation(
        labels,
        confusion,
        ties=counts["tie"],
        unknown=counts["unknown"],
        worst=worst,
        curves=curves,
        fold_accuracies=tuple(float(right.mean()) for right in by_fold),
        mean_loss=_mean_loss(confusion, labels, loss) if loss else None,
    )


@dataclass(frozen=True)
class Verdicts:
    """What one model made of some samples."""

    classes: Sequence[str]
    decided: Sequence[str | None] | Array
    statuses: Array
    scores: Floats  # (samples, classes), as `evaluate` takes them
    loss: Losses | None
    explain: Callable[[int, str], str]  # why the sample at an index did not get this true class
    spell: Callable[[int], str | None] | None = None  # the sample at an index, as text


def assess(
    truth: Sequence[str],
    parts: Iterable[tuple[Array, Verdicts]],
    ids: Sequence[str] | None,
    n_worst: int,
    classes: Sequence[str] = (),
    folds: Array | None = None,
) -> Evaluation:
    """Evaluate the verdicts on several sets of rows, which together are all rows.

    The order of the classes is that of `classes`, and then that in which the verdicts name them.
    """
    decided, statuses = np.empty((2, len(truth)), object)
    scores = {name: np.full(len(truth), np.nan) for name in classes}
    loss: dict[tuple[str, str], float] = {}
    errors: dict[int, tuple[Verdicts, int]] = {}
    for rows, verdicts in parts:
        decided[rows] = verdicts.decided
        statuses[rows] = verdicts.statuses
        loss |= verdicts.loss or {}
        for name, column in zip(verdicts.classes, verdicts.scores.T, strict=True):
            if name not in scores:
                scores[name] = np.full(len(truth), np.nan)
            scores[name][rows] = column
        for index, row in enumerate(rows.tolist()):
            if decided[row] != truth[row]:
                errors[row] = verdicts, index

    def explain(row: int) -> str:
        verdicts, index = errors[row]
        return verdicts.explain(index, truth[row])

    def spell(row: int) -> str | None:
        verdicts, index = errors[row]
        return verdicts.spell(index) if verdicts.spell else None

    return evaluate(
        truth,
        decided,
        classes=scores,
        statuses=statuses,
        scores=np.column_stack(list(scores.values())),
        loss=loss,
        folds=folds,
        ids=ids,
        explain=explain,
        spell=spell,
        n_worst=n_worst,
    )


def assess_folds(
    truth: Sequence[str],
    folds: Folds,
    judge: Callable[[Array, Array], Verdicts],
    ids: Sequence[str] | None,
    n_worst: int,
    classes: Sequence[str] = (),
) -> Evaluation:
    """Cross-validation. `judge(train, test)` learns from some rows, and decides the others."""
    parts = ((test, judge(train, test)) for train, test in folds.splits())
    return assess(truth, parts, ids, n_worst, classes, folds.numbers)


def _mean_loss(confusion: Array, labels: Sequence[Any], loss: Losses) -> float:
    costs = np.array([[loss.get((a, b), a != b) for b in labels] for a in labels], float)
    costs = np.column_stack([costs, costs.max(axis=1)])
    return float(np.average(costs[confusion > 0], weights=confusion[confusion > 0]))


def _plain(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, np.ndarray) and values.dtype != object:
        return list(values.tolist())
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _deficits(scores: Floats, actual: Array) -> Floats:
    """How far the true class lies behind the best. One that has no score is farthest."""
    padded = np.column_stack([scores, np.full(len(scores), -np.inf)])
    padded[np.isnan(padded)] = -np.inf
    own = padded[np.arange(len(scores)), np.minimum(actual, scores.shape[1])]
    best = padded.max(axis=1)
    return np.asarray(np.subtract(best, own, np.zeros(len(own)), where=best != own))


def _rate(counts: Array, totals: Array) -> Floats:
    return np.asarray(np.divide(counts, totals, np.full(len(totals), np.nan), where=totals > 0))
