"""Guarded terminals as plain ones, over *kinds* of symbols.

A terminal is the set of the kinds that meet it, together with a symbol of its own that stands for
the ideal one in edits.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.costs import Costs, Entry, Number
from structpr.core.symbols import SymbolSet
from structpr.grammar.definitions import ClassDefinition, Specification
from structpr.grammar.expressions import Nonterminal, Symbol, Terminal
from structpr.grammar.marks import guard_of
from structpr.grammar.rules import Grammar
from structpr.parsing.channels import CostTable
from structpr.parsing.compiled import Compiled
from structpr.parsing.structures.measured import Guarded, Measured
from structpr.parsing.structures.rows import NUMBERED, numbered


class Pricing:
    """What edits cost at some terminals, counted in the unit of `table`."""

    def __init__(self, terminals: Sequence[Guarded], costs: Costs) -> None:
        self.table = CostTable(costs, [each.symbols for each in terminals])

    @cached_property
    def by_atom(self) -> tuple[Floats, Floats]:
        """What it costs to miss each terminal, and to observe each atom where it does not fit."""
        table = self.table
        ideals = [table.partition.atoms_of(label) for label in table.labels]
        wrong = np.empty((table.partition.size, len(ideals)))
        for column, atoms in zip(wrong.T, ideals, strict=True):
            column[:] = table.substitute[table.group[atoms]].min(axis=0, initial=np.inf)[
                table.group
            ]
        return np.array([table.missing[atoms].min(initial=np.inf) for atoms in ideals]), wrong

    def prices(self, examples: list[str], fits: Bools) -> tuple[Floats, Floats]:
        """For some symbols, the cost of reading each as each terminal, and as an extra one."""
        atoms = list(map(self.table.partition.atom_of, examples))
        return np.where(fits, 0.0, self.by_atom[1][atoms]), self.table.extra[atoms]

    def entries(self, read: Floats, extra: Floats) -> Iterator[Entry]:
        """The costs over kinds that have these `prices`."""

        def exact(units: float) -> Number:
            return Fraction(units) * self.table.unit if units < math.inf else math.inf

        ideals = [numbered(number).symbols for number in range(read.shape[1])]
        yield from (Entry("missing", math.inf), Entry("substitute", math.inf))
        for value in np.unique(extra).tolist():
            yield Entry("extra", exact(value), None, _kinds(extra == value))
        for ideal, missing, column in zip(ideals, self.by_atom[0].tolist(), read.T, strict=True):
            yield Entry("missing", exact(missing), ideal)
            order = np.argsort(column, kind="stable")
            values, firsts = np.unique(column[order], return_index=True)
            for value, kinds in zip(values.tolist(), np.split(order, firsts[1:]), strict=False):
                yield Entry("substitute", exact(value), ideal, _kinds(kinds))


def plain_terminals(terminals: Sequence[Guarded], fits: Bools) -> dict[Guarded, Terminal]:
    """`fits` has the shape (kinds, terminals)."""
    return {
        each: Terminal(numbered(number).symbols | _kinds(fits[:, number]))
        for number, each in enumerate(terminals)
    }


def over(skeleton: Grammar, terminals: dict[Guarded, Terminal]) -> Grammar:
    def lower(leaf: Symbol) -> Symbol:
        if isinstance(leaf, Nonterminal):
            return Nonterminal(leaf.name)
        return terminals[Guarded(leaf.symbols, guard_of(leaf))]

    return replace(skeleton.map_symbols(lower), alphabet=NUMBERED)


def lowered(
    skeleton: Compiled, terminals: dict[Guarded, Terminal], costs: Costs | None
) -> Compiled:
    definition = ClassDefinition(skeleton.definition.name, over(skeleton.grammar, terminals))
    return Compiled(definition, Specification((), NUMBERED, costs), {})


def _kinds(chosen: Array) -> SymbolSet:
    numbers = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return SymbolSet(words=frozenset(f"k{number:06}" for number in numbers.tolist()))


def batch_of_kinds(codes: Array, like: Measured, kinds: Sequence[int]) -> Batch:
    codes = codes.astype(code_dtype(len(kinds)), copy=False)
    return Batch(codes, like.batch.offsets, [f"k{kind:06}" for kind in kinds])
