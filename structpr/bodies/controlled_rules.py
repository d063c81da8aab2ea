"""Classes that are given by a programmed, an indexed or a conditional grammar."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from structpr.bodies.grammar_body import no_strings
from structpr.bodies.searched_body import SearchedBody, Symbols
from structpr.classes.body import Body, Objection
from structpr.core.alphabet import Alphabet
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.engines.rewriting.controlled_engine import ControlledEngine
from structpr.grammar.analysis import productive, reachable
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.controlled import ControlledGrammar
from structpr.grammar.notation import block, with_settings


@dataclass(frozen=True)
class ControlledRules(SearchedBody):
    control: ControlledGrammar

    names_its_parts = True

    @property
    def beyond(self) -> str:  # type: ignore[override]
        keyword = self.control.keyword
        return f"is {'an' if keyword[0] in 'aeiou' else 'a'} {keyword} grammar"

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (ControlledEngine,)

    @property
    def chomsky_type(self) -> ChomskyType:
        return ChomskyType(1 if self.control.is_context_sensitive else 0, None, f"it {self.beyond}")

    @property
    def symbols(self) -> Symbols:
        sets = list(self.control.core.terminal_sets())
        return Symbols(SymbolSet.union(sets), sets + self.control.tested_sets())

    def members(
        self, compiled: Compiled, symbols: SymbolSet, longest: float, budget: Budget
    ) -> Iterator[list[str]]:
        return compiled.engine(ControlledEngine).members(symbols, longest, budget)

    def has_symbol(self, symbol: str) -> bool:
        return symbol in self.symbols.used

    def title(self, compiled: Compiled) -> str:
        return f"{self.control.keyword} grammar, {compiled.type}"

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task is not Task.PROBABILITY:
            return None
        mend = "use `decide exact` or `decide nearest`"
        return Objection(f"{self.beyond}, which has no probabilities", mend)

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        core = self.control.core
        reached = reachable(core)
        if core.start not in productive(core):
            yield no_strings(compiled)
        for name, rules in core.by_head.items():
            if name not in reached:
                message = f"`{name}` cannot be reached from the start, `{core.start}`"
                yield warning("unreachable", message, rules[0].span)
        for message, rule in self.control.doubts():
            yield warning("unused", message, core.rules[rule].span)

    def under(self, alphabet: Alphabet) -> Body:
        return ControlledRules(self.control.under(alphabet))

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        core = self.control.core
        inside = [] if core.rules[0].head == core.start else [f"start {core.start}"]
        inside += self.control.rule_lines()
        return with_settings(block(f"{head} = {self.control.keyword}", inside), settings)
