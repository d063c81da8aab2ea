import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.fft import dct

import structpr
from structpr.classes.views import View
from structpr.core.batch import Batch
from structpr.primitives import SAX, Cosines, RunLengths, encoder_of

WALKS = np.random.default_rng(0).normal(size=(6, 2, 40)).cumsum(axis=2)


def words_of(view, series):
    """With the range of samples that each stands for."""
    values = series[view.channel - 1]
    length = len(values)
    shown = np.diff(values) if view.differences else values
    padded = np.concatenate([np.zeros(view.window), shown, np.zeros(2 * view.window)])
    starts = range(0, max(length - view.window, 0) + 1, view.step)
    if view.padded:
        starts = [centre - view.window // 2 for centre in range(0, length, view.step)]
    for start in starts:
        means = padded[view.window + start :][: view.window].reshape(8, -1).mean(axis=1)
        amplitudes = dct(means) / [16, *[8] * 7]
        pairs = zip(amplitudes, view.cuts, strict=True)
        signs = ("." if cut is None else "-+"[int(found > cut)] for found, cut in pairs)
        stop = min(start + view.window + view.differences, length)
        yield f"{view.number}{''.join(signs)}", max(start, 0), stop


views = st.builds(
    View,
    number=st.integers(1, 20),
    window=st.sampled_from([8, 16, 24, 56]),
    cuts=st.tuples(*[st.sampled_from([None, -0.31, 0.013, 0.7])] * 7, st.just(0.0123)),
    step=st.integers(1, 5),
    channel=st.integers(1, 2),
    differences=st.booleans(),
    padded=st.booleans(),
)


@settings(max_examples=80)
@given(st.lists(views, min_size=1, max_size=3, unique_by=lambda x: x.number), st.integers(1, 40))
def test_the_words_are_the_sides_of_the_cosine_transform(chosen, length):
    lines = "; ".join(f"view: {view}" for view in chosen)
    encoder = encoder_of(
        structpr.loads(f"encode cosine {{ channels: 2; {lines} }}; symbols words; S -> .")
    )
    assert encoder.views_ == tuple(chosen)
    series = WALKS[0, :, :length]
    (found,) = encoder.describe([series])
    expected = [each for view in chosen for each in words_of(view, series)]
    assert list(zip(found.symbols, found.starts, found.stops, strict=True)) == expected
    assert encoder.transform([series]) == [found.symbols]
    channels = found.attributes["channel"].astype(int) - 1
    highs = [series[c, a:b].max() for c, (_, a, b) in zip(channels, expected, strict=True)]
    assert found.attributes["high"].tolist() == highs


def test_coded_words_pack_as_their_lists_do():
    strings = Cosines(5).fit_transform([*WALKS[:, 0], [1.0], WALKS[0, 0, :7]])
    batch = Batch.pack(strings, True)
    assert [batch.symbols(row) for row in range(len(batch))] == list(map(list, strings))


def test_units_do_not_matter_and_rounding_spells_no_shape():
    words = Cosines(20).fit_transform(WALKS)
    assert Cosines(20).fit_transform(WALKS * 1e-9) == words
    flat = Cosines(20).fit([np.full(50, 0.1), np.full(50, 1e6 / 3)])
    assert {cut for view in flat.views_ if view.differences for cut in view.cuts} == {None, 0}


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: Cosines().fit([WALKS[0], WALKS[1, 0]]), "sample 2: it has 1 channel, but the fi"),
        (lambda: Cosines(2).fit(WALKS).transform(WALKS[:, 0]), "sample 1: .* was fitted to 2"),
        (lambda: Cosines().fit([[1, 1e200]]), "too large"),
        (lambda: Cosines().fit([]), "no series"),
        (lambda: Cosines(1).fit(WALKS), "each of the 2 channels needs a view"),
        (lambda: Cosines(0).fit(WALKS), "`views` must be"),
        (lambda: RunLengths(Cosines()).fit(WALKS), "no runs"),
        (lambda: SAX().fit(WALKS), "for several channels take the encoder `cosine`"),
    ],
)
def test_refusals(work, message):
    with pytest.raises(structpr.InputError, match=message):
        work()


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ("", "needs `view`"),
        ("view: 1 window 8", "needs a `window` and its `cuts`"),
        ("view: 1 window 12 cuts 0 . . . . . . .", "multiple of 8"),
        ("view: 1 window 8 cuts 0", "8 cuts"),
        ("view: 1 window 8 cuts . . . . . . . .", "8 cuts"),
        ("view: 1 window 8 cuts x . . . . . . .", "a cut is a number"),
        ("view: 1 window 8 step 0 cuts 0 . . . . . . .", "from 1 to"),
        ("view: 1 window 8 flat cuts 0 . . . . . . .", "`flat` is out of place"),
        ("view: 1 window 8 channel 2 cuts 0 . . . . . . .", "channel 2"),
        ("view: 1 window 8 cuts 0 . . . . . . .;" * 2, "its own number"),
    ],
)
def test_faulty_views(inside, message):
    with pytest.raises(structpr.GrammarError, match=message):
        structpr.loads(f"encode cosine {{ {inside} }}; symbols words; S -> .")


def test_words_that_no_view_gives_are_reported():
    text = 'encode cosine { view: 1 window 8 cuts 0 . . . . . . . }; class x = weights { "2+": 1 }'
    with pytest.raises(structpr.GrammarError, match="add `symbols words`"):
        structpr.loads(text)
    (found,) = structpr.loads(f"symbols words; {text}").check().diagnostics
    assert 'no view gives the word "2+"' in found.message
