"""Automata over numbered symbols, and their sweep under a table of costs by position."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.finite import Automaton
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import Expression, Nonterminal, Terminal
from structpr.grammar.rules import Grammar, Rule
from structpr.parsing.channels import LABEL_ROWS, exact_channel
from structpr.parsing.layout import Layout

NUMBERED = Alphabet(words=True)


def numbered(number: int) -> Terminal:
    return Terminal(SymbolSet.of(f"#{number}"))


def number_of(label: SymbolSet) -> int:
    return int(next(iter(label))[1:])


def row_automaton(row: Expression) -> Automaton:
    """The automaton, without empty arcs, of an expression over `numbered` terminals."""
    return from_grammar(Grammar((Rule((Nonterminal("S"),), row),), "S", NUMBERED)).remove_epsilon()


def arcs_of(automaton: Automaton) -> list[list[tuple[int, int]]]:
    """For each state of such an automaton, the number and the target of each arc."""
    numbers = list(map(number_of, automaton.labels))
    arcs: list[list[tuple[int, int]]] = [[] for _ in range(automaton.n_states)]
    columns = automaton.source.tolist(), automaton.label.tolist(), automaton.target.tolist()
    for source, label, target in zip(*columns, strict=True):
        arcs[source].append((numbers[label], target))
    return arcs


class TableSweeper:
    """Least edit costs to automata over `numbered` terminals, where no two positions are alike."""

    def __init__(self, automata: Sequence[Automaton]) -> None:
        from structpr.kernels.lanes import Ring

        self.layout = Layout.of_automata(automata)
        self.numbers = np.array(list(map(number_of, self.layout.labels)), int)
        self.ring = Ring.of("min_plus", np.float64, scalar=True)
        self.channel = exact_channel(self.layout.labels, NUMBERED, MIN_PLUS)

    def price(self, missing: Floats) -> None:
        """Set what it costs to miss each terminal, by its number."""
        channel = replace(self.channel, missing=missing[self.numbers])
        self.program = self.layout.program(channel, self.ring)

    def distances(self, read: Floats, extra: Floats, offsets: Array) -> Floats:
        """Shape (strings, automata), from `read[position, terminal]` and `extra[position]`."""
        from structpr.kernels.attributes import sweep_table

        table = np.empty((len(extra) + 1, LABEL_ROWS + len(self.numbers)))
        table[0], table[:, 0], table[1:, 1] = np.inf, np.inf, extra
        table[1:, LABEL_ROWS:] = read[:, self.numbers]
        scores = np.full((len(offsets) - 1, self.layout.n_outputs), np.inf)
        sweep_table(self.ring, self.program, table.ravel(), offsets, scores)
        return scores
