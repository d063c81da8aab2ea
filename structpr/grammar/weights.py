"""From the weights that were written to a weight for every rule."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from structpr.core.diagnostics import Diagnostic
from structpr.core.errors import GrammarError
from structpr.grammar.expressions import Symbol, Terminal, leaves
from structpr.grammar.notation import left_text
from structpr.grammar.rules import Grammar, Rule, Weighting

SUM_TOLERANCE = 1e-6

# No declared alphabet is this large, and every set made with `.` or `[^...]` is.
_OPEN_SET = 900_000


def share(given: Sequence[Fraction | float | None]) -> list[float]:
    """Probabilities, where those left out share equally what the others leave.

    >>> share([0.5, None, None])
    [0.5, 0.25, 0.25]
    """
    rest = max(0, 1 - sum(weight for weight in given if weight is not None))
    each = rest / max(1, sum(weight is None for weight in given))
    return [float(each if weight is None else weight) for weight in given]


def by_left_side(grammar: Grammar) -> list[list[Rule]]:
    groups: dict[tuple[Symbol, ...], list[Rule]] = {}
    for rule in grammar.rules:
        groups.setdefault(rule.left, []).append(rule)
    return list(groups.values())


def weigh(grammar: Grammar, weighting: Weighting) -> Grammar:
    """The grammar with a float on every rule, and without the rules that can never be used.

    Weights of another kind than the wanted one are ignored, except that 0 still rules a rule out.
    """
    weights: dict[int, float] = {}
    for group in by_left_side(grammar):
        given = [rule.weight for rule in group]
        if grammar.weighting == "stochastic":
            own = share(given)
            own = [weight / (sum(own) or 1) for weight in own] if grammar.normalize else own
        else:
            unset = float(grammar.weighting != "cost")
            own = [unset if weight is None else float(weight) for weight in given]
        usable = [weight > 0 or grammar.weighting == "cost" for weight in own]
        other = 1 / max(1, sum(usable)) if weighting == "stochastic" else float(weighting != "cost")
        for rule, weight, kept in zip(group, own, usable, strict=True):
            if kept:
                weights[id(rule)] = weight if weighting == grammar.weighting else other
    kept_rules = [rule for rule in grammar.rules if id(rule) in weights]
    rules = tuple(Rule(r.left, r.right, weights[id(r)], r.span, r.action) for r in kept_rules)
    if weighting == "stochastic" and (faults := open_sets(grammar)):
        raise GrammarError(faults)
    return replace(grammar, rules=rules, weighting=weighting, normalize=False)


def weight_faults(grammar: Grammar) -> list[Diagnostic]:
    """What is wrong with the written weights."""
    if grammar.weighting == "fuzzy":
        return [
            Diagnostic("weight", f"a grade is at most 1, not {float(rule.weight):g}", rule.span)
            for rule in grammar.rules
            if rule.weight is not None and rule.weight > 1
        ]
    if grammar.weighting != "stochastic":
        return []
    faults = open_sets(grammar)
    for group in by_left_side(grammar):
        shares = share([rule.weight for rule in group])
        left = left_text(group[0], grammar.alphabet)
        starved = [
            r for r, each in zip(group, shares, strict=True) if r.weight is None and not each
        ]
        if not sum(shares) or (abs(sum(shares) - 1) > SUM_TOLERANCE and not grammar.normalize):
            message = f"the weights of {left} sum to {sum(shares):.9g}, not 1"
            mend = "mend them, or say `normalize` to scale them, or declare the class `: fuzzy`"
            faults.append(Diagnostic("weight", message, group[0].span, mend))
        elif starved:
            message = f"the other weights of {left} leave nothing for this alternative"
            faults.append(Diagnostic("weight", message, starved[0].span, "give it a weight"))
    return faults


def open_sets(grammar: Grammar) -> list[Diagnostic]:
    """The rules that choose among all symbols, which no probability can be spread over."""
    message = "`.` and `[^...]` have no probability without an alphabet"
    return [
        Diagnostic("open-set", message, rule.span, "declare one, as in `alphabet [a-z]`")
        for rule in grammar.rules
        if any(isinstance(x, Terminal) and x.symbols.size > _OPEN_SET for x in leaves(rule.right))
    ]
