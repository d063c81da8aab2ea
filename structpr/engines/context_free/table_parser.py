"""Exact matching of a deterministic class on its LALR(1) table."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from structpr.automata.lr import LRAutomaton
from structpr.automata.parse_tables import BottomUp
from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
from structpr.core.errors import LimitError
from structpr.core.limits import Budget, limit
from structpr.core.partition import Partition
from structpr.engines.setup import Setup
from structpr.grammar.lookahead import STEP, TokenGrammar
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.positions import Position

# The steps of the limit `search` that a table may take to build: at least, and for each symbol that
# the general parser would have to read otherwise. After a try in vain, the symbols must grow.
_LEAST_STEPS = 4000
_STEPS_A_SYMBOL = 1 / 20
_GROWTH = 4
_STACK_BYTES = 4


class TableParser:
    def __init__(self, parser: BottomUp, setup: Setup) -> None:
        """The parser must have no conflict."""
        from structpr.kernels.context_free.shift_reduce import REJECT, Actions

        self.parser = parser
        self.alphabet = setup.reading.alphabet
        grammar = parser.grammar
        states = parser.automaton.states
        self.partition = Partition(grammar.tokens)
        stranger = grammar.end + 1  # the token of the symbols that no rule has
        self.width = stranger + 1
        self.tokens = np.full(self.partition.size, stranger, np.int32)
        for token, symbols in enumerate(grammar.tokens):
            self.tokens[self.partition.atoms_of(symbols)] = token
        self._recent: tuple[Sequence[str], Array] | None = None
        self.columns = {symbol: column for column, symbol in enumerate(grammar.nonterminals)}
        pairs = [(0, 0)]  # No reduction looks below the start.
        for below, state in enumerate(states):
            pairs += ((below, top) for top in {*state.shifts.values(), *state.gotos.values()})
        self.rows = {pair: row * self.width for row, pair in enumerate(pairs)}
        grammar.budget.spend((len(pairs) * self.width + len(states) * len(self.columns)) * STEP / 8)
        entries = np.full((len(pairs) * self.width, 3), REJECT, np.int32)
        for (below, top), row in self.rows.items():
            for token in (*states[top].shifts, *parser.cells[top]):
                entries[row + token] = self._entry(below, top, token)
        gotos = np.zeros((len(states), len(self.columns)), np.int32)
        for below, state in enumerate(states):
            for symbol, top in state.gotos.items():
                gotos[below, self.columns[symbol]] = self.rows[below, top]
        actions, kept, onward = np.ascontiguousarray(entries.T)
        self.table = Actions(actions, kept, onward, gotos.ravel(), grammar.end)

    def _entry(self, below: int, top: int, token: int) -> tuple[int, int, int]:
        """The first action that is no reduction of one symbol, as `Actions` holds it."""
        from structpr.kernels.context_free.shift_reduce import ACCEPT, EMPTY, REJECT, SHIFT

        grammar = self.parser.grammar
        states = self.parser.automaton.states
        while True:
            grammar.budget.spend(STEP)
            kept = top * len(self.columns)
            if token in states[top].shifts:
                return SHIFT, kept, self.rows[top, states[top].shifts[token]]
            if token not in self.parser.cells[top]:
                return REJECT, 0, 0
            ((production, size),) = self.parser.cells[top][token]
            head = grammar.productions[production].head
            if production == 0:
                return ACCEPT, 0, 0
            if size == 0:
                return EMPTY, kept, self.rows[top, states[top].gotos[head]]
            if size > 1:
                return size, 0, self.columns[head]
            top = states[below].gotos[head]

    def accepts(self, batch: Batch) -> Floats:
        """NaN for a string whose stack would pass the limit `chart`."""
        from structpr.kernels.context_free.shift_reduce import recognise

        recent = self._recent
        if recent is None or recent[0] is not batch.vocabulary:
            atoms = self.partition.lookup(batch.vocabulary, self.alphabet)
            self._recent = recent = batch.vocabulary, self.tokens[atoms]
        deepest = min(max(1, limit("chart") // _STACK_BYTES), 2**62)
        return recognise(self.table, batch.codes, batch.offsets, recent[1], deepest)


class TableSeeker:
    """Builds the table of a class once its strings have become worth that."""

    def __init__(self, plain: PlainGrammar, setup: Setup) -> None:
        self.plain = plain
        self.setup = setup
        self.found: TableParser | None = None
        self.n_symbols = 0  # that have been asked about
        self.next_try = setup.thresholds.least_table_symbols

    def parser_for(self, batch: Batch) -> TableParser | None:
        if self.found is None:
            self.n_symbols += len(batch.codes)
            if self.n_symbols >= self.next_try:
                self.next_try = (self.n_symbols + 1) * _GROWTH
                with suppress(LimitError):
                    self._build()
        return self.found

    def _build(self) -> None:
        steps = min(limit("search"), _LEAST_STEPS + self.n_symbols * _STEPS_A_SYMBOL)
        observed = [Position(self.setup.reading.matching(each)) for each in self.plain.positions]
        plain = replace(self.plain, positions=observed).trimmed()
        budget = Budget("search", "the table", share=0, free=steps)
        parser = BottomUp(LRAutomaton(TokenGrammar(plain, budget))) if plain.productions else None
        if parser and parser.is_deterministic:
            self.found = TableParser(parser, self.setup)
        else:
            self.next_try = np.inf
