"""What the formats of other automata tools share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from structpr.automata.finite import EPSILON, Automaton, MooreMachine
from structpr.automata.mealy import MealyMachine
from structpr.automata.pushdown import PushdownAutomaton
from structpr.automata.turing import TuringMachine
from structpr.automata.views import label_text
from structpr.bodies.automaton_block import AutomatonBlock
from structpr.bodies.mealy_block import MealyBlock
from structpr.bodies.moore_block import MooreBlock
from structpr.bodies.pushdown_block import PushdownBlock
from structpr.bodies.turing_block import TuringBlock
from structpr.classes.body import Body
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.alphabet import Alphabet
from structpr.core.errors import InputError
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet, is_normal, quote
from structpr.grammar.expressions import Nonterminal, Terminal
from structpr.grammar.plain import PlainGrammar
from structpr.grammar.rules import Grammar, Weighting, claim_name

Machine: TypeAlias = Automaton | PushdownAutomaton | TuringMachine | MealyMachine
Positions: TypeAlias = Mapping[str, tuple[float, float]]

# A set this large comes from `.` or `[^...]` without an alphabet.
_OPEN_SET = 500_000
_FARTHEST = 1e6  # A state that is placed further out counts as having no place.


@dataclass(frozen=True, kw_only=True)
class MachineFile(Specification):
    """The classes of a file that holds a machine, and that machine as its author made it."""

    machine: Machine = field(compare=False)
    positions: Positions = field(default_factory=dict, compare=False)
    spelt: bool = False  # its unnamed states only spell out labels of several characters


def bodies_of(machine: Machine, name: str) -> Mapping[str, Body]:
    """A class for each output of a Moore machine, and otherwise one class of this name."""
    if isinstance(machine, MooreMachine):
        return MooreBlock.of(machine).bodies()
    if isinstance(machine, PushdownAutomaton):
        return {name: PushdownBlock(machine)}
    if isinstance(machine, TuringMachine):
        return {name: TuringBlock(machine)}
    if isinstance(machine, MealyMachine):
        return {name: MealyBlock(machine)}
    return {name: AutomatonBlock.of(machine)}


def machine_file(
    machine: Machine, name: str, positions: Positions | None = None, spelt: bool = False
) -> MachineFile:
    classes = [ClassDefinition(each, body) for each, body in bodies_of(machine, name).items()]
    near = {state: at for state, at in (positions or {}).items() if math.hypot(*at) < _FARTHEST}
    return MachineFile(
        tuple(classes), machine.alphabet, machine=machine, positions=near, spelt=spelt
    )


def listed(symbols: SymbolSet, alphabet: Alphabet, weighted: bool = False) -> list[str]:
    """The members of a set, for the formats that have no sets.

    A member that NFC changes would be read back as another symbol. No input holds such a member,
    so it is left out. If it has a share of a probability, or no member is left, the set is refused.
    """
    if symbols.size > _OPEN_SET:
        raise InputError(
            f"this format lists every symbol, so it cannot hold `{label_text(symbols, alphabet)}`;"
            " declare an alphabet, as in `alphabet [a-z]`"
        )
    members = list(filter(is_normal, symbols))
    if len(members) < symbols.size and (weighted or not members):
        changed = next(each for each in symbols if not is_normal(each))
        raise InputError(
            f"this format cannot hold the symbol {quote(changed)}, which NFC turns into another; "
            "take it out of its set"
        )
    return members


class SingleArc(NamedTuple):
    source: int
    target: int
    symbol: str | None
    weight: float | None


def single_arcs(automaton: Automaton) -> Iterable[SingleArc]:
    """The arcs by source, with one for each symbol of a set."""
    stochastic = automaton.weighting == "stochastic"
    used = np.flatnonzero(np.bincount(automaton.label + 1)[1:]).tolist()
    members: dict[int, list[str] | list[None]] = {EPSILON: [None]}
    for label in used:
        members[label] = listed(automaton.labels[label], automaton.alphabet, stochastic)
    order, _ = automaton.arcs_by_source()
    arcs = np.c_[automaton.source, automaton.target, automaton.label]
    sources, targets, labels = arcs[order].T.tolist()
    check_limit("expansion", sum(len(members[x]) for x in labels), "an arc for each symbol")
    weights = [None] * len(order) if automaton.weight is None else automaton.weight[order].tolist()
    for source, target, label, weight in zip(sources, targets, labels, weights, strict=True):
        if weight is not None and stochastic:
            weight /= len(members[label])
        yield from (SingleArc(source, target, symbol, weight) for symbol in members[label])


class FlatRule(NamedTuple):
    """Terminals are single symbols, as `str`."""

    left: tuple[str | Nonterminal, ...]
    right: tuple[str | Nonterminal, ...]
    weight: float


def flat_rules(grammar: Grammar, weighting: Weighting = "plain") -> list[FlatRule]:
    """The rules of any type without groups, repeats or sets, the start's first."""
    plain = PlainGrammar.untrimmed(grammar, weighting)
    taken = plain.taken_names()
    members = [listed(label, grammar.alphabet, weighting != "plain") for label in plain.labels]
    symbols: list[str | Nonterminal] = [
        members[index][0]
        if index < len(members) and len(members[index]) == 1
        else Nonterminal(name or claim_name(f"X{index}", taken))
        for index, name in enumerate(plain.names)
    ]
    rules: list[FlatRule] = []
    for head, body, weight, rule in plain.productions:
        left: tuple[str | Nonterminal, ...] = (symbols[head],)
        if rule is not None and len(rule.left) > 1:
            left = _left(rule.left, grammar.alphabet)
        if len(body) == 1 and body[0] < len(members):
            options = members[body[0]]
            rules += (FlatRule(left, (each,), weight / len(options)) for each in options)
        else:
            rules.append(FlatRule(left, tuple([symbols[each] for each in body]), weight))
    inside = {each for _, body, _, _ in plain.productions if len(body) > 1 for each in body}
    for leaf, options in enumerate(members):
        if leaf in inside and len(options) != 1:
            rules += (FlatRule((symbols[leaf],), (each,), 1 / len(options)) for each in options)
    check_limit("expansion", len(rules), "a rule for each symbol")
    start = (symbols[plain.start],)
    first = [rule for rule in rules if rule.left == start] or [FlatRule(start, start, 1.0)]
    return first + [rule for rule in rules if rule.left != start]


def _left(
    symbols: Iterable[Terminal | Nonterminal], alphabet: Alphabet
) -> tuple[str | Nonterminal, ...]:
    if any(isinstance(each, Terminal) and each.symbols.size != 1 for each in symbols):
        raise InputError("this format cannot hold a set of symbols on the left of a rule")
    return tuple(listed(x.symbols, alphabet)[0] if isinstance(x, Terminal) else x for x in symbols)
