"""Which nonterminals of a grammar can do anything."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from structpr.core.semirings import components
from structpr.grammar.chomsky import linearity
from structpr.grammar.expressions import Nonterminal, Symbol, least_length
from structpr.grammar.rules import Grammar, Rule

Node = TypeVar("Node")


def breadth_first(start: Node, successors: Callable[[Node], Iterable[Node]]) -> dict[Node, int]:
    """The nodes that `start` reaches, nearest first, each with its number of steps."""
    steps = {start: 0}
    queue = [start]
    for node in queue:  # The list grows while it is read.
        for successor in successors(node):
            if successor not in steps:
                steps[successor] = steps[node] + 1
                queue.append(successor)
    return steps


def cycles_of(n_nodes: int, edges: list[tuple[int, int]]) -> list[list[int]]:
    """The strongly connected components that hold a cycle."""
    looped = {source for source, target in edges if source == target}
    return [each for each in components(n_nodes, edges) if len(each) > 1 or each[0] in looped]


def productive(grammar: Grammar) -> set[str]:
    """The nonterminals of a context-free grammar that derive some string."""
    found: set[str] = set()
    users: dict[str, list[Rule]] = {}
    for rule in grammar.rules:
        for name in {used.name for used in rule.uses()}:
            users.setdefault(name, []).append(rule)
    pending = list(grammar.rules)
    while pending:
        rule = pending.pop()
        if rule.head not in found and _derives(rule, found):
            found.add(rule.head)
            pending += users.get(rule.head, ())
    return found


def _derives(rule: Rule, productive: set[str]) -> bool:
    def length(symbol: Symbol) -> float:
        usable = symbol.name in productive if isinstance(symbol, Nonterminal) else symbol.symbols
        return 0 if usable else math.inf

    return least_length(rule.right, length) == 0


def reachable(grammar: Grammar, start: str | None = None) -> dict[str, int]:
    """The nonterminals that may appear in a derivation; for types 0 and 1, an upper bound."""

    def used_by(name: str) -> list[str]:
        return [used.name for rule in grammar.by_head.get(name, ()) for used in rule.uses()]

    return breadth_first(start or grammar.start, used_by)


def useful(grammar: Grammar) -> Grammar:
    """A context-free grammar without the rules that no derivation of a string can use."""
    names = productive(grammar)
    grammar = replace(grammar, rules=tuple(r for r in grammar.rules if _derives(r, names)))
    reached = reachable(grammar)
    return replace(grammar, rules=tuple(rule for rule in grammar.rules if rule.head in reached))


def left_recursive_parts(grammar: Grammar) -> set[str] | None:
    """The nonterminals of a context-free grammar that an automaton must read from the left.

    Each group of mutually recursive nonterminals has to be right-linear or left-linear in its own
    members. If one is neither, the grammar is self-embedding and the answer is None.
    """
    names = grammar.nonterminals
    for side, answer in enumerate((set(), set(names))):
        if all(linearity(rule.right, lambda _: True)[side] for rule in grammar.rules):
            return answer
    number = {name: index for index, name in enumerate(names)}
    edges = ((number[r.head], number[used.name]) for r in grammar.rules for used in r.uses())
    leftward: set[str] = set()
    for members in components(len(names), edges):
        group = {names[index] for index in members}
        rules = [rule for name in group for rule in grammar.by_head.get(name, ())]
        sides = [linearity(rule.right, group.__contains__) for rule in rules]
        if not all(right for right, _ in sides):
            if not all(left for _, left in sides):
                return None
            leftward |= group
    return leftward
