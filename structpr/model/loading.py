"""The reader for each kind of grammar file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from structpr.classes.definitions import Specification
from structpr.core.alphabet import nfc
from structpr.core.collector import without_cycles
from structpr.core.diagnostics import Source
from structpr.core.errors import GrammarError, InputError, LimitError
from structpr.dsl.reader import read_bytes, read_specification, read_text
from structpr.dsl.syntax import make_source
from structpr.exchange.foreign_formats import refuse_known_format
from structpr.exchange.pattern_files import pattern_format, read_patterns

FORMATS = ("spr", "jff", "cfg", "pcfg", "att", "graphml", "regex", "pnml", "ptml")
_ONLY_READ = ("jaspar", "meme")
_OWN_STATEMENT = re.compile(r"->|→|::=|\bclass\s")
_PATTERN_HEADER = re.compile(r"^[ \t]*(>|MOTIF\b)", re.MULTILINE)


def file_format(path: Path) -> str | None:
    """That of a file whose name shows it to be a grammar. FASTA may as well be data."""
    if (patterns := pattern_format(path)) in _ONLY_READ:
        return patterns
    extension = path.suffix[1:].lower()
    if extension == "jflap":
        return "jff"
    return extension if extension in FORMATS + _ONLY_READ else None


def symbol_table(path: Path) -> Path:
    """Where the symbols of an OpenFst file are kept."""
    return path.with_suffix(".syms")


def read_file(path: Path, encoding: str = "utf-8", symbols: Path | None = None) -> Specification:
    """By the file's extension; anything unknown is taken for `.spr`, which is always UTF-8.

    XML names its own encoding. `symbols` is the table of an OpenFst file, if it is not beside it.
    """
    format = file_format(path)
    if symbols and format != "att":
        raise InputError(f"{path}: only an OpenFst file, ending in .att, has a symbol table")
    if patterns := pattern_format(path):
        return _read_patterns(path, patterns, encoding)
    if format in ("spr", None):
        return _read_own(path)
    if format == "att" and symbols is None and symbol_table(path).exists():
        symbols = symbol_table(path)
    files = (path, symbols) if symbols else (path,)
    return replace(_read_foreign(path, encoding, symbols), files=files)


def _read_own(path: Path) -> Specification:
    try:
        specification = read_specification(read_text(path), path)
    except (GrammarError, LimitError):
        refuse_known_format(path)
        raise
    # Textbook notation takes any sign, so it would read the rules of many other tools wrongly.
    classes = specification.classes
    own = (each for each in classes if each.span and each.span.source.name == str(path))
    if (
        any(each.body.in_textbook_notation for each in own)
        and "notation" not in specification.spans
    ):
        refuse_known_format(path)
    return specification


@without_cycles()
def _read_patterns(path: Path, format: str, encoding: str) -> Specification:
    data = read_bytes(path)
    with naming(path):
        source = _decoded(path, data, encoding)
    # A model can be saved under any name.
    if _OWN_STATEMENT.search(source.text) and not _PATTERN_HEADER.search(source.text):
        return _read_own(path)
    return replace(read_patterns(source, format, None), files=(path,))


@without_cycles()
def _read_foreign(path: Path, encoding: str, symbols: Path | None) -> Specification:
    format = file_format(path)
    name = nfc(path.stem)
    table = None
    if symbols:
        from structpr.exchange.openfst import read_symbols

        with naming(symbols):
            table = read_symbols(_source(symbols, encoding).text)
    with naming(path):
        if format == "jff":
            from structpr.exchange.jflap import read_jflap

            return read_jflap(read_bytes(path), name, str(path))
        if format == "graphml":
            from structpr.exchange.graphml_machines import read_graphml

            return read_graphml(read_bytes(path), name, str(path))
        if format == "pnml":
            from structpr.exchange.pnml import read_pnml

            return read_pnml(read_bytes(path), name)
        if format == "ptml":
            from structpr.exchange.ptml import read_ptml

            return read_ptml(read_bytes(path), name)
        if format == "regex":
            from structpr.exchange.patterns import read_pattern

            return read_pattern(_source(path, encoding).text, name)
        if format == "att":
            from structpr.exchange.machines import machine_file
            from structpr.exchange.openfst import read_openfst

            return machine_file(read_openfst(_source(path, encoding).text, table, str(path)), name)
        from structpr.exchange.nltk import read_nltk

        # Bytes that do not decode are an error only outside comments.
        return read_nltk(_source(path, encoding, "surrogateescape"), name)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put a file's name before the errors that concern it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _source(path: Path, encoding: str, errors: str = "strict") -> Source:
    return _decoded(path, read_bytes(path), encoding, errors)


def _decoded(path: Path, data: bytes, encoding: str, errors: str = "strict") -> Source:
    try:
        return make_source(str(path), data.decode(encoding, errors))
    except (LookupError, UnicodeError) as error:
        mend = "name its encoding with --encoding"
        raise InputError(f"cannot read it as {encoding}: {error}; {mend}") from None
