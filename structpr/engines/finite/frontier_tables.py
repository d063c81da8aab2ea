"""Weighted automata as the tables of the frontier's kernel."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats, offsets_of, ragged_range
from structpr.core.semirings import Semiring

# Bundles may add this many entries for each that the tables have.
_BUNDLED_SHARE = 2


class Steps(NamedTuple):
    """Moves, whose key is `state * n_atoms + atom`; or empty paths, whose key is their source."""

    key: Array
    target: Array
    weight: Floats

    def take(self, indices: Array) -> Steps:
        return Steps._make(each[indices] for each in self)

    def joined(self, *others: Steps) -> Steps:
        return Steps._make(map(np.concatenate, zip(self, *others, strict=True)))

    def merged(self, semiring: Semiring) -> Steps:
        """Sorted by key, with those of one key and one target summed."""
        key, target, weight = self.take(np.lexsort((self.target, self.key)))
        is_new = np.ones(len(key), bool)
        is_new[1:] = (key[1:] != key[:-1]) | (target[1:] != target[:-1])
        kept = np.flatnonzero(is_new)
        return Steps(key[kept], target[kept], semiring.array_plus.reduceat(weight, kept))


class Machine(NamedTuple):
    """Automata with their states numbered on from one to the next. The steps are `merged`."""

    semiring: Semiring
    n_atoms: int
    moves: Steps
    paths: Steps  # without those of no arcs
    final_weights: Floats

    def bundled(self, least_targets: float) -> Machine:
        """With one new state, a *bundle*, for all the targets of a key that has many.

        A symbol that no example had leads from a unigram's state to that of every word. The
        bundle has the sum of their steps, so the next symbol takes one look-up and not thousands.
        """
        moves = self.moves
        n_states = len(self.final_weights)
        keys, firsts, counts = np.unique(moves.key, return_index=True, return_counts=True)
        degree = np.bincount(moves.key // self.n_atoms, minlength=n_states)
        degree += np.bincount(self.paths.key, minlength=n_states)
        wide = np.flatnonzero(counts >= least_targets)
        wide = wide[np.argsort(-counts[wide], kind="stable")]
        sizes = np.add.reduceat(degree[moves.target], firsts)[wide]
        wide = wide[sizes.cumsum() <= _BUNDLED_SHARE * degree.sum()]
        if not len(wide):
            return self
        bundles = np.arange(n_states, n_states + len(wide))
        replaced = ragged_range(firsts[wide], counts[wide])
        members = moves.take(replaced)._replace(key=bundles.repeat(counts[wide]))
        entering = Steps(keys[wide], bundles, np.ones(len(wide)))
        moves = moves.take(np.delete(np.arange(len(moves.key)), replaced))
        moves = moves.joined(entering).merged(self.semiring)
        finals = self.semiring.array_times(members.weight, self.final_weights[members.target])
        finals = self.semiring.array_plus.reduceat(finals, offsets_of(counts[wide])[:-1])
        return self._replace(
            moves=moves.joined(self._inherited(members, moves, self.n_atoms)),
            paths=self.paths.joined(self._inherited(members, self.paths, 1)),
            final_weights=np.append(self.final_weights, finals),
        )

    def _inherited(self, members: Steps, steps: Steps, n_keys: int) -> Steps:
        """The steps of the members as those of their bundles. Each state has `n_keys` keys."""
        first, stop = np.searchsorted(steps.key, np.add.outer([0, 1], members.target) * n_keys)
        key, target, weight = steps.take(ragged_range(first, stop - first))
        key = members.key.repeat(stop - first) * n_keys + key % n_keys
        weight = self.semiring.array_times(members.weight.repeat(stop - first), weight)
        return Steps(key, target, weight).merged(self.semiring)

    @property
    def least_weight(self) -> float:
        finals = self.final_weights[self.final_weights > 0]
        weights = self.moves.weight, self.paths.weight, finals
        return min(float(each.min(initial=1)) for each in weights)

    def tables(self, starts: Array, allowances: Array) -> Any:
        from structpr.kernels.finite.frontier import MOVE, PATH, SPREAD, Tables

        states = np.arange(len(self.final_weights))
        steps = Steps(states, states, np.ones(len(states))).joined(self.paths)
        steps = steps.take(np.argsort(steps.key, kind="stable"))
        paths = np.empty(len(steps.key), PATH)
        paths["target"] = steps.target
        paths["weight"] = steps.weight
        first_path = offsets_of(np.bincount(steps.key)).astype(np.uint32)

        # Distinct keys have distinct hashes, since the factor is odd.
        hashes = self.moves.key.astype(np.uint64) * SPREAD
        order = np.argsort(hashes, kind="stable")
        hashes = hashes[order]
        moves = np.empty(len(order), MOVE)
        moves["key"], moves["target"], moves["weight"] = self.moves.take(order)
        moves["after"] = np.searchsorted(hashes, hashes, "right")
        bits = len(moves).bit_length() + 1
        shift = np.uint64(64 - bits)
        buckets = np.bincount((hashes >> shift).astype(np.int64), minlength=1 << bits)
        first_move = offsets_of(buckets).astype(np.uint32)
        head = starts, allowances, self.final_weights, first_path, paths, first_move, moves
        return Tables(*head, np.uint64(self.n_atoms), shift)
