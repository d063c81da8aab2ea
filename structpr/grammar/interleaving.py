"""What the rules round a `||`, and those of its branches, must be like."""

from collections.abc import Iterator
from dataclasses import replace

from structpr.core.diagnostics import Diagnostic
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
    for rule in rules:
        inner = _branch_rules(grammar, choose(interleavings(rule.right)))
        if rule.head in inner.by_head:
            message = f"a branch of this `||` leads back to its own rule, `{rule.head}`"
            mend = "to repeat the whole, write (... || ...)+"
            yield Diagnostic("interleaving", message, rule.span, mend)
        elif left_recursive_parts(useful(inner)) is None:
            message = "a branch of this `||` is self-embedding, so it has no finite automaton"
            yield Diagnostic("interleaving", message, rule.span)
        elif any(any(labels_of(each.right)) for each in inner.rules):
            message = "a branch of this `||` has a label, but its symbols need not be neighbours"
            mend = "label the whole, as in name:(... || ...)"
            yield Diagnostic("interleaving", message, rule.span, mend)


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
