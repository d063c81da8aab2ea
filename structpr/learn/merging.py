"""Learning by merging the states of the prefix tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from structpr.automata.finite import Automaton, MooreMachine
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.errors import InputError, LimitError
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet, quote
from structpr.learn.base import Learner
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import Machine, noise_for_unseen, specification

_STEPS_PER_CALL = 20_000_000  # so that Ctrl-C gets in


class _Tree:
    """A prefix tree, and then the automaton that merging leaves of it."""

    def __init__(self, batch: Batch, outputs: Array, counting: bool) -> None:
        from structpr.kernels.learning.merging import ROW, plant

        self.size = len(batch.codes) + 1
        check_limit("arcs", self.size, "the prefix tree of the training strings")
        self.cells = np.zeros(self.size * ROW, np.int32 if self.size * ROW < 2**31 else np.int64)
        self.ends = plant(batch.codes, batch.offsets, outputs, counting, self.cells)

    def merge(self, method: str, most: int, slack: float = 0, steps: float = math.inf) -> bool:
        """Whether it ended within `most` states and so many steps."""
        from structpr.kernels.learning import merging

        # The pages of these arrays cost nothing until they are used, and most never are.
        stack, log, best = (np.zeros(n * self.size + 8, self.cells.dtype) for n in (2, 6, 4))
        failed = np.zeros(1 << min(22, self.size.bit_length()), np.int64)
        reds = np.zeros(min(most, self.size) + 1, np.int64)
        progress = np.array([1, 0, 0])
        work = merging.Work(self.cells, reds, stack, log, failed, best, progress)
        code = {"edsm": merging.EDSM, "rpni": merging.RPNI, "alergia": merging.ALERGIA}[method]
        while not merging.merge(work, code, float(slack), int(progress[2]) + _STEPS_PER_CALL):
            if progress[0] > most or progress[2] > steps:
                return False
        self.reds = reds[: progress[0]]
        return True

    def outputs(self, nodes: Array) -> Array:
        from structpr.kernels.learning.merging import OUTPUT

        return np.asarray(self.cells[nodes + OUTPUT])

    def arcs(self) -> Array:
        """Sorted rows of source, symbol, target and count."""
        from structpr.kernels.learning.merging import COUNT, FIRST, SIBLING, SYMBOL, TARGET

        number = {red: at for at, red in enumerate(self.reds.tolist())}
        cell = self.cells.item
        rows = []
        for red, source in number.items():
            arc = cell(red + FIRST)
            while arc:
                target = number[cell(arc + TARGET)]
                rows.append((source, cell(arc + SYMBOL), target, cell(arc + COUNT)))
                arc = cell(arc + SIBLING)
        return np.array(sorted(rows), np.int64).reshape(-1, 4)


@dataclass(eq=False, repr=False)
class StateMerging(Learner):
    """A small Moore machine that gives every training string its class, for exact labels.

    method : "edsm" takes the merge with the most evidence; "rpni" takes the first that fits, which
        is quicker but needs more strings.
    max_states : give up beyond this size, which noisy labels soon reach.

    `moore_` is the machine. A string that it has no output for is rejected.

    >>> strings = ["", "a", "aa", "aaa", "aaaa", "aaaaa"]
    >>> learner = StateMerging().fit(strings, ["zero", "one", "two"] * 2)
    >>> learner.moore_.n_states, learner.predict(["a" * 100]).tolist()
    (3, ['one'])
    """

    _steps = math.inf

    method: str = "edsm"
    max_states: int = 1000
    alphabet: AlphabetLike = None

    def _learn(self, sample: Sample) -> Specification:
        method = self._choice("method", "edsm", "rpni")
        most = self._number("max_states", 1, kind=int)
        if len(sample.classes) == 1:
            raise InputError(
                f"all strings have the class {quote(sample.names[0])}, and state merging needs "
                "others to set them against; k-testable and alergia learn from one class"
            )
        tree = _Tree(sample.batch, sample.codes, False)
        clashes = tree.ends[tree.outputs(tree.ends) - 1 != sample.codes]
        if len(clashes):
            rows = np.flatnonzero(np.isin(tree.ends, clashes))
            raise InputError(
                "state merging needs one label for each string; mend these, or use another method:"
                + sample.listing(rows[np.argsort(tree.ends[rows], kind="stable")])
            )
        if not tree.merge(method, most, steps=self._steps):
            raise LimitError(
                f"no machine of {most:,} states was found for these labels; if they are noisy, "
                "use another method, and if not, raise `max_states`"
            )
        source, symbol, target, _ = tree.arcs().T
        labels = list(map(SymbolSet.of, sample.batch.vocabulary))
        output = tree.outputs(tree.reds) - 1
        machine = Automaton(source, target, symbol, labels, output, sample.alphabet)
        self.moore_ = MooreMachine.of(machine, sample.names)
        classes = tuple(_classes(sample, machine))
        noise = noise_for_unseen(sample.alphabet)
        return Specification(classes, sample.alphabet, noise=noise, decide="exact")


def _classes(sample: Sample, machine: Automaton) -> Iterator[ClassDefinition]:
    """Each class is the part of the one machine that can lead to it, under the same names."""
    arcs: dict[tuple[int, int], list[int]] = {}
    columns = machine.source.tolist(), machine.target.tolist(), machine.label.tolist()
    for source, target, symbol in zip(*columns, strict=True):
        arcs.setdefault((source, target), []).append(symbol)
    whole = Machine(sample, stochastic=False)
    names = machine.state_names()
    whole.state(names[0])
    for (source, target), symbols in arcs.items():
        whole.arc(names[source], names[target], symbols)
    for name in names:
        whole.final(name)
    ends = np.array(list(arcs), int).reshape(-1, 2).T
    for code, name in enumerate(sample.names):
        own = machine.output == code
        live = np.isin(names, replace(machine, output=own - 1, names=names).trim().state_names())
        yield whole.definition(name, np.append(live[ends].all(axis=0), own).tolist())


@dataclass(eq=False, repr=False)
class Alergia(Learner):
    """A stochastic automaton for each class, by merging states whose futures look alike.

    alpha : the level of Hoeffding's test. A lower one merges more.
    smoothing : visits added to each state that lead on to `other`, a state that takes any symbols
        at their overall rates. With 0, a string that leaves the learnt arcs is rejected.
    """

    alpha: float = 0.05
    smoothing: float = 0.5
    max_states: int = 5000
    alphabet: AlphabetLike = None

    def _learn(self, sample: Sample) -> Specification:
        return specification(sample, [self._machine(sample, rows) for rows in sample.members])

    def _machine(self, sample: Sample, rows: Array) -> Machine:
        slack = math.sqrt(math.log(2 / self._number("alpha", 1e-300, 1)) / 2)
        added, most = self._number("smoothing", 0), self._number("max_states", 1, kind=int)
        batch = sample.batch.take(rows)
        machine = Machine(sample)
        tree = _Tree(batch, sample.codes[rows], True)
        if not tree.merge("alergia", most, slack):
            raise LimitError(
                f"the automaton passes {most:,} states; lower `alpha` or raise `max_states`"
            )
        arcs = tree.arcs()
        ends = tree.outputs(tree.reds)
        visits = ends + np.bincount(arcs[:, 0], arcs[:, 3], len(ends)) + added
        bounds = np.searchsorted(arcs[:, 0], np.arange(len(ends) + 1))
        for state, total in enumerate(visits.tolist()):
            for _, symbol, target, count in arcs[bounds[state] : bounds[state + 1]].tolist():
                machine.arc(f"q{state}", f"q{target}", [symbol], count / total)
            machine.final(f"q{state}", ends[state] / total)
            machine.arc(f"q{state}", "other", None, added / total)
        if added:
            counts = np.bincount(arcs[:, 1], arcs[:, 3], sample.n_symbols) + added
            for symbol, count in enumerate(counts.tolist()):
                machine.arc("other", "other", [symbol], count / (counts.sum() + len(rows)))
            machine.final("other", len(rows) / (counts.sum() + len(rows)))
        return machine
