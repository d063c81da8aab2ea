"""Writing JFLAP's `.jff` files. Each writer adds to `notes` what the user should know."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.pushdown import PushdownAutomaton
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.symbols import is_fragile, quote
from structpr.exchange.jflap import BOTTOM, BRACKET
from structpr.exchange.machines import Positions, flat_rules, listed, single_arcs
from structpr.exchange.patterns import jflap_pattern
from structpr.formats.markup import xml_text
from structpr.grammar.analysis import breadth_first
from structpr.grammar.expressions import Expression, Nonterminal
from structpr.grammar.rules import Grammar, claim_name

_SPACING = 130


def write_automaton(automaton: Automaton, positions: Positions, notes: list[str]) -> str:
    moore = automaton.classes if isinstance(automaton, MooreMachine) else None
    arcs = list(single_arcs(automaton.unweighted()))
    names = automaton.state_names() or ["q0"]
    outputs = automaton.output.tolist() or [-1]
    said = [moore[output] if moore and output >= 0 else "" for output in outputs]
    if moore is None:
        ends = ["<final/>" if output >= 0 else "" for output in outputs]
    else:
        ends = [_field("output", each) for each in said]
    lines = list(_states(names, ends, [arc[:2] for arc in arcs], positions))
    for source, target, symbol, _ in arcs:
        # JFLAP copies `transout` into the target state when it loads a Moore machine.
        more = "" if moore is None else _field("transout", said[target])
        label = _finite_label(symbol or "") if moore is None else symbol or ""
        lines.append(_transition(source, target, label, more))
    kind = "fa" if moore is None else "moore"
    return _file(kind, ["<automaton>", *lines, "</automaton>"], automaton.alphabet, notes)


def _finite_label(symbol: str) -> str:
    if symbol == "[":
        return BRACKET
    if "[" in symbol:
        raise InputError(
            f"JFLAP's finite automata would take the word {quote(symbol)} for a range; "
            "its pushdown automata can hold it, with --as pda"
        )
    return symbol


def write_pushdown(machine: PushdownAutomaton, positions: Positions, notes: list[str]) -> str:
    names = machine.states
    finals = machine.finals
    if machine.by_empty_stack:
        finals = frozenset()
        notes.append('run it in JFLAP with "accept by empty stack"')
    elif not finals:  # A file without a final state would be taken to accept by empty stack.
        finals = frozenset([claim_name("accept", set(names))])
        names += finals
    number = {name: state for state, name in enumerate(names)}
    stacked = dict.fromkeys(each for move in machine.moves for each in move.pop + move.push)
    letters = _single_letters(stacked, {machine.bottom: BOTTOM}, False, "stack symbols", notes)
    pairs = [(number[move.source], number[move.target]) for move in machine.moves]
    ends = ["<final/>" if name in finals else "" for name in names]
    lines = list(_states(names, ends, pairs, positions))
    for move, pair in zip(machine.moves, pairs, strict=True):
        pop, push = ("".join(map(letters.__getitem__, side)) for side in (move.pop, move.push))
        for symbol in [""] if move.read is None else listed(move.read, machine.alphabet):
            lines.append(_transition(*pair, symbol, _field("pop", pop) + _field("push", push)))
    return _file("pda", ["<automaton>", *lines, "</automaton>"], machine.alphabet, notes)


def write_grammar(grammar: Grammar, notes: list[str]) -> str:
    rules = flat_rules(grammar)
    symbols = dict.fromkeys(each for left, right, _ in rules for each in left + right)
    if odd := [x for x in symbols if isinstance(x, str) and not fits_a_grammar(x)]:
        message = (
            "in a JFLAP grammar a terminal is one character, and no capital or combining mark, "
            f"unlike {quote(odd[0])}"
        )
        if grammar.is_context_free:
            message += "; its automata can hold that, with --as pda"
        raise InputError(message)
    names = [each.name for each in symbols if isinstance(each, Nonterminal)]
    letters = _single_letters(names, {}, True, "nonterminals", notes)
    lines = []
    for rule in rules:
        left, right = (
            "".join(each if isinstance(each, str) else letters[each.name] for each in side)
            for side in rule[:2]
        )
        lines.append(f"<production>{_field('left', left)}{_field('right', right)}</production>")
    return _file("grammar", lines, grammar.alphabet, notes)


def write_expression(expression: Expression | None, alphabet: Alphabet, notes: list[str]) -> str:
    line = _field("expression", jflap_pattern(expression, alphabet))
    if alphabet.words:
        notes.append("its symbols are read back as characters, not words")
    return _file("re", [line], Alphabet(), notes)


def fits_a_grammar(symbol: str) -> bool:
    return len(symbol) == 1 and not symbol.isupper() and not is_fragile(symbol)


def _single_letters(
    names: Iterable[str], given: dict[str, str], capitals: bool, what: str, notes: list[str]
) -> dict[str, str]:
    """One character for each name: itself, or its initial, or else any that is free."""
    names = list(names)
    letters = dict(given)
    taken = set(given.values())

    def is_free(char: str) -> bool:
        usable = char.isupper() and char.isalpha() if capitals else char.isprintable()
        return usable and len(char) == 1 and char not in taken and not is_fragile(char)

    points = chain(range(0x41, 0x530), range(0x1E00, 0x1F00), range(0x4E00, 0xA000))
    spare = (char for char in map(chr, points) if char.isalpha() and is_free(char))
    for name in sorted(names, key=lambda name: not (len(name) == 1 and is_free(name))):
        if name not in letters:
            letter = next(filter(is_free, (name, name[0].upper())), None) or next(spare, None)
            if letter is None:
                raise InputError(f"JFLAP has too few letters for {len(names):,} {what}")
            letters[name] = letter
            taken.add(letter)
    if changed := [f"{name} is {letters[name]}" for name in names if letters[name] != name]:
        shown = ", ".join(changed[:12]) + (", ..." if len(changed) > 12 else "")
        notes.append(f"JFLAP's {what} are single letters, so {shown}")
    return letters


def _file(kind: str, lines: list[str], alphabet: Alphabet, notes: list[str]) -> str:
    if alphabet.words:
        notes.append("JFLAP has no words, and reads each as its characters in a row")
    root = '<structure symbols="words">' if alphabet.words else "<structure>"
    body = "\n\t".join([root, _field("type", kind), *lines])
    return f'<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n{body}\n</structure>\n'


def _field(tag: str, text: str) -> str:
    return f"<{tag}>{xml_text(text)}</{tag}>" if text else f"<{tag}/>"


def _transition(source: int, target: int, read: str, more: str) -> str:
    ends = f"<from>{source}</from><to>{target}</to>"
    return f"\t<transition>{ends}{_field('read', read)}{more}</transition>"


def _states(
    names: list[str], ends: list[str], arcs: list[tuple[int, int]], positions: Positions
) -> Iterator[str]:
    places = _columns(len(names), arcs)
    for state, (name, end) in enumerate(zip(names, ends, strict=True)):
        x, y = positions.get(name, places[state])
        initial = "" if state else "<initial/>"
        fields = f"<x>{x}</x><y>{y}</y>{initial}{end}"
        yield f'\t<state id="{state}" name="{xml_text(name)}">{fields}</state>'


def _columns(n_states: int, arcs: list[tuple[int, int]]) -> list[tuple[float, float]]:
    """A column for each distance from the start, staggered, as JFLAP's arcs are straight."""
    ahead: list[list[int]] = [[] for _ in range(n_states)]
    for source, target in arcs:
        ahead[source].append(target)
    depth = breadth_first(0, lambda state: ahead[state])
    unreached = max(depth.values()) + 1
    rows: dict[int, int] = {}
    places = []
    for state in range(n_states):
        column = depth.get(state, unreached)
        row = rows[column] = rows.get(column, -1) + 1
        x, y = column + row % 2 / 5, row + abs(math.sin(column * 1.1)) / 2
        places.append((round(70 + _SPACING * x), round(90 + _SPACING * y)))
    return [(float(x), float(y)) for x, y in places]
