"""From the steps of a parser to what they derive: a tree in the user's rules, or just the leaves.

Steps come parents first. Each is a production of the proper grammar, or ~leaf where a leaf reads
a symbol.
"""

from functools import cached_property
from typing import Any, NamedTuple

from structpr.core.collector import without_cycles
from structpr.core.limits import Budget
from structpr.grammar.proper import ProperGrammar
from structpr.grammar.rules import Rule
from structpr.grammar.trees import Tree

# What vanishes is free of the limit `expansion` up to this many symbols a step.
_FREE_A_STEP = 20


class _Plan(NamedTuple):
    """What a production does."""

    name: str | None  # of the node that it makes
    rule: Rule | None
    is_pair: bool
    before: int | None  # the symbol that vanished before its one symbol
    after: int | None


class Unfolder:
    """With `trees`, the user's rules make nodes. A leaf that vanishes gives (leaf, False)."""

    def __init__(self, proper: ProperGrammar, trees: bool) -> None:
        self.proper = proper
        self.names = proper.binary.names if trees else [None] * len(proper.binary.names)
        self._vanished: dict[int, list[Any]] = {}

    @cached_property
    def _plans(self) -> list[_Plan]:
        plans = []
        for production, side in self.proper.origins:
            head, body, _, rule = self.proper.binary.productions[production]
            before = body[0] if side == 0 else None
            after = body[1] if side == 1 else None
            is_pair = len(body) == 2 and side is None
            plans.append(_Plan(self.names[head], rule, is_pair, before, after))
        return plans

    @cached_property
    def _sizes(self) -> dict[int, float]:
        """The symbols in each best derivation of nothing, or 0 if none of them gives an item."""
        binary = self.proper.binary
        sizes: dict[int, float] = {}
        for symbol, production in self.proper.empty_by.items():  # children come first
            if symbol < binary.n_leaves:
                sizes[symbol] = 1.0
                continue
            below = sum(sizes[each] for each in binary.productions[production].body)
            sizes[symbol] = below + 1.0 if below or self.names[symbol] else 0.0
        return sizes

    @without_cycles()
    def unfold(self, steps: list[int], read: list[Any]) -> list[Any]:
        """The items that steps derive, or without steps the empty string.

        `read` has an item for each leaf among the steps.
        """
        budget = Budget("expansion", "the derivation", share=2, free=_FREE_A_STEP * len(steps))
        if not steps:
            return self.vanished(self.proper.binary.start, budget)
        plans = self._plans
        leaves = iter(read)
        top: list[Any] = []
        items = top
        # The lists that the next steps add to, each with None, or with a symbol that vanishes.
        pending: list[tuple[list[Any], int | None]] = []
        for step in steps:
            if step < 0:
                items.append(next(leaves))
                while pending:
                    items, gone = pending.pop()
                    if gone is None:
                        break
                    items += self.vanished(gone, budget)
                continue
            name, rule, is_pair, before, after = plans[step]
            if name:
                children: list[Any] = []
                items.append(Tree(name, children, rule))
                items = children
            if is_pair or after is not None:
                pending.append((items, after))
            elif before is not None:
                items += self.vanished(before, budget)
        return top

    def vanished(self, symbol: int, budget: Budget) -> list[Any]:
        """The items of a symbol's best derivation of nothing. Its trees are shared."""
        budget.spend(self._sizes[symbol])
        if symbol not in self._vanished:
            binary = self.proper.binary
            top: list[Any] = []
            pending = [(symbol, top)]
            while pending:
                head, items = pending.pop()
                if head < binary.n_leaves:
                    items.append((head, False))
                elif self._sizes[head]:
                    _, body, _, rule = binary.productions[self.proper.empty_by[head]]
                    if name := self.names[head]:
                        items.append(Tree(name, [], rule))
                        items = items[-1].children
                    pending += ((each, items) for each in reversed(body))
            self._vanished[symbol] = top
        return self._vanished[symbol]
