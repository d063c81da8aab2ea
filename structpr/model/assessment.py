"""A model's verdicts on labelled inputs, with the reasons for its errors."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

from structpr.bodies.tables import Weights
from structpr.classes.definitions import DecisionRule
from structpr.classes.domain import Value
from structpr.core.alphabet import nfc, show
from structpr.core.arrays import Floats
from structpr.core.batch import as_list
from structpr.core.decisions import Decisions
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.roc import leads
from structpr.core.symbols import quote
from structpr.model.decider import Decider
from structpr.model.evaluation import Evaluation, Verdicts, assess
from structpr.model.explanation import Explanation
from structpr.model.model import Model
from structpr.model.results import Result, Results

_MOST_EDITS = 6
_FAR = 1e9  # stands for an infinite distance, or the logarithm of 0


class Settings(TypedDict, total=False):
    """The keywords of `Model.classify`."""

    decide: DecisionRule | None
    max_distance: float | None
    match_n: bool
    n_jobs: int | None


def evaluate_model(
    model: Model,
    strings: Iterable[Value],
    labels: Iterable[Any],
    *,
    ids: Sequence[str] | None = None,
    n_worst: int = 10,
    **settings: Unpack[Settings],
) -> Evaluation:
    """Score a model on labelled strings. `settings` are those of `Model.classify`.

    >>> import structpr
    >>> model = structpr.loads("max-distance 1; class wave = /(ud)+/; class flat = /f+/")
    >>> result = evaluate_model(model, ["udu", "ff", "uf"], ["wave", "flat", "flat"])
    >>> result.accuracy, result.ties
    (0.6666666666666666, 1)
    """
    truth = class_names(labels)
    listed = as_list(strings)
    if len(listed) != len(truth) or not listed:
        raise InputError(f"there are {len(listed)} strings, and {len(truth)} labels")
    if strangers := sorted(set(truth) - set(model.classes)):
        message = (
            f"the model has no class {', '.join(map(quote, strangers[:5]))}, only "
            f"{', '.join(map(quote, model.classes)):.200}; such strings count as errors"
        )
        warnings.warn(message, StructprWarning, stacklevel=2)
    verdicts = verdicts_of(model, listed, **settings)
    return assess(truth, [(np.arange(len(listed)), verdicts)], ids, n_worst)


def class_names(labels: Iterable[Any]) -> list[str]:
    """Labels as a model spells its classes."""
    listed = as_list(labels)
    if None in listed:
        raise InputError(f"sample {listed.index(None) + 1} has no true label")
    return [nfc(str(label)) for label in listed]


def verdicts_of(
    model: Model,
    strings: Sequence[Value],
    *,
    decide: DecisionRule | None = None,
    max_distance: float | None = None,
    match_n: bool = False,
    n_jobs: int | None = None,
) -> Verdicts:
    """Each string is scored once, for its decision, the curves and the reasons alike."""
    if match_n:
        model = model.matching_n
    decider = model.decider(decide, max_distance)
    parts = model.map_packed(decider.score, strings, n_jobs, decider.n_voters)
    results = Results(Decisions.join([part.made for part in parts]), model.classes, decider.rule)
    scores = np.concatenate([part.scores for part in parts])

    def explain(row: int, truth: str) -> str:
        if truth not in model.classes:
            return f"the model has no class {truth}"
        status = results.statuses[row]
        lines = [] if status == "ok" else [f"status: {status}"]
        own = dict(zip(model.classes, scores[row].tolist(), strict=True))
        try:
            lines += _reasons(model, strings[row], decider.rule, own, truth, results.labels[row])
        except LimitError as error:
            lines.append(str(error))
        return "\n".join(lines)

    def spell(row: int) -> str | None:
        string = strings[row]
        if isinstance(string, list | tuple) and all(isinstance(each, str) for each in string):
            return show(list(string))
        return str(string) if isinstance(string, str) else None

    loss = {pair: float(cost) for pair, cost in (model.specification.loss or {}).items()}
    ranks = leads(_merits(decider, scores))
    return Verdicts(model.classes, results.labels, results.statuses, ranks, loss, explain, spell)


def _merits(decider: Decider, scores: Floats) -> Floats:
    """Finite, and higher for a likelier class."""
    if decider.rule == "bayes":
        with np.errstate(divide="ignore"):
            scores = scores + np.log(decider.priors)
    elif decider.rule == "nearest":
        scores = -scores
    elif decider.rule == "exact" and np.isnan(scores).any():
        # An unknown membership would make a class that rejects the string seem far ahead.
        scores = np.full(scores.shape, np.nan)
    return np.nan_to_num(scores, nan=-_FAR, neginf=-_FAR)


def _reasons(
    model: Model,
    string: Value,
    rule: DecisionRule,
    scores: dict[str, float],
    truth: str,
    decided: str | None,
) -> list[str]:
    alphabet = model.alphabet
    names = [truth] if decided is None else [decided, truth]
    distances = scores if rule == "nearest" else {}
    if any(model[name].body.beyond for name in names) and not isinstance(
        model[truth].body, Weights
    ):
        return [_difference(model, string, name, distances.get(name)) for name in names]
    symbols = model.domain.symbols(string, alphabet)
    strange = (s for s in symbols if alphabet.canonical(s) not in alphabet.universe)
    lines = [f"{quote(symbol)} is not in the alphabet" for symbol in sorted(set(strange))[:3]]
    if rule in ("bayes", "fuzzy"):
        listed = ", ".join(f"{scores[name]:.4g} as {name}" for name in names)
        lines.append(f"{'ln P' if rule == 'bayes' else 'grade'} {listed}")
        if scores[truth] > (-np.inf if rule == "bayes" else 0):
            return lines
    elif rule == "nearest" and decided is not None:
        lines.append(f"distance {scores[decided]:.6g} from {decided}")
    lines.append(_difference(model, string, truth, distances.get(truth)))
    if rule == "nearest" and model.specification.neighbours:
        lines.append(f"the {model.specification.neighbours} nearest etalons voted")
    return lines


def _difference(model: Model, string: Value, name: str, distance: float | None) -> str:
    """A line on how an input differs from a class, whose distance may be known already."""
    found = Explanation(string, Result(None, "rejected", np.nan, ()), model[name], distance)
    if np.isnan(found.cost) and found.unmet:
        return f"as {name} it fails {'; '.join(found.unmet)}"
    if np.isnan(found.cost):
        return f"no parse as {name} meets its guards and conditions"
    edits = list(map(str, found.edits))
    if len(edits) > _MOST_EDITS:
        edits[_MOST_EDITS:] = ["..."]
    most = "at most " if model.domain.bounds_distances else ""
    line = f"distance {most}{found.cost:.6g} from {name}"
    return f"{line}: {'; '.join(edits)}" if edits else line
