"""One line of a `costs`, `edge-costs` or `noise` block."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from lark import Token

from structpr.core.costs import KINDS, Entry, Kind, Number, Row
from structpr.dsl.syntax import Node
from structpr.dsl.tokens import Reader, tokens

# Of a substitution of several symbols: the symbols on a side, and the pairs that its sets make.
_LONGEST_SIDE = 30
_MOST_PAIRS = 1000
_ARROWS = ("ARROW", "BOTH_WAYS")
# What each kind may name, and how that is written.
_NAMED = {
    "missing": ("one symbol, or none", ' "a"'),
    "extra": ("one symbol, or none", ' "a"'),
    "substitute": ("two sides, or none", ' "a" -> "b"'),
    "swap": ("the two ideal symbols, or none", ' "ab"'),
    "gap": ("no symbols", ""),
}


def read_edit(reader: Reader, edit: Node, block: str) -> Iterator[Entry]:
    for entry in _entries(reader, edit, block):
        if entry.kind in KINDS or not (subject := _without_long_edits(reader, block)):
            yield entry
        elif entry.kind != "rewrite":
            reader.fault("misplaced", f"`{entry.kind}` has no meaning for {subject}", edit)
        else:
            message = f"a substitution of several symbols has no meaning for {subject}"
            reader.fault("misplaced", message, edit, "write a set, as [ab], for any one symbol")
            return


def _without_long_edits(reader: Reader, block: str) -> str:
    """What a block is for, unless that is the distance of plain strings."""
    if block == "noise":
        return "`noise`"
    if reader.dialect.objects != "strings":
        return reader.dialect.objects
    return "strings with attributes" if reader.attributes else ""


def _entries(reader: Reader, edit: Node, block: str) -> Iterator[Entry]:
    name, *operands, number = tokens(edit)
    kind = cast(Kind, str(name))
    if block != "noise":
        value = reader.number(number, "a cost", endless=True)
    else:
        value = reader.number(number, "a rate", most=1)
    if not operands:
        yield Entry(kind, value)
        return
    arrow = next((at for at, each in enumerate(operands) if each.type in _ARROWS), None)
    both_ways = arrow is not None and operands[arrow].type == "BOTH_WAYS"
    may_be_uncertain = block == "costs" and kind != "missing" and not both_ways
    if kind == "substitute" and arrow is not None:
        ideal = _row(reader, operands[:arrow], False)
        observed = _row(reader, operands[arrow + 1 :], may_be_uncertain)
        yield from _substitution(reader, edit, value, ideal, observed)
        if both_ways:
            yield Entry.substitution(value, observed, ideal)
    elif kind == "swap" and arrow is None and len(pair := _row(reader, operands, True)) == 2:
        yield Entry(kind, value, pair[0], pair[1])
    elif kind in ("missing", "extra") and len(operands) == 1:
        symbols = _side(reader, operands[0], may_be_uncertain).one_of(operands[0])
        yield Entry(kind, value, *((symbols, None) if kind == "missing" else (None, symbols)))
    else:
        wanted, example = _NAMED[kind]
        mend = f"write `{kind}{example}: {number}`"
        reader.fault("syntax", f"`{kind}` names {wanted}", edit, mend)


def _substitution(
    reader: Reader, edit: Node, value: Number, ideal: Row, observed: Row
) -> Iterator[Entry]:
    entry = Entry.substitution(value, ideal, observed)
    if not ideal or not observed:
        mend = "a symbol that is absent on one side is `missing` or `extra`"
        reader.fault("terminal", "a substitution has symbols on both sides", edit, mend)
    elif max(len(ideal), len(observed)) > _LONGEST_SIDE:
        message = f"a side of a substitution has at most {_LONGEST_SIDE} symbols"
        reader.fault("terminal", message, edit)
    elif entry.kind == "rewrite" and math.prod(each.size for each in entry.sets) > _MOST_PAIRS:
        message = (
            f"the sets here stand for more than {_MOST_PAIRS:,} substitutions of several symbols"
        )
        reader.fault("terminal", message, edit, "name the symbols that are meant")
    else:
        yield entry


def _row(reader: Reader, operands: Sequence[Token], may_be_uncertain: bool) -> Row:
    return tuple(x for each in operands for x in _side(reader, each, may_be_uncertain).row(each))


def _side(reader: Reader, operand: Token, may_be_uncertain: bool) -> Reader:
    """What is observed may be an uncertain symbol, which no terminal can name."""
    alphabet = reader.alphabet
    if not (may_be_uncertain and alphabet.codes) or operand.type == "ANY" or operand[:2] == "[^":
        return reader
    return replace(reader, alphabet=replace(alphabet, symbols=alphabet.observable))
