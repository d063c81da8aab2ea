"""From the weights that were written to a weight for every rule or arc."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Protocol

from structpr.core.diagnostics import Diagnostic, Span
from structpr.core.errors import GrammarError
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import Symbol, Terminal, leaves
from structpr.grammar.notation import left_text
from structpr.grammar.rules import Grammar, Rule, Weighting, neutral_weight

SUM_TOLERANCE = 1e-6

# No declared alphabet is this large, and every set made with `.` or `[^...]` is.
_OPEN_SET = 900_000


class Alternative(Protocol):
    """A rule among those of its left side, or an arc among those that leave its state."""

    @property
    def weight(self) -> Fraction | float | None: ...

    @property
    def span(self) -> Span | None: ...


def share(given: Sequence[Fraction | float | None]) -> list[float]:
    """Probabilities, where those left out share equally what the others leave.

    >>> share([0.5, None, None])
    [0.5, 0.25, 0.25]
    """
    each: Fraction | float = 0
    if n_left_out := sum(weight is None for weight in given):
        each = max(0, 1 - sum(weight for weight in given if weight is not None)) / n_left_out
    return [float(each if weight is None else weight) for weight in given]


def weights_of(
    group: Sequence[Alternative], written: Weighting, wanted: Weighting, normalize: bool
) -> list[float | None]:
    """The weight of each of some alternatives, or None for one that can never be used.

    Weights of another kind than the wanted one are ignored, except that 0 still rules one out.
    """
    if written == "stochastic":
        own = share([each.weight for each in group])
        if normalize:
            total = sum(own) or 1
            own = [weight / total for weight in own]
    else:
        unset = neutral_weight(written)
        own = [unset if each.weight is None else float(each.weight) for each in group]
    usable = [weight > 0 or written == "cost" for weight in own]
    if wanted != written:
        even = 1 / max(1, sum(usable)) if wanted == "stochastic" else neutral_weight(wanted)
        own = [even] * len(own)
    return [weight if kept else None for weight, kept in zip(own, usable, strict=True)]


def by_left_side(grammar: Grammar) -> list[list[Rule]]:
    groups: dict[tuple[Symbol, ...], list[Rule]] = {}
    for rule in grammar.rules:
        groups.setdefault(rule.left, []).append(rule)
    return list(groups.values())


def weigh(grammar: Grammar, weighting: Weighting) -> Grammar:
    """The grammar with a float on every rule, and without the rules that can never be used."""
    weights: dict[int, float | None] = {}
    for group in by_left_side(grammar):
        found = weights_of(group, grammar.weighting, weighting, grammar.normalize)
        weights.update(zip(map(id, group), found, strict=True))
    kept = (rule for rule in grammar.rules if weights[id(rule)] is not None)
    rules = tuple(Rule(r.left, r.right, weights[id(r)], r.span, r.action) for r in kept)
    if weighting == "stochastic" and (faults := _open_rules(grammar)):
        raise GrammarError(faults)
    return replace(grammar, rules=rules, weighting=weighting, normalize=False)


def weight_faults(grammar: Grammar) -> Iterator[Diagnostic]:
    """What is wrong with the written weights."""
    if grammar.weighting == "stochastic":
        yield from _open_rules(grammar)
    if grammar.weighting == "plain":
        return
    for group in by_left_side(grammar):
        left = left_text(group[0], grammar.alphabet)
        yield from group_faults(left, group, grammar.weighting, grammar.normalize)


def group_faults(
    left: str, group: Sequence[Alternative], weighting: Weighting, normalize: bool
) -> Iterator[Diagnostic]:
    """What is wrong with the weights of the alternatives of one left side or state."""
    for each in group:
        if weighting == "fuzzy" and each.weight is not None and each.weight > 1:
            message = f"a grade is at most 1, not {float(each.weight):g}"
            yield Diagnostic("weight", message, each.span)
    if weighting != "stochastic":
        return
    shares = share([each.weight for each in group])
    pairs = zip(group, shares, strict=True)
    starved = [each for each, own in pairs if each.weight is None and not own]
    if not sum(shares) or (abs(sum(shares) - 1) > SUM_TOLERANCE and not normalize):
        message = f"the weights of {left} sum to {sum(shares):.9g}, not 1"
        mend = "mend them, or say `normalize` to scale them, or declare the class `: fuzzy`"
        yield Diagnostic("weight", message, group[0].span, mend)
    elif starved:
        message = f"the other weights of {left} leave nothing for this alternative"
        yield Diagnostic("weight", message, starved[0].span, "give it a weight")


def open_set_faults(read: Iterable[tuple[Span | None, Iterable[SymbolSet]]]) -> list[Diagnostic]:
    """The places that choose among all symbols, which no probability can be spread over."""
    message = "`.` and `[^...]` have no probability without an alphabet"
    return [
        Diagnostic("open-set", message, span, "declare one, as in `alphabet [a-z]`")
        for span, sets in read
        if any(symbols.size > _OPEN_SET for symbols in sets)
    ]


def _open_rules(grammar: Grammar) -> list[Diagnostic]:
    return open_set_faults(
        (rule.span, (leaf.symbols for leaf in leaves(rule.right) if isinstance(leaf, Terminal)))
        for rule in grammar.rules
    )
