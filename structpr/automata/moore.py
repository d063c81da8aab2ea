"""One machine for many classes.

Merging the classes' automata along shared prefixes, as textbooks do, changes the languages when a
merged state lies on a cycle. So their union is determinised, and minimised by output.
"""

from collections.abc import Sequence

import numpy as np

from structpr.automata.determinize import find_subsets
from structpr.automata.finite import Automaton, MooreMachine
from structpr.automata.operations import disjoint_union, first_states
from structpr.core.symbols import SymbolSet


def first_accepting(dfas: Sequence[Automaton]) -> Automaton:
    """The minimal machine whose output is the position of the first minimal DFA that accepts.

    Once a class accepts whatever follows, the classes after it can never win and are dropped from
    the subset. That keeps n classes of the form `.*motif.*` from taking 2^n states.
    """
    union = disjoint_union(dfas)
    outranks = np.full(union.n_states, union.n_states)
    if union.n_states:
        read = SymbolSet.union(union.labels[label] for label in set(union.label.tolist()) - {-1})
        for dfa, first in zip(dfas, first_states(dfas), strict=False):
            sink = _accepting_sink(dfa, read)
            if sink is not None:
                outranks[first + sink] = first
    return find_subsets(union, outranks).automaton.minimize()


def moore_machine(dfas: Sequence[Automaton], classes: Sequence[str]) -> MooreMachine:
    """`first_accepting`, with the classes' names as outputs."""
    return MooreMachine.of(first_accepting(dfas), classes)


def _accepting_sink(dfa: Automaton, symbols: SymbolSet) -> int | None:
    """The final state that loops on all these symbols, if there is one."""
    loops = dfa.source == dfa.target
    candidate = dfa.output >= 0
    candidate[dfa.source[~loops]] = False
    for state in np.unique(dfa.source[candidate[dfa.source]]).tolist():
        if not symbols - SymbolSet.union(dfa.labels[x] for x in dfa.label[dfa.source == state]):
            return int(state)
    return None
