"""One class of a model."""

from functools import cached_property

import numpy as np

from structpr.automata.finite import Automaton
from structpr.core.alphabet import String
from structpr.core.batch import Batch
from structpr.core.costs import Costs
from structpr.core.errors import InputError
from structpr.core.symbols import quote
from structpr.grammar.rules import Grammar
from structpr.parsing.alignment import Edit
from structpr.parsing.compiled import Compiled
from structpr.parsing.correcting import correcting_automaton, correcting_grammar
from structpr.parsing.layout import Layout
from structpr.parsing.pairs import EtalonDistances
from structpr.parsing.scoring import Scorer
from structpr.parsing.tracing import Tracer


class Language:
    """The strings of one class: `model[name]`. `string in language` asks for one of them."""

    def __init__(self, compiled: Compiled, costs: Costs, noise: Costs | None) -> None:
        self.compiled, self.costs = compiled, costs
        self.name, self.alphabet = compiled.definition.name, compiled.alphabet
        self._scorer = Scorer([compiled], [costs], noise)

    def __repr__(self) -> str:
        return f"<Language {self.name} of {self.compiled.type}>"

    @property
    def chomsky_type(self) -> int:
        """The type of the grammar as written: 3 (regular) down to 0 (unrestricted)."""
        return self.compiled.type.number

    @property
    def grammar(self) -> Grammar:
        """Its rules, with those of the classes that it names."""
        return self.compiled.grammar

    def automaton(self) -> Automaton:
        """A finite automaton, weighted if the class is. The grammar must not be self-embedding."""
        try:
            return self.compiled.automaton(self.compiled.weighting)
        except InputError as error:
            raise InputError(
                f"the class {quote(self.name)} is {self.compiled.type}, and {error}"
            ) from None

    def correcting_automaton(self) -> Automaton:
        """The automaton extended by an arc for each possible edit, weighted with its cost."""
        return correcting_automaton(self.automaton(), self.costs)

    def correcting_grammar(self) -> Grammar:
        """The grammar extended by a rule for each possible edit, weighted with its cost."""
        return correcting_grammar(self.grammar, self.costs)

    def _batch(self, string: String) -> Batch:
        return Batch.pack([string], self.alphabet.words)

    def __contains__(self, string: String) -> bool:
        return bool(self._scorer.accepts(self._batch(string), 1)[0, 0] > 0)

    def distance(self, string: String) -> float:
        """The least cost of the edits that make one of its strings into this one."""
        return float(self._scorer.distances(self._batch(string), 1)[0, 0])

    def align(self, string: String, distance: float | None = None) -> list[Edit] | None:
        """The cheapest alignment, with the fewest edits among equals. None if there is none."""
        distance = self.distance(string) if distance is None else distance
        if not distance < np.inf:
            return None
        batch, etalons = self._batch(string), self.compiled.etalons
        if etalons is None:
            return self._tracer.alignment(batch, distance)
        nearest = etalons.take(self._each_etalon.distances(batch, distance, 1).argmin(axis=0))
        layout = Layout.of_strings(nearest.canonical(self.alphabet), np.arange(1), 1)
        return Tracer(layout, self.costs, self.alphabet).alignment(batch, distance)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(
            Layout.of_automata([self.compiled.automaton("plain")]), self.costs, self.alphabet
        )

    @cached_property
    def _each_etalon(self) -> EtalonDistances:
        etalons = self.compiled.etalons
        assert etalons is not None
        return EtalonDistances(
            etalons, np.arange(len(etalons)), len(etalons), self.costs, self.alphabet
        )
