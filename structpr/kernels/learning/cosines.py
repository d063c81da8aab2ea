"""The cosine coefficients of sliding windows, and the words that their sides of some cuts spell."""

from typing import NamedTuple

import numpy as np

from structpr.kernels.jit import Array, borrowing, kernel, unsigned

SEGMENTS = 8


class Views(NamedTuple):
    """Each array has a row for each view."""

    channels: Array
    widths: Array  # of a segment
    steps: Array
    differences: Array
    origins: Array  # where the first window begins, which is before 0 if the series is padded
    cuts: Array  # a column for each cosine
    worths: Array  # what it adds to a word's code that a cosine is above its cut; 0 without a cut
    firsts: Array  # the code of the word in which none is


class Scratch(NamedTuple):
    sums: Array  # as long as the furthest reach of any view's windows
    segments: Array  # (SEGMENTS, the most windows of a view)
    row: Array  # as long as a row of that


@borrowing
def _segment_sums(values: Array, first: int, width: int, differences: bool, sums: Array) -> None:
    """sums[i] is that of `width` values from `first + i` on, or of their differences.

    Beyond the ends of the series, the values and the differences are 0.
    """
    length = len(values)
    total = 0.0
    fresh = 0
    for at in range(len(sums)):
        begin = first + at
        if differences:
            low = min(max(begin, 0), length - 1)
            high = min(max(begin + width, 0), length - 1)
            total = values[unsigned(high)] - values[unsigned(low)]
        elif at == fresh:  # A fresh sum now and then keeps rounding from piling up.
            fresh += width
            total = 0.0
            for sample in range(max(begin, 0), min(begin + width, length)):
                total += values[unsigned(sample)]
        else:
            if 0 < begin <= length:
                total -= values[unsigned(begin - 1)]
            if 0 < begin + width <= length:
                total += values[unsigned(begin + width - 1)]
        sums[at] = total


@kernel
def spell_windows(
    series: Array,
    slack: Array,
    views: Views,
    bounds: Array,
    basis: Array,
    scratch: Scratch,
    codes: Array,
    coefficients: Array,
) -> None:
    """Fill `codes` with the words of a series of shape (channels, samples), view after view.

    A view's windows are `bounds[view]:bounds[view + 1]` of `codes`, and of the columns of
    `coefficients`, which is filled too unless it is empty. A coefficient must pass its cut by its
    channel's `slack`. Time O(views × samples + windows × SEGMENTS²).
    """
    segments = scratch.segments
    row = scratch.row
    for view in range(len(views.widths)):
        channel = views.channels[view]
        width = views.widths[view]
        step = views.steps[view]
        count = bounds[view + 1] - bounds[view]
        words = codes[bounds[view] : bounds[view + 1]]
        sums = scratch.sums[: (count - 1) * step + (SEGMENTS - 1) * width + 1]
        _segment_sums(series[channel], views.origins[view], width, views.differences[view], sums)
        for segment in range(SEGMENTS):
            for window in range(count):
                segments[segment, window] = sums[unsigned(window * step + segment * width)]
        for window in range(count):
            words[window] = views.firsts[view]
        for cosine in range(SEGMENTS):
            worth = views.worths[view, cosine]
            if not worth:
                continue
            for window in range(count):
                row[window] = 0.0
            for segment in range(SEGMENTS):
                factor = basis[cosine, segment] / width
                for window in range(count):
                    row[window] += factor * segments[segment, window]
            cut = views.cuts[view, cosine] + slack[channel]
            for window in range(count):
                words[window] += worth if row[window] > cut else np.uint32(0)
            if coefficients.size:
                for window in range(count):
                    coefficients[cosine, bounds[view] + window] = row[window]
