"""Classes with guards, scored by the engines for plain strings.

Guards cut the input's symbols into kinds. A terminal then is the set of the kinds that meet it,
together with a symbol of its own that stands for the ideal one in edits. The kinds are those that
inputs have shown, since all that the guards could make are exponentially many.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.core.arrays import Array, Bools, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.costs import Costs, Entry, Number
from structpr.core.symbols import SymbolSet
from structpr.grammar.definitions import ClassDefinition, Specification
from structpr.grammar.expressions import Nonterminal, Symbol, Terminal, leaves
from structpr.grammar.formulas import Box, boxes, variables
from structpr.grammar.marks import guard_of
from structpr.grammar.rules import Grammar
from structpr.parsing.alignment import Edit
from structpr.parsing.channels import CostTable
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer
from structpr.parsing.structures.measured import Guarded, Guards, Measured, Refined
from structpr.parsing.structures.rows import NUMBERED, TableSweeper, numbered

# The table of substitutions grows with the square of the kinds.
_MOST_KINDS = 1500
_MOST_CELLS = 1_000_000


def guarded_terminals(grammar: Grammar) -> Iterator[Guarded]:
    found = (leaf for rule in grammar.rules for leaf in leaves(rule.right))
    return (Guarded(leaf.symbols, guard_of(leaf)) for leaf in found if isinstance(leaf, Terminal))


class GuardedClass:
    """One class's terminals and their prices. Costs are counted in the unit of `table`."""

    def __init__(self, skeleton: Compiled, attribute_costs: Mapping[str, Number]) -> None:
        self.skeleton, self.attribute_costs = skeleton, attribute_costs
        self.terminals = list(dict.fromkeys(guarded_terminals(skeleton.grammar)))
        self.numbers = {each: number for number, each in enumerate(self.terminals)}
        self.boxes: dict[int, list[Box]] = {
            number: boxes(guard) or []
            for number, (_, guard) in enumerate(self.terminals)
            if guard is not None and any(x.name in attribute_costs for x in variables(guard))
        }

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.terminals, self.skeleton.alphabet, self.table.partition.atoms)

    @cached_property
    def table(self) -> CostTable:
        return CostTable(self.skeleton.costs, [each.symbols for each in self.terminals])

    @cached_property
    def _by_atom(self) -> tuple[Floats, Floats]:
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
        return np.where(fits, 0.0, self._by_atom[1][atoms]), self.table.extra[atoms]

    @np.errstate(invalid="ignore")
    def position_prices(self, measured: Measured) -> tuple[Floats, Floats]:
        """`prices` of every position, with the costs of the attributes."""
        kinds, priced = self._unpriced.refined(measured), self.boxes
        read, extra = self.prices(kinds.examples, kinds.matches)
        read = read.T.take(kinds.codes, axis=1)
        for number, union in priced.items():
            least = np.full(len(kinds.codes), np.inf)
            for box in union:
                total = np.zeros(len(least))
                for name, (low, high) in box.items():
                    values, cost = measured.columns[name], self.attribute_costs[name]
                    if cost:
                        way = np.fmax(np.fmax(low - values, values - high), 0)
                        total += way * float(cost / self.table.unit)
                np.minimum(least, total, out=least)
            read[number] += least
        return read.T, extra[kinds.codes]

    @cached_property
    def _unpriced(self) -> Guards:
        terminals = enumerate(self.terminals)
        bare = [Guarded(x.symbols, None) if n in self.boxes else x for n, x in terminals]
        return Guards(bare, self.skeleton.alphabet, self.table.partition.atoms)

    def _over(self, labels: Sequence[Terminal]) -> Grammar:
        def lower(leaf: Symbol) -> Symbol:
            if isinstance(leaf, Nonterminal):
                return Nonterminal(leaf.name)
            return labels[self.numbers[Guarded(leaf.symbols, guard_of(leaf))]]

        grammar = self.skeleton.grammar.map_symbols(lower)
        return Grammar(grammar.rules, grammar.start, NUMBERED, grammar.weighting, grammar.normalize)

    def lowered(self, fits: Bools, prices: tuple[Floats, Floats] | None) -> Compiled:
        """The class over the kinds `k0`, `k1` and so on, of which `fits` has a row each."""
        ideals = [numbered(number).symbols for number in range(len(self.terminals))]
        labels = [Terminal(own | _kinds(x)) for own, x in zip(ideals, fits.T, strict=True)]
        costs = prices and Costs.of(self._entries(ideals, *prices))
        definition = ClassDefinition(self.skeleton.definition.name, self._over(labels), costs=costs)
        return Compiled(definition, Specification((), NUMBERED), {})

    def _entries(self, ideals: list[SymbolSet], read: Floats, extra: Floats) -> Iterator[Entry]:
        def exact(units: float) -> Number:
            return Fraction(units) * self.table.unit if units < math.inf else math.inf

        yield from (Entry("missing", math.inf), Entry("substitute", math.inf))
        for value in np.unique(extra).tolist():
            yield Entry("extra", exact(value), None, _kinds(extra == value))
        for ideal, missing, column in zip(ideals, self._by_atom[0].tolist(), read.T, strict=True):
            yield Entry("missing", exact(missing), ideal)
            order = np.argsort(column, kind="stable")
            values, firsts = np.unique(column[order], return_index=True)
            for value, kinds in zip(values.tolist(), np.split(order, firsts[1:]), strict=False):
                yield Entry("substitute", exact(value), ideal, _kinds(kinds))

    def _alone(self, measured: Measured) -> tuple[Compiled, Batch]:
        """The class for one string, in which positions that cost alike are one kind."""
        read, extra = self.position_prices(measured)
        fits = self.guards.refined(measured)
        rows = np.column_stack([extra, read, fits.matches[fits.codes]])
        _, places, codes = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        compiled = self.lowered(fits.matches[fits.codes[places]], (read[places], extra[places]))
        return compiled, _batch(codes.ravel(), measured, range(len(places)))

    @cached_property
    def _sweeper(self) -> TableSweeper:
        grammar = self._over(list(map(numbered, range(len(self.terminals)))))
        sweeper = TableSweeper([from_grammar(grammar, "plain")])
        sweeper.price(self._by_atom[0])
        return sweeper

    def priced_distances(self, measured: Measured) -> Floats:
        """Distances where attributes have costs, so that hardly two positions are alike."""
        finite, rows = self.skeleton.is_finite_state, np.arange(len(measured))
        cells = len(measured.batch.codes) * len(self.terminals)
        if len(rows) > 1 and (not finite or cells > _MOST_CELLS):
            parts = np.array_split(
                rows, min(len(rows), 1 + cells // _MOST_CELLS) if finite else len(rows)
            )
            return np.concatenate([self.priced_distances(measured.take(part)) for part in parts])
        if finite:
            units = self._sweeper.distances(*self.position_prices(measured), measured.batch.offsets)
            return np.asarray(self.table.cost(units[:, 0]))
        if not len(rows):
            return np.zeros(0)
        compiled, batch = self._alone(measured)
        return Scorer([compiled]).distances(batch, 1)[:, 0]

    def alignment(self, measured: Measured) -> list[Edit]:
        """The cheapest alignment of one string, which must have one."""
        compiled, batch = self._alone(measured)
        distance = float(Scorer([compiled]).distances(batch, 1)[0, 0])
        symbols, edits = measured.batch.symbols(0), []
        for edit in compiled.alignment(batch, distance):
            seen = None if edit.observed is None else symbols[edit.position]
            ideal = seen if edit.kind == "match" else None
            if edit.kind in ("substitute", "missing"):
                number = int((edit.ideal or "")[1:])
                canonical = seen and self.skeleton.alphabet.canonical(seen)
                own = canonical and canonical in self.terminals[number].symbols
                ideal = seen if own else self.table.ideal(number, canonical)[0]
            edits.append(edit._replace(ideal=ideal, observed=seen))
        return edits


def _kinds(chosen: Array) -> SymbolSet:
    numbers = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return SymbolSet(words=frozenset(f"k{number}" for number in numbers.tolist()))


def _batch(codes: Array, like: Measured, kinds: Sequence[int]) -> Batch:
    codes = codes.astype(code_dtype(len(kinds)), copy=False)
    return Batch(codes, like.batch.offsets, [f"k{kind}" for kind in kinds])


@dataclass
class _Known:
    """The kinds seen so far, and the engines made for them: with costs, and without."""

    kinds: dict[tuple[int, bytes], tuple[int, str]] = field(default_factory=dict)
    scorers: dict[bool, Scorer] = field(default_factory=dict)


class GuardedScorer:
    """Several classes together, so that their automata are swept at once."""

    def __init__(self, classes: Sequence[GuardedClass]) -> None:
        self.classes, self.known = classes, _Known()
        terminals = dict.fromkeys(x for each in classes for x in each.terminals)
        self.numbers = {each: number for number, each in enumerate(terminals)}
        entries = (entry for each in classes for entry in each.skeleton.costs.entries)
        named = [side for entry in entries for side in (entry.ideal, entry.observed) if side]
        self.guards = Guards(list(terminals), classes[0].skeleton.alphabet, named)

    def lower(self, measured: Measured, with_costs: bool = False) -> tuple[Scorer, Batch]:
        """The plain classes and the plain strings that score as these do."""
        return self._lower(measured, self.guards.refined(measured), with_costs)

    def _lower(self, measured: Measured, found: Refined, with_costs: bool) -> tuple[Scorer, Batch]:
        keys = [(atom, row.tobytes()) for atom, row in zip(found.atoms, found.matches, strict=True)]
        known = self.known  # which another thread may replace, but never changes the kinds of
        if not known.kinds.keys() >= {*keys}:
            kinds = dict(known.kinds) if len(known.kinds) < _MOST_KINDS else {}
            for key, example in zip(keys, found.examples, strict=True):
                kinds.setdefault(key, (len(kinds), example))
            known = self.known = _Known(kinds)
        if with_costs not in known.scorers:
            matches = np.frombuffer(b"".join(row for _, row in known.kinds), bool)
            matches = matches.reshape(len(known.kinds), len(self.numbers))
            examples, classes = [example for _, example in known.kinds.values()], []
            for each in self.classes:
                fits = matches[:, [self.numbers[terminal] for terminal in each.terminals]]
                classes.append(
                    each.lowered(fits, each.prices(examples, fits) if with_costs else None)
                )
            known.scorers[with_costs] = Scorer(classes)
        batch = _batch(found.codes, measured, [known.kinds[key][0] for key in keys])
        return known.scorers[with_costs], batch

    def distances(self, measured: Measured, n_jobs: int | None, limits: Floats) -> Floats:
        found = self.guards.refined(measured)
        if len(found.atoms) > _MOST_KINDS:
            return np.column_stack([each.priced_distances(measured) for each in self.classes])
        scorer, batch = self._lower(measured, found, True)
        return scorer.distances(batch, n_jobs, limits)
