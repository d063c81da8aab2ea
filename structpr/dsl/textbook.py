"""Rules as a book prints them, as the same syntax trees that the usual notation gives."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from lark import Token, Tree
from lark.tree import Meta

from structpr.core.diagnostics import Span
from structpr.dsl.textbook_layout import PrintedRule, Scope
from structpr.grammar.expressions import EMPTY_NAMES

_ACCENTS = "\u0300-\u036f"
_PRIMES = "'′’"
_WORD = re.compile(rf"\w[\w{_ACCENTS}]*[{_PRIMES}]*")
_BRACKETED = re.compile(rf"<\w(?:[\w{_ACCENTS}{_PRIMES} -]*[\w{_ACCENTS}{_PRIMES}])?>")
_PIECE = re.compile(rf"{_BRACKETED.pattern}|{_WORD.pattern}|\S")
# What may follow a capital within its name. The group holds digits, which may also be terminals.
_AFTER_CAPITAL = re.compile(rf"[{_ACCENTS}]*(?:_[0-9]+|[₀-₉]+|([0-9]+))?[{_PRIMES}]*")
_EPSILON = re.compile(r"(?<![^\W\x00-\x7f])[εϵ](?![^\W\x00-\x7f])")
WEIGHT = re.compile(r"(?<=.)(@)\s*([0-9.]+(?:[eE][-+]?[0-9]+)?(?:[ \t]*/[ \t]*[0-9.]+)?)\Z")
_FOR_EMPTY = re.compile(r"\\?(?:eps|(?:var)?epsilon|lambda)|[ɛ𝜀𝜖𝜆∊∈є]")


@dataclass
class ParsedRule:
    """A rule's tree and its tokens. A terminal token has the type SIGN, and no quotes."""

    printed: PrintedRule
    node: Tree[Token]
    tokens: list[Token]


def parse_rules(scope: Scope) -> Iterator[ParsedRule]:
    """The rules of a class. Their faults are added to the printed rules."""
    if not scope.rules:
        return
    names = _Names(scope)
    for rule in scope.rules:
        left = names.cut(rule.left)
        tokens = [*left, _token("ARROW", rule.arrow)]
        children: list[Tree[Token] | Token] = [_node("printed_row", left, rule.left), tokens[-1]]
        for bar, alternative in zip([None, *rule.bars], rule.alternatives, strict=True):
            if bar:
                tokens.append(_token("_BAR", bar))
            children.append(_alternative(rule, alternative, names, tokens))
        for token in tokens:
            names.check(token, rule)
        yield ParsedRule(rule, _node("rule", children, rule.span), tokens)


def _alternative(rule: PrintedRule, span: Span, names: _Names, tokens: list[Token]) -> Tree[Token]:
    """The tree of an alternative, whose tokens are added to `tokens`."""
    weight = WEIGHT.search(span.text)
    body = _part(span, 0, len(span.text[: weight.start()].rstrip())) if weight else span
    row = [_token("NAME", body)] if body.text in EMPTY_NAMES else names.cut(body)
    if _FOR_EMPTY.fullmatch(body.text):
        mend = f"write ε for the empty string, or `{body.text} ε` for terminals"
        rule.fault(f"`{body.text}` is not the empty string", body, mend)
    elif body.text in ("…", "..."):
        rule.fault(f"`{body.text}` is not filled in", body, "write every alternative out")
    tokens += row
    parts: list[Tree[Token] | Token] = [_node("printed_row", row, body)]
    if weight:
        number = _token("NUMBER", _part(span, *weight.span(2)))
        tokens += _token("AT", _part(span, *weight.span(1))), number
        parts.append(_node("weight", [number], _part(span, *weight.span())))
    return _node("alternative", parts, span)


class _Names:
    """What the nonterminals of one class are."""

    def __init__(self, scope: Scope) -> None:
        self.lefts = {rule.left.text for rule in scope.rules}
        rights = [each.text for rule in scope.rules for each in rule.alternatives]
        sides = [_BRACKETED.sub("<>", side) for side in (*self.lefts, *rights)]
        several = {left for left in self.lefts if not _is_one_symbol(left)}
        start = scope.start or scope.rules[0].left.text
        self.words = _word_names(several, start, sides[len(self.lefts) :], sides)
        self.lower_case = sorted(word for word in self.words if not _capitals(word))
        self.unnumbered = {char for side in sides for char in re.findall(r"\w(?![0-9])", side)}
        # Where rules rewrite several symbols at once, `A1 -> 1A` is one of them.
        self.numbered = set() if several - self.words else self.lefts
        self.on_the_left = {each for left in self.lefts for each in _PIECE.findall(left)}

    def cut(self, side: Span) -> list[Token]:
        """The names of a side, and its runs of terminals."""
        text = side.text
        tokens: list[Token] = []
        done = 0
        for start, end in [*self._names_in(text), (len(text), len(text))]:
            for run in re.finditer(r"\S+", text[done:start]):
                tokens.append(_token("SIGN", _part(side, done + run.start(), done + run.end())))
            if start < end:
                tokens.append(_token("NAME", _part(side, start, end)))
            done = end
        return tokens

    def _names_in(self, text: str) -> Iterator[tuple[int, int]]:
        for piece in _PIECE.finditer(text):
            word = piece[0]
            # Among names that are words, an unknown one is a slip, and is reported whole.
            unknown = self.words and not _capitals(word) <= self.lefts
            if word in self.words or _BRACKETED.fullmatch(word):
                yield piece.span()
                continue
            letters = list(self._letters_in(text, *piece.span()))
            if unknown and not all(text[a:b] in self.lefts for a, b in letters):
                yield piece.span()
            else:
                yield from letters

    def _letters_in(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The names within a word: each capital with what belongs to it, and ε."""
        for at in range(start, end):
            if text[at].isupper():
                yield at, self._end_of_name(text, at)
            elif _EPSILON.match(text, at):
                yield at, at + 1

    def _end_of_name(self, text: str, at: int) -> int:
        tail = _AFTER_CAPITAL.match(text, at + 1)
        assert tail is not None
        if not tail[1]:
            return tail.end()
        for end in range(min(tail.end(), at + 20), tail.start(1), -1):
            if text[at:end] in self.numbered:
                return end
        return tail.start(1) if text[at] in self.unnumbered else tail.end()

    def check(self, token: Token, rule: PrintedRule) -> None:
        """Report what would otherwise change the language without a word."""
        span = Span(rule.left.source, token.start_pos or 0, token.end_pos or 0)
        if token.type == "NAME":
            name = token.strip("<>")
            other = name if name != token else f"<{name}>"
            if other in self.on_the_left and (name != token or token not in self.on_the_left):
                mend = f"write `{other}`, or `< {name} >` if the brackets are terminals"
                rule.fault(f"`{token}` is written `{other}` in its rule", span, mend)
        elif token.type == "SIGN" and self.lower_case:
            for word in re.finditer(r"\w{3,}", token):
                for name in get_close_matches(word[0], self.lower_case[:1000], 1, 0.75):
                    mend = f"did you mean `{name}`? If these are terminals, put the names in <...>"
                    rule.fault(f"`{word[0]}` has no rule", _part(span, *word.span()), mend)


def _word_names(several: set[str], start: str, rights: list[str], sides: list[str]) -> set[str]:
    """The left sides that are names like `Expr`, and not symbols in a row like `CB`."""
    words = {left for left in several if _WORD.fullmatch(left)}
    used = {word for right in rights for word in _WORD.findall(right)}
    if _capitals(start):
        words = {word for word in words if _capitals(word) or (word in used and len(word) > 1)}
    # Whoever puts blanks between symbols would also put them inside `NP`, were it two.
    apart = {word for right in rights if len(right.split()) > 1 for word in right.split()}
    certain = words & {start, *apart}
    others = (word for side in sides for word in _WORD.findall(side) if word not in words)
    alone = set().union(*map(_capitals, others))
    rows = {word for word in words - certain if _capitals(word) and _capitals(word) <= alone}
    if certain or (words == several and rows < words and rows <= used):
        return words - (rows - used)
    return set()


def _is_one_symbol(left: str) -> bool:
    if left[:1].isupper():
        return bool(_AFTER_CAPITAL.fullmatch(left, 1))
    return bool(_BRACKETED.fullmatch(left))


def _capitals(text: str) -> set[str]:
    return set(filter(str.isupper, text))


def _part(span: Span, start: int, end: int) -> Span:
    return Span(span.source, span.start + start, span.start + end)


def _token(kind: str, span: Span) -> Token:
    return Token(kind, span.text, span.start, end_pos=span.end)


def _node(kind: str, children: list[Token] | list[Tree[Token] | Token], span: Span) -> Tree[Token]:
    meta = Meta()
    meta.empty = False
    meta.start_pos, meta.end_pos = span.start, span.end
    return Tree(kind, list(children), meta)
