"""Runs the sparse parser: its tables, and room that grows until a string fits."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from structpr.core.arrays import Array, offsets_of
from structpr.core.batch import Batch, code_dtype
from structpr.core.limits import check_limit, limit
from structpr.engines.channel import Channel, in_ring
from structpr.grammar.proper import ProperGrammar

UNBOUNDED = np.zeros(0)
_BYTES_PER_ITEM = 120
_GROWTH = 8


def most_steps() -> int:
    """What the sparse parser may spend on one string, beyond the linear part: some seconds."""
    return limit("chart") // 4


class Parsed(NamedTuple):
    weights: Array
    reached: Array  # how far each string could be read; negative if it was given up
    room: Any  # the chart of the last string


class SparseParser:
    def __init__(self, proper: ProperGrammar, channel: Channel) -> None:
        self.proper = proper
        self.channel = channel
        self._tables: dict[Any, Any] = {}

    @cached_property
    def order(self) -> Array:
        """The production behind each of the kernel's rules."""
        return np.argsort(self.proper.columns[1], kind="stable")

    @cached_property
    def _matches(self) -> tuple[Array, Array, Array]:
        """By track and atom, the leaves that read and their weights. Labels read one more atom."""
        channel = self.channel
        n_labels = len(self.proper.grammar.labels)
        read = [channel.support(row) for row in channel.leaf_rows]
        check_limit("arcs", sum(len(atoms) for atoms, _ in read), "the table of terminals")
        atoms = np.hstack([*(each for each, _ in read), np.full(n_labels, channel.partition.size)])
        leaves = np.append(
            np.repeat(np.arange(len(read)), [len(each) for each, _ in read]), np.arange(n_labels)
        )
        weights = np.hstack([*(each for _, each in read), np.full(n_labels, channel.semiring.one)])
        n_tracks = 1
        columns = channel.partition.size + 2
        if channel.shifts is not None:
            n_tracks = 3
            atoms = atoms + np.append(channel.shifts, 0)[leaves] % n_tracks * columns
        order = np.argsort(atoms, kind="stable")
        first = offsets_of(np.bincount(atoms, minlength=n_tracks * columns))[:-1]
        return first.reshape(n_tracks, columns), leaves[order], weights[order]

    def tables(self, ring: Any) -> Any:
        from structpr.kernels.context_free.earley import Tables, table_dtype

        if ring not in self._tables:
            proper = self.proper
            grammar = self.proper.grammar
            rules = np.zeros(len(self.order), table_dtype("rules", ring.dtype))
            rules["head"], rules["left"], rules["right"] = proper.columns[:, self.order]
            rules["weight"] = in_ring([each.weight for each in grammar.productions], ring)[
                self.order
            ]
            if ring.name == "min_plus":
                # What vanishes after a rule's symbol is paid for later, when that is complete.
                late = np.array([origin.vanished == 1 for origin in proper.origins], bool)
                rules["ahead"] = np.where(late[self.order], 0, rules["weight"])
            symbols = np.zeros(len(grammar.names), table_dtype("symbols", ring.dtype))
            uses = offsets_of(np.bincount(rules["left"], minlength=len(symbols)))
            symbols["uses"] = uses[:-1]
            symbols["end"] = uses[1:]
            symbols["rank"] = proper.ranks
            first, leaves, weights = self._matches
            matches = np.zeros(len(leaves), table_dtype("matches", ring.dtype))
            matches["leaf"] = leaves
            matches["weight"] = in_ring(weights, ring)
            self._tables[ring] = Tables(
                rules, symbols, first, matches, grammar.start, grammar.n_leaves
            )
        return self._tables[ring]

    def parse(
        self,
        ring: Any,
        batch: Batch,
        strings: Array,
        steps: Array | None = None,
        bounds: Array = UNBOUNDED,
        leo: bool = True,
        lookup: Array | None = None,
    ) -> Parsed:
        """Some strings of a batch, none empty, each within its number of steps."""
        from structpr.kernels.context_free.earley import FULL, Room, parse, table_dtype

        tables = self.tables(ring)
        starts = batch.offsets[strings]
        lengths = batch.lengths[strings]
        lookup = self.channel.lookup(batch) if lookup is None else lookup
        steps = lengths * len(tables.rules) + most_steps() if steps is None else steps
        weights = np.empty(len(strings), ring.dtype)
        reached = np.empty(len(strings), np.int64)
        margin = len(tables.rules) + len(tables.symbols) + 2
        most = limit("chart") // _BYTES_PER_ITEM
        size = 4 * margin + 12 * int(lengths.max())
        todo: Array | slice = slice(None)
        while True:
            size = max(margin, min(size, most, 2**31 - 1))
            goals, waiters, done = (
                np.empty(size, table_dtype(x, ring.dtype)) for x in Room._fields[:3]
            )
            room = Room(
                goals,
                waiters,
                done,
                np.empty(size),
                np.empty(size, np.int32),
                np.empty(3, np.int64),
            )
            found = weights[todo], reached[todo]
            parse(
                ring,
                tables,
                batch.codes,
                lookup,
                starts[todo],
                lengths[todo],
                bounds,
                steps[todo],
                leo,
                room,
                *found,
            )
            weights[todo], reached[todo] = found
            if size >= min(most, 2**31 - 1) or reached.min() >= 0 or FULL not in reached:
                return Parsed(weights, reached, room)
            size = size * _GROWTH
            todo = np.flatnonzero(reached == FULL)

    def best_steps(self, parsed: Parsed) -> list[int]:
        """The last string's best derivation, as the steps that `unfolding` takes."""
        from structpr.kernels.context_free.earley import best_steps

        steps = best_steps(parsed.room)
        steps[steps >= 0] = self.order[steps[steps >= 0]]
        listed: list[int] = steps.tolist()
        return listed

    def expected(self, ring: Any, batch: Batch, position: int) -> tuple[list[int], bool]:
        """The labels that can follow the first string's first symbols, and whether the end can."""
        anything = self.channel.partition.size
        atoms = np.append(self.channel.lookup(batch)[batch.codes[:position]], anything)
        dtype = code_dtype(anything + 1)
        prefix = Batch(atoms.astype(dtype), np.array([0, position + 1]), ())
        room = self.parse(
            ring, prefix, np.arange(1), lookup=np.arange(anything + 1, dtype=dtype)
        ).room
        goals = room.goals[1 : room.used[0]]
        completions = room.completions[1 : room.used[2]]
        wanted = goals["symbol"][goals["position"] == position]
        ends = position in completions["end"][completions["goal"] == 1]
        return wanted[wanted < len(self.proper.grammar.labels)].tolist(), ends
