"""Boolean operations on languages, all by determinising a disjoint union."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from structpr.automata.determinize import find_subsets
from structpr.automata.epsilon import Machine
from structpr.automata.finite import EPSILON, Automaton
from structpr.core.alphabet import Alphabet, String
from structpr.core.arrays import Array, Bools, offsets_of
from structpr.core.errors import InputError
from structpr.core.symbols import SymbolSet


def first_states(automata: Sequence[Automaton]) -> Array:
    """Where each automaton's states begin in their disjoint union, and where the last one's end."""
    return offsets_of(np.array([automaton.n_states for automaton in automata])) + 1


def disjoint_union(automata: Sequence[Automaton]) -> Automaton:
    """A new start with an empty arc to each automaton, whose final states output its position."""
    alphabet = _common_alphabet([automaton.alphabet for automaton in automata])
    labels: dict[SymbolSet, int] = {}
    arcs = [np.zeros((3, 0), np.int64)]
    outputs = [np.array([-1])]
    for index, (automaton, first) in enumerate(zip(automata, first_states(automata), strict=False)):
        recode = np.array([*(labels.setdefault(x, len(labels)) for x in automaton.labels), EPSILON])
        if automaton.n_states:
            own = automaton.source + first, automaton.target + first, recode[automaton.label]
            arcs += np.array([[0], [first], [EPSILON]]), np.array(own)
            outputs.append(np.where(automaton.output >= 0, index, -1))
    source, target, label = np.hstack(arcs)
    output = np.concatenate(outputs) if len(source) else np.zeros(0, np.int64)
    return Automaton(source, target, label, list(labels), output, alphabet)


def _common_alphabet(alphabets: list[Alphabet]) -> Alphabet:
    first, *others = dict.fromkeys(alphabets)
    if not others:
        return first
    if any(other.words != first.words for other in others):
        raise InputError("one automaton reads words and the other characters")
    if any(alphabet.ignore_case for alphabet in alphabets):
        raise InputError("automata that ignore letter case can be combined only over one alphabet")
    declared = [each.symbols for each in alphabets if each.symbols is not None]
    symbols = SymbolSet.union(declared) if len(declared) == len(alphabets) else None
    return Alphabet(symbols, first.words)


def product(
    first: Automaton, second: Automaton, accept: Callable[[Bools, Bools], Bools]
) -> Automaton:
    """The deterministic automaton that accepts where `accept(first does, second does)`."""
    union = disjoint_union([first.trim(), second.trim()])
    subsets = find_subsets(union)
    final = accept(*(subsets.reduce(np.logical_or, union.output == side) for side in (0, 1)))
    return replace(subsets.automaton, output=final.astype(np.int64) - 1).trim()


def complete(automaton: Machine) -> Machine:
    dfa = automaton.unweighted() if automaton.is_deterministic else automaton.determinize()
    read: list[set[int]] = [set() for _ in range(dfa.n_states + 1)]
    for source, label in zip(dfa.source.tolist(), dfa.label.tolist(), strict=True):
        read[source].add(label)
    rests = {
        each: dfa.alphabet.universe - SymbolSet.union(dfa.labels[label] for label in each)
        for each in dict.fromkeys(map(frozenset, read))
    }
    lacking = [state for state, each in enumerate(read) if rests[frozenset(each)]]
    if dfa.n_states and len(lacking) <= 1:
        return dfa
    number = {each: len(dfa.labels) + index for index, each in enumerate(rests)}
    return replace(
        dfa,
        source=np.append(dfa.source, lacking),
        target=np.append(dfa.target, [dfa.n_states] * len(lacking)),
        label=np.append(dfa.label, [number[frozenset(read[state])] for state in lacking]),
        labels=[*dfa.labels, *rests.values()],
        positions=None,
        output=np.append(dfa.output, -1),
        names=[*(dfa.names or [None] * dfa.n_states), "∅"],
    )


def shortest_string(automaton: Automaton) -> String | None:
    """Breadth first. From a deterministic automaton it is also the first in code-point order."""
    automaton = automaton.remove_epsilon()
    examples = {label: automaton.labels[label].example() for label in set(automaton.label.tolist())}
    order, first = automaton.arcs_by_source()
    steps: dict[int, tuple[int, str]] = {0: (0, "")}
    queue = [0] if automaton.n_states else []
    for state in queue:
        if automaton.output[state] >= 0:
            symbols = []
            while state:
                state, symbol = steps[state]
                symbols.append(symbol)
            return automaton.alphabet.join(reversed(symbols))
        arcs = order[first[state] : first[state + 1]]
        labels, targets = automaton.label[arcs].tolist(), automaton.target[arcs].tolist()
        for symbol, target in sorted(zip(map(examples.__getitem__, labels), targets, strict=True)):
            if target not in steps:
                steps[target] = state, symbol
                queue.append(target)
    return None
