"""One class of a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from structpr.automata.finite import Automaton
from structpr.automata.machine_runs import MachineRun
from structpr.automata.parse_tables import ParseTable, parse_table, token_grammar
from structpr.automata.pushdown import PushdownAutomaton
from structpr.classes.domain import Packed, Value
from structpr.core.alphabet import String
from structpr.core.errors import InputError, LimitError
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled, Consistency
from structpr.engines.edits.explicit_grammar import GrammarWriter
from structpr.engines.engine import DeadEnd, Task
from structpr.engines.error_productions import (
    correcting_automaton,
    correcting_grammar,
    weighted_grammar,
)
from structpr.engines.scorer import Scorer
from structpr.grammar import normal_forms
from structpr.grammar.lookahead import Lookahead
from structpr.grammar.rules import Grammar
from structpr.grammar.trees import Derivation, Tree

UNDECIDED = "a limit was reached before every string was decided; `classify` marks those `unknown`"


class Language:
    """The strings of one class: `model[name]`. `string in language` asks for one of them.

    >>> import structpr
    >>> language = structpr.loads('E -> E "+" E | "x"')["main"]
    >>> language.chomsky_type, "x+x" in language, language.count_parses("x+x+x+x")
    (2, True, 5)
    >>> print(language.parse("x+x"))
    (E (E "x") "+" (E "x"))
    """

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        self.name = compiled.name
        self.body = compiled.body
        self.alphabet = compiled.alphabet
        self.costs = compiled.setup.costs
        self.scorer = Scorer([compiled])

    def __repr__(self) -> str:
        return f"<Language {self.name}: {self.body.title(self.compiled)}>"

    def _repr_svg_(self) -> str | None:
        return None if self.body.beyond else self.compiled.skeleton._repr_svg_()

    @property
    def chomsky_type(self) -> int:
        """The type of the grammar as written: 3 (regular) down to 0 (unrestricted)."""
        return self.compiled.type.number

    @property
    def grammar(self) -> Grammar:
        """Its rules, with those of the classes that it names, and with any `||` multiplied out."""
        return self.compiled.grammar

    def automaton(self) -> Automaton:
        """A finite automaton, weighted if the class is. The grammar must not be self-embedding."""
        try:
            return self.compiled.automaton(self.compiled.weighting)
        except InputError as error:
            if self.body.beyond:
                raise
            message = f"the class {quote(self.name)} is {self.compiled.type}, and {error}"
            raise InputError(message) from None

    def tree_automaton(self) -> Any:
        """The bottom-up automaton of a class of trees."""
        return self.body.tree_automaton(self.compiled)

    def pushdown(self) -> PushdownAutomaton:
        """The top-down pushdown automaton."""
        return PushdownAutomaton.from_grammar(self.compiled.context_free("a pushdown automaton"))

    def run(self, string: String) -> MachineRun | None:
        """The steps of a pushdown, Turing, Mealy or Moore machine. None for any other class."""
        return self.body.run(self.compiled, string)

    def translate(self, string: String) -> str | None:
        """The output of a Mealy machine, or None if it rejects the string."""
        return self.body.translate(self.compiled, string)

    def correcting_automaton(self) -> Automaton:
        """The automaton extended by an arc for each possible edit, weighted with its cost."""
        costs = self.compiled.one_table("the correcting automaton")
        return correcting_automaton(self.automaton(), costs)

    def correcting_grammar(self) -> Grammar:
        """The grammar extended by a rule for each possible edit, weighted with its cost."""
        costs = self.compiled.one_table("the correcting grammar")
        if not costs.long_edit:
            return correcting_grammar(self.grammar, costs)
        self.compiled.context_free(f"rules for {costs.long_edit}")
        return weighted_grammar(GrammarWriter(self.compiled, looks=False).whole())

    def chomsky_normal_form(self) -> Grammar:
        """Rules `A -> B C` and `A -> x` for the same strings, probabilities or grades."""
        return normal_forms.chomsky_normal_form(self.compiled.context_free("a Chomsky normal form"))

    def without_left_recursion(self) -> Grammar:
        """Rules without left recursion for the same strings, probabilities or grades."""
        grammar = self.compiled.context_free("left recursion to remove")
        return normal_forms.without_left_recursion(grammar)

    def greibach_normal_form(self) -> Grammar:
        """Rules `A -> x B C ...` for the same strings, probabilities or grades."""
        grammar = self.compiled.context_free("a Greibach normal form")
        return normal_forms.greibach_normal_form(grammar)

    def without_empty_rules(self) -> Grammar:
        """The same strings, probabilities or grades, with `ε` only for an unused start."""
        return normal_forms.without_empty_rules(self.compiled.context_free("empty rules to remove"))

    def without_unit_rules(self) -> Grammar:
        """Rules without any `A -> B` for the same strings, probabilities or grades."""
        return normal_forms.without_unit_rules(self.compiled.context_free("unit rules to remove"))

    def first_follow(self) -> dict[str, Lookahead]:
        """The FIRST and FOLLOW sets of each nonterminal that some derivation uses."""
        self.compiled.context_free("FIRST and FOLLOW sets")
        return token_grammar(self.compiled.plain("plain"), top_down=True).lookaheads()

    def table(self, kind: str) -> ParseTable:
        """The table `first-follow`, `ll1`, `slr1` or `lalr1`, with its `conflicts`."""
        self.compiled.context_free("a parsing table")
        return parse_table(self.compiled.plain("plain"), kind)

    def _packed(self, string: Value) -> Packed:
        return self.scorer.pack([string])

    def __contains__(self, string: Value) -> bool:
        accepted = self.scorer.accepts(self._packed(string), 1)[0, 0]
        if np.isnan(accepted):
            raise LimitError(UNDECIDED)
        return bool(accepted)

    def distance(self, string: Value) -> float:
        """The least cost of the edits that turn one of its strings into this one, or NaN."""
        return float(self.scorer.distances(self._packed(string), 1)[0, 0])

    def align(self, string: Value, distance: float | None = None) -> Any:
        """The cheapest alignment, with the fewest edits among equals. None if there is none.

        For strings that is a list of `Edit`s, and for trees and graphs a `Matching`.
        """
        distance = self.distance(string) if distance is None else distance
        if not distance < np.inf:
            return None
        return self.compiled.engine_for(Task.ALIGN).align(self._packed(string), distance)

    def nearest(self, string: String, n: int = 1) -> list[tuple[String, float]]:
        """Up to n of its strings that are nearest to this one, each with its distance.

        >>> import structpr
        >>> structpr.loads("class month = /0[1-9]|1[0-2]/")["month"].nearest("13", 3)
        [('03', 1.0), ('10', 1.0), ('11', 1.0)]
        """
        if n < 1:
            raise InputError(f"the number of strings must be at least 1, not {n}")
        found = self.compiled.engine_for(Task.NEAREST).nearest(self._packed(string), n)
        join = self.alphabet.join if isinstance(string, str) else list
        return [(join(symbols), cost) for symbols, cost in found]

    def derivations(self, string: Value, n: int = 1) -> list[Derivation]:
        """Up to n derivations, best first: the likeliest, the highest in grade, or the smallest."""
        if n < 1:
            raise InputError(f"the number of derivations must be at least 1, not {n}")
        return self.compiled.engine_for(Task.DERIVE).derivations(self._packed(string), n)

    def derivation(self, string: Value) -> Derivation | None:
        """The best derivation, or None if the string is not in the language."""
        return next(iter(self.derivations(string)), None)

    def parse(self, string: Value) -> Tree | None:
        """The tree of the best derivation, or None if the string is not in the language."""
        found = self.compiled.engine_for(Task.PARSE).derivations(self._packed(string), 1)
        return found[0].tree if found else None

    def count_parses(self, string: Value) -> int | float:
        """The exact number of parses, or `math.inf`."""
        return self.compiled.engine_for(Task.COUNT).counts(self._packed(string))[0]

    def dead_end(self, string: Value) -> DeadEnd | None:
        """Where a string stops being the beginning of any in the language; None if it is in it."""
        return self.compiled.engine_for(Task.DEAD_END).dead_end(self._packed(string))

    def generate(self) -> Iterator[String]:
        """Its distinct strings, by length and then in code-point order, lazily."""
        return self.body.generate(self.compiled)

    def sample(self, seed: int | None = None) -> Iterator[String]:
        """Endless random strings: by its probabilities, or else by even choices."""
        return self.body.sample(self.compiled, seed)

    def consistency(self) -> Consistency:
        """The total probability of its strings, and their expected length."""
        return self.compiled.consistency
