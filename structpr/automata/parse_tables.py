"""The tables of LL(1), SLR(1) and LALR(1) parsers, and their conflicts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from structpr.automata.lr import Item, LRAutomaton
from structpr.automata.steps import Table
from structpr.core.alphabet import String, show
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import Budget
from structpr.core.symbols import quote
from structpr.grammar.lookahead import STEP, Sample, TokenGrammar, members
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import claim_name

PARSE_TABLES = ("first-follow", "ll1", "slr1", "lalr1")
_CHECK_SHARE = 0.2  # of the limit `search`, for a verdict that nobody asked for by name


class Conflict(NamedTuple):
    """A cell with several actions, and a shortest input that brings the parser to it."""

    row: str
    before: String  # what has been read, or the end of that
    skipped: int  # how many symbols were read before those
    ahead: str | None  # the next symbol, or None at the end of the input
    actions: tuple[str, ...]

    def __str__(self) -> str:
        read = f"after {'…' if self.skipped else ''}{show(self.before)}"
        ahead = "nothing" if self.ahead is None else quote(self.ahead)
        place = read if self.before else "at the start"
        return f"{place} with {ahead} next: {' or '.join(self.actions)}"


@dataclass(frozen=True)
class ParseTable(Table):
    """A parser's table. It has no `conflicts` if the grammar is of the table's kind."""

    conflicts: list[Conflict] = field(default_factory=list)


def token_grammar(
    plain: PlainGrammar, top_down: bool = False, what: str = "the table"
) -> TokenGrammar:
    if not plain.productions:
        raise InputError("the class has no strings, so there is nothing for a parser to do")
    return TokenGrammar(plain, Budget("search", what), top_down)


def _conflict(
    grammar: TokenGrammar, row: str, read: Sample, token: int, actions: list[str]
) -> Conflict:
    before = grammar.plain.alphabet.join(grammar.tokens[each].example() for each in read.tail)
    ahead = None if token == grammar.end else grammar.tokens[token].example()
    return Conflict(row, before, read.length - len(read.tail), ahead, tuple(actions))


class TopDown:
    """The LL(1) parser: for each nonterminal and token, the productions to expand it by."""

    title = "LL(1)"

    def __init__(self, grammar: TokenGrammar) -> None:
        self.grammar = grammar
        self.cells: dict[int, dict[int, list[int]]] = {x: {} for x in grammar.nonterminals}
        for symbol, row in self.cells.items():
            for index in grammar.plain.by_head[symbol]:
                tokens, vanishes = grammar.rests[index][0]
                if vanishes:
                    tokens |= grammar.descents.following[symbol]
                grammar.budget.spend(tokens.bit_count() * STEP)
                for token in members(tokens):
                    row.setdefault(token, []).append(index)

    @property
    def is_deterministic(self) -> bool:
        return all(len(cell) == 1 for row in self.cells.values() for cell in row.values())

    def conflicts(self) -> Iterator[Conflict]:
        grammar = self.grammar
        for symbol, row in self.cells.items():
            for token, cell in sorted(row.items()):
                if len(cell) > 1:
                    followed = not all(grammar.rests[x][0][0] >> token & 1 for x in cell)
                    read = grammar.descents.shortest([symbol], token, followed)
                    actions = [f"expand `{grammar.rule_text(index)}`" for index in cell]
                    yield _conflict(grammar, grammar.names[symbol], read, token, actions)

    def table(self) -> ParseTable:
        grammar = self.grammar
        columns = range(grammar.end + 1)
        grammar.budget.spend(len(self.cells) * len(columns) * STEP)
        rows = [
            [grammar.names[symbol]]
            + [" / ".join(map(grammar.rule_text, row.get(token, ()))) for token in columns]
            for symbol, row in self.cells.items()
        ]
        conflicts = list(self.conflicts())
        notes = [f"conflict for {each.row}, {each}" for each in conflicts]
        caption = f"{self.title}: the rule to expand by; $ is the end of the input"
        return ParseTable(["nonterminal", *grammar.token_names], rows, caption, notes, conflicts)


class BottomUp:
    """The LALR(1) parser, or if `simple` the SLR(1) one: what each state reduces on each token."""

    def __init__(self, automaton: LRAutomaton, simple: bool = False) -> None:
        self.automaton = automaton
        self.grammar = automaton.grammar
        self.title = "SLR(1)" if simple else "LALR(1)"
        self.cells: list[dict[int, list[Item]]] = [{} for _ in automaton.states]
        for number, row in enumerate(self.cells):
            for item, tokens in automaton.reductions(number, simple).items():
                self.grammar.budget.spend(tokens.bit_count() * STEP)
                for token in members(tokens):
                    row.setdefault(token, []).append(item)

    def clashes(self) -> Iterator[tuple[int, int]]:
        """The state and the token of each cell with several actions."""
        for number, row in enumerate(self.cells):
            shifts = self.automaton.states[number].shifts
            yield from ((number, x) for x in sorted(row) if len(row[x]) > 1 or x in shifts)

    @property
    def is_deterministic(self) -> bool:
        return next(self.clashes(), None) is None

    def conflicts(self) -> Iterator[Conflict]:
        for number, token in self.clashes():
            items = self.cells[number][token]
            actions = ["shift"] if token in self.automaton.states[number].shifts else []
            actions += (
                f"reduce `{self.grammar.rule_text(index)}`" if index else "accept"
                for index, _ in items
            )
            read = self.automaton.ways.shortest([(number, x) for x in items], token, True)
            yield _conflict(self.grammar, str(number), read, token, actions)

    def _cell(self, number: int, token: int) -> str:
        shifts = self.automaton.states[number].shifts
        actions = [f"s{shifts[token]}"] if token in shifts else []
        actions += (f"r{x}" if x else "acc" for x, _ in self.cells[number].get(token, ()))
        return "/".join(actions)

    def table(self) -> ParseTable:
        grammar = self.grammar
        names = [grammar.names[symbol] for symbol in grammar.nonterminals]
        header = [claim_name("state", set(names)), *grammar.token_names, *names]
        grammar.budget.spend(len(self.cells) * len(header) * STEP)
        rows = [
            [str(number)]
            + [self._cell(number, token) for token in range(grammar.end + 1)]
            + [str(state.gotos.get(symbol, "")) for symbol in grammar.nonterminals]
            for number, state in enumerate(self.automaton.states)
        ]
        conflicts = list(self.conflicts())
        notes = [f"r{x}: {grammar.rule_text(x)}" for x in range(1, len(grammar.productions))]
        notes += (f"conflict in state {each.row}, {each}" for each in conflicts)
        caption = f"{self.title}: sN shifts to state N, rN reduces; $ is the end of the input"
        return ParseTable(header, rows, caption, notes, conflicts)


def _first_follow(grammar: TokenGrammar) -> ParseTable:
    def listing(tokens: int, vanishes: bool = False) -> str:
        grammar.budget.spend(tokens.bit_count() * STEP)
        names = [grammar.token_names[token] for token in members(tokens)]
        return " ".join([*names, "ε"] if vanishes else names)

    rows = [
        [
            grammar.names[symbol],
            listing(grammar.first.get(symbol, 0), symbol in grammar.nullable),
            listing(grammar.descents.following[symbol]),
        ]
        for symbol in grammar.nonterminals
    ]
    notes = [
        grammar.rule_text(index)
        for index, production in enumerate(grammar.productions)
        if index and grammar.plain.names[production.head] is None
    ]
    return ParseTable(["nonterminal", "FIRST", "FOLLOW"], rows, "$ is the end of the input", notes)


def parse_table(plain: PlainGrammar, kind: str) -> ParseTable:
    """One of `PARSE_TABLES`, for a trimmed grammar."""
    if kind not in PARSE_TABLES:
        raise InputError(f"the table is one of {', '.join(PARSE_TABLES)}; not {kind!r}")
    if kind in ("slr1", "lalr1"):
        return BottomUp(LRAutomaton(token_grammar(plain)), simple=kind == "slr1").table()
    grammar = token_grammar(plain, top_down=True)
    return TopDown(grammar).table() if kind == "ll1" else _first_follow(grammar)


def determinism(plain: PlainGrammar) -> str:
    """The kinds of table that have no conflict, or else the first conflict of LALR(1).

    Nothing is said of a grammar that has no strings.
    """
    if not plain.productions:
        return ""
    budget = Budget("search", "the table", _CHECK_SHARE)
    kinds = []
    try:
        if TopDown(TokenGrammar(plain, budget, top_down=True)).is_deterministic:
            kinds.append(TopDown.title)
        automaton = LRAutomaton(TokenGrammar(plain, budget))
        lalr = BottomUp(automaton)
        if lalr.is_deterministic:
            parsers = (BottomUp(automaton, simple=True), lalr)
            kinds += [each.title for each in parsers if each.is_deterministic]
        elif not kinds:
            return f"not LL(1) or LALR(1): {next(lalr.conflicts())!s:.300}"
    except LimitError:
        if not kinds:
            return "deterministic: not decided for rules this large; `--limit search=N` goes on"
        kinds.append("and the LR tables are too large to try")
    return f"deterministic: {', '.join(kinds)}"
