"""Files that hold many patterns, each of which becomes a class: FASTA, JASPAR and MEME."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath

from structpr.bodies.rules import Pattern
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import BUILT_IN, Alphabet, nfc
from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.errors import GrammarError
from structpr.core.limits import check_limit
from structpr.core.symbols import quote
from structpr.exchange.matrices import line_span, read_jaspar, read_meme, refusal
from structpr.formats.files import FORMAT_OF_EXTENSION, extension
from structpr.grammar.expressions import Expression, Nonterminal, concatenate
from structpr.grammar.motifs import parse_iupac, parse_prosite
from structpr.grammar.rules import Grammar, Rule, start_name
from structpr.grammar.terminals import PatternError

_MATRIX_FORMATS = {"jaspar": "jaspar", "pfm": "jaspar", "meme": "meme"}
_MOST_FAULTS = 30
# A file with a longer record was probably named in the grammar's place by mistake.
_LONGEST_USUAL = 10_000


def pattern_format(path: PurePath) -> str | None:
    """The format that a file's extension names under any compression: fasta, jaspar or meme."""
    ending = extension(path)
    return "fasta" if FORMAT_OF_EXTENSION.get(ending) == "fasta" else _MATRIX_FORMATS.get(ending)


def read_patterns(source: Source, format: str, importer: Alphabet | None) -> Specification:
    """FASTA is read as DNA, unless the alphabet of a file that imports it is that of proteins."""
    if format == "fasta":
        alphabet = BUILT_IN["protein" if importer and importer.name == "protein" else "dna"]
        classes = list(_records(source, alphabet, is_imported=importer is not None))
    else:
        alphabet, classes = (read_jaspar if format == "jaspar" else read_meme)(source)
    if not classes:
        raise refusal("the file has no pattern", Span(source, 0, 0))
    firsts: dict[str, ClassDefinition] = {}
    faults: list[Diagnostic] = []
    for each in classes:
        first = firsts.setdefault(each.name, each)
        if first is not each and len(faults) < _MOST_FAULTS:
            message = f"the name {quote(each.name)} is taken already, at {first.span}"
            mend = "a class is named by the first word of its header, so make those differ"
            faults.append(Diagnostic("duplicate", message, each.span, mend))
    if faults:
        raise GrammarError(faults)
    return Specification(tuple(classes), alphabet)


def _records(source: Source, alphabet: Alphabet, is_imported: bool) -> Iterator[ClassDefinition]:
    from structpr.formats.sequences import names_in, read_fasta

    is_protein = alphabet.name == "protein"

    @cache
    def element(code: str) -> str:
        meant = "".join(alphabet.codes.get(code.upper(), code))
        return f"[{meant}]" if len(meant) > 1 and code not in "xX" else code

    @cache
    def terminal(code: str) -> Expression:
        return parse_prosite(element(code), alphabet) if is_protein else parse_iupac(code, alphabet)

    for entries in read_fasta(iter([(1, source.text)]), source.name, numbered=True, spool=False):
        for word, text, line in zip(
            names_in(entries.headers), entries.strings, entries.lines, strict=True
        ):
            span = line_span(source, line)
            name = nfc(word.strip())
            text = text.removesuffix(alphabet.stop or "")
            if not name:
                raise refusal("this record has no name", span, "write one after the `>`")
            if not text:
                raise refusal(f"the record {quote(name)} is empty", span)
            if len(text) > _LONGEST_USUAL and not is_imported:
                message = f"this record has {len(text):,} symbols, so it seems to be data"
                mend = "name the grammar or the patterns first; if it is a pattern, import it"
                raise refusal(message, span, mend)
            check_limit("expansion", len(text), f"{span}: taken as a pattern, this record")
            for code in dict.fromkeys(text):
                try:
                    terminal(code)
                except PatternError as error:
                    raise _wrong_code(code, error, span, is_protein) from None
            left = Nonterminal(start_name(name, alphabet))
            rule = Rule((left,), concatenate(map(terminal, text)), span=span)
            grammar = Grammar((rule,), left.name, alphabet)
            if is_protein:
                body = Pattern(grammar, "prosite", "-".join(map(element, text)))
            else:
                body = Pattern(grammar, "iupac", text)
            yield ClassDefinition(name, body, span=span)


def _wrong_code(code: str, error: PatternError, header: Span, is_protein: bool) -> GrammarError:
    outside_comments = re.compile(rf"^(?![^\S\n]*[#;]).*?({re.escape(code)})", re.MULTILINE)
    found = outside_comments.search(header.source.text, header.end)
    at = found.start(1) if found else header.start
    span = Span(header.source, at, at + 1)
    if is_protein:
        return refusal(f"{quote(code)} is none of the twenty amino acids, nor B, Z, J or X", span)
    mend = error.mend
    if code.isalpha():
        mend = f"{mend}; for proteins, import the file in a grammar that says `alphabet protein`"
    return refusal(str(error), span, mend)
