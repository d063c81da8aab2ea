"""What the rules round a `||`, and those of its branches, must be like."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from structpr.core.diagnostics import Diagnostic
from structpr.core.semirings import components
from structpr.grammar.analysis import left_recursive_parts, reachable, useful
from structpr.grammar.expressions import (
    Expression,
    Nonterminal,
    choose,
    guard_of,
    interleavings,
    labels_of,
    leaves,
)
from structpr.grammar.rules import HELPER_MARK, Grammar, Rule


def interleaving_faults(grammar: Grammar) -> Iterator[Diagnostic]:
    """For a grammar that has the rules of the classes that it names."""
    rules = [rule for rule in grammar.rules if interleavings(rule.right)]
    if feature := _excluded_feature(grammar):
        message = f"a class with `||` cannot have {feature}"
        yield Diagnostic("interleaving", message, rules[0].span)
        return
    if (rule := _first_recursive(grammar, rules)) is not None:
        message = f"a branch of this `||` leads back to its own rule, `{rule.head}`"
        mend = "to repeat the whole, write (... || ...)+"
        yield Diagnostic("interleaving", message, rule.span, mend)
    elif (rule := _first_with(_is_self_embedding, grammar, rules)) is not None:
        message = "a branch of this `||` is self-embedding, so it has no finite automaton"
        yield Diagnostic("interleaving", message, rule.span)
    elif (rule := _first_with(_has_labels, grammar, rules)) is not None:
        message = "a branch of this `||` has a label, but its symbols need not be neighbours"
        mend = "label the whole, as in name:(... || ...)"
        yield Diagnostic("interleaving", message, rule.span, mend)


def _first_recursive(grammar: Grammar, rules: list[Rule]) -> Rule | None:
    numbers = {name: number for number, name in enumerate(grammar.nonterminals)}
    edges = ((numbers[x.head], numbers[used.name]) for x in grammar.rules for used in x.uses())
    groups = {x: group[0] for group in components(len(numbers), edges) for x in group}
    for rule in rules:
        inside = leaves(choose(interleavings(rule.right)))
        used = {groups[numbers[leaf.name]] for leaf in inside if isinstance(leaf, Nonterminal)}
        if groups[numbers[rule.head]] in used:
            return rule
    return None


def _first_with(
    fault: Callable[[Grammar], bool], grammar: Grammar, rules: list[Rule]
) -> Rule | None:
    """The first rule in whose branches there is a fault. Many rules are tried at once."""

    def is_among_first(last: int) -> bool:
        branches = (each for rule in rules[: last + 1] for each in interleavings(rule.right))
        return fault(_branch_rules(grammar, choose(branches)))

    if not is_among_first(len(rules)):
        return None
    return rules[bisect_left(range(len(rules)), True, key=is_among_first)]


def _is_self_embedding(grammar: Grammar) -> bool:
    return left_recursive_parts(useful(grammar)) is None


def _has_labels(grammar: Grammar) -> bool:
    return any(any(labels_of(rule.right)) for rule in grammar.rules)


def _excluded_feature(grammar: Grammar) -> str | None:
    if not grammar.is_context_free:
        return "several symbols on a left side"
    if grammar.weighting != "plain":
        return "weights"
    if any(rule.action or any(map(guard_of, leaves(rule.right))) for rule in grammar.rules):
        return "guards or attribute rules"
    return None


def _branch_rules(grammar: Grammar, branches: Expression) -> Grammar:
    """A new start that derives an expression, and the rules that it needs."""
    start = Rule((Nonterminal(HELPER_MARK),), branches)
    whole = replace(grammar, rules=(start, *grammar.rules), start=HELPER_MARK)
    rules = (rule for name in reachable(whole) for rule in whole.by_head.get(name, ()))
    return replace(whole, rules=tuple(rules))
