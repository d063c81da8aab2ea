"""Classes with guards, scored by the engines for plain strings.

Guards cut the input's symbols into kinds, over which `lowering` writes the classes. The kinds are
those that inputs have shown, since all that the guards could make are exponentially many.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from structpr.automata.construct import from_grammar
from structpr.core.arrays import Floats
from structpr.core.batch import Batch
from structpr.core.costs import Costs, Number
from structpr.grammar.expressions import Terminal, leaves
from structpr.grammar.formulas import Box, boxes, variables
from structpr.grammar.marks import guard_of
from structpr.grammar.rules import Grammar
from structpr.parsing.alignment import Edit
from structpr.parsing.compiled import Compiled
from structpr.parsing.scoring import Scorer
from structpr.parsing.structures.lowering import (
    Pricing,
    batch_of_kinds,
    lowered,
    over,
    plain_terminals,
)
from structpr.parsing.structures.measured import Guarded, Guards, Measured, Refined
from structpr.parsing.structures.rows import TableSweeper, numbered

# The table of substitutions grows with the square of the kinds.
_MOST_KINDS = 1500
_MOST_CELLS = 1_000_000


def guarded_terminals(grammar: Grammar) -> Iterator[Guarded]:
    found = (leaf for rule in grammar.rules for leaf in leaves(rule.right))
    return (Guarded(leaf.symbols, guard_of(leaf)) for leaf in found if isinstance(leaf, Terminal))


class GuardedClass:
    """One class's terminals, and what is done for it alone."""

    def __init__(self, skeleton: Compiled, attribute_costs: Mapping[str, Number]) -> None:
        self.skeleton, self.attribute_costs = skeleton, attribute_costs
        self.terminals = list(dict.fromkeys(guarded_terminals(skeleton.grammar)))
        self.boxes: dict[int, list[Box]] = {
            number: boxes(guard) or []
            for number, (_, guard) in enumerate(self.terminals)
            if guard is not None and any(x.name in attribute_costs for x in variables(guard))
        }

    @cached_property
    def pricing(self) -> Pricing:
        return Pricing(self.terminals, self.skeleton.costs)

    @cached_property
    def guards(self) -> Guards:
        return Guards(self.terminals, self.skeleton.alphabet, self.pricing.table.partition.atoms)

    @np.errstate(invalid="ignore")
    def position_prices(self, measured: Measured) -> tuple[Floats, Floats]:
        """The prices of every position, with the costs of the attributes."""
        kinds, priced = self._unpriced.refined(measured), self.boxes
        read, extra = self.pricing.prices(kinds.examples, kinds.matches)
        read = read.T.take(kinds.codes, axis=1)
        for number, union in priced.items():
            least = np.full(len(kinds.codes), np.inf)
            for box in union:
                total = np.zeros(len(least))
                for name, (low, high) in box.items():
                    values, cost = measured.columns[name], self.attribute_costs[name]
                    if cost:
                        way = np.fmax(np.fmax(low - values, values - high), 0)
                        total += way * float(cost / self.pricing.table.unit)
                np.minimum(least, total, out=least)
            read[number] += least
        return read.T, extra[kinds.codes]

    @cached_property
    def _unpriced(self) -> Guards:
        terminals = enumerate(self.terminals)
        bare = [Guarded(x.symbols, None) if n in self.boxes else x for n, x in terminals]
        return Guards(bare, self.skeleton.alphabet, self.pricing.table.partition.atoms)

    def _alone(self, measured: Measured) -> tuple[Compiled, Batch]:
        """The class for one string, in which positions that cost alike are one kind."""
        read, extra = self.position_prices(measured)
        fits = self.guards.refined(measured)
        rows = np.column_stack([extra, read, fits.matches[fits.codes]])
        _, places, codes = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        terminals = plain_terminals(self.terminals, fits.matches[fits.codes[places]])
        costs = Costs.of(self.pricing.entries(read[places], extra[places]))
        compiled = lowered(self.skeleton, terminals, costs)
        return compiled, batch_of_kinds(codes.ravel(), measured, range(len(places)))

    @cached_property
    def _sweeper(self) -> TableSweeper:
        grammar = over(
            self.skeleton.grammar, {x: numbered(n) for n, x in enumerate(self.terminals)}
        )
        sweeper = TableSweeper([from_grammar(grammar, "plain")])
        sweeper.price(self.pricing.by_atom[0])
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
            return np.asarray(self.pricing.table.cost(units[:, 0]))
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
                ideal = seen if own else self.pricing.table.ideal(number, canonical)[0]
            edits.append(edit._replace(ideal=ideal, observed=seen))
        return edits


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
            kinds = known.kinds if len(known.kinds) < _MOST_KINDS else {}
            examples = {key: example for key, (_, example) in kinds.items()}
            examples.update(zip(keys, found.examples, strict=True))
            # In this order a terminal's kinds lie in few runs, which the sweep reads faster.
            ordered = enumerate(sorted(examples))
            known = self.known = _Known({key: (kind, examples[key]) for kind, key in ordered})
        if with_costs not in known.scorers:
            known.scorers[with_costs] = self._scorer(known, with_costs)
        batch = batch_of_kinds(found.codes, measured, [known.kinds[key][0] for key in keys])
        return known.scorers[with_costs], batch

    def _scorer(self, known: _Known, with_costs: bool) -> Scorer:
        guarded, examples = self.guards.terminals, [each for _, each in known.kinds.values()]
        fits = np.frombuffer(b"".join(row for _, row in known.kinds), bool)
        fits = fits.reshape(len(examples), len(guarded))
        terminals, costs = plain_terminals(guarded, fits), {}
        for own in {each.skeleton.costs for each in self.classes} if with_costs else ():
            pricing = Pricing(guarded, own)
            costs[own] = Costs.of(pricing.entries(*pricing.prices(examples, fits)))
        skeletons = (each.skeleton for each in self.classes)
        return Scorer([lowered(each, terminals, costs.get(each.costs)) for each in skeletons])

    def distances(self, measured: Measured, n_jobs: int | None, limits: Floats) -> Floats:
        found = self.guards.refined(measured)
        if len(found.atoms) > _MOST_KINDS:
            return np.column_stack([each.priced_distances(measured) for each in self.classes])
        scorer, batch = self._lower(measured, found, True)
        return scorer.distances(batch, n_jobs, limits)
