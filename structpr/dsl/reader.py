"""A grammar file, with its imports, to a `Specification`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import cast

from structpr.classes.definitions import (
    DECISION_RULES,
    ClassDefinition,
    DecisionRule,
    Specification,
)
from structpr.classes.linking import parts_of
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.collector import without_cycles
from structpr.core.costs import Costs
from structpr.core.diagnostics import Diagnostic, Span, warning
from structpr.core.errors import GrammarError, InputError
from structpr.core.limits import check_limit, limit
from structpr.core.symbols import SymbolSet, quote
from structpr.dsl.checks import class_faults, file_faults
from structpr.dsl.class_reader import DEFINING, OWN_KEYWORDS, define_class, read_definitions
from structpr.dsl.learnt_settings import LINKAGES, read_encode, read_neighbours, voting_faults
from structpr.dsl.names import Outline
from structpr.dsl.notations import NOTATIONS, warn
from structpr.dsl.settings import Statements, keyword_of, read_alphabet, read_dialect, read_loss
from structpr.dsl.syntax import Node, Syntax, make_source, parse
from structpr.dsl.tokens import Reader, tokens
from structpr.exchange.pattern_files import pattern_format, read_patterns
from structpr.formats.files import open_binary
from structpr.grammar.expressions import OTHER_EMPTY_NAMES
from structpr.grammar.terminals import within


def read_bytes(path: Path) -> bytes:
    """The content of a grammar file of any format. Only a file of patterns may be compressed."""
    with open_binary(path) if pattern_format(path) else path.open("rb") as stream:
        data = stream.read(limit("file_size") + 1)
    check_limit("file_size", len(data), str(path))
    return data


def read_text(path: Path) -> str:
    """The text of a `.spr` file, or of one that it imports."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        source = make_source(str(path), error.object.decode("utf-8", "replace"))
        at = len(make_source("", error.object[: error.start].decode()).text)
        fault = Diagnostic(
            "encoding", "the file is not UTF-8", Span(source, at, at + 1), "save it as UTF-8"
        )
        raise GrammarError([fault]) from None


@without_cycles()
def read_specification(
    text: str,
    path: Path | None = None,
    read: Callable[[Path], str] = read_text,
    admit: Callable[[Path], object] = Path,
) -> Specification:
    """Raises `GrammarError` with every error. Imports lie beside `path` and come from `read`.

    `admit` raises `InputError` for a list's file that must not be read.
    """
    loader = _Loader(read, admit)
    root = loader.open(text, path, ())
    if all(file.syntax.complete for file in loader.files):
        specification = loader.specify(root)
    if loader.faults:
        order = {file.reader.source.name: index for index, file in enumerate(loader.files)}
        unique = {
            (f.span and (order.get(f.span.source.name, -1), f.span.start), f.message): f
            for f in loader.faults
        }
        raise GrammarError(unique[key] for key in sorted(unique, key=lambda key: key[0] or (-1, 0)))
    own = [path] if path else []
    doubts = tuple(each for file in loader.files for each in file.syntax.warnings)
    doubts += tuple(loader.doubts)
    warn(doubts)
    files = tuple(dict.fromkeys(own + loader.imported))
    return replace(specification, files=files, warnings=doubts)


@dataclass
class _File:
    name: str  # of the class that its loose rules form
    reader: Reader
    syntax: Syntax
    statements: Statements
    alphabet: Alphabet  # as the file declares it, or else as its imports agree
    imports: dict[int, _File] = field(default_factory=dict)  # by the id of the statement
    graphs: dict[int, list[ClassDefinition]] = field(default_factory=dict)  # likewise
    patterns: dict[int, Specification] = field(default_factory=dict)  # likewise


class _Loader:
    def __init__(self, read: Callable[[Path], str], admit: Callable[[Path], object]) -> None:
        self.admit = admit
        self.read = read
        self.faults: list[Diagnostic] = []
        self.files: list[_File] = []
        self.seen: set[Path] = set()
        self.imported: list[Path] = []
        self.lost = ""
        self.part_names: set[str] = set()
        self.doubts: list[Diagnostic] = []

    def open(self, text: str, path: Path | None, importers: tuple[Path, ...]) -> _File:
        source = make_source(str(path or "<string>"), text)
        check_limit("file_size", len(text), source.name)
        check_limit("nesting", len(importers), f"{source.name}: the chain of imports")
        syntax = parse(source)
        reader = Reader(source, self.faults, syntax.lost, textbook=bool(syntax.printed))
        reader.locate = partial(self._locate, path.parent if path else Path())
        self.faults += syntax.faults
        self.lost += syntax.lost
        statements = Statements(reader, syntax.statements)
        statements.choice("notation", NOTATIONS)
        read_dialect(statements)
        name = nfc(path.stem) if path else "main"
        file = _File(name, reader, syntax, statements, read_alphabet(statements))
        self.files.append(file)
        for node in statements.all("import"):
            target = (path.parent if path else Path()) / reader.text(tokens(node)[0])
            self._import(file, node, target, (*importers, path.resolve()) if path else importers)
        # How input is read is one choice for all classes, so a silent file follows its imports.
        ways = {_reading(each.alphabet) for each in file.imports.values()}
        ways |= {each.alphabet for each in file.patterns.values()}
        if file.alphabet == Alphabet() and len(ways) == 1:
            file.alphabet = ways.pop()
        return file

    def _locate(self, folder: Path, name: str) -> Path:
        self.admit(folder / name)
        self.imported.append(folder / name)
        return folder / name

    def _import(self, file: _File, node: Node, target: Path, importers: tuple[Path, ...]) -> None:
        try:
            format = pattern_format(target)
            if format is None and target.suffix.lower() not in (".spr", ".graphml"):
                raise InputError(
                    "its name must end in .spr, for patterns in .fasta, .jaspar or .meme, "
                    "or for graphs in .graphml"
                )
            if target.resolve() in importers:
                raise InputError("it imports this file in turn")
            if target.resolve() in self.seen:
                return
            if target.exists() and not target.is_file():
                raise InputError("it is not a file")
            text = self.read(target)
            self.imported.append(target)
            if format:
                if file.reader.dialect.objects != "strings":
                    raise InputError(f"a file of {file.reader.dialect.objects} has no motifs")
                source = make_source(str(target), text)
                file.patterns[id(node)] = read_patterns(source, format, file.alphabet)
                self.seen.add(target.resolve())
                return
            if target.suffix.lower() == ".graphml":
                reader = file.reader
                graphs = reader.dialect.imported_graphs(reader, node, text, target.name)
                file.graphs[id(node)] = graphs
                return
        except GrammarError as error:
            self.faults += error.diagnostics
        except (OSError, ValueError, RuntimeError) as error:
            why = getattr(error, "strerror", None) or error
            file.reader.fault("import", f"cannot import {quote(str(target))}: {why}", node)
        else:
            self.seen.add(target.resolve())
            file.imports[id(node)] = self.open(text, target, importers)
            return
        file.syntax.complete = False

    def _settle_empty_names(self) -> None:
        """A sign for the empty string is an ordinary name if any of the files defines it."""
        free = OTHER_EMPTY_NAMES
        for file in self.files:
            source = file.reader.source
            if any(name in source.text or name == file.name for name in free):
                mentions = Outline(source, file.syntax).mentions
                free -= {each.name for each in mentions if each.defines}
        for file in self.files:
            file.reader.empty_names = free

    def specify(self, root: _File) -> Specification:
        self._settle_empty_names()
        classes: dict[str, ClassDefinition] = {}
        for definition in self._classes(root, root.alphabet):
            earlier = classes.setdefault(definition.name, definition)
            if earlier is not definition:
                name = quote(definition.name)
                message = f"the class {name} is defined already, at {earlier.span}"
                mend = "rename one of them"
                self.faults.append(Diagnostic("duplicate", message, definition.span, mend))
        if not classes and not self.faults:
            start = Span(root.reader.source, 0, 0)
            mend = 'write a rule, as in `S -> "a" S | ε`'
            root.reader.fault("empty", "the file has no rule and no class", start, mend)
        for definition in classes.values():
            self.faults += class_faults(definition, classes, self.lost)
        parts = self._used_parts(root, classes)
        classes = {name: each for name, each in classes.items() if name not in self.part_names}
        statements = root.statements
        specification = Specification(
            tuple(classes.values()),
            root.alphabet,
            statements.edits("costs"),
            statements.number("max-distance"),
            statements.edits("noise"),
            read_loss(statements, list(classes), self.lost),
            statements.number("min-posterior", most=1),
            cast(DecisionRule | None, statements.choice("decide", DECISION_RULES)),
            {key: root.reader.span(nodes[0]) for key, nodes in statements.by_keyword.items()},
            neighbours=read_neighbours(statements),
            linkage=statements.choice("linkage", LINKAGES),
            encode=read_encode(statements),
            parts=parts,
        )
        if not self.faults:
            self.faults += file_faults(specification)
            self.faults += voting_faults(specification)
        readers = [each.reader for each in self.files]
        dialect = root.reader.dialect
        for other in (each for each in readers if each.dialect.objects != dialect.objects):
            about = f"{other.source.name} is about {other.dialect.objects}"
            mend = "say the same `objects` in both"
            message = f"{about}, but this file about {dialect.objects}"
            root.reader.fault("import", message, statements.all("import")[0], mend)
        return dialect.finish(specification, statements, readers)

    def _used_parts(
        self, root: _File, defined: dict[str, ClassDefinition]
    ) -> tuple[ClassDefinition, ...]:
        """The parts that some class needs. An imported file may well offer more than those."""
        if not self.part_names:
            return ()
        classes = [each for each in defined.values() if each.name not in self.part_names]
        parts = [each for each in defined.values() if each.name in self.part_names]
        if not classes and not self.faults:
            mend = f"add one, as in `class x {{ S -> {parts[0].name} }}`, or import this file"
            message = "the file has parts, but no class"
            self.faults.append(Diagnostic("empty", message, parts[0].span, mend))
        used = {part.name for each in classes for part in parts_of(each, defined)}
        for part in parts:
            if part.name not in used and part.span and part.span.source == root.reader.source:
                message = f"no class uses the part {quote(part.name)}"
                mend = "name it in a rule, or make it a `class` if it is an answer"
                self.doubts.append(warning("unused", message, part.span, mend))
        return tuple(part for part in parts if part.name in used)

    def _classes(self, file: _File, alphabet: Alphabet) -> list[ClassDefinition]:
        """The file's classes and those that it imports, in order, under the root's alphabet."""
        reader = file.reader
        own = file.alphabet
        listing = own.symbols is not None and own.name is None and own != alphabet
        reader.alphabet = replace(own, ignore_case=alphabet.ignore_case) if listing else alphabet
        loose = [node for node in file.syntax.statements if keyword_of(node) in OWN_KEYWORDS]
        rules = file.statements.all("rule")
        classes = []
        for node in file.syntax.statements:
            if id(node) in file.imports and _fits(file, node, alphabet):
                classes += self._classes(file.imports[id(node)], alphabet)
            elif id(node) in file.patterns:
                classes += _patterns(file, node, alphabet)
            elif id(node) in file.graphs:
                classes += (_moved(each, alphabet) for each in file.graphs[id(node)])
            elif node.data in DEFINING or (rules and node is rules[0]):
                if node.data in DEFINING:
                    defined = read_definitions(reader, node)
                    if node.data == "part":
                        self.part_names.add(defined[0].name)
                else:
                    defined = [define_class(reader, file.name, reader.span(node), loose)]
                classes += (_moved(each, alphabet) if listing else each for each in defined)
        if rules or file.syntax.lost:
            return classes
        for node in loose:
            mend = "put it in braces after the class that it belongs to"
            reader.fault("misplaced", f"`{keyword_of(node)}` stands outside any class", node, mend)
        return classes


def _reading(alphabet: Alphabet) -> Alphabet:
    """An alphabet without its own list of symbols."""
    return alphabet if alphabet.name else replace(alphabet, symbols=None)


def _fits(file: _File, node: Node, alphabet: Alphabet) -> bool:
    """Whether imported classes keep their meaning under an alphabet; if not, a fault says why."""
    imported = file.imports[id(node)].alphabet
    before = len(file.reader.faults)
    if imported.words != alphabet.words:
        differs = "`symbols words`"
    elif imported.name not in (None, alphabet.name):
        differs = f"`alphabet {imported.name}`"
    elif imported.ignore_case and not alphabet.ignore_case:
        differs = "`ignore-case`"
    else:
        with file.reader.inside(node):
            within(imported.symbols or SymbolSet(), alphabet)
        return len(file.reader.faults) == before
    mend = "all classes read the input alike, so say it in both"
    file.reader.fault("import", f"only one of the two files says {differs}", node, mend)
    return False


def _patterns(file: _File, node: Node, alphabet: Alphabet) -> tuple[ClassDefinition, ...]:
    """The classes of an imported file of patterns, with a fault if their alphabet is another."""
    patterns = file.patterns[id(node)]
    if patterns.alphabet != alphabet:
        message = f"these patterns need `alphabet {patterns.alphabet.name}`"
        mend = "all classes read the input alike, so say that at the top of the file"
        file.reader.fault("import", message, node, mend)
    return patterns.classes


def _moved(definition: ClassDefinition, alphabet: Alphabet) -> ClassDefinition:
    """A class that was read under a narrower alphabet, as one of a file with this alphabet."""
    spelt = alphabet.canonical_set
    if definition.costs:
        entries = (entry.mapped(spelt, spelt) for entry in definition.costs.entries)
        definition = replace(definition, costs=Costs.of(entries))
    return replace(definition, body=definition.body.under(alphabet))
