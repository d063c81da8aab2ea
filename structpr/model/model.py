"""The classes of a grammar file together."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from structpr.automata.finite import MooreMachine
from structpr.automata.moore import moore_machine
from structpr.core.alphabet import String, nfc
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import Batch, as_list
from structpr.core.costs import exact_number
from structpr.core.decisions import Decisions
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.parallel import map_chunks, thread_count
from structpr.core.symbols import quote
from structpr.dsl.reader import read_specification
from structpr.dsl.settings import suggest
from structpr.grammar.definitions import DECISION_RULES, DecisionRule, Specification
from structpr.model.cluster import or_lazily
from structpr.model.conformance import Conformance, conformance
from structpr.model.explanation import Explanation
from structpr.model.files import file_format, read_file
from structpr.model.language import UNDECIDED, Language
from structpr.model.lint import lost_mass
from structpr.model.results import Results
from structpr.model.rule import Decider
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer

if TYPE_CHECKING:
    from structpr.model.check import Report
    from structpr.model.hits import Hits
    from structpr.model.search import Searcher, SearchOptions

Answer = TypeVar("Answer")

# Strings packed at a time: enough to fill lanes with equal lengths, few enough to stay in cache.
_CHUNK = 8192
_CHUNK_SCORES = 2_000_000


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
    column; given a Dask bag or dataframe, the answer is a lazy one of the same kind.
    `n_jobs` is the number of threads, by default one a core. `decide` and `max_distance`
    replace the file's settings for one call.
    """

    def __new__(cls, specification: Specification) -> Model:
        if specification.is_plain:
            return super().__new__(cls)
        from structpr.model.structures import StructureModel

        return super().__new__(StructureModel)

    def __init__(self, specification: Specification) -> None:
        self.specification, self.alphabet = specification, specification.alphabet
        definitions = {each.name: each for each in specification.classes}
        self._compiled = [
            Compiled(each, specification, definitions) for each in specification.classes
        ]
        self._scorer = Scorer(self._compiled)
        self._languages = {each.definition.name: Language(each) for each in self._compiled}
        self._unweighed = list(reversed(self._languages))  # whose consistency is yet to be checked
        self._searchers: dict[SearchOptions, Searcher] = {}
        self._deciders: dict[tuple[str | None, float | None], Decider] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.specification,)

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.classes[:8])}{', ...' * (len(self.classes) > 8)}>"

    @cached_property
    def classes(self) -> list[str]:
        """The classes' names, in file order."""
        return list(self._languages)

    def __getitem__(self, name: str) -> Language:
        if nfc(name) not in self._languages:
            listed = f"the classes are {', '.join(self.classes):.200}"
            raise UnknownClassError(
                f"there is no class {quote(name)}; {suggest(name, self.classes) or listed}"
            )
        return self._languages[nfc(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._languages)

    def __len__(self) -> int:
        return len(self._languages)

    @cached_property
    def matching_n(self) -> Model:
        """The same model, in which an uncertain symbol matches where some of its meanings would."""
        return Model(replace(self.specification, alphabet=replace(self.alphabet, match_n=True)))

    def decider(
        self, decide: DecisionRule | None = None, max_distance: float | None = None
    ) -> Decider:
        """The decision rule, as `.rule`, with its parameters. Warns of settings that it ignores."""
        if (decide, max_distance) not in self._deciders:
            if decide not in (None, *DECISION_RULES):
                raise InputError(f"decide is one of {', '.join(DECISION_RULES)}; not {decide!r}")
            if max_distance is not None:
                exact_number(max_distance, "the maximum distance")
            decider = Decider(self.specification, self._compiled, decide, max_distance)
            for diagnostic in decider.ignored():
                _warn(diagnostic)
            if decider.rule == "bayes" and self.alphabet.match_n:
                raise InputError(
                    "--match-n (`match_n`) does not apply: "
                    "`decide bayes` sums over what a code may stand for"
                )
            if decider.rule == "bayes":
                self._warn_of_lost_mass()
            self._deciders[decide, max_distance] = decider
        return self._deciders[decide, max_distance]

    def _warn_of_lost_mass(self) -> None:
        while self._unweighed:
            for diagnostic in lost_mass(self[self._unweighed.pop()]):
                _warn(diagnostic)

    def _map(
        self,
        work: Callable[[Batch, int | None], Answer],
        strings: Iterable[String],
        n_jobs: int | None,
    ) -> list[Answer]:
        """Work on chunks. Many chunks share the threads; a few each take all threads in turn."""
        listed, alphabet = as_list(strings), self.alphabet
        size = max(256, min(_CHUNK, _CHUNK_SCORES // len(self) // 256 * 256))
        starts = range(0, max(1, len(listed)), size)
        outer, inner = (n_jobs, 1) if len(starts) >= 4 * thread_count(n_jobs) else (1, n_jobs)
        if outer != 1:  # so that the engines are built once, not by every thread
            work(Batch.read([], alphabet), 1)
        return list(
            map_chunks(
                lambda at: work(Batch.read(listed[at : at + size], alphabet), inner), starts, outer
            )
        )

    @or_lazily
    def classify(
        self,
        strings: Iterable[String],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        match_n: bool = False,
        n_jobs: int | None = None,
    ) -> Results:
        """The class, the status and the score of each string."""
        if match_n:
            return self.matching_n.classify(
                strings, decide=decide, max_distance=max_distance, n_jobs=n_jobs
            )
        decider = self.decider(decide, max_distance)
        parts = self._map(
            lambda batch, jobs: decider.decide(self._scorer, batch, jobs), strings, n_jobs
        )
        return Results(Decisions.join(parts), self.classes, decider.rule)

    @or_lazily
    def predict(
        self,
        strings: Iterable[String],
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
    def accepts(self, strings: Iterable[String], *, n_jobs: int | None = None) -> Bools:
        """Whether each string (row) is in the language of each class (column)."""

        def work(batch: Batch, jobs: int | None) -> Bools:
            accepted = self._scorer.accepts(batch, jobs)
            if np.isnan(accepted).any():
                raise LimitError(UNDECIDED)
            return accepted > 0

        return np.concatenate(self._map(work, strings, n_jobs))

    @or_lazily
    def distances(self, strings: Iterable[String], *, n_jobs: int | None = None) -> Floats:
        """The edit distance of each string to each class, whatever the limits. NaN is unknown."""
        return np.concatenate(self._map(self._scorer.distances, strings, n_jobs))

    @or_lazily
    def log_probabilities(self, strings: Iterable[String], *, n_jobs: int | None = None) -> Floats:
        """ln P(string | class), summed over all derivations and through any `noise`."""
        self._warn_of_lost_mass()
        return np.concatenate(self._map(self._scorer.log_probabilities, strings, n_jobs))

    @or_lazily
    def memberships(self, strings: Iterable[String], *, n_jobs: int | None = None) -> Floats:
        """The grade of each string in each class: 1 or 0 in a class that is not fuzzy."""
        return np.concatenate(self._map(self._scorer.memberships, strings, n_jobs))

    def explain(
        self,
        string: String,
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
        if match_n:
            return self.matching_n.explain(
                string, against, decide=decide, max_distance=max_distance
            )
        results = self.classify([string], decide=decide, max_distance=max_distance)
        if against is not None:
            return Explanation(string, results[0], self[against])
        return next(self.explain_all([string], results))

    def explain_all(
        self,
        strings: Iterable[String],
        results: Results | None = None,
        *,
        n_jobs: int | None = None,
    ) -> Iterator[Explanation]:
        """`explain` for each string. `results` are those of `classify`, if they are at hand."""
        strings = as_list(strings)
        results = self.classify(strings, n_jobs=n_jobs) if results is None else results
        undecided = [strings[row] for row in np.flatnonzero(results.decisions.winner < 0)]
        distances: Iterator[Floats] = iter(
            self.distances(undecided, n_jobs=n_jobs) if undecided else ()
        )
        for string, result in zip(strings, results, strict=True):
            if result.label is None:
                row = next(distances)
                nearest = int(np.argsort(row, kind="stable")[0])  # which puts NaN last
                yield Explanation(string, result, self[self.classes[nearest]], float(row[nearest]))
            else:
                cost = {"nearest": result.score, "exact": 0.0}.get(results.rule)
                cost = None if self.specification.linkage == "average" else cost
                yield Explanation(string, result, self[result.label], cost)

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
        from structpr.model.search import Searcher, SearchOptions

        chosen = SearchOptions.of(max_distance=max_distance, **options)
        if chosen not in self._searchers:
            model = self.matching_n if chosen.match_n else self
            languages = [model[name] for name in dict.fromkeys(chosen.classes or self.classes)]
            self._searchers[chosen] = Searcher(model.specification, languages, chosen)
        return self._searchers[chosen].search(texts, n_jobs)

    def conformance(
        self,
        traces: Iterable[String],
        *,
        decide: DecisionRule | None = None,
        max_distance: float | None = None,
        n_jobs: int | None = None,
    ) -> list[Conformance]:
        """For each trace of events its class, its cost, and where it first leaves every class."""
        return conformance(self, traces, n_jobs, decide=decide, max_distance=max_distance)

    def moore(self) -> MooreMachine:
        """The minimal Moore machine whose output is the first class that accepts."""
        dfas = [language.automaton().minimize() for language in self._languages.values()]
        return moore_machine(dfas, self.classes)

    def check(self) -> Report:
        """What `structpr check` finds: each class's type, warnings, and examples that fail."""
        from structpr.model.check import check

        return check(self, Decider(self.specification, self._compiled))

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
        with write_atomically(path) as file:
            file.write(self.dumps())

    def draw(self, path: str | PathLike[str], **options: Any) -> None:
        """Write the picture of `structpr draw`. `name` is its `--class`, and `form` its `--as`."""
        from structpr.model.pictures import draw_model

        draw_model(self, path, **options)

    def _repr_svg_(self) -> str | None:
        from structpr.model.pictures import model_svg

        return model_svg(self)
