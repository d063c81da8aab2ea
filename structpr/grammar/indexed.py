"""Indexed grammars: each nonterminal carries a stack of indices, which its children inherit."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from structpr.core.alphabet import Alphabet
from structpr.core.limits import Budget, limit_error
from structpr.grammar.controlled import (
    FORM_SYMBOL,
    ControlledGrammar,
    ControlledRewriting,
    Rewrite,
    Stage,
    Stepper,
)
from structpr.grammar.expressions import Nonterminal, row_of
from structpr.grammar.notation import expression_text

Indices: TypeAlias = tuple[str, ...]  # from the top down
# For each nonterminal under one stack, the length of its shortest string.
Lengths: TypeAlias = tuple[float, ...]
# All of a stack that its lengths depend on: its top, and the lengths below that.
_Top: TypeAlias = tuple[str | None, Lengths]


class Stacking(NamedTuple):
    """What a rule does with the stack of its left side."""

    pop: str | None
    pushes: tuple[Indices, ...]  # for each nonterminal on its right


@dataclass(frozen=True)
class IndexedGrammar(ControlledGrammar):
    stackings: tuple[Stacking, ...]  # of each rule of the core

    keyword = "indexed"

    def stepper(self, system: ControlledRewriting, longest: int, budget: Budget) -> Stepper:
        return _Leftmost(self, system, longest, budget)

    @property
    def is_context_sensitive(self) -> bool:
        """Aho showed that of every indexed grammar, even with empty rules."""
        return True

    def under(self, alphabet: Alphabet) -> ControlledGrammar:
        return replace(self, core=self._core_under(alphabet))

    def rule_lines(self) -> Iterator[str]:
        for rule, (pop, pushes) in zip(self.core.rules, self.stackings, strict=True):
            pushed = iter(pushes)
            items = (
                _with_indices(item.name, next(pushed))
                if isinstance(item, Nonterminal)
                else expression_text(item, self.core.alphabet)
                for item in row_of(rule.right)
            )
            yield f"{_with_indices(rule.head, (pop,) if pop else ())} -> {' '.join(items) or 'ε'}"

    def doubts(self) -> Iterator[tuple[str, int]]:
        pushed = {x for each in self.stackings for indices in each.pushes for x in indices}
        for number, (pop, _) in enumerate(self.stackings):
            if pop is not None and pop not in pushed:
                yield f"the index `{pop}` is popped but never pushed", number


def _with_indices(name: str, indices: Indices) -> str:
    return f"{name}[{' '.join(indices)}]" if indices else name


class _Shortest:
    """The `Lengths` under each stack, in which all beyond `longest` count as one more than that.

    Those under a stack depend on those below its top, and through the rules that push on those
    under higher stacks. The least solution is found for just the tops that are met.
    """

    def __init__(self, grammar: IndexedGrammar, longest: int, budget: Budget) -> None:
        self.longest = longest
        self.budget = budget
        numbers = {name: number for number, name in enumerate(grammar.core.nonterminals)}
        self.nothing: Lengths = (math.inf,) * len(numbers)
        self.rules = []
        self.exposed: set[int] = set()  # the nonterminals that can get a stack by a pop
        for rule, (pop, pushes) in zip(grammar.core.rules, grammar.stackings, strict=True):
            children = [numbers[each.name] for each in rule.uses()]
            terminals = len(row_of(rule.right)) - len(children)
            pairs = list(zip(children, pushes, strict=True))
            self.rules.append((numbers[rule.head], pop, terminals, pairs))
            if pop is not None:
                self.exposed.update(children)
        self.known: dict[_Top, Lengths] = {}
        self.readers: dict[_Top, set[_Top]] = {}
        self.pending: dict[_Top, None] = {}

    def lengths(self, index: str | None, below: Lengths) -> Lengths:
        """Those under a stack with this top. None is the empty stack."""
        top = self._top(index, below)
        while self.pending:
            own, _ = self.pending.popitem()
            improved = self._improved(own)
            if improved != self.known[own]:
                self.known[own] = improved
                self.pending |= dict.fromkeys(self.readers[own])
        return self.known[top]

    def _top(self, index: str | None, below: Lengths) -> _Top:
        top = index, tuple(x if n in self.exposed else math.inf for n, x in enumerate(below))
        self.budget.spend(len(below) * FORM_SYMBOL)
        if top not in self.known:
            self.known[top] = self.nothing
            self.readers[top] = {top}
            self.pending[top] = None
        return top

    def _improved(self, top: _Top) -> Lengths:
        index, below = top
        lengths = list(self.known[top])
        self.budget.spend(len(self.rules) / 2)
        for head, pop, terminals, children in self.rules:
            if pop not in (None, index):
                continue
            total: float = terminals
            for child, pushed in children:
                inherited = self.known[top] if pop is None else below
                for each in reversed(pushed):
                    higher = self._top(each, inherited)
                    self.readers[higher].add(top)
                    inherited = self.known[higher]
                total += inherited[child]
            if total < math.inf:
                lengths[head] = min(lengths[head], total, self.longest + 1)
        return tuple(lengths)


class _Stack(NamedTuple):
    top: str | None
    below: int  # its place among the stacks
    lengths: Lengths


class _Leftmost(Stepper):
    """Each nonterminal with a stack gets a code of its own. The order of steps does not matter."""

    def __init__(
        self, grammar: IndexedGrammar, system: ControlledRewriting, longest: int, budget: Budget
    ) -> None:
        super().__init__(system, budget)
        self.stackings = grammar.stackings
        self.shortest = _Shortest(grammar, longest, budget)
        self.stacks = [_Stack(None, 0, self.shortest.lengths(None, self.shortest.nothing))]
        self.numbers: dict[tuple[str, int], int] = {}
        # A plain code is that of a nonterminal with the empty stack.
        self.meanings = {code: (code, 0) for code in system.codes.values()}
        self.codes = {meaning: code for code, meaning in self.meanings.items()}
        self.least_of = dict(zip(self.meanings, self.stacks[0].lengths, strict=True))
        self.rules_of: dict[str, list[int]] = {code: [] for code in self.meanings}
        for rule, left in enumerate(self.lefts):
            self.rules_of[left].append(rule)

    def _code(self, plain: str, stack: int, pushed: Indices) -> str:
        for index in reversed(pushed):
            if (index, stack) not in self.numbers:
                self.numbers[index, stack] = len(self.stacks)
                lengths = self.shortest.lengths(index, self.stacks[stack].lengths)
                self.stacks.append(_Stack(index, stack, lengths))
            stack = self.numbers[index, stack]
        if (plain, stack) not in self.codes:
            first = len(self.system.atoms)
            if first + len(self.codes) > sys.maxunicode:
                raise limit_error("search", "the number of different stacks")
            code = chr(first + len(self.codes))
            self.codes[plain, stack] = code
            self.meanings[code] = plain, stack
            self.least_of[code] = self.stacks[stack].lengths[ord(plain) - first]
        return self.codes[plain, stack]

    def least(self, form: str) -> float:
        return sum(self.least_of.get(code, 1) for code in form)

    def steps(self, stage: Stage) -> Iterator[Rewrite]:
        found = self.system.nonterminal.search(stage.form)
        assert found is not None
        before = stage.form[: found.start()]
        after = stage.form[found.end() :]
        plain, stack = self.meanings[found[0]]
        top, below, _ = self.stacks[stack]
        for rule in self.rules_of[plain]:
            pop, pushes = self.stackings[rule]
            for right in self.rights[rule] if pop in (None, top) else ():
                inherited = stack if pop is None else below
                pushed = iter(pushes)
                codes = (
                    self._code(x, inherited, next(pushed)) if x in self.rules_of else x
                    for x in right
                )
                yield Rewrite(Stage(before + "".join(codes) + after), rule)

    def name(self, code: str) -> str:
        plain, stack = self.meanings[code]
        indices = []
        while (top := self.stacks[stack].top) is not None:
            indices.append(top)
            stack = self.stacks[stack].below
        return _with_indices(super().name(plain), tuple(indices))
