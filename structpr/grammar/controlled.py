"""Context-free rules whose use is controlled, and the search through their sentential forms.

A form is a `str` of codes, as in `rewriting`. Such rules never take a terminal away, so a form is
dropped once its terminals do not fit the wanted string, or all that it derives is too long.
"""

from __future__ import annotations

import heapq
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple, TypeVar

from structpr.core.alphabet import Alphabet
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.grammar.expressions import Nonterminal, Terminal, leaves
from structpr.grammar.rewriting import Found, Rewriting
from structpr.grammar.rules import Grammar

# Prices in steps of the limit `search`: of making a form, and of each of its symbols.
_FORM = 1
FORM_SYMBOL = 1 / 40

Leaf = TypeVar("Leaf")


@dataclass(frozen=True)
class ControlledGrammar(ABC):
    """A programmed, an indexed or a conditional grammar."""

    core: Grammar  # The right side of each rule is a plain row.

    keyword: ClassVar[str]

    @abstractmethod
    def stepper(self, system: ControlledRewriting, longest: int, budget: Budget) -> Stepper:
        """For one search among the strings of up to `longest` symbols."""

    @abstractmethod
    def rule_lines(self) -> Iterator[str]: ...

    @abstractmethod
    def under(self, alphabet: Alphabet) -> ControlledGrammar:
        """As a grammar of an importing file, which has a wider alphabet."""

    @property
    def is_context_sensitive(self) -> bool:
        """Whether its strings are known to be those of a type 1 grammar."""
        return all(any(leaves(rule.right)) for rule in self.core.rules)

    def tested_sets(self) -> list[SymbolSet]:
        """The sets of terminals that the control tells apart."""
        return []

    def doubts(self) -> Iterator[tuple[str, int]]:
        """What it hardly means, each with the place of a rule that shows it."""
        yield from ()

    def _core_under(self, alphabet: Alphabet) -> Grammar:
        core = self.core.map_symbols(lambda symbol: respelt(symbol, alphabet))
        return Grammar(core.rules, core.start, alphabet)


def respelt(leaf: Leaf, alphabet: Alphabet) -> Leaf | Terminal:
    return Terminal(alphabet.terminal(leaf.symbols)) if isinstance(leaf, Terminal) else leaf


class Stage(NamedTuple):
    form: str
    control: int = 0  # whatever else the next step depends on


class Rewrite(NamedTuple):
    """One step from a stage."""

    stage: Stage
    rule: int | None  # None if the form stays as it is
    note: str = ""


class Stepper(ABC):
    """The steps that a control allows. It serves one search."""

    def __init__(self, system: ControlledRewriting, budget: Budget) -> None:
        self.system = system
        self.budget = budget
        rules = system.grammar.rules
        self.lefts = [system.codes[rule.head] for rule in rules]
        # A right side has a form for each choice of atoms in its sets.
        self.rights = [
            list(system.expansions(rule.right, len([*leaves(rule.right)]), budget)[0])
            for rule in rules
        ]

    def starts(self) -> list[Stage]:
        return [Stage(self.system.start)]

    @abstractmethod
    def steps(self, stage: Stage) -> Iterator[Rewrite]: ...

    def least(self, form: str) -> float:
        """No string that a form derives is shorter."""
        shortest = self.system.shortest
        return sum(shortest.get(code, 1) for code in form)

    def name(self, code: str) -> str:
        """That of a nonterminal in a derivation."""
        return self.system.names[ord(code) - len(self.system.atoms)]

    def anywhere(self, form: str, rule: int) -> Iterator[str]:
        """The forms that a rule makes of one, at each place where it can."""
        at = form.find(self.lefts[rule])
        while at >= 0:
            yield from (form[:at] + right + form[at + 1 :] for right in self.rights[rule])
            at = form.find(self.lefts[rule], at + 1)


class ControlledRewriting(Rewriting):
    def __init__(self, control: ControlledGrammar, core: Grammar) -> None:
        """`core` has the control's own rules, perhaps with wider terminals."""
        super().__init__(core, control.tested_sets())
        self.control = control
        self.nonterminal = re.compile(f"[^\0-{re.escape(chr(len(self.atoms) - 1))}]")

    @cached_property
    def shortest(self) -> dict[str, float]:
        """The length of each nonterminal's shortest string, if the rules were free."""
        lengths = dict.fromkeys(self.codes.values(), math.inf)
        budget = Budget("search", "finding the shortest string of each nonterminal")
        is_settled = False
        while not is_settled:
            budget.spend(len(self.grammar.rules))
            is_settled = True
            for rule in reversed(self.grammar.rules):
                length = sum(
                    lengths[self.codes[x.name]] if isinstance(x, Nonterminal) else 1
                    for x in leaves(rule.right)
                )
                if length < lengths[self.codes[rule.head]]:
                    lengths[self.codes[rule.head]] = length
                    is_settled = False
        return lengths

    def derive(self, target: str, budget: Budget) -> Found | None:
        """A derivation with the fewest steps."""

        def fits(form: str) -> bool:
            first, *others = self.nonterminal.split(form)
            if not others:
                return form == target
            if not (target.startswith(first) and target.endswith(others[-1])):
                return False
            at = len(first)
            for piece in filter(None, others):
                if (at := target.find(piece, at)) < 0:
                    return False
                at += len(piece)
            return True

        search = _Search(self, len(target), budget, fits)
        stage = next(search.finished(), None)
        return None if stage is None else search.derivation(stage)

    def members(self, longest: int, budget: Budget) -> tuple[list[str], float]:
        search = _Search(self, longest, budget, lambda _: True)
        return list(dict.fromkeys(stage.form for stage in search.finished())), search.beyond

    def strings(self, symbols: SymbolSet, longest: float, budget: Budget) -> Iterator[list[str]]:
        """Those of some symbols, by length and then in code-point order."""
        length: float = 0
        while length <= longest and length < math.inf:
            forms, beyond = self.members(int(length), budget)
            own = (form for form in forms if len(form) == length)
            spelt = (product(*(self.atoms[ord(code)] & symbols for code in form)) for form in own)
            yield from map(list, heapq.merge(*spelt))
            length = beyond


class _Search:
    """Breadth first, through the stages that can still give a string of at most `longest`."""

    def __init__(
        self, system: ControlledRewriting, longest: int, budget: Budget, fits: Callable[[str], bool]
    ) -> None:
        self.system = system
        self.longest = longest
        self.budget = budget
        self.fits = fits
        self.stepper = system.control.stepper(system, longest, budget)
        self.parents: dict[Stage, tuple[Stage, Rewrite] | None] = {}
        self.beyond = math.inf  # the least length that a string which was left out may have

    def finished(self) -> Iterator[Stage]:
        """The stages without nonterminals."""
        queue = self.stepper.starts()
        self.parents = dict.fromkeys(queue)
        for stage in queue:  # The list grows while it is read.
            if not self.system.nonterminal.search(stage.form):
                yield stage
                continue
            for rewrite in self.stepper.steps(stage):
                form = rewrite.stage.form
                self.budget.spend(_FORM + len(form) * FORM_SYMBOL)
                if rewrite.stage in self.parents or not self.fits(form):
                    continue
                least = self.stepper.least(form)
                if least > self.longest:
                    self.beyond = min(self.beyond, least)
                else:
                    self.parents[rewrite.stage] = stage, rewrite
                    queue.append(rewrite.stage)

    def derivation(self, stage: Stage) -> Found:
        rewrites = []
        while (parent := self.parents[stage]) is not None:
            stage, rewrite = parent
            rewrites.append(rewrite)
        forms = [stage.form]
        rules = []
        notes = [""]
        waiting: list[str] = []
        for (form, _), rule, note in reversed(rewrites):
            waiting.append(note)
            if rule is not None:
                forms.append(form)
                rules.append(self.system.control.core.rules[rule])
                notes.append(", ".join(waiting))
                waiting = []
        codes = set(self.system.nonterminal.findall("".join(forms)))
        return Found(forms, rules, 0, {code: self.stepper.name(code) for code in codes}, notes)
