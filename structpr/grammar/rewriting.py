"""Grammars of types 1 and 0, as a search through sentential forms.

A form is a `str` with one character for each atom of terminals or nonterminal. A form is dropped
once it cannot shrink to the wanted size: in type 1 by its length, and in either type by its count
of the terminals that no rule removes.
"""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from typing import NamedTuple

from structpr.core.errors import LimitError
from structpr.core.limits import Budget, limit_error
from structpr.core.partition import Partition
from structpr.core.symbols import SymbolSet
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
# The moves for a length are kept if there are no more than this.
_MOST_KEPT_MOVES = 200
# Prices in steps of the limit `search`. A form is scanned whenever it is searched or copied, and
# one that is kept is also ranked and stored.
_SCAN, _SCAN_A_SYMBOL = 1 / 32, 1 / 8000
_KEEP, _KEEP_A_SYMBOL = 1 / 3, 1 / 120
_RULE = 5  # preparing one for a search
# The shares of a budget for a first search in any order, and for one length in type 0.
_ANAGRAM_SHARE, _LENGTH_SHARE = 1 / 10, 1 / 50


class Move(NamedTuple):
    left: str
    right: str
    cost: float  # -ln of the probability, or minus the grade
    rule: Rule


class Found(NamedTuple):
    forms: list[str]
    rules: list[Rule]
    cost: float
    names: Mapping[str, str]  # of the codes of nonterminals
    notes: Sequence[str] = ()  # on the step to each form


def search_budget(share: float = 1) -> Budget:
    return Budget("search", "the search for a derivation", share)


def _scanning(length: int) -> float:
    return _SCAN + length * _SCAN_A_SYMBOL


def _keeping(length: int) -> float:
    return _KEEP + length * _KEEP_A_SYMBOL


class Rewriting:
    """Each search raises `LimitError` when its budget runs out."""

    def __init__(self, grammar: Grammar, tested: Iterable[SymbolSet] = ()) -> None:
        """The atoms tell apart what the terminals and the `tested` sets do."""
        self.grammar = weigh(grammar, grammar.weighting)
        self.partition = Partition([*self.grammar.terminal_sets(), *tested])
        self.atoms = self.partition.atoms
        self.names = grammar.nonterminals
        self.codes = {name: chr(code) for code, name in enumerate(self.names, len(self.atoms))}
        self.start = self.codes[grammar.start]
        self.fuzzy = grammar.weighting == "fuzzy"
        self._drop_nonterminals = dict.fromkeys(map(ord, self.codes.values()))
        self._moves: dict[int, tuple[list[Move], bool, float]] = {}

    def moves(self, longest: int, budget: Budget) -> tuple[list[Move], bool]:
        """The rules without groups and repeats, and whether a right side was too long to keep.

        Moves that were kept cost what it took to make them, so no answer depends on earlier ones.
        """
        if longest in self._moves:
            moves, partial, work = self._moves[longest]
            budget.spend(work)
            return moves, partial
        before = budget.spent
        moves = []
        partial = False
        for rule in self.grammar.rules:
            (left,), _ = self.expansions(concatenate(rule.left), len(rule.left), budget)
            rights, cut = self.expansions(rule.right, longest, budget)
            budget.spend(_RULE + _keeping(len(left)) * len(rights))
            partial |= cut
            weight = float(rule.weight or 0)
            for right, share in rights.items():
                cost = -weight if self.fuzzy else 0.0
                if self.grammar.weighting == "stochastic":
                    cost = -math.log(weight * share or 5e-324)
                moves.append(Move(left, right, cost, rule))
        if len(moves) <= _MOST_KEPT_MOVES:
            self._moves[longest] = moves, partial, budget.spent - before
        return moves, partial

    def encode(self, symbols: Sequence[str]) -> str:
        canonical = map(self.grammar.alphabet.canonical, symbols)
        return "".join(chr(self.partition.atom_of(symbol)) for symbol in canonical)

    def derive(self, target: str, budget: Budget) -> Found | None:
        """The best derivation, or None if there is none."""
        space = _Space(self, len(target), budget)
        wanted = Counter(target)
        # A move can give too many only of the terminals that it writes.
        written = {move.right: space.lasting.intersection(move.right) for move in space.moves}

        def hopeful(form: str, right: str) -> bool:
            budget.spend((2 + len(written[right])) * _scanning(len(form)))
            changeable = space.changeable.search(form)
            if not target.startswith(form[: changeable.start()] if changeable else form):
                return False
            return all(form.count(code) <= wanted[code] for code in written[right])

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
                names = {code: name for name, code in self.codes.items()}
                return Found(forms[::-1], rules[::-1], cost, names)
        return None

    def members(self, longest: int, budget: Budget) -> tuple[list[str], float]:
        """All strings up to a length, and the least length that a longer one may have, or `inf`."""
        space = _Space(self, longest, budget)
        forms = (form for form, _ in space.explore(_always, len))
        strings = [form for form in forms if self.terminals(form) == len(form)]
        beyond = min([space.beyond, *(len(each) for each in strings if len(each) > longest)])
        return [each for each in strings if len(each) <= longest], beyond

    def members_by_length(self, longest: float, budget: Budget) -> Iterator[list[str]]:
        """The strings of each length in turn.

        In type 0 the search for one length may never end. From there on, strings come as found.
        """
        by_length = _Space(self, 0, budget).by_length
        length = 0
        while True:
            if by_length:
                forms, beyond = self.members(length, budget)
            else:
                attempt = search_budget(_LENGTH_SHARE)
                try:
                    forms, beyond = self.members(length, attempt)
                except LimitError:
                    break
                budget.spend(attempt.spent)
            yield [form for form in forms if len(form) == length]
            if beyond == math.inf or beyond > longest:
                return
            length = int(beyond)
        space = _Space(self, length, budget)
        space.by_terminals = False
        for form, _ in space.explore(_always, len):
            if length <= self.terminals(form) == len(form) <= longest:
                yield [form]

    def terminals(self, form: str) -> int:
        return len(form.translate(self._drop_nonterminals))

    def expansions(
        self, expression: Expression, longest: int, budget: Budget
    ) -> tuple[dict[str, float], bool]:
        """A right side's forms with their best probability, and whether it has longer ones."""
        cut = False

        def join(firsts: dict[str, float], seconds: dict[str, float]) -> dict[str, float]:
            nonlocal cut
            length = max(map(len, firsts), default=0) + max(map(len, seconds), default=0)
            # One pair replaces a form that is paid for already, so only the others are charged.
            added = max(0, len(firsts) * len(seconds) - 1)
            budget.spend(_KEEP + _scanning(length) + added * _keeping(length))
            pairs = [(a + b, p * q) for a, p in firsts.items() for b, q in seconds.items()]
            cut |= any(len(form) > longest for form, _ in pairs)
            return _best([pair for pair in pairs if len(pair[0]) <= longest])

        def expand(item: Expression) -> dict[str, float]:
            match item:
                case Nonterminal(name):
                    return {self.codes[name]: 1}
                case Terminal(symbols):
                    atoms = self.partition.atoms_of(symbols)
                    budget.spend(len(atoms) * _KEEP)
                    return dict.fromkeys(map(chr, atoms), 1 / max(1, symbols.size))
                case Concatenation(items):
                    return reduce(join, map(expand, items), {"": 1.0})
                case Choice(items):
                    return _best(
                        [(f, p / len(items)) for each in items for f, p in expand(each).items()]
                    )
                case Repeat(inner, least, most):
                    once = expand(inner)
                    power = {"": 1.0}
                    found = []
                    for copies in range(least + longest + 2 if most is None else most + 1):
                        if copies >= least:
                            if most is None:
                                share = 0.5 ** (copies - least + 1)
                            else:
                                share = 1 / (most - least + 1)
                            budget.spend(_keeping(max(map(len, power))))
                            found += [(form, p * share) for form, p in power.items()]
                        if copies == most or not (power := join(power, once)):
                            break
                    return _best(found)
            return {"": 1}

        return expand(expression), cut


def _best(options: list[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(options, key=lambda option: option[1]))


def _always(_form: str, _right: str) -> bool:
    return True


class _Space:
    """The forms from which a string of at most `size` symbols may still come."""

    def __init__(self, system: Rewriting, size: int, budget: Budget) -> None:
        self.system = system
        self.size = size
        self.budget = budget
        rules = system.grammar.rules
        widest = max((len(rule.left) + len([*leaves(rule.right)]) for rule in rules), default=0)
        recurs = system.grammar.start_recurs
        for longest in max(size, widest), size + widest + _SLACK:
            # `partial` says whether some right sides were too long to be written out.
            self.moves, self.partial = system.moves(longest, budget)
            ordinary = [move for move in self.moves if recurs or move.left != system.start]
            self.by_length = all(len(move.right) >= len(move.left) for move in ordinary)
            if self.by_length or not self.partial:
                break
        self.by_terminals = all(
            system.terminals(m.right) >= system.terminals(m.left) for m in ordinary
        )
        terminals = set(map(chr, range(len(system.atoms))))
        removed = (Counter(move.left) - Counter(move.right) for move in ordinary)
        self.lasting = terminals.difference(*removed)
        on_the_left = {code for move in self.moves for code in move.left}
        changeable = on_the_left.union(system.codes.values())
        self.changeable = re.compile(f"[{re.escape(''.join(sorted(changeable)))}]")
        self.parents: dict[str, tuple[str, Rule] | None] = {}
        # The least length of a string that may have been left out for its size.
        self.beyond = size + 1 if self.partial else math.inf

    def has_anagram(self, target: str) -> bool:
        """Whether the target's symbols can be made in any order, which is a far smaller search."""
        moves = dict.fromkeys((move.left, move.right) for move in self.moves)
        seen = {self.system.start}
        pending = [self.system.start]
        enough = self.budget.spent + self.budget.left * _ANAGRAM_SHARE
        while pending:
            form = pending.pop()
            for left, right in moves:
                if self.budget.spent > enough:
                    return True
                self.budget.spend((2 + len(left)) * _scanning(len(form)))
                rest = form
                for code in left:
                    rest = rest.replace(code, "", 1)
                if len(rest) + len(left) == len(form) and len(rest) + len(right) <= self.size:
                    made = "".join(sorted(rest + right))
                    self.budget.spend(_keeping(len(made)) / 2)
                    if made not in seen:
                        seen.add(made)
                        pending.append(made)
        return "".join(sorted(target)) in seen

    def _measure(self, form: str) -> int:
        """A size of the form that no move makes smaller, or 0 if the grammar has no such size."""
        if self.by_length:
            return len(form)
        return self.system.terminals(form) if self.by_terminals else 0

    def explore(
        self, hopeful: Callable[[str, str], bool], promise: Callable[[str], object]
    ) -> Iterator[tuple[str, float]]:
        """Each form once, by least cost and then by `promise`.

        `hopeful` is asked about each new form, with the right side that made it.
        """
        system = self.system
        spend = self.budget.spend
        moves = [
            (*move, self._measure(move.right) - self._measure(move.left)) for move in self.moves
        ]
        first = -1.0 if system.fuzzy else 0.0
        heap = [(first, promise(system.start), system.start)]
        costs = {system.start: first}
        self.parents[system.start] = None
        while heap:
            cost, _, form = heapq.heappop(heap)
            if cost > costs[form]:
                continue
            yield form, cost
            spend(len(moves) * _scanning(len(form)))
            measure = self._measure(form)
            for left, right, price, rule, growth in moves:
                at = form.find(left)
                if at < 0:
                    continue
                if measure + growth > self.size:
                    self.beyond = min(self.beyond, measure + growth)
                    continue
                total = max(cost, price) if system.fuzzy else cost + price
                rewriting = 4 * _scanning(len(form) + len(right))
                while at >= 0:
                    spend(rewriting)
                    made = form[:at] + right + form[at + len(left) :]
                    at = form.find(left, at + 1)
                    if total < costs.get(made, math.inf) and hopeful(made, right):
                        spend(_keeping(len(made)))
                        costs[made] = total
                        self.parents[made] = form, rule
                        heapq.heappush(heap, (total, promise(made), made))
        if self.partial and not self.by_length:
            raise limit_error("search", "writing out the repeats of a type 0 grammar")
