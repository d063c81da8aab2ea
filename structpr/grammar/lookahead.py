"""FIRST and FOLLOW sets, over *tokens*: the groups of symbols that no terminal tells apart.

A set of tokens is an integer with a bit for each. The last token is the end of the input.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from structpr.core.limits import Budget
from structpr.core.partition import Partition
from structpr.core.semirings import MIN_PLUS
from structpr.core.symbols import SymbolSet
from structpr.grammar.fixed_points import best_derivations
from structpr.grammar.plain import PlainGrammar, Production
from structpr.grammar.rules import claim_name

STEP = 1 / 4  # the price, in the limit `search`, of looking at one symbol, item or link
_MOST_SHOWN = 40  # tokens of an example


class Lookahead(NamedTuple):
    """The FIRST and FOLLOW sets of one nonterminal."""

    first: SymbolSet
    nullable: bool  # whether it derives ε
    follow: SymbolSet
    at_end: bool  # whether the end of the input can follow it


class Sample(NamedTuple):
    """A string of tokens, of which only the last are kept."""

    length: int = 0
    tail: tuple[int, ...] = ()

    def then(self, other: Sample) -> Sample:
        return Sample(self.length + other.length, (self.tail + other.tail)[-_MOST_SHOWN:])


class Link(NamedTuple):
    """A parser's step from one place to another, and what may come after the target is done."""

    target: Hashable
    read: Sample
    gives: int = 0  # the tokens that come after it in the same rule
    inherits: bool = True  # whether what comes after the source may come too


def members(tokens: int) -> Iterator[int]:
    """The tokens of a set, in order."""
    while tokens:
        lowest = tokens & -tokens
        yield lowest.bit_length() - 1
        tokens ^= lowest


def spread(
    given: Mapping[Hashable, int], links: Mapping[Hashable, list[Link]], budget: Budget
) -> dict[Hashable, int]:
    """The least sets of tokens that hold the given ones and all that the links pass on."""
    sets = dict(given)
    pending = dict.fromkeys(given)
    while pending:
        sources = list(pending)
        pending = {}
        for source in sources:
            leaving = links.get(source, [])
            budget.spend(len(leaving) * STEP)
            for target, _, gives, inherits in leaving:
                passed = gives | sets[source] if inherits else gives
                if target not in sets or passed & ~sets[target]:
                    sets[target] = sets.get(target, 0) | passed
                    pending[target] = None
    return sets


class Ways:
    """The shortest inputs that lead from a start along links, and what follows each place."""

    def __init__(
        self, start: Hashable, links: Mapping[Hashable, list[Link]], end: int, budget: Budget
    ) -> None:
        self.start = start
        self.links = links
        self.end = end
        self.budget = budget
        self._found: dict[int, dict[tuple[Hashable, bool], Sample]] = {}

    @cached_property
    def following(self) -> dict[Hashable, int]:
        return spread({self.start: 1 << self.end}, self.links, self.budget)

    def shortest(self, places: Iterable[Hashable], token: int, followed: bool) -> Sample:
        """To one of the places. If `followed`, a way on which the token follows it is preferred."""
        if token not in self._found:
            self._found[token] = self._search(token)
        found = self._found[token]
        ends = [(place, flag) for place in places for flag in (False, True)]
        best = min(
            (end for end in ends if end in found),
            key=lambda end: (followed and not end[1], found[end]),
        )
        return found[best]

    def _search(self, token: int) -> dict[tuple[Hashable, bool], Sample]:
        """Dijkstra's search over pairs of a place and whether the token follows it."""
        found: dict[tuple[Hashable, bool], Sample] = {}
        order = count()
        queue = [(Sample(), next(order), self.start, token == self.end)]
        while queue:
            sample, _, place, followed = heapq.heappop(queue)
            if (place, followed) in found:
                continue
            found[place, followed] = sample
            leaving = self.links.get(place, [])
            self.budget.spend(len(leaving) * STEP)
            for target, read, gives, inherits in leaving:
                follows = bool(gives >> token & 1) or (followed and inherits)
                if (target, follows) not in found:
                    heapq.heappush(queue, (sample.then(read), next(order), target, follows))
        return found


class TokenGrammar:
    """A trimmed grammar for tables. Production 0 derives the start from a new symbol, the root.

    With `top_down`, a repeat recurs on the right, so that it is no conflict for an LL parser.
    """

    def __init__(self, plain: PlainGrammar, budget: Budget, top_down: bool = False) -> None:
        budget.spend(sum(1 + len(each.body) for each in plain.productions) * 4 * STEP)
        self.budget = budget
        self.plain = plain = _with_root(plain, top_down)
        self.productions = plain.productions
        self.names = _names(plain)
        used = [leaf for leaf in range(len(plain.labels)) if plain.users[leaf]]
        partition = Partition(plain.labels[leaf] for leaf in used)
        atoms = {leaf: partition.atoms_of(plain.labels[leaf]) for leaf in used}
        budget.spend(sum(map(len, atoms.values())) * STEP)
        order = dict.fromkeys(atom for own in atoms.values() for atom in own)
        bits = {atom: 1 << token for token, atom in enumerate(order)}
        self.tokens = [partition.atoms[atom] for atom in order]
        self.end = len(self.tokens)
        self.of_leaf = {leaf: sum(bits[atom] for atom in own) for leaf, own in atoms.items()}
        self.nonterminals = list(dict.fromkeys(each.head for each in self.productions))[1:]
        self.nullable = plain.nullable

    @cached_property
    def first(self) -> dict[Hashable, int]:
        links: dict[Hashable, list[Link]] = {}
        for head, body, _, _ in self.productions:
            for symbol in body:
                links.setdefault(symbol, []).append(Link(head, Sample()))
                if symbol not in self.nullable:
                    break
        return spread(dict(self.of_leaf.items()), links, self.budget)

    @cached_property
    def rests(self) -> list[list[tuple[int, bool]]]:
        """For each production and place in it, FIRST of the rest, and whether that can vanish."""
        rests = []
        for production in self.productions:
            own = [(0, True)]
            for symbol in reversed(production.body):
                tokens, vanishes = own[-1] if symbol in self.nullable else (0, False)
                own.append((tokens | self.first.get(symbol, 0), vanishes))
            rests.append(own[::-1])
        return rests

    @cached_property
    def samples(self) -> dict[int, Sample]:
        """A shortest string of each symbol."""
        samples = {leaf: Sample(1, (next(members(own)),)) for leaf, own in self.of_leaf.items()}
        lengths = [1] * self.plain.n_leaves
        _, chosen = best_derivations(self.plain.reweighed(lambda _: 0), lengths, MIN_PLUS)
        for symbol, index in chosen.items():  # Each comes after the symbols of its production.
            if index >= 0:
                samples[symbol] = Sample()
                for part in self.productions[index].body:
                    samples[symbol] = samples[symbol].then(samples[part])
        return samples

    @cached_property
    def descents(self) -> Ways:
        """The ways from the root down to each nonterminal. What follows one is its FOLLOW set."""
        links: dict[Hashable, list[Link]] = {}
        for (head, body, _, _), rests in zip(self.productions, self.rests, strict=True):
            read = Sample()
            for symbol, rest in zip(body, rests[1:], strict=True):
                if symbol not in self.of_leaf:
                    links.setdefault(head, []).append(Link(symbol, read, *rest))
                read = read.then(self.samples[symbol])
        return Ways(self.plain.start, links, self.end, self.budget)

    def lookaheads(self) -> dict[str, Lookahead]:
        def symbols(tokens: int) -> SymbolSet:
            self.budget.spend(tokens.bit_count() * STEP)
            return SymbolSet.union(self.tokens[x] for x in members(tokens) if x != self.end)

        follow = self.descents.following
        return {
            self.names[symbol]: Lookahead(
                symbols(self.first.get(symbol, 0)),
                symbol in self.nullable,
                symbols(follow[symbol]),
                bool(follow[symbol] >> self.end),
            )
            for symbol in self.nonterminals
        }

    @cached_property
    def token_names(self) -> list[str]:
        return [*(each.notation(self.plain.alphabet.universe) for each in self.tokens), "$"]

    def rule_text(self, index: int, dot: int | None = None) -> str:
        """A production, or with `dot` an item."""
        head, body, _, _ = self.productions[index]
        parts = [self.names[symbol] for symbol in body]
        if dot is not None:
            parts.insert(dot, "•")
        return f"{self.names[head]} -> {' '.join(parts) or 'ε'}"


def _with_root(plain: PlainGrammar, top_down: bool) -> PlainGrammar:
    root = len(plain.names)
    productions = [Production(root, (plain.start,), 1.0)]
    for each in sorted(plain.productions, key=lambda each: each.head):
        if top_down and plain.names[each.head] is None and each.body[:1] == (each.head,):
            productions.append(each._replace(body=(*each.body[1:], each.head)))
        else:
            productions.append(each)
    return replace(plain.having(productions, 1), start=root)


def _names(plain: PlainGrammar) -> dict[int, str]:
    """The helpers for the groups and repeats in the rules of `A` are `A_1`, `A_2` and so on."""
    universe = plain.alphabet.universe
    names = {leaf: label.notation(universe) for leaf, label in enumerate(plain.labels)}
    owners = {symbol: name for symbol, name in enumerate(plain.names) if name}
    names |= owners
    taken = plain.taken_names()
    names[plain.start] = claim_name(names[plain.productions[0].body[0]], taken)
    counts = Counter[str]()
    heads = list(owners)
    for head in heads:  # The list grows while it is read.
        for symbol in (x for each in plain.productions_of([head]) for x in each.body):
            if symbol not in names:
                owner = owners[symbol] = owners[head]
                counts[owner] += 1
                names[symbol] = claim_name(f"{owner.rstrip(chr(39))}_{counts[owner]}", taken)
                heads.append(symbol)
    return names
