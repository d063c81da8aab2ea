"""Position matrices: JASPAR's counts, and the letter probabilities of MEME's text format."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from structpr.bodies.matrix import Matrix
from structpr.classes.definitions import ClassDefinition
from structpr.core.alphabet import BUILT_IN, Alphabet, nfc
from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.errors import GrammarError
from structpr.core.symbols import quote
from structpr.formats.files import bare_name

# Each place gets this many more sites, which are spread evenly over the symbols.
PSEUDOCOUNT = 1.0
# Probabilities stand for this many sites unless the file says otherwise, as they do for MEME.
_USUAL_SITES = 20.0
# Probabilities that were rounded to two decimals may miss 1 by this much for each symbol.
_ROUNDING = 0.0051

_BASES = "ACGT"
_ALPHABETS = {"".join(each.universe): each for each in BUILT_IN.values()}
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WORD = re.compile(r"\S+")
_JASPAR_ROW = re.compile(r"(?:(?P<base>[^\W\d])(?![^\s\[:|])\s*[:|]?)?\s*\[?(?P<counts>.*?)\]?")
_MEME_SETTING = re.compile(r"\b(alength|w|nsites)\s*=\s*(\S*)")
_MEME_ROW = re.compile(r"[-+]?\.?[0-9].*|(?!URL|log-odds|letter-)\S+\s+[0-9]*\.?[0-9].*")


def refusal(message: str, span: Span, mend: str | None = None) -> GrammarError:
    return GrammarError([Diagnostic("pattern", message, span, mend)])


def line_span(source: Source, number: int) -> Span:
    """A line, counted from 1, without the blanks around it."""
    begin = source.line_starts[number - 1]
    end = source.line_starts[number] if number < len(source.line_starts) else len(source.text)
    line = source.text[begin:end]
    start = begin + len(line) - len(line.lstrip().lstrip("\ufeff"))
    return Span(source, start, max(start, begin + len(line.rstrip())))


class _Entry(NamedTuple):
    header: Span
    lines: list[Span]


def _entries(source: Source, opening: str) -> tuple[list[Span], list[_Entry]]:
    """The lines before the first that begins so, and each such line with those that follow."""
    spans = (line_span(source, number + 1) for number in range(len(source.line_starts)))
    lines = [span for span in spans if span.text and not span.text.startswith("#")]
    firsts = [index for index, line in enumerate(lines) if re.match(opening, line.text)]
    bounds = [*firsts, len(lines)]
    entries = [_Entry(lines[first], lines[first + 1 : stop]) for first, stop in pairwise(bounds)]
    return lines[: bounds[0]], entries


def _number(word: Span, what: str) -> float:
    if not _NUMBER.fullmatch(word.text) or math.isinf(float(word.text) * 1e6):
        mend = "write numbers with a decimal point, and blanks between them"
        raise refusal(f"{quote(word.text[:40])} is not a {what}", word, mend)
    if float(word.text) < 0:
        mend = "a matrix of log-odds cannot be read; give the counts that it was made from"
        raise refusal(f"a {what} cannot be negative", word, mend)
    return float(word.text)


def _numbers(span: Span, what: str) -> list[float]:
    words = _WORD.finditer(span.source.text, span.start, span.end)
    return [_number(Span(span.source, *word.span()), what) for word in words]


def _part(line: Span, found: re.Match[str], group: str | int) -> Span:
    return Span(line.source, line.start + found.start(group), line.start + found.end(group))


def _is_distribution(values: Sequence[float]) -> bool:
    return abs(sum(values) - 1) <= _ROUNDING * len(values)


def _defined(title: str, header: Span, symbols: str, counts: list[list[float]]) -> ClassDefinition:
    """The class of some counts by place and symbol, named by the first word of a title."""
    if not title.split():
        raise refusal("this matrix has no name", header)
    name, *description = nfc(title).split()
    extra = PSEUDOCOUNT / len(symbols)
    probabilities = tuple(
        tuple((count + extra) / (sum(place) + PSEUDOCOUNT) for count in place) for place in counts
    )
    body = Matrix(symbols, probabilities, _ALPHABETS[symbols], " ".join(description))
    return ClassDefinition(name, body, span=header)


def _as_counts(probabilities: Sequence[Sequence[float]], sites: float) -> list[list[float]]:
    return [[sites * each / sum(place) for each in place] for place in probabilities]


def read_jaspar(source: Source) -> tuple[Alphabet, list[ClassDefinition]]:
    """Rows may lack their brackets and their bases. A single matrix may lack its header."""
    before, entries = _entries(source, ">")
    if before and entries:
        raise refusal("a matrix begins with `>` and its name", before[0])
    titles = [entry.header.text[1:] for entry in entries]
    if before:
        entries = [_Entry(before[0], before)]
        titles = ["_".join(bare_name(source.name).split())]
    classes = [
        _defined(title, entry.header, _BASES, _jaspar_counts(entry))
        for title, entry in zip(titles, entries, strict=True)
    ]
    return BUILT_IN["dna"], classes


def _jaspar_counts(entry: _Entry) -> list[list[float]]:
    shape = "a matrix has four rows, as in `A [ 4 19 0 ]`, for A, C, G and T"
    rows: dict[str, list[float]] = {}
    for index, line in enumerate(entry.lines):
        found = _JASPAR_ROW.fullmatch(line.text)
        assert found is not None
        counts = _numbers(_part(line, found, "counts"), "count")
        if index == len(_BASES):
            raise refusal("this is a fifth row", line, shape)
        base = (found["base"] or _BASES[index]).upper().replace("U", "T")
        if base not in _BASES:
            raise refusal(f"{quote(found['base'])} is not a base", line, shape)
        if base in rows:
            raise refusal(f"this is a second row for {base}", line, shape)
        if not counts:
            raise refusal("this row has no counts", line, shape)
        length = len(next(iter(rows.values()), counts))
        if len(counts) != length:
            raise refusal(f"this row has {len(counts)} counts, but the first has {length}", line)
        rows[base] = counts
    if lacking := [base for base in _BASES if base not in rows]:
        raise refusal(f"this matrix has no row for {lacking[0]}", entry.header, shape)
    places = [list(place) for place in zip(*map(rows.get, _BASES), strict=True)]
    for number, place in enumerate(places, 1):
        if not any(place):
            raise refusal(f"all counts in column {number} of this matrix are 0", entry.header)
    has_fractions = any(count % 1 for place in places for count in place)
    if has_fractions and all(map(_is_distribution, places)):
        return _as_counts(places, _USUAL_SITES)
    return places


def read_meme(source: Source) -> tuple[Alphabet, list[ClassDefinition]]:
    """The minimal format, or the text that the programs of the MEME Suite write."""
    head, entries = _entries(source, r"MOTIF(\s|$)")
    if head and not entries:
        mend = "of MEME's formats only the text is read, with a line `MOTIF name` for each"
        raise refusal("the file has no motif", head[0], mend)
    symbols = _meme_symbols(head)
    classes = []
    for entry in entries:
        symbols, counts = _meme_counts(entry, symbols)
        title = re.sub(r"\swidth\s*=.*", "", entry.header.text.removeprefix("MOTIF"))
        classes.append(_defined(title, entry.header, symbols, counts))
    background = _meme_background(head)
    one_strand = any(re.fullmatch(r"strands:\s*\+", line.text) for line in head)
    for index, each in enumerate(classes):
        assert isinstance(each.body, Matrix)
        body = replace(each.body, background=background, is_for_one_strand=one_strand)
        classes[index] = replace(each, body=body)
    return _ALPHABETS[symbols or _BASES], classes


def _meme_symbols(head: list[Span]) -> str | None:
    """The symbols of the columns, if the file declares them."""
    for index, line in enumerate(head):
        if not re.match(r"ALPHABET\b", line.text):
            continue
        if listed := re.fullmatch(r"ALPHABET\s*=(.*)", line.text):
            letters = "".join(listed[1].split())
        else:
            letters = "".join(sorted(_core_symbols(head[index + 1 :])))
        symbols = _BASES if letters.upper() == "ACGU" else letters.upper()
        if symbols not in _ALPHABETS:
            mend = f"the alphabets are ACGU, {' and '.join(_ALPHABETS)}"
            raise refusal(f"the alphabet {quote(letters[:40])} is not supported", line, mend)
        return symbols
    return None


def _core_symbols(lines: list[Span]) -> Iterator[str]:
    """Those of an alphabet's definition. A line with `=` defines a code for several of them."""
    for line in lines:
        if line.text.startswith(("END ALPHABET", "***")):
            return
        bare = re.sub(r'"[^"]*"', "", line.text)
        if "=" not in bare:
            yield from (side.strip()[:1] for side in bare.split("~"))


def _meme_background(head: list[Span]) -> tuple[tuple[str, float], ...] | None:
    """The file's frequencies, unless they are even."""
    text = "\n".join(line.text for line in head)
    found = re.search(r"^Background letter.*\n((?:\w\s+[0-9]*\.?[0-9]+\s*)+)", text, re.MULTILINE)
    words = found[1].split() if found else []
    pairs = tuple(zip(words[::2], words[1::2], strict=False))
    if not all(_NUMBER.fullmatch(share) for _, share in pairs):
        return None
    shares = tuple((symbol, float(share)) for symbol, share in pairs)
    return shares if len({share for _, share in shares}) > 1 else None


def _meme_counts(entry: _Entry, symbols: str | None) -> tuple[str, list[list[float]]]:
    """A motif's symbols, which its first row tells if the file has not; and its counts."""
    heads = [n for n, line in enumerate(entry.lines) if line.text.startswith("letter-probability")]
    if not heads:
        raise refusal("this motif has no `letter-probability matrix`", entry.header)
    if len(heads) > 1:
        mend = "begin each with a line `MOTIF name`"
        raise refusal("this is a second matrix for one motif", entry.lines[heads[1]], mend)
    head = entry.lines[heads[0]]
    settings = {
        found[1]: _number(_part(head, found, 2), "size")
        for found in _MEME_SETTING.finditer(head.text)
    }
    rows = []
    for line in entry.lines[heads[0] + 1 :]:
        if not _MEME_ROW.fullmatch(line.text):
            break
        row = _numbers(line, "probability")
        symbols = symbols or next((each for each in _ALPHABETS if len(each) == len(row)), _BASES)
        if len(row) != len(symbols):
            message = f"this row has {len(row)} numbers, but the alphabet {len(symbols)} symbols"
            raise refusal(message, line)
        if not _is_distribution(row):
            raise refusal(f"the probabilities of this row sum to {sum(row):.6g}, not 1", line)
        rows.append(row)
    if not rows or symbols is None:
        raise refusal("this matrix has no rows", head)
    for key, size, what in ("w", len(rows), "rows"), ("alength", len(symbols), "columns"):
        if settings.get(key, size) != size:
            raise refusal(f"this says {key}= {settings[key]:g}, but {size} {what} follow", head)
    # Some converters write 0 for a number of sites that they do not know.
    return symbols, _as_counts(rows, settings.get("nsites") or _USUAL_SITES)
