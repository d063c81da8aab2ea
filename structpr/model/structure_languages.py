"""One class of attributed strings, of trees or of graphs.

What only a class of plain strings can do goes through `Compiled.grammar`, which refuses by name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from structpr.core.arrays import Bools, Floats
from structpr.core.errors import LimitError
from structpr.core.labelled_trees import LabelledTree
from structpr.grammar.attributed_trees import AttributedTree
from structpr.grammar.definitions import Specification
from structpr.grammar.marks import END_OF_NODE, NO_LABEL
from structpr.grammar.trees import Derivation
from structpr.model.language import UNDECIDED, Consistency, Language
from structpr.parsing.alignment import Edit
from structpr.parsing.compiled import Compiled
from structpr.parsing.structures.attribute_parser import Parse, parse_tree
from structpr.parsing.structures.attributed import AttributedClass, AttributedScorer
from structpr.parsing.structures.matching import Matching, as_structures
from structpr.parsing.structures.scorers import (
    GraphClass,
    GraphScorer,
    StructureScorer,
    TreeClass,
    TreeScorer,
)
from structpr.parsing.structures.tree_automata import TreeAutomaton


class Repaired(str):
    """The symbols of a repaired string. The new ones have no attributes, so it has no parse."""


class StructureLanguage(Language):
    """`skeleton` is the same class without what takes it beyond strings."""

    scorer: StructureScorer

    def __init__(self, compiled: Compiled, skeleton: Compiled, scorer: StructureScorer) -> None:
        compiled.type, compiled.weighting = skeleton.type, skeleton.weighting
        super().__init__(compiled)
        self.skeleton, self.scorer = Language(skeleton), scorer

    def __repr__(self) -> str:
        return f"<Language {self.name}: {next(self.describe())}>"

    def _repr_svg_(self) -> str | None:
        return None if self.compiled.definition.beyond else super()._repr_svg_()

    def _batch(self, string: Any) -> Any:
        return self.scorer.pack([string])

    def describe(self) -> Iterator[str]:
        """What `check` says of it."""
        raise NotImplementedError

    def automaton(self) -> Any:
        self.compiled.definition.require_strings()
        return super().automaton()

    def align(self, string: Any, distance: float | None = None) -> list[Edit] | None:
        self.compiled.definition.require_strings()
        return super().align(string, distance)

    def consistency(self) -> Consistency:
        return self.skeleton.consistency()


class AttributedLanguage(StructureLanguage):
    """A class in a file with attributes.

    >>> import structpr
    >>> model = structpr.loads('attributes ms; Run -> x:"a"+ { ms = sum(x.ms); if ms < 9 }')
    >>> model["main"].parse("a{ms=2}a{ms=3.5}").attributes, "a{ms=10}" in model["main"]
    ({'ms': 5.5}, False)
    """

    def __init__(self, compiled: Compiled, skeleton: Compiled, file: Specification) -> None:
        self.part = AttributedClass(skeleton, file, is_plain=not compiled.definition.beyond)
        super().__init__(compiled, skeleton, AttributedScorer([self.part], file))

    def describe(self) -> Iterator[str]:
        kind, rules = self.compiled.weighting, self.skeleton.grammar.by_head
        notes = [kind] * (kind != "plain") + ["guards"] * bool(self.part.guarded)
        yield ", ".join([str(self.compiled.type), *notes, *["conditions"] * self.part.conditional])
        if names := self.attribute_names if rules else ():
            yield f"computes {', '.join(names)}"

    @cached_property
    def attribute_names(self) -> list[str]:
        """The attributes that every parse gives the start symbol."""
        grammar = self.skeleton.grammar
        given = [
            [name for name, _ in rule.action] for rule in grammar.by_head.get(grammar.start, ())
        ]
        return [x for own in given[:1] for x in own if x and all(x in each for each in given)]

    def attributes(self, strings: Iterable[Any]) -> tuple[Floats, Bools]:
        """A row of `attribute_names` for each string, and which strings have a parse at all."""
        found = list(self.part.parser.parses(self.scorer.pack(as_structures(strings))))
        if any(each is True for each in found):
            raise LimitError(UNDECIDED)
        names, rows = self.attribute_names, (getattr(each, "attributes", {}) for each in found)
        table = np.array([[row.get(name, np.nan) for name in names] for row in rows], float)
        return table.reshape(len(found), len(names)), np.array(list(map(bool, found)), bool)

    def parse(self, string: Any) -> AttributedTree | None:
        """The best parse whose guards and conditions hold, with the attributes of each node."""
        found = self.derivation(string)
        return found.tree if found and isinstance(found.tree, AttributedTree) else None

    def derivations(self, string: Any, n: int = 1) -> list[Derivation]:
        if isinstance(string, Repaired):
            return []
        if n != 1:
            self.compiled.definition.require_strings("it gives only its best parse")
        measured = self._batch(string)
        if n != 1 or self.chomsky_type < 2:
            return self.skeleton.derivations(measured.batch.symbols(0), n)
        (found,) = self.part.parser.parses(measured)
        if found is True:
            raise LimitError(UNDECIDED)
        if not isinstance(found, Parse):
            return []
        score = None if self.compiled.weighting == "plain" else -found.cost
        return [Derivation(self.alphabet, score, parse_tree(found, measured.batch.symbols(0)))]

    def align(self, string: Any, distance: float | None = None) -> list[Edit] | None:
        """A `substitute` whose two symbols are equal is a change of attributes."""
        measured = self._batch(string)
        distance = self.distance(string) if distance is None else distance
        if self.part.guarded is None or (distance == 0 and string in self):
            return self.skeleton.align(measured.batch.symbols(0), distance)
        return self.part.guarded.alignment(measured) if distance < np.inf else None


class MatchedLanguage(StructureLanguage):
    """A class of trees or of graphs."""

    part: TreeClass | GraphClass

    def matching(self, structure: Any) -> Matching | None:
        """Its nearest member, mapped to this structure. None if the costs forbid every repair."""
        return self.part.matching(self._batch(structure)[0])

    def derivations(self, string: Any, n: int = 1) -> list[Derivation]:
        return []

    def _listed(self, what: str) -> str:
        return f"{len(self.part.etalons)} {what} etalon{'s' * (len(self.part.etalons) != 1)}"


class TreeLanguage(MatchedLanguage):
    """A regular tree grammar, or etalons.

    >>> import structpr
    >>> lists = structpr.loads('objects trees; List -> "list"<("item" | List)*>')["main"]
    >>> "{list{item}{list}}" in lists, str(lists.matching("{list{itme}}").ideal)
    (True, '{list{item}}')
    """

    part: TreeClass

    def __init__(self, compiled: Compiled, skeleton: Compiled, _: Specification) -> None:
        self.part = TreeClass(skeleton, compiled.definition)
        super().__init__(compiled, skeleton, TreeScorer([self.part]))

    def describe(self) -> Iterator[str]:
        kind = self.compiled.weighting
        rules = "regular tree grammar" + f", {kind}" * (kind != "plain")
        yield self._listed("tree") if self.part.etalons else rules

    def tree_automaton(self) -> TreeAutomaton:
        """The bottom-up automaton of its trees."""
        return self.part.automaton

    def generate(self) -> Iterator[str]:
        """Its distinct trees as bracket text, the smallest first, lazily."""
        return map(self._tree, self.skeleton.generate())

    def sample(self, seed: int | None = None) -> Iterator[str]:
        return map(self._tree, self.skeleton.sample(seed))

    def _tree(self, string: Any) -> str:
        labels, depths, depth = [], [], 0
        for symbol in self.alphabet.split(string):
            if symbol != END_OF_NODE:
                labels.append("" if symbol == NO_LABEL else symbol)
                depths.append(depth)
            depth += -1 if symbol == END_OF_NODE else 1
        return str(LabelledTree(tuple(labels), tuple(depths)))


class GraphLanguage(MatchedLanguage):
    part: GraphClass

    def __init__(self, compiled: Compiled, skeleton: Compiled, file: Specification) -> None:
        self.part = GraphClass(skeleton, file)
        super().__init__(compiled, skeleton, GraphScorer([self.part]))

    def describe(self) -> Iterator[str]:
        yield self._listed("graph")
        if self.part.method == "bound":
            yield "distances are upper bounds"
