from itertools import combinations

import numpy as np
import pytest
from sklearn import datasets
from sklearn.preprocessing import scale

from structpr import features as ft
from structpr.features import plots

pytest.importorskip("matplotlib").use("agg")


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_a_label_of_a_biplot_is_at_its_tip_or_tied_to_it_and_covers_no_other(name):
    data = getattr(datasets, f"load_{name}")()
    X = scale(data.data)
    figure = plots.plot_biplot(ft.PCA(2).fit(X), X, data.target, names=data.feature_names)
    figure.draw_without_rendering()
    (ax,) = figure.axes
    labels = [each for each in ax.texts if each.get_text()]
    tied = {each.xy for each in ax.texts if each.arrow_patch and each.anncoords != "data"}
    boxes = [each.get_window_extent() for each in labels]
    assert len(labels) == min(12, X.shape[1])
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for label, box in zip(labels, boxes, strict=True):
        tip = ax.transData.transform(label.xy)
        gap = np.maximum(box.min - tip, tip - box.max).max()
        assert gap < (70 if label.xy in tied else 8)
        assert ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max)  # noqa: PT018
    plots.pyplot().close(figure)
