"""Labelled samples in the formats of the Abbadingo and StaMinA competitions."""

from itertools import chain

from structpr.core.errors import InputError
from structpr.formats.files import with_line_feeds
from structpr.formats.sources import Source


def read_sample(source: Source) -> tuple[list[str] | list[list[str]], list[str], list[int]]:
    """Strings, labels and lines. The strings are texts if every symbol is one character."""
    name = source.name
    text = with_line_feeds("".join(text for _, text in source.blocks))
    rows = {n: words for n, line in enumerate(text.split("\n"), 1) if (words := line.split())}
    counted = source.head[0].isdigit()
    if counted:
        line = next(iter(rows))
        if (promised := rows.pop(line)[0]) != str(len(rows)):
            raise InputError(
                f"{name}:{line}: the header promises {promised} strings, but {len(rows)} follow"
            )
    for line, words in rows.items():
        if words[0] in ("-1", "?"):
            raise InputError(f"{name}:{line}: {words[0]!r} marks a string whose label is unknown")
        if counted and words[1:2] != [str(len(words) - 2)]:
            raise InputError(f"{name}:{line}: expected a label, a length and that many symbols")
        if not counted and words[0] not in ("+", "-"):
            raise InputError(f"{name}:{line}: expected + or -, a space and the symbols")
    symbols = [words[2:] if counted else words[1:] for words in rows.values()]
    characters = all(len(symbol) == 1 for symbol in set(chain.from_iterable(symbols)))
    strings = list(map("".join, symbols)) if characters else symbols
    return strings, [words[0] for words in rows.values()], list(rows)
