"""`structpr features`: classify, select and extract on tables of numbers."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from structpr.cli import features_setup as setup
from structpr.cli.estimators import EstimatorCommand
from structpr.cli.features_setup import Source
from structpr.cli.learn import Group
from structpr.cli.options import Encoding, Format, OutputFormat
from structpr.cli.refusals import refuse
from structpr.core.errors import InputError

if TYPE_CHECKING:
    from structpr.formats.numbers import Numbers

app = typer.Typer(
    help="Classify, select and extract on tables of numeric features.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


Table = Annotated[
    str, Argument(metavar="TABLE", help="CSV, TSV or JSON Lines; - is standard input.")
]
Label = Annotated[str | None, Option(help="The column of classes; by default 'label' or 'class'.")]
Columns = Annotated[str | None, Option(help="The features, with commas; by default all others.")]
Categories = Annotated[
    str | None, Option(help="Columns whose numbers are categories, with commas.")
]
Standardize = Annotated[bool, Option("--standardize", help="Scale to mean 0 and variance 1.")]
Impute = Annotated[bool, Option("--impute", help="Fill missing values with the column's mean.")]
ImputeWith = Annotated[str | None, Option(help="Fill them with the median or most_frequent value.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any parameter of the estimator.")
]
Method = Annotated[str | None, Option(help=f"One of {', '.join(setup.METHODS)}. [default: bayes]")]
Metric = Annotated[str | None, Option(help="The measure of a minimum-distance method.")]
Neighbours = Annotated[str | None, Option("-k", help="The number of neighbours, or auto.")]
Losses = Annotated[
    list[str] | None, Option(metavar="'TRUTH->DECIDED=COST'", help="Other errors cost 1.")
]
Priors = Annotated[list[str] | None, Option(metavar="CLASS=P", help="Others share the rest.")]
MinPosterior = Annotated[float | None, Option(help="Reject a winner below this posterior.")]
MaxDistance = Annotated[float | None, Option(help="Reject a row farther from every class.")]
Select = Annotated[int | None, Option(metavar="N", help="First keep N features, chosen forwards.")]
Project = Annotated[int | None, Option(metavar="N", help="First keep N principal components.")]
Components = Annotated[
    str | None, Option("--components", "-n", help="How many to find; by default the rank.")
]
Rows = Annotated[Path | None, Option("--output", "-o", help="Write the rows' new features here.")]
Save = Annotated[Path | None, Option(metavar="MODEL", help="Save it, for `predict` on other rows.")]
Printed = Annotated[
    OutputFormat | None,
    Option(help="Of what is printed; -o goes by its extension.", case_sensitive=False),
]
Plot = Annotated[Path | None, Option(metavar="PICTURE", help="Also draw it, as PNG, SVG or PDF.")]

_FOR_TRAINING = (
    "--method --metric -k --loss --prior --min-posterior --max-distance --set --select --pca "
    "--standardize --impute --impute-with --folds --seed --group --categories"
)


def _pipeline(options: dict[str, Any], *steps: Any) -> Any:
    imputation = options["impute_with"] or ("mean" if options["impute"] else None)
    return setup.make_pipeline(steps, options["standardize"], imputation)


def _classifier(context: typer.Context) -> Any:
    from structpr import features
    from structpr.features.inputs import one_of

    options = context.params
    method = options["method"] or "bayes"
    one_of("--method", method, setup.METHODS)
    classifier = setup.make_estimator(
        context,
        *setup.METHODS[method],
        metric=options["metric"],
        n_neighbors=options["k"] and setup.parse_value(options["k"]),
        loss=setup.parse_losses(options["loss"]),
        priors=setup.parse_pairs("--prior", "CLASS=P", options["prior"]) or None,
        min_posterior=options["min_posterior"],
        max_distance=options["max_distance"],
    )
    counts = {"FeatureSelector": options["select"], "PCA": options["pca"]}
    steps = [getattr(features, name)(count) for name, count in counts.items() if count is not None]
    return _pipeline(options, *steps, classifier)


def _source(options: dict[str, Any], path: str) -> Source:
    return Source(
        path, options["label"], options["columns"], options["encoding"], options.get("group")
    )


def _read(options: dict[str, Any], path: str, model: Any = None, *, labelled: bool) -> "Numbers":
    imputed = bool(options["impute"] or options["impute_with"])
    # Only a classifier that gets the columns as they are can take the numbers of categories.
    direct = model is not None and options["pca"] is None and options["select"] is None
    categories = setup.category_options(options["categories"], model[-1] if direct else None)
    return _source(options, path).read(labelled=labelled, imputed=imputed, categories=categories)


def _save_extractor(
    model: Any, table: Any, rows: Path | None, save: Path | None, plot: Any = None, draw: Any = None
) -> None:
    from structpr.cli import features_results as results

    setup.save_outputs(model, table, save, plot, draw)
    if rows:
        results.write_columns(results.component_columns(model, table), None, rows)


@app.command(cls=EstimatorCommand)
def fit(
    context: typer.Context, path: Table,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="A JSON file.")],
    method: Method = None, metric: Metric = None, k: Neighbours = None, loss: Losses = None,
    prior: Priors = None, min_posterior: MinPosterior = None, max_distance: MaxDistance = None,
    settings: Settings = None, select: Select = None, pca: Project = None,
    standardize: Standardize = False, impute: Impute = False, impute_with: ImputeWith = None,
    label: Label = None, columns: Columns = None, encoding: Encoding = "utf-8",
    categories: Categories = None, plot: Plot = None, format: Format = None,
) -> None:  # fmt: skip
    """Train a classifier and save it.

    A linear one prints its boundaries. The plot shows the regions over the first two features kept.
    """
    from structpr.cli import features_results as results
    from structpr.features import plots

    setup.guard([path], model=output, plot=plot)
    model = _classifier(context)
    table = _read(context.params, path, model, labelled=True)
    setup.fit_table(model, table)
    boundaries = results.boundary_columns(model, table)
    if not boundaries:
        refuse(context, "--format", "is for the boundaries of a linear classifier; this has none")

    def draw() -> Any:
        filled = model[0].transform(table.values) if impute or impute_with else table.values
        plain = _pipeline(context.params, model[-1])
        shown = tuple(model["featureselector"].selected_[:2].tolist()) if select else (0, 1)
        with setup.naming_columns(plain, table.columns):
            return plots.plot_regions(plain, filled, table.labels, shown, names=table.columns)

    setup.save_outputs(model, table, output, plot, draw)
    rows, size = table.values.shape
    chosen = f", k = {model[-1].n_neighbors_}" if hasattr(model[-1], "cv_losses_") else ""
    print(
        f"{output}: {len(model.classes_)} classes, {size} features, {rows} rows{chosen}",
        file=sys.stderr,
    )
    if boundaries:
        results.write_columns(boundaries, format)


@app.command(cls=EstimatorCommand)
def predict(
    context: typer.Context,
    model_path: Annotated[str, Argument(metavar="MODEL")], path: Table = "-",
    label: Label = None, columns: Columns = None, encoding: Encoding = "utf-8",
    output: Annotated[Path | None, Option("--output", "-o", help="Write the rows here.")] = None,
    fail_on_reject: Annotated[bool, Option("--fail-on-reject", help="Exit with 1 then.")] = False,
    plot: Plot = None, format: Format = None,
) -> None:  # fmt: skip
    """Classify rows with a saved model, or apply a saved selection or projection.

    Columns are matched by name. The plot shows the first row's path through a sequential test.
    """
    from structpr.cli import features_results as results
    from structpr.features import plots
    from structpr.features.classifiers.evidence import last_step

    setup.guard([model_path, path], printed=output is None, rows=output, plot=plot)
    model, table = setup.load_model(model_path, _source(context.params, path), labelled=False)
    last, first_row = last_step(model, table.values[:1])
    if plot and not hasattr(last, "trace"):
        raise InputError("--plot draws the path of a sequential test, and this model is not one")
    if hasattr(model, "predict"):
        rows = results.decision_columns(model, table, results.format_of(format, output) == "jsonl")
    else:
        refuse(context, "--fail-on-reject", "is for a classifier, and this model extracts features")
        rows = results.component_columns(model, table)
    setup.save_outputs(model, table, None, plot, lambda: plots.plot_path(last, first_row))
    results.write_columns(rows, format, output)
    if fail_on_reject and "rejected" in rows.get("status", ()):
        raise typer.Exit(1)


@app.command(cls=EstimatorCommand)
def evaluate(
    context: typer.Context,
    paths: Annotated[list[str], Argument(metavar="[MODEL] TABLE")],
    folds: Annotated[int | None, Option(min=2, help="For cross-validation. [default: 5]")] = None,
    seed: Annotated[int | None, Option(min=0, help="Chooses the folds. [default: 0]")] = None,
    group: Group = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page.")] = None,
    worst: Annotated[int, Option(min=0, help="How many errors to explain.")] = 10,
    method: Method = None, metric: Metric = None, k: Neighbours = None, loss: Losses = None,
    prior: Priors = None, min_posterior: MinPosterior = None, max_distance: MaxDistance = None,
    settings: Settings = None, select: Select = None, pca: Project = None,
    standardize: Standardize = False, impute: Impute = False, impute_with: ImputeWith = None,
    label: Label = None, columns: Columns = None, encoding: Encoding = "utf-8",
    categories: Categories = None, format: Format = None,
) -> None:  # fmt: skip
    """Score a saved model on a labelled table, or with no model cross-validate a method on it.

    Every step, preprocessing included, is fitted to the training folds only.
    """
    from structpr.cli import features_results as results
    from structpr.cli.evaluation import print_evaluation, refuse_unseen_errors, write_report

    setup.guard(paths, report=report)
    refuse_unseen_errors(context)
    names = [Path(path).name for path in paths]
    if len(paths) > 2:
        raise InputError("give one table, or a model and one table")
    if len(paths) == 1 and paths[0].lower().endswith(".json"):
        raise InputError(f"{paths[0]} is a saved model by its name; give a labelled table after it")
    if len(paths) == 2:
        refuse(context, _FOR_TRAINING, "is for cross-validation; a saved model is used as it is")
        source = _source(context.params, paths[1])
        outcome = results.evaluate_saved(*setup.load_model(paths[0], source, labelled=True), worst)
        title = " on ".join(names)
    else:
        model = _classifier(context)
        table = _read(context.params, paths[0], model, labelled=True)
        outcome = results.cross_validate(model, table, folds or 5, seed or 0, worst)
        title = f"{method or 'bayes'} on {names[0]}, cross-validated"
    if report:
        write_report(outcome, report, title)
    print_evaluation(outcome, format)


@app.command(cls=EstimatorCommand)
def select(
    context: typer.Context, path: Table,
    count: Annotated[int | None, Option("--features", "-n", help="By default half.")] = None,
    criterion: Annotated[str, Option(help="Such as bhattacharyya or cross_validation.")] = "trace",
    search: Annotated[
        str, Option(help="Also backward, plus_minus, min_max, branch_and_bound or exhaustive.")
    ] = "forward",
    max_subsets: Annotated[int | None, Option(help="Where an optimal search gives up.")] = None,
    settings: Settings = None, standardize: Standardize = False, impute: Impute = False,
    impute_with: ImputeWith = None, label: Label = None, columns: Columns = None,
    encoding: Encoding = "utf-8", output: Rows = None, save: Save = None, format: Printed = None,
    categories: Categories = None,
) -> None:  # fmt: skip
    """Choose the columns that separate the classes best.

    Prints them, each with the criterion's value on it and those above it.
    """
    from structpr.cli import features_results as results

    setup.guard([path], rows=output, model=save)
    names = {"criterion": criterion.replace("-", "_"), "search": search.replace("-", "_")}
    selector = setup.make_estimator(
        context, "FeatureSelector", n_features=count, max_subsets=max_subsets, **names
    )
    if selector.search in ("forward", "backward", "plus_minus", "min_max"):
        refuse(context, "--max-subsets", "is for --search branch_and_bound or exhaustive")
    table = _read(context.params, path, labelled=True)
    model = setup.fit_table(_pipeline(context.params, selector), table)
    _save_extractor(model, table, output, save)
    results.write_columns(results.selection_columns(selector, table), format)


@app.command(cls=EstimatorCommand)
def pca(
    context: typer.Context, path: Table, components: Components = None,
    matrix: Annotated[
        str, Option(help="Also correlation, autocorrelation, within or total.")
    ] = "covariance",
    settings: Settings = None, standardize: Standardize = False, impute: Impute = False,
    impute_with: ImputeWith = None, label: Label = None, columns: Columns = None,
    encoding: Encoding = "utf-8", output: Rows = None, save: Save = None, plot: Plot = None,
    categories: Categories = None, format: Printed = None,
) -> None:  # fmt: skip
    """Find principal components; -n may also be the share of the variance to keep.

    Prints each one's eigenvalue, share and axis. The plot holds the scree plot and the biplot.
    """
    from structpr.cli import features_results as results
    from structpr.features import plots
    from structpr.features.classifiers.evidence import last_step

    setup.guard([path], rows=output, model=save, plot=plot)
    count = components and setup.parse_value(components)
    found = setup.make_estimator(context, "PCA", n_components=count, matrix=matrix)
    table = _read(context.params, path, labelled=found.matrix in ("within", "total"))
    model = setup.fit_table(_pipeline(context.params, found), table)

    def draw() -> Any:
        if found.n_components_ < 2:
            return plots.plot_scree(found)
        layout = {"figsize": (12, 6), "width_ratios": (1, 2), "layout": "constrained"}
        left, right = plots.pyplot().subplots(1, 2, **layout)[1]
        plots.plot_scree(found, ax=left)
        rows = last_step(model, table.values)[1]
        return plots.plot_biplot(found, rows, table.labels, names=table.columns, ax=right)

    _save_extractor(model, table, output, save, plot, draw)
    summary = {"component": [f"pc{at + 1}" for at in range(found.n_components_)]}
    summary |= {"eigenvalue": found.eigenvalues_, "share": found.explained_variance_ratio_}
    results.write_columns(results.with_loadings(summary, found.components_, table), format)


@app.command(cls=EstimatorCommand)
def ica(
    context: typer.Context, path: Table, components: Components = None,
    contrast: Annotated[str, Option(help="Also exp, kurtosis, moments or odd_even.")] = "logcosh",
    seed: Annotated[int, Option(min=0, help="Chooses the starting point.")] = 0,
    settings: Settings = None, standardize: Standardize = False, impute: Impute = False,
    impute_with: ImputeWith = None, label: Label = None, columns: Columns = None,
    encoding: Encoding = "utf-8", output: Rows = None, save: Save = None, plot: Plot = None,
    categories: Categories = None, format: Printed = None,
) -> None:  # fmt: skip
    """Separate mixed signals, one a column, into independent sources.

    Prints each source's negentropy and its weight in each mixture. The plot shows the signals.
    """
    from structpr.cli import features_results as results
    from structpr.features import plots
    from structpr.features.classifiers.evidence import last_step

    setup.guard([path], rows=output, model=save, plot=plot)
    given = {"contrast": contrast.replace("-", "_"), "random_state": seed}
    count = components and setup.parse_value(components)
    found = setup.make_estimator(context, "ICA", n_components=count, **given)
    table = _read(context.params, path, labelled=False)
    model = setup.fit_table(_pipeline(context.params, found), table)

    def draw() -> Any:
        return plots.plot_sources(*last_step(model, table.values), names=table.columns)

    _save_extractor(model, table, output, save, plot, draw)
    summary = {"component": [f"source{at + 1}" for at in range(len(found.filters_))]}
    summary |= {"negentropy": found.negentropy_}
    results.write_columns(results.with_loadings(summary, found.mixing_.T, table), format)
