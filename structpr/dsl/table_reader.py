"""The bodies `weights { ... }` and `usual { ... }`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import Token

from structpr.bodies.tables import Table, Usual, Weights
from structpr.core.diagnostics import suggest
from structpr.core.errors import InputError
from structpr.core.stretches import LONGEST, Edge, Item, Stretch
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.learnt_settings import read_value
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.engines.stretches.surprise import MEASURES, Habits
from structpr.grammar.rules import Weighting
from structpr.grammar.terminals import within

_LIMITS = [f"max-{measure}" for measure in MEASURES]
_SETTINGS = {"weights": ["bias"], "usual": [*_LIMITS, "columns", "tally"]}
# Sums of numbers between these stay finite, and so do their ratios.
_LEAST, _MOST = 1e-15, 1e15


@dataclass
class _Entries:
    """What the lines of one table say."""

    reader: Reader
    keyword: str
    stretches: dict[Stretch, float] = field(default_factory=dict)
    settings: dict[str, float] = field(default_factory=dict)
    columns: tuple[str, ...] = ()
    tallies: list[tuple[int, ...]] = field(default_factory=list)

    def add(self, entry: Node) -> None:
        """Raises `InputError` if the line will not do."""
        keys = [each for each in tokens(entry) if each.type != "NUMBER"]
        numbers = tokens(entry)[len(keys) :]
        if keys[0].type != "KIND":
            stretch = self._stretch(keys)
            if stretch in self.stretches:
                raise InputError("this pattern is listed already")
            self.stretches[stretch] = self._number(numbers)
            return
        name = keys[0].lower()
        allowed = _SETTINGS[self.keyword]
        if name not in allowed:
            hint = suggest(name, allowed) or f"a pattern needs quotes, as in {quote(keys[0])}"
            raise InputError(f"`{self.keyword}` has no setting `{keys[0]}`; {hint}")
        if name in self.settings or (name == "columns" and self.columns):
            raise InputError(f"`{name}` is set already")
        if name == "columns":
            self._add_columns(keys[1:], numbers)
        elif keys[1:]:
            raise InputError(f"`{name}` is followed by a colon and its value")
        elif name == "tally":
            self._add_tally(numbers)
        else:
            self.settings[name] = self._number(numbers)

    def _symbols(self, token: Token) -> Iterator[str]:
        reader = self.reader
        if token.type != "STRING":
            raise InputError(f"`{token}` cannot stand here; symbols need quotes")
        text = reader.text(token)
        if not text:
            raise InputError("a pattern has no use for an empty string")
        for symbol in [text] if reader.alphabet.words else text:
            if reader.alphabet.symbols is not None:
                with reader.inside(token):
                    within(SymbolSet.of(symbol), reader.alphabet)
            yield reader.alphabet.canonical(symbol)

    def _stretch(self, keys: list[Token]) -> Stretch:
        items: list[Item] = []
        for key in keys:
            items += [Edge(str(key))] if key.type == "EDGE" else self._symbols(key)
        if Edge.START in items[1:] or Edge.END in items[:-1] or items == [Edge.START]:
            raise InputError("`^` can only begin a pattern, and `$` only end one")
        if len(items) > LONGEST:
            raise InputError(f"a pattern has at most {LONGEST} symbols")
        return tuple(items)

    def _number(self, numbers: list[Token]) -> float:
        least = -_MOST if self.keyword == "weights" else _LEAST
        if len(numbers) != 1:
            raise InputError("this line needs a colon and one number")
        value = read_value(numbers[0])
        if isinstance(value, bool | str) or not least <= value <= _MOST:
            allowed = f"from {least:g} to {_MOST:g}"
            raise InputError(f"this must be a number {allowed}, not `{numbers[0]:.30}`")
        return float(value)

    def _add_columns(self, keys: list[Token], numbers: list[Token]) -> None:
        columns = tuple(symbol for key in keys for symbol in self._symbols(key))
        if numbers or not columns or len(set(columns)) < len(columns):
            raise InputError('`columns` lists distinct symbols, as in `columns "a" "b"`')
        self.columns = columns

    def _add_tally(self, numbers: list[Token]) -> None:
        if not self.columns:
            raise InputError("a `tally` comes after the `columns` that it counts")
        whole = all(each.isascii() and each.isdecimal() and len(each) < 15 for each in numbers)
        if not whole or len(numbers) != len(self.columns):
            raise InputError(
                f"a `tally` has a whole number for each of {len(self.columns)} columns"
            )
        self.tallies.append(tuple(map(int, numbers)))

    def check_whole(self) -> None:
        """Raises `InputError` if something is missing from a table of usual strings."""
        if not self.settings:
            raise InputError(f"`usual` needs a limit: {', '.join(_LIMITS)}")
        if ("max-tally" in self.settings) != bool(self.tallies) or (
            self.columns and not self.tallies
        ):
            raise InputError("`max-tally`, `columns` and `tally` go together")
        if bool(self.settings.keys() - {"max-tally"}) != bool(self.stretches):
            raise InputError("the counts of steps go together with `max-step` or `max-mean`")

    def body(self) -> Table:
        words = self.reader.alphabet.words
        if self.keyword == "weights":
            return Weights(words, self.stretches, self.settings.get("bias", 0.0))
        limits = tuple(self.settings.get(name, math.inf) for name in _LIMITS)
        return Usual(words, Habits(self.stretches, self.columns, tuple(self.tallies)), limits)


def read_table(reader: Reader, node: Node, weighting: Weighting) -> Table:
    keyword = tokens(node)[0]
    entries = _Entries(reader, str(keyword))
    before = len(reader.faults)
    if reader.dialect.objects != "strings" or reader.attributed:
        reader.fault("body", f"`{keyword}` is for plain strings", keyword)
    if weighting != "plain":
        reader.fault("body", f"a class of `{keyword}` cannot be `{weighting}`", keyword)
    for entry in subtrees(node):
        try:
            entries.add(entry)
        except InputError as error:
            reader.fault("body", str(error), entry)
    if keyword == "usual" and len(reader.faults) == before and not reader.lost:
        try:
            entries.check_whole()
        except InputError as error:
            reader.fault("body", str(error), keyword)
    return entries.body()
