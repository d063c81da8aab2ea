"""From fitted estimators to the rows and evaluations that `structpr features` prints."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from structpr import features
from structpr.cli.features_setup import naming_columns
from structpr.cli.streams import output_rows
from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, StructprWarning
from structpr.core.folds import Folds, deal, numbered
from structpr.features.classifiers.boundaries import Boundary
from structpr.features.classifiers.evidence import class_evidence, last_step
from structpr.features.classifiers.sequential import SequentialClassifier
from structpr.features.inputs import canonical_order, row_copies
from structpr.formats.numbers import Numbers
from structpr.formats.rows import named_format
from structpr.model.evaluation import Evaluation, Verdicts, assess, assess_folds

_ROWS_AT_ONCE = 16_384


def format_of(format: str | None, output: Path | None) -> str | None:
    """The format asked for, or else that of the output's extension."""
    return format or named_format(output or "-")


def write_columns(
    columns: Mapping[str, Any], format: str | None, output: Path | None = None
) -> None:
    """Print named columns, or write them to a file."""
    with output_rows(str(output or "-"), list(columns), format) as writer:
        for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
            writer.write(*(column[start : start + _ROWS_AT_ONCE] for column in columns.values()))


def ids_of(table: Numbers) -> list[str] | Array:
    """The rows' names, or their numbers from 1."""
    return table.ids or np.arange(1, len(table.values) + 1)


def decision_columns(model: Any, table: Numbers, nested: bool) -> dict[str, Any]:
    """The rows of `predict`. With `nested`, tied classes are a list rather than a text."""
    last, rows = last_step(model, table.values)
    results = last.classify(rows)
    tied = results.tied if nested else [",".join(map(str, names)) for names in results.tied]
    columns = {"id": ids_of(table), "class": results.labels, "status": results.statuses}
    columns |= {"score": results.scores, "tied": tied}
    if isinstance(last, SequentialClassifier | features.TreeClassifier):
        columns["features_used"] = results.features_used
    return columns


def component_columns(model: Any, table: Numbers) -> dict[str, Any]:
    """The new features of each row, as a table that the other commands can read."""
    values = model.transform(table.values)
    last = last_step(model, table.values[:1])[0]
    prefix = {features.PCA: "pc", features.ICA: "source"}.get(type(last), "component")
    names = [f"{prefix}{at + 1}" for at in range(values.shape[1])]
    if hasattr(last, "selected_"):
        names = list(model.get_feature_names_out(table.columns))
    known = {"id": ids_of(table)} | ({"class": table.labels} if table.labels else {})
    return _joined(known, names, values.T)


def selection_columns(selector: features.FeatureSelector, table: Numbers) -> dict[str, Any]:
    """The chosen features, each with the criterion's value so far, and what that value is."""
    from structpr.features.selection.criteria import describe

    chosen = [table.columns[column] for column in selector.selected_]
    measure = describe(selector.criterion, selector.criterion_params or {})
    return {"feature": chosen, "criterion": selector.scores_, "measure": [measure] * len(chosen)}


def with_loadings(summary: dict[str, Any], loadings: Floats, table: Numbers) -> dict[str, Any]:
    """The summary of some components, followed by a column for each of the table's."""
    return _joined(summary, table.columns, loadings.T)


def _joined(columns: dict[str, Any], names: list[str], more: Floats) -> dict[str, Any]:
    """Further columns, of which one whose name is taken gets a prime."""
    for name, column in zip(names, more, strict=True):
        while name in columns:
            name += "'"
        columns[name] = column
    return columns


def boundary_columns(model: Pipeline, table: Numbers) -> dict[str, Any] | None:
    """The equations of a fitted pipeline's boundaries, if they are linear.

    They are in the table's own units. Behind a map Φ, a standardised column is written z(name).
    """
    classifier = copy.copy(model[-1])
    names = table.columns
    mapped = getattr(classifier, "phi", None) is not None
    if mapped and len(model) > 1:
        scaled = (
            [f"z({name})" for name in names] if "standardscaler" in model.named_steps else names
        )
        names = list(model[:-1].get_feature_names_out(scaled))
    if mapped or len(model) == 1:
        classifier.feature_names_in_ = names
    try:
        planes = classifier.boundaries() if hasattr(classifier, "boundaries") else []
    except InputError:  # not linear with these settings
        return None
    if not mapped and len(model) > 1:
        planes = [_in_table_units(plane, model, names) for plane in planes]
    if not planes:
        return None
    return {
        "class": [plane.label for plane in planes],
        "against": [plane.rival for plane in planes],
        "boundary": [f"{plane.formula} = 0" for plane in planes],
    }


def _in_table_units(plane: Boundary, model: Pipeline, names: list[str]) -> Boundary:
    weights = plane.weights
    intercept = plane.intercept
    for name, step in reversed(model.steps[:-1]):
        if name == "featureselector":
            weights = step.inverse_transform(weights[None])[0]
        elif name in ("pca", "standardscaler"):
            weights = weights @ step.filters_ if name == "pca" else weights / step.scale_
            intercept -= weights @ step.mean_
    return replace(plane, weights=weights, intercept=intercept, names=names)


def _verdicts(model: Any, values: Floats) -> Verdicts:
    classifier, rows = last_step(model, values)
    classes = list(map(str, classifier.classes_))
    results = classifier.classify(rows)
    decided = [None if label is None else str(label) for label in results.labels.tolist()]
    evidence = class_evidence(classifier, rows)
    scores = evidence.comparable()
    loss = None
    if classifier.loss_ is not None:
        loss = dict(zip(product(classes, classes), classifier.loss_.ravel().tolist(), strict=True))

    def explain(row: int, truth: str) -> str:
        own = dict(zip(classes, evidence.values[row], strict=True))
        shown = dict.fromkeys([decided[row] or classes[scores[row].argmax()], truth])
        text = ", ".join(f"{own[name]:.3g} for {name}" for name in shown if name in own)
        if truth not in own:
            text += f"; {truth} was not in training"
        return f"{evidence.kind} {text}"

    return Verdicts(classes, decided, results.statuses, scores, loss, explain)


def evaluate_saved(model: Any, table: Numbers, n_worst: int) -> Evaluation:
    """Score a fitted model on a labelled table."""
    if not hasattr(model, "predict"):
        raise InputError("this model extracts features, and has no classes to evaluate")
    truth = table.labels or []
    verdicts = _verdicts(model, table.values)
    if strangers := sorted({*truth} - {*verdicts.classes}):
        message = f"the model has no class {strangers[0]!r}, only {verdicts.classes}"
        warnings.warn(f"{message}; such rows count as errors", StructprWarning, stacklevel=1)
    return assess(truth, [(np.arange(len(truth)), verdicts)], table.ids, n_worst)


def cross_validate(
    model: Pipeline, table: Numbers, n_folds: int, seed: int, n_worst: int
) -> Evaluation:
    """Score a pipeline on each fold after fitting it to the others.

    Equal rows share a fold, as do those of a group. The folds keep the classes' shares of the
    distinct rows, and depend neither on the order of the rows nor on the names of the classes.
    """
    labels = np.array(table.labels)
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if counts.max() < n_folds:
        raise InputError(f"no class has rows enough for {n_folds} folds; lower --folds")
    order = canonical_order(table.values, codes)
    names = None if table.groups is None else np.array(table.groups)[order]
    copies = row_copies(table.values[order])
    dealt = deal(numbered(codes[order].tolist()), copies, n_folds, seed, names)
    back = np.argsort(order)
    folds = Folds(dealt.numbers[back], copies[back])

    def judge(train: Array, test: Array) -> Verdicts:
        if len(classes) > 1 and len(np.unique(codes[train])) == 1:
            why = "have too few distinct rows, and equal rows are held out together"
            if table.groups is not None:
                why = "lie in too few groups, and a group is held out whole"
            raise InputError(
                f"a fold leaves only the class {str(labels[train[0]])!r} to learn from: the "
                f"others {why}"
            )
        return _verdicts(clone(model).fit(table.values[train], labels[train]), table.values[test])

    with naming_columns(model, table.columns):
        return assess_folds(labels.tolist(), folds, judge, table.ids, n_worst, classes.tolist())
