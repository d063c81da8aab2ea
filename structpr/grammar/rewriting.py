"""Grammars of types 1 and 0, as a search through sentential forms.

A form is a `str` with one character for each atom of terminals or nonterminal. A form is dropped
once it cannot shrink to the wanted size: in type 1 by its length, and in either type by its count
of the terminals that no rule removes.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import count
from typing import NamedTuple

from structpr.core.errors import LimitError
from structpr.core.limits import check_limit, limit, limit_error, limits
from structpr.core.partition import Partition
from structpr.grammar.expressions import (
    Choice,
    Concatenation,
    Expression,
    Nonterminal,
    Repeat,
    Terminal,
    concatenate,
    leaves,
)
from structpr.grammar.rules import Grammar, Rule
from structpr.grammar.weights import weigh

# In type 0, repeats are written out to this many symbols beyond the wanted string.
_SLACK = 8
# Each form counts against the budget once, and once more for every so many symbols.
_SYMBOLS_PER_FORM = 100


class Move(NamedTuple):
    left: str
    right: str
    cost: float  # -ln of the probability, or minus the grade
    rule: Rule


class Found(NamedTuple):
    forms: list[str]
    rules: list[Rule]
    cost: float


class Rewriting:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = weigh(grammar, grammar.weighting)
        used = (x for rule in self.grammar.rules for x in (*rule.left, *leaves(rule.right)))
        self.partition = Partition(leaf.symbols for leaf in used if isinstance(leaf, Terminal))
        self.atoms, self.names = self.partition.atoms, grammar.nonterminals
        self.codes = {name: chr(code) for code, name in enumerate(self.names, len(self.atoms))}
        self.start, self.fuzzy = self.codes[grammar.start], grammar.weighting == "fuzzy"
        self._drop_nonterminals = dict.fromkeys(map(ord, self.codes.values()))

    def encode(self, symbols: Sequence[str]) -> str:
        canonical = map(self.grammar.alphabet.canonical, symbols)
        return "".join(chr(self.partition.atom_of(symbol)) for symbol in canonical)

    def derive(self, target: str) -> Found | None:
        """The best derivation, or None if there is none. Raises `LimitError` if it cannot tell."""
        space = _Space(self, len(target))
        counts = [(code, target.count(code)) for code in space.lasting]

        def hopeful(form: str) -> bool:
            fixed = len(form) - len(form.lstrip(space.untouched))
            return target.startswith(form[:fixed]) and all(form.count(c) <= n for c, n in counts)

        order = count()

        def promise(form: str) -> tuple[int, int, int]:
            """Reach the target's length, and then go depth first towards its symbols."""
            return abs(len(form) - len(target)), sum(map(str.__ne__, form, target)), -next(order)

        if space.by_length and not space.has_anagram(target):
            return None
        for form, cost in space.explore(hopeful, promise):
            if form == target:
                forms, rules = [form], []
                while (step := space.parents[forms[-1]]) is not None:
                    forms.append(step[0])
                    rules.append(step[1])
                return Found(forms[::-1], rules[::-1], cost)
        return None

    def members(self, longest: int) -> tuple[list[str], bool]:
        """All strings up to a length, and whether longer ones may exist. Raises `LimitError`."""
        space = _Space(self, longest)
        forms = (form for form, _ in space.explore(lambda _: True, len))
        return [form for form in forms if self.terminals(form) == len(form) <= longest], space.cut

    def members_by_length(self, longest: float) -> Iterator[list[str]]:
        """The strings of each length in turn.

        In type 0 the search for one length may never end. From there on, strings come as found.
        """
        space, spent = _Space(self, 0), 0
        for length in count():
            if length > longest:
                return
            try:
                with limits(search=limit("search") // (1 if space.by_length else 50) or 1):
                    forms, more = self.members(length)
            except LimitError:
                if space.by_length:
                    raise
                break
            new = [form for form in forms if len(form) == length]
            spent = 0 if new else spent + length**2
            check_limit("search", spent, "the search for a longer string")
            yield new
            if not more:
                return
        space = _Space(self, length)
        space.by_terminals = False
        for form, _ in space.explore(lambda _: True, len):
            if length <= self.terminals(form) == len(form) <= longest:
                yield [form]

    def terminals(self, form: str) -> int:
        return len(form.translate(self._drop_nonterminals))

    def expansions(self, expression: Expression, longest: int) -> tuple[dict[str, float], bool]:
        """A right side's forms with their best probability, and whether it has longer ones."""
        cut = False

        def join(firsts: dict[str, float], seconds: dict[str, float]) -> dict[str, float]:
            nonlocal cut
            check_limit("search", len(firsts) * len(seconds), "writing out a rule")
            pairs = [(a + b, p * q) for a, p in firsts.items() for b, q in seconds.items()]
            cut |= any(len(form) > longest for form, _ in pairs)
            return _best([pair for pair in pairs if len(pair[0]) <= longest])

        def expand(item: Expression) -> dict[str, float]:
            match item:
                case Nonterminal(name):
                    return {self.codes[name]: 1}
                case Terminal(symbols):
                    return {
                        chr(atom): 1 / symbols.size for atom in self.partition.atoms_of(symbols)
                    }
                case Concatenation(items):
                    return reduce(join, map(expand, items), {"": 1.0})
                case Choice(items):
                    return _best(
                        [(f, p / len(items)) for each in items for f, p in expand(each).items()]
                    )
                case Repeat(inner, least, most):
                    once, power, found = expand(inner), {"": 1.0}, []
                    for copies in range(least + longest + 2 if most is None else most + 1):
                        if copies >= least:
                            share = (
                                0.5 ** (copies - least + 1)
                                if most is None
                                else 1 / (most - least + 1)
                            )
                            found += [(form, p * share) for form, p in power.items()]
                        if copies == most or not (power := join(power, once)):
                            break
                    return _best(found)
            return {"": 1}

        return expand(expression), cut


def _best(options: list[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(options, key=lambda option: option[1]))


class _Space:
    """The forms from which a string of at most `size` symbols may still come."""

    def __init__(self, system: Rewriting, size: int) -> None:
        self.system, self.size = system, size
        self.moves: list[Move] = []
        widest = max(
            (len(rule.left) + len([*leaves(rule.right)]) for rule in system.grammar.rules),
            default=0,
        )
        self.partial = False  # whether some right sides were too long to be written out
        for rule in system.grammar.rules:
            ((left, _),) = system.expansions(concatenate(rule.left), widest)[0].items()
            rights, cut = system.expansions(rule.right, size + widest + _SLACK)
            self.partial |= cut
            weight = float(rule.weight or 0)
            for right, share in rights.items():
                cost = (
                    -math.log(weight * share or 5e-324)
                    if system.grammar.weighting == "stochastic"
                    else 0
                )
                self.moves.append(Move(left, right, -weight if system.fuzzy else cost, rule))
        recurs = any(system.start in move.right for move in self.moves)
        ordinary = [move for move in self.moves if recurs or move.left != system.start]
        self.by_length = all(len(move.right) >= len(move.left) for move in ordinary)
        self.by_terminals = all(
            system.terminals(m.right) >= system.terminals(m.left) for m in ordinary
        )
        codes = [chr(atom) for atom in range(len(system.atoms))]
        self.lasting = [
            c for c in codes if all(m.right.count(c) >= m.left.count(c) for m in ordinary)
        ]
        self.untouched = "".join(c for c in codes if all(c not in move.left for move in self.moves))
        self.parents: dict[str, tuple[str, Rule] | None] = {}
        self.cut = self.partial  # whether anything was left out for its size

    def has_anagram(self, target: str) -> bool:
        """Whether the target's symbols can be made in any order, which is a far smaller search."""
        moves = {(move.left, move.right) for move in self.moves}
        seen, pending = {self.system.start}, [self.system.start]
        while pending and len(seen) < limit("search") // 10:
            form = pending.pop()
            for left, right in moves:
                rest = form
                for code in left:
                    rest = rest.replace(code, "", 1)
                made = "".join(sorted(rest + right))
                if (
                    len(rest) + len(left) == len(form)
                    and len(made) <= self.size
                    and made not in seen
                ):
                    seen.add(made)
                    pending.append(made)
        return bool(pending) or "".join(sorted(target)) in seen

    def explore(
        self, hopeful: Callable[[str], bool], promise: Callable[[str], object]
    ) -> Iterator[tuple[str, float]]:
        """Each form once, by least cost and then by `promise`."""
        system, spent = self.system, 0
        first = -1.0 if system.fuzzy else 0.0
        heap, costs = [(first, promise(system.start), system.start)], {system.start: first}
        self.parents[system.start] = None
        while heap:
            cost, _, form = heapq.heappop(heap)
            if cost > costs[form]:
                continue
            yield form, cost
            check_limit("search", spent, "the search for a derivation")
            for left, right, price, rule in self.moves:
                total = max(cost, price) if system.fuzzy else cost + price
                at = form.find(left)
                while at >= 0:
                    made = form[:at] + right + form[at + len(left) :]
                    at = form.find(left, at + 1)
                    if costs.get(made, math.inf) <= total:
                        continue
                    measure = (
                        len(made) if self.by_length else self.by_terminals * system.terminals(made)
                    )
                    self.cut |= measure > self.size
                    if measure <= self.size and hopeful(made):
                        costs[made], self.parents[made] = total, (form, rule)
                        heapq.heappush(heap, (total, promise(made), made))
                        spent += 1 + len(made) // _SYMBOLS_PER_FORM
        if self.partial and not self.by_length:
            raise limit_error("search", "writing out the repeats of a type 0 grammar")
