"""Minimisation of deterministic automata and Moore machines."""

from dataclasses import replace

import numpy as np

from structpr.automata.determinize import atom_arcs
from structpr.automata.epsilon import Machine


def minimize(automaton: Machine) -> Machine:
    """Merge the states that no string tells apart by its output."""
    from structpr.kernels.finite.refine import partition_by, refine

    dfa = automaton.trim().unweighted() if automaton.is_deterministic else automaton.determinize()
    if not dfa.n_states:
        return dfa
    partition, arcs, atoms = atom_arcs(dfa)
    source, target = dfa.source[arcs], dfa.target[arcs]
    block = refine(*partition_by(dfa.output + 1), *partition_by(atoms), source, target)
    # Each block is represented by its first state, which keeps the start first.
    first = np.empty(block.max() + 1, np.int64)
    first[block[::-1]] = np.arange(dfa.n_states)[::-1]
    kept = first[block] == np.arange(dfa.n_states)
    number = (np.cumsum(kept) - 1)[first[block]]
    leaving = kept[source]
    names = dfa.names and [dfa.names[state] for state in np.flatnonzero(kept).tolist()]
    made = replace(
        dfa,
        source=number[source[leaving]],
        target=number[target[leaving]],
        label=atoms[leaving],
        labels=partition.atoms,
        positions=None,
        output=dfa.output[kept],
        # A subset's name would mislead once other subsets have merged into it.
        names=names if names and not any(name and "," in name for name in names) else None,
    )
    made.__dict__["is_deterministic"] = True
    return made
