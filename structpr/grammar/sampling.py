"""Random strings of a grammar."""

import math
import random
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, count
from typing import NamedTuple

from structpr.core.alphabet import String
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.grammar.analysis import useful
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Interleaving,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
)
from structpr.grammar.fixed_points import given_an_end
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import Grammar
from structpr.grammar.weights import by_left_side, weigh

# Without probabilities nothing says how long a string should be, so a derivation is kept short.
_PLAIN_STEPS = 2000
# Prices in steps of the limit `search`: of choosing a rule, of each part of its right side, and of
# holding a symbol of a form against one of a left side.
_RULE = 1
_PART = 1 / 2
_MATCH = 1 / 25
_STUCK = Nonterminal("")  # which has no rules
_PRINTABLE = SymbolSet.span(" ", "~")


def sample(grammar: Grammar, seed: int | None = None) -> Iterator[String]:
    """Strings drawn by the grammar's probabilities, or with all alternatives equally likely.

    A derivation that gets stuck, or passes the limit `search`, is drawn again. The attempts at one
    string may take twice that limit together.
    """
    stochastic = grammar.weighting == "stochastic"
    grammar = weigh(grammar, "stochastic" if stochastic else "plain")
    if grammar.is_context_free:
        if not (trimmed := useful(grammar)).rules:
            raise InputError("the language has no strings to draw")
        grammar = grammar if stochastic else trimmed
    sampler = _Sampler(grammar, random.Random(seed))
    return (grammar.alphabet.join(sampler.draw()) for _ in count())


def _always_ending(grammar: Grammar) -> Grammar:
    """A context-free grammar that draws only the derivations that end, in the same proportions."""
    plain = PlainGrammar.of(grammar, grammar.weighting)
    if grammar.weighting == "plain":
        rivals = plain.by_head
        plain = plain.having(p._replace(weight=1 / len(rivals[p.head])) for p in plain.productions)
    return given_an_end(plain)[0].to_grammar("stochastic")


class _Sampler:
    def __init__(self, grammar: Grammar, generator: random.Random) -> None:
        self.random = generator
        self.context_free = grammar.is_context_free
        self.short = grammar.weighting == "plain" or not self.context_free
        # The grammar is replaced if its derivations turn out not to end.
        self.original: Grammar | None = None
        self.wasted = 0.0  # the steps of all attempts that have failed
        if self.context_free and not grammar.interleaves:
            self.original = grammar
        self.use(grammar)

    def use(self, grammar: Grammar) -> None:
        self.start = Nonterminal(grammar.start)
        self.options = {
            rules[0].left: (
                [r.right for r in rules],
                list(accumulate(float(r.weight or 0) for r in rules)),
            )
            for rules in by_left_side(grammar)
        }
        self.left_symbols = sum(map(len, self.options))

    def draw(self) -> list[str]:
        what = "drawing a derivation that ends"
        budget = Budget("search", what, share=2)
        steps = _PLAIN_STEPS if self.short else math.inf
        derive = self.leftmost if self.context_free else self.anywhere
        while True:
            self.attempt = Budget("search", what)
            with suppress(LimitError):
                if (symbols := derive(steps)) is not None:
                    return symbols
            budget.spend(self.attempt.spent)
            self.wasted += self.attempt.spent
            if budget.spent > budget.most / 5:
                steps *= 2  # the shortest derivation may be a long one
            if self.wasted > budget.most / 5 and self.original is not None:
                self.use(_always_ending(self.original))
                self.original = None

    def right_side(self, left: tuple[Symbol, ...]) -> Expression:
        self.attempt.spend(_RULE)
        rights, weights = self.options[left]
        return self.random.choices(rights, cum_weights=weights)[0]

    def choices(self, expression: Expression) -> Iterator[Symbol]:
        """A right side with its groups, repeats and sets decided."""
        self.attempt.spend(_PART)
        match expression:
            case Nonterminal(name, _, field):
                yield Nonterminal(name) if field else expression
            case Terminal(symbols):
                yield self.member(symbols)
            case Choice(items):
                yield from self.choices(self.random.choice(items))
            case Concatenation(items):
                for item in items:
                    yield from self.choices(item)
            case Interleaving(items):
                yield from self.shuffled(items)
            case Repeat(item, least, most):
                copies = self.random.randint(least, least if most is None else most)
                while most is None and self.random.random() < 0.5:
                    copies += 1
                for _ in range(copies):
                    yield from self.choices(item)

    def shuffled(self, branches: tuple[Expression, ...]) -> Iterator[Symbol]:
        """A string of each branch, in one of their interleavings, which are equally likely."""
        strings = [self.leftmost(math.inf, branch) for branch in branches]
        if None in strings:
            yield _STUCK
            return
        turns = [rest for each in strings for rest in [iter(each or ())] * len(each or ())]
        self.random.shuffle(turns)
        yield from (Terminal(SymbolSet.of(next(rest))) for rest in turns)

    def member(self, symbols: SymbolSet) -> Symbol:
        """A random member. An empty set gives a nonterminal with no rules."""
        listed, ends, stops = _members(symbols)
        if listed:
            return self.random.choice(listed)
        if not ends:
            return _STUCK
        index = self.random.randrange(ends[-1])
        at = bisect_right(ends, index)
        return Terminal(SymbolSet.of(chr(stops[at] - ends[at] + index)))

    def leftmost(self, steps: float, start: Expression | None = None) -> list[str] | None:
        symbols: list[str] = []
        pending: list[Symbol] = list(self.choices(start))[::-1] if start else [self.start]
        while pending:
            symbol = pending.pop()
            if isinstance(symbol, Terminal):
                symbols += symbol.symbols
            elif (steps := steps - 1) < len(pending) // 8 or (symbol,) not in self.options:
                return None
            else:
                pending += reversed(list(self.choices(self.right_side((symbol,)))))
        return symbols

    def anywhere(self, steps: float) -> list[str] | None:
        """Each step rewrites one of the places where a left side stands, all equally likely."""
        form: list[Symbol] = [self.start]
        while steps > 0:
            self.attempt.spend(self.left_symbols * (1 + len(form)) * _MATCH)
            places = [
                (at, left)
                for left in self.options
                for at, symbol in enumerate(form)
                if symbol == left[0] and tuple(form[at : at + len(left)]) == left
            ]
            if not places:
                symbols = [s for each in form if isinstance(each, Terminal) for s in each.symbols]
                return symbols if len(symbols) == len(form) else None
            at, left = self.random.choice(places)
            form[at : at + len(left)] = self.choices(self.right_side(left))
            steps -= 1 + len(form) // 16
        return None


class _Members(NamedTuple):
    """The members of a set, or if they are many characters its ranges."""

    listed: list[Terminal]
    ends: list[int]  # how many characters there are up to the end of each range
    stops: tuple[int, ...]  # the code point after each range


@lru_cache(maxsize=1024)
def _members(symbols: SymbolSet) -> _Members:
    """Of a set as wide as `.` without an alphabet, only what is printable ASCII."""
    if symbols.size > 500_000:
        symbols = symbols & _PRINTABLE or symbols
    if symbols.size <= 256 or (symbols.words and not symbols.other_words):
        return _Members([Terminal(SymbolSet.of(symbol)) for symbol in symbols], [], ())
    ends = list(accumulate(stop - start for start, stop in symbols.ranges()))
    return _Members([], ends, symbols.bounds[1::2])
