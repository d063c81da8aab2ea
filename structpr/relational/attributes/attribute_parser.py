"""Parses whose attributes meet their rules' conditions, by Earley's algorithm.

Items carry the attributes gathered so far, and parses with equal values are merged. So the answer
is exact for any grammar, and the work grows with the distinct values, not with the parses.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from structpr.core.errors import LimitError
from structpr.core.limits import Budget
from structpr.grammar.expressions import (
    Anchor,
    Nonterminal,
    Symbol,
    Terminal,
    field_of,
    guard_of,
    leaves,
    replace_leaves,
)
from structpr.grammar.formulas import (
    Call,
    Evaluator,
    Formula,
    evaluator,
    formula_text,
    inputs,
    variables,
)
from structpr.grammar.rules import Grammar, Rule
from structpr.grammar.weights import weigh
from structpr.relational.attributes.attributed_batch import AttributedBatch
from structpr.relational.attributes.attributed_tree import AttributedTree
from structpr.relational.attributes.guards import Guards
from structpr.relational.row_automata import arcs_of, numbered, row_automaton

# In steps of the limit `search`: what each symbol may take besides, and the price of an item, of
# trying an arc, and of each character of a formula that is worked out.
_FREE_A_SYMBOL = 200
_ITEM = 1 / 2
_ARC = 1 / 16
_CHARACTER = 1 / 64
_END = 1  # the bit of the string's end among those of the terminals

# How each aggregate takes in one more value. `mean` holds a sum, and is divided at the end.
_FOLDS: dict[str, Callable[[float, float], float]] = {
    "sum": operator.add,
    "mean": operator.add,
    "count": operator.add,
    "min": min,
    "max": max,
    "first": lambda held, _: held,
    "last": lambda _, value: value,
}


class Parse(NamedTuple):
    """A nonterminal's attributes, with the chain (earlier chain, child) that derives it."""

    cost: float  # -ln p, or the grade negated
    rule: Rule
    attributes: dict[str, float]
    chain: Any
    unmet: tuple[Formula, ...] = ()  # its rule's conditions, and its guard, that fail


class _Arc(NamedTuple):
    target: int
    symbol: int | str  # a terminal's bit, or a nonterminal
    guard: Evaluator | None
    folds: list[tuple[int, Callable[[float, float], float], Evaluator]]
    price: float  # of taking it
    formula: Formula | None = None  # of the guard


class _Plan:
    """One rule's action. What it reads of the right side is folded into slots on the way."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.clauses = [(n, x, evaluator(x)) for n, x in rule.action]
        self.price = _ITEM + sum(_ARC + _price(formula) for _, formula in rule.action)
        self.slots: dict[str, tuple[str, str, Evaluator]] = {}
        for each in (each for _, formula in rule.action for each in inputs(formula)):
            if label := next(variables(each)).label:
                kind, read = (
                    (each.name, each.arguments[0]) if isinstance(each, Call) else ("last", each)
                )
                value = evaluator(1.0 if kind == "count" else read, labels=False)
                self.slots[formula_text(each)] = label, kind, value
                if kind == "mean":
                    self.slots[f"count({label})"] = label, "count", evaluator(1.0)

    def finish(
        self, held: tuple[float | None, ...], lenient: bool
    ) -> tuple[dict[str, float], tuple[Formula, ...]]:
        """The left side's attributes, and the failed conditions: all if lenient, else the first."""
        values: dict[str, Any] = dict(zip(self.slots, held, strict=True))
        for key, (label, kind, _) in self.slots.items():
            if values[key] is None:
                values[key] = 0.0 if kind in ("sum", "count") else math.nan
            elif kind == "mean":
                values[key] /= values[f"count({label})"]
        attributes = {}
        unmet: tuple[Formula, ...] = ()
        for name, formula, clause in self.clauses:
            if name:
                attributes[name] = values[name] = _plain(clause(values))
            elif not clause(values):
                unmet += (formula,)
                if not lenient:
                    break
        return attributes, unmet


def _price(formula: Formula | None) -> float:
    return 0 if formula is None else len(formula_text(formula)) * _CHARACTER


def _plain(value: Any) -> float:
    """All NaNs as one object, so that tuples which hold them are equal."""
    return float(value) if value == value else math.nan


class AttributeParser:
    """If it is `lenient`, a condition may fail, and a parse costs 1 for each that does."""

    def __init__(self, skeleton: Grammar, lenient: bool = False) -> None:
        self.lenient = lenient
        self.grammar = grammar = weigh(skeleton, "plain" if lenient else skeleton.weighting)
        found = (leaf for rule in grammar.rules for leaf in leaves(rule.right))
        terminals = list(dict.fromkeys(leaf for leaf in found if isinstance(leaf, Terminal)))
        self.guards = Guards(terminals, grammar.alphabet)
        self.bits = {each: 2 << number for number, each in enumerate(terminals)}
        self.join: Callable[[float, float], float] = (
            max if grammar.weighting == "fuzzy" else operator.add
        )
        self.arcs: list[list[_Arc]] = []
        self.ends: list[_Plan | None] = []
        self.starts: dict[str, list[tuple[int, tuple[None, ...], float]]] = {}
        for rule in grammar.rules:
            self._add(rule)
        self.ahead = self._lookahead()

    def _add(self, rule: Rule) -> None:
        plan = _Plan(rule)
        first = len(self.arcs)
        made: list[_Arc] = []

        def number(leaf: Symbol | Anchor) -> Terminal:
            slots = enumerate(plan.slots.values())
            guard = guard_of(leaf)
            folds = [(at, _FOLDS[kind], x) for at, (own, kind, x) in slots if own == field_of(leaf)]
            price = _ITEM + len(plan.slots) * _ARC + (plan.price - _ITEM if folds else 0)
            if isinstance(leaf, Nonterminal):
                test = None if guard is None else evaluator(guard)
                made.append(_Arc(0, leaf.name, test, folds, price + _price(guard), guard))
            elif isinstance(leaf, Terminal):
                made.append(_Arc(0, self.bits[leaf], None, folds, price))
            return numbered(len(made) - 1)

        row = row_automaton(replace_leaves(rule.right, number))
        leaving = arcs_of(row)
        for own in leaving:
            self.arcs.append([])
            for symbol, target in own:
                # An arc also pays for trying those that leave its target.
                price = made[symbol].price + len(leaving[target]) * _ARC
                self.arcs[-1].append(made[symbol]._replace(target=first + target, price=price))
        self.ends += (plan if output >= 0 else None for output in row.output.tolist())
        weight = float(rule.weight or 0)
        kind = self.grammar.weighting
        cost = {"stochastic": max(0, -math.log(weight)), "fuzzy": -weight}.get(kind, 0.0)
        self.starts.setdefault(rule.head, []).append((first, (None,) * len(plan.slots), cost))

    def _lookahead(self) -> list[int]:
        """For each state, the terminals that may come next. They keep right recursion linear."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(range(len(self.arcs)), bits=0)
        graph.add_node(self.grammar.start, bits=_END)
        for state, (arcs, plan) in enumerate(zip(self.arcs, self.ends, strict=True)):
            if plan:  # a name stands for what may follow the nonterminal
                graph.add_edge(state, plan.rule.head)
            for arc in arcs:
                if isinstance(arc.symbol, int):
                    graph.nodes[state]["bits"] |= arc.symbol
                else:
                    graph.add_edge(arc.symbol, arc.target)
                    graph.add_edges_from((state, x[0]) for x in self.starts.get(arc.symbol, ()))
        merged = nx.condensation(graph)
        found: dict[int, int] = {}
        for group in reversed(list(nx.topological_sort(merged))):
            found[group] = 0
            for member in merged.nodes[group]["members"]:
                found[group] |= graph.nodes[member].get("bits", 0)
            for later in merged[group]:
                found[group] |= found[later]
        return [found[merged.graph["mapping"][state]] for state in range(len(self.arcs))]

    def parses(self, batch: AttributedBatch) -> Iterator[Parse | bool]:
        """Each string's best parse. False if it has none, and True if the budget ran out."""
        kinds = self.guards.kinds(batch)
        offsets = batch.offsets.tolist()
        packed = np.packbits(kinds.fits, axis=1, bitorder="little")
        masks = [int.from_bytes(row.tobytes(), "little") << 1 for row in packed]
        for first, stop in pairwise(offsets):
            columns = {name: x.tolist() for name, x in batch.at(slice(first, stop)).items()}
            rows = [{name: x[at] for name, x in columns.items()} for at in range(stop - first)]
            own = [masks[x] for x in kinds.codes[first:stop].tolist()]
            try:
                with np.errstate(all="ignore"):
                    found: Parse | bool = self._parse([*own, _END], rows) or False
            except LimitError:
                found = True
            yield found

    def _parse(self, masks: list[int], rows: list[dict[str, float]]) -> Parse | None:
        arcs = self.arcs
        ahead = self.ahead
        join = self.join
        lenient = self.lenient
        start = self.grammar.start
        spend = Budget("search", "parsing with attributes", free=_FREE_A_SYMBOL * len(rows)).spend
        waiting: list[dict[str, list[Any]]] = []
        following: list[Any] = [
            (state, 0, held, cost, None) for state, held, cost in self.starts.get(start, ())
        ]
        best: Parse | None = None

        def complete(arc: _Arc, item: Any, parse: Parse) -> None:
            spend(arc.price)
            if not ahead[arc.target] & mask:
                return
            if arc.guard is not None and not arc.guard(parse.attributes):
                if not lenient:
                    return
                assert arc.formula is not None
                parse = parse._replace(cost=parse.cost + 1, unmet=(*parse.unmet, arc.formula))
            held = _folded(arc, item[2], parse.attributes)
            cost = join(item[3], parse.cost)
            agenda.append((arc.target, item[1], held, cost, (item[4], parse)))

        for at, mask in enumerate(masks):
            agenda: list[Any] = following
            following = []
            seen: dict[Any, float] = {}
            done: dict[Any, float] = {}
            empty: dict[str, list[Parse]] = {}
            waiting.append({})
            for item in agenda:  # which grows meanwhile
                state, origin, held, cost, chain = item
                if not ahead[state] & mask or seen.get(key := item[:3], math.inf) <= cost:
                    continue
                seen[key] = cost
                for arc in arcs[state]:
                    if isinstance(name := arc.symbol, int):
                        if name & mask:
                            spend(arc.price)
                            after = _folded(arc, held, rows[at])
                            following.append((arc.target, origin, after, cost, (chain, at)))
                        continue
                    if name not in waiting[at]:
                        starts = self.starts.get(name, ())
                        spend(len(starts) * _ITEM)
                        agenda += ((s, at, h, c, None) for s, h, c in starts)
                    waiting[at].setdefault(name, []).append((arc, item))
                    for parse in empty.get(name, ()):
                        complete(arc, item, parse)
                plan = self.ends[state]
                if plan is None:
                    continue
                spend(plan.price)
                attributes, unmet = plan.finish(held, lenient)
                if unmet and not lenient:
                    continue
                cost += len(unmet)
                name = plan.rule.head
                parse = Parse(cost, plan.rule, attributes, chain, unmet)
                if done.get(whole := (name, origin, *attributes.items()), math.inf) <= cost:
                    continue
                done[whole] = cost
                if origin == at:
                    empty.setdefault(name, []).append(parse)
                for arc, earlier in waiting[origin].get(name, ()):
                    complete(arc, earlier, parse)
                if (name, origin, mask) == (start, 0, _END) and (best is None or cost < best.cost):
                    best = parse
            if not following:
                break
        return best


def _folded(arc: _Arc, held: tuple[Any, ...], attributes: dict[str, float]) -> tuple[Any, ...]:
    if not arc.folds:
        return held
    slots = list(held)
    for at, fold, read in arc.folds:
        value = read(attributes)
        slots[at] = _plain(value if slots[at] is None else fold(slots[at], value))
    return tuple(slots)


def unmet_conditions(parse: Parse) -> list[str]:
    """Each failed condition once, from the root down, after the nonterminal that it tests."""
    texts: list[str] = []
    parses = [parse]
    for each in parses:  # The list grows while it is read.
        texts += (f"{each.rule.head}: {formula_text(formula)}" for formula in each.unmet)
        children = []
        chain = each.chain
        while chain:
            chain, child = chain
            if isinstance(child, Parse):
                children.append(child)
        parses += reversed(children)
    return list(dict.fromkeys(texts))


def parse_tree(parse: Parse, symbols: list[str]) -> AttributedTree:
    root = AttributedTree(parse.rule, parse.attributes)
    pending = [(root, parse.chain)]
    while pending:
        tree, chain = pending.pop()
        while chain:
            chain, child = chain
            if isinstance(child, Parse):
                pending.append((node := AttributedTree(child.rule, child.attributes), child.chain))
            tree.children.append(node if isinstance(child, Parse) else symbols[child])
        tree.children.reverse()
    return root
