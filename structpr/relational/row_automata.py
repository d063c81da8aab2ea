"""Automata over numbered things, swept under a table of costs for each place of the input."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.automata.finite import Automaton
from structpr.core.alphabet import Alphabet
from structpr.core.arrays import Array, Floats
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import POSITION_ROWS, exact_channel
from structpr.engines.finite.layout import Layout
from structpr.engines.reading import Reading
from structpr.grammar.expressions import Expression, Nonterminal, Terminal
from structpr.grammar.positions import Position
from structpr.grammar.rules import Grammar, Rule


def numbered(number: int) -> Terminal:
    """The terminal that stands for a state of a tree automaton, or for an item of a rule."""
    return Terminal(SymbolSet((number, number + 1)))


def number_of(position: Position) -> int:
    return position.symbols.bounds[0]


def row_automaton(row: Expression) -> Automaton:
    """The automaton, without empty arcs, of an expression over `numbered` terminals."""
    return from_grammar(Grammar((Rule((Nonterminal("S"),), row),), "S")).remove_epsilon()


def arcs_of(automaton: Automaton) -> list[list[tuple[int, int]]]:
    """For each state of such an automaton, the number and the target of each arc."""
    numbers = list(map(number_of, automaton.label_positions))
    arcs: list[list[tuple[int, int]]] = [[] for _ in range(automaton.n_states)]
    columns = automaton.source.tolist(), automaton.label.tolist(), automaton.target.tolist()
    for source, label, target in zip(*columns, strict=True):
        arcs[source].append((numbers[label], target))
    return arcs


class TableSweeper:
    """Least edit costs to some automata, where no two places of the input cost alike.

    `column` gives the index that a position has in the tables of costs.
    """

    def __init__(self, automata: Sequence[Automaton], column: Callable[[Position], int]) -> None:
        from structpr.kernels.lanes import Ring

        self.layout = Layout.of_automata(automata)
        self.columns = np.array(list(map(column, self.layout.positions)), int)
        self.ring = Ring.of("min_plus", np.float64, scalar=True)
        self.channel = exact_channel(self.layout.positions, Reading(Alphabet()), MIN_PLUS)

    def price(self, missing: Floats) -> None:
        """Set what it costs to miss each position."""
        channel = replace(self.channel, missing=missing[self.columns])
        self.program = self.layout.program(channel, self.ring)

    def distances(self, read: Floats, extra: Floats, offsets: Array) -> Floats:
        """Shape (strings, automata), from `read[place, position]` and `extra[place]`."""
        from structpr.kernels.relational.guards import sweep_table

        table = np.empty((len(extra) + 1, POSITION_ROWS + len(self.columns)))
        table[0] = table[:, 0] = np.inf
        table[1:, 1] = extra
        table[1:, POSITION_ROWS:] = read[:, self.columns]
        scores = np.full((len(offsets) - 1, self.layout.n_outputs), np.inf)
        sweep_table(self.ring, self.program, table.ravel(), offsets, scores)
        return scores
