"""The occurrences of fields in a batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from structpr.classes.definitions import DecisionRule
from structpr.core.arrays import Array, Bools, Floats, offsets_of, spread
from structpr.core.batch import Batch
from structpr.core.utf8 import ERRORS, Utf8
from structpr.engines.fields.runner import Aligned
from structpr.kernels.fields.columns import Values, joined
from structpr.kernels.fields.graph import TOO_LARGE
from structpr.kernels.fields.occurrences import AMBIGUOUS, Occurrences, Spelt, occurrences, patched

_NO_ROWS = np.zeros(0, np.int32)


class Decided(NamedTuple):
    """The strings of a batch that a rule has given to one class."""

    batch: Batch
    text: Utf8
    rows: Array
    rule: DecisionRule
    scores: Floats  # of those rows: the distance under `nearest`, and the grade under `fuzzy`


@dataclass(frozen=True)
class Found:
    names: Sequence[str]  # of the fields that `occurrences` numbers
    occurrences: Occurrences
    patched: Array  # the UTF-8 of the values that differ from what was observed
    patch_offsets: Array
    text: Utf8
    bases: Array  # the first symbol of each row
    unknown: Array  # the rows, not counting nulls, whose alignment has passed a limit

    @staticmethod
    def join(parts: Sequence[Found], names: Sequence[str], text: Utf8, bases: Array) -> Found:
        """Of several classes, in one batch, under one list of names."""
        if len(parts) == 1 and parts[0].names == names:
            return parts[0]
        numbers = {name: number for number, name in enumerate(names)}
        pieces = [(_NO_ROWS, _NO_ROWS, _NO_ROWS, _NO_ROWS, np.zeros(0), _NO_ROWS)]
        sizes = [np.zeros(0, np.int64)]
        n_patches = 0
        for part in parts:
            first, *columns, patches = part.occurrences
            own = np.array([numbers[name] for name in part.names], np.int32)
            patches = np.where(patches > 0, patches + n_patches, patches)
            pieces.append((np.repeat(own, np.diff(first)), *columns, patches))  # type: ignore[arg-type]
            sizes.append(np.diff(part.patch_offsets))
            n_patches += len(sizes[-1])
        fields, *columns = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(fields.astype(np.int64) * len(bases) + columns[0], kind="stable")
        first = offsets_of(np.bincount(fields, minlength=len(names)))
        return Found(
            names,
            Occurrences(first, *(column[order] for column in columns)),
            np.concatenate([np.zeros(0, np.uint8), *(part.patched for part in parts)]),
            offsets_of(np.concatenate(sizes)),
            text,
            bases,
            np.concatenate([_NO_ROWS, *(part.unknown for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.bases)

    def spread(self, present: Bools) -> Found:
        """With an empty row wherever `present` is false."""
        rows = np.flatnonzero(present).astype(np.int32)
        occurrences = self.occurrences._replace(rows=rows[self.occurrences.rows])
        bases = spread(self.bases, present, 0)
        return replace(self, occurrences=occurrences, bases=bases)

    def of(self, name: str) -> Occurrences:
        """Those of one field, as views of the arrays."""
        first, *columns = self.occurrences
        number = self.names.index(name)
        own = slice(first[number], first[number + 1])
        return Occurrences(first, *(column[own] for column in columns))

    def values(self, name: str, observed: bool) -> Values:
        own = self.of(name)
        stretches = own.rows, own.starts, own.ends, _NO_ROWS if observed else own.patches
        text, places, separator = self.text
        patches = self.patched, self.patch_offsets
        return Values(*stretches, self.bases, places, text, *patches, len(separator))

    def texts(self, name: str, observed: bool = False) -> Array:
        """The `str` of each occurrence of a field, or None where that is ambiguous."""
        values = self.values(name, observed)
        text, offsets = joined(values)
        pieces = str(text.data, "utf-8", ERRORS).split("\0")
        if len(pieces) != len(offsets):  # Some value holds a zero itself.
            ranges = zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True)
            pieces = [str(text[a : b - 1].data, "utf-8", ERRORS) for a, b in ranges]
        texts = np.fromiter(pieces, object, len(values.rows))
        texts[np.flatnonzero(values.patches == AMBIGUOUS)] = None
        return texts

    def by_row(self, name: str) -> dict[int, list[str | None]]:
        """The values of a field, for the rows in which it takes part."""
        values: dict[int, list[str | None]] = {}
        for row, text in zip(self.of(name).rows.tolist(), self.texts(name), strict=True):
            values.setdefault(row, []).append(text)
        return values

    def ambiguities(self) -> tuple[Array, Array]:
        """The row and the field of each occurrence that is ambiguous."""
        first, rows, *_, patches = self.occurrences
        chosen = np.flatnonzero(patches == AMBIGUOUS)
        return rows[chosen], np.searchsorted(first, chosen, "right") - 1


def found_by(aligned: Aligned, decided: Decided) -> Found:
    moves = aligned.moves
    steps = aligned.steps
    text = decided.text
    bases = decided.batch.offsets[:-1]
    prices = moves.prices, float(moves.unit)
    found, changed = occurrences(moves.graph.moves, *prices, steps, len(moves.fields))
    patches = np.zeros(0, np.uint8)
    offsets = np.zeros(1, np.int64)
    if len(changed):
        ideals = Utf8.listing(moves.ideals, text.separator)
        entries = aligned.lists_index.texts if aligned.lists_index else ideals
        own = bases[found.rows[changed[:, 0]]]
        begins = own + found.starts[changed[:, 0]]
        ends = own + found.ends[changed[:, 0]]
        observed = text.places[ends] - text.places[begins] if len(text.places) else ends - begins
        longest = np.diff(ideals.places).max(
            initial=aligned.lists_index.longest_text if aligned.lists_index else 0
        )
        if moves.graph.moves["piece"].any():  # A swap may bring in any symbol of the input.
            longest = max(longest, np.diff(text.places).max(initial=1))
        patches = np.empty(observed.sum() + longest * np.diff(changed[:, 1:]).sum(), np.uint8)
        sources = Spelt(*text[:2]), Spelt(*ideals[:2]), Spelt(*entries[:2])
        offsets = patched(moves.graph, steps, changed, own, sources, patches)
    unknown = steps.rows[aligned.verdicts == TOO_LARGE].astype(np.int32)
    return Found(list(moves.fields), found, patches[: offsets[-1]], offsets, text, bases, unknown)
