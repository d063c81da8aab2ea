"""Pictures of fitted estimators. They need matplotlib: `pip install 'structpr[plot]'`.

Each function draws on the axes `ax`, or on a new figure, and returns that figure.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from structpr.core.arrays import Array, Floats
from structpr.core.errors import InputError, StructprError
from structpr.core.roc import class_curves
from structpr.features.arrow_labels import draw_arrows
from structpr.features.classifiers.evidence import class_evidence
from structpr.features.inputs import as_rows

_MARKERS = "os^Dv<>Ph"
_GRID = 400
_MOST_POINTS = 5000
_MOST_ARROWS = 12


def pyplot() -> Any:
    """matplotlib's `pyplot`, or an error that says how to get it."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise StructprError("plots need matplotlib: pip install 'structpr[plot]'") from None
    return pyplot


@contextmanager
def _drawing(ax: Any, **layout: Any) -> Iterator[Any]:
    plt = pyplot()
    with plt.rc_context({"text.parse_math": False}):  # a $ in a name is a dollar
        yield plt.subplots(layout="constrained", **layout)[1] if ax is None else ax


def _colour(code: int) -> Any:
    """Ten strong colours, and then their pale twins."""
    return pyplot().colormaps["tab20"](2 * code % 20 + code // 10 % 2)


def _legend(ax: Any, handles: Sequence[Any], labels: Sequence[Any]) -> None:
    # Set afterwards, because matplotlib hides a label that starts with an underscore.
    legend = ax.legend(handles, ["."] * len(labels), fontsize="small", ncols=1 + len(labels) // 13)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(str(label))


def _names(X: Any, size: int, names: Sequence[str] | None) -> list[str]:
    numbered = (f"x{column}" for column in range(size))
    return list(map(str, getattr(X, "columns", numbered) if names is None else names))


def _scatter(ax: Any, points: Floats, y: Any, classes: Array) -> list[Any]:
    step = 1 + len(points) // _MOST_POINTS
    points, y = points[::step], np.asarray(y)[::step]
    style = {"s": 22, "edgecolors": "white", "linewidths": 0.4}
    return [
        ax.scatter(*points[y == label].T, color=_colour(at), marker=_MARKERS[at % 9], **style)
        for at, label in enumerate(classes)
    ]


def plot_regions(
    model: Any,
    X: Any,
    y: Any,
    columns: tuple[int, int] = (0, 1),
    *,
    names: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """The region of each class, and in grey of rejection, under the samples.

    A copy of the classifier or pipeline is fitted to these two columns alone.
    """
    rows = as_rows(X)
    if len(columns) != 2 or not all(0 <= column < rows.shape[1] for column in columns):
        raise InputError(
            f"regions are drawn over two of the {rows.shape[1]} columns, not {columns}"
        )
    points = rows[:, columns]
    fitted = clone(model).fit(points, y)
    margins = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0) * 0.08, 1)
    ticks = np.linspace(points.min(axis=0) - margins, points.max(axis=0) + margins, _GRID)
    decided = fitted.predict(np.dstack(np.meshgrid(*ticks.T)).reshape(-1, 2))
    with _drawing(ax) as ax:
        image = np.full((len(decided), 4), 0.6)
        undecided = np.ones(len(decided), bool)
        for code, label in enumerate(fitted.classes_):
            image[decided == label] = (*_colour(code)[:3], 0.25)
            undecided &= decided != label
        extent = ticks[[0, -1]].T.ravel()
        ax.imshow(image.reshape(_GRID, _GRID, 4), origin="lower", extent=extent, aspect="auto")
        handles = _scatter(ax, points, y, fitted.classes_)
        labels = fitted.classes_.tolist()
        if undecided.any():
            handles.append(pyplot().Rectangle((0, 0), 1, 1, color=(0.6,) * 4, linewidth=0))
            labels.append("rejected")
        _legend(ax, handles, labels)
        across, up = np.take(_names(X, rows.shape[1], names), columns)
        note = ", fitted to these two features" if rows.shape[1] > 2 else ""
        ax.set(xlabel=across, ylabel=up, title=f"Decision regions{note}")
        return ax.figure


def plot_roc(model: Any, X: Any, y: Any, *, ax: Any = None) -> Any:
    """The ROC curve of each class against the rest, with the area under it."""
    code_of = {label: code for code, label in enumerate(model.classes_.tolist())}
    actual = np.array([code_of.get(label, -1) for label in np.asarray(y).tolist()])
    curves = class_curves(class_evidence(model, X).comparable(), actual)
    with _drawing(ax, figsize=(5, 5)) as ax:
        handles, labels = [], []
        for code, (label, curve) in enumerate(zip(model.classes_, curves, strict=True)):
            if curve:
                handles += ax.plot(curve.false_rates, curve.true_rates, color=_colour(code))
                labels.append(f"{label}: {curve.area:.3f}")
        if not handles:
            raise InputError("a ROC curve needs samples both of a class and of others")
        ax.plot([0, 1], [0, 1], ":", color="grey")
        _legend(ax, handles, labels)
        ax.set(xlabel="1 − specificity", ylabel="sensitivity", title="ROC", aspect="equal")
        return ax.figure


def plot_scree(pca: Any, *, ax: Any = None) -> Any:
    """Each kept component's share of the trace, and their running total."""
    check_is_fitted(pca)
    shares = 100 * pca.explained_variance_ratio_
    places = np.arange(1, len(shares) + 1)
    with _drawing(ax) as ax:
        bars = ax.bar(places, shares, color=_colour(0))
        total = ax.plot(places, shares.cumsum(), ".-", color=_colour(1))
        _legend(ax, [bars, *total], ["each", "together"])
        ax.locator_params("x", integer=True, min_n_ticks=1)
        ax.set(xlabel="component", ylabel="% of the trace", title="Scree plot", ylim=(0, 104))
        ax.set_xlim(0.4, len(shares) + 0.6)
        return ax.figure


def plot_biplot(
    pca: Any, X: Any, y: Any = None, *, names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """The samples on the first two components, with arrows for the features that load most."""
    points = np.asarray(pca.transform(X))[:, :2]
    if points.shape[1] < 2:
        raise InputError("a biplot needs two components")
    arrows = pca.components_[:2].T * points.std(axis=0)
    lengths = np.hypot(*arrows.T)
    arrows = arrows * 0.85 * np.hypot(*points.T).max() / lengths.max()
    shown = np.argsort(-lengths)[: min(_MOST_ARROWS, (lengths > lengths.max() / 20).sum())]
    labels = _names(X, len(arrows), names)
    with _drawing(ax, figsize=(7, 6)) as ax:
        classes = np.zeros(1) if y is None else np.unique(y)
        handles = _scatter(ax, points, np.zeros(len(points)) if y is None else y, classes)
        if y is not None:
            _legend(ax, handles, classes.tolist())
        first, second = pca.explained_variance_ratio_[:2]
        ax.set(xlabel=f"component 1 ({first:.0%})", ylabel=f"component 2 ({second:.0%})")
        ax.set_title("Biplot")
        ax.set_aspect("equal", "datalim")
        draw_arrows(ax, arrows[shown], [labels[column] for column in shown])
        return ax.figure


def plot_sources(ica: Any, X: Any, *, names: Sequence[str] | None = None, most: int = 8) -> Any:
    """The first `most` mixtures beside the sources found in them, on a new figure."""
    mixtures = as_rows(X)
    sources = np.asarray(ica.transform(X))
    count = min(most, mixtures.shape[1])
    sides = (
        ("Mixtures", mixtures, _names(X, count, names)),
        ("Sources", sources, [f"source {at + 1}" for at in range(count)]),
    )
    size = 10, 1 + 1.3 * count
    with _drawing(None, nrows=count, ncols=2, sharex=True, squeeze=False, figsize=size) as grid:
        for code, (axes, (title, signals, labels)) in enumerate(zip(grid.T, sides, strict=True)):
            for ax, signal, label in zip(axes, signals.T, labels, strict=False):
                ax.plot(signal, color=_colour(code), linewidth=0.8)
                ax.set_ylabel(label)
            for ax in axes[signals.shape[1] :]:
                ax.set_visible(False)
            axes[0].set_title(title)
            last = axes[min(count, signals.shape[1]) - 1]
            last.set_xlabel("sample")
            last.tick_params(labelbottom=True)
        return grid[0, 0].figure


def plot_path(classifier: Any, x: Any, *, ax: Any = None) -> Any:
    """One row's way through a sequential test, between its bounds."""
    trace = classifier.trace(x)
    classes = classifier.classes_.tolist()
    shape = 1, len(classes)
    start = classifier.test_.ratios(np.zeros(shape), np.ones(shape, bool), 0)
    ratios, bounds = np.vstack([start[0], *trace.ratios]), np.vstack([start[1], *trace.bounds])
    with _drawing(ax) as ax:
        if len(classes) == 2:
            handles, labels = _draw_two(ax, classifier, ratios)
        else:
            handles, labels = [], [*classes, "bound: dropped below it"]
            for code in range(len(classes)):
                handles += ax.plot(ratios[:, code], ".-", color=_colour(code))
                ax.plot(bounds[:, code], "--", color=_colour(code), linewidth=1)
            handles += ax.plot([], "--", color="grey", linewidth=1)
            if np.nanmax(np.abs(ratios)) > 4 * (reach := np.abs(start[1]).max()):
                ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(reach)), linscale=2)
                ax.yaxis.set_major_formatter("{x:g}")
            ax.set_ylabel("log likelihood over the mean of the classes left")
        _legend(ax, handles, labels)
        ax.locator_params("x", integer=True)
        outcome = "rejected" if trace.result.label is None else f"decided {trace.result.label}"
        title = f"Sequential test: {outcome} after {len(trace.values)} of {len(classifier.order_)}"
        ax.set(xlabel="features measured", title=title)
        return ax.figure


def _draw_two(ax: Any, classifier: Any, ratios: Floats) -> tuple[list[Any], list[str]]:
    """Wald's picture. Two classes' ratios to their geometric mean are half their own ratio."""
    test = classifier.test_
    first, second = classifier.classes_.tolist()
    last = min(test.n_steps, 2 * len(ratios)) if test.tapers is None else test.n_steps
    both = np.zeros((1, 2)), np.ones((1, 2), bool)
    bounds = 2 * np.vstack([test.ratios(*both, step)[1] for step in range(last + 1)])
    handles = ax.plot(-bounds[:, 1], "--", color=_colour(0))
    handles += ax.plot(2 * ratios[:, 0], ".-", color="black")
    handles += ax.plot(bounds[:, 0], "--", color=_colour(1))
    ax.set_ylabel("log likelihood ratio")
    return handles, [f"decide {first}", "this sample", f"decide {second}"]
