"""The domain of arrays, and the body of its classes.

>>> import structpr
>>> text = 'objects arrays; class bars = array { S -> ("#"+ / "."+)/+ }'
>>> structpr.loads(text).explain("###/.../#.#/...").corrected
'###/.../###/...'
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from structpr.classes.body import Body, Objection
from structpr.classes.domain import Repair, Value
from structpr.core.alphabet import Alphabet, String
from structpr.core.diagnostics import Diagnostic, warning
from structpr.core.errors import InputError
from structpr.core.record_errors import each_record
from structpr.core.symbols import quote
from structpr.engines.compiled import Compiled
from structpr.engines.engine import Engine, Task
from structpr.formats.headers import STRING_HEADERS
from structpr.formats.records import ReadOptions, Records
from structpr.formats.sources import Source
from structpr.grammar.analysis import breadth_first
from structpr.grammar.chomsky import ChomskyType
from structpr.grammar.controlled import respelt
from structpr.grammar.expressions import Nonterminal, Terminal
from structpr.grammar.notation import block, with_settings
from structpr.relational.arrays.array_engine import ArrayBatch, ArrayEngine, ArrayMatching
from structpr.relational.arrays.array_generation import generate_arrays
from structpr.relational.arrays.array_grammar import (
    ArrayRule,
    BinaryRules,
    Either,
    Joined,
    Layout,
    Repeated,
    layout_text,
    symbols_of,
)
from structpr.relational.arrays.symbol_array import ROW_END, SymbolArray
from structpr.relational.structures import Items, Structures

if TYPE_CHECKING:
    from structpr.classes.definitions import Specification
    from structpr.draw.diagram import Diagram
    from structpr.model.explanation import Explanation


@dataclass(frozen=True)
class Arrays(Structures):
    noun = "arrays"
    headers = ("array", *STRING_HEADERS)

    def listed(self, values: Iterable[Value]) -> list[Value]:
        if isinstance(values, SymbolArray) or getattr(values, "ndim", None) == 2:
            raise TypeError("expected several arrays, not one; write [array] for one")
        return super().listed(values)

    def packer(self, classes: Sequence[Compiled]) -> Callable[[Sequence[Value]], ArrayBatch]:
        return lambda values: Items(each_record(SymbolArray.of, values))

    def symbols(self, value: Value, alphabet: Alphabet) -> list[str]:
        return list("".join(SymbolArray.of(value).rows))

    def key(self, value: Value, alphabet: Alphabet) -> Hashable:
        return SymbolArray.of(value).shape, super().key(value, alphabet)

    def repair(self, value: Value, alignment: ArrayMatching, alphabet: Alphabet) -> Repair:  # type: ignore[override]
        return Repair(str(alignment.ideal), alignment.edits, alignment.ideal, matching=alignment)

    def padding(self, file: Specification) -> str:
        return file.padding

    def records(
        self, source: Source, alphabet: Alphabet, options: ReadOptions
    ) -> Iterator[Records]:
        """In a plain file that begins without any `/`, each line is a row."""
        chunks = filter(None, super().records(source, alphabet, options))
        first = next(chunks, None)
        if first is None:
            return
        are_lines = self.format_of(source, options) == "lines"
        if are_lines and not any(ROW_END in each for each in first.strings):
            yield from _gathered(chain([first], chunks))
        else:
            yield from chain([first], chunks)

    def lines(self) -> Iterator[str]:
        yield "objects arrays"


def _gathered(chunks: Iterable[Records]) -> Iterator[Records]:
    """An array for each run of lines between blank ones."""
    arrays: list[dict[int, str]] = []
    for chunk in chunks:
        for line, row in zip(chunk.lines or (), chunk.strings, strict=True):
            if not row.strip():
                continue
            if not arrays or line - 1 not in arrays[-1]:
                arrays.append({})
            arrays[-1][line] = row
        if len(arrays) > 1:  # The last may go on in the next chunk.
            yield _as_records(arrays[:-1])
            del arrays[:-1]
    yield _as_records(arrays)


def _as_records(arrays: list[dict[int, str]]) -> Records:
    texts = [str(SymbolArray(tuple(rows.values()))) for rows in arrays]
    lines = [list(rows) for rows in arrays]
    return Records(texts, texts, None, [own[0] for own in lines], rows=lines)


def _under(layout: Layout, alphabet: Alphabet) -> Layout:
    if isinstance(layout, Repeated):
        return replace(layout, item=_under(layout.item, alphabet))
    if isinstance(layout, Joined | Either):
        return replace(layout, items=tuple(_under(item, alphabet) for item in layout.items))
    return respelt(layout, alphabet)


@dataclass(frozen=True)
class ArrayGrammar(Body):
    rules: tuple[ArrayRule, ...]
    start: str
    alphabet: Alphabet

    beyond = "is one of arrays"
    names_its_parts = True

    @property
    def engines(self) -> Sequence[type[Engine[Any]]]:
        return (ArrayEngine,)

    @cached_property
    def binary(self) -> BinaryRules:
        return BinaryRules(self.rules, self.start)

    @property
    def chomsky_type(self) -> ChomskyType:
        return ChomskyType(2, None, "its rules are for arrays")

    def has_symbol(self, symbol: str) -> bool:
        used = (each for rule in self.rules for each in symbols_of(rule.right))
        return any(isinstance(each, Terminal) and symbol in each.symbols for each in used)

    def under(self, alphabet: Alphabet) -> Body:
        rules = (replace(rule, right=_under(rule.right, alphabet)) for rule in self.rules)
        return ArrayGrammar(tuple(rules), self.start, alphabet)

    def title(self, compiled: Compiled) -> str:
        return "context-free array grammar"

    def objection(self, compiled: Compiled, task: Task) -> Objection | None:
        if task is Task.PROBABILITY:
            return Objection("is one of arrays, so it has no probabilities")
        return None

    def lint(self, compiled: Compiled) -> Iterator[Diagnostic]:
        uses: dict[str, list[str]] = {}
        for rule in self.rules:
            names = (x.name for x in symbols_of(rule.right) if isinstance(x, Nonterminal))
            uses.setdefault(rule.head, []).extend(names)
        reached = set(breadth_first(self.start, uses.__getitem__))
        for rule in self.rules:
            if rule.head not in reached:
                reached.add(rule.head)
                message = f"`{rule.head}` cannot be reached from the start, `{self.start}`"
                yield warning("unreachable", message, rule.span)

    def generate(self, compiled: Compiled) -> Iterator[String]:
        return map(str, generate_arrays(self.binary))

    def diagram(self, explanation: Explanation, picture: str | None, font: str) -> Diagram:
        from structpr.relational.arrays.array_diagram import array_diagram

        name = explanation.language.name
        if picture not in (None, "tree"):
            raise InputError(f"only plain strings have the picture {picture!r}")
        if explanation.matching is None:
            raise InputError(f"no repair into the class {quote(name)} is known to draw")
        diagram = array_diagram(explanation.matching, font)
        role = "class" if explanation.label == name else "set against the class"
        diagram.captions.append(f"{role} {name}, at cost {explanation.cost:.6g}")
        return diagram

    def lines(self, head: str, settings: list[str], classes: set[str]) -> list[str]:
        inside = [] if self.rules[0].head == self.start else [f"start {self.start}"]
        for name, rules in groupby(self.rules, lambda rule: rule.head):
            inside.append(
                f"{name} -> {' | '.join(layout_text(x.right, self.alphabet) for x in rules)}"
            )
        return with_settings(block(f"{head} = array", inside), settings)
