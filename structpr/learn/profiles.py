"""Left-to-right stochastic automata, trained by Baum-Welch and then to tell the classes apart."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from structpr.classes.definitions import Specification
from structpr.core.arrays import Array, Floats, ragged_range
from structpr.core.limits import check_limit
from structpr.core.parallel import map_chunks
from structpr.learn.base import Learner
from structpr.learn.contexts import Contexts, with_ends
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import Machine, specification

Answer = TypeVar("Answer")

_MOST_ELASTIC_STATES = 300
_RARE_CONTEXT = 1e-3  # a context with a smaller share of the positions is shortened
# Log probabilities are scaled down by this in discriminative training, so that near misses count.
_SOFTNESS = 0.3
_FAR_BEHIND = 12  # in log posterior
_PADDING = 64


@dataclass(frozen=True)
class _Strings:
    """Each position as its gram, which is the pair of its context and its symbol."""

    grams: Array
    offsets: Array

    def sums(self, table: Floats, rows: Array, weights: Floats) -> tuple[Floats, Floats]:
        """ln P of some strings under `table[context, symbol, move, state]`, and weighted counts."""
        from structpr.kernels.lanes import Ring
        from structpr.kernels.learning.banded import forward_backward

        ring = Ring.of("sum_product", np.float64)
        flat = np.append(table, np.zeros(_PADDING))
        counts = np.zeros(len(flat))
        found = [np.zeros(0)]
        moves, size = table.shape[2:]
        for at in range(0, len(rows), 4096):
            part = rows[at : at + 4096]
            shares = np.ascontiguousarray(weights[at : at + 4096])
            strings = self.grams, self.offsets[part], self.offsets[part + 1]
            found.append(forward_backward(ring, flat, moves, size, *strings, shares, counts))
        return np.concatenate(found), counts[:-_PADDING].reshape(table.shape)

    def scores(self, table: Floats, rows: Array | None = None) -> Floats:
        rows = np.arange(len(self.offsets) - 1) if rows is None else rows
        return self.sums(table, rows, np.zeros(len(rows)))[0]


def _normalised(table: Floats) -> Floats:
    return np.asarray(table / table.sum(axis=(1, 2), keepdims=True))


@dataclass(eq=False, repr=False)
class LeftToRight(Learner):
    """For each class a row of states, in which each symbol stays, moves on or skips states.

    states : a whole number, or as a float a multiple of the class's mean length (at most 300
        states if there are `skips`). One state gives a bag of symbols, or a Markov chain.
    skips : how many states one symbol may jump over.
    loops : scales the probability of staying. It is 1 where there are fewer states than symbols.
    context : how many earlier symbols a state remembers.
    smoothing : visits added to each state, spread as in its neighbours and in the whole class.
    blur : the share of each state's counts that is mixed with its neighbours'.
    iterations : of Baum-Welch, from an even spread of each string over the states.
    discriminative : steps that then raise the true classes' posteriors (maximum mutual
        information), until they lead by `margin` in ln P for each symbol of a mean string.
        `penalty` holds the probabilities near those of Baum-Welch.

    `LeftToRight(1.0, skips=0, loops=0, blur=0)` has one state for each position.
    """

    states: float = 1.45
    skips: int = 1
    loops: float = 0.1
    context: int = 0
    smoothing: float = 5.0
    blur: float = 0.25
    iterations: int = 6
    discriminative: int = 10
    margin: float = 0.35
    penalty: float = 0.5
    alphabet: AlphabetLike = None
    n_jobs: int | None = None

    def _learn(self, sample: Sample) -> Specification:
        contexts, strings, tables = self._train(sample)
        machines = [
            _machine(sample, contexts, table, strings.sums(table, rows, np.ones(len(rows)))[1])
            for table, rows in zip(tables, sample.members, strict=True)
        ]
        return specification(sample, machines)

    def _trial(self, train: Sample, test: Sample) -> Array:
        """From the tables, because writing and compiling them takes longer than training."""
        contexts, _, tables = self._train(train)
        codes, offsets = with_ends(test.batch)
        strings = _Strings(contexts.of(codes) * np.int32(contexts.mark + 1) + codes, offsets)
        scores = np.array(self._each(strings.scores, tables)).T + np.log(np.bincount(train.codes))
        return np.asarray(train.classes[scores.argmax(axis=1)] != test.classes[test.codes])

    def _each(self, work: Callable[[Any], Answer], items: Iterable[Any]) -> list[Answer]:
        return list(map_chunks(work, items, self.n_jobs))

    def _train(self, sample: Sample) -> tuple[Contexts, _Strings, list[Floats]]:
        codes, offsets = with_ends(sample.batch)
        order = self._number("context", 0, 8, int)
        width = sample.n_symbols + 1
        contexts = Contexts(codes, width - 1, order, _RARE_CONTEXT * len(codes))
        strings = _Strings(contexts.ids * np.int32(width) + codes, offsets)
        shape = len(contexts.listed), width
        tables = self._each(lambda rows: self._baum_welch(strings, rows, shape), sample.members)
        if self._number("discriminative", 0, kind=int) and len(tables) > 1:
            tables = self._discriminate(strings, sample.codes, tables)
        return contexts, strings, tables

    def _allowed(self, lengths: Array, shape: tuple[int, int]) -> Floats:
        """A factor for each symbol, move and state: 0 where there is no such arc."""
        skips = self._number("skips", 0, 20, int)
        mean = float(lengths.mean())
        if isinstance(self.states, Integral):
            size = self._number("states", 1, kind=int)
        else:
            size = round(self._number("states", 0) * mean) + 1
            size = min(size, _MOST_ELASTIC_STATES) if skips else size
        moves = min(size, skips + 2)
        check_limit("expansion", shape[0] * shape[1] * moves * size, "the learnt automaton")
        check_limit("chart", 8 * (size + 40) * lengths.max(), "the table for the longest string")
        allowed = np.ones((1, shape[1], moves, size))
        allowed[:, :-1, 0, :-1] = self._number("loops", 0, 1) if size > mean else 1
        allowed[:, -1, 1:] = 0
        return np.where(np.add.outer(range(moves), range(size)) < size, allowed, 0)

    def _baum_welch(self, strings: _Strings, rows: Array, shape: tuple[int, int]) -> Floats:
        lengths = np.diff(strings.offsets)[rows] - 1
        allowed = self._allowed(lengths, shape)
        moves, size = allowed.shape[2:]
        counts = np.zeros(shape[0] * allowed.size)
        for part in np.array_split(np.arange(len(rows)), 1 + lengths.sum() // 2**20):
            own = lengths[part]
            steps = ragged_range(np.zeros_like(own), own + 1)
            pace = np.repeat((size - 1) / own.clip(1), own + 1)
            pace = pace if self.skips or self.loops or size <= lengths.mean() else np.ones(1)
            here = np.minimum(steps * pace + 0.5, size - 1).astype(int)
            onward = np.minimum((steps + 1) * pace + 0.5, size - 1).astype(int)
            grams = strings.grams[ragged_range(strings.offsets[rows[part]], own + 1)]
            is_end = grams % shape[1] == shape[1] - 1
            move = np.where(is_end, 0, np.minimum(onward - here, moves - 1))
            counts += np.bincount((grams * moves + move) * size + here, minlength=len(counts))
        table = self._smoothed(counts.reshape(*shape, moves, size), allowed, len(rows))
        rigid = size == 1 or (not self.skips and not self.loops and size > lengths.mean())
        iterations = self._number("iterations", 0, kind=int)
        for _ in range(0 if rigid else iterations):
            counts = strings.sums(table, rows, np.ones(len(rows)))[1]
            table = self._smoothed(counts, allowed, len(rows))
        return table

    def _smoothed(self, counts: Floats, allowed: Floats, n_strings: int) -> Floats:
        """Each level leans on the one before: the class, nearby states, the state, its contexts."""
        blur, added = self._number("blur", 0, 1), self._number("smoothing", 1e-6)
        counts = ((1 - blur) * counts + blur * gaussian_filter1d(counts, 1)) * allowed
        state = counts.sum(axis=0, keepdims=True)
        size = counts.shape[3]
        by_symbol, by_move = (state.sum(axis=(other, 3), keepdims=True) for other in (2, 1))
        overall = (by_symbol + 0.5) * (by_move / max(1, state.sum()) + 0.1) * allowed
        overall[:, -1] *= np.exp(-0.7 * np.arange(size)[::-1]) * size / 2 + 1e-6
        overall = _normalised(overall)
        moving = overall / overall.sum(axis=2, keepdims=True)
        nearby = gaussian_filter1d(state.sum(axis=2, keepdims=True), 1.5) * moving
        prior = _normalised(nearby + 0.2 * n_strings * overall)
        if size == 1:  # it is its own neighbour, so only an even spread can smooth it
            prior = _normalised(allowed) * max(1, allowed.size / 10)
        table = _normalised(state + added * prior)
        if len(counts) == 1:
            return table
        expected = (table * counts.sum(axis=(1, 2), keepdims=True)).sum(axis=(2, 3), keepdims=True)
        lift = (counts.sum(axis=(2, 3), keepdims=True) + 1) / (expected + 1)
        return _normalised(counts + 6 * added * _normalised(table * lift))

    def _discriminate(self, strings: _Strings, codes: Array, tables: list[Floats]) -> list[Floats]:
        """L-BFGS over offsets to the log probabilities: each context's own, and shared ones."""
        margin, penalty = self._number("margin", 0), self._number("penalty", 0)
        margin *= _SOFTNESS * len(strings.grams) / len(codes)
        truth = codes == np.arange(len(tables))[:, None]
        bias = _SOFTNESS * np.log(truth.sum(axis=1, keepdims=True)) - margin * truth
        shared = len(tables[0]) > 1
        cuts = np.cumsum([table.size + (table[0].size if shared else 0) for table in tables])

        def moved(offsets: Floats) -> list[Floats]:
            parts = zip(tables, np.split(offsets.clip(-30, 30), cuts[:-1]), strict=True)
            shaped = ((table, part.reshape(-1, *table.shape[1:])) for table, part in parts)
            return [_normalised(t * np.exp(p[1:] + p[:1] if shared else p)) for t, p in shaped]

        def gradient(job: tuple[Floats, Floats]) -> Floats:
            table, weights = job
            rows = np.flatnonzero(abs(weights) > 1e-3)
            counts = strings.sums(table, rows, _SOFTNESS * weights[rows])[1]
            slopes = counts - table * counts.sum(axis=(1, 2), keepdims=True)
            return np.append(slopes.sum(axis=0) if shared else [], slopes)

        # A class that is far behind on a string stays so, and is not scored on it again.
        scores = np.array(self._each(strings.scores, tables))
        close = truth | (log_softmax(_SOFTNESS * scores + bias, axis=0) > -_FAR_BEHIND)

        def rescored(job: tuple[Floats, Array]) -> Floats:
            return strings.scores(job[0], np.flatnonzero(job[1]))

        def loss(offsets: Floats) -> tuple[float, Floats]:
            now = moved(offsets)
            scores[close] = np.concatenate(self._each(rescored, zip(now, close, strict=True)))
            logs = log_softmax(_SOFTNESS * scores + bias, axis=0)
            jobs = zip(now, np.exp(logs) - truth, strict=True)
            slopes = np.concatenate(self._each(gradient, jobs))
            return penalty / 2 * (offsets**2).sum() - logs[truth].sum(), slopes + penalty * offsets

        options = {"maxiter": self.discriminative, "maxcor": 5}
        with threadpool_limits(1):  # several threads add in an order of their own
            found = minimize(loss, np.zeros(cuts[-1]), jac=True, method="L-BFGS-B", options=options)
        return moved(found.x)


def _machine(sample: Sample, contexts: Contexts, table: Floats, counts: Floats) -> Machine:
    """In a row of states, symbols that were not seen and are about as likely share one arc."""
    machine = Machine(sample)
    suffixes = contexts.names(sample.batch.vocabulary)
    symbols = range(sample.n_symbols)
    size = table.shape[3]
    after = [[contexts.after(index, s) for s in symbols] for index in range(len(table))]
    with np.errstate(divide="ignore"):
        bands = np.floor(np.log(table) / np.log(8)) - 1
    groups = np.where((counts < 1) & (size > 1), bands, np.arange(table.shape[1])[:, None, None])
    reached: list[dict[int, None]] = [{contexts.start: None}, *({} for _ in range(size - 1))]
    for state in range(size):
        pending = list(reached[state])
        for context in pending:  # The loop appends to this list.
            source = f"q{state}{suffixes[context]}"
            weights, keys = (each[context, :, :, state].T.tolist() for each in (table, groups))
            arcs: dict[tuple[int, int, float], list[int]] = {}
            for move, row in enumerate(weights):
                for symbol in (each for each in symbols if row[each]):
                    key = move, after[context][symbol], keys[move][symbol]
                    arcs.setdefault(key, []).append(symbol)
            for (move, onward, _), read in arcs.items():
                if not move and onward not in reached[state]:
                    pending.append(onward)
                reached[state + move][onward] = None
                target = f"q{state + move}{suffixes[onward]}"
                machine.arc(source, target, read, sum(weights[move][each] for each in read))
            machine.final(source, weights[0][-1])
    return machine
