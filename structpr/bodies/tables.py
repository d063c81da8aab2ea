"""Classes that are given by a table of stretches: their weights, or how usual they are."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from structpr.classes.body import Body, Objection
from structpr.classes.definitions import ClassDefinition, DecisionRule
from structpr.core.alphabet import Alphabet, String
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.errors import InputError
from structpr.core.stretches import Edge, Stretch, stretch_text
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Task
from structpr.engines.stretches.surprise import MEASURES, Habits
from structpr.engines.stretches.usual_engine import UsualEngine
from structpr.engines.stretches.weights_engine import WeightsEngine
from structpr.grammar.notation import block, number_text, with_settings


@dataclass(frozen=True)
class Table(Body):
    """Its scores can be compared only with those of its own kind, under one rule."""

    keyword: ClassVar[str]
    rule: ClassVar[DecisionRule]
    works_for = "classes of rules, patterns, etalons or automata"

    words: bool  # whether its symbols are words

    def rows(self) -> Iterator[str]:
        """The lines between its braces."""
        raise NotImplementedError

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        return with_settings(block(f"{head} = {self.keyword}", self.rows()), settings)

    def _numbered(self, numbers: Mapping[Stretch, float]) -> Iterator[str]:
        for stretch, number in numbers.items():
            yield f"{stretch_text(stretch, self.words)}: {number_text(number)}"

    def faults(
        self, definition: ClassDefinition, classes: Mapping[str, ClassDefinition], lost: str
    ) -> Iterator[Diagnostic]:
        name = quote(definition.name)
        other = next((x for x in classes.values() if type(x.body) is not type(self)), None)
        if other:
            message = f"the class {name} is given by `{self.keyword}`, but not {quote(other.name)}"
            mend = "their scores cannot be compared, so keep them in separate files"
            yield Diagnostic("misplaced", message, definition.span, mend)
        if definition.costs is not None:
            message = f"the class {name} makes no edits, and so has no use for `costs`"
            yield Diagnostic("misplaced", message, definition.span)

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task in (Task.DISTANCE, Task.PROBABILITY, Task.GRADE):
            mend = f"`decide {self.rule}` classifies with it"
            return Objection(f"{self.beyond}, and has no {task.value}", mend)
        return None

    def generate(self, compiled: Compiled) -> Iterator[String]:
        raise InputError(f"the class {quote(compiled.name)} {self.beyond}, and makes no strings")

    def sample(self, compiled: Compiled, seed: int | None) -> Iterator[String]:
        return self.generate(compiled)


@dataclass(frozen=True)
class Weights(Table):
    """A string scores `bias`, and for each stretch its weight times ln(1 + its occurrences)."""

    keyword = "weights"
    rule = "bayes"
    beyond = "is given by weighted patterns"
    engines = (WeightsEngine,)

    weights: Mapping[Stretch, float]
    bias: float = 0.0

    def rows(self) -> Iterator[str]:
        if self.bias:
            yield f"bias: {number_text(self.bias)}"
        yield from self._numbered(self.weights)

    def has_symbol(self, symbol: str) -> bool:
        return any(symbol in stretch for stretch in self.weights)

    def under(self, alphabet: Alphabet) -> Body:
        return replace(self, weights=_respelt(self.weights, alphabet))

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        encode = compiled.file.encode
        if encode is None or encode.kind != "cosine":
            return
        known = {*Edge, *(word for view in encode.settings["view"] for word in view.words)}
        if strays := [item for stretch in self.weights for item in stretch if item not in known]:
            message = f"no view gives the word {quote(str(strays[0]))}, so its weight never counts"
            yield warning("unused", message, compiled.definition.span)

    def title(self, compiled: Compiled) -> str:
        return f"weights of {_count(len(self.weights), 'pattern')}"


@dataclass(frozen=True)
class Usual(Table):
    """The strings none of whose measures of surprise passes its limit."""

    keyword = "usual"
    rule = "nearest"
    beyond = "is given by what is usual in its strings"
    engines = (UsualEngine,)

    habits: Habits
    limits: tuple[float, ...]  # one for each of `MEASURES`; that of a measure left out is inf

    def rows(self) -> Iterator[str]:
        for measure, limit in zip(MEASURES, self.limits, strict=True):
            if limit < math.inf:
                yield f"max-{measure}: {number_text(limit)}"
        yield from self._numbered(self.habits.steps)
        if self.habits.tallies:
            yield f"columns {' '.join(map(quote, self.habits.columns))}"
            yield from (f"tally: {' '.join(map(str, each))}" for each in self.habits.tallies)

    def has_symbol(self, symbol: str) -> bool:
        return any(symbol in step for step in self.habits.steps)

    def under(self, alphabet: Alphabet) -> Body:
        columns = tuple(map(alphabet.canonical, self.habits.columns))
        steps = _respelt(self.habits.steps, alphabet)
        return replace(self, habits=replace(self.habits, steps=steps, columns=columns))

    def title(self, compiled: Compiled) -> str:
        title = f"usual strings, by {_count(len(self.habits.steps), 'step')}"
        if self.habits.tallies:
            title += f" and {_count(len(self.habits.tallies), 'tally', 'tallies')}"
        return title


def are_tables(classes: Iterable[ClassDefinition]) -> bool:
    """Whether a file's classes are tables. If one is, all are."""
    return any(isinstance(each.body, Table) for each in classes)


def _count(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def _respelt(numbers: Mapping[Stretch, float], alphabet: Alphabet) -> dict[Stretch, float]:
    """Stretches that an alphabet reads alike become one, with the sum of their numbers."""
    respelt: dict[Stretch, float] = {}
    for stretch, number in numbers.items():
        key = tuple(x if isinstance(x, Edge) else alphabet.canonical(x) for x in stretch)
        respelt[key] = respelt.get(key, 0) + number
    return respelt
