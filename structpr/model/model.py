"""The classes of a grammar file together."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from structpr.automata.finite import MooreMachine
from structpr.automata.moore import moore_machine
from structpr.classes.definitions import DECISION_RULES, DecisionRule, Specification
from structpr.classes.domain import Packed, Value
from structpr.core.alphabet import String, nfc
from structpr.core.arrays import Array, Bools, Floats, spread
from structpr.core.batch import as_list
from structpr.core.columns import index_of, with_empty_for_nulls
from structpr.core.costs import exact_number
from structpr.core.decisions import Decisions
from structpr.core.diagnostics import Diagnostic, suggest
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.symbols import quote
from structpr.dsl.reader import read_specification
from structpr.engines.compiled import Compiled
from structpr.engines.scorer import Scorer
from structpr.engines.setup import THRESHOLDS, Thresholds
from structpr.model.chunks import ChunkWork, chunk_size
from structpr.model.cluster import or_lazily
from structpr.model.conformance import Cases, conformance
from structpr.model.decider import Decider
from structpr.model.explanation import Explanation, explanations
from structpr.model.extraction import Extractor
from structpr.model.fields import Fields, extract
from structpr.model.language import UNDECIDED, Language
from structpr.model.loading import file_format, read_file
from structpr.model.results import Results

if TYPE_CHECKING:
    from structpr.formats.frames import Frame
    from structpr.formats.records import Records
    from structpr.model.check import Report
    from structpr.model.evidence import Evidence
    from structpr.model.hits import Hits
    from structpr.model.search import Searcher, SearchOptions

Answer = TypeVar("Answer")


class UnknownClassError(InputError, KeyError):
    """A class name that the model does not have."""

    __str__ = InputError.__str__


def load(path: str | PathLike[str], encoding: str = "utf-8") -> Model:
    """The model of a grammar file. Raises `GrammarError` with everything that is wrong in it.

    `encoding` is for other tools' formats; a `.spr` file is always UTF-8.
    """
    return Model(read_file(Path(path), encoding))


def loads(text: str) -> Model:
    """The model of a grammar's text. Rules outside any class form the class `main`.

    >>> model = loads('max-distance 1; class wave = /(ud)+/; class flat = /f+/')
    >>> model.predict(["udud", "udfud", "fuf", "uuuu"]).tolist()
    ['wave', 'wave', 'flat', None]
    """
    if not isinstance(text, str):
        raise TypeError(f"loads takes the text of a grammar, not {text!r:.40}; load takes a path")
    return Model(read_specification(text))


def _warn(diagnostic: Diagnostic) -> None:
    place = f"{diagnostic.span}: " if diagnostic.span else ""
    warnings.warn(place + diagnostic.message, StructprWarning, stacklevel=4)


class Model:
    """Classes of strings, and a rule to decide among them. It may be shared between threads.

    `strings` is any iterable of `str` or of lists of symbols, or a NumPy, pandas, Polars or Arrow
    column; given a Dask bag or dataframe, the answer is a lazy one of the same kind. A file about
    other objects takes those instead. `n_jobs` is the number of threads, by default one a core.
    `decide` and `max_distance` replace the file's settings for one call.
    """

    def __init__(self, specification: Specification, thresholds: Thresholds = THRESHOLDS) -> None:
        self.specification = specification
        self.thresholds = thresholds
        self.alphabet = specification.alphabet
        self.domain = specification.domain
        compiled = [Compiled(each, specification, thresholds) for each in specification.classes]
        self.scorer = Scorer(compiled)
        self._languages = {each.name: Language(each) for each in compiled}
        self._unweighed = compiled[::-1]  # whose consistency is yet to be checked
        self._searchers: dict[SearchOptions, Searcher] = {}
        self._deciders: dict[tuple[str | None, float | None], Decider] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.specification, self.thresholds)

    def __repr__(self) -> str:
        more = ", ..." if len(self) > 8 else ""
        return f"<Model of {', '.join(self.classes[:8])}{more}>"

    @cached_property
    def classes(self) -> list[str]:
        """The classes' names, in file order."""
        return list(self._languages)

    def __getitem__(self, name: str) -> Language:
        """A class, or a part."""
        if nfc(name) not in self._languages:
            if nfc(name) in self._parts:
                return self._parts[nfc(name)]
            listed = f"the classes are {', '.join(self.classes):.200}"
            raise UnknownClassError(
                f"there is no class {quote(name)}; {suggest(name, self.classes) or listed}"
            )
        return self._languages[nfc(name)]

    @cached_property
    def _parts(self) -> dict[str, Language]:
        file = self.specification
        return {each.name: Language(Compiled(each, file, self.thresholds)) for each in file.parts}

    def __iter__(self) -> Iterator[str]:
        return iter(self._languages)

    def __len__(self) -> int:
        return len(self._languages)

    @cached_property
    def matching_n(self) -> Model:
        """The same model, in which an uncertain symbol matches where some of its meanings would."""
        alphabet = replace(self.alphabet, match_n=True)
        return Model(replace(self.specification, alphabet=alphabet), self.thresholds)

    def decider(
        self, decide: DecisionRule | None = None, max_distance: float | None = None
    ) -> Decider:
        """The decision rule, as `.rule`, with its parameters. Warns of settings that it ignores."""
        if (decide, max_distance) not in self._deciders:
            if decide not in (None, *DECISION_RULES):
                raise InputError(f"decide is one of {', '.join(DECISION_RULES)}; not {decide!r}")
            if max_distance is not None:
                exact_number(max_distance, "the maximum distance")
            decider = Decider(self.specification, self.scorer, decide, max_distance)
            for diagnostic in decider.ignored():
                _warn(diagnostic)
            if decider.rule == "bayes" and self.alphabet.match_n:
                why = "`decide bayes` sums over what a code may stand for"
                raise InputError(f"--match-n (`match_n`) does not apply: {why}")
            if decider.rule == "bayes":
                self._warn_of_lost_mass()
            self._deciders[decide, max_distance] = decider
        return self._deciders[decide, max_distance]

    def _warn_of_lost_mass(self) -> None:
        while self._unweighed:
            compiled = self._unweighed.pop()
            for diagnostic in compiled.body.lost_mass(compiled):
                _warn(diagnostic)

    @cached_property
    def _width(self) -> int:
        return sum(each.body.width for each in self.specification.classes)

    def map_packed(
        self,
        work: Callable[[Packed, int | None], Answer],
        strings: Iterable[Value],
        n_jobs: int | None,
        width: int = 0,
        spread: Callable[[Answer, Bools], Answer] | None = None,
    ) -> list[Answer]:
        """`work(batch, n_jobs)` for each chunk. `spread` adds the rows of nulls to its answer.

        `width` is the number of scores that the work holds for an input, if that is unusual.
        """
        size = chunk_size(len(self), max(width, self._width), self.domain.most_packed)
        listed = self.domain.listed(strings)
        return ChunkWork(self.scorer.pack, work, spread).over(listed, size, n_jobs)

    def _scores(
        self,
        work: Callable[[Packed, int | None], Array],
        strings: Iterable[Value],
        n_jobs: int | None,
        for_null: float = np.nan,
    ) -> Array:
        filled = partial(spread, filler=for_null)
        return np.concatenate(self.map_packed(work, strings, n_jobs, spread=filled))

    @or_lazily
    def classify(
        self,
        strings: Iterable[Value],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
        n_jobs: int | None = None,
    ) -> Results:
        """The class, the status and the score of each string."""
        model = self.matching_n if match_n else self
        decider = model.decider(decide, max_distance)
        parts = model.map_packed(
            decider.decide, strings, n_jobs, decider.n_voters, Decisions.spread
        )
        return Results(Decisions.join(parts), self.classes, decider.rule, index_of(strings))

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.scorer.classes)

    @property
    def fields(self) -> list[str]:
        """The names of the fields of all classes, in the order in which they are written."""
        return list(self.extractor.names)

    @or_lazily
    def extract(
        self,
        strings: Iterable[Value],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
        details: bool = False,
        n_jobs: int | None = None,
    ) -> Fields:
        """`classify`, and the repaired text of each field. `details` is the default of frames.

        >>> model = loads('costs { substitute "0" -> "O": 0.5 }; S -> year:/20[0-9]{2}/ "-" [AB]')
        >>> fields = model.extract(["2O24-A", "20x4-B"])
        >>> list(fields["year"]), list(fields["ambiguous"])
        (['2024', None], [[], ['year']])
        """
        model = self.matching_n if match_n else self
        model.extractor.require_columns()
        return extract(model, model.decider(decide, max_distance), strings, details, n_jobs)

    @or_lazily
    def predict(
        self,
        strings: Iterable[Value],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
        n_jobs: int | None = None,
    ) -> Array:
        """The name of each string's class, or None where there is none."""
        return self.classify(
            strings, decide=decide, max_distance=max_distance, match_n=match_n, n_jobs=n_jobs
        ).labels

    @or_lazily
    def accepts(self, strings: Iterable[Value], *, n_jobs: int | None = None) -> Bools:
        """Whether each string (row) is in the language of each class (column)."""

        def work(batch: Packed, jobs: int | None) -> Bools:
            accepted = self.scorer.accepts(batch, jobs)
            if np.isnan(accepted).any():
                raise LimitError(UNDECIDED)
            return accepted > 0

        return self._scores(work, strings, n_jobs, for_null=False)

    @or_lazily
    def distances(self, strings: Iterable[Value], *, n_jobs: int | None = None) -> Floats:
        """The edit distance of each string to each class, whatever the limits. NaN is unknown."""
        return self._scores(self.scorer.distances, strings, n_jobs)

    @or_lazily
    def log_probabilities(self, strings: Iterable[Value], *, n_jobs: int | None = None) -> Floats:
        """ln P(string | class), summed over all derivations and through any `noise`."""
        self._warn_of_lost_mass()
        return self._scores(self.scorer.log_probabilities, strings, n_jobs)

    @or_lazily
    def memberships(self, strings: Iterable[Value], *, n_jobs: int | None = None) -> Floats:
        """The grade of each string in each class: 1 or 0 in a class that is not fuzzy."""
        return self._scores(self.scorer.grades, strings, n_jobs)

    def explain(
        self,
        string: Value,
        against: str | None = None,
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
    ) -> Explanation:
        """The decision for one string, with its cheapest repair and its parse tree.

        These are for the class `against`: by default the decided one, or else the nearest.

        >>> explanation = loads('costs { missing: 0.5 }; S -> "ab"+').explain("abaab")
        >>> explanation.cost, explanation.corrected, str(explanation.edits[0])
        (0.5, 'ababab', 'missing "b" at 3')
        """
        model = self.matching_n if match_n else self
        results = model.classify([string], decide=decide, max_distance=max_distance)
        if against is not None:
            return Explanation(
                string, results[0], model[against], rule=model.decider(decide, max_distance).rule
            )
        return next(model.explain_all([string], results))

    def evidence(self, string: String, against: str | None = None) -> Evidence:
        """The stretches that gave a string its class and not the next best, or that surprise."""
        from structpr.model.evidence import evidence_for

        return evidence_for(self, string, against)

    def explain_all(
        self,
        strings: Iterable[Value],
        results: Results | None = None,
        *,
        n_jobs: int | None = None,
    ) -> Iterator[Explanation]:
        """`explain` for each string. `results` are those of `classify`, if they are at hand."""
        listed = self.domain.listed(strings)
        results = self.classify(listed, n_jobs=n_jobs) if results is None else results
        return explanations(self, listed, results, n_jobs)

    def search(
        self,
        text: String,
        max_distance: float | None = None,
        *,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Hits:
        """Every place in a text where a class occurs. `SearchOptions` lists the options.

        >>> hits = loads('alphabet dna; class site = iupac "GAWTC"').search("ccGATTCaaGAGTC", 1)
        >>> [(hit.start, hit.end, hit.cost, hit.cigar) for hit in hits if hit.strand == "+"]
        [(2, 7, 0.0, '5='), (9, 14, 1.0, '2=1X2=')]
        """
        return self.search_many([text], max_distance, n_jobs=n_jobs, **options)

    @or_lazily
    def search_many(
        self,
        /,
        texts: Iterable[String],
        max_distance: float | None = None,
        *,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Hits:
        """`search` in several texts at once. A hit's `record` says in which it lies."""
        listed = with_empty_for_nulls(as_list(texts))
        return self._searcher(max_distance, options).search(listed, n_jobs)

    def search_stream(
        self,
        texts: Iterable[String],
        max_distance: float | None = None,
        *,
        n_jobs: int | None = None,
        **options: Any,
    ) -> Iterator[Hits]:
        """The hits of `search_many` in their order, some at a time, so that few are held."""
        listed = with_empty_for_nulls(as_list(texts))
        return self._searcher(max_distance, options).stream(listed, n_jobs)

    def _searcher(self, max_distance: float | None, options: dict[str, Any]) -> Searcher:
        from structpr.model.search import Searcher, SearchOptions

        chosen = SearchOptions.of(max_distance=max_distance, **options)
        if chosen not in self._searchers:
            self._searchers[chosen] = Searcher(self, chosen)
        return self._searchers[chosen]

    def conformance(
        self,
        traces: Iterable[String] | Frame | Records,
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        n_jobs: int | None = None,
    ) -> Cases:
        """For each trace of events its class, its cost, and where it first leaves every class."""
        return conformance(self, traces, n_jobs, decide=decide, max_distance=max_distance)

    def moore(self) -> MooreMachine:
        """The minimal Moore machine whose output is the first class that accepts."""
        dfas = [language.automaton().minimize() for language in self._languages.values()]
        return moore_machine(dfas, self.classes)

    def check(self) -> Report:
        """What `structpr check` finds: each class's type, warnings, and examples that fail."""
        from structpr.model.check import check

        return check(self)

    def dumps(self) -> str:
        """The text that `save` writes."""
        from structpr.dsl.writer import write_specification

        return write_specification(self.specification)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a `.spr` file that loads to the same model. Comments are not kept.

        Under the extension of another tool's format, this is `structpr.convert`.
        """
        from structpr.formats.outputs import write_atomically
        from structpr.model.conversion import convert

        if file_format(Path(path)) not in ("spr", None):
            convert(self, path)
            return
        from structpr.dsl.writer import write_specification

        beside = self.specification.with_bodies(lambda body: body.seen_from(Path(path).parent))
        with write_atomically(path) as file:
            file.write(write_specification(beside))

    def draw(self, path: str | PathLike[str], **options: Any) -> None:
        """Write the picture of `structpr draw`. `name` is its `--class`, and `form` its `--as`."""
        from structpr.model.pictures import draw_model

        draw_model(self, path, **options)

    def _repr_svg_(self) -> str | None:
        from structpr.model.pictures import model_svg

        return model_svg(self)
