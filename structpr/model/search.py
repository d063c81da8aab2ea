"""Every place where a model's classes occur in texts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from structpr.core.alphabet import String
from structpr.core.batch import Batch, as_list
from structpr.core.costs import exact_number
from structpr.core.edits import Edit
from structpr.core.errors import InputError
from structpr.engines.compiled import Compiled
from structpr.engines.search import selection
from structpr.engines.search.matcher import DistanceMatcher, Matcher, Matches
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, positions_as_given
from structpr.model.hits import Columns, Hits

if TYPE_CHECKING:
    from structpr.engines.search.lazy import LazySearch
    from structpr.model.model import Model

_STRANDS = {"both": (False, True), "+": (False,), "-": (True,)}


@dataclass(frozen=True)
class SearchOptions:
    """The keywords of `Model.search`. One that no class of the search has a use for is refused."""

    max_distance: float | None = None  # by default the class's or the file's, or else 0
    strand: str | None = None  # "both", "+" or "-"; by default both in DNA
    all: bool = False  # give the first match for each end, however they overlap
    circular: bool = False
    match_n: bool = False  # an uncertain symbol matches where some of its meanings would
    window: int | None = None  # the longest match of a context-free or stochastic class
    min_score: float | None = None  # of a stochastic class, in bits; by default 0
    background: tuple[tuple[str, float], ...] | None = None  # symbols' frequencies; by default even
    classes: tuple[str, ...] | None = None  # by default all

    @staticmethod
    def of(
        background: Mapping[str, float] | None = None,
        classes: Iterable[str] | None = None,
        **options: Any,
    ) -> SearchOptions:
        frequencies = None if background is None else tuple(background.items())
        if isinstance(classes, str):
            classes = [classes]
        named = None if classes is None else tuple(classes)
        return SearchOptions(background=frequencies, classes=named, **options)

    def __post_init__(self) -> None:
        if self.max_distance is not None:
            exact_number(self.max_distance, "the maximum distance")
        if self.strand not in (None, *_STRANDS):
            raise InputError(f"the strand is both, + or -; not {self.strand!r}")
        if self.window is not None and not (isinstance(self.window, Integral) and self.window > 0):
            raise InputError(f"the window must be a whole number from 1 on, not {self.window}")
        if self.min_score is not None and math.isnan(self.min_score):
            raise InputError("the least score must be a number")
        if self.classes == ():
            raise InputError("`classes` names no class; leave it out to search for all")


class _Finder(NamedTuple):
    """What finds the hits of one class."""

    matcher: Matcher
    lazy: LazySearch | None = None

    def hits(self, texts: Texts, every: bool, n_jobs: int | None) -> Matches:
        if self.lazy:
            return self.lazy.hits(texts, every, n_jobs)
        return (selection.candidates if every else selection.hits)(self.matcher, texts, n_jobs)


class Searcher:
    """A model's classes, made ready for one kind of search. It is pickled without its engines."""

    def __init__(self, model: Model, options: SearchOptions) -> None:
        self.model = model.matching_n if options.match_n else model
        self.options = options
        self.alphabet = model.alphabet
        self.names = [model[name].name for name in dict.fromkeys(options.classes or model.classes)]
        dna = self.alphabet.name == "dna"
        self.strands = _STRANDS[options.strand or ("both" if dna else "+")]
        if True in self.strands and not dna:
            raise _unused("strand", "only a file with `alphabet dna` has a minus strand")
        self._refuse_unused(self._finders)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_finders"}

    @cached_property
    def _finders(self) -> list[_Finder]:
        return [self._finder(self.model[name].compiled) for name in self.names]

    def _finder(self, compiled: Compiled) -> _Finder:
        options = self.options
        limits = options.max_distance, compiled.definition.max_distance, compiled.file.max_distance
        limit = float(next((each for each in limits if each is not None), 0))
        background = None if options.background is None else dict(options.background)
        sought = Sought(compiled, limit, options.window, options.min_score or 0, background)
        engine = compiled.engine_for(sought.task)
        if limit == math.inf and compiled.weighting != "stochastic":
            raise InputError("a search needs a finite maximum distance")
        matcher = engine.matcher(sought)
        if not (sought.is_lazy and isinstance(matcher, DistanceMatcher)):
            return _Finder(matcher)
        from structpr.engines.search.lazy import LazySearch

        return _Finder(matcher, LazySearch(sought, matcher))

    def _refuse_unused(self, finders: list[_Finder]) -> None:
        options = self.options
        stochastic = [self.model[name].compiled.weighting == "stochastic" for name in self.names]
        if options.max_distance is not None and all(stochastic):
            raise _unused("max_distance", "a stochastic class is found by its score; set the least")
        if options.match_n and all(stochastic):
            raise _unused("match_n", "a stochastic class sums over what a code may stand for")
        if options.min_score is not None and not any(stochastic):
            raise _unused("min_score", "no class of the search is stochastic")
        if options.background is not None and not any(stochastic):
            raise _unused("background", "no class of the search is stochastic")
        regular = all(finder.matcher.window is None for finder in finders)
        if options.window is not None and regular:
            raise _unused("window", "no class of the search is context-free or stochastic")

    def search(self, texts: Iterable[String], n_jobs: int | None) -> Hits:
        listed = as_list(texts)
        circular = self.options.circular
        parts = []
        for first, group in enumerate([[text] for text in listed] if circular else [listed]):
            parts += self._columns(Texts.of(group, self.alphabet, circular), first, n_jobs)
        columns = _in_order(Columns.join(parts))
        self._restore_positions(listed, columns)
        return Hits(listed, self, columns)

    def _columns(self, forward: Texts, first_record: int, n_jobs: int | None) -> list[Columns]:
        """The hits of each strand and class."""
        parts = []
        size = len(forward)
        for minus in self.strands if size else ():
            texts = forward.on_minus_strand() if minus else forward
            for index, finder in enumerate(self._finders):
                starts, ends, costs, _ = finder.hits(texts, self.options.all, n_jobs)
                held = texts.held(finder.matcher.anchors, starts, at_end=False)
                held |= texts.held(finder.matcher.anchors, ends, at_end=True)
                lefts = (size - ends if minus else starts) % size
                records = forward.record_at(lefts)
                lefts -= forward.offsets[records]
                found = Columns(
                    records=records + first_record,
                    starts=lefts,
                    ends=lefts + ends - starts,
                    classes=np.full(len(costs), index),
                    minus=np.full(len(costs), minus),
                    costs=costs,
                    held=held,
                )
                parts.append(found)
        return parts

    def _restore_positions(self, texts: list[Any], columns: Columns) -> None:
        """Where NFC has changed a text, count in the text as it was given."""
        for record in dict.fromkeys(columns.records.tolist()):
            text = texts[record]
            if (
                isinstance(text, str)
                and not text.isascii()
                and (given := positions_as_given(text, self.alphabet))
            ):
                begins, ends = given
                rows = slice(*np.searchsorted(columns.records, [record, record + 1]))
                turns, last = np.divmod(columns.ends[rows] - 1, len(begins))
                columns.starts[rows] = begins[columns.starts[rows]]
                columns.ends[rows] = ends[last] + turns * len(text)

    def alignment(self, index: int, matched: String, cost: float, held: int) -> list[Edit]:
        """That of a hit of a class, given the bits of the anchors that hold for it."""
        batch = Batch.pack([matched], self.alphabet.words)
        return self._finders[index].matcher.alignment(batch, cost, held)


def _unused(option: str, reason: str) -> InputError:
    return InputError(f"--{option.replace('_', '-')} (`{option}`) does not apply: {reason}")


def _in_order(hits: Columns) -> Columns:
    """By record, start, end, class and strand. Of twins on both strands, that on + stays."""
    hits = hits.take(np.lexsort((hits.minus, hits.classes, hits.ends, hits.starts, hits.records)))
    twin = hits.minus.copy()
    twin[:1] = False
    for column in hits.records, hits.starts, hits.ends, hits.classes, hits.costs:
        twin[1:] &= column[1:] == column[:-1]
    return hits.take(~twin) if twin.any() else hits
