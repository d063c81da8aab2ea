from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.base import clone

import structpr
from structpr.primitives import (
    SAX,
    ChainCode,
    Clusters,
    RunLengths,
    Slope,
    cyclic_distance,
    encoder_of,
    trace_contour,
)

RANDOM = np.random.default_rng(0)
SERIES = [RANDOM.normal(size=n).cumsum() for n in (1, 2, 5, 17, 40, 41, 64)]
OF_SERIES = [
    SAX(),
    SAX(7, 4, differences=True),
    SAX(3, 3, windows=(6, 10)),
    Slope(),
    Slope(0.2, step=3),
    Clusters(4, 6, step=4),
    Clusters(3, 4, level=True),
    RunLengths(Slope()),
    RunLengths(SAX(), lengths=(2, 4)),
]


def slow_sax(values, segments, symbols):
    """Repeating each sample `segments` times makes the segments even."""
    mean = Fraction(sum(values), len(values))
    spread = float(sum((v - mean) ** 2 for v in values) / len(values)) ** 0.5
    fine = [v - mean for v in values for _ in range(segments)]
    means = [
        sum(fine[at : at + len(values)]) / len(values) for at in range(0, len(fine), len(values))
    ]
    cuts = [NormalDist().inv_cdf(i / symbols) for i in range(1, symbols)]
    return "".join(chr(97 + sum((m / spread if spread else 0) >= c for c in cuts)) for m in means)


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=30), st.integers(1, 12), st.integers(2, 9))
def test_sax_agrees_with_exact_arithmetic(values, segments, symbols):
    assert SAX(segments, symbols).fit_transform([values]) == [slow_sax(values, segments, symbols)]


@pytest.mark.parametrize("level", [0, 0.1, -1e300, 1e-300])
def test_a_flat_series_is_the_middle_symbol(level):
    assert SAX(3, 5).fit_transform([[level] * 7]) == ["ccc"]
    assert SAX(3, 4).fit_transform([[level] * 7]) == ["ccc"]


def test_each_window_is_encoded_by_itself():
    values = RANDOM.integers(0, 50, 30).tolist()
    words = [f"7{slow_sax(values[at : at + 7], 3, 4)}" for at in range(24)]
    assert SAX(3, 4, 7, repeats=True).fit_transform([values]) == [words]
    assert SAX(3, 4, 7).fit_transform([values]) == RunLengths().fit_transform([words])


def test_the_dead_band_includes_its_edge():
    assert Slope(0.1).fit_transform([[0.7, 0.8, 0.7, 0.9, 0.6]]) == ["ffud"]
    assert Slope().fit_transform([[0, 1, 2, 1, 0]]) == ["uudd"]


def test_runs_carry_their_duration_and_height():
    series = [[0, 1, 3, 3, 3, 3, -1]]
    (found,) = RunLengths(Slope(0)).fit(series).describe(series)
    assert [(s, a["duration"], a["height"], a["high"]) for s, a in found] == [
        ("u", 3, 3, 3),
        ("f", 4, 0, 3),
        ("d", 2, -4, 3),
    ]


def test_clusters_find_planted_shapes():
    shapes = np.array([[3, 2, 1, 0], [0, 2, 2, 0], [0, 1, 2, 3]])
    order = RANDOM.integers(0, 3, (5, 12))
    series = shapes[order].reshape(5, -1) + RANDOM.normal(0, 0.05, (5, 48))
    assert Clusters(3, 4).fit_transform(series) == ["".join("abc"[i] for i in o) for o in order]


@pytest.mark.parametrize("encoder", OF_SERIES, ids=repr)
def test_symbols_map_back_to_their_samples(encoder):
    encoder = clone(encoder).fit(SERIES)
    strings = encoder.transform(SERIES)
    for series, string, found in zip(SERIES, strings, encoder.describe(SERIES), strict=True):
        assert found.symbols == list(string)
        assert set(string) <= set(encoder.alphabet)
        parts = [series[a:b] for a, b in zip(found.starts, found.stops, strict=True)]
        assert found.attributes["mean"] == pytest.approx([part.mean() for part in parts])
        assert found.attributes["low"].tolist() == [part.min() for part in parts]
        assert len(series) < 2 or set(np.concatenate(parts)) == set(series)
    assert encoder_of(encoder.encoding).transform(SERIES) == strings


@pytest.mark.parametrize("encoder", OF_SERIES, ids=repr)
def test_nan_is_refused_with_its_place(encoder):
    with pytest.raises(structpr.InputError, match="sample 2: value 3 is NaN"):
        clone(encoder).fit(SERIES).transform([[1, 2], [1, 2, np.nan]])


def test_tables_and_wrong_input():
    table = RANDOM.normal(size=(3, 20))
    assert SAX().fit_transform(pd.DataFrame(table)) == SAX().fit_transform(table)
    for encoder, X, message in [
        (SAX(), [1.0, 2.0], r"write \[series\]"),
        (SAX(), ["abc"], "only numbers"),
        (SAX(), [[]], "empty"),
        (SAX(symbols=27), table, "from 2 to 26"),
        (Slope(step=0), table, "`step`"),
        (ChainCode(), table, "set `width`"),
        (RunLengths(), table, "not a string"),
    ]:
        with pytest.raises(structpr.InputError, match=message):
            encoder.fit_transform(X)


@given(st.lists(st.booleans(), min_size=36, max_size=36).filter(any))
def test_the_contour_is_the_outer_border_of_the_largest_object(pixels):
    objects = ndimage.label(np.reshape(pixels, (6, 6)), np.ones((3, 3)))[0]
    largest = objects == max(range(1, objects.max() + 1), key=lambda n: (objects == n).sum())
    filled = ndimage.binary_fill_holes(largest)
    border = {(x, 5 - row) for row, x in np.argwhere(filled & ~ndimage.binary_erosion(filled))}
    points = trace_contour(np.reshape(pixels, (6, 6)))
    assert set(map(tuple, points)) == border
    assert (points[0] == points[-1]).all()
    assert (np.abs(np.diff(points, axis=0)).max(axis=1, initial=1) == 1).all()


def test_differences_do_not_change_when_the_shape_turns():
    shape = np.array([[1, 1, 1, 0], [1, 1, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0]])
    first, *others = ChainCode(differences=True).fit_transform(
        [np.rot90(shape, k) for k in range(4)]
    )
    assert [cyclic_distance(first, other) for other in others] == [0, 0, 0]


def test_contours_blank_images_and_flat_rows():
    corners = [[(0, 0), (3, 0), (3, 0), (3, 2), (1, 0), (0, 0)]]
    assert ChainCode(contour=True).fit_transform(corners) == ["00022554"]
    assert ChainCode(width=3).fit_transform([[0] * 6, [9, 9, 9, 0, 0, 0]]) == ["", "0044"]
    (sides,) = RunLengths(ChainCode(contour=True)).fit(corners).describe(corners)
    assert sides.attributes["length"] == pytest.approx([3, 2, 8**0.5, 1])
    assert len(ChainCode().fit([[0] * 4]).describe([[0] * 4])[0]) == 0


@given(st.text("012", max_size=5), st.text("012", max_size=5))
def test_cyclic_distance_tries_every_pair_of_starts(first, second):
    costs = structpr.Costs(missing=0.5, substitute={("0", "1"): 0.2})
    turns = [[s[i:] + s[:i] for i in range(len(s) + 1)] for s in (first, second)]
    assert cyclic_distance(first, second, costs) == structpr.cdist(*turns, costs).min()


def test_finer_segments_spell_the_series_once_for_each_number():
    series = [np.sin(np.arange(50) / 3)]
    (found,) = SAX(4, finer=[25, 10]).fit(series).locate(series)
    alone = {count: SAX(count).fit(series).locate(series)[0] for count in (4, 10, 25)}
    assert found.symbols == [f"{n}{x}" for n, each in alone.items() for x in each.symbols]
    assert found.stops.tolist() == [stop for each in alone.values() for stop in each.stops]
    for faulty in SAX(finer=32, windows=8), SAX(finer=[60_000, 70_000]):
        with pytest.raises(structpr.InputError, match="`finer`"):
            faulty.fit_transform(series)
