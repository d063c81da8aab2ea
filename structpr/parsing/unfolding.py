"""From the steps of a parser to what they derive: a tree in the user's rules, or just the leaves.

Steps come parents first. Each is a production, or ~leaf where a leaf reads a symbol.
"""

from functools import cached_property
from typing import Any

from structpr.core.collector import without_cycles
from structpr.core.limits import check_limit
from structpr.grammar.proper import ProperGrammar
from structpr.grammar.trees import Tree


class Unfolder:
    """With `trees`, the user's rules make nodes. A leaf that vanishes gives (leaf, False)."""

    def __init__(self, proper: ProperGrammar, trees: bool) -> None:
        self.proper, self.trees = proper, trees
        self._vanished: dict[int, list[Any]] = {}

    def _plan(self, production: int, vanished: int | None = None) -> tuple[int, Any, Any, Any]:
        head, body, _, rule = self.proper.binary.productions[production]
        name = self.proper.binary.names[head] if self.trees else None
        gone = None if vanished is None else (vanished, body[vanished])
        return len(body) - (gone is not None), name, rule, gone

    @cached_property
    def _proper_plans(self) -> list[tuple[int, Any, Any, Any]]:
        return [self._plan(*origin) for origin in self.proper.origins]

    @cached_property
    def _binary_plans(self) -> list[tuple[int, Any, Any, Any]]:
        return [self._plan(index) for index in range(len(self.proper.binary.productions))]

    @without_cycles()
    def unfold(self, steps: list[int], read: list[Any], binary: bool = False) -> list[Any]:
        """The items that steps derive, or without steps the empty string. `read` is used up.

        It has an item for each leaf among the steps.
        The steps are productions of the proper grammar, or if `binary` of the one before it.
        """
        if not steps:
            return self.vanished(self.proper.binary.start)
        plans = self._binary_plans if binary else self._proper_plans
        stack: list[list[Any]] = []
        for step in reversed(steps):
            if step < 0:
                stack.append([read.pop()])
                continue
            size, name, rule, gone = plans[step]
            items = stack.pop() if size else []
            if size == 2:
                items += stack.pop()
            elif gone:
                at = len(items) * gone[0]
                items[at:at] = self.vanished(gone[1])
            stack.append([Tree(name, items, rule)] if name else items)
        return stack[0]

    def vanished(self, symbol: int) -> list[Any]:
        """The items of a symbol's best derivation of nothing. Its trees are shared."""
        binary, known, pending = self.proper.binary, self._vanished, [symbol]
        while symbol not in known:
            head = pending.pop()
            if head < binary.n_leaves:
                known[head] = [(head, False)]
                continue
            production = self.proper.empty_by[head]
            body = binary.productions[production].body
            if lacking := [each for each in body if each not in known]:
                pending += head, *lacking
                continue
            _, name, rule, _ = self._plan(production)
            items = [item for each in body for item in known[each]]
            check_limit("expansion", len(items), "the corrected string")
            known[head] = [Tree(name, items, rule)] if name else items
        return known[symbol]
