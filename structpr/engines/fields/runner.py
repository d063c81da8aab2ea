"""One graph of moves run over a batch, by whichever kernel suits each string."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.limits import limit
from structpr.engines.fields.moves import Moves
from structpr.engines.lists.lookups import Lookups
from structpr.engines.setup import Thresholds
from structpr.kernels.fields import graph as g
from structpr.kernels.fields.occurrences import Steps
from structpr.kernels.lists.tables import Lists, Scratch, new_scratch

if TYPE_CHECKING:
    from structpr.engines.lists.index import Index
    from structpr.kernels.fields.transducer import Memo

_FIRST_MEMO = 1 << 14
_FIRST_FOREST = 1 << 12
_BYTES_AN_ITEM = 280
_BYTES_A_WAY = 8  # what each way that the parser tries counts for under the limit `chart`

_Listed: TypeAlias = tuple[Lists, Scratch] | None


class Aligned(NamedTuple):
    moves: Moves
    steps: Steps
    verdicts: Array  # of `kernels/fields/graph.py`, for each string
    # In a class with lists: what each path costs, in units; and the most that any path can.
    costs: Array
    most_cost: float
    listed: _Listed
    lists_index: Index | None

    def put_distances(self, distances: Floats) -> None:
        """At the rows of its strings: the cost of each path that was found, or NaN if unknown."""
        rows = self.steps.rows
        unit = self.moves.unit
        found = np.flatnonzero(self.verdicts != g.NO_PATH)
        # One rounding, as everywhere, so that three edits of 0.1 are the float 0.3.
        numerator, denominator = unit.as_integer_ratio()
        distances[rows[found]] = self.costs[found] * float(numerator) / denominator
        distances[rows[self.verdicts == g.TOO_LARGE]] = np.nan


class Runner:
    """It may be shared between threads. Each borrows a memo of the transducer for a call."""

    def __init__(
        self, moves: Moves, lookups: Lookups, has_calls: bool, precise: int, thresholds: Thresholds
    ) -> None:
        self.moves = moves
        self._lookups = lookups
        self._has_calls = has_calls
        self._precise = precise
        self._most_entries = thresholds.most_transducer_entries
        self._memos: deque[tuple[int, Memo]] = deque()

    def run(
        self, batch: Batch, rows: Array, slacks: Array, lists: Lists | None, judged: bool
    ) -> Aligned:
        lookup = self.moves.lookup(batch.vocabulary)
        codes = batch.codes.astype(code_dtype(len(lookup)), copy=False)  # with room for the end
        codes.flags.writeable = False

        def strings(chosen: Array | slice) -> g.Strings:
            own = rows[chosen]
            return g.Strings(codes, lookup, batch.offsets[own], batch.lengths[own], slacks[chosen])

        listed = None
        if lists is not None:
            entry = max(use.listing.longest for use in self._lookups.index.uses)
            stretch = int(self.moves.graph.tests["length"].max(initial=0))
            listed = lists, new_scratch(lists, entry, stretch)
        paths = _no_paths(len(rows), 2 * len(self.moves.fields) + 2, listed is not None)
        if self._has_calls:
            paths = self._parsed(batch, listed, strings(slice(None)), paths)
        elif slacks.min() == slacks.max():
            paths = self._walked(listed, strings(slice(None)), paths)
        else:
            order = np.argsort(slacks, kind="stable")
            paths = _for_some(order, paths, partial(self._walked, listed, strings(order)))
        again = np.flatnonzero(paths.verdicts >= (g.DOUBTFUL if judged else g.TOO_LARGE))
        if len(again) and not self._has_calls:
            paths = _for_some(again, paths, partial(self._parsed, batch, listed, strings(again)))
        size = len(paths.steps)
        steps = Steps(paths.steps, paths.begins + size, paths.ends + size, rows, paths.answers)
        most_cost = self._lookups.most_cost
        index = self._lookups.index if listed else None
        return Aligned(self.moves, steps, paths.verdicts, paths.costs, most_cost, listed, index)

    def _walked(self, listed: _Listed, strings: g.Strings, paths: g.Paths) -> g.Paths:
        from structpr.kernels.fields.transducer import new_memo
        from structpr.kernels.fields.walking import new_streams, walked_paths

        graph = self.moves.graph
        try:
            size, memo = self._memos.pop()
        except IndexError:
            size = min(_FIRST_MEMO, self._most_entries)
            memo = new_memo(graph, size, self._precise)
        streams = new_streams(graph, strings)
        emptied_for = -1

        def make_room(string: int) -> bool:
            nonlocal size, memo, emptied_for
            if size >= self._most_entries and emptied_for == string:
                return False
            emptied_for = string
            size = min(8 * size, self._most_entries)
            memo = new_memo(graph, size, self._precise)
            return True

        def run(paths: g.Paths, begin: int) -> tuple[int, int]:
            return walked_paths(graph, memo, strings, paths, listed, streams, begin)

        paths = _completed(paths, run, make_room)
        self._memos.append((size, memo))
        return paths

    def _parsed(self, batch: Batch, listed: _Listed, strings: g.Strings, paths: g.Paths) -> g.Paths:
        from structpr.kernels.fields.ambiguity import Symbols
        from structpr.kernels.fields.forest import is_exhausted, new_forest
        from structpr.kernels.fields.parsing import parsed_paths

        graph = self.moves.graph
        numbers: dict[str, int] = {}
        canonical = self.moves.alphabet.canonical
        in_lists = self._lookups.index.numbers if listed else {}
        of_codes, of_ideals, of_listed = (
            np.array([numbers.setdefault(canonical(x), len(numbers)) for x in spelt], np.int64)
            for spelt in (batch.vocabulary, self.moves.ideals, in_lists)
        )
        entries = (listed[0].symbols, listed[0].offsets) if listed else (of_listed, of_listed)
        symbols = Symbols(of_codes, of_ideals, of_listed, *entries)
        most_work = limit("chart") // _BYTES_A_WAY
        forest = new_forest(graph, _FIRST_FOREST, most_work)
        marks = np.zeros((2 * _FIRST_FOREST, 5), np.int64)

        def make_room(_: int) -> bool:
            nonlocal forest, marks
            size = 4 * len(forest.items)
            if is_exhausted(forest) or size * _BYTES_AN_ITEM > limit("chart"):
                return False
            forest = new_forest(graph, size, most_work)
            marks = np.zeros((2 * size, 5), np.int64)
            return True

        def run(paths: g.Paths, begin: int) -> tuple[int, int]:
            return parsed_paths(graph, forest, marks, symbols, listed, strings, paths, begin)

        return _completed(paths, run, make_room)


def _no_paths(size: int, steps_each: int, has_lists: bool) -> g.Paths:
    steps = np.empty(size * steps_each + 64, np.int64)
    begins, ends, costs = np.zeros((3, size), np.int64)
    answers = np.empty((len(steps) if has_lists else 0, 2), np.int64)
    verdicts = np.empty(size, np.uint8)
    return g.Paths(steps, begins, ends, verdicts, np.zeros(1, np.int64), costs, answers)


def _for_some(chosen: Array, paths: g.Paths, find: Callable[[g.Paths], g.Paths]) -> g.Paths:
    """Let `find` give the paths of some of the strings, which it takes in that order."""
    columns = {x: getattr(paths, x) for x in ("begins", "ends", "verdicts", "costs")}
    own = find(paths._replace(**{name: each[chosen] for name, each in columns.items()}))
    for name, column in columns.items():
        column[chosen] = getattr(own, name)
    return own._replace(**columns)


def _completed(
    paths: g.Paths,
    run: Callable[[g.Paths, int], tuple[int, int]],
    make_room: Callable[[int], bool],
) -> g.Paths:
    """Run a kernel to the end. A string for which no room can be made is `TOO_LARGE`."""
    string, why = run(paths, 0)
    while why != g.DONE:
        if why == g.OUT_OF_STEPS:
            steps = np.pad(paths.steps, (3 * len(paths.steps), 0), "empty")
            answers = np.pad(paths.answers, ((3 * len(paths.answers), 0), (0, 0)), "empty")
            paths = paths._replace(steps=steps, answers=answers)
        elif not make_room(string):
            paths.verdicts[string] = g.TOO_LARGE
            paths.begins[string] = paths.ends[string]
            string += 1
        string, why = run(paths, string)
    return paths
