"""Every place where a model's classes occur in texts."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from structpr.bodies.matrix import Matrix
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch, as_list
from structpr.core.costs import exact_number
from structpr.core.edits import Edit, unchanged
from structpr.core.errors import InputError, StructprWarning
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.search.finder import Found, Room
from structpr.engines.search.pieces import Cutter
from structpr.engines.search.search_plan import SearchPlan
from structpr.engines.search.sought import Sought
from structpr.engines.search.texts import Texts, positions_as_given
from structpr.model.extraction import Extractor
from structpr.model.hits import Columns, Hits

if TYPE_CHECKING:
    from structpr.model.model import Model

# For the last record that needed it, `positions_as_given`.
_Places: TypeAlias = dict[int, tuple[Array, Array] | None]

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
    p_value: float | None = None  # the greatest of a hit of a matrix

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
        chance = self.p_value
        if chance is not None and not (isinstance(chance, Real) and 0 < chance <= 1):
            raise InputError(f"the p-value must be above 0 and at most 1, not {chance!r}")
        if self.classes == ():
            raise InputError("`classes` names no class; leave it out to search for all")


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
        self._refuse_unused()
        for doubt in self._doubts():
            warnings.warn(doubt, StructprWarning, stacklevel=5)

    def __getstate__(self) -> dict[str, object]:
        made = "_plan", "_cutter", "extractor"
        return {key: value for key, value in vars(self).items() if key not in made}

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor([self.model[name].compiled for name in self.names])

    @cached_property
    def _plan(self) -> SearchPlan:
        sought = [self._sought(self.model[name].compiled) for name in self.names]
        return SearchPlan(sought, self.strands, self.options.all)

    @cached_property
    def _cutter(self) -> Cutter:
        return Cutter(self._plan.finders, self.model.thresholds)

    def _sought(self, compiled: Compiled) -> Sought:
        options = self.options
        limits = options.max_distance, compiled.definition.max_distance, compiled.file.max_distance
        limit = float(next((each for each in limits if each is not None), 0))
        background = None if options.background is None else dict(options.background)
        least = options.min_score
        if least is None:
            least = 0 if options.p_value is None else -math.inf
        return Sought(compiled, limit, options.window, least, background, p_value=options.p_value)

    def _refuse_unused(self) -> None:
        options = self.options
        plan = self._plan
        stochastic = [each.compiled.weighting == "stochastic" for each in plan.sought]
        if options.max_distance is not None and all(stochastic):
            raise _unused("max_distance", "a stochastic class is found by its score; set the least")
        if options.match_n and all(stochastic):
            raise _unused("match_n", "a stochastic class sums over what a code may stand for")
        for option in "min_score", "p_value", "background":
            if vars(options)[option] is not None and not any(stochastic):
                raise _unused(option, "no class of the search is stochastic")
        parsed = any(plan.matcher(index).window is not None for index in plan.alone)
        if options.window is not None and not (parsed or any(stochastic)):
            raise _unused("window", "no class of the search is context-free or stochastic")

    def _doubts(self) -> Iterator[str]:
        """What a user may not expect of a search with matrices."""
        options = self.options
        if hopeless := [quote(self.names[index]) for index in self._plan.hopeless]:
            more = f" and {len(hopeless) - 3} more" if len(hopeless) > 3 else ""
            yield (
                f"no hit is possible for {', '.join(hopeless[:3])}{more}: "
                f"even the best string has a p-value above {options.p_value:g}"
            )
        bodies = (each.compiled.body for each in self._plan.sought)
        matrices = [body for body in bodies if isinstance(body, Matrix)]
        stated = next((each.background for each in matrices if each.background), None)
        if stated and options.background is None:
            listed = ",".join(f"{symbol}={share:g}" for symbol, share in stated)
            yield f"the background is even; for that of the MEME file give --background {listed}"
        one_strand = any(each.is_for_one_strand for each in matrices)
        if one_strand and options.strand is None and True in self.strands:
            yield "both strands are searched; for the MEME file's `strands: +` give --strand +"

    def search(self, texts: Iterable[String], n_jobs: int | None) -> Hits:
        listed = as_list(texts)
        parts = []
        for first, forward in self._rows_of(listed):
            found = [finder.hits(forward, Room(), n_jobs) for finder in self._plan.finders]
            parts.append(_columns(Found.join(found), forward, first))
        return self._hits(listed, Columns.join(parts), {})

    def stream(self, texts: Iterable[String], n_jobs: int | None) -> Iterator[Hits]:
        """The same hits in the same order, some at a time. No piece is empty."""
        listed = as_list(texts)
        places: _Places = {}
        for first, forward in self._rows_of(listed):
            for found in self._cutter.pieces(forward, n_jobs):
                if len(found.costs):
                    yield self._hits(listed, _columns(found, forward, first), places)

    def _rows_of(self, texts: list[Any]) -> Iterator[tuple[int, Texts]]:
        """The texts in a row, or each circle alone, with the number of the first."""
        circular = self.options.circular
        for first, group in enumerate(([text] for text in texts) if circular else [texts]):
            forward = Texts.of(group, self.alphabet, circular)
            if len(forward):
                yield first, forward

    def _hits(self, texts: list[Any], columns: Columns, places: _Places) -> Hits:
        """Where NFC has changed a text, the hits are counted in the text as it was given."""
        columns = _in_order(columns)
        for record in columns.records[np.diff(columns.records, prepend=-1) > 0].tolist():
            text = texts[record]
            if not isinstance(text, str) or text.isascii():
                continue
            if record not in places:
                places.clear()
                places[record] = positions_as_given(text, self.alphabet)
            if given := places[record]:
                begins, ends = given
                rows = slice(*np.searchsorted(columns.records, [record, record + 1]))
                turns, last = np.divmod(columns.ends[rows] - 1, len(begins))
                columns.starts[rows] = begins[columns.starts[rows]]
                columns.ends[rows] = ends[last] + turns * len(text)
        return Hits(texts, self, columns)

    def alignment(self, index: int, matched: String, cost: float, held: int) -> list[Edit]:
        """That of a hit of a class, given the bits of the anchors that hold for it."""
        compiled = self._plan.sought[index].compiled
        if compiled.weighting == "stochastic":  # A score sums over all alignments.
            return []
        batch = Batch.pack([matched], self.alphabet.words)
        if cost == 0 and not compiled.pricing_parts and 0 not in compiled.setup.costs.values:
            return unchanged(batch.symbols(0))
        return self._plan.alignment(index, batch, cost, held)

    def p_values(self, classes: Array, costs: Floats) -> Floats:
        """Those of some hits. They are NaN but for matrices that were searched by a p-value."""
        p_values = np.full(len(costs), np.nan)
        order = np.argsort(classes, kind="stable")
        indices, firsts = np.unique(classes[order], return_index=True)
        for index, rows in zip(indices.tolist(), np.split(order, firsts)[1:], strict=True):
            if significance := self._plan.significance.get(index):
                p_values[rows] = significance.p_values(-costs[rows])
        return p_values


def _columns(found: Found, forward: Texts, first_record: int) -> Columns:
    records = forward.record_at(found.starts)
    origins = forward.offsets[records]
    return Columns(
        records=records + first_record,
        starts=found.starts - origins,
        ends=found.ends - origins,
        classes=found.classes,
        minus=found.minus,
        costs=found.costs,
        held=found.held,
    )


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
