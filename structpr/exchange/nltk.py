"""NLTK's `.cfg` and `.pcfg` files."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache

from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet, nfc
from structpr.core.diagnostics import Diagnostic, Source, Span
from structpr.core.errors import GrammarError, InputError, StructprWarning
from structpr.core.symbols import SymbolSet, quote
from structpr.exchange.machines import flat_rules
from structpr.grammar.expressions import Concatenation, Expression, Nonterminal, Terminal
from structpr.grammar.normal_forms import chomsky_normal_form
from structpr.grammar.rules import Grammar, Rule, claim_name
from structpr.grammar.weights import SUM_TOLERANCE, weigh, weight_faults

_NAME = r"[\w/](?:[\w/^<>]|-(?!>))*+"
# A backslash at the end of a line joins the next one to it, unless it stands in a comment.
_LINE = re.compile(r"""(?:[^\n\\"'#]++|"[^"\n]*"|'[^'\n]*'|#.*|\\[ \t]*\n|.)++""")
_HEAD = re.compile(rf"\s*({_NAME})\s*->")
_START = re.compile(rf"\s*%\s*start\s+({_NAME})\s*(?:#.*)?$")
_TOKEN = re.compile(
    rf"""{_NAME}|"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|#.*|[^\s\\]|\\(?![ \t]*(?:\n|$))"""
)
_PROBABILITY = re.compile(
    r"\[\s*((?:[0-9]{1,30}\.?[0-9]{0,400}|\.[0-9]{1,400})(?:[eE]-?[0-9]{1,3})?)\s*\]"
)
_UNDECODED = re.compile("(?!#).*[\udc80-\udcff]")
# NLTK takes probabilities whose sum is this far from 1.
_NLTK_TOLERANCE = 0.01
_MOST_ERRORS = 30


def read_nltk(source: Source, name: str) -> Specification:
    """One class over words. A name without a rule derives nothing, and gets a warning."""
    reader = _Reader(source)
    rules = [rule for line in _LINE.finditer(source.text) for rule in reader.rules(line)]
    if not rules and not reader.faults:
        reader.faults.append(Diagnostic("empty", "the file has no rule", Span(source, 0, 0)))
    if reader.faults:
        raise GrammarError(reader.faults[:_MOST_ERRORS])
    start = reader.start or rules[0].head
    sums = dict[str, float]()
    for rule in rules:
        sums[rule.head] = sums.get(rule.head, 0) + float(rule.weight or 0)
    reader.symbol(start)
    undefined = [s for s in reader.names.values() if s.name not in sums]
    if undefined:
        listed = ", ".join(symbol.name for symbol in undefined[:5])
        if len(undefined) > 5:
            listed += ", ..."
        message = f"{source.name}: {len(undefined)} names have no rule and derive nothing: {listed}"
        warnings.warn(message, StructprWarning, stacklevel=2)
    rules += (Rule((symbol,), symbol, span=symbol.span) for symbol in undefined)
    stochastic = any(rule.weight is not None for rule in rules)
    error = max(abs(total - 1) for total in sums.values())
    rounded = stochastic and SUM_TOLERANCE < error <= _NLTK_TOLERANCE
    grammar = Grammar(
        tuple(rules), start, Alphabet(words=True), "stochastic" if stochastic else "plain", rounded
    )
    if faults := list(weight_faults(grammar)):
        raise GrammarError(faults[:_MOST_ERRORS])
    return Specification(
        (ClassDefinition(name, Rules(grammar), span=rules[0].span),), grammar.alphabet
    )


def write_nltk(grammar: Grammar, stochastic: bool, notes: list[str]) -> str:
    """One rule a line, with probabilities for a `.pcfg` file."""
    if not grammar.is_context_free:
        raise InputError("NLTK's grammars are context-free, with one name on the left of each rule")
    rules = flat_rules(grammar, "stochastic" if stochastic else "plain")
    if stochastic and not all(rule.right for rule in rules):
        rules = flat_rules(chomsky_normal_form(weigh(grammar, "stochastic")), "stochastic")
        notes.append(
            "NLTK's probabilistic parsers cannot use empty rules, so it is in Chomsky normal form"
        )
    symbols = dict.fromkeys(each for left, right, _ in rules for each in left + right)
    taken = {each.name for each in symbols if isinstance(each, Nonterminal)}

    def text(symbol: str | Nonterminal) -> str:
        if isinstance(symbol, str):
            return _terminal_text(symbol)
        return symbol.name if re.fullmatch(_NAME, symbol.name) else _new_name(symbol.name, taken)

    texts = {each: text(each) for each in symbols}
    start = texts[rules[0].left[0]]
    lines = [f"%start {start}"]
    for left, right, weight in rules:
        # The reader gives a name without a rule the rule `A -> A`, which is left out here.
        if left != right or weight != 1 or texts[left[0]] == start:
            words = [texts[left[0]], "->", *(texts[each] for each in right)]
            if stochastic:
                words.append(f"[{Decimal(repr(weight)):f}]")
            lines.append(" ".join(words))
    if not grammar.alphabet.words:
        notes.append("NLTK reads lists of words, so each character is a word there")
    return "\n".join(lines) + "\n"


def _terminal_text(symbol: str) -> str:
    if {'"', "'"} <= set(symbol) or re.search("[\n\r\ud800-\udfff]", symbol):
        raise InputError(
            f"NLTK has no escapes for line ends or both kinds of quotes, as in {quote(symbol)}"
        )
    return f"'{symbol}'" if '"' in symbol else f'"{symbol}"'


def _new_name(name: str, taken: set[str]) -> str:
    wanted = re.sub(r"\W", "_", name)
    while wanted in taken:
        wanted += "_"
    return claim_name(wanted, taken)


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.start = ""
        self.faults: list[Diagnostic] = []
        self.names: dict[str, Nonterminal] = {}
        self.terminal = cache(lambda word: Terminal(SymbolSet.of(nfc(word))))

    def symbol(self, name: str, span: Span | None = None) -> Nonterminal:
        return self.names.get(name) or self.names.setdefault(name, Nonterminal(name, span))

    def rules(self, line: re.Match[str]) -> Iterator[Rule]:
        text, span = line[0], Span(self.source, *line.span())
        if not text.isascii() and any(map(_UNDECODED.match, _TOKEN.findall(text))):
            mend = "name its encoding with --encoding, such as latin-1"
            self.faults.append(
                Diagnostic("encoding", "this line is in another encoding", span, mend)
            )
            return
        head = _HEAD.match(text)
        if head is None:
            if start := _START.match(text):
                self.start = start[1]
            elif text.strip() and not text.lstrip().startswith("#"):
                self.faults.append(
                    Diagnostic("syntax", "expected `NAME -> ...` or `%start NAME`", span)
                )
            return
        left = (self.symbol(head[1], span),)
        weight = None
        items: list[Expression] = []
        for token in (*_TOKEN.findall(text, head.end()), "|"):
            if token in self.names:
                items.append(self.names[token])
            elif token == "|":
                yield Rule(
                    left, items[0] if len(items) == 1 else Concatenation(tuple(items)), weight, span
                )
                items, weight = [], None
            elif token[0] in "\"'" and len(token) > 1:
                if word := token[1:-1]:
                    items.append(self.terminal(word))
            elif probability := _PROBABILITY.fullmatch(token):
                weight = Fraction(probability[1])
            elif re.fullmatch(_NAME, token):
                items.append(self.symbol(token, span))
            elif token[0] != "#":
                at = line.start() + text.index(token, head.end())
                place = Span(self.source, at, at + len(token))
                why = "feature grammars are not supported" if token[0] == "[" else None
                self.faults.append(Diagnostic("syntax", f"unexpected `{token:.30}`", place, why))
                return
