"""Random strings of a grammar."""

import random
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate, count, islice

from structpr.core.alphabet import String
from structpr.core.errors import InputError
from structpr.core.limits import limit, limit_error
from structpr.core.symbols import SymbolSet
from structpr.grammar.analysis import useful
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Symbol,
    Terminal,
    concatenate,
)
from structpr.grammar.rules import Grammar
from structpr.grammar.weights import by_left_side, weigh

# Without probabilities nothing says how long a string should be, so a derivation is kept short.
_PLAIN_STEPS = 2000
_ATTEMPTS = 1000
_PRINTABLE = SymbolSet.span(" ", "~")


def sample(grammar: Grammar, seed: int | None = None) -> Iterator[String]:
    """Strings drawn by the grammar's probabilities, or with all alternatives equally likely.

    A derivation that gets stuck, or passes the limit `search` in steps, is drawn again.
    """
    stochastic = grammar.weighting == "stochastic"
    grammar = weigh(grammar, "stochastic" if stochastic else "plain")
    if grammar.is_context_free:
        if not (trimmed := useful(grammar)).rules:
            raise InputError("the language has no strings to draw")
        grammar = grammar if stochastic else trimmed
    sampler = _Sampler(grammar, random.Random(seed))
    draw = sampler.leftmost if grammar.is_context_free else sampler.anywhere
    steps = limit("search") if stochastic and grammar.is_context_free else _PLAIN_STEPS
    return (grammar.alphabet.join(_first_success(draw, steps)) for _ in count())


def _first_success(draw: Callable[[int], list[str] | None], steps: int) -> list[str]:
    for attempt in range(_ATTEMPTS):
        # Room grows for grammars whose shortest derivation is long.
        if (symbols := draw(min(limit("search"), steps << attempt // 100))) is not None:
            return symbols
    raise limit_error("search", "drawing a derivation that ends")


class _Sampler:
    def __init__(self, grammar: Grammar, generator: random.Random) -> None:
        self.start, self.random = Nonterminal(grammar.start), generator
        self.options = {
            rules[0].left: (
                [r.right for r in rules],
                list(accumulate(float(r.weight or 0) for r in rules)),
            )
            for rules in by_left_side(grammar)
        }

    def right_side(self, left: tuple[Symbol, ...]) -> Expression:
        rights, weights = self.options[left]
        return self.random.choices(rights, cum_weights=weights)[0]

    def choices(self, expression: Expression) -> Iterator[Symbol]:
        """A right side with its groups, repeats and sets decided."""
        match expression:
            case Nonterminal():
                yield expression
            case Terminal(symbols):
                members = _members(symbols)
                yield self.random.choice(members) if members else Nonterminal("")
            case Choice(items):
                yield from self.choices(self.random.choice(items))
            case Concatenation(items):
                for item in items:
                    yield from self.choices(item)
            case Repeat(item, least, most):
                copies = self.random.randint(least, least if most is None else most)
                while most is None and self.random.random() < 0.5:
                    copies += 1
                yield from self.choices(concatenate([item] * copies))

    def leftmost(self, steps: int) -> list[str] | None:
        symbols: list[str] = []
        pending: list[Symbol] = [self.start]
        while pending:
            symbol = pending.pop()
            if isinstance(symbol, Terminal):
                symbols += symbol.symbols
            elif (steps := steps - 1) < len(pending) // 8 or (symbol,) not in self.options:
                return None
            else:
                pending += reversed(list(self.choices(self.right_side((symbol,)))))
        return symbols

    def anywhere(self, steps: int) -> list[str] | None:
        """Each step rewrites one of the places where a left side stands, all equally likely."""
        form: list[Symbol] = [self.start]
        while steps > 0:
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


@lru_cache(maxsize=1024)
def _members(symbols: SymbolSet) -> list[Terminal]:
    """Of a set as wide as `.` without an alphabet, only what is printable ASCII."""
    listed = (symbols & _PRINTABLE or symbols) if symbols.size > 500_000 else symbols
    return [Terminal(SymbolSet.of(symbol)) for symbol in islice(listed, 500_000)]
