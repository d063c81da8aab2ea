"""The steps of paths through lists, as the edits of an explanation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from structpr.core.arrays import ragged_range
from structpr.core.batch import Batch
from structpr.core.edits import Changes, Edit, EditKind, joined
from structpr.kernels.fields import graph as g
from structpr.kernels.lists.aligning import KEPT, SWAPPED, edit_scripts
from structpr.kernels.lists.tables import CHANGED, FLAG_BITS, RESPELT

if TYPE_CHECKING:
    from structpr.engines.fields.runner import Aligned

_KINDS: dict[int, EditKind] = {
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
    pairs = np.column_stack([entries, answers[own[is_test], 1], firsts])
    assert aligned.listed is not None
    rows = edit_scripts(*aligned.listed, batch.codes, tests, pairs).tolist()
    scripts = {pair: list(script)[::-1] for pair, script in groupby(rows, itemgetter(0))}
    looked_up = enumerate(zip(entries.tolist(), taken["row"][is_test].tolist(), strict=True))
    found = [Changes() for _ in range(len(batch))]
    prices = moves.prices[steps[own] & g.LOW]
    columns = strings, positions, taken[["kind", "ideal", "piece", "shift"]], prices
    for string, group in groupby(zip(*(x.tolist() for x in columns), strict=True), itemgetter(0)):
        symbols = batch.symbols(string)
        pieces: list[Edit] = []
        for _, position, (kind, ideal, piece, shift), price in group:
            if kind == g.TEST:
                pair, (entry, test) = next(looked_up)
                pieces += _of_entry(aligned, entry, test, scripts.get(pair, []), symbols, position)
                continue
            name = _KINDS[kind]
            if piece != g.WHOLE:
                name = "more" if piece == g.MORE else "swap" if shift else "substitute"
            spelling = moves.ideals[ideal] if ideal >= 0 else None
            observed = None if kind == g.MISSING else symbols[position]
            pieces.append(Edit(name, position, spelling, observed, price))
        found[string] += joined(pieces, moves.alphabet.words)
    return found


def _of_entry(
    aligned: Aligned, entry: int, test: int, script: list[list[int]], symbols: list[str], start: int
) -> Iterator[Edit]:
    """The edits of the stretch that begins at a place, as pieces."""
    moves = aligned.moves
    assert aligned.lists_index is not None
    numerator, denominator = moves.unit.as_integer_ratio()
    head, tail = moves.borders[test]
    ideals = aligned.lists_index.symbols(entry)
    end = start + int(moves.graph.tests[test]["length"]) - len(tail.observed)
    at = start + len(head.observed)
    yield from _pieces("more", start, ideals[: head.n_pinned], symbols[start:at], 0)
    start = at
    place = head.n_pinned
    for _, kind, column, row, reads, writes, units in [*script, (0, KEPT, end - start, 0, 0, 0, 0)]:
        for matched in range(start + column - at if moves.alphabet.ignore_case else 0):
            if ideals[place + matched] != symbols[at + matched]:
                yield Edit(
                    "match", at + matched, ideals[place + matched], symbols[at + matched], 0.0
                )
        name: EditKind = "substitute" if reads and writes else "extra" if reads else "missing"
        at = start + column + reads
        place = head.n_pinned + row + writes
        sides = ideals[place - writes : place], symbols[at - reads : at]
        cost = units * numerator / denominator
        yield from _pieces("swap" if kind == SWAPPED else name, start + column, *sides, cost)
    sides = ideals[len(ideals) - tail.n_pinned :], symbols[end : end + len(tail.observed)]
    yield from _pieces("swap" if tail.shift else "substitute", end, *sides, float(tail.price))


def _pieces(
    kind: EditKind, position: int, ideals: list[str], observed: list[str], cost: float
) -> Iterator[Edit]:
    for at, sides in enumerate(zip_longest(ideals, observed)):
        yield Edit("more" if at else kind, position, *sides, cost)
