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
    source, target = dfa.source, dfa.target
    if len(arcs) != dfa.n_arcs or not all(dfa.labels):
        source, target = source[arcs], target[arcs]
    block = refine(
        *partition_by(dfa.output + 1),
        *partition_by(atoms),
        source.astype(np.uint32),
        target.astype(np.uint32),
    )
    kept = np.arange(dfa.n_states)
    if (n_blocks := int(block.max()) + 1) < dfa.n_states:
        # Each block is represented by its first state, which keeps the start first.
        first = np.empty(n_blocks, np.int64)
        first[block[::-1]] = kept[::-1]
        representative = first.take(block)
        is_kept = representative == kept
        number = (np.cumsum(is_kept) - 1)[representative]
        leaving = np.flatnonzero(is_kept[source])
        source, target, atoms = number[source[leaving]], number[target[leaving]], atoms[leaving]
        kept = np.flatnonzero(is_kept)
    names = dfa.names and [dfa.names[state] for state in kept.tolist()]
    made = replace(
        dfa,
        source=source,
        target=target,
        label=atoms,
        labels=partition.atoms,
        positions=None,
        output=dfa.output[kept],
        # A subset's name would mislead once other subsets have merged into it.
        names=names if names and not any(name and "," in name for name in names) else None,
    )
    made.__dict__["is_deterministic"] = True
    return made
