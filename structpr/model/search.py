"""Every place where a model's classes occur in texts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structpr.core.alphabet import String
from structpr.core.arrays import Array
from structpr.core.batch import as_list
from structpr.core.costs import Costs, Entry, exact_number
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote
from structpr.grammar.definitions import Specification
from structpr.model.hits import Hits
from structpr.model.language import Language
from structpr.parsing.compiled import Compiled
from structpr.parsing.deriving import ContextFree
from structpr.parsing.search.regular import RegularSearch
from structpr.parsing.search.selection import Engine, best_of, on_circle
from structpr.parsing.search.texts import Texts, positions_as_given
from structpr.parsing.search.windowed import DistanceSearch, OddsSearch

_STRANDS = {"both": (False, True), "+": (False,), "-": (True,)}


@dataclass(frozen=True)
class SearchOptions:
    """The keywords of `Model.search`."""

    max_distance: float | None = None  # by default the class's or the file's, or else 0
    strand: str | None = None  # "both", "+" or "-"; by default both in DNA
    all: bool = False  # keep every candidate, not only the best of those that overlap
    circular: bool = False
    match_n: bool = False  # N in the text, or in a protein X, matches any terminal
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
        named = (
            None if classes is None else (classes,) if isinstance(classes, str) else tuple(classes)
        )
        return SearchOptions(background=frequencies, classes=named, **options)

    def __post_init__(self) -> None:
        if self.max_distance is not None:
            exact_number(self.max_distance, "the maximum distance")
        if self.strand not in (None, *_STRANDS):
            raise InputError(f"the strand is both, + or -; not {self.strand!r}")
        if self.window is not None and self.window < 1:
            raise InputError(f"the window must be at least 1, not {self.window}")
        if self.min_score is not None and math.isnan(self.min_score):
            raise InputError("the least score must be a number")


class Searcher:
    """A model's classes, made ready for one kind of search."""

    def __init__(
        self, file: Specification, languages: Sequence[Language], options: SearchOptions
    ) -> None:
        self.file, self.options, self.alphabet = file, options, file.alphabet
        dna = self.alphabet.name == "dna"
        self.strands = _STRANDS[options.strand or ("both" if dna else "+")]
        if True in self.strands and not dna:
            raise InputError("only a file with `alphabet dna` has a minus strand")
        unknown = "X" if self.alphabet.name == "protein" else "N"
        self.wildcard = self.alphabet.canonical(unknown) if options.match_n else None
        self.languages = [self._with_wildcard(each) for each in languages]
        self.engines = [self._engine(language.compiled) for language in self.languages]

    def _with_wildcard(self, language: Language) -> Language:
        if self.wildcard is None:
            return language
        free = Costs.of(
            [
                Entry(
                    "substitute",
                    exact_number(0, ""),
                    self.alphabet.universe,
                    SymbolSet.of(self.wildcard),
                )
            ]
        )
        definitions = {each.name: each for each in self.file.classes}
        own = replace(
            language.compiled.definition, costs=free.over(language.compiled.definition.costs)
        )
        return Language(Compiled(own, self.file, definitions))

    def _engine(self, compiled: Compiled) -> Engine:
        options, name = self.options, compiled.definition.name
        limits = (options.max_distance, compiled.definition.max_distance, self.file.max_distance, 0)
        limit = float(next(each for each in limits if each is not None))
        if compiled.type.number < 2:
            raise InputError(
                f"the class {quote(name)} is {compiled.type}; "
                "only types 2 and 3 can be searched for"
            )
        if compiled.weighting != "stochastic" and limit == math.inf:
            raise InputError("a search needs a finite maximum distance")
        windowed = compiled.weighting == "stochastic" or (
            compiled.type.number == 2 and options.window
        )
        if compiled.is_finite_state and not windowed:
            return RegularSearch(compiled, compiled.costs, limit)
        assert isinstance(compiled.parser, ContextFree)
        if compiled.weighting != "stochastic":
            return DistanceSearch(
                name, compiled.parser.plain, compiled.costs, limit, options.window
            )
        background = None if options.background is None else dict(options.background)
        scoring = background, self.wildcard, options.min_score or 0, options.window
        return OddsSearch(name, compiled.parser.plain, compiled.noise, *scoring)

    def search(self, texts: Iterable[String], n_jobs: int | None) -> Hits:
        listed = as_list(texts)
        groups = [[text] for text in listed] if self.options.circular else [listed]
        parts = [self._rows(Texts.of(group, self.alphabet), n_jobs) for group in groups]
        for record, part in enumerate(parts if self.options.circular else ()):
            part[0] += record
        rows = np.hstack([np.zeros((6, 0)), *parts])
        # Sorted by record, start, end, class and strand; of twins on both strands, + comes first.
        rows = rows[:, np.lexsort(rows[4::-1])]
        twin = (rows[[0, 1, 2, 3, 5], 1:] == rows[[0, 1, 2, 3, 5], :-1]).all(axis=0)
        rows = rows[:, np.append(True, ~twin)[: rows.shape[1]]]
        records, starts, ends, classes, minus = rows[:5].astype(np.int64)
        self._restore_positions(listed, records, starts, ends)
        return Hits(
            listed,
            self.languages,
            self.wildcard,
            records,
            starts,
            ends,
            classes,
            minus > 0,
            rows[5],
        )

    def _rows(self, forward: Texts, n_jobs: int | None) -> Array:
        """Six rows: the record, start, end, class, strand and cost of each hit."""
        parts, size = [np.zeros((6, 0))], len(forward)
        period = size if self.options.circular else 0
        for minus in self.strands if size else ():
            texts = forward.on_minus_strand() if minus else forward
            for index, engine in enumerate(self.engines):
                found = (
                    on_circle(engine, texts, n_jobs) if period else engine.candidates(texts, n_jobs)
                )
                starts, ends, costs = found if self.options.all else best_of(found, period)
                lengths = ends - starts
                starts = (size - ends) % size if minus else starts
                records = np.searchsorted(forward.offsets, starts, "right") - 1
                starts = starts - forward.offsets[records]
                tags = np.full(len(costs), index), np.full(len(costs), minus)
                parts.append(np.array([records, starts, starts + lengths, *tags, costs]))
        return np.hstack(parts)

    def _restore_positions(
        self, texts: list[Any], records: Array, starts: Array, ends: Array
    ) -> None:
        """Where NFC has changed a text, count in the text as it was given."""
        for record in dict.fromkeys(records.tolist()):
            text = texts[record]
            if (
                isinstance(text, str)
                and not text.isascii()
                and (given := positions_as_given(text, self.alphabet))
            ):
                rows = slice(*np.searchsorted(records, [record, record + 1]))
                turns, last = np.divmod(ends[rows] - 1, len(given[0]))
                starts[rows], ends[rows] = (
                    given[0][starts[rows]],
                    given[1][last] + turns * len(text),
                )
