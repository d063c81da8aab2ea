"""Exact matching of many regular classes at once, by deterministic automata where they fit."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from structpr.automata.determinize import atom_arcs, find_subsets
from structpr.automata.finite import Automaton
from structpr.automata.moore import first_accepting
from structpr.automata.operations import disjoint_union
from structpr.core.alphabet import String
from structpr.core.arrays import Array, Bools, offsets_of
from structpr.core.batch import ASCII, Batch
from structpr.core.costs import Costs
from structpr.core.errors import LimitError
from structpr.core.limits import limit, limits
from structpr.core.semirings import MAX_MIN
from structpr.core.symbols import SymbolSet
from structpr.engines.channel import exact_channel
from structpr.engines.finite.layout import Layout
from structpr.engines.finite.sweeper import Sweeper
from structpr.engines.reading import Reading
from structpr.engines.setup import Setup, Thresholds

_MASK_BITS = 62


class Walker:
    """The outputs of a deterministic automaton for a batch."""

    def __init__(self, dfa: Automaton, thresholds: Thresholds) -> None:
        self.alphabet = dfa.alphabet
        self.partition, arcs, atoms = atom_arcs(dfa)
        source = dfa.source[arcs]
        target = dfa.target[arcs]
        size = self.partition.size
        self.table: Array | None = None
        self.outputs: Array
        if (dfa.n_states + 1) * size > thresholds.most_table_entries and dfa.n_states:
            order = np.argsort(source * size + atoms)
            first_arc = offsets_of(np.bincount(source, minlength=dfa.n_states))
            self.arcs = first_arc, atoms[order], target[order]
            self.outputs = np.append(dfa.output, -1)
            return
        # The dead state comes first, and then the states that loop on every symbol there is.
        universe = dfa.alphabet.universe if dfa.alphabet.symbols is None else None
        loops = np.bincount(source[source == target], minlength=dfa.n_states)
        settled = loops == (size if universe is None else self._count_atoms(universe))
        order = np.argsort(~settled, kind="stable")
        number = np.empty(dfa.n_states, np.int64)
        number[order] = np.arange(1, dfa.n_states + 1) * size
        self.table = np.zeros((dfa.n_states + 1) * size, np.uint32)
        self.table[number[source] + atoms] = number[target]
        self.start = int(number[:1].sum())
        self.settled = int(settled.sum() + 1) * size
        self.outputs = np.append(-1, dfa.output[order])

    def _count_atoms(self, universe: SymbolSet) -> int:
        return sum(bool(atom & universe) for atom in self.partition.atoms)

    def __call__(self, batch: Batch) -> Array:
        from structpr.kernels.finite.walk import walk_arcs, walk_table

        strings = batch.codes, batch.offsets, self.partition.lookup(batch.vocabulary, self.alphabet)
        if self.table is None:
            return self.outputs.take(walk_arcs(*self.arcs, *strings))
        # A list may hold a longer symbol than a character, which even `.` does not match.
        settled = self.settled if batch.vocabulary is ASCII or self.alphabet.words else 1
        states = walk_table(self.table, self.start, settled, *strings)
        states //= np.uint32(self.partition.size)
        return self.outputs.take(states)


def affordable(
    automata: Sequence[Automaton], states: int = 100_000
) -> AbstractContextManager[None]:
    """Limits under which determinising is given up while that has still cost little."""
    size = sum(automaton.n_states + automaton.n_arcs for automaton in automata)
    return limits(
        states=min(limit("states"), states + 2 * size),
        arcs=min(limit("arcs"), 40 * states + 16 * size),
    )


def over_observed(automaton: Automaton, reading: Reading) -> Automaton:
    """With each arc labelled by all that meets it, so that determinising may split the labels.

    An arc that nothing meets is left out. The weights are too.
    """
    labels = list(map(reading.matching, automaton.label_positions))
    kept = np.array([*map(bool, labels), True])[automaton.label]  # The last is for EPSILON.
    return replace(
        automaton.unweighted(),
        source=automaton.source[kept],
        target=automaton.target[kept],
        label=automaton.label[kept],
        labels=labels,
        positions=None,
        alphabet=reading.alphabet,
    )


def small_dfa(automaton: Automaton) -> Automaton | None:
    """The minimal DFA, if it is affordable."""
    try:
        with affordable([automaton]):
            return automaton.minimize()
    except LimitError:
        return None


def simulation(automata: Sequence[Automaton], setup: Setup) -> Sweeper:
    """The sweep as a simulation of nondeterministic automata: linear time, and no subsets kept."""
    layout = Layout.of_automata([automaton.unweighted() for automaton in automata])
    channel = exact_channel(layout.positions, setup.reading, MAX_MIN)
    return Sweeper(layout, channel, setup.thresholds)


class Acceptors:
    """As few walks as will do. Classes whose joint machine is too large are split into groups."""

    def __init__(self, automata: Sequence[Automaton], setup: Setup) -> None:
        self.thresholds = setup.thresholds
        self.n_classes = len(automata)
        dfas = [small_dfa(over_observed(automaton, setup.reading)) for automaton in automata]
        self.dfas = {index: dfa for index, dfa in enumerate(dfas) if dfa is not None}
        self.simulated = [index for index, dfa in enumerate(dfas) if dfa is None]
        others = [automata[index] for index in self.simulated]
        self.sweeper = simulation(others, setup) if others else None

    def _walkers(
        self, classes: list[int], join: Callable[[list[Automaton]], Automaton], states: int
    ) -> Iterator[tuple[Array, Walker]]:
        dfas = [self.dfas[index] for index in classes]
        try:
            with affordable(dfas, states):
                machine = dfas[0] if len(dfas) == 1 else join(dfas)
        except LimitError:
            yield from self._walkers(classes[: len(classes) // 2], join, states)
            yield from self._walkers(classes[len(classes) // 2 :], join, states)
        else:
            yield np.array(classes), Walker(machine, self.thresholds)

    @cached_property
    def _first_walkers(self) -> list[tuple[Array, Walker]]:
        return list(self._walkers(list(self.dfas), first_accepting, 100_000)) if self.dfas else []

    @cached_property
    def _mask_walkers(self) -> list[tuple[Array, Walker]]:
        classes = list(self.dfas)
        groups = (classes[at : at + _MASK_BITS] for at in range(0, len(classes), _MASK_BITS))
        return [each for group in groups for each in self._walkers(group, _all_accepting, 20_000)]

    def first(self, batch: Batch, n_jobs: int | None) -> Array:
        """The first class that accepts each string, or -1."""
        found = [np.append(classes, -1).take(walk(batch)) for classes, walk in self._first_walkers]
        if self.sweeper:
            accepted = self.sweeper.scores(batch, n_jobs, np.uint8) > 0
            first = np.take(self.simulated, accepted.argmax(axis=0))
            found.append(np.where(accepted.any(axis=0), first, -1))
        # As an unsigned number, -1 is the greatest.
        return (
            found[0] if len(found) == 1 else np.array(found).view(np.uint64).min(0).view(np.int64)
        )

    def accepts(self, batch: Batch, n_jobs: int | None) -> Bools:
        """Shape (classes, strings)."""
        accepted = np.zeros((self.n_classes, len(batch)), bool)
        for classes, walk in self._mask_walkers:
            masks = (walk(batch) + 1).astype("<u8").view(np.uint8).reshape(-1, 8)
            accepted[classes] = np.unpackbits(masks, 1, len(classes), "little").T
        if self.sweeper:
            accepted[self.simulated] = self.sweeper.scores(batch, n_jobs, np.uint8) > 0
        return accepted


def _all_accepting(dfas: list[Automaton]) -> Automaton:
    """The machine whose output, plus 1, has a bit for each automaton that accepts."""
    union = disjoint_union(dfas)
    subsets = find_subsets(union)
    bits = np.where(union.output >= 0, 1 << union.output.clip(0), 0)
    return replace(subsets.automaton, output=subsets.reduce(np.bitwise_or, bits) - 1)


_runners: WeakKeyDictionary[Automaton, Callable[[Batch], Array]] = WeakKeyDictionary()


def automaton_output(automaton: Automaton, string: String) -> int:
    """The output of the state in which one string ends, or -1."""
    if automaton not in _runners:
        setup = Setup(Costs(), Reading(automaton.alphabet))
        observed = over_observed(automaton, setup.reading)
        if observed.is_deterministic:
            _runners[automaton] = Walker(observed, setup.thresholds)
        else:
            sweeper = simulation([automaton], setup)
            _runners[automaton] = lambda batch: sweeper.scores(batch, 1, np.uint8)[0] - 1
    return int(_runners[automaton](Batch.read([string], automaton.alphabet))[0])
