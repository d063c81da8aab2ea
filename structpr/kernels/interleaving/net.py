"""Automata with forks as arrays, and what their arcs cost.

A *machine* is the whole automaton or one branch. Machines are numbered in preorder, so those within
one follow it directly. States, arcs and forks are numbered machine by machine, and a machine's
first state is its start. An arc's label is a position, or `~fork`.
"""

from typing import NamedTuple

from structpr.kernels.jit import Array

# In a table of readers, for a symbol that no arc reads.
EXTRA = -1


class Net(NamedTuple):
    first_state: Array  # of each machine, and one more
    beyond: Array  # of each machine: the first one that does not lie within it
    parent: Array  # of each machine: the fork whose branch it is
    first_branch: Array  # of each fork, and one more
    branches: Array
    owner: Array  # of each fork: the machine whose arcs have it
    first_arc: Array  # of each state, and one more
    final: Array  # of each state
    source: Array
    target: Array
    label: Array


class Prices(NamedTuple):
    """`inf` forbids a step."""

    read: Array  # (positions, atoms)
    extra: Array  # of each atom
    skip: Array  # of each arc: to pass it without reading
    finish: Array  # of each state: to reach the end of its machine without reading
    onward: Array  # of each state: the first arc of that way, or -1
    machine_reads: Array  # (machines, atoms): whether some arc within it can read the atom
    fork_reads: Array  # (forks, atoms): the same
    leads: Array  # (states, atoms): whether the atom can be read next, before its machine ends


class Strings(NamedTuple):
    atoms: Array
    offsets: Array
    rows: Array  # those to be worked on


class Answers(NamedTuple):
    costs: Array  # of each string; one that is given up keeps its value
    readers: Array  # of each symbol: the arc that reads it, or EXTRA
    tracing: bool  # whether the steps are wanted, and not just the costs
