"""Fitted models as versioned JSON. Loading builds only the types listed here, and runs no code.

docs/features.md describes the format.
"""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, fields, is_dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from structpr import features
from structpr.core.errors import InputError
from structpr.features.classifiers.stopping import SequentialTest
from structpr.features.densities.empirical import Categories, Parzen
from structpr.features.densities.gaussian import Gaussians
from structpr.features.measures.index import Index
from structpr.features.measures.measure import Measure
from structpr.formats.categories import Coding

FORMAT, VERSION = "structpr-features", 1
MOST_FEATURES = 10_000_000

_PARTS = {c.__name__: c for c in (Categories, Gaussians, Index, Measure, Parzen, SequentialTest)}
_DTYPES = {"b": "bool", "i": "int64", "u": "uint64", "f": "float64", "U": "str", "O": "object"}


class _Borrowed(NamedTuple):
    """A step of scikit-learn's. Only public attributes are kept, which outlast its versions."""

    module: str
    attributes: tuple[str, ...]


_BORROWED = {
    "PolynomialFeatures": _Borrowed("sklearn.preprocessing", ()),
    "SimpleImputer": _Borrowed("sklearn.impute", ("statistics_",)),
    "StandardScaler": _Borrowed("sklearn.preprocessing", ("mean_", "var_", "scale_")),
}


def _estimator(name: str) -> type | None:
    """The type that a name may stand for. No other is imported."""
    kind = None
    if name in _BORROWED:
        kind = getattr(import_module(_BORROWED[name].module), name)
    elif name in features.__all__:
        kind = getattr(features, name)
    return kind if isinstance(kind, type) and issubclass(kind, BaseEstimator) else None


def dumps(model: Any, columns: Sequence[str] | None = None, coding: Coding | None = None) -> str:
    """A fitted estimator of this package as text; or a `Pipeline` of them, which may also hold
    `SimpleImputer`, `StandardScaler` and `PolynomialFeatures`.

    `columns` names the features for the command line, if the model was fitted without names.
    `coding` says how the command line makes them of a table with categories.

    >>> from structpr.features import CentroidClassifier
    >>> text = dumps(CentroidClassifier().fit([[0], [4]], ["low", "high"]))
    >>> loads(text).predict([[1]]).tolist()
    ['low']
    """
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError("only a fitted model can be saved") from None
    names = getattr(model, "feature_names_in_", None) if columns is None else columns
    saved: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "columns": None if names is None else [*names],
    }
    if coding is not None:
        saved["coding"] = asdict(coding)
    return json.dumps(saved | {"model": _encode(model)}, ensure_ascii=False, allow_nan=False) + "\n"


def loads(text: str | bytes) -> Any:
    """The model that `dumps` wrote."""
    return loads_with_columns(text)[0]


def loads_with_columns(text: str | bytes) -> tuple[Any, list[str] | None, Coding | None]:
    """The model, the names of its features if they are known, and any coding of categories."""
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a saved model, which is JSON: {error}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(f'this is not a saved model: it lacks "format": "{FORMAT}"')
    if saved.get("version") != VERSION:
        raise InputError(
            f"the model has the format's version {saved.get('version')!r}, and this structpr reads "
            f"version {VERSION}"
        )
    try:
        model, columns = _decode(saved["model"]), saved["columns"]
        if columns is not None and len({*map(str.strip, columns)}) > model.n_features_in_:
            raise ValueError("it names more columns than it has")
        coding = _coding(saved["coding"], columns) if "coding" in saved else None
        with warnings.catch_warnings(action="ignore"):  # parts that do not fit show in a trial
            trial = np.zeros((1, len(columns) if columns else model.n_features_in_))
            (model.predict if hasattr(model, "predict") else model.transform)(trial)
    except Exception as error:  # a damaged file can raise nearly anything
        raise InputError(f"the saved model is damaged: {type(error).__name__}: {error}") from None
    return model, columns, coding


def _coding(saved: dict[str, Any], columns: list[str]) -> Coding:
    names = tuple(map(str, saved["columns"]))
    categories = tuple(tuple(map(str, each)) if each else None for each in saved["categories"])
    coding = Coding(names, categories, bool(saved["indicators"]))
    if len(coding.features) != len(columns):
        raise ValueError("its categories do not match its features")
    return coding


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | range):
        return [_encode(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value))}
    if isinstance(value, dict):
        return {"dict": [_encode(list(item)) for item in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype.kind in _DTYPES:
        kind, items = value.dtype.kind, value.ravel().tolist()
        plain = kind != "O" and (kind != "f" or np.isfinite(value).all())
        items = items if plain else _encode(items)
        return {"array": items, "dtype": _DTYPES[kind], "shape": value.shape}
    return _encode_object(value)


def _encode_object(value: Any) -> Any:
    name = type(value).__name__
    if type(value) is Pipeline:
        return {"pipeline": _encode([list(step) for step in value.steps])}
    if _PARTS.get(name) is type(value) and is_dataclass(value):
        return {
            "part": name,
            "fields": {f.name: _encode(getattr(value, f.name)) for f in fields(value)},
        }
    if _estimator(name) is not type(value) or getattr(value, "add_indicator", False):
        what = "a function" if callable(value) else f"a {name}"
        raise InputError(f"the model holds {what}, which cannot be saved as plain data")
    state = {key: item for key, item in vars(value).items() if _is_state(key)}
    if name in _BORROWED:
        kept = ("n_features_in_", "feature_names_in_", *_BORROWED[name].attributes)
        state = {key: item for key, item in state.items() if key in kept}
    parts = {"parameters": BaseEstimator.get_params(value, deep=False), "state": state}
    return {"estimator": name} | {
        title: {key: _encode(item) for key, item in part.items()} for title, part in parts.items()
    }


def _is_state(key: str) -> bool:
    return key.endswith("_") and not key.startswith("_")


def _check_counts(state: dict[str, Any]) -> None:
    """These numbers set time and memory, and the size of the file does not bound them."""
    if max(state.get(key, 0) for key in ("n_features_in_", "n_output_features_")) > MOST_FEATURES:
        raise ValueError(f"it claims more than {MOST_FEATURES:,} features")
    if "test_" in state and state["test_"].n_steps != len(state["order_"]):
        raise ValueError("its steps do not match its order of features")


def _decode(value: Any) -> Any:
    match value:
        case [*items]:
            return [_decode(item) for item in items]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items))
        case {"dict": items}:
            return dict(_decode(items))
        case {"array": list(items), "dtype": dtype, "shape": shape} if dtype in _DTYPES.values():
            items = _decode(items) if dict in map(type, items) else items
            return np.array(items, dtype).reshape(shape)
        case {"pipeline": steps}:
            return Pipeline([tuple(step) for step in _decode(steps)])
        case {"part": name, "fields": dict(items)}:
            return _PARTS[name](**{key: _decode(item) for key, item in items.items()})
        case {"estimator": name, "parameters": dict(parameters), "state": dict(state)}:
            if (kind := _estimator(name)) is None:
                raise KeyError(name)
            estimator = kind(**{k: _decode(v) for k, v in parameters.items()})
            state = {key: _decode(item) for key, item in state.items() if _is_state(key)}
            _check_counts(state)
            if name in _BORROWED and state:  # a fit on one row sets whatever else they need
                estimator.fit([state.get("statistics_", np.zeros(state["n_features_in_"]))])
                _check_counts(vars(estimator))
            vars(estimator).update(state)
            return estimator
        case dict():
            raise ValueError(f"an entry with the keys {list(value)} has no meaning")
    return value
