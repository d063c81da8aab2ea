"""Scores and derivations for a class of type 1 or 0, by bounded search."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from structpr.core.arrays import Floats, offsets_of
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.decisions import TOLERANCE
from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError, InputError, LimitError, StructprWarning
from structpr.core.limits import Budget
from structpr.grammar.expressions import Nonterminal
from structpr.grammar.rewriting import Found, Rewriting, search_budget
from structpr.grammar.rules import Grammar
from structpr.grammar.trees import Derivation, Form
from structpr.grammar.weights import weigh
from structpr.parsing.alignment import Edit
from structpr.parsing.layout import Layout
from structpr.parsing.sweeping import DistanceSweeper
from structpr.parsing.tracing import Tracer

# Prices, in steps of the limit `search`, of setting some members against a string: for starting,
# for each of their symbols, and for each pair of such a symbol and one of the string.
_SWEEP, _SWEEP_A_SYMBOL, _SWEEP_A_CELL = 100, 1 / 20, 1 / 1000


class _Members(NamedTuple):
    forms: list[str]
    beyond: float  # the least length that a longer one may have
    work: float  # that it took to find them


class General:
    """Scores are NaN for a string whose search passes the limit `search`."""

    def __init__(self, name: str, grammar: Grammar, costs: Costs) -> None:
        self.name, self.grammar, self.costs = name, grammar, costs
        self.weighted, self.system = Rewriting(grammar), Rewriting(weigh(grammar, "plain"))
        self._members: dict[int, _Members] = {}

    def _each(self, batch: Batch, score: Callable[[Batch], float]) -> Floats:
        known: dict[tuple[str, ...], float] = {}
        strings = [tuple(batch.symbols(index)) for index in range(len(batch))]
        for index, symbols in enumerate(strings):
            try:
                if symbols not in known:
                    known[symbols] = score(batch.take(np.array([index])))
            except LimitError as error:
                warnings.warn(str(error), StructprWarning, stacklevel=2)
                known[symbols] = math.nan
        return np.array([known[symbols] for symbols in strings], float)

    def _derive(self, system: Rewriting, one: Batch) -> Found | None:
        return system.derive(system.encode(one.symbols(0)), search_budget())

    def accepts(self, batch: Batch, _: int | None) -> Floats:
        return self._each(batch, lambda one: self._derive(self.system, one) is not None)

    def memberships(self, batch: Batch, n_jobs: int | None) -> Floats:
        if self.grammar.weighting != "fuzzy":
            return self.accepts(batch, n_jobs)
        return self._each(
            batch, lambda one: -found.cost if (found := self._derive(self.weighted, one)) else 0
        )

    def log_probabilities(self, *_: object) -> Floats:
        wide = next(rule for rule in self.grammar.rules if len(rule.left) > 1)
        message = (
            f"the class {self.name} is not context-free, "
            "so the probability of a string cannot be computed"
        )
        mend = (
            "its weights give best derivations and samples; "
            "classify with `decide exact` or `decide nearest`"
        )
        raise GrammarError([Diagnostic("probability", message, wide.span, mend)])

    def derivations(self, batch: Batch, count: int) -> list[Derivation]:
        if count > 1:
            raise InputError(
                f"the class {self.name} is not context-free, so only its best derivation is found"
            )
        found, symbols = self._derive(self.weighted, batch), batch.symbols(0)
        if found is None:
            return []
        system = self.weighted
        # An atom is shown as the input's first symbol of it.
        spelt = dict(zip(system.encode(symbols)[::-1], symbols[::-1], strict=True))
        shown: dict[str, str | Nonterminal] = {
            code: Nonterminal(name) for name, code in system.codes.items()
        }
        forms: list[Form] = [
            tuple(shown.get(c) or spelt.get(c) or system.atoms[ord(c)].example() for c in form)
            for form in found.forms[:-1]
        ]
        steps = list(zip([*forms, tuple(symbols)], [None, *found.rules], strict=True))
        score = None if self.grammar.weighting == "plain" else -found.cost
        return [Derivation(self.grammar.alphabet, score, None, steps)]

    def distances(self, batch: Batch, limit: float, _: int | None) -> Floats:
        return self._each(batch, lambda one: self._nearest(one, limit)[0])

    def alignment(self, batch: Batch, distance: float) -> list[Edit]:
        layout = self._layout([self._nearest(batch, distance)[1]])
        return Tracer(layout, self.costs, self.grammar.alphabet).alignment(batch, distance)

    def _nearest(self, one: Batch, limit: float) -> tuple[float, str]:
        """Ever longer members are tried, until their missing symbols alone would cost too much."""
        budget = Budget("search", "the search for a nearest string")
        if found := self.system.derive(self.system.encode(one.symbols(0)), budget):
            return 0.0, found.forms[-1]
        missing = self.costs.least("missing")
        size = len(one.codes)
        longest = size
        best = math.inf, ""
        while limit > 0 or 0 in self.costs.values:
            members = self._members_up_to(longest, budget)
            untried = [form for form in members.forms if longest in (size, len(form))]
            if untried:
                each = _SWEEP_A_SYMBOL + size * _SWEEP_A_CELL
                budget.spend(_SWEEP + len(self.system.atoms) + sum(map(len, untried)) * each)
                sweeper = DistanceSweeper(self._layout(untried), self.costs, self.grammar.alphabet)
                distances = sweeper.distances(one, limit, 1)[:, 0].tolist()
                best = min(best, *zip(distances, untried, strict=True))
            if members.beyond == math.inf:
                break
            longest = int(members.beyond)
            least = (longest - size) * missing
            if least >= best[0] or least > limit * (1 + TOLERANCE):
                break
        return best

    def _members_up_to(self, longest: int, budget: Budget) -> _Members:
        """Known members are paid for again, so that a result does not change with its batch."""
        if longest in self._members:
            budget.spend(self._members[longest].work)
        else:
            before = budget.spent
            forms, beyond = self.system.members(longest, budget)
            self._members[longest] = _Members(forms, beyond, budget.spent - before)
        return self._members[longest]

    def _layout(self, members: list[str]) -> Layout:
        codes = np.array([ord(code) for member in members for code in member], np.uint32)
        strings = Batch(codes, offsets_of(np.array(list(map(len, members)))), ())
        return replace(
            Layout.of_strings(strings, np.arange(len(members)), len(members)),
            labels=self.system.atoms,
        )
