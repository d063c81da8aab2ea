"""Classes as motifs: a few rows, each with a set of symbols for each place."""

from collections.abc import Iterable
from itertools import chain, product
from typing import TypeAlias

from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    row_of,
)
from structpr.grammar.rules import Grammar

Row: TypeAlias = tuple[SymbolSet, ...]

_MOST_ROWS = 256
# A class with a long list may have so many rows for each entry, as for `word "s"?`.
_ROWS_AN_ENTRY = 4
_LONGEST_ROW = 10_000
_MOST_SYMBOLS = 8_000_000  # of all rows
_MOST_COPIES = 1000
_DEEPEST = 50


class _NoMotifError(Exception):
    """The class has a loop or an anchor, or too many or too long rows."""


def _plain_grammar(compiled: Compiled) -> Grammar | None:
    """The grammar of a class whose rules say all about it."""
    if compiled.body.beyond or compiled.weighting != "plain" or compiled.type.number < 2:
        return None
    return compiled.grammar


def motif_rows(compiled: Compiled) -> list[Row]:
    """The rows whose strings are those of a class, or none if it is no motif."""
    grammar = _plain_grammar(compiled)
    if grammar is None:
        return []
    most = max(_MOST_ROWS, _ROWS_AN_ENTRY * grammar.widest)
    try:
        return _Expansion(grammar, most).rows(Nonterminal(grammar.start), 0)
    except _NoMotifError:
        return []


def factor_rows(compiled: Compiled) -> list[Row]:
    """The rows of the motif in a class `.* motif .*`, or none if it has another form."""
    grammar = None if len(compiled.body.etalons) > 1 else _plain_grammar(compiled)
    if grammar is None or len(rules := grammar.by_head.get(grammar.start, [])) != 1:
        return []
    items = row_of(rules[0].right)
    anything = Repeat(Terminal(compiled.alphabet.universe), 0, None)
    if len(items) < 3 or not items[0] == items[-1] == anything:
        return []
    try:
        return _Expansion(grammar, _MOST_ROWS).rows(Concatenation(items[1:-1]), 0)
    except _NoMotifError:
        return []


class _Expansion:
    def __init__(self, grammar: Grammar, most_rows: int) -> None:
        self.grammar = grammar
        self.most_rows = most_rows
        self.known: dict[str, list[Row]] = {}

    def rows(self, item: Expression, depth: int) -> list[Row]:
        if depth > _DEEPEST:
            raise _NoMotifError
        match item:
            case Terminal(symbols):
                return [(symbols,)]
            case Concatenation(items):
                row = tuple(each.symbols for each in items if isinstance(each, Terminal))
                if len(row) == len(items) <= _LONGEST_ROW:
                    return [row]
                return self._joined(self.rows(each, depth + 1) for each in items)
            case Choice(items):
                return self._united(self.rows(each, depth + 1) for each in items)
            case Repeat(inner, least, int(most), False) if most <= _MOST_COPIES:
                rows = self.rows(inner, depth + 1)
                counts = range(least, most + 1)
                return self._united(self._joined([rows] * count) for count in counts)
            case Nonterminal(name):
                if name not in self.known:
                    rules = self.grammar.by_head.get(name, ())
                    options = (self.rows(rule.right, depth + 1) for rule in rules)
                    self.known[name] = self._united(options)
                return self.known[name]
        raise _NoMotifError

    def _united(self, options: Iterable[list[Row]]) -> list[Row]:
        rows: list[Row] = []
        for option in options:
            rows += option
            if len(rows) > self.most_rows:
                raise _NoMotifError
        return rows

    def _joined(self, parts: Iterable[list[Row]]) -> list[Row]:
        """One row of each part after another. The size is known before any is built."""
        taken = []
        n_rows, n_symbols, longest = 1, 0, 0
        for part in parts:
            n_symbols = len(part) * n_symbols + n_rows * sum(map(len, part))
            n_rows *= len(part)
            longest += max(map(len, part), default=0)
            if n_rows > self.most_rows or n_symbols > _MOST_SYMBOLS or longest > _LONGEST_ROW:
                raise _NoMotifError
            taken.append(part)
        return [tuple(chain.from_iterable(rows)) for rows in product(*taken)]
