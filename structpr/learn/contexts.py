"""The last few symbols before each position, and k-testable languages, whose states those are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from structpr.classes.definitions import Specification
from structpr.core.arrays import Array
from structpr.core.batch import Batch
from structpr.core.limits import check_limit
from structpr.learn.base import Learner
from structpr.learn.sample import AlphabetLike, Sample
from structpr.learn.writing import Machine, specification

# Codes of symbols. The one after the alphabet's last marks the start, or as a next symbol the end.
Context: TypeAlias = tuple[int, ...]


def with_ends(batch: Batch) -> tuple[Array, Array]:
    """The codes with the end mark after each string, and the offsets of the strings among them."""
    codes = np.insert(batch.codes.astype(np.int32), batch.offsets[1:], len(batch.vocabulary))
    return codes, batch.offsets + np.arange(len(batch.offsets))


class Contexts:
    """The contexts of up to `order` symbols that occur at least `least` times; 0 is empty."""

    def __init__(self, codes: Array, mark: int, order: int, least: float = 1) -> None:
        self.mark = mark
        self.order = order
        self.listed: list[Context] = [()]
        self._levels: list[Array] = []  # for each length, the keys that extend shorter contexts
        ids = np.zeros(len(codes), np.int32)
        for depth in range(1, order + 1):
            keys, counts = np.unique(self._keys(codes, ids, depth), return_counts=True)
            shorter = [self.listed[key] for key in (keys // (mark + 1)).tolist()]
            grows = [len(each) == depth - 1 and mark not in each for each in shorter]
            keys = keys[np.array(grows, bool) & (counts >= least)]
            check_limit("expansion", 2 * len(keys), "the learnt automaton")
            if not len(keys):
                break
            self._levels.append(keys)
            ids = self._extended(codes, ids, depth)
            pairs = (divmod(key, mark + 1) for key in keys.tolist())
            self.listed += [(symbol, *self.listed[rest]) for rest, symbol in pairs]
        self.ids = ids  # of the longest context at each position
        self.number = {context: index for index, context in enumerate(self.listed)}

    def _keys(self, codes: Array, ids: Array, depth: int) -> Array:
        return np.asarray(ids * np.int64(self.mark + 1) + np.roll(codes, depth))

    def _extended(self, codes: Array, ids: Array, depth: int) -> Array:
        keys = self._keys(codes, ids, depth)
        known = self._levels[depth - 1]
        at = np.minimum(known.searchsorted(keys), len(known) - 1).astype(np.int32)
        return np.where(known[at] == keys, at + 1 + sum(map(len, self._levels[: depth - 1])), ids)

    def of(self, codes: Array) -> Array:
        """`ids` for other strings."""
        ids = np.zeros(len(codes), np.int32)
        for depth in range(1, len(self._levels) + 1):
            ids = self._extended(codes, ids, depth)
        return ids

    def after(self, context: int, symbol: int) -> int:
        """The context once a symbol is read."""
        longer = (*self.listed[context], symbol)
        while longer not in self.number:
            longer = longer[1:]
        return self.number[longer]

    @property
    def start(self) -> int:
        return self.after(0, self.mark)

    def names(self, vocabulary: Sequence[str]) -> list[str]:
        """A suffix for the names of states: `_ab` after ab, and `__a` after a string's first a."""
        plain = all(len(each) == 1 and each.isalnum() and each.isascii() for each in vocabulary)
        spelt = [*(vocabulary if plain else (f"s{code}" for code in range(self.mark))), "_"]
        return ["", *("_" + "".join(spelt[code] for code in each) for each in self.listed[1:])]


@dataclass(eq=False, repr=False)
class KTestable(Learner):
    """For each class, the strings whose every stretch of `k` symbols was seen in that class.

    stochastic : count the stretches, which gives a Markov chain of order k - 1. Without it the
        automata are plain, and a string goes to the nearest class.
    smoothing : for each kind of symbol seen after a context, this many visits forget the context's
        oldest symbol, along an empty arc (Witten and Bell). With 0, unseen stretches are rejected.

    >>> learner = KTestable(2, stochastic=False).fit(["ab", "abab", "aab"], ["x", "x", "y"])
    >>> learner.model_.accepts(["ababab", "aaab"]).tolist()
    [[True, False], [False, True]]
    """

    k: int = 3
    stochastic: bool = True
    smoothing: float = 1.0
    alphabet: AlphabetLike = None

    def _learn(self, sample: Sample) -> Specification:
        return specification(sample, [self._machine(sample, rows) for rows in sample.members])

    def _machine(self, sample: Sample, rows: Array) -> Machine:
        order = self._number("k", 1, 1000, int) - 1
        mark = sample.n_symbols
        smoothing = self._number("smoothing", 0) if self.stochastic else 0
        codes, _ = with_ends(sample.batch.take(rows))
        contexts = Contexts(codes, mark, order)
        machine = Machine(sample, bool(self.stochastic))
        keys, counts = np.unique(contexts.ids * np.int64(mark + 1) + codes, return_counts=True)
        check_limit("expansion", 2 * len(keys), "the learnt automaton")
        following: dict[int, dict[int, int]] = {contexts.start: {}}
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            index, symbol = divmod(key, mark + 1)
            context = contexts.listed[index]
            for dropped in range(len(context) + 1 if smoothing else 1):
                seen = following.setdefault(contexts.number[context[dropped:]], {})
                seen[symbol] = seen.get(symbol, 0) + count
        names = [f"q{suffix}" for suffix in contexts.names(sample.batch.vocabulary)]
        for index, seen in following.items():
            forgetting = smoothing * len(seen)
            total = sum(seen.values()) + forgetting
            for symbol, count in sorted(seen.items()):
                if symbol == mark:
                    machine.final(names[index], count / total)
                else:
                    target = names[contexts.after(index, symbol)]
                    machine.arc(names[index], target, [symbol], count / total)
            if index:
                shorter = contexts.number[contexts.listed[index][1:]]
                machine.arc(names[index], names[shorter], None, forgetting / total)
            elif unseen := [code for code in range(mark) if code not in seen]:
                machine.arc(names[0], names[0], unseen, smoothing / total)
        return machine
