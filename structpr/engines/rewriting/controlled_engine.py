"""The engine for a programmed, an indexed or a conditional grammar."""

from collections.abc import Iterator
from typing import Protocol, cast

from structpr.core.limits import Budget
from structpr.core.symbols import SymbolSet
from structpr.engines.rewriting.rewriting_engine import RewritingEngine
from structpr.grammar.controlled import ControlledGrammar, ControlledRewriting
from structpr.grammar.rules import Grammar


class _HasControl(Protocol):
    @property
    def control(self) -> ControlledGrammar: ...


class ControlledEngine(RewritingEngine):
    """The searches of types 1 and 0, through just the forms that the control allows."""

    @property
    def _control(self) -> ControlledGrammar:
        return cast(_HasControl, self.classes[0].body).control

    @property
    def grammar(self) -> Grammar:
        core = self._control.core
        return Grammar(core.rules, core.start, self.classes[0].alphabet)

    def system(self, grammar: Grammar) -> ControlledRewriting:
        return ControlledRewriting(self._control, grammar)

    def members(self, symbols: SymbolSet, longest: float, budget: Budget) -> Iterator[list[str]]:
        return self.system(self.grammar).strings(symbols, longest, budget)
