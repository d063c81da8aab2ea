import io
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from structpr import features as ft
from structpr.core.errors import StructprError
from structpr.features import plots

pytest.importorskip("matplotlib").use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plots.pyplot().close("all")


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def test_regions_show_rejection_and_any_name(iris):
    names = np.repeat(["$\\oops$", "_hidden", "c"], 50)
    figure = plots.plot_regions(ft.CentroidClassifier(max_distance=1), iris[0], names)
    figure.savefig(io.BytesIO(), format="svg")
    assert legend(figure) == ["$\\oops$", "_hidden", "c", "rejected"]
    assert (
        len(np.unique(figure.axes[0].images[0].get_array()[::9, ::9].reshape(-1, 4), axis=0)) == 4
    )


@pytest.mark.parametrize("kind", [ft.CentroidClassifier, ft.FisherClassifier, ft.ReedClassifier])
def test_roc_takes_any_kind_of_score(iris, kind):
    X, y = iris[0][:100], iris[1][:100]
    assert legend(plots.plot_roc(kind().fit(X, y), X, y)) == ["setosa: 1.000", "versicolor: 1.000"]


def test_walds_path_ends_beyond_a_bound(iris):
    X, y = iris[0][50:], iris[1][50:]
    upper, path, lower = plots.plot_path(ft.WaldClassifier(0.1, 0.02).fit(X, y), X[0]).axes[0].lines
    assert_allclose(upper.get_ydata(), np.log(0.9 / 0.02))
    assert_allclose(lower.get_ydata(), np.log(0.1 / 0.98))
    assert path.get_ydata()[:-1].max() < np.log(0.9 / 0.02) < path.get_ydata()[-1]


def test_a_missing_matplotlib_is_explained(monkeypatch, iris):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib", None)
        with pytest.raises(StructprError, match=r"structpr\[plot\]"):
            plots.plot_scree(ft.PCA().fit(iris[0]))


@pytest.mark.parametrize(
    ("name", "pictures", "line"),
    [("iris", 2, "0.980  BayesClassifier()"), ("wine", 3, "flavanoids"), ("signals", 1, "1.000")],
)
def test_examples(name, pictures, line, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, str(tmp_path)])
    runpy.run_path(Path(__file__).parents[2] / "examples" / "features" / f"{name}.py")
    assert line in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == pictures
