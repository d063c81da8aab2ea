"""The rule for hits, for one class on one strand.

Matches are taken in order: cheaper, with fewer gaps, longer, further left. Each is kept unless it
overlaps a cheaper kept one, contains a kept one or lies inside one.

There can be quadratically many matches, but no two hits share an end. So each end has one
candidate, its first match. When a hit rules a candidate out, the starts that remain for that end
form a range, and the matcher is asked for the first match from there.

On a circle the ends run from 1 to its length, and a start may be negative.
"""

import numpy as np

from structpr.core.arrays import Array
from structpr.core.limits import check_limit
from structpr.engines.search.matcher import Matcher, Matches, earliest_by_length
from structpr.engines.search.texts import Texts


def unrolled(matcher: Matcher, texts: Texts) -> tuple[Texts, int]:
    """A circle as a line that holds every match, and how far before the origin that begins."""
    if not texts.period:
        return texts, 0
    lead = max(0, int(min(matcher.longest, texts.period)) - 1)
    return texts.excerpts(np.array([-lead]), np.array([texts.period])), lead


def candidates(matcher: Matcher, texts: Texts, n_jobs: int | None) -> Matches:
    """The first match for each end. On a circle a match goes round once at most."""
    line, lead = unrolled(matcher, texts)
    found = matcher.candidates(line, n_jobs)
    if not texts.period:
        return found
    found = found.take(found.ends > lead).moved(-lead)
    overlong = found.ends - found.starts > texts.period
    ends = found.ends[overlong]
    check_circling(len(ends), texts)
    lows = ends - texts.period
    _, shorter = _first_matches(matcher, texts, ends, np.array([lows, ends]), lows, n_jobs)
    return Matches.join([found.take(~overlong), shorter])


def check_circling(count: int, texts: Texts) -> None:
    """Each of some matches takes a pass of its own round a circle."""
    check_limit("arcs", float(count) * texts.period, "matching all the way round the circle")


def hits(matcher: Matcher, texts: Texts, n_jobs: int | None) -> Matches:
    """The matches that the rule keeps."""
    from structpr.kernels.search.hit_rule import AGAIN, DROPPED, KEPT

    found = candidates(matcher, texts, n_jobs)
    if matcher.is_exact or len(found.ends) < 2:
        return kept_among(found, texts.period)
    pool = _Pool(found, earliest_by_length(texts, found.ends, matcher.longest))
    narrowed = False
    while True:
        pool.judge(texts.period, max(1, int(min(matcher.shortest, len(texts)))))
        if not (pool.fates == AGAIN).any():
            return pool.matches.take(pool.fates == KEPT)
        pool.take(np.flatnonzero(pool.fates != DROPPED))
        if not narrowed:
            pool.narrow(matcher, texts)
            narrowed = True
        rows = np.flatnonzero(pool.fates == AGAIN)
        ends = pool.matches.ends[rows]
        ranges = pool.ranges[:, rows]
        check_circling(int((ends - ranges[0] == texts.period - 1).sum()), texts)
        answered, next_best = _first_matches(
            matcher, texts, ends, ranges, pool.earliest[rows], n_jobs
        )
        pool.replace(rows[answered], next_best)
        pool.take(np.flatnonzero(pool.fates != AGAIN))


def kept_among(matches: Matches, period: int) -> Matches:
    """The matches that the rule keeps, if none that is left out could be kept."""
    from structpr.kernels.search.hit_rule import KEPT

    if not period and (matches.starts[1:] >= matches.ends[:-1]).all():
        return matches
    pool = _Pool(matches, matches.starts)
    pool.judge(period, shortest=None)
    return pool.matches.take(pool.fates == KEPT)


class _Pool:
    """Candidates, each with its fate so far and the range of starts that remains for its end."""

    def __init__(self, matches: Matches, earliest: Array) -> None:
        from structpr.kernels.search.hit_rule import FAR, OPEN

        self.matches = matches
        self.earliest = earliest  # no match with the same end starts before this
        self.ranges = np.repeat(np.array([[-FAR], [FAR]]), len(earliest), axis=1)
        self.fates = np.full(len(earliest), OPEN, np.int8)

    def take(self, rows: Array) -> None:
        self.matches = self.matches.take(rows)
        self.earliest = self.earliest[rows]
        self.ranges = self.ranges.take(rows, axis=1)
        self.fates = self.fates[rows]

    def replace(self, rows: Array, matches: Matches) -> None:
        from structpr.kernels.search.hit_rule import OPEN

        for column, values in zip(self.matches, matches, strict=True):
            column[rows] = values
        self.fates[rows] = OPEN

    def judge(self, period: int, shortest: int | None) -> None:
        """Without the length of the `shortest` match, no end is given another candidate."""
        from structpr.kernels.search.hit_rule import Ranked, judge

        starts, ends, costs, gaps = self.matches
        lefts = starts % period if period else starts
        self.take(np.lexsort((lefts, starts - ends, gaps, costs)))
        ranked = Ranked(*self.matches, self.earliest, self.ranges, self.fates)
        judge(ranked, np.sort(ends), period, shortest or 0)

    def narrow(self, matcher: Matcher, texts: Texts) -> None:
        """Ask the matcher how far back matches reach, which may take a pass over the text."""
        line, lead = unrolled(matcher, texts)
        order = np.argsort(self.matches.ends)
        earliest = matcher.earliest(line, self.matches.ends[order] + lead) - lead
        self.earliest[order] = np.maximum(self.earliest[order], earliest)


def _first_matches(
    matcher: Matcher, texts: Texts, ends: Array, ranges: Array, earliest: Array, n_jobs: int | None
) -> tuple[Array, Matches]:
    """Which of some ends have a match that starts in their range, and the first such matches.

    Neighbouring ends with the same range are served by one excerpt.
    """
    begins = np.maximum(ranges[0], earliest)
    order = np.lexsort((ends, *ranges))
    order = order[begins[order] < np.minimum(ranges[1], ends)[order]]
    if not len(order):
        return order, Matches.join([])
    ends = ends[order]
    begins = begins[order]
    ranges = ranges[:, order]
    apart = np.diff(ranges).any(axis=0) | (begins[1:] >= ends[:-1])
    firsts = np.flatnonzero(np.append(True, apart))
    excerpt_of = np.append(0, np.cumsum(apart))
    begins = np.minimum.reduceat(begins, firsts)
    finishes = np.maximum.reduceat(ends, firsts)
    stops = np.minimum(ranges[1, firsts], finishes)
    batch_of = np.cumsum(finishes - begins) // matcher.setup.thresholds.scan_chunk
    answered = []
    parts = []
    for batch in np.unique(batch_of):
        own = np.flatnonzero(batch_of == batch)
        rows = np.arange(*np.searchsorted(excerpt_of, [own[0], own[-1] + 1]))
        excerpts = texts.excerpts(begins[own], finishes[own], stops[own])
        found = matcher.candidates(excerpts, n_jobs)
        shifts = (excerpts.offsets[:-1] - begins[own])[excerpt_of[rows] - own[0]]
        wanted = ends[rows] + shifts
        places = np.searchsorted(found.ends, wanted)
        present = np.append(found.ends, -1)[places] == wanted
        answered.append(order[rows[present]])
        parts.append(found.take(places[present]).moved(-shifts[present]))
    return np.concatenate(answered), Matches.join(parts)
