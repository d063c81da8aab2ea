"""The preferred alignments of a batch with one class, from whichever kernel suits each string."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch, code_dtype
from structpr.core.errors import LimitError
from structpr.core.limits import Budget, limit
from structpr.engines.fields.moves import Moves
from structpr.engines.fields.naming import Field, Names
from structpr.engines.fields.network import Network, Style, needs_calls
from structpr.engines.fields.tariffs import Tariff
from structpr.kernels.fields import graph as g
from structpr.kernels.fields.occurrences import Steps

if TYPE_CHECKING:
    from structpr.kernels.fields.transducer import Memo

_FIRST_MEMO = 1 << 14
_FIRST_FOREST = 1 << 12
_BYTES_AN_ITEM = 220
_BYTES_A_WAY = 8  # what each way that the parser tries counts for under the limit `chart`
# A slack of up to this many of the cheapest edits is followed exactly.
_PRECISE_EDITS = 4


class Aligned(NamedTuple):
    steps: Steps
    verdicts: Array  # of `kernels/fields/graph.py`, for each string


class Aligner:
    """It may be shared between threads. Each borrows a memo of the transducer for a call."""

    def __init__(self, tariff: Tariff, style: Style, fields: Mapping[str, Field]) -> None:
        compiled = tariff.compiled
        self.tariff = tariff
        self.thresholds = compiled.setup.thresholds
        self._precise = _PRECISE_EDITS * tariff.cheapest
        self._memos: deque[tuple[int, Memo]] = deque()
        names = Names(compiled)

        def laid_out(calls: bool, most: float) -> Moves:
            what = "the class with its fields and edits"
            network_budget, budget = (Budget("expansion", what, most) for _ in range(2))
            own = replace(style, calls=calls)
            network = Network(names, own, network_budget)
            return Moves(network, tariff, fields, budget)

        self.has_calls = True
        if self.thresholds.transducers and not needs_calls(names, style.fields):
            with suppress(LimitError):
                share = min(1, self.thresholds.most_transducer_nodes / limit("expansion"))
                self.moves = laid_out(False, share)
                self.has_calls = False
        if self.has_calls:
            self.moves = laid_out(True, 1)

    def align(self, batch: Batch, rows: Array, distances: Floats | None) -> Aligned:
        """For some rows, whose distances are known if they have any."""
        lookup = self.moves.lookup(batch.vocabulary)
        slacks = self._slacks(distances, len(rows))
        codes = batch.codes.astype(code_dtype(len(lookup)), copy=False)  # with room for the end
        codes.flags.writeable = False

        def strings(chosen: Array | slice) -> g.Strings:
            own = rows[chosen]
            return g.Strings(codes, lookup, batch.offsets[own], batch.lengths[own], slacks[chosen])

        size = len(rows)
        steps = np.empty(size * (2 * len(self.moves.fields) + 2) + 64, np.int64)
        begins, ends = np.zeros((2, size), np.int64)
        paths = g.Paths(steps, begins, ends, np.empty(size, np.uint8), np.zeros(1, np.int64))
        if self.has_calls:
            paths = self._parsed(batch, strings(slice(None)), paths)
        elif slacks.min() == slacks.max():
            paths = self._walked(strings(slice(None)), paths)
        else:
            order = np.argsort(slacks, kind="stable")
            paths = _for_some(order, paths, partial(self._walked, strings(order)))
        again = np.flatnonzero(paths.verdicts >= g.DOUBTFUL)
        if len(again) and not self.has_calls:
            paths = _for_some(again, paths, partial(self._parsed, batch, strings(again)))
        ranges = paths.begins + len(paths.steps), paths.ends + len(paths.steps)
        return Aligned(Steps(paths.steps, *ranges, rows), paths.verdicts)

    def _slacks(self, distances: Floats | None, size: int) -> Array:
        tariff = self.tariff
        if distances is None:
            return np.full(size, g.UNBOUNDED if tariff.weighs_choices else g.EXACT)
        units = np.rint(distances / float(tariff.unit)) + tariff.margin
        wide = units > self._precise
        if not self.has_calls:  # Few slacks make for few states.
            step = max(1, tariff.cheapest // 2)
            units = np.ceil(units / step) * step
            units[wide] = 2 ** np.ceil(np.log2(units[wide]))
        if not tariff.free_edits:
            units[distances == 0] = g.EXACT
        slacks: Array = np.minimum(units, g.UNBOUNDED).astype(np.int64)
        return slacks

    def _walked(self, strings: g.Strings, paths: g.Paths) -> g.Paths:
        from structpr.kernels.fields.transducer import new_memo, new_streams, walked_paths

        graph = self.moves.graph
        try:
            size, memo = self._memos.pop()
        except IndexError:
            size = min(_FIRST_MEMO, self.thresholds.most_transducer_entries)
            memo = new_memo(graph, size, self._precise)
        streams = new_streams(strings)
        emptied_for = -1

        def make_room(string: int) -> bool:
            nonlocal size, memo, emptied_for
            most = self.thresholds.most_transducer_entries
            if size >= most and emptied_for == string:
                return False
            emptied_for = string
            size = min(8 * size, most)
            memo = new_memo(graph, size, self._precise)
            return True

        def run(paths: g.Paths, begin: int) -> tuple[int, int]:
            return walked_paths(graph, memo, strings, paths, streams, begin)

        paths = _completed(paths, run, make_room)
        self._memos.append((size, memo))
        return paths

    def _parsed(self, batch: Batch, strings: g.Strings, paths: g.Paths) -> g.Paths:
        from structpr.kernels.fields.ambiguity import Symbols
        from structpr.kernels.fields.forest import is_exhausted, new_forest
        from structpr.kernels.fields.parsing import parsed_paths

        graph = self.moves.graph
        numbers: dict[str, int] = {}
        canonical = self.tariff.compiled.alphabet.canonical
        of_codes, of_ideals = (
            np.array([numbers.setdefault(canonical(x), len(numbers)) for x in spelt], np.int64)
            for spelt in (batch.vocabulary, self.moves.ideals)
        )
        symbols = Symbols(of_codes, of_ideals)
        most_work = limit("chart") // _BYTES_A_WAY
        forest = new_forest(graph, _FIRST_FOREST, most_work)
        marks = np.zeros((2 * _FIRST_FOREST, 5), np.int64)

        def make_room(_: int) -> bool:
            nonlocal forest, marks
            size = 4 * len(forest.items)
            if is_exhausted(forest) or size * _BYTES_AN_ITEM > 2 * limit("chart"):
                return False
            forest = new_forest(graph, size, most_work)
            marks = np.zeros((2 * size, 5), np.int64)
            return True

        def run(paths: g.Paths, begin: int) -> tuple[int, int]:
            return parsed_paths(graph, forest, marks, symbols, strings, paths, begin)

        return _completed(paths, run, make_room)


def _for_some(chosen: Array, paths: g.Paths, find: Callable[[g.Paths], g.Paths]) -> g.Paths:
    """Let `find` give the paths of some of the strings, which it takes in that order."""
    steps, begins, ends, verdicts, used = paths
    own = find(g.Paths(steps, begins[chosen], ends[chosen], verdicts[chosen], used))
    for whole, part in zip(paths[1:4], own[1:4], strict=True):
        whole[chosen] = part
    return paths._replace(steps=own.steps)


def _completed(
    paths: g.Paths,
    run: Callable[[g.Paths, int], tuple[int, int]],
    make_room: Callable[[int], bool],
) -> g.Paths:
    """Run a kernel to the end. A string for which no room can be made is `TOO_LARGE`."""
    string, why = run(paths, 0)
    while why != g.DONE:
        if why == g.OUT_OF_STEPS:
            paths = paths._replace(steps=np.pad(paths.steps, (3 * len(paths.steps), 0), "empty"))
        elif not make_room(string):
            paths.verdicts[string] = g.TOO_LARGE
            paths.begins[string] = paths.ends[string]
            string += 1
        string, why = run(paths, string)
    return paths
