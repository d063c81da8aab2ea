"""Where each name of a grammar file stands, and what it means, even if the file has faults."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from lark import Token, Tree

from structpr.core.alphabet import Alphabet, nfc
from structpr.core.diagnostics import Source, Span
from structpr.core.errors import InputError, LimitError, StructprError
from structpr.core.symbols import quote
from structpr.dsl.settings import Statements, read_alphabet, read_dialect
from structpr.dsl.syntax import DEFINITIONS, Node, Syntax, hold, make_source, replaced
from structpr.dsl.tokens import Reader, subtrees, tokens
from structpr.grammar.expressions import BARE_NAME, EMPTY_NAMES, OTHER_EMPTY_NAMES
from structpr.grammar.notation import name_text
from structpr.grammar.rules import is_free_name

Kind: TypeAlias = Literal["class", "nonterminal", "state"]
_MACHINES = ("automaton", "pushdown", "turing", "linear_bounded", "mealy", "moore")
_MOVES = ("arc", "stack_move", "tape_move", "output_move")


class Mention(NamedTuple):
    """One place where a name stands."""

    name: str
    kind: Kind  # a name in a rule is a class if its own class has no rule for it
    scope: str  # the class that it stands in, or "" outside all
    start: int
    end: int
    defines: bool = False

    @property
    def meaning(self) -> tuple[str, str]:
        """What all mentions of one thing share."""
        return "" if self.kind == "class" else self.scope, self.name


@dataclass(frozen=True, eq=False)
class Outline:
    """The names of one file."""

    source: Source
    syntax: Syntax

    @staticmethod
    def of(source: Source) -> Outline:
        try:
            return Outline(source, hold(source))
        except LimitError:
            return Outline(source, Syntax(complete=False))

    @property
    def path(self) -> Path:
        return Path(self.source.name)

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.source, [], textbook=bool(self.syntax.printed))

    @cached_property
    def alphabet(self) -> Alphabet:
        try:
            statements = Statements(self._reader, self.syntax.statements)
            read_dialect(statements)
            return read_alphabet(statements)
        except LimitError:
            return Alphabet()

    @cached_property
    def imports(self) -> list[tuple[Span, Path]]:
        """The quoted name of each import, and the file that it means."""
        names = (tokens(node)[0] for node in self.syntax.statements if node.data == "import_")
        return [(self._reader.span(n), self.path.parent / self._reader.text(n)) for n in names]

    @cached_property
    def classes(self) -> list[tuple[Mention, Span]]:
        """Each class's name and whole statement. That of the loose rules has an empty name span."""
        found = []
        loose = False
        for node in self.syntax.statements:
            span = self._reader.span(node)
            if node.data in DEFINITIONS:
                found.append((self._mention(tokens(node)[0], "class", "", True), span))
            elif node.data == "rule" and not loose:
                name = nfc(self.path.stem)
                loose = True
                found.append((Mention(name, "class", "", span.start, span.start, True), span))
        return found

    @cached_property
    def mentions(self) -> list[Mention]:
        found = [mention for mention, _ in self.classes]
        for node in self.syntax.statements:
            named = node.data in DEFINITIONS
            scope = self._reader.text(tokens(node)[0]) if named else nfc(self.path.stem)
            found += self._mentions(node, scope, "nonterminal")
        own = {each.meaning for each in found if each.defines}
        empty = OTHER_EMPTY_NAMES - {name for _, name in own}
        # An import may define one of these signs as a class.
        found = [each for each in found if self.imports or each.name not in empty]
        return [
            each._replace(kind="class")
            if each.kind == "nonterminal" and each.meaning not in own
            else each
            for each in found
        ]

    def _mention(self, token: Token, kind: Kind, scope: str, defines: bool = False) -> Mention:
        start = token.start_pos or 0
        return Mention(self._reader.text(token), kind, scope, start, start + len(token), defines)

    def _mentions(self, node: Node, scope: str, kind: Kind) -> Iterator[Mention]:
        if node.data == "rule":
            for position, side in enumerate(subtrees(node)):
                # A rule defines its left side, but a tree automaton's move defines its target.
                defines = position > 0 if kind == "state" else position == 0
                for token in side.scan_values(lambda x: isinstance(x, Token) and x.type == "NAME"):
                    if token not in EMPTY_NAMES and not self.alphabet.lists(nfc(token)):
                        yield self._mention(token, kind, scope, defines)
        elif node.data == "mistake":
            yield from (self._mention(token, "class", "") for token in tokens(node)[:3:2])
        elif node.data in _MOVES:
            source, _, target, *_ = tokens(node)
            yield self._mention(source, kind, scope, True)
            yield self._mention(target, kind, scope)
        elif node.data == "output":
            name, *states = tokens(node)
            yield self._mention(name, "class", "", True)
            yield from (self._mention(token, kind, scope) for token in states)
        elif node.data in ("permit", "forbid"):
            yield from self._mentions(Tree("rule", [Tree("row", []), *node.children]), scope, kind)
        elif node.data in ("start_", "final"):
            yield from (self._mention(token, kind, scope) for token in tokens(node))
        else:
            kind = "state" if node.data in _MACHINES else kind
            for child in subtrees(node):
                yield from self._mentions(child, scope, kind)

    def at(self, offset: int) -> Mention | None:
        """The name that a cursor is in, or else just after."""
        touching = [m for m in self.mentions if m.start <= offset <= m.end and m.start < m.end]
        return max(touching, key=lambda mention: mention.start, default=None)

    def scope_at(self, offset: int) -> str:
        """The class that a statement at this place would belong to."""
        around = (m.name for m, span in self.classes if span.start < offset < span.end)
        return next(around, nfc(self.path.stem))


def with_imports(root: Outline, read: Callable[[Path], str]) -> list[Outline]:
    """A file and all that it imports, but for those that cannot be read."""
    files = [root]
    seen = {root.path.resolve()}
    for file in files:
        for _, path in file.imports:
            try:
                if path.suffix.lower() == ".spr" and path.resolve() not in seen:
                    seen.add(path.resolve())
                    files.append(Outline.of(make_source(str(path), read(path))))
            except (OSError, ValueError, RuntimeError, StructprError):
                continue
    return files


def mentions_of(mention: Mention, files: list[Outline]) -> list[tuple[Outline, Mention]]:
    """All places that mean the same as one in the first file, those that define it first."""
    files = files if mention.kind == "class" else files[:1]
    same = ((file, m) for file in files for m in file.mentions if m.meaning == mention.meaning)
    return sorted(same, key=lambda place: not place[1].defines)


def renaming(mention: Mention, name: str, files: list[Outline]) -> list[tuple[Span, str]]:
    """The replacements that rename a thing of the first file. They never change a meaning."""
    name = nfc(re.sub(r'^"(.*)"$', r"\1", name.strip()))
    places = mentions_of(mention, files)
    for file in files if mention.kind == "class" else files[:1]:
        if file.syntax.faults or not file.syntax.complete:
            raise InputError(f"mend the syntax of {file.path.name} first, so that no use is missed")
    if any(each.start == each.end for _, each in places):
        raise InputError(f"`{mention.name}` is named after its file")
    if name == mention.name:
        return []
    _refuse_clash(name, places, files)
    replacements = []
    for file in dict.fromkeys(file for file, _ in places):
        own = sorted((each for owner, each in places if owner is file), key=lambda m: m.start)
        spans = [Span(file.source, each.start, each.end) for each in own]
        changes = [(span, _spelling(name, span)) for span in spans]
        after = Outline.of(replace(file.source, text=replaced(file.source.text, changes)))
        renamed = set(own)
        expected = [name if each in renamed else each.name for each in file.mentions]
        if after.syntax.faults or [each.name for each in after.mentions] != expected:
            how = "would not be one name" if file.syntax.printed else "would be read as a keyword"
            raise InputError(f"`{name}` {how} here")
        if len(after.syntax.tokens) != len(file.syntax.tokens):
            raise InputError(f"`{name}` would take in the terminals beside it")
        replacements += changes
    return replacements


def _spelling(name: str, old: Span) -> str:
    return f"<{name}>" if old.text.startswith("<") else name_text(name)


def _refuse_clash(name: str, places: list[tuple[Outline, Mention]], files: list[Outline]) -> None:
    if not name:
        raise InputError("a name cannot be empty")
    if places[0][1].kind == "class" and mentions_of(Mention(name, "class", "", 0, 0), files):
        raise InputError(f"the name `{name}` is taken by a class")
    for file, scope, kind in {(file, each.scope, each.kind) for file, each in places if each.scope}:
        if not is_free_name(name, Alphabet() if kind == "state" else file.alphabet):
            why = "is a terminal" if BARE_NAME.fullmatch(name) else "is not one word"
            raise InputError(f"`{name}` {why}, so it cannot stand as a name in {quote(scope)}")
        if any(each.name == name and each.scope == scope for each in file.mentions):
            raise InputError(f"the name `{name}` is taken in the class {quote(scope)}")
