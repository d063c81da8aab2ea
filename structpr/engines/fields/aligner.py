"""The preferred alignments of a batch with one class, from whichever kernel suits each string."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from structpr.core.arrays import Array, Floats
from structpr.core.batch import Batch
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
        strings = g.Strings(batch.codes, lookup, batch.offsets[rows], batch.lengths[rows], slacks)
        rows = rows.astype(np.int64, copy=False)
        if self.has_calls:
            steps, ends, verdicts = self._parsed(batch, strings)
            return Aligned(Steps(steps, ends[:-1], ends[1:], rows), verdicts)
        steps, ends, verdicts = self._walked(strings)
        begins = ends[:-1]
        ends = ends[1:]
        again = np.flatnonzero(verdicts >= g.DOUBTFUL)
        if len(again):
            some = g.Strings(batch.codes, lookup, *(each[again] for each in strings[2:]))
            paths = self._parsed(batch, some)
            used = ends[-1]
            begins = begins.copy()
            begins[again] = used + paths.ends[:-1]
            ends[again] = used + paths.ends[1:]
            verdicts[again] = paths.verdicts
            steps = np.concatenate([steps[:used], paths.steps[: paths.ends[-1]]])
        return Aligned(Steps(steps, begins, ends, rows), verdicts)

    def _slacks(self, distances: Floats | None, size: int) -> Array:
        tariff = self.tariff
        if distances is None:
            return np.full(size, g.UNBOUNDED if tariff.weighs_choices else g.EXACT)
        units = np.rint(distances / float(tariff.unit)) + tariff.margin
        wide = units > self._precise
        if not self.has_calls and wide.any():
            units[wide] = 2 ** np.ceil(np.log2(units[wide]))
        if not tariff.free_edits:
            units[distances == 0] = g.EXACT
        slacks: Array = np.minimum(units, g.UNBOUNDED).astype(np.int64)
        return slacks

    def _walked(self, strings: g.Strings) -> g.Paths:
        from structpr.kernels.fields.transducer import new_memo, walked_paths

        graph = self.moves.graph
        try:
            size, memo = self._memos.pop()
        except IndexError:
            size = min(_FIRST_MEMO, self.thresholds.most_transducer_entries)
            memo = new_memo(graph, size, self._precise)
        trail = np.empty(4 * (strings.lengths.max(initial=0) + 2), np.int64)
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
            return walked_paths(graph, memo, strings, paths, trail, begin)

        paths = self._completed(strings, run, make_room)
        self._memos.append((size, memo))
        return paths

    def _parsed(self, batch: Batch, strings: g.Strings) -> g.Paths:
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

        return self._completed(strings, run, make_room)

    def _completed(
        self,
        strings: g.Strings,
        run: Callable[[g.Paths, int], tuple[int, int]],
        make_room: Callable[[int], bool],
    ) -> g.Paths:
        """Run a kernel to the end. A string for which no room can be made is `TOO_LARGE`."""
        size = len(strings.starts)
        steps = np.empty(size * (2 * self.moves.graph.inside.shape[1] + 2) + 64, np.int64)
        paths = g.Paths(steps, np.zeros(size + 1, np.int64), np.empty(size, np.uint8))
        string, why = run(paths, 0)
        while why != g.DONE:
            if why == g.OUT_OF_STEPS:
                paths = paths._replace(steps=np.resize(paths.steps, 4 * len(paths.steps)))
            elif not make_room(string):
                paths.verdicts[string] = g.TOO_LARGE
                paths.ends[string + 1] = paths.ends[string]
                string += 1
            string, why = run(paths, string)
        return paths
