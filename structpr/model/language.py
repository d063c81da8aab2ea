"""One class of a model."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from structpr.automata.finite import Automaton
from structpr.automata.pushdown import PushdownAutomaton
from structpr.core.alphabet import String
from structpr.core.batch import Batch
from structpr.core.errors import InputError, LimitError
from structpr.core.symbols import quote
from structpr.grammar.generation import generate
from structpr.grammar.normal_forms import chomsky_normal_form, without_left_recursion
from structpr.grammar.rules import Grammar
from structpr.grammar.sampling import sample
from structpr.grammar.totals import mass_and_length
from structpr.grammar.trees import Derivation, Tree
from structpr.grammar.weights import SUM_TOLERANCE
from structpr.parsing.alignment import Edit
from structpr.parsing.compiled import Compiled
from structpr.parsing.correcting import correcting_automaton, correcting_grammar
from structpr.parsing.deriving import ContextFree, DeadEnd
from structpr.parsing.scoring import Scorer

UNDECIDED = "a limit was reached before every string was decided; `classify` marks those `unknown`"


class Consistency(NamedTuple):
    mass: float  # the sum of the probabilities of all strings
    expected_length: float  # of the derivations that end; `inf` at the critical point

    @property
    def consistent(self) -> bool:
        return self.mass > 1 - 10 * SUM_TOLERANCE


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
        self.compiled, self.costs = compiled, compiled.costs
        self.name, self.alphabet = compiled.definition.name, compiled.alphabet
        self.scorer = Scorer([compiled])

    def __repr__(self) -> str:
        return f"<Language {self.name} of {self.compiled.type}>"

    def _repr_svg_(self) -> str | None:
        return self.grammar._repr_svg_()

    @property
    def chomsky_type(self) -> int:
        """The type of the grammar as written: 3 (regular) down to 0 (unrestricted)."""
        return self.compiled.type.number

    @property
    def grammar(self) -> Grammar:
        """Its rules, with those of the classes that it names."""
        return self.compiled.grammar

    def _batch(self, string: String) -> Batch:
        return Batch.read([string], self.alphabet)

    def _refusal(self, why: object) -> InputError:
        return InputError(f"the class {quote(self.name)} is {self.compiled.type}, and {why}")

    def _context_free(self, wanted: str) -> ContextFree:
        if not isinstance(self.compiled.parser, ContextFree):
            raise self._refusal(f"only types 2 and 3 have {wanted}")
        return self.compiled.parser

    def automaton(self) -> Automaton:
        """A finite automaton, weighted if the class is. The grammar must not be self-embedding."""
        try:
            return self.compiled.automaton(self.compiled.weighting)
        except InputError as error:
            raise self._refusal(error) from None

    def pushdown(self) -> PushdownAutomaton:
        """The top-down pushdown automaton."""
        return PushdownAutomaton.from_grammar(self._context_free("a pushdown automaton").grammar)

    def correcting_automaton(self) -> Automaton:
        """The automaton extended by an arc for each possible edit, weighted with its cost."""
        return correcting_automaton(self.automaton(), self.costs)

    def correcting_grammar(self) -> Grammar:
        """The grammar extended by a rule for each possible edit, weighted with its cost."""
        return correcting_grammar(self.grammar, self.costs)

    def chomsky_normal_form(self) -> Grammar:
        """Rules `A -> B C` and `A -> x` for the same strings, probabilities or grades."""
        return chomsky_normal_form(self._context_free("a Chomsky normal form").grammar)

    def without_left_recursion(self) -> Grammar:
        """Rules without left recursion for the same strings, probabilities or grades."""
        return without_left_recursion(self._context_free("left recursion to remove").grammar)

    def __contains__(self, string: String) -> bool:
        accepted = self.scorer.accepts(self._batch(string), 1)[0, 0]
        if np.isnan(accepted):
            raise LimitError(UNDECIDED)
        return bool(accepted)

    def distance(self, string: String) -> float:
        """The least cost of the edits that turn one of its strings into this one, or NaN."""
        return float(self.scorer.distances(self._batch(string), 1)[0, 0])

    def align(self, string: String, distance: float | None = None) -> list[Edit] | None:
        """The cheapest alignment, with the fewest edits among equals. None if there is none."""
        distance = self.distance(string) if distance is None else distance
        if distance == 0 and 0 not in self.costs.values:
            symbols = enumerate(self.alphabet.split(string))
            return [Edit("match", position, symbol, symbol, 0.0) for position, symbol in symbols]
        return self.compiled.alignment(self._batch(string), distance) if distance < np.inf else None

    def derivations(self, string: String, n: int = 1) -> list[Derivation]:
        """Up to n derivations, best first: the likeliest, the highest in grade, or the smallest."""
        if n < 1:
            raise InputError(f"the number of derivations must be at least 1, not {n}")
        return self.compiled.parser.derivations(self._batch(string), n)

    def derivation(self, string: String) -> Derivation | None:
        """The best derivation, or None if the string is not in the language."""
        return next(iter(self.derivations(string)), None)

    def parse(self, string: String) -> Tree | None:
        """The tree of the best derivation, or None if the string is not in the language."""
        found = self._context_free("parse trees").derivations(self._batch(string), 1)
        return found[0].tree if found else None

    def count_parses(self, string: String) -> int | float:
        """The exact number of parses, or `math.inf`."""
        return self._context_free("parse counts").counter.counts(self._batch(string), 1)[0]

    def dead_end(self, string: String) -> DeadEnd | None:
        """Where a string stops being the beginning of any in the language; None if it is in it."""
        return self._context_free("a first wrong position").dead_end(self._batch(string))

    def generate(self) -> Iterator[String]:
        """Its distinct strings, by length and then in code-point order, lazily."""
        if (etalons := self.compiled.etalons) is None:
            return generate(self.grammar)
        distinct = {tuple(etalons.symbols(index)) for index in range(len(etalons))}
        return map(self.alphabet.join, sorted(distinct, key=lambda each: (len(each), each)))

    def sample(self, seed: int | None = None) -> Iterator[String]:
        """Endless random strings: by its probabilities, or else by even choices."""
        return sample(self.grammar, seed)

    def consistency(self) -> Consistency:
        """The total probability of its strings, and their expected length."""
        return self._consistency

    @cached_property
    def _consistency(self) -> Consistency:
        plain = self._context_free("a total probability").stochastic
        return Consistency(*mass_and_length(plain.binarized(1.0)))
