"""`^`, `$` and `\\b` at the edges of a pattern."""

from dataclasses import replace

from structpr.core.symbols import EVERYTHING, SymbolSet
from structpr.grammar.expressions import (
    EMPTY,
    Anchor,
    Choice,
    Concatenation,
    Expression,
    Repeat,
    Terminal,
    choose,
    concatenate,
    labelled,
    least_length,
    leaves,
    replace_leaves,
)
from structpr.grammar.terminals import PatternError

_NOTHING = Terminal(SymbolSet())


def anchors_of(expression: Expression) -> list[Anchor]:
    """The distinct anchors, in order."""
    return list(dict.fromkeys(leaf for leaf in leaves(expression) if isinstance(leaf, Anchor)))


def without(expression: Expression, failing: set[Anchor]) -> Expression:
    """The expression at a place where some of its anchors do not hold."""
    return replace_leaves(expression, lambda leaf: _NOTHING if leaf in failing else leaf)


def placed(expression: Expression, first: bool = True, last: bool = True) -> Expression:
    """The expression with each word boundary assigned to an edge. Inner anchors are refused.

    `first` says that nothing is read before the expression, and `last` that nothing is after it.
    """
    match expression:
        case Anchor(_, SymbolSet()):
            if not (first or last):
                message = "a word boundary (`\\b`) inside the pattern is not supported"
                raise PatternError(message, mend="it can stand at the pattern's edges")
            return replace(expression, at_end=not first)
        case Anchor(at_end) if not (last if at_end else first):
            message = "an anchor (`^` or `$`) inside the pattern is not supported"
            raise PatternError(message, mend="move it to the pattern's edge, or escape it")
        case Choice(items):
            return Choice(tuple(placed(item, first, last) for item in items))
        case Repeat(item, _, most):
            return replace(expression, item=placed(item, first and most == 1, last and most == 1))
        case Concatenation(items, label):
            reading = [
                index
                for index, item in enumerate(items)
                if any(isinstance(leaf, Terminal) for leaf in leaves(item))
            ] or [len(items), -1]
            row = concatenate(
                placed(item, first and index <= reading[0], last and index >= reading[-1])
                for index, item in enumerate(items)
            )
            return labelled(row, label)
    return expression


def as_whole_text(expression: Expression) -> Expression:
    """The strings that match as a whole text, at whose edge `\\b` asks for a word character."""
    for anchor in anchors_of(expression):
        if anchor.word is None:
            continue
        others = _edged(expression, EVERYTHING - anchor.word, anchor.at_end)
        if others is None and not _may_be_empty(expression):
            continue
        unbounded = without(expression, {anchor})
        options = [
            _edged(expression, anchor.word, anchor.at_end),
            _edged(unbounded, EVERYTHING - anchor.word, anchor.at_end),
            EMPTY if _may_be_empty(unbounded) else None,
        ]
        expression = _any_of(options) or _NOTHING
    return expression


def _may_be_empty(expression: Expression) -> bool:
    return least_length(expression, lambda _: 1) == 0


def _any_of(options: list[Expression | None]) -> Expression | None:
    possible = [option for option in options if option is not None]
    return choose(possible) if possible else None


def _edged(expression: Expression, allowed: SymbolSet, at_end: bool) -> Expression | None:
    """The strings whose first symbol, or `at_end` whose last, is allowed. None if there is none."""
    inward = -1 if at_end else 1

    def followed(edge: Expression, rest: tuple[Expression, ...]) -> Expression | None:
        narrowed = _edged(edge, allowed, at_end)
        return narrowed and concatenate((narrowed, *rest)[::inward])

    match expression:
        case Terminal(symbols) if symbols & allowed:
            return Terminal(symbols & allowed) if symbols - allowed else expression
        case Choice(items):
            return _any_of([_edged(item, allowed, at_end) for item in items])
        case Repeat(item, least, most) if most != 0:
            fewest = 0 if _may_be_empty(item) else max(0, least - 1)
            rest = Repeat(item, fewest, most and most - 1, expression.lazy)
            return followed(item, () if most == 1 else (rest,))
        case Concatenation(items, label):
            row = items[::inward]
            options = []
            for index, item in enumerate(row):
                read = followed(item, row[index + 1 :])
                skipped = map(_emptied, row[:index])
                options.append(read and concatenate((*skipped, read)[::inward]))
                if not _may_be_empty(item):
                    break
            whole = _any_of(options)
            return whole and labelled(whole, label)
    return None


def _emptied(expression: Expression) -> Expression:
    """The fields that take part where an expression matches the empty string."""
    match expression:
        case Concatenation(items, label):
            return labelled(concatenate(map(_emptied, items)), label)
        case Choice(items):
            return _emptied(next(filter(_may_be_empty, items)))
        case Repeat(item, least) if least:
            return _emptied(item)
    return EMPTY
