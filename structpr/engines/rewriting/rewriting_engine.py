"""The engine for a class of type 1 or 0, which searches through sentential forms."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats, offsets_of
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.core.edits import Edit
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.engine import Task
from structpr.engines.finite.lattice import Tracer
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import DistanceSweeper
from structpr.engines.setup import Setup
from structpr.engines.string_engine import StringEngine
from structpr.grammar.expressions import Nonterminal, Terminal
from structpr.grammar.positions import Position
from structpr.grammar.rewriting import Found, Rewriting, search_budget
from structpr.grammar.rules import Grammar
from structpr.grammar.trees import Derivation, Form
from structpr.grammar.weights import weigh

# Prices, in steps of the limit `search`, of setting some members against a string: for starting,
# for each of their symbols, and for each pair of such a symbol and one of the string.
_SWEEP = 100
_SWEEP_A_SYMBOL = 1 / 20
_SWEEP_A_CELL = 1 / 1000
_WIDEST_FORM = 60  # to which the others are padded


@dataclass(frozen=True)
class NotedDerivation(Derivation):
    """One that says beside each form which rules were tried for it."""

    notes: Sequence[str] = ()

    def lines(self) -> Iterator[str]:
        lines = list(super().lines())
        width = min(_WIDEST_FORM, max(map(len, lines)))
        for line, note in zip(lines, self.notes, strict=True):
            yield f"{line:{width}}  # {note}" if note else line


class _Members(NamedTuple):
    forms: list[str]
    beyond: float  # the least length that a longer one may have
    work: float  # that it took to find them


class _Search:
    """The searches in one grammar. Each method takes one string, and may raise `LimitError`."""

    def __init__(self, engine: RewritingEngine, grammar: Grammar, uncertain: bool) -> None:
        self.setup = engine.setup
        self.loose = uncertain and grammar.alphabet.match_n
        self.weighted = engine.system(grammar)
        self.plain = engine.system(weigh(grammar, "plain"))
        self._members: dict[int, _Members] = {}

    def derive(self, system: Rewriting, one: Batch, budget: Budget) -> Found | None:
        """The best derivation. Under `match_n` it may be that of any member which matches."""
        if not self.loose:
            return system.derive(system.encode(one.symbols(0)), budget)
        members = self._members_up_to(len(one.codes), budget).forms
        distances = self._distances(members, one, replace(self.setup, costs=Costs()), 0, budget)
        matching = (form for form, away in zip(members, distances, strict=True) if away == 0)
        spelt = ([self.plain.atoms[ord(code)].example() for code in form] for form in matching)
        found = (system.derive(system.encode(symbols), budget) for symbols in spelt)
        return min(filter(None, found), key=lambda each: each.cost, default=None)

    def nearest(self, one: Batch, limit: float) -> tuple[float, str]:
        """Ever longer members are tried, until their missing symbols alone would cost too much."""
        budget = Budget("search", "the search for a nearest string")
        costs = self.setup.costs
        if found := self.derive(self.plain, one, budget):
            return 0.0, found.forms[-1]
        longest = size = len(one.codes)
        best = math.inf, ""
        while limit > 0 or 0 in costs.values:
            members = self._members_up_to(longest, budget)
            untried = [form for form in members.forms if longest in (size, len(form))]
            distances = self._distances(untried, one, self.setup, limit, budget)
            best = min([best, *zip(distances, untried, strict=True)])
            if members.beyond == math.inf:
                break
            longest = int(members.beyond)
            least = (longest - size) * costs.least("missing")
            if least >= best[0] or least > limit * (1 + TOLERANCE):
                break
        return best

    def _distances(
        self, members: list[str], one: Batch, setup: Setup, limit: float, budget: Budget
    ) -> list[float]:
        if not members:
            return []
        each = _SWEEP_A_SYMBOL + len(one.codes) * _SWEEP_A_CELL
        budget.spend(_SWEEP + len(self.plain.atoms) + sum(map(len, members)) * each)
        return list(DistanceSweeper(self.layout(members), setup).distances(one, limit, 1)[:, 0])

    def _members_up_to(self, longest: int, budget: Budget) -> _Members:
        """Known members are paid for again, so that a result does not change with its batch."""
        if longest in self._members:
            budget.spend(self._members[longest].work)
        else:
            before = budget.spent
            forms, beyond = self.plain.members(longest, budget)
            self._members[longest] = _Members(forms, beyond, budget.spent - before)
        return self._members[longest]

    def layout(self, members: list[str]) -> Layout:
        codes = np.array([ord(code) for member in members for code in member], np.uint32)
        strings = Batch(codes, offsets_of(np.array(list(map(len, members)))), ())
        chains = Layout.of_strings(strings, np.arange(len(members)), len(members))
        return replace(chains, positions=self._positions)

    @cached_property
    def _positions(self) -> list[Position]:
        """For each atom its symbols, with each uncertain one as all that it may stand for."""
        alphabet = self.setup.reading.alphabet
        codes = SymbolSet.listing(alphabet.codes if alphabet.name else ())
        meant = ([alphabet.codes[code] for code in atom & codes] for atom in self.plain.atoms)
        atoms = zip(self.plain.atoms, meant, strict=True)
        sets = (SymbolSet.union([atom - codes, *more]) for atom, more in atoms)
        spelt = {replace(x, written=None): x for x in self.plain.grammar.terminal_sets()}
        return [Position(spelt.get(each, each)) for each in sets]


class RewritingEngine(StringEngine):
    """Scores are NaN for a string whose search passes the limit `search`."""

    tasks = frozenset([Task.ACCEPT, Task.GRADE, Task.DISTANCE, Task.ALIGN, Task.DERIVE])

    @property
    def grammar(self) -> Grammar:
        return self.classes[0].grammar

    def system(self, grammar: Grammar) -> Rewriting:
        """What searches through the forms of its grammar, or of one with wider terminals."""
        return Rewriting(grammar)

    @cached_property
    def _certain(self) -> _Search:
        return _Search(self, self.grammar, uncertain=False)

    @cached_property
    def _uncertain(self) -> _Search:
        """Each terminal also derives the uncertain symbols all of whose meanings it allows."""
        grammar = self.grammar
        covered = grammar.alphabet.covered
        grammar = grammar.map_symbols(
            lambda x: replace(x, symbols=covered(x.symbols)) if isinstance(x, Terminal) else x
        )
        return _Search(self, grammar, uncertain=True)

    def _search_for(self, one: Batch) -> _Search:
        alphabet = self.classes[0].alphabet
        read = set(map(alphabet.canonical, one.symbols(0))) if alphabet.codes else set()
        certain = all(x in alphabet.universe and x not in alphabet.codes for x in read)
        return self._certain if certain else self._uncertain

    def _each(self, batch: Batch, score: Callable[[_Search, Batch], float]) -> Floats:
        known: dict[tuple[str, ...], float] = {}
        strings = [tuple(batch.symbols(index)) for index in range(len(batch))]
        for index, symbols in enumerate(strings):
            try:
                if symbols not in known:
                    one = batch.take(np.array([index]))
                    known[symbols] = score(self._search_for(one), one)
            except LimitError as error:
                warnings.warn(str(error), StructprWarning, stacklevel=2)
                known[symbols] = math.nan
        return np.array([[known[symbols] for symbols in strings]], float)

    def accepts(self, batch: Batch, n_jobs: int | None) -> Floats:
        return self._each(
            batch, lambda search, one: search.derive(search.plain, one, search_budget()) is not None
        )

    def grades(self, batch: Batch, n_jobs: int | None) -> Floats:
        def grade(search: _Search, one: Batch) -> float:
            found = search.derive(search.weighted, one, search_budget())
            return -found.cost if found else 0

        fuzzy = self.classes[0].weighting == "fuzzy"
        return self._each(batch, grade) if fuzzy else self.accepts(batch, n_jobs)

    def distances(self, batch: Batch, limit: float, n_jobs: int | None) -> Floats:
        return self._each(batch, lambda search, one: search.nearest(one, limit)[0])

    def repair(self, one: Batch, distance: float) -> list[Edit]:
        search = self._search_for(one)
        layout = search.layout([search.nearest(one, distance)[1]])
        return Tracer(layout, self.setup).alignment(one, distance)

    def derivations(self, one: Batch, count: int) -> list[Derivation]:
        (compiled,) = self.classes
        if count > 1:
            why = "is not context-free, so only its best derivation is found"
            raise InputError(f"the class {compiled.name} {why}")
        search = self._search_for(one)
        symbols = one.symbols(0)
        system = search.weighted
        found = search.derive(system, one, search_budget())
        if found is None:
            return []
        # An atom is shown as the input's first symbol of it.
        spelt = dict(zip(system.encode(symbols)[::-1], symbols[::-1], strict=True))
        names = {code: Nonterminal(name) for code, name in found.names.items()}
        forms: list[Form] = [
            tuple(names.get(c) or spelt.get(c) or system.atoms[ord(c)].example() for c in form)
            for form in found.forms[:-1]
        ]
        steps = list(zip([*forms, tuple(symbols)], [None, *found.rules], strict=True))
        score = None if compiled.weighting == "plain" else -found.cost
        if any(found.notes):
            return [NotedDerivation(compiled.alphabet, score, None, steps, found.notes)]
        return [Derivation(compiled.alphabet, score, None, steps)]
