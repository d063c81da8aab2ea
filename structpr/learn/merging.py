"""Learning by merging the states of the prefix tree."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from structpr.automata.finite import Automaton, MooreMachine
from structpr.classes.definitions import ClassDefinition, Specification
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.errors import InputError, LimitError, StructprWarning
from structpr.core.limits import check_limit
from structpr.core.symbols import SymbolSet, quote
from structpr.core.unseen import noise_for_unseen
from structpr.learn.base import Learner
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import Machine, specification

_STEPS_PER_CALL = 20_000_000  # so that Ctrl-C gets in
_USUAL_SHARE = 0.1
_PENALTIES = (2, 4, 8)  # Each is tried: how many labels that agree make up for one that clashes.
_MUCH_SHORTER = 0.7  # Right labels can look like exceptions too, where few strings reach a state.
_MANY = 10
_STEPS_PER_NODE = 1000  # of the prefix tree, for each penalty
_MOST_FORGIVING_STEPS = 1e8


class _Tree:
    """A prefix tree, and then the automaton that merging leaves of it."""

    def __init__(self, batch: Batch, outputs: Array, counting: bool) -> None:
        from structpr.kernels.learning.merging import ROW, plant

        self.size = len(batch.codes) + 1
        check_limit("arcs", self.size, "the prefix tree of the training strings")
        self.cells = np.zeros(self.size * ROW, np.int32 if self.size * ROW < 2**31 else np.int64)
        self.ends = plant(batch.codes, batch.offsets, outputs, counting, self.cells)

    def count_votes(self, codes: Array) -> None:
        """Give each distinct string one vote, for the class that most of its copies have."""
        from structpr.kernels.learning.merging import COUNT, OUTPUT, ROW

        nodes, indices = np.unique(self.ends, return_inverse=True)
        self.cells[COUNT::ROW] = 0
        self.cells[nodes + COUNT] = 1
        self.cells[nodes + OUTPUT] = _majorities(indices, codes, len(nodes)) + 1

    def merge(
        self, method: str, most: int, slack: float = 0, steps: float = math.inf, penalty: int = 0
    ) -> bool:
        """Whether it ended within `most` states and so many steps."""
        from structpr.kernels.learning import merging

        # The pages of these arrays cost nothing until they are used, and most never are.
        stack, log, best = (np.zeros(n * self.size + 8, self.cells.dtype) for n in (2, 6, 4))
        failed = np.zeros(1 << min(22, self.size.bit_length()), np.int64)
        reds = np.zeros(min(most, self.size) + 1, np.int64)
        progress = np.array([1, 0, 0])
        work = merging.Work(self.cells, reds, stack, log, failed, best, progress, penalty)
        code = {"edsm": merging.EDSM, "rpni": merging.RPNI, "alergia": merging.ALERGIA}[method]
        stride = int(min(_STEPS_PER_CALL, steps + 1))
        while not (done := merging.merge(work, code, float(slack), int(progress[2]) + stride)):
            if progress[0] > most or progress[2] > steps:
                break
        self.reds = reds[: progress[0]]
        return done

    def machine(self, sample: Sample) -> Automaton:
        """What merging has left, with an output wherever a string ends."""
        source, symbol, target, _ = self.arcs().T
        labels = list(map(SymbolSet.of, sample.batch.vocabulary))
        output = self.outputs(self.reds) - 1
        return Automaton(source, target, symbol, labels, output, sample.alphabet)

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


def _majorities(groups: Array, codes: Array, count: int) -> Array:
    """The most frequent code in each of so many groups, or -1 in an empty one."""
    size = codes.max() + 1
    keys, votes = np.unique(groups * size + codes, return_counts=True)
    rising = keys[np.lexsort((-keys, votes))]
    found = np.full(count, -1)
    found[rising // size] = rising % size
    return found


def _final_states(machine: Automaton, batch: Batch) -> Array:
    """Where each string ends. The machine is deterministic, and has a path for each."""
    size = len(batch.vocabulary)
    keys = machine.source.astype(np.int64) * size + machine.label  # sorted, as `_Tree.arcs` are
    states = np.zeros(len(batch), np.int64)
    rows = np.arange(len(batch))
    for at in range(batch.lengths.max()):
        rows = rows[batch.lengths[rows] > at]
        wanted = states[rows] * size + batch.codes[batch.offsets[rows] + at]
        states[rows] = machine.target[keys.searchsorted(wanted)]
    return states


def _is_attested(machine: Automaton, batch: Batch) -> bool:
    """Whether many strings end in each state in which any does. A wrong label has few beside it."""
    return bool(np.unique(_final_states(machine, batch), return_counts=True)[1].min() >= _MANY)


def machine_nats(n_states: Array | int, sample: Sample) -> Array:
    """The length of the description of a Moore machine with so many states."""
    per_state = sample.n_symbols * np.log(n_states + 1) + np.log(len(sample.classes) + 1)
    return np.asarray(n_states * per_state)


def _exception_nats(count: int, sample: Sample) -> float:
    """The length of a list of so many strings of a sample, each with another class."""
    size = len(sample)
    choices = math.lgamma(size + 1) - math.lgamma(count + 1) - math.lgamma(size - count + 1)
    return math.log(size) + choices + count * math.log(len(sample.classes) - 1)


def _exact(sample: Sample, method: str, most: int, steps: float) -> tuple[Automaton | None, Array]:
    """The machine that fits every label, if one is found, and the strings that have two labels."""
    tree = _Tree(sample.batch, sample.codes, False)
    clashes = tree.ends[tree.outputs(tree.ends) - 1 != sample.codes]
    rows = np.flatnonzero(np.isin(tree.ends, clashes))
    fits = not len(rows) and tree.merge(method, most, steps=steps)
    return tree.machine(sample) if fits else None, rows[np.argsort(tree.ends[rows], kind="stable")]


def _voted(sample: Sample, most: int, steps: float, penalty: int) -> Automaton | None:
    """The machine of EDSM when labels that clash only count against a merge."""
    tree = _Tree(sample.batch, sample.codes, False)
    tree.count_votes(sample.codes)
    return tree.machine(sample) if tree.merge("edsm", most, steps=steps, penalty=penalty) else None


def _forgiving(
    sample: Sample, share: float, most: int, steps: float, nats: float
) -> tuple[Automaton, Array] | None:
    """A machine and the strings that it gets wrong, if the two take under `nats` to describe."""
    best = None
    sizes = np.bincount(sample.codes)
    for penalty in _PENALTIES:
        room = nats - _exception_nats(1, sample)
        states = int((machine_nats(np.arange(1, min(most, len(sample)) + 1), sample) < room).sum())
        if not states:
            break
        if (machine := _voted(sample, states, steps, penalty)) is None:
            continue
        ends = _final_states(machine, sample.batch)
        output = _majorities(ends, sample.codes, machine.n_states)
        wrong = np.flatnonzero(output[ends] != sample.codes)
        own = float(machine_nats(len(output), sample)) + _exception_nats(len(wrong), sample)
        # A rare class is not noise.
        kept = (2 * np.bincount(sample.codes[wrong], minlength=len(sizes)) < sizes).all()
        if own < nats and 0 < len(wrong) <= share * len(sample) and kept:
            best = replace(machine, output=output), wrong
            nats = own
    return best


@dataclass(eq=False, repr=False)
class StateMerging(Learner):
    """A small Moore machine that gives the training strings their classes.

    method : "edsm" takes the merge with the most evidence; "rpni" takes the first that fits, which
        is quicker but needs more strings.
    max_states : give up beyond this size, which labels that follow no rule soon reach.
    wrong_labels : the share of the labels that EDSM may overrule, by default 0.1. It does so only
        if that machine and a list of its exceptions are much shorter than one that fits them all.

    `moore_` is the machine. A string that it has no output for is rejected. `overruled_` are the
    rows whose labels it does not give, which a warning shows.

    >>> strings = ["", "a", "aa", "aaa", "aaaa", "aaaaa"]
    >>> learner = StateMerging().fit(strings, ["zero", "one", "two"] * 2)
    >>> learner.moore_.n_states, learner.predict(["a" * 100]).tolist()
    (3, ['one'])
    """

    _steps = math.inf

    method: str = "edsm"
    max_states: int = 1000
    alphabet: AlphabetLike = None
    wrong_labels: float | None = None

    def _learn(self, sample: Sample) -> Specification:
        if len(sample.classes) == 1:
            raise InputError(
                f"all strings have the class {quote(sample.names[0])}, and state merging needs "
                "others to set them against; k-testable and alergia learn from one class"
            )
        machine, wrong = self._machine(sample)
        self.overruled_ = sample.rows[wrong]
        if len(wrong) and self._steps == math.inf:  # Otherwise this is only a trial.
            message = (
                f"the machine overrules {len(wrong):,} of {len(sample):,} labels, which would need "
                f"many more states; `wrong_labels` 0 keeps them:{sample.listing(wrong)}"
            )
            warnings.warn(message, StructprWarning, stacklevel=4)
        self.moore_ = MooreMachine.of(machine, sample.names)
        classes = tuple(_classes(sample, machine))
        noise = noise_for_unseen(sample.alphabet)
        return Specification(classes, sample.alphabet, noise=noise, decide="exact")

    def _share(self, method: str) -> float:
        if self.wrong_labels is None:
            return _USUAL_SHARE if method == "edsm" else 0
        share: float = self._number("wrong_labels", 0, 0.5)
        if share and method != "edsm":
            raise InputError("`wrong_labels` is for edsm; rpni takes every label as it is")
        return share

    def _machine(self, sample: Sample) -> tuple[Automaton, Array]:
        """With the strings whose labels it overrules."""
        method = self._choice("method", "edsm", "rpni")
        most = self._number("max_states", 1, kind=int)
        share = self._share(method)
        exact, clashing = _exact(sample, method, most, self._steps)
        if share and not (exact is not None and _is_attested(exact, sample.batch)):
            # A machine is worth having only if it is shorter than the labels themselves.
            sizes = np.bincount(sample.codes)
            nats = float(-sizes @ np.log(sizes / len(sample)))
            if exact is not None:
                nats = min(nats, _MUCH_SHORTER * float(machine_nats(exact.n_states, sample)))
            own = _STEPS_PER_NODE * len(sample.batch.codes)
            steps = min(own, _MOST_FORGIVING_STEPS, self._steps / len(_PENALTIES))
            if found := _forgiving(sample, share, most, steps, nats):
                return found
        if len(clashing):
            raise InputError(
                "state merging needs one label for each string; mend these, or use another method:"
                + sample.listing(clashing)
            )
        if exact is None:
            raise LimitError(
                f"no machine of {most:,} states was found for these labels; if they are noisy, "
                "use another method, and if not, raise `max_states`"
            )
        return exact, np.zeros(0, int)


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
