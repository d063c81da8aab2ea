"""Where the rules of a file in textbook notation begin and end.

Any sign may be a terminal there, so the places of `#`, `;` and `}` decide whether they are
punctuation. What could be read both ways is a fault.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.grammar.expressions import ALL_EMPTY_NAMES

ARROW = r"(?:(?<![-<])->|→|::=)"
STRING = r'"(?:[^"\\\n]|\\.)*+"'
SET = r"\[\^?\]?(?:[^\]\\\n]|\\.){0,2000}+\]"
REGEX = r"/(?:[^/\\\n]|\\.)*+/"

_BARS = ("|", "∣")
_BLANKS = re.compile(r"[^\S\n]*")
_GAP = re.compile(r"(?:\s|#.*)*+")
_BETWEEN_STATEMENTS = re.compile(r"(?:[\s;]|#.*)*+")
# The word `part` begins a rule unless a name and a part's body follow.
_NO_PART = rf"part\b(?![ \t]+(?:{STRING}|\w+'*)\s*(?:[={{]|:(?!:=)))"
_CLASS_HEAD = re.compile(
    rf"(?:class|part)\s*({STRING}|(?<=\s)\w+'*)[\w\t :,-]{{0,200}}+{_GAP.pattern}\{{"
)
_START = re.compile(r"start[ \t]+(\w+'*)")
_LEFT = re.compile(rf'(?!\(?\s*")([^\n|]{{1,200}}?)({ARROW})')
_MARK = re.compile(rf"[|∣#;{{}}\n]|{ARROW}|\Z")
_REST_OF_LINE = re.compile(r".{0,200}")
_USUAL_PIECE = re.compile(rf"{STRING}|{SET}|=\s*{REGEX}|#.*|\n{_GAP.pattern}(?={{)|.")
_PROSE = re.compile(r"(?<![\w<])[^\W\d_]{3,}(?![\w>])")
_RULE_AFTER_HASH = re.compile(rf"^[ \t]*(#)[^\s#][^\n|]{{0,200}}?{ARROW}", re.MULTILINE)


@dataclass
class PrintedRule:
    """The parts of a rule, without the blanks round them."""

    left: Span
    arrow: Span
    alternatives: list[Span] = field(default_factory=list)
    bars: list[Span] = field(default_factory=list)
    faults: list[Diagnostic] = field(default_factory=list)

    @property
    def span(self) -> Span:
        return Span(self.left.source, self.left.start, self.alternatives[-1].end)

    def fault(self, message: str, span: Span, mend: str) -> None:
        self.faults.append(Diagnostic("syntax", message, span, mend))


@dataclass
class Scope:
    """The rules of one class, or those outside all classes."""

    name: str = ""
    start: str = ""  # as a `start` statement gives it
    rules: list[PrintedRule] = field(default_factory=list)


def find_rules(source: Source, keywords: Iterable[str]) -> list[Scope]:
    """Every statement that has an arrow and does not begin with a keyword is a rule."""
    scopes = _Scanner(source, keywords).scopes()
    rules = [rule for scope in scopes for rule in scope.rules]
    _drop_terminators(rules)
    _doubt_comments(source, rules)
    return scopes


class _Scanner:
    def __init__(self, source: Source, keywords: Iterable[str]) -> None:
        self.source = source
        self.text = source.text
        self.keyword = re.compile(rf"(?!{_NO_PART})(?:{'|'.join(keywords)})(?![\w']|[ \t]*{ARROW})")
        self.left_words = set(re.findall(rf"\b(\w++)[ \t]*{ARROW}", source.text))

    def scopes(self) -> list[Scope]:
        scopes = [Scope()]
        scope = scopes[0]
        at = 0
        while (at := _after(_BETWEEN_STATEMENTS, self.text, at)) < len(self.text):
            in_class = scope is not scopes[0]
            if head := _CLASS_HEAD.match(self.text, at):
                scope = Scope(head[1].strip('"'))
                scopes.append(scope)
                at = head.end()
            elif in_class and self.text[at] == "}":
                scope = scopes[0]
                at += 1
            elif not self.keyword.match(self.text, at) and (left := _LEFT.match(self.text, at)):
                rule = PrintedRule(self._span(*left.span(1)), self._span(*left.span(2)))
                at = self._read_alternatives(rule, in_class)
                scope.rules.append(rule)
            else:
                if start := _START.match(self.text, at):
                    scope.start = start[1]
                at = max(at + 1, self._end_of_usual_statement(at))
        return scopes

    def _span(self, start: int, end: int) -> Span:
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        return Span(self.source, start, start + len(text.strip()))

    def _end_of_usual_statement(self, at: int) -> int:
        depth = 0
        while piece := _USUAL_PIECE.match(self.text, at):
            if not depth and piece[0] in (";", "}"):
                break
            depth += {"{": 1, "}": -1}.get(piece[0], 0)
            at = _after(_GAP, self.text, piece.end()) if depth else piece.end()
        return at

    def _read_alternatives(self, rule: PrintedRule, in_class: bool) -> int:
        """Fill the rule in, and return where it ends."""
        joint = rule.arrow
        while True:
            begin = joint.end
            end = self._end_of_alternative(rule, begin, in_class)
            below = _after(_GAP, self.text, end)
            if not self.text[begin:end].strip() and not self._begins_statement(below):
                begin = below
                end = self._end_of_alternative(rule, begin, in_class)
                below = _after(_GAP, self.text, end)
            alternative = self._span(begin, end)
            if not alternative.text:
                rule.fault("an alternative is empty", joint, "write ε for the empty string")
                alternative = Span(self.source, joint.end, joint.end)
            rule.alternatives.append(alternative)
            if not self.text.startswith(_BARS, below):
                return end
            joint = Span(self.source, below, below + 1)
            rule.bars.append(joint)

    def _begins_statement(self, at: int) -> bool:
        """Whether a rule, another statement or the end of a class comes here."""
        if self.text.startswith((";", "}"), at) or self.keyword.match(self.text, at):
            return True
        return _LEFT.match(self.text, at) is not None

    def _end_of_alternative(self, rule: PrintedRule, begin: int, in_class: bool) -> int:
        first = _after(_BLANKS, self.text, begin)
        depth = 0
        for mark in _MARK.finditer(self.text, begin):
            sign = mark[0]
            span = Span(self.source, *mark.span())
            if sign in ("", "\n", *_BARS):
                break
            if sign == "#" and self._starts_comment(rule, span, first):
                break
            if sign == ";" and self._separates(mark.end(), in_class and not depth):
                break
            if sign == "}" and in_class and not depth and mark.start() > first:
                break
            if sign in ("{", "}"):
                depth = max(0, depth + (1 if sign == "{" else -1))
            elif sign == rule.arrow.text and not rule.faults:
                mend = "start each rule on a new line, or after `;`"
                rule.fault(f"this rule has a second `{sign}`", span, mend)
        return mark.start()

    def _separates(self, at: int, may_close: bool) -> bool:
        """Whether another statement, or the end of the class, follows a `;` on its line."""
        at = _after(_BLANKS, self.text, at)
        if self.text.startswith("}", at):
            return may_close
        left = _LEFT.match(self.text, at)
        if left and not re.search(r";|(?:^|\s)#\s", left[1]):
            return True
        return self.keyword.match(self.text, at) is not None

    def _starts_comment(self, rule: PrintedRule, sign: Span, first: int) -> bool:
        """Whether a `#` starts a comment. `first` is where its alternative begins."""
        leads = sign.start == first
        if self.text[first] in ALL_EMPTY_NAMES and self.text[first + 1 : sign.start].isspace():
            return True
        before = self.text[max(0, sign.start - 2) : sign.start]
        rest = self.text[sign.end : _after(_REST_OF_LINE, self.text, sign.end)]
        words = (word for word in _PROSE.findall(rest) if not word.isupper())
        is_prose = any(word not in self.left_words for word in words)
        if (before.isspace() or before.endswith("\t")) and (is_prose or not leads):
            return True
        if rest.lstrip()[:1] in ("", *_BARS) or re.match(r"\s+#", rest):
            return False
        set_off = before[-1:].isspace() and not leads
        if set_off and is_prose:
            return True
        if set_off or (is_prose and rest[0].isspace()):
            mend = "put two blanks before a comment, and none beside a terminal `#`"
            rule.fault("this `#` may start a comment, or be a terminal", sign, mend)
            return True
        return False


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _drop_terminators(rules: list[PrintedRule]) -> None:
    """If every rule ends with `;`, and none has another, the sign only ends the rules."""
    if not rules or not all(rule.alternatives[-1].text.endswith(";") for rule in rules):
        return
    count = sum(each.text.count(";") for rule in rules for each in rule.alternatives)
    for rule in rules:
        last = rule.alternatives[-1]
        rest = last.text[:-1].rstrip()
        if rest and count == len(rules) and (count > 1 or rest in ALL_EMPTY_NAMES):
            rule.alternatives[-1] = Span(last.source, last.start, last.start + len(rest))
        elif rest:
            sign = Span(last.source, last.end - 1, last.end)
            mend = "take it out, or write `;ε` for the terminal"
            rule.fault("this `;` may end the rule, or be a terminal", sign, mend)


def _doubt_comments(source: Source, rules: list[PrintedRule]) -> None:
    """Where `#` is a terminal, a line such as `#A -> A#` may be meant as a rule."""
    users = (rule for rule in rules if any("#" in each.text for each in rule.alternatives))
    if user := next(users, None):
        for line in _RULE_AFTER_HASH.finditer(source.text):
            mend = "put a blank after the `#` of a comment, or ε before that of a rule"
            user.fault("this line may be a comment, or a rule", Span(source, *line.span(1)), mend)
