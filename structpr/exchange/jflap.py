"""Reading JFLAP's `.jff` files.

JFLAP reads text: a label of several characters is those characters in a row, a capital letter in a
grammar is a nonterminal, and each character on a stack is a symbol.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from structpr.automata.finite import ArcList, MooreMachine
from structpr.automata.mealy import MealyMachine, OutputMove
from structpr.automata.pushdown import Move, PushdownAutomaton
from structpr.bodies.rules import Rules
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet, quote
from structpr.exchange.jflap_states import States, caution, fault, text_of
from structpr.exchange.jflap_turing import read_turing
from structpr.exchange.machines import Machine, machine_file
from structpr.exchange.patterns import from_jflap, read_pattern
from structpr.formats.markup import parse_xml
from structpr.grammar.expressions import ALL_EMPTY_NAMES, Nonterminal, Symbol, Terminal, concatenate
from structpr.grammar.rules import Grammar, Rule, claim_name, is_free_name

BOTTOM = "Z"
BRACKET = "[[-[]"  # the label with which a finite automaton reads `[`
_EMPTY_FIELD = "the empty string is an empty field"
_RANGE = re.compile(r"\[.-.\]", re.DOTALL)


def read_jflap(data: bytes, name: str, file: str) -> Specification:
    root = parse_xml(data)
    kind = (root.findtext("type") or "").strip().lower()
    if root.tag != "structure" or not kind:
        raise InputError("it is not a JFLAP file, which has a <type> inside a <structure>")
    if kind == "grammar":
        grammar = _grammar(root, file)
        return Specification((ClassDefinition(name, Rules(grammar)),), grammar.alphabet)
    if kind == "re":
        return read_pattern(from_jflap(text_of(root, "expression").strip()), name)
    if kind in ("turing", "turingbb"):
        turing, positions = read_turing(root)
        return machine_file(turing, name, positions)
    if kind not in ("fa", "moore", "mealy", "pda"):
        held = "an L-system" if kind == "lsystem" else f"the type {quote(kind)}"
        raise InputError(
            f"it holds {held}; structpr reads JFLAP's automata, Moore, Mealy and Turing machines, "
            "grammars and regular expressions"
        )
    drawing = _Drawing(root, file, kind)
    make = {"pda": drawing.pushdown, "mealy": drawing.mealy}.get(kind, drawing.finite)
    return machine_file(make(), name, drawing.states.positions(), spelt=True)


def _grammar(root: Element, file: str) -> Grammar:
    alphabet = Alphabet(words=root.get("symbols") == "words")

    def symbols(text: str) -> Iterator[Symbol]:
        for char in text:
            name = char if is_free_name(char, alphabet) else f"X{ord(char):x}"
            yield Nonterminal(name) if char.isupper() else Terminal(SymbolSet.of(char))

    rules = []
    for production in root.iter("production"):
        left, right = text_of(production, "left"), text_of(production, "right")
        if not any(map(str.isupper, left)):
            if left or right:
                raise fault(production, f"the left side {quote(left)} has no capital letter")
            continue
        if right in ALL_EMPTY_NAMES:
            caution(file, production, right, _EMPTY_FIELD)
        rules.append(Rule(tuple(symbols(left)), concatenate(symbols(right))))
    if not rules or len(rules[0].left) > 1:
        raise InputError("the first rule must have just the start symbol on its left")
    grammar = Grammar(tuple(rules), rules[0].head, alphabet)
    defined = {each for rule in rules for each in rule.left}
    idle = [each for each in map(Nonterminal, grammar.nonterminals) if each not in defined]
    return replace(grammar, rules=(*rules, *(Rule((each,), each) for each in idle)))


class _Drawing:
    def __init__(self, root: Element, file: str, kind: str) -> None:
        self.file = file
        self.kind = kind
        # JFLAP ignores this attribute, with which structpr marks the files of its own words.
        self.alphabet = Alphabet(words=root.get("symbols") == "words")
        self.taken: set[str] = set()
        self.states = States(root.iter("state"), self.taken)
        self.transitions = list(root.iter("transition"))
        self.inner: list[str] = []

    def steps(self, transition: Element) -> Iterator[tuple[str, SymbolSet | None, str]]:
        """An arc for each symbol of a label, through new states."""
        first, last = self.states.ends(transition)
        reads = self._reads(transition)
        middle = [claim_name(f"s{len(self.taken)}", self.taken) for _ in reads[1:]]
        self.inner += middle
        ends = pairwise([first, *middle, last])
        return ((source, read, target) for (source, target), read in zip(ends, reads, strict=True))

    def _reads(self, transition: Element) -> list[SymbolSet | None]:
        label = text_of(transition, "read")
        if not label:
            return [None]
        if self.kind == "fa" and "[" in label and (label == BRACKET or not self.alphabet.words):
            return [self._range(transition, label)]
        if self.alphabet.words:
            return [SymbolSet.of(label)]
        if _RANGE.fullmatch(label):
            caution(self.file, transition, label, "only a finite automaton has ranges")
        elif re.fullmatch(r".(, ?.)+", label):
            caution(self.file, transition, label, "a choice needs a transition for each")
        elif label in ALL_EMPTY_NAMES:
            caution(self.file, transition, label, _EMPTY_FIELD)
        return [SymbolSet.of(char) for char in label]

    def _range(self, transition: Element, label: str) -> SymbolSet:
        """JFLAP looks only at the first and the third character after a `[`."""
        ends = label.partition("[")[2][:3]
        if len(ends) < 3:
            raise fault(
                transition,
                f"JFLAP takes a label with `[` for a range, and fails on {quote(label)}; "
                f"write {BRACKET} for the bracket itself",
            )
        first, _, last = list(ends)
        symbols = SymbolSet.span(first, last) if first <= last else SymbolSet()
        if not symbols or not _RANGE.fullmatch(label):
            meaning = f"the one range from {quote(first)} to {quote(last)}"
            caution(self.file, transition, label, "a choice needs a transition for each", meaning)
        return symbols

    def finite(self) -> Machine:
        steps = [step for each in self.transitions for step in self.steps(each)]
        number = {name: state for state, name in enumerate([*self.states.elements, *self.inner])}
        arcs = ArcList()
        for source, read, target in steps:
            arcs.add(number[source], number[target], read)
        names = [*self.states.elements, *[None] * len(self.inner)]
        made = arcs.automaton(
            {number[name]: 1 for name in self.states.finals}, names, self.alphabet
        )
        if self.kind != "moore":
            return made
        outputs = [text_of(element, "output") for element in self.states.elements.values()]
        classes = {name: n for n, name in enumerate(dict.fromkeys(filter(str.strip, outputs)))}
        if not classes:
            raise InputError("no state of the Moore machine has an output")
        output = [classes.get(each, -1) for each in outputs] + [-1] * len(self.inner)
        return MooreMachine.of(replace(made, output=np.array(output)), list(classes))

    def mealy(self) -> Machine:
        moves = []
        for transition in self.transitions:
            source, target = self.states.ends(transition)
            reads = tuple(each for each in self._reads(transition) if each is not None)
            if not reads:
                raise fault(transition, "each transition of a Mealy machine must read something")
            moves.append(OutputMove(source, reads, text_of(transition, "transout"), target))
        return MealyMachine(tuple(moves), self.states.start, alphabet=self.alphabet)

    def pushdown(self) -> Machine:
        moves = []
        for transition in self.transitions:
            pop, push = tuple(text_of(transition, "pop")), tuple(text_of(transition, "push"))
            for source, read, target in self.steps(transition):
                moves.append(Move(source, read, pop, target, push))
                pop = push = ()
        # JFLAP asks at each run how to accept. Without a final state only one answer makes sense.
        return PushdownAutomaton(
            tuple(moves),
            self.states.start,
            frozenset(self.states.finals),
            BOTTOM,
            self.alphabet,
            by_empty_stack=not self.states.finals,
            inner=tuple(self.inner),
        )
