"""From the arguments of `structpr features` to tables and estimators."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from structpr.cli.refusals import refuse
from structpr.core.errors import InputError

if TYPE_CHECKING:
    import typer

    from structpr.formats.numbers import CategoryOptions, Numbers

# Each method's class in `structpr.features`, and the parameters that make it.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "bayes": ("BayesClassifier", {}),
    "lda": ("BayesClassifier", {"covariance": "pooled"}),
    "naive-bayes": ("BayesClassifier", {"covariance": "diagonal"}),
    "nearest": ("NearestNeighbourClassifier", {}),
    "knn": ("KNearestClassifier", {}),
    "centroid": ("CentroidClassifier", {}),
    "medoid": ("CentroidClassifier", {"centre": "medoid"}),
    "average-linkage": ("AverageLinkageClassifier", {}),
    "least-squares": ("LeastSquaresClassifier", {}),
    "fisher": ("FisherClassifier", {}),
    "perceptron": ("PerceptronClassifier", {}),
    "svm": ("SVMClassifier", {}),
    "wald": ("WaldClassifier", {}),
    "reed": ("ReedClassifier", {}),
    "tree": ("TreeClassifier", {}),
}
# The parameters that have an option of their own.
_OPTIONS = {
    "metric": "--metric",
    "n_neighbors": "-k",
    "loss": "--loss",
    "priors": "--prior",
    "min_posterior": "--min-posterior",
    "max_distance": "--max-distance",
    "n_features": "--features",
    "criterion": "--criterion",
    "search": "--search",
    "max_subsets": "--max-subsets",
    "n_components": "--components",
    "matrix": "--matrix",
    "contrast": "--contrast",
    "random_state": "--seed",
}
# Each format of a plot, with the metadata that leaves the date out.
_PLOTS = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Source:
    """A table, and how to read it."""

    path: str
    label: str | None
    columns: str | None
    encoding: str
    group: str | None = None

    def read(
        self,
        *,
        labelled: bool,
        imputed: bool,
        categories: CategoryOptions,
        columns: list[str] | None = None,
    ) -> Numbers:
        """Refuses a missing label if `labelled`, and a missing value unless `imputed`."""
        import numpy as np

        from structpr.formats.files import name_of
        from structpr.formats.numbers import read_numbers

        if self.columns:
            columns = [name.strip() for name in self.columns.split(",")]
        table = read_numbers(self.path, self.label, self.encoding, columns, self.group, categories)
        name = name_of(self.path)
        if labelled and table.labels is None:
            raise InputError(f"{name}: there is no column 'label' or 'class'; name it with --label")
        if labelled and table.labels and "" in table.labels:
            raise InputError(f"{name}:{table.lines[table.labels.index('')]}: the label is empty")
        unusable = np.abs(table.values) > 1e140
        if not imputed:
            unusable |= np.isnan(table.values)
        for row, column in np.argwhere(unusable)[:1]:
            place = f"{name}:{table.lines[row]}: the value in column {table.columns[column]!r}"
            if np.isnan(table.values[row, column]):
                raise InputError(f"{place} is missing; train with --impute to fill such gaps")
            raise InputError(f"{place} is too large to square")
        return table


def category_options(named: str | None, estimator: Any = None) -> CategoryOptions:
    """`named` is --categories. An estimator that only compares values gets one feature a column."""
    from structpr.formats.numbers import CategoryOptions

    settings = {} if estimator is None else estimator.get_params()
    metric = str(settings.get("metric"))
    compares = settings.get("density") == "categorical" or metric in ("hamming", "hamming_count")
    names = [name.strip() for name in named.split(",")] if named else []
    return CategoryOptions(names, indicators=not compares)


def guard(
    reads: Sequence[str],
    *,
    printed: bool = True,
    rows: Path | None = None,
    model: Path | None = None,
    plot: Path | None = None,
    report: Path | None = None,
) -> None:
    """Guard the outputs that a command is asked for."""
    from structpr.formats.guard import MODEL, PICTURE, REPORT, ROWS, Output, guard_outputs

    outputs = [(rows, ROWS), (model, MODEL), (plot, PICTURE), (report, REPORT)]
    guard_outputs(reads, Output("-" if printed else None), *(Output(*each) for each in outputs))
    if plot and plot.suffix.lower()[1:] not in _PLOTS:
        raise InputError(f"{plot}: the name of a plot must end in .png, .svg or .pdf")


def parse_value(text: str) -> Any:
    """A number, list or other JSON value, and failing that the text itself."""
    words = {"none": None, "true": True, "false": False, "inf": float("inf")}
    if text.lower() in words:
        return words[text.lower()]
    for parse in (json.loads, float):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    return text


def parse_pairs(option: str, form: str, texts: Sequence[str] | None) -> dict[str, Any]:
    """The values of a repeated option NAME=VALUE."""
    pairs = {}
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        if not (equals and name.strip()):
            raise InputError(f"{option} takes {form}, not {text!r}")
        if name.strip() in pairs:
            raise InputError(f"{option} gives {name.strip()!r} twice")
        pairs[name.strip()] = parse_value(value.strip())
    return pairs


def parse_losses(texts: Sequence[str] | None) -> dict[tuple[str, ...], Any] | None:
    """The values of --loss."""
    form = "'TRUTH->DECIDED=COST'"
    pairs = parse_pairs("--loss", form, texts)
    for pair in pairs:
        if pair.count("->") != 1:
            raise InputError(f"--loss takes {form}, not {pair!r}")
    return {tuple(map(str.strip, pair.split("->"))): cost for pair, cost in pairs.items()} or None


def make_estimator(
    context: typer.Context, name: str, preset: dict[str, Any] | None = None, /, **chosen: Any
) -> Any:
    """An estimator with the `preset` parameters, those `chosen` by options, and those of --set.

    A name such as `metric_params.p` sets one entry of a parameter that is a mapping.
    """
    from structpr import features

    estimator = getattr(features, name)()
    chosen = {key: value for key, value in chosen.items() if value is not None}
    for key in sorted(chosen.keys() - estimator.get_params().keys()):
        refuse(context, _OPTIONS[key], f"does not apply, since {name} has no setting {key!r}")
    parameters = (preset or {}) | chosen
    for key, value in parse_pairs("--set", "NAME=VALUE", context.params["settings"]).items():
        outer, _, inner = key.replace("-", "_").partition(".")
        if outer in chosen and not inner:
            refuse(context, _OPTIONS[outer], f"and --set {key} say the same; give one of them")
        if inner:
            held = parameters.get(outer)
            value = (held if isinstance(held, dict) else {}) | {inner: value}
        parameters[outer] = value
    for key in sorted(parameters.keys() - estimator.get_params().keys()):
        known = ", ".join(estimator.get_params())
        raise InputError(f"{name} has no setting {key!r}; its settings are {known}")
    return estimator.set_params(**parameters)


def make_pipeline(steps: Sequence[Any], standardize: bool, imputation: str | None) -> Any:
    """The steps behind the preprocessing, which is thus fitted to training rows only."""
    from sklearn import pipeline
    from sklearn.preprocessing import StandardScaler

    from structpr.features.inputs import one_of

    before = [StandardScaler()] if standardize else []
    if imputation:
        from sklearn.impute import SimpleImputer

        one_of("--impute-with", imputation, ["mean", "median", "most_frequent"])
        before.insert(0, SimpleImputer(strategy=imputation, keep_empty_features=True))
    return pipeline.make_pipeline(*before, *steps)


@contextmanager
def naming_columns(model: Any, columns: Sequence[str]) -> Iterator[None]:
    """Put the headers in place of the columns' numbers in errors, and in warnings, each once."""
    derived = any(name in ("pca", "featureselector") for name, _ in model.steps[:-1])

    def named(message: object) -> str:
        def name(match: re.Match[str]) -> str:
            if derived:
                return f"derived feature {match[1]}"
            return f"column {columns[int(match[1])]!r}"

        return re.sub(r"(?<=: )column (\d+)(?= has no)", name, str(message))

    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield
        except (ValueError, TypeError) as error:  # also scikit-learn's, about a value of --set
            raise InputError(named(error)) from None
    for category, message in dict.fromkeys((w.category, named(w.message)) for w in caught):
        warnings.warn(message, category, stacklevel=1)


def fit_table(model: Any, table: Numbers) -> Any:
    """The pipeline, fitted to all rows."""
    import numpy as np

    for column in np.flatnonzero(np.isnan(table.values).all(axis=0)):
        raise InputError(f"column {table.columns[column]!r} is empty; leave it out with --columns")
    with naming_columns(model, table.columns):
        return model.fit(table.values, table.labels)


def load_model(path: str, source: Source, *, labelled: bool) -> tuple[Any, Numbers]:
    """A saved model, and the columns of a table that it was trained on."""
    from structpr.features.saving import loads_with_columns
    from structpr.formats.files import open_binary
    from structpr.formats.numbers import CategoryOptions

    with open_binary(path) as file:
        text = file.read()
    try:
        model, columns, coding = loads_with_columns(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    steps = [step for _, step in getattr(model, "steps", [("", model)])]
    for step in steps:  # the table's columns are matched here, and passed on without names
        vars(step).pop("feature_names_in_", None)
    imputed = any(type(step).__name__ == "SimpleImputer" for step in steps)
    categories = CategoryOptions(known=coding, guess=False)
    columns = list(coding.columns) if coding else columns
    table = source.read(labelled=labelled, imputed=imputed, categories=categories, columns=columns)
    if len(table.columns) != model.n_features_in_:
        raise InputError(
            f"the model takes {model.n_features_in_} features, but {source.path} has "
            f"{len(table.columns)}; name them with --columns"
        )
    return model, table


def save_outputs(
    model: Any, table: Numbers, path: Path | None, plot: Path | None, draw: Callable[[], Any]
) -> None:
    """Write the model and the picture, neither unless both can be made."""
    import io

    from structpr.features import dumps
    from structpr.formats.outputs import write_atomically

    contents = {path: dumps(model, table.columns, table.coding).encode()} if path else {}
    if plot:
        from structpr.features.plots import pyplot

        kind = plot.suffix.lower()[1:]
        picture = io.BytesIO()
        pyplot().switch_backend("agg")
        with pyplot().rc_context({"svg.hashsalt": "structpr"}):
            figure = draw()
            figure.savefig(picture, format=kind, dpi=130, metadata=_PLOTS[kind])
        pyplot().close(figure)
        contents[plot] = picture.getvalue()
    with ExitStack() as stack:
        for name, content in contents.items():
            stack.enter_context(write_atomically(name, "wb")).write(content)
