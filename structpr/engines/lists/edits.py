"""The steps of paths through lists, as the edits of an explanation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Literal

import numpy as np

from structpr.core.arrays import ragged_range
from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit
from structpr.kernels.fields import graph as g
from structpr.kernels.lists.aligning import edit_scripts
from structpr.kernels.lists.tables import CHANGED, FLAG_BITS, RESPELT

if TYPE_CHECKING:
    from structpr.engines.fields.runner import Aligned

_KINDS: dict[int, Literal["match", "substitute", "missing", "extra"]] = {
    g.MATCH: "match",
    g.SUBSTITUTE: "substitute",
    g.MISSING: "missing",
    g.EXTRA: "extra",
}


def changes_of(aligned: Aligned, batch: Batch) -> list[Changes]:
    """For the paths of all strings of a batch, in its order."""
    steps, begins, ends, _, answers = aligned.steps
    moves = aligned.moves
    own = ragged_range(begins, ends - begins)
    strings = np.repeat(np.arange(len(batch)), ends - begins)
    taken = moves.graph.moves[steps[own] & g.LOW]
    is_test = taken["kind"] == g.TEST
    kept = np.isin(taken["kind"], list(_KINDS))
    kept |= is_test & (answers[own, 0] & (CHANGED | RESPELT) != 0)
    own, strings, taken, is_test = own[kept], strings[kept], taken[kept], is_test[kept]
    positions = steps[own] >> 32
    tests = moves.graph.tests[taken["row"][is_test]]
    positions[is_test] -= tests["length"]
    entries = answers[own[is_test], 0] >> FLAG_BITS
    firsts = batch.offsets[strings[is_test]] + positions[is_test]
    pairs = np.column_stack(
        [tests["use"], entries, answers[own[is_test], 1], firsts, tests["length"]]
    )
    index = aligned.lists_index
    assert aligned.listed is not None
    assert index is not None
    rows = edit_scripts(*aligned.listed, batch.codes, pairs).tolist()
    scripts = {pair: list(script)[::-1] for pair, script in groupby(rows, itemgetter(0))}
    numerator, denominator = moves.unit.as_integer_ratio()
    looked_up = enumerate(zip(entries.tolist(), tests["length"].tolist(), strict=True))

    def of_entry(symbols: list[str], start: int) -> Iterator[Edit]:
        pair, (entry, length) = next(looked_up)
        ideals = index.symbols(entry)
        at = start
        place = 0
        for _, column, row, reads, writes, units in [
            *scripts.get(pair, ()),
            (0, length, 0, 0, 0, 0),
        ]:
            for matched in range(start + column - at if moves.alphabet.ignore_case else 0):
                if ideals[place + matched] != symbols[at + matched]:
                    spellings = ideals[place + matched], symbols[at + matched]
                    yield Edit("match", at + matched, *spellings, 0.0)
            if reads or writes:
                kind = _KINDS[g.SUBSTITUTE if reads and writes else g.EXTRA if reads else g.MISSING]
                sides = ideals[row] if writes else None, symbols[start + column] if reads else None
                yield Edit(kind, start + column, *sides, units * numerator / denominator)
            at = start + column + reads
            place = row + writes

    found = [Changes() for _ in range(len(batch))]
    prices = moves.prices[steps[own] & g.LOW]
    columns = strings, positions, taken["kind"], taken["ideal"], prices
    for string, group in groupby(zip(*(x.tolist() for x in columns), strict=True), itemgetter(0)):
        symbols = batch.symbols(string)
        for _, position, kind, ideal, price in group:
            if kind == g.TEST:
                found[string] += of_entry(symbols, position)
            else:
                spelling = moves.ideals[ideal] if ideal >= 0 else None
                observed = None if kind == g.MISSING else symbols[position]
                found[string].append(Edit(_KINDS[kind], position, spelling, observed, price))
    return found
