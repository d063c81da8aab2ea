"""The strings of a grammar, by length and then in code-point order.

The strings of one symbol and one length are a sorted stream, which merges the products of its
children's streams. Each stream is extended only as far as it is read, and without recursion.
"""

from __future__ import annotations

import heapq
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count, groupby, islice, product
from typing import Any, TypeAlias

from structpr.core.alphabet import Alphabet, String
from structpr.core.errors import LimitError
from structpr.core.limits import Budget, limit, limits
from structpr.core.partition import Partition
from structpr.core.semirings import MAX_MIN
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import Terminal
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.proper import ProperGrammar
from structpr.grammar.rewriting import Rewriting
from structpr.grammar.rules import Grammar

# A string is a `str`, or a tuple if its symbols are words. Both join by `+` and sort as wanted.
Spelt: TypeAlias = Any
Key: TypeAlias = tuple[int, int]  # a symbol and a length
# A stream yields (key, index) to ask for a string of another stream, and is sent that string, or
# None if there is none. It yields None whenever it has found a string of its own.
Stream: TypeAlias = Generator[tuple[Key, int] | None, Spelt, None]

_SAMPLE_SIZE = 200
_SAMPLE_LENGTH = 40
SAMPLE_STEPS = 10_000
SURROGATES = SymbolSet.span("\ud800", "\udfff")
# Prices in steps of the limit `search`: of starting a stream, of joining two strings, and of each
# byte of the result.
_STREAM = 2
_JOIN = 1 / 2
_BYTE = 1 / 400


def generate(
    grammar: Grammar, longest: float = float("inf"), budget: Budget | None = None
) -> Iterator[String]:
    """The distinct strings, lazily, of at most `longest` symbols.

    All of them are paid for from `budget`. Without one, each string may take the limit `search`.

    >>> import itertools, structpr
    >>> grammar = structpr.loads('S -> "(" S ")" S | ε')["main"].grammar
    >>> list(itertools.islice(generate(grammar), 4))
    ['', '()', '(())', '()()']
    """
    strings = _context_free if grammar.is_context_free else _by_search
    own = budget or Budget("search", "the search for the next string")
    for string in strings(grammar, longest, own):
        yield grammar.alphabet.join(string)
        if budget is None:
            own.spent = 0


def by_examples(grammars: Iterable[Grammar]) -> list[Grammar]:
    """The grammars cut down to one symbol from each group that none of them tells apart."""
    grammars = list(grammars)
    labels = dict.fromkeys(symbols for each in grammars for symbols in each.terminal_sets())
    partition = Partition(labels)
    kept = {
        label: SymbolSet.listing(
            partition.atoms[atom].example() for atom in partition.atoms_of(label)
        )
        for label in labels
    }
    if all(label == examples for label, examples in kept.items()):
        return grammars
    return [
        each.map_symbols(lambda x: Terminal(kept[x.symbols]) if isinstance(x, Terminal) else x)
        for each in grammars
    ]


def short_strings(grammar: Grammar, others: Iterable[Grammar] = ()) -> list[String]:
    """Some hundred of the shortest strings, with one symbol for all that no grammar tells apart."""
    strings: list[String] = []
    grammar = by_examples([grammar, *others])[0]
    with suppress(LimitError), limits(search=min(limit("search"), SAMPLE_STEPS)):
        strings.extend(islice(generate(grammar, _SAMPLE_LENGTH), _SAMPLE_SIZE))
    return strings


def _context_free(grammar: Grammar, longest: float, budget: Budget) -> Iterator[Spelt]:
    proper = ProperGrammar.of(PlainGrammar.of(grammar, "plain"), MAX_MIN, acyclic=True)
    start = proper.grammar.start
    streams = _Streams(proper, grammar.alphabet, budget)
    if proper.empty[start]:
        yield ""
    if not proper.grammar.by_head[start]:
        return
    for length in count(int(proper.shortest[start])):
        if length > min(longest, proper.longest[start]):
            return
        for index in count():
            if (string := streams.get((start, length), index)) is None:
                break
            yield string


class _Streams:
    def __init__(self, proper: ProperGrammar, alphabet: Alphabet, budget: Budget) -> None:
        self.proper = proper
        self.words = alphabet.words
        self.budget = budget
        self.found: dict[Key, list[Spelt]] = {}
        self.running: dict[Key, Stream] = {}

    def get(self, key: Key, index: int) -> Spelt | None:
        """A stream's string, or None past its end."""
        wanted = [(key, index)]
        answer = None
        while wanted:
            key, index = wanted[-1]
            if key not in self.found:
                self.budget.spend(_STREAM)
                self.found[key] = []
                self.running[key] = self._stream(*key)
            found = self.found[key]
            if index < len(found) or key not in self.running:
                answer = found[index] if index < len(found) else None
                wanted.pop()
                continue
            try:
                if request := self.running[key].send(answer):
                    wanted.append(request)
            except StopIteration:
                del self.running[key]
            answer = None
        return answer

    def _stream(self, symbol: int, length: int) -> Stream:
        grammar = self.proper.grammar
        found = self.found[symbol, length]
        if symbol < len(grammar.labels):
            for member in grammar.labels[symbol] - SURROGATES:
                found.append((member,) if self.words else member)
                yield None
            return
        heap: list[tuple[Spelt, tuple[Key, ...], tuple[int, ...]]] = []
        # For each product, the indices to try next: the first that exist are its next string.
        tries = [(parts, [(0,) * len(parts)]) for parts in self._products(symbol, length)]
        joining = _JOIN + length * (8 if self.words else 1) * _BYTE
        while True:
            for parts, options in tries:
                for indices in options:
                    pieces = []
                    for request in zip(parts, indices, strict=True):
                        pieces.append((yield request))
                    if None not in pieces:
                        self.budget.spend(joining)
                        string = pieces[0] + pieces[1] if len(pieces) == 2 else pieces[0]
                        heapq.heappush(heap, (string, parts, indices))
                        break
            if not heap:
                return
            string, parts, indices = heapq.heappop(heap)
            tries = [(parts, [(*indices[:-1], indices[-1] + 1), (indices[0] + 1, 0)][: len(parts)])]
            if not found or found[-1] != string:
                found.append(string)
                yield None

    def _products(self, symbol: int, length: int) -> Iterator[tuple[Key, ...]]:
        grammar = self.proper.grammar
        shortest = self.proper.shortest
        longest = self.proper.longest
        for first, *rest in (grammar.productions[index].body for index in grammar.by_head[symbol]):
            least = max(shortest[first], length - sum(longest[each] for each in rest))
            most = min(longest[first], length - sum(shortest[each] for each in rest))
            self.budget.spend((1 + max(0, most - least)) * _STREAM / 2)
            for size in range(int(least), int(most) + 1):
                yield ((first, size), *((each, length - size) for each in rest))


def _by_search(grammar: Grammar, longest: float, budget: Budget) -> Iterator[Spelt]:
    system = Rewriting(grammar)

    @cache
    def members(code: str) -> tuple[str, ...]:
        return tuple(system.atoms[ord(code)] - SURROGATES)

    for forms in system.members_by_length(longest, budget):
        for _, alike in groupby(sorted(forms, key=len), key=len):
            yield from heapq.merge(*(product(*map(members, form)) for form in alike))
