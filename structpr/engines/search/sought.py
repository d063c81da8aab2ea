"""A class as a search sees it: with its anchors, its lazy repeats and its bounds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from structpr.automata.construct import from_grammar
from structpr.automata.finite import Automaton
from structpr.classes.linking import parts_of
from structpr.core.costs import Costs
from structpr.engines.compiled import Compiled
from structpr.engines.edits.writing import AutomatonWriting
from structpr.engines.engine import Task
from structpr.engines.search.rows import Row
from structpr.engines.setup import Setup
from structpr.grammar.analysis import left_recursive_parts, useful
from structpr.grammar.anchors import anchors_of
from structpr.grammar.expressions import Anchor, Nonterminal, Terminal, concatenate
from structpr.grammar.rules import Grammar, Rule


@dataclass(frozen=True)
class Sought:
    compiled: Compiled
    limit: float  # the greatest distance
    window: int | None  # the longest match, if it is parsed
    min_score: float  # of a stochastic class, in bits
    background: Mapping[str, float] | None
    edited: Compiled | None = None  # with its edits written out, if its parts need that
    p_value: float | None = None  # the greatest that a match of a matrix may have
    row: Row | None = None  # the one row of a motif that stands for it, to align a hit

    @property
    def writing(self) -> AutomatonWriting | None:
        """What writes out the long edits of its automata, unless that has been done."""
        is_needed = self.compiled.long_edit and not self.edited
        return AutomatonWriting.of(self.compiled.setup) if is_needed else None

    @property
    def is_written_out(self) -> bool:
        return bool(self.edited or self.compiled.long_edit)

    @property
    def setup(self) -> Setup:
        """That under which matches are scored."""
        return (self.writing or self.edited or self.compiled).setup

    @cached_property
    def floor(self) -> Costs:
        """Short edits under which no match costs more, whatever part they lie in."""
        compiled = self.compiled
        tables = compiled.setup.costs, *(each.costs for each in compiled.pricing_parts)
        shares = [share for table in tables if table for share in table.shares()]
        return Costs.of([*self.setup.costs.entries, *shares]).cheapest()

    @cached_property
    def _anchored(self) -> Grammar | None:
        return self.compiled.body.anchored

    @property
    def grammar(self) -> Grammar:
        return self._anchored or self.compiled.grammar

    @cached_property
    def anchors(self) -> list[Anchor]:
        return anchors_of(self._anchored.rules[0].right) if self._anchored else []

    @cached_property
    def is_lazy(self) -> bool:
        parts = parts_of(self.compiled.definition, self.compiled.file.by_name)
        return any(part.body.is_lazy for part in parts)

    @property
    def task(self) -> Task:
        """Only a parser gives odds, keeps to a window, and orders lazy left-recursive rules."""
        compiled = self.compiled
        if compiled.weighting == "stochastic" or (compiled.type.number == 2 and self.window):
            return Task.WINDOWED_SEARCH
        if self.is_lazy and compiled.is_finite_state and left_recursive_parts(useful(self.grammar)):
            return Task.WINDOWED_SEARCH
        return Task.SEARCH

    def automaton(self) -> Automaton:
        """Of the class where all its anchors hold."""
        if self.row is not None:
            rule = Rule((Nonterminal("S"),), concatenate(map(Terminal, self.row)))
            return from_grammar(Grammar((rule,), "S", self.compiled.alphabet), "plain")
        if any(anchor.word for anchor in self.anchors):
            return from_grammar(self.grammar, "plain")
        return self.compiled.automaton("plain")
