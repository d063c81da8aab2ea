"""Writing JFLAP's `.jff` files. Each writer adds to `notes` what the user should know."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, product

from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.mealy import MealyMachine
from structpr.automata.move_machines import MoveMachine
from structpr.automata.pushdown import PushdownAutomaton
from structpr.automata.turing import TuringMachine
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.limits import Budget
from structpr.core.symbols import is_fragile, quote
from structpr.exchange.jflap import BOTTOM, BRACKET
from structpr.exchange.jflap_turing import turing_fields
from structpr.exchange.machines import Machine, Positions, flat_rules, listed, single_arcs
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
    if machine.by_empty_stack:
        machine = replace(machine, finals=frozenset())
        notes.append('run it in JFLAP with "accept by empty stack"')
    elif not machine.finals:  # Such a file would be taken to accept by empty stack.
        machine = replace(machine, finals=frozenset([claim_name("accept", set(machine.states))]))
    number = {name: state for state, name in enumerate(machine.states)}
    stacked = dict.fromkeys(each for move in machine.moves for each in move.pop + move.push)
    letters = _single_letters(stacked, {machine.bottom: BOTTOM}, False, "stack symbols", notes)
    lines = list(_named_states(machine, positions))
    for move in machine.moves:
        pair = number[move.source], number[move.target]
        pop, push = ("".join(map(letters.__getitem__, side)) for side in (move.pop, move.push))
        for symbol in [""] if move.read is None else listed(move.read, machine.alphabet):
            lines.append(_transition(*pair, symbol, _field("pop", pop) + _field("push", push)))
    return _file("pda", ["<automaton>", *lines, "</automaton>"], machine.alphabet, notes)


def write_turing(machine: TuringMachine, positions: Positions, notes: list[str]) -> str:
    if machine.bounded:
        machine = machine.unbounded()
        notes.append(
            "JFLAP has no linear bounded automata, so a Turing machine writes the end marks"
        )
    number = {name: state for state, name in enumerate(machine.states)}
    lines = list(_named_states(machine, positions))
    for move, tapes in turing_fields(machine):
        fields: list[str] = []
        for tape, texts in enumerate(tapes, 1):
            attribute = f' tape="{tape}"' if machine.n_tapes > 1 else ""
            fields += (_field(tag, text, attribute) for tag, text in texts._asdict().items())
        ends = f"<from>{number[move.source]}</from><to>{number[move.target]}</to>"
        lines.append(f"\t<transition>{ends}{''.join(fields)}</transition>")
    head = [_field("tapes", str(machine.n_tapes))] if machine.n_tapes > 1 else []
    if machine.alphabet.words:
        notes.append("its symbols are read back as characters, not words")
    return _file("turing", [*head, "<automaton>", *lines, "</automaton>"], Alphabet(), notes)


def write_mealy(machine: MealyMachine, positions: Positions, notes: list[str]) -> str:
    if not all(map(machine.may_end, machine.states)):
        raise InputError(
            "JFLAP's Mealy machines have no final states; take them out, or choose --as nfa"
        )
    machine = replace(machine, finals=frozenset())
    number = {name: state for state, name in enumerate(machine.states)}
    lines = list(_named_states(machine, positions))
    budget = Budget("expansion", "a transition for each symbol")
    for source, reads, output, target in machine.moves:
        said = _field("transout", output)
        for symbols in product(*(listed(each, machine.alphabet) for each in reads)):
            budget.spend(len(symbols))
            lines.append(_transition(number[source], number[target], "".join(symbols), said))
    return _file("mealy", ["<automaton>", *lines, "</automaton>"], machine.alphabet, notes)


def write_machine(machine: Machine, positions: Positions, notes: list[str]) -> str:
    if isinstance(machine, PushdownAutomaton):
        return write_pushdown(machine, positions, notes)
    if isinstance(machine, TuringMachine):
        return write_turing(machine, positions, notes)
    if isinstance(machine, MealyMachine):
        return write_mealy(machine, positions, notes)
    return write_automaton(machine, positions, notes)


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


def _field(tag: str, text: str, attribute: str = "") -> str:
    return f"<{tag}{attribute}>{xml_text(text)}</{tag}>" if text else f"<{tag}{attribute}/>"


def _transition(source: int, target: int, read: str, more: str) -> str:
    ends = f"<from>{source}</from><to>{target}</to>"
    return f"\t<transition>{ends}{_field('read', read)}{more}</transition>"


def _named_states(machine: MoveMachine, positions: Positions) -> Iterator[str]:
    names = machine.states
    number = {name: state for state, name in enumerate(names)}
    pairs = [(number[move.source], number[move.target]) for move in machine.moves]
    ends = ["<final/>" if name in machine.finals else "" for name in names]
    return _states(names, ends, pairs, positions)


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
