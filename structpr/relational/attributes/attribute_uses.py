"""What a class does with attributes."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from structpr.core.arrays import Floats
from structpr.core.costs import Number
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.grammar.expressions import Terminal, leaves
from structpr.grammar.formulas import Box, boxes, variables
from structpr.grammar.positions import Position
from structpr.relational.attributes.attributed_batch import AttributedBatch


class AttributeUses:
    def __init__(self, compiled: Compiled) -> None:
        self.grammar = grammar = compiled.skeleton
        found = (leaf for rule in grammar.rules for leaf in leaves(rule.right))
        terminals = dict.fromkeys(leaf for leaf in found if isinstance(leaf, Terminal))
        self.positions: list[Position] = list(terminals)
        self.guarded = any(each.guard is not None for each in self.positions)
        # Whether some rule applies only if computed attributes allow it.
        self.conditional = any(
            any(not name for name, _ in rule.action) or any(each.guard for each in rule.uses())
            for rule in grammar.rules
        )
        self.costs: Mapping[str, Number] = getattr(compiled.file.domain, "costs", None) or {}
        # For each position whose guard has a cost, the values that meet it.
        self.boxes: dict[Position, list[Box]] = {
            each: boxes(each.guard) or []
            for each in self.positions
            if each.guard is not None and any(x.name in self.costs for x in variables(each.guard))
        }

    def needs(self) -> Iterator[tuple[str, SymbolSet]]:
        """Each attribute that is read, with symbols of which it is."""
        for rule in self.grammar.rules:
            read = [each for _, formula in rule.action for each in variables(formula)]
            for leaf in (each for each in leaves(rule.right) if isinstance(each, Terminal)):
                own = (each for each in read if each.name and each.label == leaf.field != "")
                yield from ((each.name, leaf.symbols) for each in (*own, *variables(leaf.guard)))

    @property
    def computed(self) -> list[str]:
        """The attributes that every parse gives the start symbol."""
        rules = self.grammar.by_head.get(self.grammar.start, ())
        given = [[name for name, _ in rule.action if name] for rule in rules]
        return [name for first in given[:1] for name in first if all(name in x for x in given)]

    def surcharges(self, position: Position, batch: AttributedBatch, unit: Fraction) -> Floats:
        """For each place, the cost of the least change of attributes that meets a guard."""
        least = np.full(len(batch.codes), np.inf)
        for box in self.boxes[position]:
            total = np.zeros(len(least))
            for name, (low, high) in box.items():
                if cost := self.costs[name]:
                    values = batch.columns[name]
                    total += np.fmax(np.fmax(low - values, values - high), 0) * float(cost / unit)
            np.minimum(least, total, out=least)
        return least
